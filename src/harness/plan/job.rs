//! A job, which is one point with the entry points that are to run it, and an estimate of its memory.

use crate::gemm::{BufferLayout, Operand, Output, Point, Predecessor, Problem};
use crate::harness::protocol::{Purpose, Report};
use crate::oracle::Round;
use crate::vendor::{Capabilities, Route};
use smallvec::SmallVec;

/// A point, and the ways in which its call is to be made.
pub struct Job {
    pub point: Point,
    pub routes: SmallVec<[Route; 4]>,
    /// The index of its case in the plan.
    pub case: usize,
}

/// How many copies of the operands exist at once: in shared memory, in the worker and in the oracle.
pub const COPIES: f64 = 3.0;

impl Job {
    /// Whether those of its rounds that suit a device are made and checked there.
    pub fn may_be_checked_on_device(&self, capabilities: &Capabilities) -> bool {
        capabilities.checks_on_device && self.point.callers == 1 && self.point.conditions.invalid.is_none()
    }

    /// About how much shared memory it takes on this target, and the most that it can need at once, should it fail.
    pub fn footprint(&self, capabilities: &Capabilities) -> (f64, f64) {
        /// Less than any job that a device checks.
        const SMALL_BYTES: f64 = (1 << 19) as f64;
        let (point, on_host) = (&self.point, self.bytes());
        let stays_on_device = on_host > SMALL_BYTES
            && self.may_be_checked_on_device(capabilities)
            && point.after == Predecessor::None
            && (0..Round::count(point)).all(|index| Round::new(point, 0, index).has_checksum);
        let wanted = self.routes.iter().filter_map(|&route| capabilities.configurations_wanted(route, point));
        let lists = wanted.map(|most| Purpose::List(most).bytes()).sum::<usize>() as f64;
        if !stays_on_device {
            return (on_host + lists, on_host + lists);
        }
        let calls = Round::count(point) * point.repeat * self.routes.len() * point.guard.sides().len();
        let operands = buffers(&point.problem);
        // To locate wrong elements, the oracle holds one whole input in f64.
        let factor = point.problem.elements(Operand::A).max(point.problem.elements(Operand::B)) as f64 * 8.0;
        ((calls * Report::BYTES) as f64 + lists, operands.iter().sum::<f64>() + factor / COPIES)
    }

    /// About how much shared memory it takes if it is checked on the host.
    pub fn bytes(&self) -> f64 {
        let point = &self.point;
        if self.routes.is_empty() {
            return 0.0;
        }
        let bytes = |problem, rounds: usize, calls: usize| {
            let [a, b, c, d] = buffers(problem);
            let calls = calls as f64 * (self.routes.len() * point.guard.sides().len()) as f64;
            rounds as f64 * (a + b + c + d) + calls * (c.max(d) + Report::BYTES as f64)
        };
        let rounds = Round::count(point);
        // Each size is rounded up in the earlier call, which can make it thousands of times larger.
        let earlier = (point.after == Predecessor::Nan).then(|| Round::predecessor(point));
        bytes(&point.problem, rounds * point.callers, rounds * point.callers * point.repeat)
            + earlier.as_ref().map_or(0.0, |earlier| bytes(&earlier.problem, 1, rounds))
    }
}

/// About how many bytes A, B, C and D take.
fn buffers(problem: &Problem) -> [f64; 4] {
    let bytes = |operand| BufferLayout::estimate(problem, operand);
    let apart = if problem.output == Output::InPlace { 0.0 } else { bytes(Operand::D) };
    [bytes(Operand::A), bytes(Operand::B), bytes(Operand::C), apart]
}
