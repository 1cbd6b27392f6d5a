//! Certification: frozen levels, the bundle that a run of one leaves, and checking that bundle elsewhere.
//!
//! level + evidence → a ruling on each point → verdict → certificate

mod archive;
mod bundle;
mod certificate;
mod coverage;
mod digest;
mod evidence;
mod first_format;
mod issue;
mod level;
mod points;
mod redact;
mod signature;
mod store;
#[cfg(test)]
mod tests;
mod verdict;
mod verify;
mod waivers;

pub use bundle::{Bundle, BundleFile};
pub use coverage::WaiverCoverage;
pub use evidence::InstalledProfile;
pub use issue::issue;
pub use level::{Level, SEED};
pub use redact::Redactor;
pub use signature::{NAMESPACE, SignatureError, Signer, Trust};
pub use store::ARCHIVE;
pub use verdict::Verdict;
pub use verify::{Origin, VerifiedBundle, check_content, check_origin, check_unaltered};
pub use waivers::Waivers;

#[derive(Debug)]
pub enum Refusal {
    /// The bundle could not be checked, so nothing is known against it.
    Unreadable(String),
    /// The reasons why the bundle is not a valid certificate.
    Refused(Vec<String>),
}

impl Refusal {
    fn because(reason: impl ToString) -> Self {
        Self::Refused(vec![reason.to_string()])
    }

    fn unless_none(reasons: Vec<String>) -> Result<(), Self> {
        if reasons.is_empty() { Ok(()) } else { Err(Self::Refused(reasons)) }
    }
}
