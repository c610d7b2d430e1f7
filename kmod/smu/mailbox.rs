// SPDX-License-Identifier: GPL-2.0

//! One message to the SMU, and its reply.
//!
//! No lock guards the port between drivers, so we keep off it while anyone else is known to
//! use it, and check afterwards that nobody did.

use core::time::Duration;

use super::{
    error::{Error, Result},
    hardware::{Hardware, Page},
    regs::{self, response, Port, Selector},
};
use crate::abi::Reason;

/// How long the SMU may take to respond, and how often to look: as in `amd_pmc`.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(1);
const RESPONSE_STEP: Duration = Duration::from_micros(50);

/// How long a sleep may be held up by a wait for a response, its own or a reader's.
const BRIEF_TIMEOUT: Duration = Duration::from_millis(8);

/// A result may lag its response. `amd_pmc` reads it between these two times.
pub(super) const RESULT_EARLIEST: Duration = Duration::from_millis(2);
pub(super) const RESULT_LATEST: Duration = Duration::from_millis(30);
const RESULT_STEP: Duration = Duration::from_millis(1);

/// A busy SMU has not acted on the message, so it is safe to send again.
const BUSY_RETRIES: u32 = 2;
const BUSY_PAUSE: Duration = Duration::from_millis(5);

/// The driver that keeps us off the port, if any.
pub(super) fn owner(hw: &impl Hardware) -> Option<Reason> {
    if hw.amd_pmc_reads() {
        Some(Reason::AmdPmc)
    } else if hw.ryzen_smu_loaded() {
        Some(Reason::RyzenSmu)
    } else {
        None
    }
}

fn refusal(response: u32) -> Error {
    match response {
        response::BUSY | response::PREREQUISITE => Error::Busy(response),
        response::UNKNOWN | response::FAILED => Error::Rejected(response),
        _ => Error::BadResponse(response),
    }
}

/// Starts a message on a port that has answered the one before.
pub(super) fn submit(page: &impl Page, port: Port, message: u32, argument: u32) -> Result {
    page.write(port.response, response::NONE)?;
    page.write(port.argument, argument)?;
    page.write(port.message, message)
}

/// The S2D port, for the length of one operation.
pub(super) struct Mailbox<'a, H: Hardware> {
    pub(super) hw: &'a H,
    page: &'a H::Page,
    port: Port,
    sent: &'a mut u64,
}

impl<'a, H: Hardware> Mailbox<'a, H> {
    /// `sent` counts the messages that are written to the port.
    pub(super) fn new(hw: &'a H, page: &'a H::Page, port: Port, sent: &'a mut u64) -> Self {
        Self {
            hw,
            page,
            port,
            sent,
        }
    }

    /// Sends the S2D message, and returns its result.
    pub(super) fn query(&mut self, selector: Selector) -> Result<u32> {
        let (message, argument) = (self.port.s2d_message, selector as u32);
        self.send(message, argument)?;
        let result = self.poll(
            self.port.argument,
            argument,
            RESULT_STEP,
            RESULT_LATEST - RESULT_EARLIEST,
        )?;
        self.check_alone(message)?;
        // Our own argument is no result, unless it is the top half of an address at 12 GiB.
        if result == argument && !matches!(selector, Selector::AddressHigh) {
            return Err(Error::NoResult);
        }
        Ok(result)
    }

    /// Asks for the SRAM to be moved to DRAM. Returns whether the firmware can.
    pub(super) fn flush(&mut self) -> Result<bool> {
        match self.send(regs::MESSAGE_FLUSH, 0) {
            Ok(()) => Ok(true),
            Err(Error::Rejected(_) | Error::Busy(response::PREREQUISITE)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// A flush that nobody asked for: one try, and only on a port that seems to be ours alone.
    pub(super) fn flush_briefly(&mut self) -> Result {
        self.check_unowned()?;
        // `ryzenadj` shows only by the message that it leaves, and may be about to send another.
        let last = self.page.read(self.port.message)?;
        if ![0, regs::MESSAGE_FLUSH, self.port.s2d_message].contains(&last) {
            return Err(Error::Collision(last));
        }
        if self.page.read(self.port.response)? == response::NONE {
            return Err(Error::Slow);
        }
        submit(self.page, self.port, regs::MESSAGE_FLUSH, 0)?;
        *self.sent += 1;

        let response = self.wait_briefly()?.ok_or(Error::Slow)?;
        self.check_alone(regs::MESSAGE_FLUSH)?;
        match response {
            response::OK => Ok(()),
            code => Err(refusal(code)),
        }
    }

    /// Sends a message, and returns when its effect is due.
    fn send(&mut self, message: u32, argument: u32) -> Result {
        let mut retries = 0..BUSY_RETRIES;
        loop {
            match self.exchange(message, argument)? {
                response::OK => break,
                response::BUSY if retries.next().is_some() => self.hw.sleep(BUSY_PAUSE),
                code => return Err(refusal(code)),
            }
        }
        self.hw.sleep(RESULT_EARLIEST);
        Ok(())
    }

    fn exchange(&mut self, message: u32, argument: u32) -> Result<u32> {
        // Readers of a slow SMU must not add up to the freezer's timeout.
        if self.hw.interrupted() {
            return Err(Error::Interrupted);
        }
        self.check_unowned()?;
        // An earlier message that timed out still holds the port, until its late response.
        self.wait_for_response()?;
        self.check_unowned()?;

        submit(self.page, self.port, message, argument)?;
        *self.sent += 1;

        let response = self.wait_for_response()?;
        self.check_alone(message)?;
        Ok(response)
    }

    fn wait_for_response(&self) -> Result<u32> {
        let deadline = self.hw.now() + RESPONSE_TIMEOUT;
        loop {
            let is_last = self.hw.now() + BRIEF_TIMEOUT >= deadline;
            match self.wait_briefly()? {
                Some(response) => return Ok(response),
                None if is_last => return Err(Error::Silent),
                // As after a timeout, the next message waits for this one's response.
                None if self.hw.interrupted() => return Err(Error::Interrupted),
                None => {}
            }
        }
    }

    fn wait_briefly(&self) -> Result<Option<u32>> {
        let register = self.port.response;
        let response = self.poll(register, response::NONE, RESPONSE_STEP, BRIEF_TIMEOUT)?;
        Ok((response != response::NONE).then_some(response))
    }

    /// Reads `register` until it is no longer `stale` or `timeout` has passed.
    fn poll(&self, register: usize, stale: u32, step: Duration, timeout: Duration) -> Result<u32> {
        let deadline = self.hw.now() + timeout;
        loop {
            // The clock comes first, so that being preempted cannot fake a timeout.
            let expired = self.hw.now() >= deadline;
            let value = self.page.read(register)?;
            if value != stale || expired {
                return Ok(value);
            }
            self.hw.sleep(step);
        }
    }

    fn check_unowned(&self) -> Result {
        owner(self.hw).map_or(Ok(()), |owner| Err(Error::Owned(owner)))
    }

    fn check_alone(&self, message: u32) -> Result {
        match self.page.read(self.port.message)? {
            found if found == message => Ok(()),
            found => Err(Error::Collision(found)),
        }
    }
}
