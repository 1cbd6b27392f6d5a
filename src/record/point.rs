//! One line of a run: a point on one entry of one target.

use super::{Culprit, Numerics, Observation, PointId, SkipKind, Timing, Verdict};
use crate::gemm::{
    Batching, Blocks, Clause, Data, DataKind, Effect, Layout, Operand, Point, Scalar, Signature, Transpose, WrongMap,
};
use crate::suite::{self, Description};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PointRecord {
    pub id: String,
    pub verdict: Verdict,
    /// The most severe clause broken, and any others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub clause: Option<Clause>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Clause>,
    /// What the call that broke `clause` did, if it spoilt its result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// The kind of a skip.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip: Option<SkipKind>,
    /// What went wrong, or why the point was skipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What an expectation says about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expectation: Option<String>,
    /// The built-in known fault that it matches, whether or not that was accepted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_fault: Option<String>,
    pub target: Arc<str>,
    pub case: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<CallRecord>,
    /// A hash of the first algorithm's output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// The version of `digest`, which is 1 if this is left out. Digests of different versions cannot be compared.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest_version: Option<u8>,
    /// The device's summary was wrong, so the host judged the output. If it passed, the device's own check had failed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rechecked: bool,
    /// Where a bound judged: the largest error over the sum of magnitudes, and over the bound.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<f32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bound_used: Option<f32>,
    /// A sample of the output, with its error. Only where the case has `keep`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub numerics: Option<Box<Numerics>>,
    /// The algorithms that ran, the library's first choice first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub algorithms: Vec<String>,
    /// The algorithm of the call that broke `clause`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub culprit_algorithm: Option<String>,
    /// One for each other algorithm that failed too, without regard to its settings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_culprits: Vec<Culprit>,
    /// The first group with a wrong element, if that is not the one that `call` describes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub culprit_group: Option<Box<CallRecord>>,
    /// The first algorithm did not break `clause`, so only a program that picks its own algorithm meets the fault.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub first_choice_passed: bool,
    /// With `algorithms: every`: how many configurations were checked after those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub configurations: Option<u32>,
    /// The kernels that its calls launched, in order, where the device names them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kernels: Vec<Arc<str>>,
    /// The kernels of the call that broke `clause`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub culprit_kernels: Vec<Arc<str>>,
    /// Its case asks for points by kernel, so another library may not choose this one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub candidate: bool,
    /// Microseconds spent in the worker, copies included. On a device it is only the time to queue the work.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub micros: u64,
    /// A digest of the point as a case of its own. Only where valid results can differ: where a
    /// bound judged, or it was timed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub definition: Option<String>,
    /// How long the call takes. Only `bench` measures it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
    /// How often a workload makes this call, where its suite says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
    /// How many points together stand for that call, if several do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub points_per_call: Option<u64>,
    /// In a soak: how many outputs were verified.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verified: Option<u64>,
    /// How many elements were wrong in the output that `map` shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrong: Option<u64>,
    /// The largest relative error among the wrong elements that `reason` quotes. Only for the clause `precision`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relative_error: Option<f32>,
    /// Where the wrong elements lie.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub map: Option<Box<WrongMap>>,
    /// What the library printed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// The point as a case of its own; only where a clause was broken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub point: Option<Box<Description>>,
}

fn definition(point: &Point) -> String {
    let keys = serde_json::to_vec(&suite::describe(point)).expect("plain data serialises");
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&keys))
}

