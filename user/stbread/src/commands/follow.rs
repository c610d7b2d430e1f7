// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread --follow`: new entries as they come.

use std::{
    fs::File,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{bail, Context, Result};
use stb::{
    abi::{DriverCode, Mode, Moment, LINUX_READ},
    follow::{Follower, News},
    names::{Generation, Names},
    Options,
};
use stb_record::files::read_range;

use crate::{
    args::{common::Format, filter::Filter},
    machine,
    output::{stream::Stream, Listing},
    render::{limit, palette, tail, terminal, units},
};

/// How many of the entries that are already there are shown first.
const BACKLOG: usize = 10;

pub struct Follow<'a> {
    /// A snapshot file; with none, this machine's.
    pub inputs: &'a [PathBuf],
    pub interval: Duration,
    /// Whether to show the whole backlog, and the entries that each read itself writes.
    pub all: bool,
    pub format: Format,
    pub filter: &'a Filter,
    pub names: &'a Names,
    pub soc: Option<Generation>,
    pub options: Options,
}

impl Follow<'_> {
    /// Runs until nobody reads the output any more.
    pub fn run(&self) -> Result<()> {
        let path = match self.inputs {
            [] => machine::snapshot_path()?,
            [path] if path.is_file() => path.clone(),
            _ => bail!("--follow reads this machine, or one snapshot file"),
        };
        let mut follower = Follower::new(self.options);
        let mut news = poll(&mut follower, &path)?;
        let mut most = limit(self.all, BACKLOG);
        let mut stream = Stream::new(self.format, palette());
        loop {
            let is_shown = |&at: &usize| self.all || !is_own_read(news.timeline.codes[at]);
            let spans = Vec::from_iter(news.fresh.clone().filter(is_shown).map(|at| at..at + 1));
            let listing = Listing {
                timeline: &news.timeline,
                cycles: &[],
                warnings: &[],
                spans: tail(&spans, most),
                names: self.names,
                soc: self.soc.or(news.timeline.soc().map(Generation::from)),
                filter: self.filter,
            };
            if !terminal::print(|out| stream.write(out, &listing, &news))? {
                return Ok(());
            }
            let Some(next) = self.next_poll(&mut follower, &path)? else {
                return Ok(());
            };
            (news, most) = (next, usize::MAX);
        }
    }

    /// Waits and polls, through passing errors of the SMU. `None` once the output is closed.
    fn next_poll(&self, follower: &mut Follower, path: &Path) -> Result<Option<News>> {
        let mut has_warned = false;
        while terminal::wait_while_open(self.interval)? {
            match poll(follower, path) {
                Ok(news) => {
                    warn_of_losses(&news);
                    return Ok(Some(news));
                }
                Err(error) if error.downcast_ref().is_some_and(machine::is_passing) => {
                    if !std::mem::replace(&mut has_warned, true) {
                        terminal::warn(error);
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }
}

fn is_own_read(code: u32) -> bool {
    match DriverCode::decode(code) {
        Some(DriverCode::Anchor { moment, .. }) => moment == Moment::Snapshot,
        Some(DriverCode::Sentinel(_)) => true,
        _ => code == LINUX_READ,
    }
}

fn warn_of_losses(news: &News) {
    if news.restarted {
        terminal::warn("the firmware began the trace anew; entries before that may be missing");
    }
    if news.missed > 0 {
        let missed = units::count(news.missed as usize, "entry", "entries");
        terminal::warn(format_args!("missed {missed}; a shorter --interval helps"));
    }
}

/// The driver takes its snapshot at each open.
fn poll(follower: &mut Follower, path: &Path) -> Result<News> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|error| {
        let meaning = machine::explain(&name, &error).to_string();
        anyhow::Error::new(error).context(meaning)
    })?;
    let news = follower.poll(|range| Ok::<_, anyhow::Error>(read_range(&file, range)?));
    let news = news.with_context(|| format!("{name}: cannot follow this"))?;
    if news.timeline.header.and_then(|header| header.driver_mode()) == Some(Mode::Passive) {
        bail!("the driver is passive, so it has no entries to follow; see stbread status");
    }
    Ok(news)
}
