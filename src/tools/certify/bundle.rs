//! A bundle's files and its manifest.

use super::Refusal;
use crate::gemm::named_enum;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The most that a bundle may hold, unpacked.
pub const MAX_BYTES: u64 = 256 << 20;
/// Parsed, JSON can take some forty times its size.
const MAX_JSON_BYTES: usize = 4 << 20;

named_enum! {
    pub enum BundleFile("file of a bundle") {
        Manifest = "manifest.json",
        Signature = "manifest.json.sig",
        Verdict = "verdict.json",
        Certificate = "certificate.html",
        Rules = "level.yaml",
        Cases = "cases.yaml",
        Profile = "profile.json",
        Probe = "probe.json",
        Waivers = "waivers.yaml",
        CrashWaivers = "crash-waivers.yaml",
        Junit = "junit.xml",
        Run = "run.jsonl",
    }
}

/// The version of the manifest, of the verdict and of the certificate's text.
#[derive(Clone, Copy, PartialEq)]
pub enum BundleFormat {
    First = 1,
    /// Waives crashes apart from points that did not run, and names the node.
    Second = 2,
}

impl BundleFormat {
    pub const LATEST: Self = Self::Second;
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    blake3: BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Bundle(pub BTreeMap<BundleFile, Vec<u8>>);

pub fn to_json(value: &impl Serialize) -> Vec<u8> {
    (serde_json::to_string_pretty(value).expect("plain data serialises") + "\n").into_bytes()
}

impl Bundle {
    pub fn get(&self, part: BundleFile) -> Result<&[u8], Refusal> {
        self.0.get(&part).map(Vec::as_slice).ok_or_else(|| Refusal::because(format!("the bundle has no {part}")))
    }

    /// Every JSON file has a version, which is checked before the rest is read.
    pub fn json<T: serde::de::DeserializeOwned>(&self, part: BundleFile, latest: u32) -> Result<T, Refusal> {
        if self.get(part)?.len() > MAX_JSON_BYTES {
            return Err(Refusal::Unreadable(format!(
                "{part} is larger than the limit of {} MiB",
                MAX_JSON_BYTES >> 20
            )));
        }
        let malformed = |error| Refusal::because(format!("{part} is malformed: {error}"));
        let value: serde_json::Value = serde_json::from_slice(self.get(part)?).map_err(malformed)?;
        if !(1..=latest).any(|version| value["version"] == version) {
            return Err(Refusal::Unreadable(format!("this gemm-cts reads a {part} of version {latest} at most")));
        }
        serde_json::from_value(value).map_err(malformed)
    }

    fn hashes(&self) -> BTreeMap<String, String> {
        let listed = self.0.iter().filter(|(part, _)| ![BundleFile::Manifest, BundleFile::Signature].contains(part));
        listed.map(|(part, bytes)| (part.to_string(), blake3::hash(bytes).to_string())).collect()
    }

    /// The level that the bundle claims. Nothing is verified here.
    pub fn level(&self) -> Option<String> {
        serde_json::from_slice::<serde_json::Value>(self.0.get(&BundleFile::Verdict)?).ok()?["level"]
            .as_str()
            .map(Into::into)
    }

    pub fn add_manifest(&mut self) {
        self.0.insert(
            BundleFile::Manifest,
            to_json(&Manifest { version: BundleFormat::LATEST as u32, blake3: self.hashes() }),
        );
    }

    pub fn check_manifest(&self) -> Result<BundleFormat, Refusal> {
        let Manifest { version, blake3: listed } = self.json(BundleFile::Manifest, BundleFormat::LATEST as u32)?;
        let found = self.hashes();
        let changed = listed.iter().filter_map(|(name, hash)| match found.get(name) {
            None => Some(format!("{name} is in the manifest, but not in the bundle")),
            Some(own) if own != hash => Some(format!("{name} has been changed: its hash is not the manifest's")),
            Some(_) => None,
        });
        let added = found.keys().filter(|name| !listed.contains_key(*name));
        Refusal::unless_none(changed.chain(added.map(|name| format!("{name} is not in the manifest"))).collect())?;
        Ok(if version == BundleFormat::First as u32 { BundleFormat::First } else { BundleFormat::Second })
    }
}
