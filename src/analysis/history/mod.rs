//! Runs kept in one SQLite file, and what they say of a case from one version to the next.

mod add;
mod model;
mod prune;
mod series;
mod stack;

pub use add::Added;
pub use model::{Failure, KernelChange, Order, Query, Series, Step, TargetRun};
pub use prune::{Pruning, Retention, StoredRun};

use crate::record::ReadError;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// SQLite's `user_version`.
const SCHEMA_VERSION: i32 = 2;
const KERNEL_TABLES: &str = include_str!("kernels.sql");
/// SQLite's `application_id`: "GCTS".
const APPLICATION: i32 = 0x4743_5453;
/// What the column `clause` holds for the rare flips that fail a soak.
const CORRUPTION: &str = "corruption";
/// Writers take turns, and a fleet's may all arrive at once.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30 * 60);

#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error(transparent)]
    Run(#[from] ReadError),
    #[error("there is no history at {}; make one with `gemm-cts history add RUN`", .0.display())]
    Absent(PathBuf),
    #[error("{} is not a history of gemm-cts", .0.display())]
    Foreign(PathBuf),
    #[error(
        "{} has schema version {version}, and this gemm-cts knows only up to version {SCHEMA_VERSION}; use a newer gemm-cts",
        .path.display()
    )]
    Newer { path: PathBuf, version: i32 },
    #[error("that would remove every run of {}, so nothing is removed. To start again, delete the file", .0.display())]
    Emptied(PathBuf),
    #[error("cannot make {}: {source}", .path.display())]
    Folder { path: PathBuf, source: std::io::Error },
    #[error("the history {}: {source}", .path.display())]
    Database { path: PathBuf, source: rusqlite::Error },
}

impl HistoryError {
    /// Whether the file could not be made or written, as on a full or a read-only disk.
    pub fn is_unwritable(&self) -> bool {
        use rusqlite::ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, PermissionDenied, ReadOnly, SystemIoFailure};
        match self {
            Self::Folder { .. } => true,
            Self::Database { source, .. } => matches!(
                source.sqlite_error_code(),
                Some(CannotOpen | DatabaseBusy | DiskFull | PermissionDenied | ReadOnly | SystemIoFailure)
            ),
            _ => false,
        }
    }
}

pub struct History {
    connection: Connection,
    path: PathBuf,
}

impl History {
    /// Whether the file is SQLite's.
    pub fn is_database(path: &Path) -> bool {
        let mut start = [0; 16];
        std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == *b"SQLite format 3\0"
    }

    /// For reading and pruning.
    pub fn open(path: &Path) -> Result<Self, HistoryError> {
        if !path.exists() {
            return Err(HistoryError::Absent(path.into()));
        }
        // Only a connection that may write can undo what a killed writer left. SQLite settles for less if it must.
        let history = Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        match version(&history.connection, path)? {
            0 => return Err(HistoryError::Absent(path.into())),
            // Reading leaves the file as it is, so the tables that it lacks are only temporary.
            1 => history
                .connection
                .execute_batch(&KERNEL_TABLES.replace("CREATE", "CREATE TEMP"))
                .map_err(database_error(path))?,
            _ => {}
        }
        Ok(history)
    }

    /// For adding runs. It makes the file if there is none.
    pub fn create(path: &Path) -> Result<Self, HistoryError> {
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder).map_err(|source| HistoryError::Folder { path: folder.into(), source })?;
        }
        let mut history = Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        let transaction = history
            .connection
            .transaction_with_behavior(TransactionBehavior::Immediate)
            .map_err(database_error(path))?;
        let lacking = [include_str!("schema.sql"), KERNEL_TABLES][version(&transaction, path)? as usize..].concat();
        if !lacking.is_empty() {
            let marks = format!("PRAGMA application_id = {APPLICATION}; PRAGMA user_version = {SCHEMA_VERSION};");
            transaction.execute_batch(&(marks + &lacking)).map_err(database_error(path))?;
        }
        transaction.commit().map_err(database_error(path))?;
        Ok(history)
    }

    /// The journal stays SQLite's default, since WAL would need memory shared by all the writers' hosts.
    fn connect(path: &Path, flags: OpenFlags) -> Result<Self, HistoryError> {
        // With `./` before it, no name is taken for `:memory:` or a URI.
        let connection = Connection::open_with_flags(Path::new(".").join(path), flags).map_err(database_error(path))?;
        connection.busy_timeout(BUSY_TIMEOUT).map_err(database_error(path))?;
        // A history has no views or triggers, and those in someone else's file could run without end.
        for program in [DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER] {
            connection.set_db_config(program, false).map_err(database_error(path))?;
        }
        connection.execute_batch("PRAGMA cache_size = -65536").map_err(database_error(path))?;
        Ok(Self { connection, path: path.into() })
    }
}

/// The schema's version, or 0 for an empty database. Fails unless the file is a history of a known version.
fn version(connection: &Connection, path: &Path) -> Result<i32, HistoryError> {
    let marks = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    let marks: (i32, i32, i64) = connection.query_row(marks, [], |row| row.try_into()).map_err(database_error(path))?;
    match marks {
        (0, 0, 0) => Ok(0),
        (APPLICATION, version @ 1..=SCHEMA_VERSION, _) => Ok(version),
        (APPLICATION, version, _) if version > SCHEMA_VERSION => {
            Err(HistoryError::Newer { path: path.into(), version })
        }
        _ => Err(HistoryError::Foreign(path.into())),
    }
}

fn database_error(path: &Path) -> impl Fn(rusqlite::Error) -> HistoryError {
    move |source| match source.sqlite_error_code() {
        Some(rusqlite::ErrorCode::NotADatabase) => HistoryError::Foreign(path.into()),
        _ => HistoryError::Database { path: path.into(), source },
    }
}
