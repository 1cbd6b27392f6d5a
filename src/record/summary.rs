//! A run's counts and example points for each trial. It is built the same way while a run is written and when it is
//! read.

use super::{
    Card, CardComparison, Counts, Ending, Header, Host, Line, Part, PointRecord, ReadError, RunProblem, Shortfall,
    SkipKind, TargetRecord, TestedCalls, Verdict, WorkloadCall, id_hash, read_run,
};
use crate::text::counted;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

/// Points of each verdict that a trial keeps as examples.
const EXAMPLES: u64 = 5;

/// One named case on one entry of one target.
#[derive(Clone, Debug)]
pub struct Trial {
    pub target: Arc<str>,
    pub case: Arc<str>,
    pub entry: String,
    pub counts: Counts,
    pub micros: u64,
    /// The first few points of each verdict but `pass`, and of each kind of skip.
    pub examples: Vec<PointRecord>,
    /// The first few points at which the library printed something, and what.
    pub output: Vec<(String, String)>,
    /// Where its findings were made.
    pub failed_on: Vec<Arc<Card>>,
}

/// A run's overall result. Where several apply, the first wins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Findings,
    Environment,
    Incomplete,
    Conforms,
}

#[derive(Default)]
pub struct Summary {
    pub header: Header,
    pub targets: Vec<TargetRecord>,
    pub trials: Vec<Trial>,
    pub parts: Vec<Part>,
    pub comparisons: Vec<CardComparison>,
    pub problems: Vec<RunProblem>,
    pub ending: Option<Ending>,
    /// By target.
    pub algorithms: BTreeMap<Arc<str>, BTreeSet<String>>,
    /// By target: the sum of its points' counts.
    pub configurations: BTreeMap<Arc<str>, u64>,
    /// By target: those of the points that were not skipped.
    pub kernels: BTreeMap<Arc<str>, HashSet<Arc<str>>>,
    /// By the label of the targets.
    pub workload: BTreeMap<Arc<str>, TestedCalls>,
    /// The trials of each target and case.
    index: HashMap<(Arc<str>, Arc<str>), Vec<usize>>,
    totals: HashMap<Arc<str>, TargetTotals>,
    by_label: bool,
}

/// What is kept for each target.
#[derive(Default)]
struct TargetTotals {
    counts: Counts,
    /// Where its latest points ran.
    card: Option<Arc<Card>>,
    /// The index of its latest part, and by [`id_hash`] that of each point that may need a rerun.
    part: Option<usize>,
    parts: HashMap<u64, usize>,
    label: Option<Arc<str>>,
}

impl Summary {
    /// One in which the targets of a label share their trials, so that its size does not grow with a fleet's.
    pub fn by_label() -> Self {
        Self { by_label: true, ..Self::default() }
    }

