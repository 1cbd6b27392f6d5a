//! The plugin ABI, the tile kind of case, and the page that takes a reader through adding a vendor.

use crate::simulators::Installation;
use crate::support::{Outcome, Sandbox, library, mutant};

fn run(sandbox: &Sandbox, suite: &str, fault: &str) -> Outcome {
    let command = sandbox.gemm_cts(["run", suite, "--vendor", "plugin", "--library"]).arg(mutant::build("plugin"));
    command.args(["--env", &format!("PLUGIN={fault}")]).finish()
}

const ONE: &str = "cases: [{name: c, type: f32, m: 4, n: 3, k: [5, 6], entry: one}]";

#[test]
fn every_part_of_a_call_reaches_the_plugin() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite(
        "
defaults: {type: f32, shape: 7x5x9, alpha: 2, beta: [0, -1], ld: tight+2, layout_a: [col, row], layout_c: [col, row]}
cases:
  - {name: conjugates, type: cf32, trans: [NC, CT], alpha: 1-2i, entry: one}
  - {name: extras, epilogue: [bias, relu, bias-gelu], scale_a: 2, scale_b: 0.25, scale_c: 4, ldd: 20, entry: one}
  - {name: batch, batch: 3, stride: tight+16}
  - {name: pointers, batch: 3, batching: pointers}
  - {name: groups, groups: [3x4x5, {shape: 6x2x7, batch: 2, alpha: 3}]}
  - {name: square, size: 8, entry: square}",
    );
    let run = run(&sandbox, suite, "");
    assert_eq!(run.exits(0).points(), run.with_verdict("pass"));
    let entries = ["one:plain", "strided:strided", "batched:batched", "grouped:grouped", "square:plain"];
    assert_eq!(run.entries_passed(), entries.map(String::from).into());
    assert_eq!(run.points()[0]["algorithms"], serde_json::json!(["red", "green", "blue"]));
    let target = &run.records("target")[0];
    assert_eq!([&target["name"], &target["version"], &target["device"]["driver"]], ["plugin@Paper-Card", "3.1", "7.7"]);
}

#[test]
fn a_fault_in_one_algorithm_is_named() {
    let sandbox = Sandbox::new();
    let run = run(&sandbox, sandbox.suite(ONE), "third-algorithm");
    assert!(run.exits(1).points().iter().all(|point| point.clause() == Some("exact")));
    run.says("(with blue)");
}

#[test]
fn a_plugin_gets_64_bit_arguments() {
    let sandbox = Sandbox::new();
    let wide = |fault| {
        let run =
            sandbox.gemm_cts(["run", "conformance/64-bit", "--filter", "64-bit/ld", "--vendor", "plugin", "--library"]);
        run.arg(mutant::build("plugin")).args(["--env", &format!("PLUGIN={fault}")]).finish()
    };
    let right = wide("");
    assert!(right.exits(0).entries_passed().contains("one:plain"));
    assert_eq!(right.records("target")[0]["int_bits"], 64);
    assert!(wide("int-ld").exits(1).with_verdict("fail").iter().any(|point| point.id().starts_with("64-bit/lda/f32/")));
}

#[test]
fn declining_is_a_skip_only_where_the_entry_says_that_it_may() {
    let sandbox = Sandbox::new();
    let suite = sandbox.suite("cases: [{name: c, type: f32, shape: 4x3x2}]");
    let verdicts = |fault| {
        let points = run(&sandbox, suite, fault).points();
        points.iter().map(|point| format!("{} {}", point.verdict(), point.reason())).collect::<Vec<_>>()
    };
    assert_eq!(verdicts(""), ["pass ", "skip only squares"]);
    assert_eq!(verdicts("declines"), ["fail the library refused a valid call: only squares", "skip only squares"]);
    run(&sandbox, suite, "no-memory").exits(3).says("every call was declined");
}

#[test]
fn every_matrix_of_a_scattered_batch_has_the_alignment_that_was_asked_for() {
    let sandbox = Sandbox::new();
    let check = "if ((uintptr_t)p->a.data % 128) return GEMM_CTS_FAILED;\nfloat alpha =";
    let source = include_str!("../../vendors/plugin/example.c").replace(".kind = GEMM_CTS_PLAIN", ".alignment = 128");
    sandbox.write("aligned.c", source.replace("float alpha =", check));
    sandbox.write("gemm_cts_plugin.h", include_str!("../../vendors/plugin/gemm_cts_plugin.h"));
    sandbox.shell("cc -shared -fPIC aligned.c -o aligned.so").finish().exits(0);
    // The matrices lie 128 and 192 bytes apart.
    let suite = sandbox.suite("cases: [{name: c, type: f32, size: [4, 5], batch: 3, batching: pointers}]");
    let run = sandbox.gemm_cts(["run", suite, "--vendor", "plugin", "--library", "aligned.so"]).finish();
    assert_eq!(run.exits(0).points().iter().map(|point| point.verdict()).collect::<Vec<_>>(), ["pass", "skip"]);
}

