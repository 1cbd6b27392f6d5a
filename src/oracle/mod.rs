//! Makes a point's data and judges a library's output. Pure: no FFI, no I/O, no vendor's BLAS.
//! `docs/contract.md` derives the budgets and bounds used here.
//!
//! 1. A `round` is one set of input data for a point. It has a `recipe` for each group of products, which comes from
//!    `design`, from `quantised` if there are block scales or narrow types, or from `given` if the suite lists the values.
//! 2. A recipe has a `field` for each operand, which computes any element from its position, and `facts`, such as how
//!    many bits a partial sum can need. An input with block scales also has a `quantiser`.
//! 3. `fill` writes those values into the tensors' buffers.
//! 4. `judge` compares the output with the `reference` product, exactly or within the error `bound`. A large exact
//!    product is checked faster by a random `projection` (Freivalds' method).
//! 5. A wrong element fails a `must` clause, unless `excuse` finds that flushing or overflow explains it.
//!
//! For a large exact round, the device makes the data itself from a `generator`, and reports the output's `checksum`.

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
