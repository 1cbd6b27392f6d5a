//! Reads run records and computes findings: causes, diffs, histories and merges. `report` turns those into text.

pub mod causes;
mod clauses;
pub mod diff;
pub mod distance;
pub mod expectations;
pub mod exposure;
pub mod history;
pub mod merge;
pub mod numerics;
mod vote;
