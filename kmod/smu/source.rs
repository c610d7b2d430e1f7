// SPDX-License-Identifier: GPL-2.0

//! The choice of mode, and the state that goes with it.

use super::{
    error::{Error, Result},
    fifo,
    hardware::Hardware,
    mailbox::{self, Mailbox},
    previous::{self, Previous},
    regs::{self, Port},
    ring::Ring,
    s2d::{self, Config, Fetched},
    tail::Tail,
};
use crate::abi::{Reason, TailHeader, RING_LEN};

enum Backend<H: Hardware> {
    /// SET_S2D_CONFIG has no lasting answer yet.
    Pending,
    S2d {
        port: Port,
        page: H::Page,
        region: H::Region,
        efr_len: usize,
        panic_watch: Option<H::PanicWatch>,
    },
    Fifo(Reason),
}

impl<H: Hardware> Backend<H> {
    fn reason(&self) -> Reason {
        match self {
            Self::Pending => Reason::Pending,
            Self::S2d { .. } => Reason::ValidRegion,
            Self::Fifo(reason) => *reason,
        }
    }
}

/// What has happened so far, for people.
#[derive(Clone, Copy, Default)]
pub(crate) struct Record {
    /// The SMU's last answer to SET_S2D_CONFIG, valid or not.
    pub(crate) config: Option<Config>,
    /// The newest copy.
    pub(crate) fetched: Option<Fetched>,
    /// How the last flush around a sleep went.
    pub(crate) sleep_flush: Option<Result>,
    /// Messages sent to the SMU.
    pub(crate) messages: u64,
    /// Operations that failed.
    pub(crate) errors: u64,
    /// Why the last of them did.
    pub(crate) last_error: Option<Error>,
}

/// The trace of one machine.
pub(crate) struct Source<H: Hardware> {
    hw: H,
    port: core::result::Result<Port, Reason>,
    backend: Backend<H>,
    /// The backend rests on an answer that may no longer hold.
    stale: bool,
    ring: Ring<H::Shared>,
    previous: Option<Previous<H::Shared>>,
    /// What a panic's tail starts with, if one is wanted.
    tail_header: Option<TailHeader>,
    sentinels: u32,
    record: Record,
}

impl<H: Hardware> Source<H> {
    /// Touches no hardware. `seed` keeps our sentinels apart from an earlier load's.
    pub(crate) fn new(hw: H, port: core::result::Result<Port, Reason>, seed: u32) -> Result<Self> {
        Ok(Self {
            ring: Ring::new(hw.share(hw.allocate(RING_LEN)?)?),
            hw,
            port,
            backend: port.map_or_else(Backend::Fifo, |_| Backend::Pending),
            stale: false,
            previous: None,
            tail_header: None,
            sentinels: seed,
            record: Record::default(),
        })
    }

    /// The S2D port of this SoC, if we may use one.
    pub(crate) fn port(&self) -> Option<Port> {
        self.port.ok()
    }

    /// The trace as of the last [`Self::fetch`].
    pub(crate) fn ring(&self) -> &Ring<H::Shared> {
        &self.ring
    }

    /// The ring as it was when we first had access to it.
    pub(crate) fn previous(&self) -> Option<&Previous<H::Shared>> {
        self.previous.as_ref()
    }

    /// Has each later set-up of Spill-to-DRAM watch for a panic.
    pub(crate) fn log_tail_in_panic(&mut self, header: TailHeader) {
        self.tail_header = Some(header);
    }

    /// Whether a panic would now log the tail.
    pub(crate) fn watches_for_panic(&self) -> bool {
        matches!(&self.backend, Backend::S2d { panic_watch, .. } if panic_watch.is_some())
    }

    /// What has happened so far.
    pub(crate) fn record(&self) -> &Record {
        &self.record
    }

    /// Why we are in the mode that we are in, right now.
    pub(crate) fn reason(&self) -> Reason {
        self.owner().unwrap_or(self.backend.reason())
    }

    /// Unmaps everything, and has the next use ask the SMU again.
    pub(crate) fn forget_region(&mut self) {
        match self.backend {
            Backend::S2d { .. } => {
                self.backend = Backend::Pending;
                // A copy of the old region must not run on into a FIFO history.
                self.ring.restart();
            }
            // The BIOS may have been changed. Until we know, draining goes on.
            _ => self.stale = true,
        }
    }

    /// Gets ready for new entries: settles the mode, and makes room in the FIFO if we read it.
    pub(crate) fn prepare(&mut self) -> Result {
        self.run(Self::drain_fifo)
    }

    /// Moves the FIFO into the ring if we read it, and never sends the SMU a message.
    pub(crate) fn drain_fifo(&mut self) -> Result {
        match (&self.backend, self.owner()) {
            (Backend::Fifo(_), None) => fifo::drain(&self.hw, &mut self.sentinels, &mut self.ring),
            _ => Ok(()),
        }
    }

