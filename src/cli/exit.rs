//! The exit codes, and the errors that end a command with one.

use crate::output::OutputError;
use crate::record::{Outcome, ReadError};
use crate::suite::LoadError;
use crate::vendor::ProfileError;
use crate::yaml::Diagnostic;

pub const HELP: &str = "\
Exit codes:
  0  conforms
  1  findings: a wrong answer, a crash or a hang
  2  bad usage, or a bad input file
  3  no verdict: a library or device is absent or broken, resources ran short, or no case ran
  4  incomplete: interrupted, or a file or standard output could not be written";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Success = 0,
    Findings = 1,
    BadInput = 2,
    Environment = 3,
    Incomplete = 4,
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Conforms => Self::Success,
            Outcome::Findings => Self::Findings,
            Outcome::Environment => Self::Environment,
            Outcome::Incomplete => Self::Incomplete,
        }
    }
}

pub struct Failure {
    pub exit: Exit,
    pub message: String,
}

impl Exit {
    pub fn because(self, message: impl ToString) -> Failure {
        Failure { exit: self, message: message.to_string() }
    }

    /// This exit code, unless a write after the command's work failed. That turns only a success into exit 4.
    pub fn unless(self, written: Result<(), impl ToString>) -> Result<Self, Failure> {
        let otherwise = if self == Self::Success { Self::Incomplete } else { self };
        written.map(|()| self).map_err(|error| otherwise.because(error))
    }

    /// Writes a file that states the exit code of a command that has `ended`, and adds any failure of that write to the
    /// result.
    pub fn after(
        ended: Result<Self, Failure>,
        write: impl FnOnce(Self) -> Result<(), OutputError>,
    ) -> Result<Self, Failure> {
        match ended {
            Ok(exit) => exit.unless(write(exit)),
            Err(failure) => Err(match write(failure.exit) {
                Ok(()) => failure,
                Err(error) => failure.exit.because(format!("{}\nerror: {error}", failure.message)),
            }),
        }
    }
}

impl From<OutputError> for Failure {
    fn from(error: OutputError) -> Self {
        match error {
            OutputError::Occupied { .. } | OutputError::BadPath { .. } => Exit::BadInput.because(error),
            OutputError::Failed { .. } => Exit::Incomplete.because(error),
        }
    }
}

/// An error in something that the user gave.
trait BadInput: std::error::Error {}
impl BadInput for Diagnostic {}
impl BadInput for LoadError {}
impl BadInput for ProfileError {}
impl BadInput for ReadError {}

impl<E: BadInput> From<E> for Failure {
    fn from(error: E) -> Self {
        Exit::BadInput.because(error)
    }
}
