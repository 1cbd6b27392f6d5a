//! Signs a manifest and checks its signature, in the format of `ssh-keygen -Y`.
//!
//! Plain ed25519 keys are handled here, so that a bare machine needs no other program. All else is left to
//! `ssh-keygen` itself, which is the only way to agree with it.

mod keygen;
mod trust;

pub use trust::Trust;

use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};
use std::io;
use std::path::{Path, PathBuf};

pub const NAMESPACE: &str = "gemm-cts";

#[derive(Debug, thiserror::Error)]
pub enum KeyError {
    #[error("cannot read the key file {}: {source}", .path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{} is not an SSH key", .0.display())]
    NoKey(PathBuf),
    #[error("{} holds no key", .0.display())]
    Empty(PathBuf),
    #[error("{}:{line}: expected a public key or an allowed signer", .path.display())]
    NoSigner { path: PathBuf, line: usize },
    #[error("cannot sign with {}: {why}", .path.display())]
    CannotSign { path: PathBuf, why: String },
}

#[derive(Debug, thiserror::Error)]
pub enum SignatureError {
    #[error("the bundle is not signed")]
    Absent,
    #[error("the signature is bad: {0}")]
    Bad(String),
    #[error("the signer's key ({0}) is revoked")]
    Revoked(String),
    #[error("the signer's key ({0}) is not among the trusted ones")]
    Untrusted(String),
    /// The signature could not be checked, and may be good.
    #[error(
        "cannot run ssh-keygen, which is needed for any key but an unencrypted ed25519 one with a plain signer name: {0}"
    )]
    NoKeygen(#[from] io::Error),
}

pub struct Signer {
    path: PathBuf,
    /// `None` if it needs `ssh-keygen`.
    key: Option<PrivateKey>,
}

impl Signer {
    /// Makes a trial signature, so that a key that cannot sign is found before the run and not after it.
    pub fn open(path: &Path) -> Result<Self, KeyError> {
        let text = read(path)?;
        if !text.contains("PRIVATE KEY-----") && !trust::is_public_key(&text) {
            return Err(KeyError::NoKey(path.into()));
        }
        let key =
            PrivateKey::from_openssh(&text).ok().filter(|key| key.algorithm().is_ed25519() && !key.is_encrypted());
        let signer = Self { path: path.into(), key };
        signer.sign(b"a trial of the key\n")?;
        Ok(signer)
    }

    pub fn sign(&self, manifest: &[u8]) -> Result<Vec<u8>, KeyError> {
        let cannot = |why: &dyn ToString| KeyError::CannotSign { path: self.path.clone(), why: why.to_string() };
        let signature = match &self.key {
            Some(key) => (key.sign(NAMESPACE, HashAlg::Sha512, manifest))
                .and_then(|signature| signature.to_pem(LineEnding::LF))
                .map_err(|error| cannot(&error)),
            None => keygen::sign(&self.path, manifest)
                .map_err(|error| cannot(&SignatureError::from(error)))?
                .map_err(|complaint| cannot(&complaint)),
        };
        signature.map(String::into_bytes)
    }
}

/// A signature that matches its manifest. Whether its signer is trusted is not yet known.
pub struct Signature<'a> {
    manifest: &'a [u8],
    text: String,
    /// The signer's key, if it is a plain ed25519 one.
    key: Option<PublicKey>,
    pub fingerprint: String,
}

impl<'a> Signature<'a> {
    pub fn check(manifest: &'a [u8], signature: &[u8]) -> Result<Self, SignatureError> {
        let text = as_unix_text(signature);
        if !text.starts_with("-----BEGIN SSH SIGNATURE-----\n") {
            return Err(SignatureError::Bad("it is not an SSH signature".into()));
        }
        let is_plain = |parsed: &SshSig| parsed.public_key().is_ed25519() && parsed.reserved().is_empty();
        let Some(parsed) = SshSig::from_pem(&text).ok().filter(is_plain) else {
            let fingerprint =
                keygen::check(&text, manifest)?.map_err(|complaint| SignatureError::Bad(complaint.to_string()))?;
            return Ok(Self { manifest, text, key: None, fingerprint });
        };
        let key = PublicKey::from(parsed.public_key().clone());
        if key.verify(NAMESPACE, manifest, &parsed).is_err() {
            return Err(SignatureError::Bad(format!("it is not one of this manifest, in the namespace {NAMESPACE}")));
        }
        Ok(Self { manifest, text, fingerprint: key.fingerprint(HashAlg::Sha256).to_string(), key: Some(key) })
    }
}

fn read(path: &Path) -> Result<String, KeyError> {
    let bytes = std::fs::read(path).map_err(|source| KeyError::Unreadable { path: path.into(), source })?;
    Ok(as_unix_text(&bytes))
}

/// Without the byte-order mark and the CRLF that an editor or a mail program may have added.
fn as_unix_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n")
}
