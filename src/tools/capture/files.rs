//! cuBLAS writes a call as many lines, which would mix in a pipe that ranks share. So each process has a file of its own.

use rustix::fs::{FallocateFlags, fallocate};
use std::collections::{HashMap, VecDeque};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// The start of the last line of a call's record that we need.
const TRAILER: &[u8] = b"\ni!Process=";
const PIECE: usize = 1 << 20;

pub struct ProcessFiles {
    folder: PathBuf,
    /// How far each has been read.
    offsets: HashMap<PathBuf, u64>,
}

impl ProcessFiles {
    /// cuBLAS puts the process's number in place of `%i`.
    pub const NAME: &str = "%i";

    pub fn new(folder: &Path) -> io::Result<Self> {
        fs::create_dir(folder).map(|()| Self { folder: folder.into(), offsets: HashMap::new() })
    }

    /// Moves complete calls to `lines`, and frees their disk space. Returns whether more are waiting.
    pub fn take_calls(&mut self, lines: &mut VecDeque<u8>) -> io::Result<bool> {
        let mut is_behind = false;
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            let offset = self.offsets.entry(entry.path()).or_default();
            let waiting = entry.metadata()?.len().saturating_sub(*offset);
            if waiting == 0 {
                continue;
            }
            let (file, mut piece) =
                (File::options().read(true).write(true).open(entry.path())?, vec![0; PIECE.min(waiting as usize)]);
            file.read_exact_at(&mut piece, *offset)?;
            let line_end = |start| Some(start + 2 + memchr::memchr(b'\n', &piece[start + 1..])?);
            let whole = memchr::memmem::rfind_iter(&piece, TRAILER).find_map(line_end);
            let taken = whole.unwrap_or(if piece.len() == PIECE { PIECE } else { 0 });
            lines.extend(&piece[..taken]);
            *offset += taken as u64;
            is_behind |= piece.len() == PIECE;
            let _ = fallocate(&file, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, 0, *offset);
        }
        Ok(is_behind)
    }
}
