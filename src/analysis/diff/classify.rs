//! Judges one point of the new run against its counterpart in the old.
//!
//! Only the clauses broken count, never the verdict, so that expectations change nothing.

use super::compact::CompactPoint;
use super::severity::{Worsening, worsening};
use super::{Class, Classes};
use crate::analysis::clauses::Clauses;
use crate::gemm::{Clause, power_of_two};

/// Another order of summation seldom multiplies the largest error by more.
const ERROR_GROWTH: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remark {
    OtherSeed,
    OtherGenerator,
    OtherCase,
    OtherSuite,
    NoBaseline,
    WasUnsupported,
    NewWay,
    Worse(Worsening),
    EntryGone,
    CardGone,
}

impl Remark {
    pub fn text(self) -> &'static str {
        match self {
            Self::OtherSeed => "the seeds differ",
            Self::OtherGenerator => "the data generators differ",
            Self::OtherCase => "the case changed",
            Self::OtherSuite => "the suite's file changed",
            Self::NoBaseline => "not in the old run",
            Self::WasUnsupported => "unsupported before",
            Self::NewWay => "it failed in another way before",
            Self::Worse(Worsening::FirstChoice) => "the library's first choice of algorithm passed before",
            Self::Worse(Worsening::Graver) => "it only gave wrong values before",
            Self::Worse(Worsening::MoreElements) => "far more elements are wrong",
            Self::Worse(Worsening::LargerError) => "the error is far larger",
            Self::EntryGone => "the entry point is gone",
            Self::CardGone => "the card is gone",
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PointFinding {
    pub classes: Classes,
    /// The classes for which it could be checked, whether or not it is in them.
    pub tried: Classes,
    pub clause: Option<Clause>,
    pub remark: Option<Remark>,
    /// It has its class because its output differs from that of the new run's other cards.
    pub dissents: bool,
    /// The index of the matching point in the other run.
    pub counterpart: Option<u32>,
}

impl PointFinding {
    pub fn test(&mut self, class: Class, holds: bool) {
        self.tried.insert(class);
        if holds {
            self.classes.insert(class);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Classifier {
    pub strict: bool,
    /// Why no point has the same data in both runs, if none has.
    pub other_data: Option<Remark>,
}

impl Classifier {
    fn failing(self, clauses: Clauses) -> Clauses {
        if self.strict { clauses } else { clauses.musts() }
    }

    /// For a point that ran, and did not in the old run. `class` is its own if it does not fail.
    pub fn arrival(self, new: &CompactPoint, class: Class, remark: Remark) -> PointFinding {
        let mut finding = PointFinding { clause: self.failing(new.clauses).worst(), ..PointFinding::default() };
        finding.remark = finding.clause.map(|_| remark);
        finding.test(Class::NewlyFailing, finding.clause.is_some());
        finding.test(class, finding.clause.is_none());
        finding
    }

    /// For a point that ran in both. Its time is judged later, if it was tried for `Slower`.
    /// `names` are its old and new algorithms or kernels, for each class in which they can be compared.
    pub fn compare<'a>(
        self,
        old: &CompactPoint,
        new: &CompactPoint,
        names: impl Iterator<Item = (Class, [&'a str; 2])>,
    ) -> PointFinding {
        let other_case = other_case(old, new);
        let other_data = self.other_data.or(other_case);
        let mut finding = self.verdicts(old.clauses, new.clauses, other_data);
        if finding.classes.has(Class::StillFailing) && other_case.is_none() {
            let worse = worsening(old, new);
            finding.remark = worse.map(Remark::Worse);
            if worse.is_some() {
                finding.classes.remove(Class::StillFailing);
            }
            finding.test(Class::FailingWorse, worse.is_some());
        }
        finding.test(Class::SupportGained, false);
        finding.test(Class::New, false);
        if self.failing(new.clauses).any() && old.clauses != new.clauses || new.clauses.musts().any() {
            return finding;
        }
        finding.test(Class::NotComparable, other_data.is_some());
        finding.remark = finding.remark.or(other_data);
        if old.clauses.musts().any() {
            return finding;
        }
        if other_case.is_none() {
            names.for_each(|(class, [old, new])| finding.test(class, old != new));
            if old.timing().is_some() && new.timing().is_some() {
                finding.test(Class::Slower, false);
            }
        }
        if other_data.is_none() && old.clauses == new.clauses {
            let has_digests = old.digest != 0 && new.digest != 0 && old.digest_version == new.digest_version;
            if has_digests && !new.clauses.has(Clause::Repeatable) {
                finding.test(Class::BitsChanged, old.digest != new.digest);
            }
            if !new.error.is_nan() {
                finding.test(Class::ErrorGrew, error_growth(old, new) > ERROR_GROWTH);
            }
        }
        finding
    }

    fn verdicts(self, old: Clauses, new: Clauses, other_data: Option<Remark>) -> PointFinding {
        let (failed, fails) = (self.failing(old), self.failing(new));
        let mut fresh = new.without(old);
        if old.musts().any() {
            // A grave fault hides lesser ones, and an intermittent one takes many forms.
            let intermittent = old.has(Clause::Stateless) || new.has(Clause::Stateless);
            fresh = if intermittent { Clauses::default() } else { fresh.musts() };
        }
        let mut finding = PointFinding::default();
        let erratic = fresh.has(Clause::Repeatable);
        let fresh = fresh.without(Clauses::of([Clause::Repeatable]));
        let mended = (failed.any() && !fails.any()) || (old.any() && !new.any());
        let found = match () {
            () if self.failing(fresh).any() => Some((Class::NewlyFailing, fresh)),
            () if failed.any() && fails.any() => Some((Class::StillFailing, fails)),
            () if fresh.any() => Some((Class::NewlyWarning, fresh)),
            // On other data the fault may merely not show.
            () if mended && other_data.is_none() => Some((Class::Fixed, old)),
            () => None,
        };
        if let Some((class, clauses)) = found {
            finding.test(class, true);
            finding.clause = clauses.worst();
        }
        if finding.classes.has(Class::NewlyFailing) {
            finding.remark = failed.any().then_some(Remark::NewWay).or(other_data);
        }
        if !new.musts().any() {
            finding.test(Class::NoLongerRepeatable, erratic);
        }
        if !new.any() {
            for class in
                [Class::NewlyFailing, Class::FailingWorse, Class::StillFailing, Class::NewlyWarning, Class::Fixed]
            {
                finding.test(class, false);
            }
        }
        finding
    }
}

/// Why the two may not be the same problem, though they have one id.
fn other_case(old: &CompactPoint, new: &CompactPoint) -> Option<Remark> {
    let differ = |old: u32, new: u32| old != 0 && new != 0 && old != new;
    match () {
        () if differ(old.call, new.call) => Some(Remark::OtherCase),
        () if old.suite == new.suite => None,
        () if differ(old.definition, new.definition) => Some(Remark::OtherCase),
        () if old.definition != 0 && old.definition == new.definition => None,
        // A failure has no correct output to compare, so assume that the call is the same.
        () if old.digest == new.digest || old.clauses != new.clauses || new.clauses.musts().any() => None,
        () => Some(Remark::OtherSuite),
    }
}

/// The new error over the old. The old counts as at least one rounding of the output, since anything less was luck.
pub fn error_growth(old: &CompactPoint, new: &CompactPoint) -> f64 {
    f64::from(new.error) / f64::from(old.error).max(power_of_two(-i32::from(new.output_bits)))
}
