//! The few dozen bytes of a point that a comparison needs, so that millions fit in memory.

use super::{cards, precision};
use crate::analysis::clauses::{Clauses, is_unbounded};
use crate::analysis::distance::OutputSample;
use crate::gemm::{Clause, Twins};
use crate::record::{
    CallRecord, Line, PointRecord, ReadError, SkipKind, SuiteSource, Summary, Timing, WorkloadCall, id_hash, read_run,
};
use std::collections::HashMap;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

/// An index in [`CompactRun::strings`].
pub type StringId = u32;

pub struct CompactPoint {
    /// The hash of the id without its entry point.
    pub stem: u64,
    /// Hashes of the output, the call, the point's definition and its suite's file. Each is 0 where unknown.
    pub digest: u64,
    pub call: u32,
    pub definition: u32,
    pub suite: u32,
    pub target: StringId,
    /// Where it ran, which differs between the shards of one target. See [`cards::identity`].
    pub card: StringId,
    pub entry: StringId,
    /// The first algorithm, or why the point was skipped.
    pub algorithm_or_reason: StringId,
    /// The names of all the kernels that it launched, joined.
    pub kernels: StringId,
    /// For a point that was chosen by kernel: its case, and the kernels of the call that broke a clause.
    pub candidate: Option<[StringId; 2]>,
    pub digest_version: Option<u8>,
    /// See [`error`].
    pub error: f32,
    pub clauses: Clauses,
    pub first_choice_passed: bool,
    pub skip: Option<SkipKind>,
    /// See [`wrong_cells`].
    pub wrong_cells: u16,
    /// 0 where the record does not say.
    pub wrong_elements: u32,
    /// Whether `twins: few` may leave a Fortran entry out.
    pub is_expensive: bool,
    /// The significant bits of the output's type.
    pub output_bits: u8,
    /// See [`precision::bits_kept`].
    pub bits_kept: Option<u8>,
    rare: Option<Box<Rare>>,
}

/// The fields that few points have, boxed to keep the other points small.
struct Rare {
    timing: Option<Timing>,
    call: Option<WorkloadCall>,
    sample: Option<OutputSample>,
}

impl CompactPoint {
    pub fn stem_of(point: &PointRecord) -> u64 {
        id_hash(point.stem())
    }

    pub fn suite_of(suite: &SuiteSource) -> u32 {
        xxh3_64(suite.digest.as_bytes()) as u32
    }

    pub fn ran(&self) -> bool {
        self.skip.is_none()
    }

    /// Such a skip is the node's doing, and says nothing of what the library supports.
    pub fn lacked_resources(&self) -> bool {
        matches!(self.skip, Some(SkipKind::TooLarge | SkipKind::NoResources))
    }

    pub fn timing(&self) -> Option<&Timing> {
        self.rare.as_ref()?.timing.as_ref()
    }

    pub fn calls(&self) -> Option<WorkloadCall> {
        self.rare.as_ref()?.call
    }

    pub fn sample(&self) -> Option<&OutputSample> {
        self.rare.as_ref()?.sample.as_ref()
    }
}

/// A run's points, in the order of its lines.
#[derive(Default)]
pub struct CompactRun {
    pub points: Vec<CompactPoint>,
    pub is_soak: bool,
    strings: Vec<String>,
    places: HashMap<String, StringId>,
}

