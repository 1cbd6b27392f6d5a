//! `gemm-cts hunt`

use super::flags::TimeoutFlag;
use super::folder::new_folder;
use super::target::TargetArguments;
use super::values::duration;
use super::{Exit, Failure, complain, say, stop_on_signals, target_line};
use crate::harness::{Halt, Stop, Target};
use crate::output::{Force, Kind, Output, Syntax};
use crate::tools::hunt::{self, Finding, Findings, Hunt};
use crate::tools::repro::{self, Shrinker, Shrunk};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

const FINDINGS: Kind = Kind::new("suite of a hunt's findings", Syntax::Hash);
const DEFAULT_TIME: Duration = Duration::from_secs(60);
/// Shrinking follows the search, and may take half as long as it did, but gets at least this long.
const LEAST_SHRINKING: Duration = Duration::from_secs(30);

const EXIT_CODES: &str = "\
Exit codes:
  0  no findings
  1  findings, even if the hunt was then interrupted
  2  bad usage
  3  a library or device is absent, or could make no call
  4  interrupted";

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// How long to search, shared among all targets [default: 60s, unless --points is given]
    #[arg(long = "for", value_name = "TIME", value_parser = duration)]
    time: Option<Duration>,
    /// Stop after this many points on each target
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    points: Option<u64>,
    /// The seed from which the random points are drawn
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The folder for findings.yaml [default: a new one under results/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also count a broken `should` clause as a finding, and try invalid arguments
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    timeout: TimeoutFlag,
    #[command(flatten)]
    target: TargetArguments,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let Self { time, points, seed, strict, timeout: TimeoutFlag { limit: timeout }, .. } = self;
        let stop = stop_on_signals();
        let targets = self.target.require(&stop)?;
        if let Some(folder) = &self.out {
            keep_earlier_findings(folder)
                .map_err(|error| Exit::BadInput.because(format!("cannot write to {}: {error}", folder.display())))?;
        }
        let file = self.out.unwrap_or_else(new_folder).join("findings.yaml");
        let output = Output::claim(&file, FINDINGS, Force::default())?;
        let time = time.or(points.is_none().then_some(DEFAULT_TIME)).map(|time| time / targets.len().max(1) as u32);

        let (mut findings, mut exit) = (Findings::default(), Exit::Success);
        for target in targets.iter().take_while(|_| !stop.is_set()) {
            let name = &target.record.name;
            say(target_line(target));
            let hunt = Hunt { target, seed, strict, timeout, time, points, stop: &stop };
            let (stats, ending) = hunt.search(&mut findings, |findings, Finding { fault, .. }| {
                say(format!("  {} breaks `{}` at {}", fault.entry, fault.breach.clause, fault.summary()));
                // A kill must not lose it. An error is reported with the last write.
                let _ = output.write(findings.to_yaml());
            });
            say(format!("{name}: {stats}"));
            match ending {
                Err(Halt::Broken(why)) => complain(&format!("{name}: {why}")),
                Ok(()) if stats.results == 0 => complain(&format!("{name}: no call could be made")),
                Ok(()) | Err(Halt::Stopped) => continue,
            }
            exit = Exit::Environment;
        }

        for target in &targets {
            let budget = LEAST_SHRINKING.max(time.unwrap_or_default() / 2);
            shrink_all(target, findings.on(&target.record.name), budget, timeout, &stop);
        }
        say(format!("findings: {}", findings.all.len()));
        if stop.is_set() {
            complain("the hunt was interrupted");
            exit = Exit::Incomplete;
        }
        if findings.all.is_empty() {
            return Ok(exit);
        }
        Exit::Findings.unless(output.write(findings.to_yaml()))?;
        say(format!("wrote {}", file.display()));
        for target in &targets {
            let faults: Vec<_> = findings.on(&target.record.name).into_iter().map(|finding| &finding.fault).collect();
            if !faults.is_empty() {
                say(format!("  {}", repro::run_command(&file, &target.record, timeout, faults)));
            }
        }
        Ok(Exit::Findings)
    }
}

/// Each finding gets an equal share of the time that is left.
fn shrink_all(target: &Target, findings: Vec<&mut Finding>, budget: Duration, timeout: Option<Duration>, stop: &Stop) {
    let (deadline, count) = (Instant::now() + budget, findings.len());
    for (index, finding) in findings.into_iter().enumerate() {
        let share = deadline.saturating_duration_since(Instant::now()) / (count - index) as u32;
        let shrunk = match stop.is_set() || share.is_zero() {
            true => Shrunk::OutOfTime,
            false => Shrinker { target, timeout, stop }.shrink(&mut finding.fault, share),
        };
        finding.note = match shrunk {
            Shrunk::Fully => None,
            Shrunk::OutOfTime | Shrunk::Halted(_) => Some(hunt::UNSHRUNK),
            Shrunk::Unreproduced => Some("it does not fail on its own, so earlier calls have a part in it"),
        };
        say(format!("{}\n  {}", finding.description(), finding.fault.summary()));
    }
}

/// Earlier findings are kept beside the new ones, as `findings.1.yaml` and so on.
fn keep_earlier_findings(folder: &Path) -> io::Result<()> {
    let file = folder.join("findings.yaml");
    let unused = (1..).map(|number| folder.join(format!("findings.{number}.yaml"))).find(|kept| !kept.exists());
    if file.exists() { fs::rename(file, unused.expect("some number is free")) } else { Ok(()) }
}
