//! The order of a plan's points when a run has only so much time.
//!
//! Most faults show at small sizes, in the few cases that aim at them. So the cases take turns, each turn is worth the
//! same time, and each case draws its points in a shuffled order. An expensive point waits until its case has saved up for it.

use super::{Plan, Planned, shard};
use crate::gemm::{Algorithms, shuffle};
use crate::harness::supervise::WorkerState;
use crate::vendor::Capabilities;

/// What a case may spend in one turn, in the nanoseconds of [`shard::cost`].
const TURN: u64 = 100_000;
/// Some points may cost a new worker. They are held back until the others have taken this long, since a worker
/// takes milliseconds to start on a CPU, and seconds on a GPU or in Python.
const BETWEEN_CPU_WORKERS: u64 = 500_000_000;
const BETWEEN_SLOW_WORKERS: u64 = 10_000_000_000;

struct Queue<'a> {
    points: Box<dyn Iterator<Item = (Planned, u64)> + Send + 'a>,
    next: Option<(Planned, u64)>,
    credit: u64,
}

pub fn points<'a>(plan: &'a Plan, capabilities: &'a Capabilities) -> impl Iterator<Item = Planned> + Send + 'a {
    let profile = &capabilities.profile;
    let queue = |case| {
        let count = plan.case(case).0.points();
        let planned = (0..count).filter_map(move |place| plan.point(capabilities, case, shuffle(place, count, 0)));
        let mut points = planned.map(|planned| {
            let cost = shard::cost(&planned, profile);
            (planned, cost)
        });
        Queue { next: points.next(), points: Box::new(points), credit: 0 }
    };
    let mut queues: Vec<_> = (0..plan.cases.len()).map(queue).collect();
    let starts_slowly = profile.is_on_device() || profile.is_interpreted();
    let between_workers = if starts_slowly { BETWEEN_SLOW_WORKERS } else { BETWEEN_CPU_WORKERS };
    let (mut held, mut spent, mut turn) = (Vec::new(), 0_u64, TURN);
    let rounds = std::iter::from_fn(move || {
        if queues.is_empty() {
            return None;
        }
        let (mut round, before) = (Vec::new(), spent);
        for queue in &mut queues {
            queue.credit = queue.credit.saturating_add(turn);
            while let Some((planned, cost)) = queue.next.take_if(|(_, cost)| *cost <= queue.credit) {
                (queue.next, queue.credit, spent) =
                    (queue.points.next(), queue.credit - cost, spent.saturating_add(cost));
                if !is_slow_to_start(&planned) { &mut round } else { &mut held }.push(planned);
            }
        }
        // Only expensive points are left.
        turn = if spent == before { turn.saturating_mul(2) } else { turn };
        queues.retain(|queue| queue.next.is_some());
        if spent >= between_workers || queues.is_empty() {
            held.sort_by_key(state);
            round.append(&mut held);
            spent = 0;
        }
        Some(round)
    });
    rounds.flatten()
}

/// An invalid call often ends its worker, and listing a library's configurations takes as long as starting one.
fn is_slow_to_start(planned: &Planned) -> bool {
    let point = &planned.job.point;
    state(planned) != WorkerState::default()
        || point.conditions.invalid.is_some()
        || matches!(point.algorithms, Algorithms::Every(_))
}

fn state(planned: &Planned) -> WorkerState {
    WorkerState::of(&planned.job.point.conditions)
}
