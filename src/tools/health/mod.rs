//! Checks every card of a node by a deadline, with a soak's verified loads.
//!
//! Each `card` climbs a `ladder` of sizes for each type, by the `clock`. What was found becomes one `line`.

mod card;
mod clock;
mod ladder;
mod line;

pub use clock::Clock;
pub use line::{Place, Trouble, Verdict};

use super::soak::{self, Station};
use crate::harness::{Absence, Loading, Recorder, RunOptions, Target, lock};
use crate::record::{Outcome, Shortfall, SkipKind, Summary};
use crate::suite::Suite;
use crate::text::counted;
use card::Card;
use std::time::{Duration, Instant};

pub const SUITE: &str = "health";
pub const UNWRITTEN: &str = "the record could not be written";
const POLL: Duration = Duration::from_millis(10);
/// A library that has been loading for this long at the cutoff has hung.
const LOADING_HUNG_AFTER: Duration = Duration::from_secs(5);

pub struct Settings<'a> {
    pub clock: Clock,
    pub run: RunOptions,
    pub loading: &'a Loading,
    pub say: &'a (dyn Fn(String) + Sync),
}

/// Gives the verdict by the cutoff, and then the summary. It returns when the workers have gone, which may be never.
pub fn run(
    suite: &Suite,
    (mut targets, absences): (Vec<Target>, Vec<Absence>),
    settings: &Settings,
    recorder: &Recorder,
    decided: impl FnOnce(Verdict),
    recorded: impl FnOnce(Summary),
) {
    let (Settings { clock, run, say, .. }, stop) = (settings, recorder.stop);
    let mut troubles = Vec::new();
    if stop.is_set() {
        // A stop makes a library that was still loading look absent.
        targets.clear();
        troubles = cut_short(settings.loading, clock);
    } else {
        let of_absence = |Absence { vendor, reason, .. }| Trouble {
            place: Place::Named(vendor),
            outcome: Outcome::Environment,
            words: reason,
        };
        troubles.extend(absences.into_iter().filter(|absence| absence.required).map(of_absence));
    }
    let memory = soak::memory_for_each(targets.len());
    let loads: Vec<_> = targets.iter().map(|target| ladder::loads(suite, target, memory)).collect();
    targets.iter_mut().zip(&loads).for_each(|(target, loads)| target.record.planned = loads.len() as u64);
    let header = run.header(std::slice::from_ref(suite));
    let node = header.host.name.clone();
    soak::begin_record(recorder, header, &targets);

    let station = |(target, loads)| Station::new(target, loads, run, clock.share(50, 0.3), recorder, *say);
    let stations: Vec<_> = targets.iter().zip(loads).map(station).collect();
    let (cards, began) = (stations.iter().map(Card::new).collect::<Vec<_>>(), Instant::now());
    std::thread::scope(|scope| {
        cards.iter().for_each(|card| drop(scope.spawn(|| card.run(clock))));
        while !cards.iter().all(Card::has_ended) && !stop.is_set() && Instant::now() < clock.cutoff {
            std::thread::sleep(POLL);
        }
        let is_unfinished = !cards.iter().all(Card::has_ended);
        let is_interrupted = is_unfinished && Instant::now() < clock.cutoff;
        if is_interrupted {
            troubles.push(unwritable(recorder).unwrap_or_else(|| interruption(clock)));
        } else if is_unfinished {
            cards.iter().for_each(Card::blame_a_hang);
        }
        troubles.extend(cards.iter().filter_map(|card| card.trouble(is_interrupted)));
        if is_unfinished {
            stop.set();
        }
        decided(Verdict::of(&node, &troubles).unwrap_or_else(|| Verdict::healthy(&node, &evidence(&cards))));

        for station in &stations {
            say(soak::progress(station, began.elapsed()));
            let untried = SkipKind::TooLarge.because("it was not needed, or there was no time for it");
            station.loads.iter().for_each(|load| station.close(load, Some(untried.clone())));
        }
        troubles.iter().for_each(|trouble| add_problem(recorder, trouble));
        recorded(recorder.finish(clock.began.elapsed().as_secs_f64(), None));
    });
}

/// The troubles of a check that was stopped before it had loaded anything. There is at least one.
pub fn cut_short(loading: &Loading, clock: &Clock) -> Vec<Trouble> {
    if Instant::now() < clock.cutoff {
        return vec![interruption(clock)];
    }
    let without_verdict = |place, words| Trouble { place, outcome: Outcome::Environment, words };
    let attempts = loading.unfinished().into_iter().map(|attempt| {
        let (vendor, waited) = (attempt.vendor, clock.cutoff.saturating_duration_since(attempt.began));
        let words = match waited.as_secs_f64() {
            seconds if waited >= LOADING_HUNG_AFTER => {
                format!("hung for {seconds:.1} s while {vendor} was being found and loaded")
            }
            seconds => format!("too little time: {vendor} was still loading after {seconds:.1} s"),
        };
        without_verdict(attempt.device.map_or(Place::Node, Place::Device), words)
    });
    let troubles: Vec<_> = attempts.collect();
    if troubles.is_empty() {
        vec![without_verdict(Place::Node, "too little time to verify anything".into())]
    } else {
        troubles
    }
}

fn interruption(clock: &Clock) -> Trouble {
    let words = format!("interrupted after {:.1} s", clock.began.elapsed().as_secs_f64());
    Trouble { place: Place::Node, outcome: Outcome::Incomplete, words }
}

/// A recorder that cannot write stops the check, as a signal does.
fn unwritable(recorder: &Recorder) -> Option<Trouble> {
    let has_failed = !lock(&recorder.progress.state).summary.problems.is_empty();
    has_failed.then(|| Trouble { place: Place::Node, outcome: Outcome::Incomplete, words: UNWRITTEN.into() })
}

fn add_problem(recorder: &Recorder, Trouble { place, outcome, words }: &Trouble) {
    let kind = match outcome {
        Outcome::Environment => Shortfall::Environment,
        Outcome::Incomplete => Shortfall::Incomplete,
        // A finding has its points.
        Outcome::Findings | Outcome::Conforms => return,
    };
    recorder.add_problem(kind, place.name().map_or(words.clone(), |name| format!("{name}: {words}")));
}

/// The types and the size are the least that any card had.
fn evidence(cards: &[Card]) -> String {
    let targets = || cards.iter().map(|card| &card.station.target.record);
    let mut vendors: Vec<_> = targets().map(|target| target.vendor.as_str()).collect();
    vendors.dedup();
    let mut devices: Vec<_> =
        targets().filter_map(|target| target.device.as_ref()).map(|device| (device.ordinal, &device.model)).collect();
    devices.sort();
    devices.dedup();
    let hardware = match devices[..] {
        [] => "the CPU".into(),
        [(ordinal, _)] => format!("device {ordinal}"),
        _ => counted(devices.len() as u64, "device"),
    };
    let states: Vec<_> = cards.iter().map(Card::state).collect();
    let types = states.iter().map(|state| state.types.len()).min().unwrap_or(0);
    let largest = states.iter().filter_map(|state| state.largest).min_by_key(|problem| problem.volume() as u64);
    let shape =
        largest.map(|problem| problem.groups[0]).map(|group| format!(", up to {}x{}x{}", group.m, group.n, group.k));
    let products = line::products(cards.iter().map(|card| card.station.totals().verified).sum());
    format!(
        "{} on {hardware}, {products} in {}{}",
        vendors.join(", "),
        counted(types as u64, "type"),
        shape.unwrap_or_default()
    )
}
