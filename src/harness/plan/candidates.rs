//! Keeps the few candidates that are to be checked for each kernel.

use crate::gemm::{Operand, Problem};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// A size that is a multiple of two to this power fills every usual tile.
const WHOLE_TILES: u32 = 6;
/// A candidate with more elements is taken only as a kernel's cheapest. Were it wrong, locating that would take minutes.
const AFFORDABLE: usize = 1 << 29;

pub struct CandidatePicker {
    most: usize,
    by_kernel: HashMap<Arc<str>, Best>,
}

/// Each rank ends in its candidate's index, so the choice does not depend on the order of the offers.
struct Best {
    cheapest: (usize, u64),
    /// Edges are where kernels fail.
    raggedest: (u32, usize, u64),
    /// These have the sizes that the kernel usually gets.
    earliest: BTreeSet<u64>,
}

impl CandidatePicker {
    pub fn new(most: usize) -> Self {
        Self { most, by_kernel: HashMap::new() }
    }

    /// Calls that launch no named kernel, such as those that are declined, count as one more kernel.
    pub fn offer(&mut self, index: u64, problem: &Problem, kernels: &[Arc<str>]) {
        let cost = [Operand::A, Operand::B, Operand::C].iter().map(|&operand| problem.elements(operand)).sum();
        let sizes = problem.groups.iter().flat_map(|group| [group.m, group.n, group.k]);
        let roundness = sizes.map(|size| size.trailing_zeros().min(WHOLE_TILES)).sum();
        let (cheapest, raggedest) =
            ((cost, index), (if cost <= AFFORDABLE { roundness } else { u32::MAX }, cost, index));
        for kernel in kernels.iter().cloned().chain(kernels.is_empty().then(Arc::default)) {
            let best = self.by_kernel.entry(kernel).or_insert(Best { cheapest, raggedest, earliest: BTreeSet::new() });
            (best.cheapest, best.raggedest) = (best.cheapest.min(cheapest), best.raggedest.min(raggedest));
            best.earliest.extend((cost <= AFFORDABLE).then_some(index));
            if best.earliest.len() > self.most {
                best.earliest.pop_last();
            }
        }
    }

    pub fn named_kernels(&self) -> usize {
        self.by_kernel.keys().filter(|name| !name.is_empty()).count()
    }

    pub fn chosen(&self) -> BTreeSet<u64> {
        let of_kernel = |best: &Best| {
            let mut own = BTreeSet::new();
            for &index in [&best.cheapest.1, &best.raggedest.2].into_iter().chain(&best.earliest) {
                own.extend((own.len() < self.most).then_some(index));
            }
            own
        };
        self.by_kernel.values().flat_map(of_kernel).collect()
    }
}
