//! Writes an expectation as conditions instead of a list of ids, where the conditions match few passing points.

use super::Style;
use crate::analysis::causes::Cause;
use crate::gemm::{Clause, Effect};
use crate::record::features::{Feature, PointFeatures, Value, algorithm_family};
use crate::record::{Condition, Expectation, PointRecord, Test};
use std::collections::BTreeSet;

/// With this many wrong elements, a point fails on another seed's data too.
const SURELY_WRONG: u64 = 8;

/// Features with their usual values. If all the points of a cause have one other value, its draft says so, since the
/// conditions that were learnt may hold by coincidence.
const USUAL: [(&str, &str); 2] = [("kind", "plain"), ("mixed_transposes", "false")];

/// The types, cases, algorithms and effects seen among the points of one cause.
#[derive(Clone, Default)]
pub struct CausePoints {
    types: BTreeSet<String>,
    cases: BTreeSet<String>,
    /// The family of every algorithm that failed.
    algorithms: BTreeSet<String>,
    effects: BTreeSet<Effect>,
    /// The values of each feature in `USUAL`.
    labels: [BTreeSet<String>; USUAL.len()],
    /// The point that is surest to go on failing, and so tells when the fault is gone.
    witness: Option<((bool, u64), String)>,
}

impl CausePoints {
    pub fn add(&mut self, point: &PointRecord) {
        self.types.extend(point.call.as_ref().map(|call| call.signature.to_string()));
        self.cases.insert(point.case.to_string());
        let facts = PointFeatures::new(point);
        for (labels, (name, usual)) in self.labels.iter_mut().zip(USUAL) {
            labels.insert(match Feature::named(name).and_then(|feature| facts.value(feature, false)) {
                Some(Value::Label(label)) => label.into(),
                _ => usual.into(),
            });
        }
        let algorithms = point.culprit_algorithm.iter().chain(point.other_culprits.iter().map(|it| &it.algorithm));
        self.algorithms.extend(algorithms.map(|name| algorithm_family(name).into()));
        // Within its conditions, a fault shows in other ways on other data.
        let broadly = |effect: Effect| match effect {
            _ if effect.is_slight() => Effect::Rounding,
            _ if effect.is_silent() => Effect::WrongValues,
            _ => effect,
        };
        self.effects
            .extend(point.effect().into_iter().chain(point.other_culprits.iter().map(|it| it.effect)).map(broadly));
        let is_grave = !point.effect().is_some_and(Effect::is_slight);
        let sureness = (is_grave, point.wrong.unwrap_or(u64::MAX).min(4 * SURELY_WRONG));
        if (is_grave || sureness.1 >= SURELY_WRONG) && self.witness.as_ref().is_none_or(|(best, _)| sureness > *best) {
            self.witness = Some((sureness, point.id.clone()));
        }
    }

    pub fn state_conditions(self, known: &mut Expectation, cause: &Cause, style: Style, filter: &str) {
        // No fault that shows every time breaks these clauses, so they need no further bounds.
        let by_chance = matches!(cause.clause, Clause::Stateless | Clause::Repeatable);
        let is_erratic = by_chance || style == Style::Intermittent;
        // Whether a rounding shows depends on the seed. Such an expectation accepts no error beyond the low bits.
        let is_slight = cause.effect().is_some_and(Effect::is_slight);
        let is_loose = cause.passing > 0 && !cause.is_warning();
        let is_vague = (is_loose && !is_slight) || cause.conditions.is_empty();
        if style == Style::Ids || (is_vague && !is_erratic) || cause.example.call.is_none() {
            return;
        }
        // The run cannot vouch for a type that it did not see failing, nor for other cases if nothing sets these apart.
        let among = |subject: &str, values: BTreeSet<String>| Condition {
            subject: subject.into(),
            modulus: None,
            test: Test::Among(values.into_iter().collect()),
        };
        let is_restated =
            |each: &&Condition| ["type", "type_a", "type_c", "inputs", "algorithm"].contains(&&*each.subject);
        let others: Vec<_> = cause.conditions.iter().filter(|each| !is_restated(each)).cloned().collect();
        let cases = (others.is_empty() && is_erratic && !by_chance).then(|| among("case", self.cases));
        let has_algorithm = cause.needs_tuner || cause.conditions.iter().any(|each| each.subject == "algorithm");
        let is_named = cause.algorithms.iter().map(|(_, points)| points).sum::<u64>() == cause.points;
        let others = others.into_iter().chain((has_algorithm && is_named).then(|| among("algorithm", self.algorithms)));
        // Nor for other values of a key that its filter held fixed.
        let fixed = cause.example.parts().swept().filter(|(key, value)| filter.contains(&format!("{key}={value}")));
        let fixed = fixed.map(|(key, value)| among(key, [value.into()].into()));
        let facts = PointFeatures::new(&cause.example);
        let others = others.chain(fixed.filter(|each| each.holds(&facts, cause.as_received)));
        let mut when: Vec<_> = [among("type", self.types)].into_iter().chain(cases).chain(others).collect();
        for (labels, (name, usual)) in self.labels.into_iter().zip(USUAL) {
            let is_unusual = labels.len() == 1 && !labels.contains(usual);
            let shared = among(name, labels);
            if is_unusual && !when.contains(&shared) {
                when.push(shared);
            }
        }
        // A case's name may hold anything, such as ` or `.
        if when.iter().any(|each| Condition::try_from(each.to_string()).as_ref() != Ok(each)) {
            return;
        }
        let is_covered = |own: &Effect| *own == Effect::Rounding && self.effects.contains(&Effect::WrongValues);
        known.effect = self.effects.iter().copied().filter(|effect| !is_covered(effect)).collect();
        if [Clause::Exact, Clause::Bound, Clause::Precision].contains(&cause.clause) {
            let of_values = Clause::OF_VALUES.into_iter().filter(|clause| !known.clause.contains(clause));
            known.clause.extend(of_values.collect::<Vec<_>>());
        }
        known.ids = self.witness.filter(|_| !is_erratic).map(|(_, id)| id).into_iter().collect();
        (known.when, known.as_received, known.intermittent) = (when, cause.as_received, is_erratic);
    }
}
