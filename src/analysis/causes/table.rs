//! Sampled points by column, and every condition that could tell some of them from others.

use super::encoder::{ABSENT, EncodedFeature, FeatureEncoder, Row, View};
use super::rule::{RowCondition, Test};
use crate::record::features::FeatureKind;
use smallvec::smallvec;

/// The sizes that tiles and unrolled loops have.
const MODULI: [u64; 24] =
    [2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 1024, 2048, 4096];
const WIDEST_TILE: u64 = 256;
/// With fewer failing sizes than this, only the usual residues are tried.
const MANY_SIZES: usize = 6;
/// The most values that a condition lists.
const MAX_AMONG: usize = 4;

/// Some of a table's rows.
#[derive(Clone)]
pub struct RowSet {
    pub failing: Vec<u32>,
    pub passing: Vec<u32>,
    /// How many of the run's passing points the sampled ones represent.
    weight: usize,
}

/// How many failing and passing points have a value, or meet a condition.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Count {
    pub failing: usize,
    pub passing: usize,
}

impl RowSet {
    pub fn count(&self) -> Count {
        Count { failing: self.failing.len(), passing: self.weight }
    }

    pub fn with_failing(&self, failing: Vec<u32>) -> Self {
        Self { failing, passing: self.passing.clone(), weight: self.weight }
    }
}

impl Count {
    fn plus(self, other: Self) -> Self {
        Self { failing: self.failing + other.failing, passing: self.passing + other.passing }
    }

    pub fn minus(self, other: Self) -> Self {
        Self { failing: self.failing - other.failing, passing: self.passing - other.passing }
    }
}

struct Column {
    /// Distinct and in order.
    values: Vec<u64>,
    /// Each row's index in `values`.
    places: Vec<u32>,
}

pub struct Table<'a> {
    pub features: &'a [EncodedFeature],
    /// The index of the feature `data`.
    pub data: usize,
    pub rows: Vec<&'a Row>,
    pub all: RowSet,
    /// Just one, unless some calls are row-major.
    pub views: &'static [View],
    columns: Vec<Column>,
    weights: Vec<usize>,
}

/// A condition, with the points that it keeps.
pub struct Candidate {
    pub condition: RowCondition,
    pub kept: Count,
    /// How many others of its kind were tried. The more there are, the likelier one holds by chance.
    pub rivals: usize,
}

