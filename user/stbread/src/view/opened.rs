// SPDX-License-Identifier: MIT OR Apache-2.0

//! One report that the server has open, and the routes that lead into it.

use std::sync::Arc;

use stb::tracks::Comparer;

use super::{
    columns, comparison,
    http::{Connection, Request, Response, JSON},
    note_store::NoteStore,
    query::Query,
    scene,
    trim::Kept,
};
use crate::{
    model::Model,
    sql::{self, Database, Sheet},
};

pub struct Opened {
    title: String,
    model: Arc<Model>,
    database: Database,
    note_store: NoteStore,
}

impl Opened {
    pub fn new(title: String, model: Model, note_store: NoteStore) -> Self {
        let model = Arc::new(model);
        let sheet = Sheet::new(&title, model.clone(), sql::places(&model.tracks));
        Self {
            database: Database::new([sheet]),
            title,
            model,
            note_store,
        }
    }

    pub(super) fn answer(
        &self,
        route: &str,
        request: &Request,
        connection: &mut Connection,
    ) -> Result<Response, Response> {
        let (model, tracks) = (&self.model, &self.model.tracks);
        let (route, id) = match route.split_once('/') {
            Some((route, id)) => (route, Some(id.parse().or(Err(Response::not_found()))?)),
            None => (route, None),
        };
        Ok(match (request.method.as_str(), route, id) {
            ("GET", "scene", None) => {
                Response::json(&scene::of(model, &self.title, &Kept::all(tracks), None))
            }
            ("GET", "columns", None) => {
                let bytes = columns::pack(tracks, &Kept::all(tracks));
                Response::new("application/octet-stream", bytes)
            }
            ("GET", "events", Some(id)) => {
                let event = tracks.event(id).ok_or_else(Response::not_found)?;
                Response::json(&event.details(model.sources()))
            }
            ("GET", "comparisons", Some(id)) => {
                let mut comparer = Comparer::new(tracks, &model.report);
                Response::json(&comparison::of_cycle(model, &mut comparer, id))
            }
            ("GET", "notes", None) => Response::json(&self.note_store.read()),
            ("POST", "notes", None) => {
                let change = connection.json(request)?;
                Response::json(&self.note_store.change(change).map_err(Response::failed)?)
            }
            ("POST", "sql", None) => {
                let query: Query = connection.json(request)?;
                Response::new(JSON, query.json(&self.database).map_err(Response::failed)?)
            }
            ("POST", "sql.csv", None) => {
                let query: Query = connection.json(request)?;
                let csv = query.csv(&self.database).map_err(Response::failed)?;
                Response::new("text/csv", csv)
            }
            _ => Response::not_found(),
        })
    }
}