#[test]
fn a_lost_device_is_not_blamed_on_later_points() {
    let sandbox = Sandbox::new();
    let points = run(&sandbox, sandbox.suite(ONE), "spoils").exits(1).points();
    assert_eq!(points.iter().map(|point| point.verdict()).collect::<Vec<_>>(), ["fail", "pass"]);
}

#[test]
fn a_plugin_that_describes_itself_wrongly_is_told_how() {
    let sandbox = Sandbox::new();
    for (fault, cause) in [
        ("future", "it is a plugin of version 3, and this gemm-cts loads versions 1 to 2"),
        ("bad-type", "ambiguous"),
        ("bad-name", "`a/b`: an entry's name and symbols must be C identifiers"),
        ("bad-kind", "strided is of an unknown kind"),
        ("no-multiply", "it has no `multiply`"),
    ] {
        run(&sandbox, "smoke", fault).exits(3).says(cause);
    }
    let plugin = ["run", "--vendor", "plugin", "--library"];
    sandbox.gemm_cts(plugin).arg(library::NETLIB.path()).finish().exits(3).says("it lacks gemm_cts_plugin");
    sandbox.gemm_cts(plugin).arg(mutant::build("plugin")).args(["--device", "2"]).finish().exits(3).says("two cards");
}

#[test]
fn a_tile_has_the_size_that_is_advertised_and_is_skipped_without_one() {
    let sandbox = Sandbox::new();
    let run = run(&sandbox, "cubecl-cmma", "");
    assert_eq!(run.exits(0).with_verdict("pass")[0].id(), "cubecl-cmma/ones/f32/units=64/accumulator:tile");
    assert_eq!((run.with_verdict("pass").len(), run.with_verdict("skip").len()), (4, 2));
    for skipped in run.with_verdict("skip") {
        assert!(skipped.id().contains("units=256") && skipped.reason().contains("advertises no accumulator tile"));
    }
    sandbox.gemm_cts(["run", "cubecl-cmma", "--vendor", "builtin"]).finish().exits(3).says("no accumulator tiles");
}

#[test]
fn only_the_added_data_tells_rows_from_columns() {
    let sandbox = Sandbox::new();
    let failed = run(&sandbox, "cubecl-cmma", "rows-for-columns").exits(1).with_verdict("fail");
    assert_eq!(failed.len(), 2);
    assert!(failed.iter().all(|point| point.id().contains("/positions/") && point.clause() == Some("exact")));
    // At row 0, column 1 the tile holds 5: 5 * 0 + 1 + 2.5 is right, and 5 * 1 + 0 + 2.5 is not.
    assert!(failed[0].reason().contains("[0,1] got 7.5, expected 3.5"), "{failed:?}");
    run(&sandbox, "cubecl-cmma", "idle").exits(1).says("128 of 128 elements wrong (128 never written)");
}

#[test]
fn a_tile_takes_none_of_a_products_keys() {
    let sandbox = Sandbox::new();
    for (keys, cause) in [
        ("kind: tile, type: f32, units: 64, m: 4", "a tile takes no `m`"),
        ("kind: tile, type: f32", "a tile needs `units`"),
        ("kind: tile, type: i8, units: 64", "a tile is f32 or f64"),
        ("kind: tile, type: f32, units: 64, beta: 0.1", "a multiple of 1/16"),
        ("type: f32, size: 4, units: 64", "only a case with `kind: tile`"),
    ] {
        sandbox
            .gemm_cts(["check", sandbox.suite(&format!("cases: [{{name: c, {keys}}}]"))])
            .finish()
            .exits(2)
            .says(cause);
    }
}

/// Saves each block whose first line names a file, and runs each line of the shell blocks.
#[test]
fn the_page_on_adding_a_vendor_can_be_followed() {
    let sandbox = Sandbox::new();
    let mut runs = Vec::new();
    for block in include_str!("../../docs/adding-a-vendor.md").split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("yaml", text) => drop(sandbox.write(text.lines().next().unwrap().trim_start_matches("# "), text)),
            ("sh", lines) => runs.extend(lines.lines().map(|line| {
                let outcome = sandbox.shell(line).env("MUSA_HOME", Installation::Musa.root()).finish();
                outcome.exits(0);
                outcome.stdout
            })),
            _ => {}
        }
    }
    let verdicts: Vec<_> = runs.iter().filter(|printed| printed.contains("conforms: ")).collect();
    assert_eq!(verdicts.len(), 2, "{runs:?}");
    assert!(verdicts[0].contains("mublasGemmStridedBatchedEx:strided"), "{}", verdicts[0]);
    assert!(verdicts[1].contains("plugin: ") && verdicts[1].contains("2 distinct algorithms"));
}

#[test]
fn a_library_with_no_vendor_is_known_for_a_plugin() {
    let sandbox = Sandbox::new();
    let run = |library| sandbox.gemm_cts(["run", "--type", "f32", "--library"]).arg(library).finish();
    assert_eq!(run(mutant::build("plugin")).exits(0).records("target")[0]["profile"], "plugin");
    run("libm.so.6".into()).exits(3).says("cblas_sgemm").says("nor is it a plugin").says("--export example.c");
}
