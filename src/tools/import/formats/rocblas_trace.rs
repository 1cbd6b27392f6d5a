//! rocBLAS's trace: the routine's name and its arguments in order, separated by commas.

use super::amd_arguments::{rocblas, routine};
use super::error::RecordError;
use super::fields::{Fields, count};
use super::{LogFormat, ParseResult, PartialCall};
use crate::tools::import::call::Batch;

/// A complex scalar has a comma within its brackets.
fn cells(record: &str) -> Vec<&str> {
    let mut in_brackets = false;
    let is_separator = |c| {
        in_brackets = (in_brackets || c == '(') && c != ')';
        c == ',' && !in_brackets
    };
    record.split(is_separator).map(str::trim).collect()
}

/// The names of the arguments that matter, and what may follow them.
fn order(kind: &str) -> (Vec<&'static str>, &'static [&'static str]) {
    let (is_ex, is_strided) = (kind.ends_with("_ex"), kind.contains("strided"));
    let matrix = |[pointer, element, ld, stride]: [&'static str; 4]| {
        [Some(pointer), is_ex.then_some(element), Some(ld), is_strided.then_some(stride)].into_iter().flatten()
    };
    let mut names = vec!["transA", "transB", "m", "n", "k", "alpha"];
    names.extend(matrix(["a", "a_type", "lda", "stride_a"]).chain(matrix(["b", "b_type", "ldb", "stride_b"])));
    names.push("beta");
    names.extend(matrix(["c", "c_type", "ldc", "stride_c"]));
    names.extend(matrix(["d", "d_type", "ldd", "stride_d"]).filter(|_| is_ex));
    names.extend(kind.contains("batched").then_some("batch_count"));
    names.extend(is_ex.then_some("compute_type"));
    (names, if is_ex { &["algo", "solution_index", "flags"] } else { &[] })
}

/// Whether the record sets the math mode, and if so whether to xf32.
pub fn sets_xf32(record: &str) -> Option<bool> {
    let mode = record.strip_prefix("rocblas_set_math_mode,").filter(|rest| !rest.contains("not supported"))?;
    Some(mode.starts_with('1') || mode.contains("xf32"))
}

pub fn read(record: &str) -> ParseResult {
    let cells = cells(record);
    // Messages and stack traces name the routines too.
    let (Some((_, kind)), Some(1)) = (routine(cells[0]), cells.get(1).map(|transpose| transpose.len())) else {
        return Ok(None);
    };
    let (names, optional) = order(&kind);
    let values = &cells[1..];
    let values = if values.last().is_some_and(|last| last.starts_with("atomics")) {
        &values[..values.len() - 1]
    } else {
        values
    };
    if values.len() != names.len() + optional.len() {
        return Err(RecordError::Malformed("the trace has an unexpected number of arguments; is the line cut short?"));
    }
    let fields: Fields = names.iter().chain(optional).copied().zip(values.iter().copied()).collect();
    let Some(mut found) = rocblas(LogFormat::RocblasTrace, cells[0], &fields)? else { return Ok(None) };
    let output = fields.get(&["d"]).or(fields.get(&["c"]));
    found.call.out_of_place |= output != fields.get(&["c"]);
    if found.call.batch != Batch::Pointers {
        found.call.align_like([fields.get(&["a"]), fields.get(&["b"]), output]);
    }
    Ok(Some(found))
}

pub fn partial(record: &str) -> Option<PartialCall> {
    let cells = cells(record);
    let [m, n, k] = [3, 4, 5].map(|at| count(cells.get(at)?));
    Some(PartialCall { format: LogFormat::RocblasTrace, sizes: Some([m?, n?, k?]) })
}