impl CompactRun {
    pub fn read(run: &Path) -> Result<(Self, Summary), ReadError> {
        let (mut compact_run, mut summary, mut suites) = (Self::default(), Summary::default(), HashMap::new());
        let mut cards = HashMap::<String, StringId>::new();
        read_run(run, |line| {
            let mut moved = None;
            match &line {
                Line::Run(header) => {
                    suites.extend(header.suites.iter().map(|suite| (suite.name.clone(), CompactPoint::suite_of(suite))))
                }
                Line::Target(target) => moved = Some(target.name.clone()),
                Line::Part(part) => moved = Some(part.target.clone()),
                Line::Point(point) => {
                    let suite = suites.get(point.parts().suite()).copied().unwrap_or(0);
                    compact_run.add(
                        point,
                        suite,
                        cards.get(&*point.target).copied().unwrap_or(0),
                        summary.header.strict,
                    );
                }
                _ => {}
            }
            summary.add(line);
            if let Some(name) = moved
                && let Some((target, card)) = summary.target(&name).zip(summary.card(&name))
            {
                let identity = cards::identity(card, target.host.is_some(), &name);
                cards.insert(name, compact_run.intern(&identity));
            }
        })?;
        compact_run.points.shrink_to_fit();
        Ok((compact_run, summary))
    }

    fn add(&mut self, point: &PointRecord, suite: u32, card: StringId, strict: bool) {
        self.is_soak |= point.verified.is_some();
        let skip = point.skip;
        let word = if skip.is_some() { point.reason.as_ref() } else { point.algorithms.first() };
        let hash = |text: &Option<String>| text.as_ref().map_or(0, |text| xxh3_64(text.as_bytes()));
        let timing = point.timing.filter(|timing| timing.fastest > 0.0 && timing.median > 0.0);
        let output = point.call.as_ref().and_then(|call| call.signature.c.format());
        let sample = OutputSample::of(point);
        let compact = CompactPoint {
            stem: CompactPoint::stem_of(point),
            digest: hash(&point.digest),
            call: point.call.as_ref().map_or(0, CallRecord::digest) as u32,
            definition: hash(&point.definition) as u32,
            suite,
            target: self.intern(&point.target),
            card,
            entry: self.intern(point.entry()),
            algorithm_or_reason: self.intern(word.map_or("", String::as_str)),
            kernels: self.intern(&point.kernel_list().unwrap_or_default()),
            candidate: (point.candidate)
                .then(|| [self.intern(&point.case), self.intern(&point.culprit_kernel_list().unwrap_or_default())]),
            digest_version: point.digest_version,
            error: error(point),
            clauses: Clauses::broken_by(point, strict),
            first_choice_passed: point.first_choice_passed,
            skip,
            wrong_cells: wrong_cells(point),
            wrong_elements: point.wrong.map_or(0, |count| count.try_into().unwrap_or(u32::MAX)),
            is_expensive: point.call.as_ref().is_some_and(|CallRecord { signature, shape, .. }| {
                Twins::is_expensive(shape.iter().map(|size| *size as f64).product::<f64>() * signature.multiply_adds())
            }),
            output_bits: output.map_or(53, |format| format.bits as u8),
            bits_kept: precision::bits_kept(point),
            rare: (timing.is_some() || point.calls.is_some() || sample.is_some())
                .then(|| Box::new(Rare { timing, call: WorkloadCall::of(point), sample })),
        };
        self.points.push(compact);
    }

    fn intern(&mut self, text: &str) -> StringId {
        self.place(text).unwrap_or_else(|| {
            let place = self.strings.len() as StringId;
            self.places.insert(text.into(), place);
            self.strings.push(text.into());
            place
        })
    }

    pub fn place(&self, text: &str) -> Option<StringId> {
        self.places.get(text).copied()
    }

    pub fn string(&self, word: StringId) -> &str {
        &self.strings[word as usize]
    }
}

/// How many cells of the point's map hold a wrong element.
fn wrong_cells(point: &PointRecord) -> u16 {
    point.map.as_ref().map_or(0, |map| map.0.iter().map(|row| row.count_ones() as u16).sum())
}

/// The point's error: infinite if it has no finite one, and NaN where no bound judged.
fn error(point: &PointRecord) -> f32 {
    let is_judged = point.error.is_some() || point.clause == Some(Clause::Bound);
    match is_judged && is_unbounded(point.clause, point.bound_used.map(f64::from)) {
        true => f32::INFINITY,
        false => point.error.unwrap_or(f32::NAN),
    }
}
