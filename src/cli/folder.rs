//! The folder that `run`, `bench`, `soak` and `merge` write: a record, and the JUnit file and the summary derived from it.

use super::{Exit, Failure};
use crate::analysis::causes::Cause;
use crate::gemm::Named;
use crate::output::{Force, Kind, Occupant, Output, OutputError, Syntax};
use crate::record::{Encoding, FolderLock, RunWriter, Summary, run_file};
use crate::report;
use crate::tools::certify::{ARCHIVE, BundleFile};
use std::io;
use std::path::{Path, PathBuf};

const JUNIT_FILE: &str = "junit.xml";
const JUNIT: Kind = Kind::new("JUnit report of a run", Syntax::Markup);
const SUMMARY_FILE: &str = "summary.json";
const SUMMARY: Kind = Kind::new("summary of a run", Syntax::Json);

/// The `--compress` flag, for `#[command(flatten)]`.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct Compress {
    /// Write run.jsonl.zst instead of run.jsonl. Every command reads both
    #[arg(long)]
    compress: bool,
}

impl From<Compress> for Encoding {
    fn from(Compress { compress }: Compress) -> Self {
        if compress { Self::Compressed } else { Self::Plain }
    }
}

/// In order: [`Self::claim`], [`Self::create`] or [`Self::resume`], [`Self::remove_reports`], the run,
/// [`Self::finish`].
pub struct RunFolder {
    pub path: PathBuf,
    force: Force,
    junit: Output,
    summary: Output,
    /// Keeps other runs out until the reports are written.
    lock: Option<FolderLock>,
}

impl RunFolder {
    /// Refuses a folder whose files a run must not overwrite. It changes nothing on disk.
    pub fn claim(path: PathBuf, force: Force) -> Result<Self, Failure> {
        let of_bundle = [BundleFile::Certificate.name(), BundleFile::Verdict.name(), ARCHIVE];
        if let Some(name) = of_bundle.into_iter().find(|name| !force.force && path.join(name).exists()) {
            return Err(Exit::BadInput.because(format!(
                "{} holds a certification ({name}), whose record a run would displace. Choose another --out, or give --force",
                path.display()
            )));
        }
        let junit = match Output::claim(path.join(JUNIT_FILE), JUNIT, force) {
            Err(OutputError::Occupied { why: Occupant::Foreign(_), .. }) if has_own_junit_without_checksum(&path) => {
                Output::claim(path.join(JUNIT_FILE), JUNIT, Force { force: true })
            }
            claimed => claimed,
        };
        Ok(Self {
            junit: junit?,
            summary: Output::claim(path.join(SUMMARY_FILE), SUMMARY, force)?,
            path,
            force,
            lock: None,
        })
    }

    pub fn create(&mut self, compress: Compress) -> Result<RunWriter, Failure> {
        self.hold(RunWriter::create(&self.path, compress.into()))
    }

    pub fn resume(&mut self, compress: Compress) -> Result<RunWriter, Failure> {
        self.hold(RunWriter::resume(&self.path, compress.into()))
    }

    fn hold(&mut self, writer: io::Result<RunWriter>) -> Result<RunWriter, Failure> {
        let writer = writer.map_err(|error| unwritable(&self.path, &error))?;
        self.lock = Some(writer.folder_lock());
        Ok(writer)
    }

    /// An earlier run's reports must not be taken for this run's, should this one be killed.
    pub fn remove_reports(&self) -> Result<(), Failure> {
        Ok(self.junit.remove().and(self.summary.remove())?)
    }

    /// Writes `junit.xml` and `summary.json`, and gives the run's exit code, which is no success if either write fails.
    /// `causes` is `None` if the failures were not analysed.
    pub fn finish(&self, summary: &Summary, causes: Option<&[Cause]>) -> Result<Exit, Failure> {
        let junit = Output::claim(self.junit.path(), JUNIT, self.force)
            .and_then(|junit| junit.write(report::junit_xml(summary, causes.unwrap_or_default())));
        let ended = Exit::from(summary.outcome()).unless(junit);
        Exit::after(ended, |exit| self.summary.write(report::summary_json(summary, causes, exit as u8)))
    }
}

/// The default for `--out`. The process id keeps apart runs that start in the same second.
pub fn new_folder() -> PathBuf {
    format!("results/{}-{}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"), std::process::id()).into()
}

/// Stored runs may have a JUnit file without a checksum. It is known by its wording and by the record beside it.
fn has_own_junit_without_checksum(folder: &Path) -> bool {
    let is_own = |xml: String| {
        let wording = ["<system-out><![CDATA[points: ", r#"classname="gemm-cts""#];
        xml.ends_with("</testsuites>") && wording.iter().any(|words| xml.contains(words))
    };
    run_file(folder).is_file() && std::fs::read_to_string(folder.join(JUNIT_FILE)).is_ok_and(is_own)
}

pub fn unwritable(folder: &Path, error: &io::Error) -> Failure {
    let is_full = matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded);
    let exit = if is_full { Exit::Incomplete } else { Exit::BadInput };
    exit.because(format!("cannot write a run to {}: {error}", folder.display()))
}
