//! The true value of a panel of the output, in f64 where that is exact or wide enough, and in
//! double-double where it is not.
//!
//! The output's stored lines are the columns of X Yᵀ, where X and Y are the two inputs in the
//! order of [`Round::factors`], each indexed by (outer, p).

use super::field::along;
use super::field::{Along, Lines};
use super::round::{BatchMember, Round};
use crate::gemm::{Operand, Scalar};
use rayon::prelude::*;
use std::ops::Range;

/// A larger X is made and multiplied a block of rows at a time, on all cores, and never exists whole.
/// The unit tests have tiny blocks, so that their products have several.
const BLOCK_ELEMENTS: usize = if cfg!(test) { 64 } else { 1 << 19 };
const FEWEST_ROWS: usize = if cfg!(test) { 3 } else { 128 };

/// Some lines of a field, with its real and imaginary parts apart. `parts[1]` is empty if real.
#[derive(Default)]
pub struct Dense {
    pub parts: [Vec<f64>; 2],
    pub outers: usize,
    depth: usize,
    along_outer: bool,
}

/// Each part of the true value is `high + low`; `low` is empty where `high` alone will do.
#[derive(Default)]
pub struct Reference {
    pub high: [Vec<f64>; 2],
    pub low: [Vec<f64>; 2],
    /// The sum of the terms' magnitudes, if asked for. If not, that of GELU's argument, or empty.
    pub magnitude: Vec<f64>,
}

#[derive(Clone, Copy)]
pub struct ReferenceOptions {
    pub magnitude: bool,
    pub double_double: bool,
}

impl Round {
    pub(super) fn dense(
        &self,
        member: BatchMember,
        operand: Operand,
        along: Along,
        lines: Range<usize>,
        length: usize,
    ) -> Dense {
        let (field, index_in_group) = self.source(member, operand);
        let along_outer = along == Along::Outer;
        let (outers, depth) = if along_outer { (length, lines.len()) } else { (lines.len(), length) };
        let block = Lines { member: index_in_group, along, lines, length };
        let mut dense = Dense { outers, depth, along_outer, ..Dense::default() };
        for part in 0..self.problem.element(operand).parts() {
            field.generate(&block, part, &mut dense.parts[part]);
        }
        if let Some(quantiser) = self.recipes[member.group].quantiser(operand) {
            quantiser.multiply(&block, &mut dense.parts[0]);
        }
        if self.is_conjugated(member, operand) {
            dense.parts[1].iter_mut().for_each(|im| *im = -*im);
        }
        dense
    }

    /// All of X.
    pub(super) fn whole_factor(&self, member: BatchMember, options: ReferenceOptions) -> Dense {
        let group = &self.problem.groups[member.group];
        let length = self.problem.stored(group, Operand::C).length;
        let depth = if group.has_no_product() { 0 } else { group.k };
        if length >= depth.min(32) || options.double_double {
            self.dense(member, self.factors()[0], Along::Outer, 0..depth, length)
        } else {
            self.dense(member, self.factors()[0], Along::Inner, 0..length, depth)
        }
    }

    /// The lines of Y that make some lines of the output.
    pub(super) fn second_factor(&self, member: BatchMember, x: &Dense, lines: Range<usize>) -> Dense {
        self.dense(member, self.factors()[1], Along::Inner, lines, x.depth)
    }

