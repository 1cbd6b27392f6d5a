//! This process's age and its child processes, from `/proc`.

use rustix::process::{Pid, Signal, getpid, kill_process};
use std::fs;
use std::time::Duration;

/// The time since the fork, which may have come long before the `exec`.
pub fn process_age() -> Option<Duration> {
    let (status, uptime) = (fs::read_to_string("/proc/self/stat").ok()?, fs::read_to_string("/proc/uptime").ok()?);
    let ticks: f64 = status.rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok()?;
    let now: f64 = uptime.split(' ').next()?.parse().ok()?;
    Duration::try_from_secs_f64(now - ticks / rustix::param::clock_ticks_per_second() as f64).ok()
}

/// Kills the processes that any thread but the main one has started, and their descendants, and waits for none.
/// The main thread's children may be those of a shell that this process has replaced.
pub fn kill_children_of_threads() {
    let mut pending = children(getpid(), Some(getpid()));
    while let Some(process) = pending.pop() {
        pending.extend(children(process, None));
        let _ = kill_process(process, Signal::KILL);
    }
}

fn children(parent: Pid, except_thread: Option<Pid>) -> Vec<Pid> {
    let pid = |text: &str| Pid::from_raw(text.parse().ok()?);
    let threads = fs::read_dir(format!("/proc/{}/task", parent.as_raw_nonzero())).into_iter().flatten().flatten();
    let threads = threads.filter(|thread| thread.file_name().to_str().and_then(pid) != except_thread);
    let lists: Vec<_> = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.iter().flat_map(|list| list.split_whitespace()).filter_map(pid).collect()
}
