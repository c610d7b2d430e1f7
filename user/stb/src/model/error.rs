// SPDX-License-Identifier: MIT OR Apache-2.0

//! Why an input cannot be decoded.

use super::{archive, product::Product, wrapping};

/// Why an input cannot be decoded. The messages name `stbread`'s flags where one helps.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is some other, known kind of thing.
    #[error("this is {0}, not a trace")]
    Foreign(&'static str),
    /// The input is one of journald's own files.
    #[error(
        "this is a binary systemd journal; convert it with: journalctl --file FILE -o export \
         >journal.txt (or --directory FOLDER, for all of its files)"
    )]
    BinaryJournal,
    /// The input is text in an encoding that it does not name.
    #[error("this is text, but not in UTF-8; save it as UTF-8, with an editor or with iconv")]
    OtherEncoding,
    /// The input is something that `stbread` has made of the evidence.
    #[error("this is {0} that stbread wrote; give what it was made from")]
    Derived(Product),
    /// What the input was sent in cannot be removed.
    #[error(transparent)]
    Wrapping(#[from] wrapping::Error),
    /// Nothing can be taken from a bundle or a tar archive.
    #[error(transparent)]
    Archive(#[from] archive::Error),
    /// A list of numbers may be a dump or a port-80 log.
    #[error(transparent)]
    AmbiguousList(#[from] AmbiguousList),
    /// Nothing in the input looks like entries.
    #[error(
        "this does not look like a trace: neither column of words rises like a clock \
         (--word-order decodes it anyway); if it is text, save it as UTF-8"
    )]
    NotATrace,
    /// Either word could be the stamp.
    #[error(
        "cannot tell the codes from the timestamps: pass --word-order code-first or \
         --word-order time-first"
    )]
    AmbiguousWordOrder,
    /// The place given for a ring's oldest entry cannot be right.
    #[error("--ring-start {offset} is not the offset of an entry in this ring of {len} bytes")]
    RingStart {
        /// What was given.
        offset: usize,
        /// The size of the ring.
        len: usize,
    },
    /// A snapshot from a newer driver.
    #[error("this snapshot has format version {0}; a newer stbread is needed to read it")]
    SnapshotVersion(u16),
    /// A snapshot whose header is cut or contradicts itself.
    #[error("this snapshot's header is damaged: {0}")]
    SnapshotHeader(&'static str),
    /// The record of a stall from a newer driver.
    #[error("this stall record has format version {0}; a newer stbread is needed to read it")]
    StallVersion(u16),
    /// The record of a stall that cannot be trusted.
    #[error("this stall record is damaged: {0}")]
    StallRecord(&'static str),
    /// A recording from a newer release.
    #[error("this recording has format version {0}; a newer stbread is needed to read it")]
    RecordingVersion(u32),
    /// A baseline is from another SoC than the input.
    #[error("this baseline is from a {}, and the input from a {}", theirs, ours.name())]
    OtherSoc {
        /// The baseline's.
        theirs: String,
        /// The input's.
        ours: crate::abi::Soc,
    },
    /// A stream failed while it was read.
    #[error("{0}")]
    Io(String),
    /// The input holds nothing.
    #[error("this is empty")]
    Empty,
    /// A line of a text file is not what the kernel prints.
    #[error("line {line}: {what}")]
    Line {
        /// Counted from 1.
        line: usize,
        /// What is wrong with it.
        what: String,
    },
    /// One of the above, in one part of a capture.
    #[error("{part}: {error}")]
    InPart {
        /// The part's name.
        part: String,
        /// What is wrong with it.
        error: Box<Error>,
    },
}

impl Error {
    /// What is wrong, without where.
    pub fn cause(&self) -> &Self {
        match self {
            Self::InPart { error, .. } => error.cause(),
            error => error,
        }
    }

    /// Whether the input is sound, but a bundle came before it. To go on would hide its sleeps.
    pub fn is_second_bundle(&self) -> bool {
        *self.cause() == Self::Archive(archive::Error::Second)
    }

    pub(crate) fn in_part(self, part: &str) -> Self {
        Self::InPart {
            part: part.to_owned(),
            error: Box::new(self),
        }
    }
}

/// Rows of hex numbers with nothing to say what they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "these numbers have no offsets, no known codes and no rising timestamps; if they are a \
     dump of a trace give --hex-list dump, and if a port-80 log, --hex-list postcodes"
)]
pub struct AmbiguousList;
