//! Follows `docs/testing-a-kernel.md` from its first kernel to the bug, the fix and the test, and runs the examples of `docs/python.md`.

use super::environment;
use crate::support::Sandbox;

const GUIDE: &str = include_str!("../../../docs/testing-a-kernel.md");
const REFERENCE: &str = include_str!("../../../docs/python.md");

fn blocks(page: &'static str, language: &str) -> Vec<&'static str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_pages_quantised_kernel_is_right() {
    let (sandbox, kernel) =
        (Sandbox::new(), blocks(REFERENCE, "python").into_iter().find(|block| block.contains("scaling=")));
    sandbox.write("kernel.py", format!("{}{}", super::HEAD, kernel.unwrap()));
    let run = sandbox.gemm_cts(["run", "conformance/scaled", "--python", "kernel.py", "--strict"]);
    assert!(run.env("CONDA_PREFIX", environment()).finish().exits(0).passed() > 50);
}

#[test]
fn the_page_tests_numpy_as_a_vendor() {
    let (sandbox, command) = (Sandbox::new(), blocks(REFERENCE, "sh")[0]);
    sandbox.shell(command).env("CONDA_PREFIX", environment()).finish().exits(0).says("conforms");
}

#[test]
fn the_guide_leads_from_nothing_to_a_bug_and_its_fix() {
    let (sandbox, python) = (Sandbox::new(), blocks(GUIDE, "python"));
    let shell = |line: &str| {
        // What fits in five seconds depends on the machine.
        let line = format!("PATH=\"$CONDA_PREFIX/bin:$PATH\"; {}", line.replace("--for 5s", "--filter /every-k"));
        let package = concat!(env!("CARGO_MANIFEST_DIR"), "/vendors/python");
        sandbox.shell(&line).env("CONDA_PREFIX", environment()).env("PACKAGE", package).finish()
    };
    let shown =
        |text| Some(text).filter(|text| GUIDE.contains(text)).unwrap_or_else(|| panic!("the page lacks {text}"));
    sandbox.write("kernel.py", python[0]);
    sandbox.write("test_kernel.py", python[2].replace(r#""--strict""#, r#""--strict", "--filter", "/every-k""#));
    let commands: Vec<_> = GUIDE.lines().filter_map(|line| line.strip_prefix("$ ")).collect();
    let [run, repro, script, rerun] = commands[..] else { panic!("{commands:?}") };
    let pytest = r#"PYTHONDONTWRITEBYTECODE=1 PYTHONPATH="$PACKAGE" pytest -q test_kernel.py"#;

    shell(run).exits(1).says(shown("k mod 16 ≠ 0, k ≥ 17")).says(shown("the last terms of a sum are dropped"));
    shell(repro).exits(0).says(shown("shrunk to type: f32, m: 1, n: 1, k: 17, data: ones"));
    shell(script).exits(1).says(shown("out[0, 0] is 16.0, expected 17.0"));
    shell(pytest).exits(1).says("k mod 16 ≠ 0");

    assert!(GUIDE.contains("Change the loop to `range(0, k, BLOCK_K)`"));
    sandbox.write("kernel.py", python[0].replace("max(k - BLOCK_K + 1, 1)", "k"));
    shell(rerun).exits(0).says(shown("conforms: "));
    shell(script).exits(0);
    shell(pytest).exits(0).says("1 passed");
}
