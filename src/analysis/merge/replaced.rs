//! Finds the runs whose work a later run did again.

use super::source::{Attempt, Source};
use crate::record::{Agreement, CardComparison, Shortfall};
use std::collections::HashMap;

impl Source {
    /// Whether this finished run did all the other's work again.
    fn replaces(&self, other: &Self) -> bool {
        // A card or library that never opened has no target, so nothing shows that this run tested it.
        if other.attempts.is_empty() || other.problems.iter().any(|problem| problem.kind == Shortfall::Environment) {
            return false;
        }
        // Last week's pass does not finish tonight's run. One that began at the same time is a fuller copy.
        let is_later = match other.is_finished() {
            true => (self.header.started, self.content) > (other.header.started, other.content),
            false => self.header.started >= other.header.started,
        };
        // A shard that was cut short may be finished by any card. Otherwise the card itself is under test, so the same
        // card must run again.
        let anywhere = other.shard().count > 1 && !other.is_finished();
        let covered = |old: &Attempt| {
            let mut alike = self.attempts.iter().filter(|new| new.stack == old.stack);
            alike.any(|new| {
                anywhere
                    || (new.card().stable_identity() == old.card().stable_identity()
                        && new.record.lost_devices(&old.record).is_none())
            })
        };
        let is_here = self.hosts().any(|host| other.hosts().any(|theirs| theirs == host));
        is_later && (anywhere || is_here) && other.attempts.iter().all(covered)
    }
}

/// Leaves out each run whose work another did again, unless it has findings that the other may
/// lack: an intermittent failure is a failure. Returns where a card gave other bits the second time.
pub fn drop_replaced(sources: &mut Vec<Source>, notes: &mut Vec<String>) -> Vec<CardComparison> {
    let (mut by_shard, mut by_host) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for source in sources.iter().filter(|source| source.is_finished()) {
        by_shard.entry(source.shard()).or_default().push(source);
        source.hosts().for_each(|host| by_host.entry((source.shard(), host)).or_default().push(source));
    }
    let (mut unrepeated, mut outcomes) = (Vec::new(), Vec::new());
    for old in sources.iter() {
        let here = old.hosts().filter_map(|host| by_host.get(&(old.shard(), host)));
        let elsewhere = by_shard.get(&old.shard()).filter(|_| !old.is_finished() && old.shard().count > 1);
        let Some(new) = here.chain(elsewhere).flatten().find(|new| new.replaces(old)) else {
            outcomes.push(None);
            continue;
        };
        let is_repeated = |own: &&Attempt| {
            let mut again =
                new.attempts.iter().filter(|again| again.card().stable_identity() == own.card().stable_identity());
            again.any(|again| again.stack == own.stack && again.results == own.results)
        };
        let changed: Vec<_> = old.attempts.iter().filter(|own| !is_repeated(own)).collect();
        let kept = changed.iter().any(|attempt| attempt.counts.findings() > 0);
        let (first, second) = (old.path.display(), new.path.display());
        notes.push(format!("{second} replaces {first}{}", if kept { ", whose findings still count" } else { "" }));
        unrepeated.extend(changed.iter().filter(|_| old.is_finished()).map(|attempt| CardComparison {
            kind: Agreement::NotRepeatable,
            label: attempt.record.label().into(),
            fails: old.header.strict,
            message: format!(
                "{} gave other results in {second} than in {first}; `gemm-cts diff` shows where",
                attempt.card()
            ),
            cards: vec![attempt.card()],
        }));
        outcomes.push(Some(kept));
    }
    let mut outcomes = outcomes.into_iter();
    sources.retain_mut(|source| {
        let outcome = outcomes.next().flatten();
        source.replaced = outcome.is_some();
        outcome.unwrap_or(true)
    });
    unrepeated
}
