//! The first pass: checks the limits on size and depth without expanding aliases, and notes each node's position.
//! `serde_yaml` can do neither.

use std::cell::Cell;
use std::collections::HashMap;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

use super::diagnostic::{Position, RawError};
use super::limits::{MAX_DEPTH, MAX_EXPANDED_BYTES, MAX_LOOKAHEAD, MAX_NODES, MIB};

const NO_TAGS: &str = "YAML tags (`!name`) are not supported; quote text that starts with `!`";

/// The parser numbers anchors from 1.
const NO_ANCHOR: usize = 0;

/// One step of a walk through the document, in the order of its text.
pub struct Mark {
    pub at: Position,
    /// The number that aliases know this node by.
    pub anchor: Option<usize>,
    pub shape: Shape,
}

pub enum Shape {
    Scalar(Box<str>),
    Alias(usize),
    Sequence,
    Mapping,
    /// Of a sequence or a mapping.
    End,
}

pub fn scan(text: &str) -> Result<Vec<Mark>, RawError> {
    // The parser takes quadratic time over these, and yields no event meanwhile.
    if let Some(index) = text.lines().position(|line| line.starts_with("%TAG")) {
        return Err(RawError::new(NO_TAGS).or_at(Position { line: index + 1, column: 1 }));
    }
    let lookahead = Cell::new(0);
    let metered = text.chars().take_while(|_| {
        lookahead.set(lookahead.get() + 1);
        lookahead.get() <= MAX_LOOKAHEAD
    });
    let mut prescan = Prescan::default();
    let mut at = Position::after("");
    for event in Parser::new_from_iter(metered) {
        if lookahead.replace(0) > MAX_LOOKAHEAD {
            let limit = MAX_LOOKAHEAD / MIB;
            let message = format!(
                "a value, comment or bracketed collection from here on is longer than the limit of {limit} MiB"
            );
            return Err(RawError::new(message).or_at(at));
        }
        let (event, span) = event.map_err(|error| syntax_error(text, position(*error.marker()), error.info()))?;
        // A blank value has no text of its own, so errors point at its key.
        if !matches!(&event, Event::Scalar(text, ScalarStyle::Plain, ..) if text.is_empty()) {
            at = position(span.start);
        }
        prescan.accept(event, at).map_err(|mistake| mistake.or_at(at))?;
    }
    match prescan.marks.as_slice() {
        [] => {}
        [Mark { shape: Shape::Scalar(text), .. }] if text.is_empty() => {}
        _ => return Ok(prescan.marks),
    }
    Err(RawError::new("the file is empty, or holds only comments"))
}

/// Names an invisible cause if the line has one, since a parser reports only its consequence.
pub fn syntax_error(text: &str, at: Position, message: &str) -> RawError {
    let (at, message) = if message.starts_with("simple key expect") {
        (last_content_before(text, at), "expected `key: value`, with a space after the colon")
    } else {
        (at, message)
    };
    // A tab that ends a value is reported at the value's start, on an earlier line.
    let reach = if message.ends_with("found a tab") { usize::MAX } else { 1 };
    let mut lines = text.lines().zip(1..).skip(at.line.saturating_sub(1)).take(reach);
    let tab = lines.find_map(|(content, line)| {
        let mut indentation = content.chars().take_while(|c| matches!(c, ' ' | '\t' | '-'));
        let column = indentation.position(|c| c == '\t')? + 1;
        Some(Position { line, column })
    });
    if let Some(tab) = tab {
        RawError::new("a tab is used as indentation; YAML allows only spaces").or_at(tab)
    } else if let Some((offset, found)) = find_odd_space(at.line_in(text)) {
        let column = offset + 1;
        odd_space(found).or_at(Position { column, ..at })
    } else if message == "recursion limit exceeded" {
        too_deep().or_at(at)
    } else {
        RawError::new(format!("invalid YAML: {message}")).or_at(at)
    }
}

/// A missing colon is noticed only at the next token, which may be lines further on.
fn last_content_before(text: &str, at: Position) -> Position {
    let starts = text.lines().zip(1..=at.line).filter_map(|(content, line)| {
        let (indent, first) = content.chars().enumerate().find(|&(_, c)| c != ' ')?;
        let column = indent + 1;
        (first != '#' && (line, column) < (at.line, at.column)).then_some(Position { line, column })
    });
    starts.last().unwrap_or(at)
}

