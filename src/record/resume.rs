//! For `--resume`: what a run had recorded before it stopped, and whether this run may continue it.

use super::file::read_with_offsets;
use super::{Ending, Header, IdSet, Line, ReadError, RunProblem, Summary, TargetRecord, id_hash};
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

/// Why the run in a folder cannot be resumed.
#[derive(Debug, thiserror::Error)]
pub enum ResumeError {
    #[error("it is a merged run; resume the runs that it was made from, and merge again")]
    Merged,
    #[error("it has a different plan: there {0}")]
    Plan(String),
    #[error("it was judged with different expectations; give the same --expect files and --accept-known as before")]
    Expectations,
    #[error("it tested a different library or device: there {0}")]
    Stack(String),
    #[error("it tested a different library or device: {0} is not among those here")]
    Absent(String),
    #[error("it had more devices: {0}")]
    FewerDevices(String),
    #[error(
        "it has finished, and was started with another --vendor, --require-* or --max-declined, which would change its verdict"
    )]
    Demands,
}

#[derive(Default)]
pub struct ResumedRun {
    /// Without the problems and the ending, which the resumed run finds anew.
    pub summary: Summary,
    pub problems: Vec<RunProblem>,
    pub ending: Option<Ending>,
    /// By target.
    pub done: HashMap<Arc<str>, IdSet>,
}

impl ResumedRun {
    /// Also returns the length in bytes of the lines to keep, without the last one's newline.
    pub(super) fn read(file: &Path) -> Result<(Self, u64), ReadError> {
        let (mut earlier, mut length) = (Self::default(), 0);
        read_with_offsets(file, |line, bytes| match line {
            Line::Problem(problem) => earlier.problems.push(problem),
            Line::End(ending) => earlier.ending = Some(ending),
            line => {
                if let Line::Point(point) = &line {
                    earlier.done.entry(point.target.clone()).or_default().insert(id_hash(&point.id));
                }
                earlier.summary.add(line);
                length = bytes.end;
            }
        })?;
        Ok((earlier, length))
    }

    /// Whether it ended with every planned point recorded.
    pub fn is_finished(&self) -> bool {
        self.ending.is_some() && self.summary.counts(None).total() >= self.summary.planned()
    }

    /// Gives each target the name under which it was recorded, or says why this is not the same run.
    /// `excused`: this run will report that something it was asked for is absent.
    pub fn admit(
        &self,
        header: &Header,
        mut targets: Vec<&mut TargetRecord>,
        excused: bool,
    ) -> Result<(), ResumeError> {
        let recorded = &self.summary.header;
        let shard = |run: &Header| run.shard.map_or("none".into(), |shard| shard.to_string());
        if !recorded.merged.is_empty() {
            return Err(ResumeError::Merged);
        } else if let Some(difference) = recorded.difference(header) {
            return Err(ResumeError::Plan(difference));
        } else if recorded.shard != header.shard {
            return Err(ResumeError::Plan(format!("--shard is {}, not {}", shard(recorded), shard(header))));
        } else if recorded.expectations != header.expectations {
            return Err(ResumeError::Expectations);
        }

        let mut alike = self.summary.targets.iter().flat_map(|old| targets.iter().map(move |new| (old, new)));
        let lost = alike.find_map(|(old, new)| new.lost_devices(old).filter(|_| old.vendor == new.vendor));

        // A card that is here again gets its own points. Any other of its model will do for the rest.
        let mut unmatched: Vec<_> = self.summary.targets.iter().collect();
        for same_card in [true, false] {
            unmatched.retain(|old| {
                let uuid = self.summary.card(&old.name).and_then(|card| card.uuid.as_ref());
                let fits = |new: &&mut TargetRecord| {
                    old.stack() == new.stack() && (!same_card || new.device.as_ref().map(|new| &new.uuid) == uuid)
                };
                let found = targets.iter().position(fits);
                found.map(|place| targets.remove(place).name.clone_from(&old.name)).is_none()
            });
        }
        for old in unmatched {
            match targets
                .iter()
                .find(|new| new.vendor == old.vendor)
                .and_then(|new| old.stack().difference(new.stack()))
            {
                Some(difference) => return Err(ResumeError::Stack(difference)),
                None if excused => {}
                None => return Err(ResumeError::Absent(old.name.clone())),
            }
        }
        if let Some(lost) = lost {
            return Err(ResumeError::FewerDevices(lost));
        }
        // The problems are found anew, so other demands could make one vanish from a finished run, or add one to it.
        let demands_differ = recorded.demands.is_some() && recorded.demands != header.demands;
        if self.is_finished() && demands_differ && (excused || !self.problems.is_empty()) {
            return Err(ResumeError::Demands);
        }
        let mut taken: HashSet<_> = self.summary.targets.iter().map(|old| old.name.clone()).collect();
        for new in targets {
            new.number_from(0, |name| taken.contains(name));
            taken.insert(new.name.clone());
        }
        Ok(())
    }
}
