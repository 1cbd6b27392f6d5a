//! The output digest that a point must have, worked out with no library.

use super::level::SEED;
use crate::gemm::{Arithmetic, Operand, Point, Tensor, codec};
use crate::oracle::{Poison, Round, chain_digest};

/// `version` is the record's `digest_version`. Returns `None` if conforming libraries can give different outputs here.
pub fn expected(point: &Point, version: Option<u8>) -> Option<String> {
    let rounds = (0..Round::count(point) * point.callers).map(|index| {
        let mut round = Round::new(point, SEED, index);
        round.has_checksum &= version.is_some();
        round
    });
    let rounds: Vec<_> = rounds.map(|round| round.is_always_exact().then_some(round)).collect::<Option<_>>()?;
    let digests: Vec<_> = rounds.iter().map(of_round).collect();
    // A lone caller's repeats count once, but those of several callers take turns, and all count.
    let repeats = if point.callers == 1 { 1 } else { point.repeat };
    let calls = digests.chunks(point.callers).flat_map(|group| group.repeat(repeats));
    Some(format!("{:016x}", calls.fold(0, chain_digest)))
}

/// Writes the true values where a library would, and digests them as the oracle does a library's.
fn of_round(round: &Round) -> u64 {
    let (problem, element) = (&round.problem, round.problem.signature.c);
    let (output, arithmetic) = (Tensor::new(problem, Operand::C), Arithmetic::weakest(problem.signature, problem.math));
    let mut bytes = vec![0; output.layout.len()];
    round.write(&output, Poison::FULL, &mut bytes);
    for each in round.expected(Operand::C, &arithmetic) {
        let value = &codec::encode_scalar(element, each.value)[..element.bytes(1)];
        bytes[output.layout.bytes_of(each.offset, 1)].copy_from_slice(value);
    }
    round.judge(&output, &bytes, &arithmetic).digest
}
