//! A case and its sweeps. Points are made from their index on demand, so a sweep takes no memory.

use super::draft::Draft;
use super::error::ValidationError;
use super::keys::Choice;
use crate::gemm::{CaseKind, Compute, Data, Math, Named, Point, Values, shuffle};
use std::sync::Arc;

pub enum Choices {
    Counts { values: Vec<usize>, set: fn(&mut Draft, usize) },
    Words(Vec<Choice>),
}

/// One key of a case with its values.
pub struct Axis {
    pub key: &'static str,
    pub choices: Choices,
    /// Written as a list or a range, so its value is part of each id.
    pub swept: bool,
}

impl Axis {
    pub fn len(&self) -> usize {
        match &self.choices {
            Choices::Counts { values, .. } => values.len(),
            Choices::Words(choices) => choices.len(),
        }
    }

    pub fn apply(&self, index: usize, draft: &mut Draft) {
        match &self.choices {
            Choices::Counts { values, set } => set(draft, values[index]),
            Choices::Words(choices) => (choices[index].set)(draft),
        }
    }

    /// `compute` and `math` each take the other's words too.
    pub fn sets_compute(&self) -> bool {
        self.names_a::<Compute>()
    }

    pub fn sets_math(&self) -> bool {
        self.names_a::<Math>()
    }

    pub fn asks_for_tile(&self) -> bool {
        let ("kind", Choices::Words(choices)) = (self.key, &self.choices) else { return false };
        choices.iter().any(|choice| choice.label == CaseKind::Tile.name())
    }

    fn names_a<Mode: Named>(&self) -> bool {
        let ("compute" | "math", Choices::Words(choices)) = (self.key, &self.choices) else { return false };
        choices.iter().any(|choice| Mode::ALL.iter().any(|mode| mode.name() == choice.label))
    }

    fn write_label(&self, index: usize, out: &mut String) {
        match &self.choices {
            Choices::Counts { values, .. } => out.push_str(itoa::Buffer::new().format(values[index])),
            Choices::Words(choices) => out.push_str(&choices[index].label),
        }
    }
}

pub struct Case {
    /// `suite/case`: how its ids begin.
    pub name: String,
    /// The entry points that it is narrowed to; empty for all.
    pub entries: Arc<[String]>,
    /// How often a workload makes each of its calls.
    pub calls: Option<u64>,
    /// How many points of the suite together stand for each of those calls, if several do.
    pub points_per_call: Option<u64>,
    /// Its points are only candidates, of which a run checks this many for each kernel.
    pub per_kernel: Option<usize>,
    /// It is another case with alpha = 1 and beta = 0, and runs only on entry points that lack one of them.
    pub is_unscaled_twin: bool,
    /// In the order of the keys, so `type` is first. The last one changes fastest.
    pub(super) axes: Vec<Arc<Axis>>,
    pub(super) groups: Option<Arc<Vec<Vec<Axis>>>>,
    pub(super) data: Data,
    /// The most points to take for each type.
    pub(super) sample: Option<u64>,
    /// The combinations to take for each type, if the case asks for a covering sample.
    pub(super) cover: Option<Vec<u64>>,
}

impl Case {
    /// Saturates, so that a limit can be checked first.
    pub fn points(&self) -> u64 {
        self.types().saturating_mul(self.taken())
    }

    /// Whether the case has every combination of its other keys with alpha = 1 and beta = 0, and so needs no unscaled twin.
    pub(super) fn already_covers_unscaled(&self) -> bool {
        let has_value = |axis: &Axis, plain: &str| match &axis.choices {
            Choices::Words(choices) => choices.iter().any(|choice| choice.label == plain),
            Choices::Counts { .. } => false,
        };
        self.axes.iter().all(|axis| {
            let is_whole = axis.len() == 1 || self.taken() == self.combinations();
            let plain = [("alpha", "1"), ("beta", "0")].into_iter().find(|(key, _)| *key == axis.key);
            plain.is_none_or(|(_, value)| is_whole && has_value(axis, value))
        })
    }

