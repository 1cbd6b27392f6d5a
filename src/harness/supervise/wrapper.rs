//! A tool that a worker runs under, such as valgrind, gdb or compute-sanitizer.

use crate::harness::protocol::WORKER_ARGUMENT;
use crate::os;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

/// How many times longer than usual a call may take under a checker, and under a debugger, at whose prompt a user may sit.
const CHECKER_TIMEOUT_FACTOR: u32 = 20;
const DEBUGGER_TIMEOUT_FACTOR: u32 = 100_000;
/// For a debugger that is given no arguments. It stays at its prompt only if the worker has not exited.
const DEBUGGER_ARGUMENTS: [&str; 6] = ["-q", "-ex", "run", "-ex", "quit $_exitcode", "--args"];

#[derive(Clone, Debug)]
pub struct Wrapper {
    program: String,
    arguments: Vec<String>,
    /// The first failure of the tool after a worker had ended in good order. All clones share it.
    failure: Arc<OnceLock<ExitStatus>>,
}

impl FromStr for Wrapper {
    type Err = &'static str;

    fn from_str(line: &str) -> Result<Self, Self::Err> {
        let mut words = shlex::split(line).ok_or("a quote is not closed")?.into_iter();
        let program = words.next().ok_or("expected a command, such as 'valgrind -q'")?;
        let mut wrapper = Self { program, arguments: words.collect(), failure: Arc::default() };
        if wrapper.is_debugger() && wrapper.arguments.is_empty() {
            wrapper.arguments = DEBUGGER_ARGUMENTS.map(String::from).into();
        } else if wrapper.is_debugger() && !wrapper.arguments.iter().any(|word| word.ends_with("-args")) {
            wrapper.arguments.push("--args".into());
        }
        Ok(wrapper)
    }
}

impl Wrapper {
    pub fn name(&self) -> &str {
        Path::new(&self.program).file_name().and_then(|name| name.to_str()).unwrap_or(&self.program)
    }

    /// The same tool with no failure noted. Discovery also starts workers for libraries that it then rejects, and
    /// compute-sanitizer fails on such a worker, since it makes no CUDA call.
    pub fn for_another_library(&self) -> Self {
        Self { failure: Arc::default(), ..self.clone() }
    }

    /// gdb, cuda-gdb or rocgdb.
    fn is_debugger(&self) -> bool {
        self.name().ends_with("gdb")
    }

    pub(super) fn timeout_factor(&self) -> u32 {
        if self.is_debugger() { DEBUGGER_TIMEOUT_FACTOR } else { CHECKER_TIMEOUT_FACTOR }
    }

    /// The tool keeps the user's streams, so the worker is told where to find its channel and the pipe for its output.
    pub(super) fn command(&self, files: [OwnedFd; 2]) -> io::Result<Command> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg(std::env::current_exe()?).arg(WORKER_ARGUMENT);
        command.args(files.each_ref().map(|file| file.as_raw_fd().to_string())).stdout(io::stderr());
        // A debugger needs the terminal, and only the foreground process group may read it.
        if !self.is_debugger() {
            command.stdin(Stdio::null()).process_group(0);
        }
        os::inherit_descriptors(&mut command, files);
        Ok(command)
    }

    pub(super) fn note_end(&self, status: ExitStatus) {
        // A debugger fails if one of its commands does, as `bt` after a clean exit.
        if !status.success() && !self.is_debugger() {
            let _ = self.failure.set(status);
        }
    }

    /// A message if the tool exited with an error. What it found may not be the library's fault, so the run has no
    /// verdict.
    pub fn complaint(&self) -> Option<String> {
        self.failure.get().map(|status| {
            format!("{} ended with {status}, so it reported an error; see its output on stderr", self.name())
        })
    }
}
