//! The suite format, from text to points and ids.

mod coverage;
mod format;
mod mistakes;
mod round_trip;
mod upstream;

use super::{Suite, parse};
use crate::gemm::Point;
use crate::yaml::{Diagnostic, Document};

fn read(text: &str) -> Result<Suite, Diagnostic> {
    parse(&Document::parse("s.yaml", text.as_bytes())?)
}

#[track_caller]
fn suite(text: &str) -> Suite {
    read(text).unwrap_or_else(|error| panic!("{error}"))
}

/// A suite of one case, called `c`, whose keys stand on line 2.
fn one_case(keys: &str) -> String {
    format!("cases:\n- {{name: c, {keys}}}\n")
}

fn points(suite: &Suite) -> Vec<Point> {
    suite.cases.iter().flat_map(|case| (0..case.points()).map(|index| case.point(index))).collect()
}

/// Without the entry point that ends each.
fn ids(suite: &Suite) -> Vec<String> {
    let id = |case: &super::Case, index| {
        let mut id = String::new();
        case.write_id(index, &case.point(index), &mut id);
        id
    };
    suite.cases.iter().flat_map(|case| (0..case.points()).map(move |index| id(case, index))).collect()
}

fn all_differ(ids: &[String]) -> bool {
    ids.iter().collect::<std::collections::HashSet<_>>().len() == ids.len()
}
