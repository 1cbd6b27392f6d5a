//! The targets of `ci/fuzz`. Each puts its input in a file, and gives that to the commands that read such files.

use super::{Cli, Exit};
use crate::gemm::Named;
use crate::tools::certify::{Bundle, BundleFile};
use clap::Parser;
use flate2::{Compression, write::GzEncoder};
use std::fs;
use std::io::Write;

/// The current folder is the target's own, and `GEMM_CTS_FUZZ_TARGET` names it.
pub fn fuzz(input: &[u8]) {
    fs::write("input", input).expect("the folder can be written");
    match std::env::var("GEMM_CTS_FUZZ_TARGET").unwrap_or_default().as_str() {
        "suites" | "profiles" | "expectations" => _ = succeeds("check input"),
        "logs" => {
            let is_imported = succeeds("import input --out suite.yaml --force");
            assert!(!is_imported || succeeds("check suite.yaml"), "import wrote a suite that is not valid");
        }
        "records" => record(),
        "bundles" => bundle(input),
        other => panic!("there is no target `{other}`"),
    }
}

fn succeeds(command: &str) -> bool {
    let cli = Cli::parse_from(["gemm-cts"].into_iter().chain(command.split(' ')));
    matches!(cli.command.expect("each line names a command").execute(), Ok(Exit::Success))
}

fn record() {
    if crate::record::Summary::read("input".as_ref()).is_err() {
        return;
    }
    for command in [
        "expect input --out known.yaml --force",
        "report input --out page.html --force",
        "diff ../good input --out diff.md --out diff.json --out diff.xml --force",
        "report --diff input ../good --out page.html --force",
        "merge input --out merged --force",
    ] {
        succeeds(command);
    }
    let _ = fs::remove_dir_all("merged");
}

/// The first line names a file of a bundle, and the rest replaces it. The manifest is made again, or no change would get
/// past it. Any other input is a tar archive.
fn bundle(input: &[u8]) {
    let (name, content) = input.split_at(input.iter().position(|byte| *byte == b'\n').unwrap_or(0));
    if let Some(&part) = BundleFile::ALL.iter().find(|part| part.name().as_bytes() == name) {
        let mut bundle = Bundle::read("../bundle".as_ref()).expect("ci/fuzz has made it");
        bundle.0.insert(part, content[1..].into());
        if part != BundleFile::Manifest {
            bundle.add_manifest();
        }
        let _ = fs::remove_dir_all("bundle");
        fs::create_dir("bundle").expect("the folder can be written");
        bundle
            .0
            .iter()
            .for_each(|(part, bytes)| fs::write(format!("bundle/{part}"), bytes).expect("it can be written"));
        succeeds("verify bundle --any-signer");
    } else {
        let mut archive =
            GzEncoder::new(fs::File::create("bundle.tar.gz").expect("it can be written"), Compression::none());
        archive.write_all(input).and_then(|()| archive.finish()).expect("it can be written");
        succeeds("verify bundle.tar.gz --any-signer");
    }
}
