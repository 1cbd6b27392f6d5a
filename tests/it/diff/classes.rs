//! Which class a point falls in, and what that does to the exit code.

use super::records::*;
use super::{changed, diff, report};
use crate::support::Sandbox;
use serde_json::{Value, json};

/// Beside a point that stays as it is.
fn run(more: Option<Value>) -> Run {
    Run::of([point("steady", 8, real("aa", 1e-7))].into_iter().chain(more.map(|more| point("p", 8, more))))
}

#[track_caller]
fn expect(old: &Run, new: &Run, flags: &[&str], classes: &str, exit: i32) {
    let found = changed(&report(old, new, flags, exit));
    let own = found.iter().find_map(|line| line.strip_prefix("p ")).unwrap_or_default();
    assert_eq!(own, classes, "{:?} to {:?}", old.points.get(1), new.points.get(1));
}

#[test]
fn every_class_is_found_and_only_regressions_fail() {
    let algorithm = |name: &str| json!({"algorithms": [name, "other"]});
    for (old, new, classes, exit) in [
        (Some(pass()), Some(pass()), "", 0),
        (Some(skip()), Some(skip()), "", 0),
        (Some(pass()), Some(breaks("fail", "exact")), "newly-failing", 1),
        (Some(skip()), Some(breaks("fail", "exact")), "newly-failing", 1),
        (None, Some(breaks("fail", "exact")), "newly-failing", 1),
        (Some(breaks("fail", "precision")), Some(breaks("fail", "completes")), "newly-failing", 1),
        (Some(breaks("fail", "exact")), Some(breaks("fail", "exact")), "still-failing", 0),
        (Some(breaks("fail", "stateless")), Some(breaks("fail", "exact")), "still-failing", 0),
        (Some(breaks("fail", "exact")), Some(pass()), "fixed", 0),
        (Some(breaks("fail", "exact")), Some(breaks("warn", "specials")), "fixed", 0),
        (Some(breaks("warn", "specials")), Some(pass()), "fixed", 0),
        (Some(pass()), Some(skip()), "support-lost", 1),
        (Some(breaks("fail", "exact")), Some(skip()), "support-lost", 1),
        (Some(skip()), Some(pass()), "support-gained", 0),
        (Some(pass()), None, "missing", 1),
        (None, Some(pass()), "new", 0),
        (Some(pass()), Some(breaks("warn", "repeatable")), "no-longer-repeatable", 0),
        (Some(pass()), Some(breaks("warn", "alpha-zero")), "newly-warning", 0),
        (Some(breaks("warn", "repeatable")), Some(with(breaks("warn", "repeatable"), json!({"digest": "bb"}))), "", 0),
        (Some(real("aa", 1e-7)), Some(real("bb", 3e-7)), "bits-changed", 0),
        (Some(real("aa", 0.0)), Some(real("bb", 1e-7)), "bits-changed", 0),
        (Some(real("aa", 1e-7)), Some(real("bb", 9e-7)), "error-grew bits-changed", 0),
        (Some(algorithm("one")), Some(algorithm("two")), "algorithm-changed", 0),
        (Some(timed(10.0)), Some(timed(20.0)), "slower", 0),
        (Some(timed(20.0)), Some(timed(10.0)), "faster", 0),
        (Some(pass()), Some(json!({"call": {"batch": 2}, "digest": "bb"})), "not-comparable", 0),
    ] {
        let (old, new) = (run(old), run(new));
        expect(&old, &new, &[], classes, exit);
        for class in classes.split_whitespace() {
            expect(&old, &new, &[if exit == 0 { "--fail-on" } else { "--allow" }, class], classes, 1 - exit);
        }
    }
}

