// SPDX-License-Identifier: MIT OR Apache-2.0

//! What lies in the inputs, as far as listing them shows.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use rayon::prelude::*;
use stb::{bundle::ENDING, Capture, Error};

use super::files::{self, refusal};
use crate::store::{baseline::StoreReader, Store};

/// A file, a folder or a store's record. Any of them may turn out to be one report.
#[derive(Clone)]
pub struct Node {
    pub name: String,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    /// `is_named` on the command line.
    File {
        path: PathBuf,
        is_named: bool,
    },
    /// A folder that is read as a whole, such as an unpacked bundle.
    Whole {
        path: PathBuf,
        prefix: String,
    },
    /// The bundle of a store's record.
    Stored(Arc<StoreReader>, u64),
    /// A store's record whose bundle has been pruned.
    Record(Arc<StoreReader>, u64),
    /// What has been read already: an archive's member, or a stream, which can be read only once.
    Held(Box<Capture>),
    Folder(Arc<[Node]>),
    Refused(Box<Error>),
}

impl Node {
    /// The input `path`. What lies in it has names that start with `prefix`.
    pub fn of_input(path: &Path, prefix: &str) -> Self {
        let content = if path.is_dir() {
            folder(path, prefix, &[])
        } else {
            let (path, is_named) = (path.to_owned(), true);
            Content::File { path, is_named }
        };
        let name = path.display().to_string();
        Self { name, content }
    }

    pub fn folder(name: &str, nodes: Vec<Self>) -> Self {
        Self {
            name: name.into(),
            content: Content::Folder(nodes.into()),
        }
    }

    pub fn held(name: &str, capture: Capture) -> Self {
        Self {
            name: name.into(),
            content: Content::Held(capture.into()),
        }
    }

    /// Takes the members out of an `archive`. Their names start with `prefix`.
    pub fn of_members(archive: &mut Capture, prefix: &str) -> Vec<Self> {
        Self::in_folders(std::mem::take(&mut archive.members), prefix, 0)
    }

    /// The `members` in the folders of their paths, whose first `start` bytes they share.
    fn in_folders(members: Vec<(String, Capture)>, prefix: &str, start: usize) -> Vec<Self> {
        const MAX_PATH: usize = 4096;
        let (mut nodes, mut folders) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for (path, capture) in members {
            match path[start..].find('/').filter(|_| path.len() < MAX_PATH) {
                Some(slash) => {
                    let folder = folders.entry(path[..start + slash].to_owned());
                    folder.or_default().push((path, capture));
                }
                None => nodes.push(Self::held(&within(prefix, &path), capture)),
            }
        }
        nodes.extend(folders.into_iter().map(|(path, members)| {
            let inner = Self::in_folders(members, prefix, path.len() + 1);
            Self::folder(&within(prefix, &path), inner)
        }));
        nodes
    }

    /// A report is named after its bundle, or after the innermost folder that holds it.
    pub fn innermost(&self) -> &Self {
        let Content::Folder(nodes) = &self.content else {
            return self;
        };
        match &nodes[..] {
            [only] if only.is_bundle() || matches!(only.content, Content::Folder(_)) => {
                only.innermost()
            }
            _ => self,
        }
    }

    /// What lies in it, below any folders that only wrap another; or else itself.
    pub fn entries(&self) -> &[Self] {
        match &self.content {
            Content::Folder(nodes) => match &nodes[..] {
                [only] => only.entries(),
                nodes => nodes,
            },
            _ => std::slice::from_ref(self),
        }
    }

    /// Everything at or below it that is no folder.
    pub fn leaves(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match &self.content {
            Content::Folder(nodes) => Box::new(nodes.iter().flat_map(Self::leaves)),
            _ => Box::new([self].into_iter()),
        }
    }

    /// The store that it is a record of.
    pub fn store(&self) -> Option<&StoreReader> {
        match &self.content {
            Content::Stored(reader, _) | Content::Record(reader, _) => Some(reader),
            _ => None,
        }
    }

    /// Whether it is known to be a bundle before it is read. A damaged one still has its name.
    pub fn is_bundle(&self) -> bool {
        match &self.content {
            Content::Held(capture) => capture.is_from_bundle(),
            _ => self.name.ends_with(ENDING),
        }
    }
}

fn within(prefix: &str, name: &str) -> String {
    Path::new(prefix).join(name).display().to_string()
}

/// `above` are the folders that it lies in, to which a link may lead back.
fn folder(path: &Path, prefix: &str, above: &[&Path]) -> Content {
    let listed = || -> Result<Content> {
        let real = path.canonicalize()?;
        if above.contains(&&*real) {
            return Ok(Content::Folder([].into()));
        }
        let entries = files::list(path)?;
        if let Some((store, records)) = Store::among(&real, entries.iter().map(|it| &*it.name))? {
            return self::records(store, &within(prefix, records));
        }
        if files::is_read_whole(path) {
            let (path, prefix) = (path.to_owned(), prefix.to_owned());
            return Ok(Content::Whole { path, prefix });
        }
        let above = [above, &[&real]].concat();
        let node = |entry: &files::Entry| {
            let name = within(prefix, &entry.name);
            let content = if entry.is_folder {
                folder(&entry.path, &name, &above)
            } else {
                let (path, is_named) = (entry.path.clone(), false);
                Content::File { path, is_named }
            };
            Node { name, content }
        };
        // One machine's few files are not worth starting threads for.
        let nodes: Vec<_> = if entries.len() > 64 {
            entries.par_iter().map(node).collect()
        } else {
            entries.iter().map(node).collect()
        };
        Ok(Content::Folder(nodes.into()))
    };
    listed().unwrap_or_else(|error| Content::Refused(refusal(error).into()))
}

fn records(store: Store, prefix: &str) -> Result<Content> {
    let (ids, reader) = (store.ids()?, Arc::new(StoreReader::new(store)));
    let node = |id| {
        let (path, content) = match reader.store.bundle(id) {
            Some(path) => (path, Content::Stored(reader.clone(), id)),
            None => (
                reader.store.record_path(id),
                Content::Record(reader.clone(), id),
            ),
        };
        let name = within(
            prefix,
            &path.file_name().unwrap_or_default().to_string_lossy(),
        );
        Node { name, content }
    };
    Ok(Content::Folder(ids.into_iter().map(node).collect()))
}
