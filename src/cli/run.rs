//! `gemm-cts run`

use super::flags::{ExpectFlag, RunFlags, TimeoutFlag, read_expectations};
use super::folder::{Compress, RunFolder, new_folder};
use super::subset::SubsetArguments;
use super::target::{TargetArguments, differences_from_earlier_run};
use super::values::duration;
use super::{Exit, Failure, complain, say, stop_on_signals, target_line};
use crate::harness::{self, DeclineLimit, RunOptions, Target, Wrapper};
use crate::output;
use crate::record::{Expectation, Failures, Outcome, Shard, Summary, known_faults};
use crate::suite::Suite;
use crate::text::counted;
use crate::{report, suite};
use clap::builder::ArgPredicate;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How many lines a run may print without --verbose.
const SCREEN_LINES: usize = 40;
const SCREEN_LINES_WITH_FINDINGS: usize = 80;
/// The profiles that serve any library with the standard interface.
const GENERIC_VENDORS: [&str; 2] = ["cblas", "blas"];

#[derive(clap::Args)]
#[command(after_help = super::exit::HELP)]
pub struct Arguments {
    /// Names of built-in suites, such as conformance, or suite files or folders of them
    #[arg(
        value_name = "SUITE|FILE|DIR",
        default_value = "smoke",
        default_value_if("failed", ArgPredicate::IsPresent, None)
    )]
    suites: Vec<String>,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    compress: Compress,
    #[command(flatten)]
    subset: SubsetArguments,
    /// Rerun only the points that failed in the run in this folder. Its suites, seed and libraries are used unless you
    /// name others. A library that you name does not get that run's --env
    #[arg(long, value_name = "RUN")]
    failed: Option<PathBuf>,
    /// Stop after this time, such as 5s. Every case is sampled, small problems first, and the verdict covers only the
    /// points that ran
    #[arg(long = "for", value_name = "TIME", value_parser = duration, conflicts_with_all = ["shard", "resume", "failed"])]
    time_limit: Option<Duration>,
    /// Run the worker process, which loads the library, under a tool such as 'valgrind -q', gdb or compute-sanitizer
    #[arg(long, value_name = "COMMAND", conflicts_with = "resume")]
    wrap: Option<Wrapper>,
    /// Also fail when a `should` clause of the contract is broken, which otherwise only warns
    #[arg(long)]
    strict: bool,
    /// Stop soon after the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Exit 3 if a library reports more points than this as unsupported: a count such as 0, or a share such as 5%
    #[arg(long, value_name = "N|PERCENT")]
    max_declined: Option<DeclineLimit>,
    #[command(flatten)]
    timeout: TimeoutFlag,
    #[command(flatten)]
    expect: ExpectFlag,
    /// Accept the known faults of released libraries, from the list built into gemm-cts
    #[arg(long)]
    accept_known: bool,
    /// Split the points into N shards and run shard I, counting from 1. `gemm-cts merge` joins the results
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Continue the interrupted run in --out, or start one if there is none
    #[arg(long, requires = "out")]
    resume: bool,
    /// Print a line for every case on every entry point, and the cause of every failure in full
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    target: TargetArguments,
}

impl Arguments {
    /// `given` has the options that no flag of `run` sets: those of `bench`, or of a test.
    pub fn execute(self, given: RunOptions) -> Result<Exit, Failure> {
        if given.nextest_trial().is_some() && self.flags.metrics.file.is_some() {
            return Err(Exit::BadInput.because("--metrics is for a whole run, and nextest starts each test on its own"));
        }
        self.flags.metrics.clone().export(self.flags.force, |recorded| self.run(given, recorded))
    }

