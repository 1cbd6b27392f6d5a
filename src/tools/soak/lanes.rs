//! Keeps one target busy for a soak. Its loads take turns, each turn with new data. On a device several are under way
//! at once, so that it works on one while the host makes or checks another.

use super::load::Load;
use super::results::Inputs;
use super::runner::LoadRunner;
use crate::harness::{Halt, Repeater, Supervisor, Target};
use crate::record::{Shortfall, SkipKind};
use crate::vendor::Route;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

const DEVICE_LANES: usize = 3;
const LONGEST_TURN: Duration = Duration::from_secs(30);

pub fn count(target: &Target) -> usize {
    // A CPU library and the oracle share their cores, so nothing is gained by overlapping them.
    if target.record.device.is_some() { DEVICE_LANES } else { 1 }
}

struct Lanes<'a> {
    runner: &'a LoadRunner<'a>,
    loads: Vec<(&'a Load, Route)>,
    supervisor: Mutex<Supervisor>,
    time: Duration,
    deadline: Instant,
    turns: AtomicUsize,
}

pub fn run(runner: &LoadRunner, began: Instant, time: Duration) {
    let (name, recorder, mut loads) = (&runner.target.record.name, runner.recorder, Vec::new());
    for load in &runner.loads {
        match load.route {
            Ok(route) => loads.push((load, route)),
            Err(why) => runner.close(load, Some(SkipKind::NotClaimed.because(why))),
        }
    }
    let supervisor = Mutex::new(runner.supervisor());
    let lanes = Lanes { runner, loads, supervisor, time, deadline: began + time, turns: AtomicUsize::new(0) };
    std::thread::scope(|scope| {
        for _ in 0..count(runner.target) {
            scope.spawn(|| {
                if let Err(Halt::Broken(why)) = lanes.lane() {
                    recorder.add_problem(Shortfall::Environment, format!("{name}: {why}"));
                }
            });
        }
    });
    runner.loads.iter().for_each(|load| runner.close(load, None));
    // A device that was never loaded must not pass on the strength of another.
    if runner.totals().verified == 0 && !recorder.stop.is_set() {
        recorder.add_problem(Shortfall::Environment, format!("{name}: no output could be verified"));
    }
}

impl Lanes<'_> {
    fn lane(&self) -> Result<(), Halt> {
        let (Self { runner, loads, .. }, stop) = (self, self.runner.recorder.stop);
        let mut repeater = Repeater::new(&runner.target.capabilities, &self.supervisor);
        let share = self.time.mul_f64(count(runner.target) as f64 / loads.len().max(1) as f64);
        while !stop.is_set() && loads.iter().any(|(load, _)| load.results().is_some()) {
            let turn = self.turns.fetch_add(1, Relaxed);
            let (round, (load, route)) = (turn / loads.len(), loads[turn % loads.len()]);
            // Every load has one turn, however short the soak.
            if round > 0 && Instant::now() >= self.deadline {
                break;
            }
            if load.results().is_some() {
                let until = self.deadline.min(Instant::now() + share.min(LONGEST_TURN));
                let unrepeatable = || load.results().as_ref().map(|results| results.unrepeatable);
                let before = unrepeatable();
                runner.turn(&mut repeater, load, route, round, until, Inputs::Own)?;
                if unrepeatable() > before && !stop.is_set() {
                    runner.turn(&mut repeater, load, route, round, Instant::now() + LONGEST_TURN, Inputs::Control)?;
                }
            }
        }
        Ok(())
    }
}
