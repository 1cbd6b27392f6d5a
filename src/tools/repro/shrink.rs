//! Shrinks a fault greedily, for as long as the same entry breaks the same clause.
//!
//! A candidate that passes is cheap, while one that fails may cost a new worker. So each step
//! tries its smallest candidates first, one at a time, and stops at the first that fails.

use super::fault::{self, Fault};
use super::steps;
use crate::gemm::{Algorithms, Batching, Clause, EntryKind, Point, Predecessor};
use crate::harness::{COPIES, Halt, Job, Lane, Stop, Supervisor, Target, lock};
use crate::record::Breach;
use crate::record::split_entry;
use crate::{os, suite};
use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// How often a failure that depends on timing is given the chance to show, or made to show.
const TRIES: usize = 3;
/// The most memory and multiply-adds for extra calls, when a failure needs them to show on its own.
const PROVOKING_VOLUME: f64 = 1e10;
const PROVOKING_BYTES: f64 = (256 << 20) as f64;

pub struct Shrinker<'a> {
    pub target: &'a Target,
    pub timeout: Option<Duration>,
    pub stop: &'a Stop,
}

/// How shrinking ended.
#[derive(Clone, Debug)]
pub enum Shrunk {
    /// No step makes it smaller.
    Fully,
    OutOfTime,
    /// The fault did not show in a fresh worker, and is as it was.
    Unreproduced,
    Halted(Halt),
}

struct ShrinkSession<'a> {
    target: &'a Target,
    supervisor: &'a Mutex<Supervisor>,
    /// For the fault's own seed, and for the default one.
    lanes: [Lane<'a>; 2],
    memory: f64,
}

impl Shrinker<'_> {
    /// The budget leaves out the calls that confirm the fault before and after.
    pub fn shrink(&self, fault: &mut Fault, budget: Duration) -> Shrunk {
        let supervisor = Mutex::new(self.target.supervisor(self.timeout, self.stop));
        let lanes = [fault.seed, 0].map(|seed| Lane::new(&self.target.capabilities, &supervisor, seed));
        let memory = os::available_memory().map_or(f64::INFINITY, |bytes| bytes as f64);
        let mut session = ShrinkSession { target: self.target, supervisor: &supervisor, lanes, memory };
        session.shrink(fault, budget, self.stop).unwrap_or_else(Shrunk::Halted)
    }
}

