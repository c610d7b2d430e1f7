// SPDX-License-Identifier: MIT OR Apache-2.0

//! Why a recording cannot be made or read.

use std::{
    io,
    path::{Path, PathBuf},
};

/// The size of the longest label.
pub const MAX_LABEL_BYTES: usize = 4096;

/// Why a recording cannot be made or read. A missing source is never one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or a folder cannot be used.
    #[error("{}: {error}", path.display())]
    File {
        /// Which.
        path: PathBuf,
        /// Why.
        error: io::Error,
    },
    /// A label that is empty or too long.
    #[error("a label has 1 to {MAX_LABEL_BYTES} bytes, and this one has {0}")]
    Label(usize),
    /// A list of functions is not valid.
    #[error(transparent)]
    Domains(#[from] toml::de::Error),
    /// What was recorded cannot be decoded.
    #[error(transparent)]
    Decode(#[from] stb::Error),
}

impl Error {
    /// For `map_err`.
    pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Self + '_ {
        |error| Self::File {
            path: path.to_owned(),
            error,
        }
    }

    pub(crate) fn kind(&self) -> Option<io::ErrorKind> {
        match self {
            Self::File { error, .. } => Some(error.kind()),
            _ => None,
        }
    }
}

/// Why a source is missing or has stopped, for people.
#[derive(Clone, Debug)]
pub(crate) struct Why(pub String);

impl From<Error> for Why {
    fn from(error: Error) -> Self {
        match error.kind() {
            Some(io::ErrorKind::PermissionDenied) if !rustix::process::geteuid().is_root() => {
                "it needs root; run this with sudo".into()
            }
            _ => Self(error.to_string()),
        }
    }
}

impl From<&str> for Why {
    fn from(why: &str) -> Self {
        Self(why.to_owned())
    }
}