    /// The groups and listed values that each point has. Making a point takes time in proportion.
    pub(super) fn parts(&self) -> u64 {
        let groups = self.groups.as_ref().map_or(0, |groups| groups.len());
        let Data::Given(given) = &self.data else { return groups as u64 };
        let lists = super::data::operands(given).filter(|values| matches!(values, Values::Each(_)));
        (groups + lists.map(|list| list.as_slice().len()).sum::<usize>()) as u64
    }

    pub fn point(&self, index: u64) -> Point {
        let point = self.resolve(index, Draft { is_known_valid: true, ..Draft::new() });
        point.unwrap_or_else(|error| unreachable!("loading checks every point, yet: {error}"))
    }

    pub(super) fn try_point(&self, index: u64) -> Result<Point, ValidationError> {
        self.resolve(index, Draft::new())
    }

    fn resolve(&self, index: u64, mut draft: Draft) -> Result<Point, ValidationError> {
        self.for_each_choice(index, |axis, choice| axis.apply(choice, &mut draft));
        let with_own_keys = |axes: &Vec<Axis>| {
            let mut group = draft.clone();
            axes.iter().for_each(|axis| axis.apply(0, &mut group));
            group
        };
        let groups: Option<Vec<_>> = self.groups.as_ref().map(|groups| groups.iter().map(with_own_keys).collect());
        draft.resolve(groups.as_deref(), &self.data)
    }

    /// Appends `suite/case/type/swept,values/`, which an entry point completes to an id.
    pub fn write_id(&self, index: u64, point: &Point, out: &mut String) {
        use std::fmt::Write;
        let _ = write!(out, "{}/{}/", self.name, point.problem.signature);
        let start = out.len();
        self.write_swept(index, out);
        if out.len() > start {
            out.push('/');
        }
    }

    pub(super) fn write_swept(&self, index: u64, out: &mut String) {
        // Where other keys refine the type, two swept types may give one signature.
        let refined = self.axes.iter().any(|axis| axis.key.starts_with("type_") || axis.sets_compute());
        let mut separator = "";
        self.for_each_choice(index, |axis, choice| {
            if axis.swept && (axis.key != "type" || refined) {
                out.extend([separator, axis.key, "="]);
                axis.write_label(choice, out);
                separator = ",";
            }
        });
    }

    fn types(&self) -> u64 {
        self.axes.first().filter(|axis| axis.key == "type").map_or(1, |axis| axis.len() as u64)
    }

    /// The combinations of all keys but `type`. Saturates.
    pub(super) fn combinations(&self) -> u64 {
        self.axes
            .iter()
            .filter(|axis| axis.key != "type")
            .fold(1, |count, axis| count.saturating_mul(axis.len() as u64))
    }

    /// How many values each key but `type` has, where it has several.
    pub(super) fn sizes(&self) -> Vec<usize> {
        self.axes.iter().filter(|axis| axis.key != "type").map(|axis| axis.len()).filter(|len| *len > 1).collect()
    }

    fn taken(&self) -> u64 {
        let sampled = || self.combinations().min(self.sample.unwrap_or(u64::MAX));
        self.cover.as_ref().map_or_else(sampled, |rows| rows.len() as u64)
    }

    fn for_each_choice(&self, index: u64, mut visit: impl FnMut(&Axis, usize)) {
        let (mut span, taken) = (self.combinations(), self.taken());
        let (of_type, mut rest) = (index / taken, index % taken);
        // Each type takes the rows of a cover with every key's values in an order of its own.
        let mut order = None;
        for axis in &self.axes {
            if axis.key == "type" {
                if taken < span {
                    let mut label = self.name.clone();
                    axis.write_label(of_type as usize, &mut label);
                    let key = xxhash_rust::xxh3::xxh3_64(label.as_bytes());
                    (rest, order) = match &self.cover {
                        Some(rows) => (rows[rest as usize], Some(key)),
                        None => (shuffle(rest, span, key), None),
                    };
                }
                visit(axis, of_type as usize);
            } else if axis.len() == 1 {
                visit(axis, 0);
            } else {
                span /= axis.len() as u64;
                let reordered = |key: u64| shuffle(rest / span, axis.len() as u64, key ^ span.rotate_left(32));
                visit(axis, order.map_or(rest / span, reordered) as usize);
                rest %= span;
            }
        }
    }
}
