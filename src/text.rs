//! Decoding, text that is safe to show or to paste, and counts and times in words.

use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;
use std::path::Path;

/// The bytes of a text as UTF-8, with no byte-order mark.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Whether a terminal would obey the character, XML would refuse it, or it would hide or reorder the text around it.
pub fn is_unprintable(character: char) -> bool {
    let invisible = matches!(character, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{fffe}' | '\u{ffff}');
    let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    invisible || reorders || (character.is_control() && !matches!(character, '\n' | '\t'))
}

/// Text from a library or a suite, with each unprintable character spelled out.
pub fn printable(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) { clean.extend(character.escape_unicode()) } else { clean.push(character) }
    }
    clean
}

/// Quotes the text, if it needs that, as one argument of a shell command.
pub fn shell_word(word: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "/._-+=,:@".contains(c);
    if !word.is_empty() && word.chars().all(is_safe) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// A path as one word of a command, which cannot be taken for an option.
pub fn path_word(path: &Path) -> String {
    let text = path.display().to_string();
    shell_word(&if text.starts_with(['-', '@']) { format!("./{text}") } else { text })
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A time in µs, ms or s, with about three significant digits.
pub fn duration(micros: f64) -> String {
    let (value, unit) = match micros {
        ..1e3 => (micros, "µs"),
        1e3..1e6 => (micros / 1e3, "ms"),
        _ => (micros / 1e6, "s"),
    };
    format!("{value:.*} {unit}", usize::from(value < 99.95) + usize::from(value < 9.995))
}

/// A size in KiB, MiB or GiB.
pub fn bytes(count: f64) -> String {
    match count / f64::from(1 << 20) {
        ..1.0 => format!("{:.0} KiB", count / 1024.0),
        mebibytes @ ..1024.0 => format!("{mebibytes:.0} MiB"),
        mebibytes => format!("{:.1} GiB", mebibytes / 1024.0),
    }
}

/// Enough of a digest to tell two apart.
pub fn short(digest: &str) -> String {
    digest.chars().take(12).collect()
}

/// A percentage that is 0% or 100% only if that is exact.
pub fn share(part: u64, whole: u64) -> String {
    match u128::from(part) * 100 / u128::from(whole.max(1)) {
        0 if part > 0 => "under 1%".into(),
        percent => format!("{percent}%"),
    }
}

pub fn time_left(seconds: f64) -> String {
    match seconds {
        ..90.0 => format!("about {:.0} s left", seconds.max(1.0)),
        _ => format!("about {:.0} min left", seconds / 60.0),
    }
}
