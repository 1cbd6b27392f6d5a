//! What is wrong with a file, where, and how that is shown.

use crate::text::is_unprintable;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// Characters of a long line that are shown on each side of the caret.
const CONTEXT: usize = 60;
/// Characters kept at each end of a message, which may quote a value of any length.
const MESSAGE_END: usize = 1000;

/// A mistake in a file, ready to print: the message, `name:line:column`, and the line with a caret.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Diagnostic(Box<str>);

/// Both count from 1, the column in characters.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Position {
    /// The position of whatever follows `text`.
    pub fn after(text: &str) -> Self {
        let last_line = text.rsplit('\n').next().unwrap_or_default();
        Self { line: text.matches('\n').count() + 1, column: last_line.chars().count() + 1 }
    }

    pub fn line_in(self, text: &str) -> &str {
        text.lines().nth(self.line.saturating_sub(1)).unwrap_or_default()
    }
}

/// An error and its position. [`Self::render`] adds the file's name and the line, and so makes a [`Diagnostic`].
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct RawError {
    message: String,
    at: Option<Position>,
}

impl RawError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), at: None }
    }

    /// Keeps a position that it already has, so that the innermost one wins as an error travels up.
    pub fn or_at(mut self, at: Position) -> Self {
        self.at.get_or_insert(at);
        self
    }

    pub fn render(self, name: &str, text: &str) -> Diagnostic {
        let name: String = name.chars().map(harmless).collect();
        let message = shortened(&self.message);
        let Some(at) = self.at else {
            return Diagnostic(format!("{name}: {message}").into());
        };
        let (excerpt, caret) = excerpt(at.line_in(text), at.column);
        let snippet = Snippet::source(excerpt).line_start(at.line).annotation(AnnotationKind::Primary.span(caret));
        // The renderer would count the column from the start of the excerpt, so it gets no path.
        let title = Level::ERROR.no_name().secondary_title(format!("{message}\n --> {name}:{}:{}", at.line, at.column));
        let report = Renderer::plain().term_width(8 * CONTEXT).render(&[title.element(snippet)]);
        Diagnostic(report.into())
    }
}

/// The part of a line around a column, and the bytes in it that the caret marks.
fn excerpt(line: &str, column: usize) -> (String, std::ops::Range<usize>) {
    let skipped = column.saturating_sub(1 + CONTEXT);
    let mut rest = line.chars().skip(skipped).map(harmless);
    let mut excerpt = String::from(if skipped > 0 { "..." } else { "" });
    excerpt.extend(rest.by_ref().take(column.saturating_sub(1 + skipped)));
    let start = excerpt.len();
    excerpt.push(rest.next().unwrap_or(' '));
    let caret = start..excerpt.len();
    excerpt.extend(rest.by_ref().take(CONTEXT));
    if rest.next().is_some() {
        excerpt.push_str("...");
    }
    (excerpt, caret)
}

fn shortened(message: &str) -> String {
    let mut kept: Vec<char> = message.chars().map(|c| if c == '\n' { c } else { harmless(c) }).collect();
    if kept.len() > 2 * MESSAGE_END {
        kept.splice(MESSAGE_END..kept.len() - MESSAGE_END, "...".chars());
    }
    kept.into_iter().collect()
}

/// Keeps one character for each, so that the caret stays in its column.
fn harmless(c: char) -> char {
    if c == '\n' || is_unprintable(c) { char::REPLACEMENT_CHARACTER } else { c }
}

/// The known word that `word` most likely misspells, if any is close.
pub fn suggest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let length = word.chars().count();
    // Any one letter is a single edit from any other.
    let allowed = length.div_ceil(3).min(3).min(length.saturating_sub(1));
    known
        .into_iter()
        .filter(|candidate| candidate.chars().count().abs_diff(length) <= allowed)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}
