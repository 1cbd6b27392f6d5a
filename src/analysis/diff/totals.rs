//! Sums up one pair of targets: its times, its classes, and what they amount to.

use super::compact::{CompactPoint, CompactRun};
use super::matching::PairFindings;
use super::model::Untested;
use super::noise::{self, NoiseModel, Speed};
use super::pairing::{Cards, TargetPair};
use super::precision::PrecisionLoss;
use super::{Class, TargetDiff, Times, environment};
use crate::gemm::{Clause, EntryKind};
use crate::record::{Timing, WorkloadShare, split_entry};
use crate::text::counted;
use std::collections::{BTreeMap, HashSet};

/// Judges the times too, since that takes all of the pair's points.
pub fn sum_up(
    pair: &TargetPair,
    [old, new]: [&CompactRun; 2],
    findings: &mut PairFindings,
    same_processor: bool,
    noise: Option<f64>,
) -> TargetDiff {
    let names = |cards: &Cards| cards.iter().map(|target| target.name.clone()).collect();
    let on_device = pair.old.iter().chain(&pair.new).all(|target| target.device.is_some());
    let mut comparison = TargetDiff {
        name: pair.name(),
        old_targets: names(&pair.old),
        new_targets: names(&pair.new),
        environment: environment::of_targets(&pair.old, &pair.new),
        untested: Untested::of(new, findings),
        times: judge_times([old, new], findings, |pairs| NoiseModel::new(pairs, on_device, same_processor, noise)),
        ..TargetDiff::default()
    };
    let (mut total, mut classes) = (WorkloadShare::default(), BTreeMap::<Class, WorkloadShare>::new());
    let mut declined = HashSet::new();
    for (place, finding) in &findings.old {
        let compact = &old.points[*place as usize];
        finding.classes.iter().for_each(|class| classes.entry(class).or_default().add(compact.calls()));
        if !finding.counterpart.is_some_and(|place| declined.insert(place)) {
            total.add(compact.calls());
        }
    }
    let mut precision_loss = PrecisionLoss::default();
    for (place, finding) in &findings.new {
        let compact = &new.points[*place as usize];
        let meeting = compact.calls().filter(|_| !compact.first_choice_passed);
        finding.classes.iter().for_each(|class| classes.entry(class).or_default().add(meeting));
        total.add(compact.calls());
        comparison.unchanged += u64::from(finding.classes.is_empty() && !declined.contains(place));
        comparison.bits_compared += u64::from(finding.tried.has(Class::BitsChanged));

        let was_whole = |old: &CompactPoint| old.ran() && !old.clauses.musts().any() && old.bits_kept.is_none();
        let got_worse = finding.classes.has(Class::NewlyFailing) || finding.classes.has(Class::ErrorGrew);
        if let Some(bits) = compact.bits_kept
            && got_worse
            && finding.counterpart.is_some_and(|place| was_whole(&old.points[place as usize]))
        {
            precision_loss.add(bits, compact.clauses.has(Clause::Precision));
        }
    }
    comparison.total = (&total).into();
    comparison.times = comparison.times.map(|times| Times { calls: total.calls, ..times });
    comparison.classes = classes.into_iter().map(|(class, share)| (class, (&share).into())).collect();
    comparison.insights.extend(precision_loss.insight(&comparison.environment));
    comparison.insights.extend(looped_before([old, new], findings));
    comparison
}

/// Such calls count as tested on both stacks, though the old one never made them as the job does.
fn looped_before([old, new]: [&CompactRun; 2], findings: &PairFindings) -> Option<String> {
    let is_loop =
        |run: &CompactRun, point: &CompactPoint| split_entry(run.string(point.entry)).1 == Some(EntryKind::Loop);
    let mut looped = WorkloadShare::default();
    for (place, finding) in &findings.new {
        let own = &new.points[*place as usize];
        let before = finding.counterpart.map(|place| &old.points[place as usize]);
        if own.ran() && !is_loop(new, own) && before.is_some_and(|before| before.ran() && is_loop(old, before)) {
            looped.add(own.calls());
        }
    }
    let calls = (looped.calls > 0).then(|| counted(looped.calls, "batched call"))?;
    Some(format!("The old run made {calls} of the workload only as a loop of plain calls."))
}

fn judge_times(
    [old, new]: [&CompactRun; 2],
    findings: &mut PairFindings,
    judge: impl Fn(&[[&Timing; 2]]) -> NoiseModel,
) -> Option<Times> {
    let timed = findings.new.iter_mut().filter(|(_, finding)| finding.tried.has(Class::Slower));
    let timed: Vec<_> = timed
        .filter_map(|(place, finding)| {
            let (old, new) = (&old.points[finding.counterpart? as usize], &new.points[*place as usize]);
            Some((finding, new, [old.timing()?, new.timing()?]))
        })
        .collect();
    let pairs: Vec<_> = timed.iter().map(|(.., pair)| *pair).collect();
    if pairs.is_empty() {
        return None;
    }
    let (judge, mut excused) = (judge(&pairs), 0);
    let mut fastest: BTreeMap<u64, [f64; 2]> = BTreeMap::new();
    let mut covered = WorkloadShare::default();
    for (finding, compact, [old, new]) in timed {
        let speed = judge.speed(old, new);
        finding.test(Class::Slower, speed == Speed::Slower);
        finding.test(Class::Faster, speed == Speed::Faster);
        excused += u64::from(speed == Speed::Excused);
        covered.add(compact.calls());
        if let Some(call) = compact.calls() {
            let least = fastest.entry(call.key).or_insert([f64::INFINITY; 2]);
            *least = [0, 1].map(|side| least[side].min([old, new][side].median * 1e-6 * call.count as f64));
        }
    }
    let mut ratios: Vec<_> = pairs.iter().map(|[old, new]| noise::ratio(old, new)).collect();
    Some(Times {
        points: pairs.len() as u64,
        ratio: *ratios.select_nth_unstable_by(pairs.len() / 2, f64::total_cmp).1,
        noise: judge.noise,
        excused,
        workload_seconds: fastest.into_values().reduce(|sum, each| [sum[0] + each[0], sum[1] + each[1]]),
        timed_calls: covered.calls,
        calls: covered.calls,
    })
}
