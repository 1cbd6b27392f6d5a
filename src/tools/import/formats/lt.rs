//! The trace lines of cuBLASLt and hipBLASLt, which describe each matrix and leave defaults out.

use super::error::RecordError;
use super::fields::{Fields, compute_for, count, cuda_compute, cuda_type, epilogue, factor, transpose};
use super::lt_algorithm::configuration;
use super::{LogFormat, ParseResult, ParsedCall, PartialCall, assumed};
use crate::gemm::{Block, Blocks, Compute, ElementType, Layout, Math, Signature, Transpose};
use crate::tools::import::call::{Batch, FiniteScalar, LoggedCall, Shape};

/// The keys of `computeDesc` that are read, or that have no bearing on the result.
#[rustfmt::skip]
const OPERATION_KEYS: [&str; 22] = [
    "computeType", "scaleType", "transa", "transb", "epilogue", "biasPointer", "biasType", "biasDataType",
    "aScalePointer", "bScalePointer", "cScalePointer", "dScalePointer", "aScaleMode", "bScaleMode", "amaxDPointer",
    "smCountTarget", "fastAccum", "fastAccumulationMode", "pointerMode", "epilogueAuxPointer", "epilogueAuxLd",
    "epilogueAuxBatchStride",
];

/// `key=value` and `key=[...]`, separated by spaces.
fn fields(mut text: &str) -> Fields<'_> {
    std::iter::from_fn(|| {
        let (before, rest) = text.split_once('=')?;
        let (value, after) = match rest.strip_prefix('[') {
            Some(inner) => inner.split_once(']')?,
            None => rest.split_once(' ').unwrap_or((rest, "")),
        };
        text = after;
        Some((before.rsplit(' ').next()?, value))
    })
    .collect()
}

fn part<'a>(line: &Fields<'a>, name: &str) -> Result<Fields<'a>, RecordError> {
    line.get(&[name]).map(fields).ok_or_else(|| RecordError::Missing(name.into()))
}

struct Matrix {
    element: ElementType,
    rows: usize,
    columns: usize,
    /// `None` for the tiled orders.
    layout: Option<Layout>,
    ld: Option<usize>,
    count: usize,
    stride: usize,
}

impl Matrix {
    fn read(line: &Fields, name: &str) -> Result<Self, RecordError> {
        let fields = part(line, name)?;
        let layout = match fields.get(&["order"]).map(|order| order.trim_start_matches("ORDER_")) {
            None | Some("COL") => Some(Layout::Col),
            Some("ROW") => Some(Layout::Row),
            Some(_) => None,
        };
        Ok(Self {
            element: match fields.get(&["type"]) {
                // hipBLASLt has no name for i32.
                Some("Invalid") if part(line, "computeDesc")?.get(&["computeType"]) == Some("COMPUTE_32I") => {
                    ElementType::I32
                }
                _ => fields.required(&["type"], cuda_type)?,
            },
            rows: fields.required(&["rows"], count)?,
            columns: fields.required(&["cols"], count)?,
            layout,
            ld: layout.and(fields.optional(&["ld"], count)?),
            count: fields.optional(&["batchCount", "batch_count"], count)?.unwrap_or(1),
            stride: fields.optional(&["stridedBatchOffset", "batch_stride"], count)?.unwrap_or(0),
        })
    }

    fn operated(&self, transpose: Transpose) -> (usize, usize) {
        if transpose == Transpose::N { (self.rows, self.columns) } else { (self.columns, self.rows) }
    }
}

/// The format of a line that records a product, and the text of its arguments.
fn split(record: &str) -> Option<(LogFormat, &str)> {
    if let Some((_, rest)) = record.split_once("][Api][cublasLtMatmul]") {
        return rest.contains("Adesc=[").then_some((LogFormat::CublasLtApi, rest));
    }
    let (function, rest) = record.split_once("][Trace][")?.1.split_once(']')?;
    let format = match function {
        "cublasLtMatmul" => LogFormat::CublasLt,
        "rocblaslt_matmul" => LogFormat::HipblasLtTrace,
        _ if function.starts_with("cublasLt") && function.ends_with("Matmul") => LogFormat::CublasInLt,
        _ => return None,
    };
    Some((format, rest))
}

pub fn partial(record: &str) -> Option<PartialCall> {
    let (format, rest) = split(record)?;
    let line = fields(rest);
    let sides = |name| {
        let [rows, columns, _] = part(&line, name).ok()?.counts([&["rows"], &["cols"], &[]]).ok()?;
        rows.zip(columns)
    };
    let (a, (m, n)) = (sides("Adesc")?, sides("Ddesc").or_else(|| sides("Cdesc"))?);
    Some(PartialCall { format, sizes: Some([m, n, if a.0 == m { a.1 } else { a.0 }]) })
}

