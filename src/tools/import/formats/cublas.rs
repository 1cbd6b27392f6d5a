//! cuBLAS's log: a header, a line for each argument, and a trailer with the handle's math mode.

use super::error::RecordError;
use super::fields::{Fields, blas_type, compute_for, count, cuda_compute, cuda_type, transpose};
use super::{LogFormat, ParsedCall, PartialCall, RecordResult, UnreadCall, assumed};
use crate::gemm::{Compute, ElementType, Math, Signature};
use crate::tools::import::call::{Batch, LoggedCall, Shape, Tuning};
use std::collections::HashMap;

/// Far more than the arguments of any one call take.
const MAX_BODY: usize = 1 << 14;

/// Far more than the processes of one job have at a time.
const MAX_HANDLES: usize = 1 << 16;
const MIXED: &str = "the call's lines end early, or are mixed with another call's";

/// The call whose lines are being read, and what earlier calls have set.
#[derive(Default)]
pub struct Parser {
    /// The line of its header, if it is a GEMM.
    began: Option<u64>,
    /// Without `cublas`, `_v2` and `_64`. It is empty between calls.
    function: String,
    body: String,
    /// By process and handle.
    handles: HashMap<(String, String), Tuning>,
    /// The GEMM calls that were given up since the last whole one, whose lines may yet come.
    abandoned: usize,
}

fn arguments(body: &str) -> Fields<'_> {
    fn argument(line: &str) -> Option<(&str, &str)> {
        Some((line.split_once(':')?.0.trim(), line.rsplit_once("val=")?.1.trim()))
    }
    body.lines().filter_map(argument).collect()
}

/// The address in a pointer's value, whatever spaces surround it.
fn address(pointer: &str) -> &str {
    pointer.rsplit("0x").next().unwrap_or_default().trim_end_matches([')', ' '])
}

fn of_trailer<'a>(trailer: &'a str, key: &str) -> Option<&'a str> {
    trailer.split(';').find_map(|part| part.trim().strip_prefix(key)?.strip_prefix('='))
}

/// Lines that are mixed up cannot be trusted for their sizes.
fn mixed() -> UnreadCall {
    UnreadCall {
        partial: Some(PartialCall { format: LogFormat::Cublas, sizes: None }),
        ..RecordError::Malformed(MIXED).into()
    }
}

impl Parser {
    pub fn begin(&mut self, header: &str, line: u64) {
        let declaration = header.split_once("function").and_then(|(_, rest)| rest.split('(').next());
        let name = declaration.and_then(|words| words.rsplit_once("cublas")).map_or("", |(_, name)| name.trim());
        // `gemmt` and the like are other operations.
        let is_gemm = name.split_once("emm").is_some_and(|(head, tail)| {
            head.ends_with(['g', 'G']) && !tail.starts_with(|next: char| next.is_ascii_lowercase())
        });
        self.began = is_gemm.then_some(line);
        self.function.clear();
        self.function += name.trim_end_matches("_64").trim_end_matches("_v2");
        self.body.clear();
    }

    pub fn abandon(&mut self) -> Option<(u64, UnreadCall)> {
        let began = self.began.take()?;
        self.abandoned += 1;
        Some((began, mixed()))
    }

    /// Gives the call once its trailer has come.
    pub fn add(&mut self, line: &str, number: u64) -> Option<(u64, RecordResult)> {
        let line = line.strip_prefix("i!")?.trim();
        if !line.starts_with("Process=") {
            if self.body.len() < MAX_BODY {
                self.body.extend([line, "\n"]);
            }
            return None;
        }
        let (function, body) = (std::mem::take(&mut self.function), std::mem::take(&mut self.body));
        let fields = arguments(&body);
        let handle = of_trailer(line, "Handle").map(address);
        let is_mixed =
            fields.has_repeats() || fields.get(&["handle"]).map(address).zip(handle).is_some_and(|(a, b)| a != b);
        let key = (of_trailer(line, "Process").unwrap_or_default().into(), handle.unwrap_or_default().into());
        let Some(began) = self.began.take() else {
            if !is_mixed {
                self.set(key, &function, &fields);
            }
            // Only a GEMM has all of these.
            let is_headless = function.is_empty() && fields.sizes().is_some() && fields.get(&["transb"]).is_some();
            return (is_headless && self.abandoned == 0).then(|| (number, Err(mixed())));
        };
        let record = match Self::read(&function, &fields, line) {
            Ok(mut found) if !is_mixed => {
                found.call.tuning = self.handles.get(&key).copied().unwrap_or_default();
                self.abandoned = 0;
                Ok(found)
            }
            Err(why @ (RecordError::Value { .. } | RecordError::Malformed(_))) if !is_mixed => {
                let partial = fields.sizes().map(|sizes| PartialCall { format: LogFormat::Cublas, sizes: Some(sizes) });
                Err(UnreadCall { partial, ..why.into() })
            }
            _ => {
                self.abandoned += 1;
                Err(mixed())
            }
        };
        Some((began, record))
    }

