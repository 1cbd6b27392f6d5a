//! The keys for scales, zero points, `aux` and `amax`, and which other keys they can be combined with.

use super::error::{ValidationError, invalid};
use crate::gemm::Operand::{A, B, C, D};
use crate::gemm::{
    Blocks, Data, DataKind, ElementType, Format, Operand, Output, PerOperand, Point, Scalar, Scales, Scaling,
    Signature, power_of_two,
};
use crate::oracle::Round;

#[derive(Clone, Default)]
pub struct ScaleKeys {
    pub values: PerOperand<Option<Scalar>>,
    pub blocks: Blocks,
    pub element: Option<ElementType>,
    pub zero_points: bool,
}

/// Rounds a scalar to a type. `None` if it does not fit, or if it rounds to zero, which would make a different test.
pub fn round_scalar(value: Scalar, element: ElementType) -> Option<Scalar> {
    value.represent(element).filter(|held| held.is_zero() == value.is_zero())
}

impl ScaleKeys {
    pub fn scaling(&self, signature: Signature) -> Result<Option<Scaling>, ValidationError> {
        let Self { blocks, zero_points, .. } = *self;
        let is_scaled_integer =
            |(input, element): (Operand, ElementType)| blocks.of(input).is_some() && element.is_integer();
        if zero_points && ![(A, signature.a), (B, signature.b)].into_iter().any(is_scaled_integer) {
            return invalid(&["zero_points"], "zero points need an integer input that has a `scaling`");
        } else if blocks == Blocks::default() {
            return self.element.map_or(Ok(None), |_| invalid(&["scale_type"], "`scale_type` needs a `scaling`"));
        } else if signature.scalar() != ElementType::F32 {
            let hint =
                if signature.c.is_integer() { "; give them a floating-point output, such as -to-f32" } else { "" };
            return invalid(&["scaling"], format!("{signature} products take no scales{hint}"));
        }
        match self.element.unwrap_or(blocks.usual_element(signature)) {
            element if Scaling::ELEMENTS.contains(&element) => Ok(Some(Scaling { blocks, element, zero_points })),
            element => invalid(&["scale_type"], format!("a scale is f32, f16, bf16, e8m0 or e4m3, and not {element}")),
        }
    }

    /// The scales that the case gives as numbers.
    pub fn given(&self, signature: Signature, scaling: Option<Scaling>) -> Result<Scales, ValidationError> {
        let scale = |operand: Operand, keys: &'static [&'static str]| {
            let Some(value) = self.values[operand] else { return Ok(None) };
            let blocks = scaling.filter(|_| operand <= B);
            let element = blocks.map_or(ElementType::F32, |scaling| scaling.element);
            match round_scalar(value, element) {
                None => invalid(keys, format!("a scale must be a real number that {element} holds")),
                _ if signature.scalar() != ElementType::F32 => {
                    invalid(keys, format!("{signature} products take no scales"))
                }
                _ if blocks.is_some_and(|scaling| scaling.blocks.of(operand).is_none()) => invalid(
                    keys,
                    format!("the `scaling` gives {operand} no scale; write `tensor` in place of its `none`"),
                ),
                Some(scale) if element == ElementType::E4m3 && scale.re < 0.0 => {
                    invalid(keys, "an e4m3 scale cannot be negative")
                }
                Some(scale) if operand == D && (!signature.c.is_fp8() || scale.is_zero()) => {
                    invalid(keys, "`scale_d` is for an FP8 output, and is not 0")
                }
                Some(scale) => Ok(Some(scale.re as f32)),
            }
        };
        let (a, b) = (scale(A, &["scale_a"])?, scale(B, &["scale_b"])?);
        Ok(Scales { a, b, c: scale(C, &["scale_c"])?, d: scale(D, &["scale_d"])? })
    }
}

