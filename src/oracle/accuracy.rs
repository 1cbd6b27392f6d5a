//! How far an output is from its true value, and a sample of it by which runs on different machines can be compared.

use super::field::hash;
use super::reference::Reference;
use std::collections::BTreeSet;

/// Error statistics for the first product of a call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Accuracy {
    /// The parts of each kept element, in storage order.
    pub kept: Vec<f64>,
    /// Sums over all elements: of the errors' squares, of the true values' squares, and of each error times its true value.
    errors: f64,
    truths: f64,
    along: f64,
}

/// Which of these many elements are kept. Records of every release must agree on it.
pub fn kept_places(elements: usize, wanted: usize) -> BTreeSet<usize> {
    // One from each of `count` equal ranges, at a hashed offset so that they do not line up with any tile size.
    let count = wanted.min(elements);
    let start = |stretch: usize| stretch * elements / count;
    (0..count)
        .map(|stretch| start(stretch) + hash(0, stretch as u32, 0) as usize % (start(stretch + 1) - start(stretch)))
        .collect()
}

impl Accuracy {
    /// Takes the elements from `first` on, whose true values begin at `offset` in the reference.
    pub(super) fn add(
        &mut self,
        got: &[Vec<f64>; 2],
        first: usize,
        (reference, offset): (&Reference, usize),
        places: &BTreeSet<usize>,
    ) {
        for place in places.range(first..first + got[0].len()) {
            self.kept.extend(got.iter().filter_map(|part| part.get(place - first)));
        }
        for (part, values) in got.iter().enumerate() {
            for (index, value) in (offset..).zip(values) {
                let truth = reference.high[part][index];
                let error = (value - truth) - reference.low[part].get(index).unwrap_or(&0.0);
                (self.errors, self.truths, self.along) =
                    (self.errors + error * error, self.truths + truth * truth, self.along + error * truth);
            }
        }
    }

    pub(super) fn merge(&mut self, later: Self) {
        self.kept.extend(later.kept);
        (self.errors, self.truths, self.along) =
            (self.errors + later.errors, self.truths + later.truths, self.along + later.along);
    }

    /// The norm of the errors over that of the true values.
    pub fn normwise(&self) -> f64 {
        (self.errors / self.truths).sqrt()
    }

    /// The share by which the outputs are too large in magnitude, as a least-squares fit. It is negative if they lean towards zero.
    pub fn bias(&self) -> f64 {
        self.along / self.truths
    }
}
