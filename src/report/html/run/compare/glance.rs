//! The table "At a glance": each library's verdict, error, features and certification levels.

use super::library::{Library, by_accuracy, measured};
use crate::analysis::numerics::{Anomaly, Measurements, Support, types};
use crate::gemm::{ElementType, Signature};
use crate::report::html::page::Section;
use crate::report::html::parts::{Text, Tone, bounded, some_of, table};
use crate::report::html::run::certification::Certification;
use maud::{Markup, html};

const MAX_ROWS: usize = 100;
/// Errors that differ by a smaller factor are called alike.
const ALIKE: f64 = 1.1;

/// Those of one kind are said together.
fn anomalies(own: &Measurements) -> Vec<String> {
    let (mut said, mut leaning, mut most) = (Vec::new(), Vec::new(), 0.0_f64);
    let mut narrowed = Vec::<(u32, Vec<Signature>)>::new();
    for signature in types(&[own]) {
        for anomaly in own.anomalies(signature) {
            match anomaly {
                Anomaly::BiasedTowardZero(share) => {
                    (leaning, most) = ([leaning, vec![signature]].concat(), most.max(share))
                }
                Anomaly::FewBits(bits) => match narrowed.iter_mut().find(|(known, _)| *known == bits) {
                    Some((_, types)) => types.push(signature),
                    None => narrowed.push((bits, vec![signature])),
                },
            }
        }
    }
    let list = |types: &[Signature]| some_of(&types.iter().map(ToString::to_string).collect::<Vec<_>>(), 4);
    for (bits, types) in narrowed {
        let is_tf32 = types[0].a.real() == ElementType::F32 && (10..=12).contains(&bits);
        said.push(format!(
            "{}: only about {bits} bits are right{}",
            list(&types),
            if is_tf32 { ", as with TF32" } else { "" }
        ));
    }
    if !leaning.is_empty() {
        said.push(format!("{}: results lean towards zero, as with truncation, by up to {most:.1e}", list(&leaning)));
    }
    said
}

/// One for the first type, and one for the other type in which the errors differ most, if they do.
pub fn statements(libraries: &[Library]) -> Vec<String> {
    let (libraries, all) = measured(libraries);
    let spread = |signature| {
        let ranked = by_accuracy(&libraries, signature, &all);
        let [(least, best), .., (most, worst)] = ranked[..] else { return None };
        Some((most / least, signature, best, worst))
    };
    let mut spreads = types(&all).into_iter().map(spread);
    let first = spreads.next().flatten();
    let widest = spreads.flatten().filter(|(times, ..)| *times >= ALIKE).max_by(|one, other| one.0.total_cmp(&other.0));
    let words = |(times, signature, best, worst)| match times {
        ..ALIKE => format!("In {signature}, all are about as near the true value."),
        _ => format!(
            "In {signature}, {best} is nearest the true value, and {worst} errs {} times as much.",
            factor(times)
        ),
    };
    first.into_iter().chain(widest).map(words).collect()
}

pub fn factor(times: f64) -> String {
    match times {
        ..9.95 => format!("{times:.1}"),
        f64::INFINITY => "∞".into(),
        _ => format!("{times:.0}"),
    }
}

pub fn glance(libraries: &[Library]) -> Section {
    let all = measured(libraries).1;
    let types = types(&all);
    let error = format!("Error in {}", types.first().map_or("f32".into(), ToString::to_string));
    let mut headings = vec!["Library", "Verdict", &error];
    headings.extend((types.len() > 1).then_some("Error in its worst other type"));
    headings.extend(["What stands out", "Features", "Levels earned"]);
    let draw = |shown: &[Library]| table(&headings, html! { @for library in shown { (row(library, &types, &all)) } });
    let note = "An error here is the geometric mean over a type's points. Single points can differ far more, as the charts below show.";
    Section {
        id: "glance",
        title: "At a glance",
        note: if all.is_empty() { "" } else { note },
        body: bounded(libraries, MAX_ROWS, "row", draw),
    }
}

fn row(library: &Library, types: &[Signature], all: &[&Measurements]) -> Markup {
    let own = library.measurements();
    // A bundle's points may fail under a waiver, so its level speaks for it.
    let verdict = library.measured().map(|target| target.verdict());
    let anomalies = own.map(anomalies).unwrap_or_default();
    let mut errors = types.iter().map(|&signature| Some((own?.times_the_best(signature, all)?, signature)));
    let first = errors.next().flatten();
    let worst_other = errors.flatten().reduce(|worst, other| if other.0 > worst.0 { other } else { worst });
    let count = |support| own.map_or(0, |own| own.features.values().filter(|each| **each == support).count());
    let needs_attention = !anomalies.is_empty() || verdict.is_some_and(|(tone, _)| tone.needs_attention());
    html! {
        tr.row.attention[needs_attention] {
            th scope="row" { (Text(&library.label)) " " small { (Text(library.targets[0].record.version.as_deref().unwrap_or_default())) } }
            td { @if let Some((tone, words)) = verdict { (tone.badge(words)) } @else { span.muted { "did not run numerics" } } }
            td { @if let Some((times, _)) = first { (factor(times)) "× the best" } }
            @if types.len() > 1 {
                td { @if let Some((times, signature)) = worst_other { (factor(times)) "× the best, in " (signature) } }
            }
            td {
                @for anomaly in &anomalies { div.wraps { (Tone::Caution.badge(anomaly)) } }
                @if own.is_some() && anomalies.is_empty() { span.muted { "nothing" } }
            }
            td { @if own.is_some_and(|own| !own.features.is_empty()) {
                (count(Support::Native)) " native, " (count(Support::Loop)) " by a loop, " (count(Support::Absent)) " absent"
                @if count(Support::Fails) > 0 { ", " (Tone::Bad.badge(&format!("{} failing", count(Support::Fails)))) }
            } }
            td {
                @for certification in &library.certifications { div { (level(certification)) } }
                @if library.certifications.is_empty() { span.muted { "no bundle given" } }
            }
        }
    }
}

fn level(certification: &Certification) -> Markup {
    match certification {
        Certification::Earned { level, waivers } if waivers.is_empty() => Tone::Good.badge(level),
        Certification::Earned { level, .. } => Tone::Caution.badge(&format!("{level}, with waivers")),
        Certification::Refused { level, .. } => {
            Tone::Bad.badge(&format!("not {}", level.as_deref().unwrap_or("certified")))
        }
        Certification::Unknown(_) => Tone::Unknown.badge("a bundle cannot be checked"),
    }
}
