//! Tells a change of speed from noise.
//!
//! A run's own quartiles miss what drifts between runs. So whatever `bench` saw of the host's
//! interference is first taken off, and the rest must pass a floor. Where it saw none, as of a
//! device's own time, the points' scatter can raise that floor.

use crate::record::Timing;

/// The least noise assumed of a time that depends on the host, and of one that a device alone decides.
const HOST_FLOOR: f64 = 0.25;
const DEVICE_FLOOR: f64 = 0.10;
/// The most that is put down to scatter, so that points that truly moved cannot hide each other.
const CEILING: f64 = 0.5;
/// Fewer points say nothing of their scatter.
const LEAST_FOR_SCATTER: usize = 10;

#[derive(Clone, Copy)]
pub struct NoiseModel {
    /// The fraction by which a time may change without being reported.
    pub noise: f64,
    /// The same, for a call whose time depends on the host, and was taken with its interference.
    host_noise: f64,
    /// Where the processors differ: the time of a fixed piece of work on the new host, over that on the old.
    hardware: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Speed {
    Slower,
    Faster,
    Same,
    /// It took longer, but the host was disturbed enough to explain that.
    Excused,
}

impl NoiseModel {
    /// `pairs` are old and new. `noise` replaces the estimate.
    pub fn new(pairs: &[[&Timing; 2]], on_device: bool, same_processor: bool, noise: Option<f64>) -> Self {
        let best = |side: usize| pairs.iter().filter_map(|pair| Some(pair[side].host?.yardstick[0])).reduce(f64::min);
        let hardware = best(1).zip(best(0)).filter(|_| !same_processor).map_or(1.0, |(new, old)| new / old);
        // Where the interference was measured, scatter is more likely the library's own unevenness.
        let unmeasured: Vec<_> = pairs.iter().filter(|[old, new]| old.host.and(new.host).is_none()).copied().collect();
        let estimate = scatter(&unmeasured).clamp(if on_device { DEVICE_FLOOR } else { HOST_FLOOR }, CEILING);
        Self { noise: noise.unwrap_or(estimate), host_noise: noise.unwrap_or(HOST_FLOOR), hardware }
    }

    pub fn speed(self, old: &Timing, new: &Timing) -> Speed {
        let is_measured = old.host.and(new.host).is_some();
        let limit = 1.0 + if is_measured { self.host_noise } else { self.noise };
        // Disturbances only ever add time, so the fastest sample is the steadiest figure.
        let exceeds = |slow: &Timing, fast: &Timing| {
            let is_apart = is_measured || slow.quartiles[0] > fast.quartiles[1];
            is_apart && slow.fastest > fast.fastest * limit && slow.median > fast.median * limit
        };
        // A neighbour that comes and goes within a sample escapes the yardstick, but spreads the samples.
        let widened = |slow: &Timing| {
            let spread = if is_measured { slow.quartiles[1] / slow.fastest - 1.0 } else { 0.0 };
            (limit + spread).min(1.0 + CEILING).max(limit)
        };
        match () {
            () if exceeds(new, old) && at_least(new, old, self.hardware) > old.fastest * widened(new) => Speed::Slower,
            () if exceeds(new, old) => Speed::Excused,
            () if exceeds(old, new) && at_least(old, new, 1.0 / self.hardware) > new.fastest * widened(old) => {
                Speed::Faster
            }
            () => Speed::Same,
        }
    }
}

/// The shortest time that a call could have taken, had its host been as idle as the other run's was at best.
fn at_least(own: &Timing, other: &Timing, hardware: f64) -> f64 {
    let Some(host) = own.host else { return own.fastest };
    let slowed = other.host.map_or(1.0, |calm| host.yardstick[1] / calm.yardstick[0] / hardware);
    host.without_waits / slowed.max(1.0)
}

/// How far the most unlucky point may be from the others, going by the two fifths that lie closest together.
fn scatter(pairs: &[[&Timing; 2]]) -> f64 {
    if pairs.len() < LEAST_FOR_SCATTER {
        return 0.0;
    }
    let mut logs: Vec<f64> = pairs.iter().map(|[old, new]| (new.fastest / old.fastest).ln()).collect();
    logs.sort_by(f64::total_cmp);
    // Two fifths of a normal distribution span about one standard deviation.
    let spans = logs.windows(logs.len() * 2 / 5 + 1).map(|window| window[window.len() - 1] - window[0]);
    // The largest of n normal deviates is near √(2 ln n), and timings have heavier tails.
    let reach = 2.0 + (2.0 * (pairs.len() as f64).ln()).sqrt();
    (reach * spans.fold(f64::INFINITY, f64::min)).exp_m1()
}

/// New over old.
pub fn ratio(old: &Timing, new: &Timing) -> f64 {
    new.median / old.median
}
