//! The wording that the terminal and JUnit share.

use crate::gemm::Named;
use crate::record::{Counts, PointRecord, SkipKind, Summary, Trial, Verdict, rerun_command};
use std::fmt::Write;

/// One point that did not simply pass, in a few lines.
pub fn explain(summary: &Summary, point: &PointRecord) -> String {
    let mut text = point.id.clone();
    let clause = point.clause.map(|clause| format!("{clause}: ")).unwrap_or_default();
    let lines = [
        (clause.as_str(), &point.reason),
        ("kernel: ", &point.culprit_kernel_list()),
        ("known fault: ", &point.known_fault),
        ("", &point.expectation),
        ("it printed: ", &point.output),
    ];
    for (label, value) in lines.into_iter().filter_map(|(label, value)| Some((label, value.as_ref()?))) {
        let _ = write!(text, "\n  {label}{}", value.replace('\n', "\n  "));
    }
    text + "\n  rerun: " + &rerun_command(summary, point)
}

/// A trial's counts, and up to `most` of the points that fail it.
pub fn findings(summary: &Summary, trial: &Trial, most: usize) -> String {
    counts_and_points(
        summary,
        trial.counts,
        trial.examples.iter().filter(|point| point.verdict.is_finding()).take(most),
    )
}

pub fn counts_and_points<'a>(
    summary: &Summary,
    counts: Counts,
    examples: impl Iterator<Item = &'a PointRecord>,
) -> String {
    examples.fold(format!("points: {counts}"), |text, point| format!("{text}\n{}", explain(summary, point)))
}

/// The trial's first skip of each kind. The kind that matters most comes last.
pub fn skips(trial: &Trial) -> impl DoubleEndedIterator<Item = (SkipKind, &PointRecord)> {
    let first = |kind| trial.examples.iter().find(|point| point.skip == Some(kind));
    SkipKind::ALL.iter().filter_map(move |&kind| Some((kind, first(kind)?)))
}

/// Why a trial without findings does not count as passed, if it does not.
pub fn why_skipped(trial: &Trial) -> Option<String> {
    let first = |verdict| trial.examples.iter().find(|point| point.verdict == verdict);
    match (first(Verdict::Known), skips(trial).next_back()) {
        (Some(known), _) => Some(format!("known failure: {}", known.expectation.as_deref().unwrap_or_default())),
        (None, Some((_, skipped))) if trial.counts.ran() == 0 => Some(skipped.reason.clone().unwrap_or_default()),
        _ => None,
    }
}
