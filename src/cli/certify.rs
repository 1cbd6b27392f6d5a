//! `gemm-cts certify`

use super::flags::{TimeoutFlag, read_expectations};
use super::folder::{new_folder, unwritable};
use super::probe::halted;
use super::target::TargetArguments;
use super::values::name;
use super::{Exit, Failure, say, stop_on_signals, target_line};
use crate::gemm::Named;
use crate::harness::{self, RunOptions, Stop, Target};
use crate::record::{Encoding, Expectation, Host, Outcome, RunWriter, SkipKind, Summary, run_file};
use crate::suite;
use crate::text::{counted, path_word, shell_word};
use crate::tools::certify::{
    self, ARCHIVE, BundleFile, InstalledProfile, Level, NAMESPACE, Redactor, Refusal, SEED, Signer, Verdict,
    WaiverCoverage, Waivers,
};
use crate::tools::probe;
use std::path::{Path, PathBuf};

const EXIT_CODES: &str = "\
Exit codes:
  0  certified
  1  not certified; the bundle holds the evidence
  2  bad usage, a key that cannot sign, several targets, or an --out that is in use
  3  the library or device is absent, or the host lacked resources
  4  interrupted, or the bundle could not be written or signed";

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// The levels to certify, such as `single`, or one version of a level, such as `single-1`. With several, each gets
    /// its own folder inside --out
    #[arg(value_name = "LEVEL", required_unless_present = "list")]
    levels: Vec<String>,
    /// List the levels, and run nothing
    #[arg(long, exclusive = true)]
    list: bool,
    /// The folder for the bundle [default: a new one under results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Sign the bundle's manifest with this SSH key
    #[arg(long, value_name = "KEY")]
    sign: Option<PathBuf>,
    /// Waive the wrong results, and the points that cannot run, that this file lists, where the level allows it.
    /// `gemm-cts expect` drafts such a file from the folder of a failed certification
    #[arg(long, value_name = "FILE")]
    waivers: Vec<PathBuf>,
    /// Like --waivers, but an entry for the clause `completes` waives calls that crash, hang or return an error
    #[arg(long, value_name = "FILE")]
    crash_waivers: Vec<PathBuf>,
    /// The name to give this machine in the bundle [default: none; the hostname is left out]
    #[arg(long, value_name = "NAME", value_parser = name)]
    node: Option<String>,
    /// Stop soon after the first failure
    #[arg(long, conflicts_with_all = ["waivers", "crash_waivers"])]
    fail_fast: bool,
    #[command(flatten)]
    timeout: TimeoutFlag,
    #[command(flatten)]
    target: TargetArguments,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        if self.levels.is_empty() {
            Level::all().iter().for_each(|level| say(describe(level)));
            return Ok(Exit::Success);
        }
        let bad_input = |message| Exit::BadInput.because(message);
        let mut levels = Vec::<Level>::new();
        for name in &self.levels {
            let level = Level::find(name).map_err(|unknown| Exit::BadInput.because(unknown))?;
            levels.extend((!levels.iter().any(|other| other.name == level.name)).then_some(level));
        }
        let signer =
            self.sign.as_deref().map(Signer::open).transpose().map_err(|error| bad_input(error.to_string()))?;
        let waivers = Waivers { general: read_waivers(&self.waivers)?, crashes: read_waivers(&self.crash_waivers)? };
        let out = self.out.clone().unwrap_or_else(new_folder);
        let folder_of = |level: &Level| if self.levels.len() > 1 { out.join(level.name) } else { out.clone() };
        for folder in levels.iter().map(folder_of) {
            let mut names = BundleFile::ALL.iter().map(|part| part.name()).chain([ARCHIVE]);
            let taken = names.find(|name| folder.join(name).symlink_metadata().is_ok());
            if let Some(name) = taken.or_else(|| (folder.is_dir() && run_file(&folder).exists()).then_some("run")) {
                return Err(bad_input(format!("{} holds a {name} already; name a new folder", folder.display())));
            }
        }
        let (stop, mut exits) = (stop_on_signals(), Vec::new());
        for level in &levels {
            exits.push(self.certify(level, &folder_of(level), signer.as_ref(), waivers.clone(), &stop)?);
            if stop.is_set() && exits.len() < levels.len() {
                exits.push(Exit::Incomplete);
                break;
            }
        }
        if levels.len() > 1 {
            let outcome = |(level, exit): (&Level, &Exit)| {
                format!("{}: {}", level.name, if *exit == Exit::Success { "certified" } else { "NOT certified" })
            };
            say(listed("levels:", &levels.iter().zip(&exits).map(outcome).collect::<Vec<_>>()));
        }
        // Findings rank first, as in a run.
        Ok(exits
            .into_iter()
            .filter(|exit| *exit != Exit::Success)
            .min_by_key(|exit| *exit as u8)
            .unwrap_or(Exit::Success))
    }

    fn certify(
        &self,
        level: &Level,
        folder: &Path,
        signer: Option<&Signer>,
        waivers: Waivers,
        stop: &Stop,
    ) -> Result<Exit, Failure> {
        let target = only_target(self.target.clone().require(stop)?)?;
        say(target_line(&target));

        let probe = probe::probe(&target, &level.rules.types, self.timeout.limit, stop);
        let (probe, installed) =
            (probe.map_err(|halt| halted(&target.record.name, halt))?, InstalledProfile::of(&target));
        let writer = RunWriter::create(folder, Encoding::Plain).map_err(|error| unwritable(folder, &error))?;
        // The printed commands rerun a point from the bundle's copy of the cases.
        let cases = folder.join(BundleFile::Cases.name());
        let origin = std::path::absolute(&cases).unwrap_or(cases).display().to_string();
        let (fail_fast, timeout) = (self.fail_fast, self.timeout.limit);
        let options = RunOptions { seed: SEED, strict: true, fail_fast, timeout, ..RunOptions::default() };
        let redactor = Redactor::new(&target.record, folder, &Host::this().name, self.node.as_deref());
        let summary =
            harness::run(&[suite::Suite { origin, ..level.suite() }], vec![target], &[], &options, writer, stop);

        let (mut bundle, verdict, coverage) =
            certify::issue(level, &installed, &probe, waivers, &redactor, folder).map_err(unfinished)?;
        let signature = signer.map(|signer| signer.sign(&bundle.0[&BundleFile::Manifest]));
        bundle.0.extend(signature.iter().flatten().map(|signature| (BundleFile::Signature, signature.clone())));
        bundle.write(folder, level.name).map_err(|error| Exit::Incomplete.because(error))?;
        say(format!("{}\n", probe::table(&probe)));
        describe_waived(&coverage).into_iter().for_each(say);
        say(summarise(&verdict));
        let draft = if self.levels.len() > 1 { format!("waivers-{}.yaml", level.name) } else { "waivers.yaml".into() };
        advise_on_waivers(&coverage, folder, &draft).into_iter().for_each(say);
        say(format!("the bundle is {}", folder.join(ARCHIVE).display()));
        let exit = exit(&verdict, &summary);
        match signature {
            Some(Err(why)) => exit.unless(Err(unsigned(&why.to_string(), folder))),
            _ => Ok(exit),
        }
    }
}

