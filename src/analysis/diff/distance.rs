//! The distance between the two runs' outputs, and the gate on it.

use super::{Diff, Options};
use crate::analysis::distance::{Distance, distances};
use crate::record::{RunProblem, Shortfall};

impl Diff {
    /// Only for runs on the same data.
    pub(super) fn measure_distances(&mut self) {
        let (old, new) = (&self.compared.old.points, &self.compared.new.points);
        for (comparison, findings) in self.comparisons.iter_mut().zip(&self.compared.findings) {
            let pairs = findings.new.iter().filter_map(|(place, finding)| {
                Some([old[finding.counterpart? as usize].sample()?, new[*place as usize].sample()?])
            });
            comparison.distance = distances(pairs);
        }
    }

    pub(super) fn gate_distances(&mut self, Options { max_distance: limits, .. }: &Options) {
        let rows = || self.comparisons.iter().flat_map(|comparison| &comparison.distance);
        let limit = |row: &Distance| {
            let find = |wanted| limits.iter().rfind(|(signature, _)| *signature == wanted);
            find(Some(row.signature)).or(find(None)).map(|(_, limit)| *limit)
        };
        self.too_far =
            rows().filter_map(|row| Some((*row, limit(row).filter(|limit| row.normwise > *limit)?))).collect();
        for (signature, _) in
            limits.iter().filter(|(wanted, _)| !rows().any(|row| wanted.is_none_or(|its| its == row.signature)))
        {
            let which = signature.map(|signature| format!("{signature} ")).unwrap_or_default();
            let message = format!(
                "--max-distance: no {which}point has a sample in both runs; run `numerics` on each, with the same seed"
            );
            self.problems.push(RunProblem { kind: Shortfall::Environment, message });
        }
    }
}
