//! Chooses among the candidates of each case that asks for points by kernel.
//!
//! Capturing a call names its kernels in microseconds, whatever its size. So a few points for each kernel that turns up
//! check far more kernels than a sweep of the same cost.

use crate::gemm::{Operand, Side};
use crate::harness::plan::{CandidatePicker, Plan, Planned};
use crate::harness::protocol::{CallRequest, Purpose, is_capturable};
use crate::harness::stop::Halt;
use crate::harness::supervise::{CallOutcome, Script, Site, Slot, Supervisor};
use crate::oracle::{Poison, Round};
use crate::text::counted;
use crate::vendor::{Capabilities, Route};
use std::collections::{BTreeMap, BTreeSet};

const CANDIDATES_IN_A_REQUEST: usize = 2048;
/// Each costs a new worker. The search of a case ends after this many, and a fixed sample makes up for the rest.
const MAX_DEATHS: usize = 8;

/// The fixed sample of a target that names no kernels.
struct SampleLimits {
    /// For each type: this many times the points that a kernel would get.
    kernels: usize,
    most_elements: usize,
    most_multiply_adds: f64,
}

const HOST_SAMPLE: SampleLimits =
    SampleLimits { kernels: 4, most_elements: 1 << 23, most_multiply_adds: (1 << 28) as f64 };
const DEVICE_SAMPLE: SampleLimits =
    SampleLimits { kernels: 32, most_elements: 1 << 27, most_multiply_adds: (1_u64 << 37) as f64 };

pub struct KernelSearch<'a> {
    pub capabilities: &'a Capabilities,
    pub supervisor: Supervisor,
    /// Takes a line for each case.
    pub say: &'a dyn Fn(String),
}

impl KernelSearch<'_> {
    /// The plan with only the candidates that this library is to run.
    pub fn choose<'a>(mut self, plan: &Plan<'a>) -> Result<Plan<'a>, Halt> {
        let (mut all, mut slot) = (BTreeMap::new(), Slot::new());
        for (case, per_kernel) in plan.cases_of_candidates() {
            let (mut picker, mut chosen) = (CandidatePicker::new(per_kernel), BTreeSet::new());
            // The search alone can take a minute.
            let is_whole = self.capabilities.captures
                && !plan.has_time_limit()
                && self.capture(plan, case, &mut slot, &mut picker, &mut chosen)?;
            chosen.extend(picker.chosen());
            let how = match picker.named_kernels() {
                kernels @ 1.. if is_whole => format!("for {}", counted(kernels as u64, "kernel")),
                _ => {
                    chosen.extend(self.fixed_sample(plan, case, per_kernel));
                    "as a fixed sample, since this library named no kernels for them beforehand".into()
                }
            };
            if !chosen.is_empty() && !plan.has_time_limit() {
                (self.say)(format!("{}: chose {} {how}", plan.case(case).1, counted(chosen.len() as u64, "point")));
            }
            all.insert(case, chosen);
        }
        Ok(plan.with_chosen(all))
    }

    /// Says whether it went through every candidate. Those that must run whatever their kernel go into `chosen`: one
    /// that ends its worker, and for each type the first that cannot be captured, or that the library does not claim.
    fn capture(
        &mut self,
        plan: &Plan,
        case: usize,
        slot: &mut Slot,
        picker: &mut CandidatePicker,
        chosen: &mut BTreeSet<u64>,
    ) -> Result<bool, Halt> {
        let (capabilities, mut deaths, mut uncaptured) = (self.capabilities, 0, BTreeMap::new());
        let mut candidates = plan.points_of(capabilities, case).filter_map(|planned| {
            let (problem, routes) = (&planned.job.point.problem, &planned.job.routes);
            let route = routes.iter().copied().find(|route| is_capturable(*route, problem));
            if route.is_none() {
                uncaptured.entry((problem.signature, routes.is_empty())).or_insert(planned.origin.index);
            }
            Some((planned, route?))
        });
        while deaths < MAX_DEATHS {
            let batch: Vec<_> = candidates.by_ref().take(CANDIDATES_IN_A_REQUEST).collect();
            if batch.is_empty() {
                break;
            }
            let (script, mut endings) = (self.script(&batch), Vec::new());
            script.write(slot)?;
            while endings.len() < batch.len() && deaths < MAX_DEATHS {
                let first = endings.len();
                self.supervisor.perform_some(&script, slot, &mut endings)?;
                for ((Planned { job, origin }, _), ending) in batch.iter().zip(&endings).skip(first) {
                    if matches!(ending.outcome, CallOutcome::Died(_)) {
                        deaths += 1;
                        chosen.insert(origin.index);
                    }
                    picker.offer(origin.index, &job.point.problem, ending.kernels.as_deref().unwrap_or_default());
                }
            }
        }
        drop(candidates);
        chosen.extend(uncaptured.into_values());
        Ok(deaths < MAX_DEATHS)
    }

    fn script(&self, batch: &[(Planned, Route)]) -> Script {
        let tensors =
            |(planned, route): &(Planned, Route)| self.capabilities.tensors(*route, &planned.job.point.problem);
        let mut script = Script::with_room_for(batch.len());
        for candidate @ (Planned { job, .. }, route) in batch {
            let round = Round::new(&self.capabilities.adapted(&job.point, *route), 0, 0);
            script.stage(round, Poison::NONE, job.point.conditions, tensors(candidate).0, Site::Nowhere);
        }
        for (round, candidate) in batch.iter().enumerate() {
            let (algorithm, purpose) = (candidate.0.job.point.algorithms.first(), Purpose::Capture);
            let call =
                CallRequest { round, series: round, algorithm, purpose, ..CallRequest::new(candidate.1, Side::End) };
            script.push(call, tensors(candidate));
        }
        script
    }

    /// For each type, the first candidates of a size that suits the target. Its very first stands in if there are none.
    fn fixed_sample(&self, plan: &Plan, case: usize, per_kernel: usize) -> Vec<u64> {
        let sample = if self.capabilities.profile.is_on_device() { DEVICE_SAMPLE } else { HOST_SAMPLE };
        let mut by_type = BTreeMap::<_, (u64, Vec<u64>)>::new();
        for Planned { job, origin } in plan.points_of(self.capabilities, case) {
            let problem = &job.point.problem;
            let elements: usize = [Operand::A, Operand::B, Operand::C].iter().map(|&each| problem.elements(each)).sum();
            let suits = elements <= sample.most_elements && problem.volume() <= sample.most_multiply_adds;
            let (_, taken) = by_type.entry(problem.signature).or_insert((origin.index, Vec::new()));
            if suits && !job.routes.is_empty() && taken.len() < sample.kernels * per_kernel {
                taken.push(origin.index);
            }
        }
        by_type.into_values().flat_map(|(first, taken)| if taken.is_empty() { vec![first] } else { taken }).collect()
    }
}
