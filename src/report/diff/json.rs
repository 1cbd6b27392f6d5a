//! A diff as JSON. The points are written as they are read, so that there may be millions.

use crate::analysis::diff::{ChangedPoint, Class, Diff, EnvironmentChange, Run, TargetDiff, Weight};
use crate::analysis::exposure::Exposure;
use crate::gemm::{Clause, Named};
use crate::record::{Outcome, RunProblem};
use jiff::Timestamp;
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;
use std::io::{self, Write};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    format: &'static str,
    version: u32,
    outcome: &'static str,
    verdict: String,
    old: Source<'a>,
    new: Source<'a>,
    exposure: &'a [Exposure],
    environment: &'a [EnvironmentChange],
    fail_on: Vec<Class>,
    problems: &'a [RunProblem],
    notes: &'a [String],
    classes: BTreeMap<Class, Weight>,
    comparisons: &'a [TargetDiff],
    points: Points<'a>,
}

#[derive(Serialize)]
struct Source<'a> {
    path: String,
    started: Timestamp,
    host: &'a str,
    plan: &'a str,
}

impl<'a> From<&'a Run> for Source<'a> {
    fn from(run: &'a Run) -> Self {
        let header = &run.summary.header;
        Self {
            path: run.path.display().to_string(),
            started: header.started,
            host: &header.host.name,
            plan: &header.plan,
        }
    }
}

#[derive(Serialize)]
struct Point<'a> {
    id: &'a str,
    target: &'a str,
    comparison: usize,
    classes: Vec<Class>,
    #[serde(skip_serializing_if = "Option::is_none")]
    clause: Option<Clause>,
    #[serde(skip_serializing_if = "Option::is_none")]
    remark: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calls: Option<u64>,
    /// Old and new, if both are finite.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<[f32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    micros: Option<[f64; 2]>,
}

impl<'a> From<&ChangedPoint<'a>> for Point<'a> {
    fn from(changed: &ChangedPoint<'a>) -> Self {
        Self {
            id: &changed.point.id,
            target: &changed.point.target,
            comparison: changed.comparison,
            classes: changed.classes.iter().collect(),
            clause: changed.classes.iter().find_map(|class| changed.clause(class)),
            remark: changed.classes.iter().find_map(|class| changed.remark(class)),
            calls: changed.point.calls,
            error: changed.errors(),
            micros: changed.times(),
        }
    }
}

struct Points<'a>(&'a Diff);

impl Serialize for Points<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (mut list, mut written) = (out.serialize_seq(None)?, Ok(()));
        let read = self.0.for_each_changed(|changed| {
            if written.is_ok() {
                written = list.serialize_element(&Point::from(&changed));
            }
        });
        written.and(read.map_err(S::Error::custom))?;
        list.end()
    }
}

pub fn write(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let mut classes: BTreeMap<_, _> = Class::ALL.iter().map(|&class| (class, Weight::default())).collect();
    classes.extend(diff.classes());
    let document = Document {
        format: "gemm-cts diff",
        version: VERSION,
        outcome: match diff.outcome() {
            Outcome::Conforms => "no-regression",
            Outcome::Findings => "regression",
            Outcome::Environment => "environment",
            Outcome::Incomplete => "incomplete",
        },
        verdict: diff.verdict(),
        old: (&diff.old).into(),
        new: (&diff.new).into(),
        exposure: &diff.exposure,
        environment: &diff.environment,
        fail_on: diff.gate.iter().collect(),
        problems: &diff.problems,
        notes: &diff.notes,
        classes,
        comparisons: &diff.comparisons,
        points: Points(diff),
    };
    serde_json::to_writer(&mut *out, &document)?;
    writeln!(out)
}
