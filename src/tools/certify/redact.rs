//! Takes the lab's folders and host name out of what goes into a bundle. Files keep their names and hashes.

use crate::record::TargetRecord;
use serde_json::Value;
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// The host's name in a bundle that was made without `--node`.
pub const UNNAMED_HOST: &str = "unnamed";
/// Stands for a path that names no file.
const FOLDER: &str = "<folder>";
/// The keys, of a record's lines, a probe and a profile, that hold only this program's own terms. The verdict rests
/// on them. Any other key is redacted, so that a new one cannot leak.
#[rustfmt::skip]
const OWN_TERMS: [&str; 25] = [
    "record", "id", "case", "target", "name", "vendor", "verdict", "clause", "also", "skip", "kind", "call", "point",
    "map", "verified", "started", "type", "property", "family", "runtime", "entries", "variants", "arithmetic",
    "constants", "symbols",
];
/// Keys that hold product names. A host may be named after one, as in `h200`, so only paths are redacted in them.
const PRODUCTS: [&str; 6] = ["device", "kernel", "version", "cpu", "algorithms", "spellings"];
/// The characters that end a path in a message.
const DELIMITERS: &str = "\"'`()[]<>{},;:=|";

pub struct Redactor {
    /// The folders that the run is known to use, the longest first. Unlike other paths, they may hold delimiters.
    folders: Vec<String>,
    /// The host's full name, and then its first label.
    host_names: Vec<String>,
    node: String,
}

impl Redactor {
    pub fn new(target: &TargetRecord, out: &Path, host: &str, node: Option<&str>) -> Self {
        let files = target.files.iter().map(|file| file.path.clone()).chain(target.library.clone());
        let values = target.variables.values().chain(target.defaults.values()).chain([&target.profile]);
        let paths = (files.chain(values.flat_map(std::env::split_paths))).chain(
            [std::path::absolute(out).ok(), std::env::current_dir().ok(), std::env::home_dir()].into_iter().flatten(),
        );
        let folder = |path: PathBuf| if path.is_file() { path.parent().map(PathBuf::from) } else { Some(path) };
        let paths: Vec<_> = paths.filter(|path| path.is_absolute()).filter_map(folder).collect();
        let mut folders: Vec<_> = (paths.iter().flat_map(|path| path.ancestors()))
            .map(|folder| folder.to_string_lossy().trim_end_matches('/').to_string())
            .filter(|folder| folder.contains(is_delimiter))
            .collect();
        folders.sort_by_key(|folder| Reverse(folder.len()));
        let host_names = [host, host.split('.').next().unwrap_or_default()].map(str::to_ascii_lowercase);
        let host_names = host_names.into_iter().filter(|name| name.contains(char::is_alphabetic)).collect();
        Self { folders, host_names, node: node.unwrap_or(UNNAMED_HOST).into() }
    }

    /// A whole `run.jsonl`.
    pub fn run(&self, run: &[u8]) -> serde_json::Result<Vec<u8>> {
        let mut redacted = Vec::with_capacity(run.len());
        for line in serde_json::Deserializer::from_slice(run).into_iter() {
            serde_json::to_writer(&mut redacted, &self.line(line?))?;
            redacted.push(b'\n');
        }
        Ok(redacted)
    }

    fn line(&self, mut line: Value) -> Value {
        let file_name = |path: &str| path.rsplit('/').next().unwrap_or_default().to_string();
        let edit = |place: Option<&mut Value>, change: &dyn Fn(&str) -> String| {
            if let Some(Value::String(text)) = place {
                *text = change(text);
            }
        };
        edit(line.get_mut("library"), &file_name);
        for file in line.get_mut("files").and_then(Value::as_array_mut).into_iter().flatten() {
            edit(file.get_mut("path"), &file_name);
        }
        // A profile's file must not pass for the built-in profile of the same name.
        let own_profile = line["profile"].as_str().filter(|profile| profile.contains('/')).map(file_name);
        self.value(&mut line);
        if let Some(name) = own_profile {
            line["profile"] = format!("./{}", self.without_host(&name)).into();
        }
        edit(line.pointer_mut("/host/name"), &|_| self.node.clone());
        line
    }

    pub fn value(&self, value: &mut Value) {
        self.walk(value, Self::text);
    }

    fn walk(&self, value: &mut Value, redact: fn(&Self, &str) -> String) {
        match value {
            Value::String(text) => *text = redact(self, text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.walk(item, redact)),
            Value::Object(keys) => {
                for (key, item) in keys {
                    match key.as_str() {
                        // The user chose these keys, so they mean nothing here.
                        "variables" | "defaults" | "env" if item.is_object() => {
                            let values = item.as_object_mut().into_iter().flat_map(|all| all.values_mut());
                            values.for_each(|value| self.walk(value, redact));
                        }
                        key if OWN_TERMS.contains(&key) => {}
                        key if PRODUCTS.contains(&key) => self.walk(item, Self::without_paths),
                        _ => self.walk(item, redact),
                    }
                }
            }
            _ => {}
        }
    }

