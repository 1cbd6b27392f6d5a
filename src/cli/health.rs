//! `gemm-cts health`. Whatever could hang runs on a second thread, so that the main thread can keep the deadline.

use super::flags::{ExpectFlag, RunFlags, read_expectations};
use super::folder::{Compress, RunFolder};
use super::target::TargetArguments;
use super::values::duration;
use super::{Exit, Failure, complain, metrics, say, stop_on_signals, target_line};
use crate::harness::{Loading, Recorder, RunOptions, Stop, Target};
use crate::output::Output;
use crate::record::{Host, Outcome, Summary, known_faults};
use crate::tools::health::{self, Clock, Issue, NodeVerdict, Place, Settings};
use crate::{os, report, suite};
use std::io::Write;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

/// The time that is still allowed for printing the result if the deadline has already passed.
const TIME_TO_PRINT: Duration = Duration::from_millis(500);

const EXIT_CODES: &str = "\
Exit codes:
  0  healthy
  1  a card gave wrong values, crashed or hung
  2  bad usage, or a bad input file
  3  no verdict: a library or card is absent or broken, or the time was too short
  4  interrupted, or a file could not be written";

#[derive(clap::Args)]
#[command(
    after_help = EXIT_CODES,
    mut_arg("out", |out| out.help("A folder for run.jsonl, junit.xml and summary.json [default: write no files]")),
    mut_arg("vendor", |vendor| vendor.help(
        "The library to use: a vendor's name, a profile file, or `gpu` [default: one library for each card, or the \
         built-in CPU library on a node with no cards]"
    )),
    mut_arg("device", |device| device.help(
        "Check only this GPU, counting the visible ones from 0. A Python target also takes a framework's device, such \
         as cuda:1 [default: all]"
    ))
)]
pub struct Arguments {
    /// Finish within this time of starting, even if a card hangs
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = duration)]
    within: Duration,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    expect: ExpectFlag,
    #[command(flatten)]
    target: TargetArguments,
}

/// What the checking thread has got done.
enum Event {
    /// The file for the metrics.
    Claimed(Option<Output>),
    Decided(NodeVerdict),
    /// The run's summary, once its files are written, if --out asked for any.
    Recorded(Arc<Summary>),
    Failed(Failure),
}

#[derive(Default)]
struct Progress {
    metrics: Option<Output>,
    verdict: Option<NodeVerdict>,
    summary: Option<Arc<Summary>>,
    failure: Option<Failure>,
    /// The thread has ended, and its workers with it.
    has_ended: bool,
}

impl Progress {
    fn follow(&mut self, events: &Receiver<Event>, until: Instant) {
        while !self.has_ended {
            match events.recv_timeout(until.saturating_duration_since(Instant::now())) {
                Ok(Event::Claimed(metrics)) => self.metrics = metrics,
                Ok(Event::Decided(verdict)) => self.verdict = Some(verdict),
                Ok(Event::Recorded(summary)) => self.summary = Some(summary),
                Ok(Event::Failed(failure)) => self.failure = Some(failure),
                Err(RecvTimeoutError::Disconnected) => self.has_ended = true,
                Err(RecvTimeoutError::Timeout) => return,
            }
        }
    }

    /// Uses `cut_short` if the checking thread reached no verdict in time.
    fn verdict(&mut self, node: &str, cut_short: Vec<Issue>, is_recorded: bool) -> Result<NodeVerdict, Failure> {
        let incomplete = |message| vec![Issue { place: Place::Node, outcome: Outcome::Incomplete, message }];
        let lacks_record =
            is_recorded && self.summary.as_ref().is_none_or(|summary| summary.outcome() != Outcome::Conforms);
        let issues = match (self.failure.take(), self.verdict.take()) {
            (Some(failure), _) if failure.exit == Exit::BadInput => return Err(failure),
            (Some(failure), _) => incomplete(failure.message),
            (None, Some(verdict)) if verdict.outcome == Outcome::Conforms && lacks_record => {
                incomplete(health::UNWRITTEN.into())
            }
            (None, Some(verdict)) => return Ok(verdict),
            (None, None) if self.has_ended => incomplete("gemm-cts itself failed; please report it as a bug".into()),
            (None, None) => cut_short,
        };
        Ok(NodeVerdict::of(node, &issues).expect("there is an issue"))
    }
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let (clock, stop, loading) = (Clock::start(self.within), stop_on_signals(), Loading::default());
        let (node, is_recorded) =
            (self.flags.node.clone().unwrap_or_else(|| Host::this().name), self.flags.out.is_some());
        let (sender, events) = mpsc::channel();
        let (its_stop, its_loading) = (stop.clone(), loading.clone());
        std::thread::spawn(move || {
            if let Err(failure) = self.check(clock, &its_loading, &its_stop, &sender) {
                let _ = sender.send(Event::Failed(failure));
            }
        });

