//! Each limit on size that the manual gives: what is past it is refused by name, and nothing needs more than 2 GB.

use crate::simulators::Installation;
use crate::support::{Outcome, Sandbox};
use flate2::{Compression, write::GzEncoder};

const MIB: usize = 1 << 20;

/// Runs gemm-cts in 2 GB of address space. The cap on processor time only ends an endless loop.
pub fn capped(sandbox: &Sandbox, arguments: &str) -> Outcome {
    let line = format!("ulimit -v 2000000 && ulimit -t 100 && exec gemm-cts {arguments}");
    // Each thread reserves address space, so their number must not depend on the host.
    sandbox.shell(&line).env("RAYON_NUM_THREADS", "2").finish()
}

fn check(text: &str) -> Outcome {
    let sandbox = Sandbox::new();
    capped(&sandbox, &format!("check {}", sandbox.write("x.yaml", text)))
}

#[track_caller]
fn assert_refused(text: &str, limit: &str) {
    check(text).exits(2).says("x.yaml").says("limit").says(limit);
}

fn list(item: &str, count: usize) -> String {
    format!("[{}]", vec![item; count].join(","))
}

fn case(keys: &str) -> String {
    format!("cases:\n- name: c\n  <<: {{{keys}}}")
}

fn named_cases(count: usize) -> String {
    (0..count).fold("cases:\n".into(), |text, index| text + &format!("- name: c{index}\n"))
}

#[test]
fn of_any_yaml_file() {
    let level = |level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1);
    assert_refused(&"#".repeat(16 * MIB + 1), "16 MiB");
    assert_refused(&"[".repeat(100_000), "64 levels");
    assert_refused(&format!("a: {}", "x".repeat(3 * MIB)), "2 MiB");
    assert_refused(&format!("a0: &a0 [x]\n{}", (1..30).map(level).collect::<String>()), "2000000 keys and values");
    assert_refused(&format!("a: &a {}\nb: {}", "x".repeat(MIB), list("*a", 100)), "64 MiB");

    let sandbox = Sandbox::new();
    for arguments in ["run /dev/zero", "run --vendor /dev/zero", "run --vendor builtin --expect /dev/zero"] {
        capped(&sandbox, arguments).exits(2).says("limit of 16 MiB");
    }
}

#[test]
fn of_a_suite() {
    assert_refused(&format!("cases: {}", list("c", 200_001)), "200000 cases");
    assert_refused(&format!("suite: {}", "x".repeat(257)), "256 bytes");
    assert_refused(&case(&format!("entry: {}", list("a", 257))), "256 entry points");
    assert_refused(&case(&format!("groups: {}", list("1x1x1", 10_001))), "10000 groups");
    assert_refused(&case("type: f32, size: 0..4000000000"), "10000000 values");
    assert_refused(&case("type: all, m: 1..4096, n: 1..4096, k: 1..4096"), "20000000 points");
    assert_refused(&case(&format!("type: f32, offset: 0..60000, groups: {}", list("1x1x1", 2000))), "100000000 groups");
    let listed = format!("type: f32, shape: 2000x1x1, offset: 0..60000, data: {{a: {}, b: 1}}", list("1", 2000));
    assert_refused(&case(&listed), "listed values");
    assert_refused(&case("type: f32, size: 1000000"), "1 TiB");
    assert_refused(&case("type: f32, m: 1..1000, n: 1..1000, k: [1, 2, 3, 2^31]"), "at m=1000,n=1000,k=2147483648");
    assert_refused(&case("type: f32, size: 2, lda: 2^60"), "16 TiB");
    assert_refused(&case("type: f32, shape: 1x1x2^31, data: {a: 1, b: 0, expect: 0}"), "16777216 elements");
    let wide = "type: f32, shape: 2x2^22x1, data: {a: [1, 1], b: 1, expect: 1}";
    assert_refused(&case(wide), "4194304 elements");
}

#[test]
fn cases_share_their_defaults() {
    let entries = list(&"x".repeat(256), 256);
    let text = format!("defaults: {{type: f32, size: 1, entry: {entries}}}\n{}", named_cases(40_000));
    check(&text).exits(0).says("cases: 40000,");
}

#[test]
fn a_uniform_answer_is_checked_at_any_size() {
    let with = |keys: &str, expect| check(&case(&format!("type: f32, {keys}, data: {{a: 1, b: 1, expect: {expect}}}")));
    with("size: 60000", 60_000).exits(0);
    with("size: 60000", 50_000).exits(2).says("but the data gives 60000");
    with("size: 1, batch: 4000000000", 1).exits(0);
}

