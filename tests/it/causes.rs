//! One fault is one cause, and one expectation that holds wherever that fault does and nowhere else.

use crate::support::{Outcome, Sandbox, library, mutant};
use std::collections::BTreeSet;

const SWEEP: &str = "
defaults: {type: [f32, f64, bf16], layout: [col, row], trans: [NN, NT, TN, TT], beta: [0, 2], m: 1..30, n: 1..30}
cases:
  - {name: small, k: 1..20, sample: 1200}
  - {name: deep, k: [100, 255, 256, 257, 258, 300], sample: 1500}
  - &other {name: real, data: real, k: [13, 40, 257], sample: 100}
  - {<<: *other, name: accumulator, data: accumulator}
  - {<<: *other, name: mantissa, data: mantissa}
  - {<<: *other, name: specials, data: specials}
";
const RECEIVED: &str = ", as the library receives it in column-major order";

fn run(sandbox: &Sandbox, faults: &str, more: &[&str]) -> Outcome {
    let run = sandbox.gemm_cts(["run", sandbox.suite(SWEEP), "--library"]).arg(mutant::build("planted"));
    run.args(more).env("FAULTS", faults).finish()
}

/// The conditions and the effect of each.
fn causes(run: &Outcome) -> Vec<(&str, &str)> {
    let lines: Vec<_> = run.stdout.lines().collect();
    let each =
        lines.windows(2).filter_map(|pair| Some((pair[0].split_once(": ")?.1, pair[1].strip_prefix("  effect: ")?)));
    each.map(|(when, effect)| (when.split(" (also true").next().unwrap(), effect)).collect()
}

fn draft(sandbox: &Sandbox, run: &Outcome, more: &[&str]) -> String {
    sandbox.gemm_cts(["expect", "--force", "--out", "known.yaml"]).arg(run.out()).args(more).finish().exits(0);
    std::fs::read_to_string(sandbox.path("known.yaml")).unwrap()
}

#[test]
fn three_faults_in_one_library_are_three_causes() {
    let run = run(&Sandbox::new(), "abc", &[]);
    let found: BTreeSet<_> = causes(run.exits(1)).iter().map(|(when, effect)| format!("{when}: {effect}")).collect();
    let planted = [
        format!("n mod 6 ≠ 0, k ≥ 257{RECEIVED}: silently wrong: the last terms of a sum are dropped"),
        format!("transa = T, f64, m mod 12 = 5{RECEIVED}: silently wrong: elements of the output are never written"),
        format!("f32, beta = 2, n ≥ 20{RECEIVED}: silently wrong values"),
    ];
    assert_eq!(found, planted.into(), "{}", run.stdout.split_once("causes:").unwrap().1);
}

#[test]
fn two_bugs_are_said_in_words_in_the_terminal_in_junit_and_on_the_page() {
    let sandbox = Sandbox::new();
    let run = run(&sandbox, "dz", &[]);
    let said = causes(run.exits(1));
    sandbox
        .gemm_cts(["expect", "--reason", "r"])
        .arg(run.out())
        .finish()
        .exits(0)
        .says("--reason was given to 2 causes");
    assert_eq!(said.len(), 2, "{said:?}");
    assert_eq!(said[0], ("k mod 8 = 5", "silently wrong: the last terms of a sum are dropped"));
    assert!(said[1].0.starts_with("bf16") && said[1].1.ends_with("rounded toward zero"), "{said:?}");

    let junit = run.junit();
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let failures = junit.descendants().filter(|node| node.has_tag_name("failure"));
    let messages: BTreeSet<_> = failures.map(|node| node.attribute("message").unwrap()).collect();
    assert!(messages.iter().all(|message| said.iter().any(|(_, effect)| message.contains(effect))), "{messages:?}");
    sandbox.gemm_cts(["report", "--out", "page.html"]).arg(run.out()).finish().exits(0);
    let page = std::fs::read_to_string(sandbox.path("page.html")).unwrap();
    assert_eq!(page.matches("<dt>Effect").count(), 2);
    for (_, effect) in said {
        assert!(page.contains(effect) && junit.input_text().contains(effect), "{effect}");
    }
}

