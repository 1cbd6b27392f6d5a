//! Whoever unpacks an archive that `verify` accepts finds the files that it checked, and no others.

use super::{BUNDLE, certify, keygen, text, verify};
use crate::support::Sandbox;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use std::io::{Read, Write};
use tar::{EntryType, Header};

const CERTIFICATE: &str = "grouped-1/certificate.html";
const END_MARKER: [u8; 1024] = [0; 1024];

fn signed_bundle() -> Sandbox {
    let sandbox = Sandbox::new();
    keygen(&sandbox, "vendor", "ed25519", "");
    sandbox.gemm_cts(certify("grouped", &["--sign", "vendor"])).mutant("").finish().exits(0);
    sandbox
}

fn gzip(pieces: &[&[u8]]) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(&pieces.concat()).unwrap();
    packed.finish().unwrap()
}

fn entry(kind: EntryType, name: &str, content: &[u8]) -> Vec<u8> {
    let mut header = Header::new_ustar();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_mode(0o755);
    header.set_size(content.len() as u64);
    header.set_cksum();
    [header.as_bytes(), content, &END_MARKER[..content.len().next_multiple_of(512) - content.len()]].concat()
}

#[test]
fn nothing_may_be_appended_cut_or_hidden() {
    let sandbox = signed_bundle();
    let (packed, mut tar) = (std::fs::read(sandbox.path(BUNDLE)).unwrap(), Vec::new());
    GzDecoder::new(&packed[..]).read_to_end(&mut tar).unwrap();
    let entries = tar.strip_suffix(&END_MARKER).unwrap();
    let other = entry(EntryType::Regular, CERTIFICATE, b"Another certificate");
    let check = |bytes: &[u8]| verify(&sandbox, &[sandbox.write("bad.tgz", bytes), "--trust", "vendor.pub"]);
    check(&gzip(&[entries, &END_MARKER])).exits(0);

    let in_a_folder = entry(EntryType::Directory, "grouped-1/", &other);
    for (bytes, exit, why) in [
        ([gzip(&[entries]), gzip(&[&other, &END_MARKER])].concat(), 1, "something is appended"),
        (gzip(&[&tar, &other, &END_MARKER]), 1, "goes on after its tar end marker"),
        (gzip(&[entries, &in_a_folder, &END_MARKER]), 2, "is not one of the files of a bundle"),
    ] {
        check(&bytes).exits(exit).says(why);
        sandbox.shell("tar xzif bad.tgz").finish();
        assert_eq!(text(&sandbox, CERTIFICATE), "Another certificate", "{why}");
    }

    let mut wrong_checksum = packed.clone();
    wrong_checksum[packed.len() - 8] ^= 1;
    let mut signed_size = Header::from_byte_slice(&tar[..512]).clone();
    signed_size.as_old_mut().size[0] = b'+';
    signed_size.set_cksum();
    let renaming = entry(EntryType::XHeader, "x", b"25 GNU.sparse.name=other\n");
    let in_its_place = entry(EntryType::Directory, CERTIFICATE, b"");
    for (bytes, exit, why) in [
        (packed[..packed.len() - 4].to_vec(), 1, "trailer is cut short"),
        (wrong_checksum, 1, "trailer is cut short or damaged"),
        ([&packed[..], b"\n"].concat(), 1, "something is appended"),
        (gzip(&[entries]), 1, "has no tar end marker"),
        (gzip(&[signed_size.as_bytes(), &tar[512..]]), 2, "not every tar reads the same way"),
        (gzip(&[&renaming, &tar]), 2, "is not one of the files of a bundle"),
        (gzip(&[entries, &in_its_place, &END_MARKER]), 2, "is not one of the files of a bundle"),
    ] {
        check(&bytes).exits(exit).says(why);
    }
}

#[test]
fn a_bundle_may_be_packed_again_with_the_usual_tools() {
    let sandbox = signed_bundle();
    sandbox.shell(&format!("tar xzf {BUNDLE}")).finish().exits(0);
    for pack in [
        "tar czf again.tgz grouped-1",
        "tar czf again.tgz -C grouped-1 .",
        "tar czf again.tgz --format=posix ./grouped-1",
        "python3 -m tarfile -c again.tgz grouped-1",
    ] {
        sandbox.shell(pack).finish().exits(0);
        verify(&sandbox, &["again.tgz", "--trust", "vendor.pub"]).exits(0);
    }
}

#[test]
fn an_archive_may_hold_only_the_files_of_a_bundle() {
    let sandbox = Sandbox::new();
    sandbox.gemm_cts(certify("fp8-1", &["--vendor", "builtin"])).finish().exits(1);
    sandbox.shell(&format!("tar xzf {BUNDLE}")).finish().exits(0);
    verify(&sandbox, &["."]).exits(2).says("it has no manifest.json").says("one by one: ./fp8-1");
    for (make, why) in [
        ("echo text > bad.tgz", "cannot read bad.tgz as a bundle"),
        ("head -c 2000 out/bundle.tar.gz > bad.tgz", "cannot read bad.tgz as a bundle"),
        ("tar czf bad.tgz fp8-1/run.jsonl", "it has no manifest.json"),
        ("touch note; tar czf bad.tgz fp8-1 note", "note, which is not one of the files of a bundle"),
        ("tar czf bad.tgz --hard-dereference fp8-1 fp8-1/run.jsonl", "is there twice"),
        ("tar czPf bad.tgz --transform 's,^,../,' fp8-1", "lies outside the bundle"),
        ("ln -s run.jsonl fp8-1/certificate.html; tar czf bad.tgz fp8-1", "is not one of the files of a bundle"),
        ("truncate -s 1G run.jsonl; tar cf - run.jsonl | head -c 9999 | gzip > bad.tgz", "more than 256 MiB"),
    ] {
        sandbox.shell(make).finish().exits(0);
        verify(&sandbox, &["bad.tgz"]).exits(2).says(why);
    }
    verify(&sandbox, &["fp8-1"]).exits(2).says("certificate.html is not a plain file");
    verify(&sandbox, &["absent"]).exits(2).says("No such file");
}
