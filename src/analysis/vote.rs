//! How cards with the same stack vote on the bits of one output. `merge` and `diff` both count by these rules.

use super::clauses::Clauses;
use crate::gemm::Clause;
use smallvec::SmallVec;

/// Further outputs of one point are only counted. Nothing is then concluded from it but that they vary.
const MAX_OUTPUTS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Vote {
    /// The output's digest.
    Bits(u64),
    /// The card did not repeat its own bits. It counts among the voters, but can be in no majority.
    Unsteady,
}

impl Vote {
    /// A wrong output may be garbage, so it has no vote.
    pub fn new(digest: Option<u64>, broken: Clauses) -> Option<Self> {
        let digest = digest.filter(|_| !broken.musts().any())?;
        Some(if broken.has(Clause::Repeatable) { Self::Unsteady } else { Self::Bits(digest) })
    }
}

#[derive(Default)]
pub struct Votes {
    pub total: u32,
    steady: u32,
    outputs: SmallVec<[(u64, u32); 1]>,
}

impl Votes {
    pub fn add(&mut self, vote: Vote) {
        self.total += 1;
        let Vote::Bits(bits) = vote else { return };
        self.steady += 1;
        match self.outputs.iter().position(|(known, _)| *known == bits) {
            Some(place) => self.outputs[place].1 += 1,
            None => self.outputs.extend((self.outputs.len() < MAX_OUTPUTS).then_some((bits, 1))),
        }
    }

    /// The bits that more than half of the cards gave.
    pub fn majority(&self) -> Option<Vote> {
        self.outputs.iter().find(|(_, count)| count * 2 > self.total).map(|&(bits, _)| Vote::Bits(bits))
    }

    pub fn are_steady(&self) -> bool {
        self.steady == self.total
    }
}
