//! `gemm-cts list`

use super::subset::SubsetArguments;
use super::target::TargetArguments;
use super::{Exit, Failure};
use crate::harness::{Plan, Stop};
use crate::output::Stdout;
use crate::record::Shard;
use crate::suite;
use std::collections::HashSet;
use std::io::{BufWriter, Write};

#[derive(clap::Args)]
pub struct Arguments {
    /// Names of built-in suites, such as conformance, or suite files or folders of them
    #[arg(value_name = "SUITE|FILE|DIR", default_value = "smoke")]
    suites: Vec<String>,
    #[command(flatten)]
    subset: SubsetArguments,
    /// List only the points of shard I of N, counting from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    target: TargetArguments,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let suites = suite::load(&self.suites)?;
        let subset = self.subset.of(&suites, None)?;
        let targets = self.target.require(&Stop::default())?;
        let plan = Plan::new(&suites, &subset);
        let any = targets.iter().any(|target| plan.try_for_each_id(&target.capabilities, |_| Err(())).is_err());
        let mut out = BufWriter::new(Stdout);
        // Libraries of one family have the same ids; each is listed once.
        let mut seen = HashSet::new();
        let mut print = |id: &str| {
            if targets.len() == 1 || seen.insert(xxhash_rust::xxh3::xxh3_128(id.as_bytes())) {
                writeln!(out, "{id}")
            } else {
                Ok(())
            }
        };
        let printed = targets.iter().try_for_each(|target| {
            plan.share(&target.capabilities, self.shard).try_for_each_id(&target.capabilities, &mut print)
        });
        // `Stdout` has noted any error.
        let _ = printed.and_then(|()| out.flush());
        match any {
            true => Ok(Exit::Success),
            false => Err(Exit::Environment.because(subset.why_empty().unwrap_or("these suites have no points".into()))),
        }
    }
}
