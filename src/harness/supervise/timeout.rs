//! How long a call may take before it counts as a hang.

use crate::gemm::{Operand, Problem};
use crate::vendor::Profile;
use std::time::Duration;

#[derive(Clone, Copy)]
pub struct Timeout {
    /// The value of `--timeout`.
    given: Option<Duration>,
    /// What a call may spend on compiling its kernel.
    compiling: Duration,
    /// What a call of any size may take.
    least: Duration,
    /// Multiplies every timeout but `given`, for a worker that runs under `--wrap`.
    timeout_factor: u32,
    pub(super) is_on_device: bool,
    pub(super) is_interpreted: bool,
}

impl Timeout {
    pub fn new(given: Option<Duration>, profile: &Profile) -> Self {
        let compiling = Duration::from_secs(profile.compile_seconds.unwrap_or(0).into());
        Self {
            given,
            compiling,
            least: Duration::from_secs(20),
            timeout_factor: 1,
            is_on_device: profile.is_on_device(),
            is_interpreted: profile.is_interpreted(),
        }
    }

    /// For calls that are known to be tiny.
    pub fn of_trial_calls(profile: &Profile) -> Self {
        Self { least: Duration::from_secs(10), ..Self::new(None, profile) }
    }

    pub(super) fn with_factor(self, timeout_factor: u32) -> Self {
        Self { timeout_factor, ..self }
    }

    /// For calls that are in flight together. Once a call has hung, the run can no longer pass, so the timeout is
    /// shorter.
    pub(super) fn of_calls<'a>(
        self,
        problems: impl Iterator<Item = &'a Problem>,
        is_starting: bool,
        has_hung: bool,
    ) -> Duration {
        let work: f64 = problems.map(|problem| slowest_seconds(problem) + self.looping_seconds(problem)).sum();
        // A device loads its kernels at the first call, and pins a new slot before it.
        let start = Duration::from_secs(if self.is_on_device && is_starting { 30 } else { 0 });
        let usual = Duration::from_secs_f64(if has_hung { 1.0 + work / 10.0 } else { self.least.as_secs_f64() + work });
        start * self.timeout_factor + self.given.unwrap_or((usual + self.compiling).saturating_mul(self.timeout_factor))
    }

    /// An interpreter may loop over the tiles of a long side, even if the product is empty.
    fn looping_seconds(self, problem: &Problem) -> f64 {
        if self.is_interpreted { problem.sum_of_sides() * 1e-6 } else { 0.0 }
    }

    pub fn of_first_call(self, problem: &Problem) -> Duration {
        self.of_calls([problem].into_iter(), true, false)
    }
}

/// Allows for a library some fifty times slower than the reference BLAS.
fn slowest_seconds(problem: &Problem) -> f64 {
    let touched = problem.operands(Operand::C).iter().map(|role| problem.elements(role) as f64).sum::<f64>();
    (problem.volume() + touched) / 2e7 + problem.products() as f64 * 1e-3
}
