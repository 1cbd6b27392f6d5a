//! Which clauses one call broke, going by how it ended and what it left in the output.

mod alpha_zero;
mod diagnose;
mod messages;

pub use alpha_zero::AlphaZeroCheck;
pub use diagnose::{Diagnosed, Diagnosis};
pub use messages::{depends_on_inputs, refused};

use super::protocol::{CallRequest, Purpose, Report};
use super::supervise::{CallEnding, CallOutcome, Death, Script, Slot};
use crate::gemm::{Arithmetic, Clause, Operand, Problem, Role, Tensor};
use crate::oracle::Comparison;
use crate::record::{Breach, Skip, SkipKind};
use crate::vendor::{CallError, Capabilities, Route};
use messages::{died, wrong_values, wrote_outside};
use std::rc::Rc;

#[derive(Default)]
pub struct Assessment {
    /// What spoiled the result: wrong elements, a death or a refusal. Its clause is provisional
    /// until the failure has been diagnosed.
    pub failure: Option<Breach>,
    /// What else the call did wrong.
    pub others: Vec<Breach>,
    pub skip: Option<Skip>,
    pub comparison: Option<Rc<Comparison>>,
}

impl Assessment {
    /// The call ran, and its result was right.
    pub fn has_passed(&self) -> bool {
        self.failure.is_none() && self.skip.is_none()
    }
}

/// Judges the calls of one script. An output that equals an earlier one of its round, as those
/// of exact data mostly do, is not judged again.
pub struct Assessor<'a> {
    capabilities: &'a Capabilities,
    script: &'a Script,
    slot: &'a Slot,
    /// The latest for each round.
    judged: Vec<Option<Judged<'a>>>,
}

/// The operand that took the product, and its bytes.
type Judged<'a> = (Operand, &'a [u8], Arithmetic, Rc<Comparison>);

impl<'a> Assessor<'a> {
    pub fn new(capabilities: &'a Capabilities, script: &'a Script, slot: &'a Slot) -> Self {
        Self { capabilities, script, slot, judged: vec![None; script.staged.len()] }
    }

    pub fn assess(&mut self, call: &CallRequest, ending @ CallEnding { outcome, .. }: &CallEnding) -> Assessment {
        let staged = &self.script.staged[call.round];
        let (problem, mut assessment) = (&staged.problem, Assessment::default());
        let is_empty = problem.elements(Operand::C) == 0;
        let is_invalid = staged.conditions.invalid.is_some();
        match (
            outcome,
            skip(self.capabilities, call.route, problem, outcome).or_else(|| self.device_check_failure(call, ending)),
        ) {
            (CallOutcome::Abandoned, _) => {}
            // The library may never have seen the call, so this is no rejection of an invalid one.
            (_, Some(skip)) if !is_invalid || !is_unsupported(outcome) => assessment.skip = Some(skip),
            _ if is_invalid => assessment.others.extend(self.rejection(call, ending)),
            (CallOutcome::Died(death), _) => assessment.failure = Some(died(death, problem, is_empty)),
            (CallOutcome::Returned(Report { error: Some(error), .. }), _) => {
                let has_nothing_to_sum = is_empty || problem.groups.iter().all(|group| group.k == 0);
                let clause = if has_nothing_to_sum { Clause::Empty } else { Clause::Completes };
                assessment.failure = Some(Breach { clause, message: refused(error) });
            }
            (CallOutcome::Returned(_), _) if call.purpose != Purpose::Check => {}
            (CallOutcome::Returned(report), _) => match self.comparison(call, report, ending) {
                Some(comparison) => {
                    assessment.failure = (comparison.samples.first())
                        .map(|first| Breach { clause: first.clause, message: wrong_values(&comparison, problem) });
                    let stray_writes = comparison.stray_writes.map(|writes| wrote_outside(writes, is_empty));
                    assessment.others.extend(stray_writes);
                    assessment.comparison = Some(comparison);
                    self.add_other_outputs(call, report, &mut assessment);
                    self.add_sub_batch(call, report, &mut assessment);
                    if report.was_not_emulated && assessment.failure.is_none() {
                        assessment.skip =
                            Some(SkipKind::Declined.because("the library did not emulate f64 in this call"));
                    }
                }
                None => assessment.failure = Some(messages::unlocated()),
            },
        }
        if let CallOutcome::Returned(report) = outcome {
            let clause = if is_empty { Clause::Empty } else { Clause::Writes };
            let writes = self.forbidden_writes(call, report, ending, is_invalid);
            assessment.others.extend(writes.map(|message| Breach { clause, message }));
            if report.changed_registers != 0 {
                let names = crate::os::registers::names(report.changed_registers);
                let message = format!("the library did not preserve {names}, as the calling convention requires");
                assessment.others.push(Breach { clause: Clause::Registers, message });
            }
            let change = report.state_change.as_ref().map(|change| format!("the library {change}"));
            assessment.others.extend(change.map(|message| Breach { clause: Clause::CallerState, message }));
        }
        assessment.others.extend(ending.leak.clone().map(|message| Breach { clause: Clause::Stateless, message }));
        assessment
    }

