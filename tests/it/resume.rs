//! A run that is killed and resumed ends as one that was left alone.

use crate::fleet::{Rng, verdicts};
use crate::stopping::{mutant_profile, processes_in, wait_until};
use crate::support::{Outcome, Sandbox, library};
use rustix::process::{Pid, Signal, kill_process};
use std::time::Duration;

pub const SMALL: &str = "cases: [{name: c, type: [f32, f64, e4m3], m: 6..8, n: 5, k: 3}]";

/// Two targets, of which one fails wherever the shape is 7x5x3.
pub fn both(sandbox: &Sandbox, out: &str) -> Vec<String> {
    let vendors = ["--vendor", mutant_profile(sandbox), "--vendor", "builtin", "--env", "MUTANT=h-nan"];
    ["run", "suite.yaml", "--resume", "--out", out].into_iter().chain(vendors).map(String::from).collect()
}

fn record(sandbox: &Sandbox, folder: &str) -> Vec<u8> {
    std::fs::read(sandbox.path(folder).join("run.jsonl")).unwrap_or_default()
}

#[track_caller]
pub fn assert_same(resumed: &Outcome, whole: &Outcome) {
    resumed.exits(whole.code.unwrap());
    assert_eq!(verdicts(resumed), verdicts(whole));
    for kind in ["run", "target", "part", "problem", "end"] {
        assert_eq!(resumed.records(kind).len(), whole.records(kind).len(), "{kind}");
    }
    let counts = |run: &Outcome| {
        let mut counts: Vec<_> = run.junit().split("points: ").skip(1).map(|rest| rest[..6].to_string()).collect();
        counts.sort();
        counts
    };
    assert_eq!(counts(resumed), counts(whole));
}

#[test]
fn kills_at_random_moments_change_no_verdict() {
    let sandbox = Sandbox::new();
    sandbox.suite(
        "cases:
          - {name: wide, type: [f32, e4m3], m: 1..60, n: 200, k: [100, 130]}
          - {name: bad, type: f32, m: 6..8, n: 5, k: 3, alpha: [1, 2]}
          - {name: more, type: f64, m: 1..40, n: 150, k: 100}",
    );
    let whole = sandbox.gemm_cts(both(&sandbox, "whole")).finish();
    assert_eq!(whole.exits(1).with_verdict("fail").len(), 2);
    let (size, mut rng, mut cut_short) = (record(&sandbox, "whole").len() as u64, Rng(7), 0);
    for out in ["first", "second", "third"] {
        for signal in [Signal::KILL, Signal::TERM, Signal::KILL, Signal::INT, Signal::KILL] {
            // Some signals come while it starts, and the others once it has written some more.
            let more = if rng.below(4) == 0 { 0 } else { rng.below(size / 4) };
            let goal = (record(&sandbox, out).len() + more as usize).min(size as usize * 9 / 10);
            let running = sandbox.gemm_cts(both(&sandbox, out)).start();
            wait_until("the record has grown", || record(&sandbox, out).len() >= goal);
            std::thread::sleep(Duration::from_micros(rng.below(20_000)));
            kill_process(Pid::from_child(&running.child), signal).unwrap();
            cut_short += usize::from(running.finish().code != Some(1));
        }
        assert_same(&sandbox.gemm_cts(both(&sandbox, out)).finish(), &whole);
    }
    assert!(cut_short > 0);
    wait_until("no worker is left", || processes_in(&sandbox) == 0);
}

