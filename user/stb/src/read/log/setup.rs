// SPDX-License-Identifier: MIT OR Apache-2.0

//! What a log shows of the machine's set-up: the kernel's lines at boot, and amd-s2idle's checks.
//!
//! The lines are only kept while the log is read. Most logs are never asked for a description.

use std::{ops::Range, sync::Arc};

use super::{
    facts,
    reader::{LogReader, Record},
    Order, Place,
};
use crate::model::{
    description::{field, Description, Item},
    Citation,
};

/// The command line and the processor are among the needles of the facts.
pub(super) const NEEDLES: [&str; 29] = [
    OFFERS_S3,
    "] type 00 class ",
    "Low-power S0 idle",
    "PCI: CLS ",
    // After a PCI function's number. Each root hub has the same words for its name.
    ".0: xHCI Host",
    ".1: xHCI Host",
    ".2: xHCI Host",
    ".3: xHCI Host",
    ".4: xHCI Host",
    ".5: xHCI Host",
    ".6: xHCI Host",
    ".7: xHCI Host",
    "] Initialized amdgpu ",
    "AMD-Vi: Interrupt remapping",
    "AMD-Vi: Extended features",
    "setting simple suspend",
    ": pci function ",
    ": flags: 64bit",
    " max UDMA/",
    ": Features:",
    " fw_build_id ",
    "Direct firmware load for amdgpu",
    "MCU firmware version must",
    "on i2c-IDEA5002",
    "as persistent store backend",
    "CPU limit of ",
    "✅ ",
    "🚦 ",
    NEW_RUN,
];

const OFFERS_S3: &str = "(supports S0 S3";
/// amdgpu is among the last drivers to start, so the log then has the lines of the others.
const AMDGPU_READY: &str = "[drm] Initialized amdgpu ";
/// How the lines that [`SetupLines::describe`] reads begin.
const STARTS: [&str; 23] = [
    "ACPI: (supports S0 S3",
    "ACPI: PM: (supports S0 S3",
    "Kernel command line: ",
    "Command line: ",
    "/proc/cmdline: ",
    "smpboot: CPU0: ",
    "Low-power S0 idle",
    "PCI: CLS ",
    AMDGPU_READY,
    "xhci_hcd 0",
    "AMD-Vi: Interrupt remapping",
    "AMD-Vi: Extended features",
    "pstore: Registered ",
    "CPU topo: CPU limit of ",
    "pci 0",
    "nvme ",
    "ahci ",
    "ata",
    "ath11k_pci ",
    "amdgpu 0",
    "asus",
    "hid-",
    "💻",
];
/// amd-s2idle's marks, and what each says of a check.
const MARKS: [(&str, &str); 3] = [("✅", "pass"), ("❌", "fail"), ("🚦", "warn")];
/// amd-s2idle names the kernel once in each run, before its checks.
const NEW_RUN: &str = "🐧 Kernel ";
/// Its marks on these are about a sleep, and not about the set-up.
const RESULTS: [&str; 4] = [
    "Userspace ",
    "Kernel suspended",
    "In a hardware sleep",
    "Did not reach",
];
/// No boot has more, and a description is of one boot.
const MAX_ITEMS: usize = 512;

/// Each list has lines with their numbers, in the order of time once it is sorted.
#[derive(Debug, Default)]
pub(super) struct SetupLines {
    kernels: Vec<(u64, Arc<str>)>,
    /// The lines that amd-s2idle wrote.
    reported: Vec<(u64, Arc<str>)>,
}

impl SetupLines {
    /// `text` is a message for which [`is_wanted`] holds.
    pub fn push(&mut self, line: u64, text: Arc<str>) {
        if is_kernels(&text) {
            self.kernels.push((line, text));
        } else {
            self.reported.push((line, text));
        }
    }

    pub fn sort(&mut self, order: &Order) {
        for lines in [&mut self.kernels, &mut self.reported] {
            order.sort(lines, |(number, _)| *number);
        }
    }

    pub fn last_line(&self, order: &Order) -> Option<u64> {
        let last = self.kernels.last().into_iter().chain(self.reported.last());
        last.map(|it| it.0).max_by_key(|&it| order.place(it))
    }

