//! How much of a run its waivers cover, and how much more they could. This is for the terminal, and decides nothing.

use super::level::Level;
use super::points::{RuledPoint, Ruling};
use crate::gemm::Clause;
use crate::record::{PointRecord, SkipKind, Verdict};
use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
pub struct WaiverCoverage {
    pub failed: u64,
    pub waived_failures: u64,
    pub waived_skips: u64,
    /// The points that lack only a waiver.
    pub waivable: u64,
    pub waivable_cases: BTreeSet<String>,
    pub has_waivable_failure: bool,
    pub has_waivable_crash: bool,
    pub has_waivable_skip: bool,
    /// The points that failed or were skipped where the level allows no waiver.
    pub unwaivable: u64,
}

impl WaiverCoverage {
    pub(super) fn of(level: &Level, points: &[PointRecord], rulings: &[RuledPoint]) -> Self {
        let rulings: HashMap<_, _> = rulings.iter().map(|ruled| (ruled.id.as_str(), &ruled.ruling)).collect();
        let mut coverage = Self::default();
        for point in points {
            let (is_skip, clauses) = match (point.skip, point.verdict) {
                (None, Verdict::Fail) => (false, point.clauses().collect()),
                (None | Some(SkipKind::NoResources), _) => continue,
                (Some(_), _) => (true, vec![Clause::Completes]),
            };
            coverage.failed += u64::from(!is_skip);
            match rulings.get(point.id.as_str()) {
                Some(Ruling::Waived { .. }) if is_skip => coverage.waived_skips += 1,
                Some(Ruling::Waived { .. }) => coverage.waived_failures += 1,
                // With no entry point for the call there is nothing to waive.
                _ if point.skip == Some(SkipKind::NotClaimed) => coverage.unwaivable += 1,
                _ if clauses.iter().all(|&clause| level.may_waive(&point.case, clause)) => {
                    coverage.waivable += 1;
                    coverage.waivable_cases.insert(point.parts().case_name().into());
                    coverage.has_waivable_skip |= is_skip;
                    coverage.has_waivable_failure |= !is_skip;
                    coverage.has_waivable_crash |= !is_skip && clauses.contains(&Clause::Completes);
                }
                _ => coverage.unwaivable += 1,
            }
        }
        coverage
    }
}
