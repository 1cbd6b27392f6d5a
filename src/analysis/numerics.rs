//! What the suite `numerics` measures of one library: its accuracy, the bias of its errors, and its features.

use super::distance::OutputSample;
use crate::gemm::{DataKind, ElementType, EntryKind, Level, Math, Signature};
use crate::record::{PointRecord, split_entry};
use std::collections::BTreeMap;

/// Each case whose name has this prefix tries one feature.
const FEATURE: &str = "feature/";
const SHORT_SUM: usize = 128;

pub struct Measured {
    pub sample: OutputSample,
    pub data: DataKind,
    pub shape: [usize; 3],
    /// Against the true value. The first is infinite if an output is not finite.
    pub normwise: f64,
    pub bias: f64,
}

/// The best last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    Absent,
    /// By calling a plain product once for each matrix.
    Loop,
    Native,
    /// It outranks the others, since a pass through another entry point does not undo it.
    Fails,
}

#[derive(Default)]
pub struct Measurements {
    /// By the id without its entry. Of several entry points the first counts.
    pub points: BTreeMap<String, Measured>,
    pub features: BTreeMap<String, Support>,
}

/// What sets a library apart in one type, whatever its profile declares.
pub enum Anomaly {
    /// Short sums keep about this many bits, and the type has far more.
    FewBits(u32),
    /// Sums of one sign come out too small, by up to this share.
    BiasedTowardZero(f64),
}

impl Measurements {
    pub fn add(&mut self, point: &PointRecord) {
        if let Some(feature) = point.parts().case_name().strip_prefix(FEATURE) {
            let support = match split_entry(point.entry()).1 {
                _ if point.skip.is_some() => Support::Absent,
                _ if point.clause.is_some_and(|clause| clause.level() == Level::Must) => Support::Fails,
                Some(EntryKind::Loop) => Support::Loop,
                _ => Support::Native,
            };
            self.features.entry(feature.into()).and_modify(|known| *known = support.max(*known)).or_insert(support);
        }
        if let Some((sample, call)) = OutputSample::of(point).zip(point.call.as_ref()) {
            let (normwise, bias) = point.numerics.as_ref().map_or((None, None), |kept| (kept.normwise, kept.bias));
            let (normwise, bias) = (normwise.map_or(f64::INFINITY, f64::from), bias.map_or(0.0, f64::from));
            let measured =
                Measured { sample, data: call.data.unwrap_or(DataKind::Exact), shape: call.shape, normwise, bias };
            self.points.entry(point.stem().into()).or_insert(measured);
        }
    }

    pub fn of_type(&self, signature: Signature) -> impl Iterator<Item = (&String, &Measured)> {
        self.points.iter().filter(move |(_, point)| point.sample.signature == signature)
    }

    /// Its error as a multiple of that of the most accurate of these.
    pub fn times_the_best(&self, signature: Signature, all: &[&Self]) -> Option<f64> {
        let least = all.iter().filter_map(|other| other.times_the_least(signature, all)).fold(f64::MAX, f64::min);
        Some(self.times_the_least(signature, all)? / least)
    }

    /// The geometric mean, over its points, of its error as a multiple of the least at that point.
    fn times_the_least(&self, signature: Signature, all: &[&Self]) -> Option<f64> {
        let ratio = |(id, own): (&String, &Measured)| {
            let best = all.iter().filter_map(|other| Some(other.points.get(id)?.normwise)).fold(own.normwise, f64::min);
            (best > 0.0 && best.is_finite()).then(|| (own.normwise / best).ln())
        };
        let logarithms: Vec<_> = self.of_type(signature).filter_map(ratio).collect();
        let mean = logarithms.iter().sum::<f64>() / logarithms.len().max(1) as f64;
        self.of_type(signature).next().map(|_| mean.exp())
    }

    pub fn anomalies(&self, signature: Signature) -> impl Iterator<Item = Anomaly> {
        let on = |data| self.of_type(signature).map(|(_, point)| point).filter(move |point| point.data == data);
        let formats = [signature.c.format(), signature.accumulator(), signature.reduced_input(Math::Default)];
        let due = formats.into_iter().flatten().map(|format| format.bits).min().unwrap_or(0);
        // No order of summing costs so much in a short sum, while cutting the inputs to TF32 costs 13 bits.
        let bits = on(DataKind::Real)
            .filter(|point| point.shape[2] <= SHORT_SUM)
            .map(|point| -point.normwise.log2())
            .fold(f64::INFINITY, f64::min);
        let few_bits = (bits + 8.0 < due.into() && bits > 0.0).then_some(Anomaly::FewBits(bits as u32));
        // Rounding to nearest errs both ways, so its bias is a small part of its error.
        let leaning: Vec<_> = on(DataKind::Positive).filter(|point| -point.bias > 0.7 * point.normwise).collect();
        let most = leaning.iter().map(|point| -point.bias).reduce(f64::max);
        let leans = most.filter(|_| 2 * leaning.len() >= on(DataKind::Positive).count() && !signature.is_complex());
        few_bits.into_iter().chain(leans.map(Anomaly::BiasedTowardZero))
    }
}

/// f32 comes first, since every library has it.
pub fn types(all: &[&Measurements]) -> Vec<Signature> {
    let mut types: Vec<_> =
        all.iter().flat_map(|each| each.points.values()).map(|point| point.sample.signature).collect();
    types.sort_by_key(|each| (each.a != ElementType::F32, each.unusual_compute().is_some(), each.is_complex(), *each));
    types.dedup();
    types
}