    /// Moves the FIFO to DRAM if that takes only a moment. Returns whether it did.
    pub(crate) fn flush_briefly(&mut self) -> bool {
        self.record.sleep_flush = match &self.backend {
            Backend::S2d { port, page, .. } => {
                Some(Mailbox::new(&self.hw, page, *port, &mut self.record.messages).flush_briefly())
            }
            _ => Some(Err(Error::Owned(self.reason()))),
        };
        self.record.sleep_flush == Some(Ok(()))
    }

    /// Brings [`Self::ring`] up to date.
    pub(crate) fn fetch(&mut self) -> Result<Fetched> {
        let fetched = self.run(|this| match &this.backend {
            Backend::S2d {
                port, page, region, ..
            } => {
                let mut mailbox = Mailbox::new(&this.hw, page, *port, &mut this.record.messages);
                s2d::fetch(&mut mailbox, region, &mut this.ring)
            }
            backend => {
                fifo::drain(&this.hw, &mut this.sentinels, &mut this.ring)?;
                Ok(Fetched {
                    reason: backend.reason(),
                    pushed_after: this.ring.pushed(),
                    flags: 0,
                })
            }
        })?;
        self.record.fetched = Some(fetched);
        Ok(fetched)
    }

    /// Copies the Enhanced Firmware Reporting data.
    pub(crate) fn efr(&mut self) -> Result<H::Buffer> {
        self.run(|this| {
            let Backend::S2d {
                port,
                page,
                region,
                efr_len,
                ..
            } = &this.backend
            else {
                return Err(Error::NoRegion);
            };
            let mut efr = this.hw.allocate(*efr_len)?;
            let mut mailbox = Mailbox::new(&this.hw, page, *port, &mut this.record.messages);
            s2d::copy_efr(&mut mailbox, region, &mut efr)?;
            Ok(efr)
        })
    }

    /// Runs `operation` in S2D or FIFO mode, and records its failure.
    fn run<T>(&mut self, operation: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = self.settle().and_then(|()| operation(self));
        match result {
            // These say nothing about the hardware.
            Ok(_) | Err(Error::Owned(_) | Error::Interrupted | Error::NoRegion) => {}
            Err(error) => self.note(error),
        }
        result
    }

    fn note(&mut self, error: Error) {
        self.record.errors += 1;
        self.record.last_error = Some(error);
    }

    fn owner(&self) -> Option<Reason> {
        match self.backend {
            Backend::Fifo(_) => self.hw.amd_pmc_reads().then_some(Reason::AmdPmc),
            _ => mailbox::owner(&self.hw),
        }
    }

    fn settle(&mut self) -> Result {
        if self.hw.interrupted() {
            return Err(Error::Interrupted);
        }
        if let Some(owner) = self.owner() {
            return Err(Error::Owned(owner));
        }
        let unsettled = match self.backend {
            Backend::Pending => true,
            // The FIFO needs no port, so it does not wait for one.
            _ => self.stale && mailbox::owner(&self.hw).is_none(),
        };
        if let (Ok(port), true) = (self.port, unsettled) {
            self.backend = self.set_up(port)?;
            self.stale = false;
        }
        Ok(())
    }

    /// Only a lasting answer gives a backend; a passing failure is an error.
    fn set_up(&mut self, port: Port) -> Result<Backend<H>> {
        let low = self.hw.smn_read(regs::SMN_BASE_LOW)?;
        let high = self.hw.smn_read(regs::SMN_BASE_HIGH)?;
        let map_page = || {
            self.hw
                .map_page(regs::page_address(low, high)?, regs::PAGE_LEN)
        };
        let Some(page) = map_page() else {
            return Ok(Backend::Fifo(Reason::NoRegisterPage));
        };

        let mut mailbox = Mailbox::new(&self.hw, &page, port, &mut self.record.messages);
        let config = match Config::query(&mut mailbox) {
            Err(error @ Error::Rejected(_)) => {
                self.note(error);
                return Ok(Backend::Fifo(Reason::Rejected));
            }
            reply => reply?,
        };
        self.record.config = Some(config);

        Ok(match config.validate(&self.hw) {
            Ok(len) => {
                let region = self.hw.map_region(config.address, len)?;
                if self.previous.is_none() {
                    let mut mailbox =
                        Mailbox::new(&self.hw, &page, port, &mut self.record.messages);
                    self.previous = Some(previous::copy(&mut mailbox, &region)?);
                }
                let panic_watch = self.tail_header.and_then(|header| {
                    self.hw.watch_for_panic(Tail {
                        port,
                        page: map_page()?,
                        ring: self.hw.map_region(config.address, RING_LEN).ok()?,
                        header,
                    })
                });
                // Positions now count in this region, not in a FIFO history.
                self.ring.restart();
                Backend::S2d {
                    port,
                    page,
                    region,
                    efr_len: config.efr_len(len),
                    panic_watch,
                }
            }
            Err(reason) => Backend::Fifo(reason),
        })
    }
}
