// SPDX-License-Identifier: MIT OR Apache-2.0

//! Knows the files that `stbread` writes by their first bytes.

use memchr::memmem;

use crate::{capture::bundle, model::json, Kind, Product};

impl Product {
    /// How many bytes [`Self::of`] looks at.
    pub const HEAD: u64 = 64 << 10;

    pub(crate) const DIGEST_MAGIC: &'static [u8] = b"STBDIGST";
    /// The first member of a store's record.
    pub(crate) const RECORD_KEY: &'static str = "stbread_record";

    /// The kind of `bytes`, if they hold results without their evidence.
    pub(crate) fn kind_of_results(bytes: &[u8]) -> Option<Kind> {
        let head = || String::from_utf8_lossy(&bytes[..bytes.len().min(Self::HEAD as usize)]);
        match bytes {
            [b'{', ..] => json::has_key(&head(), Self::RECORD_KEY).then_some(Kind::Record),
            _ => bytes
                .starts_with(Self::DIGEST_MAGIC)
                .then_some(Kind::Digest),
        }
    }

    /// What the file that starts with `head` is.
    pub fn of(head: &[u8]) -> Option<Self> {
        let head = &head[..head.len().min(Self::HEAD as usize)];
        let generator = br#"name="generator" content="stbread "#;
        match head {
            // Protobuf: a packet and its length, then sequence 1 and its interned names.
            [0x0A, ..=0x7F, 0x50, 0x01, 0x62, ..]
            | [0x0A, 0x80..=0xFF, _, 0x50, 0x01, 0x62, ..] => Some(Self::PerfettoTrace),
            _ if head.starts_with(Self::DIGEST_MAGIC) => Some(Self::Digest),
            // The first page's header follows, whose first field is a number.
            [b'P', b'A', b'R', b'1', 0x15, ..] => Some(Self::Parquet),
            _ if head.starts_with(b"<!doctype html>") => {
                memmem::find(&head[..head.len().min(1024)], generator).map(|_| Self::Page)
            }
            [b'{', ..] => {
                let is_report = json::has_key(&String::from_utf8_lossy(head), "stbread_selftest");
                is_report.then_some(Self::SelftestReport)
            }
            _ => bundle::is_start(head).then_some(Self::Bundle),
        }
    }
}
