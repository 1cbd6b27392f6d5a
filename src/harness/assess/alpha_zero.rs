//! Diagnoses in one batch the calls that are wrong only because the library reads A and B although alpha is 0.
//!
//! Most libraries do that, at a large share of a sweep's points, and each point's own diagnosis would wait for the
//! worker five times. A failure that this does not explain still gets its own diagnosis.

use super::Assessor;
use crate::harness::lock::lock;
use crate::harness::protocol::CallRequest;
use crate::harness::stop::Halt;
use crate::harness::supervise::{CallOutcome, Script, Site, Slot, Supervisor};
use crate::oracle::Poison;
use crate::vendor::Capabilities;
use std::sync::Mutex;

/// A request ends once its tensors have this many bytes. A call that has more is left to its own diagnosis.
const MAX_BYTES: usize = 16 << 20;

/// A script whose calls have been made.
#[derive(Clone, Copy)]
pub struct AlphaZeroCheck<'a> {
    pub capabilities: &'a Capabilities,
    pub script: &'a Script,
    pub slot: &'a Slot,
}

impl AlphaZeroCheck<'_> {
    /// Whether a call that gave wrong elements can be diagnosed here.
    pub fn applies_to(self, call: &CallRequest) -> bool {
        self.script.staged[call.round].problem.groups.iter().any(|group| group.alpha.is_zero())
            && self.script.nonce(call).is_none()
            && call.concurrent_group.is_none()
            && self.bytes(call) <= MAX_BYTES
    }

    fn bytes(self, call: &CallRequest) -> usize {
        self.script.tensors(call).filter(|tensor| tensor.role.operand().is_some()).map(|it| it.layout.len()).sum()
    }

    /// For each call: whether it is right with poison everywhere but in A and B, and gives the very same wrong output
    /// with poison only there. After a halt the list is short, and each call's own diagnosis meets that halt too.
    pub fn try_all(self, mut calls: &[CallRequest], supervisor: &Mutex<Supervisor>, slot: &mut Slot) -> Vec<bool> {
        let mut explained = Vec::new();
        while !calls.is_empty() {
            let mut bytes = 0;
            let fits = |call: &&CallRequest| {
                bytes += 2 * self.bytes(call);
                bytes <= MAX_BYTES
            };
            let some;
            (some, calls) = calls.split_at(calls.iter().take_while(fits).count().max(1));
            let Ok(more) = self.try_together(some, supervisor, slot) else { break };
            explained.extend(more);
        }
        explained
    }

    fn try_together(
        self,
        calls: &[CallRequest],
        supervisor: &Mutex<Supervisor>,
        slot: &mut Slot,
    ) -> Result<Vec<bool>, Halt> {
        let poisons = [Poison { unread_inputs: false, ..Poison::FULL }, Poison { unread_inputs: true, ..Poison::NONE }];
        let tensors =
            |call: &CallRequest| self.capabilities.tensors(call.route, &self.script.staged[call.round].problem);
        // A point's algorithms share their data.
        let (mut script, sharers) =
            (Script::default(), calls.chunk_by(|one, next| (one.round, one.route) == (next.round, next.route)));
        for (call, poison) in sharers.clone().flat_map(|calls| poisons.map(|poison| (&calls[0], poison))) {
            let (round, conditions) =
                (&self.script.prepared[call.round].round, self.script.staged[call.round].conditions);
            script.stage(round.clone(), poison, conditions, tensors(call).0, Site::Host);
        }
        for (pair, call) in sharers.enumerate().flat_map(|(pair, calls)| calls.iter().map(move |call| (pair, call))) {
            for round in [2 * pair, 2 * pair + 1] {
                script.push(
                    CallRequest { round, series: script.calls.len(), checks_late_writes: false, ..*call },
                    tensors(call),
                );
            }
        }
        script.write(slot)?;
        let endings = lock(supervisor).perform(&script, slot)?;

        let mut assessor = Assessor::new(self.capabilities, &script, slot);
        let trials = calls.iter().zip(script.calls.as_chunks().0).zip(endings.as_chunks().0);
        let is_explained = trials.map(|((first, [control, again]), [of_control, of_again])| {
            matches!(&of_again.outcome, CallOutcome::Returned(report) if report.is_clean())
                && script.after(again, again.output, slot) == self.script.after(first, first.output, self.slot)
                && assessor.assess(control, of_control).has_passed()
        });
        Ok(is_explained.collect())
    }
}
