//! Removes old runs from a history, with all that only they used.

use super::stack::malformed;
use super::{History, HistoryError, database_error};
use jiff::Timestamp;
use rusqlite::{Connection, TransactionBehavior};
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

/// A run stays if either rule keeps it.
#[derive(Clone, Copy)]
pub struct Retention {
    /// It stays until each of its targets has this many later complete runs of the same points on the same host.
    pub newest: Option<u64>,
    pub since: Option<Timestamp>,
}

pub struct StoredRun {
    row: i64,
    pub started: Timestamp,
    pub path: String,
    pub points: u64,
    pub failing: u64,
    complete: bool,
}

pub struct Pruning {
    /// The oldest first.
    pub removed: Vec<StoredRun>,
    pub kept: u64,
}

impl History {
    /// What [`Self::prune`] would do.
    pub fn plan_pruning(&self, retention: Retention) -> Result<Pruning, HistoryError> {
        choose(&self.connection, retention, &self.path)
    }

    /// Removes all those runs or none.
    pub fn prune(&mut self, retention: Retention) -> Result<Pruning, HistoryError> {
        let database_error = database_error(&self.path);
        // No index leads from a target to its results, so checking the keys would scan them all for each target.
        self.connection.execute_batch("PRAGMA foreign_keys = OFF").map_err(&database_error)?;
        let transaction =
            self.connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(&database_error)?;
        let pruning = choose(&transaction, retention, &self.path)?;
        for run in &pruning.removed {
            transaction.execute("DELETE FROM runs WHERE id = ?", [run.row]).map_err(&database_error)?;
        }
        if !pruning.removed.is_empty() {
            transaction.execute_batch(REMOVE_UNUSED).map_err(&database_error)?;
        }
        transaction.commit().map_err(&database_error)?;
        Ok(pruning)
    }

    /// Gives the room that pruning freed back to the file system.
    pub fn shrink(&self) -> Result<(), HistoryError> {
        let free = self.connection.query_row("PRAGMA freelist_count", [], |row| row.get::<_, i64>(0));
        free.and_then(|pages| if pages > 0 { self.connection.execute_batch("VACUUM") } else { Ok(()) })
            .map_err(database_error(&self.path))
    }
}

const REMOVE_UNUSED: &str = "
    DELETE FROM targets WHERE run NOT IN (SELECT id FROM runs);
    DELETE FROM stacks WHERE id NOT IN (SELECT stack FROM targets);
    DELETE FROM results WHERE target NOT IN (SELECT id FROM targets);
    DELETE FROM points WHERE NOT EXISTS (SELECT 1 FROM results WHERE point = points.id);
    DELETE FROM launches WHERE target NOT IN (SELECT id FROM targets);
    DELETE FROM kernel_lists WHERE id NOT IN
        (SELECT kernels FROM launches UNION SELECT culprit FROM launches WHERE culprit IS NOT NULL);";

fn choose(connection: &Connection, retention: Retention, path: &std::path::Path) -> Result<Pruning, HistoryError> {
    let mut runs = stored_runs(connection).map_err(database_error(path))?;
    runs.sort_by_key(|run| Reverse((run.started, run.row)));
    let (mut later, mut pruning) = (HashMap::new(), Pruning { removed: Vec::new(), kept: 0 });
    let mut places = places(connection).map_err(database_error(path))?;
    for run in runs {
        let mut stays = retention.since.is_some_and(|since| run.started >= since);
        for (target, host, first_point) in places.remove(&run.row).unwrap_or_default() {
            // A run that was killed may lack its first point, so any later one counts for it.
            let keys = [first_point.filter(|_| run.complete), None].map(|point| (target.clone(), host.clone(), point));
            stays |= retention.newest.is_some_and(|newest| later.get(&keys[0]).copied().unwrap_or(0) < newest);
            // A series of killed runs must not push out the last whole one.
            for key in HashSet::from(keys) {
                *later.entry(key).or_insert(0) += u64::from(run.complete);
            }
        }
        if stays { pruning.kept += 1 } else { pruning.removed.push(run) }
    }
    pruning.removed.reverse();
    if pruning.kept == 0 && !pruning.removed.is_empty() { Err(HistoryError::Emptied(path.into())) } else { Ok(pruning) }
}

fn stored_runs(connection: &Connection) -> rusqlite::Result<Vec<StoredRun>> {
    let mut statement = connection.prepare(
        "SELECT id, started, path, points, (SELECT coalesce(sum(failing), 0) FROM targets WHERE run = runs.id), complete
         FROM runs",
    )?;
    let runs = statement.query_map([], |row| {
        Ok(StoredRun {
            row: row.get(0)?,
            started: row.get::<_, String>(1)?.parse().map_err(|error: jiff::Error| malformed(error.to_string()))?,
            path: row.get(2)?,
            points: row.get::<_, i64>(3)?.unsigned_abs(),
            failing: row.get::<_, i64>(4)?.unsigned_abs(),
            complete: row.get(5)?,
        })
    })?;
    runs.collect()
}

/// A target, its host, and the first of its points, which tells one suite or shard from another.
type Place = (String, String, Option<i64>);

/// By the run's row.
fn places(connection: &Connection) -> rusqlite::Result<HashMap<i64, HashSet<Place>>> {
    let mut statement = connection.prepare(
        "SELECT run, stacks.target, host, first FROM targets JOIN stacks ON stacks.id = stack
         LEFT JOIN (SELECT target AS own, min(point) AS first FROM results GROUP BY target) ON own = targets.id",
    )?;
    let mut places = HashMap::<_, HashSet<_>>::new();
    for row in statement.query_map([], |row| row.try_into())? {
        let (run, target, host, first) = row?;
        places.entry(run).or_default().insert((target, host, first));
    }
    Ok(places)
}
