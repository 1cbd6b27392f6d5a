//! `gemm-cts merge`

use super::folder::{Compress, RunFolder};
use super::metrics::Metrics;
use super::values::duration;
use super::{Exit, Failure, complain, say};
use crate::analysis::merge::{Merge, NodeList};
use crate::harness::RunOptions;
use crate::output::Force;
use crate::record::{Agreement, Card, Counts, Summary};
use crate::report;
use crate::text::counted;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

/// How many failed trials are printed. The JUnit file has them all.
const MAX_FAILURES: usize = 10;
/// How many of the cards on which a trial failed are named.
const MAX_CARDS: usize = 3;

const EXIT_CODES: &str = "\
Exit codes:
  0  every run conforms
  1  a point failed, or one card differs from the others
  2  bad usage, or runs that are damaged or do not belong together
  3  some run has no verdict
  4  a shard or a required node is missing, or a run is unfinished or too old";

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// The folders of the runs to join: one for each shard or node
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// The folder for the joined run.jsonl, junit.xml and summary.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    compress: Compress,
    #[command(flatten)]
    metrics: Metrics,
    /// Exit 4 unless there is a run from each of these nodes, written as in gpu[01-04,07],cpu1
    #[arg(long, value_name = "LIST")]
    require_nodes: Vec<NodeList>,
    /// Like --require-nodes, but read the nodes from a file, in which # begins a comment
    #[arg(long, value_name = "FILE")]
    require_nodes_file: Vec<PathBuf>,
    /// Exit 4 if a run began longer ago than this, as in 12h
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "168h")]
    max_age: Duration,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        self.metrics.clone().export(self.force, |recorded| self.merge(recorded))
    }

    fn merge(mut self, recorded: &mut Option<Summary>) -> Result<Exit, Failure> {
        for file in &self.require_nodes_file {
            let unusable = |why: &dyn std::error::Error| {
                Exit::BadInput.because(format!("cannot use the list of nodes {}: {why}", file.display()))
            };
            let text = std::fs::File::open(file).and_then(|file| std::io::read_to_string(crate::text::decoded(file)));
            self.require_nodes.push(text.map_err(|why| unusable(&why))?.parse().map_err(|why| unusable(&why))?);
        }
        let nodes: Vec<_> = self.require_nodes.into_iter().flat_map(|list| list.0).collect();
        let merge = Merge::prepare(&self.runs, &self.out, &nodes, self.max_age)
            .map_err(|error| Exit::BadInput.because(error))?;
        merge.notes.iter().for_each(say);

        let mut folder = RunFolder::claim(self.out, self.force)?;
        let writer = folder.create(self.compress)?;
        folder.remove_reports()?;
        let summary = merge.write(&self.runs, RunOptions::default().header(&[]), writer)?;
        let causes = report::causes_of(&summary, &folder.path).ok();
        let exit = folder.finish(&summary, causes.as_deref());
        show(&summary);
        say(format!("recorded in {}", folder.path.display()));
        *recorded = Some(summary);
        exit
    }
}

/// Prints the first failures, one line of counts for each library and device model, and the verdict.
fn show(summary: &Summary) {
    let failed: Vec<_> = summary.trials.iter().filter(|trial| trial.counts.findings() > 0).collect();
    for trial in failed.iter().take(MAX_FAILURES) {
        let cards = report::where_failed(trial, MAX_CARDS);
        let details = report::findings(summary, trial, 1);
        say(format!("---- {}::{}/{} ----\n{cards}\n{details}\n", trial.target, trial.case, trial.entry));
    }
    if failed.len() > MAX_FAILURES {
        say(format!("{} more failed trials are in junit.xml\n", failed.len() - MAX_FAILURES));
    }

    let mut labels = BTreeMap::<_, (Vec<Counts>, BTreeSet<Card>)>::new();
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    summary.parts.iter().for_each(|part| parts.entry(&part.target).or_default().push(part.card()));
    for target in &summary.targets {
        let (counts, cards) = labels.entry(target.label()).or_default();
        counts.push(summary.counts(Some(&target.name)));
        let first = Card::new(summary.host_of(target), target.device.as_ref());
        cards.extend(parts.get(&target.name).into_iter().flatten().chain([&first]).map(Card::stable_identity));
    }
    for (label, (counts, cards)) in labels {
        let hosts: BTreeSet<_> = cards.iter().map(|card| &card.host).collect();
        let counts: Counts = counts.into_iter().sum();
        say(format!("{label}: {counts}; nodes: {}, devices: {}", hosts.len(), cards.len()));
    }
    summary.comparisons.iter().for_each(|found| say(format!("{}: {}: {}", found.label, found.kind, found.message)));
    summary.problems.iter().for_each(|problem| complain(&problem.message));
    let verdict = report::verdict_line(summary);
    say(match summary.comparisons.iter().filter(|found| found.kind == Agreement::EarlierFailure).count() {
        0 => verdict,
        earlier => format!("{verdict}; {} in the same folders failed", counted(earlier as u64, "earlier run")),
    });
}
