//! What a diff could not check. A problem leaves it with no verdict, while a note only qualifies the verdict.

use super::classify::PointFinding;
use super::compact::CompactPoint;
use super::{Class, Classes, Diff, Times};
use crate::record::{Agreement, RunProblem, Shortfall, SkipKind, Summary};
use crate::text::counted;

fn shortfalls(summary: &Summary, which: &str) -> Vec<RunProblem> {
    let named =
        |RunProblem { kind, message }| RunProblem { kind, message: format!("the {which} run falls short: {message}") };
    let message = "--for let it run only a share of its points".into();
    let out_of_time = summary.ran_out_of_time().then_some(RunProblem { kind: Shortfall::Incomplete, message });
    summary.shortfalls().into_iter().chain(out_of_time).map(named).collect()
}

impl Diff {
    /// The problems and the notes. `asked` are the classes of `--fail-on`.
    pub(super) fn gaps(&self, asked: Classes, same_data: bool) -> (Vec<RunProblem>, Vec<String>) {
        let (old, new) = (&self.old.summary, &self.new.summary);
        let incomplete = |message| RunProblem { kind: Shortfall::Incomplete, message };
        let (mut problems, mut of_old, mut notes) = (shortfalls(new, "new"), shortfalls(old, "old"), Vec::new());
        match [old, new].map(|run| run.header.shard.filter(|shard| shard.count > 1)) {
            [None, None] => {}
            [Some(shard), None] => of_old.push(incomplete(format!("the old run is only shard {shard}"))),
            [old, Some(shard)] if old == Some(shard) => {
                notes.push(format!("the new run is only shard {shard}, as is the old"));
            }
            [_, Some(shard)] => {
                problems.push(incomplete(format!("the new run is only shard {shard}; merge its shards first")));
            }
        }
        // A failure counts as new where the old run has no result, but a loss of support cannot be seen there.
        let may_hide_a_loss = self.gate.has(Class::SupportLost) && self.classes().contains_key(&Class::New);
        for RunProblem { kind, message } in of_old {
            match kind == Shortfall::Incomplete && may_hide_a_loss {
                true => {
                    problems.push(incomplete(message + "; lost support cannot be seen at the points that it lacks"))
                }
                false => notes.push(message),
            }
        }
        let open = self.short_of_resources().into_iter().chain(self.unanswered(asked, same_data));
        problems.extend(open.map(|message| RunProblem { kind: Shortfall::Environment, message }));

        let whose = |is_alike| if is_alike { "both runs have" } else { "the new run has" };
        let (filtered, narrowed) = (
            whose(old.header.filter == new.header.filter),
            whose(old.header.subset_flags() == new.header.subset_flags()),
        );
        let filter = new.header.filter.iter().filter(|filter| !filter.is_empty());
        notes.extend(filter.map(|filter| format!("{filtered} only the points whose id holds “{filter}”")));
        notes.extend(new.header.subset_flags().map(|flags| format!("{narrowed} only the points of {flags}")));
        let edited: Vec<_> = old.header.edited_suites(&new.header).map(|suite| suite.name.as_str()).collect();
        notes
            .extend((!edited.is_empty()).then(|| format!("the suite changed between the runs: {}", edited.join(", "))));
        notes.extend(self.left_out());
        let disputes = new.comparisons.iter().filter(|found| found.kind != Agreement::Agree);
        notes.extend(disputes.map(|found| format!("among the new run's cards of {}: {}", found.label, found.message)));
        (problems, notes)
    }

    /// Names the new run's targets that `--pair` passes over.
    fn left_out(&self) -> Option<String> {
        let is_compared = |name: &String| self.comparisons.iter().any(|each| each.new_targets.contains(name));
        let names = self.new.summary.targets.iter().map(|target| &target.name);
        let names: Vec<_> = names.filter(|name| !is_compared(name)).map(String::as_str).collect();
        (!names.is_empty()).then(|| format!("--pair leaves out the new run's {}", names.join(", ")))
    }

