//! Compares every element of an output with its true value.

use super::PARALLEL_ELEMENTS;
use super::accuracy::kept_places;
use super::bound::{self, Bound};
use super::checksum::Checksum;
use super::comparison::{Comparison, Sample};
use super::excuse::Excuses;
use super::facts::Facts;
use super::projection::Projection;
use super::reference::{Dense, Reference, ReferenceOptions};
use super::round::{BatchMember, Round};
use crate::gemm::{Arithmetic, Clause, Format, Layout, Operand, Scalar, Stored, Tensor, codec};
use rayon::prelude::*;
use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::Range;
use std::sync::OnceLock;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Elements decoded and digested at a time. Digests depend on it.
const STRIP: usize = 4096;
/// Lines in a panel of the reference, where memory allows: enough to repay packing X.
const PANEL_LINES: usize = 128;
const PANEL_ELEMENTS: usize = 1 << 21;

impl Round {
    /// Judges the buffer of the output, which is C or D, after a call.
    pub fn judge(&self, output: &Tensor, bytes: &[u8], arithmetic: &Arithmetic) -> Comparison {
        self.judge_with(output, bytes, arithmetic, Projection::is_worthwhile)
    }

    pub(super) fn judge_with(
        &self,
        output: &Tensor,
        bytes: &[u8],
        arithmetic: &Arithmetic,
        project: fn(&Self, BatchMember) -> bool,
    ) -> Comparison {
        let judge = |member: BatchMember| {
            let stored = self.problem.stored(&self.problem.groups[member.group], output.role);
            let view = View { tensor: output, stored, member, checksum: Checksum::new(self, member), bytes };
            let projection =
                (self.keep.is_none() && project(self, member)).then(|| Projection::new(self, member)).flatten();
            ProductChecker::new(self, member, arithmetic).check(&view, projection.as_ref())
        };
        let members = self.members(output.role);
        let mut comparison = if self.problem.products() > 1 && self.problem.elements(output.role) >= PARALLEL_ELEMENTS {
            members.collect::<Vec<_>>().into_par_iter().map(judge).reduce(Comparison::default, Comparison::merge)
        } else {
            members.map(judge).fold(Comparison::default(), Comparison::merge)
        };
        comparison.is_checksum = self.has_checksum;
        comparison.stray_writes = self.stray_writes(output, bytes, comparison.wrong == 0);
        comparison
    }
}

/// One matrix of an output.
struct View<'a> {
    tensor: &'a Tensor,
    stored: Stored,
    member: BatchMember,
    /// `None` where the digest is of version 1.
    checksum: Option<Checksum>,
    bytes: &'a [u8],
}

impl View<'_> {
    /// The bytes of some elements in order. They run on into later lines only where there is no gap.
    fn run(&self, line: usize, at: usize, count: usize) -> Cow<'_, [u8]> {
        let (layout, start) = (&self.tensor.layout, self.member.start);
        if self.stored.step.is_plain() {
            return self.bytes[layout.bytes_of(start + line * self.stored.ld + at, count)].into();
        }
        let each = (at..at + count).map(|at| layout.bytes_of(start + self.stored.offset(line, at), 1));
        each.flat_map(|place| &self.bytes[place]).copied().collect()
    }

    /// Decodes lines into their real and imaginary parts, and returns their digest.
    fn decode(&self, lines: Range<usize>, [re, im]: &mut [Vec<f64>; 2]) -> u64 {
        let (Stored { length, ld, .. }, first) = (self.stored, lines.start);
        let together = if ld == length && self.stored.step.is_plain() { lines.len() } else { 1 };
        re.resize(lines.len() * length * self.tensor.element.parts(), 0.0);
        for (line, values) in
            lines.step_by(together).zip(re.chunks_exact_mut(together * length * self.tensor.element.parts()))
        {
            codec::decode(self.tensor.element, &self.run(line, 0, together * length), values);
        }
        canonicalise(re);
        let digest = match &self.checksum {
            Some(checksum) => checksum.of_lines(first, re),
            None => xxh3_64_with_seed(bytemuck::cast_slice(re), (self.member.index as u64) << 32 | first as u64),
        };
        if self.tensor.element.is_complex() {
            (*re, *im) = re.as_chunks().0.iter().map(|&[re, im]| (re, im)).unzip();
        }
        digest
    }
}

/// How one product is judged.
pub(super) struct ProductChecker<'a> {
    round: &'a Round,
    member: BatchMember,
    facts: &'a Facts,
    arithmetic: Arithmetic,
    /// `None` where the result must be exact.
    bound: Option<Bound>,
    pub options: ReferenceOptions,
    format: Format,
}

