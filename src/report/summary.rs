//! `summary.json`: what a run came to, for a program that does not want to read the record.

use super::terminal;
use crate::analysis::causes::Cause;
use crate::gemm::Named;
use crate::record::{Agreement, CardComparison, Outcome, RunProblem, Shard, SkipKind, Summary, TargetRecord, Verdict};
use crate::vendor::DeviceIdentity;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::BTreeMap;

/// New keys do not change it.
const VERSION: u32 = 1;

#[derive(Serialize, JsonSchema)]
struct Document<'a> {
    format: &'static str,
    version: u32,
    tool_version: &'a str,
    verdict: RunVerdict,
    exit_code: u8,
    /// The verdict as the terminal shows it. Its wording may change.
    message: String,
    node: &'a str,
    #[schemars(with = "String")]
    started: Timestamp,
    seconds: Option<f64>,
    suites: Vec<&'a str>,
    filter: Option<&'a str>,
    /// Any `--type`, `--failed` and `--for`, as they are typed.
    narrowed_by: Option<String>,
    #[schemars(with = "Option<String>")]
    shard: Option<Shard>,
    targets: Vec<Target<'a>>,
    problems: Vec<RunProblem>,
    /// How the cards of a merged run differ.
    comparisons: Vec<&'a CardComparison>,
    /// One line for each cause of the failures and warnings. Null if none were looked for.
    causes: Option<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum RunVerdict {
    Conforms,
    Findings,
    Environment,
    Incomplete,
}

#[derive(Serialize, JsonSchema)]
struct Target<'a> {
    name: &'a str,
    vendor: &'a str,
    version: Option<&'a str>,
    /// Where it began to run.
    node: &'a str,
    device: Option<&'a DeviceIdentity>,
    planned: u64,
    /// By verdict.
    points: BTreeMap<&'static str, u64>,
    /// The skipped ones, by kind.
    skips: BTreeMap<&'static str, u64>,
}

pub fn summary_schema() -> schemars::Schema {
    schemars::schema_for!(Document)
}

pub fn summary_json(summary: &Summary, causes: Option<&[Cause]>, exit_code: u8) -> String {
    let header = &summary.header;
    let (verdict, message) = match summary.outcome() {
        Outcome::Conforms if exit_code != 0 => {
            (RunVerdict::Incomplete, "no verdict: a report could not be written".into())
        }
        Outcome::Conforms => (RunVerdict::Conforms, terminal::verdict_line(summary)),
        Outcome::Findings => (RunVerdict::Findings, terminal::verdict_line(summary)),
        Outcome::Environment => (RunVerdict::Environment, terminal::verdict_line(summary)),
        Outcome::Incomplete => (RunVerdict::Incomplete, terminal::verdict_line(summary)),
    };
    let document = Document {
        format: "gemm-cts summary",
        version: VERSION,
        tool_version: &header.tool_version,
        verdict,
        exit_code,
        message,
        node: &header.host.name,
        started: header.started,
        seconds: summary.ending.as_ref().map(|ending| ending.seconds),
        suites: header.suites.iter().map(|suite| suite.name.as_str()).collect(),
        filter: header.filter.as_deref(),
        narrowed_by: header.subset_flags(),
        shard: header.shard,
        targets: summary.targets.iter().map(|record| target(summary, record)).collect(),
        problems: summary.shortfalls(),
        comparisons: summary.comparisons.iter().filter(|found| found.kind != Agreement::Agree).collect(),
        causes: causes.map(|causes| causes.iter().map(Cause::to_string).collect()),
    };
    serde_json::to_string_pretty(&document).expect("plain data serialises")
}

fn target<'a>(summary: &'a Summary, record: &'a TargetRecord) -> Target<'a> {
    let counts = summary.counts(Some(&record.name));
    Target {
        name: &record.name,
        vendor: &record.vendor,
        version: record.version.as_deref(),
        node: &summary.host_of(record).name,
        device: record.device.as_ref(),
        planned: record.planned,
        points: Verdict::ALL.iter().map(|&verdict| (verdict.name(), counts[verdict])).collect(),
        skips: SkipKind::ALL.iter().map(|&kind| (kind.name(), counts[kind])).collect(),
    }
}
