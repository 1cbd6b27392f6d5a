//! Runs jobs: generates their data, has the worker make their calls, and collects an observation for each.
//!
//! The `engine` cuts a plan into `batches`, and gives each to a `lane`, which is one thread. A `series` holds the calls
//! that give one result, and `review` judges them. Other modules make calls for other purposes: `timing` for `bench`,
//! `sampler` for `probe` and `repro`, `repeater` for `soak` and `health`, and `kernel_search` for points by kernel.

mod batches;
mod engine;
mod kernel_search;
mod lane;
mod repeater;
mod review;
mod sampler;
mod series;
mod timing;
mod turnstile;

pub use engine::Engine;
pub use kernel_search::KernelSearch;
pub use lane::Lane;
pub use repeater::Repeater;
pub use sampler::{Returned, Sampled, Sampler, Unsampled};
pub use timing::BenchOptions;
