// SPDX-License-Identifier: MIT OR Apache-2.0

//! What is written down when a boot, a sleep or a soak begins, and when a sleep ends.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use stb::{
    doctor::Reading,
    history::{excerpt, Event, Operation, Power, Record, Round},
    identity::{Identity, Machine, Tags},
    Capture, Kind,
};
use stb_record::Root;

use crate::machine::{
    self, kmsg,
    moment::{self, Moment},
    postmortem, readings,
};

const VERSION: u32 = 1;
pub const BOOT: &str = "boot";
pub const SOAK: &str = "run";
pub const SLEEP: &str = "sleep";

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct HookNote {
    stbread_note: u32,
    /// A store that was copied here must not take this machine's evidence for its own.
    machine_id: Option<String>,
    pub start: Moment,
    /// What will tell this boot's entries in DRAM from others.
    pub tag: Option<postmortem::Note>,
    pub subject: Subject,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// A running boot. A shutdown removes the note.
    Boot(Box<Identity>),
    /// A running soak. The end of the run removes the note.
    Soak(Box<Identity>, Round),
    Sleep(Box<Begun>),
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Begun {
    pub operation: Operation,
    pub round: Option<Round>,
    #[serde(default, skip_serializing_if = "Tags::is_empty")]
    pub tags: Tags,
    pub power: Option<Power>,
    pub reading: Option<Reading>,
    pub end: Option<End>,
}

/// What is read as soon as a sleep ends, since the next would overwrite it. The trace can wait.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct End {
    pub at: Moment,
    /// Whether the hook after the sleep made this, and not a later one.
    pub is_prompt: bool,
    pub power: Option<Power>,
    pub reading: Option<Reading>,
    pub identity: Option<Identity>,
    pub parts: Vec<(String, Kind, String)>,
}

impl End {
    /// Says only that the sleep was over `at` that moment.
    pub fn bare(at: Moment) -> Self {
        Self {
            at,
            is_prompt: false,
            power: None,
            reading: None,
            identity: None,
            parts: Vec::new(),
        }
    }

    /// For a sleep that began at `start`, and of which only `later` shows that it is over.
    pub fn unnoted(start: &Moment, later: &Moment, this_boot: &str) -> Self {
        let mut end = Self::bare(later.clone());
        if start.boot_id == this_boot {
            let log = kmsg::read(kmsg::PATH.as_ref()).unwrap_or_default();
            let lines = start
                .log
                .zip(later.log)
                .map(|(from, to)| excerpt::log(&log, from, to));
            end.add(kmsg::PATH, Kind::KernelLog, &lines.unwrap_or_default());
            end.identity = Some(machine::identity::read());
        }
        end
    }

    pub fn now(start: &Moment) -> Result<Self> {
        // First, as whatever the user does from now on is counted too.
        let root = Root::default();
        let reading = readings::with_sensors(&root, readings::counts(&root));
        let mut end = Self::unnoted(start, &Moment::now()?, &start.boot_id);
        (end.is_prompt, end.reading) = (true, Some(reading));
        end.power = Some(machine::power::read(end.at.boottime_ns));

        // Unless the counts moved, these figures are about an earlier sleep.
        let counts = end.at.counts_since(start);
        let mem_sleep = end.identity.as_ref().and_then(|it| it.mem_sleep.as_deref());
        let has_idled = counts.is_some_and(|it| it.success > 0) && mem_sleep == Some("s2idle");
        let mut figures = if has_idled {
            moment::firmware_figures()
        } else {
            Capture::default()
        };
        // Under lockdown, the kernel's copy of the residency is the only one.
        if counts.is_some_and(|it| it.fail > 0) || (has_idled && figures.parts.is_empty()) {
            machine::sleep::add_stats(&mut figures);
        }
        for part in figures.parts {
            end.add(&part.name, part.kind, &part.bytes);
        }
        Ok(end)
    }

    fn add(&mut self, name: &str, kind: Kind, text: &[u8]) {
        if !text.is_empty() {
            let text = String::from_utf8_lossy(text).into_owned();
            self.parts.push((name.into(), kind, text));
        }
    }
}

impl HookNote {
    pub fn now(subject: Subject) -> Result<Self> {
        Ok(Self {
            stbread_note: VERSION,
            machine_id: moment::machine_id(),
            start: Moment::now()?,
            tag: postmortem::note(),
            subject,
        })
    }

    /// Whether this release can read it, and the machine with this id wrote it.
    pub fn is_for(&self, machine_id: &Option<String>) -> bool {
        self.stbread_note <= VERSION && self.machine_id == *machine_id
    }

    pub fn sleep(&self) -> Option<&Begun> {
        match &self.subject {
            Subject::Sleep(sleep) => Some(sleep),
            Subject::Boot(_) | Subject::Soak(..) => None,
        }
    }

    /// Adds to a record what only the note knows: its boot and, for the sleep that it is about,
    /// the time, the request and the batteries.
    pub fn complete(&self, mut record: Record, identity: Identity) -> Record {
        if let (Event::Sleep(sleep), Some(begun)) = (&mut record.event, self.sleep()) {
            sleep.operation = begun.operation;
            sleep.before = begun.power.clone();
            sleep.after = begun.end.as_ref().and_then(|it| it.power.clone());
            (record.time, record.soak) = (self.start.time, begun.round);
        }
        record.boottime_ns = self.start.boottime_ns;
        record.identity = Identity {
            boot_id: Some(self.start.boot_id.clone()),
            machine: Machine::default(),
            ..identity
        };
        record
    }

    /// Names sort by boot, and within one put the sleeps last, in order.
    pub fn name(&self) -> String {
        match self.subject {
            Subject::Boot(_) => BOOT.into(),
            Subject::Soak(..) => SOAK.into(),
            Subject::Sleep(_) => format!("{SLEEP}-{:020}", self.start.boottime_ns),
        }
    }
}
