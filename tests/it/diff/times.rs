//! What is slower beyond the noise. The times are written, never measured.

use super::records::*;
use super::{diff, report};
use serde_json::{Value, json};

fn run(timing: impl Fn(usize) -> Value) -> Run {
    Run::of((1..=60).map(|k| point("p", k, timing(k))))
}

/// With the host's yardstick, and the share of the time that was spent waiting for a processor.
fn beside(micros: f64, yardstick: f64, waiting: f64) -> Value {
    let host = json!({"without_waits": 0.98 * micros * (1.0 - waiting), "yardstick": [yardstick, yardstick]});
    with(timed(micros), json!({"timing": {"host": host}}))
}

/// The points that are slower, and those that are faster.
fn moved(old: &Run, new: &Run, flags: &[&str]) -> [u64; 2] {
    let report = report(old, new, flags, 0);
    ["slower", "faster"].map(|class| report["classes"][class]["points"].as_u64().unwrap())
}

#[test]
fn drift_between_runs_is_noise_though_each_run_is_steady() {
    let drifting = |run_number: usize| run(|k| timed(100.0 + ((k * k * 7 + run_number * k * 13) % 36) as f64));
    for number in 0..10 {
        assert_eq!(moved(&drifting(number), &drifting(number + 1), &[]), [0, 0]);
    }
}

#[test]
fn a_slowdown_is_named_whether_of_all_points_or_of_some() {
    let old = run(|_| timed(100.0));
    assert_eq!(moved(&old, &run(|_| timed(200.0)), &[]), [60, 0]);
    assert_eq!(moved(&old, &run(|k| timed(if k == 7 { 200.0 } else { 100.0 })), &[]), [1, 0]);
    let half = run(|k| timed(if k > 30 { 140.0 } else { 100.0 }));
    diff(&old, &half, &["--fail-on", "slower"]).exits(1).says("k ≥ 31 [30 points]").says("100 µs → 140 µs (1.40×)");
    assert_eq!(moved(&old, &half, &["--noise", "50"]), [0, 0]);
    assert_eq!(moved(&old, &run(|_| timed(110.0)), &["--noise", "5%"]), [60, 0]);
}

#[test]
fn a_device_is_held_to_less_noise_than_a_host() {
    let on = |more: Value, timing: Value| Run::empty().target("acme", more, [point("p", 8, timing)]);
    let gpu = || card("X", "u", "1");
    assert_eq!(moved(&on(gpu(), timed(1000.0)), &on(gpu(), timed(1150.0)), &[]), [1, 0]);
    assert_eq!(moved(&on(json!({}), timed(1000.0)), &on(json!({}), timed(1150.0)), &[]), [0, 0]);
    assert_eq!(moved(&on(gpu(), beside(10.0, 10.0, 0.0)), &on(gpu(), beside(11.5, 10.0, 0.0)), &[]), [0, 0]);
}

#[test]
fn a_busy_host_is_not_taken_for_a_slow_library() {
    let calm = run(|_| beside(100.0, 10.0, 0.0));
    for busy in [run(|_| beside(190.0, 18.0, 0.0)), run(|_| beside(500.0, 10.0, 0.8))] {
        assert_eq!(moved(&busy, &calm, &[]), [0, 0]);
        diff(&calm, &busy, &[])
            .exits(0)
            .says("60 points took longer while the host was busy")
            .says("OMP_NUM_THREADS=1");
        diff(&calm, &busy, &["--fail-on", "slower"])
            .exits(3)
            .says("no passing point can be judged")
            .says("new run or, for a threaded");
    }
    let partly = run(|k| if k > 50 { beside(190.0, 18.0, 0.0) } else { beside(100.0, 10.0, 0.0) });
    diff(&calm, &partly, &["--fail-on", "slower"]).exits(0).says("10 points took longer");
    assert_eq!(moved(&calm, &run(|_| beside(380.0, 18.0, 0.0)), &[]), [60, 0]);
    let unsteady =
        |micros: f64| with(beside(micros, 10.0, 0.0), json!({"timing": {"quartiles": [micros, 3.0 * micros]}}));
    assert_eq!(moved(&calm, &run(|k| if k > 20 { unsteady(140.0) } else { beside(140.0, 10.0, 0.0) }), &[]), [20, 0]);
    assert_eq!(moved(&calm, &run(|_| unsteady(200.0)), &[]), [60, 0]);
    let on_slower_hardware = run(|_| beside(190.0, 18.0, 0.0)).header(json!({"host": {"cpu": "Another CPU"}}));
    assert_eq!(moved(&calm, &on_slower_hardware, &[]), [60, 0]);
}

#[test]
fn the_workload_is_timed_on_each_call_s_fastest_entry() {
    let workload = |micros: f64| {
        let call = |micros| point("p", 8, with(timed(micros), json!({"calls": 1000})));
        Run::of([call(micros), through("GemmEx:plain", call(3.0 * micros))])
    };
    diff(&workload(10.0), &workload(25.0), &[]).exits(0).says("the workload's calls take 10.0 ms → 25.0 ms\n");
    let batch = |entry, more| through(entry, point("q", 9, with(more, json!({"calls": 20}))));
    let beside = |batch| Run::of([point("p", 8, with(timed(10.0), json!({"calls": 180}))), batch]);
    diff(&beside(batch("sgemm:loop", timed(1.0))), &beside(batch("batch:strided", breaks("fail", "exact"))), &[])
        .exits(1)
        .says("only the 180 of 200 calls that both runs timed")
        .says("The old run made 20 batched calls of the workload only as a loop");
}

#[test]
fn runs_without_times_do_not_pass_for_as_fast() {
    diff(&run(|_| timed(1.0)), &run(|_| pass()), &["--fail-on", "slower"]).exits(3).says("make them with `bench`");
}
