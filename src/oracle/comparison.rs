//! What the oracle saw in one output.

use super::StrayWrites;
use super::accuracy::Accuracy;
use crate::gemm::{Clause, Level, Scalar, WrongMap};

/// Wrong elements that are kept as examples.
const MAX_EXAMPLES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// The product's place in its batch or groups.
    pub matrix: usize,
    pub row: usize,
    pub column: usize,
    pub got: Scalar,
    pub expected: Scalar,
    pub tolerance: f64,
    /// The true value is no number of the output's type.
    pub is_rounded: bool,
    /// The element still holds the poison that it held before the call.
    pub untouched: bool,
    pub clause: Clause,
}

impl Sample {
    pub(super) fn error(&self) -> f64 {
        (self.got.re - self.expected.re).abs() + (self.got.im - self.expected.im).abs()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Comparison {
    pub checked: usize,
    pub wrong: usize,
    pub untouched: usize,
    /// The first wrong elements, those that break a `must` before the others.
    pub samples: Vec<Sample>,
    /// The least and the greatest matrix, row and column with a wrong element.
    pub extent: Option<[(usize, usize); 3]>,
    pub map: Option<Box<WrongMap>>,
    pub stray_writes: Option<StrayWrites>,
    /// A hash of the output's values, which ignores the sign of a zero and the payload of a NaN.
    pub digest: u64,
    /// The digest is of version 2.
    pub is_checksum: bool,
    /// Some elements were judged by a bound, not exactly.
    pub bounded: bool,
    /// The largest error over the sum of the terms' magnitudes. Infinite if a wrong element has no finite one.
    pub error: f64,
    /// The largest error over its tolerance.
    pub bound_used: f64,
    /// Only where the case has `keep`.
    pub accuracy: Option<Box<Accuracy>>,
}

/// Adds one output's digest to a point's running digest, which begins as 0. Stored bundles depend on this formula.
pub fn chain_digest(earlier: u64, output: u64) -> u64 {
    earlier.rotate_left(5).wrapping_add(output)
}

impl Comparison {
    pub(super) fn add_wrong(&mut self, sample: Sample, shape: [usize; 2]) {
        self.map.get_or_insert_default().mark([sample.row, sample.column], shape);
        self.wrong += 1;
        self.untouched += usize::from(sample.untouched);
        self.widen([sample.matrix, sample.row, sample.column].map(|at| (at, at)));
        self.keep(sample);
    }

    /// Whether another wrong element would only be counted.
    pub(super) fn has_all_samples(&self) -> bool {
        self.samples.len() == MAX_EXAMPLES && self.samples.iter().all(|sample| sample.clause.level() == Level::Must)
    }

    /// Counts all of a row or a column, as [`WrongMap::mark_line`] takes it.
    pub(super) fn add_wrong_line(&mut self, matrix: usize, line: [Option<usize>; 2], shape: [usize; 2]) {
        let [rows, columns] = [0, 1].map(|axis| line[axis].map_or((0, shape[axis] - 1), |at| (at, at)));
        self.map.get_or_insert_default().mark_line(line, shape);
        self.wrong += (rows.1 - rows.0 + 1) * (columns.1 - columns.0 + 1);
        self.widen([(matrix, matrix), rows, columns]);
    }

    /// `later` follows this one in storage order.
    pub(super) fn merge(mut self, later: Self) -> Self {
        self.checked += later.checked;
        self.wrong += later.wrong;
        self.untouched += later.untouched;
        later.extent.into_iter().for_each(|extent| self.widen(extent));
        later.map.iter().for_each(|map| self.map.get_or_insert_default().merge(map));
        later.samples.into_iter().for_each(|sample| self.keep(sample));
        self.digest = self.digest.wrapping_add(later.digest);
        later.accuracy.into_iter().for_each(|accuracy| self.accuracy.get_or_insert_default().merge(*accuracy));
        self.bounded |= later.bounded;
        self.error = self.error.max(later.error);
        self.bound_used = self.bound_used.max(later.bound_used);
        self
    }

    fn widen(&mut self, other: [(usize, usize); 3]) {
        let own = self.extent.unwrap_or(other);
        self.extent = Some([0, 1, 2].map(|axis| (own[axis].0.min(other[axis].0), own[axis].1.max(other[axis].1))));
    }

    fn keep(&mut self, sample: Sample) {
        let place = self.samples.partition_point(|kept| kept.clause.level() >= sample.clause.level());
        if place < MAX_EXAMPLES {
            self.samples.insert(place, sample);
            self.samples.truncate(MAX_EXAMPLES);
        }
    }
}
