//! Which targets of the old run are compared with which of the new.

use super::DiffError;
use crate::record::TargetRecord;

/// The targets of one run that have one vendor and device model: a fleet's cards, or just one.
pub type Cards<'a> = Vec<&'a TargetRecord>;

/// A side is empty where the other has no counterpart.
pub struct TargetPair<'a> {
    pub old: Cards<'a>,
    pub new: Cards<'a>,
}

fn vendor<'a>(cards: &Cards<'a>) -> &'a str {
    &cards[0].vendor
}

impl TargetPair<'_> {
    pub fn name(&self) -> String {
        let name = |cards: &Cards| match cards[..] {
            [] => None,
            [only] => Some(only.name.clone()),
            [first, ..] => Some(first.stack().name()),
        };
        match (name(&self.old), name(&self.new)) {
            (Some(old), Some(new)) if old == new => new,
            (Some(_), Some(_)) if self.old[0].stack().name() == self.new[0].stack().name() => {
                self.new[0].stack().name()
            }
            (Some(old), Some(new)) => format!("{old} → {new}"),
            (old, new) => old.or(new).unwrap_or_default(),
        }
    }

    pub fn crosses_vendors(&self) -> bool {
        self.old.first().zip(self.new.first()).is_some_and(|(old, new)| old.vendor != new.vendor)
    }
}

fn card_sets(targets: &[TargetRecord]) -> Vec<Cards<'_>> {
    let mut card_sets: Vec<Cards> = Vec::new();
    for target in targets {
        match card_sets
            .iter_mut()
            .find(|cards| vendor(cards) == target.vendor && cards[0].stack().model() == target.stack().model())
        {
            Some(cards) => cards.push(target),
            None => card_sets.push(vec![target]),
        }
    }
    card_sets
}

fn names(targets: &[TargetRecord]) -> String {
    targets.iter().map(|target| target.name.as_str()).collect::<Vec<_>>().join(", ")
}

pub fn pair<'a>(
    old: &'a [TargetRecord],
    new: &'a [TargetRecord],
    chosen: &[(String, String)],
) -> Result<Vec<TargetPair<'a>>, DiffError> {
    if !chosen.is_empty() {
        let pair = |(left, right): &(String, String)| {
            Ok(TargetPair { old: select(old, left, "old")?, new: select(new, right, "new")? })
        };
        return chosen.iter().map(pair).collect();
    }
    let (mut olds, mut news, mut pairs) = (card_sets(old), card_sets(new), Vec::new());
    let mut take = |fits: &dyn Fn(&Cards, &Cards) -> bool| {
        for old in std::mem::take(&mut olds) {
            match news.iter().position(|new| fits(&old, new)) {
                Some(place) => pairs.push(TargetPair { old, new: news.remove(place) }),
                None => olds.push(old),
            }
        }
    };
    take(&|old, new| vendor(old) == vendor(new) && old[0].stack().model() == new[0].stack().model());
    // A model that is gone is missing, if the vendor has another in both runs.
    let keeps_a_model = |name: &str| {
        old.iter().any(|old| old.vendor == name && new.iter().any(|new| new.stack().name() == old.stack().name()))
    };
    take(&|old, new| vendor(old) == vendor(new) && !keeps_a_model(vendor(old)));
    // Where the runs share a vendor, one that is gone is missing: no other stands in for it.
    if pairs.is_empty() && !olds.is_empty() && !news.is_empty() {
        if olds.len() != news.len() {
            return Err(DiffError::Unpaired { old: names(old), new: names(new) });
        }
        // Pair like with like: CPU libraries, then GPU libraries, then Lt ones. Only its name shows that a library is
        // Lt.
        for side in [&mut olds, &mut news] {
            side.sort_by_key(|cards| (cards[0].device.is_some(), vendor(cards).ends_with("lt")));
        }
        return Ok(olds.into_iter().zip(news).map(|(old, new)| TargetPair { old, new }).collect());
    }
    pairs.extend(olds.into_iter().map(|old| TargetPair { old, new: Vec::new() }));
    pairs.extend(news.into_iter().map(|new| TargetPair { old: Vec::new(), new }));
    Ok(pairs)
}

/// The first card's name is also that of its whole group, so it takes `#1` to pick that card alone.
fn select<'a>(targets: &'a [TargetRecord], name: &str, run: &'static str) -> Result<Cards<'a>, DiffError> {
    let mut fitting = card_sets(targets);
    fitting.retain(|cards| [vendor(cards), &cards[0].stack().name(), cards[0].label()].contains(&name));
    let one = || targets.iter().find(|target| target.name == name.strip_suffix("#1").unwrap_or(name));
    match <[Cards; 1]>::try_from(fitting) {
        Ok([cards]) => Ok(cards),
        Err(_) => one().map(|target| vec![target]).ok_or_else(|| DiffError::NoSuchTarget {
            name: name.into(),
            run,
            targets: names(targets),
        }),
    }
}
