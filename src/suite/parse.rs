//! Reads a suite file and checks every one of its points.

use super::error::ValueError;
use super::keys::{self, CASE_KEYS, GROUP_KEYS, KEYS, Key, Reader, TILE_KEYS};
use super::mapping::{self, unknown_key};
use super::sweep::{Axis, Case, Choices};
use super::{MAX_POINTS, Suite, cover, data, words};
use crate::gemm::{Data, DataKind};
use crate::oracle;
use crate::yaml::{Diagnostic, Document, Path, Value, scalar_text};
use rayon::prelude::*;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

pub(super) const FORMAT_VERSION: usize = 1;
/// The most values that a file's ranges may expand to.
const MAX_RANGE_VALUES: usize = 10_000_000;
const MAX_CASES: usize = 200_000;
/// Every id repeats its suite's and its case's name.
const MAX_NAME_BYTES: usize = 256;
const MAX_ENTRIES: usize = 256;
const MAX_PER_KERNEL: usize = 10_000;
pub(super) const MAX_STRENGTH: usize = 4;
/// The most combinations that a file's cases may cover between them.
const MAX_COVERED: u64 = 5_000_000;
const MAX_GROUPS: usize = 10_000;
/// The most groups and listed values in a file, counted once for each point that has them.
const MAX_PARTS: u64 = 100_000_000;
pub(super) const SUITE_KEYS: [&str; 7] =
    ["suite", "version", "description", "source", "unread_calls", "defaults", "cases"];

/// What one key of a case, or of the defaults, says.
#[derive(Clone)]
enum KeyValue {
    Axis(Arc<Axis>),
    Data(Data),
    Groups(Arc<Vec<Vec<Axis>>>),
    Entries(Arc<[String]>),
    Sample(u64),
    Cover(usize),
    PerKernel(usize),
    Calls(u64),
    /// The keys that the twin has of its own, if there is to be one.
    UnscaledTwin(Option<CaseKeys>),
    Name(String),
    Note,
}

/// Cases share those of the defaults.
struct CaseKey {
    key: String,
    at: Path,
    setting: KeyValue,
}

type CaseKeys = Vec<Arc<CaseKey>>;

struct Parser<'a> {
    document: &'a Document,
    range_values: usize,
    covered: u64,
}

