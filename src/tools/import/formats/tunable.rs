//! PyTorch's TunableOp files, tuned or untuned: `GemmTunableOp_float_TN,tn_M_N_K_ld_LDA_LDB_LDC,...`.

use super::error::RecordError;
use super::fields::{count, transpose, value};
use super::{LogFormat, ParseResult, ParsedCall, assumed};
use crate::gemm::{Block, Blocks, ElementType, Epilogue, Named, Signature};
use crate::tools::import::call::{LoggedCall, Shape};

pub fn read(line: &str) -> ParseResult {
    // A spreadsheet may have saved it with another separator.
    let mut cells = line.split([',', ';', '\t']).map(|cell| cell.trim().trim_matches('"'));
    let (Some((before, types)), Some(parameters)) =
        (cells.find_map(|cell| cell.split_once("TunableOp_")), cells.next())
    else {
        return Ok(None);
    };
    // PyTorch's own messages name operators too, in sentences and with brackets.
    if types.contains([' ', '(']) {
        return Ok(None);
    }
    let operator = before.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    if !["Gemm", "GemmAndBias", "GemmStridedBatched", "ScaledGemm"].contains(&operator) {
        return Err(RecordError::Function(format!("{operator}TunableOp")));
    }
    let words: Vec<_> = parameters.split('_').collect();
    let number = |name: &str, at: usize| match words.get(at) {
        Some(word) => value(name, word, count),
        None => Err(RecordError::Missing(name.into())),
    };
    let after = |mark| words.iter().position(|word| *word == mark).map(|at| at + 1);
    let (transa, transb) = words[0].split_at_checked(1).unwrap_or_default();
    let shape = Shape {
        trans: [value("transa", transa, transpose)?, value("transb", transb, transpose)?],
        sizes: [number("m", 1)?, number("n", 2)?, number("k", 3)?],
        ld: match after("ld") {
            Some(at) => [number("lda", at)?, number("ldb", at + 1)?, number("ldc", at + 2)?].map(Some),
            None => [None; 3],
        },
        count: if operator == "GemmStridedBatched" { number("batch", after("B").unwrap_or(words.len()))? } else { 1 },
    };
    let types = types.rsplit_once('_').map_or(types, |(types, _transposes)| types);
    let mut call = LoggedCall::new(value("type", types, signature)?, shape);
    let word_after = |mark| after(mark).and_then(|at| words.get(at).copied());
    if operator == "GemmAndBias" || word_after("bias").is_some_and(|element| element != "None") {
        call.epilogue = Epilogue::Bias;
    }
    if operator == "ScaledGemm" {
        call.blocks = Blocks::both(if word_after("rw") == Some("1") { Block::ROW } else { Block::TENSOR });
    }
    let has_only_tensor_scales = call.has_only_tensor_scales();
    let mut found = ParsedCall::uncounted(LogFormat::TunableOp, call);
    found.assume([
        (true, "TunableOp records no scalars, strides or counts: taken as alpha 1, beta 0 and tight strides"),
        (after("ld").is_none(), assumed::NO_LD),
        (has_only_tensor_scales, assumed::SCALES),
    ]);
    Ok(Some(found))
}

/// One type, or those of A, B and the output.
fn signature(types: &str) -> Option<Signature> {
    match types {
        "tf32" => return types.parse().ok(),
        "c10::complex<float>" => return "cf32".parse().ok(),
        "c10::complex<double>" => return "cf64".parse().ok(),
        _ => {}
    }
    let elements: Option<Vec<_>> = types.split('_').filter(|word| *word != "Float8").map(ElementType::lookup).collect();
    match elements?[..] {
        [a] => Some(Signature::new(a, None, None, None)),
        [a, b, c] => Some(Signature::new(a, Some(b), Some(c), None)),
        _ => None,
    }
}
