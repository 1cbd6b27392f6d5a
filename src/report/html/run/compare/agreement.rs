//! For each type, a matrix of the distance between every two libraries.

use super::library::{Library, measured};
use crate::analysis::distance::{Distance, distances};
use crate::analysis::numerics::types;
use crate::gemm::{Format, Math, Signature};
use crate::report::distance::{NOTE, normwise};
use crate::report::html::page::Section;
use crate::report::html::parts::{Text, Tone, bounded};
use maud::{Markup, html};

const MAX_LIBRARIES: usize = 16;

/// `None` if they have no point of the type on the same data.
fn between(pair: [&Library; 2], signature: Signature) -> Option<Distance> {
    let [one, other] = [pair[0].measured()?, pair[1].measured()?];
    let [own, its] =
        [one, other].map(|target| (target.run.summary.header.seed, target.run.summary.header.generator_version));
    let points = one.totals.measurements.of_type(signature).filter(|_| own == its);
    distances(points.filter_map(|(id, own)| Some([&own.sample, &other.totals.measurements.points.get(id)?.sample])))
        .pop()
}

/// About what another order of summing explains at the sizes of `numerics`. It only chooses a colour.
fn usual(signature: Signature) -> f64 {
    let roundoff = |format: Option<Format>| format.map_or(0.0, Format::unit_roundoff);
    2.0 * (roundoff(signature.c.format()) + roundoff(signature.reduced_input(Math::Default)))
        + 256.0 * roundoff(signature.accumulator())
}

pub fn statement(libraries: &[Library]) -> Option<String> {
    let (libraries, all) = measured(libraries);
    let (signature, libraries) = (*types(&all).first()?, &libraries[..libraries.len().min(100)]);
    let pairs = libraries
        .iter()
        .enumerate()
        .flat_map(|(place, one)| libraries[..place].iter().map(move |other| [*other, *one]));
    let apart = pairs.filter_map(|pair| Some((pair, between(pair, signature)?)));
    let ([one, other], furthest) = apart.max_by(|a, b| a.1.normwise.total_cmp(&b.1.normwise))?;
    Some(match furthest.normwise {
        0.0 => format!("In {signature}, all give the same bits in the sample."),
        most => format!(
            "In {signature}, results differ most between {} and {}: by up to {}.",
            one.label,
            other.label,
            normwise(most)
        ),
    })
}

pub fn agreement(libraries: &[Library]) -> Option<Section> {
    let (libraries, all) = measured(libraries);
    let having = |signature| {
        let has =
            |library: &&&Library| library.measurements().is_some_and(|own| own.of_type(signature).next().is_some());
        (signature, libraries.iter().filter(has).copied().collect::<Vec<_>>())
    };
    let shared: Vec<_> = types(&all).into_iter().map(having).filter(|(_, having)| having.len() > 1).collect();
    let body = html! {
        p.muted {
            "Each library is compared through one entry point for each call, the first that it ran. "
            code { "diff" } " counts every entry point, such as the Fortran and 3M ones, so its figures can differ from these."
        }
        @for (place, (signature, having)) in shared.iter().enumerate() {
            details open[place == 0] {
                summary { (signature) }
                (bounded(having, MAX_LIBRARIES, "target", |shown| matrix(*signature, shown)))
            }
        }
    };
    (!shared.is_empty()).then_some(Section { id: "agreement", title: "Who agrees with whom", note: NOTE, body })
}

fn matrix(signature: Signature, libraries: &[&Library]) -> Markup {
    let cell = |pair| {
        let Some(distance) = between(pair, signature) else { return html! { td.muted { "not on the same data" } } };
        let (tone, words) = match distance.normwise {
            0.0 => (Tone::Good, "same bits".into()),
            apart => (if apart > usual(signature) { Tone::Caution } else { Tone::Neutral }, normwise(apart)),
        };
        html! { td class=(tone.class()) {
            @if tone == Tone::Neutral { (words) } @else { (tone.badge(&words)) }
            @if distance.normwise > 0.0 { br; small { (distance.share()) " differ, median " (distance.cells()[2]) " ulps" } }
        } }
    };
    html! {
        div.scroll { table.matrix {
            thead { tr { th scope="col" { "Normwise difference" } @for library in libraries { th scope="col" { (Text(&library.label)) } } } }
            tbody { @for (row, one) in libraries.iter().enumerate() { tr {
                th scope="row" { (Text(&one.label)) }
                @for (column, other) in libraries.iter().enumerate() { @if row == column { td {} } @else { (cell([one, other])) } }
            } } }
        } }
    }
}
