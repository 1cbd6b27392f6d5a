//! The harness's handle on one worker process: starting it, waiting for it, and ending it.

use super::call_timer::CallTimer;
use super::death::Death;
use super::ending::Kernels;
use super::wrapper::Wrapper;
use crate::harness::protocol::{Open, Opened, Reply, Request, WORKER_ARGUMENT};
use crate::harness::stop::Stop;
use crate::os::{self, CapturedOutput, Channel, CrashPage, Limit, TextId};
use crate::vendor::{Identity, OpenError, Profile};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde::{Serialize, de::DeserializeOwned};
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

/// For loading a library and opening its device.
const STARTUP_TIMEOUT: Duration = Duration::from_secs(120);
/// For a wrapper to write its report once the worker has ended.
const WRAPPER_EXIT_WAIT: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(25);

/// Everything that it takes to start a target's worker.
#[derive(Clone)]
pub struct Launch {
    pub open: Open,
    /// The profile's variables, and then the user's.
    pub defaults: BTreeMap<String, String>,
    pub env: Vec<(String, String)>,
    /// Takes the place of `LD_LIBRARY_PATH`. It follows from the others, and so is not recorded.
    pub loader_path: Option<String>,
    pub wrapper: Option<Wrapper>,
}

impl Launch {
    pub(super) fn timeout_factor(&self) -> u32 {
        self.wrapper.as_ref().map_or(1, Wrapper::timeout_factor)
    }
}

pub struct Process {
    child: Child,
    /// The child is then that tool.
    wrapper: Option<Wrapper>,
    channel: Channel,
    pub crash_page: CrashPage,
    pub output: CapturedOutput,
    /// The file that came with its last answer.
    pub attachment: Option<OwnedFd>,
    pub call_timer: CallTimer,
    kernels: HashMap<TextId, Kernels>,
    /// It has answered its first message, so it empties the pipe of its output itself.
    is_up: bool,
    /// Its number may then be another process's.
    is_reaped: bool,
    /// The kernel's count when it started.
    oom_kills: u64,
}

impl Process {
    pub fn start(launch: &Launch, stop: &Stop) -> Result<(Self, Identity, Profile), OpenError> {
        let (process, opened) = Self::open::<Opened>(launch, &launch.open, stop)?;
        let (identity, profile) = opened?;
        let profile = serde_json::from_str(&profile).map_err(|error| OpenError::Broken(error.to_string()))?;
        Ok((process, identity, profile))
    }

    pub fn open_device_alone(launch: &Launch, stop: &Stop) -> Result<(), OpenError> {
        Self::open(launch, &Open { device_alone: true, ..launch.open.clone() }, stop)?.1
    }

    fn open<T: DeserializeOwned>(launch: &Launch, open: &Open, stop: &Stop) -> Result<(Self, T), OpenError> {
        let under = launch.wrapper.as_ref().map(|tool| format!(" under {}", tool.name())).unwrap_or_default();
        let unstarted = |error| OpenError::Broken(format!("cannot start a worker{under}: {}", Limit::explain(&error)));
        let mut process = Self::spawn(launch).map_err(unstarted)?;
        let [pipe, file] = process.output.files();
        let sent = (process.channel.send(open, Some(process.crash_page.file())))
            .and_then(|()| process.channel.send(&(), Some(pipe)))
            .and_then(|()| process.channel.send(&(), Some(file)));
        let sent = match sent {
            // The message itself is at fault, so the worker would wait for ever.
            Err(error) if error.raw_os_error().is_none() => return Err(unstarted(error)),
            sent => sent.is_ok(),
        };
        match process.wait(sent, stop, |_| STARTUP_TIMEOUT * launch.timeout_factor()) {
            Ok(answer) => Ok((process, answer)),
            Err(death) => {
                let printed = process.output.text(0..process.output.drain());
                Err(OpenError::Broken(format!("it {death} while loading{under}. {printed}").trim_end().into()))
            }
        }
    }

    fn spawn(launch: &Launch) -> io::Result<Self> {
        let given = launch.env.iter().map(|(name, value)| (name, value));
        launch.defaults.iter().chain(given).for_each(|(name, value)| crate::secret::learn(name, value));
        let (own, theirs) = UnixStream::pair()?;
        let (crash_page, (output, stream), oom_kills) =
            (CrashPage::create()?, CapturedOutput::create()?, os::oom_kills());
        let mut command = match &launch.wrapper {
            Some(wrapper) => wrapper.command([theirs.into(), stream])?,
            None => bare_command(theirs.into(), stream)?,
        };
        let loader_path = launch.loader_path.iter().map(|path| ("LD_LIBRARY_PATH", path));
        let child = command.envs(&launch.defaults).envs(launch.env.iter().cloned()).envs(loader_path).spawn()?;
        let wrapper = launch.wrapper.clone();
        let (channel, (attachment, call_timer, kernels, is_up, is_reaped)) = (Channel::new(own), Default::default());
        Ok(Self {
            child,
            wrapper,
            channel,
            crash_page,
            output,
            attachment,
            call_timer,
            kernels,
            is_up,
            is_reaped,
            oom_kills,
        })
    }

