// SPDX-License-Identifier: MIT OR Apache-2.0

//! How a machine is set up: its devices, drivers and settings.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{identity::Identity, json, Citation};
use crate::Error;

/// No laptop has so many devices on one bus. A check may hold each against each.
const MAX_ITEMS: usize = 2048;

/// One member of a list, such as a PCI device. Each has a `name`.
pub type Item = BTreeMap<String, String>;

/// What is known of a machine's set-up. `Documentation/formats.md` lists the facts and the lists.
///
/// A fact, a list or a field that is missing is unknown. An empty one is known not to be there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct Description {
    /// Single values, such as `cpu.family`.
    pub facts: BTreeMap<String, String>,
    /// Devices and the like, such as `pci`.
    pub lists: BTreeMap<String, Vec<Item>>,
    /// The lists that may lack members, because they were taken from a log.
    pub partial: BTreeSet<String>,
    /// Why a fact or a list is unknown, where something can be done about that.
    pub unread: BTreeMap<String, String>,
    /// The line that shows a fact, or under `LIST/NAME` a member of a list.
    #[serde(skip)]
    pub(crate) origins: BTreeMap<String, Citation>,
}

impl Description {
    /// What a capture calls this part.
    pub const PART: &'static str = "description.json";
    pub(crate) const FORMAT: json::Format = json::Format {
        key: "stbread_description",
        version: 1,
    };

    /// The content of a [`Kind::Description`](crate::Kind::Description) part.
    pub fn to_bytes(&self) -> Vec<u8> {
        Self::FORMAT.write(self)
    }

    /// The reverse of [`Self::to_bytes`], for the part with this name.
    pub fn parse(part: &str, bytes: &[u8]) -> Result<Self, Error> {
        let mut description: Self = Self::FORMAT.read(bytes)?;
        let mut lists = description.lists.values();
        if lists.any(|list| list.len() > MAX_ITEMS) {
            let what = format!("a list has more than {MAX_ITEMS} members");
            return Err(Error::Line { line: 1, what });
        }
        let text = String::from_utf8_lossy(bytes);
        let mut list = "";
        for (number, line) in (1..).zip(text.lines()) {
            let key = match line.split('"').collect::<Vec<_>>()[..] {
                [_, name, ": ["] => {
                    list = name;
                    continue;
                }
                [_, "name", _, name, _] => format!("{list}/{name}"),
                [_, key, ..] if description.facts.contains_key(key) => key.into(),
                _ => continue,
            };
            let origin = Citation::of_line(part, number, "");
            description.origins.entry(key).or_insert(origin);
        }
        Ok(description)
    }

    /// A fact, if it is known.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.facts.get(key).map(String::as_str)
    }

    /// Sets a fact, unless it is known already.
    pub fn offer(&mut self, key: &str, value: impl Into<String>) {
        self.facts.entry(key.into()).or_insert_with(|| value.into());
    }

    /// The known members of a list.
    pub fn list(&self, name: &str) -> &[Item] {
        self.lists.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether the list is known to have no other members.
    pub(crate) fn is_whole(&self, list: &str) -> bool {
        self.lists.contains_key(list) && !self.partial.contains(list)
    }

    /// Takes the versions that it lacks from the machine's identity.
    pub fn add_identity(&mut self, identity: &Identity) {
        for (key, value) in [
            ("dmi.vendor", &identity.vendor),
            ("dmi.product", &identity.product),
            ("bios.version", &identity.bios),
            ("bios.date", &identity.bios_date),
            ("cpu.name", &identity.cpu),
            ("smu.version", &identity.smu),
            ("os.name", &identity.os),
            ("kernel.release", &identity.kernel),
            ("boot.command_line", &identity.command_line),
            ("sleep.mode", &identity.mem_sleep),
        ] {
            if let Some(value) = value {
                self.offer(key, value);
            }
        }
    }

    /// Takes the facts and the lists that it lacks from `other`.
    pub(crate) fn add_missing(&mut self, mut other: Self) {
        other.facts.retain(|key, _| !self.facts.contains_key(key));
        other.lists.retain(|key, _| !self.lists.contains_key(key));
        other.partial.retain(|key| other.lists.contains_key(key));
        other.origins.retain(|key, _| match key.split_once('/') {
            Some((list, _)) => other.lists.contains_key(list),
            None => other.facts.contains_key(key),
        });
        self.facts.extend(other.facts);
        self.lists.extend(other.lists);
        self.partial.extend(other.partial);
        self.origins.extend(other.origins);
    }
}

/// A field of a list's member; empty if it is unknown.
pub(crate) fn field<'a>(item: &'a Item, name: &str) -> &'a str {
    item.get(name).map_or("", String::as_str)
}
