// SPDX-License-Identifier: MIT OR Apache-2.0

//! The firmware's trace: drained through `amd_stb`, or else read once through `amd_pmc`.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use stb::{
    abi::{Mode, ENTRY_LEN},
    recording::drains::{self, Drain, Drainer, FIFO_ENTRIES},
};

use super::worker::Source;
use crate::{
    error::Why,
    files::read_range,
    spool::{Appender, Spool, DRAINS, DUMP},
    Error, Root, Settings,
};

pub(crate) const NAME: &str = "stb";

/// Each drain of the ring is a few messages to the SMU.
const RING_PERIOD: Duration = Duration::from_secs(4);
/// The FIFO is 64 times smaller, and costs no message.
const FIFO_PERIOD: Duration = Duration::from_millis(500);
const SHORTEST_PERIOD: Duration = Duration::from_millis(20);
/// Until the rate is known, and after an error.
const FIRST_PERIOD: Duration = Duration::from_millis(250);

/// How much of the buffer may fill between two drains, at the last rate.
const SHARE: f64 = 0.25;

const NO_DRIVER: &str = "the amd_stb module is not loaded; see stbread status";
const ONLY_ONCE: &str = "amd_pmc has the trace, so it is read once, at the end: it may hold \
                         earlier entries, and lack some of a long recording";

/// The files that give the trace.
struct Routes {
    snapshot: Option<PathBuf>,
    amd_pmc: Option<PathBuf>,
}

impl Routes {
    /// At least one.
    fn find(root: &Root) -> Result<Self, Why> {
        let debugfs = root.debugfs();
        let find = |file| {
            let path = root.confine(debugfs.join(file));
            let exists = path.as_deref().map_or(Ok(false), Path::try_exists);
            exists
                .map(|exists| path.filter(|_| exists))
                .map_err(Error::at(&debugfs))
        };
        match (find("amd_stb/snapshot")?, find("amd_pmc/stb_read")?) {
            (None, None) => Err(NO_DRIVER.into()),
            (snapshot, amd_pmc) => Ok(Self { snapshot, amd_pmc }),
        }
    }
}

/// The driver's file for marks.
pub(super) fn marker(root: &Root) -> Option<PathBuf> {
    let file = root.confine(root.join("/sys/bus/platform/devices/amd_stb/marker"));
    file.filter(|file| rustix::fs::access(file, rustix::fs::Access::WRITE_OK).is_ok())
}

/// Sends the SMU nothing.
pub(crate) fn offer(root: &Root) -> Result<String, Why> {
    let Routes { snapshot, amd_pmc } = Routes::find(root)?;
    let info = snapshot.and_then(|file| fs::read_to_string(file.with_file_name("info")).ok());
    let info = info.unwrap_or_default();
    let detail = info.lines().find_map(|it| it.strip_prefix("detail: "));
    Ok(match amd_pmc {
        Some(_) => "amd_pmc, read once at the end".into(),
        None => format!("amd_stb: {}", detail.unwrap_or("its mode is unknown")),
    })
}

pub(super) struct Trace {
    routes: Routes,
    part: Option<Appender>,
    drainer: Drainer,
    fixed_period: Option<Duration>,
    period: Duration,
    drained: Option<Instant>,
    has_ring: bool,
}

impl Trace {
    pub fn open(settings: &Settings, spool: &Spool) -> Result<Self, Why> {
        let routes = Routes::find(&settings.root)?;
        if routes.amd_pmc.is_some() {
            spool.skip("stb drains", ONLY_ONCE);
        }
        Ok(Self {
            routes,
            part: None,
            drainer: Drainer::default(),
            fixed_period: settings.drain_interval,
            period: FIRST_PERIOD,
            drained: None,
            has_ring: false,
        })
    }