    /// What the target's trials have as their `target`.
    pub fn trials_name<'a>(&self, target: &'a TargetRecord) -> &'a str {
        if self.by_label { target.label() } else { &target.name }
    }

    pub fn read(run: &Path) -> Result<Self, ReadError> {
        let mut summary = Self::default();
        read_run(run, |line| summary.add(line)).map(|()| summary)
    }

    pub fn add(&mut self, line: Line) {
        match line {
            Line::Run(header) => self.header = *header,
            Line::Target(target) => {
                let card = Card::new(self.host_of(&target), target.device.as_ref());
                let totals = self.totals.entry(target.name.as_str().into()).or_default();
                (totals.card, totals.label) = (Some(card.into()), Some(target.label().into()));
                self.targets.push(*target);
            }
            Line::Part(part) => {
                let totals = self.totals.entry(part.target.as_str().into()).or_default();
                (totals.card, totals.part) = (Some(part.card().into()), Some(self.parts.len()));
                self.parts.push(*part);
            }
            Line::Comparison(comparison) => self.comparisons.push(*comparison),
            Line::Problem(problem) => self.problems.push(problem),
            Line::End(ending) => self.ending = Some(ending),
            Line::Point(point) => self.add_point(&point),
        }
    }

    pub fn add_point(&mut self, point: &PointRecord) {
        let totals = self.totals.entry(point.target.clone()).or_default();
        totals.counts.add_point(point);
        if let Some(part) = totals.part.filter(|_| !matches!(point.verdict, Verdict::Pass | Verdict::Skip)) {
            totals.parts.insert(id_hash(&point.id), part);
        }
        let (label, failed_on) =
            (totals.label.clone(), totals.card.as_ref().filter(|_| point.verdict.is_finding()).cloned());
        if let Some((call, label)) = WorkloadCall::of(point).zip(label.clone()) {
            self.workload.entry(label).or_default().add(call, point);
        }
        let (target, case, entry) =
            (label.as_ref().filter(|_| self.by_label).unwrap_or(&point.target), &point.case, point.entry());
        // Points come case by case, so the trial is nearly always among the last few.
        let mut recent = self
            .trials
            .iter()
            .enumerate()
            .rev()
            .take_while(|(_, trial)| trial.case == *case && trial.target == *target);
        let known = recent.find(|(_, trial)| trial.entry == entry).map(|(index, _)| index);
        let index = known.or_else(|| self.position(target, case, entry)).unwrap_or_else(|| {
            self.index.entry((target.clone(), case.clone())).or_default().push(self.trials.len());
            let (target, case, entry) = (target.clone(), case.clone(), entry.into());
            self.trials.push(Trial {
                target,
                case,
                entry,
                counts: Counts::default(),
                micros: 0,
                examples: Vec::new(),
                output: Vec::new(),
                failed_on: Vec::new(),
            });
            self.trials.len() - 1
        });
        let trial = &mut self.trials[index];
        trial.counts.add_point(point);
        // A node's cards are written together, so a card that is listed is among the last few.
        let listed = |card: &Arc<Card>| {
            trial.failed_on.iter().rev().take_while(|other| other.host == card.host).any(|other| other == card)
        };
        let failed_on = failed_on.filter(|card| !listed(card));
        trial.failed_on.extend(failed_on);
        trial.micros = trial.micros.saturating_add(point.micros);
        let alike = point.skip.map_or(trial.counts[point.verdict], |kind| trial.counts[kind]);
        if point.verdict != Verdict::Pass && alike <= EXAMPLES {
            trial.examples.push(point.clone());
        }
        if let Some(text) = point.output.as_ref().filter(|_| trial.output.len() < EXAMPLES as usize) {
            trial.output.push((point.id.clone(), text.clone()));
        }
        if !point.kernels.is_empty() && point.verdict != Verdict::Skip {
            self.kernels.entry(target.clone()).or_default().extend(point.kernels.iter().cloned());
        }
        if let Some(count) = point.configurations {
            *self.configurations.entry(target.clone()).or_default() += u64::from(count);
        }
        if !point.algorithms.is_empty() {
            self.algorithms.entry(target.clone()).or_default().extend(point.algorithms.iter().cloned());
        }
    }

    fn position(&self, target: &Arc<str>, case: &Arc<str>, entry: &str) -> Option<usize> {
        self.index
            .get(&(target.clone(), case.clone()))?
            .iter()
            .copied()
            .find(|&index| self.trials[index].entry == entry)
    }

    pub fn trial(&self, target: &Arc<str>, case: &Arc<str>, entry: &str) -> Option<&Trial> {
        self.position(target, case, entry).map(|index| &self.trials[index])
    }

    pub fn target(&self, name: &str) -> Option<&TargetRecord> {
        self.targets.iter().find(|target| target.name == name)
    }

    pub fn host_of<'a>(&'a self, target: &'a TargetRecord) -> &'a Host {
        target.host.as_ref().unwrap_or(&self.header.host)
    }

    /// Where the target's latest points ran.
    pub fn card(&self, target: &str) -> Option<&Card> {
        self.totals.get(target)?.card.as_deref()
    }

    /// Where a point that neither passed nor was skipped ran, if that is not where its target began.
    pub fn part_of(&self, point: &PointRecord) -> Option<&Part> {
        self.totals.get(&point.target)?.parts.get(&id_hash(&point.id)).map(|&part| &self.parts[part])
    }

    /// Over one target, or over all.
    pub fn counts(&self, target: Option<&str>) -> Counts {
        match target {
            Some(name) => self.totals.get(name).map(|totals| totals.counts).unwrap_or_default(),
            None => self.totals.values().map(|totals| totals.counts).sum(),
        }
    }

    /// The points in the plans of all targets.
    pub fn planned(&self) -> u64 {
        self.targets.iter().map(|target| target.planned).sum()
    }

    /// Whether it is a shard, or some of a test's trials. The rest may have all the points that can run.
    fn is_part(&self) -> bool {
        let is_shard = self.header.shard.is_some();
        self.targets.iter().any(|target| is_shard || (target.whole.is_some() && self.header.merged.is_empty()))
    }

    /// Whether `--for` ended it before it had all its points.
    pub fn ran_out_of_time(&self) -> bool {
        self.header.time_limit.is_some() && self.counts(None).total() < self.planned()
    }

    /// Whether every planned point has a result, and nothing else is amiss.
    pub fn is_complete(&self) -> bool {
        self.shortfalls().is_empty() && !self.ran_out_of_time()
    }

    fn lacks_points(&self) -> bool {
        self.header.time_limit.is_none() && self.counts(None).total() < self.planned()
    }

    /// Why the run is not all that was asked for, whether or not it has findings too.
    pub fn shortfalls(&self) -> Vec<RunProblem> {
        let (counts, planned) = (self.counts(None), self.planned());
        let (kind, message) = match counts[SkipKind::NoResources] {
            _ if !self.problems.is_empty() => return self.problems.clone(),
            lacking @ 1.. => (Shortfall::Environment, format!("{} lacked resources", counted(lacking, "point"))),
            _ if self.lacks_points() => {
                (Shortfall::Incomplete, format!("it has {} of its {planned} points", counts.total()))
            }
            _ if self.ending.is_none() => (Shortfall::Incomplete, "it was killed, or is still going".into()),
            _ if counts.ran() == 0 && !self.is_part() => (Shortfall::Environment, "no case ran".into()),
            _ => return Vec::new(),
        };
        vec![RunProblem { kind, message }]
    }

    pub fn outcome(&self) -> Outcome {
        let has = |kind| self.problems.iter().any(|problem| problem.kind == kind);
        let counts = self.counts(None);
        match () {
            () if counts.findings() > 0 || self.comparisons.iter().any(|found| found.fails) => Outcome::Findings,
            () if has(Shortfall::Environment) || counts[SkipKind::NoResources] > 0 => Outcome::Environment,
            () if has(Shortfall::Incomplete) || self.ending.is_none() || self.lacks_points() => Outcome::Incomplete,
            () if counts.ran() == 0 && !self.is_part() => Outcome::Environment,
            () => Outcome::Conforms,
        }
    }
}
