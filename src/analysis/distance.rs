//! How far two libraries' outputs are from each other, going by the samples in their records.

use crate::gemm::{Format, Signature, power_of_two};
use crate::record::{CallRecord, PointRecord};
use serde::Serialize;
use std::collections::BTreeMap;

/// The kept elements of one point's output.
#[derive(Clone, Debug)]
pub struct OutputSample {
    pub signature: Signature,
    /// Of the point as a case. With the seed, it decides the data.
    definition: String,
    values: Vec<f64>,
}

impl OutputSample {
    pub fn of(point: &PointRecord) -> Option<Self> {
        let CallRecord { signature, shape: [m, n, _], .. } = *point.call.as_ref()?;
        // A call that failed with no output must not drop out of the comparison.
        let no_output = || {
            let keep = u16::try_from(point.point.as_ref()?.get("keep")?.as_u64()?).ok()?;
            Some(vec![f64::NAN; m.saturating_mul(n).min(keep.into()) * signature.c.parts()])
                .filter(|values| !values.is_empty())
        };
        Some(Self {
            signature,
            definition: point.definition.clone()?,
            values: point.numerics.as_ref().map_or_else(no_output, |kept| kept.values(signature.c))?,
        })
    }
}

/// Over all the points of one type.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Distance {
    #[serde(rename = "type")]
    pub signature: Signature,
    pub points: u64,
    /// How many were compared. The two parts of a complex number count apart.
    pub elements: u64,
    /// The share of them that differ.
    pub differing: f64,
    pub median_ulps: u64,
    pub p99_ulps: u64,
    /// The largest over the points of |a - b| / max(|a|, |b|), in the 2-norm. It is the largest f64 if a value is not finite.
    pub normwise: f64,
}

/// A number's place among all those of its format.
fn ordinal(format: Format, value: f64) -> i128 {
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).max(format.min_exponent);
    let per_binade = power_of_two(format.bits as i32 - 1);
    let within = value.abs() / power_of_two(exponent) * per_binade;
    let place = i128::from(exponent - format.min_exponent) * per_binade as i128 + within as i128;
    if value < 0.0 { -place } else { place }
}

fn ulps(format: Format, [a, b]: [f64; 2]) -> u64 {
    match a.is_finite() && b.is_finite() {
        true => (ordinal(format, a) - ordinal(format, b)).unsigned_abs().try_into().unwrap_or(u64::MAX),
        false if a == b || (a.is_nan() && b.is_nan()) => 0,
        false => u64::MAX,
    }
}

/// Each pair must come from runs with the same seed and generator. Those of different points are passed over.
pub fn distances<'a>(pairs: impl Iterator<Item = [&'a OutputSample; 2]>) -> Vec<Distance> {
    let mut types = BTreeMap::<Signature, (u64, Vec<u64>, f64)>::new();
    for [a, b] in pairs.filter(|[a, b]| a.definition == b.definition && a.values.len() == b.values.len()) {
        let Some(format) = a.signature.c.format() else { continue };
        let (points, all, normwise) = types.entry(a.signature).or_default();
        let (mut difference, mut norms) = (0.0_f64, [0.0_f64; 2]);
        for (&x, &y) in a.values.iter().zip(&b.values) {
            let apart = ulps(format, [x, y]);
            all.push(apart);
            difference = difference.hypot(if apart == 0 { 0.0 } else { x - y });
            norms = [(norms[0], x), (norms[1], y)]
                .map(|(norm, value)| if value.is_finite() { norm.hypot(value) } else { norm });
        }
        let relative = if difference == 0.0 { 0.0 } else { difference / norms[0].max(norms[1]) };
        (*points, *normwise) = (*points + 1, normwise.max(if relative.is_finite() { relative } else { f64::MAX }));
    }
    let row = |(signature, (points, mut all, normwise)): (Signature, (u64, Vec<u64>, f64))| {
        all.sort_unstable();
        let percentile = |percent: usize| all[(all.len() * percent).div_ceil(100) - 1];
        let differing = (all.len() - all.partition_point(|apart| *apart == 0)) as f64 / all.len() as f64;
        Distance {
            signature,
            points,
            elements: all.len() as u64,
            differing,
            median_ulps: percentile(50),
            p99_ulps: percentile(99),
            normwise,
        }
    };
    types.into_iter().map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded(2000))]
        #[test]
        fn a_numbers_ordinal_is_its_bits(narrow in 0..0x7f80_0000_u32, wide in 0..0x7ff0_u64 << 48) {
            prop_assert_eq!(ordinal(Format::F32, f32::from_bits(narrow).into()), i128::from(narrow));
            prop_assert_eq!(ordinal(Format::F64, -f64::from_bits(wide)), -i128::from(wide));
        }
    }

    #[test]
    fn the_sizes_in_a_damaged_record_allocate_no_huge_sample() {
        let length = |keep: u64| {
            let shape = [1_u64 << 40; 3];
            let line = serde_json::json!({
                "id": "s/c/f32/gemm:plain", "verdict": "fail", "clause": "completes", "target": "t", "case": "s/c",
                "call": {"type": "f32", "layout": "col", "trans": ["N", "N"], "shape": shape},
                "definition": "0", "point": {"keep": keep},
            });
            OutputSample::of(&serde_json::from_value(line).unwrap()).map(|sample| sample.values.len())
        };
        assert_eq!([length(64), length(1 << 60)], [Some(64), None]);
    }

    #[test]
    fn ulps_count_across_zero_and_a_lone_nan_is_as_far_as_can_be() {
        let least = f64::from(f32::from_bits(1));
        let cases = [[least, -least], [0.0, -0.0], [f64::NAN; 2], [f64::NAN, 1.0], [f64::INFINITY, 1.0]];
        assert_eq!(cases.map(|pair| ulps(Format::F32, pair)), [2, 0, 0, u64::MAX, u64::MAX]);
    }
}
