// SPDX-License-Identifier: MIT OR Apache-2.0

//! Writes traces, so that a test or a benchmark reads as a script of what the machine did.

use std::time::Duration;

use crate::{
    abi::{
        self, Anchor, DriverCode, Header, Moment, PreviousHeader, Reason, TailHeader, TailLine,
        ENTRY_LEN, LINUX_CHECK, LINUX_PREPARE, LINUX_READ, LINUX_RESTORE,
    },
    Entry, WordOrder,
};

const SECOND_NS: u64 = 1_000_000_000;
const PHOENIX: abi::SocId = abi::SocId {
    root: 0x14E8,
    family: 0x19,
    model: 0x74,
};

/// What the trace's clock does while the hardware sleeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InSleep {
    /// It counts on.
    Runs,
    /// It stands still.
    Stops,
    /// It starts from zero at the wake.
    Restarts,
}

/// A simulated machine that records what it is told to do.
///
/// ```
/// use std::time::Duration;
/// use stb::{encode::Recorder, Entries, WordOrder};
///
/// let mut machine = Recorder::new(1_000_000);
/// machine.prepare().wait(Duration::from_millis(4)).check();
///
/// let dump = machine.dump(WordOrder::CodeFirst);
/// let ticks: Vec<_> = Entries::new(&dump, WordOrder::CodeFirst).map(|e| e.ticks).collect();
/// assert_eq!(ticks, [0, 4000]);
/// ```
#[derive(Clone, Debug)]
pub struct Recorder {
    /// What the trace's clock does in sleep.
    pub in_sleep: InSleep,
    /// Whether the kernel's monotonic clock runs in sleep, as it does under emulation.
    pub monotonic_runs: bool,
    /// Whether the driver's LPS0 hooks run before `amd_pmc`'s.
    pub anchors_first: bool,
    /// The time that writing an anchor takes.
    pub window: Duration,
    /// Everything written so far.
    pub entries: Vec<Entry>,
    /// The true time of each entry, in nanoseconds.
    pub truth_ns: Vec<u64>,
    tick_hz: u64,
    now_ns: u64,
    /// How long the trace's clock has counted.
    counted_ns: u64,
    /// The kernel's clocks, and in `code` the next anchor's number.
    kernel: Anchor,
    /// How many boots came before this one. It serves as the boot's key.
    boots: u32,
    /// The boot tag and the anchors of the driver, while it is loaded.
    driver: Option<(u128, Vec<Anchor>)>,
}

impl Recorder {
    /// A machine just switched on, whose clock stops in sleep, with no driver loaded.
    pub fn new(tick_hz: u64) -> Self {
        Self {
            in_sleep: InSleep::Stops,
            monotonic_runs: false,
            anchors_first: true,
            window: Duration::from_micros(4),
            entries: Vec::new(),
            truth_ns: Vec::new(),
            tick_hz,
            now_ns: 0,
            counted_ns: 0,
            kernel: Anchor::default(),
            boots: 0,
            driver: None,
        }
    }

    /// Time passes while the kernel runs.
    pub fn wait(&mut self, time: Duration) -> &mut Self {
        self.counted_ns += time.as_nanos() as u64;
        self.pass(time, true)
    }

    /// The CPUs idle and the hardware sleeps. The last 50 ms are the firmware's, waking it.
    pub fn sleep(&mut self, time: Duration) -> &mut Self {
        let waking = time.min(Duration::from_millis(50)).as_nanos() as u64;
        self.counted_ns = match self.in_sleep {
            InSleep::Runs => self.counted_ns + time.as_nanos() as u64,
            InSleep::Stops => self.counted_ns + waking,
            InSleep::Restarts => waking,
        };
        self.pass(time, self.monotonic_runs)
    }

    fn pass(&mut self, time: Duration, kernel_runs: bool) -> &mut Self {
        let (before, ns) = (self.now_ns, time.as_nanos() as u64);
        self.now_ns += ns;
        if kernel_runs {
            self.kernel.monotonic_ns += ns;
            self.kernel.boottime_ns += ns;
            self.kernel.log_ns += ns;
        } else {
            self.kernel.boottime_ns += (self.now_ns / SECOND_NS - before / SECOND_NS) * SECOND_NS;
        }
        self
    }

    /// The machine is reset, and DRAM survives.
    pub fn reboot(&mut self) -> &mut Self {
        (self.counted_ns, self.kernel, self.driver) = (0, Anchor::default(), None);
        self.boots += 1;
        self
    }

    /// Somebody writes a postcode.
    pub fn post(&mut self, code: u32) -> &mut Self {
        let ticks = u128::from(self.counted_ns) * u128::from(self.tick_hz) / u128::from(SECOND_NS);
        let ticks = ticks as u32;
        self.entries.push(Entry { code, ticks });
        self.truth_ns.push(self.now_ns);
        self
    }

    /// The driver loads, with a tag made of `seed`, and numbers its anchors from `first_number`.
    pub fn load(&mut self, seed: u32, first_number: u16) -> &mut Self {
        let tag = abi::new_tag(self.boots, [0, 1, 2].map(|it| seed.wrapping_mul(4) | it));
        self.driver = Some((tag, Vec::new()));
        self.kernel.code = first_number.into();
        self.write_tag().close_pair(Moment::Load)
    }

    /// The tag of the driver, while it is loaded.
    pub fn tag(&self) -> Option<u128> {
        self.driver.as_ref().map(|&(tag, _)| tag)
    }

    fn write_tag(&mut self) -> &mut Self {
        for code in self.tag().into_iter().flat_map(abi::tag_words) {
            self.post(code);
        }
        self
    }

