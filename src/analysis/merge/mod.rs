//! Joins the runs of a fleet into one, says what is missing, and compares the cards.
//!
//! Each run is streamed three times: to learn what it holds, to count how the cards voted at each
//! point, and to copy it. Nothing is kept for a point of a card, only for a point of the plan or of a shard.

mod ballot;
mod layout;
mod nodes;
mod replaced;
mod set_aside;
mod source;
mod verdict;

pub use nodes::NodeList;

use crate::record::{CardComparison, Ending, Header, Host, Line, ReadError, RunProblem, RunWriter, Shortfall, Summary};
use ballot::Ballots;
use layout::MergedTargets;
use rayon::prelude::*;
use source::{Event, Source};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Lines are written in pieces of about this size.
const PIECE_BYTES: usize = 1 << 18;

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("{0}")]
    Refused(String),
    #[error("{} and {} are different shards, yet hold some of the same points", .0.display(), .1.display())]
    Overlap(PathBuf, PathBuf),
}

/// Runs that can be joined. Nothing has been written yet.
pub struct Merge {
    sources: Vec<Source>,
    layout: MergedTargets,
    /// What became of the runs that are left out, or are not compared.
    pub notes: Vec<String>,
    problems: Vec<RunProblem>,
    /// What the cards' earlier runs show: other bits, or failures that do not count.
    from_earlier: Vec<CardComparison>,
}

impl Merge {
    /// `out` is where the result will go, which a pattern such as `runs/*` may well match.
    pub fn prepare(runs: &[PathBuf], out: &Path, nodes: &[String], max_age: Duration) -> Result<Self, MergeError> {
        let out = crate::record::run_file(out).parent().and_then(|folder| folder.canonicalize().ok());
        let scanned: Vec<_> = runs.par_iter().map(|run| Source::scan(run)).collect();
        let (mut sources, mut notes, mut problems) = (Vec::<Source>::new(), Vec::new(), Vec::new());
        let mut contents = HashSet::new();
        for (run, source) in runs.iter().zip(scanned) {
            let folder = crate::record::run_file(run).parent().and_then(|folder| folder.canonicalize().ok());
            let (is_out, name) = (out.is_some() && folder == out, run.display());
            let refused = |why: &str| Err(MergeError::Refused(format!("{name} {why}")));
            match source? {
                None if is_out => {}
                None => problems
                    .push(incomplete(format!("{name} holds no run: its job never started, or was killed at once"))),
                Some(source) => match (source.header.merged.is_empty(), is_out) {
                    (false, true) => {}
                    (false, false) => return refused("is a merged run; give the runs that it was made from"),
                    (true, true) => return refused("is one of the runs to merge; give --out a folder of its own"),
                    (true, false) if contents.insert(source.content) => sources.push(source),
                    (true, false) => notes.push(format!("{name} was given twice, and counts once")),
                },
            }
        }
        for source in &sources {
            if let Some(difference) = source.header.difference(&sources[0].header) {
                let (own, first) = (source.path.display(), sources[0].path.display());
                return Err(MergeError::Refused(format!("{own} has a different plan from {first}: {difference}")));
            }
        }
        let mut from_earlier = Vec::new();
        let failed: Vec<_> = sources.par_iter().map(set_aside::failed_before).collect();
        for (place, failed) in failed.into_iter().enumerate() {
            for earlier in failed?.into_iter().filter(|earlier| contents.insert(earlier.content)) {
                match set_aside::difference(&earlier, &sources[place], max_age) {
                    Some(difference) => from_earlier.extend(set_aside::mention(&earlier, &difference)),
                    None => {
                        notes.push(format!(
                            "the earlier run {} failed with the same plan and stack, and counts too",
                            earlier.describe()
                        ));
                        sources.push(earlier);
                    }
                }
            }
        }
        from_earlier.sort_by(|one, other| one.message.cmp(&other.message));
        let absent = nodes::absent(nodes, sources.iter().flat_map(Source::hosts));
        problems.extend(absent.map(|node| incomplete(format!("the node {node} was expected, and never reported"))));

        // The result must not depend on the order of the arguments.
        sources.sort_by(|one, other| one.order().cmp(&other.order()));
        source::classify_stacks(&mut sources);
        from_earlier.extend(replaced::drop_replaced(&mut sources, &mut notes));
        let mut layout = MergedTargets::new(&sources)?;
        notes.append(&mut layout.notes);
        problems.extend(sources.iter().flat_map(Source::shortfalls).chain(layout.problems.iter().cloned()));
        problems.extend(sources.iter().filter_map(|source| source.staleness(max_age)));
        if sources.is_empty() && problems.is_empty() {
            problems.push(incomplete("there is no run to merge".into()));
        }
        Ok(Self { sources, layout, notes, problems, from_earlier })
    }

