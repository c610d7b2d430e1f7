// SPDX-License-Identifier: MIT OR Apache-2.0

//! Takes the intact parts out of a bundle, or the files out of any other archive.

use std::collections::{BTreeMap, HashSet};

use super::{
    frames,
    manifest::{self, Manifest, SPARE_MANIFEST, VERSION},
    tar::{self, File},
    zip, ENDING, MANIFEST,
};
use crate::{
    capture::{folders, paste, sos},
    model::archive::Error,
    read::counters::pmc::SuspendStats,
};

/// The files of an archive, before anything is made of them.
pub(crate) struct Archive {
    files: Vec<File>,
    is_whole: bool,
    /// Whether it has a bundle's frames, whatever is left of its manifest.
    is_signed: bool,
}

/// One file of an archive.
pub(crate) struct Member {
    pub name: String,
    /// The folder of the bundle that lists it.
    pub bundle: Option<String>,
    /// What a bundle says that it is.
    pub kind: Option<String>,
    pub bytes: Vec<u8>,
}

impl Archive {
    /// A bundle as it was written, whole or not. `None` for anything else.
    pub fn from_frames(bytes: &[u8], limit: usize) -> Result<Option<Self>, paste::Error> {
        // A bundle does not compress, so its signatures show through what it is packed in.
        let is_packed = tar::is_header(bytes)
            || zip::is_start(bytes)
            || paste::compression(bytes).is_some_and(|layer| layer != paste::Layer::Zstd);
        if is_packed || !frames::are_signed(bytes) {
            return Ok(None);
        }
        let (mut files, mut has_whole_files, mut is_packed) = (Vec::new(), true, false);
        let has_whole_frames = frames::read(bytes, limit, |frame| {
            has_whole_files &= tar::read(frame, &mut files, &mut None);
            is_packed |= frames::is_start(frame);
        })?;
        Ok((!is_packed).then_some(Self {
            files,
            is_whole: has_whole_frames && has_whole_files,
            is_signed: true,
        }))
    }

    /// `None` unless `bytes` are a tar or a zip archive.
    pub fn from_bytes(bytes: &[u8], limit: usize) -> Result<Option<Self>, paste::Error> {
        let (mut files, mut cut) = (Vec::new(), None);
        let is_whole = if tar::is_header(bytes) {
            tar::read(bytes, &mut files, &mut cut)
        } else if zip::is_start(bytes) {
            zip::read(bytes, limit, &mut files)?
        } else {
            return Ok(None);
        };
        // A bundle's part is whole or lost.
        if !files
            .iter()
            .any(|(path, _)| folders::split(path).1 == MANIFEST)
        {
            files.extend(cut.filter(|(_, start)| !start.is_empty()));
        }
        if files.iter().any(|(path, _)| sos::is_sign_in(path)) {
            files.retain(|(path, bytes)| sos::is_log(path) && !bytes.is_empty());
        }
        Ok(Some(Self {
            is_whole,
            ..Self::from_files(files)
        }))
    }

    /// An archive that somebody has unpacked.
    pub fn from_files(files: Vec<File>) -> Self {
        Self {
            files,
            is_whole: true,
            is_signed: false,
        }
    }

    /// Whether it is a sosreport, and so one machine's.
    pub fn is_sosreport(&self) -> bool {
        self.files.iter().any(|(path, _)| sos::is_sign_in(path))
    }

