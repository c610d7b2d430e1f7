// SPDX-License-Identifier: MIT OR Apache-2.0

//! Whether a hang or a panic would leave evidence on this machine.

use serde::Serialize;
use stb::abi::stall;

use crate::machine::{crash_setup::CrashSetup, efi};

/// Whether one kind of evidence would be left, and if not, why.
#[derive(Debug, Serialize)]
pub struct Readiness {
    /// A word that scripts can test: `ready`, or what stands in the way.
    pub state: &'static str,
    pub what: String,
    pub fix: Option<String>,
}

impl Readiness {
    const READY: &'static str = "ready";

    fn new(state: &'static str, what: impl Into<String>, fix: Option<&str>) -> Self {
        let (what, fix) = (what.into(), fix.map(String::from));
        Self { state, what, fix }
    }

    pub fn is_ready(&self) -> bool {
        self.state == Self::READY
    }
}

/// Whether each kind of evidence would be left.
#[derive(Debug, Serialize)]
pub struct CrashEvidence {
    /// The stall recorder's record.
    pub hang: Readiness,
    /// The end of the kernel's log.
    pub panic: Readiness,
    /// The trace.
    pub dram: Readiness,
    pub facts: CrashSetup,
}

impl CrashEvidence {
    pub fn of(facts: CrashSetup) -> Self {
        Self {
            hang: hang(&facts),
            panic: panic(&facts),
            dram: dram(&facts),
            facts,
        }
    }
}

fn hang(facts: &CrashSetup) -> Readiness {
    let none = |state, why: &str, fix| {
        Readiness::new(state, format!("A hang would leave no record: {why}."), fix)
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
        Some(_) if !facts.efivarfs => Readiness::new(
            "no_efivarfs",
            "A hang would leave a record that cannot be read: efivarfs is not mounted.",
            Some(&format!("Mount it: {}", efi::MOUNT)),
        ),
        Some(secs) => Readiness::new(
            Readiness::READY,
            format!(
                "The stall recorder is on: a sleep that is stuck for {secs} s leaves a record in \
                 an EFI variable."
            ),
            None,
        ),
    }
}

fn panic(facts: &CrashSetup) -> Readiness {
    match &facts.pstore_backend {
        _ if facts.kdump_comes_first => Readiness::new(
            "kdump",
            "A panic would go to kdump, and neither pstore nor the panic notifier would run.",
            Some("To have them run first, boot with crash_kexec_post_notifiers."),
        ),
        None => Readiness::new(
            "no_backend",
            "A panic would leave no log: pstore has no backend.",
            Some(if facts.efi {
                "Load efi_pstore with pstore_disable=0, or boot with efi_pstore.pstore_disable=0."
            } else {
                "Set up ramoops, or keep a serial or network console."
            }),
        ),
        Some(backend) if backend == "ramoops" && facts.ram_wipe == Some(true) => Readiness::new(
            "ram_wipe",
            "A panic's log would be wiped: pstore keeps it in RAM, through ramoops.",
            Some("Use efi_pstore instead."),
        ),
        Some(backend) => Readiness::new(
            Readiness::READY,
            format!("A panic would leave its log in pstore, through {backend}."),
            None,
        ),
    }
}

fn dram(facts: &CrashSetup) -> Readiness {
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
            Readiness::READY,
            "The trace in DRAM may outlive a reset, though not a loss of power.",
        ),
    };
    Readiness::new(state, what, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_obstacle_is_named() {
        type Change = fn(&mut CrashSetup);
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
            let mut facts = CrashSetup {
                efi: true,
                efivarfs: true,
                stall_secs: Some(20),
                stall_writes_left: Some(8),
                pstore_backend: Some("ramoops".into()),
                trace_in_dram: Some(true),
                ..CrashSetup::default()
            };
            change(&mut facts);
            let it = CrashEvidence::of(facts);
            assert_eq!([it.hang.state, it.panic.state, it.dram.state], states);
        }
    }
}