    /// The summary is by label. If the record cannot be written, it has a problem that says so.
    /// `blank` is the header if there is no run at all.
    pub fn write(self, runs: &[PathBuf], blank: Header, writer: RunWriter) -> Result<Summary, ReadError> {
        let mut ballots = Ballots::new(&self.sources);
        for (index, source) in self.sources.iter().enumerate() {
            if ballots.has_voters_in(index) {
                source.replay(|event| ballots.count(index, &event))?;
            }
        }

        let mut out = MergedRecord { writer, bytes: Vec::new(), summary: Summary::by_label() };
        out.add(Line::Run(Box::new(self.header(runs, blank))));
        self.layout.targets.iter().for_each(|target| out.add(Line::Target(Box::new(target.clone()))));
        for (index, source) in self.sources.iter().enumerate() {
            source.replay(|event| {
                ballots.review(index, &event);
                match event {
                    Event::Part { attempt, part } => {
                        let mut part = source.attempts[attempt].parts[part].clone();
                        part.target = self.layout.name(index, attempt).to_string();
                        if part.shard.is_some() || out.summary.card(&part.target) != Some(&part.card()) {
                            out.add(Line::Part(Box::new(part)));
                        }
                    }
                    Event::Point { attempt, mut point, .. } => {
                        point.target = self.layout.name(index, attempt).clone();
                        out.add(Line::Point(point));
                    }
                }
            })?;
        }
        let comparisons = ballots
            .conclude(out.summary.header.strict)
            .into_iter()
            .chain(self.layout.comparisons)
            .chain(self.from_earlier);
        comparisons.for_each(|found| out.add(Line::Comparison(Box::new(found))));
        self.problems.into_iter().for_each(|problem| out.add(Line::Problem(problem)));
        let seconds = self.sources.iter().filter_map(|source| source.ending.as_ref()).map(|ending| ending.seconds);
        out.add(Line::End(Ending { seconds: seconds.fold(0.0, |sum, more| sum + more) }));
        Ok(out.finish())
    }

    fn header(&self, runs: &[PathBuf], blank: Header) -> Header {
        let first = self.sources.iter().map(|source| &source.header).min_by_key(|header| header.started);
        let first = first.cloned().unwrap_or(blank);
        let alike = self.sources.iter().all(|source| source.header.expectations == first.expectations);
        Header {
            host: Host::this(),
            shard: None,
            expectations: first.expectations.clone().filter(|_| alike),
            merged: runs.iter().map(|run| run.display().to_string()).collect(),
            ..first
        }
    }
}

fn incomplete(message: String) -> RunProblem {
    RunProblem { kind: Shortfall::Incomplete, message }
}

/// The merged record, and the summary that mirrors it.
struct MergedRecord {
    writer: RunWriter,
    bytes: Vec<u8>,
    summary: Summary,
}

impl MergedRecord {
    fn add(&mut self, line: Line) {
        RunWriter::encode(&line, &mut self.bytes);
        self.summary.add(line);
        if self.bytes.len() >= PIECE_BYTES {
            // After a failure the last append fails too, and that is reported.
            let _ = self.writer.append(&self.bytes);
            self.bytes.clear();
        }
    }

    fn finish(mut self) -> Summary {
        if let Err(error) = self.writer.append_last(&self.bytes).and_then(|()| self.writer.sync()) {
            self.summary.problems.push(incomplete(format!("cannot write {}: {error}", self.writer.path.display())));
        }
        self.summary
    }
}
