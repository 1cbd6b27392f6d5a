//! Follows each point from stack to stack, and sums the points of each case.
//!
//! A point is only ever compared with itself, so a run that left out a failing point does not count as a fix.

use super::stack::{StackIndex, StoredStack, malformed};
use super::{CORRUPTION, Failure, History, HistoryError, KernelChange, Query, Series, Step, database_error};
use crate::analysis::clauses::is_unbounded;
use crate::gemm::{Clause, Level, Named};
use rusqlite::Row;
use std::collections::BTreeMap;

/// Its row, its id and its case.
type Point = (i64, String, String);

/// A point in one run.
struct StoredResult {
    /// An index in [`StackIndex::stacks`].
    stack: usize,
    skipped: bool,
    clause: Option<Clause>,
    fails: bool,
    reason: Option<String>,
    problem: i64,
    data: i64,
    digest: Option<String>,
    error: Option<f64>,
    bound_used: Option<f64>,
    micros: Option<f64>,
    kernels: Option<String>,
    culprit: Option<String>,
}

impl StoredResult {
    fn load(row: &Row, stack: usize) -> rusqlite::Result<Self> {
        let name: Option<String> = row.get(5)?;
        let is_corrupt = name.as_deref() == Some(CORRUPTION);
        let parse = |name| if is_corrupt { Ok(Clause::Repeatable) } else { Clause::parse(name) };
        let clause = name.as_deref().map(parse).transpose().map_err(malformed)?;
        Ok(Self {
            stack,
            skipped: row.get(4)?,
            clause,
            fails: is_corrupt || clause.is_some_and(|clause| clause.level() == Level::Must),
            reason: row.get(6)?,
            problem: row.get(7)?,
            data: row.get(8)?,
            digest: row.get(9)?,
            error: row.get(10)?,
            bound_used: row.get(11)?,
            micros: row.get(12)?,
            kernels: row.get(13)?,
            culprit: row.get(14)?,
        })
    }

    /// The hashes of the inputs, and the output's digest. `None` if the output was wrong or not repeatable.
    fn bits(&self) -> Option<((i64, i64), &str)> {
        let is_steady = !self.fails && self.clause != Some(Clause::Repeatable);
        Some(((self.problem, self.data), self.digest.as_deref().filter(|_| is_steady)?))
    }
}

#[derive(Default)]
struct Sums {
    step: Step,
    /// By the stack where they were last timed: the points' time there, and here.
    times: BTreeMap<usize, [f64; 2]>,
}

#[derive(Default)]
struct CaseTotals {
    /// By the place of the stack.
    steps: BTreeMap<usize, Sums>,
    /// The last stack on which some point stopped failing.
    last_fixed: Option<usize>,
    /// Some point has a failure that no later stack has fixed.
    is_open: bool,
}

impl CaseTotals {
    /// `outcomes` are one point's on one target, in the order of their stacks.
    fn add(&mut self, id: &str, outcomes: &[StoredResult], index: &StackIndex) {
        let (mut failed_on, mut last_time) = (Vec::<&StoredStack>::new(), BTreeMap::new());
        let mut last_bits: BTreeMap<(i64, i64), Vec<&str>> = BTreeMap::new();
        let mut last_kernels = BTreeMap::new();
        let is_rounded = outcomes.iter().any(|run| run.error.is_some() || run.clause == Some(Clause::Bound));
        for runs in outcomes.chunk_by(|left, right| left.stack == right.stack) {
            let Sums { step, times } = self.steps.entry(runs[0].stack).or_default();
            step.points += 1;
            if runs.iter().all(|run| run.skipped) {
                step.skipped += 1;
                continue;
            }
            let (stack, failed) = (&index.stacks[runs[0].stack].0, !failed_on.is_empty());
            let failure = runs.iter().find(|run| run.fails);
            if let Some(StoredResult { clause: Some(clause), reason, culprit, .. }) = failure {
                if step.failure.is_none() || (!failed && step.newly_failing == 0) {
                    step.failure = Some(Failure {
                        id: id.into(),
                        clause: *clause,
                        reason: stack.secrets.hide(reason.as_deref().unwrap_or_default()),
                        kernels: culprit.clone(),
                    });
                }
                step.failing += 1;
                step.newly_failing += u64::from(!failed);
                failed_on.push(stack);
            } else {
                step.warning += u64::from(runs.iter().any(|run| run.clause.is_some()));
                failed_on.retain(|earlier| !stack.can_show_fix_of(earlier));
                self.last_fixed = self.last_fixed.max((failed && failed_on.is_empty()).then_some(runs[0].stack));
            }

            let mut bits: BTreeMap<_, Vec<_>> = BTreeMap::new();
            runs.iter()
                .filter_map(StoredResult::bits)
                .for_each(|(inputs, digest)| bits.entry(inputs).or_default().push(digest));
            let changes: Vec<bool> = (bits.iter())
                .filter_map(|(inputs, now)| Some(!last_bits.get(inputs)?.iter().any(|before| now.contains(before))))
                .collect();
            step.bits_compared += u64::from(!changes.is_empty());
            step.bits_changed += u64::from(changes.contains(&true));
            last_bits.extend(bits);

            // A point that dies has not launched all its kernels.
            if let Some((problem, new)) =
                runs.iter().filter(|run| !run.fails).find_map(|run| Some((run.problem, run.kernels.as_ref()?)))
                && let Some(old) = last_kernels.insert(problem, new).filter(|old| *old != new)
            {
                step.kernels_changed += 1;
                step.kernel_change.get_or_insert_with(|| KernelChange {
                    id: id.into(),
                    old: old.clone(),
                    new: new.clone(),
                });
            }

            step.unbounded += u64::from(is_rounded && runs.iter().any(|run| is_unbounded(run.clause, run.bound_used)));
            step.error = runs.iter().filter_map(|run| run.error).chain(step.error).reduce(f64::max);
            step.bound_used = runs.iter().filter_map(|run| run.bound_used).chain(step.bound_used).reduce(f64::max);
            // Disturbances only ever add time.
            let timed = runs.iter().filter_map(|run| Some((run.problem, run.micros?)));
            if let Some((problem, micros)) = timed.min_by(|left, right| left.1.total_cmp(&right.1)) {
                step.timed += 1;
                *step.micros.get_or_insert(0.0) += micros;
                if let Some((stack, before)) = last_time.insert(problem, (runs[0].stack, micros)) {
                    let sums = times.entry(stack).or_default();
                    *sums = [sums[0] + before, sums[1] + micros];
                }
            }
        }
        self.is_open |= !failed_on.is_empty();
    }

