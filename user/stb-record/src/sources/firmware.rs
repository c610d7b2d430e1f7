// SPDX-License-Identifier: MIT OR Apache-2.0

//! The firmware's figures for each sleep, which the next sleep wipes.

use std::{fs, path::PathBuf, time::Duration};

use super::worker::Source;
use crate::{
    error::Why,
    files::number,
    spool::{Spool, FIRMWARE},
    Error, Root,
};

pub(super) const NAME: &str = "smu_fw_info";

const PERIOD: Duration = Duration::from_millis(250);

pub(crate) struct Figures {
    file: PathBuf,
    /// The kernel's count of good suspends, and its last value.
    counter: PathBuf,
    count: Option<i64>,
}

impl Figures {
    pub fn file(root: &Root) -> Option<PathBuf> {
        let file = root.confine(root.debugfs().join("amd_pmc/smu_fw_info"));
        file.filter(|file| file.exists())
    }

    /// `None` without `amd_pmc`. That is common, and gives no warning.
    pub(super) fn open(root: &Root) -> Option<Self> {
        let counter = root.join("/sys/power/suspend_stats/success");
        Some(Self {
            file: Self::file(root)?,
            count: number(&counter),
            counter,
        })
    }
}

impl Source for Figures {
    /// Reads only after a sleep: before the first, a read would reset the SMU's logging.
    fn poll(&mut self, spool: &Spool) -> Result<Duration, Why> {
        let count = number(&self.counter);
        if count > self.count {
            self.count = count;
            let text = fs::read(&self.file).map_err(Error::at(&self.file))?;
            spool.part(FIRMWARE)?.append(&text)?;
        }
        Ok(PERIOD)
    }
}
