//! Checks a profile's constants and symbols with tiny calls before a run, so that a mistake in the profile is not
//! reported as a fault of the library. Each constant, symbol or entry point that the profile states is a `Fact`.

mod facts;
mod integer_width;
mod statuses;
mod symbols;
mod trials;

pub use facts::Fact;
pub use integer_width::has_wide_integers;
pub use symbols::{check_symbols, missing_entries};

use crate::gemm::{Clause, Level, Problem};
use crate::harness::plan::Job;
use crate::harness::schedule::Lane;
use crate::harness::supervise::Supervisor;
use crate::record::Observation;
use crate::text::shell_word;
use crate::vendor::{Capabilities, Verified};
use facts::Facts;
use std::sync::Mutex;

/// One call that was made, and what came of it.
pub struct Tried {
    /// The entry point, and the keys of the case.
    pub call: String,
    /// Those that no earlier call had proved.
    pub facts: Vec<Fact>,
    /// The other numbers that it used. One that is wrong may have done no harm before.
    pub others: Vec<Fact>,
    pub outcome: TrialOutcome,
}

pub enum TrialOutcome {
    Passed,
    Declined(String),
    /// The facts have worked elsewhere, so a run reports this as the library's fault.
    Failed(String),
    /// One of the facts is likelier to be wrong than the library.
    Doubted(String),
}

pub struct Contact {
    pub tried: Vec<Tried>,
    /// The facts that no call has proved.
    pub unproved: Vec<Fact>,
}

impl Contact {
    /// Stops at the first doubt, unless it `goes_on` with the calls that need none of the doubted facts.
    pub fn make(capabilities: &Capabilities, supervisor: &Mutex<Supervisor>, goes_on: bool) -> Self {
        let (facts, profile) = (Facts::of(capabilities), &capabilities.profile);
        let trust = Trust { inherited: Facts::inherited(profile), vouched: Facts::vouched(profile) };
        let (mut tried, mut proved, mut failed, mut lacking) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut previous: Option<Problem> = None;
        for trial in trials::all(capabilities) {
            let problem = &trial.point.problem;
            if lacking.contains(&problem.signature) && problem.scaling.is_none() {
                continue;
            }
            let mut used = facts.used(capabilities, &trial, previous.as_ref());
            let mut new = used.clone();
            new.retain(|fact| !proved.contains(fact) || trial.stresses(&fact.key));
            if new.is_empty() || used.iter().any(|fact| failed.contains(fact)) {
                continue;
            }
            previous = Some(problem.clone());
            let job = Job { point: trial.point.clone(), routes: [trial.route].into_iter().collect(), case: 0 };
            let outcome = match Lane::new(capabilities, supervisor, 0).observe(&[job]) {
                Ok(mut seen) => trust.judge(seen.remove(0), &mut new, proved.is_empty()),
                Err(halt) => TrialOutcome::Doubted(halt.to_string()),
            };
            match outcome {
                TrialOutcome::Passed => proved.extend(new.iter().cloned()),
                TrialOutcome::Declined(_) => lacking.extend(trial.is_plain_tn.then_some(problem.signature)),
                _ => failed.extend(new.iter().cloned()),
            }
            let is_last = !goes_on && matches!(outcome, TrialOutcome::Doubted(_));
            used.retain(|fact| fact.table != "symbols" && !new.contains(fact));
            tried.push(Tried { call: trial.describe(capabilities), facts: new, others: used, outcome });
            if is_last {
                break;
            }
        }
        if failed.is_empty() {
            tried.extend(statuses::provoke(capabilities, &facts, supervisor));
        }
        let passed = tried.iter().filter(|tried| matches!(tried.outcome, TrialOutcome::Passed));
        let proved: Vec<_> = passed.flat_map(|tried| &tried.facts).collect();
        let unproved = facts.all().filter(|fact| !proved.contains(&fact)).collect();
        Self { tried, unproved }
    }

    /// What went wrong first, and what to mend.
    pub fn doubt(&self, argument: &str, verified: Verified) -> Option<String> {
        let (Tried { call, facts, others, .. }, failure) =
            self.tried.iter().find_map(|tried| match &tried.outcome {
                TrialOutcome::Doubted(failure) => Some((tried, failure)),
                _ => None,
            })?;
        let suspects = Fact::list(facts);
        let others =
            if others.is_empty() { String::new() } else { format!(" The call also used {}.", Fact::list(others)) };
        let (standing, first) = match verified {
            Verified::No => ("is unverified and may be wrong", "Check"),
            Verified::Simulator => ("has met only a simulator and may be wrong", "Check"),
            _ => ("has met no hardware yet", "If the library supports this hardware and is installed whole, check"),
        };
        Some(format!(
            "the profile {argument} {standing}: a first trivial call failed ({call}: {failure}). {first} {suspects}, \
             and the statuses under `unsupported`.{others} `gemm-cts vendors --report --vendor {}` shows all \
             that was tried. If the profile is right, run a file that `extends` or copies it with `verified: hardware`, \
             and the library is judged",
            shell_word(argument)
        ))
    }
}

struct Trust {
    inherited: Facts,
    vouched: Facts,
}

impl Trust {
    /// Where the profile is doubted, `new` keeps only the facts that may be the cause.
    fn judge(&self, seen: Observation, new: &mut Vec<Fact>, is_first: bool) -> TrialOutcome {
        let Some(breach) = seen.breaches.first().filter(|breach| breach.clause.level() == Level::Must) else {
            return seen.skip.map_or(TrialOutcome::Passed, |skip| TrialOutcome::Declined(skip.reason));
        };
        let printed = seen.output.filter(|printed| !breach.message.contains(printed.trim())).unwrap_or_default();
        let failure = format!("{} {printed}", breach.message).trim().to_string();
        let is_suspect = |fact: &Fact| match breach.clause {
            // A library that cannot make the simplest call is more likely on a card that it does not support.
            clause if self.vouched.holds(fact) => is_first && clause == Clause::Completes,
            Clause::Completes | Clause::Stateless => true,
            _ => is_first || !self.inherited.holds(fact),
        };
        // A wrong fact fails every time, unless it is that of a mode, which a new handle needs no call to be in.
        let sets_mode = new.iter().any(|fact| matches!(fact.table.as_str(), "math" | "pointer_modes"));
        if (breach.clause == Clause::Stateless && !sets_mode) || !new.iter().any(is_suspect) {
            return TrialOutcome::Failed(failure);
        }
        new.retain(is_suspect);
        TrialOutcome::Doubted(failure)
    }
}
