//! The named properties of a recorded point that a condition can test, such as `k`, `type` or `beta`.

use super::{CallRecord, PointRecord, split_entry};
use crate::gemm::{DataKind, Effect, ElementType, EntryKind, Epilogue, Layout, Named, Scalar, Signature, Transpose};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Label(Cow<'a, str>),
    Count(u64),
}

#[derive(Clone, Copy, PartialEq)]
pub enum FeatureKind {
    /// Labels with many possible values. A cause never uses `!=` on one, since excluding one value says little.
    Names,
    Labels,
    /// Whole numbers, with thresholds and residues.
    Counts,
    /// Whole numbers, with thresholds alone.
    Amounts,
}

#[derive(Clone, Copy)]
pub struct Feature {
    pub name: &'static str,
    pub kind: FeatureKind,
    /// Of two features that tell the same, the one that costs less is shown.
    pub cost: f64,
    /// It changes when a row-major call is put in column-major order.
    pub is_swapped: bool,
    /// The usual spelling of a label that a user has written.
    pub spell: fn(&str) -> Result<String, String>,
    source: Source,
}

#[derive(Clone, Copy)]
enum Source {
    Point(for<'a> fn(&PointFeatures<'a>) -> Option<&'a str>),
    Label(fn(&CallRecord) -> Cow<'static, str>),
    Count(fn(&CallRecord) -> Option<usize>),
    /// A key of the case, with its default.
    Setting(&'static str),
}

const fn feature(name: &'static str, kind: FeatureKind, cost: f64, source: Source) -> Feature {
    Feature { name, kind, cost, is_swapped: false, spell: |text| Ok(text.into()), source }
}

const fn setting(name: &'static str, default: &'static str) -> Feature {
    feature(name, FeatureKind::Labels, 1.1, Source::Setting(default))
}

impl Feature {
    const fn swapped(self) -> Self {
        Self { is_swapped: true, ..self }
    }

    const fn spelt(self, spell: fn(&str) -> Result<String, String>) -> Self {
        Self { spell, ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        FEATURES.iter().find(|feature| feature.name.eq_ignore_ascii_case(name))
    }
}

fn named<T: Named>(text: &str) -> Result<String, String> {
    T::parse(text).map(|value| value.name().into()).map_err(|error| error.to_string())
}

fn parsed<T: FromStr<Err: Display> + Display>(text: &str) -> Result<String, String> {
    text.parse::<T>().map(|value| value.to_string()).map_err(|error| error.to_string())
}

fn scalar(given: Option<[f64; 2]>, default: Scalar, part: Option<usize>) -> Cow<'static, str> {
    let [re, im] = given.unwrap_or([default.re, default.im]);
    match part.map_or(Scalar { re, im }, |part| Scalar::real([re, im][part])) {
        Scalar::ZERO => "0".into(),
        Scalar::ONE => "1".into(),
        other => other.to_string().into(),
    }
}

fn product(factors: impl IntoIterator<Item = usize>) -> Option<usize> {
    Some(factors.into_iter().fold(1, usize::saturating_mul))
}

/// A record describes a call's first group, but any group that is empty or has no product is what matters.
fn least_sides(call: &CallRecord) -> [usize; 2] {
    [if call.has("empty_group") { 0 } else { call.shape[0] }, call.shape[1]]
}

fn alpha(call: &CallRecord) -> Option<[f64; 2]> {
    if call.has("group_with_alpha_0") { Some([0.0; 2]) } else { call.alpha }
}

fn inputs(Signature { a, .. }: Signature) -> Cow<'static, str> {
    match a.bits() {
        _ if a.is_complex() => "complex".into(),
        _ if a.is_integer() => "integers".into(),
        16 => "16-bit".into(),
        32.. => "wide".into(),
        _ => "narrow".into(),
    }
}

use FeatureKind::{Amounts, Counts, Labels, Names};
use Source::{Count, Label, Point};

/// In the order in which conditions are shown.
#[rustfmt::skip]
pub static FEATURES: &[Feature] = &[
    feature("case", Names, 2.5, Point(|facts| Some(&facts.point.case))),
    feature("entry", Names, 1.1, Point(|facts| Some(split_entry(facts.point.entry()).0))),
    feature("kind", Labels, 0.98, Point(|facts| split_entry(facts.point.entry()).1.map(Named::name))).spelt(named::<EntryKind>),
    feature("algorithm", Names, 0.9, Point(|facts| facts.algorithm)),
    feature("trans", Names, 1.0, Label(|call| call.trans.map(Named::name).concat().into())).swapped(),
    feature("transa", Labels, 0.99, Label(|call| call.trans[0].name().into())).swapped().spelt(named::<Transpose>),
    feature("transb", Labels, 0.99, Label(|call| call.trans[1].name().into())).swapped().spelt(named::<Transpose>),
    feature("type", Names, 1.0, Label(|call| call.signature.to_string().into())).spelt(parsed::<Signature>),
    feature("type_a", Names, 1.05, Label(|call| call.signature.a.name().into())).spelt(named::<ElementType>),
    feature("type_c", Names, 1.05, Label(|call| call.signature.c.name().into())).spelt(named::<ElementType>),
    feature("inputs", Labels, 1.1, Label(|call| inputs(call.signature))),
    feature("layout", Names, 1.0, Label(|call| call.layout.name().into())).spelt(named::<Layout>),
    feature("data", Names, 1.0, Label(|call| call.data.map_or("exact", Named::name).into())).spelt(named::<DataKind>),
    feature("scaling", Labels, 1.0, Label(|call| call.scaling.map_or("none".into(), |blocks| blocks.to_string().into()))),
    feature("ld", Names, 1.0, Label(|call| if call.ld.is_some() { "padded" } else { "tight" }.into())),
    feature("alpha", Labels, 1.0, Label(|call| scalar(alpha(call), Scalar::ONE, None))).spelt(parsed::<Scalar>),
    feature("Re alpha", Labels, 1.1, Label(|call| scalar(call.alpha, Scalar::ONE, Some(0)))).spelt(parsed::<Scalar>),
    feature("Im alpha", Labels, 1.1, Label(|call| scalar(call.alpha, Scalar::ONE, Some(1)))).spelt(parsed::<Scalar>),
    feature("beta", Labels, 1.0, Label(|call| scalar(call.beta, Scalar::ZERO, None))).spelt(parsed::<Scalar>),
    feature("Re beta", Labels, 1.1, Label(|call| scalar(call.beta, Scalar::ZERO, Some(0)))).spelt(parsed::<Scalar>),
    feature("Im beta", Labels, 1.1, Label(|call| scalar(call.beta, Scalar::ZERO, Some(1)))).spelt(parsed::<Scalar>),
    feature("m", Counts, 1.0, Count(|call| Some(call.shape[0]))).swapped(),
    feature("n", Counts, 1.0, Count(|call| Some(call.shape[1]))).swapped(),
    feature("k", Counts, 1.0, Count(|call| Some(call.shape[2]))),
    feature("min(m,n)", Amounts, 1.35, Count(|call| Some(least_sides(call)[0].min(call.shape[1])))),
    feature("max(m,n,k)", Amounts, 1.45, Count(|call| call.shape.into_iter().max())),
    feature("m*n", Amounts, 1.4, Count(|call| product(least_sides(call)))),
    feature("m*n*k", Amounts, 1.3, Count(|call| product(call.shape))),
    feature("m*n*batch", Amounts, 1.45, Count(|call| product(least_sides(call).into_iter().chain(call.batch)))),
    feature("batch", Counts, 1.1, Count(|call| call.batch)),
    feature("lda", Amounts, 1.35, Count(|call| Some(call.ld?[0]))).swapped(),
    feature("ldb", Amounts, 1.35, Count(|call| Some(call.ld?[1]))).swapped(),
    feature("ldc", Amounts, 1.35, Count(|call| Some(call.ld?[2]))),
    feature("largest ld", Amounts, 1.4, Count(|call| call.ld?.into_iter().max())),
    setting("epilogue", "none").spelt(named::<Epilogue>),
    setting("math", "default"), setting("pointer_mode", "host"), setting("output", "auto"), setting("context", "plain"),
    setting("float_state", "default"), setting("invalid", "none"), setting("after", "none"),
    setting("stacked", "false"), setting("alias", "false"), setting("amax", "false"), setting("aux", "false"),
    setting("mixed_transposes", "false"),
    setting("zero_points", "false"), setting("half_offset", "false"), setting("atomics", "default"),
    setting("layout_a", "default"), setting("layout_b", "default"), setting("workspace", "default"), setting("sms", "all"),
    setting("scale_a", "none"), setting("scale_b", "none"), setting("scale_c", "none"), setting("scale_d", "none"),
    feature("threads", Amounts, 1.1, Source::Setting("")), feature("callers", Amounts, 1.1, Source::Setting("1")),
];

/// Gives the value of each feature at one point.
pub struct PointFeatures<'a> {
    point: &'a PointRecord,
    pub algorithm: Option<&'a str>,
    written: Option<&'a CallRecord>,
    /// If the call is row-major: the same call in column-major order, as most libraries compute it.
    swapped: Option<CallRecord>,
    swept: SmallVec<[(&'a str, &'a str); 12]>,
    /// The keys of every group, if the call failed and no wrong element shows in which group, as after a crash.
    suspect_groups: &'a [serde_json::Value],
}

