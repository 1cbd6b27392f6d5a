//! The ways to make a point simpler. Each step gives its candidates as the keys of a case, the
//! simplest first; the suite's own rules then weed out those that are not valid.

use crate::gemm::Operand::{A, B, C, D};
use crate::gemm::{Batching, Group, Operand, Point, Problem, Stored};
use crate::suite::{Description, describe};
use serde_json::{Value, json};
use std::collections::BTreeSet;

type Step = fn(&Point) -> Vec<Description>;

/// Whatever makes later candidates cheaper comes first.
pub const ALL: &[Step] = &[
    fewer_groups,
    bare,
    fewer_calls,
    all_sizes,
    |point| one_size(point, "batch"),
    |point| one_size(point, "m"),
    |point| one_size(point, "n"),
    |point| one_size(point, "k"),
    plainer_values,
    fewer_keys,
    column_major,
    shorter_pitches,
];

const SIZES: [&str; 3] = ["m", "n", "k"];
const LDS: [(&str, Operand); 4] = [("lda", A), ("ldb", B), ("ldc", C), ("ldd", D)];
const STRIDES: [(&str, Operand); 3] = [("stride_a", A), ("stride_b", B), ("stride_c", C)];
/// Beyond this many groups, they change only all together.
const MAX_GROUPS_APART: usize = 32;

/// The point's keys, with all-ones data under its name.
pub fn absolute(point: &Point) -> Description {
    let mut keys = describe(point);
    if keys.get("data") == Some(&json!({"a": 1, "b": 1, "c": 1, "bias": 1})) {
        keys["data"] = "ones".into();
    }
    keys
}

/// The same with each ld and stride as its padding, so that they follow a change of shape.
fn relative(point: &Point) -> Description {
    fn stored(problem: &Problem, group: &Group, operand: Operand) -> Stored {
        let [own, a, b] = [operand, A, B].map(|operand| problem.stored(group, operand));
        match problem.aliased && operand <= B {
            true => Stored { length: a.length.max(b.length), lines: a.lines.max(b.lines), ..own },
            false => own,
        }
    }
    fn pad(keys: &mut Description, key: &str, padding: usize) {
        match padding {
            // Left out, `ldd` would follow `ldc`.
            0 if key != "ldd" => keys.shift_remove(key),
            _ => keys.insert(key.into(), format!("tight+{padding}").into()),
        };
    }
    let (problem, mut keys) = (&point.problem, absolute(point));
    for (keys, group) in scopes(&mut keys).into_iter().zip(&problem.groups) {
        for (key, operand) in LDS.into_iter().filter(|(_, operand)| *operand != D || group.ld[D] != group.ld[C]) {
            pad(keys, key, group.ld[operand] - stored(problem, group, operand).tight_ld().max(1));
        }
    }
    for ((key, operand), (ld_key, _)) in STRIDES.into_iter().zip(LDS).filter(|_| problem.batching == Batching::Strided)
    {
        let (group, stride) = (&problem.groups[0], problem.strides[operand]);
        let own @ Stored { lines, ld, .. } = stored(problem, group, operand);
        let length = own.tight_ld();
        if let Some(padding) = stride.checked_sub(ld.saturating_mul(lines)) {
            pad(&mut keys, key, padding);
        } else if let Some(padding) = ld.checked_sub(length * group.count).filter(|_| stride == length && length > 0) {
            keys.insert(key.into(), "interleaved".into());
            pad(&mut keys, ld_key, padding);
        }
    }
    keys
}

/// The maps that hold a shape: each group's, or else the case's own.
fn scopes(keys: &mut Description) -> Vec<&mut Description> {
    if !keys.contains_key("groups") {
        return vec![keys];
    }
    keys["groups"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut).collect()
}

fn edited(keys: &Description, edit: impl FnOnce(&mut Description)) -> Description {
    let mut copy = keys.clone();
    edit(&mut copy);
    copy
}

fn with(keys: &Description, scope: usize, key: &str, value: impl Into<Value>) -> Description {
    edited(keys, |keys| drop(scopes(keys)[scope].insert(key.into(), value.into())))
}

/// Without the keys that `unwanted` picks, in the case and in every group.
fn without(keys: &Description, unwanted: impl Fn(&str) -> bool) -> Description {
    edited(keys, |keys| {
        keys.retain(|key, _| !unwanted(key));
        scopes(keys).into_iter().for_each(|scope| scope.retain(|key, _| !unwanted(key)));
    })
}

fn number(keys: &Description, key: &str) -> Option<u64> {
    keys.get(key)?.as_u64()
}

/// Each group's index and keys, if there are few enough to change one at a time.
fn apart(keys: &Description) -> Vec<(usize, Description)> {
    let all: Vec<_> = scopes(&mut keys.clone()).into_iter().map(|scope| scope.clone()).enumerate().collect();
    if all.len() <= MAX_GROUPS_APART { all } else { Vec::new() }
}

