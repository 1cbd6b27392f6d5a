//! Measures a target's arithmetic, and compares it with what its profile declares.

mod catalogue;
mod experiment;
mod reading;
mod sums;
#[cfg(test)]
mod tests;
mod text;

pub use reading::{Property, Reading, Standing, Value};
pub use text::{in_words, table};

use crate::gemm::{Blocks, Data, ElementType, EntryKind, Given, Point, Signature, Values};
use crate::harness::{Halt, Sampled, Sampler, Stop, Target, Unsampled};
use crate::suite;
use crate::vendor::{Capabilities, Route};
use experiment::{Experiment, Operands, OutputMatrix, Shape};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::BTreeMap;
use std::time::Duration;

/// The version of the JSON form.
pub const FORMAT_VERSION: u32 = 1;

/// Large enough for the blocked kernels and the matrix units.
const WIDE: Shape = Shape { side: 256, k: 256 };
/// Few outputs and a long k, which make a library split k.
const LONG: Shape = Shape { side: 64, k: 4096 };
/// Each shape, and whether it is called as a batch.
const CALL_SHAPES: [(Shape, bool); 3] = [(WIDE, false), (LONG, false), (WIDE, true)];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    pub version: u32,
    pub target: String,
    pub types: Vec<TypeProbe>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeProbe {
    #[serde(rename = "type")]
    pub signature: Signature,
    pub readings: Vec<Reading>,
    /// Why there are no readings, if the library declined every call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declined: Option<String>,
    /// The first call that crashed, hung or was refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed: Option<String>,
}

impl Probe {
    /// A line for each failed call, and for each reading whose standing is `worst` or worse.
    pub fn shortfalls(&self, worst: Standing) -> Vec<String> {
        let mut lines = Vec::new();
        for TypeProbe { signature, readings, failed, .. } in &self.types {
            lines.extend(failed.iter().map(|why| format!("{signature}: {why}")));
            lines.extend(readings.iter().filter(|reading| reading.compared_with(reading.declared) <= worst).map(
                |reading| {
                    let Reading { property, declared, note, .. } = reading;
                    format!(
                        "{signature}: {property} is {}, but {declared} is declared ({note})",
                        reading.measured_text()
                    )
                },
            ));
        }
        lines
    }
}

pub fn probe(target: &Target, types: &[Signature], timeout: Option<Duration>, stop: &Stop) -> Result<Probe, Halt> {
    let capabilities = &target.capabilities;
    let mut sampler = Sampler::new(capabilities, target.supervisor(timeout, stop));
    let types = types.iter().map(|&signature| probe_type(capabilities, &mut sampler, signature, stop));
    Ok(Probe { version: FORMAT_VERSION, target: target.record.name.clone(), types: types.collect::<Result<_, _>>()? })
}

fn probe_type(
    capabilities: &Capabilities,
    sampler: &mut Sampler,
    signature: Signature,
    stop: &Stop,
) -> Result<TypeProbe, Halt> {
    let mut probe = TypeProbe { signature, readings: Vec::new(), declined: None, failed: None };
    for (shape, batched) in CALL_SHAPES {
        let (point, mut routes) = match probe_point(capabilities, signature, shape, batched) {
            Ok(found) => found,
            Err(why) => {
                probe.declined.get_or_insert(why.into());
                continue;
            }
        };
        routes.retain(|route| route.kind != EntryKind::Loop);
        let experiments = if routes.is_empty() { Vec::new() } else { catalogue::all(signature, shape) };
        for Experiment { products, read } in experiments {
            if stop.is_set() {
                return Err(Halt::Stopped);
            }
            let mut series = BTreeMap::<(Route, usize), Vec<Sampled>>::new();
            for operands in &products {
                for sampled in sampler.sample(&with_data(&point, operands), &routes)? {
                    series.entry((sampled.route, sampled.offer)).or_default().push(sampled);
                }
            }
            for calls in series.values().filter(|calls| calls.len() == products.len()) {
                let (Sampled { route, algorithm, .. }, call) = (&calls[0], describe(capabilities, &calls[0], shape));
                let matrices = calls
                    .iter()
                    .map(|call| call.output.as_ref().map(|values| OutputMatrix { side: shape.side, values }));
                match matrices.collect::<Result<Vec<_>, _>>() {
                    Ok(matrices) => {
                        let declared = capabilities.arithmetic(*route, &point.problem, algorithm.as_ref());
                        for (property, found) in read(&matrices) {
                            probe.keep(Reading::new(property, property.of(signature, &declared), found, &call));
                        }
                    }
                    Err(Unsampled::Declined(why)) => drop(probe.declined.get_or_insert(why.clone())),
                    Err(Unsampled::Failed(why)) => {
                        probe.failed.get_or_insert(format!("{why} ({call})"));
                        // Each further hang would cost a whole timeout.
                        routes.retain(|other| other != route);
                    }
                }
            }
        }
    }
    probe.readings.sort_by_key(|reading| reading.property);
    probe.declined.take_if(|_| !probe.readings.is_empty());
    Ok(probe)
}

impl TypeProbe {
    fn keep(&mut self, reading: Reading) {
        match self.readings.iter_mut().find(|kept| kept.property == reading.property) {
            Some(kept) if reading.rank() < kept.rank() => *kept = reading,
            Some(_) => {}
            None => self.readings.push(reading),
        }
    }
}

/// Aligned and TN: the one form in which every GPU takes the 8-bit types. It has scales, all 1, only if it must.
fn probe_point(
    capabilities: &Capabilities,
    signature: Signature,
    Shape { side, k }: Shape,
    batched: bool,
) -> Result<(Point, Vec<Route>), &'static str> {
    if signature.c.is_fp8() {
        return Err("an 8-bit output hides the arithmetic");
    }
    let keys = json!({"type": signature.to_string(), "m": side, "n": side, "k": k, "trans": "TN", "offset": 0});
    let with = |(blocks, element): (Blocks, Option<ElementType>)| {
        let mut keys = keys.as_object().cloned().unwrap_or_default();
        keys.extend(batched.then(|| ("batch".into(), 2.into())));
        keys.insert("scaling".into(), blocks.to_string().into());
        keys.extend(element.map(|element| ("scale_type".into(), element.to_string().into())));
        let point = suite::from_description(&keys).map_err(|_| "these types need a scaling that the library takes")?;
        capabilities.routes(&point, &[]).map(|routes| (point, routes.into_vec()))
    };
    let scaled = || capabilities.likely_scalings(signature).into_iter().find_map(|scaling| with(scaling).ok());
    with(Default::default()).or_else(|why| scaled().ok_or(why))
}

/// Every product of a batch gets the same values.
fn with_data(point: &Point, Operands { a, b }: &Operands) -> Point {
    let values = |one: &[_]| Values::Each(one.repeat(point.problem.products()).into());
    let given = Given { a: values(a), b: values(b), c: None, bias: None, expect: None };
    Point { data: Data::Given(given.into()), ..point.clone() }
}

fn describe(capabilities: &Capabilities, call: &Sampled, Shape { side, k }: Shape) -> String {
    let algorithm = call.algorithm.as_ref().map(|algorithm| format!(" with {}", algorithm.name)).unwrap_or_default();
    format!("{} at {side}x{side}x{k}{algorithm}", capabilities.entry_name(call.route))
}
