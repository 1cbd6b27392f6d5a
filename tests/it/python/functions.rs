//! What a function is given, and what becomes of all that it can do.

use super::{DECLARED, HEAD, command, environment, function, reproduce, run, verdicts};
use crate::support::Sandbox;
use std::collections::BTreeSet;

const ROWS: &str = "type: f32, m: 6..8, n: 5, k: 3";
const RIGHT: &str = "out[...] = a @ b";

#[test]
fn a_function_gets_views_with_the_strides_of_the_case() {
    let sandbox = Sandbox::new();
    let body = format!("print(*(tuple(s // 4 for s in x.strides) for x in (a, b, out)), a.flags.owndata)\n{RIGHT}");
    for (keys, strides) in [
        ("lda: 7", "(1, 7) (1, 3) (1, 4)"),
        ("layout: row, trans: NT", "(3, 1) (1, 3) (2, 1)"),
        ("step_a: 2, step_b: -1, flip_b: true, step_c: -3, ldc: 13", "(2, 8) (-1, -3) (-3, 13)"),
    ] {
        let points = run(&sandbox, &body, &format!("type: f32, shape: 4x2x3, {keys}")).exits(0).points();
        assert_eq!(points[0]["output"], format!("{strides} False"));
    }
}

#[test]
fn a_write_between_the_elements_of_a_strided_output_is_seen() {
    let sandbox = Sandbox::new();
    let stray = "numpy.lib.stride_tricks.as_strided(out, (2,), (4,))[1] = 0";
    let run = run(&sandbox, &format!("{stray}\n{RIGHT}"), "type: f32, size: 4, step_c: [1, 2]");
    assert_eq!(verdicts(run.exits(1)), ["pass", "writes"]);
}

#[test]
fn an_exception_fails_its_point_with_a_traceback_and_keeps_the_interpreter() {
    let sandbox = Sandbox::new();
    let source = function(&format!("if len(a) == 7: {{}}['tile']\n{RIGHT}")) + "open('imports', 'a').write('x')\n";
    let run = command(&sandbox, &source, "type: f32, m: 6..8, n: 1..9, k: 3").finish();
    let failed = run.exits(1).says("Traceback").with_verdict("fail");
    assert_eq!((failed.len(), run.passed()), (9, 18));
    assert!(failed[0].reason().ends_with("exception at kernel.py:4: KeyError: 'tile'"), "{failed:?}");
    assert!(failed[0]["output"].as_str().unwrap().contains("kernel.py\", line 4, in f"));
    assert_eq!(std::fs::read_to_string(sandbox.path("imports")).unwrap(), "x");
    reproduce(&sandbox, &environment()).exits(1).says("KeyError: 'tile'");
}

#[test]
fn whatever_ends_one_call_costs_one_point() {
    for (action, verdict) in [
        ("raise gemm_cts.Unsupported('odd')", "skip"),
        ("raise SystemExit(0)", "completes"),
        ("__import__('os')._exit(0)", "completes"),
        ("__import__('ctypes').string_at(8, 8)", "completes"),
        ("__import__('time').sleep(60)", "completes"),
        ("a[0, 0] = 1", "writes"),
        ("return", "exact"),
    ] {
        let sandbox = Sandbox::new();
        let source = function(&format!("if len(a) == 7: {action}\n{RIGHT}"));
        let run = command(&sandbox, &source, ROWS).args(["--timeout", "5"]).finish();
        assert_eq!(verdicts(&run), ["pass", verdict, "pass"], "{action}");
    }
}

#[test]
fn a_result_must_have_the_shape_and_the_type_of_the_product() {
    for (result, words) in [
        ("(a @ b)[:1]", "it returned float32 of shape (1, 5), and the product is float32 of shape (6, 5)"),
        ("a.astype(float) @ b", "it returned float64"),
        ("None", "it returned NoneType"),
    ] {
        let sandbox = Sandbox::new();
        let run = command(&sandbox, &format!("{HEAD}{DECLARED}def f(a, b): return {result}"), ROWS).finish();
        assert_eq!(verdicts(run.exits(1).says(words)), ["completes"; 3]);
    }
}

