//! A condition on a point, such as `k mod 128 = 1`, as causes print it and expectations give it.

use super::features::{FEATURES, Feature, FeatureKind, PointFeatures, Value};
use crate::suite;
use crate::yaml::suggest;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Test<T> {
    Among(SmallVec<[T; 4]>),
    Except(SmallVec<[T; 4]>),
    AtLeast(u64),
    AtMost(u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Condition {
    /// A feature's name, or a swept key.
    pub subject: String,
    /// If there is one, the test applies to the remainder after division by it.
    pub modulus: Option<u64>,
    pub test: Test<String>,
}

/// In words. `as_received` is for conditions that hold once row-major calls are put in column-major order.
pub fn phrases(conditions: &[Condition], as_received: bool) -> Vec<String> {
    let order = as_received.then(|| "as the library receives it in column-major order".into());
    conditions.iter().map(Condition::phrase).chain(order).collect()
}

impl Condition {
    pub fn holds(&self, facts: &PointFeatures, as_received: bool) -> bool {
        let value = match Feature::named(&self.subject) {
            Some(feature) => facts.value(feature, as_received),
            None => facts.other_keys().find(|(key, _)| *key == self.subject).map(|(_, value)| value),
        };
        let (text, count) = match value {
            None => return false,
            Some(Value::Label(text)) => (text, None),
            Some(Value::Count(count)) => {
                let tested = self.modulus.map_or(count, |modulus| count % modulus);
                (tested.to_string().into(), Some(tested))
            }
        };
        match &self.test {
            Test::Among(values) => values.iter().any(|value| value.eq_ignore_ascii_case(&text)),
            Test::Except(values) => !values.iter().any(|value| value.eq_ignore_ascii_case(&text)),
            Test::AtLeast(least) => count.is_some_and(|count| count >= *least),
            Test::AtMost(most) => count.is_some_and(|count| count <= *most),
        }
    }

    fn phrase(&self) -> String {
        match (self.subject.as_str(), &self.test) {
            ("entry" | "trans" | "type", Test::Among(values)) => values.join(" or "),
            ("algorithm", Test::Among(values)) if values[0].starts_with("algo ") => values.join(" or "),
            ("inputs", Test::Among(values)) => format!("{} inputs", values.join(" or ").replace("integers", "integer")),
            ("mixed_transposes", Test::Among(values)) if values[..] == ["true"] => {
                "the groups' transposes differ".into()
            }
            ("m*n*batch", Test::AtMost(0)) => "m, n or the batch is 0".into(),
            ("m*n" | "min(m,n)", Test::AtMost(0)) => "m or n is 0".into(),
            ("m*n*k", Test::AtMost(0)) => "m, n or k is 0".into(),
            _ => self.written(&self.subject.replace('*', "·"), ["≠", "≥", "≤"]),
        }
    }

    fn written(&self, name: &str, [unequal, at_least, at_most]: [&str; 3]) -> String {
        let subject = self.modulus.map_or(name.into(), |modulus| format!("{name} mod {modulus}"));
        match &self.test {
            Test::Among(values) => format!("{subject} = {}", values.join(" or ")),
            Test::Except(values) => format!("{subject} {unequal} {}", values.join(" or ")),
            Test::AtLeast(least) => format!("{subject} {at_least} {least}"),
            Test::AtMost(most) => format!("{subject} {at_most} {most}"),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written(&self.subject, ["!=", ">=", "<="]))
    }
}

impl From<Condition> for String {
    fn from(condition: Condition) -> Self {
        condition.to_string()
    }
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let plain = spaced.replace('≠', "!=").replace('≥', ">=").replace('≤', "<=").replace('·', "*");
        parse(&plain).map_err(|why| format!("in the condition `{text}`: {why}"))
    }
}

fn parse(text: &str) -> Result<Condition, String> {
    let is_sign = |character| "!=<>".contains(character);
    let (left, rest) = text.split_at(text.find(is_sign).ok_or("expected a comparison, as in `k mod 8 = 1`")?);
    let (sign, right) = rest.split_at(rest.find(|character| !is_sign(character)).unwrap_or(rest.len()));
    if right.contains(is_sign) {
        return Err("give each comparison an item of its own in the list".into());
    }
    let number =
        |text: &str| text.trim().parse::<u64>().map_err(|_| format!("`{}` is not a whole number", text.trim()));
    let (name, modulus) = left.split_once(" mod ").map_or((left.trim(), None), |(name, by)| (name.trim(), Some(by)));
    let (feature, modulus) = (Feature::named(name), modulus.map(number).transpose()?);
    if feature.is_none() && (["shape", "size"].contains(&name) || !suite::sweep_keys().any(|key| key == name)) {
        let hint = suggest(name, FEATURES.iter().map(|feature| feature.name));
        let hint = hint.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        return Err(format!("`{name}` is not something that a condition can test{hint}"));
    }
    let is_count = feature.map(|feature| matches!(feature.kind, FeatureKind::Counts | FeatureKind::Amounts));
    if modulus == Some(0) {
        return Err("the modulus cannot be 0".into());
    } else if is_count == Some(false) && (modulus.is_some() || sign.contains(['<', '>'])) {
        return Err(format!("`{name}` can only be compared with = or !="));
    }
    let spell = |value: &str| match feature {
        _ if value.trim().is_empty() => Err("a value is missing".into()),
        _ if is_count == Some(true) => number(value).map(|count| count.to_string()),
        Some(feature) => (feature.spell)(value.trim()),
        None => Ok(value.trim().into()),
    };
    let values = || right.split(" or ").map(spell).collect::<Result<_, String>>();
    let test = match sign {
        "=" | "==" => Test::Among(values()?),
        "!=" => Test::Except(values()?),
        ">=" => Test::AtLeast(number(right)?),
        ">" => Test::AtLeast(number(right)?.saturating_add(1)),
        "<=" => Test::AtMost(number(right)?),
        "<" => Test::AtMost(number(right)?.checked_sub(1).ok_or("nothing is less than 0")?),
        _ => return Err(format!("`{sign}` is not one of =, !=, <, <=, > and >=")),
    };
    Ok(Condition { subject: feature.map_or(name, |feature| feature.name).into(), modulus, test })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, String> {
        Condition::try_from(text.to_string()).map(String::from)
    }

    #[test]
    fn a_condition_is_read_as_it_is_printed_or_typed() {
        for (typed, usual) in [
            ("k>256", "k >= 257"),
            ("N  mod 6 ≠ 00", "n mod 6 != 0"),
            ("m·n·k ≤ 8", "m*n*k <= 8"),
            ("type == fp16 or BF16", "type = f16 or bf16"),
            ("beta != 2.0", "beta != 2"),
            ("guard = start", "guard = start"),
            ("scaling = 1x128,128x128", "scaling = 1x128,128x128"),
        ] {
            assert_eq!((read(typed), read(usual)), (Ok(usual.into()), Ok(usual.into())));
        }
    }

    #[test]
    fn a_slip_that_would_widen_a_condition_is_refused() {
        for (text, why) in [
            ("transa != X", "unknown transpose"),
            ("tarnsa = T", "did you mean `transa`"),
            ("k != many", "not a whole number"),
            ("k mod 0 = 0", "cannot be 0"),
            ("type >= f16", "only be compared with"),
            ("k >= 2, m = 1", "an item of its own"),
            ("math !=", "missing"),
            ("f32", "expected a comparison"),
        ] {
            assert!(read(text).is_err_and(|message| message.contains(why)), "{text}: {:?}", read(text));
        }
    }
}
