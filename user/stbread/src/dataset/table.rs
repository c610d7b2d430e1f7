// SPDX-License-Identifier: MIT OR Apache-2.0

//! One table as one Parquet file.

use std::{collections::HashMap, fs::File, path::Path, sync::Arc};

use anyhow::{ensure, Context, Result};
use parquet::{
    basic::{Compression, LogicalType, Repetition, Type as Physical, ZstdLevel},
    data_type::{ByteArrayType, DataType, DoubleType, Int64Type},
    file::{
        metadata::KeyValue,
        properties::WriterProperties,
        reader::{FileReader, SerializedFileReader},
        writer::{SerializedColumnWriter, SerializedFileWriter},
    },
    record::Field,
    schema::types::Type,
};
use rusqlite::types::Value;

use crate::sql::{Column, Kind, Sheet, Table};

/// Raised when a column changes its meaning or goes away, or an id is made in another way.
const VERSION: u32 = 1;
const VERSION_KEY: &str = "stbread.schema";
const REDACTED_KEY: &str = "stbread.redacted";

/// So many rows are held at a time, and make one row group.
const MAX_ROWS: usize = 1 << 18;

/// A row that has been read back, without its NULLs.
pub type StoredRow = HashMap<String, Value>;

pub struct Writer {
    table: &'static Table,
    file: SerializedFileWriter<File>,
}

impl Writer {
    pub fn new(table: &'static Table, file: File, is_redacted: bool) -> Result<Self> {
        let mut fields = Vec::new();
        for column in table.columns {
            let (physical, logical) = match column.kind {
                Kind::Integer => (Physical::INT64, None),
                Kind::Real => (Physical::DOUBLE, None),
                Kind::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            };
            let field = Type::primitive_type_builder(column.name, physical);
            let field = field
                .with_logical_type(logical)
                .with_repetition(Repetition::OPTIONAL);
            fields.push(Arc::new(field.build()?));
        }
        let schema = Type::group_type_builder(table.name)
            .with_fields(fields)
            .build()?;
        let about = [
            (VERSION_KEY, VERSION.to_string()),
            (REDACTED_KEY, is_redacted.to_string()),
        ];
        let about = about.map(|(key, value)| KeyValue::new(key.into(), value));
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_key_value_metadata(Some(about.into()))
            .build();
        let file = SerializedFileWriter::new(file, schema.into(), properties.into())?;
        Ok(Self { table, file })
    }

    pub fn write(&mut self, sheets: &[Sheet]) -> Result<()> {
        let table = self.table;
        let rows = sheets.iter().flat_map(|it| table.rows(it));
        self.write_rows(rows, |&row, column| (column.cell)(row))
    }

    pub fn write_rows<R>(
        &mut self,
        rows: impl IntoIterator<Item = R>,
        cell: impl Fn(&R, &Column) -> Option<Value>,
    ) -> Result<()> {
        let mut rows = rows.into_iter().peekable();
        while rows.peek().is_some() {
            let rows = Vec::from_iter(rows.by_ref().take(MAX_ROWS));
            let mut group = self.file.next_row_group()?;
            for column in self.table.columns {
                let out = group.next_column()?.context("the schema lacks a column")?;
                let cells = rows.iter().map(|row| cell(row, column));
                match column.kind {
                    Kind::Integer => write_column::<Int64Type>(out, cells, |cell| match cell {
                        Value::Integer(number) => Some(number),
                        _ => None,
                    }),
                    Kind::Real => write_column::<DoubleType>(out, cells, |cell| match cell {
                        Value::Real(number) => Some(number),
                        _ => None,
                    }),
                    Kind::Text => write_column::<ByteArrayType>(out, cells, |cell| match cell {
                        Value::Text(text) => Some(text.into_bytes().into()),
                        _ => None,
                    }),
                }?;
            }
            group.close()?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.file.close()?;
        Ok(())
    }
}

fn write_column<T: DataType>(
    mut out: SerializedColumnWriter,
    cells: impl Iterator<Item = Option<Value>>,
    convert: fn(Value) -> Option<T::T>,
) -> Result<()> {
    const BATCH: usize = 4096;
    let mut cells = cells.map(|it| it.and_then(convert)).peekable();
    while cells.peek().is_some() {
        let batch = Vec::from_iter(cells.by_ref().take(BATCH));
        let is_known = Vec::from_iter(batch.iter().map(|it| i16::from(it.is_some())));
        let values = Vec::from_iter(batch.into_iter().flatten());
        out.typed::<T>()
            .write_batch(&values, Some(&is_known), None)?;
    }
    Ok(out.close()?)
}

/// Reads some `columns` from a file of an earlier export.
///
/// Fails if the file has another schema or is redacted differently, so that the two are not mixed.
pub fn read(path: &Path, columns: &[&str], is_redacted: bool) -> Result<Vec<StoredRow>> {
    let reader = SerializedFileReader::new(File::open(path)?)?;
    let about = reader.metadata().file_metadata();
    let value = |key: &str| {
        let mut pairs = about.key_value_metadata()?.iter();
        pairs.find(|it| it.key == key)?.value.as_deref()
    };
    let version = value(VERSION_KEY).context("stbread did not write this; use another folder")?;
    ensure!(
        version == VERSION.to_string(),
        "this has schema version {version}; use another folder"
    );
    ensure!(
        value(REDACTED_KEY) == Some(&is_redacted.to_string()),
        "this was written {} --no-redact; do the same, or use another folder",
        if is_redacted { "with" } else { "without" }
    );
    let is_own = path
        .parent()
        .is_some_and(|it| it.ends_with(about.schema().name()));
    ensure!(is_own, "this is another table's file");
    let fields = about.schema().get_fields().iter();
    let wanted = Vec::from_iter(fields.filter(|it| columns.contains(&it.name())).cloned());
    let projection = Type::group_type_builder(about.schema().name()).with_fields(wanted);
    let cell = |(column, field)| match field {
        Field::Long(number) => Some((column, Value::Integer(number))),
        Field::Double(number) => Some((column, Value::Real(number))),
        Field::Str(text) => Some((column, Value::Text(text))),
        _ => None,
    };
    let rows = reader.get_row_iter(Some(projection.build()?))?;
    rows.map(|row| Ok(row?.into_columns().into_iter().filter_map(cell).collect()))
        .collect()
}

/// Empty unless the cell holds text.
pub fn text<'a>(row: &'a StoredRow, column: &str) -> &'a str {
    match row.get(column) {
        Some(Value::Text(text)) => text,
        _ => "",
    }
}
