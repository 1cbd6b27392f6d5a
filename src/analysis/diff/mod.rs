//! What changed between two runs.
//!
//! Each run is read into compact points; targets are paired, and their points matched and classified; the
//! runs are then read again, to group each class by cause and to take each cause's examples.

mod cards;
mod changed;
mod choices;
mod class;
mod classify;
mod compact;
mod distance;
mod environment;
mod exposure;
mod gaps;
mod groups;
mod matching;
mod model;
mod noise;
mod pairing;
mod precision;
mod severity;
mod totals;
mod untested;

pub use changed::ChangedPoint;
pub use class::{Class, Classes};
pub use distance::DistanceCheck;
pub use model::{EnvironmentChange, Example, Group, Options, Run, TargetDiff, Times, Weight};

use crate::analysis::exposure::Exposure;
use crate::record::{Outcome, ReadError, RunProblem, Shortfall};
use changed::ComparedRuns;
use classify::{Classifier, Remark};
use compact::{CompactPoint, CompactRun};
use matching::Matcher;
use pairing::TargetPair;
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum DiffError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(
        "the runs have no vendor in common, so say which targets to compare with --pair OLD=NEW\n  old: {old}\n  new: {new}"
    )]
    Unpaired { old: String, new: String },
    #[error("--pair: `{name}` is not one target of the {run} run, which has: {targets}")]
    NoSuchTarget { name: String, run: &'static str, targets: String },
}

pub struct Diff {
    pub old: Run,
    pub new: Run,
    /// What differs between the runs as a whole. Each comparison has more.
    pub environment: Vec<EnvironmentChange>,
    pub comparisons: Vec<TargetDiff>,
    /// Where the suites count their calls.
    pub exposure: Vec<Exposure>,
    /// One that fails is a regression.
    pub distance_checks: Vec<DistanceCheck>,
    /// The classes that are a regression.
    pub gate: Classes,
    /// Why the diff cannot pass, even with no regression.
    pub problems: Vec<RunProblem>,
    /// What the reader should know, though it decides nothing.
    pub notes: Vec<String>,
    compared: ComparedRuns,
}

impl Diff {
    pub fn between(old: &Path, new: &Path, options: &Options) -> Result<Self, DiffError> {
        let (old, new) = rayon::join(|| read(old), || read(new));
        let ((old_points, old), (new_points, new)) = (old?, new?);
        let (before, after) = (&old.summary.header, &new.summary.header);
        let strict = options.strict || after.strict;
        let other_data = (before.generator_version != after.generator_version)
            .then_some(Remark::OtherGenerator)
            .or((before.seed != after.seed).then_some(Remark::OtherSeed));
        let matcher = Matcher {
            old: &old_points,
            new: &new_points,
            classifier: Classifier { strict, other_data },
            // A soak takes only one entry for each load.
            same_filter: (&before.filter, before.subset_flags(), before.shard, old_points.is_soak)
                == (&after.filter, after.subset_flags(), after.shard, new_points.is_soak),
            old_is_complete: old.summary.is_complete(),
            new_is_complete: new.summary.is_complete(),
            edited_suites: before.edited_suites(after).map(CompactPoint::suite_of).collect(),
        };
        let compare = |pair: &TargetPair| {
            let mut hosts = pair
                .old
                .iter()
                .map(|target| old.summary.host_of(target))
                .chain(pair.new.iter().map(|target| new.summary.host_of(target)));
            let same_processor = hosts.next().is_some_and(|first| hosts.all(|host| host.cpu == first.cpu));
            let suspects = cards::suspects(&new.summary, |label| pair.new.iter().any(|target| target.label() == label));
            let mut findings = matcher.findings(pair, &suspects);
            (totals::sum_up(pair, [&old_points, &new_points], &mut findings, same_processor, options.noise), findings)
        };
        let pairs = pairing::pair(&old.summary.targets, &new.summary.targets, &options.pairs)?;
        let (comparisons, findings) = pairs.iter().map(compare).unzip();

        let usual = Class::REGRESSIONS.into_iter().chain(strict.then_some(Class::NoLongerRepeatable));
        let mut diff = Self {
            environment: environment::of_runs(&old.summary, &new.summary),
            comparisons,
            exposure: Vec::new(),
            distance_checks: Vec::new(),
            gate: usual.chain(options.fail_on.iter()).filter(|&class| !options.allow.has(class)).collect(),
            problems: Vec::new(),
            notes: Vec::new(),
            compared: ComparedRuns { old: old_points, new: new_points, findings },
            old,
            new,
        };
        (diff.problems, diff.notes) = diff.gaps(options.fail_on, other_data.is_none());
        diff.exposure = diff.find_exposure();
        diff.problems.extend(diff.too_little_tested(options.min_coverage.unwrap_or(1.0)));
        if other_data.is_none() {
            diff.measure_distances();
        }
        diff.gate_distances(options)?;
        let groups = groups::find(&diff)?;
        diff.comparisons.iter_mut().zip(groups).for_each(|(comparison, groups)| comparison.groups = groups);
        Ok(diff)
    }

    /// Over all comparisons. Only those that have points.
    pub fn classes(&self) -> BTreeMap<Class, Weight> {
        let mut sums = BTreeMap::<Class, Weight>::new();
        for (class, weight) in self.comparisons.iter().flat_map(|comparison| &comparison.classes) {
            // Each target is given the same workload, so its calls do not add up.
            let sum = sums.entry(*class).or_default();
            *sum = Weight { points: sum.points + weight.points, calls: sum.calls.max(weight.calls) };
        }
        sums
    }

    pub fn outcome(&self) -> Outcome {
        let has = |kind| self.problems.iter().any(|problem| problem.kind == kind);
        match () {
            () if self.classes().keys().any(|&class| self.gate.has(class)) => Outcome::Findings,
            () if self.too_far().next().is_some() => Outcome::Findings,
            () if has(Shortfall::Environment) => Outcome::Environment,
            () if has(Shortfall::Incomplete) => Outcome::Incomplete,
            () => Outcome::Conforms,
        }
    }
}

fn read(path: &Path) -> Result<(CompactRun, Run), DiffError> {
    let (compact_run, summary) = CompactRun::read(path)?;
    Ok((compact_run, Run { path: path.into(), summary }))
}
