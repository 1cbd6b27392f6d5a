//! Products whose results reveal one property each, in whatever order their terms are summed.
//! `docs/adding-a-vendor.md` explains them.

use super::experiment::{Experiment, Formats, Operands, OutputMatrix, Shape, lines};
use super::reading::{Behaviour, Measurement, Property, Value};
use crate::gemm::{ElementType, Format, Signature, power_of_two};

pub fn all(signature: Signature, shape: Shape) -> Vec<Experiment> {
    let mut all =
        vec![input_bits(Property::BitsOfA, signature.a, shape), input_bits(Property::BitsOfB, signature.b, shape)];
    match Formats::of(signature) {
        // Their inputs lack the range that the other experiments need.
        _ if signature.is_quantised() => {}
        Some(formats) => {
            all.extend([super::sums::experiment(formats, shape), subnormals(formats, shape)]);
            all.extend(formats.narrows().then(|| output_rounding(formats, shape)));
            all.extend(signature.is_complex().then(|| three_m(formats, shape)));
        }
        None => all.extend(integer_sums(signature, shape)),
    }
    all
}

/// Each output is one element of the input, times 1. The numbers in each row or column have the same count of significant bits.
fn input_bits(property: Property, element: ElementType, shape: Shape) -> Experiment {
    let signed_integer = element.is_integer() && element.range().0 < 0.0;
    let most = element.format().map_or(element.bits() as u32 - u32::from(signed_integer), |format| format.bits);
    let length = move |line: usize| 1 + line as u32 % most;
    // Irregular bits, since a sum of two short numbers can hold a regular pattern of any length.
    let number = move |line: usize, place: usize| {
        let noise = xxhash_rust::xxh3::xxh3_64_with_seed(&place.to_le_bytes(), line as u64);
        let whole = ((noise | 1 << 63) >> (64 - length(line)) | 1) as f64;
        let sign = if place % 2 == 1 && element.range().0 < 0.0 { -1.0 } else { 1.0 };
        sign * whole * if element.is_integer() { 1.0 } else { power_of_two(1 - length(line) as i32) }
    };
    let place = move |line: usize| line * (shape.k / shape.side);
    let dense = lines(shape, |line| (0..shape.side).map(move |other| (place(other), number(line, other))));
    let ones = lines(shape, |line| [(place(line), 1.0)]);
    let of_a = property == Property::BitsOfA;
    let read = move |matrices: &[OutputMatrix]| {
        let got = |line, other| if of_a { matrices[0].at(line, other) } else { matrices[0].at(other, line) };
        let spoiled = |line: &usize| (0..shape.side).any(|other| got(*line, other) != number(*line, other));
        let bits = (0..shape.side).filter(spoiled).map(|line| length(line) - 1).min().unwrap_or(most);
        vec![(property, Measurement::Exactly(Value::Bits(bits + u32::from(signed_integer && bits > 0))))]
    };
    let (a, b) = if of_a { (dense, ones) } else { (ones, dense) };
    Experiment { products: vec![Operands { a, b }], read: Box::new(read) }
}

/// Odd sums of positive terms, one for each count of bits.
fn integer_sums(signature: Signature, shape: Shape) -> Option<Experiment> {
    const FACTOR: f64 = 127.0;
    const SHORTEST: u32 = 14;
    let terms = |bits: u32| (power_of_two(bits as i32 - 1) / (FACTOR * FACTOR)).ceil() as usize | 1;
    let output_bits = signature.c.format().map_or(31, |format| format.bits);
    let longest = (SHORTEST..=output_bits).take_while(|bits| terms(*bits) <= shape.k).last()?;
    let length = move |row: usize| (SHORTEST + row as u32).min(longest);
    let a = lines(shape, |row| (0..terms(length(row))).map(|place| (place, FACTOR)));
    let b = lines(shape, |_| (0..shape.k).map(|place| (place, FACTOR)));
    let read = move |matrices: &[OutputMatrix]| {
        let wrong = (0..shape.side).find(|&row| matrices[0].at(row, 0) != terms(length(row)) as f64 * FACTOR * FACTOR);
        let found =
            wrong.map_or(Measurement::AtLeast(longest), |row| Measurement::Exactly(Value::Bits(length(row) - 1)));
        vec![(Property::AccumulatorBits, found)]
    };
    // A shorter product could not even show a sum that passes through an f32.
    (longest >= Format::F32.bits).then(|| Experiment { products: vec![Operands { a, b }], read: Box::new(read) })
}

