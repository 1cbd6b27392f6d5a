//! What a library declares about its arithmetic for one signature. Bounds follow from it.

use super::{Format, Math, Signature, named_enum};

named_enum! {
    pub enum Rounding("rounding") {
        Nearest = "nearest",
        /// Each addend, and each sum, may lose its low bits, as in matrix units.
        Truncate = "truncate" | "truncation",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arithmetic {
    /// The format into which inputs may be rounded first.
    pub reduced_input: Option<Format>,
    pub accumulator_bits: u32,
    pub rounding: Rounding,
    /// Partial sums may be stored, and added, in the output type.
    pub split_k_in_output: bool,
    /// A complex product may be formed from three real ones.
    pub three_m: bool,
}

impl Arithmetic {
    /// The shortest accumulator that a correct FP8 matrix unit is known to have.
    const FP8_ACCUMULATOR_BITS: u32 = 13;

    /// What the signature promises when a profile declares nothing else.
    pub fn standard(signature: Signature) -> Self {
        Self {
            reduced_input: signature.reduced_input(Math::Default).or(signature.dequantised_input()),
            accumulator_bits: signature.accumulator().map_or(31, |format| format.bits),
            rounding: Rounding::Nearest,
            split_k_in_output: false,
            three_m: false,
        }
    }

    /// The least precise arithmetic that a conforming library may have. Exact data is chosen to stay exact in it.
    pub fn weakest(signature: Signature, math: Math) -> Self {
        let standard = Self::standard(signature);
        Self {
            reduced_input: signature.reduced_input(math).or(standard.reduced_input),
            accumulator_bits: match signature.has_narrow_floats() {
                true => Self::FP8_ACCUMULATOR_BITS,
                false => standard.accumulator_bits,
            },
            rounding: Rounding::Truncate,
            split_k_in_output: true,
            three_m: signature.is_complex(),
        }
    }

    /// The significant bits that every partial sum keeps.
    pub fn sum_bits(self, signature: Signature) -> u32 {
        match signature.addend().format() {
            Some(output) if self.split_k_in_output => self.accumulator_bits.min(output.bits),
            _ => self.accumulator_bits,
        }
    }
}