    /// Checks the auxiliary output and amax. Wrong values there are reported only if the product is right, since a
    /// wrong product makes them wrong too.
    fn add_other_outputs(&self, call: &CallRequest, report: &Report, assessment: &mut Assessment) {
        let round = &self.script.prepared[call.round].round;
        let arithmetic = || self.capabilities.arithmetic(call.route, &round.problem, report.algorithm.as_ref());
        let of =
            |output: &str, breach: Breach| Breach { message: format!("in {output}, {}", breach.message), ..breach };
        if round.problem.aux {
            let comparison = round.judge_aux(self.script.after(call, Role::Aux, self.slot), &arithmetic());
            let wrong = (comparison.samples.first()).map(|first| Breach {
                clause: first.clause,
                message: wrong_values(&comparison, &round.of_aux().problem),
            });
            let [wrong, stray] = [wrong, comparison.stray_writes.map(|writes| wrote_outside(writes, false))]
                .map(|breach| breach.map(|breach| of("the auxiliary output", breach)));
            assessment.failure = assessment.failure.take().or(wrong);
            assessment.others.extend(stray);
        }
        if round.problem.amax {
            let (tensor, bytes) =
                (Tensor::new(&round.problem, Role::Amax), self.script.after(call, Role::Amax, self.slot));
            let wrong = || round.judge_amax(bytes, &arithmetic()).err().map(messages::wrong_amax);
            assessment.failure = assessment.failure.take().or_else(wrong);
            let stray = round.stray_writes(&tensor, bytes, true);
            assessment.others.extend(stray.map(|writes| of("amax", wrote_outside(writes, false))));
        }
    }

    /// A sub-batch whose bits differ from the whole call's only warns, unless its values are also out of tolerance.
    fn add_sub_batch(&self, call: &CallRequest, report: &Report, assessment: &mut Assessment) {
        let (Some(difference), Some(lines), None) =
            (&report.sub_batch, self.script.staged[call.round].conditions.sub_batch, &assessment.failure)
        else {
            return;
        };
        let round = &self.script.prepared[call.round].round;
        let differs = messages::depends_on_batch(&round.problem, lines, difference.elements);
        let mut bytes = self.script.after(call, call.output, self.slot).to_vec();
        let wrong = match bytes.get_mut(difference.at..difference.at + difference.bytes.len()) {
            // It was checked on the device, and so has only one right value.
            None => Some(Clause::Exact),
            Some(element) => {
                element.copy_from_slice(&difference.bytes);
                // That call had an algorithm of its own.
                let arithmetic = self.capabilities.arithmetic(call.route, &round.problem, None);
                round.judge(self.script.output(call), &bytes, &arithmetic).samples.first().map(|sample| sample.clause)
            }
        };
        assessment.others.push(match wrong {
            Some(clause) => Breach { clause, message: format!("{}, and are then wrong", differs.message) },
            None => differs,
        });
    }

    /// The forbidden writes that comparing the output does not find. For an invalid call, writes near the output are
    /// left to `rejection`.
    fn forbidden_writes(
        &self,
        call: &CallRequest,
        report: &Report,
        ending: &CallEnding,
        is_invalid: bool,
    ) -> Option<String> {
        if let Some((role, element)) = report.changed_input {
            return Some(format!("the library changed its input {role}, first at element {element} from its base"));
        } else if is_invalid {
            return None;
        } else if let Some(element) = report.stray_write {
            return Some(format!("the library wrote outside the output, at element {element} from its base"));
        } else if report.late_write || self.became_right(call, report, ending) {
            return Some("the library wrote to the output, or beside it, after the call had returned".into());
        }
        let error = report.error.as_ref().filter(|_| report.fetched)?;
        if let Some(summary) = &report.summary {
            let count = Some(summary.changed_padding).filter(|count| *count > 0)?;
            return Some(format!(
                "the library changed {count} values outside the output, and then gave an error ({error})"
            ));
        } else if !self.has_changed_output(call) {
            return None;
        }
        let (round, bytes) = (&self.script.prepared[call.round].round, self.script.after(call, call.output, self.slot));
        let stray_writes = round.stray_writes(self.script.output(call), bytes, false)?;
        Some(format!("{}, and then gave an error ({error})", wrote_outside(stray_writes, false).message))
    }

    fn has_changed_output(&self, call: &CallRequest) -> bool {
        self.script.after(call, call.output, self.slot) != self.script.before(call, call.output, self.slot)
    }

