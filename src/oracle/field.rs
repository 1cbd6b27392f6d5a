//! An operand's values as a pure function of position, so that any block can be made at any time,
//! in either orientation and on any thread.
//!
//! A position is (outer, inner): (i, p) in op(A), (j, p) in op(B), and (i, j) in C.

use crate::gemm::{ElementType, Format, Group, Operand, Problem, Values, codec, power_of_two};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The coordinate that changes along a contiguous row or column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Along {
    Outer,
    Inner,
}

/// The coordinate of an operand's field that changes along its stored lines.
pub(super) fn along(problem: &Problem, group: &Group, operand: Operand) -> Along {
    match (operand, problem.lines_are_columns(group, operand)) {
        (Operand::Bias, _) | (Operand::B, false) => Along::Outer,
        (Operand::B, true) | (_, false) => Along::Inner,
        (_, true) => Along::Outer,
    }
}

/// How the values are drawn, before any mask or scaling.
#[derive(Clone, Debug, Default)]
pub enum Distribution {
    #[default]
    Zero,
    /// Integers of magnitude `least..=greatest`.
    Integers { least: u32, greatest: u32, signed: bool },
    /// Every integer of an 8-bit type.
    Bytes { least: i32 },
    /// Every value of a type that has at most 8 bits and no NaN, or else their magnitudes.
    Codes { element: ElementType, signed: bool },
    /// Exactly `bits` significant bits, the last one set, over a few binades around 1.
    Mantissa { bits: u32 },
    /// Uniform below 2^`top` in magnitude, rounded to the format and no smaller than `floor`.
    Uniform { format: Format, top: i32, floor: f64, signed: bool },
    /// The same with signs, but each doubling of the magnitude, up to 2^`top`, is a quarter as likely.
    HeavyTailed { format: Format, top: i32, floor: f64 },
    /// A suite's own values. `first` is the group's first, `size` the count in a matrix.
    Given { values: Values, first: usize, size: usize, length: usize, along: Along },
}

/// Which positions hold a value; the rest are zero.
#[derive(Clone, Copy, Debug, Default)]
pub enum Mask {
    #[default]
    All,
    /// Positions from `tail` on, and those whose class has the bits that their outer index selects.
    Classes { period_bits: u32, shift: u32, selected: u32, fixed: u32, wanted: u32, tail: u32 },
    /// One position for each outer index, `step` apart, counting down from the last of `depth`.
    OneEach { depth: u32, step: u32 },
    /// A third of the indices along one coordinate, or the other two thirds.
    Third { along: Along, key: u32, inside: bool },
    /// Three quarters, at random.
    Most,
}

/// Which parts of a complex value are non-zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Parts {
    #[default]
    Both,
    Either,
    Real,
}

/// A power of two for each index along one coordinate.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spread {
    pub key: u32,
    /// The largest exponent; if negative, the same exponents negated.
    pub reach: i32,
}

/// Inf and NaN in some outer indices, of which there are `outers`, each `depth` long.
#[derive(Clone, Copy, Debug)]
pub struct NonFiniteValues {
    pub outers: u32,
    pub depth: u32,
    pub infinity: f64,
}

/// All that decides the values of one operand. `key` is the seed of its hash.
#[derive(Clone, Debug, Default)]
pub struct Field {
    pub key: u32,
    pub distribution: Distribution,
    pub mask: Mask,
    pub parts: Parts,
    /// Every value is multiplied by 2^shift.
    pub shift: i32,
    pub spread: Option<(Spread, Spread)>,
    pub non_finite: Option<NonFiniteValues>,
    /// Values are drawn at (inner, outer), so that A and B can be views of one stored matrix.
    pub mirrored: bool,
}

/// A field of small integers times 2^`shift`, as the kernels of `vendor/device/check` take it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[repr(C)]
pub struct IntegerField {
    key: u32,
    least: u32,
    count: u32,
    is_signed: u32,
    /// Those of [`Mask::Classes`], in order. A tail of 0 keeps every position.
    mask: [u32; 6],
    shift: i32,
}

impl IntegerField {
    pub const ONES: Self = Self { key: 0, least: 1, count: 1, is_signed: 0, mask: [0; 6], shift: 0 };

