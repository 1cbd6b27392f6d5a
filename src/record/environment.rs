//! The lines of a run that are not points: what ran, on what, and how it ended.

use super::Shard;
use crate::gemm::{Clause, Signature};
use crate::text::{path_word, shell_word};
use crate::vendor::{DeviceIdentity, Verified};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Header {
    pub version: u32,
    pub tool_version: String,
    pub generator_version: u32,
    #[schemars(with = "String")]
    pub started: Timestamp,
    pub host: Host,
    pub suites: Vec<SuiteSource>,
    pub filter: Option<String>,
    /// `--type`
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub types: Vec<Signature>,
    /// `--failed`: the run whose failed points these are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_in: Option<String>,
    /// `--for`, in seconds. The run may then end with only a share of its planned points.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_limit: Option<f64>,
    pub seed: u64,
    pub strict: bool,
    pub timeout: Option<f64>,
    /// The digest of all that decides which points run and on what data.
    pub plan: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub shard: Option<Shard>,
    /// The digest of the known failures that it was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expectations: Option<String>,
    /// The digest of the vendors that were named, of `--require-*` and of `--max-declined`. They decide the verdict too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub demands: Option<String>,
    /// Its points were timed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub bench: bool,
    /// The runs that were joined to make this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merged: Vec<String>,
}

impl Header {
    /// The flags other than `--filter` and `--shard` that left out some of its suites' points, as they are typed.
    pub fn subset_flags(&self) -> Option<String> {
        let types = self.types.iter().map(|name| format!("--type {}", shell_word(&name.to_string())));
        let failed = self.failed_in.iter().map(|run| format!("--failed {}", path_word(run.as_ref())));
        let time = self.time_limit.map(|seconds| format!("--for {seconds}s"));
        types.chain(failed).chain(time).reduce(|flags, flag| format!("{flags} {flag}"))
    }

    /// Its suites that the other run also has, but with different content.
    pub fn edited_suites<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a SuiteSource> {
        self.suites.iter().filter(|own| other.suites.iter().any(|its| its.name == own.name && its.digest != own.digest))
    }

    /// How its points, their data or their judging differ from the other's, the shard aside.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let both = |fact: fn(&Self) -> Option<String>| [fact(self), fact(other)];
        let edited = (self.suites.iter().zip(&other.suites))
            .find(|(own, other)| own.name == other.name && own.digest != other.digest)
            .map(|(own, _)| format!("the suite {} has other content", own.name));
        edited.or_else(|| {
            first_difference([
                ("the version of gemm-cts", both(|run| Some(run.tool_version.clone()))),
                ("the list of suites", both(|run| Some(run.suite_names()))),
                ("--filter", both(|run| run.filter.as_ref().map(|filter| format!("`{filter}`")))),
                ("the choice of points", both(Self::subset_flags)),
                ("--seed", both(|run| Some(run.seed.to_string()))),
                ("--strict", both(|run| Some(if run.strict { "on" } else { "off" }.into()))),
                ("the command", both(|run| Some(if run.bench { "`bench`" } else { "`run`" }.into()))),
                ("the plan's digest", both(|run| Some(run.plan.clone()))),
            ])
        })
    }

    fn suite_names(&self) -> String {
        format!("[{}]", self.suites.iter().map(|suite| suite.name.as_str()).collect::<Vec<_>>().join(", "))
    }
}

/// Says how the first fact that has two values differs.
pub(super) fn first_difference<'a>(facts: impl IntoIterator<Item = (&'a str, [Option<String>; 2])>) -> Option<String> {
    let (what, both) = facts.into_iter().find(|(_, [own, other])| own != other)?;
    let [own, other] = both.map(|value| value.unwrap_or("none".into()));
    Some(format!("{what} is {own}, not {other}"))
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SuiteSource {
    pub name: String,
    pub origin: String,
    pub digest: String,
    /// All the calls of its workload, where it counts them, and those of them for which it has no case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unread_calls: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Host {
    pub name: String,
    pub system: String,
    pub cpu: String,
    pub cores: usize,
}

impl Host {
    pub fn this() -> Self {
        let names = rustix::system::uname();
        Self {
            name: names.nodename().to_string_lossy().into(),
            system: [names.sysname(), names.release(), names.machine()].map(|part| part.to_string_lossy()).join(" "),
            cpu: crate::os::processor_name(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
        }
    }
}

/// One library on one device.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct TargetRecord {
    /// The vendor and the device's model, then `#2` and so on among several. Points refer to it.
    pub name: String,
    pub vendor: String,
    /// The `--vendor` argument: a built-in name, or the full path of a profile.
    pub profile: String,
    /// Of the profile's content.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile_digest: Option<String>,
    pub verified: Verified,
    /// Facts in the profile that no header or hardware has confirmed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unconfirmed: Vec<String>,
    /// The clauses that can be only partly checked on this target, each with the reason.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub partly_checked: BTreeMap<Clause, String>,
    pub library: Option<PathBuf>,
    /// That file's hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub library_digest: Option<String>,
    pub version: Option<String>,
    /// What the library says of itself, in full.
    pub banner: Option<String>,
    pub kernel: Option<String>,
    pub int_bits: u32,
    pub device: Option<DeviceIdentity>,
    /// Large exact points were made and checked on the device.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub checks_on_device: bool,
    /// Why they were not, if the kernels for that were tried and did not agree with the host.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_self_test: Option<String>,
    /// The tool that `--wrap` ran the worker under, without its arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrapper: Option<String>,
    pub files: Vec<LoadedFile>,
    /// The variables, of those that change the library's behaviour, that the worker had.
    pub variables: BTreeMap<String, String>,
    /// The `--env` arguments.
    pub env: Vec<(String, String)>,
    /// The variables that the profile set.
    pub defaults: BTreeMap<String, String>,
    /// The digest of the candidates that it chose, where cases ask for points by kernel.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choice: Option<String>,
    /// Points in the plan for this target.
    pub planned: u64,
    /// Points in the whole plan, where this target has only a share of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole: Option<u64>,
    /// Only in a merged run; elsewhere it is the header's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<Host>,
}

impl TargetRecord {
    /// The vendor and the device's model: the name without its number.
    pub fn label(&self) -> &str {
        let numbered = self.name.rsplit_once('#').filter(|(_, number)| number.parse::<usize>().is_ok());
        numbered.map_or(&self.name, |(label, _)| label)
    }

    /// The variables that a rerun must set again.
    pub fn rerun_variables(&self) -> BTreeMap<String, String> {
        self.variables.clone().into_iter().chain(self.env.clone()).collect()
    }

    /// Names it `label`, `label#2` and so on. `earlier` is the number of targets before it that have its label.
    pub fn number(&mut self, earlier: usize) {
        self.name = if earlier == 0 { self.label().into() } else { format!("{}#{}", self.label(), earlier + 1) };
    }

    /// The same, but with the next number for as long as the name is taken.
    pub fn number_from(&mut self, earlier: usize, is_taken: impl Fn(&str) -> bool) {
        for earlier in earlier.. {
            self.number(earlier);
            if !is_taken(&self.name) {
                return;
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LoadedFile {
    pub path: PathBuf,
    pub blake3: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Shortfall {
    Environment,
    Incomplete,
}

/// Why the run is not all that was asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunProblem {
    pub kind: Shortfall,
    pub message: String,
}

/// The last line. A run without one was killed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ending {
    pub seconds: f64,
}
