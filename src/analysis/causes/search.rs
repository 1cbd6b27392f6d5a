//! Finds the conditions of one rule, which hold of some failing points and of few passing ones.

use super::encoder::View;
use super::rule::{RowCondition, Test};
use super::table::{Candidate, Count, RowSet, Table};

const MAX_CONDITIONS: usize = 6;
/// A log-likelihood that chance does not reach, however many conditions are tried.
const CONVINCING: f64 = 12.0;

/// Conditions, with the points that meet them.
#[derive(Clone)]
pub struct Conjunction {
    pub conditions: Vec<RowCondition>,
    pub points: RowSet,
    /// The cost of stating the conditions: the natural logarithm of the number of similar ones that were tried.
    surprise: f64,
}

impl Conjunction {
    /// The description length: the cost of stating the conditions, and then which of their points fail. Shorter is
    /// better.
    pub fn length(&self) -> f64 {
        self.surprise - likelihood(self.points.count())
    }

    /// The information gain of the conditions, over knowing only the failure rate of `all`.
    pub fn explains(&self, all: Count) -> f64 {
        gain(all, self.points.count())
    }

    /// Whether it has few conditions, no passing point meets them, and enough points fail to rule out chance.
    pub fn is_convincing(&self) -> bool {
        self.points.passing.is_empty()
            && self.conditions.len() <= 3
            && self.points.failing.len() as f64 >= self.surprise
    }
}

struct Search<'a> {
    table: &'a Table<'a>,
    view: View,
}

/// The rule for as many of these failing points as one rule can tell from the passing ones.
pub fn find(table: &Table, rest: &RowSet) -> Conjunction {
    let of_view = |search: Search| {
        let first = search.describe(rest.with_failing(search.narrow(rest.clone()).failing));
        search.widen(rest, first)
    };
    best_view(table, of_view, |found| gain(rest.count(), found.points.count()) - found.surprise)
}

/// The rule that is true of all these failing points.
pub fn describe(table: &Table, points: &RowSet) -> Conjunction {
    let worth = |found: &Conjunction| gain(points.count(), found.points.count()) - found.surprise;
    best_view(table, |search| search.describe(points.clone()), worth)
}

/// Describes calls as the suite wrote them, unless column-major order gives a clearly better rule.
fn best_view(table: &Table, find: impl Fn(Search) -> Conjunction, worth: impl Fn(&Conjunction) -> f64) -> Conjunction {
    let found = table.views.iter().map(|&view| find(Search { table, view }));
    let worth = |found: &Conjunction| {
        let is_whole = found.points.passing.is_empty() && found.points.failing.len() as f64 >= found.surprise;
        worth(found) + if is_whole { CONVINCING } else { 0.0 }
    };
    found.reduce(|written, other| if worth(&other) > worth(&written) + 1.0 { other } else { written }).expect("a view")
}

