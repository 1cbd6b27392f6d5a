//! The text of a run's causes, for the terminal, JUnit and the page.

use crate::analysis::causes::{Cause, Causes, Frequencies};
use crate::gemm::{Clause, Effect};
use crate::record::{ReadError, Summary, Verdict, repro_command, rerun_command};
use crate::text::counted;
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

/// Causes that do not fit a screen in full get one line each, up to this many.
const MAX_IN_BRIEF: usize = 4;
/// The heading, and the lines after the last cause.
const LINES_AROUND: usize = 5;
/// The names of kernels can be hundreds of letters long.
const MAX_NAMED: usize = 3;

/// The causes of a run's failures and warnings. A clean run has none, and is not read.
pub fn causes_of(summary: &Summary, run: &Path) -> Result<Vec<Cause>, ReadError> {
    const VERDICTS: [Verdict; 2] = [Verdict::Fail, Verdict::Warn];
    let counts = summary.counts(None);
    let is_clean = VERDICTS.iter().all(|&verdict| counts[verdict] == 0);
    Ok(if is_clean { Vec::new() } else { Causes::find(run, &VERDICTS)?.all })
}

/// The causes as the terminal shows them, in about this many lines.
pub fn explain_causes(
    causes: &Result<Vec<Cause>, ReadError>,
    summary: &Summary,
    run: &Path,
    lines: usize,
) -> Option<String> {
    match causes {
        Ok(causes) => (!causes.is_empty()).then(|| explain(causes, summary, run, lines)),
        Err(error) => Some(format!("no causes can be given: {error}\n")),
    }
}

impl Cause {
    /// What the library's caller would see.
    pub fn describe_effect(&self) -> &'static str {
        match (self.clause, self.effect()) {
            (Clause::Reads, _) => "the library reads outside its operands",
            (Clause::Writes, _) => "the library writes where it must not",
            (Clause::BetaZero, _) => "silently wrong: C reaches the result though beta is 0",
            (Clause::AlphaZero, _) => "NaN in A or B reaches the result though alpha is 0",
            (Clause::Stateless, _) => "the call fails only now and then, or after or beside other calls",
            (Clause::Registers, _) => "the library changes registers that it must preserve",
            (Clause::Specials, _) => "Inf, NaN or an overflow is not carried through as IEEE 754 asks",
            (Clause::Subnormals, _) => "subnormal numbers are flushed to zero",
            (Clause::Repeatable, _) => "the same call returns other bits when it is made again",
            (Clause::CallerState, _) => "the library changes its caller's state",
            (Clause::BadArguments, _) => "an invalid call is not rejected",
            (Clause::BatchInvariant, _) => "a row's bits depend on the other rows of the batch",
            (_, Some(Effect::WrongValues)) => "silently wrong values",
            (_, Some(Effect::Unwritten)) => "silently wrong: elements of the output are never written",
            (_, Some(Effect::LastTermsDropped)) => "silently wrong: the last terms of a sum are dropped",
            (_, Some(Effect::NotFinite)) => "silently wrong: the output holds NaN or Inf",
            (_, Some(Effect::Rounding)) => "silently wrong in the low bits, as if rounded early or to too few bits",
            (_, Some(Effect::RoundedTowardZero)) => "silently wrong in the last bit: results are rounded toward zero",
            (_, Some(Effect::Crash)) => "the call crashes, or faults on the device",
            (_, Some(Effect::Hang)) => "the call hangs",
            (_, Some(Effect::Refusal)) => "a valid call is refused with an error",
            (Clause::Empty, None) => "a call with nothing to sum goes wrong",
            (_, None) => "the call does not complete",
        }
    }

    /// The effect, and where it is seen.
    pub fn in_one_line(&self) -> String {
        format!("{}; {}", self.describe_effect(), self.when())
    }

    pub fn describe_kernels(&self) -> Option<String> {
        self.most_frequent(&self.kernels)
    }

    pub fn describe_algorithms(&self) -> Option<String> {
        let tuner = if self.needs_tuner { "; never the first choice, so only a tuner picks it" } else { "" };
        Some(self.most_frequent(&self.algorithms)? + tuner)
    }

    fn most_frequent(&self, names: &Frequencies<Arc<str>>) -> Option<String> {
        let (all, (first, points)) = (names.iter(), names.iter().next()?);
        if points == self.points {
            return Some(first.to_string());
        }
        let others = all.len().checked_sub(MAX_NAMED).filter(|others| *others > 0);
        let named = all.take(MAX_NAMED).map(|(name, points)| format!("{name} ({})", counted(points, "point")));
        Some(named.chain(others.map(|others| format!("and {others} more"))).collect::<Vec<_>>().join(", "))
    }

    /// All that is to be said of it, in a few lines.
    pub(super) fn explain(&self) -> String {
        let mut text = format!("{self}\n  effect: {}", self.describe_effect());
        let point = &self.example;
        for (label, value) in [
            ("known fault: ", point.known_fault.clone()),
            ("algorithm: ", self.describe_algorithms()),
            ("kernel: ", self.describe_kernels()),
            ("smallest: ", Some(point.id.clone())),
            ("", point.reason.clone()),
            ("", point.expectation.clone()),
        ] {
            text.extend(value.map(|value| format!("\n  {label}{}", value.replace('\n', "\n  "))));
        }
        text
    }
}

