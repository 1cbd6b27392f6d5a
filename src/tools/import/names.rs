//! A call's keys as a suite has them, and its name.

use super::call::Tuning;
use crate::gemm::{Batching, Point};
use crate::suite::{Description, describe};
use serde_json::Value;

/// The shortest keys for the point, under the suite's defaults.
pub fn keys(point: &Point) -> Description {
    fn shorten(mut keys: Description) -> Description {
        let mut short: Description = keys.shift_remove_entry("type").into_iter().collect();
        let mut take = |key, usual: &str| keys.shift_remove(key).map_or(usual.into(), |value| plain(&value));
        let trans = take("transa", "N") + &take("transb", "N");
        let shape = ["m", "n", "k"].map(|key| take(key, "")).join("x");
        match keys.shift_remove("groups") {
            Some(Value::Array(groups)) => {
                let groups = groups.into_iter().filter_map(|group| Some(shorten(group.as_object()?.clone())));
                short.insert("groups".into(), groups.collect());
            }
            _ => short.extend([("trans".into(), trans.into()), ("shape".into(), shape.into())]),
        }
        short.extend(keys);
        short
    }
    let mut keys = shorten(describe(point));
    match keys.get("output").and_then(Value::as_str) {
        Some("in-place") => keys.shift_remove("output"),
        _ => keys.insert("output".into(), "auto".into()),
    };
    keys
}

/// It depends on the call alone, so that the same call has the same name in every import.
pub fn name(point: &Point, keys: &Description) -> String {
    let mut rest = keys.clone();
    let mut parts: Vec<_> =
        ["type", "trans", "shape"].iter().filter_map(|key| rest.remove(*key)).map(|value| plain(&value)).collect();
    if point.problem.batching == Batching::Grouped {
        parts.push(format!("{}groups", point.problem.groups.len()));
    }
    parts.extend(rest.remove("scaling").and_then(|blocks| Some(blocks.as_str()?.replace(',', "-"))));
    for (key, label) in [("batch", "batch"), ("batching", ""), ("layout", ""), ("epilogue", ""), ("math", "")] {
        parts.extend(rest.remove(key).map(|value| format!("{label}{}", plain(&value))));
    }
    if rest.get("beta").is_some_and(|beta| beta == 1) {
        rest.remove("beta");
        parts.push("beta1".into());
    }
    if !rest.is_empty() {
        rest.sort_keys();
        parts.push(blake3::hash(Value::Object(rest).to_string().as_bytes()).to_hex()[..10].into());
    }
    parts.join("-")
}

/// A suffix that distinguishes this tuning from the others in `all`, whose calls have the same name.
pub fn suffix(tuning: Tuning, all: &[Tuning]) -> String {
    let mut suffix = String::new();
    if let Some(bytes) = tuning.workspace.filter(|_| all.iter().any(|other| other.workspace != tuning.workspace)) {
        suffix += &format!("-ws{bytes}");
    }
    if let Some(sms) = tuning.sms.filter(|_| all.iter().any(|other| other.sms != tuning.sms)) {
        suffix += &format!("-sms{sms}");
    }
    if let Some(algorithm) = tuning.algorithm.filter(|_| all.iter().any(|other| other.algorithm != tuning.algorithm)) {
        suffix +=
            &format!("-algo{}-{}", algorithm.id(), &blake3::hash(algorithm.to_string().as_bytes()).to_hex()[..10]);
    }
    suffix
}

pub fn pairs(keys: &Description) -> String {
    keys.iter().map(|(key, value)| format!("{key}: {}", plain(value))).collect::<Vec<_>>().join(", ")
}

/// Every word here is one of ours, so only a comma needs quotes.
fn plain(value: &Value) -> String {
    match value {
        Value::String(word) if word.contains(',') => format!("'{word}'"),
        Value::String(word) => word.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(", ")),
        Value::Object(keys) => format!("{{{}}}", pairs(keys)),
        other => other.to_string(),
    }
}
