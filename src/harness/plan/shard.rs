//! Splits points among shards so that each takes about as long.

use super::Planned;
use crate::gemm::{Data, DataKind};
use crate::oracle::Round;
use crate::record::Shard;
use crate::vendor::Profile;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Very roughly, in nanoseconds. It depends on the point and its routes and never on the machine,
/// or nodes would disagree on the split.
pub fn cost(planned: &Planned, profile: &Profile) -> u64 {
    let (point, routes) = (&planned.job.point, planned.job.routes.len());
    if routes == 0 {
        return 1000;
    }
    let rounds = (Round::count(point) * point.callers) as f64;
    let calls = rounds * (point.repeat * routes * point.guard.sides().len()) as f64;
    let volume = point.problem.volume();
    let arithmetic = volume / if profile.is_on_device() { 10_000.0 } else { 30.0 };
    // An interpreter may loop over the tiles of a long side, even if the product is empty.
    let looping = if profile.is_interpreted() { 100.0 * point.problem.sum_of_sides() } else { 0.0 };
    let library = calls * (5000.0 + arithmetic + looping);
    // Exact products are checked by projections, and the others by a product in a wider type.
    let reference = if point.data == Data::Generated(DataKind::Exact) { 0.0 } else { rounds * volume / 10.0 };
    (library + reference + planned.job.bytes()) as u64
}

/// Whether each point is the shard's. The most expensive point that is left goes to the shard that has
/// least so far. That also deals like points round the shards, which evens out the estimates' errors.
pub fn deal(costs: &[Option<u64>], shard: Shard) -> Vec<bool> {
    let mut by_falling_cost: Vec<_> =
        costs.iter().enumerate().filter_map(|(place, cost)| Some((Reverse((*cost)?), place))).collect();
    by_falling_cost.par_sort_unstable();
    let mut loads: BinaryHeap<_> = (1..=shard.count).map(|index| Reverse((0_u128, index))).collect();
    let mut own = vec![false; costs.len()];
    for (Reverse(cost), place) in by_falling_cost {
        let Reverse((load, index)) = &mut *loads.peek_mut().expect("there is at least one shard");
        *load += u128::from(cost);
        own[place] = *index == shard.index;
    }
    own
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded(200))]
        #[test]
        fn each_point_has_one_shard_and_loads_differ_by_one_point_at_most(
            costs in prop::collection::vec(prop::option::of((0..30_u32).prop_map(|bits| 1_u64 << bits)), 0..200),
            count in 1..12_usize,
        ) {
            let shards: Vec<_> = (1..=count).map(|index| deal(&costs, Shard { index, count })).collect();
            for (place, cost) in costs.iter().enumerate() {
                prop_assert_eq!(shards.iter().filter(|own| own[place]).count(), usize::from(cost.is_some()));
            }
            let of = |own: &Vec<bool>| costs.iter().zip(own).filter_map(|(cost, own)| cost.filter(|_| *own)).collect();
            let shares: Vec<Vec<u64>> = shards.iter().map(of).collect();
            let lightest: u64 = shares.iter().map(|share| share.iter().sum()).min().unwrap();
            for share in &shares {
                prop_assert!(share.iter().sum::<u64>() - share.iter().min().unwrap_or(&0) <= lightest);
            }
        }
    }
}
