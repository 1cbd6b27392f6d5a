//! Adds a run to a history: all of it or none, and nothing twice.

use super::stack::{StoredStack, digest};
use super::{CORRUPTION, History, HistoryError, database_error};
use crate::analysis::clauses::Clauses;
use crate::gemm::Named;
use crate::record::{CallRecord, Counts, Line, PointRecord, Summary, Verdict, read_run};
use rusqlite::{Connection, OptionalExtension, Statement, TransactionBehavior, params};
use std::collections::HashMap;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

pub struct Added {
    pub points: u64,
    /// Those that the history did not hold.
    pub new: u64,
    pub complete: bool,
}

impl History {
    /// `summary` is the run's, read beforehand so that no one waits for a run that proves unreadable.
    pub fn add(&mut self, run: &Path, summary: &Summary) -> Result<Added, HistoryError> {
        let database_error = database_error(&self.path);
        let transaction =
            self.connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(&database_error)?;
        let (points, complete) = (summary.counts(None).total(), summary.is_complete());
        let row = store_run(&transaction, run, summary, points as i64, complete).map_err(&database_error)?;
        let mut writer = Writer::new(&transaction, row, summary).map_err(&database_error)?;
        let mut written = Ok(());
        read_run(run, |line| match line {
            Line::Point(point) if written.is_ok() => written = writer.add(&point),
            _ => {}
        })?;
        let new = written.and_then(|()| writer.finish(&transaction)).map_err(&database_error)?;
        transaction.commit().map_err(&database_error)?;
        Ok(Added { points, new, complete })
    }
}

/// A run that has grown since it was added keeps its row. An earlier copy of it takes nothing away.
fn store_run(
    connection: &Connection,
    run: &Path,
    summary: &Summary,
    points: i64,
    complete: bool,
) -> rusqlite::Result<i64> {
    let header = &summary.header;
    let identity = if header.merged.is_empty() {
        digest(&(header.started, &header.host.name, &header.plan))
    } else {
        // It has the start of its first run, and merging again with one more node numbers the targets anew.
        let targets: Vec<_> = (summary.targets.iter())
            .map(|target| (&target.name, summary.card(&target.name), stored_counts(summary.counts(Some(&target.name)))))
            .collect();
        digest(&(header.started, &header.plan, targets, &summary.ending))
    };
    let path = run.canonicalize().unwrap_or_else(|_| run.into());
    connection.execute(
        "INSERT INTO runs (identity, path, started, points, complete) VALUES (?, ?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET path = excluded.path, points = excluded.points, complete = excluded.complete
         WHERE (excluded.points, excluded.complete) > (points, complete)",
        params![identity, path.to_string_lossy(), header.started.to_string(), points, complete],
    )?;
    connection.query_row("SELECT id FROM runs WHERE identity = ?", [identity], |row| row.get(0))
}

/// Histories know a merged run by this text, so it must stay as it is.
fn stored_counts(counts: Counts) -> String {
    use Verdict::{Fail, Fixed, Known, Pass, Skip, Warn};
    let shown =
        [Pass, Warn, Fail, Skip, Known, Fixed].into_iter().filter(|&verdict| counts[verdict] > 0 || verdict == Pass);
    shown.map(|verdict| format!("{} {verdict}", counts[verdict])).collect::<Vec<_>>().join(", ")
}

struct Target {
    row: i64,
    points: i64,
    failing: i64,
}

struct Writer<'a> {
    find_point: Statement<'a>,
    add_point: Statement<'a>,
    add_result: Statement<'a>,
    add_kernel_list: Statement<'a>,
    add_launch: Statement<'a>,
    /// By name, each with the counts of what is new.
    targets: HashMap<&'a str, Target>,
    suites: HashMap<&'a str, &'a str>,
    data: i64,
    strict: bool,
}

