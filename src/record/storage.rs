//! A record's text, however it is stored: plain, compressed, or in a certification's archive.

use super::compression::{Decompressor, Position, is_compressed};
use super::names::PLAIN;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::path::Path;

/// Whether it is packed, as a certification's bundle is.
pub fn is_archive(run: &Path) -> bool {
    let mut start = [0; 2];
    run.is_file() && File::open(run).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == [0x1F, 0x8B]
}

pub enum RecordReader {
    Plain(File),
    Compressed(Decompressor),
    Unpacked(Cursor<Vec<u8>>),
}

impl RecordReader {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::open_at(path, 0, &[])
    }

    /// `frames` are those that an earlier reading found.
    pub fn open_at(path: &Path, offset: u64, frames: &[Position]) -> io::Result<Self> {
        let mut file = File::open(path)?;
        if is_archive(path) {
            let mut text = Cursor::new(unpack(file)?);
            text.set_position(offset);
            Ok(Self::Unpacked(text))
        } else if is_compressed(&file) {
            let start = frames.iter().rfind(|frame| frame.text <= offset).copied().unwrap_or_default();
            let mut text = Decompressor::new(file, start)?;
            io::copy(&mut text.by_ref().take(offset - start.text), &mut io::sink())?;
            Ok(Self::Compressed(text))
        } else {
            if offset > 0 {
                file.seek(SeekFrom::Start(offset))?;
            }
            Ok(Self::Plain(file))
        }
    }

    pub fn into_frames(self) -> Vec<Position> {
        if let Self::Compressed(text) = self { text.frames } else { Vec::new() }
    }
}

impl Read for RecordReader {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(text) => text.read(bytes),
            Self::Compressed(text) => text.read(bytes),
            Self::Unpacked(text) => text.read(bytes),
        }
    }
}

fn unpack(archive: File) -> io::Result<Vec<u8>> {
    /// More than a bundle may hold.
    const MAX_UNPACKED: u64 = 1 << 30;
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(archive).take(MAX_UNPACKED));
    for member in archive.entries()? {
        let (mut member, mut bytes) = (member?, Vec::new());
        if member.path()?.ends_with(PLAIN) {
            return member.read_to_end(&mut bytes).map(|_| bytes);
        }
    }
    Err(io::Error::other(format!("the archive holds no {PLAIN}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::compression::Compressor;

    #[test]
    fn a_compressed_text_can_be_opened_at_any_offset() {
        let (mut compressor, text) = (Compressor::default(), b"0123456789\n".repeat(1_700_000));
        let bytes: Vec<_> = text.chunks(1 << 20).flat_map(|piece| compressor.compress(piece, false).unwrap()).collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let rest = |offset, frames: &[Position]| {
            let (mut reader, mut rest) = (RecordReader::open_at(file.path(), offset, frames).unwrap(), Vec::new());
            reader.read_to_end(&mut rest).unwrap();
            assert!(rest == text[offset as usize..], "from {offset}");
            reader.into_frames()
        };
        let frames = rest(0, &[]);
        assert_eq!(frames.len(), 2);
        for offset in [5, frames[0].text - 1, frames[0].text, frames[1].text + 5] {
            rest(offset, &frames);
        }
    }
}
