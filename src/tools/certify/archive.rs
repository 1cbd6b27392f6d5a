//! A bundle as one `.tar.gz`. Reading one unpacks nothing to disk.
//!
//! Whoever unpacks the archive must find just what was checked. Programs that read tar disagree about its extensions
//! and about damaged headers, so only the plain form is accepted, and every byte must be accounted for.

use super::bundle::{Bundle, BundleFile, MAX_BYTES};
use crate::gemm::Named;
use flate2::{Compression, bufread::GzDecoder, write::GzEncoder};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};

const BLOCK: usize = 512;
/// Room for the headers and the padding.
const MAX_OVERHEAD: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    /// Its files could be read, but the archive has extra bytes or is truncated.
    #[error("{0}, so unpacking it may not give the files that were checked")]
    Altered(&'static str),
}

pub fn pack(bundle: &Bundle, inner_folder: &str, out: impl Write) -> io::Result<()> {
    let mut archive = tar::Builder::new(GzEncoder::new(out, Compression::fast()));
    for (part, bytes) in &bundle.0 {
        let mut header = tar::Header::new_ustar();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        header.set_mtime(jiff::Timestamp::now().as_second().max(0) as u64);
        archive.append_data(&mut header, Path::new(inner_folder).join(part.name()), bytes.as_slice())?;
    }
    archive.into_inner()?.finish().map(drop)
}

pub fn unpack(mut file: impl Read) -> Result<Bundle, Error> {
    let mut opening = Vec::new();
    file.by_ref().take(BLOCK as u64).read_to_end(&mut opening)?;
    let gzip = GzDecoder::new(BufReader::new(opening.as_slice().chain(file)));
    let mut archive = tar::Archive::new(gzip.take(MAX_BYTES + MAX_OVERHEAD));
    let bundle = read_entries(&mut archive)?;

    // GNU tar looks for a header here before it looks for compression.
    if opening.get(257..262) == Some(b"ustar") {
        return Err(Error::Altered("the archive also reads as an uncompressed one"));
    }
    let (mut gzip, mut rest) = (archive.into_inner().into_inner(), Vec::new());
    if gzip.by_ref().take(MAX_OVERHEAD + 1).read_to_end(&mut rest).is_err() {
        return Err(Error::Altered("the archive's gzip trailer is cut short or damaged"));
    }
    if rest.len() as u64 > MAX_OVERHEAD || rest.iter().any(|&byte| byte != 0) {
        return Err(Error::Altered("the archive goes on after its tar end marker"));
    }
    if !gzip.into_inner().fill_buf()?.is_empty() {
        return Err(Error::Altered("something is appended to the archive"));
    }
    // The marker is two blocks of zeros, and reading the entries took the first.
    if rest.len() < BLOCK {
        return Err(Error::Altered("the archive has no tar end marker"));
    }
    Ok(bundle)
}

fn read_entries(archive: &mut tar::Archive<impl Read>) -> io::Result<Bundle> {
    let (mut bundle, mut own_folder, mut folders) = (Bundle::default(), None, Vec::new());
    for entry in archive.entries()?.raw(true) {
        let entry = entry?;
        let (written, kind) = (entry.path()?.into_owned(), entry.header().entry_type());
        let stray = |why: &str| io::Error::other(format!("it holds {}, which {why}", written.display()));
        let path: PathBuf = written.components().filter(|step| *step != Component::CurDir).collect();
        if !path.components().all(|step| matches!(step, Component::Normal(_))) {
            return Err(stray("lies outside the bundle"));
        }
        let is_file = kind.is_file() && entry.path_bytes().rsplit(|&byte| byte == b'/').next().is_some_and(is_name);
        let parent = path.parent().map(PathBuf::from);
        let named = BundleFile::ALL.iter().find(|part| path.file_name().is_some_and(|name| name == part.name()));
        let is_plain = is_plain(entry.header());
        match named.filter(|_| is_file && *own_folder.get_or_insert(parent.clone()) == parent) {
            Some(part) if bundle.0.contains_key(part) => return Err(stray("is there twice")),
            Some(&part) => bundle.take(part, entry.size(), entry)?,
            // tar takes the content of a folder's entry for further entries.
            None if kind.is_dir() && entry.size() == 0 => folders.push(path),
            None if kind.is_pax_local_extensions() && sets_only_times(entry) => {}
            None => return Err(stray("is not one of the files of a bundle")),
        }
        if !is_plain {
            return Err(stray("has a header that not every tar reads the same way"));
        }
    }
    let own_folder = own_folder.flatten().unwrap_or_default();
    match folders.iter().find(|folder| !own_folder.starts_with(folder)) {
        Some(other) => {
            Err(io::Error::other(format!("it holds {}/, which is not one of the files of a bundle", other.display())))
        }
        None => Ok(bundle),
    }
}

/// tar makes a folder of a file whose path ends in `/` or `/.`.
fn is_name(last_step: &[u8]) -> bool {
    !matches!(last_step, b"" | b".")
}

/// Its size and checksum are plain octal, and only a ustar header has a prefix to its path.
fn is_plain(header: &tar::Header) -> bool {
    let is_octal = |field: &[u8]| {
        let field = field.trim_ascii_start();
        let digits = field.iter().take_while(|byte| (b'0'..=b'7').contains(byte)).count();
        digits > 0 && field[digits..].iter().all(|byte| b"\0 ".contains(byte))
    };
    let (fields, first_of_prefix) = (header.as_old(), header.as_bytes()[345]);
    is_octal(&fields.size) && is_octal(&fields.cksum) && (header.as_ustar().is_some() || first_of_prefix == 0)
}

/// Python and `tar --format=posix` write such a header before each file. Other keys can rename or resize the file.
fn sets_only_times(header: impl Read) -> bool {
    let is_time = |line: &str| {
        let (length, pair) = line.split_once(' ')?;
        let (key, _) = pair.split_once('=')?;
        Some(length == line.len().to_string() && ["mtime", "atime", "ctime"].contains(&key))
    };
    io::read_to_string(header.take(BLOCK as u64))
        .is_ok_and(|text| text.len() < BLOCK && text.split_inclusive('\n').all(|line| is_time(line) == Some(true)))
}
