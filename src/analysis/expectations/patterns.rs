//! Shortens lists of ids with `*`, so that each pattern matches no point of the run but its own.

use crate::record::PointRecord;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// The points of one case. Their ids differ in the same places: the type, each swept value, the entry.
#[derive(Default)]
pub struct IdGrid {
    axes: Vec<Axis>,
    /// For each point in turn, its place along each axis.
    cells: Vec<u32>,
    owners: Vec<Option<usize>>,
}

struct Axis {
    /// What stands before its value in an id, such as `,k=`.
    lead: String,
    values: Vec<String>,
    places: HashMap<String, u32>,
}

/// A bit for each axis that may have any value.
type Stars = u64;
const ANY: u32 = u32::MAX;

/// Some points of one owner, and a pattern that matches them.
pub struct Pattern {
    pub owner: usize,
    pub text: String,
}

impl IdGrid {
    /// `owner` is the index of the point's cause, if it has one. A pattern matches only points of a single owner.
    pub fn add(&mut self, point: &PointRecord, owner: Option<usize>) {
        for (index, (lead, value)) in point.parts().values().enumerate() {
            if self.owners.is_empty() {
                self.axes.push(Axis { lead: lead.into(), values: Vec::new(), places: HashMap::new() });
            }
            if let Some(axis) = self.axes.get_mut(index) {
                self.cells.push(axis.place(value));
            }
        }
        self.owners.push(owner);
        self.cells.resize(self.owners.len() * self.axes.len(), 0);
    }

    /// The owned points whose very id also belongs to a point with no owner.
    pub fn disputed(&self) -> usize {
        let owned: Vec<_> = self.owned().collect();
        owned.len() - self.able_to_take(0, &owned).len()
    }

    /// Patterns for all the owned points. Where `allowed` refuses one, its points get whole ids.
    pub fn patterns(&self, case: &str, allowed: impl Fn(&str) -> bool) -> Vec<Pattern> {
        let mut widest_first: Vec<_> = (0..self.axes.len().min(Stars::BITS as usize)).collect();
        widest_first.sort_by_key(|&axis| Reverse(self.axes[axis].values.len()));
        let mut by_stars = BTreeMap::from([(0, self.owned().collect::<Vec<_>>())]);
        for axis in widest_first {
            for (stars, mut points) in std::mem::take(&mut by_stars) {
                let wider = self.able_to_take(stars | 1 << axis, &points);
                points.retain(|point| wider.binary_search(point).is_err());
                let both = [(stars, points), (stars | 1 << axis, wider)];
                by_stars.extend(both.into_iter().filter(|(_, points)| !points.is_empty()));
            }
        }
        let mut blocks = Vec::new();
        for (stars, points) in by_stars {
            let mut alike = HashMap::<_, Vec<_>>::new();
            points.into_iter().for_each(|point| alike.entry(self.masked(point, stars)).or_default().push(point));
            blocks.extend(alike.into_values());
        }
        blocks.sort_unstable();
        let of_block = |points: &Vec<usize>| {
            let texts = match self.text(case, points) {
                pattern if allowed(&pattern) => vec![pattern],
                _ => points.iter().map(|&point| self.text(case, &[point])).collect(),
            };
            let owner = self.owners[points[0]].expect("only owned points are in blocks");
            texts.into_iter().map(move |text| Pattern { owner, text })
        };
        blocks.iter().flat_map(of_block).collect()
    }

    fn owned(&self) -> impl Iterator<Item = usize> {
        (0..self.owners.len()).filter(|&point| self.owners[point].is_some())
    }

    fn row(&self, point: usize) -> &[u32] {
        &self.cells[point * self.axes.len()..][..self.axes.len()]
    }

    fn masked(&self, point: usize, stars: Stars) -> smallvec::SmallVec<[u32; 12]> {
        let is_star = |axis: usize| stars.checked_shr(axis as u32).is_some_and(|rest| rest & 1 == 1);
        self.row(point).iter().enumerate().map(|(axis, &place)| if is_star(axis) { ANY } else { place }).collect()
    }

    /// The points whose ids, with `*` on these axes, still match only points that have the same owner.
    fn able_to_take(&self, stars: Stars, points: &[usize]) -> Vec<usize> {
        let mut sole_owner: HashMap<_, _> =
            points.iter().map(|&point| (self.masked(point, stars), self.owners[point])).collect();
        for (point, owner) in self.owners.iter().enumerate() {
            if let Some(sole) = sole_owner.get_mut(&self.masked(point, stars)).filter(|sole| *sole != owner) {
                *sole = None;
            }
        }
        points.iter().copied().filter(|&point| sole_owner[&self.masked(point, stars)].is_some()).collect()
    }

    /// Has a star only where the points differ, so it claims no more than it must.
    fn text(&self, case: &str, points: &[usize]) -> String {
        let first = self.row(points[0]);
        let mut text = case.to_string();
        for (index, axis) in self.axes.iter().enumerate() {
            let agree = points.iter().all(|&point| self.row(point)[index] == first[index]);
            text.extend([axis.lead.as_str(), if agree { &axis.values[first[index] as usize] } else { "*" }]);
        }
        text
    }
}

impl Axis {
    fn place(&mut self, value: &str) -> u32 {
        self.places.get(value).copied().unwrap_or_else(|| {
            self.places.insert(value.into(), self.values.len() as u32);
            self.values.push(value.into());
            self.values.len() as u32 - 1
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn id(index: usize) -> String {
        let [entry, k, m, signature] = [index % 2, index / 2 % 4, index / 8 % 3, index / 24];
        let (signature, entry) = (["f16", "f16-to-f32"][signature], ["Gemm:plain", "GemmEx:plain"][entry]);
        format!("s/c/{signature}/m={},k={}/{entry}", [1, 11, 111][m], [1, 2, 12, 21][k])
    }

    fn patterns(owners: impl Iterator<Item = Option<usize>>) -> Vec<Pattern> {
        let mut grid = IdGrid::default();
        for (index, owner) in owners.enumerate() {
            let line = serde_json::json!({"id": id(index), "verdict": "pass", "target": "t", "case": "s/c"});
            grid.add(&serde_json::from_value(line).unwrap(), owner);
        }
        grid.patterns("s/c", |_| true)
    }

    #[test]
    fn a_block_is_one_pattern() {
        let found =
            patterns((0..48).map(|index| (id(index).contains("f16/") && id(index).contains("k=2/")).then_some(0)));
        assert_eq!(found.iter().map(|pattern| &pattern.text).collect::<Vec<_>>(), ["s/c/f16/m=*,k=2/*"]);
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]
        #[test]
        fn patterns_match_their_owners_points_and_no_others(
            owners in prop::collection::vec(prop_oneof![8 => Just(Some(0)), 1 => Just(Some(1)), 1 => Just(None)], 48)
        ) {
            let found = patterns(owners.iter().copied());
            for (index, owner) in owners.iter().enumerate() {
                let matches = |pattern: &&Pattern| glob::Pattern::new(&pattern.text).unwrap().matches(&id(index));
                let mut claimed: Vec<_> = found.iter().filter(matches).map(|pattern| pattern.owner).collect();
                claimed.dedup();
                prop_assert_eq!(claimed, Vec::from_iter(*owner));
            }
        }
    }
}
