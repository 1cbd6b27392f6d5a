//! The YAML in which rocBLAS and hipBLASLt describe tests. Lists multiply, and a map in a list sets several keys.

use super::amd_arguments::{self, rocblas, routine};
use super::error::RecordError;
use super::fields::Fields;
use super::{LogFormat, ParseResult, RecordResult};
use serde_yaml::Value;
use std::fmt::Write;

const MAX_BYTES: usize = 1 << 20;
const MAX_CALLS: usize = 20_000;

/// Anchors of the file that tests include, with the types of the inputs, the output and the sums.
const PRECISIONS: [(&str, [&str; 3]); 10] = [
    ("half_precision", ["f16_r"; 3]),
    ("hpa_half_precision", ["f16_r", "f16_r", "f32_r"]),
    ("hpa_half_in_single_out_precision", ["f16_r", "f32_r", "f32_r"]),
    ("hpa_bf16_precision", ["bf16_r", "bf16_r", "f32_r"]),
    ("hpa_bf16_in_single_out_precision", ["bf16_r", "f32_r", "f32_r"]),
    ("single_precision", ["f32_r"; 3]),
    ("double_precision", ["f64_r"; 3]),
    ("single_precision_complex", ["f32_c"; 3]),
    ("double_precision_complex", ["f64_c"; 3]),
    ("int8_precision", ["i8_r", "i32_r", "i32_r"]),
];

type Arguments = Vec<(String, String)>;

/// A file of tests, which can only be read whole.
pub struct TestFile {
    pub began: u64,
    margin: usize,
    text: String,
}

impl TestFile {
    pub fn begin(line: &str, number: u64) -> Option<Self> {
        let key = line.trim_start();
        let margin = line.len() - key.len();
        ["Defaults:", "Definitions:", "Tests:"].contains(&key.trim_end()).then(|| Self {
            began: number,
            margin,
            text: format!("{key}\n"),
        })
    }

    /// Whether the line belongs to it.
    pub fn add(&mut self, line: &str) -> bool {
        let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
        let line = &line[indent.min(self.margin)..];
        let is_key = line.split_once(':').is_some_and(|(key, _)| key.chars().all(|c| c.is_alphabetic() || c == ' '));
        let belongs = line.is_empty() || is_key || line.starts_with([' ', '\t', '#']) || line.starts_with("- ");
        if belongs && self.text.len() <= MAX_BYTES {
            self.text.extend([line, "\n"]);
        }
        belongs
    }

    pub fn read(self) -> Vec<RecordResult> {
        let lower = self.text.to_ascii_lowercase();
        if !["gemm", "matmul", "transb"].iter().any(|word| lower.contains(word)) {
            return Vec::new();
        }
        let tests = match self.tests() {
            Ok(tests) => tests,
            Err(why) => return vec![Err(why.into())],
        };
        let mut records = Vec::new();
        for test in &tests {
            match expand("", test).filter(|_| records.len() < MAX_CALLS) {
                Some(calls) => records.extend(calls.iter().filter_map(|it| call(it).map_err(Into::into).transpose())),
                None => records.push(Err(RecordError::Malformed("the tests multiply to over 20,000 calls").into())),
            }
        }
        records
    }

