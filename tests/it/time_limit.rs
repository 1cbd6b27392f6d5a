//! `run --for`. What it catches in a given time is measured by `benches/speed.py`.

use crate::support::Sandbox;
use std::collections::BTreeSet;

/// At 0.3 s a call, it would take five minutes or more.
const LONG: &str = "cases: [{name: long, type: f32, m: 1..1000, n: 5, k: 3}]";

#[test]
fn a_share_that_passed_exits_0_and_is_never_shown_as_the_whole() {
    let sandbox = Sandbox::new();
    let run = sandbox.gemm_cts(["run", sandbox.suite(LONG), "--for", "1ms", "--out", "part"]).troubled("slow").finish();
    let done = run.exits(0).passed();
    run.says(&format!("no findings: {done} point"))
        .says(" passed; --for 0.001s reached ")
        .says(&format!(" of the planned points ({done} of 1000)"));
    assert!((1..100).contains(&done) && !run.junit().contains("<error"), "{run}");

    sandbox.gemm_cts(["diff", "part", "part"]).finish().exits(4).says("only a share");
    sandbox.gemm_cts(["report", "part", "--out", "page.html"]).finish().exits(0);
    assert!(std::fs::read_to_string(sandbox.path("page.html")).unwrap().contains("only a share of the plan"));
}

#[test]
fn with_time_to_spare_each_point_runs_once_and_the_cases_take_turns() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite(
        "defaults: {type: f32, n: 2, k: 2}
cases:
  - {name: expensive, m: 100000}
  - {name: first, m: 1..200}
  - {name: own-worker, m: 1..3, float_state: [default, flush-to-zero]}
  - {name: last, m: 1..200}",
    );
    let ids = |more: &[&str]| -> Vec<String> {
        let run = sandbox.gemm_cts(["run", suite]).args(more).mutant("").finish();
        run.exits(0).says("conforms").points().iter().map(|point| point.id().into()).collect()
    };
    let (plain, hurried) = (ids(&[]), ids(&["--for", "1h"]));
    assert!(hurried.len() == plain.len() && BTreeSet::from_iter(&hurried) == BTreeSet::from_iter(&plain));
    assert!(
        hurried[..50].iter().any(|id| id.contains("/last/"))
            && !hurried[..50].iter().any(|id| id.contains("expensive"))
    );
}

#[test]
fn a_call_that_hangs_past_the_limit_is_a_finding() {
    let sandbox = Sandbox::new();
    let run = sandbox.gemm_cts(["run", sandbox.suite(LONG), "--for", "1ms", "--timeout", "1"]).troubled("hangs");
    run.finish().exits(1).says("the call hangs");
}
