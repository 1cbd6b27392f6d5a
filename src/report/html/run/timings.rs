//! What `bench` measured, with the targets side by side.

use super::columns::{Column, matrix};
use super::totals::Timed;
use crate::report::html::page::Section;
use crate::report::html::parts::{Text, bounded, counted, figure};
use crate::text::duration;
use maud::{Markup, html};
use std::collections::HashMap;

const MAX_POINTS: usize = 200;

pub fn timings(columns: &[Column]) -> Option<Section> {
    let mut weights = HashMap::<&str, f64>::new();
    for (point, timed) in columns.iter().flat_map(Column::totals).flat_map(|totals| &totals.timings) {
        let weight = weights.entry(point).or_default();
        *weight = weight.max(timed.timing.median * timed.calls.unwrap_or(1) as f64);
    }
    let mut points = Vec::from_iter(weights);
    points.sort_unstable_by(|left, right| right.1.total_cmp(&left.1).then(left.0.cmp(right.0)));
    (!points.is_empty()).then(|| Section {
        id: "timings",
        title: "Timings",
        note: "The median time of one call through the fastest entry point, ± half the distance between the \
               quartiles. First come the points that take the most time, over all of a workload's calls.",
        body: bounded(&points, MAX_POINTS, "timed point", |points| {
            matrix("Point", columns, html! { @for (point, _) in points { (row(point, columns)) } })
        }),
    })
}

fn row(point: &str, columns: &[Column]) -> Markup {
    let of_column = |column| {
        let mut all: Vec<&Timed> = Column::totals(column).filter_map(|totals| totals.timings.get(point)).collect();
        all.sort_by(|left, right| left.timing.median.total_cmp(&right.timing.median));
        all
    };
    let cells: Vec<_> = columns.iter().map(of_column).collect();
    let any = cells.iter().flatten().next();
    html! {
        tr.row {
            th.point scope="row" {
                (Text(point))
                small {
                    @if let Some([m, n, k]) = any.and_then(|timed| timed.shape) { (m) "×" (n) "×" (k) }
                    @if let Some(calls) = any.and_then(|timed| timed.calls) { ", " (counted(calls, "call")) }
                }
            }
            @for all in &cells { td { (cell(all)) } }
        }
    }
}

/// Of several targets, the slowest is shown.
fn cell(sorted: &[&Timed]) -> Markup {
    let Some(Timed { entry, timing, .. }) = sorted.last() else { return html! { span.muted { "not timed" } } };
    let spread = 50.0 * (timing.quartiles[1] - timing.quartiles[0]) / timing.median.max(f64::MIN_POSITIVE);
    html! {
        b { (duration(timing.median)) } " ±" (format!("{spread:.1}")) "%, " (figure(timing.tflops)) " TFLOP/s"
        br;
        small {
            (Text(entry))
            @if let [fastest, _, ..] = sorted {
                ", the slowest of " (sorted.len()) "; the fastest takes " (duration(fastest.timing.median))
            }
        }
    }
}
