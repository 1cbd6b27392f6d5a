//! Chooses the next points: fresh draws, variations on those that reached a new algorithm, and
//! bisections that close in on the sizes at which the library changes algorithm.

use super::rng::Rng;
use super::space::{Space, WaveKind};
use crate::harness::Job;
use crate::record::Observation;
use crate::suite::Description;
use crate::vendor::Capabilities;
use std::collections::{HashSet, VecDeque};

/// Points chosen before any of their results is known.
const WAVE: usize = 128;
/// After this many draws for each point of a wave, the library is assumed not to support this kind of wave.
const DRAWS_PER_POINT: usize = 30;
/// In each cycle of this many waves, one sets threads and one sets the floating-point state. Each costs a new worker.
const CYCLE: u64 = 24;
const MAX_PARENTS: usize = 4096;
const MAX_BISECTIONS: usize = 256;
const SIZES: [&str; 3] = ["m", "n", "k"];

/// A size, and the algorithm that the library chose first at it.
type Endpoint = (u64, String);

/// Two points that differ in one size and in their algorithm.
struct Bisection {
    keys: Description,
    size: &'static str,
    ends: [Endpoint; 2],
}

/// Where a point came from, for when its result is known.
pub struct Candidate {
    keys: Description,
    /// The size in which it differs from these points.
    neighbours: Option<(&'static str, Vec<Endpoint>)>,
}

pub struct Steering<'a> {
    space: Space<'a>,
    rng: Rng,
    waves: u64,
    state: WaveKind,
    /// Each case's types with each algorithm that has run on them.
    seen: HashSet<(usize, String)>,
    /// Points that reached a new algorithm, with their first one.
    parents: Vec<(Description, String)>,
    bisections: VecDeque<Bisection>,
}

impl<'a> Steering<'a> {
    pub fn new(capabilities: &'a Capabilities, seed: u64, strict: bool) -> Self {
        Self {
            space: Space::new(capabilities, strict),
            rng: Rng(seed),
            waves: 0,
            state: WaveKind::Plain,
            seen: HashSet::new(),
            parents: Vec::new(),
            bisections: VecDeque::new(),
        }
    }

    /// Jobs that can share a worker. There are none only if the library can take no point at all.
    pub fn next_wave(&mut self) -> Vec<(Job, Candidate)> {
        self.waves += 1;
        let wanted = match self.waves % CYCLE {
            7 => WaveKind::Threads,
            8 => WaveKind::FloatState,
            _ => WaveKind::Plain,
        };
        let wave = self.wave(wanted);
        if wave.is_empty() { self.wave(WaveKind::Plain) } else { wave }
    }

    fn wave(&mut self, state: WaveKind) -> Vec<(Job, Candidate)> {
        self.state = state;
        let mut wave = Vec::with_capacity(WAVE);
        for draws in 1.. {
            let candidate = self.candidate();
            wave.extend(self.space.job(&candidate.keys).map(|job| (job, candidate)));
            if wave.len() == WAVE || draws > (wave.len() + 8) * DRAWS_PER_POINT {
                break;
            }
        }
        wave
    }

    fn candidate(&mut self) -> Candidate {
        let steered = match self.rng.below(8) {
            _ if self.state != WaveKind::Plain => None,
            0 => self.bisections.pop_front().map(Bisection::middle),
            1..4 if !self.parents.is_empty() => Some(self.vary()),
            _ => None,
        };
        steered.unwrap_or_else(|| Candidate { keys: self.space.draw(&mut self.rng, self.state), neighbours: None })
    }

    fn vary(&mut self) -> Candidate {
        let ((mut keys, algorithm), size) = (self.rng.pick(&self.parents), self.rng.pick(&SIZES));
        if let Some(old) = keys.get(size).and_then(|old| old.as_u64()).filter(|_| !self.rng.one_in(3)) {
            let new = match self.rng.below(3) {
                0 => old.saturating_add_signed(self.rng.pick(&[-8, -1, 1, 8])),
                1 => old + 128 * self.rng.size(1, 16),
                _ => self.rng.size((old / 4).max(1), old * 4 + 4),
            };
            keys[size] = new.into();
            return Candidate { keys, neighbours: Some((size, vec![(old, algorithm)])) };
        }
        // Otherwise it takes about a third of its other keys from a fresh draw.
        let other = self.space.draw(&mut self.rng, WaveKind::Plain);
        let is_shape = |key: &str| SIZES.contains(&key) || ["type", "groups"].contains(&key);
        keys.retain(|key, _| is_shape(key) || !self.rng.one_in(3));
        keys.extend(other.into_iter().filter(|(key, _)| !is_shape(key) && self.rng.one_in(3)));
        Candidate { keys, neighbours: None }
    }

    /// Notes the algorithms that the job ran, to steer later waves.
    pub fn learn(&mut self, Candidate { keys, neighbours }: Candidate, job: &Job, observations: &[Observation]) {
        let mut algorithms = observations.iter().flat_map(|seen| &seen.algorithms).peekable();
        let Some(&first) = algorithms.peek().filter(|_| self.state == WaveKind::Plain) else { return };
        if let Some((size, endpoints)) = neighbours {
            let here = (keys[size].as_u64().unwrap_or(0), first.clone());
            for there in endpoints.into_iter().filter(|there| there.1 != here.1 && there.0.abs_diff(here.0) > 1) {
                if self.bisections.len() == MAX_BISECTIONS {
                    self.bisections.pop_back();
                }
                // The newest first, so that a search under way reaches its boundary.
                self.bisections.push_front(Bisection { keys: keys.clone(), size, ends: [here.clone(), there] });
            }
        }
        if algorithms.filter(|name| self.seen.insert((job.case, name.to_string()))).count() > 0 {
            if self.parents.len() == MAX_PARENTS {
                self.parents.swap_remove(self.rng.below(MAX_PARENTS as u64) as usize);
            }
            self.parents.push((keys, first.clone()));
        }
    }
}

impl Bisection {
    /// While the ends are far apart it keeps the lower one's alignment, which also affects the library's choice.
    fn middle(mut self) -> Candidate {
        let [low, high] = [self.ends[0].0.min(self.ends[1].0), self.ends[0].0.max(self.ends[1].0)];
        let half = (high - low) / 2;
        self.keys[self.size] = (low + if half >= 16 { half - half % 16 } else { half }).into();
        Candidate { keys: self.keys, neighbours: Some((self.size, self.ends.into())) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bisection_reaches_both_sides_of_a_change_of_algorithm() {
        let profile = crate::vendor::load("cublaslt").unwrap();
        let capabilities = Capabilities::new(profile, &[true; 2], 64, false);
        let (mut steering, mut depths) = (Steering::new(&capabilities, 0, false), HashSet::new());
        for _ in 0..40 {
            for (job, candidate) in steering.next_wave() {
                let k = job.point.problem.groups[0].k;
                depths.insert(k);
                let seen = Observation { algorithms: vec![(k < 1234).to_string()], ..Observation::default() };
                steering.learn(candidate, &job, &[seen]);
            }
        }
        assert!(depths.contains(&1233) && depths.contains(&1234));
    }
}
