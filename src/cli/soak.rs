//! `gemm-cts soak`

use super::flags::{RunFlags, TimeoutFlag};
use super::folder::{Compress, RunFolder, new_folder};
use super::target::TargetArguments;
use super::values::duration;
use super::{Exit, Failure, complain, say, stop_on_signals, target_line};
use crate::harness::RunOptions;
use crate::record::Summary;
use crate::tools::soak::{self, MAX_LOADS, Settings};
use crate::{report, suite};
use std::time::Duration;

#[derive(clap::Args)]
#[command(after_help = super::exit::HELP)]
pub struct Arguments {
    /// The suites whose points are repeated as the load [default: soak-gpu or soak-cpu, whichever fits the target]
    #[arg(value_name = "SUITE|FILE|DIR")]
    suites: Vec<String>,
    /// How long to keep the load running, such as 30m or 8h
    #[arg(long = "for", value_name = "TIME", default_value = "10m", value_parser = duration)]
    time: Duration,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    compress: Compress,
    /// Also fail when a `should` clause is broken, such as when the output's bits often vary between identical calls
    #[arg(long)]
    strict: bool,
    /// Stop at the first failure
    #[arg(long)]
    fail_fast: bool,
    #[command(flatten)]
    timeout: TimeoutFlag,
    #[command(flatten)]
    target: TargetArguments,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        self.flags.metrics.clone().export(self.flags.force, |recorded| self.soak(recorded))
    }

    fn soak(self, recorded: &mut Option<Summary>) -> Result<Exit, Failure> {
        let Self { time, strict, fail_fast, flags: RunFlags { out, force, seed, node, .. }, .. } = self;
        let (seed, timeout) = (seed.unwrap_or(0), self.timeout.limit);
        let built_in = self.suites.is_empty();
        let suites =
            suite::load(&if built_in { vec!["soak/soak-cpu".into(), "soak/soak-gpu".into()] } else { self.suites })?;
        let points: u64 = suites.iter().map(suite::Suite::points).sum();
        if points > MAX_LOADS {
            return Err(
                Exit::BadInput.because(format!("a soak takes at most {MAX_LOADS} points, and these are {points}"))
            );
        }
        let mut folder = RunFolder::claim(out.unwrap_or_else(new_folder), force)?;
        let stop = stop_on_signals();
        let (mut targets, absences) = self.target.resolve(&stop)?;
        if stop.is_set() {
            targets.clear();
        }

        let writer = folder.create(self.compress)?;
        folder.remove_reports()?;
        for target in &targets {
            say(target_line(target));
        }
        let run = RunOptions { seed, strict, fail_fast, timeout, node, ..RunOptions::default() };
        let settings = Settings { time, run, built_in, say: &|line| say(line) };
        let summary = soak::run(&suites, targets, &absences, &settings, writer, &stop);

        let exit = folder.finish(&summary, None);
        for trial in &summary.trials {
            let details = report::findings(&summary, trial, 3);
            if !details.is_empty() {
                say(format!("---- {}::{}/{} ----\n{details}\n", trial.target, trial.case, trial.entry));
            }
        }
        summary.problems.iter().for_each(|problem| complain(&problem.message));
        say(report::closing(&summary));
        say(format!("recorded in {}", folder.path.display()));
        *recorded = Some(summary);
        exit
    }
}
