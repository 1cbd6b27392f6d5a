//! The cases that one distinct call becomes.

use super::call::{ScalarDetail, Tuning};
use super::names::pairs;
use crate::gemm::{DataKind, Epilogue, Math, Named, Point};
use crate::suite::{Description, from_description};
use serde_json::{Value, json};
use std::fmt::Write;

/// The most that `calls` can say exactly, in any reader of JSON.
pub const MAX_CALLS: u64 = 1 << 53;
/// What only some APIs have. `math` is among them unless it is a mere permission.
const SPECIAL_KEYS: [&str; 10] =
    ["epilogue", "scale_a", "scale_b", "scale_c", "scale_d", "scaling", "amax", "aux", "ldd", "math"];
const SCALARS: [&str; 2] = ["alpha", "beta"];

pub struct DistinctCall {
    pub point: Point,
    pub keys: Description,
    pub calls: Option<u64>,
    /// Of alpha and of beta.
    pub known: [ScalarDetail; 2],
    pub tuning: Tuning,
}

impl DistinctCall {
    pub fn work(&self) -> f64 {
        self.point.problem.volume() * self.calls.unwrap_or(1) as f64
    }

    /// The lines of the suite, one for each variant.
    pub fn variants(&self, name: &str, kinds: &[DataKind]) -> String {
        let problem = &self.point.problem;
        // Integers have no other data than their full range, which `mantissa` has already.
        let is_redundant =
            |kind| kind == DataKind::Real && problem.signature.c.is_integer() && kinds.contains(&DataKind::Mantissa);
        let kinds = kinds.iter().copied().filter(|kind| !is_redundant(*kind));
        let mut counted: Vec<_> = kinds.clone().map(|kind| (kind.name(), self.with_data(kind))).collect();
        if kinds.clone().any(|kind| kind == DataKind::Exact) {
            counted.extend([("scalars", self.scalars()), ("logged", self.logged())]);
        }
        let counted = counted.into_iter().map(|(variant, keys)| (variant, keys.map(|keys| self.as_in_the_job(keys))));
        let mut text = String::new();
        for (variant, keys) in counted.chain([("plain", self.plain())]) {
            if let Some(keys) = keys {
                let _ = writeln!(text, "  - {{name: {name}.{variant}, {}}}", pairs(&keys));
            }
        }
        text
    }

    fn with_data(&self, kind: DataKind) -> Option<Description> {
        let mut keys = self.keys.clone();
        if kind == DataKind::Mantissa && self.point.problem.groups.iter().any(|group| !group.alpha.multiplies_exactly())
        {
            // Such an alpha would take the bits that A and B need to show a narrowed input.
            remove(&mut keys, "alpha");
        }
        if kind != DataKind::Exact {
            keys.extend([("data".into(), kind.name().into()), ("algorithms".into(), "first".into())]);
        }
        self.checked(keys)
    }

    /// Crosses the usual values of the scalars that the log lacks. Libraries have separate paths for 0, 1 and -1.
    fn scalars(&self) -> Option<Description> {
        let signature = self.point.problem.signature;
        let other = if signature.c.is_integer() { json!(2) } else { json!(0.5) };
        let mut keys = self.keys.clone();
        let mut sweeps = Vec::new();
        for ((name, known), special) in SCALARS.into_iter().zip(self.known).zip([[1, -1], [0, 1]]) {
            if known != ScalarDetail::Value {
                let mut values = vec![special[0].into(), special[1].into(), other.clone()];
                values.extend(signature.is_complex().then(|| "0.5-1i".into()));
                remove(&mut keys, name);
                sweeps.push((name, values));
            }
        }
        // A long sum of integers may have no room for the last values.
        while !all_valid(&keys, &sweeps) {
            sweeps.iter_mut().map(|(_, values)| values).max_by_key(|values| values.len())?.pop();
        }
        if sweeps.is_empty() || sweeps.iter().any(|(_, values)| values.is_empty()) {
            return None;
        }
        keys.extend(sweeps.into_iter().map(|(name, values)| (name.into(), values.into())));
        keys.insert("algorithms".into(), "first".into());
        Some(keys)
    }

    fn logged(&self) -> Option<Description> {
        let algorithm = self.tuning.algorithm?;
        let mut keys = self.keys.clone();
        keys.insert("algorithms".into(), algorithm.to_string().into());
        from_description(&keys).is_ok().then_some(keys)
    }

    fn plain(&self) -> Option<Description> {
        let problem = &self.point.problem;
        let is_special = problem.epilogue != Epilogue::None
            || problem.optional_tensors() != Default::default()
            || self.keys.contains_key("ldd")
            || matches!(problem.math, Math::Pedantic | Math::FullReduction | Math::FastAccumulation | Math::Emulated);
        let mut keys = is_special.then(|| self.keys.clone())?;
        keys.retain(|key, _| !SPECIAL_KEYS.contains(&key.as_str()));
        self.checked(keys)
    }

    /// An FP8 output has only exact data, and some types need their scales.
    fn checked(&self, keys: Description) -> Option<Description> {
        let problem = &self.point.problem;
        (!(problem.is_quantised() || problem.has_aux_amax_or_fp8_output()) || from_description(&keys).is_ok())
            .then_some(keys)
    }

    fn as_in_the_job(&self, mut keys: Description) -> Description {
        let Tuning { workspace, sms, .. } = self.tuning;
        keys.extend(workspace.map(|bytes| ("workspace".into(), bytes.into())));
        keys.extend(sms.map(|sms| ("sms".into(), sms.into())));
        keys.extend(workspace.or(sms).map(|_| ("portable".into(), true.into())));
        keys.extend(self.calls.filter(|calls| *calls > 0).map(|calls| ("calls".into(), calls.min(MAX_CALLS).into())));
        keys
    }
}

/// From the case and from each of its groups.
fn remove(keys: &mut Description, key: &str) {
    keys.shift_remove(key);
    for group in keys.get_mut("groups").and_then(Value::as_array_mut).into_iter().flatten() {
        group.as_object_mut().map(|group| group.shift_remove(key));
    }
}

fn all_valid(keys: &Description, sweeps: &[(&str, Vec<Value>)]) -> bool {
    let Some(((name, values), rest)) = sweeps.split_first() else { return from_description(keys).is_ok() };
    let mut keys = keys.clone();
    values.iter().all(|value| {
        keys.insert((*name).into(), value.clone());
        all_valid(&keys, rest)
    })
}
