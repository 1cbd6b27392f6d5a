//! The inverse of parsing: writes a point as the keys of a case, and cases as a suite file.

use crate::gemm::Operand::{A, B, C, D};
use crate::gemm::{
    Algorithms, Batching, CaseKind, Data, DataKind, Group, Named, Point, Problem, Role, Scalar, Scaling, Transpose,
    Values,
};
use serde_json::{Value, json};
use std::fmt::Write;

/// A case's keys, without its name.
pub type Description = serde_json::Map<String, Value>;

/// Leaves out whatever has its default.
pub fn describe(point: &Point) -> Description {
    let (problem, conditions) = (&point.problem, &point.conditions);
    let mut keys = Keys::default();
    keys.add("type", Some(problem.signature.to_string()));
    if let Some(tile) = conditions.tile {
        keys.add("kind", unusual(CaseKind::Tile));
        keys.add("units", Some(tile.units));
        keys.add("beta", Some(number(Scalar::real(tile.beta))));
        keys.add("fill", unusual(tile.fill));
        keys.add("guard", unusual(point.guard));
        keys.add("repeat", (point.repeat > 1).then_some(point.repeat));
        return keys.0;
    }
    keys.add("math", unusual(problem.math));
    if problem.layouts[A] == problem.layouts[C] && problem.layouts[B] == problem.layouts[C] {
        keys.add("layout", unusual(problem.layouts[C]));
    } else {
        for (key, operand) in [("layout_a", A), ("layout_b", B), ("layout_c", C)] {
            keys.add(key, unusual(problem.layouts[operand]));
        }
    }
    match problem.batching {
        Batching::Grouped => keys
            .add("groups", Some(problem.groups.iter().map(|group| group_keys(problem, group).0).collect::<Vec<_>>())),
        _ => keys.0.extend(group_keys(problem, &problem.groups[0]).0),
    }
    keys.add("batching", (problem.batching == Batching::Pointers).then_some(Batching::Pointers.name()));
    if problem.batching == Batching::Strided {
        for (key, operand) in [("stride_a", A), ("stride_b", B), ("stride_c", C)] {
            let stored = problem.stored(&problem.groups[0], operand);
            keys.add(
                key,
                Some(problem.strides[operand]).filter(|stride| problem.aliased || *stride != stored.ld * stored.lines),
            );
        }
    }
    for (key, operand) in [("offset_a", A), ("offset_b", B), ("offset_c", C)] {
        keys.add(key, conditions.offsets[operand]);
    }
    add_settings(&mut keys, point);
    keys.add("data", data(&point.data));
    keys.0
}

/// The keys that a library can notice, beyond the types, shapes and scalars. Those with their defaults are left out.
pub fn settings(point: &Point) -> Description {
    let (problem, mut keys) = (&point.problem, Keys::default());
    keys.add("math", unusual(problem.math));
    for (key, operand) in [("layout_a", A), ("layout_b", B)] {
        keys.add(key, Some(problem.layouts[operand]).filter(|own| *own != problem.layouts[C]).map(Named::name));
    }
    keys.add("ldd", problem.groups.first().and_then(|group| Some(group.ld[D]).filter(|ld| *ld != group.ld[C])));
    let later_groups = || problem.groups.iter().skip(1);
    keys.add("empty_group", later_groups().any(|group| group.m == 0 || group.n == 0).then_some(true));
    keys.add("group_with_alpha_0", later_groups().any(|group| group.alpha.is_zero()).then_some(true));
    let is_mixed =
        problem.groups.windows(2).any(|two| (two[0].transa, two[0].transb) != (two[1].transa, two[1].transb));
    keys.add("mixed_transposes", is_mixed.then_some(true));
    add_settings(&mut keys, point);
    keys.0.retain(|key, _| !NOT_SETTINGS.contains(&key.as_str()));
    keys.0
}

/// `scaling` counts as part of the types, and the others concern only the harness.
const NOT_SETTINGS: [&str; 7] = ["scaling", "portable", "keep", "guard", "algorithms", "rounds", "repeat"];

