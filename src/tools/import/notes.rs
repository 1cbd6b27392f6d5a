//! What an import assumed and what it could not read, each with its first few places.

use std::collections::BTreeMap;

const PLACES_SHOWN: usize = 3;
/// A reason may quote the log, so both their number and their length need a limit.
const MAX_REASONS: usize = 100;
const MAX_LENGTH: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LogPosition {
    pub file: usize,
    pub line: u64,
}

struct Occurrences {
    /// As it was said the first time.
    text: String,
    count: u64,
    first: Vec<LogPosition>,
}

#[derive(Default)]
struct Remarks(BTreeMap<String, Occurrences>);

impl Remarks {
    /// Remarks of one kind are shown as one.
    fn add(&mut self, place: LogPosition, mut kind: &str, mut text: &str) {
        if self.0.len() >= MAX_REASONS && !self.0.contains_key(kind) {
            (kind, text) = ("", "for other reasons");
        }
        let known = match self.0.get_mut(kind) {
            Some(known) => known,
            None => self.0.entry(kind.into()).or_insert(Occurrences { text: text.into(), count: 0, first: Vec::new() }),
        };
        known.count += 1;
        if known.first.len() < PLACES_SHOWN {
            known.first.push(place);
        }
    }
}

fn shortened(text: &str) -> &str {
    text.char_indices().nth(MAX_LENGTH).map_or(text, |(end, _)| &text[..end])
}

#[derive(Default)]
pub struct Notes {
    files: Vec<String>,
    assumed: Remarks,
    unread: Remarks,
}

impl Notes {
    pub fn file(&mut self, name: &str) -> usize {
        self.files.push(name.into());
        self.files.len() - 1
    }

    pub fn assumed(&mut self, place: LogPosition, what: &str) {
        self.assumed.add(place, shortened(what), shortened(what));
    }

    pub fn unread(&mut self, place: LogPosition, why: impl ToString) {
        let why = why.to_string();
        let why = shortened(&why);
        // One mistake at many sizes must not crowd out the others.
        let kind: String = why.split(' ').filter(|word| !word.starts_with(|c: char| c.is_ascii_digit())).collect();
        self.unread.add(place, &kind, why);
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (label, remarks) in [("assumed", &self.assumed), ("not read", &self.unread)] {
            let mut remarks: Vec<_> = remarks.0.values().collect();
            remarks.sort_by_key(|occurrences| occurrences.first[0]);
            for Occurrences { text, count, first } in remarks {
                let mut places: Vec<_> =
                    first.iter().map(|at| format!("{}:{}", self.files[at.file], at.line)).collect();
                let others = count - first.len() as u64;
                places.extend((others > 0).then(|| format!("and {others} more")));
                lines.push(format!("{label}: {text} ({})", places.join(", ")));
            }
        }
        lines
    }
}
