//! Checks that a run has exactly the level's points, and that each of them passed or has a waiver that the level allows.

use super::digest;
use super::evidence::Evidence;
use super::level::Level;
use crate::gemm::{Clause, Named, Point};
use crate::record::{Expectation, PointRecord, SkipKind, Verdict};
use crate::suite::{Case, Suite};
use rayon::prelude::*;
use std::collections::HashMap;

/// What becomes of one required result.
pub enum Ruling<'a> {
    Passed {
        /// Its output was recomputed.
        exact: bool,
    },
    Waived {
        record: &'a PointRecord,
        waivers: Vec<(Clause, &'a Expectation)>,
    },
    /// The complaint is the same for points that fail alike; the detail is the point's own.
    Refused {
        complaint: String,
        detail: Option<String>,
    },
}

pub struct RuledPoint<'a> {
    pub id: String,
    pub ruling: Ruling<'a>,
}

fn refused(complaint: impl Into<String>, detail: Option<&str>) -> Ruling<'static> {
    Ruling::Refused {
        complaint: complaint.into(),
        detail: detail.and_then(|text| text.lines().next()).map(String::from),
    }
}

/// Every required result in the level's order, then every recorded one that is not required.
pub fn rule<'a>(level: &Level, suite: &Suite, evidence: &'a Evidence) -> Vec<RuledPoint<'a>> {
    let mut records = HashMap::<&str, Vec<&PointRecord>>::new();
    evidence.points.iter().for_each(|point| records.entry(&point.id).or_default().push(point));
    let places: Vec<_> =
        suite.cases.iter().flat_map(|case| (0..case.points()).map(move |index| (case, index))).collect();
    let of_point =
        |&(case, index): &(&Case, u64)| CaseChecker { level, evidence, case, records: &records }.point(index);
    let mut all: Vec<_> = places.par_iter().flat_map_iter(of_point).collect();

    for ruled in &all {
        records.remove(ruled.id.as_str());
    }
    let strays = evidence.points.iter().filter(|point| records.contains_key(point.id.as_str()));
    all.extend(strays.map(|point| RuledPoint { id: point.id.clone(), ruling: refused("not part of the level", None) }));
    all
}

struct CaseChecker<'a, 'b> {
    level: &'b Level,
    evidence: &'a Evidence,
    case: &'b Case,
    records: &'b HashMap<&'a str, Vec<&'a PointRecord>>,
}

impl<'a> CaseChecker<'a, '_> {
    /// One ruling for each entry point that can make the call.
    fn point(&self, index: u64) -> Vec<RuledPoint<'a>> {
        let (point, capabilities, mut stem) = (self.case.point(index), &self.evidence.capabilities, String::new());
        self.case.write_id(index, &point, &mut stem);
        let routes = capabilities.routes(&point, &self.case.entries);
        let (mut all, mut expected) = (Vec::new(), None);
        for route in routes.iter().flatten() {
            let id = stem.clone() + &capabilities.entry_name(*route);
            let ruling = match self.records.get(id.as_str()).map_or(&[][..], Vec::as_slice) {
                [] => refused("required, but missing from the record", None),
                [record] if record.verdict == Verdict::Pass => passed(record, &point, &mut expected),
                [record] => self.not_passed(record),
                _ => refused("recorded more than once", None),
            };
            all.push(RuledPoint { id, ruling });
        }
        let kinds = &self.level.rules.kinds;
        if !routes.iter().flatten().any(|route| kinds.contains(&route.kind)) {
            let kinds: Vec<_> = kinds.iter().map(|kind| kind.name()).collect();
            let complaint = format!("skipped, for want of a {} entry point that takes them", kinds.join(" or "));
            capabilities.write_entry(None, &mut stem);
            all.push(RuledPoint { id: stem, ruling: refused(complaint, routes.err()) });
        }
        all
    }

    fn not_passed(&self, record: &'a PointRecord) -> Ruling<'a> {
        let given = &self.evidence.waivers;
        let needed: Vec<_> = match (record.skip, record.verdict) {
            // The host was short of something, so another run may well make the call.
            (Some(SkipKind::NoResources), _) => {
                return refused("not run for lack of resources, which cannot be waived", record.reason.as_deref());
            }
            (Some(_), _) => vec![(Clause::Completes, given.of_skip(&record.id))],
            (None, Verdict::Fail) if record.clause.is_some() => {
                record.clauses().map(|clause| (clause, given.of_failure(&record.id, clause))).collect()
            }
            (None, other) => return refused(format!("recorded as `{other}` in a way that certify never does"), None),
        };
        let mut waivers = Vec::new();
        for (clause, waiver) in needed {
            let remark = match (waiver, self.level.may_waive(&self.case.name, clause)) {
                (Some(waiver), true) => {
                    waivers.push((clause, waiver));
                    continue;
                }
                (None, true) if (record.verdict, clause) == (Verdict::Fail, Clause::Completes) => {
                    "a crash, a hang or an error may be waived here, but only with --crash-waivers"
                }
                (None, true) => "a waiver is allowed here, but none is given",
                (_, false) => "the level allows no waiver here",
            };
            let what = record.skip.map_or("failed under".into(), |kind| format!("skipped as {kind}, which breaks"));
            return refused(format!("{what} `{clause}` ({remark})"), record.reason.as_deref());
        }
        Ruling::Waived { record, waivers }
    }
}

/// Checks a recorded pass against the record's digest and error. `expected` caches the digest for the point's other entries.
fn passed(record: &PointRecord, point: &Point, expected: &mut Option<Option<String>>) -> Ruling<'static> {
    let expected = expected.get_or_insert_with(|| digest::expected(point, record.digest_version));
    match expected {
        Some(expected) if record.digest.as_ref() != Some(expected) => refused(
            "recorded as a pass, but the digest is not that of the right output",
            Some(&format!("it is {}, and must be {expected}", record.digest.as_deref().unwrap_or("absent"))),
        ),
        None if record.digest.is_none() => refused("recorded as a pass, but with no output", None),
        _ if record.bound_used.is_some_and(|used| used > 1.0) => {
            refused("recorded as a pass, but with an error beyond the bound", None)
        }
        _ if record.clauses().next().is_some() || record.reason.is_some() => {
            refused("recorded as a pass, but with a broken clause", record.reason.as_deref())
        }
        _ => Ruling::Passed { exact: expected.is_some() },
    }
}