impl<'a> Table<'a> {
    /// Each passing row comes with the number of points that it stands for.
    pub fn new(encoder: &'a FeatureEncoder, failing: &[&'a Row], passing: &[(&'a Row, usize)]) -> Self {
        let (rows, weights): (Vec<_>, Vec<_>) =
            failing.iter().map(|row| (*row, 0)).chain(passing.iter().copied()).unzip();
        let features = &encoder.features;
        let column = |feature| {
            let cells: Vec<_> = rows.iter().map(|row| row.get(feature)).collect();
            let mut values = cells.clone();
            values.sort_unstable();
            values.dedup();
            let places = cells.iter().map(|cell| values.partition_point(|value| value < cell) as u32).collect();
            Column { values, places }
        };
        let (middle, end) = (failing.len() as u32, (failing.len() + passing.len()) as u32);
        let all =
            RowSet { failing: (0..middle).collect(), passing: (middle..end).collect(), weight: weights.iter().sum() };
        let columns: Vec<_> = (0..features.len()).map(column).collect();
        let layouts = &columns[encoder.place("layout")].values;
        let has_both = layouts.iter().filter(|&&layout| layout != ABSENT).count() > 1;
        let views: &[_] = if has_both { &[View::Written, View::Received] } else { &[View::Written] };
        Self { features, data: encoder.place("data"), rows, all, views, columns, weights }
    }

    pub fn select(&self, points: &RowSet, rule: &[RowCondition]) -> RowSet {
        let meets = |row: &u32| {
            rule.iter().all(|condition| {
                let column = &self.columns[condition.feature];
                condition.holds(column.values[column.places[*row as usize] as usize])
            })
        };
        let filter = |rows: &[u32]| rows.iter().copied().filter(meets).collect();
        self.points(filter(&points.failing), filter(&points.passing))
    }

    pub fn points(&self, failing: Vec<u32>, passing: Vec<u32>) -> RowSet {
        RowSet { weight: passing.iter().map(|&row| self.weights[row as usize]).sum(), failing, passing }
    }

    /// Each condition that holds of some failing point here, and shuts out some passing one.
    pub fn candidates(&self, points: &RowSet, view: View) -> Vec<Candidate> {
        let mut found = Vec::new();
        for (feature, column) in self.columns.iter().enumerate() {
            let EncodedFeature { kind, view: its_view, .. } = self.features[feature];
            if column.values.len() < 2 || feature == self.data || its_view.is_some_and(|own| own != view) {
                continue;
            }
            let mut counts = vec![Count::default(); column.values.len()];
            points.failing.iter().for_each(|&row| counts[column.places[row as usize] as usize].failing += 1);
            points
                .passing
                .iter()
                .for_each(|&row| counts[column.places[row as usize] as usize].passing += self.weights[row as usize]);
            let histogram = occupied(column.values.iter().copied().zip(counts));
            let whole = total(&histogram);
            // What is true of every point that has the feature only says that it has it.
            let mut offer = |modulus: Option<u64>, test: Test, kept: Count| {
                let choices = modulus.map_or(histogram.len(), |modulus| modulus as usize * 4);
                let rivals = match &test {
                    Test::Among(values) => choices.saturating_pow(values.len() as u32),
                    // A condition that shuts out nearly all passing points is unlikely to be the luckiest of many
                    // tries.
                    _ if modulus.is_none() && 16 * kept.passing < whole.passing => choices.min(8),
                    _ => choices,
                };
                // A short list of numbers, cases or transposes fits any few points.
                let is_chance = match &test {
                    Test::Among(values) if values.len() == 1 => false,
                    Test::Among(_) if modulus.is_none() => {
                        kind == FeatureKind::Counts || ["case", "trans"].contains(&&*self.features[feature].name)
                    }
                    Test::Among(values) => kept.failing < 16 * values.len(),
                    _ => false,
                };
                if kept.failing > 0 && kept.passing < whole.passing && !is_chance {
                    found.push(Candidate { condition: RowCondition { feature, modulus, test }, kept, rivals });
                }
            };
            if kind != FeatureKind::Amounts {
                sets(&histogram, |_| kind == FeatureKind::Labels, |test, count| offer(None, test, count));
            }
            if matches!(kind, FeatureKind::Counts | FeatureKind::Amounts) {
                thresholds(&histogram, |test, count| offer(None, test, count));
            }
            if kind == FeatureKind::Counts {
                residues(&histogram, |modulus, test, count| offer(Some(modulus), test, count));
            }
        }
        found
    }
}

/// Values in order, each with the points that have it.
type Histogram = [(u64, Count)];

fn occupied(counts: impl Iterator<Item = (u64, Count)>) -> Vec<(u64, Count)> {
    counts.filter(|&(value, count)| value != ABSENT && count != Count::default()).collect()
}

fn total(histogram: &Histogram) -> Count {
    histogram.iter().fold(Count::default(), |sum, &(_, count)| sum.plus(count))
}

fn sets(histogram: &Histogram, may_exclude: impl Fn(u64) -> bool, mut offer: impl FnMut(Test, Count)) {
    let whole = total(histogram);
    for &(value, count) in histogram {
        if count.failing > 0 {
            offer(Test::Among(smallvec![value]), count);
        }
        if may_exclude(value) {
            offer(Test::Except(smallvec![value]), whole.minus(count));
        }
    }
    let failing: Vec<_> = histogram.iter().copied().filter(|(_, count)| count.failing > 0).collect();
    if (2..=MAX_AMONG).contains(&failing.len()) {
        offer(Test::Among(failing.iter().map(|&(value, _)| value).collect()), total(&failing));
    }
}

/// A threshold is always a failing point's value.
fn thresholds(histogram: &Histogram, mut offer: impl FnMut(Test, Count)) {
    let (whole, mut below) = (total(histogram), Count::default());
    for &(value, count) in histogram {
        if count.failing > 0 {
            offer(Test::AtLeast(value), whole.minus(below));
            offer(Test::AtMost(value), below.plus(count));
        }
        below = below.plus(count);
    }
}

fn residues(histogram: &Histogram, mut offer: impl FnMut(u64, Test, Count)) {
    let largest = histogram.last().map_or(0, |&(value, _)| value);
    // Some odd residue fits any few sizes, however many points have each.
    let sizes = histogram.iter().filter(|(_, count)| count.failing > 0).count();
    let is_usual = |modulus: &u64| sizes >= MANY_SIZES || 48 % modulus == 0 || modulus.is_power_of_two();
    for modulus in MODULI.into_iter().take_while(|&modulus| modulus <= largest && sizes > 1).filter(is_usual) {
        let mut counts = vec![Count::default(); modulus as usize];
        for &(value, count) in histogram {
            let sum = &mut counts[(value % modulus) as usize];
            *sum = sum.plus(count);
        }
        let residues = occupied((0..).zip(counts));
        let mut offer = |test: Test, count| {
            let is_plain = matches!(&test, Test::Among(values) | Test::Except(values) if values.len() == 1);
            if is_plain || (sizes >= MANY_SIZES && modulus <= WIDEST_TILE) {
                offer(modulus, test, count);
            }
        };
        sets(&residues, |residue| residue == 0, &mut offer);
        thresholds(&residues, offer);
    }
}
