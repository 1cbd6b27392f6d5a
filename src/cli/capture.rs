//! `gemm-cts capture`

use super::import::{ChoiceArguments, SUITE};
use super::values::{duration, named};
use super::{Exit, Failure, complain};
use crate::gemm::Named;
use crate::output::{Force, Output};
use crate::text::printable;
use crate::tools::capture::{CaptureError, Job, Log};
use crate::tools::import::{Choices, Import};
use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

const EXIT_CODES: &str = "\
The exit code is the program's, and a signal that ends the program ends this command too. If the program succeeds, \
the code is 2 if no GEMM call was seen, and 4 if the suite could not be written. It is 126 or 127 if the program \
cannot be started.";

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// The program to run, with its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    /// The suite file to write
    #[arg(long, value_name = "SUITE.yaml")]
    out: PathBuf,
    #[command(flatten)]
    force: Force,
    /// Write the suite after this time, such as 10m, and leave the program running [default: when it ends]
    #[arg(long = "for", value_name = "TIME", value_parser = duration)]
    duration: Option<Duration>,
    /// Do not turn on these libraries' logs
    #[arg(long, value_name = "LIBRARY", value_delimiter = ',', value_parser = named::<Log>())]
    without: Vec<Log>,
    #[command(flatten)]
    choices: ChoiceArguments,
}

/// Standard output is the job's.
fn note(text: impl AsRef<str>) {
    let _ = writeln!(std::io::stderr(), "gemm-cts: {}", printable(text.as_ref()));
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let output = Output::claim(&self.out, SUITE, self.force)?;
        let logs: Vec<_> = Log::ALL.iter().copied().filter(|log| !self.without.contains(log)).collect();
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        let mut job = match Job::start(command, &logs, self.duration) {
            Err(CaptureError::Start(error)) => {
                complain(&format!("cannot run {}: {error}", self.command[0].display()));
                std::process::exit(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
            }
            started => started.map_err(|error| Exit::Environment.because(error))?,
        };
        if !job.replaced.is_empty() {
            note(format!(
                "the job gets other values of {}; --without leaves a library's log as it is",
                job.replaced.join(", ")
            ));
        }
        let recorded = record(&mut job, &self.choices.choices(), &output).map_err(|Failure { exit, message }| {
            complain(&message);
            exit
        });
        let (status, left_processes) = job.finish().map_err(|error| Exit::Incomplete.because(error))?;
        if left_processes {
            note("the job has left processes running, whose later calls are not in the suite");
        }
        match (status.code(), status.signal()) {
            (Some(0), _) => Ok(recorded.err().unwrap_or(Exit::Success)),
            (Some(code), _) => std::process::exit(code),
            (None, signal) => crate::os::end_by_signal(signal.unwrap_or(libc::SIGKILL)),
        }
    }
}

fn record(job: &mut Job, choices: &Choices, output: &Output) -> Result<(), Failure> {
    let mut import = Import::default();
    import
        .read("log", &mut *job)
        .map_err(|error| Exit::Incomplete.because(format!("cannot read the job's logs: {error}")))?;
    let imported = import.finish(choices, &job.gaps());
    imported.account.iter().for_each(note);
    let yaml = imported.yaml.ok_or_else(|| {
        let why =
            if imported.complete { job.advice() } else { "The lines above say why its calls could not be read".into() };
        Exit::BadInput
            .because(format!("no GEMM call was captured, so {} was not written. {why}", output.path().display()))
    })?;
    output.write(yaml)?;
    note(format!("wrote {}", output.path().display()));
    Ok(())
}
