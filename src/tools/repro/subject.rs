//! The library that a program is for, and why there may be no program.

use crate::gemm::{Problem, Role};
use crate::record::TargetRecord;
use crate::vendor::{Capabilities, Identity};
use std::time::Duration;

/// The most elements, over all rounds, that a program's source may hold.
const MAX_ELEMENTS: usize = 1 << 26;

pub struct Subject<'a> {
    pub record: &'a TargetRecord,
    pub capabilities: &'a Capabilities,
    /// `None` if the library is absent, so that the profile's names for its symbols must do.
    pub loaded: Option<&'a Identity>,
    pub timeout: Option<Duration>,
    /// Why the program may not show the fault.
    pub caveat: Option<&'a str>,
}

#[derive(Debug, thiserror::Error)]
pub enum NoProgram {
    #[error("the built-in vendor has no C API")]
    CompiledIn,
    #[error("only the plugin can describe its entries, so it must load; name it with --library")]
    AbsentPlugin,
    #[error("only Python can describe the function, so it must load")]
    AbsentFunction,
    #[error("the library has no entry {0} that can make this call")]
    NoEntry(String),
    #[error("the symbol `{0}` is not a valid C identifier")]
    BadSymbol(String),
    #[error("the case is too large to spell out: it has more than {MAX_ELEMENTS} elements")]
    TooLarge,
}

/// Refuses a case whose data would not fit in a source file.
pub fn check_size(problem: &Problem, tensors: impl Iterator<Item = Role>, rounds: usize) -> Result<(), NoProgram> {
    let elements = tensors.map(|role| problem.elements(role)).fold(0, usize::saturating_add);
    if elements.saturating_mul(rounds).max(problem.products()) > MAX_ELEMENTS {
        Err(NoProgram::TooLarge)
    } else {
        Ok(())
    }
}
