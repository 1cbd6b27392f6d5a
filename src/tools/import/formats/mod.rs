//! The formats of logs, one in each file. `reader` tells them apart line by line, with `marks` and `wrapped`.

mod amd_arguments;
mod amd_bench;
mod amd_profile;
mod amd_tests;
mod assumed;
mod cublas;
mod error;
mod fields;
mod inductor;
mod lt;
mod lt_algorithm;
mod marks;
mod mkl;
mod onednn;
mod reader;
mod rocblas_trace;
mod strided;
mod table;
mod torch_error;
mod tunable;
mod wrapped;

pub use error::RecordError;
pub use reader::Reader;

use super::call::LoggedCall;
use smallvec::SmallVec;
use std::borrow::Cow;

/// Among formats that can hold the same call, the one that says most about it comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LogFormat {
    CublasLt,
    CublasLtApi,
    /// A call that cuBLAS passed down to cuBLASLt.
    CublasInLt,
    Cublas,
    HipblasLtTrace,
    HipblasLtBench,
    HipblasLtProfile,
    RocblasTrace,
    RocblasBench,
    RocblasProfile,
    Mkl,
    OneDnn,
    AmdTests,
    TunableOp,
    Inductor,
    TorchError,
    Table,
}

impl LogFormat {
    pub fn name(self) -> &'static str {
        match self {
            Self::CublasLt | Self::CublasInLt => "cuBLASLt",
            Self::CublasLtApi => "cuBLASLt API",
            Self::Cublas => "cuBLAS",
            Self::HipblasLtTrace => "hipBLASLt trace",
            Self::HipblasLtBench => "hipBLASLt bench",
            Self::HipblasLtProfile => "hipBLASLt profile",
            Self::RocblasTrace => "rocBLAS trace",
            Self::RocblasBench => "rocBLAS bench",
            Self::RocblasProfile => "rocBLAS profile",
            Self::Mkl => "MKL verbose",
            Self::OneDnn => "oneDNN verbose",
            Self::AmdTests => "test YAML",
            Self::TunableOp => "TunableOp",
            Self::Inductor => "Inductor autotune",
            Self::TorchError => "PyTorch error",
            Self::Table => "table",
        }
    }

    /// The first of the formats that can record the same calls as this one.
    pub fn family(self) -> Self {
        match self {
            Self::CublasLtApi => Self::CublasLt,
            Self::Cublas => Self::CublasInLt,
            _ if (Self::HipblasLtTrace..=Self::RocblasProfile).contains(&self) => Self::HipblasLtTrace,
            _ => self,
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self != other && self.family() == other.family()
    }

    /// Whether one call of a program may be logged in both formats, of which `self` is the later.
    pub fn repeats(self, earlier: Self) -> bool {
        match self {
            Self::TunableOp | Self::TorchError => earlier < Self::Mkl,
            _ => self.overlaps(earlier),
        }
    }
}

pub struct ParsedCall {
    pub format: LogFormat,
    pub call: LoggedCall,
    /// `None` if the format does not count.
    pub count: Option<u64>,
    pub assumed: SmallVec<[Cow<'static, str>; 4]>,
    /// Why `call` is only a part of the logged one, which then counts as not read.
    pub lacks: Option<RecordError>,
}

impl ParsedCall {
    fn new(format: LogFormat, call: LoggedCall) -> Self {
        Self { format, call, count: Some(1), assumed: SmallVec::new(), lacks: None }
    }

    fn uncounted(format: LogFormat, call: LoggedCall) -> Self {
        Self { count: None, ..Self::new(format, call) }
    }

    /// Takes each assumption with whether it was made.
    fn assume(&mut self, assumptions: impl IntoIterator<Item = (bool, &'static str)>) {
        self.assumed.extend(assumptions.into_iter().filter_map(|(made, what)| made.then_some(what.into())));
    }
}

/// What is known of a call that was not read, by which it may be found in another format.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PartialCall {
    pub format: LogFormat,
    pub sizes: Option<[usize; 3]>,
}

pub struct UnreadCall {
    pub why: RecordError,
    pub count: u64,
    pub partial: Option<PartialCall>,
}

impl From<RecordError> for UnreadCall {
    fn from(why: RecordError) -> Self {
        Self { why, count: 1, partial: None }
    }
}

pub type RecordResult = Result<ParsedCall, UnreadCall>;

/// `None` for a record that is not a GEMM call. An error says why a call could not be read.
type ParseResult = Result<Option<ParsedCall>, RecordError>;