/// Numbers below `value`, rising. Few faults are monotone, so many of these keep its remainder
/// by a power of two, and the rest lie at such a power.
fn below(value: u64) -> BTreeSet<u64> {
    let mut all = BTreeSet::from([1, 2, 3]);
    for power in (0..63).map(|exponent| 1_u64 << exponent).take_while(|power| *power <= value) {
        all.extend([power, power + 1, value % power, value - power]);
        all.extend([8, 128].map(|tile| power + value % tile.min(power)));
    }
    all.retain(|smaller| (1..value).contains(smaller));
    all
}

fn fewer_groups(point: &Point) -> Vec<Description> {
    let keys = absolute(point);
    let Some(groups) = keys.get("groups").and_then(Value::as_array) else { return Vec::new() };
    if let [Value::Object(only)] = &groups[..] {
        let flat = edited(&without(&keys, |key| key == "groups"), |keys| keys.extend(only.clone()));
        let batch = with(&flat, 0, "batch", point.problem.products());
        return vec![flat, batch.clone(), with(&batch, 0, "batching", "pointers")];
    }
    let mut lists: Vec<Vec<Value>> = groups.iter().take(MAX_GROUPS_APART).map(|group| vec![group.clone()]).collect();
    for cut in std::iter::successors(Some(groups.len() / 2), |cut| Some(cut / 2)).take_while(|cut| *cut > 0) {
        let starts = (0..=groups.len() - cut).step_by(cut).take(MAX_GROUPS_APART);
        lists.extend(starts.map(|start| [&groups[..start], &groups[start + cut..]].concat()));
    }
    lists.into_iter().map(|list| edited(&keys, |keys| keys["groups"] = list.into())).collect()
}

/// Most faults need little beyond a shape, and dropping all other keys at once saves many failing calls.
fn bare(point: &Point) -> Vec<Description> {
    let keys = relative(point);
    let is_shape = |key: &str| ["type", "groups", "batch", "m", "n", "k"].contains(&key);
    let plain = without(&keys, |key| !is_shape(key));
    let transposed = without(&keys, |key| !is_shape(key) && !key.starts_with("trans") && !key.starts_with("layout"));
    [plain, transposed]
        .iter()
        .map(|keys| edited(keys, |keys| drop(keys.insert("data".into(), "ones".into()))))
        .collect()
}

fn fewer_calls(point: &Point) -> Vec<Description> {
    let keys = relative(point);
    let counts = [("callers", point.callers), ("rounds", point.rounds), ("repeat", point.repeat)];
    // Concurrent callers keep their calls, since each is a chance to lose the race.
    let counts = counts.into_iter().take(if point.callers > 1 { 1 } else { counts.len() });
    let fewer = counts.flat_map(|(key, count)| below(count as u64).into_iter().map(move |count| (key, count)));
    fewer.map(|(key, count)| edited(&keys, |keys| keys[key] = count.into())).collect()
}

/// The keys with relative leading dimensions and strides and, if that differs, with absolute ones.
fn both_forms(point: &Point) -> Vec<Description> {
    let mut forms = vec![relative(point), absolute(point)];
    forms.dedup();
    forms
}

/// A fault that still needs several callers is a race, and in a smaller product their calls would seldom overlap.
fn keeps_its_sizes(point: &Point) -> bool {
    point.callers > 1
}

fn all_sizes(point: &Point) -> Vec<Description> {
    if keeps_its_sizes(point) {
        return Vec::new();
    }
    let largest = point.problem.groups.iter().map(|group| group.m.max(group.n).max(group.k)).max().unwrap_or(0) as u64;
    let (forms, mut all) = (both_forms(point), Vec::new());
    for limit in (0..32).map(|exponent| 1_u64 << exponent).take_while(|limit| *limit < largest) {
        let capped = |size: u64| size.min(limit);
        let same_remainder = |size: u64| size.min(limit + size % limit);
        for resize in [&capped as &dyn Fn(u64) -> u64, &same_remainder] {
            all.extend(forms.iter().map(|keys| {
                edited(keys, |keys| {
                    for scope in scopes(keys) {
                        SIZES.iter().for_each(|&key| scope[key] = number(scope, key).map(resize).into());
                    }
                })
            }));
        }
    }
    all
}

fn one_size(point: &Point, key: &str) -> Vec<Description> {
    let (forms, mut all) = (both_forms(point), Vec::new());
    for (scope, keys) in apart(&forms[0]).into_iter().filter(|_| !keeps_its_sizes(point)) {
        for size in below(number(&keys, key).unwrap_or(0)) {
            all.extend(forms.iter().map(|keys| with(keys, scope, key, size)));
        }
    }
    all
}

