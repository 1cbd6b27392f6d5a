//! How the CUTLASS and hytlass builds differ: their headers, compiler and flags.

use super::{Error, variable};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Library {
    /// NVIDIA's, built with nvcc
    Cutlass,
    /// Hygon's, built with DTK's hipcc
    Hytlass,
}

/// Where the headers lie in an installation, a checkout, Python's `cutlass_library`, and the folder above that.
const INCLUDE_FOLDERS: [&str; 4] = [".", "include", "source/include", "cutlass_library/source/include"];

impl Library {
    /// This also names its profile and its folder of headers.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cutlass => "cutlass",
            Self::Hytlass => "hytlass",
        }
    }

    pub(super) fn file_name(self) -> String {
        format!("libgemm_cts_{}.so", self.name())
    }

    pub(super) fn include_folder(self, headers: &Path) -> Result<PathBuf, Error> {
        let headers = headers
            .canonicalize()
            .map_err(|error| Error::BadInput(format!("--headers {}: {error}", headers.display())))?;
        let mark = |library: Self| format!("{}/gemm/kernel/default_gemm_grouped.h", library.name());
        let find = |library: Self| {
            let above = headers.parent().filter(|_| headers.ends_with(library.name())).map(Path::to_owned);
            let mut folders = INCLUDE_FOLDERS.iter().map(|folder| headers.join(folder)).chain(above);
            folders.find(|folder| folder.join(mark(library)).is_file()).map(|folder| folder.components().collect())
        };
        find(self).ok_or_else(|| {
            let other = if self == Self::Cutlass { Self::Hytlass } else { Self::Cutlass };
            let hint = match find(other) {
                Some(_) => format!("it holds {0}, which `gemm-cts adapter {0}` builds", other.name()),
                None => format!("name a checkout of {}, or its `include` folder", self.name()),
            };
            Error::BadInput(format!("there is no {} under {}; {hint}", mark(self), headers.display()))
        })
    }

    /// The compiler that the user named, or else the usual one, from the PATH or the toolkit's folder.
    pub(super) fn compiler(self, named: Option<PathBuf>) -> Result<PathBuf, Error> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let on_path = |name: &Path| std::env::split_paths(&path).map(|at| at.join(name)).find(|file| file.is_file());
        if let Some(named) = named {
            let found = if named.components().count() > 1 { Some(named.clone()) } else { on_path(&named) };
            return found
                .ok_or_else(|| Error::NoCompiler(format!("--compiler {} is not on the path", named.display())));
        }
        let (name, variables, root, advice): (_, &[&str], _, _) = match self {
            Self::Cutlass => ("nvcc", &["CUDA_HOME", "CUDA_PATH"], "/usr/local/cuda", "install the CUDA toolkit"),
            Self::Hytlass => ("hipcc", &["DTK_HOME", "DTKROOT"], "/opt/dtk", "source DTK's env.sh"),
        };
        let roots = variables.iter().filter_map(|name| variable(name)).chain([root.into()]);
        let mut installed = roots.map(|root| root.join("bin").join(name));
        on_path(name.as_ref()).or_else(|| installed.find(|file| file.is_file())).ok_or_else(|| {
            let variables = variables.join(", $");
            Error::NoCompiler(format!(
                "there is no {name} on the path or in ${variables} or {root}; {advice}, or name it with --compiler"
            ))
        })
    }

    pub(super) fn flags(self, compiler: &Path) -> Vec<&'static str> {
        let mut flags = vec!["-std=c++17", "-O3", "-DNDEBUG", "-shared"];
        match self {
            Self::Cutlass => flags.extend(["-Xcompiler=-fPIC,-fno-strict-aliasing", "--expt-relaxed-constexpr"]),
            // As hytlass builds its own tests.
            Self::Hytlass => {
                flags.extend(["-fPIC", "-fno-strict-aliasing", "-Wno-return-type", "-DGEMM_CTS_HYTLASS"]);
                flags.extend(["-D__HIP_HCC_COMPAT_MODE__=1", "-DROCM_MATHLIBS_API_USE_HIP_COMPLEX=1"]);
                flags.extend(["-mllvm", "-enable-num-vgprs-512=true"]);
                let header = "../hip/include/hip/amd_detail/amd_warp_sync_functions.h";
                if compiler.with_file_name(header).is_file() {
                    flags.push("-DHIP_ENABLE_WARP_SYNC_BUILTINS");
                }
            }
        }
        flags
    }

    pub(super) fn architecture_flags(self, architectures: &[String]) -> Result<Vec<String>, Error> {
        let (prefix, example, default) = match self {
            Self::Cutlass => ("sm_", "sm_90", "-arch=native"),
            Self::Hytlass => ("gfx", "gfx928", "--offload-arch=gfx928"),
        };
        if architectures.is_empty() {
            return Ok(vec![default.into()]);
        }
        let flag = |given: &String| {
            let number = given.strip_prefix(prefix).unwrap_or(given);
            let is_number = number.len() > 1
                && number.starts_with(|c: char| c.is_ascii_digit())
                && number.chars().all(|c| c.is_ascii_alphanumeric());
            match self {
                _ if !is_number => Err(Error::BadInput(format!(
                    "`{given}` is not an architecture for {}; one is {example}",
                    self.name()
                ))),
                // With PTX, so that later GPUs run it too.
                Self::Cutlass => {
                    Ok(format!("--generate-code=arch=compute_{number},code=[sm_{number},compute_{number}]"))
                }
                Self::Hytlass => Ok(format!("--offload-arch=gfx{number}")),
            }
        };
        architectures.iter().map(flag).collect()
    }
}
