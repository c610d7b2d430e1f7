// SPDX-License-Identifier: MIT OR Apache-2.0

//! The list of a bundle's parts.

use serde::{Deserialize, Serialize};

/// The manifest's name in the bundle's folder.
pub const MANIFEST: &str = "manifest.json";
/// The copy that ends the archive.
pub const SPARE_MANIFEST: &str = ".manifest.json";
/// Raised only by a change that older readers would misread.
pub(crate) const VERSION: u32 = 1;

const FORMAT: &str = "stbread-bundle";

/// What a bundle says of itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct About {
    /// The program that wrote it, and its version.
    pub writer: String,
    /// Seconds since 1970.
    pub created: u64,
    /// Whether personal details were taken out of its text.
    pub redacted: bool,
    /// What could not be read, and the like.
    pub notes: Vec<String>,
    /// Whether a file that it was made from could not be read. The notes name it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub incomplete: bool,
}

/// The fields that every version has.
#[derive(Deserialize, Serialize)]
struct FormatId {
    format: String,
    version: u32,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Manifest {
    #[serde(flatten)]
    id: FormatId,
    #[serde(flatten)]
    pub about: About,
    pub parts: Vec<ListedPart>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct ListedPart {
    pub name: String,
    pub kind: String,
    /// From the manifest's folder.
    pub path: String,
    pub size: u64,
    pub crc32: u32,
}

impl Manifest {
    pub fn new(about: About, parts: Vec<ListedPart>) -> Self {
        let (format, version) = (FORMAT.into(), VERSION);
        let id = FormatId { format, version };
        Self { id, about, parts }
    }
}

/// The format version, if `bytes` are a manifest.
pub(super) fn version(bytes: &[u8]) -> Option<u32> {
    let id: FormatId = serde_json::from_slice(bytes).ok()?;
    (id.format == FORMAT).then_some(id.version)
}

/// Whether `bytes` are a bundle's manifest, of any version.
pub fn is_manifest(bytes: &[u8]) -> bool {
    version(bytes).is_some()
}
