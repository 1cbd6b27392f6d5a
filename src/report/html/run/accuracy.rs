//! Rounding error by k: a chart for each type, on a scale that no profile has a say in.

use super::columns::{Column, matrix};
use super::totals::WorstError;
use crate::report::html::chart::{Axis, Chart, Curve, legend};
use crate::report::html::page::Section;
use crate::report::html::parts::{Text, Tone, bounded, counted, figure, number};
use maud::{Markup, html};
use std::collections::BTreeMap;

const MAX_TYPES: usize = 48;

/// For each column, by the base-2 logarithm of k.
type Curves = Vec<BTreeMap<u32, WorstError>>;

pub fn accuracy(columns: &[Column]) -> Option<Section> {
    let mut types = BTreeMap::<&str, Curves>::new();
    for (place, column) in columns.iter().enumerate() {
        for (name, curve) in column.totals().flat_map(|totals| &totals.errors) {
            let merged = &mut types.entry(name).or_insert_with(|| vec![BTreeMap::new(); columns.len()])[place];
            for (&octave, &worst) in curve {
                merged.entry(octave).and_modify(|own| *own = own.merge(worst)).or_insert(worst);
            }
        }
    }
    let longest = types.values().flatten().filter_map(|curve| curve.keys().last()).max()?;
    let x = k_axis(*longest);
    let mut types = Vec::from_iter(types);
    types.sort_by_key(|(_, curves)| !is_beyond(worst(curves)));
    let draw = |types: &[(&str, Curves)]| {
        html! {
            (legend(columns.iter().map(|column| column.label.as_str())))
            div.charts { @for (name, curves) in types { (chart(name, curves, &x)) } }
            details {
                summary { "The worst of each, in figures" }
                (matrix("Type", columns, html! { @for (name, curves) in types { (row(name, curves)) } }))
            }
        }
    };
    Some(Section {
        id: "accuracy",
        title: "Largest error",
        note: "On data that rounds: the largest error of an element over the sum of its terms' magnitudes, by k. Lower is better.",
        body: bounded(&types, MAX_TYPES, "type", draw),
    })
}

fn worst(curves: &[BTreeMap<u32, WorstError>]) -> WorstError {
    curves.iter().flat_map(BTreeMap::values).copied().fold(WorstError::default(), WorstError::merge)
}

fn is_beyond(worst: WorstError) -> bool {
    worst.bound_used > 1.0
}

pub fn k_axis(longest: u32) -> Axis {
    let last = longest.clamp(4, 40);
    let label = |octave: u32| match octave {
        0 => "k = 1".into(),
        1..20 => number(1 << octave),
        _ => format!("2^{octave}"),
    };
    let ticks = (0..=last).step_by(last.div_ceil(4) as usize).map(|octave| (octave.into(), label(octave)));
    Axis { range: [0.0, last.into()], ticks: ticks.collect() }
}

fn chart(name: &str, curves: &Curves, x: &Axis) -> Markup {
    let series = curves.iter().enumerate().filter(|(_, curve)| !curve.is_empty()).map(|(style, curve)| {
        let points = curve.values().map(|worst| [(worst.k.max(1) as f64).log2(), f64::from(worst.error).log10()]);
        Curve { style, points: points.collect() }
    });
    let y = &Axis::of_decades(curves.iter().flat_map(BTreeMap::values).map(|worst| worst.error.into()));
    let worst = worst(curves);
    let words = match is_beyond(worst) {
        true => format!("{} times the bound", figure(worst.bound_used.into())),
        false => format!("at most {}", figure(worst.error.into())),
    };
    html! {
        figure.row.attention[is_beyond(worst)] {
            figcaption {
                b { (Text(name)) } " "
                @if is_beyond(worst) { (Tone::Bad.badge(&words)) } @else { (words) }
            }
            (Chart { x, y, series: series.collect() }.draw(&format!("{name}: {words}")))
        }
    }
}

fn row(name: &str, curves: &Curves) -> Markup {
    html! {
        tr.row.attention[is_beyond(worst(curves))] {
            th scope="row" { (Text(name)) }
            @for own in curves.chunks(1).map(worst) {
                td.bad[is_beyond(own)] {
                    @if own.points == 0 { span.muted { "not measured" } } @else {
                        @let error = format!("{} at k = {}", figure(own.error.into()), number(own.k as u64));
                        @if is_beyond(own) { (Tone::Bad.badge(&error)) } @else { (error) }
                        br;
                        small { (figure(own.bound_used.into())) " of its own bound, in " (counted(own.points, "point")) }
                    }
                }
            }
        }
    }
}
