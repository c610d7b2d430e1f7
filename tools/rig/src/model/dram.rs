// SPDX-License-Identifier: MIT OR Apache-2.0

//! The guest's RAM, which the model writes as the firmware would, and its layout.

use memmap2::{MmapOptions, MmapRaw};
use rustix::fs::{memfd_create, MemfdFlags};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

const MIB: u64 = 1 << 20;
const FOUR_GIB: u64 = 1 << 32;

/// A range of physical memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The first byte.
    pub address: u64,
    /// The size in bytes.
    pub size: u64,
}

impl Region {
    /// A Spill-to-DRAM region of the usual size.
    pub const LOW: Self = Self {
        address: 256 * MIB,
        size: 16 * MIB,
    };
    /// A region of that size, at an address that needs both words.
    pub const HIGH: Self = Self {
        address: FOUR_GIB + 16 * MIB,
        size: 16 * MIB,
    };
    /// A small one, with ordinary RAM right after it.
    pub const SMALL: Self = Self {
        address: 288 * MIB,
        size: 4 * MIB,
    };
    /// Holds the table behind `smu_fw_info`.
    pub(super) const METRICS: Self = Self {
        address: 304 * MIB,
        size: MIB,
    };
    /// For `ramoops`, which the guest's command `keep_panics` loads.
    pub const PSTORE: Self = Self {
        address: 308 * MIB,
        size: MIB,
    };
    /// What the BIOS reserves.
    pub const RESERVED: [Self; 5] = [
        Self::LOW,
        Self::HIGH,
        Self::SMALL,
        Self::METRICS,
        Self::PSTORE,
    ];
}

/// RAM in a memory file that QEMU maps too.
pub struct Dram {
    file: File,
    map: MmapRaw,
}

impl Dram {
    pub(crate) const BELOW_4G: u64 = 512 * MIB;
    pub(crate) const SIZE: u64 = Self::BELOW_4G + 128 * MIB;

    /// Zeroed RAM.
    pub fn new() -> io::Result<Self> {
        let file = File::from(memfd_create("guest-ram", MemfdFlags::CLOEXEC)?);
        file.set_len(Self::SIZE)?;
        let map = MmapOptions::new().map_raw(&file)?;
        Ok(Self { file, map })
    }

    /// A path by which another process opens this RAM.
    pub(crate) fn path(&self) -> String {
        format!("/proc/{}/fd/{}", std::process::id(), self.file.as_raw_fd())
    }

    /// Stores one word at a physical address.
    pub fn write(&self, address: u64, word: u32) {
        let offset = match address.checked_sub(FOUR_GIB) {
            Some(above) => Self::BELOW_4G + above,
            None => address,
        };
        assert!(
            offset < Self::SIZE && offset % 4 == 0,
            "no word of RAM at {address:#x}"
        );
        // SAFETY: The word is aligned and inside the mapping (checked above), and no Rust
        // reference to the mapping exists.
        unsafe {
            let target = self.map.as_mut_ptr().add(offset as usize);
            target.cast::<u32>().write_volatile(word.to_le());
        }
    }
}
