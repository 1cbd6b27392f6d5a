//! The targets of `run --failed`, which come from the earlier run's record as far as that can be trusted.

use super::{Device, TargetArguments, ask_for_interpreter};
use crate::cli::{Exit, Failure};
use crate::harness::{Absence, Stop, Subset, Target};
use crate::record::{Failures, Host, TargetRecord};
use crate::secret::HIDDEN;
use crate::tools::repro::{UserOverrides, Vetted};
use crate::vendor::python;
use std::collections::{BTreeSet, HashSet};

impl TargetArguments {
    /// The targets that had these failures, unless the command line names a library of its own.
    pub fn resolve_failed(self, failures: &Failures, stop: &Stop) -> Result<(Vec<Target>, Vec<Absence>), Failure> {
        if !self.vendors().is_empty() || self.library.is_some() || self.root.is_some() {
            return self.resolve(stop);
        }
        let (mut targets, mut absences, mut seen) = (Vec::<Target>::new(), Vec::new(), HashSet::new());
        for record in &failures.targets {
            let ordinal = record.device.as_ref().map(|device| device.ordinal);
            if !seen.insert((&record.profile, &record.library, ordinal.filter(|_| self.device.is_none()))) {
                continue;
            }
            let host = record.host.as_ref().unwrap_or(&failures.header.host);
            let env = self.interpreter.iter().chain(&self.env).cloned().collect();
            let given =
                UserOverrides { profile: None, library: None, env, may_be_rebuilt: host.name == Host::this().name };
            let Vetted { record: vetted, profile, obstacle, left_out } =
                Vetted::new(record.clone(), &failures.run, given)?;
            let unset = left_out.keys().find(|name| *name != python::INTERPRETER_VARIABLE);
            let unset = unset.map(|name| format!("it had the variable {name}, which is not taken from a record"));
            let why = profile.err().or(obstacle).map(|why| why.to_string()).or(unset);
            let why = why.map(|why| format!("{why}. Give the target's options as you did for that run"));
            let interpreter = left_out.get(python::INTERPRETER_VARIABLE).map(|path| ask_for_interpreter(path));
            if let Some(why) = why.or(interpreter) {
                return Err(Exit::BadInput.because(format!("cannot load {} as the run did: {why}", record.name)));
            }
            let device = self.device.clone().or(ordinal.map(|_| Device { kind: None, ordinal }));
            let own = Self {
                vendor: vec![vetted.profile],
                library: vetted.library,
                env: vetted.env,
                interpreter: None,
                device,
                ..self.clone()
            };
            let (opened, absent) = own.resolve(stop)?;
            for mut target in opened {
                target.record.number_from(0, |name| targets.iter().any(|other| other.record.name == name));
                targets.push(target);
            }
            absences.extend(absent);
        }
        Ok((targets, absences))
    }
}

/// The ways in which a rerun differs from the run that failed, so that a pass would not show the faults fixed.
pub fn differences_from_earlier_run(subset: &Subset, targets: &[Target]) -> BTreeSet<String> {
    let Some(failures) = subset.failures.as_ref().filter(|_| !targets.is_empty()) else { return BTreeSet::new() };
    let targets: Vec<_> = targets.iter().map(|target| &target.record).collect();
    let mut differences: BTreeSet<_> =
        failures.targets.iter().flat_map(|earlier| differences_from(earlier, &targets)).collect();
    if subset.filter.is_some() || !subset.types.is_empty() {
        differences.insert("the failed points that --filter or --type leaves out do not run again".into());
    }
    differences
}

fn differences_from(earlier: &TargetRecord, targets: &[&TargetRecord]) -> Vec<String> {
    let ordinal = |target: &TargetRecord| target.device.as_ref().map(|device| device.ordinal);
    let mut differences = Vec::new();
    if !targets.iter().any(|target| target.vendor == earlier.vendor && ordinal(target) == ordinal(earlier)) {
        let device = ordinal(earlier).map(|ordinal| format!(" on device {ordinal}")).unwrap_or_default();
        differences
            .push(format!("{}{device} failed in the earlier run, and this run does not test it", earlier.vendor));
    }
    for (name, value) in earlier.rerun_variables() {
        // A record has only the inherited variables that its profile names, but a worker gets them all.
        let of_worker = |target: &&TargetRecord| target.rerun_variables().remove(&name).or(std::env::var(&name).ok());
        if !targets.iter().filter_map(of_worker).any(|own| own == value || value == HIDDEN) {
            differences.push(format!("the earlier run had {name}={value}, and this one does not; --env sets it"));
        }
    }
    differences
}

#[cfg(test)]
#[test]
fn a_rerun_differs_by_an_inherited_variable_a_value_or_an_untested_vendor() {
    let target = |vendor: &str, value: Option<&str>| TargetRecord {
        vendor: vendor.into(),
        variables: value.into_iter().map(|value| ("SOME_BLAS_THREADS".into(), value.into())).collect(),
        ..TargetRecord::default()
    };
    let count = |rerun| differences_from(&target("mkl", Some("4")), &[&rerun]).len();
    assert_eq!(count(target("mkl", Some("4"))), 0);
    assert_eq!([target("mkl", None), target("mkl", Some("1")), target("blis", Some("4"))].map(count), [1; 3]);
}
