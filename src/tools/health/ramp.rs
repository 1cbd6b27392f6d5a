//! Steps through one type's loads from the smallest to the largest, as far as the target's speed allows.

use crate::gemm::{Operand, Problem, Scaling, Transpose};
use crate::harness::Target;
use crate::suite::Suite;
use crate::tools::soak::Load;
use std::time::Duration;

/// The prefix of the cases that run only on a target that supports none of the other cases' types.
const FALLBACK_CASES: &str = "health/other";
/// A product this large has work for every SM. Where the host checks, larger ones would take gigabytes for each card.
const FILLS_A_CARD: f64 = (1_u64 << 32) as f64;

/// The transposes and the scaling, in which loads of one type and size can differ.
fn form(load: &Load) -> ([Transpose; 2], Option<Scaling>) {
    let problem = &load.point.problem;
    ([Operand::A, Operand::B].map(|input| problem.groups[0].transpose(input)), problem.scaling)
}

fn has_one_type(one: &Load, other: &Load) -> bool {
    one.point.problem.signature == other.point.problem.signature
}

/// The loads that the target can run: by type, then by form, then by size. A type has several forms only if
/// the library may decline a call.
pub fn loads(suite: &Suite, target: &Target, memory: f64) -> Vec<Load> {
    let mut all = Load::all(&[suite], &target.capabilities, false, memory);
    all.retain(|load| load.route.is_ok() && (load.stays_on_device || load.point.problem.volume() <= FILLS_A_CARD));
    if all.iter().any(|load| !load.case.starts_with(FALLBACK_CASES)) {
        all.retain(|load| !load.case.starts_with(FALLBACK_CASES));
    }
    let may_decline =
        |load: &Load| load.route.is_ok_and(|route| target.capabilities.may_decline(route, &load.point.problem));
    let mut ramps: Vec<Vec<Load>> = Vec::new();
    for load in all {
        let last_of_type = ramps.iter().rposition(|steps| has_one_type(&steps[0], &load));
        let is_its_own = |steps: &&mut Vec<Load>| has_one_type(&steps[0], &load) && form(&steps[0]) == form(&load);
        match (ramps.iter_mut().find(is_its_own), last_of_type) {
            (Some(steps), _) => steps.push(load),
            (None, None) => ramps.push(vec![load]),
            (None, Some(last)) if may_decline(&load) => ramps.insert(last + 1, vec![load]),
            (None, Some(_)) => {}
        }
    }
    ramps.iter_mut().for_each(|steps| steps.sort_by_key(|load| load.point.problem.volume() as u64));
    ramps.into_iter().flatten().collect()
}

/// How many turns a load has had, and how long they took.
#[derive(Clone, Copy, Default)]
pub struct TurnTimes {
    pub turns: usize,
    /// The time of the fastest turn.
    pub cost: Option<Duration>,
}

pub struct SizeRamp<'a> {
    steps: &'a [Load],
    /// The same type's loads in other forms, for when the library declines this one. The next to try is last.
    other_forms: Vec<&'a [Load]>,
    /// The timings of the steps below the present one.
    below: Vec<TurnTimes>,
    pub times: TurnTimes,
    /// It has run a load that fills a card, or the largest that the library takes or is fast enough for.
    pub is_large_enough: bool,
}

impl<'a> SizeRamp<'a> {
    pub fn all(loads: &'a [Load]) -> Vec<Self> {
        let ramp = |of_type: &'a [Load]| {
            let mut other_forms: Vec<_> = of_type.chunk_by(|one, next| form(one) == form(next)).rev().collect();
            Some(Self {
                steps: other_forms.pop()?,
                other_forms,
                below: Vec::new(),
                times: TurnTimes::default(),
                is_large_enough: false,
            })
        };
        loads.chunk_by(has_one_type).filter_map(ramp).collect()
    }

    pub fn load(&self) -> &'a Load {
        &self.steps[self.below.len()]
    }

    pub fn problem(&self) -> &'a Problem {
        &self.load().point.problem
    }

    /// `affordable` is the most that a turn may cost.
    pub fn add_turn(&mut self, cost: Duration, affordable: Duration) {
        let TurnTimes { turns, cost: least } = self.times;
        self.times = TurnTimes { turns: turns + 1, cost: Some(least.map_or(cost, |least| least.min(cost))) };
        // A first turn also loads kernels and maps memory, so it cannot show that a target is slow.
        let is_slow = turns > 0 && self.next_cost().is_some_and(|next| next > affordable);
        self.is_large_enough |= is_slow || self.problem().volume() >= FILLS_A_CARD;
    }

    /// Goes up one step, if its first turn would take at most this long.
    pub fn step_up(&mut self, allowed: Duration) {
        if self.next_cost().is_some_and(|next| next <= allowed) {
            self.below.push(std::mem::take(&mut self.times));
        }
    }

    /// For a load that gave no output: goes down one step for good, or from the lowest on to another form.
    pub fn step_down(&mut self) {
        if let Some(times) = self.below.pop() {
            (self.steps, self.times, self.is_large_enough) = (&self.steps[..=self.below.len()], times, true);
        } else if let Some(steps) = self.other_forms.pop() {
            (self.steps, self.times) = (steps, TurnTimes::default());
        }
    }

    /// Estimates the next step's time as if all of it grew with m·n·k, which errs on the slow side.
    fn next_cost(&self) -> Option<Duration> {
        let next = &self.steps.get(self.below.len() + 1)?.point.problem;
        Some(self.times.cost?.mul_f64(next.volume() / self.problem().volume()))
    }
}
