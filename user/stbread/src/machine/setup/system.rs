// SPDX-License-Identifier: MIT OR Apache-2.0

//! The distribution's part: the boot loader, blacklists of modules, and systemd's settings.

use std::{collections::BTreeMap, fs, path::Path};

use encoding_rs::UTF_16LE;
use stb_record::files::{name, text};

use super::draft::{named, Draft};

/// The files that tell how the kernel's command line is changed.
const BOOT_FILES: [&str; 14] = [
    "/run/ostree-booted",
    "/etc/NIXOS",
    "/etc/kernelstub/configuration",
    "/etc/default/limine",
    "/etc/default/grub",
    "/etc/sdboot-manage.conf",
    "/etc/kernel/cmdline",
    "/usr/sbin/grubby",
    "/usr/bin/grubby",
    "/usr/bin/sdbootutil",
    "/usr/bin/mkinitcpio",
    "/usr/sbin/update-grub",
    "/usr/bin/update-grub",
    "/usr/sbin/grub2-mkconfig",
];
/// The name that a boot loader gives itself, in UTF-16 after four bytes of attributes.
const LOADER_INFO: &str =
    "/sys/firmware/efi/efivars/LoaderInfo-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f";
/// Of two files of settings with one name, that under the earlier of these counts.
const TOPS: [&str; 5] = ["/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib"];
const SLEEP_UNITS: [&str; 3] = ["sleep.target", "suspend.target", "systemd-suspend.service"];

pub fn describe(draft: &mut Draft) {
    if !draft.has("/etc") {
        return;
    }
    let files = Vec::from_iter(BOOT_FILES.into_iter().filter(|it| draft.has(it)));
    draft.fact("boot.files", Some(files.join(" ")));
    draft.fact("boot.loader", loader(draft));
    let blacklist = |path: String| {
        let modules = blacklisted(&draft.text(&path)?);
        (!modules.is_empty()).then(|| named(path, [("modules", Some(modules))]))
    };
    let paths = drop_ins(draft, "modprobe.d").into_iter();
    draft.set_list("blacklist", paths.filter_map(blacklist).collect());
    if draft.has("/run/systemd/system") {
        systemd(draft);
    }
}

fn loader(draft: &Draft) -> Option<String> {
    let bytes = fs::read(draft.root.join(LOADER_INFO)).ok()?;
    // The variable's attributes come first.
    let (name, ..) = UTF_16LE.decode(bytes.get(4..)?);
    name.split([' ', '\0']).next().map(String::from)
}

/// The paths of the files that count in the folders with this name, in the order of their names.
fn drop_ins(draft: &Draft, folder: &str) -> Vec<String> {
    let mut paths = BTreeMap::new();
    for folder in TOPS.map(|top| format!("{top}/{folder}")) {
        let files = draft.entries(&folder).into_iter().map(|it| name(&it));
        for file in files.filter(|it| it.ends_with(".conf")) {
            let path = format!("{folder}/{file}");
            paths.entry(file).or_insert(path);
        }
    }
    paths.into_values().collect()
}

fn blacklisted(settings: &str) -> String {
    let module = |line: &str| match Vec::from_iter(line.split_whitespace())[..] {
        ["blacklist", module, ..] => Some(module.to_owned()),
        ["install", module, program]
            if program.ends_with("/false") || program.ends_with("/true") =>
        {
            Some(module.to_owned())
        }
        _ => None,
    };
    Vec::from_iter(settings.lines().filter_map(module)).join(" ")
}

/// The value of `key` in one of systemd's files of settings, or in the last drop-in that sets it.
fn systemd_setting(draft: &Draft, file: &str, key: &str) -> Option<String> {
    let mut mains = TOPS.iter().map(|top| format!("{top}/systemd/{file}"));
    let mut paths = Vec::from_iter(mains.find(|it| draft.has(it)));
    paths.extend(drop_ins(draft, &format!("systemd/{file}.d")));
    let value = |path: &String| last_value(&draft.text(path)?, key);
    paths.iter().rev().find_map(value)
}

fn systemd(draft: &mut Draft) {
    let on_lid = systemd_setting(draft, "logind.conf", "HandleLidSwitch");
    draft.fact("logind.lid_switch", on_lid.or(Some("suspend".into())));
    let allowed = systemd_setting(draft, "sleep.conf", "AllowSuspend");
    draft.fact("systemd.allow_suspend", allowed.or(Some("yes".into())));

    let is_masked = |unit: &&str| {
        ["/etc", "/run"].iter().any(|top| {
            let link = draft.root.join(format!("{top}/systemd/system/{unit}"));
            fs::read_link(link).is_ok_and(|to| to == Path::new("/dev/null"))
        })
    };
    let masked = Vec::from_iter(SLEEP_UNITS.into_iter().filter(is_masked));
    draft.fact("systemd.masked", Some(masked.join(" ")));

    // Beside each lock's file lies a pipe, on which a read would wait.
    let locks = draft.entries("/run/systemd/inhibit");
    let locks = locks.iter().filter(|it| it.is_file()).map(text);
    let blocked = locks.collect::<Option<Vec<_>>>().map(|locks| {
        let whats = locks.iter().filter_map(|lock| {
            let is_block = last_value(lock, "MODE")?.starts_with("block");
            last_value(lock, "WHAT").filter(|_| is_block)
        });
        Vec::from_iter(whats).join(" ").replace(':', " ")
    });
    draft.fact("logind.blocked", blocked);
}

fn last_value(settings: &str, key: &str) -> Option<String> {
    let mut pairs = settings.lines().filter_map(|line| line.split_once('='));
    let (_, value) = pairs.rfind(|(name, _)| name.trim() == key)?;
    Some(value.trim().into())
}
