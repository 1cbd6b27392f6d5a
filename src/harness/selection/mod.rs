//! Turns the user's choice of vendors into targets: libraries that load, on devices that exist.

mod cards;
mod devices;
mod loading;
mod requirements;

pub use loading::Loading;

use super::stop::Stop;
use super::supervise::Wrapper;
use super::target::{Target, Unopened};
use crate::record::VersionRange;
use crate::vendor::{self, Profile, ProfileError, Search};

/// Stands for whichever GPU libraries the machine has.
const ANY_GPU: &str = "gpu";

pub struct Selection {
    /// Names, profile files or `gpu`; none for every library found.
    pub vendors: Vec<String>,
    pub search: Search,
    pub wrapper: Option<Wrapper>,
    pub device: usize,
    /// Each visible device, in place of that one.
    pub all_devices: bool,
    /// Only one library for each card, where `gpu` or no vendor is named. A node with cards then gets no CPU library.
    pub each_card_once: bool,
    pub loading: Loading,
    /// Skip the check of each profile's constants and symbols, since the caller will make its own.
    pub trusts_profiles: bool,
    /// This and the next two are the `--require-*` flags. If any is not met, there are no targets.
    pub model: Option<String>,
    pub devices: Option<usize>,
    /// Each for one vendor, or for all.
    pub versions: Vec<(Option<String>, VersionRange)>,
}

/// A vendor that cannot be tested here.
pub struct Absence {
    pub vendor: String,
    pub reason: String,
    /// It was asked for, or it is there but broken, so the run cannot pass without it.
    pub required: bool,
}

impl Selection {
    /// Reads every profile before it loads any library.
    pub fn resolve(&self, stop: &Stop) -> Result<(Vec<Target>, Vec<Absence>), ProfileError> {
        let is_open =
            self.search.library.is_none() && self.vendors.iter().all(|name| name.eq_ignore_ascii_case(ANY_GPU));
        let (mut targets, mut absences) = if self.each_card_once && is_open {
            self.for_each_card(stop)?
        } else {
            self.open_vendors(&self.vendors, stop)?
        };
        let unmet = self.unmet(&targets);
        if !unmet.is_empty() {
            targets.clear();
        }
        absences.extend(unmet);
        Ok((targets, absences))
    }

    /// A library that comes with no vendor is a CBLAS, or else a plugin.
    fn named_by_file(&self, stop: &Stop) -> Result<(Vec<Target>, Vec<Absence>), ProfileError> {
        let mut reasons = Vec::new();
        for name in ["cblas", "plugin"] {
            let (mut targets, mut absences) = (Vec::new(), Vec::new());
            match self.open(name, &vendor::load(name)?, stop) {
                Ok(on_each) => devices::add_targets(name, on_each, &mut targets, &mut absences),
                Err(unopened) if unopened.is_another_kind => {
                    reasons.push(unopened.reason);
                    continue;
                }
                Err(Unopened { reason, .. }) => absences.push(Absence { vendor: name.into(), reason, required: true }),
            }
            return Ok((targets, absences));
        }
        let own = "a function with its own signature needs a plugin; `gemm-cts vendors --export example.c` prints one";
        let reason = format!("{}\n  nor is it a plugin; for another API, name its --vendor\n  {own}", reasons[0]);
        Ok((Vec::new(), vec![Absence { vendor: "cblas".into(), reason, required: true }]))
    }

    fn open_vendors(&self, vendors: &[String], stop: &Stop) -> Result<(Vec<Target>, Vec<Absence>), ProfileError> {
        if vendors.is_empty() && self.search.library.is_some() {
            return self.named_by_file(stop);
        }
        // A request such as `gpu` stands for several profiles, and is met if any of them opens.
        let mut requests = Vec::new();
        for name in vendors {
            requests.push(match name.eq_ignore_ascii_case(ANY_GPU) {
                true => (name.as_str(), for_gpus()?),
                false => (name.as_str(), vec![(argument(name), vendor::load(name)?)]),
            });
        }
        if requests.is_empty() {
            let findable = |(_, profile): &(String, Profile)| match profile.is_compiled_in() {
                true => self.search.root.is_none(),
                _ => profile.is_sought(),
            };
            requests.push(("any vendor", built_in()?.into_iter().filter(findable).collect()));
        }

        let (mut targets, mut absences) = (Vec::<Target>::new(), Vec::new());
        for (request, profiles) in requests {
            let (mut met, mut reasons) = (false, Vec::new());
            for (argument, profile) in profiles {
                if targets.iter().any(|target| target.record.profile == argument) {
                    met = true;
                    continue;
                }
                let vendor = profile.name.clone();
                match self.open(&argument, &profile, stop) {
                    Ok(on_each) => {
                        devices::add_targets(&vendor, on_each, &mut targets, &mut absences);
                        met = true;
                    }
                    Err(Unopened { reason, is_broken, .. }) => {
                        reasons.push(Absence { vendor, reason, required: is_broken })
                    }
                }
            }
            if met {
                absences.extend(reasons);
            } else if reasons.len() == 1 {
                absences.push(Absence { required: true, ..reasons.remove(0) });
            } else {
                let each: String =
                    reasons.iter().map(|absence| format!("\n  {}: {}", absence.vendor, absence.reason)).collect();
                absences.push(Absence {
                    vendor: request.into(),
                    reason: format!("no library can run here{each}"),
                    required: true,
                });
            }
        }
        Ok((targets, absences))
    }
}

fn built_in() -> Result<Vec<(String, Profile)>, ProfileError> {
    vendor::built_in_names().into_iter().map(|name| Ok((name.to_string(), vendor::load(name)?))).collect()
}

fn for_gpus() -> Result<Vec<(String, Profile)>, ProfileError> {
    Ok(built_in()?.into_iter().filter(|(_, profile)| profile.is_on_device() && profile.is_sought()).collect())
}

/// The profile's name or absolute path, which finds it again from any folder.
fn argument(name: &str) -> String {
    match vendor::built_in_text(name) {
        Ok(_) => name.to_ascii_lowercase(),
        Err(_) => std::path::absolute(name).map_or(name.into(), |path| path.display().to_string()),
    }
}
