//! Finds the names in expectations that can match nothing, which are most likely misspelt.

use super::expectations::matches_pattern;
use super::{Expectation, TargetRecord};
use crate::gemm::{EntryKind, Named};
use crate::vendor::{Profile, built_in_names};
use std::collections::BTreeSet;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Unmatched {
    #[error("an expectation names the vendor `{0}`, which is neither built in nor part of this run")]
    Vendor(String),
    #[error("an expectation names the entry point `{0}`, which no library in its scope has")]
    Entry(String),
}

impl Expectation {
    /// Each name once. A folder of expectations may serve many runs, so those for another built-in vendor are left alone.
    pub fn unmatched(listed: &[Self], targets: &[(&TargetRecord, &Profile)]) -> BTreeSet<Unmatched> {
        let mut vendors = built_in_names();
        vendors.extend(targets.iter().map(|(target, _)| target.vendor.as_str()));
        let mut unmatched = BTreeSet::new();
        for known in listed {
            let vendor = known.vendor.iter().filter(|own| !vendors.iter().any(|name| name.eq_ignore_ascii_case(own)));
            unmatched.extend(vendor.cloned().map(Unmatched::Vendor));

            let in_scope: Vec<_> = targets.iter().filter(|(target, _)| known.applies_to(target)).collect();
            let named: BTreeSet<_> = known.ids.iter().filter_map(|id| entry_pattern(id)).collect();
            let is_absent = |pattern: &&str| !in_scope.iter().any(|(_, profile)| has_entry(profile, pattern));
            if !in_scope.is_empty() {
                unmatched.extend(named.into_iter().filter(is_absent).map(|entry| Unmatched::Entry(entry.into())));
            }
        }
        unmatched
    }
}

/// The end of an id that can match only an entry point. A `*` may stand for earlier parts of the id too.
fn entry_pattern(id: &str) -> Option<&str> {
    let last = id.rsplit('/').next()?;
    match last.split_once(':') {
        Some((name, _)) => Some(&last[name.rfind('*').unwrap_or(0)..]),
        None => Some(last).filter(|last| !last.contains('*') && *last != "unsupported"),
    }
}

fn has_entry(profile: &Profile, pattern: &str) -> bool {
    let pieces: Vec<_> = pattern.split('*').map(String::from).collect();
    let mut names = profile
        .entries
        .iter()
        .flat_map(|entry| EntryKind::ALL.iter().map(|kind| format!("{}:{}", entry.name, kind.name())));
    names.any(|name| name == pattern || matches_pattern(&pieces, &name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::Document;

    fn unmatched(keys: &str) -> Vec<Unmatched> {
        let text = format!("expectations: [{{reason: known, clause: [exact], {keys}}}]");
        let listed = Expectation::read_all(&Document::parse("known.yaml", text.as_bytes()).unwrap()).unwrap();
        let target = TargetRecord { vendor: "mine".into(), ..TargetRecord::default() };
        Expectation::unmatched(&listed, &[(&target, &crate::vendor::load("cblas").unwrap())]).into_iter().collect()
    }

    #[test]
    fn a_vendor_that_exists_nowhere_is_named() {
        assert_eq!(unmatched("vendor: cubals, ids: ['*']"), [Unmatched::Vendor("cubals".into())]);
        assert_eq!(unmatched("vendor: Mine, ids: ['*']"), []);
        assert_eq!(unmatched("vendor: cublas, ids: ['s/c/f32/cublasSgemm:plain']"), []);
    }

    #[test]
    fn an_entry_point_that_the_library_lacks_is_named() {
        for entry in ["cblas_sgem:plain", "cblas_sgemm:plane", "cblas_sgemm", "*sgem:*", "cblas_sgem:*"] {
            assert_eq!(unmatched(&format!("ids: ['s/c/*/{entry}']")), [Unmatched::Entry(entry.into())]);
        }
        for end in ["cblas_sgemm:plain", "cblas_sgemm:*", "*sgemm:loop", "*k=1*:plain", "*k=1*", "*", "unsupported"] {
            assert_eq!(unmatched(&format!("ids: ['s/c/{end}']")), [], "{end}");
        }
    }
}
