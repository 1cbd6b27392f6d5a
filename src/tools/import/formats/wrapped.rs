//! Rejoins a record that a terminal, a mail program or a script's author has spread over several lines.

use super::amd_bench::{is_option, takes_a_value};
use super::marks::RecordKind;
use super::{amd_arguments, onednn};

/// Far more than any record takes, and than any margin splits one into.
const MAX_BYTES: usize = 1 << 16;
const MAX_LINES: usize = 64;

/// A record that may go on in the next line. Only a line in which no record begins can continue it.
pub struct OpenRecord {
    pub syntax: RecordKind,
    pub began: u64,
    /// What stood before it on its first line.
    pub margin: String,
    text: String,
    /// The length of `text` on its first line.
    first: usize,
    /// Of its lines so far, in characters.
    widths: Vec<usize>,
}

/// Whether the record has its format's terminator. A bench command has none.
pub fn is_closed(syntax: RecordKind, text: &str) -> bool {
    let text = text.trim_end();
    match syntax {
        RecordKind::Lt => text.contains("stream=") || text.contains("][Info][") || text.contains("][Error]["),
        RecordKind::Mkl => text.contains(')'),
        RecordKind::Profile => text.contains('}'),
        RecordKind::CublasHeader => text.split_once("function").is_some_and(|(_, rest)| rest.contains('(')),
        RecordKind::CublasBody if text.contains("Process=") => text.ends_with("_MATH") || text.ends_with("REDUCTION"),
        RecordKind::CublasBody => {
            text.ends_with(|c: char| c == ')' || c.is_ascii_digit()) && !text.contains("HEX")
                || text.ends_with(')')
                || text.contains("Time:")
        }
        RecordKind::OneDnn => onednn::columns(text).is_none_or(|columns| columns.len() >= 8 && !columns[7].is_empty()),
        RecordKind::RocblasTrace => {
            text.contains("atomics_") || text.split(',').next().and_then(amd_arguments::routine).is_none()
        }
        RecordKind::TorchError => {
            text.contains('`') || text.split_once("scaleType").is_some_and(|(_, rest)| !rest.is_empty())
        }
        RecordKind::RocblasBench | RecordKind::HipblasLtBench => false,
        RecordKind::TunableOp | RecordKind::Autotune => true,
    }
}

impl OpenRecord {
    pub fn new(syntax: RecordKind, began: u64, margin: &str, text: &str, width: usize) -> Self {
        Self { syntax, began, margin: margin.into(), text: text.into(), first: text.len(), widths: vec![width] }
    }

    pub fn is_closed(&self) -> bool {
        is_closed(self.syntax, &self.text)
    }

    /// Lines that never brought the record's end were not its own, and are dropped from it.
    pub fn text(&self) -> &str {
        if self.syntax.is_command() || self.is_closed() { &self.text } else { &self.text[..self.first] }
    }

    /// Whether the line was taken as the record's next.
    pub fn add(&mut self, line: &str) -> bool {
        let margin = self.margin.trim_end_matches("./");
        let next = line.strip_prefix(margin).unwrap_or(line).trim_start_matches([' ', '\t', '>']).trim_end();
        if next.is_empty()
            || self.text.len() + next.len() > MAX_BYTES
            || self.widths.len() > MAX_LINES && !self.syntax.is_command()
        {
            return false;
        }
        let before = self.text.trim_end();
        let (before, gap) = match before.strip_suffix('\\') {
            Some(before) => (before, Some(" ")),
            None => (before, self.gap(before, next, line)),
        };
        let Some(gap) = gap else { return false };
        self.text.truncate(before.len());
        self.first = self.first.min(self.text.len());
        self.text.extend([gap, next]);
        self.widths.push(line.chars().count());
        true
    }

    /// A line may have been broken at a space or within a word. It is `None` if `next` is no continuation.
    fn gap(&self, before: &str, next: &str, line: &str) -> Option<&'static str> {
        let last = before.rsplit([' ', '\t']).next().unwrap_or_default();
        let first = next.split([' ', '\t']).next().unwrap_or_default();
        let had_space = before.len() < self.text.len() || line.starts_with([' ', '\t']);
        let is_apart = match self.syntax {
            RecordKind::RocblasBench | RecordKind::HipblasLtBench => {
                let is_full = matches!(self.widths[..], [.., earlier, latest] if earlier == latest);
                let is_tail = first == next && (takes_a_value(last) || (is_full && !had_space));
                let ends_option = takes_a_value(&format!("{last}{first}"));
                if !is_tail && !ends_option && !are_options(next, takes_a_value(last)) {
                    return None;
                }
                let is_one_option = last.chars().all(|c| c == '-') || ends_option;
                had_space || (!is_one_option && (is_option(first) || takes_a_value(last)))
            }
            RecordKind::Lt => {
                let has_value = last.rsplit('[').next().is_some_and(|pair| pair.contains('=') && !pair.ends_with('='));
                let has_key = first.starts_with(char::is_alphabetic) && first.contains('=');
                has_key && (has_value || last.ends_with(']'))
            }
            RecordKind::OneDnn => {
                let begins_word =
                    ["src", "wei", "bia", "dst", "diff_", "attr-", "ld"].iter().any(|it| first.starts_with(it));
                begins_word
                    && !last.ends_with([',', '+', '_'])
                    && !last.ends_with("scales:")
                    && !last.ends_with("points:")
            }
            RecordKind::TorchError => {
                let is_number = |word: &str| word.trim_end_matches('.').parse::<u64>().is_ok();
                had_space
                    || (is_number(last) != is_number(first) && !last.ends_with("mat"))
                    || last.ends_with("Matmul")
                    || ["with", "calling"].contains(&last)
            }
            _ => false,
        };
        Some(if is_apart { " " } else { "" })
    }
}

/// Whether the text is options of a bench tool and their values, perhaps after the rest of a word.
fn are_options(text: &str, after_option: bool) -> bool {
    let words: Vec<_> = text.split_ascii_whitespace().collect();
    // The rest of an option's name may come before its value.
    let rest = words.get(1..).unwrap_or_default();
    let is_orderly = rest.windows(2).all(|pair| is_option(pair[0]) || is_option(pair[1]));
    let is_known = |at: usize| {
        let name = words[at].split('=').next().unwrap_or_default();
        let has_size = words.get(at + 1).is_some_and(|value| value.parse::<u64>().is_ok() || value.contains('_'));
        takes_a_value(name) && (name.starts_with("--") || has_size)
    };
    let are_switches = words.iter().all(|word| word.starts_with("--") && word.contains(char::is_alphabetic));
    let is_last_value = after_option && words.len() == 2 && is_option(words[1]);
    is_orderly && ((0..words.len()).any(is_known) || are_switches || is_last_value)
}
