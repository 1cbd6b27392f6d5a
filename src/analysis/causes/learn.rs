//! Finds a few short rules that hold of the failing points and not of the passing ones.
//!
//! This is sequential covering: find a rule for some failures, set those aside, and begin again. Each rule is learnt
//! on one symptom and one kind of data, the plainest first, and then also takes the vaguer failures that meet it.
//! So a fault is one cause, however many clauses it breaks, and data that is blind to it adds no condition.

use super::encoder::{ABSENT, Symptom};
use super::rule::{RowCondition, Rule, Scope, Test};
use super::search::{self, Conjunction, failing_share};
use super::table::{RowSet, Table};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

const MAX_RULES: usize = 12;
const MAX_DATA_NAMED: usize = 3;
/// The cost of reporting one more cause, in the units of [`Conjunction::length`].
const RULE_LENGTH: f64 = 20.0;
/// One rule stands for two if it explains this share of what they do.
const MAX_EXPLAINED: f64 = 0.7;

/// A rule, with the failures that it was learnt on and the passing points that it lets in.
struct Cover {
    found: Conjunction,
    scope: Scope,
    symptoms: BTreeSet<Symptom>,
}

/// A point belongs to the first rule that takes it. The last takes all.
pub fn learn(table: &Table) -> Vec<Rule> {
    let (mut rest, mut covers) = (table.all.failing.clone(), Vec::<Cover>::new());
    for _ in 0..3 * MAX_RULES {
        let Some(failing) = plainest(table, &rest).filter(|_| covers.len() < MAX_RULES) else { break };
        let mut cover = Cover::new(table, failing, search::find);
        while let Some((index, both)) =
            covers.iter().enumerate().find_map(|(index, other)| Some((index, other.merged(table, &cover)?)))
        {
            covers.remove(index);
            cover = both;
        }
        let rule = cover.rule(table);
        rest.retain(|&row| !rule.takes(table.rows[row as usize]));
        covers.push(cover);
    }
    covers.sort_by_key(|cover| (cover.vagueness(), !cover.is_sharp(), Reverse(cover.found.points.failing.len())));
    let mut rules: Vec<_> = covers.iter().map(|cover| cover.rule(table)).collect();
    let mut rest = table.all.failing.clone();
    for rule in &mut rules {
        let taken: Vec<_> = rest.extract_if(.., |row| rule.takes(table.rows[*row as usize])).collect();
        rule.conditions.extend(naming_data(table, rule, &taken));
    }
    rules.into_iter().chain([Rule::default()]).collect()
}

/// The largest set of these failures that have the same data and the same, plainest symptom.
fn plainest(table: &Table, failing: &[u32]) -> Option<Vec<u32>> {
    let mut sets = BTreeMap::<_, Vec<u32>>::new();
    for &place in failing {
        let row = table.rows[place as usize];
        sets.entry((row.symptom, row.get(table.data))).or_default().push(place);
    }
    sets.into_iter().min_by_key(|((symptom, _), rows)| (symptom.vagueness(), Reverse(rows.len()))).map(|(_, rows)| rows)
}

/// How many kinds of data these points have, and the condition that a point's data is one of them.
fn on_their_data(table: &Table, rows: &[u32]) -> (usize, Option<RowCondition>) {
    let kinds: BTreeSet<_> = rows.iter().map(|&row| table.rows[row as usize].get(table.data)).collect();
    let condition =
        RowCondition { feature: table.data, modulus: None, test: Test::Among(kinds.iter().copied().collect()) };
    (kinds.len(), Some(condition).filter(|_| !kinds.is_empty() && !kinds.contains(&ABSENT)))
}

/// Data is worth a condition only if the fault does not show on the data of most points that meet the rule.
fn naming_data(table: &Table, rule: &Rule, taken: &[u32]) -> Option<RowCondition> {
    let (kinds, condition) = on_their_data(table, taken);
    let condition = condition.filter(|_| kinds <= MAX_DATA_NAMED)?;
    let all = table.select(&table.all.with_failing(taken.into()), &rule.conditions);
    let on_it = table.select(&all, std::slice::from_ref(&condition));
    (all.count().passing > 2 * on_it.count().passing + taken.len()).then_some(condition)
}

impl Cover {
    fn new(table: &Table, failing: Vec<u32>, search: fn(&Table, &RowSet) -> Conjunction) -> Self {
        let row = |place: &u32| table.rows[*place as usize];
        let needs_product = failing.iter().all(|place| row(place).has_product);
        let scope = Scope { data: on_their_data(table, &failing).1, needs_product };
        let passing = table.all.passing.iter().copied().filter(|place| scope.has(row(place))).collect();
        let symptoms = failing.iter().map(|place| row(place).symptom).collect();
        Self { found: search(table, &table.points(failing, passing)), scope, symptoms }
    }

    fn is_sharp(&self) -> bool {
        failing_share(self.found.points.count()) >= 0.5
    }

    fn vagueness(&self) -> Option<(bool, bool)> {
        self.symptoms.first().map(|symptom| symptom.vagueness())
    }

    /// A rule also takes failures with other symptoms, but only if most of the points that meet it fail.
    fn rule(&self, table: &Table) -> Rule {
        let all = table.all.failing.iter().map(|&row| table.rows[row as usize].symptom);
        let mut symptoms = self.symptoms.clone();
        symptoms.extend(all.filter(|symptom| self.is_sharp() && Some(symptom.vagueness()) >= self.vagueness()));
        let (conditions, scope) = (self.found.conditions.clone(), self.scope.clone());
        Rule { conditions, scope, symptoms: Some(symptoms.into_iter().collect()) }
    }

    /// One rule in place of two, if it admits no more passing points than they do, or if they share a symptom and it
    /// has the shorter description length.
    fn merged(&self, table: &Table, other: &Self) -> Option<Self> {
        let [own, its] = [self, other].map(|cover| &cover.found.points);
        let failing = BTreeSet::from_iter(own.failing.iter().chain(&its.failing).copied());
        let both = Self::new(table, failing.into_iter().collect(), search::describe);
        let was_in = |row| [own, its].iter().any(|points| points.passing.binary_search(row).is_ok());
        // A real fault has irregular boundaries, and their pieces should not each become a cause.
        let [together, first, second] = [&both, self, other].map(|cover| cover.found.explains(table.all.count()));
        let is_ragged = !(self.found.is_convincing() && other.found.is_convincing());
        let saved = self.found.length() + other.found.length() + RULE_LENGTH - both.found.length();
        let is_shorter =
            is_ragged && (saved > 0.0 || (both.is_sharp() && together >= MAX_EXPLAINED * (first + second)));
        let is_as_sharp = both.is_sharp() && both.found.points.passing.iter().all(was_in);
        let may_join = self.vagueness().map(|it| it.0) == other.vagueness().map(|it| it.0);
        (may_join && (is_as_sharp || (is_shorter && !self.symptoms.is_disjoint(&other.symptoms)))).then_some(both)
    }
}
