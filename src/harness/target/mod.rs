//! A target is one library on one device. Opening it starts a worker, loads the library, and checks its profile.

pub mod contact;
mod environment;
mod fallback;
mod identify;
mod resume;
mod unopened;

pub use unopened::Unopened;

use super::lock::lock;
use super::protocol::Open;
use super::stop::Stop;
use super::supervise::{Launch, Process, Supervisor, Timeout, Wrapper};
use crate::record::{LoadedFile, Stack, TargetRecord};
use crate::vendor::{Capabilities, Identity, OpenError, Profile, Search, Verified, version_in};
use contact::Contact;
use std::sync::Mutex;
use std::time::Duration;

pub struct Target {
    pub record: TargetRecord,
    pub capabilities: Capabilities,
    pub identity: Identity,
    launch: Launch,
    /// The worker that first loaded the library, if it has made no call.
    idle: Mutex<Option<Process>>,
}

impl Target {
    /// The first of the profile's candidates that is its library, or else why there is none.
    /// Unless the profile is `trusted` or has run on hardware, it must prove itself first.
    pub fn open(
        argument: String,
        profile: Profile,
        search: &Search,
        wrapper: Option<&Wrapper>,
        device: usize,
        trusted: bool,
        stop: &Stop,
    ) -> Result<Self, Unopened> {
        let find = profile.find.clone().unwrap_or_default();
        let json = serde_json::to_string(&profile).expect("plain data serialises");
        let files: Box<dyn Iterator<Item = _>> = match profile.has_no_file() {
            true if search.library.is_some() => {
                return Err(Unopened::absent("it is built in, and takes no --library".into()));
            }
            true => Box::new([None].into_iter()),
            _ => Box::new(search.candidates(&find).map(Some)),
        };
        let mut rejected = String::new();
        for file in files {
            let open = Open {
                profile: json.clone(),
                file,
                device,
                int_bits: profile.int_bits.unwrap_or(32),
                parent: std::process::id(),
                device_alone: false,
            };
            let unset = profile.env.clone().into_iter().filter(|(name, _)| std::env::var_os(name).is_none());
            let (env, loader_path) = (search.variables.clone(), profile.loader_path(&search.variables));
            let wrapper = wrapper.map(Wrapper::for_another_library);
            let mut launch = Launch { open, defaults: unset.collect(), env, loader_path, wrapper };
            match fallback::start(&mut launch, &profile, stop) {
                Ok((process, identity, profile)) => {
                    return Self::new(argument, profile, launch, process, identity).check_and_list_files(trusted, stop);
                }
                Err(error @ OpenError::Mistaken(_)) => {
                    rejected += &format!("{} {error}; ", launch.open.file.unwrap_or_default().display());
                }
                // The next candidate would pass in the name of the one that the user's programs get.
                Err(error) => return Err(Unopened::of(error, &profile, &launch, stop)),
            }
        }
        Err(match search.library {
            Some(_) => Unopened { is_another_kind: true, ..Unopened::absent(rejected.trim_end_matches("; ").into()) },
            None if rejected.is_empty() => Unopened::absent(format!("not found; {}", search.describe(&find))),
            None => Unopened::absent(rejected + &search.describe(&find)),
        })
    }

