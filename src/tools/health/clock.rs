//! Divides the time until the deadline: first the loads, then a wait for the last calls, then ending the workers.

use crate::os;
use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub struct Clock {
    pub began: Instant,
    /// No turn is meant to last beyond this.
    pub loads_end: Instant,
    /// Unfinished cards are judged on what they have done so far, and the workers are killed.
    pub cutoff: Instant,
    /// The line is printed, whether or not the workers have exited.
    pub line_due: Instant,
    /// The process ends, even if the line cannot be written.
    pub end: Instant,
}

impl Clock {
    pub fn start(within: Duration) -> Self {
        let part = |share: u32, most: u64| (within / share).min(Duration::from_secs(most));
        // A shell may have run for long in this process before it became gemm-cts.
        let (now, age) = (Instant::now(), os::process_age().unwrap_or_default().min(part(10, 2)));
        let began = now.checked_sub(age).unwrap_or(now);
        let (deadline, ending) = (began + within, part(10, 3));
        let cutoff = deadline - ending;
        Self {
            began,
            loads_end: cutoff - part(5, 6),
            cutoff,
            line_due: deadline - ending / 2,
            end: deadline - ending / 4,
        }
    }

    /// A share of the time for loads, but no more than `most` seconds.
    pub fn share(&self, parts: usize, most: f64) -> Duration {
        ((self.loads_end - self.began) / parts as u32).min(Duration::from_secs_f64(most))
    }
}
