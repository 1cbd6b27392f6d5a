//! What a bundle's files say was observed. The verdict follows from this and the level alone.

use super::Refusal;
use super::bundle::{Bundle, BundleFile, BundleFormat};
use super::waivers::Waivers;
use crate::gemm::Named;
use crate::harness::Target;
use crate::record::{self, Expectations, Line, PointRecord, Summary, TargetRecord};
use crate::tools::probe::{self, Probe};
use crate::vendor::{Capabilities, Profile};
use serde::{Deserialize, Serialize};

/// Of `profile.json`.
const PROFILE_VERSION: u32 = 1;
/// Every point is kept in memory.
const MAX_LINES: usize = 500_000;

/// `profile.json`: the profile with all that it inherits, and what the library has of it.
#[derive(Serialize, Deserialize)]
pub struct InstalledProfile {
    version: u32,
    profile: Profile,
    /// The symbol found for each of the profile's entries.
    symbols: Vec<Option<String>>,
}

impl InstalledProfile {
    pub fn of(target: &Target) -> Self {
        // These may name the lab's folders or its licence keys. The record has the variables that were set.
        let profile = Profile { find: None, env: Default::default(), ..target.capabilities.profile.clone() };
        Self { version: PROFILE_VERSION, profile, symbols: target.identity.symbols.clone() }
    }
}

pub struct Evidence {
    /// Every line of the run but the points.
    pub run: Summary,
    pub points: Vec<PointRecord>,
    pub target: TargetRecord,
    pub capabilities: Capabilities,
    pub probe: Probe,
    pub waivers: Waivers<Expectations>,
}

impl Evidence {
    pub fn read(bundle: &Bundle, format: BundleFormat) -> Result<Self, Refusal> {
        let (run, points) = read_run(bundle.get(BundleFile::Run)?)?;
        let [target] = &run.targets[..] else {
            return Err(Refusal::because(format!(
                "the run has {} targets, and a bundle is for one",
                run.targets.len()
            )));
        };
        let InstalledProfile { profile, symbols, .. } = bundle.json(BundleFile::Profile, PROFILE_VERSION)?;
        if (&profile.name, profile.verified, profile.entries.len()) != (&target.vendor, target.verified, symbols.len())
        {
            return Err(Refusal::because(format!("{} is not the profile of the run's target", BundleFile::Profile)));
        }
        let exported: Vec<_> = symbols.iter().map(Option::is_some).collect();

        let day = jiff::tz::Offset::UTC.to_datetime(run.header.started).date();
        Ok(Self {
            capabilities: Capabilities::new(profile, &exported, target.int_bits, false),
            probe: bundle.json(BundleFile::Probe, probe::FORMAT_VERSION)?,
            waivers: Waivers::read(bundle, format, target, day)?,
            target: target.clone(),
            run,
            points,
        })
    }
}

/// The reader of runs takes a file, so this makes a private one.
fn read_run(bytes: &[u8]) -> Result<(Summary, Vec<PointRecord>), Refusal> {
    if memchr::memchr_iter(b'\n', bytes).count() > MAX_LINES {
        return Err(Refusal::Unreadable(format!("{} has more than {MAX_LINES} lines, the limit", BundleFile::Run)));
    }
    let copy = tempfile::tempdir()
        .and_then(|folder| std::fs::write(folder.path().join(BundleFile::Run.name()), bytes).map(|()| folder));
    let folder = copy.map_err(|error| Refusal::Unreadable(format!("cannot write a temporary file: {error}")))?;
    let (mut run, mut points) = (Summary::default(), Vec::new());
    let read = record::read_as_stored(folder.path(), |line, _| match line {
        Line::Point(point) => points.push(*point),
        other => run.add(other),
    });
    let temporary = format!("{}/", folder.path().display());
    read.map_err(|error| Refusal::because(error.to_string().replace(&temporary, "")))?;
    Ok((run, points))
}
