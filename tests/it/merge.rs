//! `merge` gives the verdict of the whole fleet, and blames a card only when it alone differs.

use crate::fleet::{Rng, test_cases, verdicts};
use crate::support::{Outcome, Sandbox};
use serde_json::{Value, json};

const SUITE: &str = "cases:
  - {name: whole, type: [f32, e4m3], m: 6..9, n: 5, k: 3}
  - {name: real, type: f32, data: real, m: 1..20, n: 4, k: 9}";

fn merge(sandbox: &Sandbox, arguments: &str) -> Outcome {
    sandbox.gemm_cts(["merge", "--out", "merged"]).args(arguments.split(' ')).finish()
}

fn run(sandbox: &Sandbox, fault: &str, arguments: &str) -> Outcome {
    sandbox.gemm_cts(["run", sandbox.suite(SUITE)]).mutant(fault).args(arguments.split(' ')).finish()
}

fn save(sandbox: &Sandbox, folder: &str, lines: &[Value]) {
    sandbox.write(&format!("{folder}/run.jsonl"), lines.iter().map(|line| format!("{line}\n")).collect::<String>());
}

fn card(node: usize) -> Value {
    json!({
        "model": "Card", "ordinal": node % 8, "uuid": format!("uuid-{node}"), "architecture": "", "memory_bytes": 0,
        "driver": "1", "runtime": "1", "visible": 8,
    })
}

/// The records of simulated nodes with one card each: a real run's, with `change` applied to each point.
/// It gets the node's number and the point's.
fn fleet(sandbox: &Sandbox, nodes: usize, mut change: impl FnMut(usize, usize, &mut Value)) -> String {
    let real = run(sandbox, "", "--filter real").exits(0).lines();
    let folders = (0..nodes).map(|node| {
        let mut lines = real.clone();
        lines[0]["host"]["name"] = format!("node{node:03}").into();
        lines[1]["device"] = card(node);
        lines[2..real.len() - 1].iter_mut().enumerate().for_each(|(point, line)| change(node, point, line));
        save(sandbox, &format!("runs/{node}"), &lines);
        format!("runs/{node}")
    });
    folders.collect::<Vec<_>>().join(" ")
}

fn other_bits(point: &mut Value, which: u64) {
    let digest = u64::from_str_radix(point["digest"].as_str().unwrap(), 16).unwrap();
    point["digest"] = format!("{:016x}", digest ^ which).into();
}

fn wrong(point: &mut Value) {
    other_bits(point, 1);
    (point["verdict"], point["clause"]) = ("fail".into(), "bound".into());
}

/// Each comparison's kind, with the hosts of any card that it blames.
fn findings(merged: &Outcome) -> Vec<String> {
    let describe = |found: &Value| match found["kind"].as_str().unwrap() {
        "odd-card" => format!("odd-card {}", found["cards"][0]["host"].as_str().unwrap()),
        kind => kind.into(),
    };
    merged.records("comparison").iter().map(describe).collect()
}

#[test]
fn merged_shards_are_the_unsharded_run() {
    let sandbox = Sandbox::new();
    let whole = run(&sandbox, "h-nan", "--out whole");
    (1..=3)
        .for_each(|shard| drop(run(&sandbox, "h-nan", &format!("--shard {shard}/3 --node n{shard} --out s{shard}"))));
    let merged = merge(&sandbox, "s3 s1 s2 s1/run.jsonl ./s2");
    merged.exits(1).says("was given twice").says("nodes: 3");
    assert_eq!((verdicts(&merged), test_cases(&merged)), (verdicts(&whole), test_cases(&whole)));
    let [target] = merged.records("target").try_into().unwrap();
    assert_eq!((&target["planned"], &target["whole"]), (&whole.records("target")[0]["planned"], &Value::Null));

    let lines = merged.lines();
    let failure = lines.iter().position(|line| line["verdict"] == "fail").unwrap();
    let host = &lines[..failure].iter().rfind(|line| line["record"] == "part").unwrap()["host"]["name"];
    assert!(merged.junit().contains(&format!("on {}\n", host.as_str().unwrap())));

    let expect = |run| sandbox.gemm_cts(["expect", run, "--reason", "r"]).finish().exits(0).stdout.clone();
    assert_eq!(expect("merged"), expect("whole"));
    // A pattern that matches the output folder does no harm the second time.
    assert_eq!(verdicts(merge(&sandbox, "merged s1 s2 s3").exits(1)), verdicts(&whole));
}

