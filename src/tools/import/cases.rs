//! Writes the suite: the distinct calls that fit in it, and an account of the rest.

use super::call::{Batch, LoggedCall, ScalarDetail, Tuning};
use super::counts::sum;
use super::duplicates::CountedCall;
use super::names::{keys, name, suffix};
use super::notes::Notes;
use super::variants::{DistinctCall, MAX_CALLS};
use crate::gemm::{DataKind, Named, Point};
use crate::suite::{DescriptionError, describe, from_description};
use crate::text::printable;
use rayon::prelude::*;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

/// The most shapes in a suite, counting each of a grouped call's.
pub const MAX_SHAPES: usize = 8000;
/// A little under what the loader takes, in bytes and in keys and values.
const MAX_BYTES: usize = 15 << 20;
const MAX_NODES: usize = 1_950_000;

pub struct Choices {
    pub name: String,
    pub data: Vec<DataKind>,
    /// How many shapes to keep, those with the most work first.
    pub top: usize,
}

pub struct Imported {
    /// `None` if there is no call to make a case of.
    pub yaml: Option<String>,
    /// What was read, assumed and left out.
    pub account: Vec<String>,
    /// Whether every call in the logs could be read.
    pub complete: bool,
}

/// `unread` is the number of calls that are not among `counted`.
pub fn write(
    counted: Vec<CountedCall>,
    mut unread: u64,
    formats: &BTreeMap<&str, u64>,
    mut notes: Notes,
    choices: &Choices,
    remarks: &[String],
) -> Imported {
    let mut by_name = BTreeMap::<String, HashMap<Tuning, DistinctCall>>::new();
    // In pieces, since a point with its keys is many times the size of a call.
    for piece in counted.chunks(1024) {
        let points: Vec<_> = piece.par_iter().map(|counted| point(&counted.call, &choices.data)).collect();
        for (CountedCall { call, count, first, .. }, point) in piece.iter().zip(points) {
            match point {
                Ok((point, assumed)) => {
                    assumed.into_iter().for_each(|what| notes.assumed(*first, what));
                    let (keys, tuning) = (keys(&point), call.tuning);
                    let case = by_name.entry(name(&point, &keys)).or_default().entry(tuning);
                    let case = case.or_insert(DistinctCall {
                        point,
                        keys,
                        calls: None,
                        known: [ScalarDetail::Value; 2],
                        tuning,
                    });
                    case.calls = sum(case.calls, *count);
                    case.known = [0, 1].map(|scalar| case.known[scalar].max(call.known[scalar]));
                }
                Err(why) => {
                    unread = unread.saturating_add(count.unwrap_or(1));
                    notes.unread(*first, why);
                }
            }
        }
    }
    let mut cases = Vec::new();
    for (name, alike) in by_name {
        let tunings: Vec<_> = alike.keys().copied().collect();
        cases.extend(alike.into_values().map(|case| (name.clone() + &suffix(case.tuning, &tunings), case)));
    }
    let mut account: Vec<_> = formats.iter().map(|(format, calls)| format!("{format} calls read: {calls}")).collect();
    account.extend(notes.lines());
    let complete = unread == 0;
    // A call with no count would have no part in the share of the job that was tested.
    if unread > 0 || cases.iter().any(|(_, case)| case.calls.is_some()) {
        let uncounted =
            cases.iter_mut().filter_map(|(_, case)| case.calls.is_none().then(|| case.calls = Some(1))).count();
        account.extend(
            (uncounted > 0).then(|| format!("assumed: a call that no log counts is made once; there are {uncounted}")),
        );
    }
    if !choices.data.contains(&DataKind::Exact) {
        account.push(
            "left out, since --data lacks exact: other scalars than the assumed ones, and other algorithms".into(),
        );
    }
    account.extend_from_slice(remarks);
    let kept = keep_most_expensive(cases, choices, &mut account, &mut unread);
    let calls = kept.values().fold(None, |total, (_, calls)| sum(total, *calls));
    let made = calls.map_or(String::new(), |calls| format!(", made {calls} times in all"));
    account.extend((unread > 0).then(|| format!("calls that the suite lacks: {unread}")));
    account.push(format!("distinct calls: {}{made}", kept.len()));
    let yaml = (!kept.is_empty()).then(|| {
        let mut text = heading(&account, unread, choices);
        text.extend(kept.into_values().map(|(lines, _)| lines));
        text
    });
    Imported { yaml, account, complete }
}

