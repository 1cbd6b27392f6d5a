//! One library on one device, with all that its runs and bundles say of it.

use crate::analysis::numerics::Measurements;
use crate::gemm::Signature;
use crate::record::TargetRecord;
use crate::report::html::run::certification::Certification;
use crate::report::html::run::columns::Target;
use crate::report::html::run::totals::RunTotals;
use std::collections::BTreeMap;

/// What `probe` measured, by the name of the target.
pub type ProbeWords = BTreeMap<String, Vec<ProbedArithmetic>>;

/// How a library computes in one type, as `probe` measured it.
pub struct ProbedArithmetic {
    pub type_name: String,
    pub description: String,
    /// Some part of it is weaker than IEEE arithmetic.
    pub is_weak: bool,
}

pub struct Library<'a> {
    pub label: String,
    pub targets: Vec<&'a Target<'a>>,
    pub certifications: Vec<&'a Certification>,
    pub arithmetic: Vec<&'a ProbedArithmetic>,
}

impl<'a> Library<'a> {
    /// The one of its targets that ran `numerics`.
    pub fn measured(&self) -> Option<&'a Target<'a>> {
        self.targets.iter().copied().find(|target| has_samples(target))
    }

    pub fn measurements(&self) -> Option<&'a Measurements> {
        self.measured().map(|target| &target.totals.measurements)
    }
}

fn has_samples(target: &Target) -> bool {
    !target.totals.measurements.points.is_empty()
}

/// Looser than a stack, since a library loads other files for other types, and a bundle hides some values.
fn is_same(one: &TargetRecord, other: &TargetRecord) -> bool {
    (one.label(), &one.library_digest, one.stack().facts())
        == (other.label(), &other.library_digest, other.stack().facts())
        && one.stack().variables().eq(other.stack().variables())
        && one.env.iter().map(|(name, _)| name).eq(other.env.iter().map(|(name, _)| name))
}

/// In the order in which the runs were named. `certifications` and `probes` have an item for each run.
pub fn libraries<'a>(
    runs: &'a [RunTotals],
    targets: &'a [Target<'a>],
    certifications: &'a [Option<Certification>],
    probes: &'a [ProbeWords],
) -> Vec<Library<'a>> {
    let mut all = Vec::<Library>::new();
    for ((run, certification), probe) in runs.iter().zip(certifications).zip(probes) {
        let mut own: Vec<_> = targets.iter().filter(|target| std::ptr::eq(target.run, run)).collect();
        own.sort_by_key(|target| &target.record.name);
        for target in own {
            // Two runs of `numerics` stay apart, so that they can be compared.
            let fits = |known: &Library| {
                is_same(&known.targets[0].record, &target.record)
                    && !(known.measured().is_some() && has_samples(target))
            };
            let place = all.iter().position(fits).unwrap_or_else(|| {
                all.push(Library {
                    label: String::new(),
                    targets: Vec::new(),
                    certifications: Vec::new(),
                    arithmetic: Vec::new(),
                });
                all.len() - 1
            });
            let library = &mut all[place];
            library.targets.push(target);
            library.certifications.extend(certification);
            for probed in probe.get(&target.record.name).into_iter().flatten() {
                if library.arithmetic.iter().all(|known| known.type_name != probed.type_name) {
                    library.arithmetic.push(probed);
                }
            }
        }
    }
    let label = |library: &Library| {
        let target = library.measured().unwrap_or(library.targets[0]);
        let TargetRecord { name, version, .. } = &target.record;
        let namesakes = || all.iter().map(|other| &other.targets[0].record).filter(|other| other.name == *name);
        match version {
            _ if namesakes().count() <= 1 => name.clone(),
            Some(own) if namesakes().filter(|other| other.version == *version).count() == 1 => format!("{name} {own}"),
            _ => format!("{name} in {}", target.run.path.display()),
        }
    };
    let labels: Vec<_> = all.iter().map(label).collect();
    all.into_iter().zip(labels).map(|(library, label)| Library { label, ..library }).collect()
}

/// The labels of these libraries, the most accurate first, each with its error as a multiple of the least of `all`.
pub fn by_accuracy<'a>(libraries: &[&'a Library], signature: Signature, all: &[&Measurements]) -> Vec<(f64, &'a str)> {
    let times = |library: &Library| library.measurements()?.times_the_best(signature, all);
    let mut ranked: Vec<_> = libraries.iter().filter_map(|library| Some((times(library)?, &*library.label))).collect();
    ranked.sort_by(|one, other| one.0.total_cmp(&other.0));
    ranked
}

/// The libraries that ran `numerics`, each with its measurements.
pub fn measured<'a>(libraries: &'a [Library<'a>]) -> (Vec<&'a Library<'a>>, Vec<&'a Measurements>) {
    libraries.iter().filter_map(|library| Some((library, library.measurements()?))).unzip()
}