#[test]
fn what_is_missing_or_unfinished_exits_4() {
    let sandbox = Sandbox::new();
    let shards =
        [1, 2, 3].map(|shard| run(&sandbox, "", &format!("--shard {shard}/3 --node gpu0{shard}.lab --out s{shard}")));
    save(&sandbox, "killed", &shards[2].lines()[..4]);
    sandbox.write("empty/run.jsonl", "");
    sandbox.write("nodes.txt", "# rack 1\ngpu[01-03]\ngpu07\n");
    run(&sandbox, "fused", "--shard 3/3 --node odd --out other-stack").exits(0);
    merge(&sandbox, "s1 s2 s3 --require-nodes gpu[01-03]").exits(0).says("conforms: 24 points passed, 4 skipped");
    for (arguments, cause) in [
        ("s1 s3", "cblas: shard 2/3 is missing"),
        ("s2 s2", "shards 1/3, 3/3 are missing"),
        ("s1 s2 killed", "shard 3/3 on gpu03.lab (killed) is unfinished, after 2 of"),
        ("s1 s2 other-stack", "Shard 3/3 ran on odd, but there MUTANT is `fused`, not none"),
        ("s1 s2 s3 empty", "empty holds no run"),
        ("runs/*", "runs/* holds no run"),
        ("s1 s2 s3 --require-nodes gpu[01-04]", "the node gpu04 was expected, and never reported"),
        ("s1 s2 s3 --require-nodes-file nodes.txt", "the node gpu07 was expected"),
    ] {
        let merged = merge(&sandbox, arguments);
        assert!(merged.exits(4).says(cause).junit().contains(cause));
        assert!(test_cases(&merged).contains(&("gemm-cts::incomplete".into(), "error".into())));
    }
}

#[test]
fn findings_outrank_a_dead_node_which_outranks_a_missing_shard() {
    let sandbox = Sandbox::new();
    run(&sandbox, "", "--shard 1/2 --node a --out half").exits(0);
    run(&sandbox, "", "--require-devices 8 --node b --out dead").exits(3);
    run(&sandbox, "h-nan", "--node c --out bad").exits(1);
    merge(&sandbox, "half dead").exits(3).says("on b (dead): --require-devices 8").says("shard 2/2 is missing");
    merge(&sandbox, "half dead bad").exits(1);
}

#[test]
fn a_later_run_of_a_node_does_not_excuse_what_never_opened() {
    let sandbox = Sandbox::new();
    let absent =
        sandbox.gemm_cts(["run", sandbox.suite(SUITE), "--library", "./none.so", "--node", "a", "--out", "absent"]);
    absent.finish().exits(3);
    let later = run(&sandbox, "", "--node a --out later").exits(0).lines();
    merge(&sandbox, "absent later").exits(3).says("on a (absent)");
    let mut header = later[0].clone();
    header["started"] = "2020-01-01T00:00:00Z".into();
    save(&sandbox, "killed", &[header]);
    merge(&sandbox, "killed later").exits(4).says("on a (killed) is unfinished");
}

#[test]
fn an_old_pass_does_not_speak_for_today() {
    let sandbox = Sandbox::new();
    let mut lines = run(&sandbox, "", "--node a --out today").exits(0).lines();
    save(&sandbox, "killed", &lines[..4]);
    lines[0]["started"] = "2020-01-01T00:00:00Z".into();
    save(&sandbox, "old", &lines);
    merge(&sandbox, "old").exits(4).says("on a (old) began at 2020-01-01T00:00:00Z, longer ago than --max-age");
    merge(&sandbox, "old --max-age 250000h").exits(0);
    merge(&sandbox, "old killed").exits(4).says("(killed) is unfinished");
    merge(&sandbox, "old --require-nodes a --max-age 12h").exits(4).says("(old) began at 2020-01-01T00:00:00Z");
    merge(&sandbox, "old today --max-age 12h").exits(0).says("today replaces old");

    // A node with a wrong clock would otherwise speak for ever, and replace every true run.
    lines[0]["started"] = "2200-01-01T00:00:00Z".into();
    save(&sandbox, "ahead", &lines);
    for runs in ["ahead", "ahead today"] {
        merge(&sandbox, runs).exits(4).says("further ahead than --max-age allows (168h); check that node's clock");
    }
}

