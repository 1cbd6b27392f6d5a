//! What differs between two runs, apart from their points.

use super::EnvironmentChange;
use crate::record::{Stack, Summary, TargetRecord};
use crate::text::short;
use std::collections::BTreeSet;
use std::fmt;

const BANNER: &str = "library banner";
/// The values of one fact that are spelled out, where a fleet's cards have many.
const MAX_VALUES: usize = 4;

type Facts = Vec<(String, String)>;

impl EnvironmentChange {
    /// The old and the new value in words.
    pub fn values(&self) -> [&str; 2] {
        let absent = if self.is_variable { "unset" } else { "none" };
        [&self.old, &self.new].map(|value| value.as_deref().unwrap_or(absent))
    }
}

impl fmt::Display for EnvironmentChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [old, new] = self.values();
        write!(f, "{}: {old} → {new}", self.what)
    }
}

pub fn of_runs(old: &Summary, new: &Summary) -> Vec<EnvironmentChange> {
    changes(&run_facts(old), &run_facts(new))
}

pub fn of_targets(old: &[&TargetRecord], new: &[&TargetRecord]) -> Vec<EnvironmentChange> {
    let (Some(first_old), Some(first_new)) = (old.first(), new.first()) else { return Vec::new() };
    // Two vendors have no file in common.
    let with_files = first_old.vendor == first_new.vendor;
    let facts = |targets: &[&TargetRecord]| {
        let each = targets.iter().flat_map(|target| target_facts(target, with_files));
        each.chain([("devices".into(), targets.len().to_string())]).collect::<Facts>()
    };
    let variables = |targets: &[&TargetRecord]| targets.iter().flat_map(|target| variables(target)).collect();
    let of_variables = changes(&variables(old), &variables(new));
    let mut changes = changes(&facts(old), &facts(new));
    changes.extend(of_variables.into_iter().map(|change| EnvironmentChange { is_variable: true, ..change }));
    if changes.iter().any(|change| change.what == Stack::VERSION) {
        changes.retain(|change| change.what != BANNER);
    }
    changes
}

fn known<const N: usize>(facts: [(&str, Option<String>); N]) -> Facts {
    facts.into_iter().filter_map(|(what, value)| Some((what.into(), value?))).collect()
}

fn run_facts(run: &Summary) -> Facts {
    let header = &run.header;
    // A merged run's header has only the host that merged it.
    let hosts = run.targets.iter().map(|target| run.host_of(target)).chain(run.parts.iter().map(|part| &part.host));
    let hosts = hosts.chain(header.merged.is_empty().then_some(&header.host));
    let mut facts: Facts = hosts
        .flat_map(|host| {
            known([
                ("host", Some(host.name.clone())),
                ("system", Some(host.system.clone())),
                ("processor", Some(host.cpu.clone())),
                ("cores", Some(host.cores.to_string())),
            ])
        })
        .collect();
    facts.extend(known([
        ("gemm-cts", Some(header.tool_version.clone())),
        ("data generator", Some(header.generator_version.to_string())),
        ("--seed", Some(header.seed.to_string())),
        ("--filter", header.filter.clone()),
        ("the choice of points", header.subset_flags()),
        ("--strict", Some(if header.strict { "on" } else { "off" }.into())),
        ("--timeout", header.timeout.map(|seconds| format!("{seconds} s"))),
    ]));
    facts.extend(header.suites.iter().map(|suite| (format!("suite {}", suite.name), short(&suite.digest))));
    facts
}

fn target_facts(target: &TargetRecord, with_files: bool) -> Facts {
    let device = target.device.as_ref();
    let mut facts = known(target.stack().facts());
    facts.extend(known([
        (BANNER, target.banner.clone()),
        ("library", target.library.as_ref().map(|file| file.display().to_string())),
        ("profile", Some(target.profile.clone()).filter(|profile| *profile != target.vendor)),
        ("profile's content", target.profile_digest.as_deref().filter(|_| with_files).map(short)),
        ("card", device.map(|device| device.uuid.clone())),
    ]));
    for file in target.files.iter().filter(|file| with_files && !target.stack().is_driver_file(file)) {
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        // Versions stand after `.so`, or as in `libopenblasp-r0.3.21.so`.
        let stem = name.split(['.', '-']).next().unwrap_or_default();
        let digest = file.blake3.as_deref().map_or("unreadable".into(), short);
        facts.push((format!("file {stem}"), format!("{name} ({digest})")));
    }
    facts
}

fn variables(target: &TargetRecord) -> Facts {
    let defaults = target.defaults.iter().filter(|(name, _)| !target.variables.contains_key(*name));
    target.variables.iter().chain(defaults).map(|(name, value)| (format!("variable {name}"), value.clone())).collect()
}

/// In the order of the facts. One that has several values on a side changes if the set does.
fn changes(old: &Facts, new: &Facts) -> Vec<EnvironmentChange> {
    fn values<'a>(facts: &'a Facts, what: &str) -> BTreeSet<&'a str> {
        facts.iter().filter(|fact| fact.0 == what).map(|fact| fact.1.as_str()).collect()
    }
    let join = |values: BTreeSet<&str>| {
        let shown = values.iter().copied().take(MAX_VALUES).collect::<Vec<_>>().join(", ");
        match values.len() {
            0 => None,
            1..=MAX_VALUES => Some(shown),
            count => Some(format!("{shown} and {} more", count - MAX_VALUES)),
        }
    };
    let mut seen = BTreeSet::new();
    let change = |what: &String| {
        let (old, new) = (values(old, what), values(new, what));
        (old != new).then(|| EnvironmentChange {
            what: what.clone(),
            old: join(old),
            new: join(new),
            is_variable: false,
        })
    };
    old.iter().chain(new).map(|fact| &fact.0).filter(|what| seen.insert(*what)).filter_map(change).collect()
}
