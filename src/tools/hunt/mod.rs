//! A seeded search of the whole case space for points that break the contract.

mod findings;
mod rng;
mod space;
mod steering;

pub use findings::{Finding, Findings, UNSHRUNK};

use crate::gemm::Level;
use crate::harness::{Halt, Job, Lane, Stop, Target};
use crate::record::{Observation, SkipKind};
use crate::tools::repro::Fault;
use std::collections::HashSet;
use std::fmt;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use steering::{Candidate, Steering};

/// The seed of every point's data. It is `run`'s default, so that findings fail there as they are.
const DATA_SEED: u64 = 0;
/// A request to the worker ends once it holds this much, or this many multiply-adds.
const REQUEST_BYTES: f64 = (4 << 20) as f64;
const REQUEST_VOLUME: f64 = 1e8;

pub struct Hunt<'a> {
    pub target: &'a Target,
    pub seed: u64,
    pub strict: bool,
    pub timeout: Option<Duration>,
    pub time: Option<Duration>,
    pub points: Option<u64>,
    pub stop: &'a Stop,
}

/// What a search of one target covered.
#[derive(Default)]
pub struct HuntStats {
    points: u64,
    /// One for each point on each entry that did not decline it.
    pub results: u64,
    /// Results that broke only a `should`, which is not a finding without `--strict`.
    warnings: u64,
    /// The reason given by the first call that lacked resources.
    shortage: Option<String>,
    algorithms: HashSet<String>,
    seconds: f64,
}

impl fmt::Display for HuntStats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { points, results, seconds, .. } = self;
        let algorithms = self.algorithms.len();
        write!(f, "{points} points tried in {seconds:.1} s, {results} results, {algorithms} distinct algorithms")?;
        match self.warnings {
            0 => Ok(()),
            warnings => write!(f, "; {warnings} warnings, which --strict makes findings"),
        }
    }
}

impl Hunt<'_> {
    /// `announce` is called for each new finding. The clock only ends the search, and never steers it.
    pub fn search(
        &self,
        findings: &mut Findings,
        announce: impl Fn(&Findings, &Finding),
    ) -> (HuntStats, Result<(), Halt>) {
        let (began, capabilities) = (Instant::now(), &self.target.capabilities);
        let supervisor = Mutex::new(self.target.supervisor(self.timeout, self.stop));
        let mut lane = Lane::new(capabilities, &supervisor, DATA_SEED);
        let (mut steering, mut stats) = (Steering::new(capabilities, self.seed, self.strict), HuntStats::default());
        let mut search = || loop {
            let (jobs, candidates): (Vec<Job>, Vec<Candidate>) = steering.next_wave().into_iter().unzip();
            let mut candidates = candidates.into_iter();
            let left = self.points.map_or(u64::MAX, |points| points - stats.points);
            let mut rest = &jobs[..left.min(jobs.len() as u64) as usize];
            if rest.is_empty() {
                return Ok(());
            }
            while !rest.is_empty() {
                if self.stop.is_set() {
                    return Err(Halt::Stopped);
                } else if stats.points > 0 && self.time.is_some_and(|time| began.elapsed() >= time) {
                    return Ok(());
                }
                let request;
                (request, rest) = rest.split_at(request_length(rest));
                let mut observations = lane.observe(request)?.into_iter();
                for (job, candidate) in request.iter().zip(&mut candidates) {
                    let seen: Vec<_> = observations.by_ref().take(job.routes.len()).collect();
                    steering.learn(candidate, job, &seen);
                    self.note(job, seen, &mut stats, findings, &announce);
                }
            }
        };
        let ending = search();
        let shortage = stats.shortage.take().map(|why| Halt::Broken(format!("a call lacked resources: {why}")));
        let ending = ending.and(shortage.map_or(Ok(()), Err));
        (HuntStats { seconds: began.elapsed().as_secs_f64(), ..stats }, ending)
    }

    fn note(
        &self,
        job: &Job,
        observations: Vec<Observation>,
        stats: &mut HuntStats,
        findings: &mut Findings,
        announce: impl Fn(&Findings, &Finding),
    ) {
        stats.points += 1;
        for (&route, seen) in job.routes.iter().zip(observations) {
            stats.results += u64::from(seen.skip.is_none() || !seen.breaches.is_empty());
            let shortage = seen.skip.filter(|skip| skip.kind == SkipKind::NoResources);
            stats.shortage = stats.shortage.take().or(shortage.map(|skip| skip.reason));
            stats.algorithms.extend(seen.algorithms);
            let Some(breach) = seen.breaches.into_iter().next() else { continue };
            if !self.strict && breach.clause.level() == Level::Should {
                stats.warnings += 1;
                continue;
            }
            let entry = self.target.capabilities.entry_name(route);
            let fault = Fault { point: job.point.clone(), entry, breach, seed: DATA_SEED };
            if findings.add(&self.target.record.name, route.entry, fault) {
                announce(findings, findings.all.last().expect("one was just added"));
            }
        }
    }
}

fn request_length(jobs: &[Job]) -> usize {
    let mut share = 0.0;
    let fills_it = |job: &Job| {
        share += job.bytes() / REQUEST_BYTES + job.point.problem.volume() / REQUEST_VOLUME;
        share >= 1.0
    };
    jobs.iter().position(fills_it).map_or(jobs.len(), |last| last + 1)
}
