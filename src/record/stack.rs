//! A stack: a library's build, with the driver, the model of device and the settings that it ran with.
//!
//! Two targets with the same stack should give the same bits. Only then may one resume the other's run, may their
//! cards vote on an output, and do they share a column of a report.

use super::environment::{LoadedFile, TargetRecord, first_difference};
use crate::secret::HIDDEN;
use crate::text::short;
use crate::vendor::DeviceIdentity;
use std::collections::BTreeSet;

/// The system's own libraries, which differ between nodes and multiply nothing.
const RUNTIMES: [&str; 9] =
    ["libc", "libdl", "libgcc_s", "libm", "libpthread", "libresolv", "librt", "libstdc++", "libutil"];

/// The part of a target's record that decides its results. Where its files lie, and which card it is, do not.
#[derive(Clone, Copy)]
pub struct Stack<'a>(&'a TargetRecord);

impl TargetRecord {
    pub fn stack(&self) -> Stack<'_> {
        Stack(self)
    }

    /// Says so if it sees fewer devices than the earlier one did. A card that did not open then has no
    /// target, so this is the only sign that it has since dropped off the bus.
    pub fn lost_devices(&self, earlier: &Self) -> Option<String> {
        let (now, then) = (self.device.as_ref()?.visible, earlier.device.as_ref()?.visible);
        (now < then).then(|| format!("{} saw {then} devices, and now sees {now}", earlier.vendor))
    }
}

impl<'a> Stack<'a> {
    pub const VERSION: &'static str = "library version";

    pub fn model(self) -> Option<&'a str> {
        self.0.device.as_ref().map(|device| device.model.as_str())
    }

    /// The vendor and the device's model, which stay the same while the versions change.
    pub fn name(self) -> String {
        Self::name_of(&self.0.vendor, self.0.device.as_ref())
    }

    pub fn name_of(vendor: &str, device: Option<&DeviceIdentity>) -> String {
        device.map_or(vendor.into(), |device| format!("{vendor}@{}", device.model.replace(' ', "-")))
    }

    /// All of it but hashes and variables, under the names that `diff` gives in its JSON.
    pub fn facts(self) -> [(&'static str, Option<String>); 7] {
        let (target, device) = (self.0, self.0.device.as_ref());
        [
            ("vendor", Some(target.vendor.clone())),
            ("device", device.map(|device| device.model.clone())),
            ("driver", device.map(|device| device.driver.clone())),
            ("runtime", device.map(|device| device.runtime.clone())),
            (Self::VERSION, target.version.clone()),
            ("kernel family", target.kernel.clone()),
            ("integer bits", Some(target.int_bits.to_string())),
        ]
    }

    /// The loaded files, but for the system's own: each one's name up to `.so`, with its hash.
    pub fn files(self) -> BTreeSet<(&'a str, Option<&'a str>)> {
        fn named(file: &LoadedFile) -> Option<(&str, Option<&str>)> {
            Some((file.path.file_name()?.to_str()?.split(".so").next()?, file.blake3.as_deref()))
        }
        self.0.files.iter().filter_map(named).filter(|(name, _)| !RUNTIMES.contains(name)).collect()
    }

    /// The driver's version stands for the files that are named after it. Its compiler is one, and is
    /// loaded only while its cache is cold.
    pub fn is_driver_file(self, file: &LoadedFile) -> bool {
        let name = file.path.to_string_lossy();
        self.0.device.as_ref().is_some_and(|device| name.ends_with(&format!(".so.{}", device.driver)))
    }

    /// The environment variables, without those that only choose the card and the files, and without secrets, whose
    /// values are not known.
    pub fn variables(self) -> impl Iterator<Item = (&'a String, &'a String)> {
        let chooses = |name: &str| name.ends_with("VISIBLE_DEVICES") || name == "LD_LIBRARY_PATH";
        self.0.variables.iter().filter(move |(name, value)| !chooses(name) && *value != HIDDEN)
    }

    /// The first way in which it differs from the other, in words.
    pub fn difference(self, other: Self) -> Option<String> {
        let [own, others] = [self, other].map(|stack| {
            let hashes =
                [("library file's hash", &stack.0.library_digest), ("profile's digest", &stack.0.profile_digest)];
            stack.facts().into_iter().chain(hashes.map(|(what, hash)| (what, hash.as_deref().map(short))))
        });
        first_difference(own.zip(others).map(|((what, own), (_, other))| (what, [own, other])))
            .map(|words| format!("the {words}"))
            .or_else(|| self.file_difference(other))
            .or_else(|| self.variable_difference(other))
            .or_else(|| {
                let (own, others) = self.0.choice.as_ref().zip(other.0.choice.as_ref())?;
                (own != others).then(|| "different points were chosen by kernel".into())
            })
    }

    /// Some files are loaded only at times, such as a driver's compiler when its cache is cold. So
    /// a file that only one has is no difference.
    fn file_difference(self, other: Self) -> Option<String> {
        let (own, others) = (self.files(), other.files());
        let changed = own.iter().find(|file| !others.contains(file) && others.iter().any(|other| other.0 == file.0));
        changed.map(|(name, _)| format!("the file {name} has other content"))
    }

    fn variable_difference(self, other: Self) -> Option<String> {
        let values = |name| [self, other].map(|stack| stack.0.variables.get(name).map(|value| format!("`{value}`")));
        first_difference(self.variables().chain(other.variables()).map(|(name, _)| (name.as_str(), values(name))))
    }
}

impl PartialEq for Stack<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.difference(*other).is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loading(files: &[(&str, &str)]) -> TargetRecord {
        let file = |(path, hash): &(&str, &str)| LoadedFile { path: path.into(), blake3: Some(hash.to_string()) };
        TargetRecord { files: files.iter().map(file).collect(), ..TargetRecord::default() }
    }

    #[test]
    fn only_the_librarys_own_files_tell_stacks_apart() {
        let usual = loading(&[("/a/libblas.so.3.1", "1"), ("/a/libkernels.so", "2"), ("/lib/libm.so.6", "3")]);
        let difference = |files| usual.stack().difference(loading(files).stack());
        assert_eq!(difference(&[("/b/libblas.so.3", "1"), ("/b/libjit.so", "4"), ("/lib/libm.so.6", "5")]), None);
        let patched = difference(&[("/a/libblas.so.3.1", "1"), ("/a/libkernels.so", "6")]);
        assert_eq!(patched.unwrap(), "the file libkernels has other content");
    }
}
