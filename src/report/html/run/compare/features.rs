//! What each library has, and how it computes.

use super::library::{Library, ProbedArithmetic, measured};
use crate::analysis::numerics::Support;
use crate::report::html::page::Section;
use crate::report::html::parts::{Text, Tone, bounded, table};
use maud::html;
use std::collections::BTreeSet;

const MAX_LIBRARIES: usize = 32;

pub fn features(libraries: &[Library]) -> Option<Section> {
    let (libraries, all) = measured(libraries);
    let names: BTreeSet<_> = all.iter().flat_map(|own| own.features.keys()).collect();
    let cell = |support: Option<&Support>| match support {
        Some(Support::Native) => (Tone::Good, "native"),
        Some(Support::Loop) => (Tone::Caution, "only through a loop"),
        Some(Support::Absent) => (Tone::Neutral, "no"),
        Some(Support::Fails) => (Tone::Bad, "fails"),
        None => (Tone::Unknown, "not tried"),
    };
    let draw = |shown: &[&Library]| {
        html! {
            div.scroll { table.matrix {
                thead { tr { th scope="col" { "Feature" } @for library in shown { th scope="col" { (Text(&library.label)) } } } }
                tbody { @for name in &names { tr.row {
                    th scope="row" { (Text(&name.replace('-', " "))) }
                    @for (tone, words) in all[..shown.len()].iter().map(|own| cell(own.features.get(*name))) { td class=(tone.class()) { (tone.badge(words)) } }
                } } }
            } }
        }
    };
    let note = "As far as the library's profile knows its entry points. A loop is one plain call for each matrix.";
    (!names.is_empty()).then(|| Section {
        id: "features",
        title: "Features",
        note,
        body: bounded(&libraries, MAX_LIBRARIES, "target", draw),
    })
}

pub fn arithmetic(libraries: &[Library]) -> Section {
    let row = |library: &Library| {
        let mut alike = Vec::<(String, &String, bool)>::new();
        for ProbedArithmetic { type_name, description, is_weak } in &library.arithmetic {
            match alike.iter_mut().find(|(_, known, _)| *known == description) {
                Some((names, ..)) => *names += &format!(", {type_name}"),
                None => alike.push((type_name.clone(), description, *is_weak)),
            }
        }
        html! { tr.row.attention[alike.iter().any(|each| each.2)] {
            th scope="row" { (Text(&library.label)) }
            td {
                @for (names, words, is_weak) in &alike { div.wraps {
                    b { (Text(names)) } ": " @if *is_weak { (Tone::Caution.badge(words)) } @else { (Text(words)) }
                } }
                @if alike.is_empty() { span.muted { "Not measured. Give a bundle, or write " code { "gemm-cts probe --json" } " to probe.json in the run's folder." } }
            }
        } }
    };
    let draw =
        |shown: &[Library]| table(&["Library", "Arithmetic"], html! { @for library in shown { (row(library)) } });
    let note = "What the probe measured: the weakest that any entry point, algorithm or shape showed.";
    Section {
        id: "arithmetic",
        title: "Measured arithmetic",
        note,
        body: bounded(libraries, MAX_LIBRARIES, "row", draw),
    }
}
