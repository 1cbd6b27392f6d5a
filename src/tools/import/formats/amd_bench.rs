//! Commands of rocblas-bench and hipblaslt-bench, as the libraries log them and as people write them.

use super::amd_arguments::{element, read, rocblas};
use super::error::RecordError;
use super::fields::Fields;
use super::{LogFormat, ParseResult, ParsedCall, PartialCall};
use crate::gemm::ElementType;

/// Those that the libraries log with a value.
#[rustfmt::skip]
const VALUED_OPTIONS: [&str; 53] = [
    "f", "function", "r", "precision", "m", "n", "k", "sizem", "sizen", "sizek", "transposeA", "transposeB", "transA",
    "transB", "alpha", "alphai", "beta", "betai", "lda", "ldb", "ldc", "ldd", "lde", "stride_a", "stride_b", "stride_c",
    "stride_d", "stride_e", "batch_count", "a_type", "b_type", "c_type", "d_type", "compute_type", "scale_type",
    "bias_type", "aux_type", "bias_source", "algo", "algo_method", "solution_index", "flags", "math_mode", "api",
    "api_method", "activation_type", "scaleA", "scaleB", "workspace", "rotating", "cold_iters", "iters", "i",
];

pub fn is_option(word: &str) -> bool {
    word.starts_with('-') && word.parse::<f64>().is_err()
}

pub fn takes_a_value(word: &str) -> bool {
    word.starts_with('-') && VALUED_OPTIONS.iter().any(|name| name.eq_ignore_ascii_case(word.trim_start_matches('-')))
}

/// `--name value`, `--name=value`, `-m96` and lone switches. In a script, a value may be in quotes.
fn options(command: &str) -> Fields<'_> {
    let is_shell = |word: &str| word.starts_with(['#', '|', '>', '&', ';']);
    let mut words = command.split_ascii_whitespace().take_while(|word| !is_shell(word)).peekable();
    let pairs = std::iter::from_fn(|| {
        let name = words.find(|word| is_option(word))?.trim_start_matches('-');
        let attached = name.split_at_checked(1).filter(|(_, size)| size.parse::<usize>().is_ok());
        let apart = || (name, words.next_if(|word| !is_option(word)).unwrap_or("true"));
        Some(name.split_once('=').or(attached).unwrap_or_else(apart))
    });
    pairs.map(|(name, value)| (name, value.trim_matches(['"', '\'', '`', ';']))).collect()
}

pub fn partial(command: &str) -> Option<PartialCall> {
    let format = if command.starts_with("rocblas") { LogFormat::RocblasBench } else { LogFormat::HipblasLtBench };
    Some(PartialCall { format, sizes: Some(options(command).sizes()?) })
}

pub fn read_rocblas(command: &str) -> ParseResult {
    let fields = options(command);
    let Some(function) = fields.get(&["f", "function"]) else {
        return fields.sizes().map_or(Ok(None), |_| Err(RecordError::Missing("f".into())));
    };
    with_defaults(command, &fields, "f32_r", |fields| rocblas(LogFormat::RocblasBench, function, fields))
}

pub fn read_hipblaslt(command: &str) -> ParseResult {
    let fields = options(command);
    // Programs and scripts mention the tool too.
    if fields.get(&["m", "n", "k", "sizem", "sizen", "sizek", "api_method", "r", "precision", "a_type"]).is_none() {
        return Ok(None);
    }
    with_defaults(command, &fields, "f16_r", |fields| read(LogFormat::HipblasLtBench, None, fields).map(Some))
}

/// Fills in what the tool would, unless the command looks like a library's line that is cut short.
fn with_defaults<'a>(
    command: &str,
    given: &Fields<'a>,
    precision: &'a str,
    read: impl Fn(&Fields) -> ParseResult,
) -> ParseResult {
    let has = |names: &[&str]| given.get(names).is_some();
    let is_rocblas = command.starts_with("rocblas");
    let last = given.pairs().last().map_or("", |(name, _)| name);
    let has_types = has(&["a_type", "b_type", "c_type", "d_type"]);
    let is_cut = match is_rocblas {
        true => !has(&["k", "sizek"]) && has(&["transposeA"]) && ["transposeA", "transposeB", "m", "n"].contains(&last),
        false => has(&["api_method"]) && has(&["stride_d"]) != has(&["compute_type"]) && has(&["ldd"]),
    };
    let mut defaults = Vec::new();
    if !is_cut {
        let sizes = [["m", "sizem"], ["n", "sizen"], ["k", "sizek"]];
        defaults.extend(sizes.iter().filter(|names| !has(*names)).map(|names| (names[0], "128")));
        defaults.extend((!has(&["r", "precision"]) && !has_types).then_some(("precision", precision)));
        let function = given.get(&["f", "function"]).unwrap_or_default();
        let precision = given.get(&["r", "precision"]).unwrap_or(precision);
        if !has(&["compute_type"]) && (!is_rocblas || function.ends_with("_ex")) {
            let is_wide = element(precision).is_some_and(|element| element == ElementType::F64);
            defaults.push(("compute_type", if is_rocblas || is_wide { precision } else { "f32_r" }));
        }
        defaults
            .extend((function.contains("batched") && !has(&["batch_count", "batch"])).then_some(("batch_count", "1")));
    }
    let found = read(&given.pairs().chain(defaults.iter().copied()).collect())?;
    if found.is_some() && command.trim_end().ends_with('\\') {
        return Err(RecordError::Malformed("the command ends in `\\`, and the rest of it does not follow"));
    }
    Ok(found.map(|mut found: ParsedCall| {
        let note = |(name, value)| format!("a command has no `{name}`: taken as the tool's default, {value}").into();
        found.assumed.extend(defaults.into_iter().map(note));
        found
    }))
}
