//! `run --wrap`, with the real valgrind and gdb.

use crate::support::{Sandbox, library, mutant};

const SUITE: &str = "cases: [{name: c, type: f32, m: [6, 7], n: 5, k: 3}]";

#[test]
fn valgrind_accuses_neither_the_worker_nor_a_right_library() {
    let sandbox = Sandbox::new();
    let run = sandbox.gemm_cts(["run", sandbox.suite(SUITE), "--wrap", "valgrind --error-exitcode=9"]);
    let run = run.library(library::NETLIB).finish();
    run.exits(0).says("under valgrind").says("ERROR SUMMARY: 0 errors");
    assert_eq!(run.records("target")[0]["wrapper"], "valgrind");
}

#[test]
fn what_only_the_tool_can_see_is_shown_and_keeps_the_run_from_passing() {
    let sandbox = Sandbox::new();
    let run =
        sandbox.gemm_cts(["run", sandbox.suite(SUITE), "--wrap", "valgrind -q --error-exitcode=9", "--out", "run"]);
    run.arg("--library")
        .arg(overrunning(&sandbox))
        .finish()
        .exits(3)
        .says("Invalid write")
        .says("valgrind ended with exit status: 9")
        .says("no verdict: cblas: valgrind ended with");
    let resumed = sandbox.gemm_cts(["run", "suite.yaml", "--library", "libown.so", "--out", "run", "--resume"]);
    resumed.finish().exits(2).says("it ran under valgrind");
}

/// The plugin is first tried as a CBLAS, and compute-sanitizer fails on that worker, which makes no CUDA call.
#[test]
fn a_tools_failure_on_a_rejected_library_does_not_count_against_the_target() {
    let sandbox = Sandbox::new();
    let tool = r#"sh -c '"$@"; test -e first-worker || { touch first-worker; exit 255; }' tool"#;
    let run = sandbox.gemm_cts(["run", sandbox.suite(SUITE), "--wrap", tool, "--library"]).arg(mutant::build("plugin"));
    run.finish().exits(0).says("conforms");
}

/// A right sgemm for column-major NN, which writes past a buffer of its own.
fn overrunning(sandbox: &Sandbox) -> std::path::PathBuf {
    let source = "#include <stdlib.h>
        void cblas_sgemm(int layout, int ta, int tb, int m, int n, int k, float alpha, const float *a, int lda,
                         const float *b, int ldb, float beta, float *c, int ldc) {
            float *sum = malloc(4);
            for (int j = 0; j < n; j++)
                for (int i = 0; i < m; i++) {
                    sum[1] = 0;
                    for (int p = 0; p < k; p++) sum[1] += a[i + p * lda] * b[p + j * ldb];
                    c[i + j * ldc] = alpha * sum[1] + (beta == 0 ? 0 : beta * c[i + j * ldc]);
                }
            free(sum);
        }";
    sandbox.write("own.c", source);
    sandbox.shell("cc -w -shared -fPIC own.c -o libown.so").finish().exits(0);
    sandbox.path("libown.so")
}

#[test]
fn gdb_shows_where_a_call_crashed_and_the_other_points_get_their_results() {
    let sandbox = Sandbox::new();
    let run = sandbox.gemm_cts(["run", sandbox.suite(SUITE), "--wrap", "gdb -q -batch -ex run -ex bt -ex continue"]);
    let run = run.mutant("h-segfault").finish();
    assert_eq!(run.exits(1).says("#0 ").says("crashed with SIGSEGV").passed(), 1);
    for tool in ["gdb", "gdb -q -batch -ex run -ex bt -ex continue"] {
        sandbox.gemm_cts(["run", "suite.yaml", "--wrap", tool]).mutant("").finish().exits(0);
    }
}

#[test]
fn a_tool_that_starts_a_child_keeps_its_output_apart_from_the_librarys() {
    let sandbox = Sandbox::new();
    let tool = r#"sh -c 'echo from the tool; "$@"; exit 0' tool"#;
    let run = sandbox.gemm_cts(["run", sandbox.suite(SUITE), "--wrap", tool]).mutant("h-chatter").finish();
    assert!(run.exits(0).stderr.contains("from the tool") && !run.record().contains("from the tool"));
    assert!(run.points()[1]["output"].is_string());
}

#[test]
fn a_tool_that_cannot_run_the_worker_is_named() {
    let sandbox = Sandbox::new();
    for (tool, exit, cause) in [
        ("no-such-tool -q", 3, "cannot start a worker under no-such-tool"),
        ("true", 3, "while loading under true"),
        ("valgrind 'open", 2, "a quote is not closed"),
    ] {
        sandbox.gemm_cts(["run", "--wrap", tool]).mutant("").finish().exits(exit).says(cause);
    }
}
