//! Finds each point's counterpart in one pair of targets, and has it judged.
//!
//! Points are matched among those whose ids differ only in the entry, since two vendors, and even
//! two versions of one, make the same call through different entries.

use super::Class;
use super::cards::Suspects;
use super::choices::KernelChoices;
use super::classify::{Classifier, PointFinding, Remark};
use super::compact::{CompactPoint, CompactRun, StringId};
use super::pairing::{Cards, TargetPair};
use crate::analysis::vote::{Vote, Votes};
use crate::gemm::EntryKind;
use crate::record::split_entry;
use std::collections::HashSet;

pub struct Matcher<'a> {
    pub old: &'a CompactRun,
    pub new: &'a CompactRun,
    pub classifier: Classifier,
    pub same_filter: bool,
    pub old_is_complete: bool,
    pub new_is_complete: bool,
    /// The old [`CompactPoint::suite`] of each suite that the new run has from another file.
    pub edited_suites: Vec<u32>,
}

/// Each point's index in its run, and what was found. The old run's points can only be lost, missing or dropped.
#[derive(Default)]
pub struct PairFindings {
    pub old: Vec<(u32, PointFinding)>,
    pub new: Vec<(u32, PointFinding)>,
}

#[derive(Clone, Copy)]
struct Located<'a> {
    place: u32,
    compact: &'a CompactPoint,
    entry: &'a str,
    card: &'a str,
}

impl Located<'_> {
    fn kind(&self) -> Option<EntryKind> {
        split_entry(self.entry).1
    }

    fn is_loop(&self) -> bool {
        self.kind() == Some(EntryKind::Loop)
    }

    fn is_fortran(&self) -> bool {
        split_entry(self.entry).0.ends_with('_')
    }

    fn vote(&self) -> Option<Vote> {
        Vote::new(Some(self.compact.digest).filter(|digest| *digest != 0), self.compact.clauses)
    }

    /// Whether its bits lack a majority among the cards that made the call in the same way.
    fn dissents(&self, all: &[Self]) -> bool {
        let Some(own @ Vote::Bits(_)) = self.vote() else { return false };
        let peers = all.iter().filter(|peer| {
            let way = |point: &CompactPoint| (point.entry, point.algorithm_or_reason, point.digest_version);
            way(peer.compact) == way(self.compact)
        });
        let mut votes = Votes::default();
        peers.filter_map(Self::vote).for_each(|vote| votes.add(vote));
        votes.majority() != Some(own)
    }
}

/// One side's points, in the order of their stems.
struct Side<'a> {
    compact_run: &'a CompactRun,
    cards: HashSet<&'a str>,
    order: Vec<(u64, u32)>,
    next: usize,
}

impl<'a> Side<'a> {
    fn new(compact_run: &'a CompactRun, records: &Cards<'a>) -> Self {
        let targets: HashSet<StringId> = records.iter().filter_map(|target| compact_run.place(&target.name)).collect();
        let own = compact_run.points.iter().zip(0..).filter(|(compact, _)| targets.contains(&compact.target));
        let cards: HashSet<StringId> = own.clone().map(|(compact, _)| compact.card).collect();
        let cards = cards.into_iter().map(|card| compact_run.string(card)).collect();
        let mut order: Vec<_> = own.map(|(compact, place)| (compact.stem, place)).collect();
        order.sort_unstable();
        Self { compact_run, cards, order, next: 0 }
    }

    fn points(&self) -> impl Iterator<Item = &'a CompactPoint> {
        self.order.iter().map(|&(_, place)| &self.compact_run.points[place as usize])
    }

    fn peek(&self) -> Option<u64> {
        self.order.get(self.next).map(|(stem, _)| *stem)
    }

    fn take(&mut self, stem: u64, points: &mut Vec<Located<'a>>) {
        points.clear();
        points.extend(self.order[self.next..].iter().take_while(|(own, _)| *own == stem).map(|&(_, place)| {
            let compact = &self.compact_run.points[place as usize];
            Located {
                place,
                compact,
                entry: self.compact_run.string(compact.entry),
                card: self.compact_run.string(compact.card),
            }
        }));
        self.next += points.len();
    }
}

