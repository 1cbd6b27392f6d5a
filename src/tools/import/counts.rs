//! Counts the distinct calls, and the calls that could not be read.

use super::call::{Batch, LoggedCall};
use super::duplicates::{self, CountedCall};
use super::formats::{LogFormat, ParsedCall, PartialCall, UnreadCall};
use super::notes::{LogPosition, Notes};
use std::collections::{BTreeMap, HashMap};

/// The most shapes held, counting each of a grouped call's. It bounds the memory of an import.
const MAX_HELD: usize = 100_000;

#[derive(Default)]
pub struct CallCounts {
    calls: HashMap<(LogFormat, LoggedCall), (Option<u64>, LogPosition)>,
    shapes: usize,
    formats: BTreeMap<LogFormat, u64>,
    /// The calls that were not read. Another format may have read those whose sizes are known.
    unread: BTreeMap<Option<PartialCall>, u64>,
}

pub fn sum(left: Option<u64>, right: Option<u64>) -> Option<u64> {
    left.zip(right).map(|(left, right)| left.saturating_add(right)).or(left).or(right)
}

impl CallCounts {
    pub fn add(
        &mut self,
        ParsedCall { format, mut call, count, assumed, .. }: ParsedCall,
        place: LogPosition,
        notes: &mut Notes,
    ) {
        if call.shapes[0].count == 1 {
            call.batch = Batch::Strided([None; 3]);
        }
        let key = (format, call);
        match self.calls.get_mut(&key) {
            Some((total, _)) => *total = sum(*total, count),
            None if self.shapes + key.1.shapes.len() > MAX_HELD => {
                let why = super::RecordError::Malformed("a new call, past the limit of 100,000 distinct shapes");
                return self.add_unread(UnreadCall { why, count: count.unwrap_or(1), partial: None }, place, notes);
            }
            None => {
                self.shapes += key.1.shapes.len();
                self.calls.insert(key, (count, place));
            }
        }
        let total = self.formats.entry(format).or_default();
        *total = total.saturating_add(count.unwrap_or(1));
        assumed.iter().for_each(|what| notes.assumed(place, what));
    }

    pub fn add_unread(
        &mut self,
        UnreadCall { why, count, partial }: UnreadCall,
        place: LogPosition,
        notes: &mut Notes,
    ) {
        let partial =
            partial.filter(|partial| self.unread.len() < MAX_HELD || self.unread.contains_key(&Some(*partial)));
        let total = self.unread.entry(partial).or_default();
        *total = total.saturating_add(count);
        notes.unread(place, why);
    }

    /// The calls read in each format, by its name.
    pub fn formats(&self) -> BTreeMap<&'static str, u64> {
        let mut named = BTreeMap::<_, u64>::new();
        for (format, calls) in &self.formats {
            let total = named.entry(format.name()).or_default();
            *total = total.saturating_add(*calls);
        }
        named
    }

    /// Whether some text, which may not even be a call, was skipped and cannot be found in another format.
    pub fn has_gaps(&self) -> bool {
        self.unread.contains_key(&None)
    }

    /// Each of the program's calls once, and the number of those that no format could read.
    pub fn reconcile(self, notes: &mut Notes) -> (Vec<CountedCall>, u64) {
        let counted =
            |((format, call), (count, first))| CountedCall { format, also_in: Vec::new(), call, count, first };
        let mut all: Vec<_> = self.calls.into_iter().map(counted).collect();
        all.sort_by_cached_key(|counted| (counted.first, format!("{:?}", counted.call)));
        let kept = duplicates::without_repeats(all, notes);
        let unread = duplicates::unread_in_every_format(&self.unread, &kept);
        (kept, unread)
    }
}
