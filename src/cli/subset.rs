//! The options that choose among a suite's points, which `run` and `list` share.

use super::{Exit, Failure};
use crate::gemm::Signature;
use crate::harness::Subset;
use crate::record::Failures;
use crate::suite::Suite;

#[derive(clap::Args)]
pub struct SubsetArguments {
    /// Select only the points whose id contains this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    filter: Option<String>,
    /// Select only the points of these types, written as in ids: f32, or f16,f16-to-f32
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',')]
    types: Vec<Signature>,
}

impl SubsetArguments {
    pub fn of(self, suites: &[Suite], failures: Option<Failures>) -> Result<Subset, Failure> {
        let Self { filter, mut types } = self;
        types.sort_unstable();
        types.dedup();
        let subset = Subset { filter, types, failures: failures.map(Into::into) };
        subset.absent_type(suites).map_or(Ok(subset), |why| Err(Exit::Environment.because(why)))
    }
}
