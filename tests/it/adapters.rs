//! `gemm-cts adapter`, with a stand-in for the compiler. The real ones need a GPU toolkit.

use crate::support::{Outcome, Sandbox};
use std::fs;
use std::os::unix::fs::PermissionsExt;

/// Notes its arguments and keeps the sources that it was given. Its library is the text of `$MAKES`.
const COMPILER: &str = r#"#!/bin/sh
printf '%s\n' "$@" > arguments
while [ "$2" != -o ]; do shift; done
rm -rf sources && cp -r "$(dirname "$1")" sources
[ -z "$MAKES" ] || printf %s "$MAKES" > "$3"
[ -z "$COMPLAINS" ] || { echo "$COMPLAINS" >&2; exit 7; }
"#;

const USUAL_PLACE: &str = ".local/lib/gemm-cts/libgemm_cts_cutlass.so";

/// With a checkout of each library, and each compiler in `kit/bin`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("nvidia/include/cutlass/gemm/kernel/default_gemm_grouped.h", "");
    sandbox.write("hygon/include/hytlass/gemm/kernel/default_gemm_grouped.h", "");
    for compiler in ["kit/bin/nvcc", "kit/bin/hipcc"] {
        // A shell makes the file, since one that this process has open for writing could not be run.
        sandbox.write("script", COMPILER);
        sandbox.shell(&format!("mkdir -p kit/bin && cp script {compiler}")).finish().exits(0);
        fs::set_permissions(sandbox.path(compiler), fs::Permissions::from_mode(0o755)).unwrap();
    }
    sandbox
}

fn adapter(sandbox: &Sandbox, variables: &str, arguments: &str) -> Outcome {
    let line = format!("PATH=$PWD/kit/bin:$PATH TMPDIR=$PWD MAKES=new {variables} gemm-cts adapter {arguments}");
    sandbox.shell(&line).finish()
}