/// What a node would cost once its aliases were expanded.
#[derive(Clone, Copy, Default)]
struct Cost {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

/// A sequence or mapping whose end is still to come.
struct Open {
    anchor: usize,
    before: Cost,
    deepest_child: usize,
}

#[derive(Default)]
struct Prescan {
    marks: Vec<Mark>,
    total: Cost,
    open: Vec<Open>,
    anchored: HashMap<usize, Cost>,
}

impl Prescan {
    fn accept(&mut self, event: Event, at: Position) -> Result<(), RawError> {
        let (shape, anchor) = match event {
            Event::DocumentStart(_) if !self.marks.is_empty() => {
                return Err(RawError::new("a second YAML document starts here; a file holds only one"));
            }
            Event::Scalar(.., Some(_)) | Event::SequenceStart(_, Some(_)) | Event::MappingStart(_, Some(_)) => {
                return Err(RawError::new(NO_TAGS));
            }
            Event::Scalar(text, style, anchor, None) => {
                if let (ScalarStyle::Plain, Some((offset, found))) = (style, find_odd_space(&text)) {
                    let column = at.column + offset;
                    return Err(odd_space(found).or_at(Position { column, ..at }));
                }
                let cost = Cost { nodes: 1, bytes: text.len(), depth: 0 };
                self.charge(cost)?;
                self.finish(anchor, cost);
                (Shape::Scalar(text.as_ref().into()), anchor)
            }
            Event::Alias(target) => {
                let cost = *self
                    .anchored
                    .get(&target)
                    .ok_or_else(|| RawError::new("this alias is inside the anchor that it names"))?;
                self.charge(cost)?;
                self.finish(NO_ANCHOR, cost);
                (Shape::Alias(target), NO_ANCHOR)
            }
            Event::SequenceStart(anchor, None) => {
                self.begin(anchor)?;
                (Shape::Sequence, anchor)
            }
            Event::MappingStart(anchor, None) => {
                self.begin(anchor)?;
                (Shape::Mapping, anchor)
            }
            Event::SequenceEnd | Event::MappingEnd => {
                self.end();
                (Shape::End, NO_ANCHOR)
            }
            _ => return Ok(()),
        };
        let anchor = (anchor != NO_ANCHOR).then_some(anchor);
        self.marks.push(Mark { at, anchor, shape });
        Ok(())
    }

    fn begin(&mut self, anchor: usize) -> Result<(), RawError> {
        let before = self.total;
        self.charge(Cost { nodes: 1, bytes: 0, depth: 1 })?;
        self.open.push(Open { anchor, before, deepest_child: 0 });
        Ok(())
    }

    fn end(&mut self) {
        if let Some(open) = self.open.pop() {
            let cost = Cost {
                nodes: self.total.nodes - open.before.nodes,
                bytes: self.total.bytes - open.before.bytes,
                depth: open.deepest_child + 1,
            };
            self.finish(open.anchor, cost);
        }
    }

    fn charge(&mut self, cost: Cost) -> Result<(), RawError> {
        self.total.nodes += cost.nodes;
        self.total.bytes += cost.bytes;
        let limit = if self.open.len() + cost.depth > MAX_DEPTH {
            return Err(too_deep());
        } else if self.total.nodes > MAX_NODES {
            format!("{MAX_NODES} keys and values")
        } else if self.total.bytes > MAX_EXPANDED_BYTES {
            format!("{} MiB of text", MAX_EXPANDED_BYTES / MIB)
        } else {
            return Ok(());
        };
        Err(RawError::new(format!("the file exceeds the limit of {limit}, counting each alias as a copy")))
    }

    fn finish(&mut self, anchor: usize, cost: Cost) {
        if anchor != NO_ANCHOR {
            self.anchored.insert(anchor, cost);
        }
        if let Some(parent) = self.open.last_mut() {
            parent.deepest_child = parent.deepest_child.max(cost.depth);
        }
    }
}

fn position(marker: Marker) -> Position {
    Position { line: marker.line(), column: marker.col() + 1 }
}

fn too_deep() -> RawError {
    RawError::new(format!("nesting exceeds the limit of {MAX_DEPTH} levels"))
}

/// Finds what looks like a space, or like nothing, but is a letter to YAML.
fn find_odd_space(text: &str) -> Option<(usize, char)> {
    let is_odd = |c: char| !c.is_ascii() && (c.is_whitespace() || matches!(c, '\u{200B}' | '\u{FEFF}'));
    text.chars().enumerate().find(|&(_, c)| is_odd(c))
}

fn odd_space(found: char) -> RawError {
    RawError::new(format!(
        "there is a non-breaking or invisible space (U+{:04X}) here; use an ordinary space, or quote the text",
        found as u32
    ))
}
