//! What ran, and on what: a run's header and a target's record.

use super::parts::{Text, bounded, counted, facts, some_of};
use crate::record::{Agreement, Header, Host, Summary, TargetRecord};
use crate::report::describe_verification;
use crate::text::short;
use crate::vendor::Verified;
use maud::{Markup, html};
use std::collections::{BTreeMap, BTreeSet};

const MAX_FILES: usize = 24;

pub fn run_facts(header: &Header) -> Markup {
    let suites: Vec<_> = header.suites.iter().map(|suite| &suite.name).collect();
    let host = &header.host;
    facts([
        ("Started", Some(header.started.strftime("%Y-%m-%d %H:%M:%S UTC").to_string())),
        ("Merged from", Some(some_of(&header.merged, 8))),
        (if header.merged.is_empty() { "Host" } else { "Merged on" }, Some(format!("{}, {}", host.name, host.system))),
        ("Processor", header.merged.is_empty().then(|| processor(host))),
        ("Suites", Some(some_of(&suites, 24))),
        ("Filter", header.filter.clone()),
        ("Narrowed by", header.subset_flags()),
        ("Strict", header.strict.then(|| "a broken “should” fails".into())),
        ("Data", Some(format!("seed {}, generator {}", header.seed, header.generator_version))),
        ("Plan", Some(header.plan.clone())),
        ("gemm-cts", Some(header.tool_version.clone())),
    ])
}

fn processor(host: &Host) -> String {
    format!("{}, {}", host.cpu, counted(host.cores as u64, "core"))
}

/// In what way the run is narrower than its suites, and where its devices disagree.
pub fn scope(summary: &Summary) -> Vec<String> {
    let Header { filter, shard, .. } = &summary.header;
    let filter = filter.iter().filter(|filter| !filter.is_empty());
    let mut disputes: Vec<_> = summary.comparisons.iter().filter(|found| found.kind != Agreement::Agree).collect();
    disputes.sort_by_key(|found| !found.fails);
    (filter.map(|filter| format!("Only points whose id holds “{filter}” were run.")))
        .chain(summary.header.subset_flags().map(|flags| format!("Only the points of {flags} were run.")))
        .chain(shard.map(|shard| format!("This is shard {shard}; `gemm-cts merge` joins it with the others.")))
        .chain(disputes.iter().map(|found| format!("{}: {}.", found.label, found.message)))
        .collect()
}

pub fn target_facts(target: &TargetRecord) -> Markup {
    let device = target.device.as_ref();
    let variables: Vec<_> =
        target.defaults.iter().chain(&target.variables).map(|(name, value)| format!("{name}={value}")).collect();
    html! {
        (facts([
            ("Library", Some(target.library.as_ref().map_or("built in".into(), |file| file.display().to_string()))),
            ("Says it is", target.banner.clone()),
            ("Kernel", target.kernel.clone()),
            ("Processor", target.host.as_ref().map(processor)),
            ("Integers", Some(format!("{} bits", target.int_bits))),
            ("Device", device.map(|device| format!("{} ({})", device.model, device.architecture))),
            ("Driver", device.map(|it| format!("{}, {}", it.driver, it.runtime))),
            ("Variables", Some(variables.join("\n"))),
            ("Profile", Some(format!("{} ({})", target.profile, describe_verification(target.verified)))),
        ]))
        (facts(target.unconfirmed.iter().map(|fact| ("Unconfirmed", Some(fact.clone())))))
        (facts(target.partly_checked.iter().map(|(clause, why)| ("Partly checked", Some(format!("{clause}: {why}"))))))
        @if !target.files.is_empty() {
            dt { "Files" }
            dd { (bounded(&target.files, MAX_FILES, "file", |files| html! {
                @for file in files {
                    @let digest = short(file.blake3.as_deref().unwrap_or("unreadable"));
                    div { code { span.muted { (Text(&digest)) } " " (Text(&file.path.to_string_lossy())) } }
                }
            })) }
        }
    }
}

/// The version, and the driver's or the kernel family.
pub fn stack(target: &TargetRecord) -> String {
    let driver = target.device.as_ref().map(|device| format!("driver {}", device.driver));
    [target.version.clone(), driver, target.kernel.clone()].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// What limits the trust that these targets' results deserve, said once for each vendor.
pub fn caveats<'a>(targets: impl Iterator<Item = &'a TargetRecord>) -> Vec<String> {
    let mut by_vendor = BTreeMap::<_, BTreeSet<String>>::new();
    for target in targets {
        let notes = by_vendor.entry(&target.vendor).or_default();
        if target.verified != Verified::Hardware {
            notes.insert(describe_verification(target.verified).into());
        }
        if !target.unconfirmed.is_empty() {
            notes.insert(counted(target.unconfirmed.len() as u64, "unconfirmed fact") + " in the profile");
        }
        if !target.partly_checked.is_empty() {
            let clauses: Vec<_> = target.partly_checked.keys().map(ToString::to_string).collect();
            notes.insert(format!("only partly checked: {}", clauses.join(", ")));
        }
    }
    let noted = by_vendor.into_iter().filter(|(_, notes)| !notes.is_empty());
    noted.map(|(vendor, notes)| format!("{vendor}: {}.", Vec::from_iter(notes).join("; "))).collect()
}
