//! The one line that says whether a node is healthy. It is short and plain, to serve as a scheduler's drain reason.

use crate::gemm::Clause;
use crate::record::{Outcome, TargetRecord};
use crate::text::printable;
use crate::tools::soak::Totals;

/// In characters. With the words between them, a line has at most 300.
const LONGEST_NAME: usize = 40;
const LONGEST_REASON: usize = 150;
const LONGEST_LIST: usize = 48;

/// Where an issue is. The line lists them in this order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Device(usize),
    /// A library, or a requirement.
    Named(String),
    Node,
}

impl Place {
    pub fn of(target: &TargetRecord) -> Self {
        target.device.as_ref().map_or_else(|| Self::Named(target.vendor.clone()), |device| Self::Device(device.ordinal))
    }

    pub fn name(&self) -> Option<String> {
        match self {
            Self::Device(ordinal) => Some(format!("device {ordinal}")),
            Self::Named(name) => Some(name.clone()),
            Self::Node => None,
        }
    }
}

#[derive(Clone)]
pub struct Issue {
    pub place: Place,
    pub outcome: Outcome,
    pub message: String,
}

impl Issue {
    /// Wrong values come first, since no job would notice them. There is at least one failure.
    pub fn of_failures(place: Place, totals: &Totals) -> Self {
        let of_values =
            totals.failures.iter().filter(|failure| matches!(failure.breach.clause, Clause::Exact | Clause::Bound));
        let (mut types, mut wrong) = (Vec::new(), 0);
        for failure in of_values {
            wrong += failure.wrong;
            types.extend(Some(failure.input.to_string()).filter(|name| !types.contains(name)));
        }
        let message = match &totals.failures[0] {
            first if types.is_empty() => format!("in {}, {}", first.input, first.breach.message),
            _ => format!("wrong values in {}, {} of {}", listed(&types), grouped(wrong), products(totals.verified)),
        };
        Self { place, outcome: Outcome::Findings, message }
    }
}

#[derive(Clone)]
pub struct NodeVerdict {
    pub outcome: Outcome,
    pub line: String,
}

impl NodeVerdict {
    pub fn healthy(node: &str, evidence: &str) -> Self {
        let line = format!("{}: healthy: {}", bounded(node, LONGEST_NAME), bounded(evidence, LONGEST_REASON));
        Self { outcome: Outcome::Conforms, line }
    }

    /// Describes the most severe issue, and says where the others are. `None` if there is none.
    pub fn of(node: &str, issues: &[Issue]) -> Option<Self> {
        let mut issues: Vec<_> = issues.iter().collect();
        issues.sort_by_key(|issue| (issue.outcome as u8, &issue.place));
        let (first, others) = issues.split_first()?;
        let mut line = bounded(node, LONGEST_NAME);
        line.extend(first.place.name().map(|name| format!(" {}", bounded(&name, LONGEST_NAME))));
        line += if first.outcome == Outcome::Environment { ": no verdict: " } else { ": " };
        line += &bounded(&first.message, LONGEST_REASON);

        let mut places: Vec<_> =
            others.iter().map(|other| &other.place).filter(|place| **place != first.place).collect();
        places.sort();
        places.dedup();
        let name = |(index, place): (usize, &&Place)| match place {
            Place::Device(ordinal) if index > 0 => Some(ordinal.to_string()),
            _ => place.name(),
        };
        let names: Vec<_> = places.iter().enumerate().filter_map(name).collect();
        if !names.is_empty() {
            line += &format!("; also {}", bounded(&names.join(", "), LONGEST_LIST));
        }
        Some(Self { outcome: first.outcome, line })
    }
}

pub fn products(count: u64) -> String {
    format!("{} {}", grouped(count), if count == 1 { "product" } else { "products" })
}

fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

fn listed(names: &[String]) -> String {
    match names {
        [earlier @ .., last] if !earlier.is_empty() => format!("{} and {last}", earlier.join(", ")),
        _ => names.concat(),
    }
}

/// On one line. A long message mostly has a path near its start and the cause at its end, so the middle goes.
fn bounded(text: &str, most: usize) -> String {
    let text: Vec<_> = printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).chars().collect();
    if text.len() <= most {
        return String::from_iter(text);
    }
    let (start, end) = (&text[..most / 4], &text[text.len() - (most - most / 4 - 3)..]);
    format!("{}...{}", String::from_iter(start), String::from_iter(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn issue(device: usize, outcome: Outcome, message: &str) -> Issue {
        Issue { place: Place::Device(device), outcome, message: message.into() }
    }

    #[test]
    fn a_finding_leads_and_the_other_cards_are_named() {
        let message = format!("wrong values, 3 of {}", products(41_000));
        let issues = [(0, Outcome::Environment), (5, Outcome::Findings), (2, Outcome::Findings)];
        let verdict =
            NodeVerdict::of("gpu02", &issues.map(|(device, outcome)| issue(device, outcome, &message))).unwrap();
        assert_eq!(verdict.line, "gpu02 device 2: wrong values, 3 of 41,000 products; also device 0, 5");
        assert_eq!(verdict.outcome, Outcome::Findings);
    }

    #[test]
    fn a_line_is_one_short_line_whatever_a_library_says() {
        let message = format!("{}the cause", "é\n\x1b[2J\r".repeat(500));
        let named = |number| Issue {
            place: Place::Named(format!("{number:0>99}")),
            ..issue(0, Outcome::Environment, &message)
        };
        let line = NodeVerdict::of(&"node".repeat(99), &(0..64).map(named).collect::<Vec<_>>()).unwrap().line;
        assert!(
            line.chars().count() <= 300 && !line.contains(char::is_control) && line.contains("the cause"),
            "{line}"
        );
    }
}