    /// X Yᵀ for some lines of the output. `whole` gives all of X, where that is needed.
    fn product<'x>(
        &self,
        member: BatchMember,
        whole: impl FnOnce() -> &'x Dense,
        lines: Range<usize>,
        options: ReferenceOptions,
    ) -> Reference {
        let (group, parts) = (&self.problem.groups[member.group], self.problem.signature.c.parts());
        let length = self.problem.stored(group, Operand::C).length;
        let y = self.dense(member, self.factors()[1], Along::Inner, lines, group.k);
        // Integer data's own sums are exact in f64, whatever the scalars then make of them.
        let wide = options.double_double && self.recipes[member.group].facts.grid.is_none();
        let times_y = |x: &Dense| {
            let mut product = Reference::zeros(x.outers * y.outers, parts, options);
            product.add_product(x, &y, wide);
            product
        };
        let rows = (BLOCK_ELEMENTS / group.k).max(FEWEST_ROWS);
        if wide || length <= 2 * rows {
            return times_y(whole());
        }
        let x = |first: usize| {
            self.dense(member, self.factors()[0], Along::Inner, first..length.min(first + rows), group.k)
        };
        let blocks: Vec<_> = (0..length).into_par_iter().step_by(rows).map(|first| times_y(&x(first))).collect();
        Reference::stacked(&blocks, y.outers)
    }

    pub(super) fn reference<'x>(
        &self,
        member: BatchMember,
        whole_x: impl FnOnce() -> &'x Dense,
        lines: Range<usize>,
        options: ReferenceOptions,
    ) -> Reference {
        let (problem, parts) = (&self.problem, self.problem.signature.c.parts());
        let group = &problem.groups[member.group];
        let ((alpha, beta), length) = (problem.scaled(group), problem.stored(group, Operand::C).length);
        let blank = || Reference::zeros(length * lines.len(), parts, options);
        let mut result =
            if group.has_no_product() { blank() } else { self.product(member, whole_x, lines.clone(), options) };
        if !group.has_no_product() && alpha != Scalar::ONE {
            let product = std::mem::replace(&mut result, blank());
            result.add_scaled(alpha, &product);
        }
        let mut add = |scalar: Scalar, parts: [Vec<f64>; 2]| {
            let magnitude = if options.magnitude { magnitudes(&parts) } else { Vec::new() };
            result.add_scaled(scalar, &Reference { high: parts, magnitude, ..Reference::default() });
        };
        if !group.beta.is_zero() {
            add(beta, self.dense(member, Operand::C, along(problem, group, Operand::C), lines.clone(), length).parts);
        }
        if problem.epilogue.has_bias() {
            let bias = self.dense(member, Operand::Bias, Along::Outer, 0..1, length);
            add(Scalar::ONE, bias.parts.map(|part| part.repeat(lines.len())));
        }
        result.normalise();
        if problem.epilogue.has_relu() {
            result.activate(|value| if value < 0.0 { 0.0 } else { value });
        } else if problem.epilogue.has_gelu() {
            if !options.magnitude {
                result.magnitude = magnitudes(&result.high);
            }
            result.activate(gelu);
        }
        if let Some(scale) = problem.scales.d {
            if result.magnitude.is_empty() {
                result.magnitude = magnitudes(&result.high);
            }
            result.high[0].iter_mut().for_each(|value| *value *= f64::from(scale));
            result.magnitude.iter_mut().for_each(|value| *value *= f64::from(scale.abs()));
        }
        result
    }
}

impl Dense {
    pub fn map(&self, function: &dyn Fn(Scalar) -> f64) -> Vec<f64> {
        let [re, im] = &self.parts;
        re.iter()
            .enumerate()
            .map(|(index, &re)| function(Scalar { re, im: im.get(index).copied().unwrap_or(0.0) }))
            .collect()
    }

    /// The largest magnitude at each outer index. NaN counts as Inf.
    pub fn peaks(&self) -> Vec<f64> {
        let mut peaks = vec![0.0_f64; self.outers];
        for (index, magnitude) in magnitudes(&self.parts).into_iter().enumerate() {
            let peak = &mut peaks[if self.along_outer { index % self.outers } else { index / self.depth }];
            *peak = peak.max(if magnitude.is_nan() { f64::INFINITY } else { magnitude });
        }
        peaks
    }
}

/// X Yᵀ, with a function applied to the elements of each first.
pub fn sum_of_products(x: &Dense, of_x: &dyn Fn(Scalar) -> f64, y: &Dense, of_y: &dyn Fn(Scalar) -> f64) -> Vec<f64> {
    let mut sums = vec![0.0; x.outers * y.outers];
    multiply_add(1.0, (x, &x.map(of_x)), (y, &y.map(of_y)), &mut sums);
    sums
}

fn gelu(x: f64) -> f64 {
    0.5 * x * (1.0 + (std::f64::consts::FRAC_2_PI.sqrt() * (x + 0.044715 * x * x * x)).tanh())
}

/// |re| + |im| of each element.
fn magnitudes([re, im]: &[Vec<f64>; 2]) -> Vec<f64> {
    match im.is_empty() {
        true => re.iter().map(|re| re.abs()).collect(),
        false => re.iter().zip(im).map(|(re, im)| re.abs() + im.abs()).collect(),
    }
}

/// For each real product of a complex one: the parts multiplied, the part it adds to, and its sign.
const REAL_PRODUCTS: [(usize, usize, usize, f64); 4] =
    [(0, 0, 0, 1.0), (1, 1, 0, -1.0), (0, 1, 1, 1.0), (1, 0, 1, 1.0)];

impl Reference {
    fn zeros(len: usize, parts: usize, options: ReferenceOptions) -> Self {
        let zeros = |wanted: bool| if wanted { vec![0.0; len] } else { Vec::new() };
        let planes = |wanted: bool| [zeros(wanted), zeros(wanted && parts == 2)];
        Self { high: planes(true), low: planes(options.double_double), magnitude: zeros(options.magnitude) }
    }

    /// Each block has its own stretch of every line.
    fn stacked(blocks: &[Self], lines: usize) -> Self {
        let plane = |of: &dyn Fn(&Self) -> &[f64]| {
            let stretch = |block, line| &of(block)[line * (of(block).len() / lines)..][..of(block).len() / lines];
            (0..lines)
                .flat_map(|line| blocks.iter().map(move |block| stretch(block, line)))
                .collect::<Vec<_>>()
                .concat()
        };
        Self {
            high: [0, 1].map(|part| plane(&|block| &block.high[part])),
            low: [0, 1].map(|part| plane(&|block| &block.low[part])),
            magnitude: plane(&|block| &block.magnitude),
        }
    }

