//! The points that the new run skipped, of which a diff can say nothing.

use super::compact::{CompactPoint, CompactRun};
use super::matching::PairFindings;
use super::model::{Untested, Weight};
use crate::record::{SkipKind, WorkloadShare};
use std::collections::{BTreeMap, HashSet};

impl Untested {
    pub fn of(new: &CompactRun, findings: &PairFindings) -> Self {
        let points = || findings.new.iter().map(|(place, _)| &new.points[*place as usize]);
        let made: HashSet<_> =
            points().filter(|point| point.ran()).filter_map(CompactPoint::calls).map(|call| call.key).collect();
        let (mut share, mut skips) = (WorkloadShare::default(), BTreeMap::new());
        for (point, kind) in points().filter_map(|point| Some((point, point.skip?))) {
            share.add(point.calls().filter(|call| !made.contains(&call.key)));
            *skips.entry(kind).or_default() += 1;
        }
        Self { weight: (&share).into(), skips }
    }

    /// Whether it leaves a rollout in doubt. Every library lacks some of a general suite's types, and that alone does not.
    pub fn matters(&self, total: Weight) -> bool {
        self.skips.keys().any(|kind| *kind != SkipKind::NotClaimed) || 2 * self.weight.points > total.points
    }
}
