// SPDX-License-Identifier: MIT OR Apache-2.0

//! ftrace, in an instance of its own, so that nobody else's tracing is touched.

mod log_clock;
pub(crate) mod tracefs;
mod uprobes;

use std::{
    fs::{self, File},
    path::PathBuf,
    time::Duration,
};

use stb::recording::{
    journal::Note,
    traced::{CALL, HEADER, RETURN},
};

use super::worker::Source;
use crate::{
    error::Why,
    files,
    spool::{Appender, Spool, FTRACE},
    Error, Root, Settings,
};
pub(super) use log_clock::LogClock;
use tracefs::Instance;

pub(crate) const NAME: &str = "ftrace";

const PERIOD: Duration = Duration::from_millis(100);

/// A flood is stored in pieces of this size, between which the source can be stopped.
const PIECE: usize = 256 << 10;

const POWER_EVENTS: [&str; 3] = [
    "power:suspend_resume",
    "power:device_pm_callback_start",
    "power:device_pm_callback_end",
];

/// An instance starts with the options of the top level, where anybody may have set them.
const OPTIONS: &str = "context-info irq-info markers overwrite record-cmd record-tgid nobin \
                       noblock nofields nohex nolatency-format noprintk-msg-only noraw \
                       nostacktrace nouserstacktrace noverbose";

pub(super) struct Ftrace {
    instance: Instance,
    pipe: File,
    part: Appender,
    piece: Vec<u8>,
    stored: u64,
}

pub(crate) fn offer(root: &Root) -> Result<String, Why> {
    let path = tracefs::find(root)?.join("available_events");
    let events = fs::read_to_string(&path).map_err(Error::at(&path))?;
    let count = events.lines().count();
    Ok(format!("{count} events, named in {}", path.display()))
}

impl Ftrace {
    /// Whatever this makes in the kernel, even if it fails, is for [`tracefs::clear`] to remove.
    pub fn open(settings: &Settings, id: &str, spool: &Spool) -> Result<Self, Why> {
        let folder = tracefs::find(&settings.root)?;
        let instance = Instance::create(&folder, id)?;
        instance.set("tracing_on", "0")?;
        instance.set("trace_clock", "boot")?;
        if let Err(error) = instance.set("buffer_size_kb", &settings.buffer_kib.to_string()) {
            spool.skip("buffer size", error);
        }
        for option in OPTIONS.split(' ') {
            // An option that this kernel lacks cannot be in the way.
            let _ = instance.set("trace_options", option);
        }
        let asked = settings.events.iter().map(String::as_str);
        for event in POWER_EVENTS.into_iter().chain(asked) {
            if instance.set("set_event", &event.replace('/', ":")).is_err() {
                spool.skip(event, "this kernel has no such event");
            }
        }
        // A wildcard may have caught another recording's probes, which it could then not remove.
        for event in [CALL, RETURN] {
            let _ = instance.set("set_event", &format!("!{event}"));
        }
        uprobes::add(settings, &folder, &instance, id, spool)?;

        let path = instance.path("trace_pipe");
        let pipe = files::open_stream(&path).map_err(Error::at(&path))?;
        let part = spool.part(FTRACE)?;
        part.append(HEADER.as_bytes())?;
        instance.set("tracing_on", "1")?;
        Ok(Self {
            instance,
            pipe,
            part,
            piece: Vec::new(),
            stored: 0,
        })
    }

    pub fn marker(&self) -> PathBuf {
        self.instance.path("trace_marker")
    }

    /// Returns whether there may be more.
    fn drain_piece(&mut self) -> Result<bool, Error> {
        self.piece.clear();
        let path = self.instance.path("trace_pipe");
        files::drain(&self.pipe, &mut self.piece, PIECE).map_err(Error::at(&path))?;
        self.part.append(&self.piece)?;
        self.stored += self.piece.len() as u64;
        Ok(self.piece.len() >= PIECE)
    }

    fn lost_events(&self) -> u64 {
        let cpus = files::entries(self.instance.path("per_cpu")).into_iter();
        let stats: String = cpus
            .flat_map(|cpu| fs::read_to_string(cpu.join("stats")))
            .collect();
        stats
            .lines()
            .filter_map(|line| line.split_once(": "))
            .filter(|(key, _)| matches!(*key, "overrun" | "commit overrun" | "dropped events"))
            .filter_map(|(_, count)| count.parse::<u64>().ok())
            .sum()
    }
}

impl Source for Ftrace {
    fn poll(&mut self, spool: &Spool) -> Result<Duration, Why> {
        let has_more = self.drain_piece()?;
        // An event that the recorder itself causes never runs dry, and the bundle needs room too.
        if !self.piece.is_empty() && spool.room().is_some_and(|room| room < self.stored) {
            self.finish(spool)?;
            return Err("it has filled half of the free disk".into());
        }
        Ok(if has_more { Duration::ZERO } else { PERIOD })
    }

    fn finish(&mut self, spool: &Spool) -> Result<(), Why> {
        self.instance.set("tracing_on", "0")?;
        while self.drain_piece()? {}
        let lost = self.lost_events();
        spool.lose("ftrace events", lost);
        Ok(spool.note(&Note::FtraceLost(lost))?)
    }
}
