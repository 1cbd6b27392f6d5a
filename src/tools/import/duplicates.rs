//! Counts once a call that two formats both record, and keeps what either of them says about it.

use super::call::{FiniteScalar, LoggedCall, ScalarDetail, Shape};
use super::formats::{LogFormat, PartialCall};
use super::notes::{LogPosition, Notes};
use crate::gemm::{Compute, ElementType, Math};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone)]
pub struct CountedCall {
    pub format: LogFormat,
    /// The later formats that record it too.
    pub also_in: Vec<LogFormat>,
    pub call: LoggedCall,
    /// `None` if no log counted it.
    pub count: Option<u64>,
    pub first: LogPosition,
}

pub fn without_repeats(all: Vec<CountedCall>, notes: &mut Notes) -> Vec<CountedCall> {
    let (mut products, mut numbers) = (Vec::<Vec<CountedCall>>::new(), HashMap::new());
    for counted in all {
        let number = *numbers.entry(outline(&counted.call)).or_insert(products.len());
        products.resize_with(products.len().max(number + 1), Vec::new);
        products[number].push(counted);
    }
    let mut kept: Vec<_> = products.into_iter().flat_map(|alike| pair_up(alike, notes)).collect();
    kept.sort_by_key(|counted| counted.first);
    for alone in kept.iter().filter(|it| it.format == LogFormat::CublasInLt && !it.also_in.contains(&LogFormat::Cublas))
    {
        let what = "only cuBLAS's own log has the workspace and math mode of its calls: taken as the defaults";
        notes.assumed(alone.first, what);
    }
    kept
}

/// The types and shapes, which every format logs alike.
fn outline(call: &LoggedCall) -> ([ElementType; 3], Vec<Shape>) {
    let shapes = call.shapes.iter().map(|shape| Shape { ld: [None; 3], ..*shape });
    ([call.signature.a, call.signature.b, call.signature.c], shapes.collect())
}

/// A format keeps only the calls that the earlier formats cannot account for.
fn pair_up(mut alike: Vec<CountedCall>, notes: &mut Notes) -> Vec<CountedCall> {
    alike.sort_by_key(|counted| counted.format);
    let mut kept: Vec<CountedCall> = Vec::new();
    for of_format in alike.chunk_by(|left, right| left.format == right.format) {
        // What is paired is set aside, so that no call is paired twice with one format.
        let mut done = Vec::new();
        for mut later in of_format.iter().cloned() {
            let mut is_accounted_for = false;
            for earlier in kept.iter_mut().filter(|it| it.count != Some(0) && later.format.repeats(it.format)) {
                if !may_be_same_call(&earlier.call, &later.call) {
                    continue;
                }
                notes.assumed(later.first, "a call that two formats record was made once, and is counted once");
                if let (Some(had), Some(has)) = (earlier.count, later.count) {
                    let both = had.min(has);
                    done.push(CountedCall { count: Some(both), ..merged(earlier, &later) });
                    (earlier.count, later.count) = (Some(had - both), Some(has - both));
                } else if later.count.is_some() {
                    earlier.count = later.count.take();
                }
                is_accounted_for = later.count.unwrap_or(0) == 0;
                if is_accounted_for {
                    break;
                }
            }
            if !is_accounted_for {
                done.push(later);
            }
        }
        kept.append(&mut done);
        kept.retain(|counted| counted.count != Some(0));
    }
    kept
}

fn may_be_same_call(left: &LoggedCall, right: &LoggedCall) -> bool {
    let pitches = |call: &LoggedCall| [call.shapes[0].ld[0], call.shapes[0].ld[1], call.ldd.or(call.shapes[0].ld[2])];
    let agree = |(left, right): (Option<usize>, Option<usize>)| left.zip(right).is_none_or(|(a, b)| a == b);
    pitches(left).into_iter().zip(pitches(right)).all(agree)
        && (left.layouts, left.epilogue) == (right.layouts, right.epilogue)
        && may_be_equal((left.known[0], left.alpha), (right.known[0], right.alpha))
        && may_be_equal((left.known[1], left.beta), (right.known[1], right.beta))
}

