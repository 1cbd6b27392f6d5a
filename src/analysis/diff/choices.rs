//! A case that picks its points by kernel gives each library different points, so their failures are compared by
//! kernel.

use super::compact::{CompactPoint, CompactRun};
use crate::gemm::Clause;
use std::collections::BTreeSet;

pub struct KernelChoices<'a> {
    /// The kernels that broke a `must` at a chosen point of the old run, each with the clause.
    old_faults: BTreeSet<(&'a str, Clause)>,
    /// The cases from which the new run checked some chosen point.
    new_cases: BTreeSet<&'a str>,
}

fn fault<'a>(point: &CompactPoint, run: &'a CompactRun) -> Option<(&'a str, Clause)> {
    let [_, kernels] = point.candidate?;
    Some(run.string(kernels)).filter(|kernels| !kernels.is_empty()).zip(point.clauses.musts().worst())
}

fn case<'a>(point: &CompactPoint, run: &'a CompactRun) -> Option<&'a str> {
    point.candidate.map(|[case, _]| run.string(case))
}

impl<'a> KernelChoices<'a> {
    pub fn new(
        old_points: impl Iterator<Item = &'a CompactPoint>,
        old: &'a CompactRun,
        new_points: impl Iterator<Item = &'a CompactPoint>,
        new: &'a CompactRun,
    ) -> Self {
        Self {
            old_faults: old_points.filter_map(|point| fault(point, old)).collect(),
            new_cases: new_points.filter(|point| point.ran()).filter_map(|point| case(point, new)).collect(),
        }
    }

    /// Whether a point that only the new run chose fails as the same kernels did in the old.
    pub fn failed_before(&self, point: &CompactPoint, new: &CompactRun) -> bool {
        fault(point, new).is_some_and(|fault| self.old_faults.contains(&fault))
    }

    /// Whether the new run lacks a point of the old only because it chose others.
    pub fn was_passed_over(&self, point: &CompactPoint, old: &CompactRun) -> bool {
        case(point, old).is_some_and(|case| self.new_cases.contains(case))
    }
}