    /// Follows what a call that is not a GEMM does to its handle.
    fn set(&mut self, key: (String, String), function: &str, fields: &Fields) {
        let number = |name| fields.get(&[name]).and_then(count);
        let mut tuning = self.handles.remove(&key).unwrap_or_default();
        match function {
            "SetWorkspace" => tuning.set_workspace(number("workspaceSizeInBytes")),
            "SetStream" => tuning.workspace = None,
            "SetSmCountTarget" => tuning.set_sms(number("smCountTarget")),
            "Destroy" => return,
            _ => {}
        }
        if self.handles.len() >= MAX_HANDLES {
            // They belong to processes that exited without destroying their handles.
            self.handles.clear();
        }
        if tuning != Tuning::default() && key.0.len() + key.1.len() < 64 {
            self.handles.insert(key, tuning);
        }
    }

    fn read(name: &str, fields: &Fields, trailer: &str) -> Result<ParsedCall, RecordError> {
        if name.contains("Grouped") {
            return Err(RecordError::Malformed("cuBLAS logs only the addresses of a grouped call's shapes"));
        }
        let size = |name| fields.required(&[name], count);
        let shape = Shape {
            trans: [fields.required(&["transa"], transpose)?, fields.required(&["transb"], transpose)?],
            sizes: [size("m")?, size("n")?, size("k")?],
            ld: [Some(size("lda")?), Some(size("ldb")?), Some(size("ldc")?)],
            count: if name.contains("Batched") { size("batchCount")? } else { 1 },
        };
        let mut call = LoggedCall::new(signature(name, fields)?, shape);
        if name.contains("Strided") {
            call.batch = Batch::Strided(fields.counts([&["strideA"], &["strideB"], &["strideC"]])?);
        }
        match name.contains("Batched") && !name.contains("Strided") {
            true => call.batch = Batch::Pointers,
            false => call.align_like([["A"], ["B"], ["C"]].map(|name| fields.get(&name))),
        }

        let mode = trailer.split_once("MathMode=").map_or("", |(_, mode)| mode);
        let says = |name, word| fields.get(&[name]).is_some_and(|value| value.contains(word));
        let Signature { a, c, compute, .. } = call.signature;
        let is_f32 = a.real() == ElementType::F32 && compute == Compute::F32;
        let is_emulated = mode.contains("EMULATED") || says("computeType", "EMULATED");
        match () {
            () if mode.contains("PEDANTIC") || says("computeType", "PEDANTIC") => call.math = Math::Pedantic,
            () if is_f32 && is_emulated => call.math = Math::Emulated,
            () if name.contains("3m") => call.math = Math::ThreeM,
            () if is_f32 && mode.contains("TF32") => call.allow_tf32(),
            () if is_f32 && (mode.contains("TENSOR_OP") || says("algo", "TENSOR_OP")) => call.math = Math::TensorOp,
            () if mode.contains("DISALLOW_REDUCED") && c.bits() == 16 && compute == Compute::F32 => {
                call.math = Math::FullReduction;
            }
            () => {}
        }
        let mut found = ParsedCall::new(LogFormat::Cublas, call);
        found.assume([
            (true, "cuBLAS logs neither alpha nor beta: taken as 1 and 0"),
            (!mode.contains("_MATH"), "the math mode is not logged, or is cut off: taken as the default"),
            (is_emulated && a.real() == ElementType::F64, assumed::EMULATED_F64),
            (says("algo", "ALGO"), "the algorithm that a call of cublasGemmEx asks for is left to the library"),
        ]);
        Ok(found)
    }
}

fn signature(function: &str, fields: &Fields) -> Result<Signature, RecordError> {
    let lettered = function.split_once("gemm").and_then(|(letter, _)| blas_type(letter));
    if let (Some((element, compute)), false) = (lettered, function.ends_with("Ex")) {
        return Ok(Signature::new(element, None, None, Some(compute)));
    }
    let element = |name| fields.required(&[name], cuda_type);
    let (a, b, c) = (element("Atype")?, element("Btype")?, element("Ctype")?);
    let compute = match lettered {
        Some((_, compute)) => compute,
        None => fields.required(&["computeType"], cuda_compute)?,
    };
    Ok(Signature { a, b, c, compute: compute_for(a, compute) })
}
