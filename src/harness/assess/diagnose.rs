//! Finds the clause that a failed call really breaks, by repeating it with one thing changed:
//! alone, without each kind of poison, and in a fresh worker. A failure never becomes a pass.

use super::messages::{depends_on, depends_on_inputs};
use super::{Assessment, Assessor};
use crate::gemm::{Clause, Conditions};
use crate::harness::protocol::CallRequest;
use crate::harness::stop::Halt;
use crate::harness::supervise::{CallEnding, CallOutcome, Death, Script, Slot, Supervisor};
use crate::oracle::{Comparison, Poison, Round};
use crate::record::{Breach, Skip, SkipKind};
use crate::vendor::Capabilities;

pub struct Diagnosis<'a> {
    pub capabilities: &'a Capabilities,
    pub supervisor: &'a mut Supervisor,
    pub slot: &'a mut Slot,
    pub round: &'a Round,
    pub conditions: Conditions,
    pub call: CallRequest,
    /// The index of the point's case in the plan.
    pub case: usize,
    /// Set if a repeated call lacked resources, and so told nothing.
    pub shortage: Option<Skip>,
}

/// What is known once a diagnosis has ended.
pub struct Diagnosed {
    pub breach: Option<Breach>,
    /// The repeated calls lacked resources, or the work was halted, so the breach is as it was first seen.
    pub shortage: Option<Skip>,
    pub halt: Option<Halt>,
}

