//! Why a record that is a GEMM call could not be read.

#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("the call lacks `{0}`; is the line cut short?")]
    Missing(String),
    #[error("no case can have `{text}` as its `{name}`")]
    Value { name: String, text: String },
    #[error("`{name}` is `{text}`; use a point as the decimal mark")]
    DecimalComma { name: String, text: String },
    #[error("no case can express `{0}`")]
    Function(String),
    /// A routine's name, and what is wrong with its record.
    #[error("MKL's `{0}` {1}")]
    Mkl(String, &'static str),
    #[error("the log breaks off after this line: {0}")]
    BreaksOff(std::io::Error),
    #[error("the file of tests is not valid YAML: {0}")]
    Yaml(#[from] serde_yaml::Error),
    #[error("{0}")]
    Malformed(&'static str),
}
