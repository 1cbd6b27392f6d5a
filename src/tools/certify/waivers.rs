//! What a submitter asks to have waived. A point that did not run and a call that crashed have separate lists.

use super::Refusal;
use super::bundle::{Bundle, BundleFile, BundleFormat};
use super::level::Level;
use crate::gemm::{Clause, Named};
use crate::record::{Expectation, Expectations, PointRecord, SkipKind, TargetRecord};
use crate::yaml::Document;
use jiff::civil::Date;

/// Both lists are written as expectations, and differ only in what `completes` covers.
#[derive(Clone, Default)]
pub struct Waivers<List = Vec<Expectation>> {
    /// From `--waivers`: a point that did not run.
    pub general: List,
    /// From `--crash-waivers`: a call that crashed, hung or returned an error.
    pub crashes: List,
}

impl Waivers<Expectations> {
    /// Those that are meant for the target, and had not expired on the day of the run.
    pub fn read(bundle: &Bundle, format: BundleFormat, target: &TargetRecord, day: Date) -> Result<Self, Refusal> {
        let read = |part: BundleFile| {
            let document = Document::parse(part.name(), bundle.get(part)?);
            let mut all = document.and_then(|document| Expectation::read_all(&document)).map_err(Refusal::because)?;
            all.retain(|waiver| waiver.expires.is_none_or(|last| day <= last));
            Ok(Expectations::for_target(&all, target))
        };
        // The first format had one list for both.
        let crashes = if format == BundleFormat::First { BundleFile::Waivers } else { BundleFile::CrashWaivers };
        Ok(Self { general: read(BundleFile::Waivers)?, crashes: read(crashes)? })
    }

    pub fn of_skip(&self, id: &str) -> Option<&Expectation> {
        find(&self.general, id, Clause::Completes)
    }

    pub fn of_failure(&self, id: &str, clause: Clause) -> Option<&Expectation> {
        let general = find(&self.general, id, clause).filter(|_| clause != Clause::Completes);
        general.or_else(|| find(&self.crashes, id, clause))
    }
}

fn find<'a>(list: &'a Expectations, id: &str, clause: Clause) -> Option<&'a Expectation> {
    list.matching(id).find(|waiver| waiver.clause.contains(&clause))
}

/// A device without sparse mappings must hold all the gaps of a huge leading dimension too. That is no fault of the
/// library's, so where the level allows it, the points that could never fit need no waiver of the submitter's.
pub fn for_dense_memory(level: &Level, points: &[PointRecord], given: &Waivers<Expectations>) -> Option<Expectation> {
    let is_due = |point: &&PointRecord| {
        point.skip == Some(SkipKind::TooLarge)
            && level.may_waive(&point.case, Clause::Completes)
            && given.of_skip(&point.id).is_none()
    };
    let ids: Vec<_> = points.iter().filter(is_due).map(|point| point.id.clone()).collect();
    let reason = "This run had no sparse mappings, and with their gaps the operands are too large to allocate.";
    (!ids.is_empty()).then(|| Expectation {
        reason: reason.into(),
        clause: vec![Clause::Completes],
        ids,
        ..Default::default()
    })
}
