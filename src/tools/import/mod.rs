//! From the logs in which libraries record a program's GEMM calls, to a suite.
//!
//! Bytes become lines (`text`), lines become calls (`formats`), calls are counted (`counts`), those that two logs
//! record are counted once (`duplicates`), and the distinct ones are named (`names`) and written (`cases`, `variants`).
//! What was assumed or left out on the way is kept in `notes`.

mod call;
mod cases;
mod counts;
mod duplicates;
mod formats;
mod names;
mod notes;
#[cfg(test)]
mod tests;
mod text;
mod variants;

pub use cases::{Choices, Imported, MAX_SHAPES};

use counts::CallCounts;
use formats::{Reader, RecordError, UnreadCall};
use notes::{LogPosition, Notes};
use std::io::{self, Read};
use text::Lines;

/// The calls of the logs read so far. Its memory does not grow with their length.
#[derive(Default)]
pub struct Import {
    counts: CallCounts,
    notes: Notes,
}

impl Import {
    /// Returns the number of lines. A log that breaks off is a note, and what came before is kept.
    pub fn read(&mut self, name: &str, log: impl Read) -> io::Result<u64> {
        let mut lines = Lines::new(text::decoded(log)?);
        let (file, mut last) = (self.notes.file(name), 0);
        let mut report = |line, record| match record {
            Ok(found) => self.counts.add(found, LogPosition { file, line }, &mut self.notes),
            Err(unread) => self.counts.add_unread(unread, LogPosition { file, line }, &mut self.notes),
        };
        let mut reader = Reader::new(&mut report);
        let broken = loop {
            match lines.next() {
                Ok(Some(line)) => {
                    last = line.number;
                    reader.read(&line);
                }
                Ok(None) => break None,
                Err(error) if last == 0 => return Err(error),
                Err(error) => break Some(error),
            }
        };
        reader.finish();
        if let Some(error) = broken {
            report(last, Err(UnreadCall::from(RecordError::BreaksOff(error))));
        }
        Ok(last)
    }

    /// `remarks` are about what the logs cannot show, and join the account.
    pub fn finish(mut self, choices: &Choices, remarks: &[String]) -> Imported {
        let (formats, has_gaps) = (self.counts.formats(), self.counts.has_gaps());
        let (counted, unread) = self.counts.reconcile(&mut self.notes);
        let imported = cases::write(counted, unread, &formats, self.notes, choices, remarks);
        Imported { complete: imported.complete && !has_gaps, ..imported }
    }
}
