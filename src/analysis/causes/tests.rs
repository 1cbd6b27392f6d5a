use super::*;
use crate::gemm::{Layout, Transpose};
use crate::record::CallRecord;
use std::collections::BTreeSet;
use std::convert::Infallible;

const TRANSPOSES: [&str; 4] = ["NN", "NT", "TN", "TT"];

fn point(signature: &str, trans: &str, shape @ [m, n, k]: [usize; 3], words: &str) -> PointRecord {
    thread_local! {
        static BLANK: PointRecord =
            serde_json::from_str(r#"{"id": "", "verdict": "pass", "target": "cublas", "case": "s/c"}"#).unwrap();
    }
    let transpose = |index: usize| if trans.as_bytes()[index] == b'N' { Transpose::N } else { Transpose::T };
    let call = CallRecord {
        signature: signature.parse().unwrap(),
        layout: Layout::Col,
        trans: [transpose(0), transpose(1)],
        shape,
        batch: None,
        alpha: None,
        beta: None,
        ld: None,
        data: None,
        scaling: None,
        with: None,
    };
    let id = format!("s/c/{signature}/trans={trans},m={m},n={n},k={k}{words}/GemmEx:plain");
    PointRecord { id, call: Some(call), ..BLANK.with(Clone::clone) }
}

fn broken_if(broken: bool, clause: Clause, point: PointRecord) -> PointRecord {
    let verdict = if clause.level() == crate::gemm::Level::Must { Verdict::Fail } else { Verdict::Warn };
    if broken { PointRecord { verdict, clause: Some(clause), reason: Some("wrong".into()), ..point } } else { point }
}

/// Every type and transpose at each shape, failing where `fails` says so.
fn sweep(
    shapes: impl IntoIterator<Item = [usize; 3]>,
    fails: impl Fn(&str, &str, [usize; 3]) -> bool,
) -> Vec<PointRecord> {
    let mut points = Vec::new();
    for shape in shapes {
        for signature in ["f32", "f16", "f16-to-f32"] {
            let each =
                |trans| broken_if(fails(signature, trans, shape), Clause::Exact, point(signature, trans, shape, ""));
            points.extend(TRANSPOSES.map(each));
        }
    }
    points
}

fn cube(side: usize) -> impl Iterator<Item = [usize; 3]> {
    (0..side.pow(3)).map(move |index| [index / side / side, index / side % side, index % side].map(|size| size + 1))
}

/// Also checks that each broken point is in the one cause that counts it.
fn find(points: &[PointRecord]) -> Vec<Cause> {
    let read = |visit: &mut dyn FnMut(&PointRecord, u64)| {
        points.iter().zip(0..).for_each(|(point, place)| visit(point, place));
        Ok::<_, Infallible>(())
    };
    let Ok(mut causes) =
        Causes::find_in(&[Verdict::Fail, Verdict::Warn], read, |(), place| Ok(points[place as usize].clone()));
    let mut counts = vec![0; causes.all.len()];
    points.iter().filter(|point| point.clause.is_some()).for_each(|point| counts[causes.place(point).unwrap()] += 1);
    assert_eq!(counts, causes.all.iter().map(|cause| cause.points).collect::<Vec<_>>());
    causes.all
}

fn whens(causes: &[Cause]) -> Vec<String> {
    causes.iter().map(Cause::when).collect()
}

fn lines(points: &[PointRecord]) -> Vec<String> {
    find(points).iter().map(Cause::to_string).collect()
}

#[test]
fn a_dropped_split_k_tail_is_one_cause_though_the_passing_points_are_sampled() {
    let fails = |signature: &str, trans: &str, [_, _, k]: [usize; 3]| {
        signature == "f16-to-f32" && trans == "NT" && k % 128 == 1 && k >= 2561
    };
    let causes = find(&sweep((1..=29_313).rev().map(|k| [64, 64, k]), fails));
    let [cause] = &causes[..] else { panic!("{} causes", causes.len()) };
    assert_eq!(cause.to_string(), "cublas, exact, 210 points: NT, f16-to-f32, k mod 128 = 1, k ≥ 2561");
    assert_eq!(cause.example.call.as_ref().unwrap().shape, [64, 64, 2561]);
}

#[test]
fn unrelated_faults_under_one_clause_come_apart() {
    let fails = |signature: &str, trans: &str, [m, n, k]: [usize; 3]| {
        (signature == "f32" && m % 8 == 7) || (signature == "f16" && trans.ends_with('T') && n >= 12 && k % 4 != 0)
    };
    assert_eq!(
        lines(&sweep(cube(17), fails)),
        [
            "cublas, exact, 2652 points: transb = T, f16, n ≥ 12, k mod 4 ≠ 0",
            "cublas, exact, 2312 points: f32, m mod 8 = 7"
        ]
    );
}

#[test]
fn a_crash_in_an_unknown_group_says_nothing_of_the_sizes_in_which_the_groups_differ() {
    let crashes_if = |crashes: bool, point| PointRecord {
        effect: crashes.then_some(Effect::Crash),
        ..broken_if(crashes, Clause::Reads, point)
    };
    let grouped = |[m, n, k]: [usize; 3], later_n: usize| {
        let keys = serde_json::json!({"groups": [{"m": m, "n": n, "k": k}, {"m": 1, "n": later_n, "k": 1}]});
        let first = crashes_if(true, point("f32", "NN", [m, n, k], ",grouped"));
        PointRecord { point: serde_json::from_value(keys).unwrap(), ..first }
    };
    let mut points: Vec<_> =
        cube(24).map(|shape| crashes_if(shape[1] % 8 >= 5, point("f32", "NN", shape, ""))).collect();
    points.extend((1..=6).map(|m| grouped([m, 8, 30], 5)).chain([grouped([2, 5, 30], 5)]));
    assert_eq!(
        lines(&points),
        [
            "cublas, reads, 5185 points: n mod 8 = 5 or 6 or 7",
            "cublas, reads, 6 points: nothing found that sets them apart"
        ]
    );
}

#[test]
fn sampled_failures_keep_their_true_threshold() {
    let points = sweep((1..=9000).map(|k| [8, 8, k]), |_, _, [_, _, k]| k > 1000);
    assert_eq!(lines(&points), ["cublas, exact, 96000 points: k ≥ 1001"]);
}

#[test]
fn volumes_and_small_sets_are_seen() {
    let points = sweep(cube(12), |_, _, [m, n, k]| m * n * k >= 512);
    assert_eq!(find(&points)[0].when(), "m·n·k ≥ 512");
    let points = sweep((1..100).map(|m| [m, 2, 2]), |_, _, [m, _, _]| (9..=11).contains(&(m % 16)));
    assert_eq!(find(&points)[0].when(), "m mod 16 = 9 or 10 or 11");
}

#[test]
fn scalars_and_swept_words_are_seen_and_warnings_come_last() {
    let mut points = Vec::new();
    for (alpha, beta) in
        [0.0, 1.0, 2.0, -3.0].into_iter().flat_map(|alpha| [0.0, 1.0, 2.0, 0.5].map(|beta| (alpha, beta)))
    {
        for (guard, offset) in ["start", "end"].into_iter().flat_map(|guard| [0, 1, 2, 3].map(|at| (guard, at))) {
            let words = format!(",alpha={alpha},beta={beta},offset_a={offset},guard={guard}");
            let mut point = point("f32", "NN", [4; 3], &words);
            let call = point.call.as_mut().unwrap();
            (call.alpha, call.beta) = (Some([alpha, 0.0]), Some([beta, 0.0]));
            points.push(match alpha {
                0.0 => broken_if(beta != 0.0, Clause::AlphaZero, point),
                _ => broken_if(alpha == 2.0 && guard == "start" && offset % 2 == 1, Clause::Reads, point),
            });
        }
    }
    assert_eq!(
        lines(&points),
        [
            "cublas, reads, 8 points: alpha = 2, offset_a mod 2 = 1, guard = start",
            "cublas, alpha-zero (warning), 24 points: alpha = 0, beta ≠ 0"
        ]
    );
}

#[test]
fn a_cause_with_failures_and_warnings_counts_them_apart() {
    let mut points = sweep((1..=40).map(|k| [2, 2, k]), |_, _, [_, _, k]| k % 8 == 5);
    points.push(broken_if(true, Clause::Subnormals, point("f32", "NN", [2, 2, 45], "")));
    assert_eq!(lines(&points), ["cublas, exact, 61 points (60 failed, 1 only warned): k mod 8 = 5"]);
}

#[test]
fn chance_failures_are_not_explained_away() {
    let unlucky = |point: &PointRecord| xxhash_rust::xxh3::xxh3_64_with_seed(point.id.as_bytes(), 1).is_multiple_of(10);
    let among = |wanted: &'static str| -> Vec<_> {
        let points = sweep(cube(10), |_, _, _| false).into_iter();
        points.map(|point| broken_if(point.id.contains(wanted) && unlucky(&point), Clause::Exact, point)).collect()
    };
    let causes = find(&among(""));
    assert_eq!(whens(&causes), ["nothing found that sets them apart"]);
    let causes = find(&among("/f32/"));
    assert_eq!(whens(&causes), ["f32"]);
    assert_eq!(causes[0].points + causes[0].passing, 4000);
}

