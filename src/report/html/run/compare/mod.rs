//! The sections that set libraries side by side: who agrees with whom, who is nearest the truth, and what each has.

mod agreement;
mod errors;
mod features;
mod glance;
mod library;

pub use library::{ProbeWords, ProbedArithmetic, libraries};

use crate::report::html::page::Section;
use library::Library;

/// None, unless some run has samples, or several have levels or a probe.
pub fn sections(libraries: &[Library]) -> Vec<Section> {
    let has_more = |library: &&Library| !library.certifications.is_empty() || !library.arithmetic.is_empty();
    if libraries.iter().all(|library| library.measured().is_none()) && libraries.iter().filter(has_more).count() < 2 {
        return Vec::new();
    }
    let sections = [
        Some(glance::glance(libraries)),
        agreement::agreement(libraries),
        errors::errors(libraries),
        Some(features::arithmetic(libraries)),
        features::features(libraries),
    ];
    sections.into_iter().flatten().collect()
}

/// For the top of the page.
pub fn statements(libraries: &[Library]) -> Vec<String> {
    agreement::statement(libraries).into_iter().chain(glance::statements(libraries)).collect()
}
