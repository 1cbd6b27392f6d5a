//! The variables that switch each library's log on, and say where it goes.

use crate::gemm::named_enum;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;

named_enum! {
    pub enum Log("library") {
        Cublas = "cublas",
        CublasLt = "cublaslt",
        Rocblas = "rocblas",
        HipblasLt = "hipblaslt",
        Mkl = "mkl",
        Onednn = "onednn",
    }
}

impl Log {
    /// The variable that switches it on with its value, and the one that names its file. oneDNN can only print.
    fn variables(self) -> ((&'static str, &'static str), Option<&'static str>) {
        match self {
            Self::Cublas => (("CUBLAS_LOGINFO_DBG", "1"), Some("CUBLAS_LOGDEST_DBG")),
            Self::CublasLt => (("CUBLASLT_LOG_MASK", "2"), Some("CUBLASLT_LOG_FILE")),
            Self::Rocblas => (("ROCBLAS_LAYER", "2"), Some("ROCBLAS_LOG_BENCH_PATH")),
            Self::HipblasLt => (("HIPBLASLT_LOG_MASK", "32"), Some("HIPBLASLT_LOG_FILE")),
            Self::Mkl => (("MKL_VERBOSE", "1"), Some("MKL_VERBOSE_OUTPUT_FILE")),
            Self::Onednn => (("ONEDNN_VERBOSE", "1"), None),
        }
    }

    /// Returns the names of the user's own variables that this overrides.
    pub fn switch_on(self, job: &mut Command, file: &Path) -> Vec<&'static str> {
        let ((switch, value), destination) = self.variables();
        job.env(switch, value).envs(destination.map(|name| (name, file)));
        // A level would override the mask.
        let level = match self {
            Self::CublasLt => Some("CUBLASLT_LOG_LEVEL"),
            Self::HipblasLt => Some("HIPBLASLT_LOG_LEVEL"),
            _ => None,
        };
        if let Some(name) = level {
            job.env_remove(name);
        }
        [Some(switch), destination, level]
            .into_iter()
            .flatten()
            .filter(|name| std::env::var_os(name).is_some())
            .collect()
    }
}

/// A user who switched oneDNN's log on goes on seeing its lines in the job's stdout.
pub fn user_wants_onednn_log() -> bool {
    let ((switch, _), _) = Log::Onednn.variables();
    std::env::var_os(switch).is_some_and(|value| is_verbose(&value))
}

fn is_verbose(setting: &OsStr) -> bool {
    !["", "0", "none"].iter().any(|off| setting.eq_ignore_ascii_case(off))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_that_switches_the_log_off_does_not_ask_for_it() {
        assert_eq!(
            ["0", "none", "", "1", "all"].map(|value| is_verbose(value.as_ref())),
            [false, false, false, true, true]
        );
    }
}