    /// Takes from the earlier run what the command line leaves open.
    fn read_failures(&mut self) -> Result<Option<Failures>, Failure> {
        let Some(run) = &self.failed else { return Ok(None) };
        let failures = Failures::read(run)?;
        let header = &failures.header;
        if failures.targets.is_empty() {
            return Err(Exit::Environment.because(format!("nothing to rerun: no point failed in {}", run.display())));
        } else if failures.has_earlier_points {
            say("note: some point failed only after other points' calls, so the points before it run again too");
        }
        if self.suites.is_empty() {
            self.suites = header.suites.iter().map(|suite| suite.origin.clone()).collect();
        }
        self.timeout.limit =
            self.timeout.limit.or(header.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()));
        (self.flags.seed, self.strict) = (self.flags.seed.or(Some(header.seed)), self.strict || header.strict);
        Ok(Some(failures))
    }

    fn run(mut self, given: RunOptions, recorded: &mut Option<Summary>) -> Result<Exit, Failure> {
        let failures = self.read_failures()?;
        let suites = suite::load(&self.suites)?;
        let subset = self.subset.of(&suites, failures)?;
        let mut expectations = read_expectations(&self.expect.paths)?;
        let stop = stop_on_signals();
        let demands = self.target.demands();
        self.target.wrapper = self.wrap;
        let (mut targets, absences) = match &subset.failures {
            Some(failures) => self.target.resolve_failed(failures, &stop)?,
            None => self.target.resolve(&stop)?,
        };
        if stop.is_set() {
            // What they said of themselves may have been cut short.
            targets.clear();
        }
        let written = expectations.len();
        expectations.extend(self.accept_known.then(known_faults).into_iter().flatten().cloned());
        let Self { time_limit, strict, fail_fast, max_declined, verbose, shard, .. } = self;
        let options = RunOptions {
            subset,
            time_limit,
            seed: self.flags.seed.unwrap_or(0),
            causes_follow: true,
            strict,
            fail_fast,
            max_declined,
            demands,
            timeout: self.timeout.limit,
            expectations,
            verbose,
            shard,
            node: self.flags.node,
            ..given
        };
        if harness::list_if_asked(&suites, &targets, &absences, &options) {
            return match options.nextest_trial() {
                Some(name) => {
                    Err(Exit::Environment.because(format!("{name} was listed, but its target is not here now")))
                }
                None => Ok(Exit::Success),
            };
        }

        let path = match (self.flags.out, options.nextest_trial()) {
            // nextest's processes run at once, and a folder has one writer.
            (Some(out), Some(name)) => out.join(name.replace("::", "/").replace(':', "-")),
            (Some(out), None) => out,
            (None, _) if options.libtest.is_some() => beside_program(),
            (None, _) => new_folder(),
        };
        let mut folder = RunFolder::claim(path, self.flags.force)?;
        let writer = if self.resume { folder.resume(self.compress)? } else { folder.create(self.compress)? };
        let before =
            writer.earlier.as_ref().map(|earlier| (earlier.summary.counts(None).total(), earlier.is_finished()));
        if let Some(earlier) = &writer.earlier {
            // What the tool found is in no point, so going on would lose it.
            if let Some(tool) = earlier.summary.targets.iter().find_map(|target| target.wrapper.as_ref()) {
                return Err(Exit::BadInput
                    .because(format!("cannot resume the run in {}: it ran under {tool}", folder.path.display())));
            }
            Target::identify(&mut targets);
            let plan = options.plan(&suites);
            targets.iter_mut().for_each(|target| target.match_earlier_profile(earlier, &plan));
            let excused = stop.is_set() || absences.iter().any(|absence| absence.required);
            let records = targets.iter_mut().map(|target| &mut target.record).collect();
            earlier.admit(&options.header(&suites), records, excused).map_err(|why| {
                Exit::BadInput.because(format!("cannot resume the run in {}: {why}", folder.path.display()))
            })?;
            say(format!("resuming after {} points", earlier.summary.counts(None).total()));
        }
        folder.remove_reports()?;
        targets.iter().for_each(|target| say(target_line(target)));
        let passed_over: Vec<_> =
            absences.iter().filter(|absence| !absence.required).map(|absence| absence.vendor.as_str()).collect();
        if !passed_over.is_empty() && !stop.is_set() {
            say(format!("not here: {} (`gemm-cts vendors` says why)", passed_over.join(", ")));
        }

        let differences = differences_from_earlier_run(&options.subset, &targets);
        warn_of_unmatched_names(&suites, &options.expectations[..written], &targets);

        let summary = harness::run(&suites, targets, &absences, &options, writer, &stop);
        let causes = report::causes_of(&summary, &folder.path);
        let exit = folder.finish(&summary, causes.as_deref().ok());
        options.bench.and_then(|_| report::timing_table(&folder.path)).into_iter().for_each(say);
        // They qualify the verdict, so they are printed next to it.
        let mut closing: String = differences.iter().map(|difference| format!("warning: {difference}\n")).collect();
        closing.extend(before.map(|(points, was_finished)| resumption_note(&summary, points, was_finished)));
        closing.extend(generic_vendor_note(&summary).filter(|_| self.accept_known));
        closing += &format!("{}\nrecorded in {}", report::closing(&summary), folder.path.display());
        closing.extend(
            report::next_step(&summary, &folder.path)
                .filter(|_| options.libtest.is_none())
                .map(|step| format!("\nnext: {step}")),
        );
        let screen = match summary.outcome() {
            _ if verbose => usize::MAX,
            Outcome::Findings => SCREEN_LINES_WITH_FINDINGS,
            _ => SCREEN_LINES,
        };
        let room = screen.saturating_sub(output::count_lines(closing.lines().count() + summary.problems.len()));
        report::explain_causes(&causes, &summary, &folder.path, room).into_iter().for_each(say);
        summary.problems.iter().for_each(|problem| complain(&problem.message));
        say(closing);
        *recorded = Some(summary);
        exit
    }
}

