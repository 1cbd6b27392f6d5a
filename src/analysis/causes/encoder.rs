//! The features of a point as a row of numbers, which is far quicker to test than its record.

use crate::gemm::Level;
use crate::record::PointRecord;
use crate::record::features::{FEATURES, FeatureKind, PointFeatures, Value, algorithm_family};
use std::collections::HashMap;

/// The value of a feature that a point does not have. No condition holds of it.
pub const ABSENT: u64 = u64::MAX;
const SWEPT_KEY_COST: f64 = 1.15;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Row {
    /// In the order of [`FeatureEncoder::features`]. Each is one more than its value, so that `ABSENT` packs into a byte.
    values: Vec<u64>,
    pub symptom: Symptom,
    /// The call has something to sum.
    pub has_product: bool,
}

impl Row {
    pub fn get(&self, feature: usize) -> u64 {
        self.values.get(feature).map_or(ABSENT, |value| value.wrapping_sub(1))
    }
}

/// How a point failed. The plainest come first, since they show best where a fault is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Symptom {
    pub only_warns: bool,
    pub is_slight: bool,
    /// The effect's number. Slight ones count as one.
    effect: Option<u8>,
}

impl Symptom {
    fn of(point: &PointRecord) -> Self {
        let only_warns = point.clause.is_some_and(|clause| clause.level() == Level::Should);
        let is_slight = point.effect().is_some_and(|effect| effect.is_slight());
        Self { only_warns, is_slight, effect: point.effect().filter(|_| !is_slight).map(|effect| effect as u8) }
    }

    pub fn vagueness(self) -> (bool, bool) {
        (self.only_warns, self.is_slight)
    }
}

/// A rule describes calls either as the suite wrote them, or as the library receives them in column-major order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Written,
    Received,
}

pub struct EncodedFeature {
    pub name: String,
    pub kind: FeatureKind,
    pub cost: f64,
    /// `None` if it is the same in both.
    pub view: Option<View>,
    /// Its latest label, which the next point most likely has too.
    latest: usize,
}

/// The features and labels met so far.
pub struct FeatureEncoder {
    pub features: Vec<EncodedFeature>,
    labels: Vec<String>,
    numbers: HashMap<String, usize>,
}

/// A feature that row-major calls swap is there once for each view.
fn fixed() -> impl Iterator<Item = (&'static crate::record::features::Feature, Option<View>)> {
    FEATURES.iter().flat_map(|feature| {
        let views: &[_] = if feature.is_swapped { &[Some(View::Written), Some(View::Received)] } else { &[None] };
        views.iter().map(move |view| (feature, *view))
    })
}

impl FeatureEncoder {
    pub fn new() -> Self {
        let features = fixed().map(|(each, view)| EncodedFeature {
            name: each.name.into(),
            kind: each.kind,
            cost: each.cost,
            view,
            latest: 0,
        });
        Self { features: features.collect(), labels: Vec::new(), numbers: HashMap::new() }
    }

    pub fn place(&self, name: &str) -> usize {
        self.features.iter().position(|feature| feature.name == name).expect("it is a fixed feature")
    }

    pub fn show(&self, feature: usize, value: u64) -> String {
        match self.features[feature].kind {
            FeatureKind::Names | FeatureKind::Labels => self.labels[value as usize].clone(),
            FeatureKind::Counts | FeatureKind::Amounts => value.to_string(),
        }
    }

    pub fn row(&mut self, point: &PointRecord) -> Row {
        let (facts, mut values) = (PointFeatures::new(point), Vec::with_capacity(self.features.len()));
        for (place, (feature, view)) in fixed().enumerate() {
            let as_received = view == Some(View::Received);
            let value = facts.value(feature, as_received).filter(|_| !facts.is_doubtful(feature, as_received));
            values.push(value.map_or(0, |value| self.number(place, value)));
        }
        let first_swept = values.len();
        for (key, value) in facts.other_keys() {
            let kind = if let Value::Count(_) = value { FeatureKind::Counts } else { FeatureKind::Names };
            let known = self.features[first_swept..].iter().position(|word| word.name == key && word.kind == kind);
            let place = known.map(|place| first_swept + place).unwrap_or_else(|| {
                self.features.push(EncodedFeature {
                    name: key.into(),
                    kind,
                    cost: SWEPT_KEY_COST,
                    view: None,
                    latest: 0,
                });
                self.features.len() - 1
            });
            values.resize(values.len().max(place + 1), 0);
            values[place] = self.number(place, value);
        }
        let has_product = point.call.as_ref().is_none_or(|call| {
            !call.shape.contains(&0) && call.batch != Some(0) && call.alpha != Some([0.0; 2]) && !call.has("invalid")
        });
        Row { values, symptom: Symptom::of(point), has_product }
    }

    /// A passing point gives one row for each algorithm that it ran.
    pub fn rows(&mut self, point: &PointRecord) -> Vec<Row> {
        let row = self.row(point);
        if point.clause.is_some() || point.algorithms.is_empty() {
            return vec![row];
        }
        let mut families: Vec<_> = point.algorithms.iter().map(|name| algorithm_family(name)).collect();
        families.sort_unstable();
        families.dedup();
        let place = self.place("algorithm");
        let of_family = |family: &&str| {
            let mut own = row.clone();
            own.values[place] = self.number(place, Value::Label((*family).into()));
            own
        };
        families.iter().map(of_family).collect()
    }

    /// The row of the library's first choice, if only other algorithms failed and no known fault explains that.
    pub fn first_choice(&mut self, point: &PointRecord) -> Option<Row> {
        let first = algorithm_family(
            point.algorithms.first().filter(|_| point.first_choice_passed && point.known_fault.is_none())?,
        );
        let is_other = point.culprit_algorithm.as_deref().is_some_and(|culprit| algorithm_family(culprit) != first);
        let (mut row, place) = (is_other.then(|| self.row(point))?, self.place("algorithm"));
        row.values[place] = self.number(place, Value::Label(first.into()));
        Some(row)
    }

    /// Encodes a value for a row: a count, or the index of a label, plus one.
    fn number(&mut self, feature: usize, value: Value) -> u64 {
        let text = match value {
            Value::Count(count) => return count.min(ABSENT - 1) + 1,
            Value::Label(text) => text,
        };
        let latest = &mut self.features[feature].latest;
        if self.labels.get(*latest).is_none_or(|known| *known != text) {
            *latest = self.numbers.get(&*text).copied().unwrap_or_else(|| {
                self.numbers.insert(text.to_string(), self.labels.len());
                self.labels.push(text.into());
                self.labels.len() - 1
            });
        }
        *latest as u64 + 1
    }
}
