// SPDX-License-Identifier: MIT OR Apache-2.0

//! A model of the SMU and its Smart Trace Buffer.
//!
//! It shares no code with the driver. Time reaches it only through [`Smu::advance`], and each
//! scripted entry is stamped with the time at which it was due, so a busy host does not blur
//! the script.

mod buffer;
mod bus;
mod clock;
mod config;
mod damage;
mod dram;
mod mailbox;
mod power;
mod s2d;
pub mod script;
mod soc;

pub use buffer::{Entry, RING_ENTRIES, SRAM_ENTRIES};
pub use config::{ClockInSleep, Config, Fault, Overflow, Reply, Request, WordOrder};
pub use damage::Damage;
pub use dram::{Dram, Region};
pub use script::{Action, Sleep};
pub use soc::Soc;

use buffer::Buffer;
use clock::Clock;
use mailbox::Mailbox;
use power::Power;
use std::time::Duration;

/// What happened since power-on: the truth that tests compare with.
#[derive(Default)]
pub struct Log {
    /// Every postcode written, by the firmware or the OS.
    pub entries: Vec<Entry>,
    /// Every message on the Spill-to-DRAM port.
    pub requests: Vec<Request>,
    /// Reads and writes of any register.
    pub accesses: u64,
    /// Reads and writes of the Spill-to-DRAM port's registers.
    pub s2d_accesses: u64,
    /// Breaches of the protocol by the OS. Power-on does not clear them.
    pub violations: Vec<String>,
}

/// The modelled SoC.
pub struct Smu {
    /// Its behaviour. The clock's settings take effect at power-on, the others at once.
    pub config: Config,
    /// What it has seen and done.
    pub log: Log,
    /// The guest's RAM.
    pub dram: Dram,
    /// The region that the BIOS picks at the next reset, if not the present one.
    pub region_after_reset: Option<Region>,
    /// What the next reset does to the ring, in order.
    pub damage_at_reset: Vec<Damage>,
    damage_due: Vec<Damage>,
    soc: Soc,
    now: Duration,
    clock: Clock,
    buffer: Buffer,
    pmc: Mailbox,
    s2d: Option<Mailbox>,
    power: Power,
    /// When the next counting entry is due, and the time between them.
    chatter: Option<(Duration, Duration)>,
    chatter_count: u32,
}

impl Smu {
    /// A SoC that has just been powered on.
    pub fn new(soc: Soc, config: Config, dram: Dram) -> Self {
        Self {
            clock: Clock::new(config.tick_hz, config.first_tick, Duration::ZERO),
            config,
            log: Log::default(),
            dram,
            region_after_reset: None,
            damage_at_reset: Vec::new(),
            damage_due: Vec::new(),
            soc,
            now: Duration::ZERO,
            buffer: Buffer::default(),
            pmc: Mailbox::new(soc.pmc),
            s2d: soc.s2d.map(|(port, _)| Mailbox::new(port)),
            power: Power::default(),
            chatter: None,
            chatter_count: 0,
        }
    }

    /// Becomes another machine, with an empty trace, under a guest that keeps running.
    pub fn power_on(&mut self, config: Config) {
        self.config = config;
        self.reset();
        self.damage_due.clear();
        self.buffer = Buffer::default();
        let violations = std::mem::take(&mut self.log.violations);
        self.log = Log {
            violations,
            ..Log::default()
        };
        self.damage(Damage::Wipe(0..RING_ENTRIES));
    }

    /// The machine is reset.
    pub(crate) fn reset(&mut self) {
        self.buffer.finish_spill(&self.dram);
        if !self.config.trace_survives_reset {
            self.buffer = Buffer::default();
        }
        self.config.region = self.region_after_reset.take().or(self.config.region);
        self.clock = Clock::new(self.config.tick_hz, self.config.first_tick, self.now);
        self.pmc = Mailbox::new(self.soc.pmc);
        self.s2d = self.soc.s2d.map(|(port, _)| Mailbox::new(port));
        self.power = Power::default();
        self.chatter = None;
        self.damage_due.append(&mut self.damage_at_reset);
    }

    /// Does everything that is due by `now`.
    pub fn advance(&mut self, now: Duration) {
        while let Some(&(due, action)) = self.power.agenda.front().filter(|(due, _)| *due <= now) {
            self.power.agenda.pop_front();
            self.chatter_until(due);
            self.perform(action);
        }
        self.chatter_until(now);
    }

    fn chatter_until(&mut self, end: Duration) {
        while let Some((due, interval)) = self.chatter.filter(|(due, _)| *due <= end) {
            self.now = due;
            self.burst(1);
            self.chatter = Some((due + interval, interval));
        }
        self.now = end;
    }

    /// Writes a postcode.
    pub fn post(&mut self, code: u32) {
        let entry = Entry {
            code,
            ticks: self.clock.read(self.now),
            at: self.now,
        };
        self.log.entries.push(entry);
        self.buffer.push(entry, &self.config, &self.dram);
    }

    /// Writes `count` counting entries at once.
    pub fn burst(&mut self, count: usize) {
        for _ in 0..count {
            self.chatter_count += 1;
            self.post(script::CHATTER | (self.chatter_count & 0xFF_FFFF));
        }
    }

    /// Keeps writing counting entries at this rate; 0 stops.
    pub fn chatter(&mut self, per_second: u32) {
        let interval = Duration::from_secs(1).checked_div(per_second);
        self.chatter = interval.map(|interval| (self.now, interval));
    }

    /// Takes one word from the FIFO, as any reader of its register does.
    pub fn read_fifo(&mut self) -> u32 {
        self.buffer.pop_word().unwrap_or(self.config.empty_fifo)
    }

    /// The number of entries in SRAM.
    pub fn queued(&self) -> usize {
        self.buffer.queued()
    }

    /// The newest entry that has left SRAM, and so the last that a reset leaves of the trace.
    pub fn last_in_dram(&self) -> Option<Entry> {
        self.log.entries.iter().rev().nth(self.queued()).copied()
    }

    /// The count of bytes pushed.
    pub fn pushed(&self) -> u32 {
        self.buffer.pushed
    }

    /// Moves SRAM to DRAM now, as the firmware does at its watermark.
    pub fn spill(&mut self) {
        self.buffer.start_spill(&self.config, &self.dram);
        self.buffer.finish_spill(&self.dram);
    }

    /// Sets the count of bytes pushed, and with it the write position.
    pub fn set_pushed(&mut self, bytes: u32) {
        self.buffer.finish_spill(&self.dram);
        self.buffer.pushed = bytes;
    }

    /// Gives the answer that [`Reply::Silent`] holds back.
    pub fn answer_now(&mut self) {
        if let Some(s2d) = &mut self.s2d {
            s2d.hurry(self.now);
        }
    }
}