#[test]
fn the_record_says_which_functions_escape_the_guards() {
    let sandbox = Sandbox::new();
    let source = format!("{}{DECLARED}def returns(a, b): return a @ b\n", function(RIGHT));
    let run = command(&sandbox, &source, ROWS).finish();
    assert_eq!(run.exits(0).passed(), 6);
    let record = std::fs::read_to_string(sandbox.path("run/run.jsonl")).unwrap();
    assert!(
        record.contains(r#""partly_checked":{"writes":"these functions return"#) && record.contains(r#": returns"}"#)
    );
}

#[test]
fn a_declaration_narrows_the_points() {
    let keys = "type: f32, layout: [row, col], shape: 4x8x6, lda: [tight, tight+2], step_b: [1, 2]";
    for (declared, passes) in [
        ("", 8),
        ("layouts='row-or-col'", 4),
        ("layouts={'a': 'contiguous'}", 2),
        ("layouts='col'", 2),
        ("alignment=16", 1),
        ("multiples={'n': 8}", 8),
        ("multiples={'k': 4}", 0),
    ] {
        let (sandbox, source) = (Sandbox::new(), function(RIGHT).replace("'numpy')", &format!("'numpy', {declared})")));
        assert_eq!(command(&sandbox, &source, keys).finish().passed(), passes, "{declared}");
    }
}

#[test]
fn a_function_without_scalars_meets_every_k_and_other_targets_get_no_twins() {
    let sandbox = Sandbox::new();
    let tiles = ["run", "conformance/tiles", "--filter", "/every-k"];
    for declared in
        ["layouts='contiguous'", "layouts={'a': 'row', 'b': 'col', 'out': 'row'}, alignment=16, multiples={'n': 16}"]
    {
        let source = function(RIGHT).replace("'numpy')", &format!("'numpy', {declared})"));
        let run = sandbox.gemm_cts(tiles).args(["--python", sandbox.write("kernel.py", source)]);
        let passed = run.env("CONDA_PREFIX", environment()).finish().exits(0).with_verdict("pass");
        let depths: BTreeSet<_> = passed.iter().map(|point| point["call"]["shape"][2].as_u64().unwrap()).collect();
        assert!(depths.into_iter().eq(1..=136), "{declared}");
    }
    let listed = sandbox.gemm_cts(["list", "conformance/tiles", "--vendor", "builtin"]).finish();
    assert!(listed.exits(0).stdout.contains("/every-k/") && !listed.stdout.contains("unscaled"));
}

#[test]
fn a_script_shows_each_kind_of_fault_and_passes_once_it_is_mended() {
    let past = "numpy.lib.stride_tricks.as_strided(a, (a.size + 1,), (4,))[-1] + 0";
    for (fault, keys, words) in [
        ("out[-1, -1] = numpy.nan", "size: 5, step_a: -2, flip_c: true", "is nan, expected"),
        ("out[2:3, 1:2] = numpy.nan", "size: 5, data: ones", "out[2, 1] is nan, expected"),
        ("out[0, 0] += len(a) > 2", "groups: [2x2x2, 3x4x5], data: real", "FAULT: f is wrong"),
        ("numpy.lib.stride_tricks.as_strided(out, (2,), (-4,))[1] = 0", "size: 5", "outside the output"),
        (past, "size: 5", "Segmentation fault"),
    ] {
        let sandbox = Sandbox::new();
        run(&sandbox, &format!("{RIGHT}\n{fault}"), &format!("type: f32, {keys}")).exits(1);
        assert_ne!(reproduce(&sandbox, &environment()).says(words).code, Some(0));
        sandbox.write("kernel.py", function(RIGHT));
        let python = environment().join("bin/python");
        sandbox.shell(&format!("'{}' bug/repro.py", python.display())).finish().exits(0).says("ok: f is right");
    }
}

#[test]
fn a_mistake_in_the_file_is_named() {
    let declared = |arguments: &str| function(RIGHT).replace("types='f32', framework='numpy'", arguments);
    for (source, words) in [
        ("def f(a, b)\n".into(), "SyntaxError"),
        (format!("{HEAD}def f(a, b): return a @ b"), "no function that is decorated with @gemm_cts.kernel"),
        ("import tritonn".into(), "No module named 'tritonn'"),
        (declared("types='f32', framework='cupy'"), "cupy is not installed for"),
        (declared("types='f32', framework='pytorch'"), "unknown framework 'pytorch'"),
        (declared("types='f33', framework='numpy'"), "f33"),
        (declared("types='', framework='numpy'"), "`f`: an entry needs `types`"),
        (declared("types='f32', framework='numpy', arithmetic={'bits': 9}"), "unknown field `bits`"),
        (function(RIGHT).replace("out):", "c):"), "call the output `out`"),
        (function(RIGHT).replace("out):", "out, block):"), "`block` needs a default"),
        (function(RIGHT).repeat(2), "an earlier entry has this name"),
        ("import absent".into(), "cannot be loaded: ModuleNotFoundError: No module named 'absent'\nrecorded in"),
    ] {
        let sandbox = Sandbox::new();
        assert!(command(&sandbox, &source, ROWS).finish().exits(3).says(words).points().is_empty());
    }
}

#[test]
fn a_file_as_windows_saves_it_runs_and_imports_its_neighbours() {
    let sandbox = Sandbox::new();
    sandbox.write("helper.py", "def product(a, b): return a @ b\n");
    let source = format!(
        "\u{feff}# é\nimport helper\n{}if __name__ == '__main__': 1 / 0\n",
        function("out[...] = helper.product(a, b)")
    );
    assert_eq!(command(&sandbox, &source.replace('\n', "\r\n"), ROWS).finish().exits(0).passed(), 3);
}

#[test]
fn options_for_python_are_refused_elsewhere() {
    let sandbox = Sandbox::new();
    for options in [["--device", "cpu"], ["--interpreter", "python3"], ["--python", sandbox.write("kernel.py", "")]] {
        sandbox.gemm_cts(["run", "--vendor", "builtin"]).args(options).finish().exits(2).says("is only for Python");
    }
    sandbox
        .gemm_cts(["run", "--python", "kernel.py", "--vendor", "numpy"])
        .finish()
        .exits(2)
        .says("a run of their own");
    command(&sandbox, &function(RIGHT), ROWS).args(["--device", "cpu:3"]).finish().exits(3).says("no cpu device 3");
    sandbox.gemm_cts(["run", "--python", "absent.py"]).finish().exits(2).says("no such file");
    command(&sandbox, &function(RIGHT), ROWS).args(["--device", "cuda:1"]).finish().exits(3).says("only on the CPU");
    command(&sandbox, &function(RIGHT), ROWS).args(["--device", "1"]).finish().exits(3);
    command(&sandbox, &function(RIGHT), ROWS).args(["--device", "cpu"]).finish().exits(0);
}

#[test]
fn a_function_that_no_point_checked_leaves_the_run_without_a_verdict() {
    for idle in ["def idle(a, b, bias): pass", "def idle(a, b): raise gemm_cts.Unsupported"] {
        let (sandbox, source) = (Sandbox::new(), format!("{}{DECLARED}{idle}\n", function(RIGHT)));
        command(&sandbox, &source, ROWS).finish().exits(3).says("checked the function `idle`");
        command(&sandbox, &source, ROWS).args(["--filter", "/f:"]).finish().exits(0);
    }
}

#[test]
fn c_is_never_the_memory_of_out_where_it_is_to_be_read() {
    let sandbox = Sandbox::new();
    let source = function("out[...] = a @ b\nif beta: out += beta * c").replace("out):", "c, beta, out):");
    let run = command(&sandbox, &source, "type: f32, size: 4, beta: [0, 2], output: [auto, in-place]").finish();
    assert_eq!(verdicts(run.exits(0)), ["pass", "pass", "pass", "skip"]);
}

#[test]
fn a_run_is_not_resumed_once_an_imported_module_has_changed() {
    let (sandbox, source) = (Sandbox::new(), format!("import helper\n{}", function("helper.product(a, b, out)")));
    sandbox.write("helper.py", "def product(a, b, out): out[...] = a @ b\n");
    command(&sandbox, &source, ROWS).finish().exits(0);
    let record = std::fs::read_to_string(sandbox.path("run/run.jsonl")).unwrap();
    let resume = || {
        sandbox.write("run/run.jsonl", &record[..=record.trim_end().rfind('\n').unwrap()]);
        command(&sandbox, &source, ROWS).arg("--resume").finish()
    };
    resume().exits(0);
    sandbox.write("helper.py", "def product(a, b, out): pass\n");
    resume().exits(2);
}

#[test]
fn bench_times_a_function() {
    let sandbox = Sandbox::new();
    let arguments = ["bench", sandbox.suite("cases: [{name: c, type: f32, size: 8}]"), "--python"];
    let run = sandbox.gemm_cts(arguments).arg(sandbox.write("kernel.py", function(RIGHT)));
    assert!(run.env("CONDA_PREFIX", environment()).finish().exits(0).points()[0]["timing"].is_object());
}

#[test]
fn the_script_for_a_quantised_fault_shows_it_until_it_is_mended() {
    let source = |scales: &str| {
        format!(
            "{HEAD}@gemm_cts.kernel(types='f16xu4', framework='numpy', scaling='none,1x16', scale_type='f16')
def f(a, b, scale_b, zero_b, out, amax):
    block = numpy.arange(len(b)) // 16
    out[...] = a.astype('f4') @ ((b.astype('f4') - zero_b[block]) * scale_b[{scales}])
    amax[...] = abs(out).max()
"
        )
    };
    let (sandbox, keys) =
        (Sandbox::new(), "type: f16xu4, scaling: 'none,1x16', scale_type: f16, zero_points: true, amax: true");
    command(&sandbox, &source("0 * block"), &format!("{keys}, shape: 5x6x70")).finish().exits(1);
    reproduce(&sandbox, &environment()).exits(1).says("expected");
    sandbox.write("kernel.py", source("block"));
    sandbox.shell(&format!("'{}/bin/python' bug/repro.py", environment().display())).finish().exits(0);
}

/// The suite gives the values that ml_dtypes has for codes 0, 1, 2 and so on, and the function must get those codes.
#[test]
fn every_code_of_each_narrow_type_agrees_with_ml_dtypes() {
    let source = format!(
        "{HEAD}import json, ml_dtypes
TYPES = dict(e2m1=('float4_e2m1fn', 16), e2m3=('float6_e2m3fn', 64), e3m2=('float6_e3m2fn', 64), i4=('int4', 16), u4=('uint4', 16))
def values(name, count):
    return numpy.arange(count, dtype='u1').view(getattr(ml_dtypes, name)).astype(float).tolist()
@gemm_cts.kernel(types=list(TYPES), framework='numpy')
def elements(a, b, out):
    assert a.view('u1')[:, 0].tolist() == list(range(len(a)))
    out[...] = a.astype('f4') @ b.astype('f4')
@gemm_cts.kernel(types='e4m3', framework='numpy', scaling='1x32,none')
def scales(a, b, scale_a, out):
    assert scale_a.view('u1')[0, 0] == len(a) - 1
    out[...] = scale_a.astype('f4')
if __name__ == '__main__':
    cases = [dict(name=key, type=key, m=count, data=dict(a=values(name, count), b=1)) for key, (name, count) in TYPES.items()]
    for code, scale in enumerate(values('float8_e8m0fnu', 255)):
        cases.append(dict(name=f'scale{{code}}', type='e4m3', scaling='1x32,none', m=code + 1, scale_a=scale, data='ones'))
    print(json.dumps(dict(defaults=dict(n=1, k=1), cases=cases)))
"
    );
    let (sandbox, package) = (Sandbox::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/vendors/python"));
    sandbox.write("kernel.py", source);
    let line = r#""$CONDA_PREFIX/bin/python" -B kernel.py >codes.yaml"#;
    sandbox.shell(line).env("CONDA_PREFIX", environment()).env("PYTHONPATH", package).finish().exits(0);
    let run =
        sandbox.gemm_cts(["run", "codes.yaml", "--python", "kernel.py", "--strict"]).env("CONDA_PREFIX", environment());
    assert_eq!(run.finish().exits(0).passed(), 5 + 255);
}

#[test]
fn the_points_that_failed_run_again_on_the_edited_file() {
    let sandbox = Sandbox::new();
    run(&sandbox, &format!("{RIGHT}\nout[6:] = 0"), ROWS).exits(1);
    sandbox.write("kernel.py", function(RIGHT));
    let again = sandbox.gemm_cts(["run", "--failed", "run"]).env("CONDA_PREFIX", environment()).finish();
    assert_eq!(again.exits(0).passed(), 2);
}

#[test]
fn a_run_with_a_time_limit_leaves_an_empty_product_with_a_long_side_for_last() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("kernel.py", function("out[...] = a @ b"));
    let suite = sandbox.suite(
        "defaults: {type: f32}
cases: [{name: long, shape: 0x0x2147483712}, {name: small, m: 1..300, n: 2, k: 2}]",
    );
    let run = sandbox.gemm_cts(["run", suite, "--for", "1h", "--python", file]).env("CONDA_PREFIX", environment());
    let points = run.finish().exits(0).points();
    assert!(points.iter().position(|point| point.id().contains("/long/")).unwrap() > 200);
}
