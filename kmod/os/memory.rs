// SPDX-License-Identifier: GPL-2.0

//! Mappings of physical memory that is not ours.

use core::ptr::NonNull;

use kernel::{io::Io, page::PAGE_SIZE, prelude::*, task::might_sleep};

use super::{bindings, compat};

fn intersection(address: u64, len: usize, flags: u32, desc: u32) -> u32 {
    // SAFETY: The call takes no pointer; it only searches the resource tree, under its lock.
    unsafe { bindings::region_intersects(address, len, flags as usize, desc as usize) as u32 }
}

fn touches_ram(address: u64, len: usize) -> bool {
    let (flags, desc) = (bindings::IORESOURCE_SYSTEM_RAM, bindings::IORES_DESC_NONE);
    intersection(address, len, flags, desc) != bindings::REGION_DISJOINT
}

/// How many of the `len` bytes at `address` firmware has reserved and nothing in the kernel has
/// claimed, in whole pages without a gap.
pub(crate) fn reserved_len(address: u64, len: usize) -> usize {
    // A page at a time, because `region_intersects` overlooks holes within a range.
    let reserved = |offset: &usize| {
        address.checked_add(*offset as u64).is_some_and(|page| {
            let find =
                |flags, desc| intersection(page, PAGE_SIZE, bindings::IORESOURCE_MEM | flags, desc);
            // Firmware also reserves registers, such as PCI configuration space. Those are busy.
            find(0, bindings::IORES_DESC_RESERVED) == bindings::REGION_INTERSECTS
                && find(bindings::IORESOURCE_BUSY, bindings::IORES_DESC_NONE)
                    == bindings::REGION_DISJOINT
        })
    };
    let pages = (0..len / PAGE_SIZE).map(|page| page * PAGE_SIZE);
    pages.take_while(reserved).count() * PAGE_SIZE
}

/// Device registers, mapped without being claimed: `amd_pmc` uses others in the same page.
///
/// # Invariants
///
/// The range is a live `ioremap` that this value owns, and is not RAM.
pub(crate) struct Registers(compat::MmioRaw);

impl Registers {
    /// Maps `len` bytes at `address`, unless any of them is RAM.
    pub(crate) fn map(address: u64, len: usize) -> Result<Self> {
        if touches_ram(address, len) {
            return Err(EINVAL);
        }
        // SAFETY: The range is not RAM, so the mapping aliases no memory of the kernel's.
        let mapping = NonNull::new(unsafe { bindings::ioremap(address, len) }).ok_or(ENOMEM)?;
        // INVARIANT: Mapped and checked just above.
        compat::mmio_raw(mapping.as_ptr() as usize, len)
            .map(Self)
            // SAFETY: The mapping is live, and nothing else refers to it.
            .inspect_err(|_| unsafe { bindings::iounmap(mapping.as_ptr()) })
    }

    fn io(&self) -> compat::Mmio<'_> {
        // SAFETY: By the type invariant the range is mapped for as long as `self` is borrowed.
        unsafe { compat::mmio(&self.0) }
    }

    /// Reads the register at `offset`.
    pub(crate) fn read(&self, offset: usize) -> Result<u32> {
        self.io().try_read32(offset)
    }

    /// Writes the register at `offset`.
    pub(crate) fn write(&self, offset: usize, value: u32) -> Result {
        self.io().try_write32(value, offset)
    }
}

impl Drop for Registers {
    fn drop(&mut self) {
        // SAFETY: By the type invariant we own this mapping.
        unsafe { bindings::iounmap(self.0.addr() as *mut c_void) };
    }
}

/// Reserved memory that firmware writes, mapped for reading.
///
/// # Invariants
///
/// `words` is a live `memremap` that this value owns. It is aligned, and is not RAM.
pub(crate) struct Reserved {
    words: NonNull<[u64]>,
}

// SAFETY: A kernel mapping can be read, and unmapped, from any thread.
unsafe impl Send for Reserved {}

impl Reserved {
    const WORD: usize = size_of::<u64>();
    /// Reads are uncached: this many bytes are estimated to take a few milliseconds.
    const CHUNK: usize = 64 << 10;

    /// Maps `len` bytes at `address`, unless any of them is RAM.
    pub(crate) fn map(address: u64, len: usize) -> Result<Self> {
        if address % Self::WORD as u64 != 0 || touches_ram(address, len) {
            return Err(EINVAL);
        }
        // Write-back could serve stale data, and would make `amd_pmc`'s later `ioremap` fail.
        let flags = bindings::MEMREMAP_WC as usize;
        // SAFETY: The range is not RAM, so the mapping aliases no memory of the kernel's.
        let start = NonNull::new(unsafe { bindings::memremap(address, len, flags) });
        // INVARIANT: Mapped and checked just above; a mapping keeps the offset within a page.
        Ok(Self {
            words: NonNull::slice_from_raw_parts(start.ok_or(ENOMEM)?.cast(), len / Self::WORD),
        })
    }

    /// Fills `to` from `offset`, eight bytes at a time. May sleep after each [`Self::CHUNK`].
    pub(crate) fn copy(&self, offset: usize, to: &mut [u8]) -> Result {
        let end = offset.checked_add(to.len()).ok_or(EINVAL)?;
        if offset % Self::WORD != 0 || end % Self::WORD != 0 || end / Self::WORD > self.words.len()
        {
            return Err(EINVAL);
        }
        let mut index = offset / Self::WORD;
        for chunk in to.chunks_mut(Self::CHUNK) {
            for word in chunk.chunks_exact_mut(Self::WORD) {
                // SAFETY: `index` is within `words` by the check above, and by the type invariant
                // those are mapped and aligned. The memory is outside every Rust allocation, so
                // firmware's writes are no data race for a volatile read.
                let value = unsafe { self.words.cast::<u64>().add(index).read_volatile() };
                word.copy_from_slice(&value.to_ne_bytes());
                index += 1;
            }
            if chunk.len() == Self::CHUNK {
                might_sleep();
            }
        }
        Ok(())
    }
}

impl Drop for Reserved {
    fn drop(&mut self) {
        // SAFETY: By the type invariant we own this mapping.
        unsafe { bindings::memunmap(self.words.as_ptr().cast()) };
    }
}
