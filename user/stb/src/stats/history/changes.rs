// SPDX-License-Identifier: MIT OR Apache-2.0

//! What differs between the versions that a machine ran at two times.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use super::Record;
use crate::model::{description::Description, identity::Identity};

/// One difference.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    /// The field of [`Identity`], or the fact of a description.
    pub what: &'static str,
    /// Its name for people.
    #[serde(skip)]
    pub label: &'static str,
    /// The earlier value; of the command line, the words that went.
    pub from: String,
    /// The later value; of the command line, the words that came.
    pub to: String,
}

/// Such as "kernel 7.2.9 -> 7.3.8".
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (label, from, to) = (self.label, self.from.as_str(), self.to.as_str());
        match (self.what, from, to) {
            ("command_line", "", _) => write!(f, "{label} gained {to}"),
            ("command_line", _, "") => write!(f, "{label} lost {from}"),
            ("command_line", ..) => write!(f, "{label} lost {from} and gained {to}"),
            _ => write!(f, "{label} {from} -> {to}"),
        }
    }
}

/// The fields of an identity that count as versions, and their names for people.
const VERSIONS: [(&str, &str); 10] = [
    ("kernel", "kernel"),
    ("kernel_build", "kernel build"),
    ("bios", "BIOS"),
    ("bios_date", "BIOS date"),
    ("smu", "SMU firmware"),
    ("ec", "EC firmware"),
    ("microcode", "microcode"),
    ("command_line", "command line"),
    ("mem_sleep", "kind of sleep"),
    ("os", "system"),
];

/// The facts of a description that a record keeps, and their names for people.
const SETTINGS: [(&str, &str); 9] = [
    ("pcie_aspm.policy", "ASPM policy"),
    ("smt.control", "SMT"),
    ("iommu.present", "IOMMU in use"),
    ("acpi.ec_no_wakeup", "acpi.ec_no_wakeup"),
    ("amdgpu.ppfeaturemask", "amdgpu.ppfeaturemask"),
    ("amdgpu.display_firmware", "display firmware"),
    ("modules.tainting", "modules from outside the kernel"),
    ("pci.unbound", "PCI devices without a driver"),
    ("cpuidle.driver", "idle driver"),
];

/// Each of these is news only if the other stays the same.
const DETAILS: [(&str, &str); 2] = [("kernel_build", "kernel"), ("bios_date", "bios")];

/// Boot loaders name the kernel's own files with these.
const LOADER_WORDS: [&str; 2] = ["BOOT_IMAGE=", "initrd="];

/// What changed from `earlier` to `later`. What either does not know is no change.
pub fn changes(earlier: &Identity, later: &Identity) -> Vec<Change> {
    let mut known = Known::default();
    known.update_versions(earlier);
    known.update_versions(later)
}

/// What a record keeps of a description.
pub(super) fn settings(description: &Description) -> impl Iterator<Item = (String, String)> + '_ {
    let keys = SETTINGS.iter().map(|(key, _)| *key);
    keys.filter_map(|key| Some((key.into(), description.get(key)?.into())))
}

/// For each record, the versions and the settings that differ from what earlier ones knew.
pub fn changes_before_each(records: &[Record]) -> impl Iterator<Item = Vec<Change>> + '_ {
    let mut known = Known::default();
    records.iter().map(move |record| {
        let mut changes = known.update_versions(&record.identity);
        changes.extend(known.update(&SETTINGS, |what| {
            let value = record.sleep()?.settings.get(what)?;
            Some(if value.is_empty() { "none" } else { value })
        }));
        changes
    })
}

/// The latest value of each version and setting.
#[derive(Default)]
pub(super) struct Known<'a>(BTreeMap<&'static str, &'a str>);

impl<'a> Known<'a> {
    pub fn update_versions(&mut self, later: &'a Identity) -> Vec<Change> {
        let field = |what: &str| Identity::FIELDS.iter().find(|field| field.0 == what);
        self.update(&VERSIONS, |what| field(what)?.1(later))
    }

    /// Takes on each of `names` that has a `value`, and returns what that has changed.
    fn update(
        &mut self,
        names: &[(&'static str, &'static str)],
        value: impl Fn(&str) -> Option<&'a str>,
    ) -> Vec<Change> {
        let mut changes = Vec::<Change>::new();
        for &(what, label) in names {
            let Some(to) = value(what) else { continue };
            let Some(from) = self.0.insert(what, to).filter(|&from| from != to) else {
                continue;
            };
            let (from, to) = match what {
                "command_line" => (words_only_in(from, to), words_only_in(to, from)),
                _ => (from.into(), to.into()),
            };
            let is_told = changes.iter().any(|it| DETAILS.contains(&(what, it.what)));
            if from != to && !is_told {
                changes.push(Change {
                    what,
                    label,
                    from,
                    to,
                });
            }
        }
        changes
    }
}

fn words_only_in(line: &str, other: &str) -> String {
    let words = line
        .split_whitespace()
        .filter(|word| !LOADER_WORDS.iter().any(|start| word.starts_with(start)))
        .filter(|&word| other.split_whitespace().all(|theirs| theirs != word));
    words.collect::<Vec<_>>().join(" ")
}
