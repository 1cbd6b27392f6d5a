//! Reads the two runs again, and gives each full record together with what the comparison found for it.

use super::classify::{PointFinding, Remark, error_growth};
use super::compact::{CompactPoint, CompactRun};
use super::matching::PairFindings;
use super::severity::{Worsening, extents};
use super::{Class, Classes, Diff, noise};
use crate::gemm::Clause;
use crate::record::{Line, PointRecord, ReadError, read_run, rerun_command};
use crate::text::duration;

pub struct ComparedRuns {
    pub old: CompactRun,
    pub new: CompactRun,
    /// For each comparison.
    pub findings: Vec<PairFindings>,
}

/// A point that is in some class. One that is lost or missing is the old run's, and any other the new run's.
pub struct ChangedPoint<'a> {
    /// An index in [`Diff::comparisons`].
    pub comparison: usize,
    pub classes: Classes,
    pub point: &'a PointRecord,
    pub(super) diff: &'a Diff,
    pub(super) is_old: bool,
    pub(super) finding: PointFinding,
    pub(super) place: u32,
}

impl Diff {
    /// Reads the runs again.
    pub fn for_each_changed(&self, mut visit: impl FnMut(ChangedPoint)) -> Result<(), ReadError> {
        if self.classes().is_empty() {
            return Ok(());
        }
        self.for_each_point(&mut |point| {
            if !point.classes.is_empty() {
                visit(point);
            }
        })
    }

    /// Also gives the points in no class: all of the new run's, and the old run's if any is lost.
    pub(super) fn for_each_point(&self, visit: &mut dyn FnMut(ChangedPoint)) -> Result<(), ReadError> {
        let compared = &self.compared;
        for (is_old, run, compact_run) in [(false, &self.new, &compared.new), (true, &self.old, &compared.old)] {
            let own = compared.findings.iter().map(|findings| if is_old { &findings.old } else { &findings.new });
            let mut pending: Vec<_> = own.map(|own| own.iter().peekable()).collect();
            if pending.iter_mut().all(|own| own.peek().is_none()) {
                continue;
            }
            let mut places = 0..;
            read_run(&run.path, |line| {
                let Line::Point(point) = line else { return };
                let place: u32 = places.next().unwrap_or(u32::MAX);
                // A run that is still being written has grown since.
                let Some(compact) =
                    compact_run.points.get(place as usize).filter(|own| own.stem == CompactPoint::stem_of(&point))
                else {
                    return;
                };
                for (comparison, own) in pending.iter_mut().enumerate() {
                    let is_kept = || {
                        let targets = &self.comparisons[comparison].old_targets;
                        is_old && compact.ran() && targets.iter().any(|name| **name == *point.target)
                    };
                    let finding = match own.next_if(|(next, _)| *next == place) {
                        Some((_, finding)) => *finding,
                        None if is_kept() => PointFinding {
                            tried: [Class::SupportLost, Class::Missing].into_iter().collect(),
                            ..PointFinding::default()
                        },
                        None => continue,
                    };
                    let classes = finding.classes;
                    visit(ChangedPoint { comparison, classes, point: &point, diff: self, is_old, finding, place });
                }
            })?;
        }
        Ok(())
    }
}