fn kernel_list(kernels: &[Arc<str>]) -> Option<String> {
    (!kernels.is_empty()).then(|| kernels.join(" + "))
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl PointRecord {
    /// It has no verdict until a policy has judged it.
    pub(super) fn new(id: String, target: Arc<str>, case: Arc<str>, point: &Point, seen: Observation) -> Self {
        let mut clauses = seen.breaches.iter().map(|breach| breach.clause);
        let (broken, skipped) = (!seen.breaches.is_empty(), seen.breaches.is_empty() && seen.skip.is_some());
        let messages = seen.breaches.iter().enumerate().map(|(index, breach)| match index {
            0 => breach.message.clone(),
            _ => format!("\nalso {}: {}", breach.clause, breach.message),
        });
        let finite_error = seen.error.filter(|(error, _)| error.is_finite());
        let clause = clauses.next();
        let case_of_its_own = broken.then(|| Box::new(suite::describe(&seen.failing_point(point))));
        Self {
            id,
            verdict: Verdict::Pass,
            clause,
            also: clauses.collect(),
            effect: seen.effect,
            skip: seen.skip.as_ref().filter(|_| skipped).map(|skip| skip.kind),
            reason: if broken { Some(messages.collect()) } else { seen.skip.map(|skip| skip.reason) },
            expectation: None,
            known_fault: None,
            target,
            case,
            call: CallRecord::of(point, 0).filter(|_| !skipped),
            digest: seen.digest.map(|digest| format!("{digest:016x}")),
            digest_version: seen.digest.filter(|_| seen.has_checksum).map(|_| 2),
            rechecked: seen.was_rechecked,
            error: finite_error.map(|(error, _)| (error as f32).min(f32::MAX)),
            bound_used: finite_error.map(|(_, used)| (used as f32).min(f32::MAX)),
            numerics: seen.numerics,
            algorithms: seen.algorithms,
            culprit_algorithm: seen.culprit_algorithm,
            other_culprits: seen.other_culprits,
            culprit_group: (seen.culprit_group > 0)
                .then(|| CallRecord::of(point, seen.culprit_group))
                .flatten()
                .map(Box::new),
            first_choice_passed: broken && seen.first_choice_passed,
            configurations: Some(seen.configurations).filter(|count| *count > 0),
            kernels: seen.kernels,
            culprit_kernels: seen.culprit_kernels,
            candidate: false,
            micros: seen.nanos.div_ceil(1000),
            definition: (seen.error.is_some() || point.conditions.keep.is_some() || seen.timing.is_some())
                .then(|| definition(point)),
            timing: seen.timing,
            calls: None,
            points_per_call: None,
            verified: None,
            wrong: seen.map.as_ref().map(|map| map.elements()),
            relative_error: seen.relative_error.filter(|_| clause == Some(Clause::Precision)),
            map: seen.map,
            output: seen.output,
            point: case_of_its_own,
        }
    }

    /// The recorded effect. Where there is none, as in a soak or the first release, it is inferred from the clause.
    pub fn effect(&self) -> Option<Effect> {
        self.effect.or(match self.clause? {
            Clause::Exact | Clause::Bound => Some(Effect::WrongValues),
            Clause::Precision => Some(Effect::Rounding),
            _ => None,
        })
    }

    /// The point as it would be if each of the other algorithms that failed had been the only one.
    pub fn by_other_culprits(&self) -> impl Iterator<Item = Self> {
        self.other_culprits.iter().map(|Culprit { algorithm, effect }| Self {
            culprit_algorithm: Some(algorithm.clone()),
            effect: Some(*effect),
            culprit_kernels: Vec::new(),
            other_culprits: Vec::new(),
            first_choice_passed: true,
            ..self.clone()
        })
    }

    /// Whether its failure depends on other points' calls, and not on calls that its own case makes.
    pub fn needs_earlier_points(&self) -> bool {
        let makes_its_own =
            |keys: &Description| ["after", "rounds", "repeat", "callers"].iter().any(|key| keys.contains_key(*key));
        self.clause == Some(Clause::Stateless) && self.point.as_deref().is_some_and(|keys| !makes_its_own(keys))
    }

    pub fn parts(&self) -> PointId<'_> {
        PointId::new(&self.id, &self.case)
    }

    /// The entry point with its kind, such as `cblas_sgemm:plain`.
    pub fn entry(&self) -> &str {
        self.parts().entry()
    }

    /// The id without its entry, which is the same for every library.
    pub fn stem(&self) -> &str {
        &self.id[..self.id.len() - self.entry().len()]
    }

    /// The kernels of the call that broke its clause, in one line.
    pub fn culprit_kernel_list(&self) -> Option<String> {
        kernel_list(&self.culprit_kernels)
    }

    pub fn kernel_list(&self) -> Option<String> {
        kernel_list(&self.kernels)
    }

    pub fn clauses(&self) -> impl Iterator<Item = Clause> {
        self.clause.into_iter().chain(self.also.iter().copied())
    }
}

/// The arguments of a point's call, as reports need them. For a grouped call, those of the first group.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CallRecord {
    #[serde(rename = "type")]
    pub signature: Signature,
    pub layout: Layout,
    pub trans: [Transpose; 2],
    pub shape: [usize; 3],
    /// The products in a batch or in groups.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch: Option<usize>,
    /// These are left out where they have their defaults.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alpha: Option<[f64; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub beta: Option<[f64; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ld: Option<[usize; 3]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<DataKind>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scaling: Option<Blocks>,
    /// Its other keys that do not have their defaults, such as `epilogue`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub with: Option<Box<Description>>,
}

impl CallRecord {
    pub fn has(&self, key: &str) -> bool {
        self.with.as_ref().is_some_and(|keys| keys.contains_key(key))
    }

    /// Histories store it, so it must stay as it is.
    pub fn digest(&self) -> u64 {
        let Self { signature, layout, trans, shape, batch, alpha, beta, ld, data, scaling, with: _ } = self;
        let all = (signature, layout, trans, shape, batch, alpha, beta, ld, data);
        let mut text = serde_json::to_vec(&all).expect("plain data serialises");
        text.extend(scaling.iter().flat_map(|blocks| blocks.to_string().into_bytes()));
        xxhash_rust::xxh3::xxh3_64(&text)
    }

    fn of(point: &Point, group: usize) -> Option<Self> {
        let (problem, operands) = (&point.problem, [Operand::A, Operand::B, Operand::C]);
        let group = problem.groups.get(group).filter(|_| point.conditions.tile.is_none())?;
        let unless = |value: Scalar, usual: Scalar| (value != usual).then_some([value.re, value.im]);
        let padded =
            operands.iter().any(|&operand| group.ld[operand] != problem.stored(group, operand).tight_ld().max(1));
        Some(Self {
            signature: problem.signature,
            layout: problem.layouts[Operand::C],
            trans: [group.transa, group.transb],
            shape: [group.m, group.n, group.k],
            batch: (problem.batching != Batching::Single).then(|| problem.products()),
            alpha: unless(group.alpha, Scalar::ONE),
            beta: unless(group.beta, Scalar::ZERO),
            ld: padded.then(|| operands.map(|operand| group.ld[operand])),
            data: if let Data::Generated(kind) = point.data {
                Some(kind).filter(|kind| *kind != DataKind::Exact)
            } else {
                None
            },
            scaling: problem.scaling.map(|scaling| scaling.blocks),
            with: Some(suite::settings(point)).filter(|keys| !keys.is_empty()).map(Box::new),
        })
    }
}
