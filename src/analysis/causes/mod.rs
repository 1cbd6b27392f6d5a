//! Groups the points that break the contract into a few causes, by what they share and passing
//! points lack.

mod encoder;
pub(super) mod grouping;
mod learn;
mod packed;
mod rule;
mod search;
mod table;
#[cfg(test)]
mod tests;
mod totals;

pub use totals::Frequencies;
pub(super) use totals::size;

use crate::gemm::{Clause, Effect};
use crate::record::{Condition, Expectation, PointRecord, ReadError, Verdict, known_faults, phrases, read_points};
use crate::text::counted;
use encoder::FeatureEncoder;
use grouping::{Grouping, Membership, RuleGroup};
use rule::Rule;
use std::cmp::Reverse;
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use totals::{Note, Totals};

/// The points of one target that one fault explains, as far as the run can tell.
#[derive(Clone)]
pub struct Cause {
    pub target: Arc<str>,
    /// The clause that most of its points break. A `must` is chosen before any `should`.
    pub clause: Clause,
    /// Each is true of every point. There are none if nothing sets the points apart.
    pub conditions: Vec<Condition>,
    /// The conditions hold once row-major calls are put in column-major order.
    pub as_received: bool,
    pub points: u64,
    /// How many of `points` only warned. One fault can break a `must` at some points and a `should` at others.
    pub warned: u64,
    /// The workload's calls that its points stand for, where counts are known.
    pub calls: u64,
    /// How many passing points meet the conditions too. Only those whose data could show the fault count.
    pub passing: u64,
    /// The effects, kernels and algorithms of the calls that failed.
    pub effects: Frequencies<Effect>,
    pub kernels: Frequencies<Arc<str>>,
    pub algorithms: Frequencies<Arc<str>>,
    /// The library's first choice of algorithm passed at every point.
    pub needs_tuner: bool,
    /// Each case and entry point, as `case/entry`.
    pub trials: Frequencies<Arc<str>>,
    /// The smallest point.
    pub example: PointRecord,
    kind: Kind,
    rule: Rule,
    /// A point that meets several rules belongs to the one of lowest rank.
    rank: usize,
}

/// Points of different kinds never share a cause.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    WrongValues,
    Other(Clause, Option<Effect>),
    /// The fault's note, and the index in `known_faults()` of the entry whose conditions the point meets.
    KnownFault(String, Option<usize>),
}

impl Kind {
    fn of(verdicts: &[Verdict], point: &PointRecord) -> Option<Self> {
        Some(match (point.clause.filter(|_| verdicts.contains(&point.verdict))?, &point.known_fault) {
            (_, Some(note)) => {
                let is_met = |known: &Expectation| known.is_met_by(point) && known.note() == *note;
                Self::KnownFault(note.clone(), known_faults().iter().position(is_met))
            }
            (clause, _) if Clause::OF_VALUES.contains(&clause) || clause == Clause::BetaZero => Self::WrongValues,
            (Clause::Empty, _) if point.effect.is_some_and(|effect| !effect.is_silent()) => {
                Self::Other(Clause::Completes, point.effect)
            }
            (Clause::Empty, _) if point.effect.is_some() => Self::WrongValues,
            (clause, _) => Self::Other(clause, point.effect.filter(|effect| !effect.is_silent())),
        })
    }
}

impl Cause {
    /// Whether all its points only warned.
    pub fn is_warning(&self) -> bool {
        self.warned == self.points
    }

    /// What its points have in common, in words.
    pub fn when(&self) -> String {
        match (phrases(&self.conditions, self.as_received).join(", "), self.passing) {
            (none, _) if none.is_empty() && self.example.known_fault.is_some() => "a known fault".into(),
            (none, 0) if none.is_empty() => "at every point that ran".into(),
            (none, _) if none.is_empty() => "nothing found that sets them apart".into(),
            (conditions, _) => conditions,
        }
    }

    /// The effect that three in four of its points have. Errors in the low bits are ignored if there are worse effects.
    pub fn effect(&self) -> Option<Effect> {
        let (slight, grave): (Vec<_>, Vec<_>) = self.effects.iter().partition(|(effect, _)| effect.is_slight());
        let (among, otherwise) =
            if grave.is_empty() { (slight, Effect::Rounding) } else { (grave, Effect::WrongValues) };
        let ((commonest, count), all) = (among.first()?, among.iter().map(|(_, count)| count).sum::<u64>());
        Some(if 4 * count >= 3 * all || !commonest.is_silent() { **commonest } else { otherwise })
    }

