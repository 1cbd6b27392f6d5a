//! What can be wrong with one value of a case, and with the point that its values make together.

use crate::gemm::{NotANumber, TypeError, UnknownAlgorithms, UnknownName, UnknownScaling};

/// A value that its key cannot take.
#[derive(Debug, thiserror::Error)]
pub enum ValueError {
    #[error(transparent)]
    Name(#[from] UnknownName),
    #[error(transparent)]
    Algorithms(#[from] UnknownAlgorithms),
    #[error(transparent)]
    Scaling(#[from] UnknownScaling),
    #[error(transparent)]
    Type(#[from] TypeError),
    #[error(transparent)]
    Number(#[from] NotANumber),
    /// The text, and what is wrong with it.
    #[error("`{0}` {1}")]
    Malformed(String, &'static str),
    #[error("the range `{0}` {1}")]
    Range(String, &'static str),
    #[error("`{key}` must be from {least} to {most}")]
    OutOfRange { key: &'static str, least: usize, most: usize },
    #[error("unknown key `{key}`; {hint}")]
    UnknownKey { key: String, hint: String },
    #[error("the key `{0}` is given twice")]
    RepeatedKey(String),
    /// A rule of the format, which the value breaks.
    #[error("{0}")]
    Rule(&'static str),
}

/// Values that are each well formed, but make no valid point together.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ValidationError {
    /// The keys that may be at fault, the likeliest first.
    pub keys: &'static [&'static str],
    pub message: String,
}

pub fn invalid<T>(keys: &'static [&'static str], message: impl Into<String>) -> Result<T, ValidationError> {
    Err(ValidationError { keys, message: message.into() })
}
