//! Streams a run into the sums that its page shows. No more than a few points of a trial are kept.

use crate::analysis::causes::{Cause, Causes};
use crate::analysis::numerics::Measurements;
use crate::record::{Counts, Line, PointRecord, ReadError, Summary, Timing, Verdict, read_run};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Reasons can hold a point's own sizes, so there is no end to them.
const MAX_SKIP_REASONS: usize = 200;

pub struct RunTotals {
    pub path: PathBuf,
    /// In a diff, `old` or `new`.
    pub role: Option<&'static str>,
    pub summary: Summary,
    pub totals: BTreeMap<Arc<str>, TargetTotals>,
}

/// What one target's points add up to.
#[derive(Default)]
pub struct TargetTotals {
    pub all: Counts,
    pub suites: BTreeMap<String, Counts>,
    /// By type, then by entry.
    pub types: BTreeMap<String, BTreeMap<String, Counts>>,
    pub skip_reasons: BTreeMap<String, u64>,
    /// By type, then by the base-2 logarithm of k, rounded up.
    pub errors: BTreeMap<String, BTreeMap<u32, WorstError>>,
    /// The fastest entry of each point, by its id without the entry.
    pub timings: HashMap<String, Timed>,
    pub causes: Vec<CauseDetails>,
    pub measurements: Measurements,
}

/// The worst of some points that a bound judged.
#[derive(Clone, Copy, Default)]
pub struct WorstError {
    pub points: u64,
    pub error: f32,
    pub bound_used: f32,
    /// Where `error` was reached.
    pub k: usize,
}

impl WorstError {
    pub fn merge(self, other: Self) -> Self {
        let worse = if self.points > 0 && self.error >= other.error { self } else { other };
        Self { points: self.points + other.points, bound_used: self.bound_used.max(other.bound_used), ..worse }
    }
}

pub struct Timed {
    pub entry: String,
    pub timing: Timing,
    pub shape: Option<[usize; 3]>,
    pub calls: Option<u64>,
}

/// A cause, and what else its points show.
pub struct CauseDetails {
    pub cause: Cause,
    pub cases: BTreeMap<String, u64>,
    /// Of the points with wrong elements, the one with the largest output.
    pub largest: Option<PointRecord>,
}

impl RunTotals {
    pub fn read(path: &Path, role: Option<&'static str>) -> Result<Self, ReadError> {
        let mut run = Self { path: path.into(), role, summary: Summary::default(), totals: BTreeMap::new() };
        read_run(path, |line| {
            match &line {
                Line::Point(point) => run.totals.entry(point.target.clone()).or_default().add(point),
                Line::Target(target) => _ = run.totals.entry(target.name.as_str().into()).or_default(),
                _ => {}
            }
            run.summary.add(line);
        })?;
        Ok(run)
    }

    /// What begins a sentence about this run: its path, if the page shows several.
    pub fn prefix(&self, all: &[Self]) -> String {
        if all.len() > 1 { format!("{}: ", self.path.display()) } else { String::new() }
    }

    /// Finds the causes of its failures, which reads the record several more times.
    pub fn with_causes(mut self) -> Result<Self, ReadError> {
        // Apart, so that an accepted failure never shares a cause with a new one.
        self.find_causes(&[Verdict::Fail, Verdict::Warn])?;
        self.find_causes(&[Verdict::Known])?;
        Ok(self)
    }

    fn find_causes(&mut self, verdicts: &[Verdict]) -> Result<(), ReadError> {
        if !self.totals.values().any(|totals| verdicts.iter().any(|&verdict| totals.all[verdict] > 0)) {
            return Ok(());
        }
        let mut causes = Causes::find(&self.path, verdicts)?;
        let blank = |cause: &Cause| CauseDetails { cause: cause.clone(), cases: BTreeMap::new(), largest: None };
        let mut all_details: Vec<_> = causes.all.iter().map(blank).collect();
        read_run(&self.path, |line| {
            if let Line::Point(point) = line
                && let Some(place) = causes.place(&point)
            {
                all_details[place].add(*point);
            }
        })?;
        for details in all_details {
            self.totals.entry(details.cause.target.clone()).or_default().causes.push(details);
        }
        Ok(())
    }
}

impl TargetTotals {
    fn add(&mut self, point: &PointRecord) {
        let types = point.parts().type_name();
        self.all.add_point(point);
        self.measurements.add(point);
        slot(&mut self.suites, point.parts().suite()).add_point(point);
        slot(slot(&mut self.types, types), point.entry()).add_point(point);

        if let (Verdict::Skip, Some(reason)) = (point.verdict, &point.reason) {
            let has_room = self.skip_reasons.len() < MAX_SKIP_REASONS || self.skip_reasons.contains_key(reason);
            *slot(&mut self.skip_reasons, if has_room { reason } else { "other reasons" }) += 1;
        }
        if let (Some(error), Some(bound_used), Some(call)) = (point.error, point.bound_used, &point.call) {
            let k = call.shape[2];
            let octave = usize::BITS - k.saturating_sub(1).leading_zeros();
            let worst = slot(&mut self.errors, types).entry(octave).or_default();
            *worst = worst.merge(WorstError { points: 1, error, bound_used, k });
        }
        let (stem, entry) = (point.stem().trim_end_matches('/'), point.entry());
        if let Some(timing) = point.timing
            && self.timings.get(stem).is_none_or(|other| timing.median < other.timing.median)
        {
            let shape = point.call.as_ref().map(|call| call.shape);
            self.timings.insert(stem.into(), Timed { entry: entry.into(), timing, shape, calls: point.calls });
        }
    }
}

impl CauseDetails {
    fn add(&mut self, point: PointRecord) {
        let area = |point: &PointRecord| point.call.as_ref().map(|call| call.shape[0].saturating_mul(call.shape[1]));
        *slot(&mut self.cases, &point.case) += 1;
        if point.map.is_some() && self.largest.as_ref().is_none_or(|largest| area(&point) > area(largest)) {
            self.largest = Some(point);
        }
    }
}

/// Like `entry`, but allocates only for a new key.
fn slot<'a, V: Default>(map: &'a mut BTreeMap<String, V>, key: &str) -> &'a mut V {
    if !map.contains_key(key) {
        map.insert(key.into(), V::default());
    }
    map.get_mut(key).expect("it is there now")
}
