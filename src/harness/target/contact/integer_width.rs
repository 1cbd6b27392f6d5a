//! Finds the width of a BLAS's integers.

use super::trials::{self, TrialCall};
use crate::gemm::{Operand, Side};
use crate::harness::assess::Assessor;
use crate::harness::lock::lock;
use crate::harness::protocol::CallRequest;
use crate::harness::supervise::{Script, Slot, Supervisor};
use crate::oracle::{Poison, Round};
use crate::vendor::Capabilities;
use serde_json::json;
use std::sync::Mutex;

/// Builds with 32- and 64-bit integers export the same names. An ldb of 1 - 2^63 is 1 to the
/// first, and invalid to the second.
pub fn has_wide_integers(capabilities: &Capabilities, supervisor: &Mutex<Supervisor>) -> bool {
    let Some(TrialCall { mut point, route, .. }) =
        trials::with(capabilities, json!({"size": 1, "twins": "sampled"})).next()
    else {
        return false;
    };
    let mut works_with = |ldb: usize| {
        point.problem.groups[0].ld[Operand::B] = ldb;
        let (mut slot, round) = (Slot::new(), (Round::new(&point, 0, 0), Poison::FULL, point.conditions));
        let calls = [CallRequest::new(route, Side::End)].into_iter();
        let Ok(script) = Script::write_round(capabilities, round, calls, &mut slot) else { return false };
        let ending = lock(supervisor).perform(&script, &mut slot).ok().and_then(|mut endings| endings.pop());
        let comparison = ending.and_then(|ending| {
            Assessor::new(capabilities, &script, &slot).assess(&script.calls[0], &ending).comparison
        });
        comparison.is_some_and(|comparison| comparison.wrong == 0)
    };
    !works_with((1 << 63) + 1) && works_with(1)
}
