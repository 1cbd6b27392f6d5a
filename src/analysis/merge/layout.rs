//! Makes the merged run's targets. Each is one pass over the plan: one card's, or one card's of each shard.

use super::source::{Attempt, Source};
use super::{MergeError, incomplete};
use crate::record::{Agreement, CardComparison, RunProblem, Shortfall, TargetRecord};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// The missing shards that a message lists.
const MAX_LISTED: usize = 20;

#[derive(Default)]
pub struct MergedTargets {
    pub targets: Vec<TargetRecord>,
    /// What no run covers.
    pub problems: Vec<RunProblem>,
    /// The cards that skipped points which others ran.
    pub comparisons: Vec<CardComparison>,
    /// The stacks that keep like devices from being compared.
    pub notes: Vec<String>,
    /// By source and attempt.
    names: HashMap<(usize, usize), Arc<str>>,
}

/// A target, with the index of its source and its index in that source.
type Placed<'a> = ((usize, usize), &'a Attempt);

/// The attempts of one stack that split the plan in the same way.
struct StackGroup<'a> {
    count: usize,
    by_shard: BTreeMap<usize, Vec<Placed<'a>>>,
    /// Those that are kept only for their findings.
    replaced: Vec<Placed<'a>>,
    first: &'a Attempt,
}

impl MergedTargets {
    pub fn new(sources: &[Source]) -> Result<Self, MergeError> {
        let mut groups = BTreeMap::new();
        for (index, source) in sources.iter().enumerate() {
            for (number, first) in source.attempts.iter().enumerate() {
                let (shard, placed) = (source.shard(), ((index, number), first));
                let new = || StackGroup { count: shard.count, by_shard: BTreeMap::new(), replaced: Vec::new(), first };
                let group = groups.entry((first.stack, shard.count)).or_insert_with(new);
                match source.replaced {
                    true => group.replaced.push(placed),
                    false => group.by_shard.entry(shard.index).or_default().push(placed),
                }
            }
        }
        let groups: Vec<_> = groups.into_values().collect();
        let mut layout = Self::default();
        let (mut passes, mut numbers) = (Vec::<(bool, Vec<Placed>)>::new(), HashMap::<_, usize>::new());
        for group in &groups {
            let deepest = group.by_shard.values().map(Vec::len).max().unwrap_or(0);
            let pass = |depth| group.by_shard.values().filter_map(|cards| cards.get(depth).copied()).collect();
            passes.extend((0..deepest).map(|depth| (false, pass(depth))));
            passes.extend(group.replaced.iter().map(|&placed| (true, vec![placed])));
            layout.problems.extend(group.missing(&groups).or_else(|| group.declined()));
            for (attempt, most) in group.laggards() {
                let (label, card, ran) = (attempt.record.label().to_string(), attempt.card(), attempt.counts.ran());
                let message =
                    format!("{card} ran {ran} points and skipped the rest, where a device with its stack ran {most}");
                // It has hardly been tested, so it must not pass on the strength of the others.
                let untested = || RunProblem { kind: Shortfall::Environment, message: format!("{label}: {message}") };
                layout.problems.extend((2 * ran < most).then(untested));
                let kind = Agreement::FewerPoints;
                layout.comparisons.push(CardComparison { kind, label, fails: false, message, cards: vec![card] });
            }
            layout.notes.extend(group.apart(&groups));
        }
        passes.sort_by_key(|(replaced, pass)| (*replaced, pass[0].0));
        for (_, pass) in passes {
            let mut owners = HashMap::new();
            for (id, source) in
                pass.iter().flat_map(|((source, _), attempt)| attempt.ids.iter().map(|id| (*id, *source)))
            {
                if let Some(other) = owners.insert(id, source) {
                    return Err(MergeError::Overlap(sources[other].path.clone(), sources[source].path.clone()));
                }
            }
            let (first, planned) = (pass[0].1, pass.iter().map(|(_, attempt)| attempt.record.planned).sum());
            let mut target = TargetRecord {
                planned,
                whole: first.record.whole.filter(|&whole| whole != planned),
                host: Some(first.parts[0].host.clone()),
                ..first.record.clone()
            };
            let earlier = numbers.entry(first.record.label()).or_default();
            target.number(*earlier);
            *earlier += 1;
            layout.names.extend(pass.iter().map(|(place, _)| (*place, target.name.as_str().into())));
            layout.targets.push(target);
        }
        Ok(layout)
    }

