// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the tables are views of, and how a table is described.

use std::{collections::HashMap, sync::Arc};

use rusqlite::types::Value;
use stb::{
    tracks::{Position, Track, Tracks},
    Knowledge, Report,
};

use crate::model::Model;

/// How much of a report must be built to read a column. Each variant includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// Only the cycles and findings.
    #[default]
    Results,
    /// Where the cycles lie, for which the tracks are built and freed again.
    Places,
    /// Every event.
    Events,
}

/// Where a cycle lies on its report's axis.
#[derive(Clone, Copy)]
pub struct Place {
    pub start: Position,
    pub end: Position,
    pub clock: Option<usize>,
    pub time_ns: Option<i64>,
    pub duration_ns: Option<u64>,
}

/// By the cycle's id.
pub type Places = HashMap<usize, Place>;

pub fn places(tracks: &Tracks) -> Places {
    let main = tracks.cycles.iter().filter(|place| place.is_main);
    let place = |place: &stb::tracks::CyclePlace| {
        let span = tracks.event(place.event);
        let found = Place {
            start: place.start,
            end: place.end,
            clock: tracks.axis.section(place.start).map(|it| it.clock),
            time_ns: span.and_then(|it| it.time_ns()),
            duration_ns: span.and_then(|it| it.duration_ns()),
        };
        (place.id, found)
    };
    main.map(place).collect()
}

/// One report's share of the tables.
pub struct Sheet {
    /// Its value in the column `report`.
    pub key: String,
    pub name: String,
    pub model: Arc<Model>,
    pub places: Places,
    /// Each track's path.
    pub paths: Vec<String>,
}

impl Sheet {
    pub fn new(name: &str, model: Arc<Model>, places: Places) -> Self {
        let tracks = &model.tracks;
        Self {
            key: name.into(),
            name: name.into(),
            paths: tracks.tracks.iter().map(|it| tracks.path(it)).collect(),
            places,
            model,
        }
    }

    /// The sheet of a report that is no part of a [`Model`] yet.
    pub fn of(
        name: &str,
        report: Report,
        (tracks, places): (Tracks, Places),
        knowledge: &Arc<Knowledge>,
    ) -> Self {
        let model = Model {
            report,
            tracks,
            knowledge: knowledge.clone(),
        };
        Self::new(name, model.into(), places)
    }

    pub fn tracks(&self) -> &[Track] {
        &self.model.tracks.tracks
    }
}

/// One row. A report's rows of a table come in groups, which for events and samples are the tracks.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub sheet: &'a Sheet,
    /// Its group's place in the report.
    pub group: usize,
    /// Its place in the group.
    pub row: usize,
    /// Its place in the report.
    pub id: usize,
}

pub struct Table {
    pub name: &'static str,
    /// What must be built to list its rows.
    pub depth: Depth,
    /// How many rows each group has.
    pub sizes: fn(&Sheet) -> Vec<usize>,
    pub columns: &'static [Column],
}

impl Table {
    /// What must be built to read some of its columns. `used` has a bit for each of them.
    pub fn depth_of(&self, used: u64) -> Depth {
        let mut columns = self.columns.iter().enumerate();
        if columns.any(|(bit, column)| column.role == Role::Place && used & (1 << bit) != 0) {
            Depth::Places
        } else {
            self.depth
        }
    }

    /// One report's rows, in order.
    pub fn rows<'a>(&self, sheet: &'a Sheet) -> impl Iterator<Item = Row<'a>> + use<'a> {
        let groups = (self.sizes)(sheet).into_iter().enumerate();
        let places = groups.flat_map(|(group, size)| (0..size).map(move |row| (group, row)));
        (0..).zip(places).map(move |(id, (group, row))| Row {
            sheet,
            group,
            row,
            id,
        })
    }
}

pub struct Column {
    pub name: &'static str,
    pub kind: Kind,
    pub role: Role,
    pub about: &'static str,
    /// `None` is NULL.
    pub cell: fn(Row) -> Option<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Integer,
    Real,
    Text,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Integer => "INTEGER",
            Self::Real => "REAL",
            Self::Text => "TEXT",
        }
    }
}

/// How a search can use a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// It is [`Row::id`].
    Id,
    /// As `Plain`, but it needs [`Depth::Places`].
    Place,
    /// As `Plain`, but compared without regard to letter case.
    Code,
    /// It is the same throughout a group.
    OfGroup,
    /// It is the track's `start`, and so rises within a group.
    Position,
}

impl<'a> Row<'a> {
    pub fn track(self) -> &'a Track {
        &self.sheet.tracks()[self.group]
    }

    pub fn position(self) -> Position {
        self.track().start[self.row]
    }
}
