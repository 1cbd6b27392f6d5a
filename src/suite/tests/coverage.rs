//! How thoroughly `conformance` crosses the conditions that real faults depend on, measured from its points.

use super::points;
use crate::gemm::Operand::{A, B, C};
use crate::gemm::{Batching, Guard, Point, Scalar, Transpose};
use std::collections::HashSet;

/// How many values each condition has.
const VALUES: [usize; 16] = [2, 2, 2, 5, 5, 5, 4, 2, 3, 2, 2, 2, 2, 2, 2, 2];

fn conditions(Point { problem, conditions, guard, .. }: &Point) -> [usize; 16] {
    let group = &problem.groups[0];
    let remainder = |size: usize| if size.is_multiple_of(16) { 4 } else { size % 4 };
    let is_padded = |operand| usize::from(group.ld[operand] > problem.stored(group, operand).tight_ld());
    let has_equal = |[x, y, z]: [usize; 3]| usize::from(x == y || y == z || x == z);
    [
        problem.layouts[C] as usize,
        usize::from(group.transa != Transpose::N),
        usize::from(group.transb != Transpose::N),
        remainder(group.m),
        remainder(group.n),
        remainder(group.k),
        [16_f64, 64.0, 160.0].iter().filter(|side| problem.volume() > side.powi(3)).count(),
        usize::from(group.alpha != Scalar::ONE),
        if group.beta.is_zero() { 0 } else { 1 + usize::from(group.beta != Scalar::ONE) },
        is_padded(A),
        is_padded(B),
        is_padded(C),
        usize::from(conditions.offsets.0.iter().flatten().any(|offset| offset % 4 != 0)),
        usize::from(*guard == Guard::Start),
        has_equal([group.m, group.n, group.k]),
        has_equal([A, B, C].map(|operand| group.ld[operand])),
    ]
}

/// The share of the combinations of any `strength` conditions that some row has.
fn share(rows: &HashSet<[usize; 16]>, strength: u32) -> f64 {
    let (mut met, mut all) = (0, 0);
    for set in (0..1_u32 << VALUES.len()).filter(|set| set.count_ones() == strength) {
        let chosen: Vec<_> = (0..VALUES.len()).filter(|at| set >> at & 1 == 1).collect();
        let mut is_met = vec![false; chosen.iter().map(|&at| VALUES[at]).product()];
        rows.iter().for_each(|row| is_met[chosen.iter().fold(0, |place, &at| place * VALUES[at] + row[at])] = true);
        met += is_met.iter().filter(|is_met| **is_met).count();
        all += is_met.len();
    }
    met as f64 / all as f64
}

#[test]
fn conformance_crosses_nearly_every_combination_of_three_or_four_conditions() {
    let mut rows = HashSet::new();
    for suite in crate::suite::load(&["conformance".into()]).unwrap() {
        let is_counted = |Point { problem, .. }: &Point| {
            problem.batching == Batching::Single && problem.volume() > 0.0 && problem.signature.to_string() == "f32"
        };
        for point in points(&suite).into_iter().filter(is_counted) {
            let guards = if point.guard == Guard::Both { &[Guard::End, Guard::Start][..] } else { &[point.guard] };
            rows.extend(guards.iter().map(|&guard| conditions(&Point { guard, ..point.clone() })));
        }
    }
    let [three, four] = [3, 4].map(|strength| share(&rows, strength));
    println!("of three: {:.2}%; of four: {:.2}%", 100.0 * three, 100.0 * four);
    assert!(three == 1.0 && four > 0.998, "{three}, {four}");
}
