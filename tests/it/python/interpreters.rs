//! Which Python runs a function, and each kind of Python.

use super::{command, environment, function, reproduce, verdicts};
use crate::support::Sandbox;

const SAYS_ITS_PREFIX: &str = "print(__import__('sys').prefix)\nout[...] = a @ b";
const ONE: &str = "type: f32, size: 4";

fn shell(sandbox: &Sandbox, script: &str) {
    sandbox.shell(&format!("set -e; {script}")).env("BASE", environment()).finish().exits(0);
}

#[test]
fn a_venv_conda_and_uv_each_give_their_own_packages_and_guard_pages() {
    let sandbox = Sandbox::new();
    shell(&sandbox, r#""$BASE/bin/python" -m venv --without-pip --system-site-packages 'my venv'"#);
    shell(&sandbox, r#""$BASE/bin/uv" venv --offline --system-site-packages --python "$BASE/bin/python" by-uv"#);
    let source = function(&format!("if len(a) == 5: a[0, 0] = 1\n{SAYS_ITS_PREFIX}"));
    for prefix in [environment(), sandbox.path("my venv"), sandbox.path("by-uv")] {
        let start = || command(&sandbox, &source, "type: f32, size: [4, 5]");
        let named = start().arg("--interpreter").arg(prefix.join("bin/python")).finish().exits(1).points();
        let active = start().env("VIRTUAL_ENV", &prefix).finish().exits(1).points();
        for points in [named, active] {
            assert_eq!(points[0]["output"], prefix.to_str().unwrap());
            assert!(points[1].reason().contains("wrote to read-only memory"), "{points:?}");
        }
    }
}

#[test]
fn an_interpreter_with_no_shared_library_runs_as_a_child_and_the_record_says_what_that_costs() {
    let sandbox = Sandbox::new();
    // Conda's executable is linked statically.
    shell(
        &sandbox,
        r#"mkdir -p static/bin static/lib; cp -L "$BASE/bin/python" static/bin; ln -s "$BASE"/lib/* static/lib; rm static/lib/libpython*"#,
    );
    let faults =
        "if len(a) == 5: a[0, 0] += 1\nif len(a) == 6: out[0, 0] += 1\nif len(a) == 7: __import__('os').abort()";
    let source = function(&format!("{SAYS_ITS_PREFIX}\n{faults}"));
    let run =
        command(&sandbox, &source, "type: f32, size: 4..8, step_b: -2").args(["--interpreter", "static"]).finish();
    assert_eq!(verdicts(run.exits(1).says("crashed with SIGABRT")), ["pass", "writes", "exact", "completes", "pass"]);
    assert_eq!(run.points()[0]["output"], sandbox.path("static").to_str().unwrap());
    assert!(std::fs::read_to_string(sandbox.path("run/run.jsonl")).unwrap().contains("there are no guard pages"));
    assert_ne!(reproduce(&sandbox, &sandbox.path("static")).code, Some(0));
}

#[test]
fn what_is_no_python_is_named() {
    let sandbox = Sandbox::new();
    for (interpreter, words) in [("./absent", "No such file"), ("/bin/true", "not a Python interpreter")] {
        let run = command(&sandbox, &function(SAYS_ITS_PREFIX), ONE).args(["--interpreter", interpreter]).finish();
        run.exits(3).says("does not run").says(words);
    }
}

#[test]
fn a_rerun_command_names_the_interpreter_but_repro_does_not_take_it_from_the_record() {
    let sandbox = Sandbox::new();
    let run = command(&sandbox, &function("pass"), ONE).arg("--interpreter").arg(environment()).finish();
    run.exits(1).says(&format!("--env GEMM_CTS_INTERPRETER_PATH={}", environment().display()));
    run.says(".py, with numpy ");
    run.says(&format!(":plain --interpreter {}", environment().display()));
    let advice = format!(
        "not taken from a record; if you trust the run, give `--interpreter {}` again",
        environment().display()
    );
    let repro = sandbox.gemm_cts(["repro", "run", "/", "--out", "bug", "--npy"]).env("VIRTUAL_ENV", "absent").finish();
    repro.exits(4).says(&advice).says("no arrays were written: the library could not be loaded");
    assert!(!repro.stdout.contains("GEMM_CTS_INTERPRETER_PATH"), "{repro}");
    sandbox.gemm_cts(["run", "--failed", "run", "--out", "again"]).finish().exits(2).says(&advice);
}

#[test]
fn repro_takes_no_compiler_and_no_module_from_a_record() {
    let sandbox = Sandbox::new();
    let variables = ["CXX=other", "PYTHONWARNINGS=ignore", "OMP_NUM_THREADS=1"].map(|each| format!("--env={each}"));
    command(&sandbox, &function("pass"), ONE).args(variables).finish().exits(1);
    let repro = sandbox.gemm_cts(["repro", "run", "/", "--out", "bug"]).env("CONDA_PREFIX", environment()).finish();
    repro.exits(0).says("CXX is left out").says("PYTHONWARNINGS is left out").says("--env OMP_NUM_THREADS=1");
}

#[test]
fn a_file_in_the_current_folder_cannot_stand_in_for_a_module() {
    let sandbox = Sandbox::new();
    for name in ["json.py", "numpy.py", "gemm_cts.py"] {
        sandbox.write(name, "raise SystemExit(9)");
    }
    let run = sandbox.gemm_cts(["run", sandbox.suite(&format!("cases: [{{name: c, {ONE}}}]")), "--vendor", "numpy"]);
    assert_eq!(run.env("CONDA_PREFIX", environment()).finish().exits(0).passed(), 3);
}
