//! Matches a target with its record in the run that is being resumed.

use super::Target;
use crate::harness::plan::Plan;
use crate::record::{ResumedRun, TargetRecord, id_hash};
use crate::vendor;
use std::convert::Infallible;

impl Target {
    /// A stored run may have been made with another edition of a built-in profile, which named other variables. That
    /// is no obstacle to resuming it, if those variables are unchanged and the profile gives the same points.
    pub fn match_earlier_profile(&mut self, earlier: &ResumedRun, plan: &Plan) {
        let is_other_edition = |old: &&TargetRecord| {
            old.profile == self.record.profile && old.profile_digest != self.record.profile_digest
        };
        let Some(old) = earlier.summary.targets.iter().find(is_other_edition) else { return };
        if !vendor::is_built_in(&old.profile) {
            return;
        }
        let (done, mut planned, mut found) = (earlier.done.get(old.name.as_str()), 0, 0);
        let share = plan.share(&self.capabilities, earlier.summary.header.shard);
        let Ok(()) = share.try_for_each_id::<Infallible>(&self.capabilities, |id| {
            planned += 1;
            found += usize::from(done.is_some_and(|done| done.contains(&id_hash(id))));
            Ok(())
        });
        if planned == old.planned && found == done.map_or(0, |done| done.len()) {
            self.record.profile_digest.clone_from(&old.profile_digest);
            for (name, value) in
                old.stack().variables().filter(|(name, value)| std::env::var(name).as_ref() == Ok(value))
            {
                self.record.variables.entry(name.clone()).or_insert_with(|| value.clone());
            }
        }
    }
}
