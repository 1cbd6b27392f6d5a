//! Checks a load's outputs. The oracle judges one, the golden output. The rest need only equal it, which costs the host
//! next to nothing.

use super::flips::{Flips, bit_numbers};
use crate::gemm::{Clause, Level, Operand, Problem};
use crate::harness::{Assessment, Repeater};
use crate::record::{Breach, Observation, Skip};
use rayon::prelude::*;
use std::fmt::Write;

/// How many calls' bit flips are kept. A load that has failed this often is not run again.
const MAX_INCIDENTS: usize = 8;
// Where a bound allows both outputs, a difference that is rare and local is corruption. Another order
// of summation comes often, or changes much of the output; the control tells that from corruption.
const RARE: u64 = 8;
const LOCAL: usize = 16;
/// Corruption that is not rare escapes this many calls with a chance under 1 in 10^7.
pub const CONTROL_CALLS: usize = 16 * RARE as usize;

/// What a burst of calls is made on.
#[derive(Clone, Copy, PartialEq)]
pub enum Inputs {
    /// The load's own data.
    Own,
    /// Exact data, on which every order of summation gives the same bits.
    Control,
}

/// An output that the oracle has passed.
pub struct GoldenOutput {
    bytes: Vec<u8>,
    pub digest: u64,
}

/// What a load's calls have done so far, over all its sets of data.
#[derive(Default)]
pub struct LoadResults {
    pub seen: Observation,
    pub verified: u64,
    pub wrong: u64,
    /// Outputs that are within the bound, yet not what the same call gave before.
    pub unrepeatable: u64,
    differs_locally: bool,
    /// Outputs of the load's own data that were compared with a golden output, and those that differed from it, judged or not.
    compared: u64,
    differed: u64,
    /// The worker died, or the library refused.
    broke_off: bool,
    /// A line for each output that differed. Those of wrong outputs come first.
    pub incidents: Vec<String>,
    mask: u128,
}

impl LoadResults {
    pub fn skipped(skip: Skip) -> Self {
        Self { seen: Observation::skipped(skip), ..Self::default() }
    }

    /// Outputs that need the oracle are left unchecked, and uncounted, once `is_out_of_time` says so and a few are done.
    pub fn check(
        &mut self,
        repeater: &Repeater,
        problem: &Problem,
        inputs: Inputs,
        golden: &mut Option<GoldenOutput>,
        is_out_of_time: impl Fn() -> bool,
    ) {
        let outputs = repeater.outputs();
        if let Some(name) = repeater.algorithm().filter(|name| !self.seen.algorithms.iter().any(|known| known == name))
        {
            self.seen.algorithms.push(name.into());
        }
        self.seen.add_kernels(repeater.kernels());
        self.seen.output = self.seen.output.take().or(repeater.printed().map(String::from));
        if golden.is_none() {
            *golden = self.choose_golden(repeater, &outputs);
        }
        let usual = golden.as_ref().map(|golden| &golden.bytes[..]);
        let agree: Vec<_> = outputs.par_iter().map(|output| usual.is_some() && *output == usual).collect();
        if inputs == Inputs::Own && usual.is_some() {
            self.compared += agree.len() as u64;
            self.differed += agree.iter().filter(|agrees| !**agrees).count() as u64;
        }
        let mut judged = 0;
        for (call, agrees) in agree.into_iter().enumerate() {
            if agrees {
                self.verified += 1;
            } else if !self.is_finished() && (judged < MAX_INCIDENTS || !is_out_of_time()) {
                judged += 1;
                let flips = usual
                    .zip(outputs[call])
                    .map(|(usual, output)| Flips::between(usual, output, problem, repeater.output()));
                self.add_assessment(repeater.assess(call), flips, golden.as_ref(), problem, inputs);
            }
        }
    }

    /// Prefers an output that came twice, so that a corrupt one within the error bound does not become the golden one.
    fn choose_golden(&mut self, repeater: &Repeater, outputs: &[Option<&[u8]>]) -> Option<GoldenOutput> {
        let comes_again = |&call: &usize| {
            outputs[call].is_some() && outputs[call + 1..].iter().take(3).any(|later| *later == outputs[call])
        };
        let call = (0..outputs.len()).find(comes_again).or(outputs.iter().position(Option::is_some))?;
        let Assessment { failure: None, others, comparison: Some(comparison), .. } = repeater.assess(call) else {
            return None;
        };
        self.seen.add_comparison(&comparison);
        outputs[call]
            .filter(|_| others.is_empty())
            .map(|bytes| GoldenOutput { bytes: bytes.into(), digest: comparison.digest })
    }

    fn add_assessment(
        &mut self,
        assessment: Assessment,
        flips: Option<Flips>,
        golden: Option<&GoldenOutput>,
        problem: &Problem,
        inputs: Inputs,
    ) {
        let Assessment { failure, others, skip, comparison } = assessment;
        let is_wrong = failure.iter().chain(&others).any(|breach| breach.clause.level() == Level::Must);
        failure.into_iter().chain(others).for_each(|breach| self.seen.add(breach));
        let Some(comparison) = comparison else {
            self.broke_off = true;
            self.seen.skip = self.seen.skip.take().or(skip);
            return;
        };
        self.verified += 1;
        self.seen.add_comparison(&comparison);
        let flips = flips.unwrap_or_else(|| Flips::of_samples(&comparison.samples, comparison.wrong, problem));
        let place = if is_wrong {
            self.wrong += 1;
            self.wrong as usize - 1
        } else if golden.is_some_and(|golden| golden.digest != comparison.digest) {
            self.unrepeatable += 1;
            self.differs_locally |= flips.count * LOCAL <= problem.elements(Operand::C);
            let message = "the same call returned other bits when made again".into();
            self.seen.add(Breach { clause: Clause::Repeatable, message });
            self.incidents.len()
        } else {
            return;
        };
        self.mask |= flips.mask;
        let note =
            if inputs == Inputs::Control { ", on exact data, where the order of summation cannot matter" } else { "" };
        self.incidents.insert(place.min(self.incidents.len()), format!("call {}{note}: {flips}", self.verified));
        self.incidents.truncate(MAX_INCIDENTS);
    }

    pub fn is_finished(&self) -> bool {
        self.broke_off || self.wrong >= MAX_INCIDENTS as u64
    }

    /// Whether outputs that the bound allows still show corruption.
    pub fn has_rare_flips(&self) -> bool {
        self.differs_locally && self.differed * RARE <= self.compared
    }

    /// What was seen, with the flips in the most severe breach.
    pub fn observation(&self) -> Observation {
        let mut seen = self.seen.clone();
        seen.culprit_kernels = if seen.breaches.is_empty() { Vec::new() } else { seen.kernels.clone() };
        if let Some(Breach { message, .. }) = seen.breaches.first_mut().filter(|_| !self.incidents.is_empty()) {
            let _ = write!(
                message,
                "\n{} of {} outputs were not as expected",
                self.wrong + self.unrepeatable,
                self.verified
            );
            if self.mask != 0 {
                let _ = write!(message, "; bits that flipped: {}", bit_numbers(self.mask));
            }
            self.incidents.iter().for_each(|incident| message.extend(["\n", incident]));
        }
        seen
    }
}