#[test]
fn targets_are_not_contrasted_with_each_other() {
    let mut points = sweep(cube(2), |_, _, _| true);
    points
        .extend(sweep(cube(3), |_, _, _| false).into_iter().map(|point| PointRecord { target: "mkl".into(), ..point }));
    assert_eq!(lines(&points), ["cublas, exact, 96 points: at every point that ran"]);
}

#[test]
fn a_tile_of_six_is_one_cause() {
    let shapes = (1..=30).flat_map(|n| (250..270).map(move |k| [8, n, k]));
    assert_eq!(whens(&find(&sweep(shapes, |_, _, [_, n, k]| k > 256 && n % 6 != 0))), ["n mod 6 ≠ 0, k ≥ 257"]);
}

#[test]
fn a_fault_in_the_column_major_kernel_is_one_cause_in_both_layouts() {
    let by_columns = sweep(cube(5), |_, trans, [m, ..]| trans.starts_with('T') && m == 3);
    let by_rows = sweep(cube(5), |_, trans, [_, n, _]| trans.ends_with('T') && n == 3).into_iter().map(|mut point| {
        point.id = point.id.replace("trans=", "layout=row,trans=");
        point.call.as_mut().unwrap().layout = Layout::Row;
        point
    });
    let causes = find(&by_columns.into_iter().chain(by_rows).collect::<Vec<_>>());
    assert_eq!(whens(&causes), ["transa = T, m = 3, as the library receives it in column-major order"]);
}

