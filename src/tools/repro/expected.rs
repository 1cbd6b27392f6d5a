//! What a reproducer compares the library's outputs with.

use crate::gemm::{Arithmetic, ElementType, Operand, Role, Scalar};
use crate::oracle::{Expected, Round};

/// The expected elements of the main output, and then those of any others, such as amax.
pub fn of_all_outputs(round: &Round, output: Operand, arithmetic: &Arithmetic) -> Vec<(Role, Vec<Expected>)> {
    [(output.into(), round.expected(output, arithmetic))]
        .into_iter()
        .chain(round.expected_aux_and_amax(arithmetic))
        .collect()
}

/// The value that a reproducer compares an element with, and its tolerance. `None` if any value is allowed.
pub fn value_and_tolerance(each: &Expected, element: ElementType) -> Option<(Scalar, f64)> {
    let size = each.unrounded.re.abs().max(each.unrounded.im.abs());
    // The true value is itself only a double here, and the tolerance is printed in few digits.
    let tolerance = (each.bound + size * f64::EPSILON / 2.0) * 1.001;
    match () {
        () if each.tolerance == 0.0 || !each.unrounded.is_finite() => Some((each.value, 0.0)),
        // A valid error decides whether this one overflows.
        () if (size - element.range().1).abs() <= tolerance || tolerance.is_nan() => None,
        () if !each.value.is_finite() => Some((each.value, 0.0)),
        () => Some((each.unrounded, tolerance)),
    }
}
