//! Proves the statuses that a call can provoke. A wrong one would turn the library's valid refusals into findings.

use super::facts::{Fact, Facts};
use super::trials::{self, TrialCall};
use super::{TrialOutcome, Tried};
use crate::gemm::{ElementType, Side};
use crate::harness::lock::lock;
use crate::harness::protocol::CallRequest;
use crate::harness::supervise::{CallOutcome, Script, Slot, Supervisor};
use crate::oracle::{Poison, Round};
use crate::vendor::{CallError, CallStyle, Capabilities};
use serde_json::json;
use std::sync::Mutex;

const INVALID: [&str; 3] = ["invalid size", "invalid value", "bad parameter"];
const UNSUPPORTED: [&str; 2] = ["not supported", "not implemented"];

pub fn provoke(capabilities: &Capabilities, facts: &Facts, supervisor: &Mutex<Supervisor>) -> Vec<Tried> {
    let constants = &capabilities.profile.constants;
    let statuses = || facts.all().filter(|fact| fact.table == "statuses");
    let named = |names: &[&str]| statuses().filter(|fact| names.contains(&fact.key.as_str())).collect::<Vec<_>>();
    let list =
        Fact { table: "constants".into(), key: "unsupported".into(), value: format!("{:?}", constants.unsupported) };
    let of_unsupported = || named(&UNSUPPORTED).into_iter().chain([list.clone()]).collect();

    let is_left_out =
        |name: &&str| constants.statuses.get(*name).is_some_and(|its| !constants.unsupported.contains(its));
    if let Some(name) = UNSUPPORTED.into_iter().find(is_left_out) {
        let outcome = TrialOutcome::Doubted(format!("`{name}` is not under `unsupported`"));
        return vec![Tried {
            call: "reading the statuses".into(),
            facts: of_unsupported(),
            others: Vec::new(),
            outcome,
        }];
    }

    let too_small =
        trials::with(capabilities, json!({"invalid": "ldc"})).next().filter(|_| !named(&INVALID).is_empty());
    let mixed = mixed_types(capabilities).filter(|_| !constants.unsupported.is_empty());
    let [too_small, mixed] =
        [too_small, mixed].map(|trial| Some((error_of(capabilities, trial.as_ref()?, supervisor)?, trial?)));
    let is_invalid = |status: &i32| named(&INVALID).iter().any(|fact| fact.value == status.to_string());
    if let Some((CallError::Unsupported(why), trial)) = &too_small
        && matches!(&mixed, Some((CallError::Refused(_, Some(status)), _)) if is_invalid(status))
    {
        let outcome = TrialOutcome::Doubted(format!("{why}, while an unsupported call is said to be invalid"));
        let facts = [named(&INVALID), of_unsupported()].concat();
        return vec![Tried { call: trial.describe(capabilities), facts, others: Vec::new(), outcome }];
    }
    let judge = |(provoked, suspects): (Option<(CallError, TrialCall)>, Vec<Fact>)| {
        let (error, trial) = provoked?;
        let (facts, outcome) = match error {
            CallError::Refused(why, Some(status)) => match statuses().find(|fact| fact.value == status.to_string()) {
                Some(listed) => (vec![listed], TrialOutcome::Passed),
                None => (suspects, TrialOutcome::Doubted(format!("{why}, and the profile lists no such status"))),
            },
            CallError::Unsupported(_) if suspects.contains(&list) => (suspects, TrialOutcome::Passed),
            // What a library makes of such a call says nothing of the profile.
            _ => return None,
        };
        Some(Tried { call: trial.describe(capabilities), facts, others: Vec::new(), outcome })
    };
    [(too_small, named(&INVALID)), (mixed, of_unsupported())].into_iter().filter_map(judge).collect()
}

/// Few libraries, if any, give an f16 output for f32 inputs. One that writes f32 instead stays within the canaries.
fn mixed_types(capabilities: &Capabilities) -> Option<TrialCall> {
    let profile = &capabilities.profile;
    let names_types = |TrialCall { route, point, .. }: &TrialCall| {
        capabilities.entry(*route).call.names_types() && point.problem.signature.c == ElementType::F32
    };
    let can_ask =
        profile.call_style() == CallStyle::ArgumentList && profile.constants.types.contains_key(&ElementType::F16);
    let mut trial = trials::with(capabilities, json!({})).find(names_types).filter(|_| can_ask)?;
    trial.point.problem.signature.c = ElementType::F16;
    trial.keys = format!("type={}", trial.point.problem.signature);
    Some(trial)
}

fn error_of(
    capabilities: &Capabilities,
    TrialCall { point, route, .. }: &TrialCall,
    supervisor: &Mutex<Supervisor>,
) -> Option<CallError> {
    let (mut slot, round) = (Slot::new(), (Round::new(point, 0, 0), Poison::FULL, point.conditions));
    let script =
        Script::write_round(capabilities, round, [CallRequest::new(*route, Side::End)].into_iter(), &mut slot).ok()?;
    match lock(supervisor).perform(&script, &mut slot).ok()?.pop()?.outcome {
        CallOutcome::Returned(report) => report.error,
        _ => None,
    }
}