/// Replaces a key's value with each simpler one, the simplest first.
fn plainer_values(point: &Point) -> Vec<Description> {
    fn plainer(current: &Value, ladder: &Value) -> Vec<Value> {
        ladder.as_array().into_iter().flatten().take_while(|value| *value != current).cloned().collect()
    }
    let mut keys = relative(point);
    keys.entry("data").or_insert("exact".into());
    let of_case = json!({
        "data": ["ones", "exact"], "guard": ["start"], "threads": [1, 2, 3, 4], "epilogue": ["bias", "relu"],
        "offset_a": [0, 1], "offset_b": [0, 1], "offset_c": [0, 1], "scale_a": [2], "scale_b": [2], "scale_c": [2],
    });
    let of_group = json!({"alpha": [2], "beta": [1, 2], "transa": ["T"], "transb": ["T"]});
    let mut all = Vec::new();
    for (key, current) in &keys {
        all.extend(plainer(current, &of_case[key]).into_iter().map(|value| edited(&keys, |keys| keys[key] = value)));
    }
    for (scope, own) in apart(&keys) {
        for (key, current) in &own {
            all.extend(plainer(current, &of_group[key]).into_iter().map(|value| with(&keys, scope, key, value)));
        }
    }
    all
}

/// Gives keys their defaults: those of a kind together, since some make sense only so, then each alone.
fn fewer_keys(point: &Point) -> Vec<Description> {
    let keys = relative(point);
    let kinds: [&[&str]; 7] = [
        &["scal", "zero_points"],
        &["batch", "stride"],
        &["ld", "stride"],
        &["offset"],
        &["layout"],
        &["trans"],
        &["alpha", "beta"],
    ];
    let mut all: Vec<_> =
        kinds.iter().map(|starts| without(&keys, |key| starts.iter().any(|start| key.starts_with(start)))).collect();
    let is_optional = |key: &&String| !["type", "groups", "data", "m", "n", "k"].contains(&key.as_str());
    all.extend(keys.keys().filter(is_optional).map(|unwanted| without(&keys, |key| key == unwanted)));
    for (scope, own) in apart(&keys) {
        let dropped = |key: &String| edited(&keys, |keys| drop(scopes(keys)[scope].shift_remove(key)));
        all.extend(own.keys().filter(is_optional).map(dropped));
    }
    all
}

/// A row-major product as the column-major one that most libraries turn it into.
fn column_major(point: &Point) -> Vec<Description> {
    const PAIRS: [[&str; 2]; 8] = [
        ["step_a", "step_b"],
        ["flip_a", "flip_b"],
        ["m", "n"],
        ["transa", "transb"],
        ["lda", "ldb"],
        ["stride_a", "stride_b"],
        ["offset_a", "offset_b"],
        ["scale_a", "scale_b"],
    ];
    fn exchange(keys: &mut Description) {
        for [left, right] in PAIRS {
            let values = [(right, keys.shift_remove(left)), (left, keys.shift_remove(right))];
            keys.extend(values.into_iter().filter_map(|(key, value)| Some((key.to_string(), value?))));
        }
    }
    let mut keys = relative(point);
    if keys.shift_remove("layout").is_none() {
        return Vec::new();
    }
    keys["type"] = point.problem.signature.swapped().to_string().into();
    scopes(&mut keys).into_iter().for_each(exchange);
    if keys.contains_key("groups") {
        exchange(&mut keys);
    }
    vec![keys]
}

fn shorter_pitches(point: &Point) -> Vec<Description> {
    let (keys, numbers, mut all) = (relative(point), absolute(point), Vec::new());
    for ((scope, own), (_, relative)) in apart(&numbers).into_iter().zip(apart(&keys)) {
        for (key, _) in LDS.into_iter().chain(STRIDES) {
            let padded = relative.get(key).and_then(Value::as_str).is_some_and(|text| text.starts_with("tight+"));
            let Some(pitch) = number(&own, key).filter(|_| padded) else { continue };
            for value in [Value::from("tight+1")].into_iter().chain(below(pitch).into_iter().map(Value::from)) {
                let twin = match key {
                    "lda" if point.problem.aliased => "ldb",
                    "stride_a" if point.problem.aliased => "stride_b",
                    same => same,
                };
                all.push(with(&with(&keys, scope, key, value.clone()), scope, twin, value));
            }
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::from_description;

    #[test]
    fn smaller_numbers_reach_a_threshold_without_losing_a_remainder() {
        let mut k = 16_897;
        while let Some(smaller) = below(k).into_iter().find(|k| k % 128 == 1 && *k >= 2561) {
            k = smaller;
        }
        assert_eq!(k, 2561);
    }

    #[test]
    fn both_forms_describe_the_same_point() {
        for keys in [
            "shape: 5x7x3, lda: 100, ldc: tight+2, ldd: tight, data: ones",
            "shape: 5x7x3, batch: 3, stride_a: interleaved, lda: tight+1, stride_b: 0, stride_c: tight+5",
            "shape: 5x7x3, batch: 2, alias: true, ld: tight+1, trans: NT",
            "groups: [{size: 4, lda: 9}, {shape: 0x2x3, ldb: tight+1}]",
        ] {
            let point = from_description(&serde_yaml::from_str(&format!("{{type: f32, {keys}}}")).unwrap()).unwrap();
            both_forms(&point).iter().for_each(|form| assert_eq!(from_description(form).unwrap(), point));
        }
    }
}