pub fn parse(document: &Document) -> Result<Suite, Diagnostic> {
    let mut parser = Parser { document, range_values: 0, covered: 0 };
    let stem = std::path::Path::new(document.name()).file_stem().unwrap_or_default();
    let mut name = stem.to_string_lossy().replace(char::is_control, " ");
    let (mut defaults, mut listed, mut unread_calls) = (Vec::new(), None, 0);
    for (key, at, value) in entries(document, &Path::root(), document.value())? {
        match key.as_str() {
            "suite" => {
                name = parser.name(&at, value)?;
                if name.contains('/') {
                    return Err(
                        document.error(&at, "a suite's name cannot hold `/`, which separates the parts of an id")
                    );
                }
            }
            "version" if words::count(&parser.text(&at, value)?).ok() != Some(FORMAT_VERSION) => {
                return Err(document.error(&at, format!("this gemm-cts reads suites of version {FORMAT_VERSION}")));
            }
            "version" | "description" | "source" => {}
            "unread_calls" => {
                let mistake =
                    |_| document.error(&at, "`unread_calls` is the number of a workload's calls that the suite lacks");
                unread_calls = words::count(&parser.text(&at, value)?).map_err(mistake)? as u64;
            }
            "defaults" => defaults = parser.settings(&at, value)?,
            "cases" => listed = value.as_sequence().filter(|cases| !cases.is_empty()).map(|cases| (at, cases)),
            _ => return Err(document.key_error(&at, unknown_key(&key, SUITE_KEYS))),
        }
    }
    let Some((path, listed)) = listed else {
        return Err(document.error(&Path::root().key("cases"), "a suite needs `cases`, a list of at least one case"));
    };

    if listed.len() > MAX_CASES {
        return Err(document.key_error(&path, format!("the suite has more than {MAX_CASES} cases, the limit")));
    }

    let mut cases = Vec::new();
    for (index, value) in listed.iter().enumerate() {
        let at = path.index(index);
        let mut settings = parser.settings(&at, value)?;
        let inherited =
            defaults.iter().filter(|default| !settings.iter().any(|own| keys::overrides(&own.key, &default.key)));
        settings.extend(inherited.cloned().collect::<Vec<_>>());
        let case = parser.case(&name, &at, &settings)?;
        let twin = parser.unscaled_twin(&name, &at, &case, &settings)?;
        cases.push((case, at.clone(), settings));
        cases.extend(twin.map(|(twin, settings)| (twin, at, settings)));
    }
    let (mut names, mut points, mut parts) = (HashSet::new(), 0_u64, 0_u64);
    for (case, at, _) in &cases {
        if !names.insert(&case.name) {
            return Err(document.error(&at.key("name"), "an earlier case has this name; ids need each name once"));
        }
        points = points.saturating_add(case.points());
        if case.combinations() == u64::MAX {
            return Err(document.error(at, "the sweeps multiply to more than 2^64 combinations, the limit"));
        }
        if points > MAX_POINTS {
            return Err(document.error(
                at,
                format!(
                    "the sweeps multiply to more than {MAX_POINTS} points, the limit; narrow them, or take a `sample`"
                ),
            ));
        }
        parts += case.points() * case.parts();
        if parts > MAX_PARTS {
            let message = format!("the sweeps repeat more than {MAX_PARTS} groups and listed values, the limit");
            return Err(document.error(at, message));
        }
    }
    let check = |indices: fn(usize) -> Range<usize>| {
        let of_case = |(case, at, settings): &(Case, Path, Vec<_>)| {
            parser.check_points(case, indices(case.points() as usize), at, settings).err()
        };
        cases.par_iter().find_map_first(of_case).map_or(Ok(()), Err)
    };
    // So many points take seconds. A case's last is as a rule its largest, and shows most mistakes at once.
    if points > 1_000_000 {
        check(|count| count - 1..count)?;
    }
    check(|count| 0..count)?;
    let mut cases: Vec<_> = cases.into_iter().map(|(case, ..)| case).collect();
    super::workload::count_points_per_call(&mut cases);
    Ok(Suite {
        name,
        origin: document.name().into(),
        digest: blake3::hash(document.text().as_bytes()),
        cases,
        unread_calls,
    })
}

fn entries<'a>(
    document: &Document,
    path: &Path,
    value: &'a Value,
) -> Result<Vec<(String, Path, &'a Value)>, Diagnostic> {
    mapping::entries(path, value).map_err(|mistake| mistake.in_document(document))
}

/// A list's items, or a lone value as the only one.
fn items<'a>(path: &Path, value: &'a Value) -> Vec<(Path, &'a Value)> {
    match value.as_sequence() {
        Some(list) => list.iter().enumerate().map(|(index, item)| (path.index(index), item)).collect(),
        None => vec![(path.clone(), value)],
    }
}

