// SPDX-License-Identifier: GPL-2.0

//! What the driver does around a sleep: an anchor at each step, and a flush at each end.
//!
//! The first flush puts the boot tag in DRAM, where it may outlive a hang. The second keeps a good
//! sleep from looking like one. A worker sends both, so a hook waits for no lock and no SMU.

use kernel::{
    prelude::*,
    sync::{
        atomic::{Acquire, Atomic, AtomicFlag, Relaxed, Release},
        Arc,
    },
    time::{delay::fsleep, Delta, Instant, Monotonic},
};

use crate::{
    abi::{self, Mode, Moment},
    machine::Machine,
    module_parameters,
    os::{
        compat::Flag,
        sleep::{Listener, Subscription},
        work::{Deferred, Job},
    },
    smu,
    stb::Stb,
};

/// The longest that a hook waits for the worker, and how often it looks.
const FLUSH_WAIT: Delta = Delta::from_millis(4);
const FLUSH_STEP: Delta = Delta::from_micros(100);

struct Watcher {
    stb: Arc<Stb>,
    flusher: Arc<Flusher>,
    flush: Deferred<Flusher>,
    drain: Deferred<Stb>,
}

impl Listener for Watcher {
    fn reached(&self, moment: Moment) {
        match moment {
            Moment::SuspendBegin => self.begin(moment),
            Moment::HibernateBegin => {
                self.begin(moment);
                self.stb.set_hibernating(true);
            }
            Moment::SuspendEnd => {
                self.stb.anchors.lock().write(moment);
                // Programs that set power limits again are told of the resume only after this.
                self.flush(false);
                self.drain.schedule();
            }
            Moment::HibernateEnd => {
                self.stb.anchors.lock().write(moment);
                self.stb.set_hibernating(false);
                self.drain.schedule();
            }
            _ => self.stb.anchors.lock().write(moment),
        }
    }
}

impl Watcher {
    fn begin(&self, moment: Moment) {
        // An SMN that fails here fails the anchor too, which is counted.
        let _ = self.stb.write_tag();
        let anchor = {
            let mut anchors = self.stb.anchors.lock();
            anchors.write(moment);
            anchors.newest_code()
        };
        pr_info!("boot tag {:032x}, anchor {anchor:#x}\n", self.stb.boot_tag);
        self.flush(true);
    }

    fn flush(&self, is_before_sleep: bool) {
        let flusher = &self.flusher;
        flusher.is_before_sleep.store(is_before_sleep, Relaxed);
        let ticket = flusher.asked.fetch_add(1, Release).wrapping_add(1);
        self.flush.schedule();

        let start = Instant::<Monotonic>::now();
        while flusher.served.load(Acquire) != ticket && start.elapsed() < FLUSH_WAIT {
            fsleep(FLUSH_STEP);
        }
    }
}

struct Flusher {
    stb: Arc<Stb>,
    is_before_sleep: AtomicFlag,
    /// Counts the hooks' requests.
    asked: Atomic<u32>,
    /// That count when the last finished flush began.
    served: Atomic<u32>,
}

impl Job for Flusher {
    fn run(&self) {
        let mut source = self.stb.source();
        let ticket = self.asked.load(Acquire);
        let is_flushed = module_parameters::flush_on_sleep.is_set() && source.flush_briefly();
        let may_spill = source.reason().mode() != Mode::Fifo;
        if !is_flushed && may_spill && self.is_before_sleep.load(Relaxed) {
            // No sleep may fail for our sake.
            let _ = smu::post(&Machine, abi::SLEEP_UNFLUSHED);
        }
        self.served.store(ticket, Release);
    }
}

impl Job for Stb {
    /// Saves the sleep's entries from the small FIFO. It stays off the port: by now other programs
    /// may be using it.
    fn run(&self) {
        // The next read drains again, and reports what fails then.
        let _ = self.source().drain_fifo();
    }
}

/// Anchors each sleep in `stb`, until the result is dropped.
pub(crate) fn subscribe(stb: Arc<Stb>) -> Result<Subscription> {
    let flusher = Flusher {
        stb: stb.clone(),
        is_before_sleep: AtomicFlag::new(false),
        asked: Atomic::new(0),
        served: Atomic::new(0),
    };
    let flusher = Arc::new(flusher, GFP_KERNEL)?;
    let watcher = Watcher {
        flush: Deferred::new(flusher.clone())?,
        drain: Deferred::new(stb.clone())?,
        flusher,
        stb,
    };
    Subscription::new(Arc::new(watcher, GFP_KERNEL)?)
}
