// SPDX-License-Identifier: MIT OR Apache-2.0

//! The folder that stands in for this machine.

use std::path::Path;

use anyhow::{Context, Result};
use stb_record::Root;

/// Commands inherit it, so that their marks find the recording.
pub const ROOT_VARIABLE: &str = "STBREAD_ROOT";

/// This machine, or the folder that stands in for it.
pub fn root(folder: Option<&Path>) -> Result<Root> {
    let root = folder.map(Root::new).transpose().context("--root")?;
    Ok(root.unwrap_or_default())
}
