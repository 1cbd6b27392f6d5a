//! Gives each target its own plan, where cases ask for points by kernel.

use super::options::RunOptions;
use crate::harness::plan::Plan;
use crate::harness::schedule::KernelSearch;
use crate::harness::stop::{Halt, Stop};
use crate::harness::target::Target;
use crate::record::Summary;
use crate::text::printable;
use std::io::Write;

/// Every shard, and every resumed run, makes the whole search again. On one stack they then all have the same plan,
/// and the digest of the choice in the target's record proves it.
pub fn plans<'a>(
    whole: &Plan<'a>,
    targets: &mut [Target],
    earlier: &Summary,
    options: &RunOptions,
    stop: &Stop,
) -> Vec<Result<Plan<'a>, Halt>> {
    if whole.cases_of_candidates().next().is_none() {
        return vec![Ok(whole.clone()); targets.len()];
    }
    let mut plans: Vec<Result<Plan, Halt>> = Vec::new();
    for target in &*targets {
        let name = &target.record.name;
        let say = |line: String| drop(writeln!(std::io::stderr(), "{}", printable(&format!("{name}: {line}"))));
        let mut twins = targets.iter().zip(&plans).filter(|(other, _)| other.record.stack() == target.record.stack());
        let plan = twins.find_map(|(_, plan)| plan.clone().ok()).map(Ok).unwrap_or_else(|| {
            let supervisor = target.supervisor(options.timeout, stop);
            KernelSearch { capabilities: &target.capabilities, supervisor, say: &say }.choose(whole)
        });
        plans.push(plan.and_then(|plan| match earlier.target(name) {
            Some(recorded) if recorded.choice != plan.choice() => {
                Err(Halt::Broken("it now chooses other points than it did, so it cannot go on".into()))
            }
            _ => Ok(plan),
        }));
    }
    for (target, plan) in targets.iter_mut().zip(&plans) {
        target.record.choice = plan.as_ref().ok().and_then(Plan::choice);
    }
    plans
}
