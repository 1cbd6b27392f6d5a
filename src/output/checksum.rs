//! The checksum at the end of each output file. It shows that gemm-cts wrote the file and no one has edited it since,
//! so that it is safe to replace.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

/// Hexadecimal digits of BLAKE3. The checksum guards against accidents, not against forgery.
const DIGITS: usize = 16;
/// How far from a file's end its checksum is looked for.
const TAIL_BYTES: u64 = 4096;

/// What a file holds. One kind never replaces another: a diff in JUnit's format does not replace a run's `junit.xml`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Kind {
    /// Completes "it is not a …" in a message. It is also written in the file, so it must not change.
    pub(super) name: &'static str,
    syntax: Syntax,
}

/// How a format can carry the checksum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    /// HTML, XML and Markdown: a last line `<!-- … -->`.
    Markup,
    /// YAML, plain text, and a shared library, whose loader reads no further than it needs: a last line `# …`.
    Hash,
    /// A last line `/* … */`.
    C,
    /// One object that is not empty. It gets a last key, `checksum`.
    Json,
    /// The bytes are written as they are, so an existing file is replaced only with `--force`.
    Verbatim,
}

#[derive(Debug, PartialEq)]
pub(super) enum Origin {
    Own,
    Edited,
    Unknown,
}

impl Kind {
    pub const fn new(name: &'static str, syntax: Syntax) -> Self {
        Self { name, syntax }
    }

    /// What stands before the digits, and after them.
    fn frame(self) -> Option<(String, &'static str)> {
        let (open, close) = match self.syntax {
            Syntax::Markup => ("\n<!-- ", " -->\n"),
            Syntax::Hash => ("\n# ", "\n"),
            Syntax::C => ("\n/* ", " */\n"),
            Syntax::Json => (",\n  \"checksum\": \"", "\"\n}\n"),
            Syntax::Verbatim => return None,
        };
        Some((format!("{open}gemm-cts {}, checksum v1 ", self.name), close))
    }

    pub(super) fn append_checksum(self, mut file: &File) -> io::Result<()> {
        let Some((open, close)) = self.frame() else { return Ok(()) };
        let (start, tail) = tail(file)?;
        let kept = match self.syntax {
            Syntax::Json => (tail.trim_ascii_end().strip_suffix(b"}").map(<[u8]>::trim_ascii_end))
                .ok_or_else(|| io::Error::other("the JSON is not an object"))?,
            _ => &tail,
        };
        let length = start + kept.len() as u64;
        file.set_len(length)?;
        let digits = digits(file, length)?;
        file.write_all(format!("{open}{digits}{close}").as_bytes())
    }

    pub(super) fn origin_of(self, path: &Path) -> io::Result<Origin> {
        let Some((open, close)) = self.frame() else { return Ok(Origin::Unknown) };
        let file = File::open(path)?;
        let (start, tail) = tail(&file)?;
        let Some(at) = memchr::memmem::rfind(&tail, open.as_bytes()) else { return Ok(Origin::Unknown) };
        let expected = digits(&file, start + at as u64)? + close;
        Ok(if tail[at + open.len()..] == *expected.as_bytes() { Origin::Own } else { Origin::Edited })
    }
}

/// The file's last bytes, and their offset.
fn tail(mut file: &File) -> io::Result<(u64, Vec<u8>)> {
    let start = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail)?;
    Ok((start, tail))
}

/// The checksum of the first `length` bytes. It leaves the file's position after them.
fn digits(mut file: &File, length: u64) -> io::Result<String> {
    file.rewind()?;
    Ok(blake3::Hasher::new().update_reader(file.take(length))?.finalize().to_hex()[..DIGITS].into())
}
