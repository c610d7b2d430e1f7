// SPDX-License-Identifier: MIT OR Apache-2.0

//! The layers, warnings and errors that unwrapping reports. No message quotes the input.

use std::fmt;

/// Something that was wrapped around the content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    /// One or more gzip members.
    Gzip,
    /// One or more xz streams.
    Xz,
    /// One or more zstd frames.
    Zstd,
    /// base64, wrapped or not.
    Base64,
    /// The output of `xxd`, `hexdump` or `od`.
    HexDump,
    /// UTF-16 with a byte order mark.
    Utf16,
    /// Mail quoting or Markdown fences.
    Quoting,
    /// An HTML page.
    Html,
    /// HTML's entities, or its tags for code, in other text.
    Entities,
    /// Several messages on one line.
    JoinedLines,
    /// A shell prompt or a byte order mark before binary data.
    Preamble,
    /// The SQLite database of amd-s2idle.
    Database,
    /// A [bundle](crate::bundle).
    Bundle,
    /// Any other tar or zip archive.
    Archive,
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gzip => "gzip",
            Self::Xz => "xz",
            Self::Zstd => "zstd",
            Self::Base64 => "base64",
            Self::HexDump => "hex dump",
            Self::Utf16 => "UTF-16",
            Self::Quoting => "quoting",
            Self::Html => "HTML",
            Self::Entities => "HTML entities",
            Self::JoinedLines => "joined lines",
            Self::Preamble => "preamble",
            Self::Database => "database",
            Self::Bundle => "bundle",
            Self::Archive => "archive",
        })
    }
}

/// Something that was missing or left out. Lines count from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // Each message documents its variant.
pub enum Warning {
    #[error("the {0} is cut short; reading what it holds")]
    Cut(Layer),
    #[error("the hex dump has no closing offset, so it may be cut short")]
    NoClosingOffset,
    #[error("the hex dump starts at offset {0:#x}; what came before is missing")]
    LateStart(u64),
    #[error("the {0} lacks its beginning; reading from the first whole entry")]
    NoBeginning(Layer),
    #[error(
        "the hex dump lacks {bytes} bytes in {places} place(s), the first before line {line}; \
         those entries are missing"
    )]
    MissingLines {
        line: usize,
        places: usize,
        bytes: usize,
    },
    #[error(
        "the {layer} falls out of step in {places} place(s), the first near byte {offset}, so \
         lines are missing; the entries after them were put back in step"
    )]
    OutOfStep {
        layer: Layer,
        offset: usize,
        places: usize,
    },
    #[error("line {line} interrupts the {layer}; data may be missing there")]
    Interrupted { layer: Layer, line: usize },
    #[error(
        "line {line}: with no offsets, `*` does not say how many lines it stands for; taking \
         one (dump with -v to keep them all)"
    )]
    UncountedRun { line: usize },
    #[error("another {layer} at line {line} was not read; put each in a file of its own")]
    AnotherDump { layer: Layer, line: usize },
    #[error("{bytes} bytes after the end of the {layer} were not read")]
    TrailingBytes { layer: Layer, bytes: usize },
    #[error("{lines} lines around the {layer} were not read; put a log in a file of its own")]
    TextIgnored { layer: Layer, lines: usize },
    #[error("the {layer} at line {line} was not read; put it in a file of its own")]
    DumpIgnored { layer: Layer, line: usize },
    #[error("the dump that lies {mib} MiB into the log was not read; put it in a file of its own")]
    LateDumpIgnored { mib: usize },
}

/// Why an input cannot be unwrapped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)] // Each message documents its variant.
pub enum Error {
    #[error("larger than the limit of {}, as it is or unpacked; --max-size raises it", Size(*.0))]
    TooLarge(usize),
    #[error("packed {0} or more layers deep; unpack it first")]
    TooDeep(usize),
    #[error("the {0} is cut short before any of it can be unpacked; ask for the whole file")]
    CutEmpty(Layer),
    #[error("the {layer} is damaged ({cause}), so what it unpacks to cannot be trusted")]
    Damaged { layer: Layer, cause: String },
    #[error(
        "nothing shows the byte order within this hex dump's {0}-byte groups; give \
         --dump-endian little (od, hexdump, xxd -e) or --dump-endian big (xxd -g)"
    )]
    AmbiguousEndian(usize),
    #[error(
        "line {line}: with no offsets, `*` hides how many bytes it stands for, which would \
         shift every later word; dump again with -v"
    )]
    UncountedRun { line: usize },
}

/// A number of bytes, in the largest unit that divides it.
struct Size(usize);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
        let exact = |&(shift, _): &(u32, _)| self.0.trailing_zeros() >= shift;
        let (shift, unit) = units.into_iter().find(exact).unwrap_or((0, "bytes"));
        write!(f, "{} {unit}", self.0 >> shift)
    }
}
