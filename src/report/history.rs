//! A history in words and tables.

use crate::analysis::history::{Added, KernelChange, Series, Step, StoredRun, TargetRun};
use crate::text::{counted, duration};
use std::fmt;

/// With more cases than this, the tables and the quiet cases are left out.
const MAX_IN_FULL: usize = 10;
/// A case whose time moves by less than this factor counts as quiet.
const NOTABLE_TIME: f64 = 1.25;

impl fmt::Display for Added {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = counted(self.points, "point");
        match self.new {
            0 if self.points > 0 => f.write_str("already there")?,
            new if new < self.points => write!(f, "added {new} more of its {all}")?,
            _ => write!(f, "added {all}")?,
        }
        if self.complete {
            Ok(())
        } else {
            f.write_str("; the run is incomplete, and can be added again once it is whole")
        }
    }
}

impl Step {
    fn describe_error(&self) -> Option<String> {
        if self.unbounded > 0 { Some("unbounded".into()) } else { self.error.map(|error| format!("{error:.1e}")) }
    }
}

impl Series {
    /// No point ever failed, and neither bits, kernels nor time moved.
    pub fn is_quiet(&self) -> bool {
        let mut ratios = self.steps.iter().filter_map(|step| step.time_ratio);
        self.first_failure.or(self.last_change_of_bits).or(self.last_change_of_kernels).is_none()
            && ratios.all(|ratio| ratio.max(1.0 / ratio) < NOTABLE_TIME)
    }

    /// When it first failed, when its bits last changed, and how its time and error moved: a sentence each.
    pub fn answers(&self) -> Vec<String> {
        let mut answers = self.failures();
        answers.push(match self.last_change_of_bits.map(|place| &self.steps[place]) {
            Some(step) => {
                format!("bits last changed in {}, at {}", step.label, counted(step.bits_changed, "point"))
            }
            None if self.steps.iter().any(|step| step.bits_compared > 0) => "bits never changed".into(),
            None => "bits: no point passed on two stacks with the same data".into(),
        });
        if let Some(step) = self.last_change_of_kernels.map(|place| &self.steps[place])
            && let Some(KernelChange { id, old, new }) = &step.kernel_change
        {
            let points = counted(step.kernels_changed, "point");
            answers.push(format!("kernels last changed in {}, at {points}, such as {id}: {old} → {new}", step.label));
        }
        // Ratios chain only among steps that timed some of the same points.
        let timed: Vec<_> = self.steps.iter().filter(|step| step.micros.is_some()).collect();
        for chain in timed.chunk_by(|_, next| next.time_ratio.is_some()).filter(|chain| chain.len() > 1) {
            let ratio: f64 = chain.iter().filter_map(|step| step.time_ratio).product();
            answers.push(format!("time: {ratio:.2}× from {} to {}", chain[0].label, chain[chain.len() - 1].label));
        }
        if let Some([(first, before), (last, now)]) = self.ends(Step::describe_error) {
            answers.push(format!("error: {before} in {}; {now} in {}", first.label, last.label));
        }
        answers
    }

    /// The first and the last step that have a figure, if they are two.
    fn ends(&self, figure: impl Fn(&Step) -> Option<String>) -> Option<[(&Step, String); 2]> {
        let mut known = self.steps.iter().filter_map(|step| Some((step, figure(step)?)));
        Some([known.next()?, known.next_back()?])
    }

    fn failures(&self) -> Vec<String> {
        let ran = |step: &&Step| step.skipped < step.points;
        let Some(first) = self.first_failure else {
            return vec![if self.steps.iter().any(|step| ran(&step)) { "never failed" } else { "never ran" }.into()];
        };
        let example = |step: &Step| {
            let failure = step.failure.iter();
            let kernels = failure.clone().flat_map(|failure| &failure.kernels).map(|kernels| format!(", in {kernels}"));
            failure.map(|failure| format!(": {}, at {}", failure.clause, failure.id)).chain(kernels).collect::<String>()
        };
        let before = match self.steps[..first].iter().rfind(ran) {
            Some(step) => format!("no failure in {}", step.label),
            None => "the oldest stack that ran it".into(),
        };
        let step = &self.steps[first];
        let mut answers = vec![format!("first failed in {} ({before}){}", step.label, example(step))];
        for step in self.steps[first + 1..].iter().filter(|step| step.newly_failing > 0) {
            answers.push(format!(
                "{} newly failed in {}{}",
                counted(step.newly_failing, "point"),
                step.label,
                example(step)
            ));
        }
        answers.extend(match self.fixed {
            Some(place) => Some(format!("fixed in {}", self.steps[place].label)),
            None => self
                .steps
                .iter()
                .rfind(|step| step.failing > 0)
                .map(|step| format!("not fixed: last failed in {}", step.label)),
        });
        answers
    }

    fn table(&self) -> Vec<String> {
        let figure = |value: Option<String>| value.unwrap_or_else(|| "-".into());
        let row = |step: &Step| {
            [
                step.label.clone(),
                step.points.to_string(),
                step.failing.to_string(),
                step.warning.to_string(),
                step.skipped.to_string(),
                figure((step.bits_compared > 0).then(|| step.bits_changed.to_string())),
                figure(step.describe_error()),
                figure(step.micros.map(duration)),
                figure(step.time_ratio.map(|ratio| format!("{ratio:.2}×"))),
            ]
        };
        let heads = ["stack", "points", "failing", "warning", "skipped", "bits changed", "error", "time", "change"];
        table(heads, self.steps.iter().map(row))
    }
}

fn table<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Vec<String> {
    let rows: Vec<_> = [heads.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().fold(0, |most, row| most.max(row[column].chars().count())));
    let line = |row: &[String; N]| {
        let cells =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.chars().count())));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_string()
    };
    rows.iter().map(line).collect()
}

pub fn describe_series(all: &[Series]) -> String {
    let in_full = all.len() <= MAX_IN_FULL;
    let describe = |series: &Series| {
        let table = in_full.then(|| [String::new()].into_iter().chain(series.table())).into_iter().flatten();
        let lines = series
            .answers()
            .into_iter()
            .chain(table)
            .map(|line| format!("\n  {line}").trim_end_matches(' ').to_string());
        format!("{}: {}{}", series.target, series.case, lines.collect::<String>())
    };
    let mut parts: Vec<_> = all.iter().filter(|series| in_full || !series.is_quiet()).map(describe).collect();
    if !in_full {
        let quiet = counted((all.len() - parts.len()) as u64, "case");
        parts.push(format!("{quiet} never failed, and kept bits and time. Name fewer cases to see their tables."));
    }
    parts.join("\n\n")
}

/// The runs that a pruning removes.
pub fn describe_removed(runs: &[StoredRun]) -> String {
    let row = |run: &StoredRun| {
        [run.started.strftime("%F %R").to_string(), run.points.to_string(), run.failing.to_string(), run.path.clone()]
    };
    table(["started (UTC)", "points", "failing", "run"], runs.iter().map(row)).join("\n")
}

pub fn describe_entries(entries: &[TargetRun]) -> String {
    let row = |entry: &TargetRun| {
        [
            entry.target.clone(),
            entry.label.clone(),
            entry.started.strftime("%F %R").to_string(),
            entry.host.clone(),
            format!("{}{}", entry.points, if entry.complete { "" } else { " (incomplete)" }),
            entry.failing.to_string(),
            entry.path.clone(),
        ]
    };
    table(["target", "stack", "started (UTC)", "host", "points", "failing", "run"], entries.iter().map(row)).join("\n")
}
