//! Gives each target on a page a distinct label, and sums the targets of a fleet into a few columns.

use super::totals::{RunTotals, TargetTotals};
use crate::record::{Card, SkipKind, TargetRecord, Verdict};
use crate::report::html::chart::Chart;
use crate::report::html::environment::stack;
use crate::report::html::parts::{Text, Tone, counted, some_of};
use maud::{Markup, html};
use std::cmp::Reverse;
use std::collections::BTreeSet;

const MAX_COLUMNS: usize = Chart::MAX_SERIES;

pub struct Target<'a> {
    /// Its name, and what tells it from others of that name.
    pub label: String,
    pub run: &'a RunTotals,
    pub record: TargetRecord,
    pub totals: &'a TargetTotals,
    /// `merge` found that a card of its differs from others with the same stack.
    pub is_odd: bool,
}

impl Target<'_> {
    /// Points that were planned, and have no result.
    pub fn missing(&self) -> u64 {
        self.record.planned.saturating_sub(self.totals.all.total())
    }

    /// The hardware that its points ran on.
    pub fn cards(&self) -> impl Iterator<Item = Card> {
        let summary = &self.run.summary;
        let parts = summary.parts.iter().filter(|part| part.target == self.record.name).map(|part| part.card());
        let own = Card::new(summary.host_of(&self.record), self.record.device.as_ref());
        BTreeSet::from_iter(parts.chain([own])).into_iter()
    }

    pub fn verdict(&self) -> (Tone, &'static str) {
        let all = self.totals.all;
        match () {
            () if all[Verdict::Fail] > 0 => (Tone::Bad, "fails"),
            () if all[Verdict::Fixed] > 0 => (Tone::Bad, "stale expectations"),
            () if self.is_odd => (Tone::Bad, "differs from its peers"),
            () if self.missing() > 0 => (Tone::Unknown, "incomplete"),
            () if all[SkipKind::NoResources] > 0 => (Tone::Unknown, "lacked resources"),
            () if all.ran() == 0 => (Tone::Unknown, "nothing ran"),
            () if all[Verdict::Known] > 0 => (Tone::Caution, "known failures"),
            () if all[Verdict::Warn] > 0 => (Tone::Caution, "warnings"),
            () => (Tone::Good, "passes"),
        }
    }

    /// The old and the new side of a diff are never alike.
    pub fn is_like(&self, other: &Self) -> bool {
        self.run.role == other.run.role && self.record.stack() == other.record.stack()
    }
}

/// The worst first, so that no limit leaves out a failing target for a passing one.
pub fn targets(runs: &[RunTotals]) -> Vec<Target<'_>> {
    let mut targets = Vec::new();
    for run in runs {
        let mut totals = Vec::from_iter(&run.totals);
        totals.sort_by_cached_key(|(name, _)| run.summary.targets.iter().position(|target| *target.name == ***name));
        for (name, totals) in totals {
            let unrecorded = || TargetRecord { name: name.to_string(), vendor: name.to_string(), ..Default::default() };
            let record = run.summary.target(name).cloned().unwrap_or_else(unrecorded);
            let mut target = Target { label: String::new(), run, record, totals, is_odd: false };
            let failed = run.summary.comparisons.iter().filter(|it| it.fails && it.label == target.record.label());
            target.is_odd = failed.flat_map(|it| &it.cards).any(|odd| target.cards().any(|own| own == *odd));
            targets.push(target);
        }
    }
    let label = |target: &Target| {
        let TargetRecord { name, version, .. } = &target.record;
        let namesakes: Vec<_> = targets.iter().filter(|other| other.record.name == *name).collect();
        // In a fleet, a target's number means nothing from one night to the next.
        let has_peers =
            || targets.iter().any(|other| other.record.label() == target.record.label() && other.record.name != *name);
        let host = target.record.host.as_ref().filter(|_| has_peers());
        let name = &host.map_or(name.clone(), |host| {
            format!(
                "{} on {}",
                target.record.label(),
                Card { uuid: None, ..Card::new(host, target.record.device.as_ref()) }
            )
        });
        match version {
            _ if target.run.role.is_some() => format!("{name} ({})", target.run.role.unwrap_or_default()),
            _ if namesakes.len() == 1 => name.clone(),
            Some(own) if namesakes.iter().filter(|other| other.record.version == *version).count() == 1 => {
                format!("{name} {own}")
            }
            _ => format!("{name} in {}", target.run.path.display()),
        }
    };
    let labels: Vec<_> = targets.iter().map(label).collect();
    targets.iter_mut().zip(labels).for_each(|(target, label)| target.label = label);
    targets.sort_by_key(|target| (target.verdict().0 as u8, Reverse(target.totals.all.findings())));
    targets
}

/// One target, or several whose points are added up.
pub struct Column<'a> {
    pub label: String,
    /// What it is, or who is in it.
    note: String,
    pub members: Vec<&'a Target<'a>>,
}

impl<'a> Column<'a> {
    pub fn totals(&self) -> impl Iterator<Item = &'a TargetTotals> {
        self.members.iter().map(|target| target.totals)
    }
}

pub fn columns<'a>(targets: &'a [Target<'a>]) -> Vec<Column<'a>> {
    let mut groups: Vec<Vec<&Target>> = Vec::new();
    for target in targets {
        let agrees = |other: &Target| {
            other.totals.suites == target.totals.suites
                && (other.missing(), other.is_odd) == (target.missing(), target.is_odd)
                && other.is_like(target)
        };
        match groups.iter_mut().find(|group| targets.len() > MAX_COLUMNS && agrees(group[0])) {
            Some(group) => group.push(target),
            None => groups.push(vec![target]),
        }
    }
    // The two runs of a diff must never be added up.
    let mut roles: Vec<_> = targets.iter().map(|target| target.run.role).collect();
    roles.sort_unstable();
    roles.dedup();
    let kept = if groups.len() > MAX_COLUMNS { MAX_COLUMNS - roles.len() } else { groups.len() };
    let rest = groups.split_off(kept).concat();
    let column = |members: Vec<&'a Target<'a>>| {
        let (label, stack) = (&members[0].label, stack(&members[0].record));
        match members.len() - 1 {
            0 => Column { label: label.clone(), note: stack, members },
            more => Column { label: format!("{label} and {more} alike"), note: format!("{stack}; summed"), members },
        }
    };
    let mut columns: Vec<_> = groups.into_iter().map(column).collect();
    let rests = roles.into_iter().map(|role| Vec::from_iter(rest.iter().copied().filter(|it| it.run.role == role)));
    for rest in rests.filter(|rest| !rest.is_empty()) {
        let labels: Vec<_> = rest.iter().map(|target| &target.label).collect();
        let (label, note) = (counted(rest.len() as u64, "other"), format!("{}; summed", some_of(&labels, 1)));
        columns.push(Column { label, note, members: rest });
    }
    columns
}

/// A table with a column for each of these.
pub fn matrix(corner: &str, columns: &[Column], rows: Markup) -> Markup {
    html! {
        div.scroll { table.matrix {
            thead { tr {
                th scope="col" { (corner) }
                @for column in columns {
                    th scope="col" {
                        (Text(&column.label))
                        small { (Text(&column.note)) }
                        @if column.members.iter().any(|target| target.missing() > 0) {
                            small { (Tone::Unknown.badge("incomplete")) }
                        }
                    }
                }
            } }
            tbody { (rows) }
        } }
    }
}
