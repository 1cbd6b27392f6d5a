//! Chooses one library for each card of the node, or the CPU if nothing shows that the node should have cards.

use super::{Absence, Selection, devices, for_gpus};
use crate::harness::stop::Stop;
use crate::harness::target::{Target, Unopened};
use crate::os;
use crate::vendor::{Profile, ProfileError};

/// It has FP8, which cuBLAS lacks. Elsewhere the plain library comes first, since it runs on more models.
const PREFERRED: &str = "cublaslt";

impl Selection {
    pub(super) fn for_each_card(&self, stop: &Stop) -> Result<(Vec<Target>, Vec<Absence>), ProfileError> {
        let mut profiles = for_gpus()?;
        profiles.sort_by_key(|(name, _)| name != PREFERRED);
        let (mut targets, mut absences, mut served) = (Vec::new(), Vec::new(), Vec::<&Profile>::new());
        let mut without_device = None;
        for (argument, profile) in profiles.iter().take_while(|_| !stop.is_set()) {
            if served.iter().any(|other| sees_the_same_cards(profile, other)) {
                continue;
            }
            let absence = |reason| Absence { vendor: profile.name.clone(), reason, required: true };
            match self.open(argument, profile, stop) {
                Ok(on_each) => devices::add_targets(&profile.name, on_each, &mut targets, &mut absences),
                Err(Unopened { reason, is_broken: true, .. }) => absences.push(absence(reason)),
                Err(Unopened { reason, lacks_device, .. }) => {
                    without_device = without_device.or(lacks_device.then(|| absence(reason)));
                    continue;
                }
            }
            served.push(profile);
        }
        if !served.is_empty() || stop.is_set() {
            return Ok((targets, absences));
        }
        match without_device.or_else(|| self.unserved(&profiles)) {
            Some(absence) => Ok((targets, vec![absence])),
            // It is always there, and no other library's trouble is then taken for the node's.
            None if self.search.root.is_none() => self.open_vendors(&["builtin".into()], stop),
            None => self.open_vendors(&[], stop),
        }
    }

    /// Why the CPU will not do, now that no GPU library has opened.
    fn unserved(&self, profiles: &[(String, Profile)]) -> Option<Absence> {
        let sees_a_card =
            |(_, profile): &&(String, Profile)| profile.find.as_ref().is_some_and(|find| find.sees_a_card());
        let of_a_profile = || profiles.iter().find(sees_a_card).map(|(name, _)| format!("the device file of {name}"));
        let reason = match os::gpu_evidence().or_else(of_a_profile) {
            Some(sign) => format!("{sign} shows a card, but no library can run on it"),
            None if self.vendors.is_empty() => return None,
            None => "no library can run here".into(),
        };
        Some(Absence { vendor: "gpu".into(), reason: reason + " (`gemm-cts vendors` says why)", required: true })
    }
}

fn sees_the_same_cards(one: &Profile, other: &Profile) -> bool {
    (one.runtime(), &one.runtime_prefixes) == (other.runtime(), &other.runtime_prefixes)
}
