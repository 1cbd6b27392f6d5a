//! Counts how cards with the same stack voted at each point, then finds the cards outside the majority.
//!
//! There are two votes. One is on whether the point breaks a *must*: wrong outputs may be garbage,
//! so their bits say nothing. The other, among the cards that are right, is on the output's bits.

use super::source::{Attempt, Event, Source};
use super::verdict::{CardResult, Peers};
use crate::analysis::clauses::Clauses;
use crate::analysis::vote::{Vote, Votes};
use crate::record::{CardComparison, PointRecord, Verdict, id_hash};
use std::collections::{BTreeMap, HashMap};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The index of a ballot box, and that of a card among the box's cards.
type Seat = (usize, usize);

pub struct Ballots {
    boxes: Vec<BallotBox>,
    /// By source, attempt and part. `None` for those that do not vote.
    seats: Vec<Vec<Vec<Option<Seat>>>>,
}

/// For the cards whose bits should be the same.
struct BallotBox {
    /// By id: the cards that are right, and those that are wrong.
    verdicts: HashMap<u64, [u32; 2]>,
    /// By id, version of the digest and algorithm, since a card with less free memory may choose another.
    outputs: HashMap<u64, Votes>,
    peers: Peers,
    /// Some point has more than one voter.
    contested: bool,
}

impl Ballots {
    pub fn new(sources: &[Source]) -> Self {
        let (mut boxes, mut places, mut cards) = (Vec::<BallotBox>::new(), BTreeMap::new(), HashMap::new());
        let (mut voters, mut first_voters) = (HashMap::new(), HashMap::new());
        let mut seat = |index: usize, number: usize, part: usize| {
            let (source, attempt) = (&sources[index], &sources[index].attempts[number]);
            let (part, shard) = (&attempt.parts[part], source.shard());
            // A CPU library chooses its kernels by the processor, and splits its sums by the cores.
            let processor = part.device.is_none().then_some((&part.host.cpu, part.host.cores));
            let place = *places.entry((attempt.stack, shard.count, processor)).or_insert(boxes.len());
            if place == boxes.len() {
                let peers = Peers { label: attempt.record.label().into(), ..Peers::default() };
                boxes.push(BallotBox { verdicts: HashMap::new(), outputs: HashMap::new(), peers, contested: false });
            }
            let ballot_box = &mut boxes[place];
            let card = *cards.entry((place, part.card().stable_identity())).or_insert_with(|| {
                ballot_box.peers.cards.push(part.card());
                ballot_box.peers.cards.len() - 1
            });
            // A card has one vote at a point, however often it ran it.
            let own = (index, number);
            (*voters.entry((place, card, shard)).or_insert(own) == own).then(|| {
                ballot_box.contested |= *first_voters.entry((place, shard)).or_insert(own) != own;
                (place, card)
            })
        };
        let mut seats = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            let of_attempt = |(number, attempt): (usize, &Attempt)| {
                (0..attempt.parts.len())
                    .map(|part| if source.replaced { None } else { seat(index, number, part) })
                    .collect()
            };
            seats.push(source.attempts.iter().enumerate().map(of_attempt).collect::<Vec<Vec<_>>>());
        }
        seats.iter_mut().flatten().flatten().for_each(|seat| *seat = seat.filter(|&(place, _)| boxes[place].contested));
        Self { boxes, seats }
    }

    pub fn has_voters_in(&self, source: usize) -> bool {
        self.seats[source].iter().flatten().any(Option::is_some)
    }

    fn vote<'a>(&mut self, source: usize, event: &'a Event) -> Option<(&mut BallotBox, usize, &'a PointRecord)> {
        let Event::Point { attempt, part, point } = event else { return None };
        let (place, card) = self.seats[source][*attempt][*part].filter(|_| point.verdict != Verdict::Skip)?;
        Some((&mut self.boxes[place], card, point))
    }

    pub fn count(&mut self, source: usize, event: &Event) {
        let Some((ballot_box, _, point)) = self.vote(source, event) else { return };
        let id = id_hash(&point.id);
        ballot_box.verdicts.entry(id).or_default()[usize::from(is_wrong(point))] += 1;
        output(point, id).into_iter().for_each(|(key, vote)| ballot_box.outputs.entry(key).or_default().add(vote));
    }

    /// Compares one card's result with the majority. Every vote must have been counted first.
    pub fn review(&mut self, source: usize, event: &Event) {
        let Some((BallotBox { verdicts, outputs, peers, .. }, card, point)) = self.vote(source, event) else { return };
        let id = id_hash(&point.id);
        let evidence =
            || CardResult { card, id, trial: xxh3_64_with_seed(point.entry().as_bytes(), id_hash(&point.case)), point };
        match verdicts.get(&id).copied().unwrap_or_default() {
            [right, wrong] if wrong == 0 || right + wrong < 2 => {}
            [0, _] if point.verdict == Verdict::Known => {}
            [0, _] => peers.all_wrong.add(&evidence()),
            [1, 1] => peers.verdicts.ties.add(&evidence()),
            _ if !is_wrong(point) => {}
            [right, wrong] if right > wrong => peers.verdicts.dissent(&evidence()),
            _ => peers.verdicts.scatter(&evidence()),
        }

        let Some((own, votes)) = output(point, id).and_then(|(key, vote)| Some((vote, outputs.get(&key)?))) else {
            return;
        };
        match votes.majority() {
            _ if votes.total < 2 => {}
            Some(usual) if usual == own => {}
            Some(_) => peers.outputs.dissent(&evidence()),
            None if votes.total == 2 && votes.are_steady() => peers.outputs.ties.add(&evidence()),
            None => peers.outputs.scatter(&evidence()),
        }
    }

    pub fn conclude(self, strict: bool) -> Vec<CardComparison> {
        let of_box = |BallotBox { verdicts, peers, .. }| {
            let compared = verdicts.values().filter(|[right, wrong]| right + wrong > 1).count();
            peers.conclude(compared, strict)
        };
        self.boxes.into_iter().flat_map(of_box).collect()
    }
}

fn is_wrong(point: &PointRecord) -> bool {
    Clauses::of(point.clauses()).musts().any()
}

/// The key of the point's vote on bits, and that vote.
fn output(point: &PointRecord, id: u64) -> Option<(u64, Vote)> {
    let vote = Vote::new(point.digest.as_deref().map(id_hash), Clauses::of(point.clauses()))?;
    let algorithm = point.algorithms.first().map_or("", String::as_str);
    Some((xxh3_64_with_seed(algorithm.as_bytes(), id ^ u64::from(point.digest_version.unwrap_or(0))), vote))
}