    fn new(argument: String, profile: Profile, launch: Launch, process: Process, identity: Identity) -> Self {
        let library = launch.open.file.clone();
        let real_name = library
            .as_ref()
            .and_then(|file| Some(file.canonicalize().ok()?.file_name()?.to_string_lossy().into_owned()));
        let mut record = TargetRecord {
            name: Stack::name_of(&profile.name, identity.device.as_ref()),
            vendor: profile.name.clone(),
            profile: argument,
            verified: profile.verified,
            unconfirmed: profile.unconfirmed.clone(),
            partly_checked: profile.partly_checked(identity.protection),
            version: identity.banner.iter().chain(&real_name).find_map(|text| version_in(text)),
            library,
            banner: identity.banner.clone(),
            kernel: identity
                .kernel
                .iter()
                .chain(&identity.variant)
                .cloned()
                .reduce(|kernel, abi| format!("{kernel}, {abi}")),
            int_bits: launch.open.int_bits,
            device: identity.device.clone(),
            checks_on_device: identity.checks_on_device,
            failed_self_test: identity.failed_self_test.clone(),
            wrapper: launch.wrapper.as_ref().map(|wrapper| wrapper.name().into()),
            variables: environment::variables(&profile, &launch.env),
            env: launch.env.clone(),
            defaults: launch.defaults.clone(),
            ..TargetRecord::default()
        };
        let profile = environment::hide_secrets(&mut record, profile);
        let exported: Vec<_> = identity.symbols.iter().map(Option::is_some).collect();
        let mut capabilities = Capabilities::new(profile, &exported, record.int_bits, identity.sets_threads);
        (capabilities.checks_on_device, capabilities.captures) = (identity.checks_on_device, identity.captures);
        Self { record, capabilities, identity, launch, idle: Mutex::new(Some(process)) }
    }

    /// Makes the calls that come before a run, and notes the files that the library has loaded.
    fn check_and_list_files(self, trusted: bool, stop: &Stop) -> Result<Self, Unopened> {
        let mut target = self;
        let (argument, profile) = (&target.record.profile, &target.capabilities.profile);
        if !trusted {
            contact::check_symbols(argument, profile, &target.identity).map_err(Unopened::broken)?;
        }
        let probes_width = profile.needs_integer_probe();
        let mut files = target
            .idle
            .get_mut()
            .ok()
            .and_then(Option::as_mut)
            .map(|process| process.loaded_files(stop))
            .unwrap_or_default();
        let is_doubted = !trusted && profile.verified != Verified::Hardware;
        if probes_width || is_doubted {
            // These calls get a worker of their own, so that they are no part of any point's past.
            let supervisor = Mutex::new(target.supervisor_with(Timeout::of_trial_calls(profile), stop));
            let contact = is_doubted.then(|| Contact::make(&target.capabilities, &supervisor, false));
            if let Some(doubt) = contact.and_then(|contact| contact.doubt(argument, profile.verified)) {
                return Err(Unopened::broken(doubt));
            }
            if probes_width && contact::has_wide_integers(&target.capabilities, &supervisor) {
                (target.record.int_bits, target.launch.open.int_bits, target.capabilities.int_bits) = (64, 64, 64);
            }
            // Some libraries load their kernels at the first call.
            files.extend(lock(&supervisor).loaded_files());
        }
        files.extend(target.record.library.iter().filter_map(|file| file.canonicalize().ok()));
        files.extend(target.identity.sources.iter().cloned());
        // A record is JSON, which cannot hold any other name.
        files.retain(|file| file.to_str().is_some());
        files.sort();
        files.dedup();
        target.record.files = files.into_iter().map(|path| LoadedFile { path, blake3: None }).collect();
        Ok(target)
    }

    /// Makes every call of a first contact, whatever the profile's standing.
    pub fn contact(&self, stop: &Stop) -> Contact {
        let supervisor = self.supervisor_with(Timeout::of_trial_calls(&self.capabilities.profile), stop);
        Contact::make(&self.capabilities, &Mutex::new(supervisor), true)
    }

    pub(super) fn wrapper(&self) -> Option<&Wrapper> {
        self.launch.wrapper.as_ref()
    }

    pub fn supervisor(&self, timeout: Option<Duration>, stop: &Stop) -> Supervisor {
        self.supervisor_with(Timeout::new(timeout, &self.capabilities.profile), stop)
    }

    fn supervisor_with(&self, timeout: Timeout, stop: &Stop) -> Supervisor {
        Supervisor::new(self.launch.clone(), lock(&self.idle).take(), timeout, stop.clone())
    }
}
