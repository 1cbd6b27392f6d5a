//! What the tests share: a place to run the binary, readers for what it leaves, and libraries to run it on.
//!
//! ```ignore
//! let sandbox = Sandbox::new();
//! let suite = sandbox.suite("cases: [{name: one, type: f32, shape: 7x5x3}]");
//! let run = sandbox.gemm_cts(["run", suite]).mutant("h-nan").finish();
//! assert_eq!(run.exits(1).with_verdict("fail")[0].clause(), Some("exact"));
//! ```

pub mod library;
pub mod mutant;
mod outcome;
mod sandbox;

pub use library::Library;
pub use outcome::{Outcome, Point};
pub use sandbox::{Invocation, Sandbox};

/// Whether this is `ci/test --full`, in which a test that takes a sample takes the whole.
pub fn is_full() -> bool {
    std::env::var_os("GEMM_CTS_FULL").is_some()
}

/// The arguments that narrow a run to one of this many shards, unless the tests are run in full.
pub fn sampled(shards: u64) -> [String; 2] {
    // The last, since the first may hold nothing but the suite's largest point.
    ["--shard".into(), format!("{0}/{0}", if is_full() { 1 } else { shards })]
}