/// hipBLASLt prints the first four bytes of any scalar as a float.
fn hip_scalar(text: &str, signature: Signature) -> Option<FiniteScalar> {
    let printed: f32 = text.parse().ok()?;
    match signature.scalar() {
        ElementType::F32 => factor(text, None),
        // Six digits tell the bits of a small integer.
        ElementType::I32 if printed.to_bits() < 10_000 => factor(&printed.to_bits().to_string(), None),
        _ => None,
    }
}

pub fn read(record: &str) -> ParseResult {
    let Some((format, rest)) = split(record) else { return Ok(None) };
    let (line, is_hip) = (fields(rest), format == LogFormat::HipblasLtTrace);
    if line.has_repeats() {
        return Err(RecordError::Malformed("the arguments of two calls are mixed on one line"));
    }
    let [a, b, c, d] = ["Adesc", "Bdesc", "Cdesc", "Ddesc"].map(|name| Matrix::read(&line, name));
    let (a, b, d, operation) = (a?, b?, d?, part(&line, "computeDesc")?);
    let [transa, transb] = ["transa", "transb"].map(|name| operation.optional(&[name], transpose));
    let trans = [transa?.unwrap_or_default(), transb?.unwrap_or_default()];
    let ((m, k), (depth, n)) = (a.operated(trans[0]), b.operated(trans[1]));
    if (k, m, n) != (depth, d.rows, d.columns) {
        return Err(RecordError::Malformed("the shapes of A, B and D do not fit together"));
    }
    let compute = compute_for(a.element, operation.required(&["computeType"], cuda_compute)?);
    let signature = Signature { a: a.element, b: b.element, c: d.element, compute };
    if line.get(&["beta", "betaVector"]).is_none() && format != LogFormat::CublasLtApi {
        return Err(RecordError::Missing("beta".into()));
    }
    let scalar = |text| if is_hip { hip_scalar(text, signature) } else { factor(text, None) };
    let [alpha, beta] = ["alpha", "beta"].map(|name| line.get(&[name]).and_then(scalar));
    // A C that is not read may be described anyhow.
    let c = if beta.is_some_and(|beta| beta != FiniteScalar::ZERO) { Some(c?) } else { None };
    let ldc = c.as_ref().filter(|c| c.layout == d.layout).map_or(d.ld, |c| c.ld);

    let mut call = LoggedCall::new(signature, Shape { trans, sizes: [m, n, k], ld: [a.ld, b.ld, ldc], count: d.count });
    call.layouts = [&a, &b, &d].map(|matrix| matrix.layout.unwrap_or_default());
    call.batch = match d.stride {
        0 => Batch::Pointers,
        _ => Batch::Strided([&a, &b, &d].map(|matrix| Some(matrix.stride))),
    };
    call.set_scalars(alpha, beta);
    call.ldd = d.ld.filter(|_| d.ld != ldc);
    call.out_of_place = call.ldd.is_some() || line.get(&["C"]) != line.get(&["D"]);
    if d.count == 1 || call.batch != Batch::Pointers {
        call.align_like([["A"], ["B"], ["C"]].map(|name| line.get(&name)));
        let of_c = Some(call.offsets[2]).filter(|offset| *offset > 0 && c.is_some());
        call.align_like([["A"], ["B"], ["D"]].map(|name| line.get(&name)));
        // A case aligns C and D alike, so it takes the worse.
        if let Some(of_c) = of_c.filter(|of_c| call.offsets[2] == 0 || *of_c < call.offsets[2]) {
            call.offsets[2] = of_c;
        }
    }
    let modes = ["aScaleMode", "bScaleMode"].map(|name| operation.get(&[name]).map_or(Some(Block::TENSOR), scale_mode));
    for ((block, mode), name) in call.blocks.0.iter_mut().zip(modes).zip(["aScalePointer", "bScalePointer"]) {
        *block = mode.filter(|mode| *mode != Block::TENSOR).or(operation.is_on(&[name]).then_some(Block::TENSOR));
    }
    let lacks_scales = is_hip && signature.has_narrow_floats() && operation.get(&["aScalePointer"]).is_none();
    if lacks_scales {
        call.blocks = Blocks::both(if a.element.is_sub_byte() { Block::MX } else { Block::TENSOR });
    }
    call.has_scale_c = operation.is_on(&["cScalePointer"]) && c.is_some();
    (call.has_scale_d, call.amax) = (operation.is_on(&["dScalePointer"]), operation.is_on(&["amaxDPointer"]));
    let fast = operation.pairs().any(|(key, value)| key.starts_with("fastAccum") && value != "0");
    let says = |key, word| operation.get(&[key]).is_some_and(|value| value.contains(word));
    if says("computeType", "PEDANTIC") {
        call.math = Math::Pedantic;
    } else if says("computeType", "EMULATED") && a.element.real() == ElementType::F32 {
        call.math = Math::Emulated;
    } else if fast && a.element.is_fp8() {
        call.math = Math::FastAccumulation;
    }
    let named = operation.get(&["epilogue"]).unwrap_or("DEFAULT").trim_start_matches("EPILOGUE_");
    let has = |word| named.split('_').any(|part| part == word);
    call.epilogue = epilogue(has("BIAS"), has("RELU"), has("GELU"));
    call.aux = has("AUX") && has("GELU");

    // For a call that it passes down, cuBLAS gives only the bytes that the algorithm needs.
    if format != LogFormat::CublasInLt {
        call.tuning.set_workspace(line.optional(&["workSpaceSizeInBytes"], count)?);
    }
    call.tuning.set_sms(operation.optional(&["smCountTarget"], count)?);
    let algorithm = line.get(&["algo"]).map(fields).filter(|algorithm| algorithm.get(&["algoId"]).is_some());
    let algorithm = algorithm.map(|algorithm| configuration(&algorithm)).transpose();
    call.tuning.algorithm = algorithm.clone().ok().flatten();

    let bias = operation.get(&["biasType", "biasDataType"]).and_then(cuda_type).filter(|_| has("BIAS"));
    let is_garbled = is_hip && (alpha.is_none() || beta.is_none()) && signature.scalar() != ElementType::F32;
    let is_kept = |part| ["DEFAULT", "BIAS", "RELU", "GELU"].contains(&part) || (part == "AUX" && call.aux);
    let assumptions = [
        (alpha.is_none(), assumed::NO_ALPHA),
        (beta.is_none(), assumed::NO_BETA),
        (call.has_only_tensor_scales(), assumed::SCALES),
        (is_garbled, "hipBLASLt's trace garbles scalars that are not f32, so they count as not logged"),
        (
            lacks_scales,
            "hipBLASLt's trace has no scales: FP8 is taken to have one for each input, FP4 and FP6 one for 32",
        ),
        (call.has_scale_c, assumed::SCALE_C),
        (call.has_scale_d && d.element.is_fp8(), assumed::SCALE_D),
        (call.has_scale_d && !d.element.is_fp8(), assumed::WIDE_SCALE_D),
        (says("pointerMode", "VECTOR") || line.get(&["alphaVector", "betaVector"]).is_some(), assumed::ALPHA_VECTOR),
        (says("computeType", "EMULATED") && compute == Compute::F64, assumed::EMULATED_F64),
        (bias.is_some_and(|bias| bias != signature.bias()), assumed::BIAS_TYPE),
        (modes.contains(&None), assumed::WIDE_SCALES),
        (named.split('_').any(|part| !is_kept(part)), assumed::OTHER_EPILOGUE),
        (c.as_ref().is_some_and(|c| c.element != signature.addend()), assumed::C_LIKE_D),
        (c.is_some_and(|c| (c.layout, c.stride) != (d.layout, d.stride)), assumed::C_STRIDED_LIKE_D),
        ([a, b, d].iter().any(|matrix| matrix.layout.is_none()), assumed::TILED_ORDER),
    ];
    let mut found = ParsedCall::new(format, call);
    // An Api line mostly repeats a Trace line, and has addresses for its scalars.
    found.assume(assumptions.into_iter().skip(if format == LogFormat::CublasLtApi { 2 } else { 0 }));
    found.assume([(
        format == LogFormat::CublasLtApi,
        "an Api line with no Trace line is taken to have alpha 1 and beta 0",
    )]);
    for (key, _) in operation.pairs().filter(|(key, _)| !OPERATION_KEYS.iter().any(|it| it.eq_ignore_ascii_case(key))) {
        found.assumed.push(format!("no case can have `{key}`, so it is left out").into());
    }
    if let Err(setting) = algorithm {
        found.assumed.push(format!("`{setting}` has no known number, so the logged algorithm is not forced").into());
    }
    Ok(Some(found))
}

fn scale_mode(name: &str) -> Option<Block> {
    Some(match name {
        "SCALAR" | "SCALAR_32F" => Block::TENSOR,
        "OUTER_VEC_32F" => Block::ROW,
        "VEC128_32F" => Block { outer: 1, depth: 128 },
        "BLK128x128_32F" => Block { outer: 128, depth: 128 },
        "VEC32_UE8M0" => Block::MX,
        "VEC16_UE4M3" => Block::NV,
        _ => return None,
    })
}
