//! Says how an output is wrong, going by the few wrong elements that its comparison keeps.

use super::comparison::{Comparison, Sample};
use super::field::{Along, along};
use super::round::{BatchMember, Round};
use crate::gemm::{Clause, Effect, Format, Layout, Operand, Scalar};

/// The longest tail of a sum that is looked for, and the longest sum whose terms are made again for that.
const LONGEST_TAIL: usize = 64;
const LONGEST_SUM: usize = 1 << 20;
/// An error of at most this share of the value is one of rounding, if the data can round at all.
const SLIGHT: f64 = 1.0 / 64.0;

impl Round {
    pub fn effect(&self, comparison: &Comparison) -> Effect {
        let (samples, format) = (&comparison.samples, self.problem.signature.c.format().unwrap_or(Format::F64));
        let all = |holds: &dyn Fn(&Sample) -> bool| !samples.is_empty() && samples.iter().all(holds);
        let is_near = |sample: &Sample, share: f64| {
            sample.error() <= (4.0 * sample.tolerance).max(share * sample.expected.magnitude())
        };
        let rounding = match all(&|sample| sample.got.magnitude() < sample.expected.magnitude()) {
            true if all(&|sample| is_near(sample, 4.0 * format.unit_roundoff())) => Effect::RoundedTowardZero,
            _ => Effect::Rounding,
        };
        if comparison.untouched == comparison.wrong.max(1) || all(&|sample| self.is_still_c(sample)) {
            Effect::Unwritten
        } else if all(&|sample| !sample.got.is_finite() && sample.expected.is_finite()) {
            Effect::NotFinite
        } else if all(&|sample| sample.is_rounded && is_near(sample, 4.0 * format.unit_roundoff())) {
            rounding
        } else if samples.iter().map(|sample| self.missing_tails(sample, format)).reduce(|a, b| a & b) > Some(0) {
            Effect::LastTermsDropped
        } else if all(&|sample| (sample.clause != Clause::Exact || sample.is_rounded) && is_near(sample, SLIGHT)) {
            rounding
        } else {
            Effect::WrongValues
        }
    }

    pub fn wrong_group(&self, comparison: &Comparison) -> Option<usize> {
        Some(self.locate(comparison.samples.first()?)?.0.group)
    }

    /// The element's product, and its place along its stored line and that line's number.
    fn locate(&self, sample: &Sample) -> Option<(BatchMember, [usize; 2])> {
        let is_by_columns = self.problem.layouts[Operand::C] == Layout::Col;
        let places = if is_by_columns { [sample.row, sample.column] } else { [sample.column, sample.row] };
        Some((self.members(Operand::C).nth(sample.matrix)?, places))
    }

    /// Where beta is not 0, the output held no poison by which to know that it was never written.
    fn is_still_c(&self, sample: &Sample) -> bool {
        let Some((member, [at, line])) = self.locate(sample).filter(|(_, [at, _])| *at < LONGEST_SUM) else {
            return false;
        };
        let group = &self.problem.groups[member.group];
        // With beta 1 and a single term, a dropped term looks the same.
        !group.beta.is_zero() && (group.k > 1 || group.beta != Scalar::ONE) && {
            let c = self.dense(member, Operand::C, along(&self.problem, group, Operand::C), line..line + 1, at + 1);
            sample.got == element(&c.parts, at)
        }
    }

    /// Bit j is set if the element has the value that it would have without the last j + 1 terms of its sum.
    fn missing_tails(&self, sample: &Sample, format: Format) -> u64 {
        let Some((member, places)) = self.locate(sample) else { return 0 };
        let group = &self.problem.groups[member.group];
        if group.has_no_product() || group.k > LONGEST_SUM {
            return 0;
        }
        let [x, y] = [0, 1].map(|factor| {
            self.dense(member, self.factors()[factor], Along::Inner, places[factor]..places[factor] + 1, group.k).parts
        });
        let times = |a: Scalar, b: Scalar| Scalar { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re };
        let (alpha, mut rest, mut tails) = (self.problem.scaled(group).0, sample.expected, 0);
        // A sum that has vanished beside a bias was more likely rounded away.
        for (bit, p) in (usize::from(self.problem.epilogue.has_bias())..group.k).rev().take(LONGEST_TAIL).enumerate() {
            let term = times(alpha, times(element(&x, p), element(&y, p)));
            rest = Scalar { re: rest.re - term.re, im: rest.im - term.im };
            let off = (format.round(rest.re) - sample.got.re).abs() + (format.round(rest.im) - sample.got.im).abs();
            tails |= u64::from(off <= sample.tolerance.min(sample.error() / 16.0)) << bit;
        }
        tails
    }
}

fn element([re, im]: &[Vec<f64>; 2], place: usize) -> Scalar {
    Scalar { re: re[place], im: im.get(place).copied().unwrap_or(0.0) }
}
