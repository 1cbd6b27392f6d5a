//! What a program calls: the entry, under the names and numbers that the installed library has.

use super::c_text::is_identifier;
use crate::gemm::{Clause, Configuration, Direction, Named, Operand, Problem, Role, Tile};
use crate::tools::repro::fault::{Fault, route};
use crate::tools::repro::subject::{NoProgram, Subject};
use crate::vendor::{CallStyle, Capabilities, Constants, Entry, Helper, Protection, Route};
use std::collections::BTreeMap;

/// One entry point with its symbols, all of them names in C.
pub struct Binding<'a> {
    pub capabilities: &'a Capabilities,
    pub route: Route,
    pub entry: &'a Entry,
    pub symbol: &'a str,
    pub helpers: BTreeMap<Helper, &'a str>,
    pub int_bits: u32,
    pub protection: Protection,
    /// The entry's types, as a plugin spells them.
    pub spellings: &'a [String],
    pub tile: Option<Tile>,
    /// The configuration that the case names.
    pub forced: Option<Configuration>,
}

impl<'a> Binding<'a> {
    pub fn new(subject: &Subject<'a>, capabilities: &'a Capabilities, fault: &Fault) -> Result<Self, NoProgram> {
        let route =
            route(capabilities, &fault.point, &fault.entry).ok_or_else(|| NoProgram::NoEntry(fault.entry.clone()))?;
        let entry = capabilities.entry(route);
        let identifier =
            |name: &'a String| is_identifier(name).then_some(name.as_str()).ok_or(NoProgram::BadSymbol(name.clone()));
        let recorded_protection = match capabilities.profile.best_protection() {
            Protection::GuardPages if subject.record.partly_checked.contains_key(&Clause::Reads) => Protection::Margins,
            best => best,
        };
        let (symbol, helpers): (_, Vec<_>) = match subject.loaded {
            Some(library) => (library.symbols[route.entry].as_ref(), library.helpers.iter().collect()),
            None => {
                let candidates = capabilities.profile.symbols.iter();
                (
                    entry.symbols.first(),
                    candidates.filter_map(|(helper, names)| Some((helper, names.first()?))).collect(),
                )
            }
        };
        Ok(Self {
            capabilities,
            route,
            entry,
            // A plugin's entries are found by name and share one symbol, and a primitive has many.
            symbol: match capabilities.profile.call_style_of(entry) {
                CallStyle::Plugin | CallStyle::Primitive => &entry.name,
                _ => identifier(symbol.unwrap_or(&entry.name))?,
            },
            spellings: subject.loaded.and_then(|library| library.spellings.get(route.entry)).map_or(&[], Vec::as_slice),
            tile: fault.point.conditions.tile,
            forced: fault.point.algorithms.first().forced(),
            helpers: (helpers.into_iter().map(|(helper, name)| Ok((*helper, identifier(name)?))))
                .collect::<Result<_, _>>()?,
            int_bits: entry.int_bits.unwrap_or(capabilities.int_bits),
            protection: subject.loaded.map_or(recorded_protection, |library| library.protection),
        })
    }

    pub fn style(&self) -> CallStyle {
        self.capabilities.profile.call_style_of(self.entry)
    }

    /// The tensors that a program fills in. B is among them even where it shares A's buffer.
    pub fn tensors(&self, problem: &Problem) -> Vec<Role> {
        let (roles, _) = self.capabilities.tensors(self.route, problem);
        roles.with(Role::B, true).iter().filter(|role| Direction::of(*role, Operand::C) != Direction::Scratch).collect()
    }

    pub fn constants(&self) -> &Constants {
        &self.capabilities.profile.constants
    }

    /// A helper that the library lacks keeps its own name, for the linker to complain of.
    pub fn helper(&self, helper: Helper) -> &str {
        self.helpers.get(&helper).copied().unwrap_or(helper.name())
    }
}

/// The profile of an absent library, with the variant that the run found. Its numbers may differ from the first.
pub fn recorded_variant(subject: &Subject) -> Option<Capabilities> {
    let (declared, kernel) = (subject.capabilities, subject.record.kernel.as_ref()?);
    let fitting = declared.profile.variants.iter().filter(|variant| kernel.ends_with(&variant.name));
    let variant = fitting.max_by_key(|variant| variant.name.len())?;
    let mut profile = declared.profile.clone();
    // The record names only the last that applied.
    let version = subject.record.version.as_deref();
    let by_version =
        declared.profile.variants.iter().filter(|its| its.version.is_some() && its.allows_version(version));
    by_version.chain([variant]).for_each(|variant| profile.apply(variant.clone()));
    Some(Capabilities::declared(profile, declared.int_bits))
}