#[test]
fn of_a_profile() {
    assert_refused(&format!("extends: {}", list("cublaslt", 20_000)), "16 `extends`");
    assert_refused(&format!("extends: cblas\nvariants: {}", list("{requires: a}", 101)), "100 `variants`");
    assert_refused(&format!("entries: {}", list("{name: a, call: cblas, types: f32}", 1001)), "1000 `entries`");
}

#[test]
fn a_line_of_a_log_may_be_longer_than_the_memory() {
    let sandbox = Sandbox::new();
    let call = "MKL_VERBOSE SGEMM(N,N,4,2,3,0x10,0x20,4,0x30,3,0x40,0x50,4) 1us\n";
    let log = std::fs::File::options().append(true).open(sandbox.path(sandbox.write("log", call))).unwrap();
    log.set_len(2100 * MIB as u64).unwrap();
    capped(&sandbox, "import log --out s.yaml --strict").exits(4).says("longer than 1 MiB (log:2)").says("calls: 1");
}

fn record(sandbox: &Sandbox) -> String {
    let suite = sandbox.suite("cases: [{name: c, type: f32, size: 2}]");
    sandbox.gemm_cts(["run", suite, "--vendor", "builtin", "--out", "good"]).finish().exits(0);
    std::fs::read_to_string(sandbox.path("good/run.jsonl")).unwrap()
}

#[test]
fn of_a_record() {
    let sandbox = Sandbox::new();
    let header = record(&sandbox).lines().next().unwrap().to_owned() + "\n";
    let file = sandbox.path(sandbox.write("bad/run.jsonl", &header));
    std::fs::File::options().append(true).open(file).unwrap().set_len(1 << 34).unwrap();
    for arguments in [
        "diff good bad",
        "merge bad --out merged",
        "report bad --out page.html",
        "history add bad",
        "expect bad",
        "repro bad c",
        "run suite.yaml --vendor builtin --out bad --resume",
    ] {
        let outcome = capped(&sandbox, arguments);
        outcome.says("run.jsonl:2: the line is longer than the limit of 32 MiB");
        // To `merge`, a record that cannot be read is a node that has not reported.
        outcome.exits(if outcome.code == Some(4) && arguments.starts_with("merge") { 4 } else { 2 });
    }
    let nested = format!("{header}{{\"id\":\"c\",\"point\":{{\"m\":{}\n", "[".repeat(100_000));
    sandbox.write("bad/run.jsonl", nested);
    capped(&sandbox, "expect bad").exits(2).says("run.jsonl:2").says("recursion limit");
    sandbox.write("bad/run.jsonl", header.replacen("\"plan\"", "\"shard\":\"1/4000000000\",\"plan\"", 1));
    capped(&sandbox, "merge bad --out merged").says("from 1 to 100000 shards");
    capped(&sandbox, "merge good --out merged --require-nodes 'n[0-99999999999]'").exits(2).says("a million names");
}

#[test]
fn a_count_in_a_record_or_a_history_takes_no_memory() {
    let sandbox = Sandbox::new();
    let run = record(&sandbox);
    let plan =
        |points: u64| sandbox.write("big/run.jsonl", run.replace("\"planned\":1", &format!("\"planned\":{points}")));
    plan(u64::MAX);
    capped(&sandbox, "diff good big").exits(2).says("`planned` passes the limit");
    plan(1 << 40);
    capped(&sandbox, "diff good big").exits(4);
    capped(&sandbox, "merge big --out merged").exits(4);
    capped(&sandbox, "report big --out page.html").exits(0);
    capped(&sandbox, "history --db h add big").exits(0);
    let history = rusqlite::Connection::open(sandbox.path("h")).unwrap();
    history.execute_batch("UPDATE targets SET points = 9000000000000000000").unwrap();
    capped(&sandbox, "history --db h list --json").exits(0).says("9000000000000000000");
    capped(&sandbox, "report h --out page.html").exits(0);
}

#[test]
fn times_in_a_record_add_up_without_overflow() {
    let sandbox = Sandbox::new();
    let point = |size| {
        format!(
            r#"{{"id":"s/c/f32/m={size}/g:plain","verdict":"pass","target":"builtin","case":"s/c","micros":{}}}"#,
            u64::MAX
        )
    };
    let opening: String = record(&sandbox).split_inclusive('\n').take(2).collect();
    let opening = opening.replace("\"planned\":1", "\"planned\":2");
    sandbox.write("slow/run.jsonl", format!("{opening}{}\n{}\n", point(1), point(2)));
    capped(&sandbox, "report slow --out page.html").exits(0);
}