#[test]
fn expectations_and_strictness_neither_hide_nor_invent_a_regression() {
    let (lax, strict) = (json!({}), json!({"strict": true}));
    let fixed = json!({"verdict": "fixed"});
    for (old, old_header, new, new_header, classes, exit) in [
        (pass(), &lax, breaks("known", "exact"), &lax, "newly-failing", 1),
        (fixed.clone(), &lax, breaks("known", "exact"), &lax, "newly-failing", 1),
        (breaks("known", "exact"), &lax, breaks("fail", "exact"), &lax, "still-failing", 0),
        (breaks("known", "exact"), &lax, fixed.clone(), &lax, "fixed", 0),
        (pass(), &lax, fixed, &lax, "", 0),
        (breaks("warn", "specials"), &lax, breaks("fail", "specials"), &strict, "still-failing", 0),
        (breaks("fail", "specials"), &strict, breaks("warn", "specials"), &lax, "", 0),
        (breaks("fail", "specials"), &strict, breaks("fail", "exact"), &strict, "newly-failing", 1),
        (pass(), &strict, breaks("fail", "specials"), &strict, "newly-failing", 1),
        (pass(), &strict, breaks("fail", "repeatable"), &strict, "no-longer-repeatable", 1),
    ] {
        let (old, new) = (run(Some(old)).header(old_header.clone()), run(Some(new)).header(new_header.clone()));
        expect(&old, &new, &[], classes, exit);
    }
    expect(&run(Some(pass())), &run(Some(breaks("warn", "specials"))), &["--strict"], "newly-failing", 1);
}

#[test]
fn other_data_is_not_comparable_but_hides_no_failure() {
    let edited = json!({"suites": [{"name": "s", "origin": "s.yaml", "digest": "2222"}]});
    for header in [json!({"seed": 1}), json!({"generator_version": 2}), edited.clone()] {
        let new = |more| run(Some(more)).header(header.clone());
        expect(&run(Some(real("aa", 1e-7))), &new(real("bb", 9e-7)), &[], "not-comparable", 0);
        expect(&run(Some(pass())), &new(breaks("fail", "exact")), &[], "newly-failing", 1);
    }
    let reseeded = run(Some(pass())).header(json!({"seed": 1}));
    expect(&run(Some(breaks("fail", "exact"))), &reseeded, &[], "not-comparable", 0);
    diff(&run(Some(pass())), &reseeded, &["--fail-on", "bits-changed"]).exits(3).says("had the same data in both runs");

    // A point's own definition outweighs an edit elsewhere in its file.
    let defined = |digest, definition: &str| run(Some(with(real(digest, 1e-7), json!({"definition": definition}))));
    expect(&defined("aa", "d1"), &defined("bb", "d1").header(edited.clone()), &[], "bits-changed", 0);
    expect(&defined("aa", "d1"), &defined("bb", "d2").header(edited), &[], "not-comparable", 0);
}

#[test]
fn a_new_run_that_falls_short_never_passes() {
    let whole = run(Some(pass()));
    let allow = ["--allow", "missing,support-lost"];
    diff(&whole, &whole.clone().cut_to(1), &[]).exits(1).says("MISSING: 1 point").says("it has 1 of its 2 points");
    diff(&whole, &whole.clone().cut_to(1), &allow).exits(4);
    diff(&whole, &whole.clone().cut_to(2), &[]).exits(4).says("no verdict: the new run falls short: it was killed");
    diff(&whole.clone().cut_to(1), &whole.clone().cut_to(1), &[]).exits(4);
    diff(&whole, &whole.clone().header(json!({"shard": "1/2"})), &[]).exits(4).says("only shard 1/2");
    diff(&whole, &Run::empty(), &[]).exits(1).says("only in the old run");
    diff(&whole, &Run::empty(), &allow).exits(3);
    diff(&Run::empty(), &Run::empty(), &[]).exits(3);
    diff(&Run::empty(), &whole, &[]).exits(3).says("no point ran in both runs");
    let skipped = Run::of([point("p", 8, skip())]);
    diff(&skipped, &skipped, &[]).exits(3);
}