    fn tests(&self) -> Result<Vec<Value>, RecordError> {
        if self.text.len() > MAX_BYTES {
            return Err(RecordError::Malformed("the file of tests is larger than 1 MiB"));
        }
        // An anchor from an included file that is not known here spoils only the tests that use it.
        let mut aliases: Vec<_> = names_after('*', &self.text).collect();
        aliases.sort_unstable();
        aliases.dedup();
        let mut text = String::from("included: [");
        for alias in aliases {
            let _ = match PRECISIONS.iter().find(|(name, _)| *name == alias) {
                Some((_, [a, c, sums])) => write!(
                    text,
                    "&{alias} {{a_type: {a}, b_type: {a}, c_type: {c}, d_type: {c}, compute_type: {sums}}}, "
                ),
                None => write!(text, "&{alias} {{included: '*{alias}'}}, "),
            };
        }
        // As in the libraries' own reader, the last of two equal keys wins. JSON's maps do that, and YAML's refuse.
        let document: serde_json::Value = serde_yaml::from_str(&format!("{text}]\n{}", self.text))?;
        let mut document = serde_yaml::to_value(document)?;
        document.apply_merge()?;
        let mut tests = document.get("Tests").and_then(Value::as_sequence).cloned().unwrap_or_default();
        for (key, value) in document.get("Defaults").and_then(Value::as_mapping).into_iter().flatten() {
            for test in tests.iter_mut().filter_map(Value::as_mapping_mut) {
                test.entry(key.clone()).or_insert_with(|| value.clone());
            }
        }
        Ok(tests)
    }
}

fn names_after(sign: char, text: &str) -> impl Iterator<Item = &str> {
    let names =
        text.split(sign).skip(1).filter_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next());
    names.filter(|name| !name.is_empty())
}

/// Every combination of values. It is `None` if there are too many.
fn expand(key: &str, value: &Value) -> Option<Vec<Arguments>> {
    let one = |text: String| Some(vec![vec![(key.into(), text)]]);
    match value {
        Value::Sequence(items) => items.iter().try_fold(Vec::new(), |mut all, item| {
            all.extend(expand(key, item)?);
            (all.len() <= MAX_CALLS).then_some(all)
        }),
        // `function` may map each routine to its precisions.
        Value::Mapping(routines) if key == "function" && !routines.contains_key("included") => {
            let with_types = |(name, types): (&Value, &Value)| {
                Value::Mapping([(key.into(), name.clone()), ("precision".into(), types.clone())].into_iter().collect())
            };
            expand("", &Value::Sequence(routines.iter().map(with_types).collect()))
        }
        Value::Mapping(entries) => {
            // The keys of a map within override the lone keys beside it, and the first of a name is the one read.
            let is_map = |value: &Value| value.is_mapping() || value.get(0).is_some_and(Value::is_mapping);
            let mut entries: Vec<_> = entries.iter().collect();
            entries.sort_by_key(|(_, value)| !is_map(value));
            entries.into_iter().try_fold(vec![Vec::new()], |all: Vec<Arguments>, (key, value)| {
                let choices = expand(key.as_str().unwrap_or_default(), value)?;
                let crossed = all.iter().flat_map(|known| choices.iter().map(move |more| [&known[..], more].concat()));
                (all.len() * choices.len() <= MAX_CALLS).then(|| crossed.collect())
            })
        }
        Value::String(text) => one(text.clone()),
        Value::Number(number) => one(number.to_string()),
        Value::Bool(switch) => one(switch.to_string()),
        Value::Null | Value::Tagged(_) => Some(vec![Vec::new()]),
    }
}

fn call(arguments: &Arguments) -> ParseResult {
    let is_first = |at: &usize| arguments[..*at].iter().all(|(earlier, _)| *earlier != arguments[*at].0);
    let pairs = (0..arguments.len()).filter(is_first).map(|at| (&*arguments[at].0, &*arguments[at].1));
    let fields: Fields = pairs.chain([("batch_count", "1")]).collect();
    let function = fields.get(&["function", "rocblas_function"]).unwrap_or_default();
    let is_a_name = !function.is_empty() && function.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_a_name && fields.sizes().is_some() {
        return Err(RecordError::Value { name: "function".into(), text: function.into() });
    }
    if function != "matmul" && (routine(function).is_none() || function.contains("bad_arg")) {
        return Ok(None);
    }
    match fields.get(&["included"]) {
        Some(alias) => {
            Err(RecordError::Value { name: "anchor, which another file defines".into(), text: alias.into() })
        }
        None if function == "matmul" => amd_arguments::read(LogFormat::AmdTests, None, &fields).map(Some),
        None => rocblas(LogFormat::AmdTests, function, &fields),
    }
}
