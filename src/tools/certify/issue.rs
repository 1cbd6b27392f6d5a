//! Turns a finished run into a bundle: the verdict, the JUnit file, any certificate, and the manifest.

use super::bundle::{Bundle, BundleFile, BundleFormat, to_json};
use super::coverage::WaiverCoverage;
use super::evidence::{Evidence, InstalledProfile};
use super::level::Level;
use super::points::{self, RuledPoint, Ruling};
use super::redact::Redactor;
use super::verdict::{Verdict, general_objections};
use super::waivers::{self, Waivers};
use super::{Refusal, certificate};
use crate::gemm::{Clause, Named};
use crate::record::{self, Expectation, RunProblem, Shortfall, Summary};
use crate::report;
use crate::tools::probe::Probe;
use serde_json::json;
use std::collections::HashMap;
use std::path::Path;

/// The run is in the folder. The bundle is yet to be signed and written.
pub fn issue(
    level: &Level,
    installed: &InstalledProfile,
    probe: &Probe,
    waivers: Waivers,
    redactor: &Redactor,
    folder: &Path,
) -> Result<(Bundle, Verdict, WaiverCoverage), Refusal> {
    let failed = |error| Refusal::Unreadable(format!("cannot make the bundle in {}: {error}", folder.display()));
    let run = std::fs::read(folder.join(BundleFile::Run.name())).map_err(failed)?;
    let json = |mut value| {
        redactor.value(&mut value);
        to_json(&value)
    };
    let yaml = |mut list: Vec<Expectation>| {
        list.iter_mut().for_each(|waiver| waiver.reason = redactor.text(&waiver.reason));
        Expectation::to_yaml(list).into_bytes()
    };
    let mut bundle = Bundle(
        [
            (BundleFile::Rules, level.rules_text.into()),
            (BundleFile::Cases, level.cases_text.into()),
            (BundleFile::Profile, json(json!(installed))),
            (BundleFile::Probe, json(json!(probe))),
            (BundleFile::Waivers, yaml(waivers.general.clone())),
            (BundleFile::CrashWaivers, yaml(waivers.crashes)),
            (BundleFile::Run, redactor.run(&run).map_err(|error| failed(error.into()))?),
        ]
        .into(),
    );
    // Read back, so that the verdict rests on just what a checker will have.
    let mut evidence = Evidence::read(&bundle, BundleFormat::LATEST)?;
    let is_dense = evidence.target.device.is_some() && evidence.target.partly_checked.contains_key(&Clause::Reads);
    if is_dense && let Some(waiver) = waivers::for_dense_memory(level, &evidence.points, &evidence.waivers) {
        bundle.0.insert(BundleFile::Waivers, yaml([waivers.general, vec![waiver]].concat()));
        evidence = Evidence::read(&bundle, BundleFormat::LATEST)?;
    }
    let rulings = points::rule(level, &level.suite(), &evidence);
    let verdict = Verdict::decide(level, &evidence, &rulings);

    bundle.0.insert(BundleFile::Junit, report::junit_xml(&as_ruled(level, &evidence, &rulings), &[]));
    bundle.0.insert(BundleFile::Verdict, to_json(&verdict));
    bundle.0.extend(
        verdict
            .certified
            .then(|| (BundleFile::Certificate, certificate::render(level, &evidence, &verdict, BundleFormat::LATEST))),
    );
    bundle.add_manifest();
    Ok((bundle, verdict, WaiverCoverage::of(level, &evidence.points, &rulings)))
}

/// The run as the level judges it, so that JUnit fails just when there is no certificate.
fn as_ruled(level: &Level, evidence: &Evidence, rulings: &[RuledPoint]) -> Summary {
    let mut summary = Summary::default();
    (summary.header, summary.ending) = (evidence.run.header.clone(), evidence.run.ending.clone());
    summary.targets = vec![evidence.target.clone()];
    let mut unplaced: HashMap<_, _> = rulings.iter().map(|ruled| (ruled.id.as_str(), &ruled.ruling)).collect();
    for mut point in evidence.points.iter().cloned() {
        match unplaced.remove(point.id.as_str()) {
            Some(Ruling::Waived { waivers, .. }) => {
                point.verdict = record::Verdict::Known;
                point.expectation = waivers.first().map(|(_, waiver)| format!("waived: {}", waiver.note()));
            }
            Some(Ruling::Refused { complaint, .. }) => {
                point.verdict = record::Verdict::Fail;
                point.clause.get_or_insert(Clause::Completes);
                point.expectation = Some(complaint.clone());
            }
            Some(Ruling::Passed { .. }) | None => {}
        }
        summary.add_point(&point);
    }
    let absent =
        (!unplaced.is_empty()).then(|| format!("{} results that the level requires are absent", unplaced.len()));
    let messages = general_objections(level, evidence).into_iter().chain(absent);
    summary.problems = messages.map(|message| RunProblem { kind: Shortfall::Incomplete, message }).collect();
    summary
}
