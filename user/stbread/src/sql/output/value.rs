// SPDX-License-Identifier: MIT OR Apache-2.0

//! How a value of SQL is written.

use std::borrow::Cow;

use rusqlite::types::Value;

/// A value in characters, which may still be controls; `None` for NULL. A blob is as SQL writes it.
pub(super) fn spell(value: &Value) -> Option<Cow<'_, str>> {
    Some(match value {
        Value::Null => return None,
        Value::Integer(number) => number.to_string().into(),
        // The shortest form that reads back the same, with a point or an exponent.
        Value::Real(number) => format!("{number:?}").into(),
        Value::Text(text) => text.into(),
        Value::Blob(bytes) => format!("x'{}'", hex::encode(bytes)).into(),
    })
}

pub(super) fn is_number(value: &Value) -> bool {
    match value {
        Value::Integer(_) => true,
        Value::Real(number) => number.is_finite(),
        _ => false,
    }
}