/// Whether each input times the scale that the case gives it stays in range, as it must for any order of scaling.
fn given_scales_fit(point: &Point) -> bool {
    let problem = &point.problem;
    let magnitudes = |input: Operand| match (&point.data, problem.element(input)) {
        (Data::Given(given), _) => {
            let values = if input == A { &given.a } else { &given.b }.as_slice().iter().map(|value| value.magnitude());
            let values = values.filter(|size| size.is_normal());
            (values.clone().fold(f64::INFINITY, f64::min), values.fold(0.0, f64::max))
        }
        // Generated data keeps within f16's range.
        (_, element) => {
            let least = element.format().map_or(0, |format| format.min_exponent.max(Format::F16.min_exponent));
            (power_of_two(least), element.range().1.min(Format::F16.max))
        }
    };
    let depth = problem.groups.iter().map(|group| group.k).max().unwrap_or(0) as f64;
    let fits = |(input, other, scale): (Operand, Operand, Option<f32>)| {
        let Some(scale) = scale.map(|scale| f64::from(scale.abs())).filter(|scale| *scale > 0.0) else { return true };
        let (least, greatest) = magnitudes(input);
        let narrowed = problem.signature.dequantised_input().filter(|_| problem.element(input).bits() <= 8);
        narrowed.is_none_or(|to| least * scale >= power_of_two(to.min_exponent) && 2.0 * greatest * scale <= to.max)
            && least * scale >= power_of_two(Format::F32.least_exponent())
            && greatest * scale * magnitudes(other).1 * depth <= Format::F32.max
    };
    [(A, B, problem.scales.a), (B, A, problem.scales.b)].into_iter().all(fits)
}

pub fn check(point: &Point) -> Result<(), ValidationError> {
    use DataKind::{Accumulator, Exact, Mantissa, Overflow, Specials, Spread, Subnormals};
    let (problem, signature) = (&point.problem, point.problem.signature);
    let kind = point.data.kind();
    let has_zero_points = problem.scaling.is_some_and(|scaling| scaling.zero_points);
    let is_unusual = problem.is_quantised() || problem.has_aux_amax_or_fp8_output();
    match kind {
        _ if !is_unusual => Ok(()),
        _ if problem.aliased || point.conditions.invalid.is_some() => invalid(
            &["alias", "invalid"],
            "`alias` and `invalid` do not go with a scaling, a sub-byte or mixed input, `aux`, `amax` or an FP8 output",
        ),
        _ if signature.a.is_integer()
            && signature.b.is_integer()
            && signature.c.bits() == 16
            && problem.scaling.is_none() =>
        {
            invalid(&["type_c", "type"], format!("{signature} products need a `scaling`"))
        }
        Some(kind @ (Specials | Overflow | Subnormals)) => invalid(
            &["data"],
            format!("there is no {kind} data for a scaling, a sub-byte or mixed input, `aux`, `amax` or an FP8 output"),
        ),
        _ if problem.is_quantised() && !given_scales_fit(point) => invalid(
            &["scale_a", "scale_b"],
            "an input times this scale could leave the range of the type in which a library may hold it",
        ),
        Some(Spread) if problem.is_quantised() && (problem.block(A).is_none() || problem.block(B).is_none()) => {
            invalid(&["data"], "with these types, spread data needs a `scaling` that gives both inputs scales")
        }
        _ if has_zero_points
            && !(matches!(kind, Some(Exact | Mantissa | Accumulator)) && Round::all(point, Round::is_always_exact)) =>
        {
            invalid(
                &["data", "alpha", "beta", "zero_points"],
                "zero points need exact, mantissa or accumulator data, and scalars that fit it, since no bound covers every way of subtracting them",
            )
        }
        _ if (problem.aux || problem.amax) && signature.scalar() != ElementType::F32 => {
            invalid(&["aux", "amax"], format!("{signature} products cannot have `aux` or `amax`"))
        }
        _ if problem.aux && !(problem.epilogue.has_relu() || problem.epilogue.has_gelu()) => invalid(
            &["aux"],
            "the auxiliary output is the argument of an activation, so it needs an `epilogue` that has one",
        ),
        None if problem.has_aux_amax_or_fp8_output() && !Round::all(point, Round::is_finite) => {
            invalid(&["data"], "`aux`, `amax` and FP8 outputs need data that cannot overflow")
        }
        _ if !signature.c.is_fp8() => Ok(()),
        _ if problem.output == Output::InPlace => {
            invalid(&["output"], "an FP8 output cannot be in place, since its C is bf16")
        }
        Some(kind) if kind != Exact => invalid(&["data"], "an FP8 output needs exact or given data"),
        _ if !Round::all(point, Round::fits_its_narrow_output) => invalid(
            &["scale_d", "alpha", "beta", "type"],
            format!("the results could exceed the range of {}, and libraries differ in what happens then", signature.c),
        ),
        _ => Ok(()),
    }
}
