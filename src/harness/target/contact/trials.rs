//! Small, ordinary products, in an order in which each needs few facts that the earlier ones did not.

use crate::gemm::{ElementType, Epilogue, Math, Named, Point, Signature};
use crate::suite;
use crate::vendor::{Capabilities, Route};
use serde_json::{Map, Value, json};

pub struct TrialCall {
    pub point: Point,
    pub route: Route,
    /// Those that set it apart, as an id has them.
    pub keys: String,
    /// It is a plain TN product. A library that declines that has no kernel for its types at all.
    pub is_plain_tn: bool,
    /// Keys of the facts whose mistakes only this call shows, though earlier ones used them.
    stressed: &'static [&'static str],
}

impl TrialCall {
    pub fn describe(&self, capabilities: &Capabilities) -> String {
        format!("{} with {}", capabilities.entry(self.route).name, self.keys)
    }

    pub fn stresses(&self, key: &str) -> bool {
        self.stressed.contains(&key)
    }
}

/// One for each entry point that can make the call with these types. Some keys make no sense with some types.
fn of_type(capabilities: &Capabilities, signature: Signature, own: &Value) -> Vec<TrialCall> {
    let is_plain_tn = *own == json!({"trans": "TN"});
    let own = own.as_object().expect("the keys are a map");
    let mut keys = Map::from_iter([("offset".into(), json!(0)), ("algorithms".into(), json!("first"))]);
    keys.extend((!own.contains_key("groups")).then(|| ("size".into(), json!(16))));
    keys.extend(own.clone().into_iter().chain([("type".into(), signature.to_string().into())]));
    let Ok(point) = suite::from_description(&keys) else { return Vec::new() };
    let keys = own.iter().fold(format!("type={signature}"), |text, (key, value)| format!("{text},{key}={value}"));
    let trial =
        |route| TrialCall { point: point.clone(), route, keys: keys.replace('"', ""), is_plain_tn, stressed: &[] };
    capabilities.routes(&point, &[]).unwrap_or_default().into_iter().map(trial).collect()
}

/// f32 and f64 go first, and the 8-bit and quantised types last.
fn signatures(capabilities: &Capabilities) -> Vec<Signature> {
    let mut signatures: Vec<_> = capabilities.signatures().collect();
    signatures.sort_by_key(|each| (each.a.bits() <= 8, each.unusual_compute().is_some(), each.a != ElementType::F32));
    signatures
}

/// The calls with each of the library's types that can take these keys.
pub fn with(capabilities: &Capabilities, keys: Value) -> impl Iterator<Item = TrialCall> {
    signatures(capabilities).into_iter().flat_map(move |signature| of_type(capabilities, signature, &keys))
}

pub fn all(capabilities: &Capabilities) -> impl Iterator<Item = TrialCall> {
    let with = move |keys| with(capabilities, keys);
    // Most devices take the 8-bit types only as TN.
    let groups = json!({"groups": ["16x16x16", "8x8x8"]});
    let ordinary = [json!({}), json!({"trans": "TN"}), json!({"layout": "row"}), json!({"batch": 2}), groups];
    // Only a complex product tells C from T, so it goes first.
    let conjugates = move || with(json!({"trans": "CN"}));
    let conjugates = conjugates().filter(|trial| trial.point.problem.signature.is_complex()).chain(conjugates());
    let scales = ["scale_a", "scale_b", "scale_c", "scale_d"].map(|scale| json!({"trans": "TN", "beta": 1, scale: 2}));
    // On exact data, GELU is within its bound of ReLU.
    let epilogues = Epilogue::ALL.iter().filter(|epilogue| **epilogue != Epilogue::None).map(
        |epilogue| json!({"epilogue": epilogue.name(), "data": if epilogue.has_gelu() { "mantissa" } else { "exact" }}),
    );
    let others = [
        json!({"epilogue": "gelu", "aux": true}),
        json!({"trans": "TN", "amax": true}),
        json!({"atomics": false}),
        json!({"workspace": 4 << 20}),
    ];
    let scalings = signatures(capabilities).into_iter().flat_map(move |signature| {
        let keys = |(blocks, _)| json!({"size": 128, "trans": "TN", "scaling": format!("{blocks}")});
        let all = capabilities.likely_scalings(signature).into_iter().map(keys);
        all.flat_map(move |keys| of_type(capabilities, signature, &keys))
    });
    // A handle starts in the default modes, so their numbers are needed only on the way back.
    let modes = Math::ALL.iter().flat_map(|math| [json!({"trans": "TN", "math": math.name()}), json!({})]);
    let modes = modes.chain([json!({"pointer_mode": "device"}), json!({})]);
    let stress = move |keys, stressed| with(keys).take(1).map(move |trial| TrialCall { stressed, ..trial });
    (ordinary.into_iter().flat_map(with))
        .chain(conjugates)
        .chain(stress(json!({"algorithms": "all"}), &["heuristic-size", "heuristic-status"]))
        .chain(scales.into_iter().chain(epilogues).chain(others).flat_map(with))
        .chain(scalings)
        .chain(modes.flat_map(move |keys| with(keys).take(4)))
        .chain(with(json!({"algorithms": "2 of every"})))
}