        let mut progress = Progress::default();
        while !progress.has_ended && !stop.is_set() && Instant::now() < clock.cutoff {
            progress.follow(&events, clock.cutoff.min(Instant::now() + Duration::from_millis(20)));
        }
        let cut_short = health::cut_short(&loading, &clock);
        stop.set();
        // A stop ends the workers, but not a program that discovery is waiting for.
        os::kill_children_of_threads();
        progress
            .follow(&events, clock.line_due.min(Instant::now() + (clock.line_due - clock.cutoff).max(TIME_TO_PRINT)));
        os::kill_children_of_threads();

        let verdict = progress.verdict(&node, cut_short, is_recorded)?;
        let exit = Exit::from(verdict.outcome);
        // Printing blocks if nobody reads stdout, so another thread ends the process at the deadline.
        std::thread::spawn(move || {
            std::thread::sleep(clock.end.checked_duration_since(Instant::now()).unwrap_or(TIME_TO_PRINT));
            os::exit_at_once(exit as i32)
        });
        say(verdict.line);
        metrics::write(progress.metrics, progress.summary.as_deref(), Ok(exit))
    }

    fn check(self, clock: Clock, loading: &Loading, stop: &Stop, events: &Sender<Event>) -> Result<(), Failure> {
        let RunFlags { out, force, metrics, seed, node } = self.flags;
        let suite = suite::load(&[health::SUITE.into()])?.remove(0);
        let _ = events.send(Event::Claimed(metrics.claim(force)?));
        let mut expectations = read_expectations(&self.expect.paths)?;
        let mut folder = out.map(|path| RunFolder::claim(path, force)).transpose()?;
        let (mut targets, absences) = self.target.resolve_node(loading.clone(), stop)?;
        // Hashing reads all of a library's files, which can be gigabytes.
        if (folder.is_some() || !expectations.is_empty()) && !stop.is_set() {
            Target::identify(&mut targets);
        }
        let writer = folder.as_mut().map(|folder| folder.create(Compress::default())).transpose()?;
        folder.iter().try_for_each(RunFolder::remove_reports)?;
        expectations.extend_from_slice(known_faults());
        for target in &targets {
            detail(target_line(target));
        }

        let run = RunOptions { seed: seed.unwrap_or(0), node, expectations, ..RunOptions::default() };
        let (settings, recorder) =
            (Settings { clock, run, loading, say: &detail }, Recorder::new(writer, Summary::default(), stop));
        let decided = |verdict| drop(events.send(Event::Decided(verdict)));
        let recorded = |summary: Summary| {
            let summary = Arc::new(summary);
            let written = folder.iter().try_for_each(|folder| folder.finish(&summary, None).map(drop));
            if written.is_ok() {
                let _ = events.send(Event::Recorded(summary.clone()));
            }
            explain(&summary);
            written.unwrap_or_else(|failure| complain(&failure.message));
        };
        health::run(&suite, (targets, absences), &settings, &recorder, decided, recorded);
        Ok(())
    }
}

fn explain(summary: &Summary) {
    for trial in summary.trials.iter().filter(|trial| trial.counts.findings() > 0) {
        detail(format!(
            "---- {}::{}/{} ----\n{}\n",
            trial.target,
            trial.case,
            trial.entry,
            report::findings(summary, trial, 1)
        ));
    }
    summary.problems.iter().for_each(|problem| complain(&problem.message));
}

/// Prints to stderr, since stdout carries only the one-line result.
fn detail(text: String) {
    let _ = writeln!(std::io::stderr(), "{}", crate::text::printable(&text));
}
