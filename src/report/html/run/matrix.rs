//! Verdicts by suite and by type, with a column for each target.

use super::columns::{Column, matrix};
use super::counts::{cell, worst};
use super::totals::TargetTotals;
use crate::record::Counts;
use crate::report::html::page::Section;
use crate::report::html::parts::{Text, bounded, number, table};
use maud::{Markup, html};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

const MAX_ROWS: usize = 150;
const MAX_REASONS: usize = 20;

pub fn suites(columns: &[Column]) -> Option<Section> {
    let targets = || columns.iter().flat_map(|column| &column.members);
    // A suite that an interrupted run never reached still has its row.
    let unreached = targets().filter(|target| target.missing() > 0).flat_map(|it| &it.run.summary.header.suites);
    let names = targets().flat_map(|target| target.totals.suites.keys()).chain(unreached.map(|suite| &suite.name));
    let body = verdicts("Suite", names.collect(), columns, |totals, name| totals.suites.get(name).copied())?;
    Some(Section { id: "suites", title: "Suites", note: "", body })
}

pub fn support(columns: &[Column]) -> Option<Section> {
    let names = columns.iter().flat_map(Column::totals).flat_map(|totals| totals.types.keys());
    let of_type = |totals: &TargetTotals, name: &str| Some(totals.types.get(name)?.values().copied().sum());
    let by_type = verdicts("Type", names.collect(), columns, of_type)?;
    Some(Section {
        id: "support",
        title: "Support",
        note: "What these suites asked for, not all that a library offers. A skipped point was not tested.",
        body: html! { (by_type) @for column in columns { (entries(column)) } },
    })
}

fn verdicts(
    corner: &str,
    names: BTreeSet<&String>,
    columns: &[Column],
    counts: impl Fn(&TargetTotals, &str) -> Option<Counts>,
) -> Option<Markup> {
    let cells = |name: &str| -> Vec<Counts> {
        columns.iter().map(|column| column.totals().filter_map(|totals| counts(totals, name)).sum()).collect()
    };
    let mut rows: Vec<_> = names.into_iter().map(|name| (name, cells(name))).collect();
    let worst = |cells: &[Counts]| worst(cells.iter().copied().sum());
    rows.sort_by_cached_key(|(_, cells)| worst(cells) as u8);
    let draw = |rows: &[(&String, Vec<Counts>)]| {
        let rows = html! {
            @for (name, cells) in rows {
                tr.row.attention[worst(cells).needs_attention()] {
                    th scope="row" { (Text(name)) }
                    @for counts in cells { (cell(*counts)) }
                }
            }
        };
        matrix(corner, columns, rows)
    };
    (!rows.is_empty()).then(|| bounded(&rows, MAX_ROWS, &corner.to_lowercase(), draw))
}

/// The types of each entry point, and the reasons for skips.
fn entries(column: &Column) -> Markup {
    let mut entries = BTreeMap::<&str, BTreeMap<&str, Counts>>::new();
    let mut reasons = BTreeMap::<&str, u64>::new();
    for totals in column.totals() {
        for (types, by_entry) in &totals.types {
            for (entry, counts) in by_entry {
                let sum = entries.entry(entry).or_default().entry(types).or_default();
                *sum = [*sum, *counts].into_iter().sum();
            }
        }
        totals.skip_reasons.iter().for_each(|(reason, count)| *reasons.entry(reason).or_default() += count);
    }
    let (entries, mut reasons) = (Vec::from_iter(entries), Vec::from_iter(reasons));
    reasons.sort_by_key(|&(_, count)| Reverse(count));
    html! {
        details {
            summary {
                b { (Text(&column.label)) } " by entry point"
                @if !reasons.is_empty() { ", and why points were skipped" }
            }
            (bounded(&entries, MAX_ROWS, "entry point", |entries| table(&["Entry point", "Types"], html! {
                @for (entry, types) in entries {
                    tr.row.attention[types.values().any(|&counts| worst(counts).needs_attention())] {
                        th scope="row" { code { (Text(entry)) } }
                        td.types { (bounded(&Vec::from_iter(types), MAX_ROWS, "type", |types| html! {
                            @for (name, counts) in types { (worst(**counts).badge(name)) " " }
                        })) }
                    }
                }
            })))
            @if !reasons.is_empty() {
                (bounded(&reasons, MAX_REASONS, "reason", |reasons| table(&["Skipped because", ">Points"], html! {
                    @for (reason, count) in reasons {
                        tr.row { th scope="row" { (Text(reason)) } td.number { (number(*count)) } }
                    }
                })))
            }
        }
    }
}