    /// The set-up at the line `at`, which lies in `boot`. `None` is the log's start or its end.
    pub fn describe(
        &self,
        part: &str,
        order: &Order,
        at: u64,
        boot: Range<Option<Place>>,
    ) -> Description {
        let (kernels, reported) = (&self.kernels, &self.reported);
        let before = |place| kernels.partition_point(|it| order.place(it.0) < place);
        let of_boot = boot.start.map_or(0, before)..boot.end.map_or(kernels.len(), before);

        let is_past = |number| order.place(number) <= order.place(at);
        let is_run = |(_, text): &(u64, Arc<str>)| text.starts_with(NEW_RUN);
        let start = reported.iter().rposition(|it| is_run(it) && is_past(it.0));
        let start = start.or(reported.iter().position(is_run)).unwrap_or(0);
        let later = reported.iter().skip(start + 1).position(is_run);
        let run = start..later.map_or(reported.len(), |len| start + 1 + len);
        let counts = |(place, it): (usize, &'_ (u64, Arc<str>))| {
            (run.contains(&place) || it.1.starts_with("💻")).then(|| it.clone())
        };
        let mut lines = kernels[of_boot].to_vec();
        lines.extend(reported.iter().enumerate().filter_map(counts));
        lines.sort_by_key(|it| order.place(it.0));

        let mut reader = Reader {
            description: Description::default(),
            line: Citation::of_line(part, 0, ""),
            has_all_pci: false,
            has_all_drivers: false,
        };
        for (number, text) in &lines {
            reader.line = Citation::of_line(part, *number, text);
            match marked(text) {
                Some((mark, check)) => reader.check(mark, check),
                None if text.starts_with("💻") => reader.processor(text),
                None => reader.boot_line(text),
            };
        }
        reader.finish()
    }
}

/// What the log of a single boot shows. It is quick, as it looks at no other lines than these.
pub(crate) fn describe_boot(log: &[u8]) -> Description {
    let needles = LogReader::needles(NEEDLES.into_iter().chain(facts::NEEDLES));
    let (mut reader, mut lines) = (LogReader::filtered(needles, 0), SetupLines::default());
    let mut take = |record: Record| match record {
        Record::Line(line) if line.from_kernel && is_wanted(line.message) => {
            lines.push(line.number, line.message.into())
        }
        _ => {}
    };
    reader.push(log, &mut take);
    reader.finish(take);
    lines.describe("log", &Order::default(), u64::MAX, None..None)
}

/// amd-s2idle's lines begin with a symbol, or with the path of a file.
fn is_kernels(message: &str) -> bool {
    message.starts_with(|c: char| c.is_ascii() && c != '/')
}

pub(super) fn is_wanted(message: &str) -> bool {
    if !is_kernels(message) && marked(message).is_some() {
        return true;
    }
    let first = message.as_bytes().first();
    let begins = |start: &&&str| start.as_bytes().first() == first && message.starts_with(**start);
    match STARTS.iter().find(begins) {
        // A driver's other lines come with every sleep.
        Some(start) if start.starts_with(char::is_lowercase) && !start.contains(':') => {
            !message.contains(": PM: ") && NEEDLES.iter().any(|it| message.contains(it))
        }
        Some(_) => true,
        None => message.starts_with(NEW_RUN),
    }
}

/// The mark and the words of one of amd-s2idle's checks.
fn marked(message: &str) -> Option<(&'static str, &str)> {
    let (mark, rest) = MARKS
        .iter()
        .find_map(|(sign, mark)| Some((*mark, message.strip_prefix(sign)?)))?;
    let text = rest.trim_matches([' ', '|']);
    (!RESULTS.iter().any(|it| text.starts_with(it))).then_some((mark, text))
}

/// The word that follows `label` in `text`, without the punctuation around it.
fn after<'t>(text: &'t str, label: &str) -> Option<&'t str> {
    let word = text.split_once(label)?.1.split(' ').next()?;
    Some(word.trim_matches([',', ':', '(', ')', '[', ']', '\'']))
}

struct Reader {
    description: Description,
    /// The one that is being read.
    line: Citation,
    /// The log has the PCI devices from the first to the last.
    has_all_pci: bool,
    has_all_drivers: bool,
}

impl Reader {
    fn finish(mut self) -> Description {
        let of_drivers = ["nvme_setup", "ahci", "sata_disk", "missing_firmware"];
        let of_drivers = of_drivers.into_iter().filter(|_| self.has_all_drivers);
        for list in of_drivers.chain(["pci"]).filter(|_| self.has_all_pci) {
            self.description.lists.entry(list.into()).or_default();
            self.description.partial.remove(list);
        }
        self.description
    }

    fn set(&mut self, key: &str, value: &str) -> Option<()> {
        self.description.facts.insert(key.into(), value.into());
        self.description
            .origins
            .insert(key.into(), self.line.clone());
        Some(())
    }

    /// Gives fields to the member `name` of `list`, which it adds if need be.
    fn note(&mut self, list: &str, name: &str, fields: &[(&str, &str)]) -> Option<()> {
        let description = &mut self.description;
        description.partial.insert(list.into());
        let items = description.lists.entry(list.into()).or_default();
        let known = items.iter().position(|it| field(it, "name") == name);
        let at = known.or((items.len() < MAX_ITEMS).then_some(items.len()))?;
        if known.is_none() {
            items.push(Item::from([("name".into(), name.into())]));
        }
        items[at].extend(fields.iter().map(|&(key, it)| (key.into(), it.into())));
        let key = format!("{list}/{name}");
        description.origins.insert(key, self.line.clone());
        Some(())
    }