    /// Why a call that was checked on the device has no verdict, through no fault of the library's.
    fn device_check_failure(&self, call: &CallRequest, ending: &CallEnding) -> Option<Skip> {
        let CallOutcome::Returned(Report { error: None, summary: Some(summary), .. }) = &ending.outcome else {
            return None;
        };
        let why = match &ending.inspection {
            Some(inspection) => {
                let (role, element) = inspection.changed_input?;
                format!(
                    "the read-only input {role} is not as it was generated, at element {element}; the device may be faulty"
                )
            }
            None if summary.was_made(&self.script.staged[call.round].problem, self.script.nonce(call)?) => return None,
            None => "the device made no summary of the output, which could not be copied to the host either".into(),
        };
        Some(SkipKind::NoResources.because(why))
    }

    /// The output was wrong when its stream had finished, and right when it was copied back a moment later.
    fn became_right(&self, call: &CallRequest, report: &Report, ending: &CallEnding) -> bool {
        let Some((summary, inspection)) = report.summary.as_ref().zip(ending.inspection.as_ref()) else { return false };
        let (later, problem) = (&inspection.comparison, &self.script.staged[call.round].problem);
        self.script.nonce(call).is_some_and(|nonce| summary.was_made(problem, nonce))
            && (later.wrong, later.stray_writes) == (0, None)
            && !summary.shows(later.digest)
    }

    /// `None` if the device's summary is wrong, and the output did not come back.
    fn comparison(&mut self, call: &CallRequest, report: &Report, ending: &CallEnding) -> Option<Rc<Comparison>> {
        if self.script.nonce(call).is_none() {
            return Some(self.judge(call, report));
        }
        let inspected = ending.inspection.as_ref().map(|inspection| inspection.comparison.clone());
        inspected.or_else(|| Some(self.script.right_summary(call, report)?.comparison())).map(Rc::new)
    }

    fn judge(&mut self, call: &CallRequest, report: &Report) -> Rc<Comparison> {
        let (round, bytes) = (&self.script.prepared[call.round].round, self.script.after(call, call.output, self.slot));
        let arithmetic = self.capabilities.arithmetic(call.route, &round.problem, report.algorithm.as_ref());
        if let Some((output, earlier, its_arithmetic, comparison)) = &self.judged[call.round] {
            let holds_for_any = !comparison.bounded && comparison.wrong == 0;
            if *output == call.output && (holds_for_any || *its_arithmetic == arithmetic) && *earlier == bytes {
                return comparison.clone();
            }
        }
        let comparison = Rc::new(round.judge(self.script.output(call), bytes, &arithmetic));
        self.judged[call.round] = Some((call.output, bytes, arithmetic, comparison.clone()));
        comparison
    }

    /// An invalid call may be rejected by a status, by a message, or, as the reference BLAS does,
    /// by ending the program with either.
    fn rejection(&self, call: &CallRequest, CallEnding { outcome, printed, .. }: &CallEnding) -> Option<Breach> {
        let has_statuses = self.capabilities.entry(call.route).call.returns_status();
        let message = match outcome {
            CallOutcome::Abandoned | CallOutcome::Died(Death::Exit(1..)) => return None,
            CallOutcome::Died(Death::Exit(_) | Death::Signal { number: libc::SIGABRT, .. }) if !printed.is_empty() => {
                return None;
            }
            CallOutcome::Died(death) => format!("the library {death}"),
            CallOutcome::Returned(report) if report.stray_write.is_some() || self.has_changed_output(call) => {
                "the library changed the output".into()
            }
            CallOutcome::Returned(Report { error: None, .. }) if has_statuses => "the library reported success".into(),
            CallOutcome::Returned(_) => return None,
        };
        let invalid = self.script.staged[call.round].conditions.invalid?;
        Some(Breach { clause: Clause::BadArguments, message: format!("given an invalid {invalid}, {message}") })
    }
}

/// Why the call counts as skipped and not as failed, if it does.
pub fn skip(capabilities: &Capabilities, route: Route, problem: &Problem, outcome: &CallOutcome) -> Option<Skip> {
    let error = match outcome {
        CallOutcome::Returned(report) => report.error.as_ref()?,
        CallOutcome::Died(death) => return Some(SkipKind::NoResources.because(death.shortage()?)),
        CallOutcome::Abandoned => return None,
    };
    let kind = match error {
        CallError::Inexpressible(_) => SkipKind::NotClaimed,
        CallError::Unsupported(_) if capabilities.may_decline(route, problem) => SkipKind::Declined,
        CallError::Declined(_) => SkipKind::Declined,
        // The supervisor has ruled out a shortage.
        CallError::Unavailable(_) => SkipKind::Declined,
        CallError::TooLarge(_) => SkipKind::TooLarge,
        CallError::Exhausted(_) => SkipKind::NoResources,
        CallError::Unsupported(_) | CallError::Refused(..) | CallError::Fault(_) => return None,
    };
    Some(kind.because(error.to_string()))
}

fn is_unsupported(outcome: &CallOutcome) -> bool {
    matches!(
        outcome,
        CallOutcome::Returned(Report { error: Some(CallError::Unsupported(_) | CallError::Declined(_)), .. })
    )
}