#[test]
fn a_retry_in_the_same_folder_does_not_hide_the_first_failure() {
    let sandbox = Sandbox::new();
    run(&sandbox, "h-nan", "--node a --out retried").exits(1);
    let mut lines = run(&sandbox, "", "--node a --out retried").exits(0).lines();
    let merged = merge(&sandbox, "retried");
    let said = "the earlier run on a (retried/run.1.jsonl) failed at";
    assert!(merged.exits(0).says("since there MUTANT is `h-nan`, not none").junit().contains(said));
    merged.says("4 skipped").says("; 1 earlier run in the same folders failed\n");

    // With the same stack it is an intermittent failure.
    lines[0]["started"] = (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1)).to_string().into();
    lines.iter_mut().filter(|line| line["verdict"] == "pass").take(1).for_each(wrong);
    save(&sandbox, "first", &lines);
    std::fs::rename(sandbox.path("first/run.jsonl"), sandbox.path("retried/run.2.jsonl")).unwrap();
    for runs in ["retried", "retried/run.jsonl", "retried retried/run.2.jsonl"] {
        assert_eq!(merge(&sandbox, runs).exits(1).says("retried/run.2.jsonl").with_verdict("fail").len(), 1);
    }
    merge(&sandbox, "retried --max-age 30m").exits(0).says("since it is older than --max-age");
}

#[test]
fn a_node_that_lacked_resources_leaves_the_fleet_with_no_verdict() {
    let sandbox = Sandbox::new();
    let runs = fleet(&sandbox, 2, |node, point, line| {
        if (node, point) == (1, 3) {
            (line["verdict"], line["skip"], line["digest"]) = ("skip".into(), "no-resources".into(), Value::Null);
        }
    });
    merge(&sandbox, &runs).exits(3).says("on node001 (runs/1): 1 point lacked memory or another resource");
}

#[test]
fn a_node_s_untested_devices_are_counted() {
    let sandbox = Sandbox::new();
    let mut lines = run(&sandbox, "", "--node a").exits(0).lines();
    for ordinal in 0..4 {
        lines[1]["device"] = card(ordinal);
        lines[1]["device"]["visible"] = 4.into();
        save(&sandbox, &format!("d{ordinal}"), &lines);
    }
    merge(&sandbox, "d0").exits(0).says("1 of 4 devices was tested");
    let whole = merge(&sandbox, "d0 d1 d2 d3");
    assert!(!whole.exits(0).stdout.contains("of 4 devices"), "{whole}");
}

#[test]
fn a_card_that_skips_what_the_others_run_is_named() {
    let sandbox = Sandbox::new();
    for (skipped, code) in [(1, 0), (10, 0), (11, 3)] {
        let runs = fleet(&sandbox, 3, |node, point, line| {
            if node == 1 && point < skipped {
                (line["verdict"], line["digest"]) = ("skip".into(), Value::Null);
            }
        });
        let (merged, said) = (merge(&sandbox, &runs), format!("(UUID uuid-1) ran {} points and skipped", 20 - skipped));
        assert!(merged.exits(code).says(&said).junit().contains(&said));
        assert_eq!(findings(&merged), ["agree", "fewer-points"]);
    }
}

#[test]
fn a_rerun_command_names_the_shard_and_the_card_of_its_point() {
    let sandbox = Sandbox::new();
    for shard in [1, 2] {
        let mut lines = run(&sandbox, "", &format!("--filter real --shard {shard}/2")).exits(0).lines();
        lines[1]["device"] = card(shard + 2);
        let point = &mut lines[2];
        (point["verdict"], point["clause"], point["point"]) = ("fail".into(), "stateless".into(), json!({}));
        save(&sandbox, &format!("s{shard}"), &lines);
    }
    let junit = merge(&sandbox, "s1 s2").exits(1).junit();
    for options in ["--device 3 --filter real --shard 1/2", "--device 4 --filter real --shard 2/2"] {
        assert!(junit.contains(options), "{junit}");
    }
}

#[test]
fn a_resubmitted_shard_replaces_its_first_attempt_but_not_its_findings() {
    let sandbox = Sandbox::new();
    run(&sandbox, "", "--shard 1/2 --node a --out s1");
    let mut first = run(&sandbox, "", "--shard 2/2 --node b --out s2").lines();
    run(&sandbox, "", "--shard 2/2 --node c --out elsewhere");
    run(&sandbox, "", "--shard 2/2 --node b --out again");
    let whole = verdicts(merge(&sandbox, "s1 s2").exits(0));
    save(&sandbox, "killed", &first[..4]);
    for runs in ["s1 killed elsewhere", "s1 killed s2", "s1 again s2"] {
        assert_eq!(verdicts(merge(&sandbox, runs).exits(0).says("replaces")), whole);
    }
    // Another card's finished run is a second opinion.
    assert_eq!(findings(merge(&sandbox, "s1 s2 elsewhere").exits(0)), ["agree"]);

    let point = first.iter().position(|line| line["verdict"] == "pass").unwrap();
    other_bits(&mut first[point], 2);
    save(&sandbox, "drifted", &first);
    assert_eq!(findings(merge(&sandbox, "s1 drifted again").exits(0)), ["not-repeatable"]);
    wrong(&mut first[point]);
    save(&sandbox, "killed", &first[..=point]);
    let merged = merge(&sandbox, "s1 killed elsewhere");
    assert!(merged.exits(1).says("whose findings still count").records("problem").is_empty());
}

