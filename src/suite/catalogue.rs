//! Finds the suites that a command names: built-in ones, files and folders.

use super::{MAX_POINTS, Suite, parse};
use crate::yaml::{Diagnostic, Document, suggest};
use include_dir::{Dir, File, include_dir};
use std::path::{Path, PathBuf};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/suites");

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    File(#[from] Diagnostic),
    #[error("`{name}` is not a file, a folder or a built-in suite; {hint}")]
    Unknown { name: String, hint: String },
    #[error("cannot read the folder {}: {source}", .path.display())]
    Folder { path: PathBuf, source: std::io::Error },
    #[error("the folder {} holds no .yaml or .yml file", .0.display())]
    EmptyFolder(PathBuf),
    #[error("{first} and {second} are both the suite `{name}`; give one another `suite:` name")]
    SameName { name: String, first: String, second: String },
    #[error("the suites hold more than {MAX_POINTS} points together, the limit for a plan")]
    TooManyPoints,
}

/// A built-in name means the same in every folder: a file or folder called `smoke` is `./smoke`.
pub fn load(names: &[String]) -> Result<Vec<Suite>, LoadError> {
    let mut suites: Vec<Suite> = Vec::new();
    for name in names {
        for source in sources(name)? {
            let suite = source.load()?;
            match suites.iter().find(|other| other.name == suite.name) {
                None => suites.push(suite),
                Some(same) if same.digest == suite.digest => {}
                Some(other) => {
                    return Err(LoadError::SameName {
                        name: suite.name,
                        first: other.origin.clone(),
                        second: suite.origin,
                    });
                }
            }
            if suites.iter().map(Suite::points).sum::<u64>() > MAX_POINTS {
                return Err(LoadError::TooManyPoints);
            }
        }
    }
    Ok(suites)
}

/// A document is many times the size of its file, so only one is held at a time.
enum Source {
    BuiltIn(&'static File<'static>),
    File(PathBuf),
}

impl Source {
    fn load(self) -> Result<Suite, Diagnostic> {
        let (origin, document) = match self {
            Self::BuiltIn(file) => (
                file.path().with_extension(""),
                Document::parse(&format!("suites/{}", file.path().display()), file.contents())?,
            ),
            Self::File(path) => (std::path::absolute(&path).unwrap_or(path.clone()), Document::read(&path)?),
        };
        Ok(Suite { origin: origin.display().to_string(), ..parse(&document)? })
    }
}

fn sources(name: &str) -> Result<Vec<Source>, LoadError> {
    let (path, found) = (Path::new(name), built_in_named(name));
    if !found.is_empty() {
        return Ok(found.into_iter().map(Source::BuiltIn).collect());
    }
    if path.exists() {
        return Ok(yaml_files(path)?.into_iter().map(Source::File).collect());
    }
    let known: Vec<_> = built_in(&BUILT_IN).into_iter().flat_map(names_of).collect();
    let hint = match suggest(name, known.iter().map(String::as_str)) {
        Some(close) => format!("did you mean `{close}`?"),
        None => {
            let mut top: Vec<_> =
                BUILT_IN.entries().iter().filter_map(|entry| entry.path().file_stem()?.to_str()).collect();
            top.sort_unstable();
            format!("the built-in ones are {}", top.join(", "))
        }
    };
    Err(LoadError::Unknown { name: name.into(), hint })
}

pub fn is_built_in(name: &str) -> bool {
    !built_in_named(name).is_empty()
}

fn built_in_named(name: &str) -> Vec<&'static File<'static>> {
    let answers = |file: &&File| names_of(file).iter().any(|known| known.eq_ignore_ascii_case(name));
    built_in(&BUILT_IN).into_iter().filter(answers).collect()
}

fn built_in(folder: &'static Dir) -> Vec<&'static File<'static>> {
    let mut files: Vec<_> =
        folder.files().chain(folder.dirs().flat_map(built_in)).filter(|file| is_yaml(file.path())).collect();
    files.sort_by_key(|file| file.path());
    files
}

/// `upstream/lt-sgemm.yaml` answers to `lt-sgemm`, `upstream/lt-sgemm` and `upstream`.
fn names_of(file: &File) -> Vec<String> {
    let whole = file.path().with_extension("");
    let stem = whole.file_name().map(Path::new);
    stem.into_iter()
        .chain(whole.ancestors())
        .map(|name| name.display().to_string())
        .filter(|name| !name.is_empty())
        .collect()
}

fn is_yaml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml"))
}

/// The file itself, or the YAML files under a folder, in order. Hidden files and folders are skipped.
pub fn yaml_files(path: &Path) -> Result<Vec<PathBuf>, LoadError> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = Vec::new();
    let is_hidden =
        |found: &Path| found != path && found.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry.path())) {
        match entry {
            Ok(entry) if !entry.file_type().is_dir() && is_yaml(entry.path()) => files.push(entry.into_path()),
            Ok(_) => {}
            // A broken link fails before the filter sees it. Emacs keeps one beside each file that is being edited.
            Err(error) if error.path().is_some_and(is_hidden) => {}
            Err(error) => {
                let path = error.path().unwrap_or(path).into();
                let source = error.into_io_error().unwrap_or_else(|| std::io::Error::other("its links form a loop"));
                return Err(LoadError::Folder { path, source });
            }
        }
    }
    if files.is_empty() { Err(LoadError::EmptyFolder(path.into())) } else { Ok(files) }
}

#[cfg(test)]
#[test]
fn a_broken_link_is_an_error_unless_it_is_hidden() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name| folder.path().join(name);
    std::fs::write(at("a.yaml"), "").unwrap();
    std::os::unix::fs::symlink("absent", at(".#a.yaml")).unwrap();
    assert_eq!(yaml_files(folder.path()).unwrap(), [at("a.yaml")]);
    std::os::unix::fs::symlink("absent", at("b.yaml")).unwrap();
    assert!(yaml_files(folder.path()).unwrap_err().to_string().contains("No such file"));
}
