//! One of the runs to merge: what it holds, and where it falls short.

use super::incomplete;
use crate::record::{
    Card, Counts, Ending, Header, Line, Outcome, Part, PointRecord, ReadError, RunProblem, Shard, Shortfall, SkipKind,
    Summary, TargetRecord, id_hash, read_run, run_file,
};
use crate::text::counted;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;
use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Default)]
pub struct Source {
    pub path: PathBuf,
    pub header: Header,
    pub attempts: Vec<Attempt>,
    pub problems: Vec<RunProblem>,
    pub ending: Option<Ending>,
    /// Tells a copy of a run from another run.
    pub content: [u8; 32],
    /// A later run did its work again. It is kept only for its findings.
    pub replaced: bool,
    /// The number of lines when it was scanned. It may still be growing.
    lines: u64,
}

/// One target of a source.
#[derive(Default)]
pub struct Attempt {
    pub record: TargetRecord,
    /// Where its points ran, in turn. There is at least one.
    pub parts: Vec<Part>,
    /// Attempts with the same number have the same stack.
    pub stack: usize,
    pub counts: Counts,
    /// Only for a shard, whose points must be no other shard's.
    pub ids: Vec<u64>,
    /// A hash of its ids with their verdicts and outputs, which does not depend on their order.
    pub results: u64,
}

pub enum Event {
    /// The attempt's next points ran in this part.
    Part {
        attempt: usize,
        part: usize,
    },
    Point {
        attempt: usize,
        part: usize,
        point: Box<PointRecord>,
    },
}

impl Source {
    /// `None` if no run was ever recorded there.
    pub fn scan(path: &Path) -> Result<Option<Self>, ReadError> {
        let (mut source, mut summary) = (Self { path: path.into(), ..Self::default() }, Summary::default());
        let read = read_run(path, |line| {
            source.lines += 1;
            // A merged run is not merged again, and may have thousands of targets.
            if source.header.merged.is_empty() {
                source.add(&line);
                summary.add(line);
            }
        });
        match read {
            Err(ReadError::Empty { .. }) => return Ok(None),
            Err(ReadError::Unreadable { source, .. }) if source.kind() == ErrorKind::NotFound => return Ok(None),
            read => read?,
        }
        let is_explained = summary.problems.iter().any(|problem| problem.kind == Shortfall::Environment);
        let lacking = summary.counts(None)[SkipKind::NoResources];
        let starved = (lacking > 0).then(|| format!("{} lacked memory or another resource", counted(lacking, "point")));
        let untested = (summary.outcome() == Outcome::Environment).then(|| "it has no verdict of its own".into());
        let unexplained = starved.or(untested).filter(|_| !is_explained);
        (source.problems, source.ending) = (summary.problems, summary.ending);
        source.problems.extend(unexplained.map(|message| RunProblem { kind: Shortfall::Environment, message }));
        let attempts: Vec<_> = source.attempts.iter().map(|attempt| (&attempt.parts, attempt.results)).collect();
        let essence = serde_json::to_vec(&(&source.header, attempts, source.lines)).expect("plain data serialises");
        source.content = blake3::hash(&essence).into();
        Ok(Some(source))
    }

    fn add(&mut self, line: &Line) {
        match line {
            Line::Run(header) => self.header.clone_from(header),
            Line::Target(record) => {
                let (host, shard) = (self.header.host.clone(), self.header.shard);
                let parts = vec![Part { target: record.name.clone(), host, device: record.device.clone(), shard }];
                self.attempts.push(Attempt { record: (**record).clone(), parts, ..Attempt::default() });
            }
            Line::Part(part) => self.attempt(&part.target).parts.push((**part).clone()),
            Line::Point(point) => {
                let is_shard = self.shard().count > 1;
                let attempt = self.attempt(&point.target);
                attempt.counts.add_point(point);
                attempt.ids.extend(is_shard.then(|| id_hash(&point.id)));
                let result = [point.id.as_str(), point.digest.as_deref().unwrap_or_default()];
                let hash =
                    result.iter().fold(point.verdict as u64, |seed, text| xxh3_64_with_seed(text.as_bytes(), seed));
                attempt.results = attempt.results.wrapping_add(hash);
            }
            Line::Problem(_) | Line::End(_) | Line::Comparison(_) => {}
        }
    }

    fn place(&self, target: &str) -> Option<usize> {
        self.attempts.iter().position(|attempt| attempt.record.name == target)
    }

    fn attempt(&mut self, target: &str) -> &mut Attempt {
        let place = self.place(target).expect("the reader admits only the targets that it has seen");
        &mut self.attempts[place]
    }