    pub fn shift(self) -> i32 {
        self.shift
    }
}

/// Whole lines of one matrix.
#[derive(Clone, Debug)]
pub struct Lines {
    /// The matrix's place in its group.
    pub member: usize,
    pub along: Along,
    pub lines: Range<usize>,
    pub length: usize,
}

/// How far the outliers of heavy-tailed data lie above most of its values.
pub const TAIL_BINADES: i32 = 6;
/// The most values that are drawn at once.
const MAX_LANES: usize = 16;
/// What a position's counter grows by along each coordinate.
const OUTER_STEP: u32 = 0x9e37_79b1;
const INNER_STEP: u32 = 0x85eb_ca77;

#[inline(always)]
pub fn mix(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x7feb_352d);
    x = (x ^ (x >> 15)).wrapping_mul(0x846c_a68b);
    x ^ (x >> 16)
}

/// A new key from a key and a number.
#[inline(always)]
pub fn derive(key: u32, number: u32) -> u32 {
    mix(key ^ mix(number.wrapping_add(0x9e37_79b9)))
}

#[inline(always)]
pub fn hash(key: u32, outer: u32, inner: u32) -> u32 {
    mix(key.wrapping_add(outer.wrapping_mul(OUTER_STEP)).wrapping_add(inner.wrapping_mul(INNER_STEP)))
}

/// A number below `count`, which is at most 2^16, from a hash's high bits.
#[inline(always)]
fn below(hash: u32, count: u32) -> i32 {
    ((hash >> 16).wrapping_mul(count) >> 16) as i32
}

#[inline(always)]
fn with_sign(value: f64, hash: u32) -> f64 {
    f64::from_bits(value.to_bits() | u64::from(hash) << 63)
}

/// 52 random bits as a number in [1, 2).
#[inline(always)]
fn unit_binade(hash: u32) -> f64 {
    let low = mix(hash ^ 0x68e3_1da4);
    f64::from_bits(1023 << 52 | u64::from(hash >> 8) << 28 | u64::from(low >> 4))
}

impl Spread {
    #[inline(always)]
    fn exponent(self, index: u32) -> i32 {
        let reach = self.reach.abs();
        (below(hash(self.key, index, 0), 2 * reach as u32 + 1) - reach) * self.reach.signum()
    }
}

impl Field {
    /// Fills `out` with one part (0 real, 1 imaginary) of the block, line after line.
    pub fn generate(&self, block: &Lines, part: usize, out: &mut Vec<f64>) {
        let len = block.lines.len() * block.length;
        out.resize(len + MAX_LANES, 0.0);
        draw(self, block, part, out);
        out.truncate(len);
        let plain = matches!(self.mask, Mask::All) && self.parts == Parts::Both && self.shift == 0;
        if len > 0 && !(plain && self.spread.is_none() && self.non_finite.is_none()) {
            shape(self, block, part, out);
        }
    }

    /// For a real field.
    pub fn as_integers(&self) -> Option<IntegerField> {
        let Distribution::Integers { least, greatest, signed } = self.distribution else { return None };
        let mask = match self.mask {
            Mask::All => [0; 6],
            Mask::Classes { period_bits, shift, selected, fixed, wanted, tail } => {
                [period_bits, shift, selected, fixed, wanted, tail]
            }
            _ => return None,
        };
        let (count, is_signed) = (greatest - least + 1, signed.into());
        (count <= 1 << 16 && self.spread.is_none() && self.non_finite.is_none() && !self.mirrored)
            .then_some(IntegerField { key: self.key, least, count, is_signed, mask, shift: self.shift })
    }

    fn member_key(&self, block: &Lines) -> u32 {
        derive(self.key, block.member as u32)
    }
}

/// Sets every value from the hash of its position.
#[inline(always)]
fn from_hashes(block: &Lines, key: u32, along: Along, out: &mut [f64], value: impl Fn(u32) -> f64) {
    match block.length < 8 * MAX_LANES {
        true => in_vectors::<8>(block, key, along, out, value),
        false => in_vectors::<MAX_LANES>(block, key, along, out, value),
    }
}