impl ChangedPoint<'_> {
    /// Its own compact form, and its counterpart's with the run that holds it.
    pub(super) fn with_counterpart(&self) -> (&CompactPoint, Option<(&CompactPoint, &CompactRun)>) {
        let compared = &self.diff.compared;
        let (own, other) = if self.is_old { (&compared.old, &compared.new) } else { (&compared.new, &compared.old) };
        (&own.points[self.place as usize], self.finding.counterpart.map(|place| (&other.points[place as usize], other)))
    }

    /// The clause that it breaks, or that it broke if it is fixed.
    pub fn clause(&self, class: Class) -> Option<Clause> {
        use Class::{FailingWorse, Fixed, NewlyFailing, NewlyWarning, StillFailing};
        self.finding
            .clause
            .filter(|_| matches!(class, NewlyFailing | FailingWorse | NewlyWarning | StillFailing | Fixed))
    }

    pub fn remark(&self, class: Class) -> Option<&'static str> {
        use Class::{FailingWorse, Missing, NewlyFailing, NotComparable, SupportLost};
        let applies = matches!(class, NewlyFailing | FailingWorse | NotComparable | SupportLost | Missing);
        let is_tuned = self.point.first_choice_passed && self.clause(class).is_some() && class != Class::Fixed;
        let remark = self.finding.remark.filter(|_| applies).map(|remark| remark.text());
        remark.or(is_tuned.then_some("not in the library's first choice of algorithm"))
    }

    /// The point in the old run and in the new, if it belongs to the new run and has a counterpart.
    fn old_and_new(&self) -> Option<[&CompactPoint; 2]> {
        let (new, old) = self.with_counterpart();
        old.filter(|_| !self.is_old).map(|(old, _)| [old, new])
    }

    /// Old and new, if both are finite.
    pub fn errors(&self) -> Option<[f32; 2]> {
        Some(self.old_and_new()?.map(|point| point.error)).filter(|both| both.iter().all(|error| error.is_finite()))
    }

    /// The old and the new median, in microseconds.
    pub fn times(&self) -> Option<[f64; 2]> {
        let [old, new] = self.old_and_new()?;
        Some([old.timing()?.median, new.timing()?.median])
    }

    /// How far it moved, for ranking the points of one class.
    pub(super) fn distance(&self, class: Class) -> f64 {
        let (new, Some((old, _))) = self.with_counterpart() else { return 0.0 };
        match (class, old.timing().zip(new.timing())) {
            (Class::ErrorGrew, _) => error_growth(old, new),
            (Class::Slower | Class::Faster, Some((old, new))) => {
                (new.median - old.median).abs() * self.point.calls.unwrap_or(1) as f64
            }
            _ => 0.0,
        }
    }

    /// What happened to it, in words. There may be nothing to add to the class.
    pub fn detail(&self, class: Class) -> String {
        let (own, other) = self.with_counterpart();
        let mut lines = Vec::new();
        match (class, other) {
            (Class::OddCard | Class::NoLongerRepeatable, _) if self.finding.dissents => {
                lines.push("its output is within tolerance, but its bits differ from those of other cards".into());
            }
            (
                Class::NewlyFailing
                | Class::FailingWorse
                | Class::StillFailing
                | Class::NewlyWarning
                | Class::NoLongerRepeatable,
                _,
            ) => {
                lines.extend(self.point.reason.iter().chain(&self.point.expectation).cloned());
                lines.extend(self.point.culprit_kernel_list().map(|kernels| format!("kernel: {kernels}")));
                let before =
                    other.and_then(|(old, _)| old.clauses.worst()).filter(|old| Some(*old) != self.point.clause);
                lines.extend(before.map(|clause| format!("it broke `{clause}` before")));
                lines.extend(other.and_then(|(old, _)| match self.finding.remark? {
                    Remark::Worse(Worsening::MoreElements) => {
                        let (unit, [before, now]) = extents(old, own);
                        Some(format!("{unit}: {before} → {now}"))
                    }
                    Remark::Worse(Worsening::LargerError) => Some(errors(old, own)),
                    _ => None,
                }));
            }
            (Class::SupportLost, Some((new, run))) => {
                lines.push(format!("skipped now: {}", run.string(new.algorithm_or_reason)))
            }
            (Class::SupportGained, Some((old, run))) if !old.ran() => {
                lines.push(format!("skipped before: {}", run.string(old.algorithm_or_reason)));
            }
            (Class::AlgorithmChanged, Some((old, run))) => {
                lines.push(format!(
                    "{} → {}",
                    run.string(old.algorithm_or_reason),
                    self.diff.compared.new.string(own.algorithm_or_reason)
                ));
            }
            (Class::KernelChanged, Some((old, run))) => {
                lines.push(format!("{} → {}", run.string(old.kernels), self.diff.compared.new.string(own.kernels)));
            }
            (Class::ErrorGrew | Class::BitsChanged, Some((old, _))) if !own.error.is_nan() => {
                lines.push(errors(old, own));
            }
            (Class::Slower | Class::Faster, Some((old, _))) => {
                lines.extend(old.timing().zip(own.timing()).map(|(old, new)| {
                    format!("{} → {} ({:.2}×)", duration(old.median), duration(new.median), noise::ratio(old, new))
                }));
            }
            _ => {}
        }
        if let Some((old, run)) = other.filter(|(old, _)| !self.is_old && old.ran()) {
            let entry = Some(run.string(old.entry)).filter(|entry| *entry != self.point.entry());
            lines.extend(entry.map(|entry| format!("the old run made the call through {entry}")));
        }
        lines.join("\n")
    }

    /// The command that reruns it on the stack of the run that it belongs to.
    pub fn rerun(&self) -> String {
        rerun_command(if self.is_old { &self.diff.old.summary } else { &self.diff.new.summary }, self.point)
    }
}

fn errors(old: &CompactPoint, new: &CompactPoint) -> String {
    let [old, new] = [old, new].map(|point| match point.error.max(0.0) {
        f32::INFINITY => "unbounded".into(),
        error => format!("{error:.1e}"),
    });
    format!("error {old} → {new}")
}
