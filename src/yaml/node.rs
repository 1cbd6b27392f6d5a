//! A document as a tree whose nodes know where their text stands. An alias shares its anchor's node.

use std::collections::HashMap;
use std::sync::Arc;

use serde_yaml::Value;

use super::diagnostic::{Position, RawError};

const MERGE_KEY: &str = "<<";

#[derive(Debug)]
pub struct Node {
    pub at: Position,
    pub content: Content,
}

#[derive(Debug)]
pub enum Content {
    /// The text is kept beside its meaning, since only the reader knows whether `12.10` is a number.
    Scalar {
        text: Box<str>,
        value: Value,
    },
    Sequence(Vec<Arc<Node>>),
    Mapping(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Arc<str>,
    pub key_at: Position,
    pub value: Arc<Node>,
}

impl Node {
    pub fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar { value, .. } => value.clone(),
            Content::Sequence(items) => items.iter().map(|item| item.to_value()).collect(),
            Content::Mapping(entries) => {
                let pair = |entry: &Entry| (Value::from(&*entry.key), entry.value.to_value());
                Value::Mapping(entries.iter().map(pair).collect())
            }
        }
    }

    /// Whether nothing at all was written, as after `key:`.
    pub fn is_blank(&self) -> bool {
        matches!(&self.content, Content::Scalar { text, value: Value::Null } if text.is_empty())
    }

    /// The items of a list. Any other value stands for a list of one.
    pub fn items(&self) -> Vec<&Node> {
        match &self.content {
            Content::Sequence(items) => items.iter().map(|item| &**item).collect(),
            _ if self.is_blank() => Vec::new(),
            _ => vec![self],
        }
    }
}

/// Refuses duplicate keys and resolves a merge key in place. A mapping's own keys win, then earlier merges.
pub fn resolve(mut entries: Vec<Entry>) -> Result<Vec<Entry>, RawError> {
    let mut seen = HashMap::with_capacity(entries.len());
    for entry in &entries {
        if let Some(first) = seen.insert(entry.key.to_lowercase(), entry) {
            return Err(duplicate(first, entry));
        }
    }
    let Some(index) = entries.iter().position(|entry| &*entry.key == MERGE_KEY) else {
        return Ok(entries);
    };
    let mut merged = Vec::new();
    for source in entries[index].value.items() {
        let Content::Mapping(inherited) = &source.content else {
            let message = "`<<` merges a mapping or a list of mappings, such as `*name`";
            return Err(RawError::new(message).or_at(entries[index].key_at));
        };
        for entry in inherited {
            seen.entry(entry.key.to_lowercase()).or_insert_with(|| {
                merged.push(entry.clone());
                entry
            });
        }
    }
    entries.splice(index..=index, merged);
    Ok(entries)
}

fn duplicate(first: &Entry, second: &Entry) -> RawError {
    let (key, line) = (&second.key, first.key_at.line);
    let message = if first.key != second.key {
        format!("duplicate key `{key}`: it differs only in letter case from `{}` on line {line}", first.key)
    } else if &**key == MERGE_KEY {
        format!("duplicate key `<<`, first on line {line}; merge several mappings with `<<: [*a, *b]`")
    } else {
        format!("duplicate key `{key}`, first on line {line}")
    };
    RawError::new(message).or_at(second.key_at)
}
