//! Turns what a point broke into its verdict, going by the user's expectations and the known faults.

use super::{Expectation, Expectations, Observation, PointRecord, TargetRecord, Verdict, known_faults};
use crate::gemm::{Clause, Level, Point};
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Policy {
    pub strict: bool,
    /// The user's expectations that apply to this target.
    expectations: Expectations,
    /// These only explain a failure, unless they are among the expectations too.
    known_faults: Expectations,
}

impl Policy {
    pub fn new(strict: bool, expectations: &[Expectation], target: &TargetRecord) -> Self {
        let [expectations, known_faults] =
            [expectations, known_faults()].map(|all| Expectations::for_target(all, target));
        Self { strict, expectations, known_faults }
    }

    fn fails(&self, clause: Clause) -> bool {
        self.strict || clause.level() == Level::Must
    }

    pub fn record(
        &self,
        id: String,
        target: Arc<str>,
        case: Arc<str>,
        point: &Point,
        seen: Observation,
    ) -> PointRecord {
        let mut record = PointRecord::new(id, target, case, point, seen);
        self.judge(&mut record);
        // One algorithm's fault must not excuse another's at the same point.
        let excuses = |record: &PointRecord| (record.verdict == Verdict::Known, record.known_fault.is_some());
        let judged = |mut other: PointRecord| {
            self.judge(&mut other);
            other
        };
        let is_news = |other: &PointRecord| {
            matches!((excuses(&record), excuses(other)), ((true, _), (false, _)) | ((false, true), (false, false)))
        };
        let others = (excuses(&record) != (false, false)).then(|| record.by_other_culprits().map(judged).find(is_news));
        let Some(mut news) = others.flatten() else { return record };
        let name = news.culprit_algorithm.as_deref().unwrap_or_default();
        let first = record.reason.unwrap_or_default();
        news.reason = Some(format!("{name} fails too, which nothing foresees; the first failure was: {first}"));
        PointRecord { first_choice_passed: record.first_choice_passed, ..news }
    }

    /// Sets the verdict, and what any expectation or known fault has to say.
    fn judge(&self, point: &mut PointRecord) {
        point.verdict = match point.clause {
            Some(worst) if self.fails(worst) => Verdict::Fail,
            Some(_) => Verdict::Warn,
            None if point.skip.is_some() => return point.verdict = Verdict::Skip,
            None => Verdict::Pass,
        };
        if point.clause.is_some() {
            let fault = self.covering(&self.known_faults.relevant_to(point), point);
            point.known_fault = fault.map(Expectation::note);
        }
        let (expired, current): (Vec<_>, Vec<_>) =
            self.expectations.relevant_to(point).into_iter().partition(|known| known.has_expired());
        let promised =
            || self.expectations.matching(&point.id).find(|known| !known.intermittent && !known.has_expired());
        let (verdict, note) = match (self.covering(&current, point), promised()) {
            (Some(known), _) => (Verdict::Known, Some(known.note())),
            (None, Some(known)) if point.verdict == Verdict::Fail => {
                (Verdict::Fail, Some(format!("it fails in a new way; what was expected: {}", known.note())))
            }
            (None, Some(known)) => {
                (Verdict::Fixed, Some(format!("it was expected to fail, so remove the expectation: {}", known.note())))
            }
            (None, None) => {
                let known = self.covering(&expired, point);
                (point.verdict, known.map(|known| format!("its expectation has expired: {}", known.note())))
            }
        };
        (point.verdict, point.expectation) = (verdict, note);
    }

    /// The expectation that covers the most severe clause, provided that every clause that fails the point is covered by
    /// one.
    fn covering<'a>(&self, among: &[&'a Expectation], point: &PointRecord) -> Option<&'a Expectation> {
        let of_clause = |clause| among.iter().copied().find(|known| known.covers(point, clause));
        let has_all = point.clauses().all(|clause| !self.fails(clause) || of_clause(clause).is_some());
        point.clauses().find_map(of_clause).filter(|_| has_all)
    }
}
