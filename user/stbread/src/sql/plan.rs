// SPDX-License-Identifier: MIT OR Apache-2.0

//! Chooses which of a query's conditions narrow a search. SQLite still checks every one of them.

use rusqlite::vtab::{IndexConstraintOp as Op, IndexInfo};
use serde::{Deserialize, Serialize};

use super::{
    data::{Kind, Role},
    layout::Layout,
};

/// What a search does with one value that SQLite gives it.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
pub enum Test {
    Equals,
    /// The value is a list.
    IsAmong,
    AtLeast,
    AtMost,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
pub enum Order {
    #[default]
    ById,
    Rising,
    Falling,
}

/// It passes from the planner to the search as JSON.
#[derive(Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Plan {
    /// The column and the test for each value.
    pub tests: Vec<(usize, Test)>,
    /// Rising and falling are by position, and then by id.
    pub order: Order,
}

impl Plan {
    pub fn choose(info: &mut IndexInfo, layout: &Layout) -> rusqlite::Result<Self> {
        let column = |number: i32| {
            let number = usize::try_from(number).ok()?;
            let kind = layout.table.columns.get(number)?.kind;
            Some((number, kind, layout.role(number)))
        };
        let offered = info
            .constraints()
            .enumerate()
            .filter(|(_, constraint)| constraint.is_usable())
            .filter_map(|(place, it)| Some((place, column(it.column())?, it.operator())));
        let (mut plan, mut left) = (Self::default(), layout.row_count as f64);
        let mut uses_index = false;
        for (place, (number, kind, role), operator) in offered.collect::<Vec<_>>() {
            let is_ordered = matches!(role, Role::Id | Role::Position);
            let is_exact = kind != Kind::Real && info.collation(place)? == "BINARY";
            let (test, share) = match operator {
                _ if !is_exact => continue,
                Op::SQLITE_INDEX_CONSTRAINT_EQ => match role {
                    Role::OfGroup if info.set_in_constraint(place, true)? => (Test::IsAmong, 0.2),
                    Role::OfGroup => (Test::Equals, 0.1),
                    Role::Plain | Role::Place | Role::Code => (Test::Equals, 0.01),
                    Role::Id | Role::Position => (Test::Equals, 0.0),
                },
                Op::SQLITE_INDEX_CONSTRAINT_GE | Op::SQLITE_INDEX_CONSTRAINT_GT if is_ordered => {
                    (Test::AtLeast, 0.25)
                }
                Op::SQLITE_INDEX_CONSTRAINT_LE | Op::SQLITE_INDEX_CONSTRAINT_LT if is_ordered => {
                    (Test::AtMost, 0.25)
                }
                _ => continue,
            };
            uses_index |= role == Role::Plain;
            left *= share;
            plan.tests.push((number, test));
            info.constraint_usage(place)
                .set_argv_index(plan.tests.len() as i32);
        }
        info.set_estimated_rows(left as i64 + 1);
        info.set_estimated_cost(left + 1.0);

        let key = |number, falls| Some((column(number)?.2, falls));
        let keys = info
            .order_bys()
            .map(|it| key(it.column(), it.is_order_by_desc()));
        let order = match keys.collect::<Option<Vec<_>>>().as_deref() {
            Some([(Role::Id, false)]) => Some(Order::ById),
            _ if uses_index => None,
            Some([(Role::Position, false)] | [(Role::Position, false), (Role::Id, false)]) => {
                Some(Order::Rising)
            }
            Some([(Role::Position, true)] | [(Role::Position, true), (Role::Id, true)]) => {
                Some(Order::Falling)
            }
            _ => None,
        };
        info.set_order_by_consumed(order.is_some());
        plan.order = order.unwrap_or_default();
        Ok(plan)
    }
}
