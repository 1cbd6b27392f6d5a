//! What a run prints before and after its trials.

use super::exposure;
use crate::analysis::exposure::Exposure;
use crate::record::{
    Card, Header, Outcome, Shortfall, SkipKind, Summary, TargetRecord, Trial, Verdict, failed_command,
};
use crate::text::{counted, path_word, share};
use crate::vendor::Verified;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

/// The library and its device, in one line.
pub fn describe_target(target: &TargetRecord) -> String {
    // A Python file has no version of its own, and the recorded one is its framework's.
    let is_python = target.library.as_ref().is_some_and(|file| file.extension().is_some_and(|ending| ending == "py"));
    let frameworks = target.banner.as_ref().filter(|_| is_python).map(|banner| format!("with {banner}"));
    let facts = [
        frameworks.or_else(|| target.version.as_ref().map(|version| format!("version {version}"))),
        target.kernel.as_ref().map(|kernel| format!("kernel {kernel}")),
        (target.int_bits == 64 && target.device.is_none()).then(|| "64-bit integers".into()),
        target.device.as_ref().map(|device| {
            format!("device {} of {}, {}, driver {}", device.ordinal, device.visible, device.model, device.driver)
        }),
        target.failed_self_test.as_ref().map(|why| format!("large points are checked on the host ({why})")),
        target.wrapper.as_ref().map(|tool| format!("under {tool}")),
        (target.verified != Verified::Hardware).then(|| describe_verification(target.verified).into()),
    ];
    let file = target.library.as_ref().map_or("built in".into(), |file| file.display().to_string());
    facts.into_iter().flatten().fold(file, |text, fact| format!("{text}, {fact}"))
}

pub fn describe_verification(verified: Verified) -> &'static str {
    match verified {
        Verified::Hardware => "profile has run on hardware",
        Verified::Library => "profile has run on the real library, but not on its hardware",
        Verified::Simulator => "profile tried only against a simulator",
        Verified::No => "unverified profile",
    }
}

/// Each target's counts, and the verdict.
pub fn closing(summary: &Summary) -> String {
    let mut text = String::new();
    for target in &summary.targets {
        let _ = write!(text, "{}: {}", target.name, summary.counts(Some(&target.name)));
        if let Some(algorithms) = summary.algorithms.get(target.name.as_str()) {
            let _ = write!(text, "; {} distinct algorithms", algorithms.len());
        }
        if let Some(count) = summary.configurations.get(target.name.as_str()) {
            let _ = write!(text, "; {} forced", counted(*count, "configuration"));
        }
        if let Some(kernels) = summary.kernels.get(target.name.as_str()) {
            let _ = write!(text, "; {} checked", counted(kernels.len() as u64, "distinct kernel"));
        }
        text.push('\n');
    }
    text.extend(exposure::statements(&Exposure::of_run(summary), false).into_iter().map(|statement| statement + "\n"));
    text + &verdict_line(summary)
}

/// The verdict, in one line.
pub fn verdict_line(summary: &Summary) -> String {
    let counts = summary.counts(None);
    let verdict = match summary.outcome() {
        Outcome::Findings if counts.findings() == 0 => {
            "FAILED: no point fails, but devices with the same stack differ".into()
        }
        Outcome::Findings => format!("FAILED at {} of {} points", counts.findings(), counts.ran()),
        Outcome::Environment if counts[SkipKind::NoResources] > 0 => {
            format!("no verdict: {} lacked resources", counted(counts[SkipKind::NoResources], "point"))
        }
        Outcome::Environment => format!("no verdict: {}", why_no_verdict(summary)),
        Outcome::Incomplete => "no verdict: the run is incomplete".into(),
        Outcome::Conforms => {
            let asides = [
                (Verdict::Warn, counted(counts[Verdict::Warn], "warning")),
                (Verdict::Known, counted(counts[Verdict::Known], "known failure")),
                (Verdict::Skip, format!("{} skipped", counts[Verdict::Skip])),
            ];
            let asides = asides.iter().filter(|(verdict, _)| counts[*verdict] > 0).map(|(_, text)| format!(", {text}"));
            let opening = match counts[Verdict::Pass] {
                0 => "no findings, but no point passed".into(),
                passed if summary.ran_out_of_time() => format!("no findings: {} passed", counted(passed, "point")),
                passed => format!("conforms: {} passed", counted(passed, "point")),
            };
            let devices = untested_devices(summary).map(|words| format!("; {words}")).unwrap_or_default();
            opening + &asides.collect::<String>() + &counts.skips_by_kind() + &devices
        }
    };
    let shard = summary.header.shard.map(|shard| format!("shard {shard}: ")).unwrap_or_default();
    let limit = summary.header.time_limit.map(|seconds| {
        let (done, planned) = (counts.total(), summary.planned());
        format!("; --for {seconds}s reached {} of the planned points ({done} of {planned})", share(done, planned))
    });
    shard + &verdict + &limit.unwrap_or_default()
}