#[test]
fn bad_input_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    let lines = run(&sandbox, "", "--out a").lines();
    run(&sandbox, "", "--out seeded --seed 1");
    run(&sandbox, "", "--out filtered --filter real");
    sandbox.gemm_cts(["merge", "a", "--out", "earlier"]).finish().exits(0);
    sandbox.write("garbage/run.jsonl", "no run\n");
    save(&sandbox, "doubled", &[&lines[..lines.len() - 1], &lines[2..3]].concat());
    let mut shard = run(&sandbox, "", "--out s1 --shard 1/2").lines();
    shard[0]["shard"] = "2/2".into();
    save(&sandbox, "s2", &shard);
    for (arguments, cause) in [
        ("a seeded", "seeded has a different plan from a: --seed is 1, not 0"),
        ("a filtered", "--filter is `real`, not none"),
        ("a earlier", "earlier is a merged run"),
        ("a garbage", "garbage/run.jsonl:1"),
        ("doubled", "more points than were planned"),
        ("s1 s2", "s1 and s2 are different shards, yet hold some of the same points"),
        ("a --require-nodes gpu[3-1]", "gpu[3-1]"),
        ("a --require-nodes-file nowhere", "cannot use the list of nodes nowhere"),
    ] {
        merge(&sandbox, arguments).exits(2).says(cause);
        assert!(!sandbox.path("merged").exists());
    }
    let in_place = sandbox.gemm_cts(["merge", "a", "--out", "a"]).finish();
    assert_eq!(in_place.exits(2).says("a folder of its own").lines(), lines);
}

#[test]
fn another_tool_s_junit_file_is_not_replaced() {
    let sandbox = Sandbox::new();
    run(&sandbox, "", "--out a").exits(0);
    sandbox.write("merged/junit.xml", "<testsuites/>");
    assert_eq!(merge(&sandbox, "a").exits(2).says("--force").junit(), "<testsuites/>");
    assert!(merge(&sandbox, "a --force").exits(0).junit().contains("cblas_sgemm"));
}

#[test]
fn one_flipped_bit_among_200_nodes_names_its_card() {
    let sandbox = Sandbox::new();
    let runs = fleet(&sandbox, 200, |node, point, line| {
        if (node, point) == (137, 11) {
            other_bits(line, 1);
        }
    });
    let merged = merge(&sandbox, &runs);
    merged.exits(1).says("node137 device 1 (UUID uuid-137) differs from the others among 200").says("real/f32/m=12/");
    assert_eq!(findings(&merged), ["odd-card node137"]);
    assert_eq!(merged.with_verdict("pass").len(), 200 * 20);
    let cases = [("cblas::devices-agree", "failure"), ("cblas::suite/real/cblas_sgemm:plain", "")];
    assert_eq!(test_cases(&merged), cases.map(|(name, result)| (name.into(), result.into())));
    assert!(merged.junit().contains("uuid-137"));

    let healthy = merge(&sandbox, &runs.replace("runs/137 ", ""));
    assert_eq!(findings(healthy.exits(0).says("199 devices with the same stack agree at all 20 points")), ["agree"]);
}

#[test]
fn a_faulty_library_on_every_node_accuses_none() {
    let sandbox = Sandbox::new();
    ["a", "b", "c"].iter().for_each(|node| drop(run(&sandbox, "h-nan", &format!("--node {node} --out {node}"))));
    let merged = merge(&sandbox, "a b c");
    assert_eq!(findings(merged.exits(1).says("the library is at fault, and no card")), ["library-fault"]);
    assert!(merged.says("----\non a, b, c\n").junit().contains("on a, b, c\n"));

    // The nodes fail alike, so one expectation covers them all, unless another node passes.
    let expect = |run| sandbox.gemm_cts(["expect", run, "--reason", "r"]).finish();
    let drafted = expect("merged");
    assert_eq!((&drafted.exits(0).stdout, drafted.stderr.as_str()), (&expect("a").stdout, ""));
    run(&sandbox, "", "--node d --out d");
    merge(&sandbox, "a b d").exits(1);
    expect("merged").exits(0).says("2 of the points pass on another target");
}

