//! The verdicts that a point can get.

use crate::gemm::named_enum;

named_enum! {
    pub enum Verdict("verdict") {
        Pass = "pass",
        Warn = "warn",
        Fail = "fail",
        Skip = "skip",
        /// An expected failure.
        Known = "known",
        /// An expected failure that passed.
        Fixed = "fixed",
    }
}

impl Verdict {
    /// Whether it makes the run fail.
    pub fn is_finding(self) -> bool {
        matches!(self, Self::Fail | Self::Fixed)
    }
}
