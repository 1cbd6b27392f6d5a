//! How a worker process begins and ends, and the streams that it must not lose in between.

use super::{CapturedOutput, Channel};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{FdFlags, fcntl_setfd};
use rustix::process::{
    Pid, Resource, Rlimit, Signal, getpgrp, getpid, getppid, kill_current_process_group, setrlimit, test_kill_process,
};
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How often a worker looks whether its parent is still there.
const WATCH: Duration = Duration::from_millis(200);

/// Lets the command's process inherit these files, under the numbers that they have here.
pub fn inherit_descriptors(command: &mut Command, files: [OwnedFd; 2]) {
    let keep_open = move || Ok(files.iter().try_for_each(|file| fcntl_setfd(file, FdFlags::empty()))?);
    // SAFETY: between fork and exec it makes only system calls.
    unsafe { command.pre_exec(keep_open) };
}

/// Under a wrapper, the worker's arguments are the numbers of its channel and of the pipe for its output.
fn inherited_descriptors() -> Option<[RawFd; 2]> {
    let number = |place| std::env::args_os().nth(place)?.to_str()?.parse().ok();
    Some([number(2)?, number(3)?])
}

/// Takes the channel from standard input, or from a wrapper.
pub fn become_worker() -> io::Result<Channel> {
    if let Some(numbers) = inherited_descriptors() {
        // SAFETY: the harness has handed these down for this very use, and nothing else here owns them.
        let [channel, output] = numbers.map(|number| unsafe { OwnedFd::from_raw_fd(number) });
        rustix::stdio::dup2_stdin(channel)?;
        rustix::stdio::dup2_stdout(&output)?;
        rustix::stdio::dup2_stderr(&output)?;
    }
    let socket = rustix::io::fcntl_dupfd_cloexec(rustix::stdio::stdin(), 3)?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    // Crashes are routine here, and a core file of each would fill the disk.
    setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    Ok(Channel::new(socket.into()))
}

/// A worker's standard output and error, and its channel.
pub struct WorkerStreams {
    output: CapturedOutput,
    channel: RawFd,
    /// How many bytes of output have been captured.
    position: Mutex<u64>,
}

impl WorkerStreams {
    /// Starts the thread that keeps the pipe from filling up, and that ends the worker with its parent.
    pub fn watch(output: CapturedOutput, channel: &Channel, parent: u32) -> io::Result<&'static Self> {
        let channel = channel.as_fd().as_raw_fd();
        let streams: &Self = Box::leak(Box::new(Self { output, channel, position: Mutex::new(0) }));
        let (parent, is_wrapped) = (Pid::from_raw(parent as i32), inherited_descriptors().is_some());
        // A parent-death signal would follow the thread that started the worker, not the process.
        std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
            while getppid() == parent || (is_wrapped && parent.is_some_and(|parent| test_kill_process(parent).is_ok()))
            {
                let mut pipe = [PollFd::from_borrowed_fd(streams.output.files()[0], PollFlags::IN)];
                match poll(&mut pipe, Timespec::try_from(WATCH).ok().as_ref()) {
                    Ok(0) => {}
                    _ if pipe[0].revents().contains(PollFlags::IN) => drop(streams.catch_up()),
                    _ => std::thread::sleep(WATCH),
                }
            }
            end_with_children();
        })?;
        Ok(streams)
    }

    fn position(&self) -> MutexGuard<'_, u64> {
        self.position.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The position of the captured output, which the harness rewinds for each request.
    pub fn catch_up(&self) -> u64 {
        let mut position = self.position();
        *position = self.output.drain();
        *position
    }

    /// Flushes C's stdio and returns the position of the captured output. The error says which of our file descriptors
    /// the library has closed. It takes one system call if nothing was printed.
    pub fn after_call(&self) -> Result<u64, &'static str> {
        let watched = [self.output.files()[0].as_raw_fd(), libc::STDOUT_FILENO, libc::STDERR_FILENO, self.channel];
        let mut watched = watched.map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 });
        // SAFETY: a null stream means every open one, and `poll` is given the array's true length.
        unsafe {
            libc::fflush(std::ptr::null_mut());
            libc::poll(watched.as_mut_ptr(), watched.len() as _, 0);
        }
        let has_printed = watched[0].revents & libc::POLLIN != 0;
        match watched.map(|each| each.revents & libc::POLLNVAL != 0) {
            [_, true, _, _] => Err("closed the caller's standard output"),
            [_, _, true, _] => Err("closed the caller's standard error"),
            [true, ..] | [.., true] => Err("closed file descriptors that belong to the caller"),
            _ if has_printed => Ok(self.catch_up()),
            _ => Ok(*self.position()),
        }
    }
}

/// Ends a worker that has no more to do. A wrapper gets to write its report, and to give its own exit code.
pub fn end_worker() -> ! {
    if inherited_descriptors().is_some() { exit_at_once(0) } else { end_with_children() }
}

/// Ends a worker whose parent has gone, and any process that its library has forked.
fn end_with_children() -> ! {
    // The harness gives each worker a process group of its own.
    if getpgrp() == getpid() {
        let _ = kill_current_process_group(Signal::KILL);
    }
    exit_at_once(1)
}

/// Ends the process without running a library's destructors, which may hang or crash.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}

/// Ends this process as the signal has ended another, but with no core file.
pub fn end_by_signal(signal: i32) -> ! {
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    std::process::exit(128 + signal)
}
