//! From a failure to a bug report: a small case that still fails, and a C program that shows it.

mod arrays;
mod expected;
mod fault;
mod npy;
mod program;
mod recorded;
mod script;
mod shrink;
mod steps;
mod subject;
mod trust;

pub use arrays::{Arrays, NoArrays, arrays};
pub use fault::{Fault, run_command, volume};
pub use program::program;
pub use recorded::Recorded;
pub use script::script;
pub use shrink::{Shrinker, Shrunk};
pub use subject::Subject;
pub use trust::{UserOverrides, Vetted};