    pub fn kernels(&mut self, names: Option<TextId>) -> Option<Kernels> {
        let read = |names: &TextId| self.crash_page.text(*names).lines().map(Into::into).collect();
        Some(self.kernels.entry(names?).or_insert_with_key(read).clone())
    }

    /// Sends a message and waits for the answer. `timeout` gives the time allowed since the
    /// count of calls begun last changed. After an error the process is gone.
    pub fn ask<T: DeserializeOwned>(
        &mut self,
        message: &impl Serialize,
        file: Option<BorrowedFd>,
        stop: &Stop,
        timeout: impl Fn(usize) -> Duration,
    ) -> Result<T, Death> {
        self.is_up = true;
        let listening = self.channel.send(message, file).is_ok();
        let answer = self.wait(listening, stop, timeout);
        if !matches!(answer, Err(Death::Stopped)) {
            self.call_timer.set(Duration::ZERO);
        }
        answer
    }

    fn wait<T: DeserializeOwned>(
        &mut self,
        mut listening: bool,
        stop: &Stop,
        timeout: impl Fn(usize) -> Duration,
    ) -> Result<T, Death> {
        let (mut progress, mut waited, mut pause) = ((0, 0), Duration::ZERO, Duration::from_micros(50));
        loop {
            let tick_began = Instant::now();
            if !listening {
                // The channel closes just before a process ends, or because a library closed it.
                std::thread::sleep(pause);
                pause = TICK.min(pause * 2);
            } else if self.channel.wait(TICK) {
                match self.channel.receive() {
                    Ok((answer, file)) => {
                        self.attachment = file;
                        return Ok(answer);
                    }
                    Err(_) => listening = false,
                }
            }
            if !self.is_up {
                self.output.drain();
            }
            if let Ok(Some(status)) = self.child.try_wait() {
                self.kill();
                // Its last words may have come just after the wait above.
                let answer =
                    (listening && self.channel.wait(Duration::ZERO)).then(|| self.channel.receive().ok()).flatten();
                self.wrapper.iter().filter(|_| answer.is_some()).for_each(|wrapper| wrapper.note_end(status));
                return answer.map(|(answer, _)| answer).ok_or_else(|| self.death(status, stop));
            }
            // Time for which the whole job was suspended is not the library's.
            waited += tick_began.elapsed().min(4 * TICK);
            if self.crash_page.progress() != progress {
                (progress, waited) = (self.crash_page.progress(), Duration::ZERO);
            }
            self.call_timer.set(waited);
            if stop.is_set() {
                self.kill();
                return Err(Death::Stopped);
            } else if waited > timeout(progress.0) {
                return Err(self.end_hang(timeout(progress.0)));
            }
        }
    }

    /// A library may wait for ever for memory or for a thread, so the worker gets a moment to look at its limits.
    fn end_hang(&mut self, waited: Duration) -> Death {
        let _ = kill_process(Pid::from_child(&self.child), Signal::QUIT);
        let _ = (0..100).map(|_| std::thread::sleep(TICK / 10)).any(|()| !matches!(self.child.try_wait(), Ok(None)));
        self.kill();
        Death::Hang(waited).at(self.crash_page.limit())
    }

    fn death(&self, status: ExitStatus, stop: &Stop) -> Death {
        // A scheduler may signal every process of a job, and the worker first.
        let is_stopping = || (0..20).map(|_| std::thread::sleep(TICK)).any(|()| stop.is_set());
        match status.signal() {
            Some(libc::SIGTERM | libc::SIGINT | libc::SIGKILL) if is_stopping() => Death::Stopped,
            signal => {
                Death::of(status, &self.crash_page, signal == Some(libc::SIGKILL) && os::oom_kills() > self.oom_kills)
            }
        }
    }

    /// The files that loading and calling the library have brought in.
    pub fn loaded_files(&mut self, stop: &Stop) -> Vec<PathBuf> {
        match self.ask(&Request::ListFiles, None, stop, |_| STARTUP_TIMEOUT) {
            Ok(Reply::Files(files)) => files,
            _ => Vec::new(),
        }
    }

    /// Also ends any process that the library has forked. The group lasts as long as one of them does.
    fn kill(&mut self) {
        if !std::mem::replace(&mut self.is_reaped, true) {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

fn bare_command(channel: OwnedFd, stream: OwnedFd) -> io::Result<Command> {
    // This path holds even if the program's file is replaced during a long run.
    let mut command = Command::new("/proc/self/exe");
    command.arg0("gemm-cts").arg(WORKER_ARGUMENT).stdin(channel).stdout(stream.try_clone()?).stderr(stream);
    // Ctrl-C is for the harness, which must not take a worker's death by it for a fault.
    command.process_group(0);
    Ok(command)
}

impl Drop for Process {
    fn drop(&mut self) {
        // Many tools report only when their program ends, which the worker does at the end of its channel.
        if let Some(wrapper) = self.wrapper.as_ref().filter(|_| !self.is_reaped) {
            self.channel.close();
            let ticks = (WRAPPER_EXIT_WAIT * wrapper.timeout_factor()).div_duration_f64(TICK) as u64;
            let mut waits = (0..ticks).map(|_| std::thread::sleep(TICK));
            waits.find_map(|()| self.child.try_wait().ok().flatten()).into_iter().for_each(|end| wrapper.note_end(end));
        }
        self.kill();
    }
}
