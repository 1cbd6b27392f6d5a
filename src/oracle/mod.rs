//! Makes a point's data and judges a library's output. Pure: no FFI, no I/O, no vendor's BLAS.
//! `docs/contract.md` derives the budgets and bounds used here.
//!
//! A `round` has a `recipe` for each group: a `field` of values for each operand, and `facts` about
//! their sums. `fill` writes the fields out. `judge` holds an output against a `reference` or a
//! `projection`, exactly or within the `bound` that follows from the facts. A wrong element breaks a
//! `must` unless it has an `excuse`.
//!
//! In a `quantised` product, an input with scales also has a `quantiser`, which makes them.
//!
//! A device makes a large exact round from its `generator`, and reports the output's `checksum`.

mod accuracy;
mod bound;
mod budget;
mod checksum;
mod comparison;
mod constraints;
mod design;
mod effect;
mod excuse;
mod expect;
mod facts;
mod field;
mod fill;
mod generator;
mod given;
mod judge;
mod other_outputs;
mod padding;
mod projection;
mod quantised;
mod quantiser;
mod recipe;
mod reference;
mod round;
#[cfg(test)]
mod tests;

pub use comparison::{Comparison, Sample, chain_digest};
pub use expect::{Expected, contradiction};
pub use field::IntegerField;
pub use fill::Poison;
pub use generator::{Generator, GroupGenerator, OutputSummary, SAMPLES};
pub use other_outputs::WrongAmax;
pub use padding::StrayWrites;
pub use quantiser::IntegerQuantiser;
pub use round::Round;

/// Recorded with each run. It must change whenever any point's data does.
pub const GENERATOR_VERSION: u32 = 1;

/// Work on fewer elements than this stays on one thread.
const PARALLEL_ELEMENTS: usize = 1 << 19;