impl<'a> Writer<'a> {
    fn new(connection: &'a Connection, run: i64, summary: &'a Summary) -> rusqlite::Result<Self> {
        let (header, mut targets) = (&summary.header, HashMap::new());
        for target in &summary.targets {
            let host = summary.host_of(target);
            let stack = StoredStack::of(target, host).store(connection)?;
            connection.execute(
                "INSERT INTO targets (run, name, stack, host) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                params![run, target.name, stack, host.name],
            )?;
            let find = "SELECT id FROM targets WHERE (run, name, stack) = (?, ?, ?)";
            let row = connection.query_row(find, params![run, target.name, stack], |row| row.get(0))?;
            targets.insert(target.name.as_str(), Target { row, points: 0, failing: 0 });
        }
        Ok(Self {
            find_point: connection.prepare("SELECT id FROM points WHERE name = ?")?,
            add_point: connection.prepare("INSERT INTO points (name, case_name) VALUES (?, ?)")?,
            add_result: connection.prepare(
                "INSERT INTO results
                 (point, target, skipped, clause, reason, problem, data, digest, error, bound_used, micros)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            )?,
            add_kernel_list: connection
                .prepare("INSERT INTO kernel_lists (names) VALUES (?) ON CONFLICT DO NOTHING")?,
            add_launch: connection.prepare(
                "INSERT INTO launches (point, target, kernels, culprit) VALUES (?, ?,
                 (SELECT id FROM kernel_lists WHERE names = ?), (SELECT id FROM kernel_lists WHERE names = ?))",
            )?,
            targets,
            suites: header.suites.iter().map(|suite| (suite.name.as_str(), suite.digest.as_str())).collect(),
            data: xxh3_64(format!("{} {}", header.seed, header.generator_version).as_bytes()) as i32 as i64,
            strict: header.strict,
        })
    }

    fn add(&mut self, point: &PointRecord) -> rusqlite::Result<()> {
        let Some(target) = self.targets.get_mut(&*point.target) else { return Ok(()) };
        let row: i64 = match self.find_point.query_row([&point.id], |row| row.get(0)).optional()? {
            Some(row) => row,
            None => self.add_point.insert([point.id.as_str(), &point.case])?,
        };
        let clauses = Clauses::broken_by(point, self.strict);
        let case = point.definition.as_deref().or(self.suites.get(point.parts().suite()).copied()).unwrap_or_default();
        let problem = xxh3_64(case.as_bytes()) ^ point.call.as_ref().map_or(0, CallRecord::digest);
        let added = self.add_result.execute(params![
            row,
            target.row,
            point.verdict == Verdict::Skip,
            if clauses.is_corruption() { Some(CORRUPTION) } else { clauses.worst().map(Named::name) },
            point.reason.as_ref().filter(|_| clauses.any()),
            problem as i64,
            self.data ^ i64::from(point.digest_version.unwrap_or(0)),
            point.digest,
            point.error,
            point.bound_used,
            point.timing.map(|timing| timing.median).filter(|median| *median > 0.0),
        ])? as i64;
        if let Some(kernels) = point.kernel_list().filter(|_| added > 0) {
            let culprit = point.culprit_kernel_list();
            for names in culprit.iter().chain([&kernels]) {
                self.add_kernel_list.execute([names])?;
            }
            self.add_launch.execute(params![row, target.row, kernels, culprit])?;
        }
        target.points += added;
        target.failing += added * i64::from(clauses.musts().any());
        Ok(())
    }

    /// Gives the count of new results.
    fn finish(self, connection: &Connection) -> rusqlite::Result<u64> {
        for Target { row, points, failing } in self.targets.values().filter(|target| target.points > 0) {
            let update = "UPDATE targets SET points = points + ?, failing = failing + ? WHERE id = ?";
            connection.execute(update, [points, failing, row])?;
        }
        Ok(self.targets.values().map(|target| target.points.unsigned_abs()).sum())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counts_in_a_merged_runs_identity_keep_their_wording() {
        let mut counts = Counts::default();
        [Verdict::Skip, Verdict::Fail, Verdict::Skip].into_iter().for_each(|verdict| counts.add(verdict));
        assert_eq!(stored_counts(counts), "0 pass, 1 fail, 2 skip");
    }
}