impl<'a> ProductChecker<'a> {
    pub fn new(round: &'a Round, member: BatchMember, arithmetic: &Arithmetic) -> Self {
        let (problem, facts) = (&round.problem, &round.recipes[member.group].facts);
        let format = problem.signature.c.format().unwrap_or(Format::F64);
        let double_double = format == Format::F64 && facts.sum_bits > Format::F64.bits;
        let bound = (!bound::is_exact(facts, problem, arithmetic)).then(|| {
            let mut bound = Bound::of_problem(facts, problem, arithmetic);
            // The reference's own rounding, and that of the magnitudes.
            let own = (2 * facts.terms + 8) as f64 * f64::EPSILON;
            bound.of_magnitude +=
                own * if format == Format::F64 { bound.of_magnitude } else { 1.0 + bound.of_magnitude };
            bound
        });
        let magnitude = !bound::has_exact_sums(facts, problem, arithmetic);
        Self {
            round,
            member,
            facts,
            arithmetic: *arithmetic,
            bound,
            options: ReferenceOptions { magnitude, double_double },
            format,
        }
    }

    fn check(&self, view: &View, projection: Option<&Projection>) -> Comparison {
        let Stored { length, lines, .. } = view.stored;
        if view.stored.elements() == 0 {
            return Comparison::default();
        }
        let k = self.round.problem.groups[self.member.group].k;
        let strip = (STRIP / length).max(1);
        let panel = PANEL_LINES.min(PANEL_ELEMENTS / length.max(k)).max(1).next_multiple_of(strip);
        let x = OnceLock::new();
        let check =
            |index: usize| self.check_panel(view, index * panel..lines.min((index + 1) * panel), strip, projection, &x);
        if lines > panel && (length + k) * lines >= PARALLEL_ELEMENTS {
            (0..lines.div_ceil(panel)).into_par_iter().map(check).reduce(Comparison::default, Comparison::merge)
        } else {
            (0..lines.div_ceil(panel)).map(check).fold(Comparison::default(), Comparison::merge)
        }
    }

    fn check_panel(
        &self,
        view: &View,
        panel: Range<usize>,
        strip: usize,
        projection: Option<&Projection>,
        x: &OnceLock<Dense>,
    ) -> Comparison {
        let length = view.stored.length;
        let mut comparison =
            Comparison { checked: panel.len() * length, bounded: self.bound.is_some(), ..Comparison::default() };
        let keep = self.round.keep.filter(|_| self.member.index == 0);
        let places = keep.map(|count| kept_places(view.stored.elements(), count.into()));
        let (mut got, mut reference) = (Default::default(), None);
        let x = || x.get_or_init(|| self.round.whole_factor(self.member, self.options));
        let excuses = LazyCell::new(|| Excuses::new(self.round, self.member, &self.arithmetic, x(), panel.clone()));
        for first in panel.clone().step_by(strip) {
            let lines = first..panel.end.min(first + strip);
            comparison.digest = comparison.digest.wrapping_add(view.decode(lines.clone(), &mut got));
            if projection.is_some_and(|projection| projection.accepts(lines.clone(), &got)) {
                continue;
            }
            let reference =
                reference.get_or_insert_with(|| self.round.reference(self.member, x, panel.clone(), self.options));
            let offset = (first - panel.start) * length;
            if let Some(places) = &places {
                comparison.accuracy.get_or_insert_default().add(&got, first * length, (reference, offset), places);
            }
            if self.all_pass(&got, reference, offset, &mut comparison) {
                continue;
            }
            for (line, start) in lines.zip((0..).step_by(length)) {
                let got = got.each_ref().map(|part| part.get(start..start + length).unwrap_or_default());
                self.check_line(view, line, got, (reference, offset + start), excuses.as_ref(), &mut comparison);
            }
        }
        comparison
    }

    /// Finds the wrong elements of a line, whose true values begin at `offset` in the reference.
    fn check_line(
        &self,
        view: &View,
        line: usize,
        [re, im]: [&[f64]; 2],
        (reference, offset): (&Reference, usize),
        excuses: Option<&Excuses>,
        comparison: &mut Comparison,
    ) {
        let (problem, element) = (&self.round.problem, view.tensor.element);
        let shape = [problem.groups[self.member.group].m, problem.groups[self.member.group].n];
        let has_poison = codec::count_poison(element, &view.run(line, 0, re.len())) > 0;
        let mut infinite_error = false;
        // Poison that reaches a result usually makes all of it NaN.
        let is_all_nan = || {
            let each = re.iter().zip(&reference.high[0][offset..]);
            im.is_empty() && each.fold(true, |all, (got, truth)| all & got.is_nan() & truth.is_finite())
        };
        if !has_poison && excuses.is_none() && comparison.has_all_samples() && is_all_nan() {
            let place =
                if problem.layouts[Operand::C] == Layout::Col { [None, Some(line)] } else { [Some(line), None] };
            comparison.add_wrong_line(self.member.index, place, shape);
            infinite_error = true;
        } else {
            for (at, index) in (offset..offset + re.len()).enumerate() {
                let value = Scalar { re: re[at], im: im.get(at).copied().unwrap_or(0.0) };
                let untouched = has_poison && codec::count_poison(element, &view.run(line, at, 1)) == element.parts();
                let Some(mut sample) = self.fault(value, untouched, reference, index, (line, at)) else { continue };
                if let Some(excuses) = excuses.filter(|_| !untouched) {
                    sample.clause = excuses.clause(index, &sample, reference.value(index)).unwrap_or(sample.clause);
                }
                infinite_error |= self.bound.is_some() && !(sample.error() / reference.magnitude[index]).is_finite();
                comparison.add_wrong(sample, shape);
            }
        }
        if infinite_error && self.bound.is_some() {
            (comparison.error, comparison.bound_used) = (f64::INFINITY, f64::INFINITY);
        }
    }