fn read(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// What the compiler made, without the checksum that follows it.
fn built(sandbox: &Sandbox, name: &str) -> String {
    read(sandbox, name).lines().next().unwrap().into()
}

#[track_caller]
fn assert_passed(sandbox: &Sandbox, wanted: &[&str]) {
    let arguments = read(sandbox, "arguments");
    for argument in wanted {
        assert!(arguments.lines().any(|line| line == *argument), "no `{argument}` in\n{arguments}");
    }
}

#[test]
fn the_binary_carries_the_sources() {
    let sandbox = sandbox();
    adapter(&sandbox, "", "cutlass --headers nvidia").exits(0).says("run hytlass-grouped --vendor cutlass\n");
    assert_eq!(built(&sandbox, USUAL_PLACE), "new");
    assert_passed(&sandbox, &["-shared", "-arch=native"]);

    let vendors = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("vendors");
    let sources = fs::read_dir(vendors.join("cutlass")).unwrap().map(|entry| entry.unwrap().path());
    for source in sources.chain([vendors.join("plugin/gemm_cts_plugin.h")]) {
        let name = source.file_name().unwrap().display();
        assert_eq!(read(&sandbox, &format!("sources/{name}")), fs::read_to_string(&source).unwrap());
    }
}

#[test]
fn headers_are_found_from_any_usual_folder() {
    let sandbox = sandbox();
    sandbox.write("site packages/cutlass_library/source/include/cutlass/gemm/kernel/default_gemm_grouped.h", "");
    for (given, include) in [
        ("nvidia", "nvidia/include"),
        ("nvidia/include/", "nvidia/include"),
        ("nvidia/include/cutlass", "nvidia/include"),
        ("site packages", "site packages/cutlass_library/source/include"),
        ("site packages/cutlass_library", "site packages/cutlass_library/source/include"),
    ] {
        adapter(&sandbox, "", &format!("cutlass --headers '{given}'")).exits(0);
        assert_passed(&sandbox, &[sandbox.path(include).canonicalize().unwrap().to_str().unwrap()]);
    }
}

#[test]
fn each_library_has_its_own_flags() {
    let sandbox = sandbox();
    adapter(&sandbox, "", "cutlass --headers nvidia --arch sm_80,90a -- -ccbin g++-12").exits(0).says("nvcc");
    let targets = ["80", "90a"].map(|n| format!("--generate-code=arch=compute_{n},code=[sm_{n},compute_{n}]"));
    assert_passed(&sandbox, &[&targets[0], &targets[1], "-ccbin", "g++-12"]);
    assert!(!read(&sandbox, "arguments").contains("HYTLASS"));

    adapter(&sandbox, "", "hytlass --headers hygon").exits(0).says("hipcc");
    assert_passed(&sandbox, &["-DGEMM_CTS_HYTLASS", "--offload-arch=gfx928"]);
    assert!(!read(&sandbox, "arguments").contains("WARP_SYNC"));

    sandbox.write("kit/hip/include/hip/amd_detail/amd_warp_sync_functions.h", "");
    adapter(&sandbox, "", "hytlass --headers hygon --arch gfx936").exits(0);
    assert_passed(&sandbox, &["--offload-arch=gfx936", "-DHIP_ENABLE_WARP_SYNC_BUILTINS"]);
}

#[test]
fn it_goes_where_it_is_told() {
    let sandbox = sandbox();
    adapter(&sandbox, "", "cutlass --headers nvidia --out 'my lib.so'").exits(0).says("--library 'my lib.so'");
    adapter(&sandbox, "", "cutlass --headers nvidia --out new/").exits(0).says("--library new/libgemm_cts_cutlass.so");
    adapter(&sandbox, "GEMM_CTS_PLUGINS=shared", "hytlass --headers hygon").exits(0).says("--vendor hytlass\n");
    for file in ["my lib.so", "new/libgemm_cts_cutlass.so", "shared/libgemm_cts_hytlass.so"] {
        assert_eq!(built(&sandbox, file), "new");
    }
    assert!(!sandbox.path(USUAL_PLACE).exists());
}

#[test]
fn the_profiles_look_where_it_went() {
    let sandbox = sandbox();
    adapter(&sandbox, "", "cutlass --headers nvidia").exits(0);
    adapter(&sandbox, "GEMM_CTS_PLUGINS=shared", "hytlass --headers hygon").exits(0);
    // What the stand-in made is no library, so each is found and then refused.
    for (vendor, file) in [("cutlass", USUAL_PLACE), ("hytlass", "shared/libgemm_cts_hytlass.so")] {
        let run = sandbox.gemm_cts(["run", "smoke", "--vendor", vendor]).env("GEMM_CTS_PLUGINS", "shared");
        run.finish().exits(3).says(file);
    }
}

#[test]
fn mistakes_are_named_before_anything_is_built() {
    let sandbox = sandbox();
    for (arguments, code, message) in [
        ("cutlass --headers absent", 2, "--headers absent: No such file"),
        ("cutlass --headers kit", 2, "there is no cutlass/gemm/kernel/default_gemm_grouped.h under"),
        ("cutlass --headers hygon", 2, "it holds hytlass, which `gemm-cts adapter hytlass` builds"),
        ("cutlass --headers nvidia --arch gfx928", 2, "`gfx928` is not an architecture for cutlass; one is sm_90"),
        ("hytlass --headers hygon --arch sm_90", 2, "one is gfx928"),
        ("cutlass --headers nvidia --out script/lib.so", 2, "cannot write script"),
        ("cutlass --headers nvidia --compiler no-such-nvcc", 3, "--compiler no-such-nvcc is not on the path"),
        ("cutlass --headers nvidia --compiler ./script", 3, "cannot run ./script: Permission denied"),
    ] {
        adapter(&sandbox, "", arguments).exits(code).says(message);
    }
    assert!(!sandbox.path("arguments").exists());
}

#[test]
fn a_failed_build_keeps_the_earlier_adapter_and_shows_why() {
    let sandbox = sandbox();
    adapter(&sandbox, "MAKES=old", "cutlass --headers nvidia").exits(0);
    let failed = adapter(&sandbox, "COMPLAINS='no such template'", "cutlass --headers nvidia");
    failed.exits(3).says("no such template").says("exit status: 7");
    let kept = failed.stderr.trim_end().rsplit_once("kept in ").unwrap().1;
    assert!(sandbox.path(kept).join("adapter.cu").is_file());

    adapter(&sandbox, "MAKES=", "cutlass --headers nvidia").exits(3).says("made no library");
    assert_eq!(built(&sandbox, USUAL_PLACE), "old");
    assert_eq!(fs::read_dir(sandbox.path(".local/lib/gemm-cts")).unwrap().count(), 1);
}

#[test]
fn another_library_is_not_replaced_unless_forced() {
    let sandbox = sandbox();
    sandbox.write("libmine.so", "mine");
    adapter(&sandbox, "", "cutlass --headers nvidia --out libmine.so").exits(2).says("will not replace libmine.so");
    assert!(read(&sandbox, "libmine.so") == "mine" && !sandbox.path("arguments").exists());
    adapter(&sandbox, "", "cutlass --headers nvidia --out libmine.so --force").exits(0);
    adapter(&sandbox, "MAKES=newer", "cutlass --headers nvidia --out libmine.so").exits(0);
    assert_eq!(built(&sandbox, "libmine.so"), "newer");
}

#[test]
fn a_library_still_loads_with_its_checksum() {
    let sandbox = sandbox();
    let plugin = crate::support::mutant::build("plugin");
    sandbox.write("script", format!("#!/bin/sh\nfor last; do :; done; cp '{}' \"$last\"", plugin.display()));
    sandbox.shell("cp script kit/bin/nvcc").finish().exits(0);
    adapter(&sandbox, "", "cutlass --headers nvidia --out made.so").exits(0);
    sandbox.gemm_cts(["run", "--vendor", "plugin", "--library", "made.so"]).finish().exits(0);
}
