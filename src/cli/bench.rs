//! `gemm-cts bench`

use super::{Exit, Failure, run};
use crate::harness::{BenchOptions, RunOptions};

#[derive(clap::Args)]
#[group(skip)]
#[command(mut_arg("suites", |suites| suites.default_value("workloads")))]
pub struct Arguments {
    /// The number of warm-up calls before each point is timed
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    warm_up: u32,
    /// The number of timed samples for each point. A short call is repeated within a sample, to fill a millisecond
    #[arg(long, value_name = "N", default_value_t = 15, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    repeats: u32,
    #[command(flatten)]
    run: run::Arguments,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let bench = Some(BenchOptions { warm_up: self.warm_up, repeats: self.repeats });
        self.run.execute(RunOptions { bench, ..RunOptions::default() })
    }
}
