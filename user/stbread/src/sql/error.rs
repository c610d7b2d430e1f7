// SPDX-License-Identifier: MIT OR Apache-2.0

//! Why a query gave no result, in words for whoever wrote it.

use std::{io, time::Duration};

use rusqlite::ErrorCode;

use crate::render::units;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("SQL is read-only here and can touch no file: use SELECT")]
    Forbidden,
    #[error("the query ran past its time limit of {0:?}")]
    Time(Duration),
    #[error("the query ran past its memory limit of {:.1} MiB", *.0 as f64 / f64::from(1 << 20))]
    Memory(usize),
    /// It names a table or a column that is not there.
    #[error("SQL: {0}")]
    Unknown(String),
    #[error("SQL: {0}")]
    Sql(String),
    // Not `#[from]`: as a source, the cause would be printed twice.
    #[error("cannot write the result: {0}")]
    Output(io::Error),
}

impl Error {
    /// `memory` is the limit that was in force.
    pub(super) fn of(error: rusqlite::Error, memory: usize) -> Self {
        use rusqlite::Error::*;
        let (code, words) = match error {
            SqlInputError { error, msg, .. } => (Some(error.code), msg),
            SqliteFailure(error, words) => (Some(error.code), words.unwrap_or(error.to_string())),
            MultipleStatement => (None, "only one statement can be run at a time".into()),
            InvalidParameterCount(given, wanted) => {
                let wanted = units::count(wanted, "parameter", "parameters");
                return Self::Sql(format!("the query has {wanted}, and {given} were given"));
            }
            other => (None, other.to_string()),
        };
        let is_unknown = words.starts_with("no such table") || words.starts_with("no such column");
        match code {
            Some(ErrorCode::AuthorizationForStatementDenied | ErrorCode::ReadOnly) => {
                Self::Forbidden
            }
            Some(ErrorCode::OutOfMemory | ErrorCode::TooBig) => Self::Memory(memory),
            _ if words.contains("not authorized") || words.ends_with("may not be modified") => {
                Self::Forbidden
            }
            _ if is_unknown => Self::Unknown(words),
            _ => Self::Sql(words),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}
