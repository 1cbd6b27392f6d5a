//! The printable certificate. `verify` writes it again and compares, so its text is part of the
//! bundle's format: a change needs a new version.

use super::bundle::BundleFormat;
use super::evidence::Evidence;
use super::first_format;
use super::level::Level;
use super::redact::UNNAMED_HOST;
use super::verdict::Verdict;
use maud::{DOCTYPE, Markup, PreEscaped, html};

const STYLE: &str = "\
body{font:11pt/1.4 Georgia,serif;max-width:46em;margin:2em auto;padding:0 1em;color:#111;background:#fff}\
h1{font-size:20pt;margin-bottom:0}h2{font-size:13pt;border-bottom:1px solid #999;break-after:avoid}\
table{border-collapse:collapse;width:100%}tr{break-inside:avoid}\
th,td{text-align:left;vertical-align:top;padding:.1em .8em .1em 0}td{overflow-wrap:anywhere}\
code{font-size:8.5pt}@page{margin:18mm}";

pub fn render(level: &Level, evidence: &Evidence, verdict: &Verdict, format: BundleFormat) -> Vec<u8> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                title { "GEMM conformance: " (verdict.target) ", " (level.name) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                h1 { "Certificate of GEMM conformance" }
                p {
                    strong { (verdict.target) } " meets level " strong { (level.name) } " (" (level.rules.title) ")"
                    @if !verdict.waived.is_empty() { strong { ", with waivers" } } ". "
                    (verdict.passed) " results passed, and the outputs of " (verdict.recomputed)
                    " of them can be recomputed without the hardware."
                }
                h2 { "Limits" }
                ul {
                    @for caveat in &verdict.caveats { li { (caveat) } }
                    li {
                        "This page alone proves nothing. Check its bundle with "
                        code { "gemm-cts verify bundle.tar.gz --trust KEYS" } "."
                    }
                }
                h2 { "Waivers" }
                @match format {
                    _ if verdict.waived.is_empty() => p { "None." },
                    BundleFormat::First => (first_format::waivers_table(verdict)),
                    BundleFormat::Second => (waivers_table(verdict)),
                }
                h2 { "What was tested" }
                (subject(evidence, verdict, format))
                h2 { "Arithmetic" }
                (arithmetic(evidence))
                h2 { "Loaded files, with their BLAKE3 hashes" }
                @for file in &evidence.target.files {
                    p { (file.path.display()) br; code { (file.blake3.as_deref().unwrap_or("unreadable")) } }
                }
            }
        }
    };
    (page.into_string() + "\n").into_bytes()
}

fn waivers_table(verdict: &Verdict) -> Markup {
    html! {
        table {
            tr {
                th { "Case" } th { "Clause broken" } th { "Results" } th { "What happened" }
                th { "The submitter's reason" }
            }
            @for waived in &verdict.waived {
                tr {
                    td { (waived.case) } td { (waived.clause) } td { (waived.points) }
                    td { (waived.outcome()) @if let Some(example) = &waived.example { br; code { (example) } } }
                    td { (waived.reason) }
                }
            }
        }
    }
}

fn subject(evidence: &Evidence, verdict: &Verdict, format: BundleFormat) -> Markup {
    let (target, header) = (&evidence.target, &evidence.run.header);
    let list = |items: Vec<String>| Some(items.join(", ")).filter(|text| !text.is_empty());
    let variables = target.defaults.iter().chain(&target.variables);
    let rows = [
        ("Library", Some(target.library.as_ref().map_or("compiled in".into(), |file| file.display().to_string()))),
        ("Version", target.banner.clone().or(target.version.clone())),
        ("Kernels", target.kernel.clone()),
        ("Device", target.device.as_ref().map(|device| format!("{}, {}", device.model, device.uuid))),
        ("Driver", target.device.as_ref().map(|device| device.driver.clone())),
        ("Node", Some(header.host.name.clone()).filter(|name| format != BundleFormat::First && name != UNNAMED_HOST)),
        ("Host", Some(format!("{}; {} cores of {}", header.host.system, header.host.cores, header.host.cpu))),
        ("Variables", list(variables.map(|(name, value)| format!("{name}={value}")).collect())),
        ("Profile", Some(target.profile.clone())),
        ("Entry points", list(verdict.entries.iter().cloned().collect())),
        ("Date", Some(header.started.strftime("%Y-%m-%d %H:%M UTC").to_string())),
        ("Suite", Some(format!("gemm-cts {}", header.tool_version))),
    ];
    html! {
        table { @for (name, value) in rows { @if let Some(value) = value { tr { th { (name) } td { (value) } } } } }
    }
}

fn arithmetic(evidence: &Evidence) -> Markup {
    html! {
        table {
            tr { th { "Type" } th { "Property" } th { "Declared" } th { "Measured" } }
            @for probed in &evidence.probe.types {
                @for reading in &probed.readings {
                    tr {
                        td { (probed.signature) } td { (reading.property) }
                        td { (reading.declared) } td { (reading.measured_text()) }
                    }
                }
            }
        }
    }
}