impl Search<'_> {
    /// Gives up failing points only when nothing that they all share helps any more.
    fn narrow(&self, mut points: RowSet) -> RowSet {
        for _ in 0..3 * MAX_CONDITIONS {
            let (mut candidates, before) = (self.table.candidates(&points, self.view), points.count());
            // A list of names may join two faults. Their rules are merged later if they are one.
            candidates.retain(|each| !matches!(&each.condition.test, Test::Among(values) if values.len() > 1));
            // The best of n conditions reaches about ln n by chance alone.
            let chance = (candidates.len() as f64).ln() + 1.0;
            let shared = self.best(&candidates, before, |after| is_shared(before, after));
            let divides = || self.best(&candidates, before, |after| evidence(before, after) > chance);
            let Some(best) = shared.or_else(divides) else { break };
            points = self.table.select(&points, std::slice::from_ref(&best.condition));
        }
        points
    }

    /// The fewest conditions, true of all the failing points, that shut out the passing ones.
    fn describe(&self, start: RowSet) -> Conjunction {
        let (mut points, mut chosen) = (start.clone(), Vec::<(RowCondition, f64)>::new());
        let select = |chosen: &[(RowCondition, f64)]| {
            self.table.select(&start, &chosen.iter().map(|(each, _)| each.clone()).collect::<Vec<_>>())
        };
        while chosen.len() < MAX_CONDITIONS {
            let (candidates, before) = (self.table.candidates(&points, self.view), points.count());
            let Some(best) = self.best(&candidates, before, |after| is_shared(before, after)) else { break };
            // A few failures share many things by chance. So a weak condition must finish a short rule.
            let finishes = best.kept.passing == 0 && chosen.len() <= before.failing.min(3);
            let is_in_reach = chosen.len() < 2 && before.failing > 1;
            if gain(before, best.kept) < self.surprise(best) && !finishes && !is_in_reach {
                break;
            }
            chosen.push((best.condition.clone(), self.surprise(best)));
            points = self.table.select(&points, std::slice::from_ref(&best.condition));
            // Later conditions often do the work of an earlier one.
            chosen
                .sort_by(|left, right| left.0.cost(self.table.features).total_cmp(&right.0.cost(self.table.features)));
            for index in (0..chosen.len()).rev() {
                let without = [&chosen[..index], &chosen[index + 1..]].concat();
                if select(&without).count() == points.count() {
                    chosen = without;
                }
            }
        }
        // A rule that has exceptions anyway keeps only the conditions that do much.
        for index in (0..chosen.len()).rev() {
            let without = [&chosen[..index], &chosen[index + 1..]].concat();
            let (wider, least) = (select(&without), chosen[index].1.max(0.1 * points.failing.len() as f64));
            if !points.passing.is_empty() && gain(wider.count(), points.count()) < least {
                (points, chosen) = (wider, without);
            }
        }
        // Now that the others stand, a plainer condition may do what one of them does.
        for index in 0..chosen.len() {
            let others = select(&[&chosen[..index], &chosen[index + 1..]].concat());
            for each in self.table.candidates(&others, self.view).iter().filter(|each| each.kept == points.count()) {
                if each.condition.cost(self.table.features) < chosen[index].0.cost(self.table.features) {
                    chosen[index] = (each.condition.clone(), self.surprise(each));
                }
            }
            points = select(&chosen);
        }
        let surprise = chosen.iter().map(|(_, surprise)| surprise).sum();
        Conjunction { conditions: chosen.into_iter().map(|(condition, _)| condition).collect(), points, surprise }
    }

    /// A greedy search may have taken only a part of a fault, such as the odd n among those that are no multiple of 6.
    fn widen(&self, rest: &RowSet, mut found: Conjunction) -> Conjunction {
        loop {
            found.points = self.table.select(rest, &found.conditions);
            let now = found.points.count();
            let without = |index: usize| {
                let others = [&found.conditions[..index], &found.conditions[index + 1..]].concat();
                let points = self.table.select(rest, &others);
                let is_wider = |each: &Candidate| each.kept.passing <= now.passing && each.kept.failing > now.failing;
                let candidates = self.table.candidates(&points, self.view).into_iter().filter(is_wider);
                let widest = candidates.max_by_key(|each| each.kept.failing)?;
                Some(self.table.select(&points, &[widest.condition]).failing)
            };
            let widest = (0..found.conditions.len()).filter_map(without).max_by_key(Vec::len);
            let wider = widest.map(|failing| self.describe(rest.with_failing(failing)));
            match wider.filter(|wider| wider.points.count().passing <= now.passing) {
                Some(wider) => found = wider,
                None => return found,
            }
        }
    }

    fn surprise(&self, candidate: &Candidate) -> f64 {
        (candidate.rivals as f64).ln() + 3.0 * candidate.condition.cost(self.table.features)
    }

    fn best<'c>(&self, all: &'c [Candidate], before: Count, admit: impl Fn(Count) -> bool) -> Option<&'c Candidate> {
        let score = |each: &Candidate| {
            let (gain, surprise) = (gain(before, each.kept), self.surprise(each));
            gain * gain / (gain + surprise) / each.condition.cost(self.table.features)
        };
        let admitted = all.iter().filter(|each| admit(each.kept) && gain(before, each.kept) > 0.0);
        admitted.map(|each| (score(each), each)).min_by(|left, right| right.0.total_cmp(&left.0)).map(|(_, each)| each)
    }
}

/// Whether a condition keeps every failing point, and shuts out enough others to be worth reading.
fn is_shared(before: Count, after: Count) -> bool {
    after.failing == before.failing && (4 * after.passing <= 3 * before.passing || gain(before, after) > CONVINCING)
}

pub fn failing_share(count: Count) -> f64 {
    count.failing as f64 / (count.failing + count.passing) as f64
}

/// Quinlan's FOIL gain: the failing points kept, times how much likelier failure has become.
fn gain(before: Count, after: Count) -> f64 {
    after.failing as f64 * (failing_share(after) / failing_share(before)).ln()
}

/// The log-likelihood of these outcomes, if each point fails at the rate that they show.
fn likelihood(Count { failing, passing }: Count) -> f64 {
    let term = |part: usize| part as f64 * (part.max(1) as f64).ln();
    term(failing) + term(passing) - term(failing + passing)
}

/// The log-likelihood of two failure rates, inside and outside a condition, over that of one.
fn evidence(before: Count, after: Count) -> f64 {
    likelihood(after) + likelihood(before.minus(after)) - likelihood(before)
}
