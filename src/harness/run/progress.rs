//! The run so far. The engine runs ahead on its own threads; each trial only waits for its points, and shows progress
//! meanwhile.

use crate::harness::lock::lock;
use crate::harness::plan::PlannedTrial;
use crate::record::{Counts, PointRecord, Summary, Verdict};
use crate::text::{printable, time_left};
use crate::{output, report};
use libtest_mimic::{Completion, Failed};
use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Failed trials after this many are shown without their points; the causes sum them up.
const MAX_DETAILED: usize = 10;
/// libtest-mimic prints a heading, an empty line, and the name once more.
const LINES_AROUND_A_FAILURE: usize = 3;

/// Some or all of one target's trials.
#[derive(Clone)]
pub struct TargetTrials {
    pub target: Arc<str>,
    pub label: String,
    pub trials: Vec<PlannedTrial>,
}

pub struct Progress {
    pub state: Mutex<State>,
    pub changed: Condvar,
}

pub struct State {
    pub summary: Summary,
    finished: bool,
    /// The targets that will get no more points.
    ended: HashSet<String>,
    /// The trial being shown, with its target.
    awaited: Option<(Arc<str>, PlannedTrial)>,
    planned: Vec<TargetTrials>,
    /// The estimated cost of the points that had no result when the calls began.
    work: f64,
    began: Instant,
    last_shown: Instant,
    failed: usize,
}

impl State {
    /// Whether the trial being shown has all the points that it will get.
    pub fn has_awaited(&self) -> bool {
        self.awaited.as_ref().is_some_and(|(target, planned)| {
            let trial = self.summary.trial(target, &planned.case, &planned.entry);
            self.finished
                || self.ended.contains(&**target)
                || trial.is_some_and(|trial| trial.counts.total() >= planned.points)
        })
    }

    fn work_left(&self) -> f64 {
        let of_trial = |target, planned: &PlannedTrial| {
            let done =
                self.summary.trial(target, &planned.case, &planned.entry).map_or(0, |trial| trial.counts.total());
            planned.cost * planned.points.saturating_sub(done) as f64 / planned.points as f64
        };
        self.planned.iter().flat_map(|own| own.trials.iter().map(|planned| of_trial(&own.target, planned))).sum()
    }

    /// Points differ a millionfold in their cost, so the time left goes by the estimated cost and not by the count.
    fn describe(&self) -> String {
        let (seconds, work_left) = (self.began.elapsed().as_secs_f64(), self.work_left());
        let at_this_pace = (work_left < 0.99 * self.work).then(|| seconds * work_left / (self.work - work_left));
        let until_limit = self.summary.header.time_limit.map(|limit| limit - seconds);
        let left = at_this_pace.into_iter().chain(until_limit).reduce(f64::min);
        let left = left.map(|left| format!(", {}", time_left(left))).unwrap_or_default();
        format!("[{} of {} points, {seconds:.0} s{left}]", self.summary.counts(None).total(), self.summary.planned())
    }
}

impl Progress {
    /// The summary holds what a resumed run has already.
    pub fn new(summary: Summary) -> Self {
        let (ended, now) = (HashSet::new(), Instant::now());
        let state = State {
            summary,
            finished: false,
            ended,
            awaited: None,
            planned: Vec::new(),
            work: 0.0,
            began: now,
            last_shown: now,
            failed: 0,
        };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Before the calls begin.
    pub fn expect(&self, planned: Vec<TargetTrials>) {
        let mut state = lock(&self.state);
        state.planned = planned;
        state.work = state.work_left();
    }

    pub fn finish_target(&self, name: &str) {
        lock(&self.state).ended.insert(name.into());
        self.changed.notify_all();
    }

    /// Releases the waiting trials when the engine ends, even by a panic.
    pub fn finish_on_drop(&self) -> impl Drop {
        struct Finish<'a>(&'a Progress);
        impl Drop for Finish<'_> {
            fn drop(&mut self) {
                lock(&self.0.state).finished = true;
                self.0.changed.notify_all();
            }
        }
        Finish(self)
    }

    /// Waits for the points of these trials, and gives their result as one. With `shows_points`, a failure has its
    /// first failed points. An unexpected pass is always shown, since no cause will name it.
    pub(super) fn result(&self, shown: &[TargetTrials], shows_points: bool) -> Result<Completion, Failed> {
        let each = || {
            shown.iter().flat_map(|TargetTrials { target, trials, .. }| trials.iter().map(move |trial| (target, trial)))
        };
        each().for_each(|(target, planned)| self.wait_for(target, planned));

        let state = &mut *lock(&self.state);
        if std::io::stdout().is_terminal() && std::io::stderr().is_terminal() {
            let _ = write!(std::io::stderr(), "\x1b[K");
        }
        let summary = &state.summary;
        let trials: Vec<_> =
            each().filter_map(|(target, planned)| summary.trial(target, &planned.case, &planned.entry)).collect();
        let counts: Counts = trials.iter().map(|trial| trial.counts).sum();
        if counts.findings() > 0 {
            let is_shown =
                |point: &&PointRecord| point.verdict == Verdict::Fixed || (shows_points && point.verdict.is_finding());
            let points = trials.iter().flat_map(|trial| &trial.examples).filter(is_shown);
            let most = if state.failed < MAX_DETAILED { 1 + usize::from(shows_points) } else { 0 };
            let message = report::counts_and_points(summary, counts, points.take(most));
            state.failed += 1;
            output::count_lines(message.lines().count() + LINES_AROUND_A_FAILURE);
            return Err(printable(&message).into());
        }
        let is_finished = counts.total() >= each().map(|(_, planned)| planned.points).sum();
        let mut reasons = trials.iter().map(|trial| report::why_skipped(trial));
        Ok(match reasons.next() {
            None => Completion::ignored_with("not run"),
            _ if !is_finished && summary.header.time_limit.is_none() => Completion::ignored_with("not finished"),
            Some(Some(reason)) if reasons.all(|other| other.is_some()) => Completion::ignored_with(printable(&reason)),
            Some(_) => Completion::Completed,
        })
    }

    fn wait_for(&self, target: &Arc<str>, planned: &PlannedTrial) {
        let mut state = lock(&self.state);
        state.awaited = Some((target.clone(), planned.clone()));
        if state.has_awaited() {
            return;
        }
        let live = std::io::stdout().is_terminal() && std::io::stderr().is_terminal();
        let pause = Duration::from_millis(if live { 250 } else { 15_000 });
        while !state.has_awaited() {
            state =
                self.changed.wait_timeout(state, Duration::from_millis(250)).unwrap_or_else(PoisonError::into_inner).0;
            if state.last_shown.elapsed() >= pause && state.began.elapsed().as_secs() >= 1 {
                state.last_shown = Instant::now();
                let text = state.describe();
                // On a terminal the text follows the line that libtest-mimic has begun, without wrapping.
                let _ = if live {
                    write!(std::io::stderr(), "\x1b7\x1b[?7l {text}\x1b[K\x1b[?7h\x1b8")
                } else {
                    writeln!(std::io::stderr(), "{text}")
                };
            }
        }
    }
}
