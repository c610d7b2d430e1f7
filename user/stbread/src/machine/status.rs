// SPDX-License-Identifier: MIT OR Apache-2.0

//! From the facts to a verdict. Nothing here looks at the machine.

use serde::{Serialize, Serializer};
use stb::abi::{Mode, Reason, Soc};

use super::{
    facts::{describe_soc, Facts},
    module::OLDEST_KERNEL,
};

/// Before this Linux, `amd_pmc enable_stb=1` gives up its device if the BIOS has the trace off, and
/// the machine loses its deepest sleep. Nothing shows beforehand whether it has.
const AMD_PMC_SURVIVES_FROM: (u32, u32) = (7, 3);
const WITHOUT_ENABLE_STB: &str = "sudo modprobe -r amd_pmc && sudo modprobe amd_pmc enable_stb=0, \
                                  and look for \"STB To DRAM Log\" in the BIOS.";

/// Whether the trace can be read, and what stands in the way of reading it, or all of it.
#[derive(Debug, Default, Serialize)]
pub struct Status {
    pub works: bool,
    pub route: Option<Route>,
    pub soc: Option<&'static str>,
    /// Why the driver is in its mode.
    #[serde(rename = "mode", serialize_with = "mode")]
    pub reason: Option<Reason>,
    pub problems: Vec<Problem>,
}

fn mode<S: Serializer>(reason: &Option<Reason>, serializer: S) -> Result<S::Ok, S::Error> {
    reason
        .map(|reason| reason.mode().key())
        .serialize(serializer)
}

/// The files that give the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// Our snapshot.
    AmdStb,
    /// Our snapshot's anchors, and `amd_pmc`'s entries.
    Joined,
    /// `amd_pmc`'s entries alone.
    AmdPmc,
}

