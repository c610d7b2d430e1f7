// SPDX-License-Identifier: GPL-2.0

//! What the driver logs in a panic, given `panic_tail=1`.

use core::time::Duration;

use kernel::{
    prelude::*,
    time::{delay::udelay, Delta},
};

use crate::{
    os::{memory, panic::Witness},
    smu::Tail,
};

impl Witness for Tail<memory::Registers, memory::Reserved> {
    fn panicked(&self) {
        let spin = |time: Duration| udelay(Delta::from_micros(time.as_micros() as i64));
        let logged = self.read(spin, |line| pr_emerg!("{}\n", format_args!("{line}")));
        if let Err(error) = logged {
            pr_emerg!("no tail of the trace: {}\n", format_args!("{error}"));
        }
    }
}
