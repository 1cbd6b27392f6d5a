//! `gemm-cts certify`: who earns a level, and who does not.

mod archives;
mod privacy;
mod signatures;
mod tampering;
mod trust;
mod waivers;

use crate::simulators::Installation;
use crate::support::{Outcome, Sandbox, library, mutant};
use serde_json::{Value, json};

const BUNDLE: &str = "out/bundle.tar.gz";

fn certify<'a>(level: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&["certify", level, "--out", "out"], more].concat()
}

fn verify(sandbox: &Sandbox, arguments: &[&str]) -> Outcome {
    sandbox.gemm_cts(["verify"]).args(arguments).finish()
}

fn verify_any_signer(sandbox: &Sandbox, bundle: &str) -> Outcome {
    verify(sandbox, &[bundle, "--any-signer"])
}

fn text(sandbox: &Sandbox, name: &str) -> String {
    std::fs::read_to_string(sandbox.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn verdict(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&text(sandbox, "out/verdict.json")).unwrap()
}

/// The failures and errors in the JUnit file.
fn junit_findings(outcome: &Outcome) -> usize {
    let junit = outcome.junit();
    let document = roxmltree::Document::parse(&junit).unwrap();
    document.descendants().filter(|node| node.has_tag_name("failure") || node.has_tag_name("error")).count()
}

/// It fails, and yet leaves all its evidence.
#[track_caller]
fn earns_nothing(sandbox: &Sandbox, outcome: &Outcome, why: &str) {
    outcome.exits(1).says("NOT CERTIFIED").says(why);
    assert!(junit_findings(outcome) > 0 && verdict(sandbox)["certified"] == false);
    assert!(sandbox.path(BUNDLE).exists() && !sandbox.path("out/certificate.html").exists());
}

fn keygen(sandbox: &Sandbox, name: &str, kind: &str, passphrase: &str) {
    sandbox.shell(&format!("ssh-keygen -q -t {kind} -N '{passphrase}' -C {name}@lab -f {name}")).finish().exits(0);
}

#[test]
fn mkl_earns_a_certificate_that_verify_accepts() {
    let sandbox = Sandbox::new();
    keygen(&sandbox, "vendor", "ed25519", "");
    let run = sandbox.gemm_cts(certify("single", &["--sign", "vendor"])).library(library::MKL).finish();
    assert_eq!(junit_findings(run.exits(0).says("certified: mkl meets single-1")), 0);
    let found = verdict(&sandbox);
    let entries = found["entries"].as_array().unwrap();
    assert!(["cblas_sgemm:plain", "sgemm_:plain"].iter().all(|entry| entries.contains(&json!(entry))), "{found}");
    assert!(found["passed"] == entries.len() * 7158, "{found}");
    assert!(found["recomputed"].as_u64() > Some(entries.len() as u64 * 6900), "{found}");
    let certificate = text(&sandbox, "out/certificate.html");
    assert!(
        ["libmkl_rt", "accumulator-bits", "`bad-arguments` is not checked"].iter().all(|it| certificate.contains(it))
    );

    std::fs::rename(sandbox.path(BUNDLE), sandbox.path("mailed.tar.gz")).unwrap();
    std::fs::remove_dir_all(sandbox.path("out")).unwrap();
    let checked = verify(&sandbox, &["mailed.tar.gz", "--trust", "vendor.pub", "--level", "single"]);
    checked.exits(0).says("mkl meets single-1").says("signed by vendor@lab");
    verify(&sandbox, &["mailed.tar.gz", "--level", "double"]).exits(1).says("is for single-1, not for double-1");
}

/// Every later release must go on accepting it, so this pins the bundle's format too.
#[test]
fn a_bundle_from_a_real_gpu_is_verified_without_one() {
    let bundle = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/certify/h200-fp8-1.tar.gz");
    let checked = verify_any_signer(&Sandbox::new(), bundle);
    checked.exits(0).says("cublaslt@NVIDIA-H200 meets fp8-1, with waivers; 509 points passed, 473 recomputed");
    verify(&Sandbox::new(), &[bundle, "--level", "fp8"]).exits(1).says("is for fp8-1, not for fp8-2");
}

#[test]
fn mutants_earn_none() {
    for (level, name, why) in [
        ("single", "corner-tile-short-k", "failed under `exact`"),
        ("double", "row-tail-unwritten", "failed under `exact`"),
        ("half", "edge-rows-swapped", "failed under `exact`"),
        ("batched", "tf32-when-strided", "probe: f32: bits-of-a is 11"),
        ("grouped", "groups-share-alpha", "failed under `exact`"),
    ] {
        let sandbox = Sandbox::new();
        earns_nothing(&sandbox, &sandbox.gemm_cts(certify(level, &["--fail-fast"])).mutant(name).finish(), why);
        if level == "grouped" {
            verify(&sandbox, &[BUNDLE]).exits(1).says("it did not earn grouped-1").says(why);
        }
    }
}

#[test]
fn a_name_without_a_version_means_the_latest() {
    let sandbox = Sandbox::new();
    let profile = sandbox.write("lt.yaml", include_str!("../libs/mutant_features/lt.yaml"));
    let run = sandbox.gemm_cts(certify("fp8", &["--vendor", profile, "--env", "MUTANT=e4m3-as-ieee", "--library"]));
    earns_nothing(&sandbox, &run.arg(mutant::build("mutant_features")).finish(), "fp8-2/largest-in-a/");
}

#[test]
fn a_skip_is_a_failure_and_a_loop_is_no_batch() {
    for (level, why) in [("fp8", "for want of a plain entry point"), ("batched", "for want of a strided entry point")] {
        let sandbox = Sandbox::new();
        earns_nothing(&sandbox, &sandbox.gemm_cts(certify(level, &["--vendor", "builtin"])).finish(), why);
    }
}

#[test]
fn no_one_passes_by_declaring_less() {
    let sandbox = Sandbox::new();
    let profile = sandbox.write("own.yaml", "extends: cblas\nverified: hardware\narithmetic: [{rounding: truncate}]");
    let run = sandbox.gemm_cts(certify("grouped", &["--vendor", profile, "--env", "MUTANT=truncating", "--library"]));
    let run = run.arg(mutant::path()).finish();
    assert_eq!(run.with_verdict("fail"), []);
    earns_nothing(&sandbox, &run, "the profile declares rounding truncate, and the level needs nearest");
    run.says("probe: f32: rounding is truncate, and the level needs nearest");
}

#[test]
fn the_page_of_a_certification_gives_its_verdict() {
    let sandbox = Sandbox::new();
    let page = |runs: &[&str]| {
        let written = sandbox.gemm_cts(["report", "--out", "page.html"]).args(runs).finish();
        written.exits(0).stdout.clone() + &text(&sandbox, "page.html")
    };
    // Every point that runs passes, but only through a loop.
    sandbox.gemm_cts(certify("batched", &["--vendor", "builtin"])).finish().exits(1);
    sandbox.gemm_cts(["certify", "grouped", "--out", "good"]).mutant("").finish().exits(0);
    for runs in [&["out"][..], &["out/run.jsonl"], &["good", "out"]] {
        let page = page(runs);
        assert!(page.starts_with("page.html: Not certified") && !page.contains("Conforms"), "{page}");
        assert!(page.contains("for want of a strided entry point"), "{page}");
    }
    assert!(page(&["good"]).starts_with("page.html: Certified: grouped-1\n"));
    sandbox.shell("cp out/run.jsonl good").finish().exits(0);
    assert!(page(&["good"]).contains("run.jsonl has been changed"));
}

#[test]
fn a_certificate_from_a_profile_that_has_met_no_hardware_says_so() {
    let sandbox = Sandbox::new();
    let run = sandbox.gemm_cts(certify("batched", &[]));
    run.args(Installation::Rocm6.target("rocblas")).finish().exits(0);
    let (checked, certificate) = (verify_any_signer(&sandbox, BUNDLE), text(&sandbox, "out/certificate.html"));
    for caveat in ["never on its hardware", "`writes` is only partly checked", "Unconfirmed in the profile"] {
        checked.exits(0).says(caveat);
        assert!(certificate.contains(caveat), "{certificate}");
    }
}

#[test]
fn a_limit_on_the_size_of_files_is_named_and_leaves_no_certificate() {
    let sandbox = Sandbox::new();
    let line = format!("ulimit -f 100; gemm-cts certify grouped --out out --library '{}'", mutant::path().display());
    sandbox.shell(&line).finish().exits(3).says("ulimit -f");
    assert!(!sandbox.path("out/certificate.html").exists());
}

#[test]
fn bad_usage_is_refused_before_anything_runs() {
    let sandbox = Sandbox::new();
    sandbox.write("note.txt", "no key");
    for (arguments, why) in [
        (certify("quadruple", &[]), "this gemm-cts has batched-1, block-fp8-1"),
        (certify("single", &["--sign", "absent"]), "cannot read the key file absent"),
        (certify("single", &["--sign", "note.txt"]), "note.txt is not an SSH key"),
        (certify("single", &["--filter", "tiny"]), "--filter"),
    ] {
        sandbox.gemm_cts(arguments).finish().exits(2).says(why);
    }
    sandbox.write("twin.yaml", "extends: builtin\nverified: hardware");
    let two = sandbox.gemm_cts(certify("single", &["--vendor", "builtin", "--vendor", "twin.yaml"]));
    two.finish().exits(2).says("one library on one device");
    sandbox.gemm_cts(certify("single", &["--vendor", "cublas"])).finish().exits(3);
    assert!(!sandbox.path("out").exists());

    sandbox.write("out/certificate.html", "earlier");
    sandbox.gemm_cts(certify("single", &["--vendor", "builtin"])).finish().exits(2).says("name a new folder");
    assert_eq!(text(&sandbox, "out/certificate.html"), "earlier");
    sandbox.gemm_cts(["certify", "--list"]).finish().exits(0).says("half-output-1");
}
