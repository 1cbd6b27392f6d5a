//! Starts a target's first worker. On HIP, if it does not start, it is tried again with checking on the device turned
//! off, and then with guard pages off too.
//!
//! A fault on an AMD GPU ends the process, so a worker cannot fall back from a failed self-test by itself.

use crate::harness::stop::Stop;
use crate::harness::supervise::{Launch, Process};
use crate::vendor::{Identity, OpenError, Profile};
use std::time::{Duration, Instant};

/// A worker that took longer has hung, and another would too.
const QUICK: Duration = Duration::from_secs(60);
const FALLBACK_VARIABLES: [(&str, &str); 2] = [("GEMM_CTS_CHECK_ON", "host"), ("GEMM_CTS_GUARD_PAGES", "off")];

/// The launch keeps the variables that it took.
pub fn start(launch: &mut Launch, profile: &Profile, stop: &Stop) -> Result<(Process, Identity, Profile), OpenError> {
    let began = Instant::now();
    let first = match Process::start(launch, stop) {
        Err(error @ OpenError::Broken(_)) if profile.may_run_on_hip() && began.elapsed() < QUICK => error,
        other => return other,
    };
    let mut plainer = launch.clone();
    for (name, value) in FALLBACK_VARIABLES {
        plainer.defaults.insert(name.into(), value.into());
        if let Ok((process, mut identity, profile)) = Process::start(&plainer, stop) {
            identity.failed_self_test = Some(format!("without {name}={value} the worker {first}"));
            *launch = plainer;
            return Ok((process, identity, profile));
        }
    }
    Err(first)
}
