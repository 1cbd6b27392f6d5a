//! `gemm-cts import`

use super::{Exit, Failure, say};
use crate::gemm::{DataKind, Named};
use crate::output::{Force, Kind, Output, Syntax};
use crate::tools::import::{Choices, Import, MAX_SHAPES};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub const SUITE: Kind = Kind::new("suite imported from logs", Syntax::Hash);
const NO_CALLS: &str = "no GEMM call could be read. Logs come from CUBLASLT_LOG_MASK=2, CUBLAS_LOGINFO_DBG=1, \
    ROCBLAS_LAYER=1, 2 or 4, HIPBLASLT_LOG_MASK=2, 32 or 64, MKL_VERBOSE=1, ONEDNN_VERBOSE=1, or PyTorch's TunableOp";

#[derive(clap::Args)]
pub struct Arguments {
    /// Logs of cuBLASLt, cuBLAS, rocBLAS, hipBLASLt, MKL, oneDNN or PyTorch, or tables of shapes; plain or gzip. `-` is standard input
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    /// The suite file to write
    #[arg(long, value_name = "SUITE.yaml")]
    out: PathBuf,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    choices: ChoiceArguments,
    /// Exit 4 if some call could not be read. The suite is still written
    #[arg(long)]
    strict: bool,
}

/// The flags that shape a suite made from logs.
#[derive(clap::Args)]
pub struct ChoiceArguments {
    /// The suite's name, with which every id begins. To compare the runs of two suites, give them the same name
    #[arg(long, default_value = "imported", value_parser = name)]
    name: String,
    /// The kinds of input data to test each call with: exact, mantissa or real
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', default_value = "exact,mantissa,real", value_parser = kind)]
    data: Vec<DataKind>,
    /// Keep only the N distinct calls that account for the most arithmetic
    #[arg(long, value_name = "N", default_value_t = MAX_SHAPES as u64, value_parser = clap::value_parser!(u64).range(1..=MAX_SHAPES as u64))]
    top: u64,
}

impl ChoiceArguments {
    pub fn choices(self) -> Choices {
        let Self { name, mut data, top } = self;
        data.sort_unstable();
        data.dedup();
        Choices { name, data, top: top as usize }
    }
}

fn name(text: &str) -> Result<String, &'static str> {
    let fits = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
    fits.then(|| text.into()).ok_or("expected letters, digits, `-`, `_` and `.`")
}

fn kind(text: &str) -> Result<DataKind, &'static str> {
    let kind =
        DataKind::lookup(text).filter(|kind| matches!(kind, DataKind::Exact | DataKind::Mantissa | DataKind::Real));
    kind.ok_or("expected exact, mantissa or real")
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let Self { logs, out, force, choices, strict } = self;
        let bad = |path: &Path, verb, error: io::Error| {
            Exit::BadInput.because(format!("cannot {verb} {}: {error}", path.display()))
        };
        // Mistakes show before a long read, not after it.
        let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
        let mut seen = HashSet::new();
        for log in &logs {
            let path = if log == Path::new("-") { Path::new("/dev/stdin") } else { log };
            if !seen.insert(identity(fs::metadata(path).map_err(|error| bad(log, "read", error))?)) {
                return Err(Exit::BadInput.because(format!("{} is given twice, and would count twice", log.display())));
            }
        }
        // Not even `--force` replaces an input.
        if fs::metadata(&out).is_ok_and(|old| old.is_file() && seen.contains(&identity(old))) {
            return Err(bad(&out, "write", io::Error::other("it is one of the logs")));
        }
        let output = Output::claim(&out, SUITE, force)?;

        let mut import = Import::default();
        for log in &logs {
            let name = if log == Path::new("-") { "stdin".into() } else { log.display().to_string() };
            let lines = match log == Path::new("-") {
                true => import.read(&name, io::stdin().lock()),
                false => File::open(log).and_then(|file| import.read(&name, file)),
            };
            say(format!("{name}: {} lines", lines.map_err(|error| bad(log, "read", error))?));
        }
        let imported = import.finish(&choices.choices(), &[]);
        imported.account.iter().for_each(say);
        let yaml = imported.yaml.ok_or_else(|| Exit::BadInput.because(NO_CALLS))?;
        output.write(yaml)?;
        say(format!("wrote {}", out.display()));
        match strict && !imported.complete {
            true => Err(Exit::Incomplete.because("some calls could not be read")),
            false => Ok(Exit::Success),
        }
    }
}
