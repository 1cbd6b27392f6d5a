//! The verdict of a run that `certify` made. A level asks more than that no point fails, and may waive some that do.

use super::totals::RunTotals;
use crate::report::html::page::Banner;
use crate::report::html::parts::Tone;

/// What checking a bundle's content gave.
pub enum Certification {
    Earned {
        level: String,
        waivers: Vec<String>,
    },
    Refused {
        /// The one that it is for, if that can be read.
        level: Option<String>,
        objections: Vec<String>,
    },
    /// The bundle could not be checked, for this reason.
    Unknown(String),
}

impl Certification {
    fn notes(&self) -> Vec<String> {
        match self {
            Self::Earned { level, waivers } => {
                let earned = format!("The records earn {level}. Only `gemm-cts verify` checks who signed them.");
                [earned].into_iter().chain(waivers.iter().cloned()).collect()
            }
            Self::Refused { objections, .. } => objections.clone(),
            Self::Unknown(why) => vec![why.clone()],
        }
    }
}

/// Puts the certifications, one for each run that has one, before what the points alone say.
pub fn overrule(mut banner: Banner, runs: &[RunTotals], certifications: &[Option<Certification>]) -> Banner {
    let certified = || runs.iter().zip(certifications).filter_map(|(run, own)| Some((run, own.as_ref()?)));
    let has = |test: fn(&Certification) -> bool| certified().any(|(_, own)| test(own));
    (banner.tone, banner.headline) = match certifications {
        _ if has(|own| matches!(own, Certification::Refused { .. })) => (Tone::Bad, "Not certified".into()),
        _ if has(|own| matches!(own, Certification::Unknown(_))) && banner.tone != Tone::Bad => {
            (Tone::Unknown, "No verdict: the bundle cannot be checked".into())
        }
        [Some(Certification::Earned { level, waivers })] => match waivers.is_empty() {
            true => (Tone::Good, format!("Certified: {level}")),
            false => (Tone::Caution, format!("Certified: {level}, with waivers")),
        },
        _ => (banner.tone, banner.headline),
    };
    let notes = certified().flat_map(|(run, own)| own.notes().into_iter().map(move |note| run.prefix(runs) + &note));
    let notes: Vec<_> = notes.collect();
    banner.caveats.retain(|caveat| !notes.contains(caveat));
    banner.caveats.splice(..0, notes);
    banner
}