#[test]
fn a_draft_is_short_holds_for_other_runs_and_accepts_nothing_nearby() {
    let sandbox = Sandbox::new();
    let text = draft(&sandbox, &run(&sandbox, "abcz", &[]), &[]);
    assert!(text.lines().count() < 50 && text.contains(r#""n mod 6 != 0", "k >= 257""#), "{text}");
    let again = |faults, more: &[&str]| run(&sandbox, faults, &[&["--expect", "known.yaml"], more].concat());
    for more in [["--seed", "0"], ["--seed", "1"], ["--seed", "2"], ["--shard", "2/3"], ["--filter", "trans=TN"]] {
        again("abcz", &more).exits(0);
    }
    // Just outside the conditions; inside them with another effect; and a fault that has gone.
    let nearby = again("abczn", &[]);
    assert!(nearby.exits(1).with_verdict("fail").iter().all(|point| point["call"]["shape"][2] == 256));
    again("abczx", &["--fail-fast"]).exits(1).says("the call crashes");
    assert_eq!(again("acz", &[]).exits(1).says("remove the expectation").with_verdict("fixed").len(), 1);

    assert!(!draft(&sandbox, &run(&sandbox, "b", &[]), &["--ids"]).contains("when"));
}

#[test]
fn one_algorithms_fault_does_not_excuse_anothers() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite("cases: [{name: c, type: f32, m: 1..9, n: 1..9, k: [3, 40]}]");
    let run = |wrong: &str, more: &[&str]| {
        let run = sandbox.gemm_cts(["run", suite, "--vendor", "plugin", "--library"]).arg(mutant::build("plugin"));
        run.args(more).env("WRONG_ALGORITHMS", wrong).finish()
    };
    let second = run("1", &[]);
    second.exits(1).says("only a tuner picks it");
    assert!(draft(&sandbox, &second, &[]).contains("algorithm = "));
    run("1", &["--expect", "known.yaml"]).exits(0);
    run("01", &["--expect", "known.yaml"]).exits(1);
    run("12", &["--expect", "known.yaml"]).exits(1).says("fails too, which nothing foresees");
    draft(&sandbox, &run("12", &[]), &[]);
    run("12", &["--expect", "known.yaml"]).exits(0);
}

#[test]
fn an_intermittent_fault_is_accepted_until_a_day() {
    let sandbox = Sandbox::new();
    let text = draft(&sandbox, &run(&sandbox, "i", &["--filter", "/small/"]), &["--expires", "2999-01-01"]);
    assert!(text.contains("intermittent: true"), "{text}");
    let again = |faults| run(&sandbox, faults, &["--filter", "/small/", "--seed", "1", "--expect", "known.yaml"]);
    again("i").exits(0);
    again("").exits(0);
    again("id").exits(1);
    sandbox.write("known.yaml", text.replace("2999", "2001"));
    again("i").exits(1).says("its expectation has expired");
    sandbox.write("known.yaml", text.replace("expires:", "link:"));
    again("i").exits(2).says("needs `expires`");
}

#[test]
fn a_known_fault_is_named_and_fails_unless_it_is_accepted() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite("cases: [{name: mine, type: cf64, size: [5, 9], batch: 3, entry: strided}]");
    let run = |more: &[&str]| sandbox.gemm_cts(["run", suite]).args(more).library(library::OPENBLAS_SCIPY).finish();
    run(&[])
        .exits(1)
        .says("known fault: The complex strided calls step by half the stride. (docs/")
        .says("--accept-known");
    assert!(!run(&["--accept-known"]).exits(0).with_verdict("known").is_empty());
    // The list is for other libraries, and this one is as wrong as before.
    self::run(&sandbox, "a", &["--accept-known"]).exits(1).says("Known faults go by vendor");
}

#[test]
fn a_fault_of_groups_whose_transposes_differ_is_known_and_drafted_as_that() {
    let sandbox = Sandbox::new();
    let run = |suite, more: &[&str]| sandbox.gemm_cts(["run", suite]).args(more).library(library::BLIS_CONDA).finish();
    let accepted = run("conformance/batches", &["--filter", "groups", "--accept-known"]);
    assert_eq!(accepted.exits(0).with_verdict("known").len(), 22);

    // Here alpha tells the failing points from the others as well as the transposes do.
    let suite = sandbox.suite(
        "defaults: {type: f64, entry: grouped, beta: [0, 1, 2]}
cases:
  - {name: mixed, alpha: 2, groups: [5x9x7, {shape: 9x5x7, trans: TN}, {shape: 5x5x7, trans: NT}]}
  - {name: alike, groups: [5x9x7, 9x5x7, 5x5x7]}",
    );
    let failed = sandbox.gemm_cts(["run", suite, "--vendor", "cblas", "--library"]).arg(library::BLIS_CONDA.path());
    let text = draft(&sandbox, failed.finish().exits(1), &[]);
    assert!(text.contains(r#""kind = grouped""#) && text.contains(r#""mixed_transposes = true""#), "{text}");
}
