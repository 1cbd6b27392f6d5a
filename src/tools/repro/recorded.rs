//! Finds the failure that an id means in a recorded run.

use super::fault::Fault;
use crate::record::{Breach, Header, Line, PointRecord, ReadError, TargetRecord, Verdict, read_run};
use crate::suite;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum FindError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("the run has no target `{vendor}`; it has {}", targets.join(", "))]
    NoTarget { vendor: String, targets: Vec<String> },
    #[error("no id in {} holds `{id}`", run.display())]
    NoId { run: PathBuf, id: String },
    #[error("there is nothing to reproduce: the verdict on {id} is `{verdict}`")]
    DidNotFail { id: String, verdict: Verdict },
    #[error("there is nothing to reproduce: none of the {matches} points that match `{id}` failed")]
    NoneFailed { id: String, matches: u64 },
    #[error("the run did not record the case of {0}")]
    NoCase(String),
    #[error("the run's case for {0} is not valid: {1}")]
    InvalidCase(String, suite::DescriptionError),
}

pub struct Recorded {
    pub header: Header,
    pub target: TargetRecord,
    pub id: String,
    pub fault: Fault,
}

impl Recorded {
    /// The first point that broke a clause, of those with this id or else of those whose id holds it.
    pub fn find(run: &Path, id: &str, vendor: Option<&str>) -> Result<Self, FindError> {
        let is_wanted = |target: &TargetRecord| {
            let names = [&target.name, &target.vendor, &target.profile];
            vendor.is_none_or(|vendor| names.iter().any(|name| name.eq_ignore_ascii_case(vendor)))
        };
        let (mut header, mut targets) = (Header::default(), Vec::<TargetRecord>::new());
        let (mut best, mut matches) = (None::<Box<PointRecord>>, 0_u64);
        let rank = |point: &PointRecord| (point.id == id, point.clause.is_some());
        read_run(run, |line| match line {
            Line::Run(read) => header = *read,
            Line::Target(target) => targets.push(*target),
            Line::Point(point)
                if point.id.contains(id)
                    && targets.iter().any(|target| target.name == *point.target && is_wanted(target)) =>
            {
                matches += 1;
                if best.as_ref().is_none_or(|best| rank(&point) > rank(best)) {
                    best = Some(point);
                }
            }
            _ => {}
        })?;

        if let Some(vendor) = vendor.filter(|_| !targets.iter().any(is_wanted)) {
            let targets = targets.into_iter().map(|target| target.name).collect();
            return Err(FindError::NoTarget { vendor: vendor.into(), targets });
        }
        let record = best.ok_or_else(|| FindError::NoId { run: run.into(), id: id.into() })?;
        let Some(clause) = record.clause else {
            return Err(match matches == 1 || record.id == id {
                true => FindError::DidNotFail { id: record.id, verdict: record.verdict },
                false => FindError::NoneFailed { id: id.into(), matches },
            });
        };
        let keys = record.point.as_ref().ok_or_else(|| FindError::NoCase(record.id.clone()))?;
        let point = suite::from_description(keys).map_err(|error| FindError::InvalidCase(record.id.clone(), error))?;
        let breach = Breach { clause, message: record.reason.clone().unwrap_or_default() };
        let fault = Fault { point, entry: record.entry().into(), breach, seed: header.seed };
        let target = targets.into_iter().find(|target| target.name == *record.target).expect("the point has a target");
        Ok(Self { header, target, id: record.id, fault })
    }
}
