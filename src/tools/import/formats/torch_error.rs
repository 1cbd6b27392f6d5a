//! The message with which PyTorch reports a failed call: `... when calling cublasLtMatmul with transpose_mat1 1 ...`.

use super::error::RecordError;
use super::fields::{Fields, compute_for, count};
use super::{LogFormat, ParseResult, ParsedCall};
use crate::gemm::{Compute, ElementType, Signature, Transpose};
use crate::tools::import::call::{LoggedCall, Shape};

pub fn read(record: &str) -> ParseResult {
    let rest = record.trim_start_matches("when calling").trim_start_matches([' ', '`']);
    let function = rest.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
    if !function.ends_with("blasLtMatmul") && !function.to_ascii_lowercase().contains("gemm") {
        return Ok(None);
    }
    let words: Vec<_> =
        rest.split_ascii_whitespace().map(|word| word.trim_end_matches(['.', ',', '"', '\'', '`', ')'])).collect();
    if words.get(1) != Some(&"with") {
        return Err(RecordError::Malformed("this message of PyTorch's names a GEMM call, and gives none of its sizes"));
    }
    let fields: Fields = words[2..].as_chunks().0.iter().map(|&[name, value]| (name, value)).collect();
    let size = |name| fields.required(&[name], count);
    let shape = Shape {
        trans: [fields.required(&["transpose_mat1"], transpose)?, fields.required(&["transpose_mat2"], transpose)?],
        sizes: [size("m")?, size("n")?, size("k")?],
        ld: [Some(size("mat1_ld")?), Some(size("mat2_ld")?), Some(size("result_ld")?)],
        count: 1,
    };
    // The last value shows that those before it are whole.
    if fields.get(&["abcType", "abType"]).and(fields.get(&["scaleType"])).is_none() {
        return Err(RecordError::Malformed("the message lacks the call's types; are they cut off?"));
    }
    let (a, c) = (fields.required(&["abcType", "abType"], element)?, fields.required(&["abcType", "cType"], element)?);
    let compute = compute_for(a, fields.required(&["computeType"], compute)?);
    let mut found =
        ParsedCall::uncounted(LogFormat::TorchError, LoggedCall::new(Signature { a, b: a, c, compute }, shape));
    found.assume([(true, "PyTorch's message has no scalars, bias or batch: taken as alpha 1, beta 0 and neither")]);
    Ok(Some(found))
}

fn transpose(text: &str) -> Option<Transpose> {
    match text {
        "0" => Some(Transpose::N),
        "1" => Some(Transpose::T),
        letter => super::fields::transpose(letter),
    }
}

/// The numbers of `cudaDataType`, which HIP shares.
fn element(number: &str) -> Option<ElementType> {
    use ElementType::*;
    let numbers = [(0, F32), (1, F64), (2, F16), (3, I8), (4, Cf32), (5, Cf64), (8, U8), (10, I32), (14, Bf16)];
    numbers.into_iter().find(|(known, _)| Some(*known) == count(number)).map(|(_, element)| element)
}

/// The numbers of `cublasComputeType_t`, and those of `hipblasComputeType_t`, which are all lower.
fn compute(number: &str) -> Option<Compute> {
    Some(match count(number)? {
        64 | 0 => Compute::F16,
        68 | 2 => Compute::F32,
        70 | 7 => Compute::F64,
        72 | 9 => Compute::I32,
        74 | 4 => Compute::FastF16,
        75 | 5 => Compute::FastBf16,
        77 | 6 => Compute::Tf32,
        _ => return None,
    })
}
