//! How far two libraries' outputs are from each other, and the gate on that.

use crate::support::library::{Library, MKL, NETLIB, OPENBLAS};
use crate::support::{Sandbox, mutant};
use serde_json::Value;

fn distance(sandbox: &Sandbox, old: &str, new: &str) -> Vec<Value> {
    let diff = sandbox.gemm_cts(["diff", old, new, "--format", "json"]).finish();
    let json: Value = serde_json::from_str(&diff.stdout).unwrap();
    json["comparisons"][0]["distance"].as_array().unwrap().clone()
}

/// Runs `numerics` into `out`, and gives all that the library returned, by the inputs.
fn whole_outputs(sandbox: &Sandbox, library: Library, out: &str) -> Vec<Vec<f32>> {
    let whole = sandbox.path(format!("{out}-whole"));
    std::fs::create_dir(&whole).unwrap();
    let run = sandbox.gemm_cts(["run", "numerics", "--out", out, "--library"]).arg(mutant::build("arithmetics"));
    run.env("REAL", library.path()).env("WHOLE", &whole).finish().exits(0);
    let mut files: Vec<_> = std::fs::read_dir(whole).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let values = |bytes: Vec<u8>| bytes.chunks(4).map(bytemuck::pod_read_unaligned).collect();
    files.iter().map(|file| values(std::fs::read(file).unwrap())).collect()
}

/// The share that differ, the median and 99th percentile in ulps, and the largest normwise difference.
/// Each output weighs the same, as it does in the sample.
fn figures(one: &[Vec<f32>], other: &[Vec<f32>]) -> [f64; 4] {
    let place = |value: &f32| i64::from(value.abs().to_bits()) * value.signum() as i64;
    let norm = |values: &mut dyn Iterator<Item = f32>| values.map(|each| f64::from(each).powi(2)).sum::<f64>().sqrt();
    let (mut ulps, mut normwise) = (Vec::new(), 0.0_f64);
    for (a, b) in one.iter().zip(other) {
        let weight = 1.0 / (a.len() * one.len()) as f64;
        ulps.extend(a.iter().zip(b).map(|(x, y)| ((place(x) - place(y)).abs(), weight)));
        normwise = normwise.max(norm(&mut a.iter().zip(b).map(|(x, y)| x - y)) / norm(&mut a.iter().copied()));
    }
    ulps.sort_by_key(|(apart, _)| *apart);
    let quantile = |share: f64| {
        let mut below = 0.0;
        let reaches = |(_, weight): &&(i64, f64)| {
            below += weight;
            below >= share
        };
        ulps.iter().find(reaches).unwrap().0 as f64
    };
    let differing = ulps.iter().filter(|(apart, _)| *apart > 0).map(|(_, weight)| weight).sum();
    [differing, quantile(0.5), quantile(0.99), normwise]
}

#[test]
fn the_sample_agrees_with_the_whole_outputs_of_three_libraries() {
    let sandbox = Sandbox::new();
    let runs = [OPENBLAS, MKL, NETLIB].map(|each| (each.vendor, whole_outputs(&sandbox, each, each.vendor)));
    for (old, new) in [(&runs[0], &runs[1]), (&runs[0], &runs[2]), (&runs[1], &runs[2])] {
        let row = &distance(&sandbox, old.0, new.0)[0];
        assert_eq!((&row["type"], &row["points"]), (&"f32".into(), &old.1.len().into()));
        let sampled = ["differing", "median_ulps", "p99_ulps", "normwise"].map(|key| row[key].as_f64().unwrap());
        let whole = figures(&old.1, &new.1);
        println!("{} against {}: {sampled:?} in the sample, {whole:?} in all", old.0, new.0);
        // Four standard errors of 5,376 elements, of the 54 beyond the percentile, and of one point's 256.
        let allowed = [0.03, 1.0 + 0.15 * whole[1], 1.0 + 0.6 * whole[2], 0.35 * whole[3]];
        assert!((0..4).all(|figure| (sampled[figure] - whole[figure]).abs() <= allowed[figure]));
    }
}

#[test]
fn the_same_library_twice_gives_zero_and_the_gate_takes_a_limit_for_each_type() {
    let sandbox = Sandbox::new();
    for (out, library, seed) in [("a", OPENBLAS, "0"), ("b", OPENBLAS, "0"), ("c", NETLIB, "0"), ("d", OPENBLAS, "1")] {
        let arguments = ["run", "numerics", "--filter", "numerics/uniform", "--out", out, "--seed", seed];
        sandbox.gemm_cts(arguments).library(library).finish().exits(0);
    }
    let same = distance(&sandbox, "a", "b");
    assert!(same.len() >= 4 && same.iter().all(|row| row["differing"] == 0.0 && row["normwise"] == 0.0), "{same:?}");

    let gate = |new, limit| {
        sandbox.gemm_cts(["diff", "a", new, "--allow", "support-lost,missing", "--max-distance", limit]).finish()
    };
    gate("b", "0").exits(0);
    gate("c", "1e-4").exits(0).says("from a sample").says("where a sum cancels");
    gate("c", "1e-9").exits(1).says("f32 outputs").says("the limit is 1e-9");
    gate("c", "1e-4,f64=1e-18").exits(1).says("f64 outputs").says(" apart at numerics/uniform/f64/k=");
    for (limit, exit) in [("f64=1e-4", 0), ("f64=1e-18", 1)] {
        let flags = ["--allow", "support-lost,missing", "--format", "xml", "--max-distance", limit];
        let junit = sandbox.gemm_cts(["diff", "a", "c"]).args(flags).finish();
        junit.exits(exit).says(r#"<testcase name="max-distance/f64""#);
        assert_eq!(junit.stdout.contains(r#"<failure type="max-distance""#), exit == 1);
        assert!(!junit.stdout.contains("did not check"), "{junit}");
    }
    gate("c", "1e-9,f32=1e-4,cf32=1e-4").exits(0);
    gate("c", "e5m2=1").exits(3).says("no e5m2 point has a sample");
    gate("d", "1").exits(3).says("with the same seed");
    for bad in ["f33=1", "nan", "small"] {
        gate("c", bad).exits(2);
    }
}

#[test]
fn only_a_case_with_keep_has_a_sample() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite("defaults: {type: f32, size: 9, data: real}\ncases: [{name: a}, {name: b, keep: 5}]");
    let points =
        sandbox.gemm_cts(["run", suite, "--type", "f32", "--out", "run"]).mutant("").finish().exits(0).points();
    for point in points {
        let digits = point["numerics"]["sample"].as_str().map(str::len);
        assert_eq!(digits, (point["case"] == "suite/b").then_some(5 * 8));
    }
    let gate = |limit| sandbox.gemm_cts(["diff", "run", "run", "--max-distance", limit]).finish();
    gate("0").exits(0).says("note: --max-distance did not check ").says("give each case a `keep`");
    gate("f64=0").exits(3).says("drop its limit").says("both runs have only the points of --type f32");
}

#[test]
fn a_call_that_crashed_is_as_far_as_can_be() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite("cases: [{name: a, type: f32, size: [4, 301], data: real, keep: 9}]");
    for (out, faults) in [("old", "x"), ("new", "")] {
        let run = sandbox.gemm_cts(["run", suite, "--out", out, "--library"]).arg(mutant::build("planted"));
        run.env("FAULTS", faults).finish();
    }
    sandbox.gemm_cts(["diff", "old", "new", "--max-distance", "1"]).finish().exits(1).says("Inf or NaN apart");
}