#[test]
fn a_record_may_be_cut_anywhere() {
    let sandbox = Sandbox::new();
    sandbox.suite(SMALL);
    let whole = sandbox.gemm_cts(both(&sandbox, "whole")).finish();
    let (bytes, mut rng) = (record(&sandbox, "whole"), Rng(1));
    let ends: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at] == b'\n').collect();
    // Within, just before the newline of, and after the header, each target, a point, the last point and the ending.
    let edges = [0, 1, 2, 4, ends.len() - 2, ends.len() - 1].map(|line| [ends[line] - 9, ends[line], ends[line] + 1]);
    let random = (0..4).map(|_| rng.below(bytes.len() as u64) as usize);
    for cut in edges.into_iter().flatten().chain([0, 5]).chain(random) {
        sandbox.write("cut/run.jsonl", &bytes[..cut]);
        assert_same(&sandbox.gemm_cts(both(&sandbox, "cut")).finish(), &whole);
        let kept = ends[..ends.len() - 1].iter().copied().rfind(|&end| end <= cut).unwrap_or(0);
        assert_eq!(record(&sandbox, "cut")[..kept], bytes[..kept], "cut at {cut}");
    }
    // What a power failure leaves.
    sandbox.write("cut/run.jsonl", [&bytes[..ends[5] + 20], &[0; 4096]].concat());
    assert_same(sandbox.gemm_cts(both(&sandbox, "cut")).finish().says(", and was resumed after "), &whole);
}

#[test]
fn a_finished_run_is_left_as_it_is() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite(SMALL);
    for (fault, filter, code) in [("", "c", 0), ("h-nan", "c", 1), ("", "e4m3", 3)] {
        let out = format!("exit-{code}");
        let run =
            || sandbox.gemm_cts(["run", suite, "--resume", "--filter", filter, "--out", &out]).mutant(fault).finish();
        let (junit, bytes) = (run().exits(code).junit(), record(&sandbox, &out));
        let again = run();
        again.exits(code).says("resuming after").says("had already finished (it started at 2").says("nothing ran now");
        assert_eq!((again.junit(), record(&sandbox, &out)), (junit, bytes));
    }
}

#[test]
fn another_plan_or_library_is_refused_and_nothing_is_lost() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite(SMALL);
    let resume = |suite: &str| sandbox.gemm_cts(["run", suite, "--out", "run", "--resume"]);
    let junit = resume(suite).mutant("").finish().exits(0).junit();
    let bytes = record(&sandbox, "run");
    let known = sandbox.write("known.yaml", "expectations: [{reason: r, clause: [exact], ids: [x]}]");
    let edited = sandbox.write("edited/suite.yaml", SMALL.replace("k: 3", "k: 4"));
    for (run, cause) in [
        (resume(suite).mutant("").args(["--seed", "1"]), "--seed is 0, not 1"),
        (resume(suite).mutant("").args(["--filter", "f32"]), "--filter is none, not `f32`"),
        (resume(suite).mutant("").args(["--shard", "1/2"]), "--shard is none, not 1/2"),
        (resume(suite).mutant("").arg("--strict"), "--strict is off, not on"),
        (
            resume(suite).mutant("").args(["--expect", known]),
            "different expectations; give the same --expect files and --accept-known",
        ),
        (resume(edited).mutant(""), "the suite suite has other content"),
        (resume("smoke").mutant(""), "the list of suites is [suite], not [smoke]"),
        (resume(suite).mutant("h-nan"), "MUTANT is none, not `h-nan`"),
        (resume(suite).args(["--vendor", "builtin"]), "cblas is not among those here"),
        (resume(suite).arg("--library").arg(library::OPENBLAS_CONDA.path()), "a different library"),
    ] {
        assert_eq!((&run.finish().exits(2).says(cause).junit(), &record(&sandbox, "run")), (&junit, &bytes));
    }

    // The same path and version, with other content.
    let mut library = std::fs::read(crate::support::mutant::path()).unwrap();
    let moved = || resume(suite).args(["--library", "./libmutant.so"]).finish();
    sandbox.write("libmutant.so", &library);
    moved().exits(0);
    library.push(0);
    sandbox.write("libmutant.so", &library);
    moved().exits(2).says("the library file's hash");

    sandbox.write("run/run.jsonl", "my notes");
    resume(suite).mutant("").finish().exits(2).says("run.jsonl:1");
    assert_eq!(record(&sandbox, "run"), b"my notes");
    sandbox.shell("gemm-cts run --resume").finish().exits(2).says("--out");
}

