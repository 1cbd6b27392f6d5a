//! The frame of every page: its policy, style, verdict, contents and filter.

use super::parts::{Text, Tone};
use maud::{DOCTYPE, Markup, PreEscaped, html};

pub struct Page {
    /// What the page is about, in a few words.
    pub(super) subject: String,
    pub(super) banner: Banner,
    pub(super) sections: Vec<Section>,
}

/// The verdict. The filter never hides it.
pub(super) struct Banner {
    pub tone: Tone,
    pub headline: String,
    /// Sentences shown under the headline, such as how much of a captured job was tested.
    pub statements: Vec<String>,
    pub detail: String,
    /// What a reader must know before relying on the verdict.
    pub caveats: Vec<String>,
}

pub(super) struct Section {
    pub id: &'static str,
    pub title: &'static str,
    /// How to read it.
    pub note: &'static str,
    pub body: Markup,
}

const MAX_CAVEATS: usize = 40;

impl Page {
    pub fn verdict(&self) -> &str {
        &self.banner.headline
    }

    pub fn to_html(&self) -> String {
        let body = self.body();
        // No text in the page can hold the digest of the page, so none could run even if it escaped.
        let nonce = &blake3::hash(body.0.as_bytes()).to_hex()[..32];
        let policy = format!(
            "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; \
             style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'"
        );
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(policy);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="generator" content={ "gemm-cts " (env!("CARGO_PKG_VERSION")) };
                    title { (Text(&self.banner.headline)) ": " (Text(&self.subject)) }
                    // Without an icon, a browser asks the server for one.
                    link rel="icon" href="data:,";
                    style nonce=(nonce) { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    (body)
                    script type="module" nonce=(nonce) { (PreEscaped(include_str!("filter.js"))) }
                }
            }
        };
        page.into_string()
    }

    fn body(&self) -> Markup {
        let Banner { tone, headline, statements, detail, caveats } = &self.banner;
        html! {
            header {
                p.subject { b { "gemm-cts" } " " (Text(&self.subject)) }
                div #verdict class=(tone.class()) {
                    h1 { (tone.mark()) " " (Text(headline)) }
                    @for statement in statements { p { (Text(statement)) } }
                    p { (Text(detail)) }
                    @if !caveats.is_empty() {
                        ul {
                            @for caveat in caveats.iter().take(MAX_CAVEATS) { li { (Text(caveat)) } }
                            @if caveats.len() > MAX_CAVEATS {
                                li { "Left out: " (caveats.len() - MAX_CAVEATS) " more notes." }
                            }
                        }
                    }
                }
            }
            nav {
                @for section in &self.sections { a href={ "#" (section.id) } { (section.title) } " " }
                div #filter hidden {
                    label { input #attention type="checkbox"; " Findings only" }
                    input #words type="search" placeholder="Filter: case, type, target…" aria-label="Filter";
                }
            }
            main {
                @for section in &self.sections {
                    section id=(section.id) {
                        h2 { (section.title) }
                        @if !section.note.is_empty() { p.note { (section.note) } }
                        (section.body)
                        p.filtered role="status" {}
                    }
                }
            }
        }
    }
}
