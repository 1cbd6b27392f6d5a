//! Runs `ssh-keygen -Y`.

use super::NAMESPACE;
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use tempfile::NamedTempFile;

#[derive(Debug, thiserror::Error)]
#[error("ssh-keygen says: {0}")]
pub struct KeygenError(String);

/// What `ssh-keygen` printed. The outer error is that it could not be run.
pub type Answer = io::Result<Result<String, KeygenError>>;

pub fn sign(key: &Path, message: &[u8]) -> Answer {
    run(operation("sign").arg("-f").arg(key), message)
}

/// Whether the signature is one of the message, by any key. Gives that key's fingerprint.
pub fn check(signature: &str, message: &[u8]) -> Answer {
    let signature = temporary_file(signature)?;
    let answer = run(operation("check-novalidate").arg("-s").arg(signature.path()), message)?;
    Ok(answer.map(|good| good.split_whitespace().last().unwrap_or_default().into()))
}

/// The principals, one a line, that the first line of `signers` with the signature's key gives it.
pub fn find_principals(signature: &str, signers: &str) -> Answer {
    let (signature, signers) = (temporary_file(signature)?, temporary_file(signers)?);
    run(operation("find-principals").arg("-s").arg(signature.path()).arg("-f").arg(signers.path()), b"")
}

/// `revoked` holds public keys.
pub fn verify(signature: &str, message: &[u8], signers: &str, identity: &str, revoked: &str) -> Answer {
    let (signature, signers, revocations) =
        (temporary_file(signature)?, temporary_file(signers)?, temporary_file(revoked)?);
    let mut command = operation("verify");
    command.args(["-I", identity]).arg("-s").arg(signature.path()).arg("-f").arg(signers.path());
    if !revoked.is_empty() {
        command.arg("-r").arg(revocations.path());
    }
    run(&mut command, message)
}

fn operation(name: &str) -> Command {
    let mut command = Command::new("ssh-keygen");
    command.args(["-Y", name, "-n", NAMESPACE]);
    command
}

fn temporary_file(content: impl AsRef<[u8]>) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    file.write_all(content.as_ref())?;
    Ok(file)
}

fn run(command: &mut Command, input: &[u8]) -> Answer {
    let output = command.stdin(temporary_file(input)?.reopen()?).output()?;
    Ok(match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => {
            let lines: Vec<_> = String::from_utf8_lossy(&output.stderr).lines().map(String::from).collect();
            Err(KeygenError(lines.join(" ")))
        }
    })
}
