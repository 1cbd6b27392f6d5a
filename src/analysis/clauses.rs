//! The set of clauses that a point breaks, and what that says of its error.

use crate::gemm::{Clause, Level, Named};
use crate::record::{PointRecord, Verdict};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clauses(u32);

impl Clauses {
    /// In place of `repeatable`: the rare flips that a soak fails, though they stay within the bound.
    const CORRUPTION: Self = Self(1 << 31);

    /// What was observed, whatever expectations, or the `--strict` that the run may have had, made of it.
    pub fn broken_by(point: &PointRecord, was_strict: bool) -> Self {
        let named = Self::of(point.clauses());
        let is_corrupt =
            point.verdict == Verdict::Fail && !was_strict && point.verified.is_some() && !named.musts().any();
        if is_corrupt { Self(named.without(Self::of([Clause::Repeatable])).0 | Self::CORRUPTION.0) } else { named }
    }

    pub fn is_corruption(self) -> bool {
        self.0 & Self::CORRUPTION.0 != 0
    }

    pub fn of(clauses: impl IntoIterator<Item = Clause>) -> Self {
        Self(clauses.into_iter().fold(0, |set, clause| set | 1 << clause as u32))
    }

    pub fn iter(self) -> impl Iterator<Item = Clause> {
        Clause::ALL.iter().copied().filter(move |&clause| self.has(clause))
    }

    pub fn has(self, clause: Clause) -> bool {
        self.0 & 1 << clause as u32 != 0 || (clause == Clause::Repeatable && self.is_corruption())
    }

    pub fn any(self) -> bool {
        self.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The clauses that fail a run even without `--strict`.
    pub fn musts(self) -> Self {
        if self.any() {
            self.without(Self::of(self.iter().filter(|clause| clause.level() == Level::Should)))
        } else {
            self
        }
    }

    pub fn worst(self) -> Option<Clause> {
        self.musts().iter().chain(self.iter()).next()
    }
}

/// Whether a point that a bound judges gave NaN, Inf or no output, so that it has no finite error.
///
/// A record may hold the error of the finite elements alone, which is 0 if there are none. The sign of that is a wrong
/// output whose error is within the bound.
pub fn is_unbounded(clause: Option<Clause>, bound_used: Option<f64>) -> bool {
    use Clause::{BadArguments, CallerState, Repeatable, Subnormals, Writes};
    match (clause, bound_used) {
        (None | Some(Repeatable | CallerState | BadArguments), _) => false,
        (Some(_), None) => true,
        (Some(Writes | Subnormals), Some(used)) => used >= f32::MAX.into(),
        (Some(_), Some(used)) => used <= 1.0 || used >= f32::MAX.into(),
    }
}
