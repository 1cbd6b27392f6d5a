//! `gemm-cts vendors`

use super::target::TargetArguments;
use super::{Exit, Failure, say};
use crate::harness::{Absence, Stop, Target};
use crate::record::Host;
use crate::tools::vendors::Examination;
use crate::{report, vendor};
use std::collections::BTreeSet;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print a file to copy and edit: a built-in profile such as cublas, or gemm_cts_plugin.h or example.c
    #[arg(long, value_name = "NAME")]
    export: Option<String>,
    /// Also test each constant and symbol of the profile, compare them with the library's header, and print the results
    #[arg(long, conflicts_with = "export")]
    report: bool,
    /// Print the full details of every vendor, as --vendor does for one
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    target: TargetArguments,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        if let Some(name) = &self.export {
            let text = match name.as_str() {
                "gemm_cts_plugin.h" => vendor::PLUGIN_HEADER,
                "example.c" => vendor::PLUGIN_EXAMPLE,
                profile => vendor::built_in_text(profile)?,
            };
            say(text.trim_end());
            return Ok(Exit::Success);
        }
        let mut selection = self.target.selection()?;
        let surveying = selection.vendors.is_empty();
        let mut frameworks = Vec::new();
        if surveying {
            // Importing one takes seconds, and some of the card's memory.
            let is_framework = |name: &String| vendor::load(name).is_ok_and(|profile| profile.framework.is_some());
            (frameworks, selection.vendors) =
                vendor::built_in_names().into_iter().map(String::from).partition(is_framework);
        }
        let (stop, mut has_mistakes) = (Stop::default(), false);
        let mut show = |examination: Examination| {
            examination.lines.into_iter().for_each(say);
            has_mistakes |= examination.has_mistakes;
        };
        if self.report {
            let Host { system, cpu, .. } = Host::this();
            say(format!("gemm-cts {} on {system}, {cpu}", env!("CARGO_PKG_VERSION")));
        }
        selection.trusts_profiles = self.report;
        let (targets, absences) = selection.resolve(&stop)?;
        if surveying && !self.verbose && !self.report {
            survey(&targets, &absences, &frameworks);
            return Ok(Exit::Success);
        }
        for target in &targets {
            say(format!(
                "{}: found\n  {}\n  {}",
                target.record.vendor,
                report::describe_target(&target.record),
                abilities(target)
            ));
            caveats(&target.capabilities.profile, target.identity.protection);
            let find = target.capabilities.profile.find.clone().unwrap_or_default();
            for other in selection.search.candidates(&find).filter(|file| Some(file) != target.record.library.as_ref())
            {
                say(format!("  another candidate: {}", other.display()));
            }
            if self.report {
                show(Examination::of_target(target, &stop));
            }
        }
        for absence in &absences {
            say(format!("{}: absent\n  {}", absence.vendor, absence.reason));
            let files = selection.vendors.iter().filter(|name| !vendor::is_built_in(name));
            let mut named = files.chain([&absence.vendor]).filter_map(|name| vendor::load(name).ok());
            if let Some(profile) = named.find(|profile| profile.name == absence.vendor) {
                caveats(&profile, profile.best_protection());
                let find = profile.find.clone().unwrap_or_default();
                // In a survey the file may be another vendor's.
                let library = selection.search.candidates(&find).next().filter(|_| self.report && !surveying);
                library.into_iter().for_each(|library| show(Examination::of_unopened(&profile, &library)));
            }
        }
        frameworks.iter().for_each(|name| say(format!("{name}: not tried\n  name it with --vendor {name}")));
        Ok(if has_mistakes || (!surveying && absences.iter().any(|absence| absence.required)) {
            Exit::Environment
        } else {
            Exit::Success
        })
    }
}

/// One line for each vendor.
fn survey(targets: &[Target], absences: &[Absence], frameworks: &[String]) {
    const LONGEST_REASON: usize = 100;
    targets.iter().for_each(|target| {
        say(format!("{}: found: {}", target.record.vendor, report::describe_target(&target.record)))
    });
    for Absence { vendor, reason, .. } in absences {
        let start: String = reason.chars().take_while(|letter| *letter != '\n').take(LONGEST_REASON).collect();
        say(format!("{vendor}: absent: {start}{}", if start.len() < reason.len() { "..." } else { "" }));
    }
    frameworks.iter().for_each(|name| say(format!("{name}: not tried, since it is slow to import")));
    say("next: `gemm-cts vendors --vendor NAME` gives the details of one, and `gemm-cts run --vendor NAME` tests it");
}

/// How far a verdict through this profile can be trusted.
fn caveats(profile: &vendor::Profile, protection: vendor::Protection) {
    say(format!("  {}", report::describe_verification(profile.verified)));
    profile.unconfirmed.iter().for_each(|fact| say(format!("  unconfirmed: {fact}")));
    profile
        .partly_checked(protection)
        .iter()
        .for_each(|(clause, why)| say(format!("  `{clause}` is only partly checked: {why}")));
}

fn abilities(target: &Target) -> String {
    let types: BTreeSet<_> = target.capabilities.signatures().map(|signature| signature.to_string()).collect();
    format!(
        "entry points: {}; types: {}",
        target.identity.symbols.iter().flatten().count(),
        types.into_iter().collect::<Vec<_>>().join(" ")
    )
}
