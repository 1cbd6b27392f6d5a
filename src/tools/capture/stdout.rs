//! oneDNN can only print its log, so the job's stdout passes through here, and the log's lines are taken out of it.

use super::pipe::Pipe;
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{OptionalActions, OutputModes, tcgetattr, tcgetwinsize, tcsetattr, tcsetwinsize};
use std::collections::VecDeque;
use std::io::{self, IsTerminal, Write};
use std::os::fd::OwnedFd;
use std::process::Command;

const MARK: &[u8] = b"onednn_verbose,";
const KINDS: [&str; 7] = ["info,", "exec,", "create:", "primitive,", "graph,", "common,", "ukernel,"];
/// A longer line is not one of oneDNN's records.
const LONGEST: usize = 1 << 16;

pub struct JobOutput {
    pub pipe: Pipe,
    shows_log: bool,
}

/// A job that would have printed to a terminal still sees one, and so buffers and draws as it would have.
fn terminal() -> io::Result<(OwnedFd, OwnedFd)> {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let reader = openpt(flags)?;
    unlockpt(&reader)?;
    let writer = ioctl_tiocgptpeer(&reader, flags)?;
    let mut modes = tcgetattr(&writer)?;
    // The real terminal adds the carriage returns.
    modes.output_modes.remove(OutputModes::OPOST);
    tcsetattr(&writer, OptionalActions::Now, &modes)?;
    tcsetwinsize(&writer, tcgetwinsize(io::stdout())?)?;
    Ok((reader, writer))
}

impl JobOutput {
    pub fn of(job: &mut Command, shows_log: bool) -> io::Result<Self> {
        let (reader, writer) = match io::stdout().is_terminal() {
            true => terminal()?,
            false => io::pipe().map(|(reader, writer)| (reader.into(), writer.into()))?,
        };
        // Two streams that go to one place must stay in order.
        let [out, error] = [rustix::stdio::stdout(), rustix::stdio::stderr()]
            .map(|fd| rustix::fs::fstat(fd).map(|file| (file.st_dev, file.st_ino)));
        if out == error {
            job.stderr(writer.try_clone()?);
        }
        job.stdout(writer);
        Ok(Self { pipe: Pipe::new(reader.into())?, shows_log })
    }

    /// What may be the start of a record is held back, unless the job has paused.
    pub fn pass_on(&mut self, has_paused: bool, log: &mut VecDeque<u8>) -> io::Result<()> {
        self.pipe.fill()?;
        let (mut rest, mut shown) = (&self.pipe.unread[..], Vec::new());
        loop {
            let Some(start) = memchr::memmem::find(rest, MARK) else {
                let held = (1..MARK.len()).rev().find(|length| !has_paused && rest.ends_with(&MARK[..*length]));
                shown.extend(rest.split_off(..rest.len() - held.unwrap_or(0)).unwrap_or_default());
                break;
            };
            shown.extend(rest.split_off(..start).unwrap_or_default());
            let Some(record) = memchr::memchr(b'\n', rest).and_then(|end| rest.split_off(..=end)) else {
                if self.pipe.file().is_none() || rest.len() > LONGEST {
                    shown.extend(std::mem::take(&mut rest));
                }
                break;
            };
            log.extend(record);
            // The job's own text may have the mark too, but not a version, a time or a kind of record after it.
            let is_record = matches!(&record[MARK.len()..], [b'0'..=b'9', ..] | [b'v', b'0'..=b'9', ..])
                || KINDS.iter().any(|kind| record[MARK.len()..].starts_with(kind.as_bytes()));
            shown.extend(if self.shows_log || !is_record { record } else { &[] });
        }
        self.pipe.unread = rest.to_vec();
        let mut out = io::stdout().lock();
        // The job then finds its output closed, as it would have without us.
        if out.write_all(&shown).and_then(|()| out.flush()).is_err() {
            self.pipe.close();
        }
        Ok(())
    }
}
