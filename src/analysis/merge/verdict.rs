//! Weighs the disagreements among cards with the same stack: is a card to blame, or the library?

use crate::record::{Agreement, Card, CardComparison, PointRecord};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// A fleet may have one bad card, and one more for this many cards. More point at what they share.
const CARDS_FOR_A_BAD_ONE: usize = 50;
/// Where the library varies, a card must dissent this many times as often as the median card, plus one.
const STANDS_OUT: u64 = 8;
/// The cards that a message names.
const MAX_NAMED: usize = 4;

/// One card's result at one point.
pub struct CardResult<'a> {
    pub card: usize,
    pub id: u64,
    pub trial: u64,
    pub point: &'a PointRecord,
}

#[derive(Default)]
pub struct Peers {
    pub label: String,
    pub cards: Vec<Card>,
    pub all_wrong: DisputedPoints,
    /// The vote on whether a point is wrong, and that on its bits.
    pub verdicts: Disputes,
    pub outputs: Disputes,
}

#[derive(Default)]
pub struct DisputedPoints {
    ids: HashSet<u64>,
    cards: BTreeSet<usize>,
    example: String,
}

#[derive(Default)]
pub struct Disputes {
    /// Where only two cards voted, and differ.
    pub ties: DisputedPoints,
    /// Where no sound result has a majority, and the trials of those points.
    scattered: DisputedPoints,
    unsteady: HashSet<u64>,
    /// Where a sound result has one, and some card is outside it.
    dissent: DisputedPoints,
    /// By card and trial: at how many points, and the first.
    by_card: BTreeMap<usize, HashMap<u64, (u64, String)>>,
}

impl DisputedPoints {
    pub fn add(&mut self, evidence: &CardResult) {
        if self.ids.is_empty() {
            self.example.clone_from(&evidence.point.id);
        }
        self.ids.insert(evidence.id);
        self.cards.insert(evidence.card);
    }

    fn found(&self) -> Option<&Self> {
        (!self.ids.is_empty()).then_some(self)
    }

    fn describe(&self) -> String {
        at_points(self.ids.len() as u64, &self.example)
    }
}

fn at_points(count: u64, example: &str) -> String {
    if count == 1 { format!("at 1 point, {example}") } else { format!("at {count} points, such as {example}") }
}

impl Disputes {
    pub fn scatter(&mut self, evidence: &CardResult) {
        self.scattered.add(evidence);
        self.unsteady.insert(evidence.trial);
    }

    pub fn dissent(&mut self, evidence: &CardResult) {
        self.dissent.add(evidence);
        let trials = self.by_card.entry(evidence.card).or_default();
        trials.entry(evidence.trial).or_insert_with(|| (0, evidence.point.id.clone())).0 += 1;
    }

    /// The cards to blame, each with where it dissents. A library that does not repeat itself
    /// makes cards dissent by chance, so with any sign of that a card has to stand out.
    fn odd_cards(&self, cards: usize) -> BTreeMap<usize, String> {
        let steady = |card| {
            let trials = self.by_card.get(&card).into_iter().flatten();
            trials.filter(|(trial, _)| !self.unsteady.contains(trial)).map(|(_, found)| found)
        };
        let counts: Vec<u64> = (0..cards).map(|card| steady(card).map(|(count, _)| count).sum()).collect();
        let mut sorted = counts.clone();
        sorted.sort_unstable();
        let is_rare = self.unsteady.is_empty() && self.by_card.len() <= 1 + cards / CARDS_FOR_A_BAD_ONE;
        let least = if is_rare { 1 } else { STANDS_OUT * (sorted[cards / 2] + 1) };
        let blame = |card: usize| Some((card, at_points(counts[card], steady(card).map(|(_, id)| id).min()?)));
        (0..cards).filter(|&card| counts[card] >= least).filter_map(blame).collect()
    }

