//! The real libraries and tools that `ci/install` provides. A missing one fails the test; none is ever skipped.

use super::{Outcome, Point};
use std::path::PathBuf;

#[derive(Clone, Copy, Debug)]
pub struct Library {
    /// The profile that fits it.
    pub vendor: &'static str,
    pub int_bits: u32,
    pattern: &'static str,
}

impl Library {
    pub fn path(self) -> PathBuf {
        installed(self.pattern)
    }
}

const fn library(vendor: &'static str, int_bits: u32, pattern: &'static str) -> Library {
    Library { vendor, int_bits, pattern }
}

pub const NETLIB: Library = library("netlib", 32, "debian/blas/libblas.so.3");
pub const NETLIB_64: Library = library("netlib", 64, "debian/blas64/libblas64.so.3");
pub const OPENBLAS: Library = library("openblas", 32, "debian/openblas-pthread/libopenblas.so.0");
pub const OPENBLAS_64: Library = library("openblas", 64, "debian/openblas64-pthread/libopenblas64.so.0");
pub const OPENBLAS_CONDA: Library = library("openblas", 32, "openblas-0.3.34/lib/libopenblas.so.0");
pub const OPENBLAS_SCIPY: Library =
    library("openblas", 32, "venv/lib/python3*/site-packages/scipy_openblas32/lib/libscipy_openblas.so");
pub const OPENBLAS_SCIPY_64: Library =
    library("openblas", 64, "venv/lib/python3*/site-packages/scipy_openblas64/lib/libscipy_openblas64_.so");
pub const BLIS: Library = library("blis", 32, "debian/blis-serial/libblis.so.4");
pub const BLIS_64: Library = library("blis", 64, "debian/blis64-serial/libblis64.so.4");
pub const BLIS_CONDA: Library = library("blis", 32, "blis-2.0/lib/libblis.so.4");
pub const MKL: Library = library("mkl", 32, "venv/lib/libmkl_rt.so.3");
pub const ATLAS: Library = library("blas", 32, "debian/atlas/libblas.so.3");
pub const GSL: Library = library("cblas", 32, "debian/libgslcblas.so.0");

pub const CPU: [Library; 13] = [
    NETLIB,
    NETLIB_64,
    OPENBLAS,
    OPENBLAS_64,
    OPENBLAS_CONDA,
    OPENBLAS_SCIPY,
    OPENBLAS_SCIPY_64,
    BLIS,
    BLIS_64,
    BLIS_CONDA,
    MKL,
    ATLAS,
    GSL,
];

pub const OPENBLAS_OPENMP: Library = library("openblas", 32, "openblas-openmp/lib/libopenblas.so.0");
pub const OPENBLAS_SERIAL: Library = library("openblas", 32, "debian/openblas-serial/libopenblas.so.0");
pub const ONEDNN_3: Library = library("onednn", 64, "onednn-3/lib/libdnnl.so.3");
pub const ONEDNN: Library = library("onednn", 64, "debian/libdnnl.so.2");
pub const CLBLAST: Library = library("clblast", 64, "debian/libclblast.so.1");

pub const CUBLAS: Library = library("cublas", 32, "venv/lib/python3*/site-packages/nvidia/cu13/lib/libcublas.so.13");
pub const CUBLAS_LT: Library =
    library("cublaslt", 64, "venv/lib/python3*/site-packages/nvidia/cu13/lib/libcublasLt.so.13");

/// A file or folder under `$GEMM_CTS_DEPS`, such as `venv/bin/python`. It may hold a `*`.
pub fn installed(pattern: &str) -> PathBuf {
    let usual = || std::env::home_dir().expect("a home folder").join(".cache/gemm-cts/deps");
    let folder = std::path::absolute(std::env::var_os("GEMM_CTS_DEPS").map_or_else(usual, PathBuf::from)).unwrap();
    let whole = format!("{}/{pattern}", glob::Pattern::escape(folder.to_str().unwrap()));
    let found = glob::glob(&whole).unwrap().flatten().find(|path| path.exists());
    found.unwrap_or_else(|| panic!("{whole} is missing: run ci/install"))
}

/// The failures of a run on MKL, without the faults that docs/findings.md lists. Which of those show depends on the processor.
pub fn unknown_faults_of_mkl(run: &Outcome) -> Vec<String> {
    let lines = std::fs::read_to_string(run.out().join("run.jsonl")).unwrap();
    // The kernels for Intel's processors without VNNI. Those for AMD's, and for later ones, do not saturate.
    let target = lines.lines().nth(1).unwrap();
    let saturates = target.contains("enabled processors") && !target.contains("with support of");
    let is_known = |point: &Point| {
        let is_int8 = point.entry().starts_with("cblas_gemm_s8u8s32");
        // Pairs of products saturate only on data of the full range, which the usual `exact` data is not.
        let has_full_range = point["point"].get("data").is_some();
        (is_int8 && (point["call"]["shape"][2] == 0 || (has_full_range && saturates)))
            || point.id().starts_with("regressions-mkl/empty-group-between-tiny-ones/")
    };
    let failed = lines.lines().filter(|line| line.contains(r#""verdict":"fail""#));
    let failed: Vec<_> = failed.map(|line| Point(serde_json::from_str(line).unwrap())).collect();
    run.exits(i32::from(!failed.is_empty()));
    failed.iter().filter(|point| !is_known(point)).map(|point| point.id().into()).collect()
}
