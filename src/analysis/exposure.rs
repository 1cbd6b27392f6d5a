//! Whether a job is exposed: how much of it was tested, and which faults lie in the kernels that it gets.

use crate::record::{CallResult, Summary, TargetRecord, TestedCall};
use crate::suite::CallName;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

const EXAMPLES: usize = 3;

/// A job's exposure to one CPU library, or to all the libraries of one model of device, since a job's calls are spread
/// over those.
#[derive(Clone, Debug, Serialize)]
pub struct Exposure {
    pub targets: Vec<String>,
    /// All that the job made, and of those the ones that were tested, that were skipped, and that no log reader understood.
    pub calls: u64,
    pub tested: u64,
    pub skipped: u64,
    pub unread: u64,
    /// Not among the tested: some of their points ran and showed no fault, and the others were left out.
    pub partly_tested: u64,
    /// The calls that fail in the library's first choice of algorithm. In a diff, only those that newly fail.
    pub faults: Calls,
    /// The calls that fail only in other algorithms.
    pub faults_if_tuned: Calls,
    /// In a diff: the calls that met a fault on the old stack too, and meet no new one.
    pub old_faults: Calls,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Calls {
    pub calls: u64,
    pub distinct: u64,
    /// The names of those that are made most often.
    pub examples: Vec<String>,
}

impl Calls {
    fn of<'a>(calls: impl Iterator<Item = &'a TestedCall>) -> Self {
        let mut all: Vec<_> = calls.map(|call| (Reverse(call.count), CallName::of(&call.case).name)).collect();
        all.sort_unstable();
        let mut examples: Vec<_> = all.iter().take(EXAMPLES).map(|(_, name)| name.to_string()).collect();
        examples.dedup();
        Self {
            calls: all.iter().fold(0, |sum, (count, _)| sum.saturating_add(count.0)),
            distinct: all.len() as u64,
            examples,
        }
    }
}

/// What a diff knows beyond its new run.
pub struct Baseline<'a> {
    pub run: &'a Summary,
    pub targets: Vec<&'a TargetRecord>,
    /// By the keys of the calls.
    pub new_faults: HashMap<u64, CallResult>,
}

/// The key by which targets share an [`Exposure`]: the device's model, or a CPU library's label.
pub fn stack_of(target: &TargetRecord) -> &str {
    target.device.as_ref().map_or(target.label(), |device| &device.model)
}

fn calls_on<'a>(run: &'a Summary, targets: &[&TargetRecord]) -> impl Iterator<Item = (&'a u64, &'a TestedCall)> {
    let of_targets = run.workload.iter().filter(|(label, _)| targets.iter().any(|target| target.label() == &***label));
    of_targets.flat_map(|(_, calls)| &calls.0)
}

/// The count of each call of which any point ran, by its key.
fn begun(run: &Summary, targets: &[&TargetRecord]) -> HashMap<u64, u64> {
    let ran = calls_on(run, targets).filter(|(_, call)| call.result > CallResult::Skipped);
    ran.map(|(key, call)| (*key, call.count)).collect()
}

/// Each call with its most severe result on any of the targets.
fn results<'a>(run: &'a Summary, targets: &[&TargetRecord]) -> HashMap<u64, &'a TestedCall> {
    let mut all = HashMap::<_, &TestedCall>::new();
    for (key, call) in calls_on(run, targets).filter(|(_, call)| !call.is_undecided()) {
        all.entry(*key)
            .and_modify(|known| *known = if call.result > known.result { call } else { known })
            .or_insert(call);
    }
    all
}

impl Exposure {
    /// One for each stack, if the run's suites count their calls.
    pub fn of_run(run: &Summary) -> Vec<Self> {
        let mut stacks = BTreeMap::<_, Vec<_>>::new();
        run.targets.iter().for_each(|target| stacks.entry(stack_of(target)).or_default().push(target));
        stacks.values().filter_map(|targets| Self::new(run, targets, None)).collect()
    }

    pub fn new(run: &Summary, targets: &[&TargetRecord], baseline: Option<&Baseline>) -> Option<Self> {
        let (now, before) = (results(run, targets), baseline.map(|baseline| results(baseline.run, &baseline.targets)));
        let those = |holds: &dyn Fn(&u64, CallResult) -> bool| {
            Calls::of(now.iter().filter(|(key, call)| holds(key, call.result)).map(|(_, call)| *call))
        };
        let ran_before = |key: &u64| {
            before.as_ref().is_none_or(|before| before.get(key).is_some_and(|call| call.result > CallResult::Skipped))
        };
        let was_skipped = |key: &u64| {
            before.as_ref().and_then(|before| before.get(key)).is_some_and(|call| call.result == CallResult::Skipped)
        };
        let is_tested = |key: &u64, result| result > CallResult::Skipped && ran_before(key);
        let is_skipped = |key: &u64, result| result == CallResult::Skipped || was_skipped(key);
        let begun_before = baseline.map(|baseline| begun(baseline.run, &baseline.targets));
        let mut partly_tested = begun(run, targets);
        partly_tested.retain(|key, _| {
            begun_before.as_ref().is_none_or(|before| before.contains_key(key))
                && now.get(key).is_none_or(|call| !is_tested(key, call.result) && !is_skipped(key, call.result))
        });
        let fault = |key: &u64, result| baseline.map_or(Some(result), |baseline| baseline.new_faults.get(key).copied());
        let sum = |of: fn(&crate::record::SuiteSource) -> Option<u64>| {
            run.header.suites.iter().filter_map(of).fold(0, u64::saturating_add)
        };
        // Records of the first release do not say how many calls their suites have.
        let calls = sum(|suite| suite.calls).max(those(&|_, _| true).calls);
        let mut labels: Vec<_> = targets.iter().map(|target| target.label().to_string()).collect();
        labels.sort();
        labels.dedup();
        (calls > 0).then(|| Self {
            targets: labels,
            calls,
            tested: those(&is_tested).calls,
            skipped: those(&is_skipped).calls,
            unread: sum(|suite| suite.unread_calls),
            partly_tested: partly_tested.into_values().fold(0, u64::saturating_add),
            faults: those(&|key, result| fault(key, result) == Some(CallResult::Fails)),
            faults_if_tuned: those(&|key, result| fault(key, result) == Some(CallResult::FailsIfTuned)),
            old_faults: those(&|key, result| result == CallResult::Fails && fault(key, result) != Some(result)),
        })
    }

    /// Whether at least this fraction of the job's calls was tested.
    pub fn covers(&self, fraction: f64) -> bool {
        self.tested == self.calls || (fraction < 1.0 && self.tested as f64 >= fraction * self.calls as f64)
    }
}