#[test]
fn a_card_is_told_from_the_library() {
    let sandbox = Sandbox::new();
    let mut rng = Rng(0);
    let check = |nodes, change: &mut dyn FnMut(usize, usize, &mut Value), code, expected: &[&str]| {
        let merged = merge(&sandbox, &fleet(&sandbox, nodes, change));
        assert_eq!(findings(merged.exits(code)), expected, "{merged}");
        merged
    };
    let when = |holds: bool, line: &mut Value, change: fn(&mut Value)| {
        if holds {
            change(line);
        }
    };
    let flip: fn(&mut Value) = |line| other_bits(line, 1);

    check(3, &mut |node, point, line| when((node, point) == (1, 3), line, wrong), 1, &["odd-card node001"]);
    check(5, &mut |_, point, line| when(point == 3, line, wrong), 1, &["library-fault"])
        .says("all 5 devices are wrong");
    // A bad library does not hide a bad card, and the one card that is right is not blamed.
    let mut both = |node, point, line: &mut Value| when(point == 3 || (node, point) == (4, 9), line, wrong);
    check(5, &mut both, 1, &["odd-card node004", "library-fault"]);
    check(5, &mut |node, point, line| when(point == 3 && node > 0, line, wrong), 1, &["library-fault"]);
    check(8, &mut |node, point, line| when(node == point && node < 4, line, wrong), 1, &["library-fault"])
        .says("intermittent");
    check(
        8,
        &mut |node, _, line| when(node == 2 || node == 5, line, flip),
        1,
        &["odd-card node002", "odd-card node005"],
    );

    let merged = check(2, &mut |node, point, line| when((node, point) == (1, 3), line, flip), 0, &["no-majority"]);
    merged.says("node000 device 0 (UUID uuid-0) and node001 device 1 (UUID uuid-1) disagree").says("no majority");
    check(2, &mut |node, point, line| when((node, point) == (1, 3), line, wrong), 1, &["no-majority"]);

    // Libraries that do not repeat themselves: always, now and then, and by their own showing.
    for (nodes, rarity) in [(3, 1), (3, 4), (8, 10), (60, 50)] {
        let mut noise = |_, _, line: &mut Value| {
            let which = if rng.below(rarity) == 0 { 1 + rng.below(3) } else { 0 };
            other_bits(line, which);
        };
        check(nodes, &mut noise, 0, &["not-repeatable"]);
    }
    let mut admitted = |node, point, line: &mut Value| match (node, point) {
        (_, 0) => (line["verdict"], line["clause"]) = ("warn".into(), "repeatable".into()),
        (1, 5) => flip(line),
        _ => {}
    };
    check(3, &mut admitted, 0, &["not-repeatable"]);
    // A card with less free memory may choose another algorithm.
    let mut other_algorithm = |node, _, line: &mut Value| {
        line["algorithms"] = json!([if node == 1 { "small" } else { "large" }]);
        when(node == 1, line, flip);
    };
    check(3, &mut other_algorithm, 0, &["agree"]);
}

#[test]
fn only_like_stacks_are_compared_and_strict_wants_them_to_agree() {
    let sandbox = Sandbox::new();
    let runs = fleet(&sandbox, 3, |node, _, line| other_bits(line, u64::from(node == 2)));
    let edit = |node: usize, from: &str, to: &str| {
        let file = format!("runs/{node}/run.jsonl");
        sandbox.write(&file, std::fs::read_to_string(sandbox.path(&file)).unwrap().replace(from, to));
    };
    (0..3).for_each(|node| edit(node, r#""strict":false"#, r#""strict":true"#));
    assert_eq!(findings(merge(&sandbox, "runs/1 runs/2").exits(1)), ["no-majority"]);
    edit(2, r#""driver":"1""#, r#""driver":"2""#);
    let merged = merge(&sandbox, &runs);
    assert_eq!(findings(merged.exits(0).says("2 devices with the same stack")), ["agree"]);
    merged.says("the stack of node002 is not compared with that of node000, as the driver is 2, not 1");
    let names: Vec<_> =
        merged.records("target").iter().map(|target| json!([target["name"], target["host"]["name"]])).collect();
    assert_eq!(json!(names), json!([["cblas", "node000"], ["cblas#2", "node001"], ["cblas#3", "node002"]]));
}
