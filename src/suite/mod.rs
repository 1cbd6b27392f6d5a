//! From YAML to cases, and from a case's sweeps to its points and their ids.

mod build;
mod catalogue;
mod combinations;
mod conditions;
mod cover;
mod data;
mod describe;
mod draft;
mod error;
mod keys;
mod limits;
mod mapping;
mod parse;
mod scales;
mod schema;
mod sweep;
#[cfg(test)]
mod tests;
mod words;
mod workload;

pub use build::{DescriptionError, from_description};
pub use catalogue::{LoadError, is_built_in, load, yaml_files};
pub use describe::{Description, describe, flow, settings, to_yaml};
pub use parse::parse;
pub use schema::schema;
pub use sweep::Case;
#[cfg(test)]
pub use words::type_set;
pub use workload::CallName;

/// The most points in a plan, before they are multiplied by entry points and targets.
pub const MAX_POINTS: u64 = 20_000_000;

/// The keys that can stand in an id.
pub fn sweep_keys() -> impl Iterator<Item = &'static str> {
    keys::KEYS.iter().map(|key| key.name)
}

pub struct Suite {
    pub name: String,
    /// The argument that names it again: a built-in name, or a full path.
    pub origin: String,
    /// The hash of the file's text.
    pub digest: blake3::Hash,
    pub cases: Vec<Case>,
    /// For an imported suite: how many logged calls have no case in it.
    pub unread_calls: u64,
}

impl Suite {
    pub fn points(&self) -> u64 {
        self.cases.iter().map(Case::points).sum()
    }
}