    /// The quick test, for finite values. What fails it goes on to [`Self::fault`].
    fn all_pass(&self, got: &[Vec<f64>; 2], reference: &Reference, offset: usize, comparison: &mut Comparison) -> bool {
        let mut all = true;
        for part in (0..2).filter(|&part| !got[part].is_empty()) {
            let high = &reference.high[part][offset..];
            let Some(bound) = &self.bound else {
                all &= all_exact(self.format, &got[part], high);
                continue;
            };
            let low = reference.low[part].get(offset..).unwrap_or_default();
            let (within, error, used) = all_within(bound, &got[part], high, low, &reference.magnitude[offset..]);
            all &= within;
            comparison.error = comparison.error.max(error);
            comparison.bound_used = comparison.bound_used.max(used);
        }
        all
    }

    /// The true value of an element, rounded to the output type, and how far each part may be off.
    pub fn expected(&self, reference: &Reference, index: usize) -> (Scalar, f64) {
        let Scalar { re, im } = reference.value(index);
        let tolerance = self.bound.map_or(0.0, |bound| bound.at(re.abs().max(im.abs()), reference.magnitude[index]));
        (Scalar { re: self.format.round(re), im: self.format.round(im) }, tolerance)
    }

    /// The rule for one element, non-finite values included. It names the `must` that is broken unless there is an excuse.
    pub fn fault(
        &self,
        got: Scalar,
        untouched: bool,
        reference: &Reference,
        index: usize,
        (line, at): (usize, usize),
    ) -> Option<Sample> {
        let (expected, tolerance) = self.expected(reference, index);
        let problem = &self.round.problem;
        let part_passes = |part: usize, got: f64, expected: f64| {
            let (Some(bound), Some(&high)) = (&self.bound, reference.high[part].get(index)) else {
                return got == expected;
            };
            let low = reference.low[part].get(index).copied().filter(|low| low.is_finite()).unwrap_or(0.0);
            let slack = bound.at(high, reference.magnitude[index]);
            match got.is_finite() {
                true => ((got - high) - low).abs() <= slack && high.is_finite(),
                // An error within the bound may carry a value over the top of the range.
                false => {
                    got == expected
                        || (slack.is_finite()
                            && got == self.format.round(high + slack.copysign(high))
                            && slack < high.abs())
                }
            }
        };
        let passes = match expected.is_finite() {
            // No one specifies which part of a complex result becomes Inf or NaN.
            false if problem.signature.is_complex() => !got.is_finite(),
            false if expected.re.is_nan() => got.re.is_nan(),
            _ => part_passes(0, got.re, expected.re) && part_passes(1, got.im, expected.im),
        };
        if passes && (!untouched || expected.is_finite()) {
            return None;
        }
        let ordinary = if self.bound.is_some() { Clause::Bound } else { Clause::Exact };
        let clause = match self.facts.clause {
            _ if problem.groups[self.member.group].k == 0 => Clause::Empty,
            // A wrong curve says nothing of the inputs' bits.
            Some(Clause::Precision) if got.is_finite() && !problem.epilogue.has_gelu() => Clause::Precision,
            _ => ordinary,
        };
        let (row, column) = if problem.layouts[Operand::C] == Layout::Col { (at, line) } else { (line, at) };
        let (matrix, is_rounded) = (self.member.index, expected != reference.value(index));
        Some(Sample { matrix, row, column, got, expected, tolerance, is_rounded, untouched, clause })
    }
}

crate::vectorised! {
    fn canonicalise(values: &mut [f64]) {
        for value in values {
            *value = if value.is_nan() { f64::NAN } else { *value + 0.0 };
        }
    }

    fn all_exact(format: Format, got: &[f64], exact: &[f64]) -> bool {
        let mut all = true;
        for (got, exact) in got.iter().zip(exact) {
            all &= *got == format.round(*exact);
        }
        all
    }

    /// Also gives the largest finite error over the magnitude, and over the tolerance.
    fn all_within(bound: &Bound, got: &[f64], high: &[f64], low: &[f64], magnitude: &[f64]) -> (bool, f64, f64) {
        // Non-negative floats order as their bits do, and an integer maximum vectorises.
        let rank = |ratio: f64| if ratio < f64::INFINITY { ratio.to_bits() as i64 } else { 0 };
        let (mut all, mut relative, mut used) = (true, 0, 0);
        for (index, ((got, high), magnitude)) in got.iter().zip(high).zip(magnitude).enumerate() {
            let error = ((got - high) - low.get(index).unwrap_or(&0.0)).abs();
            let tolerance = bound.at(*high, *magnitude);
            all &= (error <= tolerance) & (error < f64::INFINITY);
            relative = relative.max(rank(error / magnitude));
            used = used.max(rank(error / tolerance));
        }
        (all, f64::from_bits(relative as u64), f64::from_bits(used as u64))
    }
}
