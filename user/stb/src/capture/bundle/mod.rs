// SPDX-License-Identifier: MIT OR Apache-2.0

//! A capture on disk: a `.stb.tar.zst` that plain `tar` opens.
//!
//! [`Capture::add`](crate::Capture::add) reads one, and [`write()`] makes one. Each file in it is a
//! zstd frame of its own, and the manifest comes both first and last, so damage costs only the
//! parts that it touches. Paths in an archive are compared with the manifest's, and never opened.
//!
//! ```
//! use std::io::Cursor;
//! use stb::{bundle, Capture, Kind};
//!
//! let log = "[ 10.000000] PM: suspend entry (s2idle)\n";
//! let mut parts = [bundle::Source::new("dmesg", Kind::KernelLog.key(), Cursor::new(log))];
//! let mut file = Vec::new();
//! bundle::write(&mut file, "hang", &bundle::About::default(), &mut parts)?;
//!
//! let mut capture = Capture::default();
//! capture.add("hang.stb.tar.zst", file)?;
//! assert_eq!(capture.parts[0].bytes, log.as_bytes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod frames;
mod manifest;
mod read;
mod tar;
mod write;
mod zip;

pub use crate::model::archive::Error;
pub(crate) use frames::is_start;
pub use manifest::{is_manifest, About, MANIFEST, SPARE_MANIFEST};
pub(crate) use read::Archive;
pub use write::{write, Source};

/// What a bundle's name ends in.
pub const ENDING: &str = ".stb.tar.zst";
