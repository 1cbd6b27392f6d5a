//! The points that failed in an earlier run, for `run --failed`.

use super::{Header, IdSet, Line, ReadError, TargetRecord, id_hash, read_run};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Failures {
    pub run: PathBuf,
    pub header: Header,
    /// The targets that had a finding.
    pub targets: Vec<TargetRecord>,
    /// A point that failed only after other points' calls would pass alone, so the points before it are here too.
    pub has_earlier_points: bool,
    by_vendor: BTreeMap<String, IdSet>,
    all: IdSet,
}

impl Failures {
    pub fn read(run: &Path) -> Result<Self, ReadError> {
        let mut failures = Self { run: run.into(), ..Self::default() };
        // For each target: the ids that are to run again, and the others so far.
        let (mut targets, mut ids) = (Vec::new(), HashMap::<_, (Vec<u64>, Vec<u64>)>::new());
        read_run(run, |line| match line {
            Line::Run(header) => failures.header = *header,
            Line::Target(target) => targets.push(*target),
            Line::Point(point) => {
                let (again, others) = ids.entry(point.target.clone()).or_default();
                if point.verdict.is_finding() && point.needs_earlier_points() {
                    failures.has_earlier_points |= !others.is_empty();
                    again.append(others);
                }
                if point.verdict.is_finding() { again } else { others }.push(id_hash(&point.id));
            }
            _ => {}
        })?;
        for target in targets {
            if let Some((again, _)) = ids.get(target.name.as_str()).filter(|(again, _)| !again.is_empty()) {
                failures.by_vendor.entry(target.vendor.clone()).or_default().extend(again);
                failures.all.extend(again);
                failures.targets.push(target);
            }
        }
        Ok(failures)
    }

    /// A vendor that had no failures of its own gets those of all the others.
    pub fn of(&self, vendor: &str) -> &IdSet {
        self.by_vendor.get(vendor).unwrap_or(&self.all)
    }

    /// The same for any two runs that failed at the same points.
    pub fn digest(&self) -> u64 {
        self.by_vendor.values().flatten().fold(0, |sum, id| sum.wrapping_add(*id))
    }
}
