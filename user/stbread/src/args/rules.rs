// SPDX-License-Identifier: MIT OR Apache-2.0

//! Loads users' diagnosis rules, from `--rules` and the configuration folders.

use std::path::PathBuf;

use anyhow::{anyhow, Result};
use stb::Knowledge;

use crate::args::config::{self, UserFiles};

const FILES: UserFiles = UserFiles {
    folder: "rules",
    endings: ".toml",
    accepts: |file| {
        file.extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
    },
};

#[derive(clap::Args)]
#[command(next_help_heading = "Rules")]
pub struct UserRules {
    /// Diagnose with the rules in this TOML file too, or in a folder of them; may be repeated
    #[arg(long = "rules", value_name = "FILE")]
    rule_files: Vec<PathBuf>,
}

impl UserRules {
    /// The command line overrides the configured rules, and those override the built-in ones.
    pub fn add_to(&self, mut knowledge: Knowledge) -> Result<Knowledge> {
        FILES.each(&self.rule_files, |file, bytes| {
            let added = knowledge.add_rules(&config::text(file, bytes)?);
            added.map_err(|fault| anyhow!("{}:{}: {}", file.display(), fault.line, fault.cause))
        })?;
        Ok(knowledge)
    }
}