    /// The members, in the manifest's order. `warnings` gets the manifest's notes, and each loss,
    /// and `unread` the names of the lost parts.
    pub fn open(
        self,
        warnings: &mut Vec<String>,
        unread: &mut Vec<String>,
    ) -> Result<Vec<Member>, Error> {
        let manifests = self.manifests()?;
        let mut files: BTreeMap<_, _> = self.files.into_iter().collect();
        let (mut members, mut lost) = (Vec::new(), Vec::new());
        for (folder, manifest) in &manifests {
            let notes = manifest.about.notes.iter();
            warnings.extend(notes.map(|note| format!("when it was made: {note}")));
            if manifest.about.incomplete {
                unread.push("a file that it was made from".into());
            }
            for listed in &manifest.parts {
                let Some(bytes) = files.remove(&format!("{folder}{}", listed.path)) else {
                    lost.push(listed.name.as_str());
                    continue;
                };
                if (bytes.len() as u64, crc32(&bytes)) != (listed.size, listed.crc32) {
                    // People do edit logs before they send them. A changed trace is damage.
                    if bytes.contains(&0) || std::str::from_utf8(&bytes).is_err() {
                        lost.push(&listed.name);
                        continue;
                    }
                    warnings.push(format!("{} was changed after it was bundled", listed.name));
                }
                let (name, kind) = (listed.name.clone(), Some(listed.kind.clone()));
                let bundle = Some(folder.trim_end_matches('/').to_owned());
                members.push(Member {
                    name,
                    bundle,
                    kind,
                    bytes,
                });
            }
        }

        join_suspend_stats(&mut files);
        let lacks_manifest = self.is_signed && !self.is_whole && manifests.is_empty();
        let top = folders::shared(files.keys().map(String::as_str)).len();
        let bundles = files.keys().filter_map(|path| path.strip_suffix(ENDING));
        let records: HashSet<_> = bundles.map(|stem| format!("{stem}.json")).collect();
        // A store keeps a record beside each bundle, and its version beside their folder.
        let is_a_stores = |path: &String, bytes: &[u8]| {
            records.contains(path)
                || (folders::split(path).1 == "version" && bytes.starts_with(b"stbread "))
        };
        let unlisted = files
            .into_iter()
            .filter(|(path, bytes)| !is_ignored(&path[top..]) && !is_a_stores(path, bytes));
        members.extend(unlisted.map(|(name, bytes)| {
            let kind = name.split('/').nth(1).filter(|_| lacks_manifest);
            let kind = kind.map(str::to_owned);
            Member {
                name,
                bundle: None,
                kind,
                bytes,
            }
        }));

        if members.is_empty() && !(self.is_whole && lost.is_empty()) {
            return Err(Error::NothingIntact);
        }
        unread.extend(lost.iter().map(|&name| name.to_owned()));
        if !self.is_whole && manifests.is_empty() {
            unread.push("its damaged part".into());
        }
        warnings.extend(match (&lost[..], self.is_whole) {
            ([], true) => None,
            ([], false) if manifests.is_empty() => {
                Some("damaged: reading the parts that are intact; others may be lost".into())
            }
            ([], false) => Some("damaged, but each of its parts is intact".into()),
            (lost, _) => Some(format!(
                "damaged: reading the parts that are intact; lost: {}",
                lost.join(", ")
            )),
        });
        Ok(members)
    }

    /// The manifest of each folder that has one. A folder's path ends in a slash, or is empty.
    fn manifests(&self) -> Result<BTreeMap<String, Manifest>, Error> {
        let mut manifests = BTreeMap::new();
        for (path, bytes) in &self.files {
            let (folder, MANIFEST | SPARE_MANIFEST) = folders::split(path) else {
                continue;
            };
            if manifests.contains_key(folder) {
                continue;
            }
            match manifest::version(bytes) {
                Some(version) if version > VERSION => return Err(Error::Version(version)),
                Some(_) => {
                    let manifest = serde_json::from_slice(bytes).ok();
                    manifests.extend(manifest.map(|manifest| (folder.to_owned(), manifest)));
                }
                None => {}
            }
        }
        Ok(manifests)
    }
}

/// Makes one file of each `suspend_stats` folder.
fn join_suspend_stats(files: &mut BTreeMap<String, Vec<u8>>) {
    let paths = files.keys().map(|path| folders::split(path));
    let found = paths.filter(|(_, file)| *file == SuspendStats::FILES[0]);
    for folder in Vec::from_iter(found.map(|(folder, _)| folder.to_owned())) {
        let text =
            SuspendStats::text_of_folder(|name| files.get(&format!("{folder}{name}")).cloned());
        let within = files.range(folder.clone()..).map(|(path, _)| path);
        let within = within.take_while(|path| path.starts_with(&folder));
        let own = within.filter(|path| SuspendStats::is_file(&path[folder.len()..]));
        for path in Vec::from_iter(own.cloned()) {
            files.remove(&path);
        }
        let name = folder.strip_suffix('/').unwrap_or("suspend_stats");
        files.extend(text.map(|text| (name.to_owned(), text)));
    }
}

/// Whether a file is no evidence, going by its name.
fn is_ignored(path: &str) -> bool {
    let file = folders::split(path).1;
    let is_hidden = |name: &str| name.starts_with('.') && name != "." && name != "..";
    file == MANIFEST || file.starts_with("README") || path.split('/').any(is_hidden)
}

fn crc32(bytes: &[u8]) -> u32 {
    let mut sum = flate2::Crc::new();
    sum.update(bytes);
    sum.sum()
}
