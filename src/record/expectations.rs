//! Known failures. They still run, and must go on failing in the way that is written down.

use super::features::PointFeatures;
use super::{Condition, PointRecord, TargetRecord, VersionRange};
use crate::gemm::{Clause, Effect, Signature};
use crate::suite::flow;
use crate::yaml::{Diagnostic, Document, Path};
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use std::collections::HashMap;

/// Version 2 adds `effect`, `when`, `as_received` and `intermittent`.
const FORMAT_VERSION: u32 = 2;
/// Of a BLAKE3 hash, in hexadecimal.
const DIGEST_DIGITS: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    pub reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// The last day on which it applies, in UTC.
    #[serde(default, deserialize_with = "date", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub expires: Option<Date>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vendor: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub version: Option<VersionRange>,
    /// Part of the device's model, and of the name of a CPU library's kernel family.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    /// The hash of the library's file, as its record gives it, for a library that has no version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub library_digest: Option<String>,
    pub clause: Vec<Clause>,
    /// What the failing calls may do. Any effect will do if there is none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effect: Vec<Effect>,
    /// A point that meets all these conditions, such as `k mod 8 = 1`, may fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<String>")]
    pub when: Vec<Condition>,
    /// The conditions hold once a row-major call is put in column-major order.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub as_received: bool,
    /// The points of `ids` may pass too. It needs `expires`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub intermittent: bool,
    /// These points must fail. Whole ids, in which `*` stands for any text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ids: Vec<String>,
}

fn date<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Date>, D::Error> {
    let read = |text: String| {
        text.trim().parse().map_err(|_| D::Error::custom(format!("`{text}` is not a date in the form YYYY-MM-DD")))
    };
    Option::deserialize(from)?.map(read).transpose()
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    version: Option<u32>,
    expectations: Vec<Expectation>,
}

#[derive(Clone, Default)]
pub struct Expectations {
    all: Vec<Expectation>,
    by_condition: Vec<usize>,
    by_id: HashMap<String, Vec<usize>>,
    /// Each pattern's pieces between its stars.
    patterns: Vec<(Vec<String>, usize)>,
    /// An id can fit a pattern only if it has the pattern's whole words. Each pattern is filed under
    /// the rarest of them, or under the empty word if it has none.
    by_word: HashMap<String, Vec<usize>>,
}

impl Expectation {
    /// The schema of a file of expectations.
    pub fn schema() -> schemars::Schema {
        schemars::schema_for!(File)
    }

    pub fn read_all(document: &Document) -> Result<Vec<Self>, Diagnostic> {
        let file: File = document.deserialize()?;
        if file.version.is_some_and(|version| !(1..=FORMAT_VERSION).contains(&version)) {
            return Err(document.error(
                &Path::root().key("version"),
                format!("this gemm-cts reads expectations of versions 1 to {FORMAT_VERSION}"),
            ));
        }
        for (index, known) in file.expectations.iter().enumerate() {
            known.check(document, &Path::root().key("expectations").index(index))?;
        }
        Ok(file.expectations)
    }

    fn check(&self, document: &Document, at: &Path) -> Result<(), Diagnostic> {
        let needed = [
            ("reason", self.reason.trim().is_empty()),
            ("clause", self.clause.is_empty()),
            ("ids", self.ids.is_empty() && self.when.is_empty()),
        ];
        if let Some((key, _)) = needed.into_iter().find(|(_, blank)| *blank) {
            return Err(document.error(&at.key(key), format!("an expectation needs its `{key}`")));
        }
        if self.intermittent && self.expires.is_none() {
            let message = "an intermittent fault needs `expires`, since no run can show that it is gone";
            return Err(document.error(&at.key("intermittent"), message));
        }
        // A template's unset variable must not excuse failures everywhere, or for ever.
        let is_blank = |text: &Option<String>| text.as_ref().is_none_or(|text| text.trim().is_empty());
        let scopes = [
            ("expires", self.expires.is_none()),
            ("vendor", is_blank(&self.vendor)),
            ("version", self.version.is_none()),
            ("device", is_blank(&self.device)),
            ("kernel", is_blank(&self.kernel)),
            ("library_digest", is_blank(&self.library_digest)),
        ];
        if let Some((key, _)) =
            scopes.into_iter().find(|(key, blank)| *blank && document.written(&at.key(key)).is_some())
        {
            return Err(document.error(&at.key(key), format!("`{key}` is blank; give a value, or leave the key out")));
        }
        let is_digest = |text: &str| text.len() == DIGEST_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        if !self.library_digest.as_deref().is_none_or(is_digest) {
            let message = format!("`library_digest` is a BLAKE3 hash of {DIGEST_DIGITS} hexadecimal digits");
            return Err(document.error(&at.key("library_digest"), message));
        }
        match document.written(&at.key("version")).filter(|text| text.contains(',') && !text.contains(['<', '>'])) {
            Some(text) => Err(document.error(
                &at.key("version"),
                format!("`{text}` asks for two versions at once; write one with points, or a range such as 12.6..12.9"),
            )),
            None => Ok(()),
        }
    }

