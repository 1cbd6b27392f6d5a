//! Appends results to run.jsonl, and keeps the summary in memory up to date with it.

use super::progress::Progress;
use crate::harness::lock::lock;
use crate::harness::stop::Stop;
use crate::record::{Ending, Line, PointRecord, RunProblem, RunWriter, Shortfall, Summary};
use std::io;
use std::sync::{Arc, Mutex};

pub struct Recorder<'a> {
    /// `None` if only the summary is wanted.
    writer: Option<Mutex<RunWriter>>,
    pub progress: Arc<Progress>,
    pub stop: &'a Stop,
}

impl<'a> Recorder<'a> {
    /// The summary holds what the file has already.
    pub fn new(writer: impl Into<Option<RunWriter>>, summary: Summary, stop: &'a Stop) -> Self {
        Self { writer: writer.into().map(Mutex::new), progress: Arc::new(Progress::new(summary)), stop }
    }

    pub fn add(&self, lines: Vec<Line>) {
        let mut bytes = Vec::new();
        lines.iter().for_each(|line| RunWriter::encode(line, &mut bytes));
        self.write(|writer| writer.append(&bytes));
        lines.into_iter().for_each(|line| lock(&self.progress.state).summary.add(line));
    }

    /// It is written with the ending, so that a resumed run can cut off both.
    pub fn add_problem(&self, kind: Shortfall, message: String) {
        let (problem, problems) = (RunProblem { kind, message }, &mut lock(&self.progress.state).summary.problems);
        if !problems.contains(&problem) {
            problems.push(problem);
        }
    }

    pub fn add_points(&self, points: &[PointRecord], lines: &[u8]) {
        self.write(|writer| writer.append(lines));
        let mut state = lock(&self.progress.state);
        points.iter().for_each(|point| state.summary.add_point(point));
        if state.has_awaited() {
            self.progress.changed.notify_all();
        }
    }

    /// `earlier` is how the run had ended before it was resumed. If nothing has changed, that stands.
    pub fn finish(&self, seconds: f64, earlier: Option<(Vec<RunProblem>, Ending)>) -> Summary {
        self.write(|writer| writer.sync());
        let problems = lock(&self.progress.state).summary.problems.clone();
        let is_untouched = || self.writer.as_ref().is_some_and(|writer| lock(writer).is_untouched());
        let ending = match earlier {
            Some((same, ending)) if same == problems && is_untouched() => ending,
            earlier => {
                let ending = Ending { seconds: seconds + earlier.map_or(0.0, |(_, ending)| ending.seconds) };
                let mut bytes = Vec::new();
                let lines = problems.into_iter().map(Line::Problem).chain([Line::End(ending.clone())]);
                lines.for_each(|line| RunWriter::encode(&line, &mut bytes));
                self.write(|writer| writer.append_last(&bytes));
                ending
            }
        };
        let mut summary = std::mem::take(&mut lock(&self.progress.state).summary);
        summary.ending = Some(ending);
        summary
    }

    /// A run that cannot be recorded stops, and says so everywhere else.
    fn write(&self, action: impl FnOnce(&mut RunWriter) -> io::Result<()>) {
        let Some(mut writer) = self.writer.as_ref().map(lock) else { return };
        if let Err(error) = action(&mut writer) {
            let file = writer.path.display();
            let message = format!("cannot write {file}: {error}. Make room, and go on with --resume");
            self.add_problem(Shortfall::Incomplete, message);
            self.stop.set();
        }
    }
}
