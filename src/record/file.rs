//! The one reader of `run.jsonl`. It has one JSON object a line, so a killed run is readable.

use super::compression::Position;
use super::consistency::{Consistency, Inconsistency};
use super::names::{check_unambiguous, run_file};
use super::storage::RecordReader;
use super::{FORMAT_VERSION, Line, PointRecord};
use crate::secret::Secrets;
use serde::Deserialize;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Room for a failing point with two million listed values. Parsed, a line can take fifty times its length.
const MAX_LINE_BYTES: usize = 32 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read the run {}: {source}", .path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{} holds no run: it ended before its header was written", .path.display())]
    Empty { path: PathBuf },
    #[error("{}:{line}: {cause}", .path.display())]
    Malformed { path: PathBuf, line: usize, cause: LineError },
    #[error("{}:{line}: {cause}", .path.display())]
    Inconsistent { path: PathBuf, line: usize, cause: Inconsistency },
}

#[derive(Debug, thiserror::Error)]
pub enum LineError {
    #[error("the line is longer than the limit of {} MiB", MAX_LINE_BYTES >> 20)]
    TooLong,
    #[error("this is not a line of a run: {0}")]
    Json(#[from] serde_json::Error),
    #[error("this gemm-cts reads runs of version {FORMAT_VERSION}")]
    Version,
    #[error("a run must begin with its header, and this line is not one")]
    NoHeader,
}

/// Streams the lines of the run in a folder, or of the file itself. Every command reads records through this.
///
/// A line is visited only if it is consistent with those before it. After an error, what was visited means nothing.
pub fn read_run(run: &Path, mut visit: impl FnMut(Line)) -> Result<(), ReadError> {
    read_with_offsets(run, |line, _| visit(line)).map(drop)
}

/// Streams the points alone, each with the offset at which the result finds it again.
pub fn read_points(run: &Path, mut visit: impl FnMut(&PointRecord, u64)) -> Result<VisitedPoints, ReadError> {
    read_with_offsets(run, |line, bytes| {
        if let Line::Point(point) = line {
            visit(&point, bytes.start);
        }
    })
}

/// The points that [`read_points`] has visited.
pub struct VisitedPoints {
    path: PathBuf,
    secrets: Secrets,
    frames: Vec<Position>,
}

impl VisitedPoints {
    pub fn at(&self, offset: u64) -> Result<PointRecord, ReadError> {
        let read = || {
            let (file, mut text) = (RecordReader::open_at(&self.path, offset, &self.frames)?, Vec::new());
            BufReader::new(file.take(MAX_LINE_BYTES as u64)).read_until(b'\n', &mut text)?;
            match parse(text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text), false) {
                Ok(Some(Line::Point(mut point))) => {
                    point.hide_secrets(&self.secrets);
                    Ok(*point)
                }
                _ => Err(io::Error::other("it changed while it was being read")),
            }
        };
        read().map_err(|source| ReadError::Unreadable { path: self.path.clone(), source })
    }
}

/// Gives each line with the offsets of its bytes, without the newline. Hides the file's secrets.
pub(super) fn read_with_offsets(
    run: &Path,
    mut visit: impl FnMut(Line, Range<u64>),
) -> Result<VisitedPoints, ReadError> {
    let mut secrets = Secrets::default();
    let frames = read_lines(run, |mut line, bytes| {
        line.hide_secrets(&mut secrets);
        visit(line, bytes);
    })?;
    Ok(VisitedPoints { path: run_file(run), secrets, frames })
}

/// The same with nothing hidden. It is only for `verify`, which must make a stored certificate again byte for byte.
pub fn read_as_stored(run: &Path, visit: impl FnMut(Line, Range<u64>)) -> Result<(), ReadError> {
    read_lines(run, visit).map(drop)
}

/// Gives the places where a compressed record's frames begin.
fn read_lines(run: &Path, mut visit: impl FnMut(Line, Range<u64>)) -> Result<Vec<Position>, ReadError> {
    let path = run_file(run);
    let unreadable = |source| ReadError::Unreadable { path: path.clone(), source };
    check_unambiguous(run).map_err(unreadable)?;
    let mut reader = BufReader::with_capacity(1 << 16, RecordReader::open(&path).map_err(unreadable)?);
    let (mut text, mut offset, mut run) = (Vec::new(), 0, Consistency::default());
    for number in 1.. {
        text.clear();
        let mut line = reader.by_ref().take(MAX_LINE_BYTES as u64 + 1);
        offset += line.read_until(b'\n', &mut text).map_err(unreadable)? as u64;
        if text.len() > MAX_LINE_BYTES {
            return Err(ReadError::Malformed { path, line: number, cause: LineError::TooLong });
        }
        let whole = text.ends_with(b"\n");
        let content = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text);
        let inconsistent = |cause| ReadError::Inconsistent { path: path.clone(), line: number, cause };
        match parse(content, !run.has_begun()) {
            Ok(Some(line)) => {
                run.admit(&line).map_err(inconsistent)?;
                visit(line, offset - text.len() as u64..offset - u64::from(whole));
            }
            Ok(None) => {}
            Err(_) if run.has_begun() && whole && content.trim_ascii().is_empty() => {}
            Err(_) if run.has_ended() && !is_blank(content) => return Err(inconsistent(Inconsistency::AfterEnd)),
            // The end of the file, or a last line that a kill cut short.
            Err(_) if run.has_begun() && !whole => break,
            Err(_) if !whole && begins_a_header(content) => return Err(ReadError::Empty { path }),
            Err(cause) => return Err(ReadError::Malformed { path, line: number, cause }),
        }
    }
    Ok(reader.into_inner().into_frames())
}

/// After a power failure, what was never written reads as zeros.
fn is_blank(text: &[u8]) -> bool {
    text.iter().all(|byte| *byte == 0 || byte.is_ascii_whitespace())
}

/// Whether a kill or a power failure may have left this of a header.
fn begins_a_header(text: &[u8]) -> bool {
    let written = text.iter().take_while(|&&byte| byte != 0);
    written.zip(br#"{"record":"run","#).all(|(own, usual)| own == usual)
        && serde_json::from_slice::<serde::de::IgnoredAny>(text).is_err()
}

fn parse(text: &[u8], first: bool) -> Result<Option<Line>, LineError> {
    #[derive(Deserialize)]
    struct Kind {
        record: Option<String>,
        version: Option<serde_json::Value>,
    }
    use serde_json::from_slice as body;
    let kind = if text.starts_with(b"{\"id\"") { Kind { record: None, version: None } } else { body(text)? };
    Ok(Some(match kind.record.as_deref() {
        Some("run") if kind.version != Some(FORMAT_VERSION.into()) => return Err(LineError::Version),
        Some("run") => Line::Run(body(text)?),
        _ if first => return Err(LineError::NoHeader),
        Some("target") => Line::Target(body(text)?),
        Some("part") => Line::Part(body(text)?),
        Some("comparison") => Line::Comparison(body(text)?),
        Some("problem") => Line::Problem(body(text)?),
        Some("end") => Line::End(body(text)?),
        // A later release may add kinds of line without changing the version.
        Some(_) => return Ok(None),
        None => {
            let mut point: Box<PointRecord> = body(text)?;
            super::migration::complete(&mut point);
            Line::Point(point)
        }
    }))
}
