// SPDX-License-Identifier: MIT OR Apache-2.0

//! A guest with Debian's libva, and with `va_calls`, which calls it.

use super::image::text;
use super::{repository, Guest, Image, Machine};
use crate::model::Config;
use anyhow::Result;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

const FILES: [(&str, &str); 2] = [("usr/lib", "libva.so.2"), ("bin", "va_calls")];

impl Guest {
    /// As [`Self::boot`]. Only this guest needs the package to be fetched.
    pub fn boot_with_libva(machine: impl Into<Machine>, config: Config) -> Result<Self> {
        let script = repository().join("tools/toolchain/libva.sh");
        let folder = PathBuf::from(text(&mut Command::new(script))?.trim_end());
        let mut image = Image::get()?.clone();
        for (place, name) in FILES {
            let bytes = fs::read(folder.join(name))?;
            image.files.insert([place, name].iter().collect(), bytes);
        }
        Self::start_machine(machine.into(), config, &image, None)
    }
}