    /// A suspend begins: the driver, if loaded, writes its tag and an anchor.
    pub fn begin_sleep(&mut self) -> &mut Self {
        self.write_tag().anchor(Moment::SuspendBegin)
    }

    /// The driver, if loaded, writes an anchor.
    pub fn anchor(&mut self, moment: Moment) -> &mut Self {
        let Some((_, anchors)) = &mut self.driver else {
            return self;
        };
        let number = self.kernel.code as u16;
        let code = DriverCode::Anchor { moment, number }.encode();
        anchors.push(Anchor {
            code,
            window_ns: self.window.as_nanos() as u32,
            ..self.kernel
        });
        self.kernel.code += 1;
        let early = self.window / 4;
        self.wait(early).post(code).wait(early * 3)
    }

    fn close_pair(&mut self, moment: Moment) -> &mut Self {
        let gap = Duration::from_millis(2);
        self.anchor(moment).wait(gap).anchor(moment)
    }

    fn hook(&mut self, moment: Moment, code: u32) -> &mut Self {
        if self.anchors_first {
            self.anchor(moment).post(code)
        } else {
            self.post(code).anchor(moment)
        }
    }

    /// The LPS0 prepare hooks run.
    pub fn prepare(&mut self) -> &mut Self {
        self.hook(Moment::Prepare, LINUX_PREPARE)
    }

    /// The LPS0 check hooks run.
    pub fn check(&mut self) -> &mut Self {
        self.hook(Moment::Check, LINUX_CHECK)
    }

    /// The LPS0 restore hooks run.
    pub fn restore(&mut self) -> &mut Self {
        self.hook(Moment::Restore, LINUX_RESTORE)
    }

    /// Every entry, in order.
    pub fn dump(&self, order: WordOrder) -> Vec<u8> {
        let words = self.entries.iter().flat_map(|entry| match order {
            WordOrder::CodeFirst => [entry.code, entry.ticks],
            WordOrder::TimeFirst => [entry.ticks, entry.code],
        });
        words.flat_map(u32::to_le_bytes).collect()
    }

    /// The written part of a ring of `slots` entries, as it lies in memory.
    pub fn ring(&self, order: WordOrder, slots: usize) -> Vec<u8> {
        let mut bytes = self.dump(order);
        let (pushed, len) = (bytes.len(), slots * ENTRY_LEN);
        if pushed > len {
            bytes.drain(..pushed - len);
            bytes.rotate_right(pushed % len);
        }
        bytes
    }

    /// Opens the driver's `snapshot` file on a Phoenix whose ring has `slots` entries.
    /// With none, the driver is passive.
    pub fn snapshot(&mut self, order: WordOrder, slots: usize) -> Vec<u8> {
        self.close_pair(Moment::Snapshot).post(LINUX_READ);
        let (boot_tag, anchors) = self.driver.clone().unwrap_or_default();
        let anchors = &anchors[anchors.len().saturating_sub(4096)..];
        let (reason, ring, pushed) = match slots {
            0 => (Reason::AmdPmc, Vec::new(), 0),
            _ => {
                let pushed = (self.entries.len() * ENTRY_LEN) as u64;
                (Reason::ValidRegion, self.ring(order, slots), pushed)
            }
        };
        let header = Header {
            magic: Header::MAGIC,
            version: Header::VERSION,
            header_len: Header::LEN as u16,
            anchor_len: Anchor::LEN as u16,
            anchor_count: anchors.len() as u16,
            root: PHOENIX.root,
            family: PHOENIX.family,
            model: PHOENIX.model,
            mode: reason.mode() as u8,
            reason: reason as u8,
            pushed,
            pushed_after: pushed,
            ring_len: (slots * ENTRY_LEN) as u32,
            boot_tag,
            ..Header::default()
        };
        let anchors = anchors.iter().flat_map(|anchor| anchor.to_bytes());
        header
            .to_bytes()
            .into_iter()
            .chain(anchors)
            .chain(ring)
            .collect()
    }

    /// The driver's `previous_boot` file, if a ring of `slots` entries began with `dram` at its
    /// load, and the firmware had pushed `pushed` entries by then.
    pub fn previous_boot(&self, dram: &[u8], slots: usize, pushed: usize) -> Vec<u8> {
        let header = PreviousHeader {
            magic: PreviousHeader::MAGIC,
            version: PreviousHeader::VERSION,
            header_len: PreviousHeader::LEN as u16,
            root: PHOENIX.root,
            family: PHOENIX.family,
            model: PHOENIX.model,
            pushed: (pushed * ENTRY_LEN) as u32,
            ring_len: (slots * ENTRY_LEN) as u32,
            stored_len: dram.len() as u32,
            boot_tag: self.tag().unwrap_or_default(),
            ..PreviousHeader::default()
        };
        [&header.to_bytes(), dram].concat()
    }

    /// The messages that the driver logs if the kernel panics now.
    pub fn panic_tail(&self, order: WordOrder) -> Vec<String> {
        let header = TailHeader {
            boot_tag: self.tag().unwrap_or_default(),
            root: PHOENIX.root,
            family: PHOENIX.family,
            model: PHOENIX.model,
            flags: 0,
        };
        let dump = self.dump(order);
        let tail = &dump[dump.len().saturating_sub(TailLine::MOST * TailLine::LEN)..];
        let header_bytes = header.to_bytes();
        let lines = [&header_bytes[..]]
            .into_iter()
            .chain(tail.chunks(TailLine::LEN));
        let line = |(bytes, number)| TailLine {
            id: header.boot_tag as u16,
            number,
            last: tail.len().div_ceil(TailLine::LEN) as u8,
            bytes,
        };
        let lines = lines.zip(0..).map(line);
        lines.map(|line| format!("amd_stb: {line}")).collect()
    }
}
