//! Checks what a job asserts of its node, so that a job on the wrong node tests nothing.

use super::{Absence, Selection};
use crate::gemm::normalise;
use crate::harness::target::Target;
use crate::record::{Host, TargetRecord};

impl Selection {
    pub(super) fn unmet(&self, targets: &[Target]) -> Vec<Absence> {
        let targets: Vec<_> = targets.iter().map(|target| &target.record).collect();
        let mut checks = Vec::new();
        checks
            .extend(self.model.iter().map(|model| (format!("--require-model {model}"), other_model(model, &targets))));
        checks.extend(self.devices.map(|count| (format!("--require-devices {count}"), other_count(count, &targets))));
        for (vendor, range) in &self.versions {
            let is_meant =
                |target: &&&TargetRecord| vendor.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(&target.vendor));
            let mut meant = targets.iter().filter(is_meant).peekable();
            let found = match meant.peek() {
                None => Some("there is no such library here".into()),
                Some(_) => meant.find_map(|target| match &target.version {
                    None => Some(format!("{} does not give its version", target.vendor)),
                    Some(own) => (!range.holds(own)).then(|| format!("{} has version {own}", target.vendor)),
                }),
            };
            let scope = vendor.as_ref().map(|vendor| format!("{vendor}=")).unwrap_or_default();
            checks.push((format!("--require-version {scope}{}", String::from(range.clone())), found));
        }
        let absence =
            |(vendor, reason): (String, Option<String>)| Some(Absence { vendor, reason: reason?, required: true });
        checks.into_iter().filter_map(absence).collect()
    }
}

fn other_model(wanted: &str, targets: &[&TargetRecord]) -> Option<String> {
    let fits = |model: &str| names_model(wanted, model);
    let mut devices = targets.iter().filter_map(|target| target.device.as_ref()).peekable();
    if devices.peek().is_some() {
        return devices
            .find(|device| !fits(&device.model))
            .map(|device| format!("device {} is {}", device.ordinal, device.model));
    }
    let cpu = Host::this().cpu;
    let by_kernel = !targets.is_empty() && targets.iter().all(|target| target.kernel.as_deref().is_some_and(fits));
    (!fits(&cpu) && !by_kernel).then(|| format!("no library runs on a device here, and the CPU is {cpu}"))
}

/// The text may not begin or end within a number: A10 does not match A100, nor 80GB 180GB.
fn names_model(text: &str, model: &str) -> bool {
    let (text, model, is_digit) = (normalise(text), normalise(model), |c: char| c.is_ascii_digit());
    model.match_indices(&text).any(|(at, _)| {
        let begins_in_a_number = text.starts_with(is_digit) && model[..at].ends_with(is_digit);
        let ends_in_a_number = text.ends_with(is_digit) && model[at + text.len()..].starts_with(is_digit);
        !begins_in_a_number && !ends_in_a_number
    })
}

fn other_count(wanted: usize, targets: &[&TargetRecord]) -> Option<String> {
    let mut seen =
        targets.iter().filter_map(|target| Some((&target.vendor, target.device.as_ref()?.visible))).peekable();
    match seen.peek() {
        None => Some("no library runs on a device here".into()),
        Some(_) => {
            seen.find(|(_, visible)| *visible != wanted).map(|(vendor, visible)| format!("{vendor} sees {visible}"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_named_by_a_part_that_splits_no_number() {
        assert!(
            ["a100", "NVIDIA-A100", "A100 SXM4", "nvidia"]
                .iter()
                .all(|text| names_model(text, "NVIDIA A100-SXM4-80GB"))
        );
        assert!(!["A10", "H100"].iter().any(|text| names_model(text, "NVIDIA A100-SXM4-80GB")));
        assert!(names_model("80GB", "NVIDIA H100 80GB HBM3") && !names_model("80GB", "NVIDIA B200 180GB"));
    }
}