    fn real_products(&self) -> &'static [(usize, usize, usize, f64)] {
        &REAL_PRODUCTS[..if self.high[1].is_empty() { 1 } else { 4 }]
    }

    fn add_product(&mut self, x: &Dense, y: &Dense, wide: bool) {
        for &(of_x, of_y, part, sign) in self.real_products() {
            if !wide {
                multiply_add(sign, (x, &x.parts[of_x]), (y, &y.parts[of_y]), &mut self.high[part]);
            } else {
                wide_multiply_add(
                    sign,
                    &x.parts[of_x],
                    &y.parts[of_y],
                    x.outers,
                    &mut self.high[part],
                    &mut self.low[part],
                );
            }
        }
        if !self.magnitude.is_empty() {
            multiply_add(1.0, (x, &magnitudes(&x.parts)), (y, &magnitudes(&y.parts)), &mut self.magnitude);
        }
    }

    fn add_scaled(&mut self, scalar: Scalar, other: &Self) {
        for &(of_scalar, of_other, part, sign) in self.real_products() {
            let factor = sign * [scalar.re, scalar.im][of_scalar];
            if self.low[part].is_empty() {
                add_multiple(factor, &other.high[of_other], &mut self.high[part]);
            } else {
                let (high, low) = (&mut self.high[part], &mut self.low[part]);
                wide_multiply_add(factor, &other.high[of_other], &[1.0], high.len(), high, low);
                add_multiple(factor, &other.low[of_other], low);
            }
        }
        add_multiple(scalar.magnitude(), &other.magnitude, &mut self.magnitude);
    }

    /// Makes `high` the nearest f64 to the value. Until then it has all the error of a plain sum.
    fn normalise(&mut self) {
        for (high, low) in self.high.iter_mut().zip(&mut self.low).flat_map(|(high, low)| high.iter_mut().zip(low)) {
            let sum = *high + *low;
            let taken = sum - *high;
            if sum.is_finite() {
                (*high, *low) = (sum, (*high - (sum - taken)) + (*low - taken));
            }
        }
    }

    /// An element's true value, as near as f64 comes.
    pub fn value(&self, index: usize) -> Scalar {
        let [re, im] = self.high.each_ref().map(|part| part.get(index).copied().unwrap_or(0.0));
        Scalar { re, im }
    }

    /// How far the parts of an element, once rounded, are from the true ones.
    pub fn distance(&self, index: usize, rounded: Scalar) -> f64 {
        let part = |part: usize, rounded: f64| {
            let [high, low] = [&self.high, &self.low].map(|planes| planes[part].get(index).copied().unwrap_or(0.0));
            ((rounded - high) - low).abs()
        };
        part(0, rounded.re).max(part(1, rounded.im))
    }

    fn activate(&mut self, function: fn(f64) -> f64) {
        for (index, value) in self.high[0].iter_mut().enumerate() {
            let before = std::mem::replace(value, function(*value));
            if let Some(low) = self.low[0].get_mut(index).filter(|_| before != *value) {
                *low = 0.0;
            }
        }
    }
}

/// `out` += `sign` X Yᵀ, with `out` column-major.
fn multiply_add(sign: f64, (x, x_values): (&Dense, &[f64]), (y, y_values): (&Dense, &[f64]), out: &mut [f64]) {
    use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder, linalg::general_mat_mul};
    const SIZES: &str = "a block has outers * depth values";
    let view = |dense: &Dense, values| {
        ArrayView2::from_shape((dense.outers, dense.depth).set_f(dense.along_outer), values).expect(SIZES)
    };
    let mut out = ArrayViewMut2::from_shape((x.outers, y.outers).f(), out).expect(SIZES);
    general_mat_mul(sign, &view(x, x_values), &view(y, y_values).t(), 1.0, &mut out);
}

crate::vectorised! {
    fn add_multiple(factor: f64, values: &[f64], out: &mut [f64]) {
        for (out, value) in out.iter_mut().zip(values) {
            *out += factor * value;
        }
    }

    /// The same product in double-double, for X in columns of `rows` and Y in rows. Each product
    /// and each sum gives up its rounding error exactly, and `low` collects them.
    fn wide_multiply_add(scale: f64, x: &[f64], y: &[f64], rows: usize, high: &mut [f64], low: &mut [f64]) {
        let columns = high.chunks_exact_mut(rows).zip(low.chunks_exact_mut(rows));
        for ((high, low), y_row) in columns.zip(y.chunks_exact(x.len() / rows)) {
            for (x_column, y) in x.chunks_exact(rows).zip(y_row) {
                let factor = scale * y;
                for ((high, low), x) in high.iter_mut().zip(low.iter_mut()).zip(x_column) {
                    let product = x * factor;
                    let sum = *high + product;
                    let taken = sum - *high;
                    *low += x.mul_add(factor, -product) + ((*high - (sum - taken)) + (product - taken));
                    *high = sum;
                }
            }
        }
    }
}