/// The points of both runs whose ids differ only in the entry point.
struct SameStem<'a> {
    olds: &'a [Located<'a>],
    news: &'a [Located<'a>],
    crosses_vendors: bool,
    choices: &'a KernelChoices<'a>,
}

fn copies(points: &[Located], entry: &str) -> usize {
    points.iter().filter(|point| point.entry == entry).count()
}

impl Matcher<'_> {
    pub fn findings(&self, pair: &TargetPair, suspects: &Suspects) -> PairFindings {
        let (mut old, mut new) = rayon::join(|| Side::new(self.old, &pair.old), || Side::new(self.new, &pair.new));
        // If the runs share no card, the new one ran on another node, and no card counts as gone.
        let staying = std::mem::take(&mut new.cards);
        let same_machines = !old.cards.is_disjoint(&staying);
        let is_gone = |card: &str| same_machines && !staying.contains(card);

        let choices = KernelChoices::new(old.points(), self.old, new.points(), self.new);

        // A library that loses support keeps the point's stem, so only the stem's absence, or a sampling of twins, is an edit.
        let was_dropped = |old: &Located, news: &[Located]| {
            self.same_filter
                && self.new_is_complete
                && !pair.new.is_empty()
                && self.edited_suites.contains(&old.compact.suite)
                && (news.is_empty()
                    || (old.compact.is_expensive && old.is_fortran() && news.iter().any(|new| new.compact.ran())))
        };

        let mut findings = PairFindings { old: Vec::new(), new: Vec::with_capacity(new.order.len()) };
        let (mut olds, mut news) = (Vec::new(), Vec::new());
        while let Some(stem) = old.peek().into_iter().chain(new.peek()).min() {
            old.take(stem, &mut olds);
            new.take(stem, &mut news);
            let stem =
                SameStem { olds: &olds, news: &news, crosses_vendors: pair.crosses_vendors(), choices: &choices };
            findings.new.extend(news.iter().map(|new| (new.place, self.judge_new(&stem, new, suspects))));
            for old in &olds {
                let Some(mut loss) = self.loss(&stem, old, is_gone(old.card)) else { continue };
                if loss.classes.has(Class::Missing) && !is_gone(old.card) && was_dropped(old, &news) {
                    loss = PointFinding { remark: Some(Remark::OtherSuite), ..PointFinding::default() };
                    loss.test(Class::Dropped, true);
                }
                findings.old.push((old.place, loss));
            }
        }
        findings.old.sort_unstable_by_key(|(place, _)| *place);
        findings.new.sort_unstable_by_key(|(place, _)| *place);
        findings
    }

    /// The old point to compare with. Among equal matches it prefers one that passed, so that an old failure on another
    /// card or entry point cannot excuse a new one.
    fn counterpart<'a>(&self, stem: &SameStem<'a>, new: &Located) -> Option<&'a Located<'a>> {
        let may_stand_in =
            |old: &Located| stem.crosses_vendors || (self.same_filter && copies(stem.news, old.entry) == 0);
        let unlikeness = |old: &&Located| {
            let CompactPoint { skip, clauses, .. } = old.compact;
            let same_card = old.card == new.card;
            (
                old.entry != new.entry,
                !same_card,
                skip.is_some(),
                old.kind() != new.kind(),
                clauses.musts().any(),
                clauses.any(),
            )
        };
        let namesake = stem.olds.iter().filter(|old| old.entry == new.entry).min_by_key(unlikeness);
        namesake.or_else(|| stem.olds.iter().filter(|old| may_stand_in(old)).min_by_key(unlikeness))
    }

    fn judge_new(&self, stem: &SameStem, new: &Located, suspects: &Suspects) -> PointFinding {
        let old = self.counterpart(stem, new);
        let was_planned =
            |old: &Located| self.same_filter && self.old_is_complete && old.compact.suite == new.compact.suite;
        let gained = || self.classifier.arrival(new.compact, Class::SupportGained, Remark::WasUnsupported);
        let mut finding = match old {
            _ if !new.compact.ran() => {
                let mut finding = PointFinding::default();
                finding.test(Class::New, stem.olds.is_empty());
                finding
            }
            None if stem.olds.iter().any(was_planned) => gained(),
            None if stem.choices.failed_before(new.compact, self.new) => {
                let mut finding = PointFinding { clause: new.compact.clauses.worst(), ..PointFinding::default() };
                finding.test(Class::StillFailing, true);
                finding
            }
            None => self.classifier.arrival(new.compact, Class::New, Remark::NoBaseline),
            Some(old) if old.compact.lacked_resources() => {
                self.classifier.arrival(new.compact, Class::New, Remark::NoBaseline)
            }
            Some(old) if !old.compact.ran() => gained(),
            Some(old) => {
                let both = |name: fn(&CompactPoint) -> StringId| {
                    [self.old.string(name(old.compact)), self.new.string(name(new.compact))]
                };
                let names = [
                    (Class::AlgorithmChanged, both(|point| point.algorithm_or_reason)),
                    (Class::KernelChanged, both(|point| point.kernels)),
                ];
                let names = names.into_iter().filter(|(_, names)| !stem.crosses_vendors && !names.contains(&""));
                let mut finding = self.classifier.compare(old.compact, new.compact, names);
                if !stem.crosses_vendors
                    && old.entry != new.entry
                    && !new.is_loop()
                    && !new.compact.clauses.musts().any()
                {
                    finding.test(Class::SupportGained, true);
                }
                finding
            }
        };
        if let Some(&class) = suspects.get(new.card).filter(|_| new.dissents(stem.news)) {
            // An odd card is not news if that same card differed before. Varying outputs are not if any card did.
            let excuses = |old: &&Located| old.entry == new.entry && (class != Class::OddCard || old.card == new.card);
            let is_new = !stem.olds.iter().filter(excuses).any(|old| old.dissents(stem.olds));
            finding.test(class, is_new);
            finding.dissents = is_new;
        }
        PointFinding { counterpart: old.map(|old| old.place), ..finding }
    }

    fn loss(&self, stem: &SameStem, old: &Located, card_is_gone: bool) -> Option<PointFinding> {
        let found = |class, remark, new: Option<&Located>| {
            let mut finding = PointFinding { remark, counterpart: new.map(|new| new.place), ..PointFinding::default() };
            finding.test(class, true);
            Some(finding)
        };
        let skipped =
            |new: &Located| found(Class::SupportLost, None, Some(new)).filter(|_| !new.compact.lacked_resources());
        let Some(any_new) = stem.news.first() else {
            return found(Class::Missing, None, None)
                .filter(|_| !(self.same_filter && stem.choices.was_passed_over(old.compact, self.old)));
        };
        let namesakes = copies(stem.news, old.entry);
        if card_is_gone && (1..copies(stem.olds, old.entry)).contains(&namesakes) {
            return found(Class::Missing, Some(Remark::CardGone), None);
        }
        let is_made_elsewhere = || stem.news.iter().any(|new| new.entry != old.entry && new.compact.ran());
        if !old.compact.ran() || (stem.crosses_vendors && is_made_elsewhere()) {
            return None;
        }
        if namesakes > 0 {
            let mut declined = stem.news.iter().filter(|new| new.entry == old.entry && !new.compact.ran());
            let own = declined.find(|new| self.counterpart(stem, new).is_some_and(|its| its.place == old.place))?;
            return skipped(own);
        }
        let mut arrivals = stem.news.iter().filter(|new| stem.crosses_vendors || copies(stem.olds, new.entry) == 0);
        if self.same_filter && old.is_loop() && arrivals.clone().any(|new| new.compact.ran()) {
            return None;
        }
        match arrivals.find(|new| !new.compact.ran()) {
            Some(declined) => skipped(declined),
            None if self.same_filter && self.new_is_complete && any_new.compact.suite == old.compact.suite => {
                found(Class::SupportLost, Some(Remark::EntryGone), None)
            }
            None => found(Class::Missing, None, None),
        }
    }
}
