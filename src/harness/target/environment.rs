//! The environment variables that a target's record keeps.

use crate::record::TargetRecord;
use crate::secret::Secrets;
use crate::vendor::Profile;
use std::collections::BTreeMap;

/// The user's `--env`, and the inherited variables that the profile names.
pub fn variables(profile: &Profile, own: &[(String, String)]) -> BTreeMap<String, String> {
    let patterns: Vec<_> = profile.variables.iter().filter_map(|pattern| glob::Pattern::new(pattern).ok()).collect();
    let inherited = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.to_string_lossy().into_owned())));
    inherited
        .filter(|(name, _)| name == "LD_PRELOAD" || patterns.iter().any(|pattern| pattern.matches(name)))
        .chain(own.iter().cloned())
        .collect()
}

/// The worker has the profile already. This copy of it is hashed, and goes into bundles.
pub fn hide_secrets(record: &mut TargetRecord, mut profile: Profile) -> Profile {
    let mut secrets = Secrets::default();
    record.hide_secrets(&mut secrets);
    secrets.hide_variables(&mut profile.env);
    profile
}
