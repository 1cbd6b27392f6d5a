//! Adds what each call of a script did to its series, and has each new kind of failure diagnosed.

use super::series::Series;
use crate::gemm::{Effect, Level};
use crate::harness::assess::{AlphaZeroCheck, Assessment, Assessor, Diagnosed, Diagnosis, depends_on_inputs};
use crate::harness::lock::lock;
use crate::harness::plan::Job;
use crate::harness::protocol::{CallRequest, Report};
use crate::harness::stop::Halt;
use crate::harness::supervise::{CallEnding, CallOutcome, Script, Slot, Supervisor};
use crate::record::SkipKind;
use crate::vendor::{CallError, Capabilities};
use std::sync::Mutex;

pub struct Review<'a> {
    pub capabilities: &'a Capabilities,
    pub supervisor: &'a Mutex<Supervisor>,
    pub jobs: &'a [Job],
    pub script: &'a Script,
    pub slot: &'a Slot,
    /// For repeating a failed call.
    pub scratch: &'a mut Slot,
}

impl Review<'_> {
    pub fn add_all(mut self, endings: &[CallEnding], all: &mut [Series]) -> Result<(), Halt> {
        let Self { capabilities, jobs, script, slot, .. } = self;
        let (mut assessor, alpha_zero) =
            (Assessor::new(capabilities, script, slot), AlphaZeroCheck { capabilities, script, slot });
        let calls = script.calls.iter().zip(endings);
        let mut assessments: Vec<_> = calls.clone().map(|(call, ending)| assessor.assess(call, ending)).collect();
        let (alpha_zero_calls, theirs): (Vec<CallRequest>, Vec<_>) = (script.calls.iter().zip(&mut assessments))
            .filter(|(_, assessment)| assessment.failure.is_some() && assessment.comparison.is_some())
            .filter(|(call, _)| all[call.series].predecessor != Some(call.round) && alpha_zero.applies_to(call))
            .unzip();
        for (assessment, is_explained) in
            theirs.into_iter().zip(alpha_zero.try_all(&alpha_zero_calls, self.supervisor, self.scratch))
        {
            if let Some(failure) = assessment.failure.take_if(|_| is_explained) {
                assessment.others.insert(0, depends_on_inputs(&failure));
            }
        }
        let mut halted = Ok(());
        for ((call, ending), assessment) in calls.zip(assessments) {
            let series = &mut all[call.series];
            series.add_ending(call, ending, jobs[series.job].point.algorithms, slot);
            halted = halted.and(self.add(call, ending, assessment, series));
        }
        halted
    }

    fn add(
        &mut self,
        call: &CallRequest,
        ending: &CallEnding,
        assessment: Assessment,
        series: &mut Series,
    ) -> Result<(), Halt> {
        let (Job { point, case, .. }, has_died) =
            (&self.jobs[series.job], matches!(ending.outcome, CallOutcome::Died(_)));
        let (Assessment { mut failure, others: mut breaches, mut skip, mut comparison }, mut halted) =
            (assessment, Ok(()));
        if series.predecessor == Some(call.round) && !has_died {
            // Its values mean nothing, but it must keep to its memory like any call.
            (failure, comparison, skip) = (None, None, skip.filter(|skip| skip.kind == SkipKind::NoResources));
        }
        let round = &self.script.prepared[call.round].round;
        let effect = || match (&ending.outcome, &comparison) {
            (_, Some(comparison)) => round.effect(comparison),
            (CallOutcome::Died(death), _) if death.is_hang() => Effect::Hang,
            (CallOutcome::Returned(Report { error: None, .. }), _) => Effect::WrongValues,
            (CallOutcome::Returned(Report { error: Some(CallError::Fault(_)), .. }), _) => Effect::Crash,
            (CallOutcome::Returned(_), _) => Effect::Refusal,
            (CallOutcome::Died(_) | CallOutcome::Abandoned, _) => Effect::Crash,
        };
        if failure.as_ref().is_some_and(|failure| failure.clause.level() == Level::Must) {
            series.add_other_culprit(call, ending, effect);
        }
        let failure = failure.filter(|failure| !series.diagnosed.contains(&failure.clause));
        let is_dubious_rejection =
            point.conditions.invalid.is_some() && has_died && !ending.is_first_in_worker && skip.is_none();
        let mut harm = None;
        if failure.is_some() || is_dubious_rejection {
            let provisional = failure.as_ref().map(|failure| failure.clause);
            let diagnosis = Diagnosis {
                capabilities: self.capabilities,
                supervisor: &mut lock(self.supervisor),
                slot: self.scratch,
                round,
                conditions: point.conditions,
                call: *call,
                case: *case,
                shortage: None,
            };
            let Diagnosed { breach, shortage, halt } = diagnosis.run(failure, ending, comparison.as_deref());
            skip = shortage.or(skip);
            if let Some(halt) = halt {
                (halted, series.tried) = (Err(halt), 0);
            }
            if let Some(breach) = breach {
                // A `should` may hide a `must` in a later round, so only the latter settles a clause.
                series.diagnosed.extend(provisional.filter(|clause| breach.clause.level() >= clause.level()));
                breaches.insert(0, breach);
                let group = comparison.as_ref().and_then(|comparison| round.wrong_group(comparison));
                harm = Some((effect(), group.unwrap_or(0)));
            }
        }
        if let Some(comparison) = comparison {
            series.add_comparison(point, call, &comparison, &mut breaches);
        }
        series.add_findings(call, ending, (breaches, harm), skip);
        halted
    }
}