    /// Each point of the new run, with its counterpart in the old one.
    fn pairs(&self) -> impl Iterator<Item = (Option<&CompactPoint>, &CompactPoint, &PointFinding)> {
        let (old, new) = (&self.compared.old.points, &self.compared.new.points);
        let findings = self.compared.findings.iter().flat_map(|findings| &findings.new);
        findings
            .map(|(own, finding)| (finding.counterpart.map(|place| &old[place as usize]), &new[*own as usize], finding))
    }

    /// A node's lack of memory or threads is no regression of the library's, but it may hide one.
    fn short_of_resources(&self) -> Vec<String> {
        let (mut too_large, mut no_baseline) = (0, 0);
        for (old, new, _) in self.pairs() {
            let ran_before = old.is_some_and(CompactPoint::ran);
            too_large += u64::from(new.skip == Some(SkipKind::TooLarge) && ran_before);
            let is_refused = !new.ran() && !new.lacked_resources();
            no_baseline += u64::from(is_refused && old.is_some_and(CompactPoint::lacked_resources));
        }
        let [too_large, no_baseline] =
            [too_large, no_baseline].map(|count| (count > 0).then(|| counted(count, "point")));
        let too_large =
            too_large.map(|points| format!("the new run has too little memory for {points} that the old one ran"));
        let no_baseline = no_baseline.filter(|_| self.gate.has(Class::SupportLost)).map(|points| {
            format!("lost support cannot be seen at {points}, where the old run lacked memory or another resource")
        });
        too_large.into_iter().chain(no_baseline).collect()
    }

    /// A `--fail-on` class that no point could be checked for must not count as passed.
    fn unanswered(&self, asked: Classes, same_data: bool) -> Vec<String> {
        let ran_in_both = || self.pairs().filter(|(old, new, _)| new.ran() && old.is_some_and(CompactPoint::ran));
        if ran_in_both().next().is_none() {
            return vec!["no point ran in both runs".into()];
        }
        let tried = |class| self.pairs().any(|(.., finding)| finding.tried.has(class));
        // An exact result has one valid value, so only data that rounds can give other bits and pass.
        let tried_on_real_data =
            |class| ran_in_both().any(|(_, new, finding)| finding.tried.has(class) && !new.error.is_nan());
        let mut kinds = self.new.summary.comparisons.iter().map(|found| found.kind);
        let compares_cards = kinds.any(|kind| {
            matches!(kind, Agreement::Agree | Agreement::OddCard | Agreement::NotRepeatable | Agreement::LibraryFault)
        });
        let need = |class| match class {
            Class::Slower | Class::Faster if !tried(class) => Some("was timed in both runs; make them with `bench`"),
            Class::BitsChanged if !tried(class) => Some("had the same data in both runs"),
            Class::Fixed if !same_data => Some("had the same data in both runs"),
            Class::BitsChanged | Class::ErrorGrew if !tried_on_real_data(class) => {
                Some("had the same real-valued data in both runs; on exact data every right result has the same bits")
            }
            Class::NoLongerRepeatable if !tried_on_real_data(class) => {
                Some("had real-valued data in both runs; on exact data every right result has the same bits")
            }
            Class::AlgorithmChanged if !tried(class) => Some("names its algorithm in both runs"),
            Class::KernelChanged if !tried(class) => Some("names its kernels in both runs"),
            Class::OddCard if !compares_cards => Some("was compared among several cards; `merge` the new run's first"),
            _ => None,
        };
        let found = self.classes();
        let unseen = asked.iter().filter(|class| !found.contains_key(class));
        let mut open: Vec<_> = unseen.filter_map(|class| Some((class, need(class)?))).collect();
        let busy =
            format!("can be judged, since the host was busy; repeat the new run or, {}", Times::BUSY_HOST_ADVICE);
        let mut timed = self.comparisons.iter().filter_map(|comparison| comparison.times).peekable();
        if self.gate.has(Class::Slower) && timed.peek().is_some() && timed.all(|times| times.excused == times.points) {
            open.push((Class::Slower, &busy));
        }
        open.into_iter().map(|(class, need)| format!("--fail-on {class}: no passing point {need}")).collect()
    }
}
