//! oneDNN's verbose lines, of which those that execute `matmul`, `inner_product` or the GEMM functions are read.

use super::error::RecordError;
use super::fields::{count, dimensions, epilogue, factor, torch_type, value};
use super::strided::{StridedTensor, output_sizes, product};
use super::{LogFormat, ParseResult, ParsedCall, assumed};
use crate::gemm::{Block, Compute, ElementType, Epilogue, Signature};
use crate::tools::import::call::FiniteScalar;

/// The columns from the primitive's name on, if the line executes a product. Versions differ only in those before.
pub fn columns(record: &str) -> Option<Vec<&str>> {
    let mut cells = record.split(',').map(str::trim).skip_while(|cell| *cell != "exec" && *cell != "exec:external");
    let rest: Vec<_> = cells.next().map(|_| cells.collect())?;
    let is_product = |cell: &&str| ["matmul", "inner_product", "gemm_api", "gemm", "brgemm"].contains(cell);
    Some(rest[rest.iter().take(2).position(is_product)?..].into())
}

/// `src_f32::blocked:ab:f0`, or since 3.6 `src:f32::blocked:ab:9x1:f0`.
struct Descriptor<'a> {
    element: ElementType,
    tag: &'a str,
    strides: Option<Vec<usize>>,
    flags: &'a str,
}

impl<'a> Descriptor<'a> {
    fn find(all: &'a str, role: &str) -> Result<Option<Self>, RecordError> {
        let of_role = |word: &'a str| word.trim_start_matches("diff_").strip_prefix(role)?.strip_prefix([':', '_']);
        let Some(text) = all.split(' ').find_map(of_role).filter(|text| !text.starts_with("undef")) else {
            return Ok(None);
        };
        let parts: Vec<_> = text.split(':').collect();
        let [element, _, "blocked" | "any" | "opaque", tag, ref rest @ ..] = parts[..] else {
            return Err(RecordError::Value { name: role.into(), text: text.into() });
        };
        let strides = rest.first().and_then(|strides| dimensions(strides));
        Ok(Some(Self {
            element: value(role, element, self::element)?,
            tag,
            strides,
            flags: rest.last().unwrap_or(&""),
        }))
    }

    /// The dimensions from the outermost to the innermost, unless they are split into blocks.
    fn order(&self, rank: usize) -> Option<Vec<usize>> {
        let order: Vec<_> = self.tag.bytes().map(|letter| usize::from(letter.wrapping_sub(b'a'))).collect();
        (order.len() == rank && (0..rank).all(|dimension| order.contains(&dimension))).then_some(order)
    }

    fn tensor(&self, sizes: Vec<usize>) -> StridedTensor {
        match (self.order(sizes.len()), &self.strides) {
            (Some(_), Some(strides)) => StridedTensor { sizes, strides: strides.clone() },
            (Some(order), None) => StridedTensor::dense(sizes, order.into_iter()),
            (None, _) => StridedTensor::row_major(sizes),
        }
    }
}

fn element(name: &str) -> Option<ElementType> {
    let name = name.trim_start_matches("f8_").trim_start_matches("f4_");
    torch_type(&name.strip_prefix('s').map_or(name.into(), |bits| format!("i{bits}")))
}

pub fn read(record: &str) -> ParseResult {
    let Some(columns) = columns(record) else { return Ok(None) };
    let [primitive, _, direction, descriptors, attributes, _, problem, _time, ..] = columns[..] else {
        return Err(RecordError::Malformed("the line has too few columns; is it cut short?"));
    };
    if primitive == "brgemm" {
        return Err(RecordError::Function(primitive.into()));
    }
    let required = |role: &str| Descriptor::find(descriptors, role)?.ok_or_else(|| RecordError::Missing(role.into()));
    let mut operands = [required("src")?, required("wei")?, required("dst")?];
    let mut tensors = match primitive {
        "inner_product" => inner_product(problem, direction, &mut operands)?,
        _ => {
            let mut inputs = problem.split(':').map(|sizes| value("problem", sizes, dimensions));
            let mut next = || inputs.next().unwrap_or_else(|| Err(RecordError::Missing("problem".into())));
            let (a, b) = (next()?, next()?);
            let c = output_sizes(&a, &b)?;
            [operands[0].tensor(a), operands[1].tensor(b), operands[2].tensor(c)]
        }
    };
    let attribute = |name: &str| attributes.split(' ').find_map(|word| word.strip_prefix(name)?.strip_prefix(':'));
    for ((tensor, operand), name) in tensors.iter_mut().zip(&operands).zip(["lda", "ldb", "ldc"]) {
        if let (Some(ld), [down, along]) = (attribute(name), &mut tensor.strides[..]) {
            *(if operand.tag == "ba" { along } else { down }) = value(name, ld, count)?;
        }
    }
    let [a, b, c] = operands.each_ref().map(|operand| operand.element);
    let compute = match attribute("attr-fpmath").and_then(|mode| mode.split(':').next()) {
        Some("bf16" | "any") if a == ElementType::F32 => Some(Compute::FastBf16),
        Some("f16") if a == ElementType::F32 => Some(Compute::FastF16),
        Some("tf32") if a == ElementType::F32 => Some(Compute::Tf32),
        _ => None,
    };
    let rank = tensors[2].sizes.len();
    let mut found = product(LogFormat::OneDnn, Signature::new(a, Some(b), Some(c), compute), tensors)?;
    found.assume([
        (operands.iter().any(|it| it.order(rank).is_none()), "a blocked or flattened format is taken as row-major"),
        (primitive == "gemm_api", "oneDNN's GEMM functions log neither ldc nor offsets: taken as tight and 0"),
    ]);
    apply(
        &mut found,
        attributes,
        Descriptor::find(descriptors, "bia")?.filter(|_| !direction.starts_with("backward")),
        rank,
    );
    Ok(Some(found))
}