fn explain(causes: &[Cause], summary: &Summary, run: &Path, lines: usize) -> String {
    // Every target shows its most severe cause before any shows a second, and each effect before any is repeated.
    let turn = |place: usize| {
        let own = &causes[place];
        let is_like = |other: &&Cause| other.target == own.target && other.describe_effect() == own.describe_effect();
        (own.is_warning(), own.example.known_fault.is_some(), causes[..place].iter().filter(is_like).count())
    };
    let mut places: Vec<_> = (0..causes.len()).collect();
    places.sort_by_cached_key(|&place| turn(place));
    let in_full = |place: usize| {
        let (cause, point) = (&causes[place], &causes[place].example);
        let (rerun, repro) = (rerun_command(summary, point), repro_command(run, summary, point));
        let printed = point.output.iter().flat_map(|output| output.lines()).take(MAX_NAMED);
        let printed: String = printed.map(|line| format!("\n  it printed: {line}")).collect();
        format!("\n{}{printed}\n  rerun: {rerun}\n  repro: {repro}\n", cause.explain())
    };
    let (mut shown, mut room) = (Vec::new(), lines.saturating_sub(LINES_AROUND));
    for (rank, &place) in places.iter().enumerate() {
        let text = in_full(place);
        let in_brief = (places.len() - rank - 1).min(MAX_IN_BRIEF);
        // The first failure is shown whatever it takes.
        if text.lines().count() + in_brief > room && (rank > 0 || causes[place].is_warning()) {
            break;
        }
        room = room.saturating_sub(text.lines().count());
        shown.push((place, text));
    }
    let hidden = &places[shown.len()..];
    shown.sort_unstable();

    let mut text = shown.iter().fold(String::from("causes:\n"), |text, (_, cause)| text + cause);
    if !hidden.is_empty() {
        let points = counted(hidden.iter().map(|&place| causes[place].points).sum(), "point");
        let more = counted(hidden.len() as u64, if shown.is_empty() { "cause" } else { "more cause" });
        let _ =
            writeln!(text, "\nleft over: {points} in {more}; --verbose shows each in full, as does `gemm-cts report`");
        hidden.iter().take(MAX_IN_BRIEF).for_each(|&place| _ = writeln!(text, "  {}", causes[place]));
    }
    let failures = || causes.iter().filter(|cause| !cause.is_warning());
    match failures().filter(|cause| cause.example.known_fault.is_some()).count() {
        0 => {}
        known if known == failures().count() => {
            text += "\nevery failure is a known fault; --accept-known accepts them\n"
        }
        known => {
            text += &format!("\nknown faults are {known} of the causes; --accept-known leaves only the new ones\n")
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gemm::Named;
    use serde_json::json;

    #[test]
    fn the_terminal_shows_a_few_and_counts_the_rest() {
        let target = crate::record::TargetRecord { name: "t".into(), planned: 100, ..Default::default() };
        let header = crate::record::Header { version: crate::record::FORMAT_VERSION, ..Default::default() };
        let mut lines =
            vec![json!(crate::record::Line::Run(header.into())), json!(crate::record::Line::Target(target.into()))];
        let failure = |clause| json!({"id": format!("s/c/f32/k={clause}/gemm:plain"), "verdict": "fail", "clause": clause, "target": "t", "case": "s/c"});
        lines.extend(Clause::ALL.iter().map(failure));
        let run = tempfile::Builder::new().prefix("my run").tempfile().unwrap();
        std::fs::write(&run, lines.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();

        let summary = Summary::read(run.path()).unwrap();
        let text = explain_causes(&causes_of(&summary, run.path()), &summary, run.path(), 50).unwrap();
        assert!(text.lines().count() <= 50, "{text}");
        assert!(text.contains(&format!("  repro: gemm-cts repro '{}' s/c/f32/k=", run.path().display())), "{text}");
        assert!(text.contains("\nleft over: "), "{text}");
    }

    #[test]
    fn a_clean_run_is_not_read() {
        assert!(causes_of(&Summary::default(), Path::new("absent")).unwrap().is_empty());
    }
}
