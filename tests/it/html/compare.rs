//! Several libraries on one page, and bundles as inputs.

use super::Page;
use crate::support::library::{MKL, NETLIB};
use crate::support::{Sandbox, mutant};

/// A profile of this name for `tests/libs/arithmetics.c`, with what it declares.
fn run(sandbox: &Sandbox, name: &str, arithmetic: &str, declared: &str) {
    let profile = format!("{name}.yaml");
    sandbox.write(&profile, format!("name: {name}\nextends: cblas\n{declared}"));
    let start = |arguments: &[&str]| {
        let command = sandbox.gemm_cts(arguments).args(["--vendor", &profile, "--library"]);
        command.arg(mutant::build("arithmetics")).env("ARITHMETIC", arithmetic).finish()
    };
    start(&["run", "numerics", "--filter", "/k=", "--out", name]);
    sandbox.write(&format!("{name}/probe.json"), start(&["probe", "--json", "--type", "f32"]).stdout);
}

#[test]
fn tf32_and_truncation_stand_out_and_the_better_is_drawn_better_whatever_is_declared() {
    let sandbox = Sandbox::new();
    run(&sandbox, "wide", "double", "");
    run(&sandbox, "usual", "plain", "");
    run(&sandbox, "chopping", "chop", "arithmetic: [{types: [f32], rounding: truncate}]");
    run(&sandbox, "narrow", "tf32", "");
    let page = Page::of(&sandbox, &["narrow", "chopping", "usual", "wide"]);
    page.part("verdict")
        .says("wide is nearest the true value, and narrow errs")
        .says("results differ most between narrow");

    let glance = page.part("glance");
    let row = |name: &str| Page(format!("<{}", glance.0.split("<tr").find(|row| row.contains(name)).unwrap()));
    row("narrow").says("as with TF32").lacks("truncation");
    row("chopping").says("lean towards zero, as with truncation").lacks("TF32");
    row("usual").says("nothing");
    row("wide").says("1.0× the best nothing");

    let errors = page.part("errors").text();
    let places = ["wide 1.0×", "usual ", "chopping ", "narrow "].map(|name| errors.find(name).unwrap());
    assert!(places.is_sorted(), "{errors}");
    page.part("arithmetic").says("A keeps only 11 of its 24 bits").says("sums truncate");
    page.part("agreement").says("from a sample").says("differ, median").says("through one entry point");
}

#[test]
fn several_levels_give_bundles_that_report_and_diff_read_unless_they_were_altered() {
    let sandbox = Sandbox::new();
    let certify = sandbox.gemm_cts(["certify", "single", "half", "--out", "out"]).library(NETLIB).finish();
    certify.exits(1).says("single-1: certified").says("half-1: NOT certified");
    for library in [MKL, NETLIB] {
        sandbox.gemm_cts(["run", "numerics", "--out", library.vendor]).library(library).finish().exits(0);
    }
    let bundle = "out/single-1/bundle.tar.gz";
    let page = Page::of(&sandbox, &["mkl", "netlib", bundle, "out/half-1/bundle.tar.gz"]);
    page.part("glance").says("no bundle given netlib").says("✓ single-1 ✗ not half-1");
    page.part("glance").says("Error in its worst other type").says("× the best, in ");
    page.part("features").says("strided batch ✓ native ! only through a loop").says("mxfp4 – no – no");
    page.part("arithmetic").says("netlib f32 : sums keep");
    sandbox.gemm_cts(["diff", bundle, "out/single-1"]).finish().exits(0);

    let alter = format!(
        "tar xzf {bundle} && sed -i '$!s/\"micros\":/\"micros\":1/' single-1/run.jsonl && tar czf altered.tar.gz single-1"
    );
    sandbox.shell(&alter).finish().exits(0);
    for command in [
        ["diff", bundle, "altered.tar.gz"],
        ["report", "altered.tar.gz", "--out=altered.html"],
        ["diff", bundle, "single-1"],
    ] {
        sandbox.gemm_cts(command).finish().exits(2).says(" does not verify").says("run.jsonl");
    }
}