/// What to do after a run that is recorded in this folder.
pub fn next_step(summary: &Summary, run: &Path) -> Option<String> {
    let Header { suites, failed_in, .. } = &summary.header;
    match summary.outcome() {
        Outcome::Findings => Some(format!(
            "after a change, `{}` reruns what failed; `gemm-cts report {} --out report.html` shows it all",
            failed_command(run, summary),
            path_word(run)
        )),
        Outcome::Conforms if failed_in.is_some() && summary.counts(None)[Verdict::Skip] > 0 => {
            Some("see in junit.xml why points were skipped, since a skip does not show that a failure is fixed".into())
        }
        Outcome::Conforms if failed_in.is_some() => Some("run the whole suite again, in case the change broke something else".into()),
        Outcome::Conforms if matches!(&suites[..], [only] if only.origin == "smoke") => {
            Some("smoke is only a first look; `gemm-cts run conformance` is the whole test, and `--for 5s` a quick sample of it".into())
        }
        _ => None,
    }
}

/// Such as `1 of 4 devices was tested`, if some library saw devices on which it did not run.
pub fn untested_devices(summary: &Summary) -> Option<String> {
    let began = summary.targets.iter().map(|target| (Some(target), summary.host_of(target), &target.device));
    let went_on = summary.parts.iter().map(|part| (summary.target(&part.target), &part.host, &part.device));
    let mut vendors = BTreeMap::<_, (BTreeSet<Card>, BTreeMap<&str, usize>)>::new();
    for (target, host, device) in began.chain(went_on) {
        let Some((target, device)) = target.zip(device.as_ref()) else { continue };
        let (tested, visible) = vendors.entry(&target.vendor).or_default();
        tested.insert(Card::new(host, Some(device)).stable_identity());
        let most = visible.entry(&host.name).or_default();
        *most = device.visible.max(*most);
    }
    let mut counts = vendors.values().map(|(tested, visible)| {
        (tested.len(), visible.values().fold(0_usize, |sum, count| sum.saturating_add(*count)))
    });
    let (tested, visible) = counts.find(|(tested, visible)| tested < visible)?;
    Some(format!("{tested} of {visible} devices {} tested", if tested == 1 { "was" } else { "were" }))
}

/// The first sentence of the first problem with the environment. Each problem is also printed in full.
pub(super) fn why_no_verdict(summary: &Summary) -> String {
    let problem = summary.problems.iter().find(|problem| problem.kind == Shortfall::Environment);
    let mut lines = problem.into_iter().flat_map(|problem| problem.message.lines());
    let line = lines.next().unwrap_or("no point ran");
    // A Python traceback has its exception after the frames, which are indented.
    let exception = lines.find(|line| line.starts_with(|first: char| first.is_alphabetic() || first == '_'));
    let traceback = line.strip_suffix("Traceback (most recent call last):").zip(exception);
    let line = traceback.map_or(line.into(), |(opening, exception)| format!("{opening}{exception}"));
    line.split_once(". ").map_or(&*line, |(sentence, _)| sentence).into()
}

/// The first few cards on which a trial of a merged run failed, such as `on n1, n2 and 5 more`.
pub fn where_failed(trial: &Trial, most: usize) -> String {
    let named: Vec<_> = trial.failed_on.iter().take(most).map(ToString::to_string).collect();
    let more = trial.failed_on.len() - named.len();
    format!("on {}{}", named.join(", "), if more > 0 { format!(" and {more} more") } else { String::new() })
}
