//! Weighs points by a workload's calls, each counted once.

use super::{PointRecord, Verdict};
use crate::gemm::Level;
use crate::suite::CallName;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A call of a workload. All the entries, cards and kinds of data that stand for it share its key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorkloadCall {
    pub key: u64,
    pub count: u64,
}

impl WorkloadCall {
    pub fn of(point: &PointRecord) -> Option<Self> {
        let count = point.calls.filter(|count| *count > 0)?;
        let CallName { name, is_one_call } = CallName::of(&point.case);
        let words = if is_one_call { &format!("/{}/", point.parts().type_name()) } else { point.parts().within_case() };
        Some(Self { key: xxh3_64_with_seed(words.as_bytes(), xxh3_64(name.as_bytes())), count })
    }

    /// The call, if the workload would hit this point's failure. It would not if the library's first choice of
    /// algorithm passed.
    pub fn hitting_failure(point: &PointRecord) -> Option<Self> {
        Self::of(point).filter(|_| !point.first_choice_passed)
    }
}

#[derive(Default)]
pub struct WorkloadShare {
    pub points: u64,
    pub calls: u64,
    counted: HashSet<u64>,
}

impl WorkloadShare {
    /// Adds one point.
    pub fn add(&mut self, call: Option<WorkloadCall>) {
        self.points += 1;
        if let Some(call) = call.filter(|call| self.counted.insert(call.key)) {
            self.calls = self.calls.saturating_add(call.count);
        }
    }
}

/// The most severe last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CallResult {
    Skipped,
    Passed,
    /// Only in an algorithm that is not the library's first choice.
    FailsIfTuned,
    Fails,
}

pub struct TestedCall {
    /// One of the cases that stand for it.
    pub case: Arc<str>,
    pub count: u64,
    pub result: CallResult,
    /// The points that stand for it: how many there are, and those that are in the run.
    points: u64,
    seen: HashSet<u64>,
}

impl TestedCall {
    /// A filter or a shard has left out some of its points, and those that ran showed no fault.
    pub fn is_undecided(&self) -> bool {
        self.result == CallResult::Passed && (self.seen.len() as u64) < self.points
    }
}

/// What came of each call of a workload, by its key.
#[derive(Default)]
pub struct TestedCalls(pub HashMap<u64, TestedCall>);

impl TestedCalls {
    pub fn add(&mut self, call: WorkloadCall, point: &PointRecord) {
        let fails = point.verdict == Verdict::Fail || point.clause.is_some_and(|clause| clause.level() == Level::Must);
        let result = match () {
            () if point.skip.is_some() => CallResult::Skipped,
            () if !fails => CallResult::Passed,
            () if point.first_choice_passed => CallResult::FailsIfTuned,
            () => CallResult::Fails,
        };
        let known = self.0.entry(call.key).or_insert_with(|| TestedCall {
            case: point.case.clone(),
            count: call.count,
            result,
            points: point.points_per_call.unwrap_or(1),
            seen: HashSet::new(),
        });
        known.seen.insert(xxh3_64(point.stem().as_bytes()));
        known.result = known.result.max(result);
    }
}
