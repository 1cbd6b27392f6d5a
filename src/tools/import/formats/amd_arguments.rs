//! The arguments of rocBLAS and hipBLASLt, which have the same names in commands, profiles, traces and tests.

use super::error::RecordError;
use super::fields::{Fields, blas_type, compute_for, count, epilogue, factor, transpose, value};
use super::{LogFormat, ParseResult, ParsedCall, assumed};
use crate::gemm::{Block, Blocks, Compute, ElementType, Named, Signature};
use crate::tools::import::call::{Batch, FiniteScalar, LoggedCall, ScalarDetail, Shape};

/// The letter of a GEMM routine's type, and the rest of its name.
pub fn routine(function: &str) -> Option<(String, String)> {
    let name = function.to_ascii_lowercase();
    let (letter, kind) = name.trim_start_matches("rocblas_").trim_end_matches("_64").split_once("gemm")?;
    (kind.is_empty() || kind.starts_with('_')).then(|| (letter.into(), kind.into()))
}

pub fn rocblas(format: LogFormat, function: &str, fields: &Fields) -> ParseResult {
    let Some((letter, kind)) = routine(function) else { return Ok(None) };
    if !["", "_batched", "_strided_batched"].contains(&kind.trim_end_matches("_ex")) {
        return Err(RecordError::Function(function.into()));
    }
    let plain = match kind.ends_with("_ex") {
        true => None,
        false => Some(match blas_type(&letter) {
            Some((element, _)) => element,
            None => fields.required(&["r", "precision", "a_type"], element)?,
        }),
    };
    if kind.contains("batched") {
        fields.required(BATCH, count)?;
    }
    let mut found = read(format, plain, fields)?;
    let call = &mut found.call;
    if !kind.contains("batched") {
        call.shapes[0].count = 1;
    } else if !kind.contains("strided") {
        call.batch = Batch::Pointers;
    }
    if fields.get(&["math_mode"]).is_some_and(|mode| mode == "1" || mode.contains("xf32")) {
        call.allow_tf32();
    }
    for (known, scalar) in call.known.iter_mut().zip([call.alpha, call.beta]) {
        if format == LogFormat::RocblasProfile && Some(scalar) == factor("2", None) {
            *known = ScalarDetail::Class;
        }
    }
    let has_class = call.known.contains(&ScalarDetail::Class);
    found.assume([(has_class, "a rocBLAS profile gives 2 for every scalar but 0, 1 and -1: taken as 2")]);
    Ok(Some(found))
}

const BATCH: &[&str] = &["batch_count", "batch"];

