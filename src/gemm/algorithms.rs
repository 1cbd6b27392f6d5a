//! Which of a library's algorithms a point is run with.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Algorithms {
    /// Every algorithm that the library's heuristic offers for the call.
    #[default]
    All,
    First,
    /// Those, and then at most this many of the configurations that a tuner could pick.
    Every(u32),
    Named(Configuration),
}

/// The algorithm of one call.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Selection {
    /// The library is asked for just one, as frameworks ask, which takes it far less time.
    Best,
    /// By its index in the heuristic's results.
    Offer(usize),
    Forced(Configuration),
}

/// An algorithm of an Lt API with all its settings, each as the API numbers it, in the order of [`Self::FIELDS`].
/// A solution of rocBLAS has only the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Configuration(pub [i32; 8]);

#[derive(Debug, thiserror::Error)]
#[error(
    "unknown choice of algorithms `{0}`; expected all, first, every, a sample such as `40 of every` (up to {most}), \
     or one algorithm as a failure names it, such as `algo 21 tile 15 stages 12 split 4 reduction 2`",
    most = Algorithms::MAX_CONFIGURATIONS
)]
pub struct UnknownAlgorithms(String);

impl Algorithms {
    pub const MAX_CONFIGURATIONS: u32 = 1 << 16;

    /// The algorithm that is timed or soaked, and whose output gives the point's digest.
    pub fn first(self) -> Selection {
        match self {
            Self::All | Self::Every(_) => Selection::Offer(0),
            Self::First => Selection::Best,
            Self::Named(configuration) => Selection::Forced(configuration),
        }
    }

    pub fn has_all_offers(self) -> bool {
        matches!(self, Self::All | Self::Every(_))
    }
}

impl Selection {
    pub fn forced(self) -> Option<Configuration> {
        if let Self::Forced(configuration) = self { Some(configuration) } else { None }
    }
}

impl Configuration {
    pub const FIELDS: [&str; 8] = ["algo", "tile", "stages", "split", "reduction", "swizzle", "custom", "cluster"];
    /// The values that a new algorithm has, which its name leaves out.
    pub const USUAL: Self = Self([0, 0, 0, 1, 0, 0, 0, 0]);

    // Indices into `FIELDS`.
    const ID: usize = 0;
    const SPLIT: usize = 3;
    const REDUCTION: usize = 4;
    const SWIZZLE: usize = 5;
    const CLUSTER: usize = 7;

    pub fn of_id(id: i32) -> Self {
        let mut configuration = Self::USUAL;
        configuration.0[Self::ID] = id;
        configuration
    }

    pub fn id(self) -> i32 {
        self.0[Self::ID]
    }

    pub fn reduction(self) -> i32 {
        self.0[Self::REDUCTION]
    }

    pub fn with_cluster(mut self, cluster: i32) -> Self {
        self.0[Self::CLUSTER] = cluster;
        self
    }

    /// cuBLASLt 13.1 accepts a split into more parts than k has terms, and can then hang the GPU. So one is run only
    /// where a case names it.
    pub fn splits_past(self, k: usize) -> bool {
        usize::try_from(self.0[Self::SPLIT]).is_ok_and(|split| split > k.max(1))
    }

    /// Keeps only the fields with which a record names one of the heuristic's results.
    pub fn abridged(mut self) -> Self {
        self.0[Self::SWIZZLE..].copy_from_slice(&Self::USUAL.0[Self::SWIZZLE..]);
        self
    }

    /// The index and the value of each field, other than the id, that is not the default. The API takes 0 splits as 1.
    pub fn settings(self) -> impl Iterator<Item = (usize, i32)> {
        self.0.into_iter().enumerate().skip(1).filter(|&(place, value)| value != 0 && value != Self::USUAL.0[place])
    }

    fn from_words(words: &[&str]) -> Option<Self> {
        let (mut configuration, (pairs, [])) = (Self::USUAL, words.as_chunks()) else { return None };
        for (index, [name, value]) in pairs.iter().enumerate() {
            let is_repeated = pairs[..index].iter().any(|[earlier, _]| earlier == name);
            let place = Self::FIELDS.iter().position(|field| field == name).filter(|_| !is_repeated)?;
            configuration.0[place] = value.parse().ok()?;
        }
        Some(configuration)
    }
}

impl FromStr for Algorithms {
    type Err = UnknownAlgorithms;

    /// Also takes the form in an id, with `_` for each space, and a reproducer's, with commas.
    fn from_str(text: &str) -> Result<Self, UnknownAlgorithms> {
        let lower = text.to_ascii_lowercase();
        let words: Vec<_> =
            lower.split(|c: char| c.is_whitespace() || "_,".contains(c)).filter(|word| !word.is_empty()).collect();
        let is_a_sample = |count: &u32| (1..=Self::MAX_CONFIGURATIONS).contains(count);
        let algorithms = match words[..] {
            ["all"] => Some(Self::All),
            ["first"] => Some(Self::First),
            ["every"] => Some(Self::Every(Self::MAX_CONFIGURATIONS)),
            [count, "of", "every"] => count.parse().ok().filter(is_a_sample).map(Self::Every),
            ["algo", ..] => Configuration::from_words(&words).map(Self::Named),
            _ => None,
        };
        algorithms.ok_or_else(|| UnknownAlgorithms(text.into()))
    }
}

impl fmt::Display for Algorithms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("all"),
            Self::First => f.write_str("first"),
            Self::Every(Self::MAX_CONFIGURATIONS) => f.write_str("every"),
            Self::Every(count) => write!(f, "{count} of every"),
            Self::Named(configuration) => configuration.fmt(f),
        }
    }
}

impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", Self::FIELDS[Self::ID], self.id())?;
        self.settings().try_for_each(|(place, value)| write!(f, " {} {value}", Self::FIELDS[place]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_choice_reads_back_as_it_is_written() {
        for text in ["all", "first", "every", "40 of every", "algo 0", "algo 66 tile 5 split -2 custom 3 cluster 4"] {
            assert_eq!(text.parse::<Algorithms>().unwrap().to_string(), text);
            assert_eq!(text.replace(' ', "_").to_uppercase().parse::<Algorithms>().unwrap().to_string(), text);
        }
        assert_eq!("algo 3, split 1, tile 2".parse::<Algorithms>().unwrap().to_string(), "algo 3 tile 2");
    }

    #[test]
    fn a_slip_is_refused() {
        for text in
            ["", "frist", "0 of every", "65537 of every", "algo", "algo 1 tile", "algo 1 tiles 2", "algo 1 algo 2"]
        {
            assert!(text.parse::<Algorithms>().is_err(), "{text}");
        }
    }
}