    pub fn to_yaml(expectations: Vec<Self>) -> String {
        // Bundles hold this text, so it stays as it was where the first version will do.
        if expectations.iter().all(Self::is_by_ids) {
            return serde_yaml::to_string(&File { version: Some(1), expectations }).expect("plain data serialises");
        }
        let mut text = format!("version: {FORMAT_VERSION}\nexpectations:");
        for known in &expectations {
            let Ok(serde_json::Value::Object(keys)) = serde_json::to_value(known) else { continue };
            for (place, (key, value)) in keys.iter().enumerate() {
                let value = match value.as_array().filter(|ids| key == "ids" && ids.len() > 1) {
                    Some(ids) => ids.iter().map(|id| format!("\n      - {}", flow(id))).collect(),
                    None => format!(" {}", flow(value)),
                };
                text += &format!("\n  {} {key}:{value}", if place == 0 { '-' } else { ' ' });
            }
            text.push('\n');
        }
        text
    }

    /// It has no key but those of the first version.
    pub fn is_by_ids(&self) -> bool {
        self.when.is_empty() && self.effect.is_empty() && !self.intermittent && !self.as_received
    }

    pub fn is_met_by(&self, point: &PointRecord) -> bool {
        let facts = PointFeatures::new(point);
        !self.when.is_empty() && self.when.iter().all(|condition| condition.holds(&facts, self.as_received))
    }

    /// Whether it expects the point to break this clause, with the effect that was seen. Only the most severe clause has
    /// one.
    pub(super) fn covers(&self, point: &PointRecord, clause: Clause) -> bool {
        let seen = point.effect().filter(|_| point.clause == Some(clause) && !self.effect.is_empty());
        self.clause.contains(&clause) && seen.is_none_or(|seen| self.effect.iter().any(|effect| effect.covers(seen)))
    }

    pub fn today() -> Date {
        jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
    }

    pub fn has_expired(&self) -> bool {
        self.expires.is_some_and(|last| Self::today() > last)
    }

    pub fn note(&self) -> String {
        self.link.as_ref().map_or(self.reason.clone(), |link| format!("{} ({link})", self.reason))
    }

    /// A scope that the target cannot confirm, such as a version that it does not give, is not met.
    pub fn applies_to(&self, target: &TargetRecord) -> bool {
        let names = |part: &Option<String>, whole: Option<&str>| {
            part.as_ref()
                .is_none_or(|part| whole.is_some_and(|whole| whole.to_lowercase().contains(&part.to_lowercase())))
        };
        self.vendor.as_ref().is_none_or(|vendor| vendor.eq_ignore_ascii_case(&target.vendor))
            && self
                .version
                .as_ref()
                .is_none_or(|range| target.version.as_ref().is_some_and(|version| range.holds(version)))
            && names(&self.device, target.device.as_ref().map(|device| device.model.as_str()))
            && names(&self.kernel, target.kernel.as_deref())
            && self.library_digest.as_ref().is_none_or(|digest| {
                Self::library_digest_of(target).is_some_and(|own| own.eq_ignore_ascii_case(digest))
            })
    }

    /// Where the record does not say which of the loaded files is the library, a hash of them all stands for it.
    pub fn library_digest_of(target: &TargetRecord) -> Option<String> {
        let of_all_files = || {
            let hashes: String = target.stack().files().into_iter().filter_map(|(_, hash)| hash).collect();
            (target.library.is_some() && !hashes.is_empty()).then(|| blake3::hash(hashes.as_bytes()).to_string())
        };
        target.library_digest.clone().or_else(of_all_files)
    }
}

impl Expectations {
    pub fn for_target(listed: &[Expectation], target: &TargetRecord) -> Self {
        let all: Vec<_> = listed.iter().filter(|known| known.applies_to(target)).cloned().collect();
        let ids = all.iter().enumerate().flat_map(|(index, known)| known.ids.iter().map(move |id| (id, index)));
        let respelt: Vec<_> = ids.clone().filter_map(|(id, index)| Some((with_usual_type(id)?, index))).collect();
        let ids = ids.chain(respelt.iter().map(|(id, index)| (id, *index)));
        let (patterns, whole): (Vec<_>, Vec<_>) = ids.partition(|(id, _)| id.contains('*'));
        let mut scoped = Self::default();
        whole.into_iter().for_each(|(id, index)| scoped.by_id.entry(id.clone()).or_default().push(index));
        let mut uses = HashMap::<_, usize>::new();
        patterns.iter().flat_map(|(id, _)| words(id)).for_each(|word| *uses.entry(word).or_default() += 1);
        for (id, index) in patterns {
            let rarest = words(id).min_by_key(|word| uses[word]).unwrap_or_default();
            scoped.by_word.entry(rarest.into()).or_default().push(scoped.patterns.len());
            scoped.patterns.push((id.split('*').map(String::from).collect(), index));
        }
        let by_condition = (0..all.len()).filter(|&index| !all[index].when.is_empty()).collect();
        Self { all, by_condition, ..scoped }
    }

