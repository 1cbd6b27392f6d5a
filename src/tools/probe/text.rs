//! A probe as a table for the terminal, and in words.

use super::reading::Behaviour;
use super::{Probe, Property, Reading, Standing, TypeProbe, Value};
use crate::gemm::Arithmetic;
use std::fmt::Write;

pub fn table(probe: &Probe) -> String {
    let row = |cells: [&dyn std::fmt::Display; 4]| {
        let [property, declared, measured, remark] = cells.map(ToString::to_string);
        format!("  {property:<19}{declared:<10}{measured:<16}{remark}").trim_end().to_string()
    };
    let mut text = row([&"", &"declared", &"measured", &""]);
    for of_type in &probe.types {
        let _ = write!(text, "\n{}", of_type.signature);
        for reading in &of_type.readings {
            text.push('\n');
            text += &row([&reading.property, &reading.declared, &reading.measured_text(), &remark(reading)]);
        }
        for (label, why) in [("not measurable", &of_type.declined), ("FAILED", &of_type.failed)] {
            text.extend(why.iter().map(|why| format!("\n  {label}: {why}")));
        }
    }
    text
}

fn remark(reading: &Reading) -> String {
    match reading.standing {
        Standing::Weaker => format!("WEAKER than declared: {}", reading.note),
        Standing::Warning => format!("warning: {}", reading.note),
        Standing::Stronger => "stronger than declared".into(),
        Standing::NotMeasurable if reading.measured.is_none() => reading.note.clone(),
        Standing::AsDeclared | Standing::NotMeasurable => String::new(),
    }
}

/// What was measured, whatever is declared, and whether any of it is weaker than IEEE arithmetic in the type's formats.
pub fn in_words(TypeProbe { signature, readings, .. }: &TypeProbe) -> Option<(String, bool)> {
    let standard = Arithmetic::standard(*signature);
    let words = |reading: &Reading| {
        let (measured, usual) = (reading.measured?, reading.property.of(*signature, &standard));
        let is_weak = measured.strength() < usual.strength() && !reading.at_least;
        let text = match (reading.property, measured) {
            (Property::AccumulatorBits, bits) => {
                format!("sums keep {}{bits} bits", if reading.at_least { "at least " } else { "" })
            }
            (Property::Rounding, Value::Behaviour(Behaviour::Nearest)) => "sums round to nearest".into(),
            _ if !is_weak => return None,
            (Property::BitsOfA, bits) => format!("A keeps only {bits} of its {usual} bits"),
            (Property::BitsOfB, bits) => format!("B keeps only {bits} of its {usual} bits"),
            (Property::Rounding, _) => "sums truncate".into(),
            (Property::OutputRounding, _) => "the output is truncated".into(),
            (Property::SplitKInOutput, _) => "partial sums are rounded to the output's type".into(),
            (Property::ThreeM, _) => "a complex product takes three real ones".into(),
            (Property::SubnormalInputs, behaviour) => format!("subnormal inputs are {behaviour}"),
            (Property::SubnormalOutputs, behaviour) => format!("subnormal outputs are {behaviour}"),
        };
        Some((text, is_weak))
    };
    readings.iter().filter_map(words).reduce(|(list, any), (next, is_weak)| (format!("{list}; {next}"), any || is_weak))
}
