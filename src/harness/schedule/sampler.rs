//! Makes a point's call and hands back the output as it is, to be measured and not judged.

use crate::gemm::{Conditions, Direction, Point, Role, Scalar, Selection, Side, codec};
use crate::harness::assess::{refused, skip};
use crate::harness::protocol::{CallRequest, Report};
use crate::harness::stop::Halt;
use crate::harness::supervise::{CallOutcome, Script, Slot, Supervisor};
use crate::oracle::{Poison, Round};
use crate::record::{Skip, SkipKind};
use crate::vendor::{Algorithm, Capabilities, Route};

/// One call, through one route, with one algorithm.
pub struct Sampled {
    pub route: Route,
    /// Its place among the library's offers.
    pub offer: usize,
    pub algorithm: Option<Algorithm>,
    /// The first matrix, in storage order.
    pub output: Result<Vec<Scalar>, Unsampled>,
}

#[derive(Clone, Debug)]
pub enum Unsampled {
    /// The library was allowed not to make the call.
    Declined(String),
    Failed(String),
}

/// What one call left in its outputs.
pub struct Returned {
    /// How many algorithms the library offers for the call.
    pub offered: usize,
    /// Each output's whole buffer.
    pub buffers: Vec<(Role, Vec<u8>)>,
}

pub struct Sampler<'a> {
    capabilities: &'a Capabilities,
    supervisor: Supervisor,
    slot: Slot,
}

impl<'a> Sampler<'a> {
    pub fn new(capabilities: &'a Capabilities, supervisor: Supervisor) -> Self {
        Self { capabilities, supervisor, slot: Slot::new() }
    }

    /// Every algorithm of every route. The point's output must have no padding.
    pub fn sample(&mut self, point: &Point, routes: &[Route]) -> Result<Vec<Sampled>, Halt> {
        let mut all = self.call(point, routes.iter().map(|&route| (route, 0)).collect())?;
        let others = all.iter().flat_map(|first| {
            let offered = first.algorithm.as_ref().map_or(1, |algorithm| algorithm.offered);
            (1..offered).map(|offer| (first.route, offer))
        });
        let others = self.call(point, others.collect())?;
        all.extend(others);
        Ok(all)
    }

    /// `None` if the call did not return a result.
    pub fn outputs(
        &mut self,
        round: (Round, Poison, Conditions),
        route: Route,
        algorithm: Selection,
        side: Side,
    ) -> Result<Option<Returned>, Halt> {
        let call = CallRequest { algorithm, ..CallRequest::new(route, side) };
        let script = Script::write_round(self.capabilities, round, [call].into_iter(), &mut self.slot)?;
        let (ending, call) = (self.supervisor.perform(&script, &mut self.slot)?.remove(0), &script.calls[0]);
        let CallOutcome::Returned(Report { error: None, algorithm, .. }) = ending.outcome else { return Ok(None) };
        let outputs =
            script.tensors(call).filter(|tensor| Direction::of(tensor.role, call.output) == Direction::Output);
        let buffers =
            outputs.map(|tensor| (tensor.role, script.after(call, tensor.role, &self.slot).to_vec())).collect();
        Ok(Some(Returned { offered: algorithm.map_or(1, |algorithm| algorithm.offered), buffers }))
    }

    fn call(&mut self, point: &Point, calls: Vec<(Route, usize)>) -> Result<Vec<Sampled>, Halt> {
        if calls.is_empty() {
            return Ok(Vec::new());
        }
        let (problem, round) = (&point.problem, (Round::new(point, 0, 0), Poison::FULL, point.conditions));
        let request = |(series, &(route, offer))| CallRequest {
            algorithm: Selection::Offer(offer),
            series,
            ..CallRequest::new(route, Side::End)
        };
        let script =
            Script::write_round(self.capabilities, round, calls.iter().enumerate().map(request), &mut self.slot)?;
        let endings = self.supervisor.perform(&script, &mut self.slot)?;

        let values = |call: &CallRequest| {
            let (element, group) = (problem.signature.c, &problem.groups[0]);
            let mut parts = vec![0.0; group.m * group.n * element.parts()];
            let bytes =
                &script.after(call, call.output, &self.slot)[script.output(call).layout.bytes_of(0, group.m * group.n)];
            codec::decode(element, bytes, &mut parts);
            let scalar = |parts: &[f64]| Scalar { re: parts[0], im: parts.get(1).copied().unwrap_or(0.0) };
            parts.chunks(element.parts()).map(scalar).collect()
        };
        let sampled = script.calls.iter().zip(endings).map(|(call, ending)| {
            let skipped = skip(self.capabilities, call.route, problem, &ending.outcome);
            let (algorithm, output) = match (ending.outcome, skipped) {
                (_, Some(Skip { kind: SkipKind::NoResources, reason })) => return Err(Halt::Broken(reason)),
                (_, Some(Skip { reason, .. })) => (None, Err(Unsampled::Declined(reason))),
                (CallOutcome::Returned(Report { error: None, algorithm, .. }), _) => (algorithm, Ok(values(call))),
                (CallOutcome::Returned(Report { error: Some(error), .. }), _) => {
                    (None, Err(Unsampled::Failed(refused(&error))))
                }
                (CallOutcome::Died(death), _) => (None, Err(Unsampled::Failed(format!("the library {death}")))),
                (CallOutcome::Abandoned, _) => (None, Err(Unsampled::Failed("the call was never made".into()))),
            };
            Ok(Sampled { route: call.route, offer: calls[call.series].1, algorithm, output })
        });
        sampled.collect()
    }
}
