//! Tables of shapes, with a header that names the columns M, N and K.

use super::amd_arguments;
use super::error::RecordError;
use super::fields::{Fields, compute_for, factor, torch_type, transpose};
use super::{LogFormat, ParsedCall, RecordResult, UnreadCall, assumed};
use crate::gemm::{Block, Blocks, ElementType, Epilogue, Layout, Signature, Transpose};
use crate::tools::import::call::{Batch, FiniteScalar, LoggedCall, Shape};

/// Each column that is read, with its other names. Letter case, spaces and `_` do not matter.
#[rustfmt::skip]
const COLUMNS: [&str; 22] = [
    "m", "n", "k", "lda", "ldb", "ldc", "stridea", "strideb", "stridec", "alpha", "beta",
    "transa transposea", "transb transposeb",
    "batch b batchcount batchsize",
    "calls count callcount",
    "dtype type datatype precision indtype inputdtype atype dtypea",
    "btype dtypeb qdtypew",
    "outdtype outputdtype outtype dtypeout ctype",
    "computetype",
    "bias biasvector hasbias",
    "scaleab",
    "bpreshuffle",
];

pub struct Table {
    delimiter: u8,
    names: Vec<String>,
    /// The note on the columns that are not read.
    ignored: Option<String>,
}

fn cells(line: &str, delimiter: u8) -> Vec<String> {
    if delimiter == b' ' {
        return line.split_whitespace().map(Into::into).collect();
    }
    let mut reader = csv::ReaderBuilder::new();
    reader.has_headers(false).delimiter(delimiter).trim(csv::Trim::All).buffer_capacity(line.len() + 1);
    let row = reader.from_reader(line.as_bytes()).into_records().next().and_then(Result::ok).unwrap_or_default();
    row.iter().map(|cell| cell.trim_matches(['"', '\'']).into()).collect()
}

impl Table {
    /// `None` unless the line is a header.
    pub fn begin(line: &str) -> Option<Self> {
        let has = |name: &str| line.split(|c: char| !c.is_alphanumeric()).any(|word| word.eq_ignore_ascii_case(name));
        if !["k", "n", "m"].into_iter().all(has) {
            return None;
        }
        b",;\t| ".iter().find_map(|&delimiter| {
            let (mut names, mut ignored) = (Vec::<String>::new(), Vec::new());
            for title in cells(line.trim_start_matches('#'), delimiter) {
                let bare = title.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
                if title.contains('=') || bare.parse::<u64>().is_ok() {
                    return None;
                }
                let known = COLUMNS.iter().find(|names| names.split(' ').any(|name| name == bare));
                let name =
                    known.and_then(|names| names.split(' ').next()).filter(|name| !names.iter().any(|it| it == name));
                names.push(name.unwrap_or_default().into());
                ignored.extend((name.is_none() && !bare.is_empty()).then_some(title));
            }
            let ignored = (!ignored.is_empty()).then(|| format!("these columns are left out: {}", ignored.join(", ")));
            let has_sizes = ["m", "n", "k"].iter().all(|size| names.iter().any(|name| name == size));
            has_sizes.then_some(Self { delimiter, names, ignored })
        })
    }

    /// `None` for a line that is no row of shapes, such as a rule, a comment or a total.
    pub fn row(&self, line: &str) -> Option<RecordResult> {
        let cells = cells(line, self.delimiter);
        let named = self.names.iter().zip(&cells).filter(|(_, cell)| !cell.is_empty());
        let fields: Fields = named.map(|(name, cell)| (&**name, &**cell)).collect();
        let numbers = fields.all(&["m", "n", "k"]).filter(|cell| {
            cell.starts_with(|c: char| c.is_ascii_digit() || c == '-') && cell.contains(|c: char| c.is_ascii_digit())
        });
        // A spreadsheet's errors, such as `#REF!`, begin like comments.
        let is_comment = line.trim_start().strip_prefix('#').is_some_and(|rest| !rest.starts_with(char::is_uppercase));
        if numbers.count() < 2 || is_comment {
            return None;
        }
        let is_shifted = match self.delimiter {
            b' ' => cells.len() != self.names.len(),
            _ => cells.iter().skip(self.names.len()).any(|cell| !cell.is_empty()),
        };
        let found = match is_shifted {
            true => Err(RecordError::Malformed("the row does not have one cell for each column")),
            false => self.call(&fields),
        };
        let count = fields.get(&["calls"]).and_then(number).unwrap_or(1) as u64;
        Some(found.map_err(|why| UnreadCall { count, ..why.into() }))
    }

