//! `gemm-cts expect`

use super::{Exit, Failure, say};
use crate::analysis::causes::Cause;
use crate::analysis::expectations::{Draft, Style, draft_expectations};
use crate::output::{Force, Kind, Output, Syntax};
use crate::record::Expectation;
use crate::tools::certify::Bundle;
use crate::yaml::Document;
use jiff::ToSpan;
use jiff::civil::Date;
use std::io::{self, Write};
use std::path::PathBuf;

const INTERMITTENT_DAYS: i64 = 30;
const EXPECTATIONS: Kind = Kind::new("draft of expectations", Syntax::Hash);

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder of a run
    run: PathBuf,
    /// The file to write [default: print it]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    /// Why these failures are accepted [default: a description of each cause]
    #[arg(long, value_name = "TEXT", value_parser = reason)]
    reason: Option<String>,
    /// A link to the bug report for these failures
    #[arg(long, value_name = "URL")]
    link: Option<String>,
    /// The last day on which they are accepted, as YYYY-MM-DD in UTC
    #[arg(long, value_name = "DATE", value_parser = expiry)]
    expires: Option<Date>,
    /// For failures that come and go: accept them wherever their conditions hold, even if some such points passed. They
    /// expire in 30 days unless --expires is given
    #[arg(long, conflicts_with = "ids")]
    intermittent: bool,
    /// List each failed point by its id, instead of by conditions such as type and size. A certification's waivers need
    /// this
    #[arg(long)]
    ids: bool,
}

fn reason(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("a reason cannot be blank") } else { Ok(text.into()) }
}

fn expiry(text: &str) -> Result<Date, &'static str> {
    let last = text.parse().map_err(|_| "expected a date such as 2031-06-30")?;
    if last < Expectation::today() { Err("that day has passed") } else { Ok(last) }
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let file = self.out.map(|path| Output::claim(path, EXPECTATIONS, self.force)).transpose()?;
        let style = match self.intermittent {
            true => Style::Intermittent,
            false if self.ids || Bundle::is_in(&self.run) => Style::Ids,
            false => Style::Conditions,
        };
        let Draft { mut expectations, points, disputed } = draft_expectations(&self.run, style, Cause::in_one_line)?;
        for known in &mut expectations {
            self.reason.iter().for_each(|reason| known.reason.clone_from(reason));
            let soon = known.intermittent.then(|| Expectation::today().saturating_add(INTERMITTENT_DAYS.days()));
            (known.link, known.expires) = (self.link.clone(), self.expires.or(soon));
        }
        let count = expectations.len();
        let text = Expectation::to_yaml(expectations);
        // Ids that no pattern shortens can outgrow what `run` will read.
        Document::parse("the expectations", text.as_bytes())?;
        match &file {
            Some(file) => {
                file.write(&text)?;
                say(format!("{}: expectations: {count}, points: {points}", file.path().display()));
            }
            None => say(text.trim_end()),
        }
        if self.reason.is_some() && count > 1 {
            let _ = writeln!(
                io::stderr(),
                "warning: --reason was given to {count} causes, which may be different faults; check that it fits each"
            );
        }
        if disputed > 0 {
            let _ = writeln!(
                io::stderr(),
                "warning: {disputed} of the points pass on another target in the same scope, and will be `fixed` there"
            );
        }
        Ok(Exit::Success)
    }
}
