//! Parsers for the values that the flags of several commands take.

use crate::gemm::Named;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use std::time::Duration;

/// A blank name most likely comes from an unset shell variable, so it is refused.
pub fn name(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it cannot be blank") } else { Ok(text.trim().into()) }
}

pub fn variable(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(key, _)| !key.is_empty())
        .map(|(key, value)| (key.into(), value.into()))
        .ok_or("expected KEY=VALUE")
}

/// `90`, `1.5s`, `10m` or `2h`.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    // jiff's parser refuses `.5s` and `1e3s`.
    let units = [("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    (units.iter().find_map(|(unit, seconds)| Some(text.trim().strip_suffix(unit)?.parse::<f64>().ok()? * seconds)))
        .filter(|seconds| (1e-3..1e9).contains(seconds))
        .map(Duration::from_secs_f64)
        .ok_or("expected a positive time, such as 30, 30s or 5m")
}

/// One of an enum's names, which `--help` then lists.
pub fn named<T: Named + Send + Sync>() -> impl TypedValueParser<Value = T> {
    let values = T::ALL.iter().map(|value| PossibleValue::new(value.name()).aliases(&value.names()[1..]));
    PossibleValuesParser::new(values).try_map(|text| T::parse(&text))
}

#[cfg(test)]
#[test]
fn a_time_is_any_number_with_or_without_a_unit() {
    let seconds = [".5s", "1e3s", "90", " 1.5m", "250ms", "2h"].map(|text| duration(text).unwrap().as_secs_f64());
    assert_eq!(seconds, [0.5, 1000.0, 90.0, 90.0, 0.25, 7200.0]);
    assert!(["0", "-1s", "1d", "s", "nan"].iter().all(|text| duration(text).is_err()));
}
