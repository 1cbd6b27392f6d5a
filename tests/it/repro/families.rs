//! Programs for the families and runtimes beyond BLAS. The GPU vendors here are simulators.

use super::{WARNINGS, build, command, forge, read, repro};
use crate::simulators::Installation::{self, Corex3, Corex4, Dtk, Nvidia, Rocm5, Rocm6, Rocm7};
use crate::support::{Sandbox, library, mutant};
use std::ffi::OsString;
use std::path::Path;

/// Fails a case under `fault`, a variable, and checks its program with and without that. The run does
/// not record the variable, so the case is not shrunk, and all of its keys reach the program.
fn shows(sandbox: &Sandbox, target: &[OsString], fault: &str, keys: &str, message: &str) {
    fail(sandbox, target, fault, keys);
    // A loader variable is never taken from a record.
    let variables = target.windows(2).filter(|pair| pair[0] == "--env").flatten();
    let repro = sandbox.gemm_cts(["repro", "run", "one", "--out", "report", "--for", "1h"]).args(variables);
    repro.finish().exits(0).says("did not reproduce");
    check_program(sandbox, fault, message);
}

fn fail(sandbox: &Sandbox, target: &[OsString], fault: &str, keys: &str) {
    let suite = sandbox.suite(&format!("cases: [{{name: one, {keys}}}]"));
    let (name, value) = fault.split_once('=').unwrap();
    sandbox.gemm_cts(["run", suite, "--out", "run"]).args(target).env(name, value).finish().exits(1);
}

fn check_program(sandbox: &Sandbox, fault: &str, message: &str) {
    build(sandbox);
    let (run, (name, value)) = (command(sandbox, "Run").replace(fault, ""), fault.split_once('=').unwrap());
    sandbox.shell(&run).env(name, value).finish().exits(1).says("FAULT").says(message);
    let without = sandbox.shell(&run).finish();
    assert!(!without.exits(0).says("ok").stdout.contains("declines"), "{without}");
}

fn target(vendor: &str, library: &Path) -> Vec<OsString> {
    vec!["--vendor".into(), vendor.into(), "--library".into(), library.into()]
}

/// Or a fault would be put down to the profile.
fn trusted(sandbox: &Sandbox, installation: Installation, vendor: &str) -> Vec<OsString> {
    installation.target(sandbox.write("trusted.yaml", format!("extends: {vendor}\nverified: hardware")))
}