#[test]
fn a_job_that_is_requeued_goes_on_on_another_node() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite(SMALL);
    let on = |node| sandbox.gemm_cts(["run", suite, "--out", "run", "--resume", "--vendor", "builtin", "--node", node]);
    let whole = verdicts(on("a").finish().exits(0));
    let text = String::from_utf8(record(&sandbox, "run")).unwrap();
    sandbox.write("run/run.jsonl", text.split_inclusive('\n').take(4).collect::<String>());
    let wrong_node = on("b").args(["--require-devices", "8"]).finish();
    assert_eq!((wrong_node.exits(3).points().len(), wrong_node.records("problem").len()), (2, 2));

    let resumed = on("c").finish();
    assert_eq!(verdicts(resumed.exits(0)), whole);
    assert!(resumed.records("problem").is_empty() && !resumed.junit().contains("<error"));
    assert_eq!([&resumed.lines()[0]["host"]["name"], &resumed.lines()[4]["host"]["name"]], ["a", "c"]);
}

#[test]
fn a_folder_has_one_writer() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite("cases: [{name: c, type: f32, shape: 7x5x3}]");
    let run = || sandbox.gemm_cts(["run", suite, "--out", "run", "--timeout", "10m"]).mutant("h-hang");
    let first = run().start();
    wait_until("the first has begun", || record(&sandbox, "run").ends_with(b"\"planned\":1}\n"));
    let others = [run(), run().arg("--resume"), sandbox.gemm_cts(["merge", "nothing", "--out", "run"])];
    let others = others.map(|other| other.start()).map(|other| other.finish());
    kill_process(Pid::from_child(&first.child), Signal::TERM).unwrap();
    assert_eq!(first.finish().exits(4).records("run").len(), 1);
    others.iter().for_each(|other| _ = other.exits(2).says("another run is writing there"));
    assert!(!sandbox.path("run/run.1.jsonl").exists());
}

#[test]
fn a_full_disk_is_named_and_is_no_pass() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite(SMALL);
    let run = |out| sandbox.gemm_cts(["run", suite, "--vendor", "builtin", "--resume", "--out", out]).finish();
    let fill = |file: &str| {
        std::fs::create_dir_all(sandbox.path(file).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink("/dev/full", sandbox.path(file)).unwrap();
    };
    fill("record/run.jsonl");
    let junit = run("record").exits(4).says("cannot write record/run.jsonl: No space left on device").junit();
    assert!(junit.contains("<error") && junit.contains("No space left"));

    run("report").exits(0);
    fill("merged/run.jsonl");
    sandbox.gemm_cts(["merge", "report", "--out", "merged"]).finish().exits(4).says("No space left on device");
}

#[test]
fn other_demands_cannot_change_a_finished_runs_verdict() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite("cases: [{name: c, type: f32, size: 3}]");
    let run =
        |out, arguments: &[&str]| sandbox.gemm_cts(["run", suite, "--resume", "--out", out]).args(arguments).finish();
    let builtin = ["--vendor", "builtin"];
    run("lacking", &["--vendor", "builtin", "--vendor", "mublas"]).exits(3);
    run("lacking", &builtin).exits(2).says("would change its verdict");
    run("lacking", &["--vendor", "mublas", "--vendor", "builtin"]).exits(3);

    run("good", &builtin).exits(0);
    let record = std::fs::read(sandbox.path("good/run.jsonl")).unwrap();
    run("good", &["--vendor", "mublas"]).exits(2);
    run("good", &["--vendor", "builtin", "--require-model", "H100"]).exits(2);
    assert_eq!(std::fs::read(sandbox.path("good/run.jsonl")).unwrap(), record);
}
