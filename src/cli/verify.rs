//! `gemm-cts verify`

use super::certify::{listed, summarise};
use super::{Exit, Failure, say};
use crate::report;
use crate::tools::certify::{self, Bundle, Level, Origin, Refusal, SignatureError, Trust};
use std::path::{Path, PathBuf};

const EXIT_CODES: &str = "\
Exit codes:
  0  accepted
  1  refused: altered, not certified, or not signed by a key in --trust
  2  bad usage, no bundle, or a bad key file
  3  no verdict: neither --trust nor --any-signer is given, or ssh-keygen is needed and absent";

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// A bundle.tar.gz that `gemm-cts certify` wrote, or a folder with its files
    bundle: PathBuf,
    /// Accept only a bundle signed by a key in this file: an SSH allowed_signers file, or a list of public keys
    #[arg(long, value_name = "FILE", visible_alias = "allowed-signers")]
    trust: Vec<PathBuf>,
    /// Accept a bundle that is unsigned, or signed by anyone. It then proves nothing about who made it
    #[arg(long, conflicts_with = "trust")]
    any_signer: bool,
    /// Accept only a bundle for this level
    #[arg(long, value_name = "LEVEL")]
    level: Option<String>,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let trust = Trust::read(&self.trust).map_err(|error| Exit::BadInput.because(error))?;
        let level =
            self.level.as_deref().map(Level::find).transpose().map_err(|error| Exit::BadInput.because(error))?;
        let bundle = match Bundle::read(&self.bundle) {
            Ok(bundle) => bundle,
            Err(refusal) => return refuse(refusal),
        };
        let origin = match certify::check_origin(&bundle, &trust) {
            Ok(origin) => origin,
            Err(error @ SignatureError::NoKeygen(_)) => return Err(Exit::Environment.because(error)),
            Err(error) => return refuse(Refusal::Refused(vec![error.to_string()])),
        };
        let earned = match certify::check_content(&bundle, level.as_ref()) {
            Ok(earned) => earned,
            Err(refusal) => return refuse(refusal),
        };
        let unknown = |why: String| match self.any_signer {
            true => Ok(format!("accepted, but from no one known: {why}")),
            false => Err(Exit::Environment.because(format!(
                "no verdict: anyone could have made this bundle, since {why}. \
                 Name the signer's key with --trust, or accept any with --any-signer"
            ))),
        };
        let closing = match origin {
            Origin::Trusted { name, fingerprint } => format!("accepted: signed by {name} ({fingerprint})"),
            Origin::Unknown { fingerprint } => unknown(format!("the key that signed it ({fingerprint}) is unknown"))?,
            Origin::Unsigned => unknown("the bundle is NOT signed".into())?,
        };
        say(listed(&format!("{}: {}", earned.target.name, report::describe_target(&earned.target)), &[]));
        say(summarise(&earned.verdict));
        say(closing);
        Ok(Exit::Success)
    }
}

fn refuse(refusal: Refusal) -> Result<Exit, Failure> {
    match refusal {
        Refusal::Unreadable(why) => Err(Exit::BadInput.because(why)),
        Refusal::Refused(reasons) => {
            say(listed(&format!("REFUSED: {}", reasons[0]), &reasons[1..]));
            Ok(Exit::Findings)
        }
    }
}

/// For a command that is given a bundle in place of a run.
pub fn refuse_if_altered(path: &Path) -> Result<(), Failure> {
    Bundle::read(path).and_then(|bundle| certify::check_unaltered(&bundle)).map_err(|refusal| {
        Exit::BadInput.because(match refusal {
            Refusal::Unreadable(why) => why,
            Refusal::Refused(reasons) => listed(&format!("the bundle {} does not verify:", path.display()), &reasons),
        })
    })
}
