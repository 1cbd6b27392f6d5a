//! Each library's error and bias against the true value as k grows, on one scale for all.

use super::glance::factor;
use super::library::{Library, by_accuracy, measured};
use crate::analysis::numerics::{Measured, Measurements, types};
use crate::gemm::{DataKind, Signature};
use crate::report::html::chart::{Axis, Chart, Curve, legend};
use crate::report::html::page::Section;
use crate::report::html::parts::{Text, bounded};
use crate::report::html::run::accuracy::k_axis;
use maud::{Markup, html};
use std::collections::BTreeMap;

const MAX_LIBRARIES: usize = 4 * Chart::MAX_SERIES;
const CHARTS: [(&str, DataKind, bool); 4] = [
    ("Error on uniform data", DataKind::Real, false),
    ("Error on heavy-tailed data", DataKind::HeavyTailed, false),
    ("Error on same-sign data", DataKind::Positive, false),
    ("Size of the bias on same-sign data", DataKind::Positive, true),
];

pub fn errors(libraries: &[Library]) -> Option<Section> {
    let (libraries, all) = measured(libraries);
    let longest = all.iter().flat_map(|own| own.points.values()).map(|point| point.shape[2]).max()?;
    let x = k_axis(longest.max(1).ilog2());
    let draw = |shown: &[&Library]| {
        html! {
            @for (place, signature) in types(&all).into_iter().enumerate() {
                details open[place == 0] {
                    summary { (signature) " " small { (Text(&ranking(signature, shown, &all))) } }
                    @for (libraries, own) in shown.chunks(Chart::MAX_SERIES).zip(all.chunks(Chart::MAX_SERIES)) {
                        (legend(libraries.iter().map(|library| library.label.as_str())))
                        (charts(signature, own, &all, &x))
                    }
                }
            }
        }
    };
    Some(Section {
        id: "errors",
        title: "Error against the true value",
        note: "The norm of an output's errors over that of its true values, by k. Lower is better. The bias is the part of the error \
               that makes all results too large or too small. It does not average out over many products.",
        body: bounded(&libraries, MAX_LIBRARIES, "target", draw),
    })
}

/// The best first, each with its error as a multiple of the least.
fn ranking(signature: Signature, libraries: &[&Library], all: &[&Measurements]) -> String {
    let ranked = by_accuracy(libraries, signature, all);
    ranked.iter().map(|(times, label)| format!("{label} {}×", factor(*times))).collect::<Vec<_>>().join(", ")
}

fn charts(signature: Signature, shown: &[&Measurements], all: &[&Measurements], x: &Axis) -> Markup {
    let y = &Axis::of_decades(all.iter().flat_map(|own| own.of_type(signature)).map(|(_, point)| point.normwise));
    let series = |data, is_bias: bool| {
        let of_library = |(style, own): (usize, &&Measurements)| {
            let mut worst = BTreeMap::<usize, f64>::new();
            for (_, &Measured { shape: [.., k], normwise, bias, .. }) in
                own.of_type(signature).filter(|(_, point)| point.data == data)
            {
                let known = worst.entry(k).or_default();
                *known = known.max(if is_bias { bias.abs() } else { normwise });
            }
            Curve { style, points: worst.into_iter().map(|(k, value)| [(k as f64).log2(), value.log10()]).collect() }
        };
        shown.iter().enumerate().map(of_library).filter(|series| !series.points.is_empty()).collect()
    };
    html! {
        div.charts { @for (title, data, is_bias) in CHARTS { figure {
            figcaption { b { (title) } }
            (Chart { x, y, series: series(data, is_bias) }.draw(&format!("{signature}: {title}")))
        } } }
    }
}
