// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds and reads users' own tables and rules, in the configuration folders and by name.

use std::{
    borrow::Cow,
    env,
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use anyhow::{anyhow, ensure, Context, Result};

use crate::{machine::accounts, render::terminal};

const MAX_FILE_MIB: u64 = 16;

/// One kind of file that users can add.
pub struct UserFiles {
    /// Its folder under `stbread` in each configuration folder.
    pub folder: &'static str,
    /// In words, what `accepts` takes.
    pub endings: &'static str,
    pub accepts: fn(&Path) -> bool,
}

impl UserFiles {
    /// What `parse` makes of each configured file, and then of each of `named`: the weakest first.
    pub fn each<T>(
        &self,
        named: &[PathBuf],
        mut parse: impl FnMut(&Path, &[u8]) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut parsed = Vec::new();
        // A fault in a file that nobody asked for must not stand between a user and a trace.
        let skip = |error| terminal::warn(format!("skipped {error:#}"));
        let folders = config_folders().into_iter().map(|f| f.join(self.folder));
        for folder in folders.filter(|folder| folder.is_dir()) {
            for file in self.files_in(&folder).map_err(skip).unwrap_or_default() {
                let one = read(&file).and_then(|bytes| parse(&file, &bytes));
                parsed.extend(one.map_err(skip));
            }
        }
        parsed.extend(self.each_named(named, parse)?);
        Ok(parsed)
    }

    /// What `parse` makes of each of `named`, or of each file in it.
    pub fn each_named<T>(
        &self,
        named: &[PathBuf],
        mut parse: impl FnMut(&Path, &[u8]) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut parsed = Vec::new();
        for path in named {
            let files = if path.is_dir() {
                self.files_in(path)?
            } else {
                vec![path.clone()]
            };
            let (name, endings) = (path.display(), self.endings);
            ensure!(!files.is_empty(), "{name}: holds no {endings} file");
            for file in &files {
                parsed.push(parse(file, &read(file)?)?);
            }
        }
        Ok(parsed)
    }

    /// In order of name, without editors' hidden files.
    fn files_in(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let entries = entries.with_context(|| folder.display().to_string())?;
        let mut files: Vec<_> = entries
            .iter()
            .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
            .map(|entry| entry.path())
            .filter(|file| (self.accepts)(file))
            .collect();
        files.sort();
        Ok(files)
    }
}

/// The weakest first.
pub fn config_folders() -> Vec<PathBuf> {
    let absolute = |name| {
        env::var_os(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let mut roots = vec![PathBuf::from("/etc")];
    match absolute("XDG_CONFIG_HOME") {
        Some(root) => roots.push(root),
        None => {
            let homes = [absolute("HOME"), sudo_home()].into_iter().flatten();
            roots.extend(homes.map(|home| home.join(".config")));
        }
    }
    roots.dedup();
    roots.iter().map(|root| root.join("stbread")).collect()
}

/// The trace needs root, and sudo resets `HOME`: the tables are in the home of whoever ran it.
fn sudo_home() -> Option<PathBuf> {
    accounts::home(accounts::sudo_id("SUDO_UID")?)
}

/// The text that was in `file`.
pub fn text<'a>(file: &Path, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    stb::text::decode(bytes).map_err(|error| anyhow!("{}:{}: {error}", file.display(), error.line))
}

pub fn read(file: &Path) -> Result<Vec<u8>> {
    let (name, limit) = (file.display(), MAX_FILE_MIB << 20);
    let mut bytes = Vec::new();
    File::open(file)
        .and_then(|opened| opened.take(limit + 1).read_to_end(&mut bytes))
        .with_context(|| name.to_string())?;
    ensure!(
        bytes.len() as u64 <= limit,
        "{name}: such a file may have {MAX_FILE_MIB} MiB at most"
    );
    Ok(bytes)
}