fn may_be_equal(left: (ScalarDetail, FiniteScalar), right: (ScalarDetail, FiniteScalar)) -> bool {
    let (a, b) = (left.1.value(), right.1.value());
    match left.0.max(right.0) {
        ScalarDetail::Nothing => true,
        ScalarDetail::Class => [a, b].iter().all(|value| value.im != 0.0 || ![0.0, 1.0, -1.0].contains(&value.re)),
        // One format prints six digits, and another six decimals.
        ScalarDetail::Value => (a.re - b.re).hypot(a.im - b.im) <= 1e-6 + 1e-5 * a.magnitude(),
    }
}

fn merged(earlier: &CountedCall, later: &CountedCall) -> CountedCall {
    let mut both = earlier.clone();
    both.also_in.push(later.format);
    let (call, other) = (&mut both.call, &later.call);
    if other.known[0] < call.known[0] {
        (call.alpha, call.known[0]) = (other.alpha, other.known[0]);
    }
    if other.known[1] < call.known[1] {
        (call.beta, call.known[1]) = (other.beta, other.known[1]);
    }
    call.tuning.workspace = call.tuning.workspace.or(other.tuning.workspace);
    // With no target set, cuBLAS passes down the card's number of SMs, which would be a limit on a larger card.
    let of_cublas = [earlier, later].into_iter().find(|each| each.format == LogFormat::Cublas);
    call.tuning.sms = of_cublas.map_or(call.tuning.sms.or(other.tuning.sms), |each| each.call.tuning.sms);
    match (earlier.format, later.format) {
        // What `tensor-op` allows is in cuBLASLt's compute type.
        (_, LogFormat::Cublas) if call.math == Math::Default && other.math != Math::TensorOp => call.math = other.math,
        (LogFormat::HipblasLtTrace, LogFormat::HipblasLtBench | LogFormat::HipblasLtProfile) => {
            (call.blocks, call.has_scale_c, call.has_scale_d) = (other.blocks, other.has_scale_c, other.has_scale_d);
        }
        (LogFormat::RocblasTrace, LogFormat::RocblasBench) if other.signature.compute == Compute::Tf32 => {
            call.allow_tf32()
        }
        _ => {}
    }
    both
}

/// A call that one format could not read is not lost if another has a call of its sizes that the first lacks.
pub fn unread_in_every_format(unread: &BTreeMap<Option<PartialCall>, u64>, kept: &[CountedCall]) -> u64 {
    let mut by_sizes = HashMap::<_, Vec<&CountedCall>>::new();
    for counted in kept {
        by_sizes.entry(Some(counted.call.shapes[0].sizes)).or_default().push(counted);
    }
    let elsewhere = |format: LogFormat, sizes| {
        let others = by_sizes.get(&sizes).into_iter().flatten();
        let others = others.filter(|it| it.format.overlaps(format) && !it.also_in.contains(&format));
        others.fold(0_u64, |total, it| total.saturating_add(it.count.unwrap_or(0)))
    };
    // Every call that cuBLAS passes down is in its own log too, so those account for its records that are mixed up.
    let mut passed_down =
        by_sizes.keys().fold(0_u64, |sum, sizes| sum.saturating_add(elsewhere(LogFormat::Cublas, *sizes)));
    let mut lost = BTreeMap::<_, u64>::new();
    // In reverse, so that those of known sizes come first.
    for (partial, &count) in unread.iter().rev() {
        let found = match *partial {
            Some(PartialCall { format, sizes: sizes @ Some(_) }) => count.min(elsewhere(format, sizes)),
            Some(PartialCall { format: LogFormat::Cublas, sizes: None }) => count.min(passed_down),
            _ => 0,
        };
        if partial.is_some_and(|partial| partial.format == LogFormat::Cublas) {
            passed_down = passed_down.saturating_sub(found);
        }
        // A call that two formats both fail to read is one call.
        let library = |PartialCall { format, sizes }| (if sizes.is_some() { format.family() } else { format }, sizes);
        let most = lost.entry(partial.map(library)).or_default();
        *most = (count - found).max(*most);
    }
    lost.into_values().fold(0, u64::saturating_add)
}
