// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a reset, or the boot after it, may do to the ring.

use super::Smu;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

/// One kind of harm. Ranges count the ring's slots, up to [`super::RING_ENTRIES`].
#[derive(Clone, Debug)]
pub enum Damage {
    /// These slots are cleared.
    Wipe(Range<usize>),
    /// These slots get random bytes, the same in every run.
    Noise(Range<usize>),
    /// The firmware spills this many counting entries, from wherever it writes next.
    Boot(usize),
}

impl Smu {
    /// Does `damage` now.
    pub fn damage(&mut self, damage: Damage) {
        match damage {
            Damage::Wipe(slots) => self.fill(slots, |_| 0),
            Damage::Noise(slots) => self.fill(slots, |word| {
                let mut hasher = DefaultHasher::new();
                word.hash(&mut hasher);
                hasher.finish() as u32
            }),
            Damage::Boot(entries) => {
                self.burst(entries);
                self.spill();
            }
        }
    }

    /// Waits for the OS's first access, since QEMU resets a device more than once on its way up.
    pub(super) fn do_damage_of_reset(&mut self) {
        for damage in std::mem::take(&mut self.damage_due) {
            self.damage(damage);
        }
    }

    fn fill(&mut self, slots: Range<usize>, value: impl Fn(u64) -> u32) {
        let Some(region) = self.config.region else {
            return;
        };
        self.buffer.finish_spill(&self.dram);
        for word in 2 * slots.start as u64..2 * slots.end as u64 {
            self.dram.write(region.address + 4 * word, value(word));
        }
    }
}
