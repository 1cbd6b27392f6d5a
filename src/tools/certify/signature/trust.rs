//! The `--trust` files, and whether they allow a signer.
//!
//! A signer is trusted if there is an identity with which `ssh-keygen -Y verify` accepts the signature.

use super::{KeyError, Signature, SignatureError, keygen, read};
use ssh_key::PublicKey;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Trust {
    /// The lines of each file, as allowed signers.
    files: Vec<Vec<String>>,
    /// The public keys on lines marked `@revoked`. `ssh-keygen` would take that word for the name of a signer.
    revoked: Vec<String>,
}

impl Trust {
    /// Each file holds allowed signers, or public keys, which go by their comments.
    pub fn read(paths: &[PathBuf]) -> Result<Self, KeyError> {
        let mut trust = Self::default();
        paths.iter().try_for_each(|path| trust.add_file(path))?;
        Ok(trust)
    }

    fn add_file(&mut self, path: &Path) -> Result<(), KeyError> {
        let (mut lines, mut has_key, mut first) = (Vec::new(), false, None);
        for (line, number) in read(path)?.lines().zip(1..) {
            let words = words(line);
            let Some(opening) = words.first().filter(|word| !word.starts_with('#')) else { continue };
            let key = words.windows(2).position(is_key).map(|at| (at, words[at..at + 2].join(" ")));
            has_key |= key.is_some();
            first.get_or_insert(number);
            match (opening.eq_ignore_ascii_case("@revoked"), key) {
                (true, Some((_, key))) => self.revoked.push(key),
                (true, None) => return Err(KeyError::NoSigner { path: path.into(), line: number }),
                (false, Some((0, key))) => {
                    let name = words.get(2).filter(|name| is_plain_name(name)).unwrap_or(&"unnamed");
                    lines.push(format!("{name} {key}"));
                }
                (false, _) => lines.push(line.into()),
            }
        }
        self.files.push(lines);
        match first {
            _ if has_key => Ok(()),
            Some(line) => Err(KeyError::NoSigner { path: path.into(), line }),
            None => Err(KeyError::Empty(path.into())),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// The name under which the signer is trusted.
    pub fn identify(&self, signature: &Signature) -> Result<String, SignatureError> {
        let is_signer = |key: &PublicKey| signature.key.as_ref().is_some_and(|own| own.key_data() == key.key_data());
        if self.revoked.iter().filter_map(|key| PublicKey::from_openssh(key).ok()).any(|key| is_signer(&key)) {
            return Err(SignatureError::Revoked(signature.fingerprint.clone()));
        }
        for lines in &self.files {
            let plain = signature.key.as_ref().and_then(|_| lines.iter().map(|line| plain_signer(line)).collect());
            let name = match plain {
                Some::<Vec<_>>(signers) => {
                    signers.into_iter().find(|(_, key)| is_signer(key)).map(|(name, _)| name.into())
                }
                None => self.ask_keygen(lines, signature)?,
            };
            if let Some(name) = name {
                return Ok(name);
            }
        }
        Err(SignatureError::Untrusted(signature.fingerprint.clone()))
    }

    fn ask_keygen(&self, lines: &[String], signature: &Signature) -> Result<Option<String>, SignatureError> {
        let text = |lines: &[String]| lines.iter().map(|line| format!("{line}\n")).collect::<String>();
        let (signers, revoked, mut tried) = (text(lines), text(&self.revoked), HashSet::new());
        // A line at a time, since `find-principals` stops at the first with the key, which may be for another namespace.
        for line in lines {
            let principals = keygen::find_principals(&signature.text, &format!("{line}\n"))?.unwrap_or_default();
            for principal in principals.lines() {
                for identity in identities(principal).into_iter().filter(|identity| tried.insert(identity.clone())) {
                    if keygen::verify(&signature.text, signature.manifest, &signers, &identity, &revoked)?.is_ok() {
                        return Ok(Some(principal.into()));
                    }
                }
            }
        }
        Ok(None)
    }
}

/// Identities that match a principal. A pattern needs several, since a negated pattern beside it may exclude one.
fn identities(principal: &str) -> [String; 3] {
    [principal.into(), principal.replace('*', ""), principal.replace('*', "any-name-at-all").replace('?', "0")]
}

/// The name and the key, if the line has no pattern, no option and no other kind of key than ed25519.
fn plain_signer(line: &str) -> Option<(&str, PublicKey)> {
    let [name, kind @ "ssh-ed25519", key, ..] = words(line)[..] else { return None };
    Some((name, PublicKey::from_openssh(&format!("{kind} {key}")).ok()?)).filter(|_| is_plain_name(name))
}

fn is_plain_name(name: &str) -> bool {
    name.len() < 256 && name.chars().all(|c| c.is_alphanumeric() || "@._+-".contains(c))
}

fn words(line: &str) -> Vec<&str> {
    line.split([' ', '\t']).filter(|word| !word.is_empty()).collect()
}

/// Whether two words have the form of a key's type and its base64, which always begins with a small length.
fn is_key(pair: &[&str]) -> bool {
    match pair[0] {
        "ssh-ed25519" => PublicKey::from_openssh(&pair.join(" ")).is_ok(),
        kind => {
            ["ssh-", "ecdsa-", "sk-", "rsa-"].iter().any(|start| kind.starts_with(start)) && pair[1].starts_with("AAAA")
        }
    }
}

pub fn is_public_key(text: &str) -> bool {
    words(text.trim()).get(..2).is_some_and(is_key)
}