/// An algorithm's name without its settings, as `algo 66` for `algo 66 tile 15`.
pub fn algorithm_family(name: &str) -> &str {
    name.match_indices(' ').nth(1).filter(|_| name.starts_with("algo ")).map_or(name, |(end, _)| &name[..end])
}

impl<'a> PointFeatures<'a> {
    pub fn new(point: &'a PointRecord) -> Self {
        let swap = |call @ &CallRecord { shape: [m, n, k], trans: [transa, transb], .. }: &CallRecord| CallRecord {
            shape: [n, m, k],
            trans: [transb, transa],
            ld: call.ld.map(|[a, b, c]| [b, a, c]),
            with: None,
            ..*call
        };
        let written = point.culprit_group.as_deref().or(point.call.as_ref());
        let has_wrong_element = point.effect().is_some_and(Effect::is_silent);
        let groups =
            point.point.as_ref().filter(|_| !has_wrong_element).and_then(|keys| keys.get("groups")?.as_array());
        Self {
            point,
            suspect_groups: groups.map_or(&[], Vec::as_slice),
            algorithm: point.culprit_algorithm.as_deref().map(algorithm_family),
            written,
            swapped: written.filter(|call| call.layout == Layout::Row).map(swap),
            swept: point.parts().swept().collect(),
        }
    }

