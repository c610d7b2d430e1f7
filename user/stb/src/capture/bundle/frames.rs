// SPDX-License-Identifier: MIT OR Apache-2.0

//! A bundle's zstd frames, each of which can be read without the others.

use std::{
    cell::Cell,
    io::{self, Read, Write},
};

use memchr::memmem;
use zstd::zstd_safe::{DCtx, ResetDirective};

use crate::capture::paste;

const MAGIC: &[u8] = b"\x28\xB5\x2F\xFD";
/// A skippable frame after each frame, which tells a bundle even when its start is gone.
const SIGNATURE: &[u8] = b"\x5B\x2A\x4D\x18\x08\0\0\0stbread\0";
/// Each try takes time, and an input can be made of nothing but [`MAGIC`].
const MAX_FAILURES: usize = 1000;

thread_local! {
    /// To make one, with its window, takes longer than to unpack a small bundle.
    static CONTEXT: Cell<Option<DCtx<'static>>> = const { Cell::new(None) };
}

pub(super) fn write<W: Write>(
    out: &mut W,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut frame = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
    frame.include_checksum(true)?;
    fill(&mut frame)?;
    frame.finish()?.write_all(SIGNATURE)
}

pub(super) fn are_signed(bytes: &[u8]) -> bool {
    memmem::find(bytes, SIGNATURE).is_some()
}

/// Whether `head`, the first few KiB of a file, is the start of a bundle.
pub(crate) fn is_start(head: &[u8]) -> bool {
    head.starts_with(MAGIC) && are_signed(head)
}

/// Passes on each frame whose checksum holds. Returns whether `bytes` held nothing else.
pub(super) fn read(
    mut bytes: &[u8],
    limit: usize,
    mut sink: impl FnMut(&[u8]),
) -> Result<bool, paste::Error> {
    let (mut room, mut failures, mut is_whole) = (limit, 0, true);
    let (mut context, mut content) = (
        CONTEXT.take().unwrap_or_default(),
        Vec::with_capacity(8 << 10),
    );
    while let Some(start) = memmem::find(bytes, MAGIC).filter(|_| failures < MAX_FAILURES) {
        is_whole &= start == 0;
        let mut rest = &bytes[start..];
        content.clear();
        // This forgets what a damaged frame has left behind, and cannot fail.
        _ = context.reset(ResetDirective::SessionOnly);
        let frame = zstd::Decoder::with_context(&mut rest, &mut context).single_frame();
        let read = frame
            .take((room as u64).saturating_add(1))
            .read_to_end(&mut content);
        room = room
            .checked_sub(content.len())
            .ok_or(paste::Error::TooLarge(limit))?;
        if read.is_ok() {
            sink(&content);
            bytes = rest.strip_prefix(SIGNATURE).unwrap_or(rest);
        } else {
            (failures, is_whole) = (failures + 1, false);
            bytes = &bytes[start + MAGIC.len()..];
        }
    }
    CONTEXT.set(Some(context));
    Ok(is_whole && bytes.is_empty())
}