/// Says how much of the verdict is from earlier, so that an old run is not taken for a new one.
fn resumption_note(summary: &Summary, earlier_points: u64, was_finished: bool) -> String {
    let started = summary.header.started;
    if was_finished && summary.counts(None).total() == earlier_points {
        format!("note: this run had already finished (it started at {started:.0}); nothing ran now\n")
    } else {
        format!("note: this run started at {started:.0}, and was resumed after {}\n", counted(earlier_points, "point"))
    }
}

/// For a library that failed under a generic profile, to which no known fault applies.
fn generic_vendor_note(summary: &Summary) -> Option<String> {
    let generic = summary.targets.iter().find(|target| {
        GENERIC_VENDORS.contains(&target.vendor.as_str()) && summary.counts(Some(&target.name)).findings() > 0
    })?;
    Some(format!(
        "note: --accept-known matched nothing for `{}`, which is a generic profile. Known faults go by vendor, so name \
         the library's with --vendor\n",
        generic.vendor
    ))
}

/// Warns of names in expectations and suites that match no library of this run, and so are most likely misspelt. It is
/// not an error, since one file may serve runs of several libraries.
fn warn_of_unmatched_names(suites: &[Suite], expectations: &[Expectation], targets: &[Target]) {
    if targets.is_empty() {
        return;
    }
    let profiles: Vec<_> = targets.iter().map(|target| (&target.record, &target.capabilities.profile)).collect();
    Expectation::unmatched(expectations, &profiles).iter().for_each(|unmatched| say(format!("warning: {unmatched}")));
    for suite in suites.iter().filter(|suite| Path::new(&suite.origin).is_absolute()) {
        let named: BTreeSet<_> = suite.cases.iter().flat_map(|case| &case.entries[..]).collect();
        for name in named.into_iter().filter(|name| !targets.iter().any(|target| target.capabilities.has_entry(name))) {
            say(format!("warning: {} names the `entry` `{name}`, which no library of this run has", suite.origin));
        }
    }
}

/// A test's runs go under Cargo's target folder, not among the crate's sources.
fn beside_program() -> PathBuf {
    std::env::current_exe().unwrap_or_default().with_file_name(new_folder())
}
