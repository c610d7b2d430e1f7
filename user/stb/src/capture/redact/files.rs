// SPDX-License-Identifier: MIT OR Apache-2.0

//! The names of files and folders, alone or in a warning.

use itertools::Itertools;

use super::{patterns, words, Detail, Redactor};
use crate::Part;

impl Redactor {
    /// Redacts the name of a file. Its folders stay only if they say nothing of their owner.
    pub fn file_name(&mut self, name: &str) -> String {
        let Some(folder) = private_folder(name) else {
            return self.text(name);
        };
        let alias = self.alias(Detail::Path, folder).to_owned();
        format!("{alias}/{}", self.text(last_name(name)))
    }

    /// Redacts the name of a folder, likewise.
    pub fn folder_name(&mut self, name: &str) -> String {
        let redacted = self.file_name(&format!("{name}/"));
        redacted.trim_end_matches('/').to_owned()
    }

    /// Redacts lines of the form `bundle: file: what is wrong with it`.
    pub fn warning(&mut self, warning: &str) -> String {
        let mut lines = Vec::new();
        for line in warning.split('\n') {
            let mut pieces: Vec<_> = line.split(": ").map(String::from).collect();
            let last = pieces.len() - 1;
            for (index, piece) in pieces.iter_mut().enumerate() {
                let may_be_name = index < last || (index > 0 && !piece.contains(' '));
                if may_be_name && piece.contains('/') {
                    *piece = self.file_name(piece);
                }
            }
            lines.push(pieces.join(": "));
        }
        self.text(&lines.join("\n"))
    }

    /// An alias for a folder is only worth having if it tells two files apart.
    pub(super) fn rename(&mut self, parts: &mut [Part]) {
        let uses = parts.iter().counts_by(|it| last_name(&it.name).to_owned());
        for part in parts {
            let file = last_name(&part.name);
            part.name = if uses[file] == 1 && private_folder(&part.name).is_some() {
                self.text(file)
            } else {
                self.file_name(&part.name)
            };
        }
    }
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The folders in a file's name, if they may say something of their owner.
fn private_folder(name: &str) -> Option<&str> {
    let (folder, _) = name.rsplit_once('/')?;
    let is_harmless = if folder.starts_with('/') {
        patterns::is_system_path(name)
    } else {
        words::is_common(folder)
    };
    (!is_harmless).then_some(folder)
}
