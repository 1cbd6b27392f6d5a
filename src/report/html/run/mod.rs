//! The page for one run, or for several side by side.

mod accuracy;
mod causes;
mod certification;
mod columns;
mod compare;
mod counts;
mod matrix;
mod targets;
mod timings;
mod totals;
mod verdict;

pub use certification::Certification;
pub use compare::{ProbeWords, ProbedArithmetic};

use super::page::{Page, Section};
use super::parts::some_of;
use crate::record::ReadError;
use std::path::{Path, PathBuf};
use totals::RunTotals;

/// `certifications` and `probes` have one item for each path.
pub fn run_page(
    paths: &[PathBuf],
    certifications: &[Option<Certification>],
    probes: &[ProbeWords],
) -> Result<Page, ReadError> {
    let runs = paths.iter().map(|path| RunTotals::read(path, None)?.with_causes()).collect::<Result<Vec<_>, _>>()?;
    let targets = columns::targets(&runs);
    let columns = columns::columns(&targets);
    let sections = [
        targets::results(&targets),
        matrix::suites(&columns),
        causes::causes(&targets),
        causes::cases(&targets),
        matrix::support(&columns),
        accuracy::accuracy(&columns),
        timings::timings(&columns),
        Some(targets::environment(&runs, &targets)),
    ];
    let libraries = compare::libraries(&runs, &targets, certifications, probes);
    let mut banner = certification::overrule(verdict::banner(&runs, &targets), &runs, certifications);
    banner.statements.extend(compare::statements(&libraries));
    let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    let started = runs.iter().map(|run| run.summary.header.started).max().unwrap_or_default();
    Ok(Page {
        subject: format!("{} · {}", some_of(&names, 4), started.strftime("%Y-%m-%d %H:%M UTC")),
        banner,
        sections: compare::sections(&libraries).into_iter().chain(sections.into_iter().flatten()).collect(),
    })
}

/// The two runs of a diff, each as it stands.
pub(super) fn side_by_side(old: &Path, new: &Path) -> Result<Vec<Section>, ReadError> {
    let (old, new) = rayon::join(|| RunTotals::read(old, Some("old")), || RunTotals::read(new, Some("new")));
    let runs = [old?, new?];
    let targets = columns::targets(&runs);
    let mut columns = columns::columns(&targets);
    columns.sort_by_key(|column| (&column.members[0].record.vendor, column.members[0].run.role == Some("new")));
    let sections = [
        matrix::suites(&columns),
        matrix::support(&columns),
        accuracy::accuracy(&columns),
        timings::timings(&columns),
        Some(targets::environment(&runs, &targets)),
    ];
    Ok(sections.into_iter().flatten().collect())
}
