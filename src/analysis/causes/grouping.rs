//! Splits sets of points into a few groups each, by what they share and other points lack.
//!
//! Rules are learnt from a sample, and every point is then tested against them. So what a group says is
//! true of each of its points, and its counts are exact. Points that the rules get wrong join the
//! sample for another try.

use super::encoder::{FeatureEncoder, Row};
use super::learn::learn;
pub use super::packed::Membership;
use super::packed::PackedPoints;
use super::rule::Rule;
use super::table::Table;
use crate::record::{PointRecord, id_hash, phrases};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// How many contrasting points one round of learning adds to a sample.
const CONTRAST_SAMPLE: usize = 8192;
/// The first round also takes this many from each case, since the small cases hold the rare calls.
const CASE_SAMPLE: usize = 24;
const MEMBER_SAMPLE: usize = 4096;
const MAX_TRIES: usize = 4;
/// The bits of a key that number the rows of one point.
const ROWS_OF_A_POINT: u64 = 0xff;

/// What the caller keeps of a group's points.
pub trait Accumulator: Default {
    /// What it is given for each point.
    type Note: Clone;

    fn add(&mut self, note: &Self::Note);
}

pub type Visit<'a, P, K, T> = &'a mut dyn FnMut(&PointRecord, &[Membership<P, K, <T as Accumulator>::Note>]);

pub struct RuleGroup<P, K, T> {
    pub pool: P,
    pub kind: K,
    pub conditions: Vec<String>,
    /// The contrasting points that meet the conditions too.
    pub others: u64,
    pub totals: T,
    pub(super) rule: Rule,
    /// A point that meets several rules belongs to the one of lowest rank.
    pub(super) rank: usize,
}

pub struct Grouping<P, K, T> {
    /// Each member is in exactly one group.
    pub groups: Vec<RuleGroup<P, K, T>>,
    pub(super) encoder: FeatureEncoder,
}

/// A rule for a kind, with the members and the contrasts that meet it.
type RuleCounts<'a, K, T> = (&'a K, &'a Rule, Option<T>, Contrasts);

/// A point counts once, however many rows it has.
#[derive(Default)]
struct Contrasts {
    count: u64,
    latest: u64,
}

type ByKind<P, K, V> = BTreeMap<P, BTreeMap<K, V>>;

impl<P: Clone + Ord + Send + Sync, K: Clone + Ord + Send + Sync, T: Accumulator> Grouping<P, K, T> {
    pub fn find<E>(read: impl FnOnce(Visit<P, K, T>) -> Result<(), E>) -> Result<Self, E> {
        let (mut grouping, mut points) =
            (Self { groups: Vec::new(), encoder: FeatureEncoder::new() }, PackedPoints::new());
        read(&mut |point, parts| {
            let key = id_hash(&point.id) & !ROWS_OF_A_POINT;
            if parts.iter().any(|part| matches!(part, Membership::Member(..))) {
                points.push(key, grouping.encoder.row(point), parts);
                // That the first choice passed at this very point is the best evidence against an algorithm.
                let pool = |part: &Membership<P, K, T::Note>| {
                    let (Membership::Member(pool, ..) | Membership::Contrast(pool)) = part;
                    Membership::Contrast(pool.clone())
                };
                if let Some(row) = grouping.encoder.first_choice(point) {
                    points.push(key | 1, row, &parts.iter().map(pool).collect::<Vec<_>>());
                }
            } else if !parts.is_empty() {
                let rows = (0..=ROWS_OF_A_POINT).zip(grouping.encoder.rows(point));
                rows.for_each(|(number, row)| points.push(key | number, row, parts));
            }
        })?;
        let (mut samples, mut rules) = (Samples::new(), ByKind::new());
        let (case, mut by_case) = (grouping.encoder.place("case"), BTreeMap::<_, RowSample>::new());
        points.for_each(|key, row, part| {
            samples.offer(&part, key, row);
            if let Membership::Contrast(pool) = part {
                by_case.entry((pool.clone(), row.get(case))).or_default().offer(CASE_SAMPLE, key, row);
            }
        });
        for ((pool, _), sample) in by_case {
            let all = &mut samples.contrasts.entry(pool).or_default().0;
            all.extend(sample.0.into_iter().take((4 * CONTRAST_SAMPLE).saturating_sub(all.len())));
        }
        for _ in 0..MAX_TRIES {
            let learnt = samples.learn(&grouping.encoder);
            if learnt == rules {
                break;
            }
            rules = learnt;
            if !samples.absorb(grouping.apply_rules(&rules, &samples, &points)) {
                break;
            }
        }
        Ok(grouping)
    }

