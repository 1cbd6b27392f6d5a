//! Shows a run as libtest-mimic trials, and handles a test runner's filters and `--list`.

use super::options::RunOptions;
use super::progress::{Progress, TargetTrials};
use crate::harness::plan::PlannedTrial;
use crate::harness::selection::Absence;
use crate::harness::target::Target;
use crate::suite::Suite;
use crate::text::printable;
use libtest_mimic::{Arguments, ColorSetting, FormatSetting, Trial};
use std::sync::Arc;

/// A run with more trials than this shows each library as one, so that its result fits a screen.
const MAX_APART: usize = 6;
/// In a test with more trials than this, each is shown as one character.
const MAX_LISTED: usize = 300;
/// libtest-mimic's own lines before and after the trials, with the headings of any failures.
const LINES_AROUND: usize = 10;
/// The trial that fails in a test whose library is absent.
const ENVIRONMENT: &str = "environment";

fn name(target: &str, planned: &PlannedTrial) -> String {
    format!("{target}::{}/{}", planned.case, planned.entry)
}

/// A trial to list or to filter, not to run.
fn listed(target: &str, planned: &PlannedTrial) -> Trial {
    Trial::test(name(target, planned), || Ok(())).with_ignored_flag(!planned.runnable)
}

/// Whether a test's own arguments, if it is one, keep the trial.
pub fn is_wanted(options: &RunOptions, target: &str, planned: &PlannedTrial) -> bool {
    options.libtest.as_ref().is_none_or(|arguments| !arguments.is_filtered_out(&listed(target, planned)))
}

/// If a test runner asked only for the list of trials, or its filter matches none, prints that and returns true.
pub fn list_if_asked(suites: &[Suite], targets: &[Target], absences: &[Absence], options: &RunOptions) -> bool {
    let Some(arguments) = &options.libtest else { return false };
    let plan = options.plan(suites);
    let mut trials = Vec::new();
    for target in targets {
        trials.extend(plan.trials(&target.capabilities).iter().map(|planned| listed(&target.record.name, planned)));
    }
    // So that a runner which lists first has a test to fail.
    let cannot_pass = trials.iter().all(Trial::has_ignored_flag) || absences.iter().any(|absence| absence.required);
    trials.extend(cannot_pass.then(|| Trial::test(ENVIRONMENT, || Ok(()))));
    // With the library absent, the trial that a name asks for is missing for that very reason.
    let is_absent = absences.iter().any(|absence| absence.required);
    let answers = arguments.list || (!is_absent && trials.iter().all(|trial| arguments.is_filtered_out(trial)));
    if answers {
        present(arguments, trials);
    }
    answers
}

/// Returns when every trial has been shown.
pub fn show(progress: &Arc<Progress>, planned: Vec<TargetTrials>, absences: &[Absence], options: &RunOptions) {
    let is_detailed = options.verbose || options.libtest.is_some();
    let shows_points = is_detailed || !options.causes_follow;
    let trial = |name: String, shown: Vec<TargetTrials>| {
        let progress = progress.clone();
        Trial::ignorable_test(name, move || progress.result(&shown, shows_points))
    };
    let mut trials = Vec::new();
    if is_detailed || planned.iter().map(|own| own.trials.len()).sum::<usize>() <= MAX_APART {
        for TargetTrials { target, label, trials: own } in planned {
            let alone = |planned| TargetTrials { target: target.clone(), label: label.clone(), trials: vec![planned] };
            trials.extend(own.into_iter().map(|planned| trial(name(&target, &planned), vec![alone(planned)])));
        }
    } else {
        let libraries = planned.chunk_by(|one, next| one.label == next.label);
        trials.extend(libraries.map(|cards| trial(cards[0].label.clone(), cards.to_vec())));
    }
    if let Some(absence) = absences.iter().find(|absence| absence.required && options.libtest.is_some()) {
        let why = printable(&format!("{}: {}", absence.vendor, absence.reason));
        trials.push(Trial::test(ENVIRONMENT, || Err(why.into())));
    }
    // libtest-mimic prints to stdout, where it would spoil `--metrics /dev/stdout`.
    if trials.is_empty() || crate::output::stdout_is_claimed() {
        return;
    }
    let asked = options.libtest.clone().unwrap_or_default();
    let names_each = options.verbose || (trials.len() <= MAX_LISTED && !asked.quiet);
    let plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let arguments = Arguments {
        test_threads: Some(1),
        format: asked.format.or(Some(if names_each { FormatSetting::Pretty } else { FormatSetting::Terse })),
        color: asked.color.or(plain.then_some(ColorSetting::Never)),
        ..Arguments::default()
    };
    crate::output::count_lines(trials.len() + LINES_AROUND);
    present(&arguments, trials);
}

/// libtest-mimic panics when stdout is closed. The run must still be finished and recorded.
fn present(arguments: &Arguments, trials: Vec<Trial>) {
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drop(libtest_mimic::run(arguments, trials))));
}