    /// Streams the points that the scan saw.
    pub fn replay(&self, mut visit: impl FnMut(Event)) -> Result<(), ReadError> {
        let (mut parts, mut lines, mut points) = (vec![0; self.attempts.len()], 0, 0);
        read_run(&self.path, |line| {
            lines += 1;
            let (target, moved) = match &line {
                _ if lines > self.lines => return,
                Line::Target(record) => (record.name.as_str(), false),
                Line::Part(part) => (part.target.as_str(), true),
                Line::Point(point) => (&*point.target, false),
                _ => return,
            };
            let Some(attempt) = self.place(target) else { return };
            let part = (parts[attempt] + usize::from(moved)).min(self.attempts[attempt].parts.len() - 1);
            parts[attempt] = part;
            visit(match line {
                Line::Point(point) => {
                    points += 1;
                    Event::Point { attempt, part, point }
                }
                _ => Event::Part { attempt, part },
            });
        })?;
        match points == self.total(|attempt| attempt.counts.total()) {
            true => Ok(()),
            false => Err(ReadError::Unreadable {
                path: run_file(&self.path),
                source: std::io::Error::other("it changed while it was being merged"),
            }),
        }
    }

    fn total(&self, of: impl Fn(&Attempt) -> u64) -> u64 {
        self.attempts.iter().map(of).sum()
    }

    pub fn shard(&self) -> Shard {
        self.header.shard.unwrap_or(Shard::WHOLE)
    }

    pub fn hosts(&self) -> impl Iterator<Item = &str> {
        let parts = self.attempts.iter().flat_map(|attempt| &attempt.parts);
        parts.map(|part| &part.host).chain([&self.header.host]).map(|host| host.name.as_str())
    }

    pub fn order(&self) -> impl Ord {
        let card = self.attempts.first().map(Attempt::card);
        (self.header.host.name.clone(), self.shard().index, card, self.header.started, self.content)
    }

    pub fn is_finished(&self) -> bool {
        let whole = self.attempts.iter().all(|attempt| attempt.counts.total() == attempt.record.planned);
        whole && self.ending.is_some() && self.problems.is_empty()
    }

    pub fn findings(&self) -> u64 {
        self.total(|attempt| attempt.counts.findings())
    }

    pub fn describe(&self) -> String {
        let shard = self.header.shard.map(|shard| format!("shard {shard} ")).unwrap_or_default();
        format!("{shard}on {} ({})", self.header.host.name, self.path.display())
    }

    /// Its own problems, and that it is unfinished if they do not say so.
    pub fn shortfalls(&self) -> Vec<RunProblem> {
        let own = self.problems.iter().filter(|_| !self.replaced);
        let placed = |problem: &RunProblem| format!("the run {}: {}", self.describe(), problem.message);
        let mut all: Vec<_> = own.map(|problem| RunProblem { kind: problem.kind, message: placed(problem) }).collect();
        if !self.is_finished() && !self.replaced && all.is_empty() {
            let (done, planned) = (self.total(|each| each.counts.total()), self.total(|each| each.record.planned));
            all.push(incomplete(format!(
                "the run {} is unfinished, after {done} of {planned} points",
                self.describe()
            )));
        }
        all
    }

    /// In seconds. It is negative if the node's clock was ahead of this host's.
    fn age(&self) -> f64 {
        jiff::Timestamp::now().duration_since(self.header.started).as_secs_f64()
    }

    pub fn is_older_than(&self, most: Duration) -> bool {
        self.age() > most.as_secs_f64()
    }

    /// A problem if the run is too old to describe the fleet today, or is dated so far ahead that its age is unknown.
    pub fn staleness(&self, most: Duration) -> Option<RunProblem> {
        let (began, hours, age) = (self.header.started, most.as_secs_f64() / 3600.0, self.age());
        (!self.replaced && age.abs() > most.as_secs_f64()).then(|| {
            let (when, advice) = if age > 0.0 {
                ("longer ago", "")
            } else {
                ("further ahead", "; check that node's clock and this host's")
            };
            incomplete(format!(
                "the run {} began at {began:.0}, {when} than --max-age allows ({}h){advice}",
                self.describe(),
                (hours * 1e3).round() / 1e3
            ))
        })
    }
}

impl Attempt {
    /// Whether some entry point could express some point of it.
    pub fn is_runnable(&self) -> bool {
        self.counts.total() > self.counts[SkipKind::NotClaimed]
    }

    /// Where it last ran.
    pub fn card(&self) -> Card {
        self.parts[self.parts.len() - 1].card()
    }
}

pub fn classify_stacks(sources: &mut [Source]) {
    let mut stacks = Vec::<TargetRecord>::new();
    for attempt in sources.iter_mut().flat_map(|source| &mut source.attempts) {
        attempt.stack = stacks.iter().position(|known| known.stack() == attempt.record.stack()).unwrap_or_else(|| {
            stacks.push(attempt.record.clone());
            stacks.len() - 1
        });
    }
}
