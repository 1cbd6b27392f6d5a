//! Three sentences about a captured job: how much of it was tested, which faults it hits, and which only an autotuner
//! would.

use crate::analysis::exposure::{Calls, Exposure};
use crate::text::{counted, share};

/// Those of each stack, which are named if there are several. `is_diff` makes them speak of new faults.
pub fn statements(all: &[Exposure], is_diff: bool) -> Vec<String> {
    let of_stack = |exposure: &Exposure| {
        let whose = if all.len() > 1 { format!("{}: ", exposure.targets.join(" and ")) } else { String::new() };
        let lines = [coverage(exposure, is_diff), faults(exposure, is_diff), faults_if_tuned(exposure, is_diff)];
        lines.map(|line| format!("{whose}{line}"))
    };
    all.iter().flat_map(of_stack).collect()
}

fn coverage(&Exposure { calls, tested, skipped, unread, partly_tested, .. }: &Exposure, is_diff: bool) -> String {
    let absent = [tested, partly_tested, skipped, unread].into_iter().fold(calls, u64::saturating_sub);
    let gaps = [
        (partly_tested, "only partly tested, since some of their points were not run"),
        (skipped, "skipped"),
        (unread, "not read from its log"),
        (absent, "not run"),
    ];
    let gaps: String =
        gaps.iter().filter(|(count, _)| *count > 0).map(|(count, why)| format!("; {count} {why}")).collect();
    let place = if is_diff { " on both stacks" } else { "" };
    format!("Tested{place}: {} of the job's calls ({tested} of {calls}{gaps}).", share(tested, calls))
}

fn faults(exposure: &Exposure, is_diff: bool) -> String {
    let (fault, Exposure { faults, old_faults, calls, tested, .. }) =
        (if is_diff { "new fault" } else { "fault" }, exposure);
    let mut text = match (faults.calls, old_faults.calls) {
        (0, _) if *tested == 0 && exposure.partly_tested > 0 => {
            "Exposure unknown: none of the job's calls was tested in full.".into()
        }
        (0, _) if *tested == 0 => "Exposure unknown: none of the job's calls was tested.".into(),
        (0, 0) if tested == calls => format!("Not exposed: no {fault} lies in a kernel that the job gets."),
        (0, 0) => format!("Exposure unknown in part: no {fault} lies in a kernel that the tested calls get."),
        (0, _) => "No new fault lies in a kernel that the tested calls get.".into(),
        _ => format!("EXPOSED: a {fault} lies in the kernel that the job gets for {}.", describe(faults, *calls)),
    };
    if old_faults.calls > 0 {
        text += &format!(" The job is exposed on both stacks in {}.", describe(old_faults, *calls));
    }
    text
}

fn faults_if_tuned(Exposure { faults_if_tuned, calls, .. }: &Exposure, is_diff: bool) -> String {
    let fault = if is_diff { "new fault" } else { "fault" };
    match faults_if_tuned.calls {
        0 => format!("With a tuner: no further {fault} was found in the other algorithms that the library offers."),
        _ => format!(
            "Only with a tuner: a {fault} lies in an algorithm that the job does not get, for {}.",
            describe(faults_if_tuned, *calls)
        ),
    }
}

fn describe(Calls { calls, distinct, examples }: &Calls, whole: u64) -> String {
    let more = if *distinct > examples.len() as u64 { format!(", … ({distinct} distinct)") } else { String::new() };
    format!("{} ({}): {}{more}", counted(*calls, "call"), share(*calls, whole), examples.join(", "))
}
