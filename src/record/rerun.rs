//! The commands with which a user runs a failing point again, or shrinks it.

use super::secrets::env_option;
use super::{PointRecord, Shard, Summary, TargetRecord};
use crate::gemm::Level;
use crate::text::{path_word, shell_word};
use crate::vendor::DeviceIdentity;
use crate::vendor::python::INTERPRETER_VARIABLE;
use std::fmt;
use std::path::Path;

/// A line of shell that runs suites on a recorded target.
#[derive(Default)]
pub struct RunCommand<'a> {
    pub bench: bool,
    pub suites: Vec<&'a Path>,
    pub target: Option<&'a TargetRecord>,
    /// Where that is not the target's own.
    pub device: Option<&'a DeviceIdentity>,
    pub timeout: Option<f64>,
    pub seed: u64,
    pub filter: Option<&'a str>,
    pub shard: Option<Shard>,
    pub strict: bool,
}

impl fmt::Display for RunCommand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words = vec![format!("gemm-cts {}", if self.bench { "bench" } else { "run" })];
        words.extend(self.suites.iter().map(|suite| path_word(suite)));
        if let Some(target) = self.target {
            words.push(option("--vendor", &target.profile));
            words.extend(target.library.iter().map(|file| option("--library", file.display())));
            words.extend(target.rerun_variables().iter().map(|(name, value)| env_option(name, value)));
            let device = self.device.or(target.device.as_ref()).filter(|device| device.ordinal != 0);
            words.extend(device.map(|device| option("--device", device.ordinal)));
        }
        words.extend(self.timeout.map(|seconds| option("--timeout", seconds)));
        words.extend((self.seed != 0).then(|| option("--seed", self.seed)));
        words.extend(self.filter.map(|filter| option("--filter", filter)));
        words.extend(self.shard.map(|shard| option("--shard", shard)));
        words.extend(self.strict.then(|| "--strict".into()));
        f.write_str(&words.join(" "))
    }
}

fn option(name: &str, value: impl ToString) -> String {
    match value.to_string() {
        value if value.starts_with('-') => shell_word(&format!("{name}={value}")),
        value => format!("{name} {}", shell_word(&value)),
    }
}

/// The command that runs this point again, on the same library and the same data.
pub fn rerun_command(summary: &Summary, point: &PointRecord) -> String {
    let (header, part) = (&summary.header, summary.part_of(point));
    // The earlier points that a failure needs may be in any suite.
    let needs_earlier_points = point.needs_earlier_points();
    let suites = header.suites.iter().filter(|suite| needs_earlier_points || suite.name == point.parts().suite());
    let command = RunCommand {
        // Only `bench` can show a slowdown.
        bench: header.bench,
        suites: suites.map(|suite| suite.origin.as_ref()).collect(),
        target: summary.target(&point.target),
        device: part.and_then(|part| part.device.as_ref()),
        timeout: header.timeout,
        seed: header.seed,
        filter: if needs_earlier_points { header.filter.as_deref() } else { Some(&point.id) },
        shard: part.map_or(header.shard, |part| part.shard).filter(|_| needs_earlier_points),
        strict: header.strict || point.clause.is_some_and(|clause| clause.level() == Level::Should),
    };
    header
        .subset_flags()
        .filter(|_| needs_earlier_points)
        .map_or(command.to_string(), |flags| format!("{command} {flags}"))
}

/// The command that shrinks this very point, though other targets may fail at its id too.
pub fn repro_command(run: &Path, summary: &Summary, point: &PointRecord) -> String {
    let interpreter = summary.target(&point.target).and_then(interpreter_option).unwrap_or_default();
    let command = format!("gemm-cts repro {} {}{interpreter}", path_word(run), shell_word(&point.id));
    if summary.targets.len() > 1 { format!("{command} {}", option("--vendor", &point.target)) } else { command }
}

pub fn failed_command(run: &Path, summary: &Summary) -> String {
    let interpreter = summary.targets.iter().find_map(interpreter_option).unwrap_or_default();
    format!("gemm-cts run --failed {}{interpreter}", path_word(run))
}

/// The `--interpreter` option, after a space. It must be spelt out, since no command runs a program that a record
/// names.
fn interpreter_option(target: &TargetRecord) -> Option<String> {
    let (_, path) = target.env.iter().find(|(name, _)| name == INTERPRETER_VARIABLE)?;
    Some(format!(" {}", option("--interpreter", path)))
}
