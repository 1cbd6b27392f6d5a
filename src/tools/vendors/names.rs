//! Finds what a header calls a constant of a profile. Clones of cuBLAS and rocBLAS keep their names, under another prefix.

use crate::harness::contact::Fact;
use std::collections::BTreeSet;

/// The C++ expressions that may stand for the fact, given all the identifiers of the header.
pub fn expressions(Fact { table, key, .. }: &Fact, identifiers: &BTreeSet<&str>) -> Vec<String> {
    let results = identifiers.iter().filter(|name| name.ends_with("LtMatmulHeuristicResult_t"));
    match key.as_str() {
        "heuristic-size" => return results.map(|name| format!("sizeof({name})")).collect(),
        "heuristic-status" => return results.map(|name| format!("offsetof({name}, state)")).collect(),
        "heuristic-workspace" => return results.map(|name| format!("offsetof({name}, workspaceSize)")).collect(),
        _ => {}
    }
    let row = format!("{table}\t{key}\t");
    let status = (table == "statuses").then(|| format!("STATUS_{}", key.replace(' ', "_")));
    let listed = include_str!("names.tsv").lines().filter_map(|line| line.strip_prefix(&row));
    let endings: Vec<_> = listed.flat_map(|endings| endings.split(' ')).chain(status.as_deref()).collect();
    let fits = |name: &&&str| {
        name.split_once('_').is_some_and(|(_, rest)| endings.iter().any(|ending| ending.eq_ignore_ascii_case(rest)))
    };
    identifiers.iter().filter(fits).map(ToString::to_string).collect()
}
