//! Reads the keys of a YAML mapping, in any letter case, and says where in the file a mistake is.

use super::error::ValueError;
use crate::yaml::{Diagnostic, Document, Path, Value, suggest};

/// An unknown key ends the reading, and no mapping has this many known ones.
const MAX_KEYS: usize = 100;

/// A mistake, and its place in the file.
pub struct LocatedError(pub Path, pub ValueError);

impl LocatedError {
    pub fn in_document(self, document: &Document) -> Diagnostic {
        match self.1 {
            ValueError::UnknownKey { .. } | ValueError::RepeatedKey(_) => document.key_error(&self.0, self.1),
            _ => document.error(&self.0, self.1),
        }
    }
}

/// A mapping's entries, with each key folded to its usual spelling.
pub fn entries<'a>(path: &Path, value: &'a Value) -> Result<Vec<(String, Path, &'a Value)>, LocatedError> {
    if value.is_null() {
        return Ok(Vec::new());
    }
    let no_mapping = || LocatedError(path.clone(), ValueError::Rule("expected keys with values, such as `m: 64`"));
    let mut found: Vec<(String, Path, &Value)> = Vec::new();
    for (written, value) in value.as_mapping().ok_or_else(no_mapping)? {
        let written = written.as_str().unwrap_or_default();
        let key = written.trim().to_ascii_lowercase().replace('-', "_");
        if found.iter().take(MAX_KEYS).any(|(earlier, ..)| *earlier == key) {
            return Err(LocatedError(path.key(written), ValueError::RepeatedKey(key)));
        }
        found.push((key, path.key(written), value));
    }
    Ok(found)
}

pub fn unknown_key<'a>(key: &str, known: impl IntoIterator<Item = &'a str> + Clone) -> ValueError {
    let hint = match suggest(key, known.clone()) {
        Some(close) => format!("did you mean `{close}`?"),
        None => format!("expected one of {}", known.into_iter().collect::<Vec<_>>().join(", ")),
    };
    ValueError::UnknownKey { key: key.into(), hint }
}
