//! What a waiver covers, and what the certificate then says.

use super::{BUNDLE, certify, earns_nothing, junit_findings, text, verdict, verify, verify_any_signer};
use crate::support::{Sandbox, mutant};
use serde_json::json;

#[test]
fn a_waiver_counts_only_where_the_level_allows_one() {
    let with = |name: &str, level: &str, scope: &str| {
        let sandbox = Sandbox::new();
        let waiver =
            format!("reason: Known <b>fault</b>., clause: [exact, reads, writes, completes], ids: ['*'], {scope}");
        sandbox.write("waivers.yaml", format!("expectations: [{{{waiver}}}]"));
        let run = sandbox.gemm_cts(certify(level, &["--crash-waivers", "waivers.yaml"])).mutant(name).finish();
        (sandbox, run)
    };
    let (sandbox, run) = with("batch-offset-32-bit", "batched", "");
    assert_eq!(junit_findings(run.exits(0).says("meets batched-1, with waivers")), 0);
    run.says("the waivers cover 1 of 1 failed point\ncertified: ");
    assert!(text(&sandbox, "out/certificate.html").contains("Known &lt;b&gt;fault"));
    verify_any_signer(&sandbox, BUNDLE).exits(0).says("of huge-strides: Known <b>fault</b>.");
    sandbox.gemm_cts(["report", "out", "--out", "page.html"]).finish().says("Certified: batched-1, with waivers");

    let (sandbox, run) = with("batch-offset-32-bit", "batched", "expires: 2020-01-01");
    earns_nothing(&sandbox, &run, "the first is batched-1/huge-strides/");
    run.says("can be waived, in huge-strides:").says("`gemm-cts expect out --out waivers.yaml`");
    assert!(!run.stdout.contains("cannot be waived"), "{run}");
    let (sandbox, run) = with("groups-share-alpha", "grouped", "");
    earns_nothing(&sandbox, &run, "the level allows no waiver here");
    assert!(!run.says("points cannot be waived").stdout.contains("can be waived"), "{run}");
}

#[test]
fn not_run_and_crashed_are_waived_apart() {
    let with = |huge: &str, flag: &str| {
        let sandbox = Sandbox::new();
        sandbox.write("w.yaml", "expectations: [{reason: too little memory, clause: [completes], ids: ['*/huge-*']}]");
        let run = sandbox.gemm_cts(certify("batched", &[flag, "w.yaml", "--env", huge, "--vendor", "plugin"]));
        let run = run.arg("--library").arg(mutant::build("huge_strides")).finish();
        (sandbox, run)
    };
    let (sandbox, run) = with("HUGE=crashes", "--waivers");
    earns_nothing(&sandbox, &run, "may be waived here, but only with --crash-waivers");
    run.says("with `--crash-waivers waivers.yaml`");
    let (sandbox, run) = with("HUGE=declines", "--crash-waivers");
    earns_nothing(&sandbox, &run, "skipped as declined");
    run.says("for skipped points, list their ids");

    for (huge, flag, skip, outcome, example) in [
        ("HUGE=crashes", "--crash-waivers", json!(null), "crashed, hung or returned an error", "SIGABRT"),
        ("HUGE=declines", "--waivers", json!("declined"), "not run: declined by the library", "strides are too long"),
    ] {
        let (sandbox, run) = with(huge, flag);
        run.exits(0).says(outcome);
        let certificate = text(&sandbox, "out/certificate.html");
        assert!(certificate.contains(outcome) && certificate.contains(example), "{certificate}");
        assert_eq!(verdict(&sandbox)["waived"][0]["skip"], skip);
        verify_any_signer(&sandbox, BUNDLE).exits(0).says(outcome);
    }
}

/// Both were made by the release 0.1.0, and signed with the key in `version-1.pub`. The plain one's certificate
/// shows a secret-like variable, and must still be reproduced exactly.
#[test]
fn bundles_of_version_1_are_verified_by_its_rules() {
    let stored = |name: &str| format!("{}/tests/it/certify/version-1{name}", env!("CARGO_MANIFEST_DIR"));
    let check = |name: &str| verify(&Sandbox::new(), &[&stored(name), "--trust", &stored(".pub")]);
    check("-plain.tar.gz").exits(0).says("meets grouped-1;");
    check("-crash-waived.tar.gz").exits(0).says("too little memory (crashed, hung or returned an error)");
}
