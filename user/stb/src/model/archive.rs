// SPDX-License-Identifier: MIT OR Apache-2.0

//! Why an archive cannot be read.

/// Why nothing can be taken from an archive.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A newer release wrote it.
    #[error("this bundle has format version {0}; a newer stbread is needed to read it")]
    Version(u32),
    /// Every part of it is cut or damaged.
    #[error("this archive is damaged, and none of its parts is intact")]
    NothingIntact,
    /// It is whole, and holds no evidence.
    #[error("nothing in this archive can be read{}", .0.iter().flat_map(|why| ["\n", why]).collect::<String>())]
    NothingReadable(Vec<String>),
    /// The figures of one bundle would be taken for those of the other's sleeps.
    #[error(
        "bundles cannot be merged into one: give one at a time (stbread history --bundle picks one \
         from a store), or give them all to diagnose, latency, query or view"
    )]
    Second,
    /// Archives lie in one another further than anyone would pack them.
    #[error("this archive lies too deep in others; unpack it first")]
    TooDeep,
}
