//! Drafts the expectations under which a run would conform: one for each cause.

mod conditions;
mod patterns;

use super::causes::{Cause, Causes};
use crate::record::{Expectation, Line, ReadError, Summary, TargetRecord, Verdict, VersionRange, id_hash, read_run};
use conditions::CausePoints;
use patterns::{IdGrid, Pattern};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

const VERDICTS: [Verdict; 3] = [Verdict::Fail, Verdict::Warn, Verdict::Known];

pub struct Draft {
    pub expectations: Vec<Expectation>,
    pub points: u64,
    /// Points that pass on another of the run's targets, which no scope can tell from their own.
    pub disputed: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// By its conditions, where they are tight enough.
    Conditions,
    /// By its conditions, even if other points that meet them passed this time.
    Intermittent,
    Ids,
}

/// `describe` gives each its reason.
pub fn draft_expectations(run: &Path, style: Style, describe: fn(&Cause) -> String) -> Result<Draft, ReadError> {
    let (summary, mut causes) = (Summary::read(run)?, Causes::find(run, &VERDICTS)?);
    let mut expectations: Vec<_> =
        causes.all.iter().map(|cause| scoped(cause, describe, summary.target(&cause.target))).collect();
    // A fleet has many targets and few kinds of them, so the work is done once for each kind.
    let kinds: HashMap<_, _> = summary.targets.iter().map(|target| (target.name.as_str(), kind(target))).collect();
    let examples: HashMap<_, _> = summary.targets.iter().map(|target| (kind(target), target)).collect();
    // For each kind, the targets whose expectations would apply to it.
    let mut reaches = HashMap::<_, BTreeSet<Arc<str>>>::new();
    for (cause, scope) in causes.all.iter().zip(&expectations) {
        for (kind, _) in examples.iter().filter(|(_, example)| scope.applies_to(example)) {
            reaches.entry(kind).or_default().insert(cause.target.clone());
        }
    }
    let (mut passed, mut seen) = (HashSet::new(), vec![CausePoints::default(); expectations.len()]);

    let broken = summary.trials.iter().filter(|trial| VERDICTS.iter().any(|&verdict| trial.counts[verdict] > 0));
    let mut grids: BTreeMap<_, _> =
        broken.map(|trial| ((trial.target.clone(), trial.case.clone()), IdGrid::default())).collect();
    read_run(run, |line| {
        let Line::Point(point) = line else { return };
        if let Some(grid) = grids.get_mut(&(point.target.clone(), point.case.clone())) {
            let owner = causes.place(&point);
            grid.add(&point, owner);
            owner.into_iter().for_each(|owner| seen[owner].add(&point));
            if let Some(clauses) = owner.map(|owner| &mut expectations[owner].clause) {
                clauses.extend(point.clauses().filter(|clause| !clauses.contains(clause)).collect::<Vec<_>>());
            }
        }
        let passing = kinds.get(&*point.target).filter(|_| matches!(point.verdict, Verdict::Pass | Verdict::Fixed));
        if let Some(kind) = passing.filter(|kind| kinds.len() > 1 && passed.insert((*kind, id_hash(&point.id)))) {
            for target in reaches.get(kind).into_iter().flatten().filter(|target| **target != point.target) {
                let grid = grids.get_mut(&(target.clone(), point.case.clone()));
                grid.into_iter().for_each(|grid| grid.add(&point, None));
            }
        }
    })?;

    let cases: BTreeSet<_> = summary.trials.iter().map(|trial| &*trial.case).collect();
    let mut disputed = 0;
    for ((target, case), grid) in &grids {
        // A pattern must not reach points that this run never saw, nor those of another case.
        let finished = (summary.target(target).filter(|_| summary.header.subset_flags().is_none()))
            .is_some_and(|own| summary.counts(Some(target)).total() >= own.whole.unwrap_or(own.planned));
        let below = format!("{case}/");
        let next = cases.range(below.as_str()..).next();
        let alone = !case.contains('*') && !next.is_some_and(|other| other.starts_with(&below));
        let filter = summary.header.filter.as_deref().unwrap_or_default();
        for Pattern { owner, text } in grid.patterns(case, |pattern| finished && alone && pattern.contains(filter)) {
            expectations[owner].ids.push(text);
        }
        disputed += if kinds.len() == 1 { 0 } else { grid.disputed() };
    }
    for ((known, cause), seen) in expectations.iter_mut().zip(&causes.all).zip(seen) {
        seen.state_conditions(known, cause, style, summary.header.filter.as_deref().unwrap_or_default());
    }
    // Identical devices fail alike.
    let mut seen = BTreeSet::new();
    expectations.retain(|known| {
        let but_for_reason = Expectation { reason: String::new(), ..known.clone() };
        !(known.ids.is_empty() && known.when.is_empty()) && seen.insert(Expectation::to_yaml(vec![but_for_reason]))
    });
    Ok(Draft { expectations, points: causes.all.iter().map(|cause| cause.points).sum(), disputed })
}

/// All that an expectation's scope can tell targets apart by.
fn kind(target: &TargetRecord) -> [Option<Cow<'_, str>>; 5] {
    let model = target.device.as_ref().map(|device| device.model.as_str());
    let facts = [Some(target.vendor.as_str()), target.version.as_deref(), model, target.kernel.as_deref()];
    let [vendor, version, model, kernel] = facts.map(|fact| fact.map(Cow::from));
    [vendor, version, model, kernel, Expectation::library_digest_of(target).map(Cow::from)]
}

/// As narrow a scope as the target can confirm, with no ids yet.
fn scoped(cause: &Cause, describe: fn(&Cause) -> String, target: Option<&TargetRecord>) -> Expectation {
    let exactly = |version: &String| VersionRange::try_from(version.clone()).ok().filter(|range| range.holds(version));
    let version = target.and_then(|target| exactly(target.version.as_ref()?));
    let is_given = |text: &String| !text.trim().is_empty();
    Expectation {
        reason: cause.example.known_fault.clone().unwrap_or_else(|| describe(cause)),
        vendor: target.map(|target| target.vendor.clone()),
        // A profile such as `cblas` serves any library, so without a version only its file tells it from another.
        library_digest: target.filter(|_| version.is_none()).and_then(Expectation::library_digest_of),
        version,
        device: target.and_then(|target| Some(target.device.as_ref()?.model.clone())).filter(is_given),
        kernel: target.and_then(|target| target.kernel.clone()).filter(is_given),
        clause: vec![cause.clause],
        ..Expectation::default()
    }
}
