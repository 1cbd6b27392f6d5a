//! Tells from the errors of f32 products how many bits of their inputs the library kept.

use super::EnvironmentChange;
use crate::gemm::{Clause, Compute, DataKind, ElementType, Format};
use crate::record::PointRecord;
use crate::text::counted;

/// With fewer terms or outputs than this, the largest error says little.
const LEAST_SIZE: usize = 16;
/// Inputs that keep more bits than this are not told from a few roundings too many.
const MAX_BITS: u8 = 18;

/// About how many significant bits the inputs would have to keep, to err as this point does.
pub fn bits_kept(point: &PointRecord) -> Option<u8> {
    let call = point.call.as_ref()?;
    if call.signature.a.real() != ElementType::F32 || call.signature.compute != Compute::F32 {
        return None;
    }
    let [m, n, k] = call.shape;
    let roundoff = match call.data? {
        // An output is one input times a power of two, so it errs as that input was rounded.
        DataKind::Mantissa if point.clause == Some(Clause::Precision) => point.relative_error?.into(),
        // Rounding both inputs by up to u leaves an error of about 0.8 u / √k of the sum of
        // magnitudes, and the largest of N such errors is about √(2 ln 2N) times that.
        DataKind::Real if k >= LEAST_SIZE && m.saturating_mul(n) >= LEAST_SIZE => {
            let outputs = m as f64 * n as f64 * call.batch.unwrap_or(1) as f64;
            // A sum's own rounding, even by truncation, can reach about √k of its units.
            let (error, root) = (f64::from(point.error?), (k as f64).sqrt());
            if error < root.max(LEAST_SIZE as f64) * Format::F32.unit_roundoff() {
                return None;
            }
            error * root / (0.8 * (2.0 * (2.0 * outputs).ln()).sqrt())
        }
        _ => return None,
    };
    Some(-roundoff.log2().round()).filter(|bits| (4.0..=MAX_BITS.into()).contains(bits)).map(|bits| bits as u8)
}

/// The points whose f32 inputs were whole in the old run, and look narrowed in the new one.
#[derive(Default)]
pub struct PrecisionLoss {
    bits: Vec<u8>,
    break_precision: u64,
}

impl PrecisionLoss {
    pub fn add(&mut self, bits: u8, breaks_precision: bool) {
        self.bits.push(bits);
        self.break_precision += u64::from(breaks_precision);
    }

    pub fn insight(mut self, environment: &[EnvironmentChange]) -> Option<String> {
        self.bits.sort_unstable();
        // A few samples fall short of the largest rounding error, so the lower quartile is the truest.
        let bits = *self.bits.get(self.bits.len() / 4)?;
        let agree = self.bits.iter().filter(|other| other.abs_diff(bits) <= 2).count();
        if agree * 4 < self.bits.len() * 3 {
            return None;
        }
        // Truncating an input errs twice as far as rounding it, which looks like one bit less.
        let named = [("TF32", Format::TF32), ("bf16", Format::BF16)].into_iter();
        let width = named
            .filter(|(_, format)| format.bits.abs_diff(bits.into()) <= 1)
            .map(|(name, format)| format!("{name}'s {} bits", format.bits))
            .next()
            .unwrap_or_else(|| format!("{bits} bits"));
        let points = counted(self.bits.len() as u64, "point");
        let mut text = format!("f32 inputs now keep only about {width} of their 24, going by the errors of {points}");
        text += &match self.break_precision {
            0 => ". That breaks `precision`, which only cases with `data: mantissa` can prove.".into(),
            count => format!(", {count} of them under `precision`."),
        };
        let variables: Vec<_> = environment.iter().filter(|change| change.is_variable).collect();
        let telling = variables.iter().find(|change| change.what.contains("TF32"));
        if let Some(change) = telling.or(variables.first().filter(|_| environment.len() == 1)) {
            text += &format!(" The likely cause is the {change}.");
        }
        Some(text)
    }
}