    /// The disagreement that no card is blamed for, and the cards that have a part in it.
    fn unexplained(&self, odd: &BTreeMap<usize, String>) -> Option<(&DisputedPoints, BTreeSet<usize>)> {
        let dissenters = self.dissent.cards.iter().filter(|card| !odd.contains_key(card));
        let cards: BTreeSet<_> = dissenters.chain(&self.scattered.cards).copied().collect();
        (!cards.is_empty()).then(|| (self.scattered.found().unwrap_or(&self.dissent), cards))
    }
}

impl Peers {
    /// `compared` points have a vote from more than one card.
    pub fn conclude(&self, compared: usize, strict: bool) -> Vec<CardComparison> {
        if compared == 0 {
            return Vec::new();
        }
        let (count, mut all) = (self.cards.len(), Vec::new());
        let mut add = |kind, fails, cards: &BTreeSet<usize>, message| {
            let cards = cards.iter().map(|&card| self.cards[card].clone()).collect();
            all.push(CardComparison { kind, label: self.label.clone(), fails, message, cards });
        };
        let (wrong, other_bits) = (self.verdicts.odd_cards(count), self.outputs.odd_cards(count));
        for &card in wrong.keys().chain(other_bits.keys()).collect::<BTreeSet<_>>() {
            let how = [
                wrong.get(&card).map(|places| format!("it is wrong where they are right {places}")),
                other_bits
                    .get(&card)
                    .map(|places| format!("its output is within tolerance, but its bits differ from theirs {places}")),
            ];
            let how = how.into_iter().flatten().collect::<Vec<_>>().join("; ");
            let message =
                format!("{} differs from the others among {count} devices with its stack: {how}", self.cards[card]);
            add(Agreement::OddCard, true, &[card].into(), message);
        }
        let none = BTreeSet::new();
        if let Some(points) = self.all_wrong.found() {
            let (cards, places) = (points.cards.len(), points.describe());
            let message = format!("the library is at fault, and no card: all {cards} devices are wrong {places}");
            add(Agreement::LibraryFault, false, &none, message);
        }
        if let Some((points, cards)) = self.verdicts.unexplained(&wrong) {
            let message = format!(
                "{} of {count} devices are wrong where others are right ({}), too many to blame a card: suspect an intermittent fault in the library, {}",
                cards.len(),
                self.name(&cards),
                points.describe()
            );
            add(Agreement::LibraryFault, false, &cards, message);
        }
        if let Some((points, cards)) = self.outputs.unexplained(&other_bits) {
            let message = format!(
                "outputs vary within tolerance on {} of {count} devices ({}) {}; the library does not seem repeatable, so no card is blamed for that",
                cards.len(),
                self.name(&cards),
                points.describe()
            );
            add(Agreement::NotRepeatable, strict, &cards, message);
        }
        for (disputes, how) in [(&self.verdicts, "on the verdict"), (&self.outputs, "on the bits of a correct output")]
        {
            if let Some(ties) = disputes.ties.found() {
                let message = format!(
                    "{} disagree {how} {}, and there is no majority; a third device would tell a bad card from a library that is not repeatable",
                    self.name(&ties.cards),
                    ties.describe()
                );
                add(Agreement::NoMajority, strict, &ties.cards, message);
            }
        }
        if all.is_empty() {
            let message = format!("{count} devices with the same stack agree at all {compared} points that they share");
            all.push(CardComparison {
                kind: Agreement::Agree,
                label: self.label.clone(),
                fails: false,
                message,
                cards: Vec::new(),
            });
        }
        all
    }

    fn name(&self, cards: &BTreeSet<usize>) -> String {
        let mut names: Vec<_> = cards.iter().take(MAX_NAMED).map(|&card| self.cards[card].to_string()).collect();
        names.extend((cards.len() > MAX_NAMED).then(|| format!("{} more", cards.len() - MAX_NAMED)));
        match names.split_last() {
            Some((last, others @ [_, ..])) => format!("{} and {last}", others.join(", ")),
            _ => names.concat(),
        }
    }
}