    /// The merged target that has an attempt's points.
    pub fn name(&self, source: usize, attempt: usize) -> &Arc<str> {
        &self.names[&(source, attempt)]
    }
}

impl StackGroup<'_> {
    fn missing(&self, all: &[Self]) -> Option<RunProblem> {
        let (own, count) = (&self.first.record, self.count);
        let missing: Vec<_> = (1..=count).filter(|index| !self.by_shard.contains_key(index)).collect();
        let mut listed: Vec<_> = missing.iter().take(MAX_LISTED).map(|index| format!("{index}/{count}")).collect();
        listed.extend((missing.len() > MAX_LISTED).then(|| format!("and {} more", missing.len() - MAX_LISTED)));
        let mut message = match &listed[..] {
            [] => return self.miscounted(),
            [one] => format!("{}: shard {one} is missing", own.label()),
            several => format!("{}: shards {} are missing", own.label(), several.join(", ")),
        };
        // The likeliest reason: it did run, on a node that is not quite like the others.
        let elsewhere = all.iter().filter(|other| other.count == count && other.first.record.vendor == own.vendor);
        let mut strays =
            elsewhere.flat_map(|other| missing.iter().filter_map(|index| other.by_shard.get_key_value(index)));
        if let Some((index, stray)) = strays.next().map(|(index, cards)| (index, cards[0].1)) {
            let (there, here) = (stray.card().host, self.first.card().host);
            let difference = stray.record.stack().difference(own.stack()).unwrap_or_default();
            message +=
                &format!(" for the stack of {here}. Shard {index}/{count} ran on {there}, but there {difference}");
        }
        Some(incomplete(message))
    }

    /// Shards whose sizes do not add up were not cut from one plan.
    fn miscounted(&self) -> Option<RunProblem> {
        let own = &self.first.record;
        let (planned, whole) = (self.by_shard.values().map(|cards| cards[0].1.record.planned).sum::<u64>(), own.whole?);
        (planned != whole).then(|| incomplete(format!("{}: the shards hold {planned} of {whole} points", own.label())))
    }

    /// Each card that ran fewer points than another with the same work, and how many that one ran.
    /// A skip has no vote, so nothing else would show a card that is short of memory.
    fn laggards(&self) -> impl Iterator<Item = (&Attempt, u64)> {
        self.by_shard.values().flat_map(|cards| {
            let whole = cards.iter().map(|&(_, card)| card).filter(|card| card.counts.total() == card.record.planned);
            let most = whole.clone().map(|card| card.counts.ran()).max().unwrap_or(0);
            whole.filter(move |card| card.counts.ran() < most).map(move |card| (card, most))
        })
    }

    /// Says how its stack differs from that of the first group with the same label, if it does.
    fn apart(&self, all: &[Self]) -> Option<String> {
        let (own, label) = (self.first, self.first.record.label());
        let usual = all.iter().map(|group| group.first).find(|other| other.record.label() == label)?;
        let (difference, here, there) =
            (own.record.stack().difference(usual.record.stack())?, own.card().host, usual.card().host);
        Some(format!("{label}: the stack of {here} is not compared with that of {there}, as {difference}"))
    }

    /// It is fine for one shard to skip every point, but a problem if all shards do.
    fn declined(&self) -> Option<RunProblem> {
        let attempts = || self.by_shard.values().flatten().map(|(_, attempt)| attempt);
        let all_skipped = attempts().all(|each| each.counts.ran() == 0 && each.counts.total() == each.record.planned);
        (self.count > 1 && all_skipped && attempts().any(|attempt| attempt.is_runnable())).then(|| RunProblem {
            kind: Shortfall::Environment,
            message: format!("{}: every call was declined", self.first.record.label()),
        })
    }
}
