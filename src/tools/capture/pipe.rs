//! The reading end of a pipe to which a job writes.

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{CWD, Mode, OFlags, fcntl_setfl, mkfifoat};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

/// What a pipe is asked to hold, so that the job seldom waits. One read takes all of it.
const CAPACITY: usize = 1 << 20;

pub struct Pipe {
    /// `None` once no process can write to it any more.
    file: Option<File>,
    /// Keeps a named pipe open, since a library that closes its log after each line would otherwise cause an EOF.
    own_writer: Option<File>,
    pub unread: Vec<u8>,
}

impl Pipe {
    pub fn new(file: File) -> io::Result<Self> {
        fcntl_setfl(&file, OFlags::NONBLOCK)?;
        let _ = rustix::pipe::fcntl_setpipe_size(&file, CAPACITY);
        Ok(Self { file: Some(file), own_writer: None, unread: Vec::new() })
    }

    pub fn named(path: &Path) -> io::Result<Self> {
        mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR)?;
        let pipe = Self::new(File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?)?;
        Ok(Self { own_writer: Some(File::options().write(true).open(path)?), ..pipe })
    }

    pub fn file(&self) -> Option<&File> {
        self.file.as_ref()
    }

    pub fn close(&mut self) {
        self.file = None;
    }

    /// Adds to `unread` what is there now.
    pub fn fill(&mut self) -> io::Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        match file.take(CAPACITY as u64).read_to_end(&mut self.unread) {
            Ok(CAPACITY) => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            // A pseudo-terminal gives EIO in place of an EOF.
            Err(error) if error.raw_os_error() != Some(libc::EIO) => return Err(error),
            _ => self.close(),
        }
        Ok(())
    }

    /// Moves only whole lines, so that those of several logs do not mix.
    pub fn take_lines(&mut self, lines: &mut VecDeque<u8>) {
        match memchr::memrchr(b'\n', &self.unread) {
            Some(end) => lines.extend(self.unread.drain(..=end)),
            None if self.unread.len() > CAPACITY => lines.extend(self.unread.drain(..).chain([b'\n'])),
            None => {}
        }
    }

    /// A process that the job has left behind would get SIGPIPE, so a `cat` takes over the reading, and writes to `stdout`.
    /// Returns whether there is such a process.
    pub fn hand_over(mut self, stdout: Stdio) -> bool {
        self.own_writer = None;
        let mut files = self.file.iter().map(|file| PollFd::new(file, PollFlags::IN)).collect::<Vec<_>>();
        let _ = poll(&mut files, Some(&Timespec::default()));
        let has_writers = files.iter().any(|file| file.revents() != PollFlags::HUP);
        let Some(file) = self.file.filter(|_| has_writers) else { return false };
        fcntl_setfl(&file, OFlags::empty()).is_ok()
            && Command::new("cat").stdin(file).stdout(stdout).stderr(Stdio::null()).spawn().is_ok()
    }
}
