//! Runs a job with its libraries' logs switched on, and reads them as they are written.
//!
//! A log is a named pipe that all the job's processes share, or files that are emptied as they are read. So however long
//! the job runs, little is on disk.

mod files;
mod libraries;
mod logs;
mod pipe;
mod stdout;

pub use logs::Log;

use files::ProcessFiles;
use libraries::LoadedLibraries;
use pipe::Pipe;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::{SignalsInfo, exfiltrator::WithRawSiginfo};
use std::collections::VecDeque;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use stdout::JobOutput;

/// How long the job's end may go unnoticed, and its output be held back.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Debug, thiserror::Error)]
pub enum CaptureError {
    #[error("cannot run the command: {0}")]
    Start(io::Error),
    #[error("cannot set up the pipes for the logs: {0}")]
    Pipes(#[from] io::Error),
}

/// Reading it gives the lines of all its logs, until the job ends or the time is up.
pub struct Job {
    child: Child,
    status: Option<ExitStatus>,
    deadline: Option<Instant>,
    logs: Vec<Pipe>,
    files: ProcessFiles,
    /// The files hold more than was taken.
    is_behind: bool,
    /// The job's stdout, which is intercepted only for oneDNN's log.
    output: Option<JobOutput>,
    lines: VecDeque<u8>,
    libraries: LoadedLibraries,
    /// The user's own variables that the job does not get.
    pub replaced: Vec<&'static str>,
    folder: tempfile::TempDir,
}

impl Job {
    pub fn start(mut command: Command, wanted: &[Log], duration: Option<Duration>) -> Result<Self, CaptureError> {
        let folder = tempfile::Builder::new().prefix("gemm-cts-capture-").tempdir()?;
        let place = |log: Log| std::path::absolute(folder.path().join(log.to_string()));
        let (files, mut logs, mut replaced) = (ProcessFiles::new(&place(Log::Cublas)?)?, Vec::new(), Vec::new());
        for &log in wanted {
            let mut path = place(log)?;
            match log {
                Log::Cublas => path.push(ProcessFiles::NAME),
                Log::Onednn => {}
                _ => logs.push(Pipe::named(&path)?),
            }
            replaced.extend(log.switch_on(&mut command, &path));
        }
        let shows_log = logs::user_wants_onednn_log();
        let output = wanted.contains(&Log::Onednn).then(|| JobOutput::of(&mut command, shows_log)).transpose()?;
        let child = command.spawn().map_err(CaptureError::Start)?;
        // Only now, so that the job inherits the signals that are ignored, as under nohup.
        forward_signals(Pid::from_child(&child))?;
        let (deadline, libraries) = (duration.map(|duration| Instant::now() + duration), LoadedLibraries::default());
        Ok(Self {
            child,
            status: None,
            deadline,
            logs,
            files,
            is_behind: false,
            output,
            lines: VecDeque::new(),
            libraries,
            replaced,
            folder,
        })
    }

    /// Waits for at most one poll interval, and reads what the job has written.
    fn read_logs(&mut self) -> io::Result<()> {
        // What it wrote before it ended is read below.
        self.status = self.child.try_wait()?;
        let pipes = self.logs.iter().chain(self.output.iter().map(|output| &output.pipe));
        let mut files: Vec<_> = pipes.filter_map(Pipe::file).map(|file| PollFd::new(file, PollFlags::IN)).collect();
        let timeout =
            Timespec::try_from(if self.status.is_some() || self.is_behind { Duration::ZERO } else { POLL_INTERVAL })
                .ok();
        let is_idle = poll(&mut files, timeout.as_ref()) == Ok(0) && !self.is_behind;
        self.is_behind = self.files.take_calls(&mut self.lines)?;
        for log in &mut self.logs {
            log.fill()?;
            log.take_lines(&mut self.lines);
        }
        self.output.as_mut().map_or(Ok(()), |output| output.pass_on(is_idle || self.status.is_some(), &mut self.lines))
    }

    /// Why no call may have been seen, and what to try.
    pub fn advice(&self) -> String {
        self.libraries.advice(self.status)
    }

    /// A line for each kind of call that the logs cannot have recorded.
    pub fn gaps(&self) -> Vec<String> {
        let unlogged = self
            .libraries
            .without_a_log()
            .map(|names| format!("not seen: any calls to {names}, which the job loaded and which has no log"));
        let early = match self.status {
            None => Some("not seen: the calls that the job made after the time of --for".into()),
            Some(status) => {
                (!status.success()).then(|| format!("not seen: the rest of the job, which failed ({status})"))
            }
        };
        unlogged.into_iter().chain(early).collect()
    }

    /// Discards the logs until the job ends. Also says whether it left processes behind that still log or print.
    pub fn finish(mut self) -> io::Result<(ExitStatus, bool)> {
        let status = loop {
            self.lines.clear();
            match self.status {
                Some(status) => break status,
                None => self.read_logs()?,
            }
        };
        let logs = self.logs.into_iter().map(|log| log.hand_over(Stdio::null()));
        let left: Vec<_> = logs.chain(self.output.map(|output| output.pipe.hand_over(Stdio::inherit()))).collect();
        let has_survivors = is_in_an_environment(self.folder.path());
        if has_survivors {
            // MKL opens its log anew for each line, and prints the line if it cannot.
            for entry in std::fs::read_dir(self.folder.keep())? {
                let path = entry?.path();
                std::fs::remove_dir_all(&path).or_else(|_| std::fs::remove_file(&path))?;
                std::os::unix::fs::symlink("/dev/null", path)?;
            }
        }
        Ok((status, has_survivors || left.contains(&true)))
    }
}

/// Whether some process still has this folder in its environment, and so may go on logging to it.
fn is_in_an_environment(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().as_encoded_bytes();
    let has_it = |file| std::fs::read(file).is_ok_and(|variables| memchr::memmem::find(&variables, name).is_some());
    glob::glob("/proc/[0-9]*/environ").into_iter().flatten().flatten().any(has_it)
}

impl Read for Job {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.lines.is_empty()
            && (self.status.is_none() || self.is_behind)
            && self.deadline.is_none_or(|end| Instant::now() < end)
        {
            self.read_logs()?;
            self.libraries.scan(self.child.id());
        }
        self.lines.read(buffer)
    }
}

fn forward_signals(job: Pid) -> io::Result<()> {
    let mut signals =
        SignalsInfo::<WithRawSiginfo>::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM])?;
    std::thread::spawn(move || {
        // The terminal sends its own to the job too, and a second Ctrl-C would cut its cleaning up short.
        let sent = signals.forever().filter(|signal| signal.si_code != libc::SI_KERNEL || signal.si_signo == SIGHUP);
        sent.filter_map(|signal| Signal::from_named_raw(signal.si_signo))
            .for_each(|signal| _ = kill_process(job, signal));
    });
    Ok(())
}