/// A line is made in whole vectors, however short it is. The last one spills into the next line, which overwrites it,
/// or into the room that `out` has after the block.
#[inline(always)]
fn in_vectors<const LANES: usize>(block: &Lines, key: u32, along: Along, out: &mut [f64], value: impl Fn(u32) -> f64) {
    let (step, line_step) = if along == Along::Outer { (OUTER_STEP, INNER_STEP) } else { (INNER_STEP, OUTER_STEP) };
    let ramp: [u32; LANES] = std::array::from_fn(|lane| step.wrapping_mul(lane as u32));
    let mut line_key = key.wrapping_add(line_step.wrapping_mul(block.lines.start as u32));
    let (mut start, mut at, end) = (0, 0, block.lines.len() * block.length);
    while start < end {
        let lanes: &mut [f64; LANES] = out[start + at..].first_chunk_mut().expect("there is room to spill");
        let counter = line_key.wrapping_add(step.wrapping_mul(at as u32));
        for (out, offset) in lanes.iter_mut().zip(&ramp) {
            *out = value(mix(counter.wrapping_add(*offset)));
        }
        at += LANES;
        if at >= block.length {
            (start, at, line_key) = (start + block.length, 0, line_key.wrapping_add(line_step));
        }
    }
}

/// Replaces every value by `change(outer, inner, value)`.
#[inline(always)]
fn update(block: &Lines, out: &mut [f64], change: impl Fn(u32, u32, f64) -> f64) {
    for (line, run) in block.lines.clone().zip(out.chunks_exact_mut(block.length)) {
        let line = line as u32;
        match block.along {
            Along::Outer => {
                for (at, value) in run.iter_mut().enumerate() {
                    *value = change(at as u32, line, *value);
                }
            }
            Along::Inner => {
                for (at, value) in run.iter_mut().enumerate() {
                    *value = change(line, at as u32, *value);
                }
            }
        }
    }
}

#[inline(always)]
fn keep(block: &Lines, out: &mut [f64], wanted: impl Fn(u32, u32) -> bool) {
    update(
        block,
        out,
        #[inline(always)]
        |outer, inner, value| if wanted(outer, inner) { value } else { 0.0 },
    );
}