    pub fn value(&self, feature: &Feature, as_received: bool) -> Option<Value<'a>> {
        let written = self.written;
        let call = self.swapped.as_ref().filter(|_| as_received && feature.is_swapped).or(written);
        match feature.source {
            Point(get) => get(self).map(|text| Value::Label(text.into())),
            Label(get) => Some(Value::Label(get(call?))),
            Count(get) => get(call?).map(|count| Value::Count(count as u64)),
            Source::Setting(default) => {
                let text = match written?.with.as_ref().and_then(|keys| keys.get(feature.name)) {
                    Some(value) => value.as_str().map_or_else(|| value.to_string().into(), Cow::from),
                    // A record of the first release has only the swept keys.
                    None => self.swept(feature.name).unwrap_or(default).into(),
                };
                if feature.kind == Labels { Some(Value::Label(text)) } else { text.parse().ok().map(Value::Count) }
            }
        }
    }

    /// Whether the feature's value is the first group's, though another group with another value may have failed.
    pub fn is_doubtful(&self, feature: &Feature, as_received: bool) -> bool {
        let (Some(call), [first, later @ ..]) = (self.written, self.suspect_groups) else { return false };
        let keys: &[&str] = match (feature.name, as_received && self.swapped.is_some()) {
            // These say that some group is empty, or has no product.
            ("min(m,n)" | "m*n" | "m*n*batch", _) if least_sides(call).contains(&0) => &[],
            ("alpha", _) if alpha(call) == Some([0.0; 2]) => &[],
            ("m", false) | ("n", true) => &["m"],
            ("n", false) | ("m", true) => &["n"],
            ("k", _) => &["k"],
            ("min(m,n)" | "m*n" | "m*n*batch", _) => &["m", "n"],
            ("max(m,n,k)" | "m*n*k", _) => &["m", "n", "k"],
            ("transa", false) | ("transb", true) => &["transa"],
            ("transb", false) | ("transa", true) => &["transb"],
            ("trans", _) => &["transa", "transb"],
            ("alpha" | "Re alpha" | "Im alpha", _) => &["alpha"],
            ("beta" | "Re beta" | "Im beta", _) => &["beta"],
            // A tight leading dimension has no key, and follows from the shape and the transposes.
            ("ld" | "lda" | "ldb" | "ldc" | "largest ld", _) => {
                &["lda", "ldb", "ldc", "m", "n", "k", "transa", "transb"]
            }
            _ => &[],
        };
        keys.iter().any(|key| later.iter().any(|group| group.get(key) != first.get(key)))
    }

    fn swept(&self, key: &str) -> Option<&'a str> {
        self.swept.iter().find(|(name, _)| *name == key).map(|(_, text)| *text)
    }

    /// The swept keys that no feature stands for.
    pub fn other_keys(&self) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        let is_other = |key: &str| !["shape", "size"].contains(&key) && FEATURES.iter().all(|known| known.name != key);
        let value = |text: &'a str| text.parse().map_or(Value::Label(text.into()), Value::Count);
        self.swept.iter().filter(move |(key, _)| is_other(key)).map(move |&(key, text)| (key, value(text)))
    }
}
