// SPDX-License-Identifier: MIT OR Apache-2.0

//! Takes what somebody sent into a [`Capture`]: unwrapped, unpacked and recognised.

use std::borrow::Cow;

use crate::{
    bundle::{self, Archive, Member},
    kernel,
    paste::{self, Content, HexList, Layer},
    recognise::{recognise_binary, recognise_text, refuse_derived},
    Capture, Error, Kind, Part,
};

/// A bundle in a tar archive is as far as anyone packs.
const MOST_DEPTH: usize = 2;

impl Capture {
    /// Adds `bytes` as whatever they turn out to be. A bundle gives each of its parts.
    pub fn add(&mut self, name: &str, bytes: Vec<u8>) -> Result<(), Error> {
        self.add_with(name, bytes, &paste::Options::default())
    }

    /// As [`Self::add`], with a say in how `sent` is unwrapped.
    pub fn add_with(
        &mut self,
        name: &str,
        sent: Vec<u8>,
        options: &paste::Options,
    ) -> Result<(), Error> {
        self.add_nested(name, sent, options, 0)
    }

    /// Adds a bundle that was unpacked into a folder, given each file's path and content.
    pub fn add_unpacked(
        &mut self,
        name: &str,
        files: Vec<(String, Vec<u8>)>,
        options: &paste::Options,
    ) -> Result<(), Error> {
        self.add_archive(name, Archive::from_files(files), &[], options, 0)
    }

    fn add_nested(
        &mut self,
        name: &str,
        sent: Vec<u8>,
        options: &paste::Options,
        depth: usize,
    ) -> Result<(), Error> {
        let in_part = |error: Error| error.in_part(name);
        refuse_derived(&sent).map_err(in_part)?;
        let bundle = Archive::from_frames(&sent, options.max_size);
        if let Some(archive) = bundle.map_err(|error| in_part(error.into()))? {
            drop(sent);
            return self.add_archive(name, archive, &[Layer::Zstd], options, depth);
        }
        let clean = paste::unwrap(&sent, options).map_err(|error| in_part(error.into()))?;
        let warnings = clean.warnings.iter().map(|text| format!("{name}: {text}"));
        self.warnings.extend(warnings);
        refuse_derived(match &clean.content {
            Content::Binary(bytes) => bytes,
            Content::Text(text) => text.as_bytes(),
        })
        .map_err(in_part)?;
        let postcodes = options.hex_list == Some(HexList::Postcodes);
        let kind = match &clean.content {
            Content::Binary(bytes) => match Archive::from_tar(bytes) {
                Some(tar) => return self.add_archive(name, tar, &clean.layers, options, depth),
                None => recognise_binary(bytes),
            },
            Content::Text(text) => recognise_text(text, postcodes),
        };
        let (kind, layers) = (kind.map_err(in_part)?, clean.layers);
        let bytes = match clean.content {
            Content::Binary(Cow::Owned(bytes)) => bytes,
            Content::Text(Cow::Owned(text)) => text.into_bytes(),
            _ => sent,
        };
        let name = name.to_owned();
        let part = Part {
            name,
            kind,
            bytes,
            layers,
        };
        // A serial console goes on from the firmware to the kernel.
        if kind == Kind::Coreboot && kernel::log::tells_of_sleep(&part.bytes) {
            let kind = Kind::KernelLog;
            self.parts.push(Part {
                kind,
                ..part.clone()
            });
        }
        self.parts.push(part);
        Ok(())
    }

    fn add_archive(
        &mut self,
        name: &str,
        archive: Archive,
        layers: &[Layer],
        options: &paste::Options,
        depth: usize,
    ) -> Result<(), Error> {
        let refuse = |error: bundle::Error| Error::from(error).in_part(name);
        if depth >= MOST_DEPTH {
            return Err(refuse(bundle::Error::TooDeep));
        }
        let mut inner = Self::default();
        let members = archive.open(&mut inner.warnings).map_err(refuse)?;
        let is_bundle = members.iter().any(|member| member.kind.is_some());
        if is_bundle && (self.parts.iter()).any(|part| part.layers.contains(&Layer::Bundle)) {
            return Err(refuse(bundle::Error::Second));
        }
        let layer = if is_bundle {
            Layer::Bundle
        } else {
            Layer::Archive
        };
        for member in with_one_pstore(members) {
            // Members may be compressed again, and the limit is for all of them together.
            let used: usize = inner.parts.iter().map(|part| part.bytes.len()).sum();
            let max_size = options.max_size.saturating_sub(used);
            let options = paste::Options {
                max_size,
                ..*options
            };
            match member.kind.as_deref().map(Kind::from_key) {
                Some(Some(kind)) => inner.add_as(&member.name, kind, member.bytes),
                Some(None) => {
                    let warning = format!("{} needs a newer stbread, and is not read", member.name);
                    inner.warnings.push(warning);
                    inner.add_as(&member.name, Kind::Attachment, member.bytes);
                }
                None => {
                    let added = inner.add_nested(&member.name, member.bytes, &options, depth + 1);
                    match added {
                        Err(error) if error.is_second_bundle() => return Err(error.in_part(name)),
                        _ => (inner.warnings).extend(added.err().map(|error| error.to_string())),
                    }
                }
            }
        }
        if inner.parts.is_empty() {
            return Err(refuse(bundle::Error::NothingReadable(inner.warnings)));
        }
        let warnings = inner.warnings.iter().map(|text| format!("{name}: {text}"));
        self.warnings.extend(warnings);
        // Evidence cites a part by its name, and a file beside this may have the same.
        let clashes = (inner.parts.iter()).any(|new| self.parts.iter().any(|p| p.name == new.name));
        for mut part in inner.parts {
            if clashes {
                part.name = format!("{name}: {}", part.name);
            }
            (part.layers).splice(..0, layers.iter().copied().chain([layer]));
            self.parts.push(part);
        }
        Ok(())
    }
}

/// Makes one log of the loose files over which pstore has spread a crash.
fn with_one_pstore(members: Vec<Member>) -> Vec<Member> {
    let is_piece = |it: &Member| it.kind.is_none() && kernel::log::is_pstore_part(&it.bytes);
    let (mut pieces, mut members): (Vec<_>, Vec<_>) = members.into_iter().partition(is_piece);
    if pieces.len() > 1 {
        let texts: Vec<_> = pieces.drain(..).map(|piece| piece.bytes).collect();
        members.push(Member {
            name: kernel::log::PSTORE.into(),
            kind: None,
            bytes: texts.join(&b'\n'),
        });
    }
    members.extend(pieces);
    members
}
