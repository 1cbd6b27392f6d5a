//! Whether evidence earns a level. `certify` and `verify` both decide it here.

use super::bundle::BundleFormat;
use super::evidence::Evidence;
use super::level::{Level, SEED};
use super::points::{RuledPoint, Ruling};
use crate::gemm::{Clause, Math, Signature};
use crate::oracle::GENERATOR_VERSION;
use crate::record::{PointId, SkipKind};
use crate::text::counted;
use crate::tools::probe::{Property, Standing};
use crate::vendor::Verified;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// `verdict.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub version: u32,
    pub level: String,
    pub target: String,
    pub certified: bool,
    /// Why not, if not.
    pub objections: Vec<String>,
    pub passed: u64,
    /// Of those, the ones whose output digest was recomputed.
    pub recomputed: u64,
    /// The entry points on which something passed.
    pub entries: BTreeSet<String>,
    pub waived: Vec<Waived>,
    /// What the certificate does not vouch for in full.
    pub caveats: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waived {
    pub case: String,
    pub clause: Clause,
    /// Why the points did not run. `None` if they ran and failed.
    pub skip: Option<SkipKind>,
    /// The reason that the submitter gave.
    pub reason: String,
    pub points: u64,
    /// What the record says of the first of them.
    pub example: Option<String>,
}

impl Waived {
    /// What became of the points. The certificate prints it, so a change needs a new [`BundleFormat`].
    pub fn outcome(&self) -> &'static str {
        match (self.skip, self.clause) {
            (Some(SkipKind::TooLarge), _) => "not run: too large for this host or device",
            (Some(SkipKind::Declined), _) => "not run: declined by the library",
            (Some(SkipKind::NotClaimed | SkipKind::NoResources), _) => "not run",
            (None, Clause::Completes) => "crashed, hung or returned an error",
            (None, _) => "ran and failed",
        }
    }
}

impl fmt::Display for Waived {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { case, clause, reason, points, .. } = self;
        write!(f, "Waived: `{clause}` at {points} points of {case}: {reason} ({})", self.outcome())
    }
}

/// The points that were refused for the same reason.
struct Objection<'a> {
    complaint: &'a str,
    points: u64,
    first_id: &'a str,
    first_detail: Option<&'a str>,
}

impl fmt::Display for Objection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}; the first is {}", counted(self.points, "point"), self.complaint, self.first_id)?;
        self.first_detail.map_or(Ok(()), |detail| write!(f, ": {detail}"))
    }
}

impl Verdict {
    pub fn decide(level: &Level, evidence: &Evidence, rulings: &[RuledPoint]) -> Self {
        let mut verdict = Self {
            version: BundleFormat::LATEST as u32,
            level: level.name.into(),
            target: evidence.target.name.clone(),
            objections: general_objections(level, evidence),
            caveats: caveats(level, evidence),
            ..Self::default()
        };
        let (mut waived, mut refused) = (BTreeMap::new(), Vec::<Objection>::new());
        for RuledPoint { id, ruling } in rulings {
            match ruling {
                Ruling::Passed { exact } => {
                    verdict.passed += 1;
                    verdict.recomputed += u64::from(*exact);
                    verdict.entries.extend([PointId::new(id, "").entry().into()]);
                }
                Ruling::Waived { record, waivers } => {
                    let case = record.parts().case_name();
                    let (skip, example) = (record.skip, record.reason.as_deref().and_then(|it| it.lines().next()));
                    for &(clause, waiver) in waivers {
                        let first = || {
                            let example = example.map(String::from);
                            Waived { case: case.into(), clause, skip, reason: waiver.note(), points: 0, example }
                        };
                        waived.entry((case, clause, skip, waiver.note())).or_insert_with(first).points += 1;
                    }
                }
                Ruling::Refused { complaint, detail } => match refused
                    .iter_mut()
                    .find(|known| known.complaint == complaint)
                {
                    Some(known) => known.points += 1,
                    None => {
                        refused.push(Objection { complaint, first_id: id, first_detail: detail.as_deref(), points: 1 })
                    }
                },
            }
        }
        verdict.waived = waived.into_values().collect();
        verdict.objections.extend(refused.iter().map(Objection::to_string));
        verdict.certified = verdict.objections.is_empty();
        verdict
    }
}

