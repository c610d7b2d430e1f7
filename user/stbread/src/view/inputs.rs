// SPDX-License-Identifier: MIT OR Apache-2.0

//! Reads the inputs as what they are: one report, a store, or many reports.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result};
use itertools::Itertools;
use stb::{redact::Redactor, Knowledge, Report};

use super::{
    note_store::{NoteStore, Subject},
    overview::{lab::page_key, Overview},
};
use crate::{
    load::{self, Grouping, Loader, Member, Need, Reading},
    model::{tracks_of, Model},
    render::terminal,
    store::Store,
};

/// The inputs, and all that they are read with.
pub struct Inputs {
    pub paths: Vec<PathBuf>,
    pub reading: Reading,
    pub knowledge: Arc<Knowledge>,
    /// Set if what is read is for others.
    pub redactor: Option<Mutex<Redactor>>,
}

pub enum Found {
    /// With the checksum of its parts.
    One(Box<Report>, u32),
    Many(Box<Overview>, Pages),
}

/// Where the reports of an overview are, by their keys.
pub enum Pages {
    Store(Store),
    Members(HashMap<String, Member>),
}

impl Inputs {
    fn loader(&self, need: Need) -> Loader<'_> {
        Loader::new(&self.reading, &self.knowledge, need).redacting(self.redactor.as_ref())
    }

    /// Applies the redactor to `text`, if there is one.
    pub fn redact(&self, text: &str, how: fn(&mut Redactor, &str) -> String) -> String {
        let redactor = self.redactor.as_ref().map(load::lock);
        redactor.map_or(text.into(), |mut it| how(&mut it, text))
    }

    /// Ask for this after the inputs are read, since they may show that a name is personal.
    pub fn title(&self) -> String {
        let title = load::title(&self.paths);
        let redact = |name| self.redact(name, Redactor::file_name);
        title.split(", ").map(redact).join(", ")
    }

    pub fn read(&self) -> Result<Found> {
        if let Some(store) = self.store()? {
            return self.read_store(store);
        }
        let loader = self.loader(Need::EveryLine).identifying().for_viewer();
        let keep = |it: Report, is_alone| (if is_alone { it } else { it.without_evidence() }, ());
        let reports = loader.reports(&self.paths, Grouping::AsItSeems, &keep)?;
        if reports.only().is_some_and(|it| !it.lacks_evidence) {
            let only = reports.into_parts().0.next().expect("there is one");
            let checksum = only.checksum.unwrap_or_default();
            return Ok(Found::One(only.report.into(), checksum));
        }
        reports.ensure_read(false)?;
        let overview = Overview::of_lab(self.title(), &reports);
        let members = reports.into_parts().0.map(|it| (page_key(&it), it));
        let pages = Pages::Members(members.collect());
        Ok(Found::Many(overview.into(), pages))
    }

    /// The store that is the only input, or whose folder of records is.
    fn store(&self) -> Result<Option<Store>> {
        let [folder] = &self.paths[..] else {
            return Ok(None);
        };
        let Some(folder) = folder.canonicalize().ok().filter(|it| it.is_dir()) else {
            return Ok(None);
        };
        let found = Store::among(&folder, ["version"].into_iter())?;
        Ok(found.map(|(store, _)| store))
    }

    /// No bundle is read until its sleep is opened.
    fn read_store(&self, store: Store) -> Result<Found> {
        let mut contents = store.contents()?;
        contents.warnings.iter().for_each(terminal::warn);
        if let Some(mut redactor) = self.redactor.as_ref().map(load::lock) {
            contents.redact_records(&mut redactor)?;
            let warnings = contents.warnings.iter_mut();
            warnings.for_each(|warning| *warning = redactor.warning(warning));
        }
        let overview = Overview::of_store(self.title(), &store, &contents);
        Ok(Found::Many(overview.into(), Pages::Store(store)))
    }

    /// The title and the model of one of many reports.
    pub fn open(&self, pages: &Pages, key: &str) -> Result<(String, Model)> {
        let loader = self.loader(Need::EveryLine).identifying();
        let unknown = "there is no such report";
        let (title, report) = match pages {
            Pages::Store(store) => {
                let id = key.parse().ok().context(unknown)?;
                let report = loader.analyse(store.export(id)?, &[])?;
                (format!("{}, record {id}", self.title()), report)
            }
            Pages::Members(members) => {
                let member = members.get(key).context(unknown)?;
                let whole = loader.reopen(member, &|report, _| (report, ()))?;
                (member.name.clone(), whole.report)
            }
        };
        Ok((title, self.model(report)))
    }

    /// The notes on one of many reports. Those on a record are kept in `state`, never in its store.
    pub fn note_store(&self, pages: &Pages, key: &str, state: Option<PathBuf>) -> NoteStore {
        let member = match pages {
            Pages::Members(members) => members.get(key).filter(|it| it.report.machine.is_none()),
            Pages::Store(_) => None,
        };
        // What lies in a lone folder is named without it.
        let path = member.map(|member| match &self.paths[..] {
            [folder] => folder.join(&member.name),
            _ => PathBuf::from(&member.name),
        });
        match path.as_deref().filter(|it| Path::exists(it)) {
            Some(path) => NoteStore::new(Subject::Stored(path), state),
            None => NoteStore::new(Subject::Named(&format!("{} {key}", self.name())), state),
        }
    }

    /// Tells these inputs from any others.
    pub fn name(&self) -> String {
        let real = |path: &PathBuf| path.canonicalize().unwrap_or(path.clone());
        format!("{:?}", Vec::from_iter(self.paths.iter().map(real)))
    }

    pub fn model(&self, report: Report) -> Model {
        Model {
            tracks: tracks_of(&report, &self.knowledge),
            report,
            knowledge: self.knowledge.clone(),
        }
    }
}
