//! How much the rest of the host gets in the way of a timed call.
//!
//! A neighbour can take the processor, which the scheduler accounts for. It can also slow the
//! processor, through a sibling thread or the clock, and only a fixed piece of work shows that.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::hint::black_box;
use std::time::Instant;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Interference {
    /// The time that waiting for processors may have cost, in nanoseconds.
    pub waited: u64,
    /// The time of a fixed CPU benchmark, run before and after the call: the longer of the two, in nanoseconds.
    pub yardstick: u64,
}

impl Interference {
    pub fn during<T>(work: impl FnOnce() -> T) -> (T, Self) {
        let outer = OffCpuTimer::start();
        let (before, first) = (waits(), yardstick());
        let inner = OffCpuTimer::start();
        let result = work();
        let (took, inner) = (inner.began.elapsed().as_nanos() as u64, inner.stop());
        let (second, after) = (yardstick(), waits());
        // The scheduler likes to step in while the counts are read, which costs the work nothing.
        let outside = outer.stop().saturating_sub(inner);
        let waited = after.iter().map(|(thread, now)| now.saturating_sub(before.get(thread).copied().unwrap_or(0)));
        let longest = waited.clone().max().unwrap_or(0).saturating_sub(outside);
        // Threads that merely wake up wait side by side. Threads that fight for processors hold each other up.
        let waited = if longest > took / 4 { waited.sum::<u64>().saturating_sub(outside) } else { longest };
        (result, Self { waited, yardstick: first.max(second) })
    }
}

/// Measures for how many nanoseconds this thread does not run.
struct OffCpuTimer {
    ran: u64,
    began: Instant,
}

impl OffCpuTimer {
    fn start() -> Self {
        Self { ran: thread_time(), began: Instant::now() }
    }

    fn stop(self) -> u64 {
        (self.began.elapsed().as_nanos() as u64).saturating_sub(thread_time().saturating_sub(self.ran))
    }
}

fn thread_time() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes one timespec, and `time` is one.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Each thread's time on a run queue so far. A kernel that does not count it gives none.
fn waits() -> BTreeMap<OsString, u64> {
    let wait = |thread: std::fs::DirEntry| {
        let counts = std::fs::read_to_string(thread.path().join("schedstat")).ok()?;
        Some((thread.file_name(), counts.split(' ').nth(1)?.parse().ok()?))
    };
    std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten().filter_map(wait).collect()
}

/// Times a fixed set of tiny products, since of all sizes they suffer most from a busy sibling hyperthread.
fn yardstick() -> u64 {
    const SIDE: usize = 8;
    let (input, mut output) = ([1.0; SIDE * SIDE], [0.0; SIDE * SIDE]);
    let mut once = || {
        let (a, c, ld, began) = (black_box(input.as_ptr()), output.as_mut_ptr(), SIDE as isize, Instant::now());
        for _ in 0..32 {
            // SAFETY: each matrix is SIDE by SIDE and tight, and the output overlaps no input.
            unsafe { matrixmultiply::sgemm(SIDE, SIDE, SIDE, 1.0, a, 1, ld, a, 1, ld, 0.0, c, 1, ld) };
        }
        began.elapsed().as_nanos() as u64
    };
    // The first warms the caches, and any may be interrupted.
    once().min(once()).min(once())
}