    /// `NAME (family: 0x19, model: 0x74, …)` or `NAME (family 19 model 74)`.
    fn processor(&mut self, text: &str) -> Option<()> {
        let (name, numbers) = text.split_once(" (family")?;
        let mut numbers = numbers.split([' ', ',', ':', ')']).filter_map(|word| {
            let number = u32::from_str_radix(word.trim_start_matches("0x"), 16).ok()?;
            Some(format!("{number:#x}"))
        });
        let (family, model) = numbers.next().zip(numbers.next())?;
        let is_amd = name.contains("AMD");
        self.set("cpu.vendor", if is_amd { "AuthenticAMD" } else { "other" });
        self.set("cpu.family", &family);
        self.set("cpu.model", &model)
    }

    fn check(&mut self, mark: &str, text: &str) -> Option<()> {
        self.processor(text);
        for (key, label) in [
            ("pcie_aspm.policy", "ASPM policy set to "),
            ("amdgpu.ppfeaturemask", "ppfeaturemask overridden to "),
            ("kernel.taint", "is tainted: "),
        ] {
            after(text, label).and_then(|value| self.set(key, value));
        }
        if text.contains("IOMMU disabled") {
            self.set("iommu.present", "no");
        }
        if text.starts_with("WCN6855") {
            let version = after(text, "build id ").or(after(text, "fw version "));
            version.and_then(|it| self.wifi_firmware(it));
        }
        self.note("reported", text, &[("mark", mark)])
    }

    fn wifi_firmware(&mut self, build: &str) -> Option<()> {
        self.set("ath11k.firmware", build);
        self.set("ath11k.firmware_build", build.rsplit('.').next()?)
    }

    fn boot_line(&mut self, text: &str) -> Option<()> {
        if text.starts_with("Low-power S0 idle") {
            return self.set("fadt.low_power_idle", "yes");
        }
        if text.contains(OFFERS_S3) {
            return self.set("acpi.offers_s3", "yes");
        }
        if text.contains(AMDGPU_READY) {
            self.has_all_drivers = true;
            return self.note("pci", after(text, " for ")?, &[("driver", "amdgpu")]);
        }
        let (sender, message) = text.split_once(": ")?;
        let (driver, device) = sender.split_once(' ').unwrap_or((sender, ""));
        match (driver, device) {
            ("Kernel" | "Command" | "/proc/cmdline", _) => self.set("boot.command_line", message),
            ("smpboot", _) => self.processor(message),
            ("PCI", _) => {
                let first = self.description.list("pci").first()?;
                self.has_all_pci = field(first, "name") == "0000:00:00.0";
                Some(())
            }
            ("xhci_hcd", _) => self.note("pci", device, &[("driver", driver)]),
            ("AMD-Vi", _) => self.set("iommu.present", "yes"),
            ("pstore", _) => self.set("pstore.backend", after(message, "Registered ")?),
            ("CPU", _) => self.set("cpu.limit_reached", "yes"),
            ("pci", _) => {
                let (vendor, id) = after(message, "[")?.split_once(':')?;
                let (vendor, id) = (format!("0x{vendor}"), format!("0x{id}"));
                let class = after(message, " class ")?;
                let fields = [("vendor", &*vendor), ("device", &id), ("class", class)];
                self.note("pci", device, &fields)
            }
            // The line on the quirk comes first, if it comes at all.
            ("nvme", _) => match after(message, "pci function ") {
                None => self.note("nvme_setup", device, &[("powers_down", "yes")]),
                Some(address) => {
                    let drives = self.description.list("nvme_setup");
                    let is_new = drives.iter().all(|it| field(it, "name") != address);
                    is_new.then(|| self.note("nvme_setup", address, &[("powers_down", "no")]))?
                }
            },
            ("ahci", _) => self.note(
                "ahci",
                device,
                &[("flags", message.strip_prefix("flags: ")?)],
            ),
            ("ath11k_pci", _) => self.wifi_firmware(after(message, "fw_build_id ")?),
            ("amdgpu", _) => self.note("missing_firmware", after(message, "load for ")?, &[]),
            _ if driver.starts_with("ata") => {
                let features = message.strip_prefix("Features:");
                let features = features.or(message.starts_with("ATA-").then_some(""))?;
                self.note("sata_disk", sender, &[("features", features.trim())])
            }
            _ if message.contains("on i2c-IDEA5002") => {
                let fields = [("driver", "i2c_hid_acpi")];
                self.note("i2c", after(message, "] on ")?, &fields)
            }
            _ => self.set("ally.mcu_needed", after(message, "version must be ")?),
        }
    }
}