/// `plain` is the one type of a routine that has no others.
pub fn read(format: LogFormat, plain: Option<ElementType>, fields: &Fields) -> Result<ParsedCall, RecordError> {
    let (shapes, signature) = (shapes(fields)?, signature(plain, fields)?);
    let mut call = LoggedCall::new(signature, shapes[0]);
    let (alpha, beta) = (scalar(fields, ["alpha", "alphai"])?, scalar(fields, ["beta", "betai"])?);
    call.set_scalars(alpha, beta);
    call.tuning.set_workspace(fields.optional(&["workspace"], count)?);
    let reads_c = call.beta != FiniteScalar::ZERO;
    let mut strides = fields.counts([&["stride_a", "bsa"], &["stride_b", "bsb"], &["stride_d", "stride_c", "bsc"]])?;
    strides[2] = fields.optional(&["stride_d"], count)?.or(strides[2]);
    // Only a command that someone wrote has no strides at all, and the tools then choose tight ones.
    call.batch = Batch::Strided(if strides[2] == Some(0) { [None; 3] } else { strides });
    call.shapes = shapes.into();
    if let ([shape], Some(ldd)) = (&mut call.shapes[..], fields.optional(&["ldd"], count)?) {
        match reads_c && shape.ld[2].is_some_and(|ldc| ldc != ldd) {
            true => (call.ldd, call.out_of_place) = (Some(ldd), true),
            false => shape.ld[2] = Some(ldd),
        }
    }

    let gradient = fields.is_on(&["gradient"]);
    let activation = &*fields.get(&["activation_type"]).unwrap_or("none").to_ascii_lowercase();
    let fused = epilogue(fields.is_on(&["bias_vector"]), activation == "relu", activation == "gelu");
    let grouped = call.shapes.len() > 1;
    if !gradient && !grouped {
        call.epilogue = fused;
    }
    let modes = ["scaleA", "scaleB"].map(|name| fields.get(&[name]).filter(|_| fields.is_on(&[name])).map(scale_mode));
    call.blocks = Blocks(modes.map(|mode| mode.map(|block| block.unwrap_or(Block::TENSOR))));
    call.has_scale_c = fields.is_on(&["scaleC"]) && reads_c;
    call.amax = fields.is_on(&["amaxD"]);
    call.has_scale_d = fields.is_on(&["scaleD"]);
    call.aux = fields.is_on(&["use_e"]) && call.epilogue.has_gelu();
    let is_ocp = |element| matches!(element, ElementType::E4m3 | ElementType::E5m2);
    let stride = |name| fields.get(&[name]).filter(|_| reads_c && call.shapes[0].count > 1);
    let bias = fields.get(&["bias_type"]).and_then(element).filter(|_| fields.is_on(&["bias_vector"]));
    let narrows = |name| fields.get(&[name]).and_then(element).is_some_and(|input| input != signature.a);
    let assumptions = [
        (alpha.is_none(), assumed::NO_ALPHA),
        (beta.is_none(), assumed::NO_BETA),
        (fields.get(TRANS[0]).and(fields.get(TRANS[1])).is_none(), "a transpose is not logged: taken as N"),
        (call.shapes[0].ld.contains(&None), assumed::NO_LD),
        (call.has_only_tensor_scales(), assumed::SCALES),
        (modes.contains(&Some(None)), assumed::WIDE_SCALES),
        (fields.is_on(&["scaleAlpha_vector"]), assumed::ALPHA_VECTOR),
        (call.has_scale_c, assumed::SCALE_C),
        (call.has_scale_d && signature.c.is_fp8(), assumed::SCALE_D),
        (call.has_scale_d && !signature.c.is_fp8(), assumed::WIDE_SCALE_D),
        (bias.is_some_and(|bias| bias != signature.bias()), assumed::BIAS_TYPE),
        (stride("stride_c").zip(stride("stride_d")).is_some_and(|(c, d)| c != d), assumed::C_STRIDED_LIKE_D),
        (fields.is_on(&["flags"]), "rocBLAS's flags, such as that for another rounding of f16, are left out"),
        (fields.is_on(&["solution_index"]), "the solution that the log names is left to the library"),
        (narrows("compute_input_typeA") || narrows("compute_input_typeB"), "a compute input type is left out"),
        (
            gradient || fields.is_on(&["use_e"]) != call.aux || !["none", "relu", "gelu"].contains(&activation),
            assumed::OTHER_EPILOGUE,
        ),
        (grouped && fused != call.epilogue, "a grouped call's epilogue is left out"),
        (reads_c && fields.get(&["d_type"]).is_some_and(|d| Some(d) != fields.get(&["c_type"])), assumed::C_LIKE_D),
        (fields.is_on(&["swizzleA"]) || fields.is_on(&["swizzleB"]), assumed::TILED_ORDER),
        (is_ocp(signature.a), "f8_r and bf8_r are taken as e4m3 and e5m2, though on an MI300 they are the fnuz types"),
    ];
    let mut found = ParsedCall::new(format, call);
    found.assume(assumptions);
    if matches!(format, LogFormat::RocblasProfile | LogFormat::HipblasLtProfile | LogFormat::AmdTests) {
        found.count = fields.optional(&["call_count"], count)?.map(|count| count as u64);
    }
    Ok(found)
}

fn scale_mode(text: &str) -> Option<Block> {
    match text {
        "1" | "s" | "true" => Some(Block::TENSOR),
        "2" | "v" => Some(Block::ROW),
        // The second is the same in an order of AMD's own.
        "3" | "1001" => Some(Block::MX),
        _ => None,
    }
}

