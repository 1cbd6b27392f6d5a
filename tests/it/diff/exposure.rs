//! A run and a diff say whether a job is exposed, and how much of it was tested.

use crate::capture::build_job;
use crate::support::{Outcome, Sandbox, mutant};
use serde_json::{Value, json};

fn on_plugin(sandbox: &Sandbox, suite: &str, fault: &str, out: &str) -> Outcome {
    let run = sandbox.gemm_cts(["run", suite, "--out", out, "--vendor", "plugin", "--library"]);
    run.arg(mutant::build("plugin")).env("PLUGIN", fault).finish()
}

fn captured() -> Sandbox {
    let sandbox = Sandbox::new();
    build_job(&sandbox);
    sandbox
        .gemm_cts(["capture", "--out", "job.yaml", "./job"])
        .env("MKL_THREADING_LAYER", "sequential")
        .finish()
        .exits(0);
    sandbox
}

fn read(sandbox: &Sandbox, file: &str) -> String {
    std::fs::read_to_string(sandbox.path(file)).unwrap()
}

#[test]
fn a_fault_at_scalars_that_the_log_lacks_is_a_regression() {
    let sandbox = Sandbox::new();
    let log = "MKL_VERBOSE SGEMM(T,T,48,40,32,0x1,0x100,32,0x200,40,0x2,0x300,48) 1.00us CNR:OFF Dyn:1 FastMM:1 TID:0  NThr:1\n";
    sandbox.gemm_cts(["import", sandbox.write("log", log.repeat(3)), "--out", "job.yaml"]).finish().exits(0);
    sandbox.gemm_cts(["run", "job.yaml", "--out", "old"]).mutant("").finish().exits(0).says("Not exposed");
    let new = sandbox.gemm_cts(["run", "job.yaml", "--out", "new"]).mutant("beta-one-drops-alpha").finish();
    new.exits(1)
        .says("EXPOSED: a fault lies in the kernel that the job gets for 3 calls (100%): imported/f32-TT-48x40x32.");
    let diff = sandbox.gemm_cts(["diff", "old", "new"]).finish();
    diff.exits(1).says("Tested on both stacks: 100% of the job's calls (3 of 3).").says("EXPOSED: a new fault");
    let both = sandbox.gemm_cts(["diff", "new", "new"]).finish();
    both.exits(0).says("No new fault").says("exposed on both stacks in 3 calls");
}

#[test]
fn a_fault_in_an_algorithm_that_the_job_does_not_get_is_named_as_such() {
    let sandbox = captured();
    on_plugin(&sandbox, "job.yaml", "", "old").exits(0);
    on_plugin(&sandbox, "job.yaml", "third-algorithm", "new").exits(1).says("Not exposed").says("Only with a tuner");
    let diff = sandbox.gemm_cts(["diff", "old", "new", "--out", "diff.json"]).finish();
    diff.exits(1)
        .says("Not exposed: no new fault")
        .says("Only with a tuner: a new fault")
        .says("not in the library's first choice");
    assert!(!diff.stdout.contains("of the workload's"), "{diff}");
    let exposure = &serde_json::from_str::<Value>(&read(&sandbox, "diff.json")).unwrap()["exposure"][0];
    assert_eq!([&exposure["faults"]["calls"], &exposure["faults_if_tuned"]["calls"]], [&json!(0), &json!(300)]);
    sandbox.gemm_cts(["report", "--diff", "old", "new", "--out", "page.html"]).finish().exits(0);
    assert!(read(&sandbox, "page.html").contains("Only with a tuner"));
}

#[test]
fn a_fault_that_moves_into_the_first_choice_is_a_regression() {
    use super::records::*;
    let failing = |more| Run::of([point("p", 8, with(breaks("fail", "exact"), with(json!({"calls": 5}), more)))]);
    let (tuned, first) = (failing(json!({"first_choice_passed": true})), failing(json!({})));
    super::diff(&tuned, &first, &[])
        .exits(1)
        .says("EXPOSED: a new fault")
        .says("first choice of algorithm passed before");
    super::diff(&first, &tuned, &[]).exits(0);
}

