//! The projection check says what the full comparison says.

use super::call::{FakeCall, Place, wrong_places};
use super::cases::{cases, point};
use super::exact::answer;
use crate::gemm::Operand::{A, B, C};
use crate::gemm::{Arithmetic, Group, Layout, Scalar};
use crate::oracle::Round;
use crate::oracle::projection::Projection;
use crate::oracle::round::BatchMember;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

/// Wherever a projection could be asked for, were the product larger.
fn has_work(round: &Round, member: BatchMember) -> bool {
    let group = &round.problem.groups[member.group];
    !group.has_no_product() && group.m * group.n > 0
}

fn projects(round: &Round) -> bool {
    round.members(C).any(|member| has_work(round, member) && Projection::new(round, member).is_some())
}

proptest! {
    #![proptest_config(crate::seeded(400))]
    #[test]
    fn both_checks_give_the_same_tally(
        case in cases(7, 60).prop_filter("no projection applies", |case| projects(&case.round())),
        // Flipped bits give errors of every size. Equal and opposite ones would cancel in a plain sum.
        flips in prop::collection::vec(any::<(Index, Index)>(), 0..3),
        nudges in prop::collection::vec((any::<Index>(), select(&[1.0, -1.0][..])), 0..3),
    ) {
        let mut call = FakeCall::new(case.round(), C);
        let (truths, signature) = (answer(&mut call), call.problem().signature);
        for (which, by) in nudges {
            let (place, truth) = which.get(&truths);
            let re = signature.c.represent(truth.rounded.re + by).unwrap_or(0.0);
            call.set(*place, Scalar { re, ..truth.rounded });
        }
        for (which, bit) in flips {
            let span = call.result_span(which.get(&truths).0);
            let bit = bit.index(8 * span.len());
            call.result[span.start + bit / 8] ^= 1 << (bit % 8);
        }
        for arithmetic in [Arithmetic::standard(signature), Arithmetic::weakest(signature, call.problem().math)] {
            // As text, in which a NaN equals itself.
            let comparison = |project| format!("{:?}", call.round.judge_with(&call.tensors[C], &call.result, &arithmetic, project));
            prop_assert_eq!(comparison(has_work), comparison(|_, _| false));
        }
    }
}

/// In f64, which holds these small integers exactly.
fn multiply(call: &mut FakeCall) -> Vec<(Place, Scalar)> {
    let Group { m, n, k, alpha, beta, .. } = *call.group(0);
    let get = |operand, row, column| call.get(operand, Place { matrix: 0, row, column });
    let rows: Vec<Vec<_>> = (0..m).map(|row| (0..k).map(|p| get(A, row, p)).collect()).collect();
    let columns: Vec<Vec<_>> = (0..n).map(|column| (0..k).map(|p| get(B, p, column)).collect()).collect();
    let plus = |x: Scalar, y: Scalar| Scalar { re: x.re + y.re, im: x.im + y.im };
    let value = |place: Place| {
        let sum = rows[place.row].iter().zip(&columns[place.column]).map(|(a, b)| *a * *b).fold(Scalar::ZERO, plus);
        (place, plus(alpha * sum, if beta.is_zero() { beta } else { beta * call.get(C, place) }))
    };
    let values: Vec<_> = call.places().into_iter().map(value).collect();
    values.iter().for_each(|&(place, value)| call.set(place, value));
    values
}

#[test]
fn one_wrong_element_in_a_large_output_is_located() {
    for keys in [
        json!({"type": "f32", "shape": "811x709x67", "beta": 2, "ldc": "tight+3"}),
        json!({"type": "cf64", "shape": "130x261x75", "trans": "CT", "layout": "row", "alpha": "2-i", "beta": "i"}),
        json!({"type": "bf16", "shape": "97x70x5501", "trans": "TN"}),
        json!({"type": "i8", "shape": "4201x70x65", "trans": "NT", "alpha": -3}),
    ] {
        let mut call = FakeCall::new(Round::new(&point(keys.clone()), 1, 0), C);
        let member = call.round.members(C).next().unwrap();
        assert!(Projection::is_worthwhile(&call.round, member) && projects(&call.round), "{keys}");
        let (values, arithmetic) = (multiply(&mut call), Arithmetic::standard(call.problem().signature));
        assert_eq!(call.judge(&arithmetic).samples, [], "{keys}");

        // A projection that refused right lines would go unnoticed, as the full comparison follows it.
        let by_columns = call.problem().layouts[C] == Layout::Col;
        let first_line = values.iter().filter(|(place, _)| if by_columns { place.column == 0 } else { place.row == 0 });
        let (re, im) = first_line.map(|(_, value)| (value.re, value.im)).unzip();
        assert!(Projection::new(&call.round, member).unwrap().accepts(0..1, &[re, im]), "{keys}");

        let (m, count) = (call.group(0).m, values.len());
        let corners = [0, m - 1, count - m, count - 1];
        for (place, value) in corners.into_iter().chain((1..30).map(|step| step * 104_729 % count)).map(|at| values[at])
        {
            // The lowest bit of the element: the least change that there can be.
            let lowest = call.result_span(place).start;
            call.result[lowest] ^= 1;
            assert_eq!(wrong_places(&call.judge(&arithmetic)), [place], "{keys}");
            call.set(place, Scalar { re: value.re - 1.0_f64.copysign(value.re), ..value });
            assert_eq!(wrong_places(&call.judge(&arithmetic)), [place], "{keys}");
            call.set(place, value);
        }
    }
}
