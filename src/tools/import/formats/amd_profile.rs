//! The profile logs of rocBLAS and hipBLASLt: one flat YAML mapping for each distinct call.

use super::amd_arguments::{self, rocblas, routine};
use super::error::RecordError;
use super::fields::{Fields, count};
use super::{LogFormat, ParseResult, PartialCall};

fn row(text: &str) -> Fields<'_> {
    let inside = text.split_once('}').map_or(text, |(inside, _)| inside);
    let pairs = inside.trim_start_matches('{').split(',').filter_map(|pair| pair.split_once(':'));
    let marks = [' ', '\t', '"', '\'', ':'];
    pairs.map(|(key, value)| (key.trim_matches(marks), value.trim_matches(marks))).collect()
}

pub fn read(text: &str) -> ParseResult {
    let fields = row(text);
    let function = fields.get(&["rocblas_function", "function"]).unwrap_or_default();
    match function {
        _ if function != "matmul" && routine(function).is_none() => Ok(None),
        _ if !text.contains('}') => Err(RecordError::Malformed("the row has no closing brace; is the line cut short?")),
        "matmul" => amd_arguments::read(LogFormat::HipblasLtProfile, None, &fields).map(Some),
        _ => rocblas(LogFormat::RocblasProfile, function, &fields),
    }
}

pub fn partial(text: &str) -> Option<PartialCall> {
    let format =
        if text.contains("rocblas_function") { LogFormat::RocblasProfile } else { LogFormat::HipblasLtProfile };
    Some(PartialCall { format, sizes: Some(row(text).sizes()?) })
}

pub fn calls(text: &str) -> Option<u64> {
    row(text).get(&["call_count"]).and_then(count).map(|calls| calls as u64)
}
