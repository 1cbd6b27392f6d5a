//! The true values one by one, for a reproducer and for checking a suite's own `expect`.

use super::comparison::Sample;
use super::judge::ProductChecker;
use super::reference::Reference;
use super::round::Round;
use crate::gemm::{Arithmetic, Data, Operand, Point, Scalar};

/// One element of the output.
#[derive(Clone, Copy, Debug)]
pub struct Expected {
    /// Elements from the output's base address.
    pub offset: usize,
    pub value: Scalar,
    /// How far each part of a valid result can be from `value`.
    pub tolerance: f64,
    /// The value before the output type rounds it, and the tighter tolerance around that.
    pub unrounded: Scalar,
    pub bound: f64,
}

impl Round {
    /// Every element of the output in storage order, one matrix after another.
    pub fn expected(&self, output: Operand, arithmetic: &Arithmetic) -> Vec<Expected> {
        let mut all = Vec::new();
        self.for_each_element(output, arithmetic, |checker, reference, index, _, offset| {
            let (value, tolerance) = checker.expected(reference, index);
            // The bound is about the true value, and a valid result may lie on its other side.
            let rounding = if tolerance > 0.0 && value.is_finite() { reference.distance(index, value) } else { 0.0 };
            let unrounded = reference.value(index);
            all.push(Expected { offset, value, tolerance: tolerance + rounding, unrounded, bound: tolerance });
        });
        all
    }

    /// Visits each element with its index in the reference, its (line, place) and its offset.
    pub(super) fn for_each_element(
        &self,
        output: Operand,
        arithmetic: &Arithmetic,
        mut visit: impl FnMut(&ProductChecker, &Reference, usize, (usize, usize), usize),
    ) {
        for member in self.members(output) {
            let stored = self.problem.stored(&self.problem.groups[member.group], output);
            if stored.elements() == 0 {
                continue;
            }
            let checker = ProductChecker::new(self, member, arithmetic);
            let x = self.whole_factor(member, checker.options);
            let reference = self.reference(member, || &x, 0..stored.lines, checker.options);
            for index in 0..stored.elements() {
                let (line, at) = (index / stored.length, index % stored.length);
                visit(&checker, &reference, index, (line, at), member.start + stored.offset(line, at));
            }
        }
    }
}

/// The first element of a suite's `expect` that no conforming library could return, with its place in
/// the list. Such a case would accuse every library, so it is the file's mistake.
pub fn contradiction(point: &Point) -> Option<(usize, Sample)> {
    let Data::Given(given) = &point.data else { return None };
    let expect = given.expect.as_ref()?;
    let problem = &point.problem;
    let (mut seen, mut first) = (0, None);
    let weakest = Arithmetic::weakest(problem.signature, problem.math);
    Round::new(point, 0, 0).for_each_element(Operand::C, &weakest, |checker, reference, index, place, _| {
        if first.is_none() {
            first = checker.fault(expect.get(seen), false, reference, index, place).map(|sample| (seen, sample));
        }
        seen += 1;
    });
    first
}