    /// The expectations that name the point, and then those whose conditions it meets, if it broke a clause.
    pub(super) fn relevant_to(&self, point: &PointRecord) -> Vec<&Expectation> {
        let mut found: Vec<_> = self.matching(&point.id).collect();
        if point.clause.is_some() {
            found
                .extend(self.by_condition.iter().map(|&index| &self.all[index]).filter(|known| known.is_met_by(point)));
        }
        found
    }

    /// Those that name the id in full come first; otherwise the order is the file's.
    pub fn matching(&self, id: &str) -> impl Iterator<Item = &Expectation> {
        let mut by_pattern = Vec::new();
        if !self.patterns.is_empty() {
            let likely = words(id).chain([""]).filter_map(|word| self.by_word.get(word)).flatten();
            let likely = likely.map(|&number| &self.patterns[number]);
            by_pattern.extend(likely.filter_map(|(pieces, index)| matches_pattern(pieces, id).then_some(*index)));
            by_pattern.sort_unstable();
        }
        self.by_id.get(id).into_iter().flatten().copied().chain(by_pattern).map(|index| &self.all[index])
    }
}

/// `s/c/fp16/*` also means `s/c/f16/*`. Any part before the type could be the name of a suite or a case.
fn with_usual_type(id: &str) -> Option<String> {
    let mut parts: Vec<_> = id.split('/').collect();
    let usual = |index: usize| Some((index, parts[index].parse::<Signature>().ok()?.to_string()));
    let (index, usual) = (2..parts.len()).rev().find_map(usual)?;
    (std::mem::replace(&mut parts[index], &usual) != usual).then(|| parts.join("/"))
}

fn words(id: &str) -> impl Iterator<Item = &str> {
    id.split(['/', ',']).filter(|word| !word.contains('*'))
}

/// Whether the id matches a pattern, which is given as the pieces between its stars.
pub(super) fn matches_pattern(pieces: &[String], id: &str) -> bool {
    let [first, middle @ .., last] = pieces else { return false };
    let Some(inner) = id.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str())) else {
        return false;
    };
    middle.iter().try_fold(inner, |rest, piece| Some(rest.split_once(piece.as_str())?.1)).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(keys: &str) -> Vec<Expectation> {
        let text = format!("expectations: [{{reason: known, clause: [exact], {keys}}}]");
        Expectation::read_all(&Document::parse("known.yaml", text.as_bytes()).unwrap()).unwrap()
    }

    #[test]
    fn a_star_stands_for_any_text() {
        let id = "s/c/f32/m=1,k=12/Gemm:plain";
        let matches = |pattern: &&str| {
            let listed = listed(&format!("ids: ['{pattern}', 'other/*/k=12/*']"));
            Expectations::for_target(&listed, &TargetRecord::default()).matching(id).count() == 1
        };
        assert!([id, "*", "s/*", "*k=1*", "*:plain", "s/c/*/m=*,k=12/*", "s*32/m=1,*"].iter().all(matches));
        assert!(!["s/c", "c/*", "*k=1/*", "s/c/f32/*/f32/*", "*Gemm"].iter().any(matches));
    }

    #[test]
    fn a_type_is_respelt_after_a_case_name_with_a_slash() {
        assert_eq!(with_usual_type("s/a/half/fp16/*").unwrap(), "s/a/half/f16/*");
        assert_eq!(with_usual_type("s/a/half/f32/*"), None);
    }

    /// A run's header holds the digest of this text, and `--resume` and `merge` compare it.
    #[test]
    fn a_scope_that_is_left_out_is_not_serialised() {
        assert_eq!(
            serde_json::to_string(&listed("vendor: a, ids: ['*']")).unwrap(),
            r#"[{"reason":"known","vendor":"a","clause":["exact"],"ids":["*"]}]"#
        );
    }

    #[test]
    fn a_device_is_named_by_part_of_its_model() {
        let device = |model: &str| crate::vendor::DeviceIdentity { model: model.into(), ..Default::default() };
        let on = |model| TargetRecord { device: Some(device(model)), ..TargetRecord::default() };
        let known = &listed("device: h100, ids: ['*']")[0];
        assert!(known.applies_to(&on("NVIDIA H100 PCIe")) && !known.applies_to(&on("NVIDIA H200")));
    }
}
