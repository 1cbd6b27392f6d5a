//! `gemm-cts history`

use super::values::named;
use super::{Exit, Failure, complain, say};
use crate::analysis::history::{History, HistoryError, Order, Pruning, Query, Retention};
use crate::record::Summary;
use crate::report;
use crate::text::counted;
use jiff::Timestamp;
use serde_json::json;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Of what `--json` prints.
const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    /// The SQLite file that stores the history
    #[arg(long, global = true, value_name = "FILE", default_value = "results/history.sqlite")]
    db: PathBuf,
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add runs, in any order. Adding a run again changes nothing
    Add {
        /// The folder of a run
        #[arg(required = true, value_name = "RUN")]
        runs: Vec<PathBuf>,
    },
    /// Show the version at which a case first failed or its output bits last changed, and how its time and error moved
    Show {
        /// Show only the points whose id contains this text [default: all]
        #[arg(value_name = "TEXT")]
        filter: Option<String>,
        #[command(flatten)]
        selecting: Selecting,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List the runs, by target and version
    List {
        #[command(flatten)]
        selecting: Selecting,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List old runs, and with --yes remove them
    #[command(group(clap::ArgGroup::new("rule").required(true).multiple(true)))]
    Prune {
        /// Keep the newest N complete runs of each target on each host
        #[arg(long, value_name = "N", group = "rule", value_parser = clap::value_parser!(u64).range(1..))]
        keep: Option<u64>,
        /// Remove only runs that began before this day in UTC, as in 2026-01-31
        #[arg(long, value_name = "DATE", group = "rule", value_parser = start_of_day)]
        before: Option<Timestamp>,
        /// Really remove the runs. Without this they are only listed
        #[arg(long)]
        yes: bool,
    },
}

fn start_of_day(text: &str) -> Result<Timestamp, &'static str> {
    let start = format!("{text}T00:00:00Z").parse().map_err(|_| "expected a date, such as 2026-01-31")?;
    if start > Timestamp::now() { Err("that day is in the future") } else { Ok(start) }
}

/// Which stacks of a history, and in what order.
#[derive(clap::Args)]
pub struct Selecting {
    /// Show only the targets whose vendor and device model contain this text
    #[arg(long, visible_alias = "vendor", value_name = "TEXT")]
    target: Option<String>,
    /// Order the runs by the library's version or by the driver's
    #[arg(long, value_name = "VERSION", value_parser = named::<Order>(), default_value = "library")]
    by: Order,
}

impl Selecting {
    pub fn query(&self, filter: Option<String>) -> Query {
        Query { filter: filter.unwrap_or_default(), target: self.target.clone().unwrap_or_default(), order: self.by }
    }
}

impl From<HistoryError> for Failure {
    fn from(error: HistoryError) -> Self {
        Exit::BadInput.because(error)
    }
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        match self.action {
            Action::Add { runs } => return add(&self.db, &runs),
            Action::Prune { keep, before, yes } => prune(&self.db, Retention { newest: keep, since: before }, yes)?,
            Action::Show { filter, selecting, json } => {
                let query = selecting.query(filter);
                let series = History::open(&self.db)?.series(&query)?;
                if series.is_empty() {
                    let Query { filter, target, .. } = query;
                    let place = if target.is_empty() { target } else { format!(" on a target that holds `{target}`") };
                    return Err(
                        Exit::Environment.because(format!("no id in {} holds `{filter}`{place}", self.db.display()))
                    );
                }
                if json { print_json("series", &series) } else { say(report::describe_series(&series)) }
            }
            Action::List { selecting, json } => {
                let entries = History::open(&self.db)?.entries(&selecting.query(None))?;
                if json { print_json("runs", &entries) } else { say(report::describe_entries(&entries)) }
            }
        }
        Ok(Exit::Success)
    }
}

/// A bad run does not keep the others out.
fn add(file: &Path, runs: &[PathBuf]) -> Result<Exit, Failure> {
    let mut exit = Exit::Success;
    for run in runs {
        let summary = Summary::read(run).map_err(HistoryError::from);
        match summary.and_then(|summary| History::create(file)?.add(run, &summary)) {
            Ok(added) => say(format!("{}: {added}", run.display())),
            Err(error @ HistoryError::Run(_)) => {
                complain(&error.to_string());
                exit = Exit::BadInput;
            }
            Err(error) if error.is_unwritable() => return Err(Exit::Incomplete.because(error)),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(exit)
}

fn prune(file: &Path, retention: Retention, is_confirmed: bool) -> Result<(), Failure> {
    let failure =
        |error: HistoryError| if error.is_unwritable() { Exit::Incomplete.because(error) } else { error.into() };
    let mut history = History::open(file)?;
    let Pruning { removed, kept } =
        if is_confirmed { history.prune(retention).map_err(failure)? } else { history.plan_pruning(retention)? };
    let (gone, kept) = (counted(removed.len() as u64, "run"), counted(kept, "run"));
    say(match (report::describe_removed(&removed), is_confirmed) {
        _ if removed.is_empty() => format!("there is nothing to remove; the history has {kept}"),
        (table, true) => format!("{table}\nremoved {gone}, and kept {kept}"),
        (table, false) => format!("{table}\nthis would remove {gone}, and keep {kept}. Give --yes to do it"),
    });
    if is_confirmed {
        history.shrink().map_err(|error| Exit::Incomplete.because(format!("cannot make the file smaller: {error}")))?;
    }
    Ok(())
}

fn print_json(key: &str, items: &impl serde::Serialize) {
    let document = json!({"format": "gemm-cts history", "version": JSON_VERSION, key: items});
    let _ = writeln!(crate::output::Stdout, "{document:#}");
}