impl ShrinkSession<'_> {
    fn shrink(&mut self, fault: &mut Fault, budget: Duration, stop: &Stop) -> Result<Shrunk, Halt> {
        let mut reproduced = self.reproduce(fault)?;
        // A run checks only some of its failures for dependence on earlier calls, so this one may really be `stateless`.
        if reproduced.is_none() && fault.breach.clause != Clause::Stateless {
            let breach = Breach { clause: Clause::Stateless, ..fault.breach.clone() };
            reproduced = self.in_fresh_worker(&Fault { breach, ..fault.clone() }, &fault.point)?;
        }
        let Some(reproduced) = reproduced else { return Ok(Shrunk::Unreproduced) };
        *fault = reproduced;
        // A suite file holds no seed, so a case that fails under the default one is worth more.
        if fault.seed != 0
            && let Some(unseeded) = self.in_fresh_worker(&Fault { seed: 0, ..fault.clone() }, &fault.point)?
        {
            *fault = unseeded;
        }
        let (start, deadline) = (fault.clone(), Instant::now() + budget);
        if !matches!(fault.breach.clause, Clause::Stateless | Clause::Repeatable) {
            let ending = self.descend(fault, false, deadline, stop)?;
            if fault.point == start.point || self.in_fresh_worker(fault, &fault.point)?.is_some() {
                return Ok(ending);
            }
            // The shrunk point failed only after earlier candidates, so start again with a fresh worker for each.
            *fault = start;
        }
        self.descend(fault, true, deadline, stop)
    }

    /// A `stateless` failure may depend on earlier points of the run, so more calls of its own are tried in their place.
    fn reproduce(&mut self, fault: &Fault) -> Result<Option<Fault>, Halt> {
        let point = &fault.point;
        let mut candidates = vec![point.clone(); TRIES];
        if fault.breach.clause == Clause::Stateless {
            let provoking = [
                Point { after: Predecessor::Nan, ..point.clone() },
                Point { rounds: point.rounds.max(4), ..point.clone() },
                Point { repeat: point.repeat.max(300), ..point.clone() },
                Point { repeat: point.repeat.max(10_000), ..point.clone() },
            ];
            let affordable = |point: &Point| {
                self.job(fault, point).is_some_and(|job| job.bytes() < PROVOKING_BYTES)
                    && fault::volume(point) < PROVOKING_VOLUME
            };
            candidates.extend(provoking.into_iter().filter(affordable));
        }
        candidates.iter().find_map(|point| self.in_fresh_worker(fault, point).transpose()).transpose()
    }

    fn descend(&mut self, fault: &mut Fault, isolated: bool, deadline: Instant, stop: &Stop) -> Result<Shrunk, Halt> {
        let fingerprint = |point: &Point| blake3::hash(format!("{point:?}").as_bytes());
        let mut tried = HashSet::from([fingerprint(&fault.point)]);
        let (mut step, mut idle) = (0, 0);
        'steps: while idle < steps::ALL.len() {
            for keys in steps::ALL[step](&fault.point) {
                if stop.is_set() {
                    return Err(Halt::Stopped);
                } else if Instant::now() >= deadline {
                    return Ok(Shrunk::OutOfTime);
                }
                let Ok(mut point) = suite::from_description(&keys) else { continue };
                // With another configuration it would be another fault.
                if let Algorithms::Named(configuration) = fault.point.algorithms {
                    if point.problem.groups.iter().any(|group| configuration.splits_past(group.k)) {
                        continue;
                    }
                    point.algorithms = fault.point.algorithms;
                }
                if !tried.insert(fingerprint(&point)) {
                    continue;
                }
                let smaller = if isolated { self.reliably(fault, &point)? } else { self.attempt(fault, &point)? };
                if let Some(smaller) = smaller {
                    (*fault, idle) = (smaller, 0);
                    continue 'steps;
                }
            }
            (step, idle) = ((step + 1) % steps::ALL.len(), idle + 1);
        }
        Ok(Shrunk::Fully)
    }

    /// Requires the failure in every try, or shrinking would end at a race that hardly ever shows.
    fn reliably(&mut self, fault: &Fault, point: &Point) -> Result<Option<Fault>, Halt> {
        for _ in 1..TRIES {
            if self.in_fresh_worker(fault, point)?.is_none() {
                return Ok(None);
            }
        }
        self.in_fresh_worker(fault, point)
    }

    /// In a fresh worker, as `run` will meet the case.
    fn in_fresh_worker(&mut self, fault: &Fault, point: &Point) -> Result<Option<Fault>, Halt> {
        lock(self.supervisor).start_again();
        self.attempt(fault, point)
    }

    /// The same fault at another point, if it shows there.
    fn attempt(&mut self, fault: &Fault, point: &Point) -> Result<Option<Fault>, Halt> {
        let Some(job) = self.job(fault, point).filter(|job| COPIES * job.bytes() <= self.memory) else {
            return Ok(None);
        };
        let seen = self.lanes[usize::from(fault.seed == 0)].observe(std::slice::from_ref(&job))?.remove(0);
        let (entry, point) = (entry_for(fault, point), seen.failing_point(point));
        let breach = seen.breaches.into_iter().find(|breach| breach.clause == fault.breach.clause);
        Ok(breach.map(|breach| Fault { entry, point, breach, seed: fault.seed }))
    }

    fn job(&self, fault: &Fault, point: &Point) -> Option<Job> {
        let route = fault::route(&self.target.capabilities, point, &entry_for(fault, point))?;
        Some(Job { point: point.clone(), routes: [route].into_iter().collect(), case: 0 })
    }
}

/// A loop that has shrunk to one product is a plain call of the same function.
fn entry_for(fault: &Fault, point: &Point) -> String {
    match split_entry(&fault.entry) {
        (name, Some(EntryKind::Loop)) if point.problem.batching == Batching::Single => {
            format!("{name}:{}", EntryKind::Plain)
        }
        _ => fault.entry.clone(),
    }
}
