//! Checks a bundle without the hardware. Nothing that it concludes is taken on trust: the verdict
//! and the certificate are made again from the records and from this binary's own copy of the level.

use super::bundle::{Bundle, BundleFile, BundleFormat};
use super::evidence::Evidence;
use super::level::Level;
use super::signature::{Signature, SignatureError, Trust};
use super::verdict::Verdict;
use super::{Refusal, certificate, first_format, points};
use crate::record::TargetRecord;

/// A bundle whose records earn its level.
pub struct VerifiedBundle {
    pub verdict: Verdict,
    pub target: TargetRecord,
}

pub enum Origin {
    Trusted {
        name: String,
        fingerprint: String,
    },
    /// The signature is good, but no key is trusted.
    Unknown {
        fingerprint: String,
    },
    Unsigned,
}

/// A signature that is there must be good, whether or not any key is trusted.
pub fn check_origin(bundle: &Bundle, trust: &Trust) -> Result<Origin, SignatureError> {
    let Some((manifest, signature)) = bundle.0.get(&BundleFile::Manifest).zip(bundle.0.get(&BundleFile::Signature))
    else {
        return if trust.is_empty() { Ok(Origin::Unsigned) } else { Err(SignatureError::Absent) };
    };
    let signature = Signature::check(manifest, signature)?;
    Ok(match trust.is_empty() {
        true => Origin::Unknown { fingerprint: signature.fingerprint },
        false => Origin::Trusted { name: trust.identify(&signature)?, fingerprint: signature.fingerprint },
    })
}

/// Whether the bundle is as `certify` wrote it, whoever signed it, and even if it did not earn its level.
pub fn check_unaltered(bundle: &Bundle) -> Result<(), Refusal> {
    let format = bundle.check_manifest()?;
    check_origin(bundle, &Trust::default()).map_err(|error| match error {
        // That this host cannot check the signature says nothing against the bundle.
        SignatureError::NoKeygen(_) => Refusal::Unreadable(format!("cannot check the bundle's signature: {error}")),
        _ => Refusal::because(error),
    })?;
    let claimed = bundle.json(BundleFile::Verdict, format as u32)?;
    if claims_a_certificate(bundle, &claimed) { check_content(bundle, None).map(drop) } else { Ok(()) }
}

fn claims_a_certificate(bundle: &Bundle, claimed: &Verdict) -> bool {
    claimed.certified || bundle.0.contains_key(&BundleFile::Certificate)
}

/// Checks everything but the signature.
pub fn check_content(bundle: &Bundle, wanted: Option<&Level>) -> Result<VerifiedBundle, Refusal> {
    let format = bundle.check_manifest()?;
    let claimed: Verdict = bundle.json(BundleFile::Verdict, format as u32)?;
    let level = Level::find(&claimed.level).map_err(|unknown| Refusal::Unreadable(unknown.to_string()))?;
    if let Some(wanted) = wanted.filter(|wanted| wanted.name != level.name) {
        return Err(Refusal::because(format!("the bundle is for {}, not for {}", level.name, wanted.name)));
    }
    for (part, text) in [(BundleFile::Rules, level.rules_text), (BundleFile::Cases, level.cases_text)] {
        if bundle.get(part)? != text {
            return Err(Refusal::because(format!("{part} is not that of the level {}", level.name)));
        }
    }

    let evidence = Evidence::read(bundle, format)?;
    let verdict = Verdict::decide(&level, &evidence, &points::rule(&level, &level.suite(), &evidence));
    if !verdict.certified {
        let claims = claims_a_certificate(bundle, &claimed);
        let opening =
            if claims { "the bundle claims a certificate, but its records do not earn" } else { "it did not earn" };
        return Err(Refusal::Refused([vec![format!("{opening} {}", level.name)], verdict.objections].concat()));
    }
    let differs = |part: BundleFile| Refusal::because(format!("{part} is not the one that follows from the records"));
    let due = if format == BundleFormat::First { first_format::verdict(&verdict) } else { verdict.clone() };
    if claimed != due {
        return Err(differs(BundleFile::Verdict));
    }
    if bundle.get(BundleFile::Certificate)? != certificate::render(&level, &evidence, &due, format) {
        return Err(differs(BundleFile::Certificate));
    }
    bundle.get(BundleFile::Junit)?;
    Ok(VerifiedBundle { verdict, target: evidence.target })
}
