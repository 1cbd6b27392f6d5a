//! Turns a file's bytes, as any editor saved them, into UTF-8 with LF line ends.

use super::diagnostic::{Diagnostic, Position, RawError};
use super::limits::{MAX_FILE_BYTES, MIB};
use std::io::Read;

pub fn decode(name: &str, bytes: &[u8]) -> Result<String, Diagnostic> {
    if bytes.len() > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES / MIB;
        return Err(RawError::new(format!("the file is larger than the limit of {limit} MiB")).render(name, ""));
    }
    let mut utf8 = Vec::new();
    crate::text::decoded(bytes).read_to_end(&mut utf8).expect("memory can always be read");
    let text = String::from_utf8_lossy(&utf8).replace("\r\n", "\n").replace('\r', "\n");
    let Some((offset, found)) = text.char_indices().find(|&(_, c)| is_forbidden(c)) else { return Ok(text) };
    let message = match found {
        char::REPLACEMENT_CHARACTER => "this is neither UTF-8 nor UTF-16 text; save the file as UTF-8".into(),
        '\0' => "control character U+0000 is not allowed in YAML; save the file as UTF-8".into(),
        _ => format!("control character U+{:04X} is not allowed in YAML", found as u32),
    };
    Err(RawError::new(message).or_at(Position::after(&text[..offset])).render(name, &text))
}

/// The Unicode separators end a line in YAML 1.1 but not in 1.2, so they could hide a key in a comment.
fn is_forbidden(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{2028}' | '\u{2029}' | '\u{FFFD}'..='\u{FFFF}')
}
