//! What an experiment is: some products, and how their outputs are read.

use super::reading::{Measurement, Property};
use crate::gemm::{Arithmetic, Format, Scalar, Signature};

/// Both m and n are `side`, which is at least 64.
#[derive(Clone, Copy)]
pub struct Shape {
    pub side: usize,
    pub k: usize,
}

/// The rows of A and the columns of B, one after another: the storage order of a TN product.
pub struct Operands {
    pub a: Vec<Scalar>,
    pub b: Vec<Scalar>,
}

pub struct OutputMatrix<'a> {
    pub side: usize,
    pub values: &'a [Scalar],
}

impl OutputMatrix<'_> {
    pub fn at(&self, row: usize, column: usize) -> f64 {
        self.values[row + column * self.side].re
    }
}

type Reader = Box<dyn Fn(&[OutputMatrix]) -> Vec<(Property, Measurement)>>;

pub struct Experiment {
    pub products: Vec<Operands>,
    /// Takes their outputs, all from one entry point and algorithm.
    pub read: Reader,
}

/// Numbers at chosen places along k, in each row or column.
pub fn lines<T: IntoIterator<Item = (usize, f64)>>(shape: Shape, terms: impl Fn(usize) -> T) -> Vec<Scalar> {
    let mut all = vec![Scalar::ZERO; shape.side * shape.k];
    for (index, line) in all.chunks_mut(shape.k).enumerate() {
        terms(index).into_iter().for_each(|(place, value)| line[place] = Scalar::real(value));
    }
    all
}

/// The formats of a floating-point product, after any narrowing of inputs that it permits.
#[derive(Clone, Copy)]
pub struct Formats {
    pub a: Format,
    pub b: Format,
    pub accumulator: Format,
    pub output: Format,
}

impl Formats {
    pub fn of(signature: Signature) -> Option<Self> {
        let reduced = Arithmetic::standard(signature).reduced_input;
        Some(Self {
            a: reduced.or(signature.a.format())?,
            b: reduced.or(signature.b.format())?,
            accumulator: signature.accumulator()?,
            output: signature.c.format()?,
        })
    }

    /// The exponents that are normal in both the accumulator and the output.
    pub fn sum_exponents(self) -> std::ops::RangeInclusive<i32> {
        self.accumulator.min_exponent.max(self.output.min_exponent)
            ..=self.accumulator.max_exponent().min(self.output.max_exponent())
    }

    pub fn narrows(self) -> bool {
        self.output.bits < self.accumulator.bits
    }
}
