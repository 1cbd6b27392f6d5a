//! The learner's rules, and their conditions on the encoded features of a point.

use super::encoder::{ABSENT, EncodedFeature, FeatureEncoder, Row, Symptom, View};
use crate::record;
use std::cmp::Reverse;

pub type Test = record::Test<u64>;

#[derive(Clone, Debug, PartialEq)]
pub struct RowCondition {
    pub feature: usize,
    /// If there is one, the test applies to the remainder after division by it.
    pub modulus: Option<u64>,
    pub test: Test,
}

/// The points on which a fault can show at all. Others that pass say nothing of where it is.
#[derive(Clone, Default, PartialEq)]
pub struct Scope {
    /// The kinds of data on which the rule was learnt.
    pub data: Option<RowCondition>,
    pub needs_product: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Rule {
    pub conditions: Vec<RowCondition>,
    pub scope: Scope,
    /// It takes only the failures that have one of these.
    pub symptoms: Option<Vec<Symptom>>,
}

pub fn meets(conditions: &[RowCondition], row: &Row) -> bool {
    conditions.iter().all(|condition| condition.holds(row.get(condition.feature)))
}

impl Scope {
    pub fn has(&self, row: &Row) -> bool {
        (row.has_product || !self.needs_product) && meets(self.data.as_slice(), row)
    }
}

impl Rule {
    pub fn takes(&self, failing: &Row) -> bool {
        self.symptoms.as_ref().is_none_or(|own| own.contains(&failing.symptom)) && meets(&self.conditions, failing)
    }

    pub fn is_contradicted_by(&self, passing: &Row) -> bool {
        meets(&self.conditions, passing) && self.scope.has(passing)
    }

    /// The conditions as users read them, in the order of their features, and whether they describe calls in
    /// column-major order.
    pub fn written(&self, encoder: &FeatureEncoder) -> (Vec<record::Condition>, bool) {
        let mut sorted: Vec<_> = self.conditions.iter().collect();
        sorted.sort_by_key(|&condition| (condition.feature, Reverse(condition.modulus), &condition.test));
        let as_received = sorted.iter().any(|each| encoder.features[each.feature].view == Some(View::Received));
        (sorted.iter().map(|condition| condition.written(encoder)).collect(), as_received)
    }
}

impl RowCondition {
    pub fn holds(&self, value: u64) -> bool {
        let tested = self.modulus.map_or(value, |modulus| value % modulus);
        value != ABSENT
            && match &self.test {
                Test::Among(values) => values.contains(&tested),
                Test::Except(values) => !values.contains(&tested),
                Test::AtLeast(least) => tested >= *least,
                Test::AtMost(most) => tested <= *most,
            }
    }

    /// How hard it is to read, and how easily it could hold by chance. The plainest cost about 1.
    pub fn cost(&self, features: &[EncodedFeature]) -> f64 {
        let of_test = match &self.test {
            Test::Among(values) => 0.15 * (values.len() - 1) as f64,
            Test::Except(values) => 0.15 * values.len() as f64 - 0.05,
            Test::AtLeast(_) | Test::AtMost(_) if self.modulus.is_some() => 0.35,
            Test::AtLeast(_) | Test::AtMost(_) => 0.05,
        };
        let of_modulus = |modulus: u64| {
            let odd_factor = modulus >> modulus.trailing_zeros();
            0.06 + 0.005 * f64::from(modulus.ilog2()) + 0.03 * (odd_factor - 1) as f64
        };
        features[self.feature].cost + of_test + self.modulus.map_or(0.0, of_modulus)
    }

    fn written(&self, encoder: &FeatureEncoder) -> record::Condition {
        let show = |value: &u64| encoder.show(self.feature, *value);
        let test = match &self.test {
            Test::Among(values) => record::Test::Among(values.iter().map(show).collect()),
            Test::Except(values) => record::Test::Except(values.iter().map(show).collect()),
            &Test::AtLeast(least) => record::Test::AtLeast(least),
            &Test::AtMost(most) => record::Test::AtMost(most),
        };
        record::Condition { subject: encoder.features[self.feature].name.clone(), modulus: self.modulus, test }
    }
}