    /// The outer error ends the source. After the inner one, a later try may work: the SMU may
    /// answer again, or the module be loaded again.
    fn drain(&mut self, spool: &Spool) -> Result<Result<(), Error>, Error> {
        let Some(path) = &self.routes.snapshot else {
            return Ok(Ok(()));
        };
        // The driver takes its snapshot at each open, and an open file would hold the module.
        let read = |file: File| {
            self.drainer
                .drain(|it| read_range(&file, it).map_err(Error::at(path)))
        };
        let drain = match File::open(path).map_err(Error::at(path)).and_then(read) {
            Ok(drain) => drain,
            Err(error) => return Ok(Err(error)),
        };
        let part = match &self.part {
            Some(part) => part,
            None => {
                let part = self.part.insert(spool.part(DRAINS)?);
                part.append(&drains::start())?;
                part
            }
        };
        part.append(&drain.frame)?;

        spool.lose("entries of the firmware's trace", drain.missed);
        let is_passive = drain.header.driver_mode() == Some(Mode::Passive);
        self.has_ring |= !is_passive;
        if is_passive && self.routes.amd_pmc.is_none() {
            let why = drain.header.driver_reason().map(|reason| reason.describe());
            spool.skip(NAME, why.unwrap_or("the driver is passive"));
        }
        self.period = match self.drained.replace(Instant::now()) {
            Some(then) => next_period(&drain, then.elapsed(), self.period),
            None => FIRST_PERIOD,
        };
        Ok(Ok(()))
    }
}

/// It shortens at once and lengthens by degrees, since one burst is often followed by another.
fn next_period(drain: &Drain, elapsed: Duration, last: Duration) -> Duration {
    let (slots, longest) = match drain.header.driver_mode() {
        Some(Mode::Fifo) => (FIFO_ENTRIES, FIFO_PERIOD),
        _ => (drain.header.ring_len as usize / ENTRY_LEN, RING_PERIOD),
    };
    // An entry has a time only if no wrap can hide between the anchors around it.
    let unwrapped = drain.wrap.map_or(longest, |wrap| FIFO_PERIOD.max(wrap / 2));
    let longest = longest.min(unwrapped).min(2 * last).as_secs_f64();
    let fitting = elapsed.as_secs_f64() * SHARE * slots as f64 / drain.written.max(1) as f64;
    Duration::from_secs_f64(fitting.min(longest)).max(SHORTEST_PERIOD)
}

impl Source for Trace {
    fn poll(&mut self, spool: &Spool) -> Result<Duration, Why> {
        if let Err(error) = self.drain(spool)? {
            // A silent SMU is not asked ever more often.
            self.period = RING_PERIOD.min(2 * self.period.max(FIRST_PERIOD));
            if self.drained.is_none() {
                let Why(why) = error.into();
                spool.skip(NAME, Why(format!("it starts late, if at all: {why}")));
            }
        }
        Ok(self.fixed_period.unwrap_or(self.period))
    }

    fn finish(&mut self, spool: &Spool) -> Result<(), Why> {
        if self.drain(spool)?.is_err() && self.drained.is_some() {
            thread::sleep(FIRST_PERIOD);
            self.drain(spool)??;
        }
        if let Some(path) = self.routes.amd_pmc.as_ref().filter(|_| !self.has_ring) {
            let bytes = fs::read(path).map_err(Error::at(path))?;
            spool.part(DUMP)?.append(&bytes)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_period_follows_the_rate_the_buffer_and_the_clock() {
        let period_ms = |mode: Mode, per_second, wrap_s, last_ms| {
            let drain = Drain {
                frame: Vec::new(),
                header: stb::abi::Header {
                    mode: mode as u8,
                    ring_len: 1 << 20,
                    ..Default::default()
                },
                written: per_second,
                missed: 0,
                wrap: Some(Duration::from_secs(wrap_s)),
            };
            next_period(
                &drain,
                Duration::from_secs(1),
                Duration::from_millis(last_ms),
            )
            .as_millis()
        };
        assert_eq!(period_ms(Mode::S2d, 3, 43, 250), 500);
        assert_eq!(period_ms(Mode::S2d, 3, 43, 4000), 4000);
        assert_eq!(period_ms(Mode::S2d, 3, 2, 4000), 1000);
        assert_eq!(period_ms(Mode::S2d, 1 << 17, 43, 4000), 250);
        assert_eq!(period_ms(Mode::Fifo, 3, 43, 4000), 500);
        assert_eq!(period_ms(Mode::Fifo, 2048, 43, 500), 250);
        assert_eq!(period_ms(Mode::Fifo, u64::MAX, 43, 500), 20);
    }
}
