//! Stacks as a history stores them, and their order by version.

use super::{History, HistoryError, Order, Query, TargetRun, database_error};
use crate::record::{Host, TargetRecord};
use crate::secret::Secrets;
use jiff::Timestamp;
use rusqlite::{Connection, Row, params, types::Type};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Its fields make the identity of a row, so they must stay as they are.
#[derive(Clone, Debug)]
pub struct StoredStack {
    pub target: String,
    pub version: Option<String>,
    pub driver: Option<String>,
    runtime: Option<String>,
    kernel: Option<String>,
    processor: Option<String>,
    variables: BTreeMap<String, String>,
    files: String,
    /// Those that a stored history holds among the variables, and perhaps in its reasons.
    pub secrets: Secrets,
}

pub fn digest(parts: &impl serde::Serialize) -> String {
    blake3::hash(&serde_json::to_vec(parts).expect("plain data serialises")).to_hex()[..32].into()
}

impl StoredStack {
    pub fn of(target: &TargetRecord, host: &Host) -> Self {
        let (stack, device) = (target.stack(), target.device.as_ref());
        let own: BTreeSet<_> = stack.files().into_iter().map(|(_, hash)| hash).collect();
        let files =
            target.files.iter().filter(|file| own.contains(&file.blake3.as_deref()) && !stack.is_driver_file(file));
        Self {
            target: stack.name(),
            version: target.version.clone(),
            driver: device.map(|device| device.driver.clone()),
            runtime: device.map(|device| device.runtime.clone()),
            kernel: target.kernel.clone(),
            processor: device.is_none().then(|| host.cpu.clone()),
            variables: stack.variables().map(|(name, value)| (name.clone(), value.clone())).collect(),
            files: digest(&files.map(|file| &file.blake3).collect::<BTreeSet<_>>()),
            secrets: Secrets::default(),
        }
    }

    /// Whether a pass here shows that a failure there is fixed. Another setting or processor only avoids it.
    pub fn can_show_fix_of(&self, earlier: &Self) -> bool {
        let [own, other] = [self, earlier].map(|stack| (&stack.version, &stack.driver, &stack.runtime, &stack.files));
        own != other && self.processor == earlier.processor
    }

    /// Its row, which is made if there is none.
    pub fn store(&self, connection: &Connection) -> rusqlite::Result<i64> {
        let Self { target, version, driver, runtime, kernel, processor, variables, files, .. } = self;
        let variables = serde_json::to_string(variables).expect("plain data serialises");
        let identity = digest(&(target, version, driver, runtime, kernel, processor, &variables, files));
        connection.execute(
            "INSERT INTO stacks (identity, target, version, driver, runtime, kernel, processor, variables, files)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            params![identity, target, version, driver, runtime, kernel, processor, variables, files],
        )?;
        connection.query_row("SELECT id FROM stacks WHERE identity = ?", [identity], |row| row.get(0))
    }

    fn load(row: &Row) -> rusqlite::Result<Self> {
        let mut variables: BTreeMap<String, String> =
            serde_json::from_str(&row.get::<_, String>("variables")?).map_err(malformed)?;
        let mut secrets = Secrets::default();
        secrets.hide_variables(&mut variables);
        Ok(Self {
            target: row.get("target")?,
            version: row.get("version")?,
            driver: row.get("driver")?,
            runtime: row.get("runtime")?,
            kernel: row.get::<_, Option<String>>("kernel")?.map(|kernel| secrets.hide(&kernel)),
            processor: row.get("processor")?,
            variables,
            files: row.get("files")?,
            secrets,
        })
    }

    /// The versions, and whatever else differs among the stacks that have the same.
    fn label_parts(&self, all: &[&Self]) -> Vec<String> {
        let peers: Vec<_> = (all.iter())
            .filter(|other| {
                (&other.target, &other.version, &other.driver) == (&self.target, &self.version, &self.driver)
            })
            .collect();
        let mut words = vec![self.version.clone().unwrap_or_else(|| "unknown version".into())];
        words.extend(self.driver.iter().map(|driver| format!("driver {driver}")));
        let details = |stack: &Self| {
            let kernel = stack.kernel.iter().map(|kernel| format!("kernel {kernel}"));
            let variables = stack.variables.iter().map(|(name, value)| format!("{name}={value}"));
            stack.runtime.iter().chain(&stack.processor).cloned().chain(kernel).chain(variables).collect::<Vec<_>>()
        };
        let (own, others) = (details(self), peers.iter().map(|peer| details(peer)).collect::<Vec<_>>());
        words.extend(own.iter().filter(|word| others.iter().any(|other| !other.contains(word))).cloned());
        if others.iter().filter(|other| **other == own).count() > 1 {
            words.push(format!("build {}", self.files.chars().take(8).collect::<String>()));
        }
        words
    }
}

