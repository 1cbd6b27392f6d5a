//! `gemm-cts check`

use super::{Exit, Failure, complain, say};
use crate::record::Expectation;
use crate::yaml::{Document, suggest};
use crate::{suite, vendor};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// YAML files, folders of them, or names of built-in suites
    #[arg(value_name = "FILE|DIR", required = true)]
    paths: Vec<PathBuf>,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let mut exit = Exit::Success;
        for path in &self.paths {
            let files = if is_built_in(path) { vec![path.clone()] } else { suite::yaml_files(path)? };
            for file in files {
                match check(&file) {
                    Ok(what) => say(format!("{}: {what}", file.display())),
                    Err(failure) => {
                        complain(&failure.message);
                        exit = failure.exit;
                    }
                }
            }
        }
        Ok(exit)
    }
}

fn is_built_in(path: &Path) -> bool {
    path.to_str().is_some_and(suite::is_built_in)
}

/// A file's kind shows in its top-level keys, even where they are misspelt.
fn check(file: &Path) -> Result<String, Failure> {
    let describe = |suites: &[suite::Suite]| {
        let (cases, points) =
            suites.iter().fold((0, 0), |(cases, points), suite| (cases + suite.cases.len(), points + suite.points()));
        format!("a valid suite; cases: {cases}, points: {points}")
    };
    if is_built_in(file) || !file.exists() {
        return Ok(describe(&suite::load(&[file.display().to_string()])?));
    }
    let document = Document::read(file)?;
    let keys: Vec<_> =
        document.value().as_mapping().into_iter().flatten().filter_map(|(key, _)| key.as_str()).collect();
    let has = |wanted: &[&str]| keys.iter().any(|key| suggest(key, wanted.iter().copied()).is_some());
    Ok(if has(&["expectations"]) && !has(&["cases"]) {
        format!("valid expectations: {}", Expectation::read_all(&document)?.len())
    } else if has(&["profile", "family", "extends", "entries"]) && !has(&["cases"]) {
        format!("a valid profile; entries: {}", vendor::read(&document)?.entries.len())
    } else {
        describe(&[suite::parse(&document)?])
    })
}
