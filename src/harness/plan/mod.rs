//! Lists the points that one target will run, after filters and sharding. Points are generated on demand.

mod candidates;
mod job;
mod shard;
mod spread;
mod subset;

pub use candidates::CandidatePicker;
pub use job::{COPIES, Job};
pub use subset::Subset;

use crate::record::{IdSet, Shard, id_hash};
use crate::suite::{Case, Suite};
use crate::vendor::{Capabilities, Entry, Route};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

#[derive(Clone)]
pub struct Plan<'a> {
    cases: Vec<(&'a Case, Arc<str>)>,
    subset: &'a Subset,
    /// The run will end at a time limit, so the order of the points matters.
    has_time_limit: bool,
    /// For each case that asks for points by kernel: the candidates that were chosen, once they have been.
    chosen: Arc<BTreeMap<usize, BTreeSet<u64>>>,
    /// For each point of each case, whether it is this shard's.
    share: Option<Arc<[Vec<bool>]>>,
    /// The ids that a resumed run has already.
    done: Option<&'a IdSet>,
    /// For each case, the entries whose trials a test's runner has left out.
    unwanted: HashMap<Arc<str>, HashSet<String>>,
}

pub struct Planned {
    pub job: Job,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub struct Origin {
    /// The point's place in its case.
    pub index: u64,
    /// Why the job has no route, if it has none.
    pub unsupported: Option<&'static str>,
}

/// One case on one entry, before it has run.
#[derive(Clone)]
pub struct PlannedTrial {
    pub case: Arc<str>,
    pub entry: String,
    pub points: u64,
    /// Of all of them, by [`shard::cost`].
    pub cost: f64,
    pub runnable: bool,
}

impl<'a> Plan<'a> {
    pub fn new(suites: &'a [Suite], subset: &'a Subset) -> Self {
        let cases = suites.iter().flat_map(|suite| &suite.cases).map(|case| (case, case.name.as_str().into()));
        Self {
            cases: cases.collect(),
            subset,
            has_time_limit: false,
            chosen: Arc::default(),
            share: None,
            done: None,
            unwanted: HashMap::new(),
        }
    }

    /// With a time limit, points that the library does not claim are left out, and small points come first.
    pub(super) fn with_time_limit(self, has_time_limit: bool) -> Self {
        Self { has_time_limit, ..self }
    }

    pub(super) fn has_time_limit(&self) -> bool {
        self.has_time_limit
    }

    /// The points that fall to a shard. Targets with the same entry points get the same.
    pub fn share(&self, capabilities: &Capabilities, shard: Option<Shard>) -> Self {
        let Some(shard) = shard else { return self.clone() };
        let sizes = || self.cases.iter().map(|(case, _)| case.points() as usize);
        let mut costs = Vec::new();
        for (case, size) in sizes().enumerate() {
            let cost = |index| Some(shard::cost(&self.point(capabilities, case, index as u64)?, &capabilities.profile));
            costs.par_extend((0..size).into_par_iter().with_min_len(1024).map(cost));
        }
        let mut own = shard::deal(&costs, shard).into_iter();
        Self { share: Some(sizes().map(|size| own.by_ref().take(size).collect()).collect()), ..self.clone() }
    }

    /// The cases that ask for points by kernel, each with how many.
    pub(super) fn cases_of_candidates(&self) -> impl Iterator<Item = (usize, usize)> {
        // The failures of an earlier run have been chosen already.
        let cases = self.cases.iter().enumerate().filter(|_| self.subset.failures.is_none());
        cases.filter_map(|(index, (case, _))| Some((index, case.per_kernel?)))
    }

    pub(super) fn with_chosen(&self, chosen: BTreeMap<usize, BTreeSet<u64>>) -> Self {
        Self { chosen: chosen.into(), ..self.clone() }
    }

    /// A digest of the candidates that were chosen, if any case has candidates.
    pub(super) fn choice(&self) -> Option<String> {
        let bytes = || postcard::to_stdvec(&*self.chosen).expect("plain data serialises");
        (!self.chosen.is_empty()).then(|| blake3::hash(&bytes()).to_string())
    }

    pub(super) fn without(self, done: Option<&'a IdSet>) -> Self {
        Self { done, ..self }
    }

    pub(super) fn without_trials(mut self, trials: &[PlannedTrial]) -> Self {
        for trial in trials {
            self.unwanted.entry(trial.case.clone()).or_default().insert(trial.entry.clone());
        }
        self
    }

    /// Whether the user has asked for only some points or entry points.
    pub(super) fn is_narrowed(&self) -> bool {
        self.subset.goes_by_id()
            || !self.subset.types.is_empty()
            || self.cases.iter().all(|(case, _)| !case.entries.is_empty())
    }

    pub(super) fn case(&self, index: usize) -> (&'a Case, &Arc<str>) {
        (self.cases[index].0, &self.cases[index].1)
    }

