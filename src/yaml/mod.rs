//! The one loader for suites, profiles and expectations: bounded, lenient about form, and exact about lines.
//!
//! Bytes are decoded (`encoding`), checked against the limits (`prescan`), parsed by `serde_yaml` into a tree
//! that knows its positions (`parse`, `node`), and read from there into Rust types (`de`).

mod de;
mod diagnostic;
mod encoding;
mod limits;
mod node;
mod parse;
mod path;
mod prescan;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
pub use serde_yaml::Value;

pub use diagnostic::{Diagnostic, suggest};
pub use path::Path;

use diagnostic::RawError;
use node::{Content, Node};

/// A loaded file, which can point at any part of itself in an error.
#[derive(Debug)]
pub struct Document {
    name: String,
    text: String,
    root: Arc<Node>,
    value: OnceLock<Value>,
}

impl Document {
    pub fn read(path: &std::path::Path) -> Result<Self, Diagnostic> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        // A pipe or a device has no length to ask for, and may never end.
        let enough = limits::MAX_FILE_BYTES as u64 + 1;
        File::open(path)
            .and_then(|file| file.take(enough).read_to_end(&mut bytes))
            .map_err(|error| RawError::new(format!("cannot be read: {error}")).render(&name, ""))?;
        Self::parse(&name, &bytes)
    }

    /// `name` is what diagnostics call the file.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, Diagnostic> {
        let text = encoding::decode(name, bytes)?;
        let root = prescan::scan(&text)
            .and_then(|marks| parse::parse(&text, marks))
            .map_err(|mistake| mistake.render(name, &text))?;
        Ok(Self { name: name.to_owned(), text, root, value: OnceLock::new() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text as UTF-8, with LF line ends and no byte-order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The content with aliases and merge keys resolved. Every key is a string, as it was written.
    pub fn value(&self) -> &Value {
        self.value.get_or_init(|| self.root.to_value())
    }

    /// Reads the content into `T`. Field and variant names may be in any letter case, numbers and
    /// booleans in quotes, and a list of one without its brackets.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        T::deserialize(&*self.root).map_err(|mistake| self.render(mistake.or_at(self.root.at)))
    }

    /// A single value as it was written: `1.10`, where [`Self::value`] has the number 1.1.
    pub fn written(&self, at: &Path) -> Option<&str> {
        match &at.locate(&self.root).value.content {
            Content::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    /// An error that points at a value, or at its nearest ancestor if the file does not have it.
    pub fn error(&self, at: &Path, message: impl Display) -> Diagnostic {
        self.render(RawError::new(message.to_string()).or_at(at.locate(&self.root).value.at))
    }

    /// An error that points at the last key of a path.
    pub fn key_error(&self, at: &Path, message: impl Display) -> Diagnostic {
        self.render(RawError::new(message.to_string()).or_at(at.locate(&self.root).key))
    }

    fn render(&self, mistake: RawError) -> Diagnostic {
        mistake.render(&self.name, &self.text)
    }
}

/// A string, number or boolean as text. A float parses back to the same value.
pub fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Number(number) if number.is_finite() => Some(number.to_string()),
        Value::Number(number) => Some(number.as_f64()?.to_string().to_lowercase()),
        _ => None,
    }
}
