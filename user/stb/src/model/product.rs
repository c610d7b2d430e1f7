// SPDX-License-Identifier: MIT OR Apache-2.0

//! The kinds of file that `stbread` writes.

use std::fmt;

/// A kind of file that `stbread` writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    /// What `collect` and `record` write.
    Bundle,
    /// What `export` writes.
    PerfettoTrace,
    /// What `view --html` writes.
    Page,
    /// What `selftest` writes.
    SelftestReport,
    /// What `export --format digest` writes.
    Digest,
    /// One file of what `export --format parquet` writes.
    Parquet,
}

impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bundle => "a bundle",
            Self::PerfettoTrace => "a Perfetto trace",
            Self::Digest => "a digest of reports",
            Self::Parquet => "a Parquet table",
            Self::Page => "a page",
            Self::SelftestReport => "a selftest report",
        })
    }
}
