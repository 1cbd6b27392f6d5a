//! The wording that every format shares.

use crate::analysis::diff::{Class, Diff, DistanceCheck, EnvironmentChange, Example, Group, TargetDiff, Times, Weight};
use crate::record::Outcome;
use crate::report::distance::normwise;
use crate::text::{counted, duration, share};
use std::fmt;

/// The causes of one class that text and Markdown show.
pub const MAX_GROUPS: usize = 6;

/// What is left of a class after the causes shown, in words.
pub fn left_over(comparison: &TargetDiff, class: Class) -> Option<String> {
    let points: Vec<_> = comparison.groups_of(class).skip(MAX_GROUPS).map(|group| group.weight.points).collect();
    let (sum, causes) = (counted(points.iter().sum(), "point"), counted(points.len() as u64, "more cause"));
    (!points.is_empty()).then(|| format!("and {sum} in {causes}"))
}

impl fmt::Display for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&counted(self.points, "point"))?;
        if self.calls > 0 { write!(f, ", {}", counted(self.calls, "call")) } else { Ok(()) }
    }
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { points, ratio, noise, excused, workload_seconds, timed_calls, calls } = *self;
        let (points, noise) = (counted(points, "timed point"), noise * 100.0);
        write!(f, "the median of {points} takes {ratio:.2}× as long; up to {noise:.0}% is taken for noise")?;
        if excused > 0 {
            write!(f, "; {} took longer while the host was busy, and cannot be judged", counted(excused, "point"))?;
            write!(f, " ({})", Self::BUSY_HOST_ADVICE)?;
        }
        if let Some([old, new]) = workload_seconds {
            write!(f, "; the workload's calls take {} → {}", duration(old * 1e6), duration(new * 1e6))?;
            if timed_calls < calls {
                write!(f, ", counting only the {timed_calls} of {calls} calls that both runs timed")?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for DistanceCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { distance, limit, worst_point, .. } = self;
        let place = worst_point.as_ref().map(|id| format!(" at {id}")).unwrap_or_default();
        write!(
            f,
            "{} outputs {} apart{place} (the limit is {limit:e})",
            distance.signature,
            normwise(distance.normwise)
        )
    }
}

impl TargetDiff {
    /// With its share of the workload, where that is known.
    pub fn weigh(&self, weight: Weight) -> String {
        match weight.calls {
            0 => weight.to_string(),
            calls => format!("{weight} ({} of the workload's)", share(calls, self.total.calls)),
        }
    }

    /// What the new run skipped, if anything.
    fn describe_untested(&self) -> Option<String> {
        let (points, name) = (self.untested.weight.points, &self.name);
        let kinds: Vec<_> =
            self.untested.skips.iter().map(|(kind, count)| format!("{count} {}", kind.words())).collect();
        let skipped = format!("skipped {points} of {} ({})", counted(self.total.points, "point"), kinds.join(", "));
        (points > 0).then(|| format!("{name} {skipped}"))
    }

    /// Says that a run lacks these targets, if one does.
    pub fn absence(&self) -> Option<&'static str> {
        match (self.old_targets.is_empty(), self.new_targets.is_empty()) {
            (true, _) => Some("only in the new run"),
            (_, true) => Some("only in the old run"),
            _ => None,
        }
    }

    /// The example's id, with its target where there are several cards.
    pub fn locate(&self, example: &Example) -> String {
        let has_cards = self.old_targets.len().max(self.new_targets.len()) > 1;
        if has_cards { format!("{} on {}", example.id, example.target) } else { example.id.clone() }
    }

    pub fn groups_of(&self, class: Class) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(move |group| group.class == class)
    }
}

impl Group {
    /// What its points have in common.
    pub fn cause(&self) -> String {
        let conditions = match (self.conditions.join(", "), self.others) {
            (none, 0) if none.is_empty() => "at every point that could be checked for this".into(),
            (none, _) if none.is_empty() => "nothing found that sets them apart".into(),
            (conditions, 0) => conditions,
            (conditions, others) => format!("{conditions} (also true of {})", counted(others, "other point")),
        };
        let heads: Vec<_> =
            self.clause.map(|clause| clause.to_string()).into_iter().chain(self.remark.map(Into::into)).collect();
        match heads.join(", ") {
            none if none.is_empty() => conditions,
            head if self.conditions.is_empty() && self.others == 0 => head,
            head => format!("{head}: {conditions}"),
        }
    }
}

impl Diff {
    /// Every format begins with these, where the suites count their calls.
    pub fn statements(&self) -> Vec<String> {
        crate::report::exposure::statements(&self.exposure, true)
    }

    /// What was not tested, for each comparison that skipped something.
    pub fn untested(&self) -> impl Iterator<Item = String> {
        self.comparisons.iter().filter_map(TargetDiff::describe_untested)
    }

    /// Whether so much was skipped that the lack of a regression is no reason to roll out.
    pub fn is_partial(&self) -> bool {
        // A job's own measure is the share of its calls, which has a threshold.
        let is_job = |comparison: &&TargetDiff| comparison.total.calls > 0;
        self.comparisons
            .iter()
            .filter(|each| !is_job(each))
            .any(|comparison| comparison.untested.matters(comparison.total))
    }

    pub fn too_far_in_words(&self) -> impl Iterator<Item = String> {
        self.too_far().map(ToString::to_string)
    }

    /// The answer, in one line.
    pub fn verdict(&self) -> String {
        let classes = self.classes();
        let list = |gated: bool| {
            let own = classes.iter().filter(|(class, _)| self.gate.has(**class) == gated);
            let own = own.map(|(class, weight)| format!("{} {}", weight.points, class.title()));
            own.chain(self.too_far_in_words().filter(|_| gated)).collect::<Vec<_>>().join(", ")
        };
        let total = counted(self.comparisons.iter().map(|comparison| comparison.total.points).sum(), "point");
        let skipped = match self.comparisons.iter().map(|comparison| comparison.untested.weight.points).sum() {
            0u64 => String::new(),
            count => format!(", of which {count} did not run"),
        };
        match (self.outcome(), self.problems.first()) {
            (Outcome::Findings, _) => format!("REGRESSION: {}, of {total}", list(true)),
            (_, Some(problem)) => format!("no verdict: {}", problem.message.lines().next().unwrap_or_default()),
            _ if classes.is_empty() => format!("no regression: no difference in {total}{skipped}"),
            _ => format!("no regression: {}, of {total}{skipped}", list(false)),
        }
    }

    /// Each change of the environment, under the name of its comparison; the runs' own have none.
    pub fn changes(&self) -> impl Iterator<Item = (Option<&str>, &EnvironmentChange)> {
        let of_targets = (self.comparisons.iter())
            .flat_map(|each| each.environment.iter().map(|change| (Some(each.name.as_str()), change)));
        of_targets.chain(self.environment.iter().map(|change| (None, change)))
    }
}
