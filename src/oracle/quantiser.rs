//! The scales and zero points of one input, as a pure function of its blocks' positions.
//!
//! An input's field, times each block's factor, is what the reference multiplies. The stored elements and scales give
//! the same products, but differ from that by powers of two that cancel.

use super::field::{Along, Lines, derive, hash};
use crate::gemm::{Block, power_of_two};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug)]
pub struct Quantiser {
    pub block: Block,
    pub key: u32,
    pub factor: Factor,
    /// The stored elements are the field times 2^`lift`, and the scales undo that.
    pub lift: i32,
    pub swing: Swing,
    /// The least and the greatest.
    pub zero_points: Option<[i32; 2]>,
    /// 1, or -1 to negate the field.
    pub sign: f64,
}

#[derive(Clone, Copy, Debug)]
pub enum Factor {
    /// The same scale for every block. It is folded into alpha.
    Given(f64),
    /// At least 1 and less than 4, with just this many significant bits. With one bit, that is 1 or 2.
    Drawn { bits: u32 },
}

/// A power of two that varies along k. A's scales are multiplied by it and B's divided, so it cancels in each product
/// unless a kernel pairs the wrong scales.
#[derive(Clone, Copy, Debug, Default)]
pub struct Swing {
    pub key: u32,
    /// The largest exponent. B has it negated.
    pub reach: i32,
    /// The positions along k that share an exponent, or 0 for all.
    pub period: u16,
    /// If set, the exponents stay near the two ends of their range, by turns. It says which end is first.
    pub extremes: Option<bool>,
}

/// A quantiser whose drawn factors are 1 or 2, as the kernels of a device take it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[repr(C)]
pub struct IntegerQuantiser {
    /// The block's two sides, and the swing's period. `u32::MAX` spans the whole matrix.
    sides: [u32; 3],
    key: u32,
    is_drawn: u32,
    swing_key: u32,
    reach: i32,
    least_zero_point: i32,
    /// How many values a zero point can have, or 0.
    zero_points: u32,
    pub lift: i32,
    /// The scale of a block whose factor and swing are 1.
    pub scale: f64,
}

impl Default for IntegerQuantiser {
    /// Leaves a field as it is.
    fn default() -> Self {
        let (block, factor) = (Block::TENSOR, Factor::Given(1.0));
        let plain = Quantiser { block, key: 0, factor, lift: 0, swing: Swing::default(), zero_points: None, sign: 1.0 };
        plain.as_integers().expect("it draws nothing")
    }
}

/// The block that holds a position.
fn index(position: usize, side: u16) -> usize {
    position.checked_div(side.into()).unwrap_or(0)
}

impl Swing {
    fn exponent(self, position: usize) -> i32 {
        let (step, reach) = (index(position, self.period) as u32, self.reach.abs());
        let drawn = (hash(self.key, step, 0) >> 8) as i32;
        let exponent = match self.extremes {
            None => drawn % (2 * reach + 1) - reach,
            Some(is_high_first) if is_high_first == (step % 2 == 0) => reach - drawn % 3,
            Some(_) => drawn % 3 - reach,
        };
        exponent * self.reach.signum()
    }
}

impl Quantiser {
    pub fn as_integers(&self) -> Option<IntegerQuantiser> {
        let (is_drawn, scale) = match self.factor {
            Factor::Given(scale) => (false, scale),
            Factor::Drawn { bits: 1 } if self.swing.extremes.is_none() => (true, power_of_two(-self.lift)),
            Factor::Drawn { .. } => return None,
        };
        let sides = [self.block.outer, self.block.depth, self.swing.period];
        let [least, greatest] = self.zero_points.unwrap_or([0, -1]);
        (self.sign > 0.0).then_some(IntegerQuantiser {
            sides: sides.map(|side| if side == 0 { u32::MAX } else { side.into() }),
            key: self.key,
            is_drawn: is_drawn.into(),
            swing_key: self.swing.key,
            reach: self.swing.reach,
            least_zero_point: least,
            zero_points: (greatest - least + 1) as u32,
            lift: self.lift,
            scale,
        })
    }

    /// `member` is the matrix's place in its group, and `place` the block's: across, and along k.
    fn factor(&self, member: usize, place: [usize; 2]) -> f64 {
        let Factor::Drawn { bits } = self.factor else { return 1.0 };
        let drawn = hash(derive(self.key, member as u32), place[0] as u32, place[1] as u32);
        let significand = (drawn >> 1 | 1 << 31) >> (32 - bits) | 1;
        f64::from(significand) * power_of_two((drawn & 1) as i32 + 1 - bits as i32)
    }

    pub fn scale(&self, member: usize, place: [usize; 2]) -> f64 {
        if let Factor::Given(scale) = self.factor {
            return scale;
        }
        let swing = self.swing.exponent(place[1] * usize::from(self.block.depth));
        self.factor(member, place) * power_of_two(swing - self.lift)
    }

    pub fn zero_point(&self, member: usize, place: [usize; 2]) -> f64 {
        let Some([least, greatest]) = self.zero_points else { return 0.0 };
        let drawn = hash(derive(!self.key, member as u32), place[0] as u32, place[1] as u32) >> 8;
        f64::from(least + drawn as i32 % (greatest - least + 1))
    }

    /// Turns some lines of the field into the values that are multiplied.
    pub fn multiply(&self, lines: &Lines, values: &mut [f64]) {
        self.for_each_run(lines, values, |place, run| {
            let factor = self.sign * self.factor(lines.member, place);
            run.iter_mut().for_each(|value| *value *= factor);
        });
    }

    /// Turns them into the stored elements.
    pub fn quantise(&self, lines: &Lines, values: &mut [f64]) {
        self.for_each_run(lines, values, |place, run| {
            let (gain, zero_point) = (self.sign * power_of_two(self.lift), self.zero_point(lines.member, place));
            run.iter_mut().for_each(|value| *value = *value * gain + zero_point);
        });
    }

    /// Visits each stretch of a line that lies in one block, with that block's place.
    fn for_each_run(&self, lines: &Lines, values: &mut [f64], visit: impl Fn([usize; 2], &mut [f64])) {
        let Block { outer, depth } = self.block;
        let (along, across) = if lines.along == Along::Outer { (outer, depth) } else { (depth, outer) };
        let length = lines.length.max(1);
        for (line, values) in lines.lines.clone().zip(values.chunks_mut(length)) {
            for (at, run) in values.chunks_mut(if along == 0 { length } else { along.into() }).enumerate() {
                let line = index(line, across);
                visit(if lines.along == Along::Outer { [at, line] } else { [line, at] }, run);
            }
        }
    }
}
