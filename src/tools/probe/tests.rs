//! The experiments against a model of a matrix unit, for arithmetic that no library at hand has.

use super::experiment::{Operands, OutputMatrix, Shape};
use super::reading::{Behaviour, Measurement, Property, Value};
use crate::gemm::{Scalar, Signature, power_of_two};

const SHAPE: Shape = Shape { side: 64, k: 256 };

/// Adds a block of terms to its accumulator at once, each cut to `aligned` bits below the largest.
#[derive(Clone, Copy)]
struct Unit {
    block: usize,
    aligned: i32,
    bits: i32,
    /// Terms between two trips through the output type.
    slice: usize,
}

fn cut(value: f64, top: f64, bits: i32) -> f64 {
    let place = power_of_two(top.abs().log2().floor() as i32 + 1 - bits);
    if value == 0.0 { 0.0 } else { (value / place).trunc() * place }
}

impl Unit {
    fn multiply(self, signature: Signature, Operands { a, b }: &Operands) -> Vec<Scalar> {
        let output = signature.c.format().unwrap();
        let add = |sum: f64, block: &[f64]| {
            let top = block.iter().fold(sum.abs(), |top, term| top.max(term.abs()));
            if top == 0.0 {
                return 0.0;
            }
            let total: f64 = block.iter().chain([&sum]).map(|term| cut(*term, top, self.aligned)).sum();
            if total == 0.0 { 0.0 } else { cut(total, total, self.bits) }
        };
        let dot = |row: &[Scalar], column: &[Scalar]| {
            let terms: Vec<_> = row.iter().zip(column).map(|(a, b)| a.re * b.re).collect();
            let slices = terms.chunks(self.slice).map(|slice| slice.chunks(self.block).fold(0.0, add));
            Scalar::real(slices.fold(0.0, |total, slice| output.round(total + output.round(slice))))
        };
        b.chunks(SHAPE.k).flat_map(|column| a.chunks(SHAPE.k).map(|row| dot(row, column))).collect()
    }

    fn finds(self, signature: &str, properties: &[Property]) -> Vec<Measurement> {
        let (signature, mut found) = (signature.parse().unwrap(), Vec::new());
        for experiment in super::catalogue::all(signature, SHAPE) {
            let outputs: Vec<_> = experiment.products.iter().map(|each| self.multiply(signature, each)).collect();
            let matrices: Vec<_> = outputs.iter().map(|values| OutputMatrix { side: SHAPE.side, values }).collect();
            found.extend((experiment.read)(&matrices));
        }
        let of = |wanted: &Property| found.iter().find(|(property, _)| property == wanted).unwrap().1.clone();
        properties.iter().map(of).collect()
    }
}

const HALF_UNIT: Unit = Unit { block: 16, aligned: 26, bits: 24, slice: SHAPE.k };
const SUMS: [Property; 3] = [Property::AccumulatorBits, Property::Rounding, Property::SplitKInOutput];

fn bits(bits: u32) -> Measurement {
    Measurement::Exactly(Value::Bits(bits))
}

#[test]
fn truncation_is_seen_through_a_narrow_output() {
    for signature in ["f16", "bf16"] {
        assert_eq!(HALF_UNIT.finds(signature, &SUMS), [bits(24), Behaviour::Truncate.into(), Behaviour::No.into()]);
    }
}

#[test]
fn a_short_fp8_accumulator_is_measured() {
    let unit = Unit { block: 32, aligned: 14, bits: 14, slice: SHAPE.k };
    let properties = [Property::BitsOfA, Property::BitsOfB, Property::AccumulatorBits, Property::Rounding];
    assert_eq!(unit.finds("e4m3xe5m2", &properties), [bits(4), bits(3), bits(14), Behaviour::Truncate.into()]);
    assert_eq!(unit.finds("e4m3-to-bf16", &SUMS), [bits(14), Behaviour::Truncate.into(), Behaviour::No.into()]);
}

#[test]
fn split_k_in_the_output_type_is_told_from_the_accumulator() {
    let found = Unit { slice: 128, ..HALF_UNIT }.finds("f16", &SUMS);
    assert_eq!(found, [bits(24), Behaviour::Truncate.into(), Behaviour::Yes.into()]);
}

#[test]
fn a_hidden_accumulator_is_not_guessed() {
    let found = Unit { slice: 1, ..HALF_UNIT }.finds("bf16", &SUMS);
    assert!(matches!(found[..2], [Measurement::Unknown(_), Measurement::Unknown(_)]), "{found:?}");
    assert_eq!(found[2], Behaviour::Yes.into());
}
