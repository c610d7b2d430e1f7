// SPDX-License-Identifier: MIT OR Apache-2.0

//! What this machine has that could keep the evidence of a hang or a panic.

use serde::Serialize;
use stb::abi::{Mode, Reason};
use stb_record::files::{line, says};

use super::{efi, watch, Facts};

/// The state of the EFI variables, the stall recorder, pstore and DRAM.
#[derive(Clone, Debug, Default, Serialize)]
pub struct CrashSetup {
    /// Whether UEFI has booted it.
    pub efi: bool,
    pub efivarfs: bool,
    pub efi_free_bytes: Option<u64>,
    /// `None` without a driver that has the recorder.
    pub stall_secs: Option<u32>,
    pub stall_writes_left: Option<u32>,
    pub pstore_backend: Option<String>,
    /// Whether kdump takes a panic before pstore and the notifiers can.
    pub kdump_comes_first: bool,
    /// Whether the firmware has been asked to wipe RAM at the next boot.
    pub ram_wipe: Option<bool>,
    /// Whether the driver has the trace in DRAM. Only root can see that.
    pub trace_in_dram: Option<bool>,
}

impl CrashSetup {
    pub fn gather(facts: &Facts) -> Self {
        let variables = efi::Variables::find();
        let recorder = watch::read().recorder.map(|it| it.0);
        let notifiers_first = "/sys/module/kernel/parameters/crash_kexec_post_notifiers";
        let mode = facts.info("reason").and_then(Reason::from_key);
        let mode = mode.filter(|&reason| reason != Reason::Pending);
        Self {
            efi: efi::is_present(),
            efivarfs: variables.is_some(),
            efi_free_bytes: variables.as_ref().and_then(|it| it.free_bytes()),
            stall_secs: recorder.map(|it| it.limit_secs),
            stall_writes_left: recorder.map(|it| it.writes_left),
            pstore_backend: line("/sys/module/pstore/parameters/backend")
                .filter(|name| name != "(null)"),
            kdump_comes_first: says("/sys/kernel/kexec_crash_loaded", "1")
                && !says(notifiers_first, "Y"),
            ram_wipe: variables.and_then(|it| it.asks_for_wipe()),
            trace_in_dram: match mode {
                Some(reason) => Some(reason.mode() == Mode::S2d),
                None => (!facts.device_bound).then_some(false),
            },
        }
    }
}
