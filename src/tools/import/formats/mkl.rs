//! MKL's verbose lines, which give the Fortran routine's arguments in order.

use super::error::RecordError;
use super::fields::{blas_type, count, transpose, value};
use super::{LogFormat, ParseResult, ParsedCall};
use crate::gemm::{ElementType, Math, Named, Signature, Transpose};
use crate::tools::import::call::{Batch, LoggedCall, Shape};

// What each argument is. `-` is of no use to us.
const PLAIN: &str = "transa transb m n k - a lda b ldb - c ldc";
const INTEGER: &str = "transa transb - m n k - a lda - b ldb - - c ldc -";
const STRIDED: &str = "transa transb m n k - a lda stridea b ldb strideb - c ldc stridec count";
const PACKED: &str = "transa transb m n k a lda b ldb - c ldc";
const GROUPED: &str = "transa transb m n k - - lda - ldb - - ldc groups count";

pub fn read(record: &str) -> ParseResult {
    let Some((routine, rest)) = record.trim_start_matches("MKL_VERBOSE").split_once('(') else {
        return if record.contains("GEMM") { Err(RecordError::Missing("(".into())) } else { Ok(None) };
    };
    let routine = routine.trim().to_ascii_uppercase();
    let Some((letter, mut kind)) = routine.trim_start_matches("CBLAS_").trim_end_matches("_64").split_once("GEMM")
    else {
        return Ok(None);
    };
    // GEMMT is another operation, and packing is no product.
    if kind.starts_with('T') || kind.contains("_PACK") || routine.contains(' ') {
        return Ok(None);
    }
    let three_m = kind.starts_with("3M");
    kind = kind.trim_start_matches("3M");
    // Those that name their types take the same arguments, packed or not.
    if letter.is_empty() {
        kind = kind.trim_end_matches("_COMPUTE");
    }
    let unknown = || RecordError::Function(routine.clone());
    let (signature, order) = match (blas_type(letter), kind) {
        (Some((element, compute)), _) => {
            let orders = [("", PLAIN), ("_BATCH", GROUPED), ("_BATCH_STRIDED", STRIDED), ("_COMPUTE", PACKED)];
            let (_, order) = orders.into_iter().find(|(known, _)| *known == kind).ok_or_else(unknown)?;
            (Signature::new(element, None, None, Some(compute)), order)
        }
        (None, "_S8U8S32") => (Signature::new(ElementType::I8, Some(ElementType::U8), None, None), INTEGER),
        (None, _) => {
            let inputs = kind.strip_prefix('_').and_then(|types| types.strip_suffix("F32"));
            let input = inputs.and_then(|both| both.split_at_checked(both.len() / 2)).filter(|(a, b)| a == b);
            let element = input.and_then(|(a, _)| ElementType::lookup(a)).ok_or_else(unknown)?;
            (Signature::new(element, None, Some(ElementType::F32), None), PLAIN)
        }
    };
    let arguments = arguments(
        rest.split_once(')')
            .ok_or(RecordError::Malformed("the call has no closing bracket; is the line cut short?"))?
            .0,
    );
    if arguments.len() != order.split(' ').count() {
        return Err(RecordError::Mkl(routine.clone(), "has an unexpected number of arguments"));
    }
    let get = |name: &str| order.split(' ').position(|known| known == name).map(|at| &arguments[at][..]);
    if get("m").is_some_and(|m| m[0].starts_with("0x")) {
        return Err(RecordError::Malformed("this MKL logs only the addresses of a batch's shapes"));
    }
    let of_group = |name, group: usize| get(name).and_then(|values| values.get(group).copied()).unwrap_or("");
    let number = |name, group| value(name, of_group(name, group), count);
    let shape = |group| -> Result<Shape, RecordError> {
        // A packed matrix has neither a transpose nor a leading dimension.
        let input = |trans, ld| match of_group(trans, group) {
            "P" | "p" => Ok((Transpose::N, None)),
            letter => Ok::<_, RecordError>((value(trans, letter, transpose)?, Some(number(ld, group)?))),
        };
        let ((transa, lda), (transb, ldb)) = (input("transa", "lda")?, input("transb", "ldb")?);
        Ok(Shape {
            trans: [transa, transb],
            sizes: [number("m", group)?, number("n", group)?, number("k", group)?],
            ld: [lda, ldb, Some(number("ldc", group)?)],
            count: if get("count").is_some() { number("count", group)? } else { 1 },
        })
    };
    let shown = get("m").and_then(|m| m.iter().position(|size| *size == "..."));
    let mut call = LoggedCall::new(signature, shape(0)?);
    call.align_like(["a", "b", "c"].map(|name| get(name).map(|pointer| pointer[0])));
    if order == STRIDED {
        call.batch = Batch::Strided([number("stridea", 0)?, number("strideb", 0)?, number("stridec", 0)?].map(Some));
    } else if order == GROUPED {
        call.batch = Batch::Pointers;
        for group in 1..shown.map_or_else(|| number("groups", 0), Ok)? {
            call.shapes.push(shape(group)?);
        }
        // The `_64` routines print their arrays as if of 32-bit integers, so every other value is 0.
        if call.shapes.iter().any(|shape| shape.ld == [Some(0); 3]) {
            return Err(RecordError::Mkl(routine.clone(), "misprints the shapes of its groups"));
        }
    }
    if three_m {
        call.math = Math::ThreeM;
    }
    let is_packed = call.shapes[0].ld.contains(&None);
    let mut found = ParsedCall::new(LogFormat::Mkl, call);
    found.assume([
        (true, "MKL logs neither alpha nor beta: taken as 1 and 0"),
        (order == INTEGER, "the offsets of an integer product are taken as 0"),
        (is_packed, "a packed matrix is taken as a plain one, tight and not transposed"),
    ]);
    if shown.is_some() {
        found.count = None;
        found.lacks = Some(RecordError::Mkl(routine, "shows only its first groups; they become a case with no count"));
    }
    Ok(Some(found))
}

/// Each argument's values: one, or several in braces.
fn arguments(text: &str) -> Vec<Vec<&str>> {
    let (mut arguments, mut in_braces) = (Vec::<Vec<&str>>::new(), false);
    for word in text.split(',') {
        let bare = word.trim_matches([' ', '{', '}']);
        match arguments.last_mut() {
            Some(values) if in_braces => values.push(bare),
            _ => arguments.push(vec![bare]),
        }
        in_braces = (in_braces || word.contains('{')) && !word.contains('}');
    }
    arguments
}
