//! The messages that describe what went wrong in a call.

use crate::gemm::{Batching, Clause, Layout, Operand, Problem};
use crate::harness::supervise::Death;
use crate::oracle::{Comparison, Sample, StrayWrites, WrongAmax};
use crate::os::Access;
use crate::record::Breach;
use crate::vendor::CallError;
use std::fmt::Write;

pub fn refused(error: &CallError) -> String {
    format!("the library refused a valid call: {error}")
}

/// The breach as it is once poison in this place has been found to cause it.
pub fn depends_on(source: &str, clause: Clause, breach: &Breach) -> Breach {
    Breach { clause, message: format!("the result depends on {source}: {}", breach.message) }
}

pub fn depends_on_inputs(breach: &Breach) -> Breach {
    depends_on("A and B, though alpha is 0", Clause::AlphaZero, breach)
}

pub fn depends_on_batch(problem: &Problem, lines: u32, differing: usize) -> Breach {
    let stored = problem.stored(&problem.groups[0], Operand::C);
    let what = if problem.layouts[Operand::C] == Layout::Row { "rows" } else { "columns" };
    let message = format!(
        "{differing} of the {} elements in the first {lines} of {} {what} have other bits when those are computed alone",
        lines as usize * stored.length,
        stored.lines
    );
    Breach { clause: Clause::BatchInvariant, message }
}

pub fn died(death: &Death, problem: &Problem, is_empty: bool) -> Breach {
    let Death::Signal { access: Some(Access { role, write, offset, extent }), .. } = *death else {
        return Breach { clause: Clause::Completes, message: format!("the library {death}") };
    };
    let place = match offset {
        ..0 => format!("{} bytes before the start of {role}", -offset),
        _ if offset as u64 >= extent => format!("past the end of {role}, at byte {offset} of {extent}"),
        // A mapped element can always be read, unless it is a device's.
        _ if !write => format!(
            "{role} from the host, though it is device memory, at element {}",
            problem.element(role).index_at(offset)
        ),
        _ => format!("to read-only memory in {role}, at element {}", problem.element(role).index_at(offset)),
    };
    let (verb, clause) = if write { ("wrote", Clause::Writes) } else { ("read", Clause::Reads) };
    Breach {
        clause: if is_empty { Clause::Empty } else { clause },
        message: format!("the library {verb} {place} (SIGSEGV)"),
    }
}

pub fn wrote_outside(StrayWrites { count, first }: StrayWrites, is_empty: bool) -> Breach {
    let message =
        format!("the library changed {count} values outside the output, the first at element {first} from its base");
    Breach { clause: if is_empty { Clause::Empty } else { Clause::Writes }, message }
}

pub fn unlocated() -> Breach {
    let message = "the output's checksum is wrong, and it could not be copied to the host to find the wrong elements";
    Breach { clause: Clause::Exact, message: message.into() }
}

pub fn wrong_values(comparison: &Comparison, problem: &Problem) -> String {
    let batched = problem.batching != Batching::Single;
    let mut text = format!("{} of {} elements wrong", comparison.wrong, comparison.checked);
    if comparison.untouched > 0 {
        let _ = write!(text, " ({} never written)", comparison.untouched);
    }
    let names = [("matrix", "matrices"), ("row", "rows"), ("column", "columns")];
    for ((one, many), (first, last)) in
        names.into_iter().zip(comparison.extent.unwrap_or_default()).skip(usize::from(!batched))
    {
        let _ = if first == last { write!(text, ", {one} {first}") } else { write!(text, ", {many} {first}..{last}") };
    }
    for (index, Sample { matrix, row, column, got, expected, tolerance, .. }) in comparison.samples.iter().enumerate() {
        let _ = write!(text, "{} ", if index == 0 { ":" } else { ";" });
        let _ = if batched { write!(text, "[{matrix}]") } else { Ok(()) };
        let _ = write!(text, "[{row},{column}] got {got}, expected {expected}");
        let _ = if *tolerance > 0.0 && expected.is_finite() { write!(text, " within {tolerance:.2e}") } else { Ok(()) };
    }
    text
}

pub fn wrong_amax(WrongAmax { got, expected: [least, greatest], clause }: WrongAmax) -> Breach {
    let expected = if least == greatest { least.to_string() } else { format!("{least} to {greatest}") };
    Breach { clause, message: format!("amax is {got}, expected {expected}") }
}