fn read_waivers(paths: &[PathBuf]) -> Result<Vec<Expectation>, Failure> {
    let waivers = read_expectations(paths)?;
    match waivers.iter().find(|waiver| !waiver.is_by_ids()) {
        Some(Expectation { reason, .. }) => Err(Exit::BadInput.because(format!(
            "the waiver `{reason}` must name its points by `ids` alone; `gemm-cts expect --ids` drafts such a file"
        ))),
        None => Ok(waivers),
    }
}

fn only_target(mut targets: Vec<Target>) -> Result<Target, Failure> {
    if targets.len() == 1 {
        return Ok(targets.remove(0));
    }
    let names: Vec<_> = targets.iter().map(|target| target.record.name.as_str()).collect();
    let advice = "a certificate is for one library on one device, so choose with --vendor and --device";
    Err(Exit::BadInput.because(format!("{advice}; found: {}", names.join(", "))))
}

/// A run that was cut short, or lacked resources, with nothing wrong says nothing of the library.
fn exit(verdict: &Verdict, run: &Summary) -> Exit {
    let counts = run.counts(None);
    let is_whole = counts.total() >= run.planned() && counts[SkipKind::NoResources] == 0;
    match run.outcome() {
        _ if verdict.certified => Exit::Success,
        Outcome::Incomplete => Exit::Incomplete,
        Outcome::Environment if !is_whole => Exit::Environment,
        _ => Exit::Findings,
    }
}