impl Diagnosis<'_> {
    /// `failure` is `None` for an invalid call that ended its worker. Then the question is whether that call really
    /// caused it.
    pub fn run(mut self, failure: Option<Breach>, ending: &CallEnding, comparison: Option<&Comparison>) -> Diagnosed {
        let explained = match failure.clone() {
            Some(failure) => self.explain(failure, ending, comparison).map(Some),
            None => self.recheck_rejection(ending),
        };
        // Undiagnosed, a NaN at alpha = 0 may be a mere `should`.
        let undiagnosed = failure.filter(|_| self.round.problem.groups.iter().all(|group| !group.alpha.is_zero()));
        match (explained, self.shortage) {
            (Ok(breach), None) => Diagnosed { breach, shortage: None, halt: None },
            (Ok(_), shortage) => Diagnosed { breach: undiagnosed, shortage, halt: None },
            (Err(halt), _) => Diagnosed { breach: undiagnosed, shortage: None, halt: Some(halt) },
        }
    }

    fn explain(
        &mut self,
        failure: Breach,
        ending: &CallEnding,
        comparison: Option<&Comparison>,
    ) -> Result<Breach, Halt> {
        let stateless =
            |how: &str| Breach { clause: Clause::Stateless, message: format!("{}; {how}", failure.message) };
        if matches!(ending.outcome, CallOutcome::Died(Death::StackOverflow(_))) {
            return Ok(failure);
        }
        if let Some(comparison) = comparison {
            if self.repeat(Poison::FULL)?.has_passed() {
                return Ok(stateless("the same call passed when made again on its own"));
            }
            if let Some(explained) = self.blame_poison(&failure, comparison)? {
                return Ok(explained);
            }
        }
        // A death that no guard explains may be an earlier call's doing, and on the host it is cheap to see.
        let unexplained =
            matches!(ending.outcome, CallOutcome::Died(Death::Exit(_) | Death::Signal { access: None, .. }));
        let is_cheap = !self.supervisor.is_on_device() && !self.supervisor.is_interpreted();
        // An exception's traceback says more than a new interpreter could.
        let has_raised = self.supervisor.is_interpreted()
            && matches!(&ending.outcome, CallOutcome::Returned(report) if report.error.is_some());
        if !ending.is_first_in_worker
            && !has_raised
            && ((unexplained && is_cheap) || self.is_due_a_fresh_worker(failure.clause, is_cheap))
            && self.passes_in_a_fresh_worker()?
        {
            return Ok(stateless(match self.call.concurrent_group {
                Some(_) => {
                    "the same call passed alone in a fresh process, so a concurrent or an earlier call is the cause"
                }
                None => "the same call passed in a fresh process, so an earlier call is the cause",
            }));
        }
        Ok(failure)
    }

    /// A worker that is not to blame is kept where possible, since it has loaded thousands of kernels.
    fn passes_in_a_fresh_worker(&mut self) -> Result<bool, Halt> {
        if let Some(supervisor) = &mut self.supervisor.another_on_the_device() {
            let seen = Diagnosis { supervisor, slot: self.slot, shortage: None, ..*self }.repeat(Poison::FULL)?;
            // With a skip, the device may have had no room for both.
            if seen.skip.is_none() {
                if seen.has_passed() {
                    self.supervisor.refresh();
                }
                return Ok(seen.has_passed());
            }
        }
        self.supervisor.refresh();
        Ok(self.repeat(Poison::FULL)?.has_passed())
    }

    /// An invalid call may end the process, but only if it does so in a fresh one too.
    fn recheck_rejection(&mut self, ending: &CallEnding) -> Result<Option<Breach>, Halt> {
        let CallOutcome::Died(death) = &ending.outcome else { return Ok(None) };
        self.supervisor.refresh();
        let survived = matches!(self.perform(Poison::FULL)?.1.outcome, CallOutcome::Returned(_));
        let message =
            format!("the library {death}; the same call returned in a fresh process, so an earlier call is the cause");
        Ok(survived.then_some(Breach { clause: Clause::Stateless, message }))
    }

    /// A fresh worker can take a second, so failures of one kind get one less and less often.
    fn is_due_a_fresh_worker(&mut self, clause: Clause, is_cheap: bool) -> bool {
        let rarity = if self.supervisor.is_on_device() { 4 } else { 1 };
        // A GPU library loads its kernels again, and an interpreter its packages, so there the cases share one count.
        let kind = (is_cheap.then_some(self.case), self.call.route.entry, clause);
        let count = self.supervisor.failure_counts.entry(kind).or_default();
        *count += 1;
        count.is_power_of_two() && count.ilog2().is_multiple_of(rarity)
    }

    fn blame_poison(&mut self, failure: &Breach, comparison: &Comparison) -> Result<Option<Breach>, Halt> {
        let problem = &self.round.problem;
        let ignores_inputs = problem.groups.iter().any(|group| group.alpha.is_zero());
        // Zeros in place of the poison would hide an output that was never written.
        let unwritten = comparison.untouched > 0 && !ignores_inputs;
        let could_be_poison = problem.signature.c.is_integer()
            || (problem.is_quantised() && !(problem.signature.a.has_nan() && problem.signature.b.has_nan()))
            || problem.epilogue.has_relu()
            || comparison.samples.iter().any(|sample| !sample.got.is_finite());
        if unwritten || !(could_be_poison || ignores_inputs) {
            return Ok(None);
        }
        if let Some(regardless) = self.repeat(Poison::NONE)?.failure {
            return Ok(
                Some(regardless).filter(|breach| breach.clause.level() > failure.clause.level() || ignores_inputs)
            );
        }
        let reads_no_c = problem.groups.iter().any(|group| group.beta.is_zero());
        for (applies, poison, clause, source) in [
            (true, Poison { padding: true, ..Poison::NONE }, Clause::Reads, "the padding around the inputs"),
            (reads_no_c, Poison { unread_c: true, ..Poison::NONE }, Clause::BetaZero, "C, though beta is 0"),
        ] {
            if let Some(breach) = if applies { self.repeat(poison)?.failure } else { None } {
                return Ok(Some(depends_on(source, clause, &breach)));
            }
        }
        let only_inputs = Poison { unread_inputs: true, ..Poison::NONE };
        Ok(if ignores_inputs { self.repeat(only_inputs)?.failure.as_ref().map(depends_on_inputs) } else { None })
    }

    fn repeat(&mut self, poison: Poison) -> Result<Assessment, Halt> {
        let (script, ending) = self.perform(poison)?;
        let assessment = Assessor::new(self.capabilities, &script, self.slot).assess(&script.calls[0], &ending);
        self.shortage =
            self.shortage.take().or(assessment.skip.clone().filter(|skip| skip.kind == SkipKind::NoResources));
        Ok(assessment)
    }

    fn perform(&mut self, poison: Poison) -> Result<(Script, CallEnding), Halt> {
        let (round, call) = (
            (self.round.clone(), poison, self.conditions),
            CallRequest { concurrent_group: None, caller: 0, ..self.call },
        );
        let script = Script::write_round(self.capabilities, round, [call].into_iter(), self.slot)?;
        let ending = self.supervisor.perform(&script, self.slot)?.remove(0);
        Ok((script, ending))
    }
}