    fn call(&self, fields: &Fields) -> Result<ParsedCall, RecordError> {
        let has_column = |name: &str| self.names.iter().any(|known| known == name);
        let is_blas = has_column("transa") || has_column("transb");
        let a = match has_column("dtype") {
            true => fields.required(&["dtype"], element)?,
            false if is_blas => ElementType::F32,
            false => ElementType::Bf16,
        };
        let compute = fields.optional(&["computetype"], amd_arguments::compute)?.map(|it| compute_for(a, it));
        let signature =
            Signature::new(a, fields.optional(&["btype"], element)?, fields.optional(&["outdtype"], element)?, compute);
        let size = |name| fields.required(&[name], number);
        let optional = |name| fields.optional(&[name], number);
        let trans = |name| fields.required(&[name], |text| transpose(text).or(switch(text).map(transposed)));
        let shape = Shape {
            trans: if is_blas { [trans("transa")?, trans("transb")?] } else { [Transpose::N, Transpose::T] },
            sizes: [size("m")?, size("n")?, size("k")?],
            ld: [optional("lda")?, optional("ldb")?, optional("ldc")?],
            count: optional("batch")?.unwrap_or(1),
        };
        let mut call = LoggedCall::new(signature, shape);
        call.layouts = [if is_blas { Layout::Col } else { Layout::Row }; 3];
        call.batch = Batch::Strided([optional("stridea")?, optional("strideb")?, optional("stridec")?]);
        let (alpha, beta) = (fields.optional(&["alpha"], scalar)?, fields.optional(&["beta"], scalar)?);
        call.set_scalars(alpha, beta);
        let is_on = |name| fields.optional(&[name], switch).map(|switch| switch == Some(true));
        call.epilogue = if is_on("bias")? { Epilogue::Bias } else { Epilogue::None };
        if is_on("scaleab")? {
            call.blocks = Blocks::both(Block::TENSOR);
        }
        let mut found = ParsedCall::new(LogFormat::Table, call);
        found.count = optional("calls")?.map(|calls| calls as u64);
        found.assume([
            (is_blas, "a table with transposes is taken as column-major, like BLAS"),
            (!is_blas, "a table without transposes is taken as linear layers: y[M,N] = x[M,K] w[N,K]^T, row-major"),
            (is_blas && !has_column("dtype"), "the table has no `dtype` column: taken as f32"),
            (!is_blas && !has_column("dtype"), "the table has no `dtype` column: taken as bf16"),
            (alpha.is_none() || beta.is_none(), "the table lacks alpha or beta: taken as 1 and 0"),
            (is_on("scaleab")?, assumed::SCALES),
            (is_on("bpreshuffle")?, "shuffled weights are taken as plain ones"),
        ]);
        found.assumed.extend(self.ignored.clone().map(Into::into));
        Ok(found)
    }
}

fn element(text: &str) -> Option<ElementType> {
    torch_type(text).or_else(|| amd_arguments::element(text))
}

fn transposed(is_on: bool) -> Transpose {
    if is_on { Transpose::T } else { Transpose::N }
}

fn switch(text: &str) -> Option<bool> {
    match &*text.to_ascii_lowercase() {
        "true" | "yes" | "y" | "1" => Some(true),
        "false" | "no" | "n" | "0" | "none" => Some(false),
        _ => None,
    }
}

/// A whole number as a spreadsheet saves it: `4096`, `4096.0` or `4,096`. `4.000` could be two numbers.
fn number(text: &str) -> Option<usize> {
    let whole = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros)).unwrap_or(text);
    let mut groups = whole.split([',', ' ', '\'', '_']);
    groups
        .next()
        .filter(|_| groups.clone().all(|group| group.len() == 3))
        .map(|first| [first].into_iter().chain(groups).collect::<String>())?
        .parse()
        .ok()
}

fn scalar(text: &str) -> Option<FiniteScalar> {
    factor(text, None)
}
