//! One set of data for a point. A point has several where one set cannot show everything.

use super::constraints::Constraints;
use super::field::{Field, along, derive};
use super::recipe::Recipe;
use super::{bound, design, given, quantised};
use crate::gemm::{
    Arithmetic, Batching, Data, DataKind, Group, Layout, Operand, Point, Problem, Role, Transpose, power_of_two,
};
use smallvec::SmallVec;

/// What each tensor's key is derived with. Stored bundles depend on these, so a new tensor takes a new number.
const KEY_NUMBERS: [(Operand, u32); 4] = [(Operand::A, 8), (Operand::B, 9), (Operand::C, 10), (Operand::Bias, 12)];
const SCALE_KEY_NUMBERS: [(Operand, u32); 2] = [(Operand::A, 13), (Operand::B, 14)];

#[derive(Clone, Debug)]
pub struct Round {
    pub problem: Problem,
    /// One for each group.
    pub(super) recipes: SmallVec<[Recipe; 1]>,
    pub(super) key: u32,
    /// Its output's digest is of version 2, whether the host or a device checks it.
    pub has_checksum: bool,
    /// How many of the output's elements a comparison keeps.
    pub(super) keep: Option<u16>,
}

/// One product of a call.
#[derive(Clone, Copy)]
pub(super) struct BatchMember {
    /// Its index in the whole call.
    pub index: usize,
    pub group: usize,
    pub index_in_group: usize,
    /// Where its matrix begins in the operand at hand, in elements.
    pub start: usize,
}

impl Round {
    /// How many rounds the point has, for each of its callers.
    pub fn count(point: &Point) -> usize {
        let Data::Generated(kind) = point.data else { return point.rounds };
        let problem = &point.problem;
        let needed = problem.groups.iter().map(|group| match Constraints::new(problem, group) {
            constraints if constraints.has_quantised_design() => quantised::rounds(kind, &constraints),
            constraints => design::rounds(kind, &constraints),
        });
        needed.max().unwrap_or(1) * point.rounds
    }

    /// The data depends on the problem, the seed and the index, and on nothing else.
    pub fn new(point: &Point, seed: u64, index: usize) -> Self {
        let problem = &point.problem;
        let key = [(seed >> 32) as u32, index as u32].into_iter().fold(seed as u32, derive);
        let recipe_of = |(number, group): (usize, &Group)| {
            let constraints = Constraints::new(problem, group);
            let key = [number, group.m, group.n, group.k].into_iter().fold(key, |key, size| derive(key, size as u32));
            let mut recipe = match &point.data {
                Data::Generated(kind) if constraints.has_quantised_design() => {
                    quantised::recipe(*kind, &constraints, index, key)
                }
                Data::Generated(kind) => design::recipe(*kind, &constraints, index, key),
                Data::Given(values) => given::recipe(values, &constraints, number),
            };
            for (operand, number) in KEY_NUMBERS {
                recipe.fields[operand].key = derive(key, number);
            }
            for (input, number) in SCALE_KEY_NUMBERS {
                recipe.quantiser_mut(input).into_iter().for_each(|quantiser| quantiser.key = derive(key, number));
            }
            if problem.aliased {
                let mirrored = along(problem, group, Operand::A) != along(problem, group, Operand::B);
                recipe.fields[Operand::B] = Field { mirrored, ..recipe.fields[Operand::A].clone() };
            }
            recipe
        };
        let recipes = problem.groups.iter().enumerate().map(recipe_of).collect();
        let mut round =
            Self { problem: problem.clone(), recipes, key, has_checksum: false, keep: point.conditions.keep };
        round.has_checksum = round.is_large() && round.suits_a_device();
        round
    }

    /// A problem a little larger than the point's, to be run on poison alone. Whatever workspace
    /// the point's call then uses is full of NaN, beyond its own edges too.
    pub fn predecessor(point: &Point) -> Self {
        let mut larger = point.clone();
        larger.data = Data::Generated(DataKind::Exact);
        let problem = &mut larger.problem;
        problem.aliased = false;
        for index in 0..problem.groups.len() {
            let mut group = problem.groups[index];
            for size in [&mut group.m, &mut group.n, &mut group.k] {
                *size = (*size + 1).next_multiple_of(48);
            }
            for operand in problem.operands(Operand::D).iter().filter_map(Role::operand) {
                let stored = problem.stored(&group, operand);
                group.ld[operand] = stored.tight_ld();
                let tight = stored.tight_ld().saturating_mul(stored.lines);
                problem.strides[operand] = if problem.batching == Batching::Strided { tight } else { 0 };
            }
            problem.groups[index] = group;
        }
        Self::new(&larger, 0, 0)
    }

    /// Whether no conforming library rounds anything on the way to this round's results.
    pub fn is_always_exact(&self) -> bool {
        let weakest = Arithmetic::weakest(self.problem.signature, self.problem.math);
        self.recipes.iter().all(|recipe| bound::is_exact(&recipe.facts, &self.problem, &weakest))
    }

    /// Whether this holds for each of the point's rounds. The first does not speak for the rest: with a long k, the last is dense.
    pub fn all(point: &Point, holds: impl Fn(&Self) -> bool) -> bool {
        (0..Self::count(point) / point.rounds).all(|index| holds(&Self::new(point, 0, index)))
    }

    /// For an integer output: whether no sum can overflow it.
    pub fn fits_its_integers(&self) -> bool {
        self.recipes.iter().all(|recipe| recipe.facts.largest < -f64::from(i32::MIN))
    }

    /// Whether its data has no Inf or NaN, and no sum can overflow.
    pub fn is_finite(&self) -> bool {
        self.recipes.iter().all(|recipe| !recipe.facts.non_finite)
    }

    /// For an FP8 output, and exact or given data: whether no result can overflow it.
    pub fn fits_its_narrow_output(&self) -> bool {
        self.recipes.iter().zip(&self.problem.groups).all(|(Recipe { facts, .. }, group)| {
            let largest = facts.largest * power_of_two(facts.grid.map_or(0, |grid| grid.shift_a + grid.shift_b));
            let sums = Constraints::new(&self.problem, group).sum_format();
            sums.is_some_and(|sums| largest <= sums.max)
        })
    }

    pub(super) fn members(&self, role: impl Into<Role>) -> impl Iterator<Item = BatchMember> {
        let (mut current, mut first) = (0, 0);
        self.problem.matrices(role).enumerate().map(move |(index, (group, start))| {
            if group != current {
                (current, first) = (group, index);
            }
            BatchMember { index, group, index_in_group: index - first, start }
        })
    }

    /// The field of a member's operand, and which of its matrices the member uses.
    pub(super) fn source(&self, member: BatchMember, operand: Operand) -> (&Field, usize) {
        let index_in_group = if self.problem.is_shared(operand) { 0 } else { member.index_in_group };
        (&self.recipes[member.group].fields[operand], index_in_group)
    }

    /// The input whose outer index runs along the output's stored lines, and then the other.
    pub(super) fn factors(&self) -> [Operand; 2] {
        match self.problem.layouts[Operand::C] {
            Layout::Col => [Operand::A, Operand::B],
            Layout::Row => [Operand::B, Operand::A],
        }
    }

    pub(super) fn is_conjugated(&self, member: BatchMember, operand: Operand) -> bool {
        self.problem.groups[member.group].transpose(operand) == Transpose::C
    }
}