/// `mb7ic3oc5`, in which any height and width are more input channels. It leaves the operands as A, B and C.
fn inner_product(
    problem: &str,
    direction: &str,
    operands: &mut [Descriptor; 3],
) -> Result<[StridedTensor; 3], RecordError> {
    let size = |name: &str| {
        let digits = problem.split_once(name).map(|(_, rest)| rest.split(char::is_alphabetic).next().unwrap_or(""));
        digits.map(|digits| value(name, digits, count)).transpose()
    };
    let required = |name: &str| size(name)?.ok_or_else(|| RecordError::Missing(name.into()));
    let (tokens, mut inputs, outputs) = (required("mb")?, required("ic")?, required("oc")?);
    for name in ["id", "ih", "iw"] {
        inputs = inputs.saturating_mul(size(name)?.unwrap_or(1));
    }
    let source = operands[0].tensor(vec![tokens, inputs]);
    let weights = operands[1].tensor(vec![outputs, inputs]);
    let output = operands[2].tensor(vec![tokens, outputs]);
    Ok(match direction {
        "backward_data" => {
            operands.swap(0, 2);
            [output, weights, source]
        }
        "backward_weights" => {
            operands.rotate_right(1);
            [output.transposed(), source, weights]
        }
        _ => [source, weights.transposed(), output],
    })
}

/// The attributes hold alpha as a scale, and beta and the activation as post-ops.
fn apply(found: &mut ParsedCall, attributes: &str, bias: Option<Descriptor>, rank: usize) {
    let (mut alpha, mut beta, mut activation) = (Some(FiniteScalar::ONE), Some(FiniteScalar::ZERO), "");
    let mut left_out = Vec::new();
    let per_column = 1_usize.checked_shl(rank as u32 - 1).unwrap_or(0).to_string();
    let is_integer = found.call.signature.c.is_integer();
    for attribute in attributes.split([' ', ';']).filter(|word| !word.is_empty()) {
        let (name, settings) = attribute.split_once(':').unwrap_or((attribute, ""));
        let name = name.trim_start_matches("attr-");
        for setting in settings.trim_matches('\'').split('+') {
            match (name, &setting.split(':').collect::<Vec<_>>()[..]) {
                ("lda" | "ldb" | "ldc" | "scratchpad" | "scratchpad_mode" | "fpmath" | "deterministic", _) => {}
                ("oscale", ["0", scale]) | ("scales", ["src", "common", scale]) => alpha = factor(scale, None),
                ("oscale", ["0"]) => alpha = None,
                ("scales", [input @ ("src" | "wei"), "0", ..]) if !is_integer => {
                    found.call.blocks.0[usize::from(*input == "wei")] = Some(Block::TENSOR);
                }
                ("scales", ["wei", mask] | ["wei", mask, "f32"]) if *mask == per_column && !is_integer => {
                    found.call.blocks.0[1] = Some(Block::ROW);
                }
                ("post-ops", ["sum"]) if activation.is_empty() => beta = Some(FiniteScalar::ONE),
                ("post-ops", ["sum", scale]) if activation.is_empty() => beta = factor(scale, None),
                ("post-ops", [kind @ ("eltwise_relu" | "eltwise_gelu_tanh" | "eltwise_gelu_erf")])
                    if activation.is_empty() =>
                {
                    activation = kind;
                }
                ("post-ops", [kind, ..]) => left_out.push(format!("post-op `{kind}`")),
                _ => left_out.push(format!("attribute `{name}`")),
            }
        }
    }
    let mask = bias.as_ref().and_then(|bias| Some(bias.flags.split_once("mask")?.1));
    let has_bias = bias.is_some() && mask.is_none_or(|mask| mask == per_column);
    let fused = epilogue(has_bias, activation.contains("relu"), activation.contains("gelu"));
    let call = &mut found.call;
    call.epilogue = if is_integer { Epilogue::None } else { fused };
    call.set_scalars(alpha, beta);
    let assumptions = [
        (alpha.is_none(), assumed::NO_ALPHA),
        (beta.is_none(), assumed::NO_BETA),
        (call.has_only_tensor_scales(), assumed::SCALES),
        (call.epilogue != fused, assumed::OTHER_EPILOGUE),
        (bias.is_some() != has_bias, "a bias that is not one value for each column is left out"),
        (bias.is_some_and(|bias| bias.element != call.signature.bias()), assumed::BIAS_TYPE),
    ];
    found.assume(assumptions);
    found.assumed.extend(left_out.iter().map(|what| format!("no case can have this {what}, so it is left out").into()));
}
