//! What a profile states, by the names that its file gives, so that a failed call can say what to mend.

use super::trials::TrialCall;
use crate::gemm::Problem;
use crate::vendor::{self, Capabilities, Entry, Profile, Variant, Verified};
use serde_json::Value;
use std::fmt;

/// One number of `constants`, one helper of `symbols`, or one of the `entries`.
#[derive(Clone, PartialEq)]
pub struct Fact {
    pub table: String,
    pub key: String,
    pub value: String,
}

impl Fact {
    fn of_entry(entry: &Entry) -> Self {
        let symbols = Some(entry.symbols.join(", ")).filter(|symbols| !symbols.is_empty());
        let symbols = symbols.map(|symbols| format!(", symbols: [{symbols}]")).unwrap_or_default();
        Self { table: "entries".into(), key: entry.name.clone(), value: format!("{{call: {}{symbols}}}", entry.call) }
    }

    pub fn list(facts: &[Self]) -> String {
        facts.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
    }

    /// Those of the profile's `constants` and `symbols`.
    pub fn all_of(profile: &Profile) -> Vec<Self> {
        let mut tables = serde_json::to_value(&profile.constants).expect("plain data serialises");
        tables["symbols"] = serde_json::to_value(&profile.symbols).expect("plain data serialises");
        let of_table = |(table, values): (&String, &Value)| {
            let fact = |(key, value): (&String, &Value)| Self {
                table: table.clone(),
                key: key.clone(),
                value: value.to_string().replace('"', ""),
            };
            values.as_object().into_iter().flatten().map(fact).collect::<Vec<_>>()
        };
        tables.as_object().into_iter().flatten().flat_map(of_table).collect()
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}.{}: {}`", self.table, self.key, self.value)
    }
}

pub struct Facts(Vec<Fact>);

impl Facts {
    /// Without the entries that the library lacks.
    pub fn of(capabilities: &Capabilities) -> Self {
        let entries = capabilities.exported_entries().map(Fact::of_entry);
        Self(Fact::all_of(&capabilities.profile).into_iter().chain(entries).collect())
    }

    /// Those that have worked on hardware in a profile that it extends. A look-alike may still have others.
    pub fn inherited(profile: &Profile) -> Self {
        let parents = profile.extends.iter().filter_map(|name| vendor::load(name).ok());
        Self::of_profiles(parents.filter(|parent| parent.verified == Verified::Hardware))
    }

    /// Those that have worked on this very library. A file that copies a built-in profile may have been edited since.
    pub fn vouched(profile: &Profile) -> Self {
        let built_in = profile.extends.iter().chain([&profile.name]).filter(|name| vendor::is_built_in(name));
        match profile.verified {
            Verified::Hardware => Self::of_profiles([profile.clone()].into_iter()),
            Verified::Library => Self::of_profiles(built_in.filter_map(|name| vendor::load(name).ok())),
            _ => Self(Vec::new()),
        }
    }

    /// With those of each variant.
    fn of_profiles(profiles: impl Iterator<Item = Profile>) -> Self {
        let mut facts = Vec::new();
        for mut profile in profiles {
            for variant in [Variant::default()].into_iter().chain(std::mem::take(&mut profile.variants)) {
                profile.apply(variant);
                facts.extend(Fact::all_of(&profile).into_iter().chain(profile.entries.iter().map(Fact::of_entry)));
            }
        }
        Self(facts)
    }

    pub fn all(&self) -> impl Iterator<Item = Fact> {
        self.0.iter().cloned()
    }

    pub fn holds(&self, fact: &Fact) -> bool {
        self.0.contains(fact)
    }

    /// Those that the call relies on. `previous` is the call before it.
    pub fn used(&self, capabilities: &Capabilities, trial: &TrialCall, previous: Option<&Problem>) -> Vec<Fact> {
        let names = capabilities.constants_used(trial.route, &trial.point, previous);
        let entry = Fact::of_entry(capabilities.entry(trial.route));
        self.all().filter(|fact| *fact == entry || names.contains(&(&fact.table, &fact.key))).collect()
    }
}