    /// A wrong answer that nothing warns of is the worst, since a job goes on with it.
    fn order(&self) -> impl Ord + use<> {
        let effect = self.effect();
        let gravity = match self.clause {
            _ if effect.is_some_and(|effect| effect.is_silent()) => u8::from(effect.is_some_and(Effect::is_slight)),
            Clause::Writes | Clause::Registers | Clause::Stateless if effect.is_none() => 0,
            _ if effect == Some(Effect::Refusal) => 3,
            _ => 2,
        };
        let is_known = self.example.known_fault.is_some();
        (self.is_warning(), is_known, gravity, self.conditions.is_empty(), Reverse((self.calls, self.points)))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { target, clause, warned, .. } = self;
        let (points, failed) = (counted(self.points, "point"), self.points - warned);
        match (failed, warned) {
            (_, 0) => write!(f, "{target}, {clause}, {points}")?,
            (0, _) => write!(f, "{target}, {clause} (warning), {points}")?,
            _ => write!(f, "{target}, {clause}, {points} ({failed} failed, {warned} only warned)")?,
        }
        write!(f, ": {}", self.when())?;
        match self.passing {
            1.. if !self.conditions.is_empty() => {
                write!(f, " (also true of {})", counted(self.passing, "passing point"))
            }
            _ => Ok(()),
        }
    }
}

pub struct Causes {
    /// The most severe first, and then the largest. Each point is in exactly one.
    pub all: Vec<Cause>,
    verdicts: Vec<Verdict>,
    encoder: FeatureEncoder,
}

impl Causes {
    /// The causes of the run's points that have one of these verdicts.
    pub fn find(run: &Path, verdicts: &[Verdict]) -> Result<Self, ReadError> {
        Self::find_in(verdicts, |visit| read_points(run, visit), |points, offset| points.at(offset))
    }

    /// `read` visits each point with its offset. `fetch` reads a point again by that offset, to get each cause's
    /// example.
    fn find_in<R, E>(
        verdicts: &[Verdict],
        read: impl FnOnce(&mut dyn FnMut(&PointRecord, u64)) -> Result<R, E>,
        fetch: impl Fn(&R, u64) -> Result<PointRecord, E>,
    ) -> Result<Self, E> {
        let mut visited = None;
        // A known fault has its conditions already, so its points go in a pool with no passing points to contrast them
        // with.
        let Grouping { groups, encoder } = Grouping::<_, _, Totals>::find(|visit| {
            read(&mut |point, place| match Kind::of(verdicts, point) {
                Some(kind) => {
                    let pool = (point.target.clone(), point.known_fault.is_some());
                    visit(point, &[Membership::Member(pool, kind, Note::new(point, place))]);
                }
                None if passes(point) => visit(point, &[Membership::Contrast((point.target.clone(), false))]),
                None => {}
            })
            .map(|points| visited = Some(points))
        })?;
        let visited = visited.expect("the points were read");
        let cause =
            |RuleGroup { pool, kind, others, totals, rule, rank, .. }: RuleGroup<(Arc<str>, bool), Kind, Totals>| {
                let smallest = totals.smallest.expect("a group has a point");
                let example = fetch(&visited, smallest.place)?;
                let known = if let Kind::KnownFault(_, Some(place)) = kind { known_faults().get(place) } else { None };
                let (conditions, as_received) =
                    known.map_or_else(|| rule.written(&encoder), |known| (known.when.clone(), known.as_received));
                let clause = totals.clauses.iter().min_by_key(|(clause, _)| Reverse(clause.level()));
                Ok(Cause {
                    target: pool.0,
                    clause: *clause.expect("a group has a point").0,
                    conditions,
                    as_received,
                    points: totals.share.points,
                    warned: totals.warned,
                    calls: totals.share.calls,
                    passing: others,
                    effects: totals.effects,
                    kernels: totals.kernels,
                    algorithms: totals.algorithms,
                    needs_tuner: !totals.has_first_choice,
                    trials: totals.trials,
                    example,
                    kind,
                    rule,
                    rank,
                })
            };
        let mut all = groups.into_iter().map(cause).collect::<Result<Vec<_>, E>>()?;
        all.sort_by_cached_key(Cause::order);
        Ok(Self { all, verdicts: verdicts.into(), encoder })
    }

    /// The index in [`Self::all`] of the cause of one of the run's points, if it has one.
    pub fn place(&mut self, point: &PointRecord) -> Option<usize> {
        let kind = Kind::of(&self.verdicts, point)?;
        let row = self.encoder.row(point);
        let fits = |cause: &Cause| cause.kind == kind && cause.target == point.target && cause.rule.takes(&row);
        (0..self.all.len()).filter(|&place| fits(&self.all[place])).min_by_key(|&place| self.all[place].rank)
    }
}

fn passes(point: &PointRecord) -> bool {
    point.clause.is_none() && point.verdict != Verdict::Skip
}