    fn finish(self, target: &str, case: String, index: &StackIndex) -> Series {
        let fixed = self.steps.keys().position(|&stack| Some(stack) == self.last_fixed).filter(|_| !self.is_open);
        let mut last_timed = None;
        let step = |(place, Sums { step, times }): (usize, Sums)| {
            let (stack, label_parts) = index.stacks[place].clone();
            let time_ratio = last_timed.and_then(|last| times.get(&last)).map(|[before, now]| now / before);
            last_timed = step.micros.map(|_| place).or(last_timed);
            let [error, bound_used] = [step.error, step.bound_used].map(|most| most.filter(|_| step.unbounded == 0));
            Step {
                label: label_parts.join(", "),
                label_parts,
                version: stack.version,
                driver: stack.driver,
                error,
                bound_used,
                time_ratio,
                ..step
            }
        };
        let steps: Vec<_> = self.steps.into_iter().map(step).collect();
        Series {
            target: target.into(),
            case,
            first_failure: steps.iter().position(|step| step.failing > 0),
            fixed,
            last_change_of_bits: steps.iter().rposition(|step| step.bits_changed > 0),
            last_change_of_kernels: steps.iter().rposition(|step| step.kernels_changed > 0),
            steps,
        }
    }
}

impl History {
    /// By target and case.
    pub fn series(&self, query: &Query) -> Result<Vec<Series>, HistoryError> {
        self.follow(query).map_err(database_error(&self.path))
    }

    fn follow(&self, query: &Query) -> rusqlite::Result<Vec<Series>> {
        // Both readings must see the same runs.
        let snapshot = self.connection.unchecked_transaction()?;
        let index = StackIndex::load(&snapshot, query.order)?;
        let target_of = |outcome: &StoredResult| index.stacks[outcome.stack].0.target.as_str();
        let mut cases: BTreeMap<&str, BTreeMap<String, CaseTotals>> = BTreeMap::new();
        let mut absorb = |(_, id, case): &Point, outcomes: &mut Vec<StoredResult>| {
            outcomes.retain(|outcome| target_of(outcome).contains(&query.target));
            outcomes.sort_by_key(|outcome| outcome.stack);
            for own in outcomes.chunk_by(|left, right| target_of(left) == target_of(right)) {
                cases.entry(target_of(&own[0])).or_default().entry(case.clone()).or_default().add(id, own, &index);
            }
            outcomes.clear();
        };

        let mut statement = snapshot.prepare(
            "SELECT id, name, case_name, target, skipped, clause, reason, problem, data, digest, error, bound_used, micros,
                    (SELECT names FROM kernel_lists WHERE kernel_lists.id = kernels),
                    (SELECT names FROM kernel_lists WHERE kernel_lists.id = culprit)
             FROM points CROSS JOIN results ON results.point = id LEFT JOIN launches USING (point, target)
             WHERE instr(name, ?) > 0 ORDER BY id",
        )?;
        let (mut rows, mut point, mut outcomes) = (statement.query([&query.filter])?, None::<Point>, Vec::new());
        while let Some(row) = rows.next()? {
            let id: i64 = row.get(0)?;
            if point.as_ref().is_none_or(|(current, ..)| *current != id) {
                point.iter().for_each(|point| absorb(point, &mut outcomes));
                point = Some((id, row.get(1)?, row.get(2)?));
            }
            let stack = index.targets.get(&row.get(3)?).ok_or_else(|| malformed("a result has no target"))?;
            outcomes.push(StoredResult::load(row, *stack)?);
        }
        point.iter().for_each(|point| absorb(point, &mut outcomes));

        let index = &index;
        let of_target = |(target, cases): (&str, BTreeMap<String, CaseTotals>)| {
            cases.into_iter().map(|(name, case)| case.finish(target, name, index)).collect::<Vec<_>>()
        };
        Ok(cases.into_iter().flat_map(of_target).collect())
    }
}