    pub fn text(&self, text: &str) -> String {
        self.without_host(&self.without_paths(text))
    }

    fn without_paths(&self, text: &str) -> String {
        let (mut redacted, mut rest) = (String::new(), text);
        while let Some(first) = rest.chars().next() {
            let mut end = rest.find(is_delimiter).unwrap_or(rest.len());
            // A known folder carries the word on past its own delimiters.
            if let Some(slash) = rest[..end].find('/')
                && let Some(folder) = self.folders.iter().find(|folder| rest[slash..].starts_with(*folder))
            {
                let known = slash + folder.len();
                end = known + rest[known..].find(is_delimiter).unwrap_or(rest.len() - known);
            }
            let word = &rest[..end.max(first.len_utf8())];
            let path = word.trim_end_matches('.');
            let is_link = path.starts_with("//") && (redacted.ends_with("http:") || redacted.ends_with("https:"));
            match is_path(path) && !is_link {
                true => redacted.extend([shortened(Path::new(path)), &word[path.len()..]]),
                false => redacted += word,
            }
            rest = &rest[word.len()..];
        }
        redacted
    }

    fn without_host(&self, text: &str) -> String {
        let (lowercase, mut redacted, mut done) = (text.to_ascii_lowercase(), String::new(), 0);
        let is_inside_word = |c: char| c.is_ascii_alphanumeric();
        for (at, _) in text.char_indices().filter(|&(at, _)| !text[..at].ends_with(is_inside_word)) {
            let is_here = |name: &&String| {
                lowercase[at..].strip_prefix(*name).is_some_and(|after| !after.starts_with(is_inside_word))
            };
            if let Some(name) = self.host_names.iter().find(is_here).filter(|_| at >= done) {
                redacted.extend([&text[done..at], &self.node]);
                done = at + name.len();
            }
        }
        redacted + &text[done..]
    }
}

fn is_delimiter(character: char) -> bool {
    character.is_whitespace() || character.is_control() || DELIMITERS.contains(character)
}

/// Tells a path from the other words with a slash, such as `TFLOP/s`, `3/4` and the id of a point.
fn is_path(word: &str) -> bool {
    let Some(slash) = word.find('/').filter(|_| word.contains(char::is_alphanumeric)) else { return false };
    let (start, rest) = word.split_at(slash);
    let is_relative = matches!(start, "." | "..") || start.starts_with(['~', '$', '-', '@']);
    let is_absolute = start.is_empty() && (rest[1..].contains('/') || Path::new(rest).exists());
    ((is_relative || is_absolute) && rest.contains(char::is_alphabetic))
        || has_extension(Path::new(word))
        || Path::new(start).is_dir()
        || rest.contains("/home/")
}

fn has_extension(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split('.').skip(1).any(|extension| extension.starts_with(char::is_alphabetic))
}

/// The name of a folder is as private as those above it.
fn shortened(path: &Path) -> &str {
    let is_home = path.parent().is_some_and(|parent| parent.ends_with("home"));
    let is_file = path.metadata().map_or(has_extension(path) && !is_home, |found| !found.is_dir());
    path.file_name().and_then(|name| name.to_str()).filter(|_| is_file).unwrap_or(FOLDER)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redacted(text: &str) -> String {
        Redactor::new(&TargetRecord::default(), Path::new("/lab/Jo Smith (new)/out"), "gpu07.acme.example", None)
            .text(text)
    }

    #[test]
    fn a_path_becomes_the_name_of_its_file() {
        for (text, left) in [
            ("at /build/next-chip/gemm.cu:12.", "at gemm.cu:12."),
            ("assert in src/next-chip/gemm.cu(12)", "assert in gemm.cu(12)"),
            ("cannot open '/lab/Jo Smith (new)/x/libk.so.1'.", "cannot open 'libk.so.1'."),
            ("/lab/Jo Smith (new):/opt/next-chip/lib:~/lib", "<folder>:<folder>:<folder>"),
            ("-I/home/jo.smith file:///home/jo/k.bin ../next-chip", "<folder> file:k.bin <folder>"),
            ("GPU07:123 gpu07.acme.example, gpu071 é", "unnamed:123 unnamed, gpu071 é"),
        ] {
            assert_eq!(redacted(text), left);
        }
    }

    #[test]
    fn other_slashes_stay() {
        let text = "</b> 3/4 of (m+1)/2, N/A / 1.5 TFLOP/s at s/c/f32/alpha=0.75/gemm:plain; see https://acme.example/a/b.html";
        assert_eq!(redacted(text), text);
    }
}
