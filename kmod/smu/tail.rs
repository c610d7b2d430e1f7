// SPDX-License-Identifier: GPL-2.0

//! The end of the trace, read while the kernel panics.
//!
//! Nothing here locks, allocates, sleeps, reads a clock or uses the SMN. Nor does it ask who owns
//! the port: every other CPU has stopped, so nobody's message can mix with ours.

use core::time::Duration;

use super::{
    error::{Error, Result},
    hardware::{Page, Region},
    mailbox::{self, RESULT_EARLIEST, RESULT_LATEST},
    regs::{self, response, Port, Selector},
    ring,
};
use crate::abi::{self, TailHeader, TailLine, ENTRY_LEN};

/// For each of three responses. pstore comes after us, and a watchdog may not wait for long.
const RESPONSE_TIMEOUT: Duration = Duration::from_millis(50);
const STEP: Duration = Duration::from_micros(50);

/// Has mappings of its own, so it needs no lock that a reader may have died with.
pub(crate) struct Tail<P, R> {
    pub(super) port: Port,
    pub(super) page: P,
    pub(super) ring: R,
    pub(super) header: TailHeader,
}

impl<P: Page, R: Region> Tail<P, R> {
    /// Flushes, and gives each line to `log`. `spin` waits without sleeping, for at most 2 ms.
    pub(crate) fn read(
        &self,
        spin: impl Fn(Duration),
        mut log: impl FnMut(TailLine<'_>),
    ) -> Result {
        self.wait_for_response(&spin)?;
        let flags = match self.send(regs::MESSAGE_FLUSH, 0, &spin)? {
            response::OK => 0,
            _ => TailHeader::NOT_FLUSHED,
        };
        let end = u64::from(self.bytes_pushed(&spin)?);
        let start = end.saturating_sub((TailLine::MOST * TailLine::LEN) as u64);
        let starts = (start..end).step_by(TailLine::LEN);

        let header = TailHeader {
            flags: flags | self.word_order(end)?,
            ..self.header
        };
        let first = TailLine {
            id: header.boot_tag as u16,
            number: 0,
            last: starts.clone().count() as u8,
            bytes: &header.to_bytes(),
        };
        log(first);
        for (start, number) in starts.zip(1..) {
            let (mut bytes, mut len) = ([0; TailLine::LEN], 0);
            for span in ring::offsets(start..end.min(start + TailLine::LEN as u64)) {
                self.ring
                    .copy(span.start, &mut bytes[len..][..span.len()])?;
                len += span.len();
            }
            log(TailLine {
                number,
                bytes: &bytes[..len],
                ..first
            });
        }
        Ok(())
    }

    /// The flag for the newest known code's place in its entry. So few entries may show no order.
    fn word_order(&self, end: u64) -> Result<u16> {
        let known = [abi::tag_words(self.header.boot_tag)[0], abi::LINUX_READ];
        let known = known.map(u32::to_le_bytes);
        let slots = ring::offsets(0..end).map(|span| span.step_by(ENTRY_LEN));
        for offset in slots.into_iter().flatten().rev() {
            let mut entry = [0; ENTRY_LEN];
            self.ring.copy(offset, &mut entry)?;
            if known.iter().any(|code| entry.starts_with(code)) {
                return Ok(TailHeader::CODE_FIRST);
            } else if known.iter().any(|code| entry.ends_with(code)) {
                return Ok(TailHeader::TIME_FIRST);
            }
        }
        Ok(0)
    }

    fn bytes_pushed(&self, spin: &impl Fn(Duration)) -> Result<u32> {
        let selector = Selector::BytesPushed as u32;
        match self.send(self.port.s2d_message, selector, spin)? {
            response::OK => {}
            code => return Err(Error::Rejected(code)),
        }
        let timeout = RESULT_LATEST - RESULT_EARLIEST;
        match self.poll(self.port.argument, selector, timeout, spin)? {
            None => Err(Error::NoResult),
            Some(count) if count as usize % ENTRY_LEN == 0 => Ok(count),
            Some(count) => Err(Error::BadCount(count)),
        }
    }

    /// Returns the response, once the message's effect is due.
    fn send(&self, message: u32, argument: u32, spin: &impl Fn(Duration)) -> Result<u32> {
        mailbox::submit(&self.page, self.port, message, argument)?;
        let response = self.wait_for_response(spin)?;
        spin(RESULT_EARLIEST);
        Ok(response)
    }

    fn wait_for_response(&self, spin: &impl Fn(Duration)) -> Result<u32> {
        let register = self.port.response;
        (self.poll(register, response::NONE, RESPONSE_TIMEOUT, spin)?).ok_or(Error::Slow)
    }

    /// Counts its steps: timekeeping may be suspended.
    fn poll(
        &self,
        register: usize,
        stale: u32,
        timeout: Duration,
        spin: &impl Fn(Duration),
    ) -> Result<Option<u32>> {
        for _ in 0..=timeout.as_micros() as u32 / STEP.as_micros() as u32 {
            match self.page.read(register)? {
                value if value == stale => spin(STEP),
                value => return Ok(Some(value)),
            }
        }
        Ok(None)
    }
}
