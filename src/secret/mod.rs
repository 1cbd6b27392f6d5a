//! Keeps the values of secret variables, such as licence keys, out of everything that this program writes.
//!
//! A secret is hidden where it comes in: where a target's variables are recorded, where a library's messages are captured,
//! and where a stored record is read. Reports then need no care of their own.

mod recognise;
#[cfg(test)]
mod tests;

use recognise::is_secret;
use std::collections::BTreeSet;
use std::sync::{LazyLock, PoisonError, RwLock};

/// Stands for a secret value. It is no hash, since a short secret could be found from its hash.
pub const HIDDEN: &str = "<secret>";
/// Shorter secrets are hidden only as whole words. Of longer ones a beginning this long is hidden too, since text
/// may have been cut short.
const LONG: usize = 8;

/// The secrets in this process's environment, which workers inherit, and in the variables that it sets for them.
static OWN: LazyLock<RwLock<Secrets>> = LazyLock::new(|| {
    let mut secrets = Secrets::default();
    std::env::vars_os().for_each(|(name, value)| secrets.add(&name.to_string_lossy(), &value.to_string_lossy()));
    RwLock::new(secrets)
});

/// Notes a variable that a worker is given, so that [`hide`] knows its value.
pub fn learn(name: &str, value: &str) {
    OWN.write().unwrap_or_else(PoisonError::into_inner).add(name, value);
}

/// What a library said, without any secret that it could have read from its environment.
pub fn hide(text: &str) -> String {
    OWN.read().unwrap_or_else(PoisonError::into_inner).hide(text)
}

/// The texts to hide.
#[derive(Clone, Debug, Default)]
pub struct Secrets(BTreeSet<String>);

impl Secrets {
    fn add(&mut self, name: &str, value: &str) {
        self.0.extend(recognise::secret_parts(name, value).into_iter().map(String::from));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Hides the variables that are secret or that hold another's secret, and notes their values for [`Self::hide`].
    pub fn hide_variables<'a>(&mut self, variables: impl IntoIterator<Item = (&'a String, &'a mut String)>) {
        let variables: Vec<_> = variables.into_iter().collect();
        variables.iter().for_each(|(name, value)| self.add(name, value));
        for (name, value) in variables {
            let holds = |secret: &String| secret.len() >= LONG && !secret.starts_with('/') && value.contains(secret);
            if is_secret(name, value) || self.0.iter().any(holds) {
                *value = HIDDEN.into();
            }
        }
    }

    pub fn hide(&self, text: &str) -> String {
        let (mut clean, mut at) = (String::with_capacity(text.len()), 0);
        while let Some(next) = text[at..].chars().next() {
            let (before, rest) = text.split_at(at);
            let found = self.0.iter().filter_map(|secret| occurrence(secret, before, rest));
            match found.chain(rest.starts_with(HIDDEN).then_some(HIDDEN.len())).max() {
                Some(length) => {
                    clean += HIDDEN;
                    at += length;
                }
                None => {
                    clean.push(next);
                    at += next.len_utf8();
                }
            }
        }
        clean
    }
}

/// How many bytes at the start of `rest` give the secret away.
fn occurrence(secret: &str, before: &str, rest: &str) -> Option<usize> {
    let same = secret.chars().zip(rest.chars()).take_while(|(own, other)| own == other);
    let length: usize = same.map(|(own, _)| own.len_utf8()).sum();
    let found = match length {
        // Paths, such as a licence file's, share their beginnings with harmless ones.
        LONG.. => length == secret.len() || !secret.starts_with('/'),
        _ => {
            length == secret.len()
                && !before.ends_with(char::is_alphanumeric)
                && !rest[length..].starts_with(char::is_alphanumeric)
        }
    };
    found.then_some(length)
}
