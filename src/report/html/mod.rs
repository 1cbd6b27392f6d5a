//! One self-contained HTML page for runs, a diff or a history.
//!
//! A page is bounded however large its subject: each list has a limit, and says what it leaves out.

mod chart;
mod diff;
mod environment;
mod history;
mod map;
mod page;
mod parts;
mod run;
mod trends;

pub use diff::diff_page;
pub use history::history_page;
pub use run::{Certification, ProbeWords, ProbedArithmetic, run_page};
