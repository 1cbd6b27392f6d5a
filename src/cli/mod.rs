//! The command line: one thin file for each command.

mod adapter;
mod arrays;
mod bench;
mod capture;
mod certify;
mod check;
mod completions;
mod diff;
mod exit;
mod expect;
mod flags;
mod folder;
#[cfg(any(feature = "fuzz", clippy))]
mod fuzz;
mod health;
mod help;
mod history;
mod hunt;
mod import;
mod list;
mod merge;
mod metrics;
mod probe;
mod report;
mod repro;
mod run;
mod schema;
mod soak;
mod subset;
mod target;
mod test;
mod values;
mod vendors;
mod verify;

#[cfg(any(feature = "fuzz", clippy))]
pub use fuzz::fuzz;
pub use test::test;

use crate::harness::{self, RunOptions, Stop, Target};
use crate::output::{self, Stdout};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use exit::{Exit, Failure};
use std::io::Write;
use std::process::ExitCode;

/// A cross-vendor GEMM conformance test suite. With no command, runs the smoke suite on the built-in library and on every library found.
#[derive(Parser)]
#[command(name = "gemm-cts", version, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Test libraries with suites, and write run.jsonl, junit.xml and summary.json
    Run(run::Arguments),
    /// Print the id of every point that `run` would run
    List(list::Arguments),
    /// Validate suites, profiles and expectations, without loading any library
    Check(check::Arguments),
    /// Write the failures of a run as known failures, for `run --expect`
    Expect(expect::Arguments),
    /// Show which vendors' libraries are found here, and why the others are not
    Vendors(vendors::Arguments),
    /// Minimise one failure of a run, and write it as a case and a standalone program
    Repro(repro::Arguments),
    /// Try random GEMM problems, and write the failures, minimised, as a suite
    Hunt(hunt::Arguments),
    /// Measure a library's precision and rounding, and compare them with its profile
    Probe(probe::Arguments),
    /// Build the CUTLASS or hytlass adapter against your own headers
    Adapter(adapter::Arguments),
    /// Run your program with GEMM logging on, and write its calls as a suite
    Capture(capture::Arguments),
    /// Turn existing logs of GEMM calls into a suite
    Import(import::Arguments),
    /// Run suites, and time each point that passes
    Bench(bench::Arguments),
    /// Compare two runs, and fail on a regression
    Diff(diff::Arguments),
    /// Store runs in an SQLite file, and find the version at which a case changed
    History(history::Arguments),
    /// Write one HTML page for runs, a diff or a history
    Report(report::Arguments),
    /// Join the runs of shards or nodes into one, and name any card that differs
    Merge(merge::Arguments),
    /// Check this node's cards within a deadline, and print the result in one line
    Health(health::Arguments),
    /// Keep a device busy with checked GEMMs, to catch rare silent corruption
    Soak(soak::Arguments),
    /// Run a certification level, and write a bundle that others can verify
    Certify(certify::Arguments),
    /// Check a certification bundle, without the hardware
    Verify(verify::Arguments),
    /// Print the JSON Schema of suites, profiles, expectations or results
    Schema(schema::Arguments),
    /// Print a shell's completion script
    Completions(completions::Arguments),
}

impl Command {
    fn execute(self) -> Result<Exit, Failure> {
        match self {
            Self::Run(arguments) => arguments.execute(RunOptions::default()),
            Self::List(arguments) => arguments.execute(),
            Self::Check(arguments) => arguments.execute(),
            Self::Expect(arguments) => arguments.execute(),
            Self::Vendors(arguments) => arguments.execute(),
            Self::Repro(arguments) => arguments.execute(),
            Self::Hunt(arguments) => arguments.execute(),
            Self::Probe(arguments) => arguments.execute(),
            Self::Adapter(arguments) => arguments.execute(),
            Self::Capture(arguments) => arguments.execute(),
            Self::Import(arguments) => arguments.execute(),
            Self::Bench(arguments) => arguments.execute(),
            Self::Diff(arguments) => arguments.execute(),
            Self::History(arguments) => arguments.execute(),
            Self::Report(arguments) => arguments.execute(),
            Self::Merge(arguments) => arguments.execute(),
            Self::Health(arguments) => arguments.execute(),
            Self::Soak(arguments) => arguments.execute(),
            Self::Certify(arguments) => arguments.execute(),
            Self::Verify(arguments) => arguments.execute(),
            Self::Schema(arguments) => arguments.execute(),
            Self::Completions(arguments) => arguments.execute(),
        }
    }
}

