//! What the calls of one point did, before expectations or `--strict` turn that into a verdict.

use super::{Numerics, Skip, Timing};
use crate::gemm::{Algorithms, Clause, Configuration, Effect, Point, WrongMap};
use crate::oracle;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub struct Breach {
    pub clause: Clause,
    pub message: String,
}

/// A further algorithm that failed at a point.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Culprit {
    pub algorithm: String,
    pub effect: Effect,
}

/// What a point's calls through one entry did.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// At most one for each clause, the most severe first.
    pub breaches: Vec<Breach>,
    /// Why a call could not be made, if one could not.
    pub skip: Option<Skip>,
    pub digest: Option<u64>,
    /// Some output's digest is of version 2.
    pub has_checksum: bool,
    /// A device's summary of some output was wrong, so the host judged that output.
    pub was_rechecked: bool,
    /// The largest error over the sum of magnitudes, and over the bound.
    pub error: Option<(f64, f64)>,
    pub algorithms: Vec<String>,
    /// How many configurations were checked, beyond the algorithms that the library offered.
    pub configurations: u32,
    /// The kernels that any of its calls launched, and those of the call that broke the most severe clause.
    pub kernels: Vec<Arc<str>>,
    pub culprit_kernels: Vec<Arc<str>>,
    /// The configuration that was forced on that call, if one was.
    pub culprit: Option<Configuration>,
    pub culprit_algorithm: Option<String>,
    /// What that call did, if it spoilt its result.
    pub effect: Option<Effect>,
    /// The first of its groups with a wrong element.
    pub culprit_group: usize,
    pub other_culprits: Vec<Culprit>,
    /// Only other algorithms than the library's first choice broke a clause as grave as the most severe.
    pub first_choice_passed: bool,
    /// Where the wrong elements are, in the first output that has any.
    pub map: Option<Box<WrongMap>>,
    /// The largest among that output's samples.
    pub relative_error: Option<f32>,
    /// Of the first output.
    pub numerics: Option<Box<Numerics>>,
    pub timing: Option<Timing>,
    pub nanos: u64,
    pub output: Option<String>,
}

impl Observation {
    pub fn skipped(skip: Skip) -> Self {
        Self { skip: Some(skip), ..Self::default() }
    }

    pub fn add(&mut self, breach: Breach) {
        if !self.breaks(breach.clause) {
            let place = self.breaches.partition_point(|other| other.clause.level() >= breach.clause.level());
            self.breaches.insert(place, breach);
        }
    }

    /// Keeps the largest errors, and where the first wrong output is wrong.
    pub fn add_comparison(&mut self, output: &oracle::Comparison) {
        self.has_checksum |= output.is_checksum;
        if output.bounded {
            let (largest, most_used) = self.error.unwrap_or_default();
            self.error = Some((largest.max(output.error), most_used.max(output.bound_used)));
        }
        if self.map.is_none() {
            let errors = output.samples.iter().filter_map(|sample| sample.got.relative_error(sample.expected));
            (self.map, self.relative_error) = (output.map.clone(), errors.reduce(f32::max));
        }
    }

    pub fn add_kernels(&mut self, launched: &[Arc<str>]) {
        for kernel in launched {
            if !self.kernels.contains(kernel) {
                self.kernels.push(kernel.clone());
            }
        }
    }

    /// The point that shows its most severe breach again: with the same configuration, if that was one of many.
    pub fn failing_point(&self, point: &Point) -> Point {
        Point { algorithms: self.culprit.map_or(point.algorithms, Algorithms::Named), ..point.clone() }
    }

    pub fn breaks(&self, clause: Clause) -> bool {
        self.breaches.iter().any(|breach| breach.clause == clause)
    }
}
