// SPDX-License-Identifier: MIT OR Apache-2.0

//! Reads the tables of amd-s2idle's SQLite database.

use rusqlite::{config::DbConfig, limits::Limit, Connection, Row, MAIN_DB};
use stb::{
    s2idle_database::{Battery, Database, Rows, Test},
    Error,
};

const TABLES: [&str; 5] = ["prereq_data", "debug", "cycle_data", "cycle", "battery"];

/// The report that the library makes of the database in `bytes`.
pub fn report(bytes: &[u8], warnings: &mut Vec<String>) -> Result<String, Error> {
    match read(bytes) {
        Ok(Some(database)) => Ok(database.report(warnings)),
        Ok(None) => Err(Error::Foreign(
            "an SQLite database that is not amd-s2idle's",
        )),
        Err(error) => Err(Error::Io(format!(
            "this SQLite database cannot be read: {error}"
        ))),
    }
}

/// `None` if a table is missing. A view or a computed column could take any time, so none is read.
fn read(bytes: &[u8]) -> rusqlite::Result<Option<Database>> {
    let mut db = Connection::open_in_memory()?;
    db.deserialize_read_exact(MAIN_DB, bytes, bytes.len(), true)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    let max_len = bytes.len().try_into().unwrap_or(i32::MAX);
    db.set_limit(Limit::SQLITE_LIMIT_LENGTH, max_len)?;
    let is_plain = "SELECT count(*) FROM pragma_table_list(?1) WHERE type = 'table'
                    AND NOT EXISTS (SELECT 1 FROM pragma_table_xinfo(?1) WHERE hidden != 0)";
    for table in TABLES {
        if !db.query_row(is_plain, [table], |row| row.get::<_, bool>(0))? {
            return Ok(None);
        }
    }
    let marked = |row: &Row| format!("{} {}", text(row, "symbol"), text(row, "message"));
    let test = |row: &Row| Test {
        end: number(row, "t1").unwrap_or(0.0) as i64,
        hardware_s: number(row, "hw").unwrap_or(0.0),
        kernel_s: number(row, "kernel").unwrap_or(0.0),
        requested_s: number(row, "requested").unwrap_or(0.0),
        pins: text(row, "gpio"),
        interrupts: text(row, "wake_irq"),
    };
    let battery = |row: &Row| {
        Some(Battery {
            before: number(row, "b0")?,
            after: number(row, "b1")?,
            full: number(row, "full")?,
            unit: text(row, "unit"),
        })
    };
    Ok(Some(Database {
        checks: select(&db, "symbol, message FROM prereq_data", marked)?,
        debug: select(&db, "message FROM debug", |row| text(row, "message"))?,
        remarks: select(&db, "symbol, message FROM cycle_data", marked)?,
        tests: select(
            &db,
            "t1, hw, kernel, requested, gpio, wake_irq FROM cycle",
            test,
        )?,
        batteries: select(&db, "b0, b1, full, unit FROM battery", battery)?,
    }))
}

fn select<T>(db: &Connection, what: &str, read: fn(&Row) -> T) -> rusqlite::Result<Rows<T>> {
    let mut statement = db.prepare(&format!("SELECT t0, {what} ORDER BY rowid"))?;
    let (mut rows, mut found) = (statement.query([])?, Rows::new());
    while let Some(row) = rows.next()? {
        found.entry(row.get(0)?).or_default().push(read(row));
    }
    Ok(found)
}

/// Empty if the column holds no text.
fn text(row: &Row, column: &str) -> String {
    let bytes = row.get_ref(column).ok().and_then(|it| it.as_bytes().ok());
    String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned()
}

fn number(row: &Row, column: &str) -> Option<f64> {
    row.get(column).ok()
}
