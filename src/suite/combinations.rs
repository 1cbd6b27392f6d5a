//! Refuses types, data and layouts that the oracle could not judge soundly together.

use super::error::{ValidationError, invalid};
use crate::gemm::Operand::{A, B};
use crate::gemm::{Batching, DataKind, Epilogue, Group, Point, Problem, Scalar};
use crate::oracle::Round;

pub fn check(point: &Point) -> Result<(), ValidationError> {
    use DataKind::{Exact, HeavyTailed, Overflow, Positive, Real, Specials, Spread, Subnormals};
    let (problem, signature) = (&point.problem, point.problem.signature);
    let kind = point.data.kind();
    let all = |holds: fn(&Problem, &Group) -> bool| problem.groups.iter().all(|group| holds(problem, group));
    if signature.a.is_integer()
        && problem.scaling.is_none()
        && matches!(kind, Some(Spread | Specials | Overflow | Subnormals | HeavyTailed))
    {
        return invalid(&["data"], format!("this kind of data needs a floating-point type, which {signature} is not"));
    }
    let has_plain_floats =
        !signature.c.is_integer() && !problem.is_quantised() && !problem.has_aux_amax_or_fp8_output();
    if kind == Some(HeavyTailed) && !has_plain_floats {
        return invalid(
            &["data"],
            "heavy-tailed data needs floats of 8 bits or more, and no `scaling`, `aux`, `amax` or FP8 output",
        );
    }
    if point.conditions.keep.is_some()
        && (signature.c.is_integer() || !matches!(kind, Some(Real | Positive | HeavyTailed)))
    {
        return invalid(&["keep"], "`keep` needs a floating-point output, and real, positive or heavy-tailed data");
    }
    if kind == Some(Overflow)
        && !all(|problem, group| {
            problem.scaled(group).1.is_zero() && [1.0, -1.0].map(Scalar::real).contains(&problem.scaled(group).0)
        })
    {
        return invalid(
            &["data"],
            "overflow data needs alpha = 1 or -1 and beta = 0, since otherwise the result depends on the order of summation",
        );
    }
    if problem.epilogue != Epilogue::None
        && (signature.is_complex() || signature.c.is_integer() || matches!(kind, Some(Specials | Overflow)))
    {
        return invalid(&["epilogue"], "an epilogue needs a real floating-point output and finite data");
    }
    if problem.epilogue != Epilogue::None && problem.batching == Batching::Grouped {
        return invalid(&["epilogue"], "`groups` cannot have an epilogue");
    }
    if problem.stacked && (problem.batching != Batching::Grouped || !all(|_, group| group.count == 1)) {
        return invalid(&["stacked"], "`stacked` needs `groups`, each of one product");
    }
    if problem.aliased && !(problem.steps[A].is_plain() && problem.steps[B].is_plain()) {
        return invalid(&["alias"], "aliased inputs cannot have a `step` or a `flip`");
    }
    if problem.aliased {
        let alike = signature.a == signature.b
            && problem.strides[A] == problem.strides[B]
            && all(|_, group| group.ld[A] == group.ld[B]);
        if !alike
            || !matches!(problem.batching, Batching::Single | Batching::Strided)
            || !matches!(kind, Some(Exact | Real | Positive))
        {
            return invalid(
                &["alias"],
                "A and B can be one buffer only with one type, ld and stride, no pointers or groups, and exact, real or positive data",
            );
        }
    }
    let is_small = |_: &Problem, group: &Group| group.alpha.magnitude().max(group.beta.magnitude()) <= 1024.0;
    let surely_fits = kind == Some(Exact) && all(is_small) && !problem.aliased;
    if signature.c.is_integer() && !surely_fits && !Round::all(point, Round::fits_its_integers) {
        return invalid(
            &["alpha", "beta", "data"],
            "the sums could overflow 32 bits, and no library specifies what happens then",
        );
    }
    Ok(())
}
