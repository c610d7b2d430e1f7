// SPDX-License-Identifier: MIT OR Apache-2.0

//! SQLite's interface to the tables.

use std::{
    borrow::Cow,
    ffi::{c_int, CStr, CString},
    sync::{Arc, Mutex, PoisonError},
};

use rusqlite::{
    fallible_iterator::FallibleIterator,
    ffi,
    types::{Value, ValueRef},
    vtab::{
        Context, CreateVTab, Filters, IndexInfo, Module, VTab, VTabConnection, VTabCursor, VTabKind,
    },
    Connection, Error, Result,
};

use super::{
    data::{Column, Depth, Kind, Role, Sheet, Table},
    layout::Layout,
    plan::{Plan, Test},
    scan::{Scan, Wanted},
    tables::TABLES,
};

/// What the tables of one connection share.
#[derive(Clone, Default)]
pub struct Data {
    pub sheets: Arc<[Sheet]>,
    /// What the statements that were prepared so far need. It comes from the planner, since the
    /// authorizer is not told of the columns in a `USING` or a `NATURAL JOIN`.
    pub needed: Arc<Mutex<Depth>>,
}

/// Puts every table into an empty database.
pub fn create(connection: &Connection, data: &Data) -> Result<()> {
    const MODULE: Module<View> = Module::read_only_module();
    connection.create_module(c"stbread", &MODULE, Some(data.clone()))?;
    TABLES.iter().try_for_each(|Table { name, .. }| {
        connection.execute_batch(&format!("CREATE VIRTUAL TABLE {name} USING stbread"))
    })
}

fn fault(words: impl ToString) -> Error {
    Error::ModuleError(words.to_string())
}

#[repr(C)]
struct View {
    base: ffi::sqlite3_vtab,
    layout: Arc<Layout>,
    needed: Arc<Mutex<Depth>>,
}

// SAFETY: `View` is `repr(C)`, and its first field is an `sqlite3_vtab`.
unsafe impl VTab<'_> for View {
    type Aux = Data;
    type Cursor = Cursor;

    fn connect(
        _: &mut VTabConnection,
        data: Option<&Data>,
        _module: &[u8],
        _database: &[u8],
        name: &[u8],
        _arguments: &[&[u8]],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let table = TABLES.iter().find(|table| table.name.as_bytes() == name);
        let (table, data) = table.zip(data).ok_or_else(|| fault("no such table"))?;
        let declare = |column: &Column| {
            // Tables and manuals write a postcode in capitals.
            let order = if column.role == Role::Code {
                "NOCASE"
            } else {
                "BINARY"
            };
            format!("{} {} COLLATE {order}", column.name, column.kind.name())
        };
        let columns: Vec<_> = table.columns.iter().map(declare).collect();
        let schema = CString::new(format!("CREATE TABLE x({})", columns.join(", ")))?;
        let view = Self {
            base: ffi::sqlite3_vtab::default(),
            layout: Layout::new(table, data.sheets.clone()).into(),
            needed: data.needed.clone(),
        };
        Ok((schema.into(), view))
    }

    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let mut needed = self.needed.lock().unwrap_or_else(PoisonError::into_inner);
        *needed = self.layout.table.depth_of(info.col_used()).max(*needed);
        let plan = Plan::choose(info, &self.layout)?;
        info.set_idx_str(&serde_json::to_string(&plan).map_err(fault)?);
        Ok(true)
    }

    fn open(&mut self) -> Result<Cursor> {
        Ok(Cursor {
            base: ffi::sqlite3_vtab_cursor::default(),
            layout: self.layout.clone(),
            scan: Scan::default(),
        })
    }
}

impl CreateVTab<'_> for View {
    const KIND: VTabKind = VTabKind::Default;
}

#[repr(C)]
struct Cursor {
    base: ffi::sqlite3_vtab_cursor,
    layout: Arc<Layout>,
    scan: Scan,
}

// SAFETY: `Cursor` is `repr(C)`, and its first field is an `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for Cursor {
    fn filter(&mut self, _: c_int, plan: Option<&str>, values: &Filters) -> Result<()> {
        let plan: Plan = serde_json::from_str(plan.unwrap_or_default()).map_err(fault)?;
        let mut wanted: Vec<Wanted> = Vec::new();
        for (place, (&(column, test), value)) in plan.tests.iter().zip(values.iter()).enumerate() {
            let kind = self.layout.table.columns[column].kind;
            wanted.push(match (test, value) {
                (Test::IsAmong, _) => {
                    let list = values.in_values(place)?;
                    let list: Vec<_> = list.map(|it| Ok(of_kind(it, kind))).collect()?;
                    list.into_iter().collect()
                }
                (_, ValueRef::Null) => Some(Vec::new()),
                _ => of_kind(value, kind).map(|value| vec![value]),
            });
        }
        self.scan.start(&self.layout, plan, &wanted);
        Ok(())
    }

    fn next(&mut self) -> Result<()> {
        self.scan.advance(&self.layout);
        Ok(())
    }

    fn eof(&self) -> bool {
        self.scan.current.is_none()
    }

    fn column(&self, context: &mut Context, column: c_int) -> Result<()> {
        let cell = |number| self.layout.cell(number, column as usize);
        context.set_result(&self.scan.current.and_then(cell))
    }

    fn rowid(&self) -> Result<i64> {
        Ok(self.scan.current.unwrap_or(0) as i64)
    }
}

/// `None` if SQLite would convert `value` to compare it with a column of this kind.
fn of_kind(value: ValueRef, kind: Kind) -> Option<Value> {
    match (value, kind) {
        (ValueRef::Integer(number), Kind::Integer) => Some(Value::Integer(number)),
        (ValueRef::Text(_), Kind::Text) => Some(Value::Text(value.as_str().ok()?.into())),
        _ => None,
    }
}
