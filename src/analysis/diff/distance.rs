//! The distance between the two runs' outputs, and the gate on it.

use super::{ChangedPoint, Diff, Options, Run};
use crate::analysis::distance::{Distance, distances};
use crate::gemm::{DataKind, Signature};
use crate::record::{ReadError, RunProblem, Shortfall};
use crate::text::counted;

/// One type of one comparison, held to its limit in `--max-distance`.
pub struct DistanceCheck {
    /// An index in [`Diff::comparisons`].
    pub comparison: usize,
    pub distance: Distance,
    pub limit: f64,
    /// The id of the point whose outputs are furthest apart, with its target if there are several.
    pub worst_point: Option<String>,
}

impl DistanceCheck {
    pub fn fails(&self) -> bool {
        self.distance.normwise > self.limit
    }
}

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

    pub fn too_far(&self) -> impl Iterator<Item = &DistanceCheck> {
        self.distance_checks.iter().filter(|check| check.fails())
    }

    pub(super) fn gate_distances(&mut self, Options { max_distance: limits, .. }: &Options) -> Result<(), ReadError> {
        if limits.is_empty() {
            return Ok(());
        }
        let limit = |signature| {
            let find = |wanted| limits.iter().rfind(|(signature, _)| *signature == wanted);
            find(Some(signature)).or(find(None)).map(|(_, limit)| *limit)
        };
        let mut checks = Vec::new();
        for (comparison, own) in self.comparisons.iter().enumerate() {
            checks.extend(own.distance.iter().filter_map(|&distance| {
                Some(DistanceCheck { comparison, distance, limit: limit(distance.signature)?, worst_point: None })
            }));
        }
        let unchecked = self.find_worst_points(&mut checks, |signature| limit(signature).is_some())?;
        if unchecked > 0 && !checks.is_empty() {
            self.notes.push(format!(
                "--max-distance did not check {} on data that rounds, for lack of the same sample in both runs; \
                 give each case a `keep`, such as `keep: 256`",
                counted(unchecked, "point")
            ));
        }
        for &(wanted, _) in limits {
            if !self
                .comparisons
                .iter()
                .flat_map(|each| &each.distance)
                .any(|row| wanted.is_none_or(|its| its == row.signature))
            {
                self.problems.push(self.no_sample(wanted));
            }
        }
        self.distance_checks = checks;
        Ok(())
    }

    /// Reads the new run again. Returns how many points of the limited types could differ, but cannot be compared.
    fn find_worst_points(
        &self,
        checks: &mut [DistanceCheck],
        has_limit: impl Fn(Signature) -> bool,
    ) -> Result<u64, ReadError> {
        let (mut unchecked, has_several_targets) = (0, self.new.summary.targets.len() > 1);
        self.for_each_point(&mut |changed| {
            let ChangedPoint { comparison, is_old: false, point, .. } = changed else { return };
            let ((new, Some((old, _))), Some(call)) = (changed.with_counterpart(), &point.call) else { return };
            let samples = old.sample().zip(new.sample()).map(<[_; 2]>::from);
            let Some(own) = distances(samples.into_iter()).pop() else {
                let rounds = matches!(call.data, Some(DataKind::Real | DataKind::Positive | DataKind::HeavyTailed));
                unchecked += u64::from(rounds && old.ran() && new.ran() && has_limit(call.signature));
                return;
            };
            let is_its_worst = |check: &&mut DistanceCheck| {
                (check.comparison, check.distance.signature, check.distance.normwise)
                    == (comparison, own.signature, own.normwise)
            };
            if let Some(check) = checks.iter_mut().find(is_its_worst) {
                let name =
                    || if has_several_targets { format!("{} on {}", point.id, point.target) } else { point.id.clone() };
                check.worst_point.get_or_insert_with(name);
            }
        })?;
        Ok(unchecked)
    }

    fn no_sample(&self, signature: Option<Signature>) -> RunProblem {
        let is_left_out = |run: &Run| {
            let types = &run.summary.header.types;
            !types.is_empty() && signature.is_some_and(|signature| !types.contains(&signature))
        };
        let advice = match is_left_out(&self.old) || is_left_out(&self.new) {
            true => "--type left that type out, so drop its limit or add it to --type",
            false => "run `numerics`, or cases that have a `keep`, on each with the same seed",
        };
        let which = signature.map(|signature| format!("{signature} ")).unwrap_or_default();
        let message = format!("--max-distance: no {which}point has a sample in both runs; {advice}");
        RunProblem { kind: Shortfall::Environment, message }
    }
}
