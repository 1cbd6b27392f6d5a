//! What a diff found, as plain data.

use super::{Class, Classes};
use crate::analysis::distance::Distance;
use crate::gemm::{Clause, Signature};
use crate::record::{SkipKind, Summary, WorkloadShare};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Classes that are a regression too, and those that are not.
    pub fail_on: Classes,
    pub allow: Classes,
    /// A broken `should` counts as failing. It also does if the new run was strict.
    pub strict: bool,
    /// Old and new targets, each by name or by vendor. If there are any, no others are compared.
    pub pairs: Vec<(String, String)>,
    /// The fraction by which a time may change without being reported. It replaces the estimate.
    pub noise: Option<f64>,
    /// The fraction of a workload's calls that must be tested on both stacks, if not all of them.
    pub min_coverage: Option<f64>,
    /// The largest normwise distance that is no regression, each for one type or for all the others.
    pub max_distance: Vec<(Option<Signature>, f64)>,
}

pub struct Run {
    pub path: PathBuf,
    pub summary: Summary,
}

/// Something in the environment that differs. `None` is a thing that one run did not have.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct EnvironmentChange {
    pub what: String,
    pub old: Option<String>,
    pub new: Option<String>,
    #[serde(skip)]
    pub is_variable: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Weight {
    pub points: u64,
    /// The workload's calls, where its suite gives counts. A call counts once, however many points stand for it.
    pub calls: u64,
}

impl From<&WorkloadShare> for Weight {
    fn from(share: &WorkloadShare) -> Self {
        Self { points: share.points, calls: share.calls }
    }
}

/// The targets of one vendor and device model in each run. One side is empty if the other has no counterpart.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TargetDiff {
    /// Such as `cublas@NVIDIA-H200`, or `openblas → mkl`.
    pub name: String,
    pub old_targets: Vec<String>,
    pub new_targets: Vec<String>,
    pub environment: Vec<EnvironmentChange>,
    /// The new run's points, and those of the old run that it lacks.
    pub total: Weight,
    /// What the new run skipped.
    pub untested: Untested,
    /// Points in no class.
    pub unchanged: u64,
    /// Only those that have points. A point can be in several, such as `slower` and `bits-changed`.
    pub classes: BTreeMap<Class, Weight>,
    /// Points whose bits could be compared.
    pub bits_compared: u64,
    /// For each type whose points kept a sample of their output in both runs.
    pub distance: Vec<Distance>,
    pub times: Option<Times>,
    /// What the changes amount to, in sentences, where the records show it.
    pub insights: Vec<String>,
    /// By class, and in each the heaviest first.
    pub groups: Vec<Group>,
}

/// How the times changed, over the points that both runs timed.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Times {
    pub points: u64,
    /// New over old, at the median point.
    pub ratio: f64,
    /// A point whose time changed by less than this fraction is not reported.
    pub noise: f64,
    /// Points that took longer while the host was disturbed enough to explain it. They are not `slower`.
    pub excused: u64,
    /// Old and new: each call's time on its fastest entry, times its count. Only where counts are known.
    pub workload_seconds: Option<[f64; 2]>,
    /// The workload's calls that those seconds cover, and all its calls in the comparison.
    pub timed_calls: u64,
    pub calls: u64,
}

impl Times {
    pub const BUSY_HOST_ADVICE: &str = "for a threaded CPU library, make both runs with --env OMP_NUM_THREADS=1";
}

/// Points of one class that have something in common.
#[derive(Clone, Debug, Serialize)]
pub struct Group {
    pub class: Class,
    /// The clause that the points break, or broke until they were fixed.
    pub clause: Option<Clause>,
    /// What more there is to say of the class, such as why the points are not comparable.
    pub remark: Option<&'static str>,
    /// Each is true of every point. There are none if nothing sets the points apart.
    pub conditions: Vec<String>,
    #[serde(flatten)]
    pub weight: Weight,
    /// Points that meet the conditions too, and are not in the class.
    pub others: u64,
    /// The few that matter most: by calls, then by how far they moved, then the smallest.
    pub examples: Vec<Example>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Example {
    pub target: String,
    pub id: String,
    /// What happened, such as the failure's reason or `12.1 µs → 25.0 µs (2.07×)`. It may have several lines.
    pub detail: String,
    pub calls: Option<u64>,
    pub rerun: String,
    /// For a point that breaks a clause in the new run.
    pub repro: Option<String>,
}

/// The points that the new run skipped.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Untested {
    /// A call counts only if no point that stands for it ran, on any entry point.
    #[serde(flatten)]
    pub weight: Weight,
    /// The points of each kind.
    pub skips: BTreeMap<SkipKind, u64>,
}
