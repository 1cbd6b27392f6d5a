//! Each target's result, and what it was.

use super::columns::Target;
use super::counts::VERDICTS;
use super::totals::RunTotals;
use crate::gemm::Named;
use crate::record::{SkipKind, Verdict};
use crate::report::describe_verification;
use crate::report::html::environment::{run_facts, stack, target_facts};
use crate::report::html::page::Section;
use crate::report::html::parts::{Text, Tone, bounded, counted, facts, number, some_of, table};
use crate::text::duration;
use crate::vendor::Verified;
use maud::{Markup, html};

const MAX_TARGETS: usize = 256;
/// Any more are behind a click, so that a fleet does not push its findings off the screen.
const IN_VIEW: usize = 12;

pub fn results(targets: &[Target]) -> Option<Section> {
    let occurs = |verdict: &Verdict| {
        matches!(verdict, Verdict::Fail | Verdict::Pass) || targets.iter().any(|it| it.totals.all[*verdict] > 0)
    };
    let verdicts: Vec<_> = VERDICTS.into_iter().filter(occurs).filter(|&verdict| verdict != Verdict::Skip).collect();
    let skips: Vec<_> =
        SkipKind::ALL.iter().filter(|&&kind| targets.iter().any(|it| it.totals.all[kind] > 0)).collect();
    let incomplete = targets.iter().any(|target| target.missing() > 0);
    let counts = verdicts.iter().map(|verdict| format!(">{verdict}"));
    let counts: Vec<_> = counts.chain(skips.iter().map(|kind| format!(">skip: {}", kind.words()))).collect();
    let headings: Vec<_> = (["Target", "Result", "Version", "Verification"].into_iter())
        .chain(counts.iter().map(String::as_str))
        .chain(incomplete.then_some(">no result"))
        .collect();
    let row = |target: &Target| {
        let ((tone, result), record) = (target.verdict(), &target.record);
        let counts = verdicts.iter().map(|&verdict| target.totals.all[verdict]);
        let counts = counts.chain(skips.iter().map(|&&kind| target.totals.all[kind]));
        html! {
            tr.row.attention[tone.needs_attention()] {
                th scope="row" { (Text(&target.label)) }
                td { (tone.badge(result)) }
                td { (Text(&stack(record))) }
                td {
                    @if record.verified == Verified::Hardware { span.muted { (describe_verification(record.verified)) } }
                    @else { (Tone::Caution.badge(describe_verification(record.verified))) }
                }
                @for count in counts.chain(incomplete.then(|| target.missing())) {
                    td.number.muted[count == 0] { (number(count)) }
                }
            }
        }
    };
    let rows = |targets: &[Target]| table(&headings, html! { @for target in targets { (row(target)) } });
    let body = bounded(targets, MAX_TARGETS, "target", |shown| in_view(shown, rows));
    (!targets.is_empty()).then_some(Section { id: "targets", title: "Targets", note: "", body })
}

fn in_view<T>(targets: &[T], draw: impl Fn(&[T]) -> Markup) -> Markup {
    let (first, rest) = targets.split_at(targets.len().min(IN_VIEW));
    html! {
        (draw(first))
        @if !rest.is_empty() {
            details {
                summary { (counted(rest.len() as u64, "more target")) ", none worse than those above" }
                div { (draw(rest)) }
            }
        }
    }
}

pub fn environment(runs: &[RunTotals], targets: &[Target]) -> Section {
    let of_run = |run: &RunTotals| {
        let took = run.summary.ending.as_ref().map(|ending| duration(ending.seconds * 1e6));
        html! {
            details open[runs.len() == 1] {
                summary { "Run " b { (Text(&run.path.to_string_lossy())) } }
                dl { (run_facts(&run.summary.header)) (facts([("Took", took)])) }
            }
        }
    };
    let of_target = |target: &Target| {
        let cards: Vec<_> = target.cards().map(|card| card.to_string()).collect();
        let summary = &target.run.summary;
        let kernels = summary.kernels.get(summary.trials_name(&target.record));
        let kernels = kernels.map(|kernels| counted(kernels.len() as u64, "distinct kernel"));
        html! {
            details.row.attention[target.verdict().0.needs_attention()] open[targets.len() <= 2] {
                summary { b { (Text(&target.label)) } " " (Text(&stack(&target.record))) }
                dl { (facts([("Ran on", Some(some_of(&cards, 8))), ("Checked", kernels)])) (target_facts(&target.record)) }
            }
        }
    };
    let body = html! {
        (bounded(runs, MAX_TARGETS, "run", |runs| html! { @for run in runs { (of_run(run)) } }))
        (bounded(targets, MAX_TARGETS, "target", |shown| {
            in_view(shown, |targets| html! { @for target in targets { (of_target(target)) } })
        }))
    };
    Section { id: "environment", title: "Environment", note: "", body }
}
