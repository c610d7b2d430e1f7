// SPDX-License-Identifier: GPL-2.0

//! The state of a bound device, shared by the files and the sleep hooks.

use kernel::{
    prelude::*,
    sync::{
        atomic::{Atomic, Relaxed},
        new_mutex, Mutex, MutexGuard,
    },
    time::{delay::fsleep, Delta},
};

use crate::{
    abi::{self, Moment, Soc, SocId, TailHeader},
    anchors::Anchors,
    machine::{self, Machine},
    module_parameters,
    os::{compat::Flag, system},
    smu::{self, Port, Source},
};

/// The gap within a close pair of anchors: long enough for a first estimate of the tick rate, and
/// too short for 32 bits to wrap at any rate.
const PAIR_GAP: Delta = Delta::from_millis(2);

/// The trace buffer of this machine.
#[pin_data]
pub(crate) struct Stb {
    pub(crate) id: SocId,
    pub(crate) soc: Soc,
    /// As in [`crate::abi::Header::boot_tag`].
    pub(crate) boot_tag: u128,
    /// Whether every load in this boot makes a tag with the same [`abi::boot_key`].
    pub(crate) has_boot_key: bool,
    /// Held for as long as the SMU takes, so no sleep hook may wait for it.
    #[pin]
    source: Mutex<Source<Machine>>,
    /// Held briefly. Nests inside `source`.
    #[pin]
    pub(crate) anchors: Mutex<Anchors>,
    /// Counts the beginnings and the ends of hibernations: odd during one.
    hibernation_edges: Atomic<u32>,
    /// That count when the region was last forgotten. Only used under `source`.
    edges_seen: Atomic<u32>,
}

impl Stb {
    /// Touches no hardware.
    pub(crate) fn new() -> Result<impl PinInit<Self>> {
        let (id, soc) = machine::identify()?;
        let port = Port::of(soc, module_parameters::allow_unverified_port.is_set());
        let mut source = Source::new(Machine, port, system::random())?;
        let anchors = Anchors::new()?;
        let boot_key = system::boot_key();
        let random = [(); 3].map(|()| system::random());
        let boot_tag = abi::new_tag(boot_key.unwrap_or_else(system::random), random);
        if module_parameters::panic_tail.is_set() {
            source.log_tail_in_panic(TailHeader {
                boot_tag,
                root: id.root,
                family: id.family,
                model: id.model,
                flags: 0,
            });
        }
        Ok(pin_init!(Self {
            id,
            soc,
            boot_tag,
            has_boot_key: boot_key.is_some(),
            source <- new_mutex!(source),
            anchors <- new_mutex!(anchors),
            hibernation_edges: Atomic::new(0),
            edges_seen: Atomic::new(0),
        }))
    }

    /// Locks the source. It never holds a region from before a hibernation, which may have moved.
    pub(crate) fn source(&self) -> MutexGuard<'_, Source<Machine>> {
        let mut source = self.source.lock();
        let edges = self.hibernation_edges.load(Relaxed);
        // Tasks run both before the image is made and after it is restored, between the same edges.
        if self.edges_seen.xchg(edges, Relaxed) != edges || edges % 2 == 1 {
            source.forget_region();
        }
        source
    }

    /// Notes whether a hibernation is under way.
    pub(crate) fn set_hibernating(&self, hibernating: bool) {
        // An end comes without its beginning if we were bound between the two.
        let edges = self.hibernation_edges.load(Relaxed);
        let next = (edges | 1).wrapping_add(u32::from(!hibernating));
        self.hibernation_edges.store(next, Relaxed);
    }

    /// Writes the boot tag, and the first anchors.
    pub(crate) fn mark_load(&self) -> Result {
        self.write_tag()?;
        self.anchor_pair(Moment::Load);
        Ok(())
    }

    /// Writes the boot tag, which an anchor must follow.
    pub(crate) fn write_tag(&self) -> Result {
        let mut words = abi::tag_words(self.boot_tag).into_iter();
        Ok(words.try_for_each(|word| smu::post(&Machine, word))?)
    }

    /// Writes two anchors, close enough to give the tick rate.
    pub(crate) fn anchor_pair(&self, moment: Moment) {
        self.anchors.lock().write(moment);
        fsleep(PAIR_GAP);
        self.anchors.lock().write(moment);
    }
}