/// One product an output: a subnormal of A times a large number, the same for B, and two normal
/// numbers whose product is subnormal.
fn subnormals(formats: Formats, shape: Shape) -> Experiment {
    let subnormal = |format: Format| 1.5 * power_of_two(format.min_exponent - 1);
    let tiny = formats.output.min_exponent - 1;
    let tiny_a = (tiny / 2).max(formats.a.min_exponent);
    let reachable = tiny - tiny_a >= formats.b.min_exponent;
    let pairs = [
        (subnormal(formats.a), 128.0),
        (128.0, subnormal(formats.b)),
        if reachable { (1.5 * power_of_two(tiny_a), power_of_two(tiny - tiny_a)) } else { (0.0, 0.0) },
    ];
    let a = lines(shape, |row| [(row % 3, pairs[row % 3].0)]);
    let b = lines(shape, |column| [(column % 3, pairs[column % 3].1)]);
    let read = move |matrices: &[OutputMatrix]| {
        let outcome = |index: usize| match matrices[0].at(index, index) {
            got if got == pairs[index].0 * pairs[index].1 => Behaviour::Kept,
            0.0 => Behaviour::Flushed,
            _ => Behaviour::Altered,
        };
        let inputs = std::cmp::min_by_key(outcome(0), outcome(1), |word| Value::Behaviour(*word).strength());
        let outputs =
            if reachable { outcome(2).into() } else { Measurement::Unknown("no product of normal inputs is so small") };
        vec![(Property::SubnormalInputs, inputs.into()), (Property::SubnormalOutputs, outputs)]
    };
    Experiment { products: vec![Operands { a, b }], read: Box::new(read) }
}

/// 1.5 and three quarters of the output's last place, as neighbours, with either sign.
fn output_rounding(formats: Formats, shape: Shape) -> Experiment {
    let exponent = -(formats.output.bits as i32);
    let sign = |row: usize| if row.is_multiple_of(2) { 1.0 } else { -1.0 };
    let a = lines(shape, |row| [(0, 1.5 * sign(row)), (1, 1.5 * sign(row) * power_of_two(exponent / 2))]);
    let b = lines(shape, |_| [(0, 1.0), (1, power_of_two(exponent - exponent / 2))]);
    let read = move |matrices: &[OutputMatrix]| {
        let (got, up) = ([0, 1].map(|row| matrices[0].at(row, 0) * sign(row)), 1.5 + power_of_two(exponent + 1));
        let found = match got {
            _ if got == [up, up] => Behaviour::Nearest.into(),
            _ if got.iter().all(|value| [1.5, up].contains(value)) => Behaviour::Truncate.into(),
            _ => Measurement::Unknown("a sum of two terms fits neither rounding nor truncation"),
        };
        vec![(Property::OutputRounding, found)]
    };
    Experiment { products: vec![Operands { a, b }], read: Box::new(read) }
}

/// (1 + εi) times 1. 3M adds the two parts first, and so loses ε.
fn three_m(formats: Formats, shape: Shape) -> Experiment {
    let epsilon = power_of_two((-2 * formats.accumulator.bits as i32 - 20).max(formats.a.min_exponent));
    let mut a = lines(shape, |_| [(0, 1.0)]);
    a.iter_mut().for_each(|value| value.im = value.re * epsilon);
    let read = move |matrices: &[OutputMatrix]| {
        let found = match matrices[0].values[0].im {
            _ if epsilon >= formats.accumulator.unit_roundoff() => {
                Measurement::Unknown("the inputs' range is too narrow")
            }
            got if got == epsilon => Behaviour::No.into(),
            0.0 => Behaviour::Yes.into(),
            _ => Measurement::Unknown("the imaginary part fits neither method"),
        };
        vec![(Property::ThreeM, found)]
    };
    Experiment { products: vec![Operands { a, b: lines(shape, |_| [(0, 1.0)]) }], read: Box::new(read) }
}
