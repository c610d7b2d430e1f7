// SPDX-License-Identifier: MIT OR Apache-2.0

//! The steps that the kernel takes on each side of a sleep.

use serde::{de::Error, Deserialize, Deserializer, Serialize};

/// A half of a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// The way down.
    Suspend,
    /// The way up.
    Resume,
}

macro_rules! phases {
    ($($variant:ident $side:ident $name:literal $label:literal,)*) => {
        /// One step. The phases that a cycle reports do not overlap.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub enum Phase {
            $(#[doc = concat!("`", $name, "`: ", $label, ".")] #[serde(rename = $name)] $variant,)*
        }

        impl Phase {
            /// Every phase, in the order in which they run.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Its name in the `power:suspend_resume` tracepoint, where it has one.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// A few words for people.
            pub const fn label(self) -> &'static str {
                match self {
                    $(Self::$variant => $label,)*
                }
            }

            /// The half of the cycle that it lies in.
            pub const fn side(self) -> Side {
                match self {
                    $(Self::$variant => Side::$side,)*
                }
            }
        }
    };
}

phases! {
    Sync Suspend "sync_filesystems" "sync filesystems",
    SuspendNotifiers Suspend "suspend_notifiers" "notifiers",
    Freeze Suspend "freeze_processes" "freeze tasks",
    Preallocate Suspend "preallocate_image" "free image memory",
    SuspendDevices Suspend "suspend_devices" "devices, all phases",
    Prepare Suspend "dpm_prepare" "devices: prepare",
    Suspend Suspend "dpm_suspend" "devices: suspend",
    SuspendLate Suspend "dpm_suspend_late" "devices: late",
    SuspendNoirq Suspend "dpm_suspend_noirq" "devices: noirq",
    CpuOff Suspend "CPU_OFF" "CPUs off",
    SyscoreSuspend Suspend "syscore_suspend" "system core",
    SyscoreResume Resume "syscore_resume" "system core",
    CpuOn Resume "CPU_ON" "CPUs on",
    ResumeDevices Resume "resume_devices" "devices, all phases",
    ResumeNoirq Resume "dpm_resume_noirq" "devices: noirq",
    ResumeEarly Resume "dpm_resume_early" "devices: early",
    Resume Resume "dpm_resume" "devices: resume",
    Complete Resume "dpm_complete" "devices: complete",
    Console Resume "console_resume_all" "console",
    Thaw Resume "thaw_processes" "thaw tasks",
    ResumeNotifiers Resume "resume_notifiers" "notifiers",
}

impl Phase {
    /// The phase with this name, in any kernel.
    pub fn from_name(name: &str) -> Option<Self> {
        let known = Self::ALL.iter().copied().find(|phase| phase.name() == name);
        known.or((name == "resume_console").then_some(Self::Console))
    }

    /// Whether devices' callbacks run in it.
    pub(crate) fn calls_devices(self) -> bool {
        self.name().starts_with("dpm_")
    }

    /// The phase that a callback's name or description points to, as `pci_pm_resume_noirq` does.
    pub(crate) fn of_callback(words: &str) -> Option<Self> {
        let has = |wanted: &[&str]| {
            let mut words = words.split(|c: char| !c.is_ascii_alphabetic());
            words.any(|word| wanted.contains(&word))
        };
        let down = has(&["suspend", "freeze", "poweroff", "hibernate", "quiesce"]);
        let up = has(&["resume", "thaw", "restore", "recover"]);
        Some(match (down, up) {
            (true, false) if has(&["noirq"]) => Self::SuspendNoirq,
            (true, false) if has(&["late"]) => Self::SuspendLate,
            (true, false) if has(&["preparing"]) => Self::Prepare,
            (true, false) => Self::Suspend,
            (false, true) if has(&["noirq"]) => Self::ResumeNoirq,
            (false, true) if has(&["early"]) => Self::ResumeEarly,
            (false, true) if has(&["completing"]) => Self::Complete,
            (false, true) => Self::Resume,
            _ => return None,
        })
    }
}

impl<'de> Deserialize<'de> for Phase {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::from_name(&name).ok_or_else(|| D::Error::custom(format!("no phase is named {name}")))
    }
}
