//! Appends to a run's record, plain or compressed.

use super::compression::{Compressor, is_compressed};
use super::lock::{FolderLock, lock, lock_record, set_aside};
use super::names::{COMPRESSED, PLAIN, check_unambiguous};
use super::storage::RecordReader;
use super::{ReadError, ResumedRun, run_file};
use serde::Serialize;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    Plain,
    Compressed,
}

impl Encoding {
    fn file_name(self) -> &'static str {
        match self {
            Self::Plain => PLAIN,
            Self::Compressed => COMPRESSED,
        }
    }
}

pub struct RunWriter {
    file: File,
    pub path: PathBuf,
    /// What the run had recorded, if it is being resumed.
    pub earlier: Option<ResumedRun>,
    folder_lock: FolderLock,
    compressor: Option<Compressor>,
    /// What a failed write cuts the file back to.
    length: u64,
    /// Until a resumed run first appends: the length of the lines to keep. A partial line or an ending may follow them.
    kept_length: Option<u64>,
    failure: Option<(io::ErrorKind, String)>,
}

impl RunWriter {
    /// A run already in the folder is kept beside the new one, as `run.1.jsonl` and so on.
    pub fn create(folder: &Path, encoding: Encoding) -> io::Result<Self> {
        loop {
            let file = lock_record(folder, encoding.file_name())?;
            if file.metadata()?.len() == 0 {
                return Self::new(file, folder, encoding);
            }
            set_aside(folder, encoding.file_name(), file)?;
        }
    }

    /// Goes on with the run in the folder, in that run's own encoding. Nothing changes until the first append.
    /// `encoding` is for a new run, if there is none.
    pub fn resume(folder: &Path, encoding: Encoding) -> io::Result<Self> {
        check_unambiguous(folder)?;
        let encoding = match run_file(folder) {
            found if found.ends_with(COMPRESSED) => Encoding::Compressed,
            found if found.exists() => Encoding::Plain,
            _ => encoding,
        };
        let mut writer = Self::new(lock_record(folder, encoding.file_name())?, folder, encoding)?;
        if writer.length > 0 {
            match ResumedRun::read(&writer.path) {
                Ok((earlier, length)) => (writer.earlier, writer.kept_length) = (Some(earlier), Some(length)),
                Err(ReadError::Empty { .. }) => writer.kept_length = Some(0),
                Err(error) => return Err(io::Error::other(error)),
            }
        }
        Ok(writer)
    }

    fn new(file: File, folder: &Path, encoding: Encoding) -> io::Result<Self> {
        Ok(Self {
            path: folder.join(encoding.file_name()),
            earlier: None,
            folder_lock: FolderLock::of(&file)?,
            compressor: (encoding == Encoding::Compressed || is_compressed(&file)).then(Compressor::default),
            length: file.metadata()?.len(),
            kept_length: None,
            failure: None,
            file,
        })
    }

    pub fn folder_lock(&self) -> FolderLock {
        self.folder_lock.clone()
    }

    /// Whether a resumed run's file is still as it was.
    pub fn is_untouched(&self) -> bool {
        self.kept_length.is_some()
    }

    pub fn encode(line: &impl Serialize, bytes: &mut Vec<u8>) {
        serde_json::to_writer(&mut *bytes, line).expect("plain data serialises");
        bytes.push(b'\n');
    }

    /// Takes whole lines, made by [`Self::encode`]. After one failure all appends fail, so that
    /// the file has no hole, and no `end` line after lost points.
    pub fn append(&mut self, lines: &[u8]) -> io::Result<()> {
        self.append_or_fail(lines, false)
    }

    /// The same for the lines that end the run.
    pub fn append_last(&mut self, lines: &[u8]) -> io::Result<()> {
        self.append_or_fail(lines, true)
    }

    fn append_or_fail(&mut self, lines: &[u8], is_last: bool) -> io::Result<()> {
        if let Some((kind, message)) = &self.failure {
            return Err(io::Error::new(*kind, message.clone()));
        } else if lines.is_empty() && !is_last {
            return Ok(());
        }
        self.truncate_to_kept().and_then(|()| self.write(lines, is_last)).inspect_err(|error| {
            self.failure = Some((error.kind(), error.to_string()));
            let _ = self.file.set_len(self.length);
        })
    }

    fn write(&mut self, text: &[u8], is_last: bool) -> io::Result<()> {
        let compressed = self.compressor.as_mut().map(|compressor| compressor.compress(text, is_last)).transpose()?;
        let bytes = compressed.as_deref().unwrap_or(text);
        self.file.write_all(bytes)?;
        self.length += bytes.len() as u64;
        Ok(())
    }

    /// Truncates a resumed run's file to the lines to keep.
    fn truncate_to_kept(&mut self) -> io::Result<()> {
        let Some(kept_length) = self.kept_length.take() else { return Ok(()) };
        if self.compressor.is_some() {
            self.replace_by_copy(kept_length)?;
        } else {
            self.length = kept_length;
            self.file.set_len(kept_length)?;
        }
        if kept_length > 0 { self.write(b"\n", false) } else { Ok(()) }
    }

    /// A compressed stream cannot be cut at a line. The copy takes its place in one step, so a kill leaves one of them.
    fn replace_by_copy(&mut self, kept_length: u64) -> io::Result<()> {
        let path = self.path.canonicalize()?;
        // Always the same name, so that the next attempt uses again what a kill has left.
        let temporary = path.with_file_name(format!(".gemm-cts-{COMPRESSED}"));
        let copy = lock(&temporary)?;
        let _ = copy.set_permissions(self.file.metadata()?.permissions());
        let (compressor, length, locked) = compress_into(&copy, RecordReader::open(&path)?.take(kept_length))
            .and_then(|(compressor, length)| Ok((compressor, length, copy.try_clone()?)))
            .and_then(|done| fs::rename(&temporary, &path).map(|()| done))
            .inspect_err(|_| drop(fs::remove_file(&temporary)))?;
        (self.file, self.compressor, self.length) = (copy, Some(compressor), length);
        self.folder_lock.move_to(locked);
        Ok(())
    }

    /// Waits for the disk.
    pub fn sync(&self) -> io::Result<()> {
        sync(&self.file)
    }
}

/// Gives the compressor that goes on with the file, and the file's length.
fn compress_into(mut file: &File, mut text: impl Read) -> io::Result<(Compressor, u64)> {
    let (mut compressor, mut piece) = (Compressor::default(), Vec::new());
    file.set_len(0)?;
    while text.by_ref().take(1 << 20).read_to_end(&mut piece)? > 0 {
        file.write_all(&compressor.compress(&piece, false)?)?;
        piece.clear();
    }
    sync(file)?;
    Ok((compressor, file.metadata()?.len()))
}

/// A network file system may say only now that it is full.
fn sync(file: &File) -> io::Result<()> {
    file.sync_data().or_else(|error| if error.kind() == io::ErrorKind::InvalidInput { Ok(()) } else { Err(error) })
}