/// Builds a library whose source is in this folder.
fn compile(sandbox: &Sandbox, name: &str, needed: &Path) -> std::path::PathBuf {
    let (source, folder) =
        (format!("{}/tests/it/repro/{name}.c", env!("CARGO_MANIFEST_DIR")), needed.parent().unwrap());
    let line = format!(r#"cc {WARNINGS} -shared -fPIC -o lib{name}.so "$0" "$1" -Xlinker -rpath -Xlinker "$2""#);
    sandbox.shell(&line).arg(source).arg(needed).arg(folder).finish().exits(0);
    sandbox.path(format!("lib{name}.so"))
}

const FLIP: &str = "SIMULATOR_FAULT=flip";
const STALE: &str = "SIMULATOR_STALE_GRAPH=1";
const WRONG: &str = "elements are wrong";

fn simulated(rows: &[(Installation, &str, &str, &str, &str)]) {
    let sandbox = Sandbox::new();
    for &(installation, vendor, fault, keys, message) in rows {
        shows(
            &sandbox,
            &trusted(&sandbox, installation, vendor),
            fault,
            &format!("shape: 12x9x5, beta: 2, {keys}"),
            message,
        );
    }
}

#[test]
fn simulated_cublas_gets_guarded_memory_and_each_kind_of_call() {
    let groups = "type: f32, groups: [12x9x5, {shape: 16x8x3, batch: 2, alpha: 3}], entry: GroupedBatchedEx";
    let sandbox = Sandbox::new();
    shows(&sandbox, &Nvidia.target("cublas"), FLIP, groups, WRONG);
    simulated(&[
        (Nvidia, "cublas", FLIP, "type: f32@tf32, layout: row, pointer_mode: device, entry: Sgemm", WRONG),
        (Nvidia, "cublas", FLIP, "type: cf64, trans: CN, batch: 3, batching: pointers, entry: ZgemmBatched", WRONG),
        (Nvidia, "cublas", "SIMULATOR_FAULT=read-past", "type: f16, batch: 2, entry: StridedBatchedEx_64", "ILLEGAL"),
        (
            Nvidia,
            "cublas",
            "SIMULATOR_FAULT=write-far-before",
            "type: f64, callers: 2, entry: Dgemm",
            "is not an element",
        ),
    ]);
}

#[test]
fn simulated_cublaslt_gets_its_descriptors_scales_and_bias() {
    let fp8 = "type: e4m3xe5m2-to-bf16, scale_a: 2, scale_b: 0.5, scale_c: 4, math: fast-accumulation";
    simulated(&[
        (Nvidia, "cublaslt", FLIP, &format!("{fp8}, trans: TN, epilogue: bias-relu"), WRONG),
        (Nvidia, "cublaslt", FLIP, &format!("{fp8}, trans: NT, layout: row"), WRONG),
        (Nvidia, "cublaslt", FLIP, "type: f32, layout: row, batch: 3, pointer_mode: device, ldd: 20", WRONG),
        (Nvidia, "cublaslt", "SIMULATOR_FAULT=write-input", "type: f16, batch: 2, batching: pointers", "ILLEGAL"),
    ]);
}

#[test]
fn simulated_rocblas_gets_its_output_apart_from_c_or_in_place() {
    simulated(&[
        (Rocm6, "rocblas", FLIP, "type: f16-to-f32, layout: row, trans: NT, ldd: 20, entry: gemm_ex", WRONG),
        (Rocm6, "rocblas", FLIP, "type: cf64, output: in-place, pointer_mode: device, entry: gemm_ex_64", WRONG),
        (Rocm6, "rocblas", FLIP, "type: f32, batch: 3, stride_a: 0, ldd: 14, entry: strided_batched_ex", WRONG),
        (Rocm6, "rocblas", FLIP, "type: bf16, batch: 3, batching: pointers, entry: gemm_batched_ex", WRONG),
    ]);
}

#[test]
fn simulated_ixinfer_gets_its_stream_modes_and_bias() {
    simulated(&[
        (Corex3, "ixinfer", FLIP, "type: f16, layout: row, epilogue: bias-relu, pointer_mode: device", WRONG),
        (Corex3, "ixinfer", FLIP, "type: f16, trans: TN, batch: 3, stride: tight+8", WRONG),
        (Corex4, "ixinfer", FLIP, "type: f16, batch: 2, batching: pointers, epilogue: bias", WRONG),
    ]);
}

#[test]
fn simulated_runtimes_without_guards_show_stray_writes() {
    simulated(&[
        (Corex4, "corex", "SIMULATOR_FAULT=write-input", "type: f16, math: tensor-op, entry: GemmEx", "its input A"),
        (Dtk, "dtk", "SIMULATOR_FAULT=write-past", "type: f32, callers: 2, entry: GemmEx", "is not an element"),
        (Rocm7, "hipblaslt", FLIP, "type: e4m3, trans: TN, scale_a: 2, epilogue: bias", WRONG),
    ]);
}

#[test]
fn an_absent_simulated_library_gets_the_abi_that_the_run_found() {
    let sandbox = Sandbox::new();
    for (installation, name) in [(Rocm5, "libhipblas.so.1"), (Rocm6, "libhipblas.so.2"), (Rocm7, "libhipblas.so.3")] {
        fail(&sandbox, &trusted(&sandbox, installation, "hipblas"), FLIP, "type: f16, shape: 12x9x5, entry: GemmEx");
        let without_a_device =
            sandbox.gemm_cts(["repro", "run", "one", "--out", "report"]).env("SIMULATOR_DEVICES", "0");
        without_a_device.finish().exits(0).says("cannot run here");
        assert!(read(&sandbox, "repro.c").contains(name));
        check_program(&sandbox, FLIP, WRONG);
    }
}

#[test]
fn a_simulators_fault_is_hunted_and_shrunk() {
    let sandbox = Sandbox::new();
    let target = trusted(&sandbox, Corex3, "ixinfer");
    let hunt = || sandbox.gemm_cts(["hunt", "--points", "30", "--out", "hunt"]).args(&target);
    hunt().finish().exits(0);
    let fault = "SIMULATOR_FAULT=write-input";
    hunt().args(["--env", fault]).finish().exits(1).says("`writes`");
    sandbox.gemm_cts(["run", "hunt/findings.yaml", "--out", "run", "--env", fault]).args(&target).finish().exits(1);
    repro(&sandbox, "writes").exits(0).says("shrunk to");
    check_program(&sandbox, fault, "changed byte 0");
}

#[test]
fn a_plugin_gets_each_kind_of_call() {
    let (sandbox, target) = (Sandbox::new(), target("plugin", &mutant::build("plugin")));
    let extras = "epilogue: bias-relu, scale_a: 2, scale_b: 0.25, scale_c: 4, ldd: 20, layout_c: row";
    for keys in [&format!("type: f32, {extras}"), "type: cf32, trans: CT, alpha: 1-2i, batch: 2"] {
        shows(
            &sandbox,
            &target,
            "PLUGIN=third-algorithm",
            &format!("{keys}, shape: 7x5x9, beta: 1, entry: one"),
            "blue",
        );
    }
    for keys in [
        "shape: 7x5x9, batch: 3, entry: strided",
        "shape: 7x5x9, batch: 3, batching: pointers, entry: batched",
        "groups: [3x4x5, {size: 2, batch: 0}, {shape: 6x2x7, batch: 2, alpha: 3}]",
    ] {
        shows(&sandbox, &target, "PLUGIN=declines", &format!("type: f32, {keys}"), "only squares");
    }
    let tile = "kind: tile, type: f32, units: 64, beta: 2.5";
    shows(&sandbox, &target, "PLUGIN=rows-for-columns", tile, "D[0,1]: got 7.5, expected 3.5");

    let absent = sandbox.gemm_cts(["repro", "run", "one", "--out", "report"]);
    absent.arg("--library").arg(library::NETLIB.path()).finish().exits(0).says("only the plugin can describe");
    assert!(read(&sandbox, "case.yaml").contains("tile") && !sandbox.path("report/repro.c").exists());
}

#[test]
fn programs_lay_out_scales_packed_elements_and_further_outputs() {
    let (sandbox, plugin) = (Sandbox::new(), target("plugin", &mutant::build("scaled_plugin")));
    for keys in [
        "type: e2m3, scaling: 1x32, shape: 8x4x96",
        "type: e2m1, scaling: 1x32, trans: TN, groups: [3x4x64, 0x4x64, {shape: 5x2x96, batch: 2}]",
        "type: f32xi4, scaling: 'none,1x32', zero_points: true, shape: 3x4x70, batch: 2",
    ] {
        shows(&sandbox, &plugin, "PLUGIN=first-scale", keys, WRONG);
    }
    let outputs = "type: e4m3-to-e4m3, scale_d: 0.25, amax: true, trans: TN, size: 16";
    shows(&sandbox, &plugin, "PLUGIN=signed-amax", &format!("{outputs}, rounds: 8"), "amax");
    let cublaslt = Nvidia.target("cublaslt");
    shows(&sandbox, &cublaslt, FLIP, &format!("{outputs}, epilogue: bias-gelu, aux: true"), WRONG);
    let nvfp4 = "type: e2m1-to-bf16, scaling: 1x16, trans: TN, shape: 16x8x96";
    shows(&sandbox, &cublaslt, "SIMULATOR_BLOCK_FAULT=nibbles", nvfp4, WRONG);
}

#[test]
fn onednns_primitive_gets_its_scales_and_zero_points() {
    let sandbox = Sandbox::new();
    let keys = "type: i4xf32, scaling: '1x32,none', zero_points: true, trans: TN, shape: 6x5x64";
    forge(&sandbox, library::ONEDNN_3, "dnnl_matmul:plain", "exact", keys);
    repro(&sandbox, "one").exits(0).says("did not reproduce");
    build(&sandbox);
    let run = sandbox.shell(&command(&sandbox, "Run")).finish();
    assert!(!run.exits(0).says("ref:any").stdout.contains("declines"));
}

#[test]
fn a_plugins_fault_is_hunted() {
    let (sandbox, target) = (Sandbox::new(), target("plugin", &mutant::build("plugin")));
    let hunt = sandbox.gemm_cts(["hunt", "--points", "10", "--out", "hunt", "--env", "PLUGIN=third-algorithm"]);
    hunt.args(&target).finish().exits(1).says("(with blue)");
    sandbox.gemm_cts(["run", "hunt/findings.yaml"]).args(&target).finish().exits(0);
}

#[test]
fn a_plugin_gets_simulated_hip_memory() {
    let sandbox = Sandbox::new();
    let plugin = compile(&sandbox, "hip_plugin", &Rocm6.library("librocblas.so"));
    shows(&sandbox, &target("plugin", &plugin), FLIP, "type: f32, shape: 12x9x5, trans: NT, beta: 2", WRONG);
}

#[test]
fn onednn_passes_but_for_an_empty_sum() {
    let sandbox = Sandbox::new();
    for (entry, clause, keys) in [
        ("dnnl_sgemm:plain", "exact", "type: f32, trans: CN, shape: 5x6x7, alpha: 2, beta: -1, threads: 2"),
        ("dnnl_sgemm:plain", "bad-arguments", "type: f32, shape: 5x6x7, invalid: transa"),
        ("dnnl_gemm_u8s8s32:loop", "exact", "type: u8xi8, layout: row, shape: 5x6x7, batch: 2, ld: tight+1"),
    ] {
        forge(&sandbox, library::ONEDNN, entry, clause, keys);
        repro(&sandbox, "one").exits(0).says("did not reproduce");
        build(&sandbox);
        sandbox.shell(&command(&sandbox, "Run")).finish().exits(0).says("ok");
    }
    forge(&sandbox, library::ONEDNN, "dnnl_sgemm:plain", "empty", "type: f32, shape: 5x6x0, beta: 2");
    repro(&sandbox, "one").exits(0).says("shrunk to");
    build(&sandbox);
    sandbox.shell(&command(&sandbox, "Run")).finish().exits(1).says(WRONG);
}

#[test]
fn a_stand_in_for_clblast_gets_opencl_buffers_and_offsets() {
    let sandbox = Sandbox::new();
    let target = target("clblast", &compile(&sandbox, "clblast", &library::installed("debian/libOpenCL.so.1")));
    for keys in ["entry: Cgemm", "batch: 3, entry: strided", "batch: 3, batching: pointers"] {
        let keys =
            format!("type: cf32, shape: 5x4x3, layout: row, trans: TN, alpha: 1+2i, beta: 2-1i, offset: 3, {keys}");
        shows(&sandbox, &target, "SHORT_SUM=1", &keys, WRONG);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn each_calling_context_shows_its_fault_and_so_does_its_program() {
    let (sandbox, target) = (Sandbox::new(), target("cblas", &mutant::build("conventions")));
    for (fault, keys, clause, in_run, in_program) in [
        ("clobbers-r13", "context: plain", "registers", "did not preserve r13,", "those of the bits 0x8"),
        ("dirty-accumulator", "context: junk-registers", "exact", "elements wrong", WRONG),
        ("below-the-stack", "context: signals, repeat: 20", "", "elements wrong", WRONG),
        ("deep-stack", "context: small-stack", "caller-state", "of its caller's stack", "bytes of stack"),
        ("overflows-aside", "context: clear-flags", "caller-state", "flag overflow on exact", "exception flags"),
        ("few-threads", "context: new-thread, repeat: 300", "", "SIGABRT", "signal 6"),
        ("dead-after-fork", "context: after-fork", "caller-state", "another result when", "a forked child"),
        ("whole-elements", "type: cf32, half_offset: true", "completes", "SIGABRT", "signal 6"),
        (
            "other-order-for-one",
            "k: 99, data: real, sub_batch: 1",
            "batch-invariant",
            "first 1 of 4 columns",
            "other bits",
        ),
    ] {
        let suite = sandbox.suite(&format!("defaults: {{type: f32, shape: 3x4x5}}\ncases: [{{name: one, {keys}}}]"));
        let run = || sandbox.gemm_cts(["run", suite, "--strict", "--out", "run"]).args(&target);
        run().finish().exits(0);
        let failed = run().env("TROUBLE", fault).finish();
        assert!(failed.exits(1).says(in_run).points()[0].clause().is_some_and(|got| got.contains(clause)), "{failed}");
        sandbox.gemm_cts(["repro", "run", "one", "--out", "report"]).finish().exits(0);
        check_program(&sandbox, &format!("TROUBLE={fault}"), in_program);
    }
}

#[test]
fn the_call_of_a_sub_batch_is_judged_too() {
    let (sandbox, target) = (Sandbox::new(), target("cblas", &mutant::build("conventions")));
    for (fault, data, verdict, clause) in [
        ("other-order-for-one", "real", "warn", "batch-invariant"),
        ("wrong-for-one", "real", "fail", "bound"),
        ("wrong-for-one", "exact", "fail", "exact"),
        ("two-for-one", "exact", "fail", "writes"),
    ] {
        let suite =
            sandbox.suite(&format!("cases: [{{name: one, type: f32, shape: 3x4x99, sub_batch: 1, data: {data}}}]"));
        let run = sandbox.gemm_cts(["run", suite]).args(&target).env("TROUBLE", fault).finish();
        let point = &run.exits(i32::from(verdict == "fail")).points()[0];
        assert_eq!((point.verdict(), point.clause()), (verdict, Some(clause)), "{run}");
    }
}

#[test]
fn simulated_nvidia_libraries_get_each_condition_of_a_gpu() {
    let emulated = "type: f64, math: emulated, workspace: 2^20";
    simulated(&[
        (
            Nvidia,
            "cublas",
            STALE,
            "type: f32, context: graph, batch: 3, batching: pointers, entry: SgemmBatched",
            WRONG,
        ),
        (Nvidia, "cublaslt", STALE, "type: f16, context: graph, pointer_mode: device, workspace: 8192", WRONG),
        (Nvidia, "cublas", FLIP, "type: f32, context: late-inputs, atomics: true, workspace: 0, entry: Sgemm", WRONG),
        (Nvidia, "cublas", FLIP, "type: f32, sms: 8, sub_batch: 2, entry: Sgemm", WRONG),
        (Nvidia, "cublaslt", FLIP, "type: f32, context: competing-kernel", WRONG),
        (Nvidia, "cublas", FLIP, &format!("{emulated}, entry: Dgemm"), WRONG),
        (Nvidia, "cublaslt", FLIP, &format!("{emulated}, sms: 8"), WRONG),
    ]);
}

#[test]
fn a_call_in_an_openmp_region_is_made_only_where_there_is_a_runtime() {
    let (sandbox, keys) = (Sandbox::new(), "type: f32, size: 64, context: openmp");
    let run = sandbox.gemm_cts(["run", sandbox.suite(&format!("cases: [{{name: one, {keys}}}]"))]);
    assert!(
        run.library(library::NETLIB).finish().points().iter().all(|point| point.reason().contains("no OpenMP runtime"))
    );
    forge(&sandbox, library::ONEDNN, "dnnl_sgemm:plain", "exact", keys);
    repro(&sandbox, "one").exits(0).says("did not reproduce");
    build(&sandbox);
    sandbox.shell(&command(&sandbox, "Run")).finish().exits(0).says("ok");
}
