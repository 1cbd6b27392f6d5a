//! What the changes between two runs mean for the job whose calls their suites count.

use super::{Class, Diff};
use crate::analysis::exposure::{Baseline, Exposure, stack_of};
use crate::record::{CallResult, RunProblem, Shortfall, Summary, TargetRecord};
use crate::text::share;
use std::collections::BTreeMap;

fn named<'a>(run: &'a Summary, names: &[String]) -> Vec<&'a TargetRecord> {
    names.iter().filter_map(|name| run.target(name)).collect()
}

impl Diff {
    /// One for each stack of the new run.
    pub(super) fn find_exposure(&self) -> Vec<Exposure> {
        let (old, new) = (&self.old.summary, &self.new.summary);
        let mut stacks = BTreeMap::new();
        for (comparison, findings) in self.comparisons.iter().zip(&self.compared.findings) {
            let own = named(new, &comparison.new_targets);
            let Some(stack) = own.first().map(|target| stack_of(target)) else { continue };
            let fresh = || (Vec::new(), Baseline { run: old, targets: Vec::new(), new_faults: Default::default() });
            let (targets, baseline) = stacks.entry(stack).or_insert_with(fresh);
            targets.extend(own);
            baseline.targets.extend(named(old, &comparison.old_targets));
            for (place, finding) in &findings.new {
                let point = &self.compared.new.points[*place as usize];
                let is_new = finding.classes.has(Class::NewlyFailing) || finding.classes.has(Class::FailingWorse);
                if let Some(call) = point.calls().filter(|_| is_new) {
                    let result = if point.first_choice_passed { CallResult::FailsIfTuned } else { CallResult::Fails };
                    baseline
                        .new_faults
                        .entry(call.key)
                        .and_modify(|known| *known = result.max(*known))
                        .or_insert(result);
                }
            }
        }
        // A library that only the new run has is not being rolled out in another's place.
        if stacks.values().any(|(_, baseline)| !baseline.targets.is_empty()) {
            stacks.retain(|_, (_, baseline)| !baseline.targets.is_empty());
        }
        stacks.values().filter_map(|(targets, baseline)| Exposure::new(new, targets, Some(baseline))).collect()
    }

    pub(super) fn too_little_tested(&self, least: f64) -> Vec<RunProblem> {
        let problem = |Exposure { targets, calls, tested, .. }: &Exposure| RunProblem {
            kind: Shortfall::Environment,
            message: format!(
                "only {} of the job's calls were tested on both stacks with {}, and --min-coverage is {}%",
                share(*tested, *calls),
                targets.join(" and "),
                (least * 1e6).round() / 1e4
            ),
        };
        self.exposure.iter().filter(|exposure| !exposure.covers(least)).map(problem).collect()
    }
}
