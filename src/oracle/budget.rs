//! Chooses integers so small, or so sparse, that no partial sum in any order can round.

use super::constraints::{Constraints, INPUTS};
use super::facts::{Facts, Grid};
use super::field::{Distribution, Field, Mask};
use super::recipe::Recipe;
use crate::gemm::{Operand, Scalar, power_of_two};

/// Bounds the bias, which is always small.
const BIAS: u32 = 4;
/// The most calls that are spent on letting each position along k matter.
const MAX_ROUNDS: usize = 64;
/// The most input elements over those calls.
const MAX_ELEMENTS: usize = 1 << 24;
/// 3M forms (ar + ai)(br + bi) - ar br - ai bi: six real products' worth of magnitude.
const THREE_M_WEIGHT: f64 = 6.0;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The largest magnitudes in A, B and C.
    a: u32,
    b: u32,
    c: u32,
    /// Values lie in the upper half of their range and are positive, to make sums large.
    is_large: bool,
    sparsity: Option<Sparsity>,
}

/// Positions along k fall into 2^`period_bits` classes, and each output element has non-zero products in only one.
/// The row chooses the low bits of that class, the column the next, and the round the rest.
#[derive(Clone, Copy, Debug)]
struct Sparsity {
    period_bits: u32,
    row_bits: u32,
    column_bits: u32,
    /// Positions at the end of k, where remainder code lives, that every output keeps.
    tail: usize,
}

impl Budget {
    /// Small integers whose sums are exact in the least precise arithmetic that a library may have.
    pub fn small(constraints: &Constraints) -> Self {
        // Integer libraries may scale in f32.
        let bits = constraints.weakest.sum_bits(constraints.signature).min(if constraints.signature.c.is_integer() {
            24
        } else {
            53
        });
        Self::new(
            constraints,
            bits.min(constraints.weakest.accumulator_bits - constraints.zero_point_bits()),
            8,
            8,
            false,
        )
    }

    /// Integers as large as the accumulator can hold the sums of.
    pub fn large(constraints: &Constraints) -> Self {
        let largest = |bits: u32| (1_u32 << bits.min(26)) - 1;
        // A 3M library adds the parts of an input before it narrows them.
        let input_bits = constraints.input_bits() - u32::from(constraints.signature.is_complex());
        let c_bits = constraints.signature.addend().format().map_or(24, |format| format.bits);
        let largest_input =
            largest(input_bits).min(constraints.input_format().map_or(u32::MAX, |format| format.max as u32));
        Self::new(constraints, constraints.weakest.accumulator_bits, largest_input, largest(c_bits), true)
    }

    fn new(constraints: &Constraints, bits: u32, largest_input: u32, largest_c: u32, is_large: bool) -> Self {
        let k = constraints.depth().max(1) as f64;
        let weight = if constraints.signature.is_complex() { THREE_M_WEIGHT } else { constraints.scale_weight() };
        let [largest_a, largest_b] =
            INPUTS.map(|input| f64::from(largest_input.min(constraints.largest_integer(input))));
        // A scalar's factors of two cost a float nothing, but an integer has no exponent to take them.
        let ceiling = if constraints.signature.c.is_integer() { i32::MAX.into() } else { f64::INFINITY };
        let share = |alpha: Scalar, beta: Scalar, quantum: i32| {
            let room = power_of_two(bits as i32 + quantum).min(ceiling) - constraints.bias_weight() * f64::from(BIAS);
            let c = (room / 4.0 / beta.magnitude()).clamp(1.0, largest_c.into()).floor();
            (c, (room - beta.magnitude() * c) / (weight * alpha.magnitude()))
        };
        let (c, products) = match share(constraints.alpha, constraints.beta, constraints.quantum()) {
            fits @ (_, products) if products >= k.min(8.0) => fits,
            // The scalars need more bits than there are; only the bound can judge the result.
            _ => share(Scalar::ONE, Scalar::ONE, 0),
        };
        let a = (products / k).sqrt().clamp(1.0, largest_a).floor();
        let b = if constraints.aliased { a } else { (products / k / a).clamp(1.0, largest_b).floor() };
        let sparsity = (products < k && !constraints.aliased).then(|| Sparsity::new(constraints, products as usize));
        Self { a: a as u32, b: b as u32, c: c as u32, is_large, sparsity }
    }

    pub fn rounds(&self, constraints: &Constraints) -> usize {
        self.sparsity.map_or(1, |sparsity| sparsity.rounds().min(affordable_rounds(constraints)))
    }