crate::vectorised! {
    fn draw(field: &Field, block: &Lines, part: usize, out: &mut [f64]) {
        let key = derive(field.member_key(block), part as u32);
        let along = match (block.along, field.mirrored) {
            (Along::Outer, false) | (Along::Inner, true) => Along::Outer,
            _ => Along::Inner,
        };
        match field.distribution {
            Distribution::Zero => out.fill(0.0),
            Distribution::Integers { least, greatest, signed } if greatest - least < 1 << 16 => {
                let (count, sign) = (greatest - least + 1, i32::from(signed));
                from_hashes(block, key, along, out, |h| {
                    let negative = (h as i32 & sign).wrapping_neg();
                    f64::from((below(h, count).wrapping_add(least as i32) ^ negative).wrapping_sub(negative))
                });
            }
            Distribution::Integers { least, greatest, signed } => {
                let count = f64::from(greatest - least + 1);
                from_hashes(block, key, along, out, |h| {
                    with_sign(f64::from(least) + ((unit_binade(h) - 1.0) * count).floor(), h & u32::from(signed))
                });
            }
            Distribution::Bytes { least } => from_hashes(block, key, along, out, |h| f64::from(below(h, 256).wrapping_add(least))),
            Distribution::Codes { element, signed } => {
                let (codes, mut values): ([u8; 256], _) = (std::array::from_fn(|code| code as u8), [0.0; 256]);
                let count = 1 << element.bits();
                codec::decode(element, &codes[..count], &mut values);
                if !signed {
                    values[..count].iter_mut().for_each(|value| *value = value.abs().min(element.range().1));
                }
                from_hashes(block, key, along, out, |h| values[below(h, count as u32) as usize & 255]);
            }
            Distribution::Mantissa { bits } => {
                let last = 1_u64 << (53 - bits);
                let (kept, set) = (!(last - 1), if bits > 1 { last } else { 0 });
                from_hashes(block, key, along, out, |h| {
                    let binade = (u64::from((h >> 1) & 3) << 52).wrapping_sub(2 << 52);
                    with_sign(f64::from_bits(((unit_binade(h).to_bits() & kept) | set).wrapping_add(binade)), h)
                });
            }
            Distribution::Uniform { format, top, floor, signed } => {
                let scale = power_of_two(top);
                from_hashes(block, key, along, out, |h| {
                    // The product refills the low bits that the subtraction leaves empty.
                    let magnitude = (unit_binade(h) - 1.0) * 0.999_999_999_767_169_3 * scale;
                    with_sign(format.round(magnitude).max(floor), h & u32::from(signed))
                });
            }
            Distribution::HeavyTailed { format, top, floor } => {
                let scale = power_of_two(top - TAIL_BINADES);
                from_hashes(block, key, along, out, |h| {
                    let doublings = (mix(h ^ 0x5bd1_e995).leading_zeros() / 2).min(TAIL_BINADES as u32);
                    let magnitude = (unit_binade(h) - 1.0) * 0.999_999_999_767_169_3 * scale * f64::from(1 << doublings);
                    with_sign(format.round(magnitude).max(floor), h & 1)
                });
            }
            Distribution::Given { ref values, first, size, length, along } if block.length > 0 => {
                let first = first + block.member * size;
                update(block, out, |outer, inner, _| {
                    let (at, line) = if along == Along::Outer { (outer, inner) } else { (inner, outer) };
                    let value = values.get(first + line as usize * length + at as usize);
                    if part == 0 { value.re } else { value.im }
                });
            }
            Distribution::Given { .. } => {}
        }
    }

    /// Applies everything that follows the draw.
    fn shape(field: &Field, block: &Lines, part: usize, out: &mut [f64]) {
        let key = derive(field.member_key(block), 2);
        match field.mask {
            Mask::All => {}
            Mask::Classes { period_bits, shift, selected, fixed, wanted, tail } => keep(block, out, |outer, inner| {
                // Each period is rotated, lest a class always meet the same lane of a kernel.
                let class = inner.wrapping_add((inner >> period_bits).wrapping_mul(0x9e37_79b1) >> 8);
                (inner >= tail) | (class & (selected | fixed) == ((outer << shift) & selected) | wanted)
            }),
            Mask::OneEach { depth, step } => keep(block, out, |outer, inner| {
                inner == depth - 1 - outer.wrapping_mul(step) % depth
            }),
            Mask::Third { along, key, inside } => keep(block, out, |outer, inner| {
                let index = if along == Along::Outer { outer } else { inner };
                (index.wrapping_add(key) % 3 == 0) == inside
            }),
            Mask::Most => keep(block, out, |outer, inner| hash(key, outer, inner) & 3 != 0),
        }
        match field.parts {
            Parts::Either => keep(block, out, |outer, inner| hash(key, outer, inner) >> 31 == part as u32),
            Parts::Real if part == 1 => out.fill(0.0),
            Parts::Real | Parts::Both => {}
        }
        if let Some((outers, inners)) = field.spread {
            update(block, out, |outer, inner, value| {
                value * f64::from_bits(((1023 + outers.exponent(outer) + inners.exponent(inner)) as u64) << 52)
            });
        }
        if field.shift != 0 {
            let factor = power_of_two(field.shift);
            for value in out.iter_mut() {
                *value *= factor;
            }
        }
        if let Some(NonFiniteValues { outers, depth, infinity }) = field.non_finite.filter(|_| part == 0) {
            update(block, out, |outer, inner, value| {
                let h = hash(key, outer, 0);
                let chosen = h & 3 == 0 || outer == outers - 1;
                let place = if h & 4 == 0 { depth - 1 } else { ((u64::from(h) * u64::from(depth)) >> 32) as u32 };
                let special = [infinity, -infinity, infinity, f64::NAN][(h >> 3) as usize & 3];
                match chosen {
                    true if inner == place => special,
                    // A second one, so that some sums are Inf - Inf.
                    true if inner == 0 && h & 0x60 == 0 => -special,
                    _ => value,
                }
            });
        }
    }
}
