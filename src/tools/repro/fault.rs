//! A point that breaks a clause, and the command that shows it.

use super::steps;
use crate::gemm::{Clause, Level, Point, Predecessor};
use crate::oracle::{Poison, Round};
use crate::record::{Breach, RunCommand, TargetRecord};
use crate::suite::Description;
use crate::vendor::{Capabilities, Route};
use std::path::Path;
use std::time::Duration;

/// A point that breaks a clause on one entry.
#[derive(Clone)]
pub struct Fault {
    pub point: Point,
    /// With its kind, as in an id: `cblas_sgemm:plain`.
    pub entry: String,
    pub breach: Breach,
    pub seed: u64,
}

impl Fault {
    /// The keys of a case that runs this point on this entry alone.
    pub fn case(&self) -> Description {
        let mut keys = steps::absolute(&self.point);
        keys.insert("entry".into(), self.entry.as_str().into());
        keys
    }

    /// Reading A and B when alpha is 0 breaks only a `should`. So a reproducer poisons them only if that is the fault,
    /// or it would go on failing once the fault is fixed.
    pub(super) fn poison(&self) -> Poison {
        Poison { unread_inputs: self.breach.clause == Clause::AlphaZero, ..Poison::FULL }
    }

    /// The point's keys on one line.
    pub fn summary(&self) -> String {
        const LONGEST: usize = 200;
        let pair = |(key, value): (&String, &serde_json::Value)| {
            let text = value.to_string().replace('"', "");
            format!("{key}: {}", if text.len() > LONGEST { "..." } else { &text })
        };
        steps::absolute(&self.point).iter().map(pair).collect::<Vec<_>>().join(", ")
    }
}

/// The multiply-adds in all of a point's calls through one entry and algorithm.
pub fn volume(point: &Point) -> f64 {
    let earlier = if point.after == Predecessor::Nan { Round::predecessor(point).problem.volume() } else { 0.0 };
    let own = point.problem.volume() * (point.callers * point.repeat) as f64;
    (earlier + own) * (Round::count(point) * point.guard.sides().len()) as f64
}

/// The command that fails on a suite of these faults.
pub fn run_command<'a>(
    suite: &Path,
    target: &TargetRecord,
    timeout: Option<Duration>,
    faults: impl IntoIterator<Item = &'a Fault> + Clone,
) -> String {
    let command = RunCommand {
        suites: vec![suite],
        target: Some(target),
        timeout: timeout.map(|timeout| timeout.as_secs_f64()),
        seed: faults.clone().into_iter().map(|fault| fault.seed).find(|seed| *seed != 0).unwrap_or(0),
        strict: faults.into_iter().any(|fault| fault.breach.clause.level() == Level::Should),
        ..RunCommand::default()
    };
    command.to_string()
}

/// The route on which the entry, written as in an id, can make the point's call.
pub fn route(capabilities: &Capabilities, point: &Point, entry: &str) -> Option<Route> {
    let routes = capabilities.routes(point, &[entry.into()]).ok()?;
    routes.into_iter().find(|route| capabilities.entry_name(*route) == entry)
}