/// The suite's own checks are the judge of what a case can say.
fn point(call: &LoggedCall, kinds: &[DataKind]) -> Result<(Point, Option<&'static str>), DescriptionError> {
    let (point, assumed) = match from_description(&call.keys()) {
        Err(DescriptionError::Point(error)) if error.keys.contains(&"stride") => {
            let tight = LoggedCall { batch: Batch::Strided([None; 3]), ..call.clone() };
            (from_description(&tight.keys())?, Some("strides that make matrices overlap are taken as tight"))
        }
        built => (built?, None),
    };
    // Whether integer sums fit depends on the data.
    for kind in kinds.iter().filter(|_| point.problem.signature.c.is_integer()) {
        let mut keys = describe(&point);
        keys.insert("data".into(), kind.name().into());
        from_description(&keys)?;
    }
    Ok((point, assumed))
}

/// The lines and the count of each call that is kept, by its name. The others are added to `account` and `unread`.
fn keep_most_expensive(
    mut cases: Vec<(String, DistinctCall)>,
    choices: &Choices,
    account: &mut Vec<String>,
    unread: &mut u64,
) -> BTreeMap<String, (String, Option<u64>)> {
    cases.sort_by(|left, right| right.1.work().total_cmp(&left.1.work()).then_with(|| left.0.cmp(&right.0)));
    let mut kept = BTreeMap::new();
    let (mut shapes, mut bytes, mut nodes, mut is_full) = (0, 0, 0, false);
    let (mut left_out, mut lost, mut work) = (0, 0.0, 0.0);
    for (name, case) in cases {
        work += case.work();
        let groups = case.point.problem.groups.len();
        if !is_full && kept.len() < choices.top && shapes + groups <= MAX_SHAPES {
            let lines = case.variants(&name, &choices.data);
            // Each key and value follows one of these.
            nodes += lines.matches(['{', '[', ',', ':', '\n']).count();
            bytes += lines.len();
            is_full = bytes > MAX_BYTES || nodes > MAX_NODES;
            if !is_full && !lines.is_empty() {
                shapes += groups;
                kept.insert(name, (lines, case.calls));
                continue;
            }
        }
        (left_out, lost) = (left_out + 1, lost + case.work());
        *unread = unread.saturating_add(case.calls.unwrap_or(1));
    }
    let share = 100.0 * lost / f64::max(work, 1.0);
    if left_out > 0 {
        account.push(format!("distinct calls left out: {left_out}, which do {share:.2}% of the arithmetic"));
    }
    kept
}

fn heading(account: &[String], unread: u64, choices: &Choices) -> String {
    let mut text = String::from("# Written by `gemm-cts import`.\n");
    for line in account {
        // A log's text must neither end the comment, nor be something that the loader refuses.
        let _ = writeln!(text, "# {}", printable(line).replace('\n', " ").replace(char::REPLACEMENT_CHARACTER, "?"));
    }
    let _ = writeln!(text, "suite: {}\nversion: 1", Value::from(choices.name.as_str()));
    if unread > 0 {
        let _ = writeln!(text, "unread_calls: {}", unread.min(MAX_CALLS));
    }
    text += "# Aligned as an allocator leaves them, so that the library picks the kernels that the program gets.\n";
    text + "defaults: {offset: 0, output: in-place}\ncases:\n"
}
