//! What the user has asked of a run, and the header that records it.

use crate::harness::plan::{Plan, Subset};
use crate::harness::schedule::BenchOptions;
use crate::oracle::GENERATOR_VERSION;
use crate::record::{self, Expectation, Header, Host, Shard, SuiteSource};
use crate::suite::Suite;
use std::str::FromStr;
use std::time::Duration;

#[derive(Default)]
pub struct RunOptions {
    pub subset: Subset,
    /// For all the targets together.
    pub time_limit: Option<Duration>,
    pub seed: u64,
    pub strict: bool,
    pub fail_fast: bool,
    /// The most points that each target may decline.
    pub max_declined: Option<DeclineLimit>,
    /// The vendors that were named, and what was required of the node, in one text.
    pub demands: String,
    pub timeout: Option<Duration>,
    pub expectations: Vec<Expectation>,
    pub verbose: bool,
    /// The caller prints the causes of the failures, so a trial need not show its failed points.
    pub causes_follow: bool,
    /// Makes it a `bench` run.
    pub bench: Option<BenchOptions>,
    pub shard: Option<Shard>,
    /// Recorded in place of the hostname.
    pub node: Option<String>,
    /// Makes it a test, with these arguments from its runner.
    pub libtest: Option<libtest_mimic::Arguments>,
}

impl RunOptions {
    /// The one trial for which nextest has started this process. It learns nothing but the exit code.
    pub fn nextest_trial(&self) -> Option<&str> {
        let is_from_nextest = |asked: &&libtest_mimic::Arguments| {
            asked.exact && asked.nocapture && !asked.list && std::env::var_os("NEXTEST").is_some()
        };
        self.libtest.as_ref().filter(is_from_nextest)?.filter.as_deref()
    }

    pub fn plan<'a>(&'a self, suites: &'a [Suite]) -> Plan<'a> {
        Plan::new(suites, &self.subset).with_time_limit(self.time_limit.is_some())
    }

    pub fn header(&self, suites: &[Suite]) -> Header {
        let (mut plan, Subset { filter, types, failures }) = (blake3::Hasher::new(), &self.subset);
        plan.update(format!("{:?}", (GENERATOR_VERSION, self.seed, filter)).as_bytes());
        plan.update(types.iter().map(ToString::to_string).collect::<Vec<_>>().join(",").as_bytes());
        failures.iter().for_each(|failures| _ = plan.update(&failures.digest().to_le_bytes()));
        for suite in suites {
            plan.update(suite.name.as_bytes()).update(suite.digest.as_bytes());
        }
        let source = |suite: &Suite| SuiteSource {
            name: suite.name.clone(),
            origin: suite.origin.clone(),
            digest: suite.digest.to_string(),
            calls: suite.calls(),
            unread_calls: Some(suite.unread_calls).filter(|calls| *calls > 0),
        };
        let host = Host::this();
        let expectations = serde_json::to_vec(&self.expectations).expect("plain data serialises");
        Header {
            version: record::FORMAT_VERSION,
            tool_version: env!("CARGO_PKG_VERSION").into(),
            generator_version: GENERATOR_VERSION,
            started: jiff::Timestamp::now(),
            host: Host { name: self.node.clone().unwrap_or(host.name), ..host },
            suites: suites.iter().map(source).collect(),
            filter: filter.clone(),
            types: types.clone(),
            failed_in: failures.as_ref().map(|failures| failures.run.display().to_string()),
            time_limit: self.time_limit.map(|limit| limit.as_secs_f64()),
            seed: self.seed,
            strict: self.strict,
            timeout: self.timeout.map(|timeout| timeout.as_secs_f64()),
            plan: plan.finalize().to_string(),
            shard: self.shard,
            expectations: (!self.expectations.is_empty()).then(|| blake3::hash(&expectations).to_string()),
            demands: Some(blake3::hash(format!("{} {:?}", self.demands, self.max_declined).as_bytes()).to_string()),
            bench: self.bench.is_some(),
            merged: Vec::new(),
        }
    }
}

/// `--max-declined`: a number of points, or a percentage of those that the library was asked to run.
#[derive(Clone, Copy, Debug)]
pub enum DeclineLimit {
    Points(u64),
    Percent(f64),
}

impl FromStr for DeclineLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let limit = match text.trim().strip_suffix('%') {
            Some(share) => share.trim().parse().ok().filter(|share| (0.0..=100.0).contains(share)).map(Self::Percent),
            None => text.trim().parse().ok().map(Self::Points),
        };
        limit.ok_or("expected a number of points such as 0, or a share such as 5%")
    }
}

impl DeclineLimit {
    pub(super) fn of(self, total: u64) -> u64 {
        match self {
            Self::Points(points) => points,
            Self::Percent(share) => (total as f64 * share / 100.0) as u64,
        }
    }
}