pub fn malformed(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, Type::Text, error.into())
}

/// Numbers compare as numbers, and `1.0-rc1` comes before `1.0`, which comes before `1.0.1`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum VersionPiece {
    Early(String),
    End,
    Word(String),
    Number(u128),
}

fn pieces(version: Option<&str>) -> Vec<VersionPiece> {
    let characters: Vec<char> = version.unwrap_or_default().to_lowercase().chars().collect();
    let runs =
        characters.chunk_by(|a, b| (a.is_ascii_digit(), a.is_alphabetic()) == (b.is_ascii_digit(), b.is_alphabetic()));
    let piece = |text: String| match text.parse() {
        Ok(number) => VersionPiece::Number(number),
        Err(_) if ["alpha", "beta", "pre", "rc"].contains(&text.as_str()) => VersionPiece::Early(text),
        Err(_) => VersionPiece::Word(text),
    };
    runs.filter(|run| run[0].is_alphanumeric()).map(String::from_iter).map(piece).chain([VersionPiece::End]).collect()
}

/// Every stack in order, and every target of every run.
pub struct StackIndex {
    /// Each with the parts of its label.
    pub stacks: Vec<(StoredStack, Vec<String>)>,
    /// By row: the place of its stack.
    pub targets: HashMap<i64, usize>,
    entries: Vec<TargetRun>,
}

impl StackIndex {
    pub fn load(connection: &Connection, order: Order) -> rusqlite::Result<Self> {
        let mut statement = connection.prepare(
            "SELECT stacks.*, targets.id AS own, host, targets.points, failing, path, started, complete
             FROM targets JOIN stacks ON stacks.id = stack JOIN runs ON runs.id = run",
        )?;
        let read = |row: &Row| {
            let entry = TargetRun {
                target: row.get("target")?,
                label: String::new(),
                started: row
                    .get::<_, String>("started")?
                    .parse::<Timestamp>()
                    .map_err(|error| malformed(error.to_string()))?,
                host: row.get("host")?,
                path: row.get("path")?,
                complete: row.get("complete")?,
                points: row.get::<_, i64>("points")?.unsigned_abs(),
                failing: row.get::<_, i64>("failing")?.unsigned_abs(),
            };
            Ok((row.get::<_, String>("identity")?, StoredStack::load(row)?, row.get::<_, i64>("own")?, entry))
        };
        let mut rows = statement.query_map([], read)?.collect::<Result<Vec<_>, _>>()?;
        rows.sort_by_cached_key(|(identity, stack, _, entry)| {
            let mut versions =
                [&stack.version, &stack.driver, &stack.runtime].map(|version| pieces(version.as_deref()));
            if order == Order::Driver {
                versions.swap(0, 1);
            }
            (stack.target.clone(), versions, entry.started, identity.clone(), entry.host.clone())
        });
        // So stacks of equal versions stand in the order in which they were first run.
        let (mut places, mut stacks, mut targets) = (HashMap::new(), Vec::new(), HashMap::new());
        for (identity, stack, row, _) in &rows {
            let place = places.entry(identity).or_insert_with(|| {
                stacks.push(stack);
                stacks.len() - 1
            });
            targets.insert(*row, *place);
        }
        let stacks: Vec<_> = stacks.iter().map(|&stack| (stack.clone(), stack.label_parts(&stacks))).collect();
        rows.sort_by_key(|(.., row, _)| targets[row]);
        let entries =
            rows.into_iter().map(|(.., row, entry)| TargetRun { label: stacks[targets[&row]].1.join(", "), ..entry });
        Ok(Self { entries: entries.collect(), stacks, targets })
    }
}

impl History {
    /// By target, and in the order of the stacks. The query's filter is not heeded.
    pub fn entries(&self, query: &Query) -> Result<Vec<TargetRun>, HistoryError> {
        let mut entries = StackIndex::load(&self.connection, query.order).map_err(database_error(&self.path))?.entries;
        entries.retain(|entry| entry.target.contains(&query.target));
        Ok(entries)
    }
}

#[cfg(test)]
mod tests {
    use super::pieces;

    #[test]
    fn versions_are_in_the_order_of_their_release() {
        let versions =
            ["0.3.9", "0.3.21", "0.3.21.dev", "0.3.21.1", "0.9.0", "2.0-beta2", "2.0-rc1", "2.0", "2.0.1", "10"];
        assert!(versions.is_sorted_by(|earlier, later| pieces(Some(earlier)) < pieces(Some(later))));
        assert!(pieces(Some("580.95.05")) < pieces(Some("580.178.04")));
    }
}
