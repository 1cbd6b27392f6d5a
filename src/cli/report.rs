//! `gemm-cts report`

use super::diff::Comparing;
use super::history::Selecting;
use super::verify::refuse_if_altered;
use super::{Exit, Failure, say};
use crate::analysis::history::History;
use crate::gemm::Named;
use crate::output::{Force, Kind, Output, Syntax};
use crate::record::{is_archive, run_file};
use crate::report::html::{self, Certification, ProbeWords};
use crate::tools::certify::{self, Bundle, BundleFile, Refusal};
use crate::tools::probe::{Probe, TypeProbe, in_words};
use std::path::{Path, PathBuf};

const PAGE: Kind = Kind::new("report page", Syntax::Markup);
const EXIT_CODES: &str =
    "It exits 0 once the page is written, whatever the page says; 2 on bad usage or input; and 4 if the write fails.";

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// The folders of runs, or certification bundles, to show side by side
    #[arg(value_name = "RUN", required_unless_present_any = ["diff", "history"])]
    #[arg(conflicts_with_all = ["diff", "history", "filter", "Comparing", "Selecting"])]
    runs: Vec<PathBuf>,
    /// The HTML file to write
    #[arg(long, value_name = "FILE.html")]
    out: PathBuf,
    #[command(flatten)]
    force: Force,
    /// Show what changed between two runs, as `gemm-cts diff` does
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], action = clap::ArgAction::Set)]
    #[arg(conflicts_with_all = ["filter", "Selecting"])]
    diff: Option<Vec<PathBuf>>,
    /// Show how cases changed across versions, from an SQLite file that `gemm-cts history add` wrote
    #[arg(long, value_name = "FILE", conflicts_with_all = ["diff", "Comparing"])]
    history: Option<PathBuf>,
    #[command(flatten, next_help_heading = "With --diff")]
    comparing: Comparing,
    /// Show only the points whose id contains this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "With --history")]
    filter: Option<String>,
    #[command(flatten, next_help_heading = "With --history")]
    selecting: Selecting,
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let output = Output::claim(&self.out, PAGE, self.force)?;
        let query = self.selecting.query(self.filter);
        let page = match (self.diff.as_deref(), &self.history, &self.runs[..]) {
            (Some([old, new]), ..) => html::diff_page(&self.comparing.diff(old, new)?)?,
            (_, Some(file), _) => html::history_page(file, &query)?,
            (.., [file]) if History::is_database(file) => html::history_page(file, &query)?,
            _ => {
                let runs = distinct(self.runs);
                // The page of an altered folder says that it is not certified, and why.
                runs.iter().filter(|run| is_archive(run)).try_for_each(|run| refuse_if_altered(run))?;
                let probes = runs.iter().map(|run| probe_words(run)).collect::<Result<Vec<_>, _>>()?;
                html::run_page(&runs, &Vec::from_iter(runs.iter().map(|run| certification(run))), &probes)?
            }
        };
        output.write(page.to_html())?;
        say(format!("{}: {}", self.out.display(), page.verdict()));
        Ok(Exit::Success)
    }
}

/// A run that is named twice must not count twice.
fn distinct(mut runs: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut seen = std::collections::HashSet::new();
    runs.retain(|run| seen.insert(run.canonicalize().unwrap_or_else(|_| run.clone())));
    runs
}

/// The folder of a run's record, or its archive.
fn container(run: &Path) -> Option<PathBuf> {
    if is_archive(run) {
        return Some(run.into());
    }
    let file = std::path::absolute(run_file(run)).ok().filter(|file| file.ends_with(BundleFile::Run.name()))?;
    file.parent().map(Into::into)
}

/// If the run is that of a bundle. Its verdict is worked out again, since `verdict.json` may be stale or edited.
fn certification(run: &Path) -> Option<Certification> {
    let bundle = Bundle::read(&container(run).filter(|place| is_archive(place) || Bundle::is_in(place))?);
    let level = bundle.as_ref().ok().and_then(Bundle::level);
    Some(match bundle.and_then(|bundle| certify::check_content(&bundle, None)) {
        Ok(certify::VerifiedBundle { verdict, .. }) => Certification::Earned {
            waivers: verdict.waived.iter().map(ToString::to_string).collect(),
            level: verdict.level,
        },
        Err(Refusal::Refused(objections)) => Certification::Refused { level, objections },
        Err(Refusal::Unreadable(why)) => Certification::Unknown(why),
    })
}

/// From the `probe.json` beside the record: a bundle's, or what `probe --json` printed.
fn probe_words(run: &Path) -> Result<ProbeWords, Failure> {
    let bytes =
        container(run).or_else(|| run.is_dir().then(|| run.into())).and_then(|place| match is_archive(&place) {
            true => Bundle::read(&place).ok()?.0.remove(&BundleFile::Probe),
            false => std::fs::read(place.join(BundleFile::Probe.name())).ok(),
        });
    let words = |probe: serde_json::Result<Probe>| {
        let probe = probe.map_err(|error| {
            Exit::BadInput.because(format!("the probe.json of {} cannot be read: {error}", run.display()))
        })?;
        let of_type = |of_type: &TypeProbe| {
            in_words(of_type).map(|(words, is_weak)| html::ProbedArithmetic {
                type_name: of_type.signature.to_string(),
                description: words,
                is_weak,
            })
        };
        Ok((probe.target, probe.types.iter().filter_map(of_type).collect()))
    };
    serde_json::Deserializer::from_reader(crate::text::decoded(&bytes.unwrap_or_default()[..]))
        .into_iter()
        .map(words)
        .collect()
}
