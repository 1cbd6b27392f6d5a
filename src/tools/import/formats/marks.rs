//! Finds where records begin in a line, so that whatever a program or a scheduler put before them is passed over.

use memchr::memmem::Finder;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RecordKind {
    Lt,
    CublasHeader,
    CublasBody,
    Mkl,
    OneDnn,
    RocblasBench,
    HipblasLtBench,
    RocblasTrace,
    Profile,
    TunableOp,
    TorchError,
    Autotune,
}

impl RecordKind {
    pub fn is_command(self) -> bool {
        matches!(self, Self::RocblasBench | Self::HipblasLtBench)
    }
}

const MARKS: [(&str, RecordKind); 16] = [
    ("[cublasLt][", RecordKind::Lt),
    ("[HIPBLASLT][", RecordKind::Lt),
    ("I! cuBLAS", RecordKind::CublasHeader),
    ("i!", RecordKind::CublasBody),
    ("MKL_VERBOSE", RecordKind::Mkl),
    ("dnn_verbose,", RecordKind::OneDnn),
    ("dnnl_verbose,", RecordKind::OneDnn),
    ("rocblas-bench", RecordKind::RocblasBench),
    ("hipblaslt-bench", RecordKind::HipblasLtBench),
    ("rocblas_", RecordKind::RocblasTrace),
    ("rocblas_function", RecordKind::Profile),
    ("function:", RecordKind::Profile),
    ("function\":", RecordKind::Profile),
    ("TunableOp_", RecordKind::TunableOp),
    ("when calling", RecordKind::TorchError),
    ("AUTOTUNE", RecordKind::Autotune),
];

pub struct RecordFinder([Finder<'static>; MARKS.len()]);

impl RecordFinder {
    pub fn new() -> Self {
        Self(MARKS.map(|(mark, _)| Finder::new(mark)))
    }

    /// In their order on the line. Writers that share a stream can leave several records on one.
    pub fn find(&self, line: &str) -> SmallVec<[(usize, RecordKind); 2]> {
        let mut found = SmallVec::<[_; 2]>::new();
        for (finder, (mark, syntax)) in self.0.iter().zip(MARKS) {
            let start = |at| start(line, at, mark, syntax);
            found.extend(finder.find_iter(line.as_bytes()).filter_map(start).map(|at| (at, syntax)));
        }
        found.sort_by_key(|(at, _)| *at);
        found.dedup();
        found
    }
}

/// Where the record begins, if the mark at `at` is one's.
fn start(line: &str, at: usize, mark: &str, syntax: RecordKind) -> Option<usize> {
    let after = &line[at + mark.len()..];
    match syntax {
        // Keys may come in any order.
        RecordKind::Profile => {
            let before = line.as_bytes()[..at].iter().enumerate().rev().take(1024);
            let brace = before.take_while(|(_, byte)| **byte != b'}').find(|(_, byte)| **byte == b'{');
            brace.map(|(brace, _)| brace).or(mark.starts_with("rocblas").then_some(at))
        }
        RecordKind::RocblasTrace => {
            let mut rest = after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').chars();
            let is_value = line[..at].trim_end_matches([' ', '"', '\'']).ends_with("function:");
            (rest.next() == Some(',') && !is_value).then_some(at)
        }
        _ => Some(at),
    }
}

/// Whether a line in which no record begins still has the arguments of a GEMM call.
pub fn looks_like_a_call(line: &str) -> bool {
    let has = |text| line.contains(text);
    (has("Adesc=[") && has("Ddesc=[") && !has("Heuristic"))
        || ((has("--transposeA ") || has("--transA ")) && has(" -k "))
        || has("transpose_mat1 ")
        || (has("GEMM") && has(",0x") && has("("))
        || (has(",exec,") && (has(",matmul,") || has(",inner_product,") || has(",gemm_api,")))
}
