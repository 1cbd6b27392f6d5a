//! Writes and reads a bundle, as a folder and as one archive.

use super::bundle::{Bundle, BundleFile, MAX_BYTES};
use super::{Level, Refusal, archive};
use crate::gemm::Named;
use crate::output::{Force, Kind, Output, OutputError, Syntax};
use crate::text::path_word;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub const ARCHIVE: &str = "bundle.tar.gz";
/// The manifest has the files' hashes, so they can carry no checksum of their own.
const FILE: Kind = Kind::new("file of a bundle", Syntax::Verbatim);

impl Bundle {
    /// Writes each file, and then the archive of them all. Only the run may be there already, and it is replaced.
    pub fn write(&self, folder: &Path, inner_folder: &str) -> Result<(), OutputError> {
        let output =
            |name: &str| Output::claim(folder.join(name), FILE, Force { force: name == BundleFile::Run.name() });
        // The manifest comes last, so that a folder with a manifest is whole.
        for (part, bytes) in self.0.iter().rev() {
            output(part.name())?.write(bytes)?;
        }
        output(ARCHIVE)?.write_with(|out| archive::pack(self, inner_folder, out))
    }

    /// Whether `certify` wrote to the folder.
    pub fn is_in(folder: &Path) -> bool {
        [BundleFile::Verdict, BundleFile::Rules].iter().all(|part| folder.join(part.name()).exists())
    }

    pub fn read(path: &Path) -> Result<Self, Refusal> {
        let read = match path.is_dir() {
            true => Self::read_folder(path).map_err(archive::Error::from),
            false => File::open(path).map_err(archive::Error::from).and_then(archive::unpack),
        };
        let problem = match read {
            Ok(bundle) if bundle.0.contains_key(&BundleFile::Manifest) => return Ok(bundle),
            Ok(_) => without_manifest(path),
            Err(archive::Error::Unreadable(error)) => error.to_string(),
            Err(altered) => return Err(Refusal::because(altered)),
        };
        Err(Refusal::Unreadable(format!("cannot read {} as a bundle: {problem}", path.display())))
    }

    fn read_folder(folder: &Path) -> io::Result<Self> {
        let mut bundle = Self::default();
        for &part in BundleFile::ALL {
            let path = folder.join(part.name());
            match path.symlink_metadata() {
                Ok(found) if found.is_file() => bundle.take(part, found.len(), File::open(path)?)?,
                Ok(_) => return Err(io::Error::other(format!("{part} is not a plain file"))),
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(error),
            }
        }
        Ok(bundle)
    }

    pub(super) fn take(&mut self, part: BundleFile, size: u64, source: impl Read) -> io::Result<()> {
        if size > MAX_BYTES - self.0.values().map(|bytes| bytes.len() as u64).sum::<u64>() {
            return Err(io::Error::other(format!("it holds more than {} MiB, the limit", MAX_BYTES >> 20)));
        }
        let bytes = self.0.entry(part).or_default();
        match source.take(size).read_to_end(bytes)? as u64 == size {
            true => Ok(()),
            false => Err(io::Error::other(format!("{part} is cut short"))),
        }
    }
}

/// Given several levels, `certify` writes a folder for each inside the one that the user named.
fn without_manifest(path: &Path) -> String {
    let folders = Level::all().into_iter().map(|level| path.join(level.name));
    let bundles: Vec<_> = folders
        .filter(|folder| folder.join(BundleFile::Manifest.name()).exists())
        .map(|folder| path_word(&folder))
        .collect();
    let problem = format!("it has no {}", BundleFile::Manifest);
    match bundles.is_empty() {
        true => problem,
        false => {
            format!("{problem}. Each level has its own bundle, so verify these one by one: {}", bundles.join(", "))
        }
    }
}