#[test]
fn a_job_that_was_not_tested_whole_is_fit_only_with_a_lower_threshold() {
    let sandbox = Sandbox::new();
    let cases =
        "[{name: ran, type: f32, size: [4, 5], entry: plain, calls: 2}, {name: fp8, type: e4m3, size: 4, calls: 6}]";
    let suite = sandbox.suite(&format!("{{unread_calls: 10, cases: {cases}}}"));
    sandbox.gemm_cts(["run", suite, "--out", "run"]).mutant("").finish().exits(0).says("Exposure unknown in part");
    let said = "Tested on both stacks: 20% of the job's calls (4 of 20; 6 skipped; 10 not read from its log).";
    let diff = |more: &[&str]| sandbox.gemm_cts(["diff", "run", "run"]).args(more).finish();
    assert_eq!(diff(&["--out", "diff.md"]).exits(3).says("no verdict: only 20%").stdout.lines().next(), Some(said));
    assert_eq!(read(&sandbox, "diff.md").lines().nth(2), Some(said));
    diff(&["--min-coverage", "20.1"]).exits(3);
    diff(&["--min-coverage", "20%"]).exits(0);
    for mistake in ["0.95", "101", "most"] {
        diff(&["--min-coverage", mistake]).exits(2).says("percentage");
    }
    for (threshold, is_fit) in [("100", false), ("20", true)] {
        sandbox
            .gemm_cts(["report", "--diff", "run", "run", "--out", "page.html", "--min-coverage", threshold])
            .finish()
            .exits(0);
        assert_eq!(read(&sandbox, "page.html").contains("Fit to roll out"), is_fit);
    }
}

#[test]
fn calls_that_a_filter_or_the_old_stack_left_out_were_not_tested() {
    let sandbox = Sandbox::new();
    let suite =
        sandbox.suite("cases: [{name: one, type: f32, size: 4, calls: 1}, {name: two, type: f32, size: 5, calls: 3}]");
    sandbox.gemm_cts(["run", suite, "--out", "whole"]).mutant("").finish().exits(0);
    sandbox
        .gemm_cts(["run", suite, "--out", "part", "--filter", "one"])
        .mutant("")
        .finish()
        .exits(0)
        .says("(1 of 4; 3 not run)");
    for runs in [["part", "part"], ["part", "whole"]] {
        sandbox.gemm_cts(["diff"]).args(runs).finish().exits(3).says("25% of the job's calls");
    }
}

#[test]
fn the_libraries_of_one_device_share_a_job_and_others_take_a_portable_call_without_its_workspace() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite(
        "defaults: {size: 16, calls: 1, workspace: 4096, sms: 8, portable: true}\n\
         cases: [{name: bias, type: f16, epilogue: bias}, {name: complex, type: cf64, math: 3m}, {name: plain, type: f32}]",
    );
    let nvidia = crate::simulators::Installation::Nvidia.target("cublas");
    sandbox.gemm_cts(["run", suite, "--vendor", "cublaslt"]).args(nvidia).finish().exits(0).says("Tested: 100%");
    sandbox.gemm_cts(["run", suite]).mutant("").finish().exits(0).says("(2 of 3; 1 skipped)");
}

#[test]
fn a_call_is_tested_only_with_all_its_points_and_one_with_no_count_is_made_once() {
    let sandbox = Sandbox::new();
    let log = "MKL_VERBOSE SGEMM(N,N,8,8,8,0x1000,0x2000,8,0x3000,8,0x4000,0x5000,8) 1.00us CNR:OFF Dyn:1 FastMM:1 TID:0  NThr:1\n";
    let logs = [sandbox.write("mkl.log", log.repeat(3)), sandbox.write("table.csv", "M,N,K,dtype\n4,5,6,f64\n")];
    sandbox.gemm_cts(["import", "--out", "job.yaml"]).args(logs).finish().exits(0).says("is made once");
    let run = |filter| sandbox.gemm_cts(["run", "job.yaml", "--filter", filter]).mutant("").finish();
    run("/").says("(4 of 4)");
    run("/f64-").says("(1 of 4; 3 not run)");
    run(".real/")
        .says("(0 of 4; 4 only partly tested, since some of their points were not run).")
        .says("tested in full");
}