fn unfinished(refusal: Refusal) -> Failure {
    Exit::Incomplete.because(match refusal {
        Refusal::Unreadable(why) => why,
        Refusal::Refused(reasons) => format!("cannot make the bundle: {}", reasons.join("; ")),
    })
}

fn unsigned(why: &str, folder: &Path) -> String {
    let manifest = shell_word(&folder.join(BundleFile::Manifest.name()).display().to_string());
    let remedy = format!("sign its folder with `ssh-keygen -Y sign -n {NAMESPACE} -f KEY {manifest}`");
    format!("the bundle is not signed ({why}); {remedy}")
}

fn describe(level: &Level) -> String {
    let types: Vec<_> = level.rules.types.iter().map(ToString::to_string).collect();
    let kinds: Vec<_> = level.rules.kinds.iter().map(|kind| kind.name()).collect();
    let (title, points) = (&level.rules.title, level.suite().points());
    format!("{:<15}{title}: {}; {} calls; {points} points", level.name, types.join(", "), kinds.join(" or "))
}

/// The run's own result counts a waived point as a failure, so this explains why the verdict may differ.
fn describe_waived(coverage: &WaiverCoverage) -> Option<String> {
    let WaiverCoverage { failed, waived_failures, waived_skips, .. } = *coverage;
    let failures = (waived_failures > 0).then(|| format!("{waived_failures} of {}", counted(failed, "failed point")));
    let skips = (waived_skips > 0).then(|| counted(waived_skips, "skipped point"));
    let covered: Vec<_> = failures.into_iter().chain(skips).collect();
    (!covered.is_empty()).then(|| format!("the waivers cover {}", covered.join(", and ")))
}

fn advise_on_waivers(coverage: &WaiverCoverage, folder: &Path, draft: &str) -> Vec<String> {
    let mut lines = Vec::new();
    if coverage.unwaivable > 0 {
        let points = counted(coverage.unwaivable, "point");
        lines.push(format!("{points} cannot be waived, so no file of waivers can earn this level"));
    }
    if coverage.waivable > 0 {
        let cases: Vec<_> = coverage.waivable_cases.iter().map(String::as_str).collect();
        let mut steps = Vec::new();
        if coverage.has_waivable_failure {
            let flag = if coverage.has_waivable_crash { "--crash-waivers" } else { "--waivers" };
            steps.push(format!("draft the waivers with `gemm-cts expect {} --out {draft}`", path_word(folder)));
            steps.push(format!("then certify into a new folder with `{flag} {draft}`"));
        }
        if coverage.has_waivable_skip {
            // `expect` drafts only failures.
            steps
                .push("for skipped points, list their ids under the clause `completes` in a file for --waivers".into());
        }
        let points = counted(coverage.waivable, "point");
        lines.push(listed(&format!("{points} can be waived, in {}:", cases.join(", ")), &steps));
    }
    lines
}

pub fn summarise(verdict: &Verdict) -> String {
    let Verdict { level, target, passed, recomputed, .. } = verdict;
    if !verdict.certified {
        return listed(&format!("NOT CERTIFIED: {target} does not meet {level}"), &verdict.objections);
    }
    let waivers = if verdict.waived.is_empty() { "" } else { ", with waivers" };
    let waived = verdict.waived.iter().map(ToString::to_string);
    let opening =
        format!("certified: {target} meets {level}{waivers}; {passed} points passed, {recomputed} recomputed");
    listed(&opening, &waived.chain(verdict.caveats.iter().cloned()).collect::<Vec<_>>())
}

/// Each stays one line, so that a bundle's text cannot pose as a line of the checker's own.
pub fn listed(opening: &str, items: &[String]) -> String {
    items.iter().fold(opening.replace('\n', " "), |text, item| format!("{text}\n  {}", item.replace('\n', " ")))
}
