//! The points of a suite as loads for one target, each on the first entry point that can express it.

use super::results::LoadResults;
use crate::gemm::{BufferLayout, Data, DataKind, Epilogue, Operand, Point, Scalar};
use crate::harness::{COPIES, lock};
use crate::oracle::Round;
use crate::os;
use crate::suite::Suite;
use crate::vendor::{Capabilities, Route};
use std::sync::{Arc, Mutex, MutexGuard};

/// Enough calls that two outputs agree even if another is corrupt.
pub const FEWEST_CALLS: usize = 4;
const MAX_CALLS: usize = 4096;
/// The inputs cross a device's bus again for every burst of calls, so its bursts must be long.
const DEVICE_OUTPUT_BYTES: f64 = (1 << 30) as f64;
const HOST_OUTPUT_BYTES: f64 = (64 << 20) as f64;

pub struct Load {
    pub id: String,
    pub case: Arc<str>,
    pub point: Point,
    /// The entry point that runs it, or why none can.
    pub route: Result<Route, &'static str>,
    /// The most calls in a burst.
    pub max_calls: usize,
    /// No output of it crosses the bus, unless it is wrong.
    pub stays_on_device: bool,
    /// `None` once the load has been written to the record.
    results: Mutex<Option<LoadResults>>,
}

/// The bytes of the host's memory that each of this many lanes may take.
pub fn memory_for_each(lanes: usize) -> f64 {
    os::available_memory().map_or(f64::INFINITY, |bytes| 0.75 * bytes as f64 / lanes as f64)
}

impl Load {
    /// `memory` is the bytes of host memory that one lane may take. `long_bursts` uses more of them, to keep a device busier.
    pub fn all(suites: &[&Suite], capabilities: &Capabilities, long_bursts: bool, memory: f64) -> Vec<Self> {
        let cases = suites.iter().flat_map(|suite| &suite.cases);
        let points = cases.flat_map(|case| (0..case.points()).map(move |index| (case, index)));
        let load = |(case, index): (&crate::suite::Case, u64)| {
            let (point, mut id) = (case.point(index), String::new());
            case.write_id(index, &point, &mut id);
            let route = capabilities.routes(&point, &case.entries).map(|routes| routes[0]);
            capabilities.write_entry(route.as_ref().ok().copied(), &mut id);
            let point = route.map_or(point.clone(), |route| capabilities.adapted(&point, route).into_owned());
            let [a, b, c, d] = [Operand::A, Operand::B, Operand::C, Operand::D]
                .map(|each| BufferLayout::estimate(&point.problem, each));
            let room = (memory - COPIES * (a + b + c + d)) / c.max(d);
            let wanted = if long_bursts { DEVICE_OUTPUT_BYTES } else { HOST_OUTPUT_BYTES } / c.max(d);
            let route = route.and_then(|route| match () {
                () if point.conditions.invalid.is_some() || point.problem.elements(Operand::C) == 0 => {
                    Err("it has no output to verify")
                }
                () if point.problem.aux || point.problem.amax => Err("a soak verifies only one output of a call"),
                () if room < FEWEST_CALLS as f64 => Err("it needs more host memory than is free"),
                () => Ok(route),
            });
            let stays_on_device = capabilities.checks_on_device
                && (0..Round::count(&point)).all(|index| Round::new(&point, 0, index).has_checksum);
            let max_calls =
                if stays_on_device { MAX_CALLS } else { (room.min(wanted) as usize).clamp(FEWEST_CALLS, MAX_CALLS) };
            Self {
                id,
                case: case.name.as_str().into(),
                point,
                route,
                max_calls,
                stays_on_device,
                results: Mutex::new(Some(LoadResults::default())),
            }
        };
        points.map(load).collect()
    }

    /// The same call on exact data. Scalars and an activation that would round are replaced by ones that do not.
    pub fn control(&self) -> Point {
        let mut point = Point { data: Data::Generated(DataKind::Exact), ..self.point.clone() };
        if !Round::new(&point, 0, 0).is_always_exact() {
            let problem = &mut point.problem;
            for scalar in problem.groups.iter_mut().flat_map(|group| [&mut group.alpha, &mut group.beta]) {
                *scalar = if scalar.is_zero() { Scalar::ZERO } else { Scalar::ONE };
            }
            for scale in [&mut problem.scales.a, &mut problem.scales.b, &mut problem.scales.c] {
                *scale = scale.map(|_| 1.0);
            }
            if problem.epilogue.has_gelu() {
                problem.epilogue = if problem.epilogue.has_bias() { Epilogue::Bias } else { Epilogue::None };
            }
        }
        point
    }

    pub fn results(&self) -> MutexGuard<'_, Option<LoadResults>> {
        lock(&self.results)
    }
}
