//! Measures the accumulator with sums of three terms: big, minus big, and small. The result is
//! small or what rounding left of it, which even a narrow output can hold. The three terms are
//! rotated among their positions, so that whichever two are added first, some product adds small to big.

use super::experiment::{Experiment, Formats, Operands, OutputMatrix, Shape, lines};
use super::reading::{Behaviour, Measurement, Property, Value};
use crate::gemm::{Format, power_of_two};

/// B is scaled by each. With 1.5, a sum stays in big's binade whatever the sign of small.
const FACTORS: [f64; 3] = [1.0, 1.5, -1.5];
const TRIPLES: usize = 8;
/// The widest gap between the exponents of big and small. Each gap takes a row.
const WIDEST: i32 = 63;

/// Positions along k: within one instruction of a matrix unit, in neighbouring ones, and in other slices of k.
fn triples(k: usize) -> [[usize; 3]; TRIPLES] {
    let half = k / 2;
    [
        [0, 1, 2],
        [k - 3, k - 2, k - 1],
        [4, 5, 36],
        [8, 9, 72],
        [12, 13, half + 12],
        [16, 17, k - 16],
        [20, half + 20, k - 20],
        [half + 24, half + 25, k - 24],
    ]
}

/// The exponents of the factors. B's are the same for every gap.
struct Exponents {
    small_b: i32,
    big_b: i32,
    /// Of small and of big, for gaps of 1, 2 and so on.
    a: Vec<(i32, i32)>,
}

impl Exponents {
    fn new(formats: Formats) -> Self {
        let normal = |format: Format| format.min_exponent.max(-40)..=format.max_exponent().min(40);
        let (small_b, big_b, sums) = (formats.b.min_exponent.max(-7), 7, formats.sum_exponents());
        let for_gap = |gap: i32| {
            normal(formats.a).map(|small| (small, small + small_b + gap - big_b)).find(|(small, big)| {
                normal(formats.a).contains(big) && sums.contains(&(small + small_b)) && sums.contains(&(big + big_b))
            })
        };
        Self { small_b, big_b, a: (1..=WIDEST).map_while(for_gap).collect() }
    }

    fn small(&self, row: usize) -> f64 {
        power_of_two(self.a[row].0 + self.small_b)
    }
}

pub fn experiment(formats: Formats, shape: Shape) -> Experiment {
    let (exponents, triples) = (Exponents::new(formats), triples(shape.k));
    let placed = |triple: [usize; 3], turn: usize, terms: [f64; 3]| {
        (0..3).map(move |role| (triple[(role + turn) % 3], terms[role]))
    };
    let product = |turn: usize| Operands {
        a: lines(shape, |row| {
            let (small, big) = exponents.a[row % exponents.a.len()];
            let terms = [power_of_two(small), power_of_two(big), -power_of_two(big)];
            triples.into_iter().flat_map(move |triple| placed(triple, turn, terms))
        }),
        b: lines(shape, |column| {
            let factor = FACTORS[column / TRIPLES % FACTORS.len()];
            let terms =
                [exponents.small_b, exponents.big_b, exponents.big_b].map(|exponent| factor * power_of_two(exponent));
            placed(triples[column % TRIPLES], turn, terms)
        }),
    };
    let products = (0..3).map(product).collect();
    Experiment { products, read: Box::new(move |matrices| read(formats, &exponents, matrices)) }
}

fn read(formats: Formats, exponents: &Exponents, matrices: &[OutputMatrix]) -> Vec<(Property, Measurement)> {
    // 1 + 2^-gap takes gap + 1 bits, so the first gap that is lost is the count of bits.
    let bits_at = |triple: usize| {
        let lost = |row: &usize| matrices.iter().any(|output| output.at(*row, triple) != exponents.small(*row));
        (0..exponents.a.len()).find(lost).map(|row| row as u32 + 1)
    };
    let bits: Vec<_> = (0..TRIPLES).map(bits_at).collect();
    let spills = |bits: &Option<u32>| formats.narrows() && *bits == Some(formats.output.bits);
    let least = bits.iter().filter(|bits| !spills(bits)).min_by_key(|bits| bits.unwrap_or(u32::MAX));
    let (accumulator, rounding) = match least {
        None => {
            let hidden = Measurement::Unknown("every sum passes through the output type, which hides the accumulator");
            (hidden.clone(), hidden)
        }
        Some(None) => {
            (Measurement::AtLeast(exponents.a.len() as u32 + 1), Measurement::Unknown("no sum in range was rounded"))
        }
        Some(&Some(least)) => {
            let narrowest = (0..TRIPLES).filter(|triple| bits[*triple] == Some(least));
            (Measurement::Exactly(Value::Bits(least)), rounding(formats, exponents, matrices, least, narrowest))
        }
    };
    let mut found = vec![(Property::AccumulatorBits, accumulator), (Property::Rounding, rounding)];
    if formats.narrows() {
        let split = match least {
            Some(&Some(least)) if least < formats.output.bits => {
                Measurement::Unknown("the accumulator is narrower than the output")
            }
            _ => Measurement::Exactly(Value::yes_if(bits.iter().any(spills))),
        };
        found.push((Property::SplitKInOutput, split));
    }
    found
}

/// At the gap of `bits`, 1.5 times small is three quarters of big's last place. Rounding makes it
/// a whole one, and truncation nothing. It is left as it was where the big terms cancel first.
fn rounding(
    formats: Formats,
    exponents: &Exponents,
    matrices: &[OutputMatrix],
    bits: u32,
    triples: impl Iterator<Item = usize>,
) -> Measurement {
    let row = bits as usize - 1;
    let columns = triples.flat_map(|triple| [1, 2].map(|factor| (triple + factor * TRIPLES, FACTORS[factor].signum())));
    let places: Vec<f64> = columns
        .flat_map(|(column, sign)| {
            matrices.iter().map(move |output| sign * output.at(row, column) / (2.0 * exponents.small(row)))
        })
        .collect();
    match () {
        () if !places.iter().all(|place| [0.0, 0.75, 1.0].contains(place)) => {
            Measurement::Unknown("the sums fit neither rounding nor truncation")
        }
        () if places.contains(&0.0) && bits > formats.accumulator.bits => {
            Measurement::Unknown("it truncates, but only bits beyond those of the compute type")
        }
        () if places.contains(&0.0) => Behaviour::Truncate.into(),
        () if places.contains(&1.0) => Behaviour::Nearest.into(),
        () => Measurement::Unknown("no sum in range was rounded"),
    }
}
