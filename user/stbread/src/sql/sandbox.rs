// SPDX-License-Identifier: MIT OR Apache-2.0

//! Runs one statement on a connection of its own, which can only read the tables.

use std::sync::{mpsc::SyncSender, Weak};

use rusqlite::{
    config::DbConfig,
    ffi,
    hooks::{AuthAction, AuthContext, Authorization},
    limits::Limit,
    params_from_iter,
    types::{Value, ValueRef},
    Connection,
};

use super::{data::Depth, error::Error, vtab};

/// Rows are passed on in batches of about so many bytes.
const BATCH: usize = 256 << 10;

/// After this many steps, SQLite checks whether the caller still waits.
const STEPS: i32 = 4096;

/// The pragmas that only describe a table.
const PRAGMAS: [&str; 3] = ["table_info", "table_xinfo", "table_list"];

/// The functions that load or point to code.
const FUNCTIONS: [&str; 2] = ["load_extension", "fts3_tokenizer"];

#[derive(Default)]
pub struct Batch {
    /// Set in the first.
    pub columns: Option<Vec<String>>,
    pub rows: Vec<Vec<Value>>,
    pub is_last: bool,
}

#[derive(Default)]
pub struct Query {
    pub data: vtab::Data,
    pub sql: String,
    pub parameters: Vec<Value>,
    pub memory: usize,
    /// The query stops once this is gone.
    pub caller: Weak<()>,
}

impl Query {
    /// What the statement reads, which is known before any row is.
    pub fn depth(&self) -> Result<Depth, Error> {
        let prepared = self
            .connect()
            .and_then(|it| it.prepare(&self.sql).map(drop));
        prepared.map_err(|error| Error::of(error, self.memory))?;
        Ok(self.data.needed.lock().map_or(Depth::Events, |it| *it))
    }

    /// Sends every batch but the last, which it returns.
    pub fn run(&self, sender: &SyncSender<Result<Batch, Error>>) -> Result<Batch, Error> {
        let fault = |error| Error::of(error, self.memory);
        let connection = self.connect().map_err(fault)?;
        let mut statement = connection.prepare(&self.sql).map_err(fault)?;
        if !statement.readonly() {
            return Err(Error::Forbidden);
        } else if statement.column_count() == 0 {
            return Err(Error::Sql("there is no SELECT to run".into()));
        }
        let columns = Vec::from_iter(statement.column_names().into_iter().map(String::from));
        let (width, mut bytes) = (columns.len(), 0);
        let mut batch = Batch {
            columns: Some(columns),
            ..Batch::default()
        };
        let mut rows = statement
            .query(params_from_iter(&self.parameters))
            .map_err(fault)?;
        while let Some(row) = rows.next().map_err(fault)? {
            let row = (0..width).map(|column| row.get_ref(column).map(owned));
            let row: Vec<_> = row.collect::<Result<_, _>>().map_err(fault)?;
            bytes += size(&row);
            batch.rows.push(row);
            if bytes >= BATCH {
                bytes = 0;
                if sender.send(Ok(std::mem::take(&mut batch))).is_err() {
                    break;
                }
            }
        }
        batch.is_last = true;
        Ok(batch)
    }

    fn connect(&self) -> rusqlite::Result<Connection> {
        limit_heap(self.memory);
        let connection = Connection::open_in_memory()?;
        vtab::create(&connection, &self.data)?;
        // What does not fit in memory must fail, and not spill into a file.
        connection.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA query_only = ON")?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
        // Else a misspelt "column" would be taken for text.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        // A value is copied a few times on its way out.
        let longest = (self.memory / 8).try_into().unwrap_or(i32::MAX);
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, longest)?;
        connection.authorizer(Some(authorize))?;
        let caller = self.caller.clone();
        connection.progress_handler(STEPS, Some(move || caller.strong_count() == 0))?;
        Ok(connection)
    }
}

fn limit_heap(bytes: usize) {
    // SAFETY: The function takes a plain number, and guards SQLite's state with a lock of its own.
    unsafe { ffi::sqlite3_hard_heap_limit64(bytes.try_into().unwrap_or(i64::MAX)) };
}

fn authorize(context: AuthContext) -> Authorization {
    let is_among =
        |names: &[&str], name: &str| names.iter().any(|it| it.eq_ignore_ascii_case(name));
    let is_allowed = match context.action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Recursive => true,
        AuthAction::Function { function_name } => !is_among(&FUNCTIONS, function_name),
        AuthAction::Pragma { pragma_name, .. } => is_among(&PRAGMAS, pragma_name),
        _ => false,
    };
    if is_allowed {
        Authorization::Allow
    } else {
        Authorization::Deny
    }
}

/// SQL can make text that is not UTF-8.
fn owned(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Real(number) => Value::Real(number),
        ValueRef::Text(bytes) => Value::Text(String::from_utf8_lossy(bytes).into_owned()),
        ValueRef::Blob(bytes) => Value::Blob(bytes.to_vec()),
    }
}

/// The bytes that a row takes.
pub fn size(row: &[Value]) -> usize {
    let held = row.iter().map(|value| match value {
        Value::Text(text) => text.len(),
        Value::Blob(bytes) => bytes.len(),
        _ => 0,
    });
    size_of::<Vec<Value>>() + size_of_val(row) + held.sum::<usize>()
}