/// `None` if the value is not logged.
fn scalar(fields: &Fields, [re, im]: [&str; 2]) -> Result<Option<FiniteScalar>, RecordError> {
    match fields.all(&[re, im]).find(|text| text.contains(',') && !text.starts_with('(')) {
        Some(text) => Err(RecordError::DecimalComma { name: re.into(), text: text.into() }),
        None => Ok(fields.get(&[re]).and_then(|re| factor(re, fields.get(&[im])))),
    }
}

const TRANS: [&[&str]; 2] = [&["transA", "transposeA"], &["transB", "transposeB"]];

/// A grouped call gives each size once for each group.
fn shapes(fields: &Fields) -> Result<Vec<Shape>, RecordError> {
    let list =
        |names: &[&str]| fields.all(names).map(|text| value(names[0], text, count)).collect::<Result<Vec<_>, _>>();
    let sizes = [["m", "sizem"], ["n", "sizen"], ["k", "sizek"]];
    for names in &sizes {
        fields.required(names, count)?;
    }
    let [m, n, k] = sizes.map(|names| list(&names));
    let (m, n, k, ld) = (m?, n?, k?, [list(&["lda"])?, list(&["ldb"])?, list(&["ldc"])?]);
    if n.len() != m.len() || k.len() != m.len() || (m.len() > 1 && !fields.is_on(&["grouped_gemm"])) {
        return Err(RecordError::Malformed("the sizes of two calls are mixed on one line"));
    }
    let [transa, transb] = TRANS.map(|names| fields.optional(names, transpose));
    let trans = [transa?.unwrap_or_default(), transb?.unwrap_or_default()];
    let count = fields.optional(BATCH, count)?.unwrap_or(1);
    let shape =
        |at| Shape { trans, sizes: [m[at], n[at], k[at]], ld: ld.each_ref().map(|ld| ld.get(at).copied()), count };
    Ok((0..m.len()).map(shape).collect())
}

fn signature(plain: Option<ElementType>, fields: &Fields) -> Result<Signature, RecordError> {
    if let Some(element) = plain {
        // hgemm sums in f16.
        return Ok(Signature::new(element, None, None, (element == ElementType::F16).then_some(Compute::F16)));
    }
    let typed = |name| fields.required(&[name, "r", "precision"], element);
    let (a, b) = (typed("a_type")?, typed("b_type")?);
    let c = fields.optional(&["d_type"], element)?.map_or_else(|| typed("c_type"), Ok)?;
    Ok(Signature { a, b, c, compute: compute_for(a, fields.required(&["compute_type"], compute)?) })
}

pub fn element(text: &str) -> Option<ElementType> {
    use ElementType::*;
    Some(match &*text.to_ascii_lowercase() {
        "f64_r" => F64,
        "f32_r" => F32,
        "f16_r" => F16,
        "bf16_r" => Bf16,
        "f32_c" => Cf32,
        "f64_c" => Cf64,
        "i8_r" => I8,
        "u8_r" => U8,
        "i32_r" | "i_r32" => I32,
        "f8_r" => E4m3,
        "bf8_r" => E5m2,
        "f6_r" => E2m3,
        "bf6_r" => E3m2,
        "f4_r" => E2m1,
        "f8_fnuz_r" => E4m3Fnuz,
        "bf8_fnuz_r" => E5m2Fnuz,
        other => blas_type(other).map(|(element, _)| element).or_else(|| ElementType::lookup(other))?,
    })
}

pub fn compute(text: &str) -> Option<Compute> {
    Some(match text.to_ascii_lowercase().trim_start_matches("c_") {
        "f64_r" | "f64_c" => Compute::F64,
        "f32_r" | "f32_c" => Compute::F32,
        "f16_r" => Compute::F16,
        "i32_r" | "i_r32" => Compute::I32,
        "xf32_r" => Compute::Tf32,
        "f32_f16_r" | "f32_fast_f16_r" => Compute::FastF16,
        "f32_bf16_r" | "f32_fast_bf16_r" => Compute::FastBf16,
        other => blas_type(other).map(|(_, compute)| compute).or_else(|| Compute::lookup(other))?,
    })
}
