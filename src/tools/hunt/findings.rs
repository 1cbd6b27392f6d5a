//! What a hunt has found: one finding for each target, entry, type and clause.

use crate::gemm::{Clause, Layout, Operand, Signature};
use crate::suite;
use crate::text::{counted, printable};
use crate::tools::repro::Fault;

pub const UNSHRUNK: &str = "it is not fully shrunk";

/// Faults that agree in these are one finding.
#[derive(PartialEq)]
struct FaultKind {
    entry: usize,
    /// As the entry point sees it: a row-major call exchanges A and B.
    signature: Signature,
    clause: Clause,
}

pub struct Finding {
    target: String,
    kind: FaultKind,
    /// The cheapest example.
    pub fault: Fault,
    points: u64,
    pub note: Option<&'static str>,
}

#[derive(Default)]
pub struct Findings {
    pub all: Vec<Finding>,
}

impl Finding {
    pub fn description(&self) -> String {
        let Self { target, fault: Fault { entry, breach, .. }, points, .. } = self;
        let count = counted(*points, "point");
        let note = self.note.map(|note| format!("; {note}")).unwrap_or_default();
        printable(&format!("{target}: {entry} breaks `{}` ({count}{note}): {}", breach.clause, breach.message))
    }
}

impl Findings {
    /// Returns whether the fault is of a new kind.
    pub fn add(&mut self, target: &str, entry: usize, fault: Fault) -> bool {
        let problem = &fault.point.problem;
        let by_rows = problem.layouts[Operand::C] == Layout::Row;
        let signature = if by_rows { problem.signature.swapped() } else { problem.signature };
        let kind = FaultKind { entry, signature, clause: fault.breach.clause };
        let Some(known) = self.all.iter_mut().find(|known| known.target == target && known.kind == kind) else {
            self.all.push(Finding { target: target.into(), kind, fault, points: 1, note: Some(UNSHRUNK) });
            return true;
        };
        known.points += 1;
        if problem.volume() < known.fault.point.problem.volume() {
            known.fault = fault;
        }
        false
    }

    pub fn on(&mut self, target: &str) -> Vec<&mut Finding> {
        self.all.iter_mut().filter(|finding| finding.target == target).collect()
    }

    pub fn to_yaml(&self) -> String {
        let case = |(index, finding): (usize, &Finding)| {
            let description = [("description".to_string(), finding.description().into())];
            let name = format!("{}-{}", finding.fault.breach.clause, index + 1);
            (name, description.into_iter().chain(finding.fault.case()).collect())
        };
        let cases: Vec<_> = self.all.iter().enumerate().map(case).collect();
        suite::to_yaml("findings", Some("What `gemm-cts hunt` found."), &cases)
    }
}
