// SPDX-License-Identifier: MIT OR Apache-2.0

//! Whether a hang or a panic would leave evidence on this machine.

use serde::Serialize;
use stb::abi::{stall, Mode, Reason};

use super::{
    efi,
    files::{line, says},
    watch, Facts,
};

/// Everything that the verdicts rest on.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Circumstances {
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

impl Circumstances {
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

/// Whether one kind of evidence would be left, and if not, why.
#[derive(Debug, Serialize)]
pub struct Prospect {
    /// A word that scripts can test: `ready`, or what stands in the way.
    pub state: &'static str,
    pub what: String,
    pub fix: Option<String>,
}

impl Prospect {
    const READY: &'static str = "ready";

    fn new(state: &'static str, what: impl Into<String>, fix: Option<&str>) -> Self {
        let (what, fix) = (what.into(), fix.map(String::from));
        Self { state, what, fix }
    }

    pub fn is_ready(&self) -> bool {
        self.state == Self::READY
    }
}

#[derive(Debug, Serialize)]
pub struct Aftermath {
    /// The stall recorder's record.
    pub hang: Prospect,
    /// The end of the kernel's log.
    pub panic: Prospect,
    /// The trace.
    pub dram: Prospect,
    pub facts: Circumstances,
}

impl Aftermath {
    pub fn of(facts: Circumstances) -> Self {
        Self {
            hang: hang(&facts),
            panic: panic(&facts),
            dram: dram(&facts),
            facts,
        }
    }
}

fn hang(facts: &Circumstances) -> Prospect {
    let none = |state, why: &str, fix| {
        Prospect::new(state, format!("A hang would leave no record: {why}."), fix)
    };
    let is_full = |free| free < (stall::MAX_LEN + 2 * stall::NAME.len()) as u64;
    match facts.stall_secs {
        _ if !facts.efi => none("no_efi", "this machine was not booted by UEFI", None),
        None => none(
            "no_recorder",
            "no amd_stb with a stall recorder is loaded",
            Some("Install the driver, and then: sudo stbread enable"),
        ),
        Some(0) => none(
            "off",
            "the stall recorder is off",
            Some("Switch it on: sudo stbread enable"),
        ),
        Some(_) if facts.stall_writes_left == Some(0) => none(
            "no_writes",
            "the stall recorder has used its writes, or the kernel cannot write EFI variables",
            Some("Reboot, without efi=noruntime."),
        ),
        Some(_) if facts.efi_free_bytes.is_some_and(is_full) => none(
            "store_full",
            "the EFI variable store is full",
            Some("Remove old crash logs from /sys/fs/pstore, and reboot."),
        ),
        Some(_) if !facts.efivarfs => Prospect::new(
            "no_efivarfs",
            "A hang would leave a record that cannot be read: efivarfs is not mounted.",
            Some(&format!("Mount it: {}", efi::MOUNT)),
        ),
        Some(secs) => Prospect::new(
            Prospect::READY,
            format!(
                "The stall recorder is on: a sleep that is stuck for {secs} s leaves a record in \
                 an EFI variable."
            ),
            None,
        ),
    }
}

fn panic(facts: &Circumstances) -> Prospect {
    match &facts.pstore_backend {
        _ if facts.kdump_comes_first => Prospect::new(
            "kdump",
            "A panic would go to kdump, and neither pstore nor the panic notifier would run.",
            Some("To have them run first, boot with crash_kexec_post_notifiers."),
        ),
        None => Prospect::new(
            "no_backend",
            "A panic would leave no log: pstore has no backend.",
            Some(if facts.efi {
                "Load efi_pstore with pstore_disable=0, or boot with efi_pstore.pstore_disable=0."
            } else {
                "Set up ramoops, or keep a serial or network console."
            }),
        ),
        Some(backend) if backend == "ramoops" && facts.ram_wipe == Some(true) => Prospect::new(
            "ram_wipe",
            "A panic's log would be wiped: pstore keeps it in RAM, through ramoops.",
            Some("Use efi_pstore instead."),
        ),
        Some(backend) => Prospect::new(
            Prospect::READY,
            format!("A panic would leave its log in pstore, through {backend}."),
            None,
        ),
    }
}

fn dram(facts: &Circumstances) -> Prospect {
    let (state, what) = match (facts.ram_wipe, facts.trace_in_dram) {
        (Some(true), _) => (
            "ram_wipe",
            "No trace would outlive a reset: the kernel has asked the firmware to wipe RAM.",
        ),
        (_, Some(false)) => (
            "no_dram",
            "No trace would outlive a reset: amd_stb has none in DRAM.",
        ),
        (_, None) => (
            "unknown",
            "Whether amd_stb has a trace in DRAM is not known.",
        ),
        (_, Some(true)) => (
            Prospect::READY,
            "The trace in DRAM may outlive a reset, though not a loss of power.",
        ),
    };
    Prospect::new(state, what, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_obstacle_is_named() {
        type Change = fn(&mut Circumstances);
        let cases: [(Change, [&str; 3]); 12] = [
            (|_| {}, ["ready"; 3]),
            (|it| it.efi = false, ["no_efi", "ready", "ready"]),
            (|it| it.stall_secs = None, ["no_recorder", "ready", "ready"]),
            (|it| it.stall_secs = Some(0), ["off", "ready", "ready"]),
            (
                |it| it.stall_writes_left = Some(0),
                ["no_writes", "ready", "ready"],
            ),
            (
                |it| it.efi_free_bytes = Some(2000),
                ["store_full", "ready", "ready"],
            ),
            (|it| it.efivarfs = false, ["no_efivarfs", "ready", "ready"]),
            (
                |it| it.pstore_backend = None,
                ["ready", "no_backend", "ready"],
            ),
            (
                |it| it.kdump_comes_first = true,
                ["ready", "kdump", "ready"],
            ),
            (
                |it| it.ram_wipe = Some(true),
                ["ready", "ram_wipe", "ram_wipe"],
            ),
            (
                |it| it.trace_in_dram = Some(false),
                ["ready", "ready", "no_dram"],
            ),
            (|it| it.trace_in_dram = None, ["ready", "ready", "unknown"]),
        ];
        for (change, states) in cases {
            let mut facts = Circumstances {
                efi: true,
                efivarfs: true,
                stall_secs: Some(20),
                stall_writes_left: Some(8),
                pstore_backend: Some("ramoops".into()),
                trace_in_dram: Some(true),
                ..Circumstances::default()
            };
            change(&mut facts);
            let it = Aftermath::of(facts);
            assert_eq!([it.hang.state, it.panic.state, it.dram.state], states);
        }
    }
}