    pub fn recipe(&self, constraints: &Constraints, round: usize) -> Recipe {
        let rounds = self.rounds(constraints);
        // Where the rounds cannot reach every position, the last one is dense instead.
        let sparsity = self.sparsity.filter(|sparsity| rounds == sparsity.rounds() || round % rounds + 1 < rounds);
        let terms = sparsity.map_or(constraints.depth(), |sparsity| sparsity.terms(constraints.depth()));
        let products = terms as f64 * f64::from(self.a) * f64::from(self.b) * constraints.scale_weight();
        let rest = constraints.beta.magnitude() * f64::from(self.c) + constraints.bias_weight() * f64::from(BIAS);
        let total = |weight: f64| constraints.alpha.magnitude() * products * weight + rest;
        let (plain, three_m) = if constraints.signature.is_complex() { (2.0, THREE_M_WEIGHT) } else { (1.0, 1.0) };

        let quantum = constraints.quantum();
        let largest = total(three_m).max(products * three_m);
        // C is shifted too, and under a small beta it is larger than any sum.
        let stored = if constraints.beta.is_zero() { largest } else { largest.max(self.c.into()) };
        let mut shifts: [i32; 2] = constraints.shifts_into_range(quantum.min(0), stored, self.a.max(self.b)).into();
        let so_far = shifts[0] + shifts[1];
        let dropped = constraints.drop_by_scales(quantum.min(0) + so_far, stored * power_of_two(so_far));
        dropped.into_iter().for_each(|(input, binades)| shifts[input as usize] -= binades);
        let [shift_a, shift_b] = shifts;
        let shift = shift_a + shift_b;
        let in_range = constraints.sums_in_range(quantum.min(0) + shift, largest * power_of_two(shift));
        let bits = |weight| if in_range { Facts::bits_for(total(weight), quantum) } else { Facts::UNBOUNDED };

        let mut recipe = Recipe::new(Facts {
            input_bits: Facts::bits_for(self.a.max(self.b).into(), 0),
            sum_bits: bits(plain),
            three_m_sum_bits: bits(three_m),
            terms,
            largest,
            grid: Some(Grid { shift_a, shift_b, quantum }),
            ..Facts::default()
        });
        recipe.quantisers = constraints.quantisers();
        if let Some((input, binades)) = dropped {
            recipe.quantiser_mut(input).expect("it has scales").lift = binades;
        }
        for (operand, greatest, shift) in [
            (Operand::A, self.a, shift_a),
            (Operand::B, self.b, shift_b),
            (Operand::C, self.c, shift),
            (Operand::Bias, BIAS, shift),
        ] {
            let has_sign =
                constraints.problem.element(operand).range().0 < 0.0 || constraints.problem.has_zero_points(operand);
            let signed = !self.is_large && has_sign;
            let least = if self.is_large { greatest.div_ceil(2) } else { 1 };
            let mask =
                sparsity.map_or(Mask::All, |sparsity| sparsity.mask(operand, constraints.depth(), round % rounds));
            recipe.fields[operand] = Field {
                distribution: Distribution::Integers { least, greatest, signed },
                mask,
                shift,
                ..Field::default()
            };
        }
        recipe
    }
}

fn affordable_rounds(constraints: &Constraints) -> usize {
    let elements = constraints.problem.elements(Operand::A).saturating_add(constraints.problem.elements(Operand::B));
    (MAX_ELEMENTS / elements.max(1)).clamp(2, MAX_ROUNDS)
}

impl Sparsity {
    fn new(constraints: &Constraints, terms: usize) -> Self {
        let tail = (terms / 4).min(32);
        let period_bits = (constraints.depth() - tail).div_ceil(terms - tail).next_power_of_two().ilog2();
        let row_bits = constraints.group.m.max(1).ilog2().min(period_bits);
        let column_bits = constraints.group.n.max(1).ilog2().min(period_bits - row_bits);
        Self { period_bits, row_bits, column_bits, tail }
    }

    fn rounds(self) -> usize {
        1 << (self.period_bits - self.row_bits - self.column_bits)
    }

    fn terms(self, k: usize) -> usize {
        (k - self.tail).div_ceil(1 << self.period_bits) + self.tail
    }

    fn mask(self, operand: Operand, k: usize, round: usize) -> Mask {
        let Self { period_bits, row_bits, column_bits, .. } = self;
        let bits = |count: u32, shift: u32| ((1_u32 << count) - 1) << shift;
        let shared = row_bits + column_bits;
        let tail = (k - self.tail) as u32;
        match operand {
            Operand::A => Mask::Classes {
                period_bits,
                shift: 0,
                selected: bits(row_bits, 0),
                fixed: bits(period_bits - shared, shared),
                wanted: (round as u32) << shared,
                tail,
            },
            Operand::B if column_bits > 0 => Mask::Classes {
                period_bits,
                shift: row_bits,
                selected: bits(column_bits, row_bits),
                fixed: 0,
                wanted: 0,
                tail,
            },
            _ => Mask::All,
        }
    }
}
