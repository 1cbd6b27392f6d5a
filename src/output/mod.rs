//! The one writer of output files.
//!
//! A command calls [`Output::claim`] before its work, so that a mistaken `--out` is refused at once, and
//! [`Output::write`] after it. The new file takes the old one's place in one step, so a full disk or a kill leaves the
//! old one whole. Only this program's own unedited output of the same [`Kind`] is replaced, unless `--force` is given.

mod checksum;
mod stdout;
#[cfg(test)]
mod tests;

pub use checksum::{Kind, Syntax};
pub use stdout::{Stdout, count_lines, stdout_failure, stdout_is_claimed};

use checksum::Origin;
use rustix::fs::Access;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

/// The `--force` flag, for `#[command(flatten)]`.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Force {
    /// Replace an output file even if it was edited, or gemm-cts did not write it
    #[arg(long)]
    pub force: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error("will not replace {}: {why}. Choose another --out, or give --force", .path.display())]
    Occupied { path: PathBuf, why: Occupant },
    /// No file can be made at this path.
    #[error("cannot write {}: {source}", .path.display())]
    BadPath { path: PathBuf, source: io::Error },
    /// The path was good, but the write failed, as on a full disk.
    #[error("cannot write {}: {source}", .path.display())]
    Failed { path: PathBuf, source: io::Error },
}

/// Why an existing file is not replaced.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Occupant {
    #[error("it has been edited since gemm-cts wrote it")]
    Edited,
    #[error("it exists, and is not a {} that this version of gemm-cts wrote", .0.name)]
    Foreign(Kind),
    #[error("it is write-protected")]
    ReadOnly,
}

/// A path that a command may write.
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    kind: Kind,
    force: bool,
    is_public: bool,
}

enum Destination {
    /// A plain file, at the end of any symbolic links, and what is there.
    File(PathBuf, Option<Metadata>),
    /// This program's own stdout or stderr. Opening it again would lose its position.
    Inherited(File),
    /// A pipe, a terminal or `/dev/null`.
    Stream,
}

impl Output {
    /// Checks that the path can be written, and that nothing would be lost. It creates and changes nothing.
    pub fn claim(path: impl Into<PathBuf>, kind: Kind, Force { force }: Force) -> Result<Self, OutputError> {
        let output = Self { path: path.into(), kind, force, is_public: false };
        if let Destination::Inherited(file) = output.destination()? {
            stdout::claim_if_same(&file);
        }
        Ok(output)
    }

    /// A new file is then readable by every user, whatever the umask. An existing one keeps its permissions.
    pub fn public(self) -> Self {
        Self { is_public: true, ..self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, content: impl AsRef<[u8]>) -> Result<(), OutputError> {
        self.write_with(|out| out.write_all(content.as_ref()))
    }

    /// Writes what `content` streams, and makes any missing folders. A plain file gets a checksum at its end.
    pub fn write_with(&self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), OutputError> {
        // The file may have changed during the command's work, so it is checked again.
        let written = match self.destination()? {
            Destination::File(path, old) => self.replace(&path, old, content),
            Destination::Inherited(file) => fill(&file, content),
            Destination::Stream => File::options().write(true).open(&self.path).and_then(|file| fill(&file, content)),
        };
        match written {
            Err(source) if source.kind() != ErrorKind::BrokenPipe => Err(self.failed(source)),
            _ => Ok(()),
        }
    }

    /// Removes an earlier file that would be taken for this command's. A symbolic link to it stays.
    pub fn remove(&self) -> Result<(), OutputError> {
        match self.destination()? {
            Destination::File(path, Some(_)) => fs::remove_file(path).map_err(|source| self.failed(source)),
            _ => Ok(()),
        }
    }

    fn failed(&self, source: io::Error) -> OutputError {
        OutputError::Failed { path: self.path.clone(), source }
    }

    fn destination(&self) -> Result<Destination, OutputError> {
        let bad_path = |source| OutputError::BadPath { path: self.path.clone(), source };
        let destination = Destination::of(&self.path).map_err(bad_path)?;
        if let Destination::File(path, Some(old)) = &destination
            && !self.force
        {
            let why = match self.kind.origin_of(path).map_err(bad_path)? {
                Origin::Edited => Occupant::Edited,
                Origin::Unknown if old.len() > 0 => Occupant::Foreign(self.kind),
                _ if old.permissions().readonly() => Occupant::ReadOnly,
                _ => return Ok(destination),
            };
            return Err(OutputError::Occupied { path: self.path.clone(), why });
        }
        Ok(destination)
    }

    fn replace(
        &self,
        path: &Path,
        old: Option<Metadata>,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let folder = folder_of(path);
        fs::create_dir_all(folder)?;
        let mode = Permissions::from_mode(if old.is_some() { 0o600 } else { 0o666 });
        let new = tempfile::Builder::new().prefix(".gemm-cts-").permissions(mode).tempfile_in(folder)?;
        if let Some(old) = old {
            // Only root may give a file away, and some file systems have neither owners nor modes.
            let _ = std::os::unix::fs::fchown(&new, None, Some(old.gid()));
            let _ = std::os::unix::fs::fchown(&new, Some(old.uid()), None);
            let _ = new.as_file().set_permissions(old.permissions());
        } else if self.is_public {
            let _ = new.as_file().set_permissions(Permissions::from_mode(0o644));
        }
        fill(new.as_file(), content)?;
        self.kind.append_checksum(new.as_file())?;
        // A network file system may say only now that it is full.
        new.as_file().sync_data()?;
        new.persist(path).map(drop).map_err(|error| error.error)
    }
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        let found = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            found => Some(found?),
        };
        if let Some(found) = &found {
            for own in [io::stdout().as_fd(), io::stderr().as_fd()] {
                let own = File::from(own.try_clone_to_owned()?);
                if is_same_file(&own.metadata()?, found) {
                    return Ok(Self::Inherited(own));
                }
            }
            if found.file_type().is_fifo() || found.file_type().is_char_device() {
                return Ok(Self::Stream);
            }
        }
        if found.as_ref().is_some_and(|found| !found.is_file()) || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(io::Error::other("it is not a plain file"));
        }
        // `canonicalize` cannot follow a link to a file that is yet to be made. A loop has failed above.
        let mut path = path.to_owned();
        while let Ok(target) = fs::read_link(&path) {
            path = folder_of(&path).join(target);
        }
        let nearest = folder_of(&path).ancestors().find(|folder| folder.exists());
        rustix::fs::access(nearest.unwrap_or(Path::new(".")), Access::WRITE_OK)?;
        Ok(Self::File(path, found))
    }
}

fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn fill(file: &File, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    content(&mut out)?;
    out.flush()
}
