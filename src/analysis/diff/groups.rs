//! Splits each class of each comparison by cause.

use super::classify::Remark;
use super::{ChangedPoint, Class, Diff, Example, Group};
use crate::analysis::causes;
use crate::analysis::causes::grouping::{Accumulator, Grouping, Membership};
use crate::gemm::{Clause, Level};
use crate::record::{Card, ReadError, WorkloadCall, WorkloadShare, repro_command};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

const EXAMPLES: usize = 3;

/// Which of the two runs a point is of, and its place there.
type Place = (bool, u32);

#[derive(Clone, Copy)]
struct ExampleCandidate {
    place: Place,
    call: Option<WorkloadCall>,
    /// The greatest comes first.
    rank: (u64, u64, Reverse<usize>),
    clause: Option<Clause>,
}

#[derive(Default)]
struct GroupTotals {
    share: WorkloadShare,
    examples: Vec<ExampleCandidate>,
}

impl Accumulator for GroupTotals {
    type Note = ExampleCandidate;

    fn add(&mut self, note: &ExampleCandidate) {
        self.share.add(note.call);
        let place = self.examples.partition_point(|kept| kept.rank >= note.rank);
        if place < EXAMPLES {
            self.examples.insert(place, *note);
            self.examples.truncate(EXAMPLES);
        }
    }
}

/// The groups of each comparison.
pub fn find(diff: &Diff) -> Result<Vec<Vec<Group>>, ReadError> {
    let mut all = vec![Vec::new(); diff.comparisons.len()];
    if diff.classes().is_empty() {
        return Ok(all);
    }
    let mut gone = HashMap::<_, BTreeSet<Card>>::new();
    let grouping = Grouping::<_, _, GroupTotals>::find(|visit| {
        let mut parts = Vec::new();
        diff.for_each_point(&mut |changed| {
            let ChangedPoint { comparison, is_old, place, finding, point, .. } = changed;
            let part = |class| match finding.classes.has(class) {
                true => {
                    // Time lost is already weighted by calls.
                    let calls = point.calls.filter(|_| !matches!(class, Class::Slower | Class::Faster)).unwrap_or(0);
                    let rank = (calls, changed.distance(class).to_bits(), Reverse(causes::size(point)));
                    let note = ExampleCandidate {
                        place: (is_old, place),
                        call: WorkloadCall::hitting_failure(point).or(WorkloadCall::of(point).filter(|_| is_old)),
                        rank,
                        clause: changed.clause(class),
                    };
                    let kind = note.clause.map(|own| {
                        if Clause::OF_VALUES.contains(&own) && own.level() == Level::Must { Clause::Exact } else { own }
                    });
                    if finding.remark == Some(Remark::CardGone) {
                        gone.entry(comparison).or_default().extend(diff.old.summary.card(&point.target).cloned());
                    }
                    Some(Membership::Member((comparison, class), (kind, changed.remark(class)), note))
                }
                false => is_contrast(&changed, class).then_some(Membership::Contrast((comparison, class))),
            };
            parts.clear();
            parts.extend(diff.comparisons[comparison].classes.keys().copied().filter_map(part));
            visit(point, &parts);
        })
    })?;
    let wanted =
        grouping.groups.iter().flat_map(|found| found.totals.examples.iter().map(|note| (found.pool, note.place)));
    let mut examples: HashMap<_, _> = wanted.map(|key| (key, None)).collect();
    diff.for_each_changed(|changed| {
        for class in changed.classes.iter() {
            if let Some(example) = examples.get_mut(&((changed.comparison, class), (changed.is_old, changed.place))) {
                *example = Some(changed.example(class));
            }
        }
    })?;
    for found in grouping.groups {
        let ((comparison, class), (_, remark)) = (found.pool, found.kind);
        let example = |note: &ExampleCandidate| examples.remove(&(found.pool, note.place))?;
        // Nothing about a point explains why its card is gone.
        let cards = gone.get(&comparison).filter(|_| remark == Some(Remark::CardGone.text()));
        all[comparison].push(Group {
            class,
            clause: found.totals.examples.first().and_then(|note| note.clause),
            remark,
            conditions: cards.map_or(found.conditions, |cards| cards.iter().map(Card::to_string).collect()),
            weight: (&found.totals.share).into(),
            others: if cards.is_some() { 0 } else { found.others },
            examples: found.totals.examples.iter().filter_map(example).collect(),
        });
    }
    for groups in &mut all {
        groups.sort_by_key(|group| (group.class, Reverse((group.weight.calls, group.weight.points))));
    }
    Ok(all)
}

/// An exact result has only one valid value, so its staying the same says nothing of a cause.
fn is_contrast(changed: &ChangedPoint, class: Class) -> bool {
    changed.finding.tried.has(class) && (class != Class::BitsChanged || changed.point.error.is_some())
}

impl ChangedPoint<'_> {
    pub fn example(&self, class: Class) -> Example {
        let point = self.point;
        let repro = || repro_command(&self.diff.new.path, &self.diff.new.summary, point);
        Example {
            target: point.target.to_string(),
            id: point.id.clone(),
            detail: self.detail(class),
            calls: point.calls,
            rerun: self.rerun(),
            repro: (!self.is_old && point.clause.is_some()).then(repro),
        }
    }
}
