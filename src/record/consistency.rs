//! What the lines of one run must have in common. The reader holds every record to it.

use super::{IdSet, Line, PointRecord, Verdict, id_hash};
use crate::gemm::Level;
use std::collections::HashMap;

/// Far above any plan, and low enough that the targets' counts can be added up.
const MAX_PLANNED: u64 = 1 << 40;

#[derive(Debug, thiserror::Error)]
pub enum Inconsistency {
    #[error("a second run begins here; give each in a file of its own, and join them with `gemm-cts merge`")]
    SecondRun,
    #[error("the run has ended, and this line follows its end")]
    AfterEnd,
    #[error("the target `{0}` is described twice")]
    RepeatedTarget(String),
    #[error("no earlier line describes the target `{0}`")]
    UnknownTarget(String),
    #[error("`planned` passes the limit of {MAX_PLANNED}")]
    HugePlan,
    #[error("the target `{target}` has more points than were planned for it, {planned}")]
    TooManyPoints { target: String, planned: u64 },
    #[error("the point {id} is recorded more than once for the target `{target}`")]
    RepeatedPoint { target: String, id: String },
    #[error("the point {id} is not of its case, {case}")]
    OtherCase { id: String, case: String },
    #[error("the point {id} has the verdict `{verdict}`, but {conflict}")]
    Verdict { id: String, verdict: Verdict, conflict: &'static str },
}

/// Follows the lines of one record, in order.
#[derive(Default)]
pub(super) struct Consistency {
    /// `None` until the header has been seen.
    strict: Option<bool>,
    ended: bool,
    targets: HashMap<String, Progress>,
}

struct Progress {
    planned: u64,
    recorded: u64,
    ids: IdSet,
}

impl Consistency {
    pub fn has_begun(&self) -> bool {
        self.strict.is_some()
    }

    pub fn has_ended(&self) -> bool {
        self.ended
    }

    pub fn admit(&mut self, line: &Line) -> Result<(), Inconsistency> {
        match line {
            Line::Run(_) if self.has_begun() => return Err(Inconsistency::SecondRun),
            _ if self.ended => return Err(Inconsistency::AfterEnd),
            Line::Run(header) => self.strict = Some(header.strict),
            Line::Target(target) if target.planned > MAX_PLANNED => return Err(Inconsistency::HugePlan),
            Line::Target(target) => {
                let progress = Progress { planned: target.planned, recorded: 0, ids: IdSet::new() };
                if self.targets.insert(target.name.clone(), progress).is_some() {
                    return Err(Inconsistency::RepeatedTarget(target.name.clone()));
                }
            }
            Line::Part(part) => _ = self.progress(&part.target)?,
            Line::Point(point) => self.admit_point(point)?,
            Line::End(_) => self.ended = true,
            Line::Comparison(_) | Line::Problem(_) => {}
        }
        Ok(())
    }

    fn progress(&mut self, target: &str) -> Result<&mut Progress, Inconsistency> {
        self.targets.get_mut(target).ok_or_else(|| Inconsistency::UnknownTarget(target.into()))
    }

    fn admit_point(&mut self, point: &PointRecord) -> Result<(), Inconsistency> {
        let (id, target) = (|| point.id.clone(), || point.target.to_string());
        if !point.id.strip_prefix(&*point.case).is_some_and(|rest| rest.starts_with('/')) {
            return Err(Inconsistency::OtherCase { id: id(), case: point.case.to_string() });
        }
        if let Some(conflict) = conflict(point, self.strict == Some(true)) {
            return Err(Inconsistency::Verdict { id: id(), verdict: point.verdict, conflict });
        }
        let Progress { planned, recorded, ids } = self.progress(&point.target)?;
        if recorded == planned {
            return Err(Inconsistency::TooManyPoints { target: target(), planned: *planned });
        }
        if !ids.insert(id_hash(&point.id)) {
            return Err(Inconsistency::RepeatedPoint { target: target(), id: id() });
        }
        *recorded += 1;
        // The count refuses any further point, so a fleet's record needs the ids of only a few targets at a time.
        if recorded == planned {
            *ids = IdSet::new();
        }
        Ok(())
    }
}

/// What in a point's line contradicts its verdict. A `should` may fail any run, as a soak's rare flips do.
fn conflict(point: &PointRecord, strict: bool) -> Option<&'static str> {
    let breaks_must = || point.clauses().any(|clause| clause.level() == Level::Must);
    Some(match point.verdict {
        Verdict::Pass | Verdict::Skip if point.clauses().next().is_some() => "it breaks a clause",
        Verdict::Warn | Verdict::Fail | Verdict::Known if point.clause.is_none() => "it names no clause",
        Verdict::Warn | Verdict::Fixed if breaks_must() => "it breaks a `must`",
        Verdict::Warn if strict => "the run is strict",
        verdict if verdict != Verdict::Skip && point.skip.is_some() => "it has a kind of skip",
        _ => return None,
    })
}
