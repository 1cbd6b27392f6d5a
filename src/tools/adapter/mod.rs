//! Compiles the plugin for CUTLASS or hytlass, from sources that are embedded in this binary.

mod library;

pub use library::Library;

use crate::output::{Force, Kind, Output, OutputError, Syntax};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

/// The file to compile comes first.
const SOURCES: [(&str, &str); 4] = [
    ("adapter.cu", include_str!("../../../vendors/cutlass/adapter.cu")),
    ("kernels.h", include_str!("../../../vendors/cutlass/kernels.h")),
    ("backend.h", include_str!("../../../vendors/cutlass/backend.h")),
    ("gemm_cts_plugin.h", crate::vendor::PLUGIN_HEADER),
];

/// Names the folder for adapters. The profiles look there, and then in [`UNDER_HOME`].
const FOLDER_VARIABLE: &str = "GEMM_CTS_PLUGINS";
const UNDER_HOME: &str = ".local/lib/gemm-cts";
const ADAPTER: Kind = Kind::new("build of an adapter", Syntax::Hash);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    BadInput(String),
    #[error("{0}")]
    NoCompiler(String),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: io::Error },
    #[error("{} made no library ({status}); the sources are kept in {}", compiler.display(), sources.display())]
    Compile { compiler: PathBuf, status: ExitStatus, sources: PathBuf },
}

/// A build whose inputs have been checked.
pub struct Build {
    pub compiler: PathBuf,
    arguments: Vec<OsString>,
    pub out: PathBuf,
}

/// The file in which `--vendor` finds the adapter without `--library`.
pub fn usual_place(library: Library) -> Option<PathBuf> {
    let folder = variable(FOLDER_VARIABLE).or_else(|| Some(variable("HOME")?.join(UNDER_HOME)));
    folder.map(|folder| folder.join(library.file_name()))
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

impl Build {
    pub fn new(
        library: Library,
        headers: &Path,
        architectures: &[String],
        compiler: Option<PathBuf>,
        out: Option<PathBuf>,
        extra: Vec<OsString>,
    ) -> Result<Self, Error> {
        let include = library.include_folder(headers)?;
        let targets = library.architecture_flags(architectures)?;
        let out = match out {
            Some(out) if out.is_dir() || out.as_os_str().as_encoded_bytes().ends_with(b"/") => {
                out.join(library.file_name())
            }
            out => (out.or_else(|| usual_place(library)))
                .ok_or_else(|| Error::BadInput("HOME is not set; say with --out where the adapter goes".into()))?,
        };
        let compiler = library.compiler(compiler)?;
        let mut arguments: Vec<OsString> = library.flags(&compiler).into_iter().map(OsString::from).collect();
        arguments.extend(targets.into_iter().map(OsString::from));
        arguments.extend(["-I".into(), include.into()]);
        arguments.extend(extra);
        Ok(Self { compiler, arguments, out })
    }

    /// Shows the command to `announce`, and runs it. An earlier adapter is replaced only by a finished one.
    pub fn run(&self, force: Force, announce: impl FnOnce(&Command)) -> Result<(), Error> {
        let output = Output::claim(&self.out, ADAPTER, force)?;
        let failed = |path: &Path| {
            let path = path.to_owned();
            |source| Error::Write { path, source }
        };
        let temporary = std::env::temp_dir();
        let sources = tempfile::Builder::new().prefix("gemm-cts-adapter-").tempdir().map_err(failed(&temporary))?;
        for (name, text) in SOURCES {
            std::fs::write(sources.path().join(name), text).map_err(failed(sources.path()))?;
        }

        let built = sources.path().join("adapter.so");
        let mut command = Command::new(&self.compiler);
        command.args(&self.arguments).arg(sources.path().join(SOURCES[0].0)).arg("-o").arg(&built);
        announce(&command);
        let status = (command.stdin(Stdio::null()).status())
            .map_err(|error| Error::NoCompiler(format!("cannot run {}: {error}", self.compiler.display())))?;
        if !status.success() || !built.is_file() {
            return Err(Error::Compile { compiler: self.compiler.clone(), status, sources: sources.keep() });
        }
        Ok(output.write_with(|out| io::copy(&mut std::fs::File::open(built)?, out).map(drop))?)
    }
}