impl Route {
    pub fn describe(self) -> &'static str {
        match self {
            Self::AmdStb => "The trace can be read, through amd_stb.",
            Self::Joined => "The trace can be read, through amd_pmc, and amd_stb times it.",
            Self::AmdPmc => "The trace can be read, through amd_pmc, in ticks only.",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Problem {
    /// A word that scripts can test.
    pub cause: &'static str,
    pub what: String,
    pub fix: String,
}

impl Status {
    pub fn of(facts: &Facts) -> Self {
        let soc = facts.soc_id.and_then(Soc::identify);
        let mut status = Self {
            soc: soc.map(Soc::name),
            reason: facts.info("reason").and_then(Reason::from_key),
            ..Self::default()
        };
        let amd_pmc_works = facts.amd_pmc_trace && !facts.lockdown && !facts.denied;
        if facts.info.is_some() {
            status.judge_driver(facts, amd_pmc_works);
        } else if let Some(soc) = soc {
            status.judge_set_up(facts);
            status.judge_fallback(facts, soc);
            status.route = amd_pmc_works.then_some(Route::AmdPmc);
        } else {
            status.judge_soc(facts);
            status.route = amd_pmc_works.then_some(Route::AmdPmc);
        }
        if soc.is_some() && facts.amd_pmc_enabled && !facts.amd_pmc_bound {
            status.add(
                "amd_pmc_unbound",
                "amd_pmc has enable_stb=1 and no device. Before Linux 7.3 it gives up when the \
                 BIOS has the trace off, and without it a sleep drains the battery.",
                WITHOUT_ENABLE_STB,
            );
        }
        if facts.amd_pmc_trace && facts.lockdown && status.route.is_none() {
            status.add(
                "lockdown",
                "The kernel is locked down (Secure Boot), so it refuses amd_pmc/stb_read.",
                "Load amd_pmc without enable_stb=1, and a signed amd_stb, which lockdown allows.",
            );
        }
        status.works = status.route.is_some();
        status
    }

    fn add(&mut self, cause: &'static str, what: impl Into<String>, fix: impl Into<String>) {
        let (what, fix) = (what.into(), fix.into());
        self.problems.push(Problem { cause, what, fix });
    }

    fn judge_soc(&mut self, facts: &Facts) {
        let fix = "A trace from another machine can still be decoded: stbread --decode FILE";
        match facts.soc_id.map(describe_soc) {
            None => self.add("no_amd_soc", "This machine has no AMD SoC.", fix),
            Some(id) => {
                let what = format!("This AMD SoC is not one with a known trace buffer ({id}).");
                self.add("unknown_soc", what, fix);
            }
        }
    }

    /// Why the driver's files are out of reach.
    fn judge_set_up(&mut self, facts: &Facts) {
        if facts.debugfs.is_none() {
            self.add(
                "no_debugfs",
                "debugfs is not mounted.",
                "Mount it: sudo mount -t debugfs none /sys/kernel/debug",
            );
        } else if facts.denied {
            self.add(
                "no_root",
                "Only root may read debugfs.",
                "Run this command with sudo.",
            );
        }
        if !facts.module_loaded {
            self.judge_installation(facts);
        } else if !facts.device_present {
            self.add(
                "disabled",
                "The amd_stb module was loaded with enable_stb=0.",
                "Load it again: sudo rmmod amd_stb && sudo modprobe amd_stb enable_stb=1",
            );
        } else if !facts.device_bound {
            self.add(
                "unbound",
                "The amd_stb device is not bound to its driver; dmesg may say why.",
                "Bind it: echo amd_stb | sudo tee /sys/bus/platform/drivers/amd_stb/bind",
            );
        } else if self.problems.is_empty() {
            self.add(
                "no_files",
                "amd_stb is bound, but has no files in debugfs.",
                "Boot without debugfs=off.",
            );
        }
    }

    /// Why the module is not loaded.
    fn judge_installation(&mut self, facts: &Facts) {
        let installation = &facts.installation;
        let (major, minor) = OLDEST_KERNEL;
        let (what, fix) = if installation.installed {
            let fix =
                "Load it: sudo modprobe amd_stb. To have it at each boot: sudo stbread enable";
            ("The amd_stb module is not loaded.".into(), fix)
        } else if installation.is_kernel_too_old() {
            let kernel = &installation.kernel;
            (
                format!("The amd_stb module needs Linux {major}.{minor}, and this is {kernel}."),
                "stbread diagnose works without it. For the firmware's trace, install a newer \
                 kernel (Debian 13: from backports).",
            )
        } else if let Some(obstacle) = &installation.obstacle {
            let what = format!("The amd_stb module was not built. {}", obstacle.what);
            (what, obstacle.fix.as_str())
        } else {
            (
                "The amd_stb module is not installed for this kernel.".into(),
                "Install the kernel's headers and amd-stb-dkms (or in stbread's source: sudo make \
                 install-dkms), then: sudo modprobe amd_stb",
            )
        };
        self.add("no_module", what, fix);
        if installation.installed && facts.needs_signature && !installation.key_enrolled {
            self.add(
                "secure_boot",
                "The kernel loads a module only if its key is enrolled (Secure Boot).",
                format!(
                    "If you have not yet: sudo mokutil --import {}, choose a \
                     password, reboot, and pick \"Enroll MOK\".",
                    installation.key_to_enrol()
                ),
            );
        }
    }

    /// The way through the kernel's own driver, where ours is not installed.
    fn judge_fallback(&mut self, facts: &Facts, soc: Soc) {
        let installation = &facts.installation;
        if installation.installed || facts.module_loaded || facts.amd_pmc_trace {
            return;
        }
        // amd_pmc sends Rembrandt another SoC's message, and the other two's ports may be unsafe.
        let is_safe = installation.series() >= Some(AMD_PMC_SURVIVES_FROM)
            && !matches!(soc, Soc::Rembrandt | Soc::Raphael | Soc::GraniteRidge);
        if facts.lockdown {
            self.add(
                "lockdown",
                "The kernel is locked down (Secure Boot), so amd_pmc cannot stand in.",
                "stbread diagnose still works, from the kernel log.",
            );
        } else if !facts.amd_pmc_enabled && is_safe {
            self.add(
                "amd_pmc_off",
                "The kernel's own amd_pmc can give the trace, in ticks only, but has it off.",
                "sudo modprobe -r amd_pmc && sudo modprobe amd_pmc enable_stb=1",
            );
        } else if facts.amd_pmc_enabled && facts.amd_pmc_bound && facts.can_read_debugfs() {
            self.add(
                "amd_pmc_no_trace",
                "amd_pmc has enable_stb=1 but found no trace: the BIOS may have it off.",
                WITHOUT_ENABLE_STB,
            );
        }
    }

    fn judge_driver(&mut self, facts: &Facts, amd_pmc_works: bool) {
        self.route = match self.reason {
            // Opening the snapshot tries the set-up again.
            None | Some(Reason::Pending) => Some(Route::AmdStb),
            Some(reason) if reason.mode() != Mode::Passive => Some(Route::AmdStb),
            Some(_) => amd_pmc_works.then_some(Route::Joined),
        };
        if let Some((reason, fix)) = self.reason.and_then(|reason| Some((reason, fix(reason)?))) {
            let effect = match reason.mode() {
                Mode::Passive => "amd_stb reads no entries",
                _ => "amd_stb reads the FIFO, which holds only 2048 entries",
            };
            let what = format!("{effect}: {}.", reason.describe());
            self.add(reason.key(), what, fix);
        }
        if let Some(error) = facts.info("last_error") {
            self.add(
                "last_error",
                format!("The last failed exchange with the SMU: {error}."),
                "If it keeps failing, stop tools that use the SMU, such as ryzenadj, or reboot.",
            );
        }
    }
}

/// What to do about the driver's mode, if anything can be done.
fn fix(reason: Reason) -> Option<&'static str> {
    Some(match reason {
        Reason::ValidRegion | Reason::NoS2d => return None,
        Reason::BiosOff => {
            "For the 1 MiB ring, turn on \"STB To DRAM Log\" in the BIOS. Many vendors hide it."
        }
        Reason::UnverifiedPort => {
            "To try the port at your own risk: \
             sudo rmmod amd_stb && sudo modprobe amd_stb allow_unverified_port=1"
        }
        Reason::NoRegisterPage | Reason::Rejected | Reason::BadSize | Reason::BadAddress => {
            "Look for \"STB To DRAM Log\" in the BIOS, or for a BIOS update."
        }
        Reason::AmdPmc => "To let amd_stb read the trace, load amd_pmc without enable_stb=1.",
        Reason::RyzenSmu => "Unload it: sudo rmmod ryzen_smu",
        Reason::Pending => "Run stbread --decode, which tries again.",
    })
}

#[cfg(test)]
#[path = "status_tests.rs"]
mod tests;