fn add_settings(keys: &mut Keys, point: &Point) {
    let (problem, conditions) = (&point.problem, &point.conditions);
    for ([step, flip], operand) in [(["step_a", "flip_a"], A), (["step_b", "flip_b"], B), (["step_c", "flip_c"], C)] {
        keys.add(step, Some(problem.steps[operand].elements).filter(|elements| *elements != 1));
        keys.add(flip, problem.steps[operand].flipped.then_some(true));
    }
    keys.add("stacked", problem.stacked.then_some(true));
    keys.add("alias", problem.aliased.then_some(true));
    keys.add("output", unusual(problem.output));
    keys.add("epilogue", unusual(problem.epilogue));
    for role in [Role::ScaleA, Role::ScaleB, Role::ScaleC, Role::ScaleD] {
        keys.add(role.name(), problem.scales.get(role).map(|scale| number(Scalar::real(scale.into()))));
    }
    if let Some(Scaling { blocks, element, zero_points }) = problem.scaling {
        keys.add("scaling", Some(blocks.to_string()));
        keys.add("scale_type", (element != blocks.usual_element(problem.signature)).then(|| element.name()));
        keys.add("zero_points", zero_points.then_some(true));
    }
    keys.add("amax", problem.amax.then_some(true));
    keys.add("aux", problem.aux.then_some(true));
    keys.add("pointer_mode", unusual(problem.pointer_mode));
    keys.add("workspace", problem.has_explicit_workspace().then_some(problem.workspace));
    keys.add("sms", problem.sms);
    keys.add("atomics", problem.atomics);
    keys.add("portable", conditions.portable.then_some(true));
    keys.add("half_offset", conditions.half_offset.then_some(true));
    keys.add("keep", conditions.keep);
    keys.add("sub_batch", conditions.sub_batch);
    keys.add("guard", unusual(point.guard));
    keys.add("threads", conditions.threads);
    keys.add("float_state", unusual(conditions.float_state));
    keys.add("context", unusual(conditions.context));
    keys.add("invalid", conditions.invalid.map(Named::name));
    keys.add("algorithms", (point.algorithms != Algorithms::All).then(|| point.algorithms.to_string()));
    keys.add("after", unusual(point.after));
    for (key, count) in [("rounds", point.rounds), ("repeat", point.repeat), ("callers", point.callers)] {
        keys.add(key, (count > 1).then_some(count));
    }
}

fn unusual<T: Named + Default + PartialEq>(value: T) -> Option<Value> {
    (value != T::default()).then(|| value.name().into())
}

#[derive(Default)]
struct Keys(Description);

impl Keys {
    fn add(&mut self, key: &str, value: Option<impl Into<Value>>) {
        self.0.extend(value.map(|value| (key.to_string(), value.into())));
    }
}

fn group_keys(problem: &Problem, group: &Group) -> Keys {
    let mut keys = Keys::default();
    for (key, transpose) in [("transa", group.transa), ("transb", group.transb)] {
        keys.add(key, (transpose != Transpose::N).then(|| transpose.name()));
    }
    for (key, size) in [("m", group.m), ("n", group.n), ("k", group.k)] {
        keys.add(key, Some(size));
    }
    let batched = matches!(problem.batching, Batching::Strided | Batching::Pointers);
    keys.add("batch", (batched || group.count != 1).then_some(group.count));
    keys.add("alpha", (group.alpha != Scalar::ONE).then(|| number(group.alpha)));
    keys.add("beta", (!group.beta.is_zero() || group.beta.re.is_sign_negative()).then(|| number(group.beta)));
    for (key, operand) in [("lda", A), ("ldb", B), ("ldc", C)] {
        let tight = problem.stored(group, operand).tight_ld().max(1);
        keys.add(key, Some(group.ld[operand]).filter(|ld| *ld != tight));
    }
    keys.add("ldd", Some(group.ld[D]).filter(|ld| *ld != group.ld[C]));
    keys
}

/// JSON has no complex or non-finite numbers, so those are text.
fn number(value: Scalar) -> Value {
    match value.re {
        _ if value.im != 0.0 && !value.is_finite() => {
            json!([number(Scalar::real(value.re)), number(Scalar::real(value.im))])
        }
        _ if value.im != 0.0 || !value.is_finite() => value.to_string().into(),
        zero if zero == 0.0 && zero.is_sign_negative() => zero.into(),
        whole if whole.fract() == 0.0 && whole.abs() < 1e15 => (whole as i64).into(),
        real => real.into(),
    }
}

fn data(data: &Data) -> Option<Value> {
    let given = match data {
        Data::Generated(kind) => return (*kind != DataKind::Exact).then(|| kind.name().into()),
        Data::Given(given) => given,
    };
    let mut keys = Keys::default();
    for (key, values) in
        [("a", Some(&given.a)), ("b", Some(&given.b)), ("c", given.c.as_ref()), ("bias", given.bias.as_ref())]
    {
        keys.add(
            key,
            values.map(|values| match values {
                Values::All(value) => number(*value),
                Values::Each(values) => values.iter().copied().map(number).collect(),
            }),
        );
    }
    Some(keys.0.into())
}

/// A suite file with one block of keys for each named case.
pub fn to_yaml(suite: &str, description: Option<&str>, cases: &[(String, Description)]) -> String {
    let mut text = format!("suite: {}\n", flow(&suite.into()));
    if let Some(description) = description {
        let _ = writeln!(text, "description: {}", flow(&description.into()));
    }
    text += "cases:\n";
    for (name, keys) in cases {
        let _ = writeln!(text, "  - name: {}", flow(&name.as_str().into()));
        for (key, value) in keys {
            let _ = writeln!(text, "    {key}: {}", flow(value));
        }
    }
    text
}

/// One line of YAML. JSON's quoting is valid there, and is used for all but plain words.
pub fn flow(value: &Value) -> String {
    let is_plain = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_@".contains(c))
            && !["null", "true", "false"].contains(&text.to_ascii_lowercase().as_str())
    };
    match value {
        Value::String(text) if is_plain(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Object(keys) => format!(
            "{{{}}}",
            keys.iter().map(|(key, value)| format!("{key}: {}", flow(value))).collect::<Vec<_>>().join(", ")
        ),
        other => other.to_string(),
    }
}