#[test]
fn a_history_holds_data_and_no_program() {
    let sandbox = Sandbox::new();
    record(&sandbox);
    capped(&sandbox, "history --db h add good").exits(0);
    let endless = "ALTER TABLE stacks RENAME TO one; CREATE VIEW stacks AS
        WITH RECURSIVE many AS (SELECT * FROM one UNION ALL SELECT * FROM many) SELECT * FROM many";
    let history = rusqlite::Connection::open(sandbox.path("h")).unwrap();
    history.execute_batch(endless).unwrap();
    history.query_row("SELECT * FROM stacks LIMIT 1 OFFSET 1000", [], |_| Ok(())).unwrap();
    capped(&sandbox, "history --db h list").exits(2).says("the history h: ");
    capped(&sandbox, "history --db /dev/zero list").exits(2).says("/dev/zero");
}

#[test]
fn of_a_bundle() {
    let sandbox = Sandbox::new();
    // The header alone says how large the file is.
    let mut header = tar::Header::new_ustar();
    header.set_size(1 << 32);
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    archive.append_data(&mut header, "run.jsonl", std::io::empty()).unwrap();
    sandbox.write("large.tgz", archive.into_inner().unwrap().finish().unwrap());
    capped(&sandbox, "verify large.tgz").exits(2).says("256 MiB, the limit");
    sandbox.write("long/manifest.json", list("0", 3 * MIB));
    capped(&sandbox, "verify long").exits(2).says("manifest.json is larger than the limit of 4 MiB");

    sandbox.gemm_cts(["certify", "fp8", "--vendor", "builtin", "--out", "bundle"]).finish().exits(1);
    replace_part(&sandbox, "run.jsonl", &"{}\n".repeat(500_001));
    capped(&sandbox, "verify bundle").exits(2).says("500000 lines, the limit");
}

/// Changes a file in the folder `bundle`, and makes the manifest fit.
pub fn replace_part(sandbox: &Sandbox, name: &str, text: &str) {
    let manifest = std::fs::read(sandbox.path("bundle/manifest.json")).unwrap();
    let mut manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap();
    manifest["blake3"][name] = blake3::hash(text.as_bytes()).to_string().into();
    sandbox.write("bundle/manifest.json", manifest.to_string());
    sandbox.write(&format!("bundle/{name}"), text);
}

/// Of a case that is too large, and of a small one after it.
#[track_caller]
fn assert_skips(keys: &str, target: &[std::ffi::OsString], reason: &str) {
    let sandbox = Sandbox::new();
    let suite = format!("defaults: {{type: f32}}\ncases: [{{name: large, {keys}}}, {{name: small, size: 2}}]");
    let run = sandbox.gemm_cts(["run", sandbox.suite(&suite)]).args(target).finish();
    let (large, small): (Vec<_>, Vec<_>) = run.exits(0).points().into_iter().partition(|it| it.id().contains("large"));
    assert!(!large.is_empty() && !small.is_empty() && small.iter().all(|point| point.verdict() == "pass"), "{run}");
    assert!(large.iter().all(|point| point.verdict() == "skip" && point.reason().contains(reason)), "{large:?}");
    assert!(run.junit().contains(reason));
}

#[test]
fn a_case_too_large_for_the_host_is_skipped() {
    assert_skips("size: 500000", &["--vendor".into(), "builtin".into()], "GiB of host memory");
}

#[test]
fn a_case_too_large_for_a_simulated_device_is_skipped() {
    // It has 4 GiB, and A spans 8, which it cannot map sparsely.
    let mut target = Installation::Rocm6.target("rocblas");
    target.extend(["--env", "SIMULATOR_NO_VIRTUAL_MEMORY=1"].map(Into::into));
    assert_skips("shape: 2x2x3, lda: 2^30", &target, "memory");
}

#[test]
fn of_the_points_in_several_files_together() {
    let sandbox = Sandbox::new();
    sandbox.write("most.yaml", case("type: f32, m: 1..2000, n: 1..100, k: 1..100"));
    sandbox.write("one-more.yaml", case("type: f32, size: 1"));
    capped(&sandbox, "run most.yaml one-more.yaml --vendor builtin").exits(2).says("20000000 points together");
}
