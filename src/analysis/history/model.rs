//! What a history says, as plain data.

use crate::gemm::{Clause, named_enum};
use jiff::Timestamp;
use serde::Serialize;

named_enum! {
    /// The version that orders a series first. The other breaks ties.
    #[derive(Default)]
    pub enum Order("order") {
        #[default]
        Library = "library",
        Driver = "driver",
    }
}

#[derive(Clone, Debug, Default)]
pub struct Query {
    /// Only the points whose id holds this text.
    pub filter: String,
    /// Only the targets whose vendor and device model hold this text.
    pub target: String,
    pub order: Order,
}

/// One target of one run in the file.
#[derive(Clone, Debug, Serialize)]
pub struct TargetRun {
    /// The vendor and the device's model, as in a [`Series`].
    pub target: String,
    /// The versions, as in a [`Step`].
    pub label: String,
    pub started: Timestamp,
    pub host: String,
    /// Where the run was when it was added.
    pub path: String,
    pub complete: bool,
    pub points: u64,
    pub failing: u64,
}

/// One case on one vendor and device model, from the oldest stack to the newest.
#[derive(Clone, Debug, Serialize)]
pub struct Series {
    pub target: String,
    pub case: String,
    /// Never empty. The fields below are indices into it.
    pub steps: Vec<Step>,
    pub first_failure: Option<usize>,
    /// From here on, every point that ever failed passes.
    pub fixed: Option<usize>,
    pub last_change_of_bits: Option<usize>,
    pub last_change_of_kernels: Option<usize>,
}

/// A case on one stack, over all the runs of that stack.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Step {
    /// Such as `13.1.0, driver 580.178.04`, with whatever else tells it from the target's other stacks.
    pub label: String,
    /// The version, the driver if there is one, and the rest.
    #[serde(skip)]
    pub label_parts: Vec<String>,
    pub version: Option<String>,
    pub driver: Option<String>,
    pub points: u64,
    pub skipped: u64,
    /// Points that break a `must` in any run, whatever was expected of them.
    pub failing: u64,
    /// Of those, the ones with no earlier failure that still stands.
    pub newly_failing: u64,
    /// Points that break only a `should`.
    pub warning: u64,
    /// One of the failing points, a newly failing one if there is any.
    pub failure: Option<Failure>,
    /// Points that an earlier stack ran on the same data, and those of them whose bits differ from the latest such.
    pub bits_compared: u64,
    pub bits_changed: u64,
    /// Points that launch other kernels than on the latest earlier stack that named them, and one of those points.
    pub kernels_changed: u64,
    pub kernel_change: Option<KernelChange>,
    /// Points on data that rounds which gave NaN, Inf or no output, and so have no finite error.
    pub unbounded: u64,
    /// The largest error over the sum of magnitudes, and over the bound. There is none if any point is unbounded.
    pub error: Option<f64>,
    pub bound_used: Option<f64>,
    /// The timed points, and the sum of their medians.
    pub timed: u64,
    pub micros: Option<f64>,
    /// Their time over that of the same points in the last step that has times, if it has any of them.
    pub time_ratio: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub id: String,
    pub clause: Clause,
    pub reason: String,
    /// Those of the call that failed, where they were named.
    pub kernels: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct KernelChange {
    pub id: String,
    pub old: String,
    pub new: String,
}
