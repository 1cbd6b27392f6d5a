//! What is kept of the points of one cause.

use super::grouping::Accumulator;
use crate::gemm::{Clause, Effect};
use crate::record::features::algorithm_family;
use crate::record::{PointRecord, Verdict, WorkloadCall, WorkloadShare};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

/// How many points have each value.
#[derive(Clone)]
pub struct Frequencies<T>(BTreeMap<T, u64>);

impl<T> Default for Frequencies<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Clone + Ord> Frequencies<T> {
    fn add(&mut self, value: Option<&T>) {
        value.into_iter().for_each(|value| *self.0.entry(value.clone()).or_default() += 1);
    }

    /// The most frequent first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&T, u64)> {
        let mut all: Vec<_> = self.0.iter().map(|(value, count)| (value, *count)).collect();
        all.sort_by_key(|(_, count)| Reverse(*count));
        all.into_iter()
    }
}

/// For choosing the smallest of some points.
pub fn size(point: &PointRecord) -> usize {
    let sizes = point.call.iter().flat_map(|call| call.shape.into_iter().chain(call.batch));
    sizes.map(|size| size.max(1)).fold(1, usize::saturating_mul)
}

/// The point of least rank is its cause's example.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub only_warns: bool,
    is_slight: bool,
    size: usize,
    pub place: u64,
}

#[derive(Clone)]
pub struct Note {
    rank: Rank,
    call: Option<WorkloadCall>,
    clause: Option<Clause>,
    effect: Option<Effect>,
    kernels: Option<Arc<str>>,
    algorithm: Option<Arc<str>>,
    first_choice_passed: bool,
    trial: Arc<str>,
}

impl Note {
    pub fn new(point: &PointRecord, place: u64) -> Self {
        let (only_warns, effect) = (point.verdict == Verdict::Warn, point.effect());
        Self {
            rank: Rank { only_warns, is_slight: effect.is_some_and(Effect::is_slight), size: size(point), place },
            call: WorkloadCall::hitting_failure(point),
            clause: point.clause,
            effect,
            kernels: point.culprit_kernel_list().map(Arc::from),
            algorithm: point.culprit_algorithm.as_deref().map(algorithm_family).map(Arc::from),
            first_choice_passed: point.first_choice_passed,
            trial: format!("{}/{}", point.case, point.entry()).into(),
        }
    }
}

#[derive(Default)]
pub struct Totals {
    pub share: WorkloadShare,
    pub warned: u64,
    pub smallest: Option<Rank>,
    pub clauses: Frequencies<Clause>,
    pub effects: Frequencies<Effect>,
    pub kernels: Frequencies<Arc<str>>,
    pub algorithms: Frequencies<Arc<str>>,
    pub trials: Frequencies<Arc<str>>,
    pub has_first_choice: bool,
}

impl Accumulator for Totals {
    type Note = Note;

    fn add(&mut self, note: &Note) {
        self.share.add(note.call);
        self.warned += u64::from(note.rank.only_warns);
        self.smallest = Some(self.smallest.map_or(note.rank, |least| least.min(note.rank)));
        self.clauses.add(note.clause.as_ref());
        self.effects.add(note.effect.as_ref());
        self.kernels.add(note.kernels.as_ref());
        self.algorithms.add(note.algorithm.as_ref());
        self.trials.add(Some(&note.trial));
        self.has_first_choice |= !note.first_choice_passed;
    }
}
