//! Which bits of which elements differ between an output and what it should have been.

use crate::gemm::{Batching, ElementType, Layout, Operand, Problem, Role, Scalar, Tensor, codec};
use crate::oracle::Sample;
use std::fmt::{self, Write};

/// Elements of one output that are shown in full.
const SHOWN: usize = 3;
/// With more bits than this, an element is simply another value.
const MAX_BITS_NAMED: u32 = 4;

struct Flip {
    place: String,
    expected: u128,
    got: u128,
}

pub struct Flips {
    element: ElementType,
    /// How many elements differ.
    pub count: usize,
    first: Vec<Flip>,
    /// Every bit that differs in some element.
    pub mask: u128,
}

fn pattern(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |pattern, byte| pattern << 8 | u128::from(*byte))
}

/// The numbers of the set bits, the least significant being 0.
pub fn bit_numbers(mask: u128) -> String {
    (0..128).filter(|bit| mask >> bit & 1 == 1).map(|bit| bit.to_string()).collect::<Vec<_>>().join(", ")
}

impl Flips {
    pub fn between(expected: &[u8], got: &[u8], problem: &Problem, output: &Tensor) -> Self {
        let element = output.element;
        let mut flips = Self { element, count: 0, first: Vec::new(), mask: 0 };
        let pairs = expected.chunks_exact(element.bytes(1)).zip(got.chunks_exact(element.bytes(1)));
        for (index, (expected, got)) in pairs.enumerate().filter(|(_, (expected, got))| expected != got) {
            let at = || locate(problem, output.role, output.layout.element_at(element.bytes(index)));
            flips.add(pattern(expected), pattern(got), || {
                at().map_or("outside the output".into(), |at| name(problem, at))
            });
        }
        flips
    }

    /// For a library that has not returned a right output to compare with. `count` elements are wrong in all.
    pub fn of_samples(samples: &[Sample], count: usize, problem: &Problem) -> Self {
        let element = problem.element(Operand::C);
        let bits = |value: Scalar| {
            let held = value.represent(element).unwrap_or(value);
            pattern(&codec::encode_scalar(element, held)[..element.bytes(1)])
        };
        let mut flips = Self { element, count: 0, first: Vec::new(), mask: 0 };
        // Only an exact result has one right pattern, and a NaN has lost its own.
        for sample in samples.iter().filter(|sample| sample.tolerance == 0.0 && sample.got.is_finite()) {
            flips.add(bits(sample.expected), bits(sample.got), || {
                name(problem, [sample.matrix, sample.row, sample.column])
            });
        }
        Self { count, ..flips }
    }

    fn add(&mut self, expected: u128, got: u128, place: impl FnOnce() -> String) {
        self.count += 1;
        self.mask |= expected ^ got;
        if self.first.len() < SHOWN {
            self.first.push(Flip { place: place(), expected, got });
        }
    }

    fn value(&self, pattern: u128) -> String {
        let value = codec::decode_scalar(self.element, &pattern.to_le_bytes());
        format!("{pattern:#0digits$x} ({value})", digits = 2 + self.element.bits() / 4)
    }
}

/// The matrix, row and column of the element at an offset from the operand's base.
fn locate(problem: &Problem, role: Role, offset: i64) -> Option<[usize; 3]> {
    let offset = usize::try_from(offset).ok()?;
    problem.matrices(role).enumerate().find_map(|(matrix, (group, start))| {
        let (stored, within) = (problem.stored(&problem.groups[group], role), offset.checked_sub(start)?);
        let (line, along) = stored.place(within)?;
        Some(match problem.layouts[role.operand()?] {
            Layout::Col => [matrix, along, line],
            Layout::Row => [matrix, line, along],
        })
    })
}

fn name(problem: &Problem, [matrix, row, column]: [usize; 3]) -> String {
    let matrix = if problem.batching == Batching::Single { String::new() } else { format!("[{matrix}]") };
    format!("{matrix}[{row},{column}]")
}

impl fmt::Display for Flips {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.count, if self.count == 1 { "element differs" } else { "elements differ" })?;
        for (index, Flip { place, expected, got }) in self.first.iter().enumerate() {
            f.write_char(if index == 0 { ':' } else { ';' })?;
            write!(f, " {place} expected {}, got {}", self.value(*expected), self.value(*got))?;
            match expected ^ got {
                bit if bit.is_power_of_two() => {
                    write!(f, ", bit {} {}", bit.ilog2(), if got & bit == 0 { "cleared" } else { "set" })?;
                }
                bits if bits.count_ones() <= MAX_BITS_NAMED => write!(f, ", bits {}", bit_numbers(bits))?,
                bits => write!(f, ", {} bits", bits.count_ones())?,
            }
        }
        Ok(())
    }
}
