//! Runs a plan. The harness makes the data and judges it; a worker process only makes the calls.
//!
//! `selection` opens a `target` for each library, and `run` gives each its `plan`. `schedule` takes the plan's jobs in
//! batches, has `supervise` get their calls made by a `worker`, and has `assess` say which clauses each call broke.

mod assess;
mod lock;
mod plan;
mod protocol;
mod run;
mod schedule;
mod selection;
mod stop;
mod supervise;
mod target;
mod worker;

pub use assess::Assessment;
pub use lock::lock;
pub use plan::{COPIES, Job, Plan, Subset};
pub use protocol::WORKER_ARGUMENT;
pub use run::{DeclineLimit, Recorder, RunOptions, list_if_asked, run};
pub use schedule::{BenchOptions, Lane, Repeater, Returned, Sampled, Sampler, Unsampled};
pub use selection::{Absence, Loading, Selection};
pub use stop::{Halt, Stop};
pub use supervise::{CallTimer, Supervisor, Timeout, Wrapper};
pub use target::{Target, Unopened, contact};
pub use worker::serve;