/// The objections to the run as a whole and to its arithmetic, as opposed to those to single points.
pub fn general_objections(level: &Level, evidence: &Evidence) -> Vec<String> {
    let (run, header) = (&evidence.run, &evidence.run.header);
    let digest = blake3::hash(level.cases_text).to_string();
    let (name, joined) = (evidence.target.name.as_str(), !header.merged.is_empty() || !run.comparisons.is_empty());
    let conditions = [
        (matches!(&header.suites[..], [suite] if suite.digest == digest), "the run is not of the level's cases"),
        (header.filter.is_none() && header.subset_flags().is_none(), "the run had a filter"),
        (header.strict, "the run was not strict"),
        ((header.seed, header.generator_version) == (SEED, GENERATOR_VERSION), "the run's data is not the level's"),
        (!joined && header.shard.is_none() && run.parts.is_empty(), "the record is not one run on one device"),
        (evidence.points.iter().all(|point| *point.target == *name), "some points are another target's"),
        (evidence.probe.target == name, "the probe is another target's"),
        (run.ending.is_some(), "the run has no end"),
    ];
    let mut all: Vec<_> = conditions.into_iter().filter(|(holds, _)| !holds).map(|(_, why)| why.to_string()).collect();
    all.extend(run.problems.iter().map(|problem| problem.message.clone()));
    for &signature in &level.rules.types {
        all.extend(declared_too_little(level, evidence, signature));
        all.extend(measured_too_little(level, evidence, signature));
    }
    all.extend(evidence.probe.shortfalls(Standing::Weaker).into_iter().map(|line| format!("probe: {line}")));
    all
}

fn declared_too_little(level: &Level, evidence: &Evidence, signature: Signature) -> BTreeSet<String> {
    let profile = &evidence.capabilities.profile;
    // Partial sums lose nothing in an output as wide as the accumulator.
    let narrows =
        signature.c.format().zip(signature.accumulator()).is_some_and(|(output, sums)| output.bits < sums.bits);
    let properties = [Property::BitsOfA, Property::AccumulatorBits, Property::Rounding];
    let mut all = BTreeSet::new();
    for entry in profile.entries.iter().filter(|entry| entry.types.contains(&signature)) {
        let arithmetic = profile.arithmetic(entry, signature, Math::Default);
        for property in properties.into_iter().chain(narrows.then_some(Property::SplitKInOutput)) {
            let (declared, floor) = (property.of(signature, &arithmetic), level.floor(signature, property));
            if declared.strength() < floor.strength() {
                all.insert(format!(
                    "{signature}: the profile declares {property} {declared}, and the level needs {floor}"
                ));
            }
        }
    }
    all
}

fn measured_too_little(level: &Level, evidence: &Evidence, signature: Signature) -> Vec<String> {
    let probed = evidence.probe.types.iter().filter(|probed| probed.signature == signature);
    let readings: Vec<_> = probed.flat_map(|probed| &probed.readings).collect();
    if readings.is_empty() {
        return vec![format!("{signature}: its arithmetic could not be probed")];
    }
    // A reading that is weaker than declared is already reported by `Probe::shortfalls`.
    let short = readings.into_iter().filter(|reading| {
        reading.compared_with(level.floor(signature, reading.property)) == Standing::Weaker
            && reading.compared_with(reading.declared) != Standing::Weaker
    });
    short
        .map(|reading| {
            let (property, floor) = (reading.property, level.floor(signature, reading.property));
            format!("probe: {signature}: {property} is {}, and the level needs {floor}", reading.measured_text())
        })
        .collect()
}

fn caveats(level: &Level, evidence: &Evidence) -> Vec<String> {
    let target = &evidence.target;
    let profile = match target.verified {
        Verified::Hardware => None,
        Verified::Library => Some("The profile has been verified against the real library, but never on its hardware."),
        Verified::Simulator => Some("The profile has been verified only against a simulator, never on hardware."),
        Verified::No => Some("The profile is unverified."),
    };
    let own =
        (target.profile != target.vendor).then(|| format!("The profile is the submitter's own: {}.", target.profile));
    let facts = target.unconfirmed.iter().map(|fact| format!("Unconfirmed in the profile: {fact}"));
    let partly = target.partly_checked.iter().map(|(clause, why)| format!("`{clause}` is only partly checked: {why}"));
    let unchecked = level.rules.unchecked.iter().map(|clause| format!("`{clause}` is not checked at this level."));
    profile.map(String::from).into_iter().chain(own).chain(facts).chain(partly).chain(unchecked).collect()
}
