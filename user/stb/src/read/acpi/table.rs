// SPDX-License-Identifier: MIT OR Apache-2.0

//! The header that every table has, and the two tables that hold no AML: the FADT and the IVRS.

use std::ops::RangeInclusive;

use byteorder::{ByteOrder, LittleEndian};
use itertools::Itertools;

use super::facts::{printable, Ivrs, IvrsDevice};

pub const HEADER_LEN: usize = 36;
/// Below 2^24, so the last byte of a length is zero, which it never is in text.
const MAX_LEN: usize = (1 << 24) - 1;
/// Real tables have a few.
const MAX_IVMD_BLOCKS: usize = 256;
const ALLOWED: [&str; 4] = ["DSDT", "SSDT", "FACP", "IVRS"];
const WITH_LICENCE_KEYS: [&str; 2] = ["MSDM", "SLIC"];

/// Whether a table with this signature may be copied into a report: `DSDT`, `SSDT`, `FACP` and
/// `IVRS`. Others, such as `MSDM` and `SLIC`, can hold licence keys.
pub fn is_allowed(signature: &str) -> bool {
    ALLOWED.contains(&signature)
}

/// The signature of the ACPI table that these bytes are, or `None` if they are something else.
///
/// An allowed table, an `MSDM` or a `SLIC` is recognised even if it is cut short or padded.
pub fn signature(bytes: &[u8]) -> Option<&str> {
    let signature = std::str::from_utf8(&bytes.get(..HEADER_LEN)?[..4]).ok()?;
    let len = stated_len(bytes);
    let is_known = is_allowed(signature) || WITH_LICENCE_KEYS.contains(&signature);
    let is_plain = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '!';
    let is_whole = len == bytes.len() && signature.chars().all(is_plain);
    ((HEADER_LEN..=MAX_LEN).contains(&len) && (is_known || is_whole)).then_some(signature)
}

/// An allowed table, without whatever follows it. `None` for anything else.
pub(crate) fn allowed_table(bytes: &[u8]) -> Option<&[u8]> {
    Table::new("", bytes).ok().map(|table| table.bytes)
}

fn stated_len(header: &[u8]) -> usize {
    LittleEndian::read_u32(&header[4..]) as usize
}

pub struct Table<'a> {
    pub name: &'a str,
    pub signature: &'a str,
    /// With the header, and without what follows the stated length.
    pub bytes: &'a [u8],
}

impl<'a> Table<'a> {
    pub fn new(name: &'a str, bytes: &'a [u8]) -> Result<Self, String> {
        let signature = signature(bytes).ok_or("left out: not an ACPI table")?;
        if !is_allowed(signature) {
            return Err(format!("left out: {signature} tables are not read"));
        }
        let bytes = &bytes[..stated_len(bytes).min(bytes.len())];
        Ok(Table {
            name,
            signature,
            bytes,
        })
    }

    pub fn holds_aml(&self) -> bool {
        matches!(self.signature, "DSDT" | "SSDT")
    }

    pub fn revision(&self) -> u8 {
        self.bytes[8]
    }

    pub fn is_cut(&self) -> bool {
        self.bytes.len() < stated_len(self.bytes)
    }

    /// What the header shows to be wrong.
    pub fn damage(&self) -> Option<String> {
        if self.is_cut() {
            let (len, stated) = (self.bytes.len(), stated_len(self.bytes));
            return Some(format!("the table is cut short: {len} of {stated} bytes"));
        }
        let sum = self.bytes.iter().copied().fold(0, u8::wrapping_add);
        (sum != 0).then(|| "the checksum is wrong, so the table may be damaged".into())
    }

    /// The FADT's flag `LOW_POWER_S0_IDLE_CAPABLE`.
    pub fn low_power_idle(&self) -> Option<bool> {
        let flags = LittleEndian::read_u32(self.bytes.get(112..116)?);
        Some(flags & (1 << 21) != 0)
    }

    pub fn ivrs(&self) -> Option<Ivrs> {
        let info = LittleEndian::read_u32(self.bytes.get(36..40)?);
        let (mut listed, mut with_memory) = (Vec::new(), Vec::new());
        let is_whole = ivrs_blocks(self.bytes, &mut listed, &mut with_memory).is_some();
        let mut has_memory = vec![false; 1 << 16];
        with_memory.truncate(MAX_IVMD_BLOCKS);
        for ids in with_memory.iter().filter(|it| !it.is_empty()) {
            has_memory[usize::from(*ids.start())..=usize::from(*ids.end())].fill(true);
        }
        let complete = |(id, device): (u16, IvrsDevice)| IvrsDevice {
            has_memory: has_memory[usize::from(id)],
            ..device
        };
        // Each IOMMU is described several times, in formats of different ages.
        let devices = listed.into_iter().map(complete).sorted().dedup().collect();
        Some(Ivrs {
            preboot_dma_protection: info & 2 != 0,
            devices,
            complete: is_whole && !self.is_cut(),
        })
    }
}

/// The layout is that of Linux's `drivers/iommu/amd/init.c`.
fn ivrs_blocks(
    table: &[u8],
    devices: &mut Vec<(u16, IvrsDevice)>,
    with_memory: &mut Vec<RangeInclusive<u16>>,
) -> Option<()> {
    let mut rest = table.get(48..)?;
    while !rest.is_empty() {
        let len = usize::from(LittleEndian::read_u16(rest.get(2..4)?));
        let block = rest.get(..len.min(rest.len())).filter(|_| len >= 4)?;
        match block[0] {
            0x10 => ivrs_entries(block.get(24..)?, devices)?,
            0x11 | 0x40 => ivrs_entries(block.get(40..)?, devices)?,
            0x20..=0x22 => with_memory.extend(ivmd_devices(block.get(..32)?)),
            _ => {}
        }
        rest = rest.get(len..)?;
    }
    Some(())
}

/// The ids of the devices that a block sets memory aside for.
fn ivmd_devices(block: &[u8]) -> Option<RangeInclusive<u16>> {
    const UNITY_OR_EXCLUDED: u8 = 0x01 | 0x08;
    let [first, last] = [4, 6].map(|at| LittleEndian::read_u16(&block[at..]));
    let is_used = block[1] & UNITY_OR_EXCLUDED != 0 && LittleEndian::read_u64(&block[24..]) > 0;
    is_used.then_some(match block[0] {
        0x20 => 0..=u16::MAX,
        0x21 => first..=first,
        _ => first..=last,
    })
}

fn ivrs_entries(mut rest: &[u8], devices: &mut Vec<(u16, IvrsDevice)>) -> Option<()> {
    const BY_HID: u8 = 0xF0;
    let text = |bytes: &[u8]| printable(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes));
    while let Some(&kind) = rest.first() {
        let len = match kind {
            ..0x80 => 4 << (kind >> 6),
            BY_HID => 22 + usize::from(*rest.get(21)?),
            _ => return None,
        };
        let (entry, after) = rest.split_at_checked(len)?;
        if kind == BY_HID {
            let uid = match (entry[20], &entry[22..]) {
                (1, uid) if (1..=8).contains(&uid.len()) => {
                    Some(LittleEndian::read_uint(uid, uid.len()).to_string())
                }
                (2, uid) => Some(text(uid)),
                _ => None,
            };
            let device = IvrsDevice {
                hid: text(&entry[4..12]),
                uid,
                has_memory: false,
            };
            devices.push((LittleEndian::read_u16(&entry[1..]), device));
        }
        rest = after;
    }
    Some(())
}
