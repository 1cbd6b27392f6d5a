//! A verdict says what it covers: each skip has a kind, and a shortage never passes for a result.

use crate::support::{Outcome, Sandbox};
use std::collections::BTreeMap;

const SWEEP: &str = "cases: [{name: sweep, type: f32, m: 1..12, n: 1..10, k: 3}]";
const TEN_THOUSAND: &str = "cases: [{name: many, type: f32, m: 1..40, n: 1..25, k: 1..10}]";

/// The number of points with each verdict, or with each kind of skip.
fn counts(run: &Outcome) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for point in run.points() {
        *counts.entry(point["skip"].as_str().unwrap_or(point.verdict()).into()).or_default() += 1;
    }
    counts
}

fn are(expected: &[(&str, usize)]) -> BTreeMap<String, usize> {
    expected.iter().map(|(name, count)| (name.to_string(), *count)).collect()
}

#[test]
fn a_descriptor_leak_hides_no_wrong_point() {
    let sandbox = Sandbox::new();
    for large in ["600x600x2", "600x600x600"] {
        let suite = format!(
            "cases: [{{name: small, type: f32, m: 1..40, n: 1..30, k: 3}}, {{name: large, type: f32, shape: {large}}}]"
        );
        let run = sandbox.limited("--nofile=1024", &suite).troubled("leaks-descriptors").finish();
        assert_eq!(counts(run.exits(1)), are(&[("pass", 1200), ("fail", 1)]));
        assert_eq!(run.with_verdict("fail")[0].clause(), Some("exact"));
    }
}

#[test]
fn running_out_in_worker_after_worker_is_a_leak() {
    let sandbox = Sandbox::new();
    let run = sandbox.gemm_cts(["run", sandbox.suite(TEN_THOUSAND)]).troubled_plugin("leaks").finish();
    let failures = run.exits(1).says("leaks a resource").with_verdict("fail");
    assert!(failures.iter().all(|point| point.clause() == Some("stateless")));
    assert_eq!(run.with_verdict("pass").len() + failures.len(), 10_000);
}

#[test]
fn one_shortage_is_nobodys_fault() {
    let sandbox = Sandbox::new();
    let run = sandbox.gemm_cts(["run", sandbox.suite(TEN_THOUSAND)]).troubled_plugin("short-once").finish();
    assert_eq!(counts(run.exits(0)), are(&[("pass", 10_000)]));
}

#[test]
fn a_device_that_another_program_has_taken_gives_no_verdict_even_when_resumed() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite("cases: [{name: many, type: f32, m: 1..40, n: 1..25, k: 2}]");
    for _ in 0..2 {
        let run = sandbox.gemm_cts(["run", suite, "--out", "out", "--resume"]).troubled_plugin("taken").finish();
        run.exits(3).says("no verdict: 400 points lacked resources").says("the first is suite/many/");
        assert_eq!(counts(&run), are(&[("pass", 600), ("no-resources", 400)]));
    }
    Sandbox::new().gemm_cts(["hunt", "--points", "3000"]).troubled_plugin("taken").finish().exits(3);
}

#[test]
fn a_missing_capability_is_only_a_skip() {
    let sandbox = Sandbox::new();
    let run = sandbox.gemm_cts(["run", sandbox.suite(SWEEP)]).troubled_plugin("lacks-odd-sizes").finish();
    assert_eq!(counts(run.exits(0)), are(&[("pass", 60), ("declined", 60)]));
}

#[test]
fn declined_points_are_counted_apart_and_can_be_gated_on() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite("cases: [{name: sweep, type: [f32, f64], m: 1..12, n: 1..10, k: 3}]");
    let run = |more: &[&str]| sandbox.gemm_cts(["run", suite]).args(more).troubled_plugin("only-squares").finish();
    let plain = run(&[]);
    plain.exits(0).says("conforms: 10 points passed, 230 skipped (120 not claimed, 110 declined)");
    assert_eq!(counts(&plain), are(&[("pass", 10), ("declined", 110), ("not-claimed", 120)]));
    for (most, exit) in [("109", 3), ("110", 0), ("91%", 3), ("92%", 0), ("101%", 2), ("some", 2)] {
        run(&["--max-declined", most]).exits(exit);
    }
    run(&["--max-declined", "0"]).says("it declined 110 of 120 points");
}

#[test]
fn what_could_never_fit_is_told_from_what_does_not_fit_today() {
    let sandbox = Sandbox::new();
    let run = |ldc: &str| {
        let suite = format!("cases: [{{name: c, type: f32, shape: 2x2x2, ldc: [2, {ldc}]}}]");
        sandbox.gemm_cts(["run", sandbox.suite(&suite)]).troubled_plugin("").env("DEVICE", "1").finish()
    };
    let (never, today) = (run("2^28"), run("2^24"));
    assert_eq!(counts(never.exits(0)), are(&[("pass", 1), ("too-large", 1)]));
    assert!(never.points()[1].reason().contains("the operands need 1.0 GiB, and the device has 256 MiB"));
    assert_eq!(counts(today.exits(3)), are(&[("pass", 1), ("no-resources", 1)]));
}

#[test]
fn a_run_in_which_nothing_passed_does_not_say_that_it_conforms() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite("cases: [{name: c, type: f32, shape: 7x5x3}]");
    let run = sandbox.gemm_cts(["run", suite]).mutant("h-rounding").finish();
    assert!(!run.exits(0).says("no point passed, 1 warning").stdout.contains("conforms"));
}