impl Parser<'_> {
    fn text(&self, at: &Path, value: &Value) -> Result<String, Diagnostic> {
        let message = if value.is_null() { "a value is missing here" } else { "expected a single value here" };
        // As a number, `1.000` would be 1 before anyone could ask whether a thousand was meant.
        let written = value.is_f64().then(|| self.document.written(at)).flatten();
        written.map(String::from).or_else(|| scalar_text(value)).ok_or_else(|| self.document.error(at, message))
    }

    fn name(&self, at: &Path, value: &Value) -> Result<String, Diagnostic> {
        let text = self.text(at, value)?;
        match self.document.written(at).unwrap_or(&text).trim() {
            name if name.is_empty() || name.contains(char::is_control) => {
                Err(self.document.error(at, "a name must be one line of text, and not empty"))
            }
            name if name.len() > MAX_NAME_BYTES => {
                Err(self.document.error(at, format!("the name is longer than the limit of {MAX_NAME_BYTES} bytes")))
            }
            name => Ok(name.into()),
        }
    }

    /// A whole number from 1 to `most`. The error for any other value begins with `meaning`.
    fn count(&self, at: &Path, value: &Value, most: Option<usize>, meaning: &str) -> Result<usize, Diagnostic> {
        let count = words::count(&self.text(at, value)?).ok();
        count.filter(|count| (1..=most.unwrap_or(usize::MAX)).contains(count)).ok_or_else(|| {
            let range = most.map_or("at least 1".into(), |most| format!("from 1 to {most}"));
            self.document.error(at, format!("{meaning}, {range}"))
        })
    }

    fn settings(&mut self, path: &Path, value: &Value) -> Result<CaseKeys, Diagnostic> {
        let mut settings = Vec::new();
        for (key, at, value) in entries(self.document, path, value)? {
            let setting = match key.as_str() {
                "name" => KeyValue::Name(self.name(&at, value)?),
                "description" | "source" => KeyValue::Note,
                "data" => KeyValue::Data(data::read(&at, value).map_err(|mistake| mistake.in_document(self.document))?),
                "groups" => KeyValue::Groups(Arc::new(self.groups(&at, value)?)),
                "entry" => KeyValue::Entries(self.entry_points(&at, value)?),
                "sample" => KeyValue::Sample(self.count(&at, value, None, "`sample` is a number of points")? as u64),
                "cover" => {
                    let meaning = "`cover` is how many keys at a time get every combination of their values";
                    KeyValue::Cover(self.count(&at, value, Some(MAX_STRENGTH), meaning)?)
                }
                "per_kernel" => {
                    let meaning = "`per_kernel` is a number of points";
                    KeyValue::PerKernel(self.count(&at, value, Some(MAX_PER_KERNEL), meaning)?)
                }
                "calls" => {
                    let meaning = "`calls` is how often a workload makes the call";
                    KeyValue::Calls(self.count(&at, value, None, meaning)? as u64)
                }
                "unscaled_twin" => KeyValue::UnscaledTwin(match value {
                    Value::Bool(is_wanted) => is_wanted.then(Vec::new),
                    Value::Mapping(_) => Some(self.settings(&at, value)?),
                    _ => return Err(self.document.error(&at, "`unscaled_twin` is true, false, or a map of keys")),
                }),
                _ => match KEYS.iter().find(|known| known.name == key) {
                    Some(known) => KeyValue::Axis(Arc::new(self.axis(known, &at, value)?)),
                    None => {
                        let known = KEYS.iter().map(|known| known.name).chain(CASE_KEYS);
                        return Err(self.document.key_error(&at, unknown_key(&key, known)));
                    }
                },
            };
            settings.push(Arc::new(CaseKey { key, at, setting }));
        }
        Ok(settings)
    }

    fn entry_points(&self, path: &Path, value: &Value) -> Result<Arc<[String]>, Diagnostic> {
        match value.as_sequence().map_or(1, Vec::len) {
            0 => Err(self.document.error(path, "an empty list names no entry point")),
            1..=MAX_ENTRIES => items(path, value).iter().map(|(at, item)| self.name(at, item)).collect(),
            _ => Err(self
                .document
                .error(path, format!("the list names more than {MAX_ENTRIES} entry points, the limit"))),
        }
    }

    fn axis(&mut self, key: &'static Key, path: &Path, value: &Value) -> Result<Axis, Diagnostic> {
        let document = self.document;
        let mut swept = value.is_sequence();
        let items = items(path, value);
        if items.is_empty() {
            return Err(document.error(path, "an empty list sweeps over nothing"));
        }
        // A value that is listed twice, or lies in two ranges, is one point.
        let choices = match key.reader {
            Reader::Count { least, most, set } => {
                let mut values = Vec::new();
                for (at, item) in &items {
                    let text = self.text(at, item)?;
                    let range = words::range(&text).map_err(|error| document.error(at, error))?;
                    if range.first < least || range.last > most {
                        return Err(document.error(at, ValueError::OutOfRange { key: key.name, least, most }));
                    }
                    self.range_values += range.values().take(MAX_RANGE_VALUES + 2).count() - 1;
                    if self.range_values > MAX_RANGE_VALUES {
                        return Err(document.error(
                            at,
                            format!("the file's ranges hold more than {MAX_RANGE_VALUES} values, the limit"),
                        ));
                    }
                    swept |= text.contains("..");
                    values.extend(range.values());
                }
                if !values.is_sorted_by(|left, right| left < right) {
                    let mut seen = HashSet::new();
                    values.retain(|value| seen.insert(*value));
                }
                Choices::Counts { values, set }
            }
            Reader::Word(read) => {
                let (mut choices, mut seen) = (Vec::new(), HashSet::new());
                for (at, item) in &items {
                    let read = read(&self.text(at, item)?).map_err(|error| document.error(at, error))?;
                    swept |= read.len() > 1;
                    choices.extend(read.into_iter().filter(|choice| seen.insert(choice.label.clone())));
                }
                Choices::Words(choices)
            }
        };
        Ok(Axis { key: key.name, choices, swept })
    }

    fn groups(&mut self, path: &Path, value: &Value) -> Result<Vec<Vec<Axis>>, Diagnostic> {
        const FORMS: &str = "`groups` is a list; each group is [m, n, k], MxNxK, or a map with m, n and k";
        let document = self.document;
        if value.as_sequence().ok_or_else(|| document.error(path, FORMS))?.len() > MAX_GROUPS {
            return Err(document.key_error(path, format!("the call has more than {MAX_GROUPS} groups, the limit")));
        }
        let mut groups = Vec::new();
        for (at, group) in items(path, value) {
            let mut written = match group {
                Value::Sequence(sizes) if sizes.len() == 3 => ["m", "n", "k"]
                    .into_iter()
                    .zip(items(&at, group))
                    .map(|(key, (at, size))| (key.to_string(), at, size))
                    .collect(),
                Value::Mapping(_) => entries(document, &at, group)?,
                Value::String(_) => vec![("shape".into(), at, group)],
                _ => return Err(document.error(&at, FORMS)),
            };
            written.sort_by_key(|(key, ..)| position(key));
            let mut axes = Vec::with_capacity(written.len());
            for (key, at, value) in written {
                let Some(known) = KEYS.iter().find(|known| known.name == key && GROUP_KEYS.contains(&known.name))
                else {
                    return Err(document.key_error(&at, unknown_key(&key, GROUP_KEYS.iter().copied())));
                };
                axes.push(self.axis(known, &at, value)?);
                if axes.iter().any(|axis| axis.swept) {
                    return Err(document.error(&at, "a group's values do not sweep"));
                }
            }
            groups.push(axes);
        }
        Ok(groups)
    }

    fn case(&mut self, suite: &str, at: &Path, settings: &[Arc<CaseKey>]) -> Result<Case, Diagnostic> {
        let data = Data::Generated(DataKind::Exact);
        let mut case = Case {
            points_per_call: None,
            name: String::new(),
            entries: Arc::default(),
            calls: None,
            per_kernel: None,
            is_unscaled_twin: false,
            axes: Vec::new(),
            groups: None,
            data,
            sample: None,
            cover: None,
        };
        let mut cover = None;
        for written in settings {
            match written.setting.clone() {
                KeyValue::Axis(axis) => case.axes.push(axis),
                KeyValue::Data(data) => case.data = data,
                KeyValue::Groups(groups) => case.groups = Some(groups),
                KeyValue::Entries(entries) => case.entries = entries,
                KeyValue::Sample(count) => case.sample = Some(count),
                KeyValue::Cover(strength) => cover = Some((strength, &written.at)),
                KeyValue::PerKernel(count) => case.per_kernel = Some(count),
                KeyValue::Calls(count) => case.calls = Some(count),
                KeyValue::Name(name) => case.name = format!("{suite}/{name}"),
                KeyValue::Note | KeyValue::UnscaledTwin(_) => {}
            }
        }
        case.axes.sort_by_key(|axis| position(axis.key));
        let find = |keys: &[&str]| settings.iter().find(|written| keys.contains(&written.key.as_str()));
        if case.name.is_empty() {
            return Err(self.document.error(at, "the case needs a `name`"));
        }
        let stray = settings.iter().find(|written| !TILE_KEYS.contains(&written.key.as_str()));
        if let Some(stray) = stray.filter(|_| case.axes.iter().any(|axis| axis.asks_for_tile())) {
            let message = format!("a tile takes no `{}`; its keys are {}", stray.key, TILE_KEYS.join(", "));
            return Err(self.document.key_error(&stray.at, message));
        }
        if let Some((size, _)) = find(&["shape", "size", "m", "n", "k"]).zip(case.groups.as_ref()) {
            return Err(self.document.key_error(&size.at, "a case with `groups` takes its shapes from them"));
        }
        if let Some((size, _)) = find(&["size"]).zip(find(&["shape"])) {
            return Err(self.document.key_error(&size.at, "`size` and `shape` both give m, n and k; keep one"));
        }
        let twice = |sets: fn(&Axis) -> bool| case.axes.iter().filter(|axis| sets(axis)).count() > 1;
        if let Some(math) = find(&["math"]).filter(|_| twice(Axis::sets_compute) || twice(Axis::sets_math)) {
            return Err(self
                .document
                .key_error(&math.at, "`compute` and `math` both name the same kind of mode; keep one"));
        }
        if let (Some(sample), None) = (find(&["sample", "cover"]), find(&["type"])) {
            let message = format!("`{}` chooses points for each `type`, so the case needs that key", sample.key);
            return Err(self.document.key_error(&sample.at, message));
        }
        if let Some((strength, at)) = cover {
            case.cover = self.cover(&case, strength, at)?;
        }
        Ok(case)
    }

    /// `None` if the case has too many combinations to number, which is reported later.
    fn cover(&mut self, case: &Case, strength: usize, at: &Path) -> Result<Option<Vec<u64>>, Diagnostic> {
        self.covered = self.covered.saturating_add(cover::combinations(&case.sizes(), strength));
        if case.sample.is_some() {
            Err(self.document.key_error(at, "`cover` and `sample` both choose the points; keep one"))
        } else if self.covered > MAX_COVERED {
            let message = format!(
                "the file's `cover` keys ask for more than {MAX_COVERED} combinations, the limit; list fewer values"
            );
            Err(self.document.error(at, message))
        } else {
            Ok((case.combinations() < u64::MAX).then(|| cover::rows(&case.sizes(), strength)))
        }
    }

    /// `None` if none is asked for or needed, or if the case has values that depend on its scalars.
    fn unscaled_twin(
        &mut self,
        suite: &str,
        at: &Path,
        case: &Case,
        settings: &[Arc<CaseKey>],
    ) -> Result<Option<(Case, CaseKeys)>, Diagnostic> {
        let own = settings.iter().find_map(|written| match &written.setting {
            KeyValue::UnscaledTwin(own) => own.as_ref(),
            _ => None,
        });
        let can_have_one = case.groups.is_none() && matches!(case.data, Data::Generated(_));
        let Some(own) = own.filter(|own| can_have_one && !(own.is_empty() && case.already_covers_unscaled())) else {
            return Ok(None);
        };
        let kept = settings.iter().filter(|written| !own.iter().any(|own| keys::overrides(&own.key, &written.key)));
        let settings: Vec<_> =
            kept.chain(own).filter(|written| !["alpha", "beta"].contains(&written.key.as_str())).cloned().collect();
        let twin = Case {
            name: format!("{}-unscaled", case.name),
            is_unscaled_twin: true,
            ..self.case(suite, at, &settings)?
        };
        Ok(Some((twin, settings)))
    }

    fn check_points(
        &self,
        case: &Case,
        indices: Range<usize>,
        at: &Path,
        settings: &[Arc<CaseKey>],
    ) -> Result<(), Diagnostic> {
        let place = |keys: &[&str]| {
            let written = keys.iter().find_map(|key| settings.iter().find(|written| written.key == *key));
            written.map_or(at, |written| &written.at).clone()
        };
        let check = |index: u64| {
            let (at, mut message) = match case.try_point(index).and_then(data::smallest_for_checking_expect) {
                Err(error) => (place(error.keys), error.message),
                Ok(point) => {
                    let (position, sample) = oracle::contradiction(&point)?;
                    let message = format!(
                        "`expect` has {} at row {}, column {}, but the data gives {}; no correct library could pass",
                        sample.got, sample.row, sample.column, sample.expected
                    );
                    (place(&["data"]).key("expect").index(position), message)
                }
            };
            let mut swept = String::new();
            case.write_swept(index, &mut swept);
            message += &format!(" (in {}{}{swept})", case.name, if swept.is_empty() { "" } else { " at " });
            Some(self.document.error(&at, message))
        };
        indices.into_par_iter().with_min_len(4096).find_map_first(|index| check(index as u64)).map_or(Ok(()), Err)
    }
}

fn position(key: &str) -> Option<usize> {
    KEYS.iter().position(|known| known.name == key)
}
