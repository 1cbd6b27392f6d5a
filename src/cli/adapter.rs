//! `gemm-cts adapter`

use super::{Exit, Failure, say};
use crate::output::Force;
use crate::text::shell_word;
use crate::tools::adapter::{self, Build, Error, Library};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The template library to build the adapter for
    #[arg(ignore_case = true)]
    library: Library,
    /// A checkout of the library, or its `include` folder
    #[arg(long, value_name = "DIR")]
    headers: PathBuf,
    /// The GPU architectures to build for, such as sm_80,sm_90 [default: this machine's for cutlass, gfx928 for
    /// hytlass]
    #[arg(long, value_delimiter = ',')]
    arch: Vec<String>,
    /// The nvcc or hipcc to use
    #[arg(long, value_name = "PATH")]
    compiler: Option<PathBuf>,
    /// Where to write the built plugin [default: $GEMM_CTS_PLUGINS, or ~/.local/lib/gemm-cts]
    #[arg(long, value_name = "FILE|DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    /// Extra flags for the compiler, after `--`
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<OsString>,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let word = |word: &OsStr| shell_word(&word.to_string_lossy());
        let build = Build::new(self.library, &self.headers, &self.arch, self.compiler, self.out, self.flags)?;
        build.run(self.force, |command| {
            say([command.get_program()].into_iter().chain(command.get_args()).map(word).collect::<Vec<_>>().join(" "));
        })?;
        let mut next = format!("gemm-cts run hytlass-grouped --vendor {}", self.library.name());
        if adapter::usual_place(self.library).as_ref() != Some(&build.out) {
            next += &format!(" --library {}", word(build.out.as_ref()));
        }
        say(format!("Built {}. To test it:\n  {next}", build.out.display()));
        Ok(Exit::Success)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::BadInput(_) => Exit::BadInput.because(error),
            Error::Output(error) => error.into(),
            Error::Write { .. } => Exit::Incomplete.because(error),
            Error::NoCompiler(_) | Error::Compile { .. } => Exit::Environment.because(error),
        }
    }
}
