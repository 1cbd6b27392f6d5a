//! `gemm-cts diff`

use super::values::named;
use super::verify::refuse_if_altered;
use super::{Exit, Failure};
use crate::analysis::diff::{Class, Diff, Options};
use crate::gemm::{Named, Signature};
use crate::output::{Force, Kind, Output, Stdout, Syntax, stdout_failure, stdout_is_claimed};
use crate::record::is_archive;
use crate::report::diff::Format;
use crate::tools::certify::Bundle;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

const EXIT_CODES: &str = "\
Exit codes:
  0  no regression
  1  a regression: points that newly fail or fail worse, lost support, missing points, a card
     that differs from the others, a class in --fail-on, or outputs beyond --max-distance
  2  bad usage, or a bad input file
  3  no verdict: the new run lacked a library, a device or resources, too few of a workload's
     calls were tested, or no point could show a class in --fail-on
  4  a run is incomplete, or a report could not be written";

#[derive(clap::Args)]
#[command(after_help = EXIT_CODES)]
pub struct Arguments {
    /// The folder of the baseline run, such as one on the library and driver in use now
    old: PathBuf,
    /// The folder of the run to compare with it
    new: PathBuf,
    /// The format to print on stdout
    #[arg(long, value_parser = named::<Format>(), default_value = "text")]
    format: Format,
    /// Also write the comparison to this file, in the format that its extension names: .txt, .md, .json or .xml. It may
    /// be repeated
    #[arg(long, value_name = "FILE", value_parser = report_file)]
    out: Vec<(PathBuf, Format)>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    comparing: Comparing,
}

/// How two runs are compared.
#[derive(clap::Args)]
pub struct Comparing {
    /// Also count these classes of change as a regression
    #[arg(long, value_name = "CLASS", value_delimiter = ',', value_parser = named::<Class>())]
    fail_on: Vec<Class>,
    /// Do not count these classes of change as a regression. It takes the same values as --fail-on
    #[arg(long, value_name = "CLASS", value_delimiter = ',', value_parser = named::<Class>(), hide_possible_values = true)]
    allow: Vec<Class>,
    /// Count a broken `should` clause as a failure. This is implied if the new run used --strict
    #[arg(long)]
    strict: bool,
    /// Compare only this target of the old run with this one of the new, as in openblas=mkl. Give a vendor or a target
    /// name; `NAME#1` means only its first card. It may be repeated
    #[arg(long, value_name = "OLD=NEW", value_parser = pair)]
    pair: Vec<(String, String)>,
    /// Do not report changes in timing that are smaller than this [default: estimated from the runs]
    #[arg(long, value_name = "PERCENT", value_parser = fraction)]
    noise: Option<f64>,
    /// For a captured or imported workload: the percentage of its calls that both runs must have tested [default: 100]
    #[arg(long, value_name = "PERCENT", value_parser = share)]
    min_coverage: Option<f64>,
    /// For the `numerics` suite: fail if the normwise distance between the two runs' outputs exceeds this, such as 1e-5
    /// or 1e-5,bf16=1e-2
    #[arg(long, value_name = "[TYPE=]LIMIT", value_delimiter = ',', value_parser = limit)]
    max_distance: Vec<(Option<Signature>, f64)>,
}

impl Comparing {
    pub fn diff(&self, old: &Path, new: &Path) -> Result<Diff, Failure> {
        if let Some(class) = self.fail_on.iter().find(|class| self.allow.contains(class)) {
            return Err(Exit::BadInput.because(format!("{class} is given to both --fail-on and --allow")));
        }
        [old, new].into_iter().filter(|run| is_archive(run) || Bundle::is_in(run)).try_for_each(refuse_if_altered)?;
        let options = Options {
            fail_on: self.fail_on.iter().copied().collect(),
            allow: self.allow.iter().copied().collect(),
            strict: self.strict,
            pairs: self.pair.clone(),
            noise: self.noise,
            min_coverage: self.min_coverage,
            max_distance: self.max_distance.clone(),
        };
        Diff::between(old, new, &options).map_err(|error| Exit::BadInput.because(error))
    }
}

fn report_file(text: &str) -> Result<(PathBuf, Format), &'static str> {
    let format = Path::new(text).extension().and_then(|ending| Format::lookup(ending.to_str()?));
    Ok((text.into(), format.ok_or("expected a name that ends in .txt, .md, .json or .xml; `report` writes HTML")?))
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(old, new)| (old.into(), new.into())).ok_or("expected two targets, as in openblas=mkl")
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok().filter(|percent: &f64| (0.0..1e6).contains(percent));
    Ok(percent.ok_or("expected a percentage such as 10")? / 100.0)
}

fn limit(text: &str) -> Result<(Option<Signature>, f64), String> {
    let (signature, number) = text.split_once('=').map_or((None, text), |(name, number)| (Some(name), number));
    let limit = number.trim().parse().ok().filter(|limit: &f64| *limit >= 0.0 && limit.is_finite());
    let signature =
        signature.map(|name| name.trim().parse::<Signature>()).transpose().map_err(|error| error.to_string())?;
    Ok((signature, limit.ok_or("expected a number such as 1e-5")?))
}

fn share(text: &str) -> Result<f64, &'static str> {
    // 0.95 is likelier to mean 95% than under 1%, and the latter would pass nearly any run.
    fraction(text)
        .ok()
        .filter(|share| *share <= 1.0 && (*share == 0.0 || *share > 0.01 || text.ends_with('%')))
        .ok_or("expected a percentage from 0 to 100, such as 95 or 0.5%")
}

impl Arguments {
    pub fn execute(self) -> Result<Exit, Failure> {
        let claim = |(path, format): &(PathBuf, Format)| Ok((Output::claim(path, kind(*format), self.force)?, *format));
        let files = self.out.iter().map(claim).collect::<Result<Vec<_>, Failure>>()?;
        let diff = self.comparing.diff(&self.old, &self.new)?;
        let mut errors = Vec::new();
        if !stdout_is_claimed() {
            let mut out = BufWriter::new(Stdout);
            let printed = diff.write(self.format, &mut out).and_then(|()| out.flush());
            // `Stdout` reports its own failures, but JSON and JUnit read the runs again as they are written.
            let unread =
                printed.err().filter(|error| error.kind() != ErrorKind::BrokenPipe && stdout_failure().is_none());
            errors.extend(unread.map(|error| format!("cannot print the diff: {error}")));
        }
        for (file, format) in &files {
            errors.extend(file.write_with(|out| diff.write(*format, out)).err().map(|error| error.to_string()));
        }
        Exit::from(diff.outcome()).unless(if errors.is_empty() { Ok(()) } else { Err(errors.join("\n")) })
    }
}

fn kind(format: Format) -> Kind {
    match format {
        Format::Text => Kind::new("diff in text", Syntax::Hash),
        Format::Markdown => Kind::new("diff in Markdown", Syntax::Markup),
        Format::Json => Kind::new("diff in JSON", Syntax::Json),
        Format::Junit => Kind::new("JUnit report of a diff", Syntax::Markup),
    }
}