/// The whole program.
pub fn main() -> ExitCode {
    program(|| {
        let cli =
            match help::by_job(Cli::command()).try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches)) {
                // `exit` would hide a failure to print the help or the version.
                Err(help) if !help.use_stderr() => {
                    let _ = help.print().map_err(Stdout::remember);
                    return Ok(Exit::Success);
                }
                parsed => parsed.unwrap_or_else(|error| error.exit()),
            };
        let command = cli.command.or_else(|| Cli::parse_from(["gemm-cts", "run"]).command);
        command.expect("`run` is a command").execute()
    })
}

/// Does the work, unless this process has been started as a worker.
fn program(work: impl FnOnce() -> Result<Exit, Failure>) -> ExitCode {
    crate::os::keep_freed_memory();
    if std::env::args_os().nth(1).is_some_and(|first| first == harness::WORKER_ARGUMENT) {
        harness::serve();
    }
    crate::os::exit_on_shortage(Exit::Environment as i32);
    ignore_closed_pipes();
    // A limit on the size of files then fails a write, as a full disk does, and kills nothing.
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Stop::default().0);
    let report = |Failure { exit, message }| {
        complain(&message);
        exit
    };
    let exit = work().unwrap_or_else(report);
    let printed = output::stdout_failure().map_or(Ok(()), |error| Err(format!("cannot write to stdout: {error}")));
    ExitCode::from(exit.unless(printed).unwrap_or_else(report) as u8)
}

/// A flag that Ctrl-C and SIGTERM set. A second signal ends the program at once.
pub fn stop_on_signals() -> Stop {
    let (stop, signalled) = (Stop::default(), Stop::default());
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        // These fail only for signals that cannot be caught.
        let _ = signal_hook::flag::register_conditional_shutdown(signal, Exit::Incomplete as i32, signalled.0.clone());
        let _ = signal_hook::flag::register(signal, signalled.0.clone());
        let _ = signal_hook::flag::register(signal, stop.0.clone());
    }
    stop
}

/// Prints a line. A failure is no reason to stop: [`program`] reports it at the end.
fn say(text: impl AsRef<str>) {
    let out: &mut dyn Write = if output::stdout_is_claimed() { &mut std::io::stderr() } else { &mut Stdout };
    let _ = writeln!(out, "{}", crate::text::printable(text.as_ref()));
    output::count_lines(text.as_ref().split('\n').count());
}

/// A target's name, library file, version and device, in one line.
fn target_line(target: &Target) -> String {
    format!("{}: {}", target.record.name, crate::report::describe_target(&target.record))
}

fn complain(text: &str) {
    let _ = writeln!(std::io::stderr(), "error: {}", crate::text::printable(text));
}

/// libtest-mimic panics if it cannot print. The front end survives that, and it needs no backtrace.
fn ignore_closed_pipes() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|location| location.file().contains("libtest-mimic")) {
            usual(panic);
        }
    }));
}

#[cfg(test)]
#[test]
fn the_commands_and_their_flags_do_not_clash() {
    Cli::command().debug_assert();
}

#[cfg(test)]
#[test]
fn the_help_has_each_command_under_one_job() {
    let help = help::by_job(Cli::command()).render_help().to_string();
    for command in Cli::command().get_subcommands() {
        assert_eq!(help.matches(&format!("\n  {} ", command.get_name())).count(), 1, "{help}");
    }
}
