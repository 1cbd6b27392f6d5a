//! Refuses calling conditions that do not go with a point, or with each other.

use super::error::{ValidationError, invalid};
use crate::gemm::{
    Batching, BufferLayout, CallContext, Compute, Conditions, Data, DataKind, FloatState, Math, Operand, Point,
};
use crate::oracle::Round;

pub fn check(point @ Point { problem, conditions, .. }: &Point) -> Result<(), ValidationError> {
    let Conditions { context, sub_batch, .. } = *conditions;
    let rounds_nothing = || point.data == Data::Generated(DataKind::Exact) && Round::all(point, Round::is_always_exact);
    let is_single = problem.batching == Batching::Single;
    let is_small = || problem.groups.iter().any(|group| group.m.min(group.n).min(group.k) < 2);
    let is_called_twice = conditions.is_rehearsed(problem) || context == CallContext::AfterFork;
    let has_plain_lines = || {
        is_single
            && !(problem.aliased || problem.scaling.is_some() || problem.aux || problem.amax)
            && problem.has_plain_steps()
    };
    let has_wide_gaps =
        || problem.operands(Operand::D).iter().any(|role| BufferLayout::new(problem, role).has_wide_gaps());
    match () {
        () if conditions.float_state != FloatState::Default && !rounds_nothing() => invalid(
            &["float_state"],
            "a `float_state` other than `default` needs exact data, with a k, alpha and beta for which nothing rounds, since the tolerances assume rounding to nearest",
        ),
        () if matches!(context, CallContext::ClearFlags | CallContext::AfterFork) && !rounds_nothing() => invalid(
            &["context"],
            format!("`{context}` needs exact data, with a k, alpha and beta for which nothing rounds"),
        ),
        () if conditions.invalid.is_some() && (!is_single || is_small()) => {
            invalid(&["invalid"], "an invalid call needs a single product with m, n and k of at least 2")
        }
        () if is_called_twice && (point.callers > 1 || conditions.invalid.is_some()) => invalid(
            &["callers", "invalid"],
            "`sms`, `sub_batch` and the contexts `after-fork`, `graph`, `late-inputs` and `competing-kernel` need one caller, and no `invalid`",
        ),
        () if context == CallContext::LateInputs && has_wide_gaps() => {
            invalid(&["context"], "`late-inputs` takes no operand that is mostly padding")
        }
        () if matches!(context, CallContext::CompetingKernel | CallContext::LateInputs) && problem.sms.is_some() => {
            invalid(&["sms"], format!("`sms` runs a kernel of its own beside the call, so it cannot have `{context}`"))
        }
        () if conditions.half_offset && !problem.signature.is_complex() => {
            invalid(&["half_offset"], "only a complex element can be offset by half its size")
        }
        () if problem.math == Math::Emulated && problem.signature.compute != Compute::F64 => {
            invalid(&["math", "compute"], "only f64 and cf64 can be emulated")
        }
        () if sub_batch.is_some() && (!has_plain_lines() || context.needs_gpu()) => invalid(
            &["sub_batch"],
            "`sub_batch` needs a single product with no `scaling`, `aux`, `amax`, `step`, `flip`, `alias` or GPU `context`",
        ),
        () if sub_batch.is_some_and(|lines| lines as usize >= problem.stored(&problem.groups[0], Operand::C).lines) => {
            invalid(
                &["sub_batch"],
                "`sub_batch` must be less than m if the output is row-major, and otherwise less than n",
            )
        }
        () => Ok(()),
    }
}
