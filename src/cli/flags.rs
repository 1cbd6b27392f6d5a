//! Flags that several commands share, each declared once for `#[command(flatten)]`.

use super::Failure;
use super::metrics::Metrics;
use super::values::{duration, name};
use crate::output::Force;
use crate::record::Expectation;
use crate::suite;
use crate::yaml::Document;
use std::path::PathBuf;
use std::time::Duration;

/// The flags of every command that records a run: `run`, `bench`, `soak` and `health`.
#[derive(clap::Args)]
pub struct RunFlags {
    /// The folder for run.jsonl, junit.xml and summary.json [default: a new folder under results/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub force: Force,
    #[command(flatten)]
    pub metrics: Metrics,
    /// The seed from which the input data is generated [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The name to give this node in the results [default: the hostname]
    #[arg(long, value_name = "NAME", value_parser = name)]
    pub node: Option<String>,
}

#[derive(Clone, Copy, clap::Args)]
pub struct TimeoutFlag {
    /// How long one call may take before it counts as a hang, such as 30s or 5m [default: 20s, and more for large
    /// problems]
    #[arg(long = "timeout", id = "timeout", value_name = "TIME", value_parser = duration)]
    pub limit: Option<Duration>,
}

#[derive(clap::Args)]
pub struct ExpectFlag {
    /// Accept the known failures that this file, or folder of files, lists. `gemm-cts expect` writes such a file
    #[arg(long = "expect", id = "expect", value_name = "FILE")]
    pub paths: Vec<PathBuf>,
}

/// Each path is a file, or a folder of files.
pub fn read_expectations(paths: &[PathBuf]) -> Result<Vec<Expectation>, Failure> {
    let mut expectations = Vec::new();
    for path in paths {
        for file in suite::yaml_files(path)? {
            expectations.extend(Expectation::read_all(&Document::read(&file)?)?);
        }
    }
    Ok(expectations)
}
