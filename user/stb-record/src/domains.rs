// SPDX-License-Identifier: MIT OR Apache-2.0

//! The lists of functions whose calls can be traced.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::Error;

const BUILTIN: [&str; 3] = [
    include_str!("../domains/rocdecode_api.toml"),
    include_str!("../domains/rocjpeg_api.toml"),
    include_str!("../domains/va_api.toml"),
];

/// One API.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Domain {
    /// Absolute paths, or names such as `libva.so`, which stands for each of its versions.
    pub libraries: BTreeSet<String>,
    /// The symbols to probe.
    pub functions: BTreeSet<String>,
    /// More of them, which return a 32-bit status.
    pub status_functions: BTreeSet<String>,
}

/// Domains by name.
#[derive(Clone, Debug, Default)]
pub struct Domains(BTreeMap<String, Domain>);

impl Domains {
    /// `rocdecode_api`, `rocjpeg_api` and `va_api`.
    pub fn builtin() -> Self {
        let mut domains = Self::default();
        for text in BUILTIN {
            domains.add(text).expect("the built-in lists are tested");
        }
        domains
    }

    /// Adds TOML text with a table for each domain. One that is known gains what the table lists.
    pub fn add(&mut self, text: &str) -> Result<(), Error> {
        for (name, more) in toml::from_str::<BTreeMap<String, Domain>>(text)? {
            let domain = self.0.entry(name).or_default();
            domain.libraries.extend(more.libraries);
            domain.functions.extend(more.functions);
            domain.status_functions.extend(more.status_functions);
        }
        Ok(())
    }

    /// Each domain with its name, in order of name.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &Domain)> {
        self.0.iter()
    }
}
