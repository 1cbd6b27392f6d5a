//! How points counted by verdict are shown.

use crate::gemm::Named;
use crate::record::{Counts, SkipKind, Verdict};
use crate::report::html::parts::{Tone, number};
use maud::{Markup, html};

/// The most severe first.
pub const VERDICTS: [Verdict; Verdict::ALL.len()] =
    [Verdict::Fail, Verdict::Fixed, Verdict::Known, Verdict::Warn, Verdict::Pass, Verdict::Skip];

pub fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Fail | Verdict::Fixed => Tone::Bad,
        Verdict::Known | Verdict::Warn => Tone::Caution,
        Verdict::Pass => Tone::Good,
        Verdict::Skip => Tone::Neutral,
    }
}

/// The verdicts that some point has, the most severe first.
pub fn present(counts: Counts) -> impl Iterator<Item = Verdict> {
    VERDICTS.into_iter().filter(move |&verdict| counts[verdict] > 0)
}

pub fn worst(counts: Counts) -> Tone {
    match present(counts).next().map_or(Tone::Neutral, tone) {
        Tone::Bad => Tone::Bad,
        _ if counts[SkipKind::NoResources] > 0 => Tone::Unknown,
        other => other,
    }
}

/// A cell of a matrix: the most severe verdict, then the others.
pub fn cell(counts: Counts) -> Markup {
    let words = |verdict| {
        let kinds = if verdict == Verdict::Skip { counts.skips_by_kind() } else { String::new() };
        format!("{}\u{a0}{verdict}{kinds}", number(counts[verdict]))
    };
    let words: Vec<_> = present(counts).map(words).collect();
    html! {
        td class=(worst(counts).class()) {
            @if let Some((first, others)) = words.split_first() {
                (worst(counts).badge(first))
                @if !others.is_empty() { " " small { (others.join(", ")) } }
            } @else {
                span.muted { "not run" }
            }
        }
    }
}