    pub(super) fn points<'b>(
        &'b self,
        capabilities: &'b Capabilities,
    ) -> Box<dyn Iterator<Item = Planned> + Send + 'b> {
        match self.has_time_limit {
            true => Box::new(spread::points(self, capabilities)),
            false => Box::new((0..self.cases.len()).flat_map(move |case| self.points_of(capabilities, case))),
        }
    }

    pub(super) fn points_of<'b>(
        &'b self,
        capabilities: &'b Capabilities,
        case: usize,
    ) -> impl Iterator<Item = Planned> + Send + 'b {
        (0..self.cases[case].0.points()).filter_map(move |index| self.point(capabilities, case, index))
    }

    /// The case and the index of the last point whose job is wanted.
    pub(super) fn last_point(
        &self,
        capabilities: &Capabilities,
        is_wanted: impl Fn(&Job) -> bool + Sync,
    ) -> Option<(usize, u64)> {
        self.cases.iter().enumerate().rev().find_map(|(number, (case, _))| {
            let is_it =
                |&index: &u64| self.point(capabilities, number, index).is_some_and(|planned| is_wanted(&planned.job));
            (0..case.points() as usize)
                .into_par_iter()
                .rev()
                .map(|index| index as u64)
                .find_first(is_it)
                .map(|index| (number, index))
        })
    }

    /// `None` if the subset, the choice, the shard or the work done leaves nothing of it.
    fn point(&self, capabilities: &Capabilities, case_index: usize, index: u64) -> Option<Planned> {
        if self.share.as_ref().is_some_and(|share| !share[case_index][index as usize])
            || self.chosen.get(&case_index).is_some_and(|chosen| !chosen.contains(&index))
        {
            return None;
        }
        let case = self.cases[case_index].0;
        if case.is_unscaled_twin && !capabilities.profile.entries.iter().any(Entry::lacks_a_scalar) {
            return None;
        }
        let point = Some(case.point(index)).filter(|point| self.subset.has_type(point.problem.signature))?;
        let (mut routes, unsupported) = match capabilities.routes(&point, &case.entries) {
            Ok(routes) => (routes, None),
            Err(_) if self.has_time_limit => return None,
            Err(reason) => (Default::default(), Some(reason)),
        };
        if case.is_unscaled_twin {
            routes.retain(|route| capabilities.entry(*route).lacks_a_scalar());
            routes.first()?;
        }
        let unwanted = self.unwanted.get(case.name.as_str());
        if self.subset.goes_by_id() || self.done.is_some() || unwanted.is_some() {
            let mut id = String::new();
            case.write_id(index, &point, &mut id);
            let stem = id.len();
            let mut matches = |route| {
                id.truncate(stem);
                capabilities.write_entry(route, &mut id);
                self.subset.has_id(&id, &capabilities.profile.name)
                    && unwanted.is_none_or(|entries| !entries.contains(&id[stem..]))
                    && self.done.is_none_or(|done| !done.contains(&id_hash(&id)))
            };
            routes.retain(|route| matches(Some(*route)));
            if routes.is_empty() && !(unsupported.is_some() && matches(None)) {
                return None;
            }
        }
        Some(Planned { job: Job { point, routes, case: case_index }, origin: Origin { index, unsupported } })
    }

    /// Visits every id in order, until the visitor fails.
    pub fn try_for_each_id<E>(
        &self,
        capabilities: &Capabilities,
        mut visit: impl FnMut(&str) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut id = String::new();
        for planned in self.points(capabilities) {
            for route in planned.routes() {
                id.clear();
                self.cases[planned.job.case].0.write_id(planned.origin.index, &planned.job.point, &mut id);
                capabilities.write_entry(route, &mut id);
                visit(&id)?;
            }
        }
        Ok(())
    }

    /// In the order of the cases, and within each of the profile's entries.
    pub(super) fn trials(&self, capabilities: &Capabilities) -> Vec<PlannedTrial> {
        type PointCounts = BTreeMap<Option<Route>, (u64, f64)>;
        let add = |counts: &mut PointCounts, route, (points, cost): (u64, f64)| {
            let sum = counts.entry(route).or_default();
            *sum = (sum.0 + points, sum.1 + cost);
        };
        let of_case = |(case_index, (case, name)): (usize, &(&Case, Arc<str>))| {
            let points = (0..case.points() as usize)
                .into_par_iter()
                .with_min_len(4096)
                .filter_map(|index| self.point(capabilities, case_index, index as u64));
            let count = |mut counts: PointCounts, planned: Planned| {
                let cost = shard::cost(&planned, &capabilities.profile) as f64 / planned.routes().count() as f64;
                planned.routes().for_each(|route| add(&mut counts, route, (1, cost)));
                counts
            };
            let merge = |mut counts: PointCounts, other: PointCounts| {
                other.into_iter().for_each(|(route, more)| add(&mut counts, route, more));
                counts
            };
            let trial = |(route, (points, cost)): (Option<Route>, (u64, f64))| {
                let mut entry = String::new();
                capabilities.write_entry(route, &mut entry);
                PlannedTrial { case: name.clone(), entry, points, cost, runnable: route.is_some() }
            };
            points
                .fold(PointCounts::new, count)
                .reduce(PointCounts::new, merge)
                .into_iter()
                .map(trial)
                .collect::<Vec<_>>()
        };
        self.cases.par_iter().enumerate().flat_map_iter(of_case).collect()
    }
}

impl Planned {
    /// The route of each result that the point will have. An unsupported point has one result, with no route.
    fn routes(&self) -> impl Iterator<Item = Option<Route>> {
        self.job.routes.iter().copied().map(Some).chain(self.origin.unsupported.map(|_| None))
    }
}