    /// Tests every point against the rules. Returns a sample of the points that they get wrong and `known` lacks.
    fn apply_rules(
        &mut self,
        rules: &ByKind<P, K, Vec<Rule>>,
        known: &Samples<P, K>,
        points: &PackedPoints<P, K, T::Note>,
    ) -> Samples<P, K> {
        let mut misclassified = Samples::new();
        let mut candidates: BTreeMap<&P, Vec<RuleCounts<K, T>>> = BTreeMap::new();
        for (pool, kinds) in rules {
            let each = kinds
                .iter()
                .flat_map(|(kind, rules)| rules.iter().map(move |rule| (kind, rule, None, Contrasts::default())));
            candidates.insert(pool, each.collect());
        }
        let mut point = 0;
        points.for_each(|key, row, part| {
            point += u64::from(key & ROWS_OF_A_POINT == 0);
            let (Membership::Member(pool, ..) | Membership::Contrast(pool)) = part;
            let Some(own) = candidates.get_mut(pool) else { return };
            let mut is_wrong = false;
            if let Membership::Member(_, kind, note) = part {
                let first = own.iter_mut().find(|(its_kind, rule, ..)| *its_kind == kind && rule.takes(row));
                let Some((_, rule, totals, _)) = first else { return };
                totals.get_or_insert_default().add(note);
                is_wrong = rule.conditions.is_empty();
            } else {
                for (_, rule, _, others) in own.iter_mut().filter(|(_, rule, ..)| rule.is_contradicted_by(row)) {
                    others.count += u64::from(std::mem::replace(&mut others.latest, point) != point);
                    is_wrong |= !rule.conditions.is_empty();
                }
            }
            if is_wrong && !known.has(&part, key) {
                misclassified.offer(&part, key, row);
            }
        });
        self.groups.clear();
        for (pool, own) in candidates {
            for (rank, (kind, rule, totals, others)) in own.into_iter().enumerate() {
                let (conditions, as_received) = rule.written(&self.encoder);
                self.groups.extend(totals.map(|totals| RuleGroup {
                    pool: pool.clone(),
                    kind: kind.clone(),
                    conditions: phrases(&conditions, as_received),
                    others: others.count,
                    totals,
                    rule: rule.clone(),
                    rank,
                }));
            }
        }
        misclassified
    }
}

/// The points whose ids hash lowest: a uniform sample that does not depend on their order.
#[derive(Default)]
struct RowSample(BTreeMap<u64, Row>);

/// The share of all keys that the `size` lowest of these span, and so the share of all points that they are.
fn sampled_share(sample: &RowSample, size: usize) -> f64 {
    sample.0.keys().nth(size - 1).map_or(1.0, |last| *last as f64 / u64::MAX as f64)
}

impl RowSample {
    fn offer(&mut self, most: usize, key: u64, row: &Row) {
        if self.0.len() < most || self.0.last_key_value().is_some_and(|(last, _)| key < *last) {
            self.0.insert(key, row.clone());
        }
        if self.0.len() > most {
            self.0.pop_last();
        }
    }
}

struct Samples<P, K> {
    members: ByKind<P, K, RowSample>,
    contrasts: BTreeMap<P, RowSample>,
}

impl<P: Clone + Ord + Send + Sync, K: Clone + Ord + Send + Sync> Samples<P, K> {
    fn new() -> Self {
        Self { members: BTreeMap::new(), contrasts: BTreeMap::new() }
    }

    fn offer<N>(&mut self, part: &Membership<&P, &K, N>, key: u64, row: &Row) {
        match *part {
            Membership::Member(pool, kind, _) => {
                let kinds = self.members.entry(pool.clone()).or_default();
                kinds.entry(kind.clone()).or_default().offer(MEMBER_SAMPLE, key, row);
            }
            Membership::Contrast(pool) => {
                self.contrasts.entry(pool.clone()).or_default().offer(CONTRAST_SAMPLE, key, row)
            }
        }
    }

    fn has<N>(&self, part: &Membership<&P, &K, N>, key: u64) -> bool {
        let sample = match *part {
            Membership::Member(pool, kind, _) => self.members.get(pool).and_then(|kinds| kinds.get(kind)),
            Membership::Contrast(pool) => self.contrasts.get(pool),
        };
        sample.is_some_and(|sample| sample.0.contains_key(&key))
    }

    /// Whether there was anything to add.
    fn absorb(&mut self, more: Self) -> bool {
        let any = !(more.members.is_empty() && more.contrasts.is_empty());
        for (pool, kinds) in more.members {
            let own = self.members.entry(pool).or_default();
            kinds.into_iter().for_each(|(kind, sample)| own.entry(kind).or_default().0.extend(sample.0));
        }
        for (pool, sample) in more.contrasts {
            self.contrasts.entry(pool).or_default().0.extend(sample.0);
        }
        any
    }

    fn learn(&self, encoder: &FeatureEncoder) -> ByKind<P, K, Vec<Rule>> {
        let of_pool = |(pool, kinds): (&P, &BTreeMap<K, RowSample>)| {
            let contrasts = self.contrasts.get(pool);
            let of_kind = |(kind, members): (&K, &RowSample)| {
                // A point of the uniform sample is weighted by the points that it represents. One added later has
                // weight 1.
                let share = contrasts.map_or(1.0, |sample| sampled_share(sample, CONTRAST_SAMPLE));
                let uniform = (sampled_share(members, MEMBER_SAMPLE) / share).round().max(1.0) as usize;
                let weighted = |(place, row)| (row, if place < CONTRAST_SAMPLE { uniform } else { 1 });
                let contrasts: Vec<_> =
                    contrasts.iter().flat_map(|sample| sample.0.values()).enumerate().map(weighted).collect();
                let members: Vec<_> = members.0.values().collect();
                (kind.clone(), learn(&Table::new(encoder, &members, &contrasts)))
            };
            (pool.clone(), kinds.par_iter().map(of_kind).collect())
        };
        self.members.par_iter().map(of_pool).collect()
    }
}