#[test]
fn a_fault_in_one_algorithm_is_told_from_the_calls_that_ran_it() {
    let with_algorithms = |mut point: PointRecord| {
        let [m, n, _] = point.call.as_ref().unwrap().shape;
        point.algorithms = ["algo 1 tile 2", "algo 13 tile 5"][..1 + usize::from(m % 5 == n % 3)]
            .iter()
            .map(|name| name.to_string())
            .collect();
        let is_broken = point.algorithms.len() == 2 && point.id.contains("/f16/");
        let culprit_algorithm = is_broken.then(|| point.algorithms[1].clone());
        broken_if(is_broken, Clause::Exact, PointRecord { culprit_algorithm, ..point })
    };
    let points: Vec<_> = sweep(cube(9), |_, _, _| false).into_iter().map(with_algorithms).collect();
    assert_eq!(lines(&points), ["cublas, exact, 540 points: algo 13, f16"]);
}

/// Each fault joins two or three conditions, which are drawn at random, and the faults overlap.
#[test]
fn three_faults_at_once_are_three_causes() {
    type Holds = Box<dyn Fn(&str, &str, [usize; 3]) -> bool>;
    let draw = |key: [u64; 4], below: u64| xxhash_rust::xxh3::xxh3_64(bytemuck::bytes_of(&key)) % below;
    let condition = |subject: u64, choice: u64| -> (String, Holds) {
        let (axis, tile) = (subject as usize % 3, [3, 4, 6, 8, 12, 24][choice as usize % 6]);
        let (name, residue) = (["m", "n", "k"][axis], 1 + choice as usize / 6 % (tile - 1));
        match (subject, choice / 600) {
            (3, pick) => {
                let own = ["f32", "f16", "f16-to-f32"][pick as usize];
                (own.into(), Box::new(move |signature, _, _| signature == own))
            }
            (4, _) => ("transb = T".into(), Box::new(|_, trans, _| trans.ends_with('T'))),
            (_, 0) => {
                (format!("{name} mod {tile} = {residue}"), Box::new(move |_, _, shape| shape[axis] % tile == residue))
            }
            (_, 1) => (format!("{name} mod {tile} = 0"), Box::new(move |_, _, shape| shape[axis] % tile == 0)),
            _ => (format!("{name} ≥ {}", 11 + tile), Box::new(move |_, _, shape| shape[axis] >= 11 + tile)),
        }
    };
    let is_recovered = |round: &u64| {
        let fault = |number: u64| -> Vec<_> {
            let subjects = [number, 3 + draw([*round, number, 0, 0], 2), (number + 1) % 3];
            let count = 2 + draw([*round, number, 0, 1], 2) as usize;
            subjects[..count]
                .iter()
                .map(|&subject| condition(subject, draw([*round, number, subject, 2], 1800)))
                .collect()
        };
        let faults = [0, 1, 2].map(fault);
        let shapes = (0..4000).map(|place| [0, 1, 2].map(|axis| 1 + draw([0, place, axis, 3], 48) as usize));
        let points = sweep(shapes, |signature, trans, shape| {
            faults.iter().any(|fault| fault.iter().all(|(_, holds)| holds(signature, trans, shape)))
        });
        let found: BTreeSet<BTreeSet<_>> =
            whens(&find(&points)).iter().map(|when| when.split(", ").map(String::from).collect()).collect();
        let planted = faults.iter().map(|fault| fault.iter().map(|(words, _)| words.clone()).collect()).collect();
        if found != planted {
            println!("planted {planted:?}\n  found {found:?}");
        }
        found == planted
    };
    // Now and then one fault hides another, or the size at which that one begins.
    assert!((0..16).filter(is_recovered).count() >= 13);
}
