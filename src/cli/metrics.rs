//! `--metrics FILE`, for the commands that give a verdict.

use super::{Exit, Failure};
use crate::output::{Force, Kind, Output, Syntax};
use crate::record::Summary;
use crate::report;
use std::path::PathBuf;

const METRICS: Kind = Kind::new("file of metrics", Syntax::Hash);

/// The flag, for `#[command(flatten)]`.
#[derive(Clone, clap::Args)]
pub struct Metrics {
    /// Also write the result to this file in Prometheus's text format, whatever the exit code
    #[arg(long = "metrics", id = "metrics", value_name = "FILE")]
    pub file: Option<PathBuf>,
}

impl Metrics {
    /// Does a command's work, which leaves its run in the argument if it gets so far, and writes the metrics.
    ///
    /// They are written after an early error too, or the last success would go on being exported. Work that succeeds
    /// with no run, such as a test's `--list`, has checked nothing and writes nothing.
    pub fn export(
        self,
        force: Force,
        work: impl FnOnce(&mut Option<Summary>) -> Result<Exit, Failure>,
    ) -> Result<Exit, Failure> {
        let (output, mut summary) = (self.claim(force)?, None);
        let ended = work(&mut summary);
        write(output.filter(|_| summary.is_some() || ended.is_err()), summary.as_ref(), ended)
    }

    pub fn claim(self, force: Force) -> Result<Option<Output>, Failure> {
        Ok(self.file.map(|file| Output::claim(file, METRICS, force).map(Output::public)).transpose()?)
    }
}

pub fn write(output: Option<Output>, summary: Option<&Summary>, ended: Result<Exit, Failure>) -> Result<Exit, Failure> {
    let Some(output) = output else { return ended };
    let check = output.path().file_stem().unwrap_or_default().to_string_lossy();
    Exit::after(ended, |exit| output.write(report::metrics_text(&check, summary, exit as u8)))
}
