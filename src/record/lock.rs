//! Makes one run the only writer of a folder, by a lock on its record.

use super::names::{COMPRESSED, PLAIN, unused_name};
use rustix::fs::{FlockOperation, flock};
use rustix::io::Errno;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// Keeps other writers out of the folder for as long as it lives, also after the writer has gone.
#[derive(Clone)]
pub struct FolderLock(Arc<Mutex<File>>);

impl FolderLock {
    pub(super) fn of(record: &File) -> io::Result<Self> {
        Ok(Self(Arc::new(record.try_clone()?.into())))
    }

    /// For a locked file that has taken the record's place.
    pub(super) fn move_to(&self, record: File) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = record;
    }
}

/// Opens the record of this name for appending, locked, as the folder's only one. One of the other name is set aside.
pub(super) fn lock_record(folder: &Path, name: &str) -> io::Result<File> {
    let other = if name == PLAIN { COMPRESSED } else { PLAIN };
    fs::create_dir_all(folder)?;
    loop {
        if folder.join(other).exists() {
            set_aside(folder, other, lock(&folder.join(other))?)?;
        }
        let file = lock(&folder.join(name))?;
        // Of two runs that start at once under different names, at least one sees the other's file here.
        if !folder.join(other).exists() {
            return Ok(file);
        }
        set_aside(folder, name, file)?;
    }
}

/// Keeps a locked record under a numbered name, unless it is empty.
pub(super) fn set_aside(folder: &Path, name: &str, locked: File) -> io::Result<()> {
    match locked.metadata()?.len() {
        0 => fs::remove_file(folder.join(name)),
        _ => fs::rename(folder.join(name), unused_name(folder, name)),
    }
}

/// Makes the file if there is none.
pub(super) fn lock(path: &Path) -> io::Result<File> {
    // A run that was just killed may take a moment to let go.
    for _ in 0..20 {
        // NFS locks only a file that is open for writing.
        let file = File::options().create(true).read(true).append(true).open(path)?;
        // Any other error is that of a file system without locks.
        if flock(&file, FlockOperation::NonBlockingLockExclusive) == Err(Errno::WOULDBLOCK) {
            std::thread::sleep(Duration::from_millis(50));
            continue;
        }
        // The lock's last holder may have renamed the file.
        let own = file.metadata()?.ino();
        if path.metadata().is_ok_and(|named| named.ino() == own) {
            return Ok(file);
        }
    }
    Err(io::Error::other("another run is writing there"))
}
