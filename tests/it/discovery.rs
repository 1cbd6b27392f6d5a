//! Libraries are found where they really live, and told from others of the same file name.

use crate::support::library::{self, installed};
use crate::support::{Library, Outcome, Sandbox};
use std::path::{Path, PathBuf};

const SUITE: &str = "cases: [{name: c, type: f32, size: 2}]";

fn loaded(run: &Outcome) -> PathBuf {
    Path::new(run.exits(0).records("target")[0]["library"].as_str().unwrap()).canonicalize().unwrap()
}

fn file_of(library: Library) -> PathBuf {
    library.path().canonicalize().unwrap()
}

fn folder_of(library: Library) -> PathBuf {
    library.path().parent().unwrap().into()
}

#[test]
fn a_root_picks_one_installation() {
    let sandbox = Sandbox::new();
    for (root, library) in [
        ("openblas-0.3.34", library::OPENBLAS_CONDA),
        ("blis-2.0", library::BLIS_CONDA),
        ("venv", library::MKL),
        ("venv", library::OPENBLAS_SCIPY),
        ("debian/blas64", library::NETLIB_64),
        ("debian", library::NETLIB),
    ] {
        let run = sandbox.gemm_cts(["run", sandbox.suite(SUITE), "--vendor", library.vendor, "--root"]);
        assert_eq!(loaded(&run.arg(installed(root)).finish()), file_of(library));
    }
}

#[test]
fn a_root_without_the_library_does_not_fall_back_on_the_systems() {
    let sandbox = Sandbox::new();
    let root = installed("blis-2.0");
    let run = sandbox.gemm_cts(["run", "--vendor", "openblas", "--root"]).arg(&root).finish();
    run.exits(3).says("looked for libopenblas.so.0").says(root.to_str().unwrap());
    // The built-in library is in no root, so it must not make an empty one pass.
    sandbox.gemm_cts(["run", "--root", "."]).finish().exits(3);
}

#[test]
fn aocl_blas_is_found_in_its_standalone_layout() {
    let sandbox = Sandbox::new();
    std::fs::create_dir_all(sandbox.path("aocl/amd-blis/lib/LP64")).unwrap();
    std::os::unix::fs::symlink(library::BLIS.path(), sandbox.path("aocl/amd-blis/lib/LP64/libblis-mt.so.5")).unwrap();
    for root in ["aocl", "aocl/amd-blis"] {
        let run = sandbox.gemm_cts(["run", sandbox.suite(SUITE), "--vendor", "blis", "--root", root]).finish();
        assert_eq!(loaded(&run), file_of(library::BLIS));
    }
}

#[test]
fn a_root_may_have_any_name() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(installed("blis-2.0"), sandbox.path("it's [2]*")).unwrap();
    let run = sandbox.gemm_cts(["run", sandbox.suite(SUITE), "--vendor", "blis", "--root", "it's [2]*"]).finish();
    assert_eq!(loaded(&run), file_of(library::BLIS_CONDA));
}

#[test]
fn an_active_environment_comes_before_the_system() {
    let sandbox = Sandbox::new();
    for (variable, root, library) in [
        ("CONDA_PREFIX", "openblas-0.3.34", library::OPENBLAS_CONDA),
        ("CONDA_PREFIX", "blis-2.0", library::BLIS_CONDA),
        ("VIRTUAL_ENV", "venv", library::OPENBLAS_SCIPY),
        ("VIRTUAL_ENV", "venv", library::MKL),
    ] {
        let run = sandbox.gemm_cts(["run", sandbox.suite(SUITE), "--vendor", library.vendor]);
        let run = run.args(["--env", "LD_LIBRARY_PATH="]).env(variable, installed(root)).finish();
        assert_eq!(loaded(&run), file_of(library));
    }
}

#[test]
fn the_environment_of_python3_is_searched() {
    let sandbox = Sandbox::new();
    let run = sandbox.gemm_cts(["run", sandbox.suite(SUITE), "--vendor", "mkl"]);
    assert!(loaded(&run.env("PATH", installed("venv/bin")).finish()).to_str().unwrap().contains("libmkl_rt"));
}

#[test]
fn a_loader_path_for_the_worker_comes_first() {
    let sandbox = Sandbox::new();
    let run = sandbox.gemm_cts(["run", sandbox.suite(SUITE), "--vendor", "openblas", "--env"]);
    let run = run.arg(format!("LD_LIBRARY_PATH=/nowhere::{}", folder_of(library::OPENBLAS_CONDA).display()));
    assert_eq!(loaded(&run.env("VIRTUAL_ENV", installed("venv")).finish()), file_of(library::OPENBLAS_CONDA));
}

#[test]
fn netlib_is_told_from_every_other_libblas() {
    let sandbox = Sandbox::new();
    for other in [library::OPENBLAS, library::BLIS, library::ATLAS] {
        let run = sandbox.gemm_cts(["run", "--vendor", "netlib", "--root"]).arg(folder_of(other)).finish();
        run.exits(3).says("libblas.so.3 is another library");

        let folders = [folder_of(other), folder_of(library::NETLIB), installed("debian")];
        let run = sandbox.gemm_cts(["run", sandbox.suite(SUITE), "--vendor", "netlib"]);
        let run = run.env("LD_LIBRARY_PATH", std::env::join_paths(folders).unwrap()).finish();
        assert_eq!(loaded(&run), file_of(library::NETLIB));
    }
}

#[test]
fn a_named_file_must_be_the_vendors() {
    let sandbox = Sandbox::new();
    let run = sandbox.gemm_cts(["run", "--vendor", "mkl", "--library"]).arg(library::BLIS.path()).finish();
    run.exits(3).says("is another library");
    sandbox.gemm_cts(["run", "--library", sandbox.write("text.so", "text")]).finish().exits(3).says("cannot be loaded");
}

#[test]
fn vendors_tells_what_is_found_and_why_the_rest_is_not() {
    let sandbox = Sandbox::new();
    let survey = sandbox.gemm_cts(["vendors", "--verbose", "--root"]).arg(installed("venv")).finish();
    survey.exits(0).says("mkl: found").says("version 0.3.34").says("another candidate");
    survey.says("blis: absent\n  not found; looked for libblis").says("libcublas.so.13 has no device to run on");
    sandbox.gemm_cts(["vendors", "--vendor", "blis", "--root", "."]).finish().exits(3);
    sandbox.gemm_cts(["vendors", "--vendor", "cublas"]).finish().exits(3).says("give --root DIR or --library FILE");
}