#[test]
fn a_baseline_that_falls_short_hides_no_loss_of_support() {
    let (whole, declining) = (run(Some(pass())), run(Some(skip())));
    for old in [whole.clone().cut_to(1), run(None).header(json!({"shard": "1/2"}))] {
        diff(&old, &declining, &[]).exits(4).says("lost support cannot be seen");
        diff(&old, &declining, &["--allow", "support-lost"]).exits(0).says("note: the old run");
    }
    diff(&whole.clone().cut_to(2), &whole, &[]).exits(0).says("note: the old run falls short");
    let filtered = whole.clone().header(json!({"filter": "s/"}));
    diff(&filtered, &filtered, &[]).exits(0).says("note: both runs have only the points whose id holds “s/”");
    diff(&whole, &filtered, &[]).exits(0).says("note: the new run has only the points whose id holds “s/”");
}

#[test]
fn the_rare_flips_that_fail_a_soak_are_a_regression() {
    let soak = |more| run(Some(with(more, json!({"verified": 1000}))));
    let [clean, varying, flipping] = [pass(), breaks("warn", "repeatable"), breaks("fail", "repeatable")].map(soak);
    expect(&clean, &flipping, &[], "newly-failing", 1);
    expect(&varying, &flipping, &[], "newly-failing", 1);
    expect(&flipping, &flipping, &[], "still-failing", 0);
    expect(&clean, &varying, &[], "no-longer-repeatable", 0);
    diff(&clean, &flipping, &[]).exits(1).says("    repeatable");
}

#[test]
fn a_long_sum_s_own_error_is_not_taken_for_narrowed_inputs() {
    let run = |digest, error| Run::of([point("p", 20_000, real(digest, error))]);
    for error in [3e-7, 8e-6] {
        let diff = diff(&run("aa", 2e-8), &run("bb", error), &[]);
        assert!(!diff.exits(0).says("error grew").stdout.contains("keep only"), "{diff}");
    }
}

#[test]
fn causes_are_named_and_ranked_by_calls() {
    let points = |is_new: bool| {
        let rare =
            (1..=40).map(move |k| point("rare", k, if is_new && k > 30 { breaks("fail", "exact") } else { pass() }));
        let variants = ["hot.exact", "hot.real"].into_iter().flat_map(move |case| {
            let hot =
                point(case, 8, with(if is_new { breaks("fail", "reads") } else { pass() }, json!({"calls": 900})));
            [through("GemmEx:plain", hot.clone()), hot]
        });
        rare.chain(variants).chain([point("cold", 8, json!({"calls": 100}))])
    };
    let (old, new) = (Run::of(points(false)), Run::of(points(true)));
    diff(&old, &new, &[]).exits(1).says("NEWLY FAILING: 14 points, 900 calls (90% of the workload's)");
    let groups = &report(&old, &new, &[], 1)["comparisons"][0]["groups"];
    assert_eq!((&groups[0]["clause"], &groups[0]["calls"]), (&json!("reads"), &json!(900)));
    assert_eq!((&groups[1]["conditions"], &groups[1]["points"]), (&json!(["k ≥ 31"]), &json!(10)));
}

#[test]
fn bad_input_is_named() {
    let sandbox = Sandbox::new();
    let good = run(None).write(&sandbox, "good");
    let mut stray = run(None);
    stray.points[0]["target"] = json!("nobody");
    stray.write(&sandbox, "stray");
    sandbox.write("junk/run.jsonl", "{}\n");
    for (arguments, message) in [
        (&["absent"][..], "cannot read the run absent"),
        (&["junk"], "junk/run.jsonl:1"),
        (&["stray"], "the target `nobody`"),
        (&[good, "--fail-on", "slowr"], "slower"),
        (&[good, "--fail-on", "slower", "--allow", "slower"], "both"),
        (&[good, "--noise", "NaN"], "a percentage"),
        (&[good, "--out", "good/run.jsonl"], "ends in .txt"),
        (&[good, "--pair", "acme=other"], "`other` is not one target of the new run, which has: acme"),
    ] {
        sandbox.gemm_cts(["diff", good]).args(arguments).finish().exits(2).says(message);
    }
    let both = ["--fail-on", "slower", "--allow", "slower"];
    sandbox.gemm_cts(["report", "--out", "page.html", "--diff", good, good]).args(both).finish().exits(2).says("both");
    sandbox.gemm_cts(["diff", good, good, "--out", "good/run.jsonl/diff.md"]).finish().exits(2).says("cannot write");
}
