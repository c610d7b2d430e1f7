// SPDX-License-Identifier: MIT OR Apache-2.0

//! Words the fix for a fault, with the commands for this system and those that undo them.

use crate::{
    knowledge::{
        checks::{Fault, LOADERS},
        condition::{is_like, Scope},
        devices::{how_to_boot_with, is_safe_in_a_command},
        template,
    },
    model::description::field,
};

const BLACKLISTS: &str = "modprobe.blacklist|module_blacklist|module-blacklist|rd.driver.blacklist";
/// Each use of these adds to the ones before it. Of any other parameter, the last counts.
const CUMULATIVE: &str = "amd_iommu|iommu|pcie_aspm|pci|initcall_blacklist";

/// The parameters that are in force and fit `pattern`, as they are written.
pub(super) fn parameters<'a>(command_line: &'a str, pattern: &str) -> Vec<&'a str> {
    // What follows two dashes is for init.
    let words = command_line.split_whitespace().take_while(|&it| it != "--");
    let mut found: Vec<(String, &str)> = Vec::new();
    for word in words {
        // The kernel takes dashes in a name for underscores.
        let (key, value) = word.split_at(word.find('=').unwrap_or(word.len()));
        let key = key.replace('-', "_");
        let is_cumulative = is_like(&key, CUMULATIVE);
        found.retain(|(known, earlier)| *known != key || (is_cumulative && *earlier != word));
        if is_like(&format!("{key}{value}"), pattern) && found.len() < 8 {
            found.push((key, word));
        }
    }
    found.into_iter().map(|(_, word)| word).collect()
}

/// Each parameter that blacklists modules, and those modules.
pub(super) fn blacklists(command_line: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    command_line.split_whitespace().filter_map(|word| {
        let (key, modules) = word.split_once('=')?;
        is_like(key, BLACKLISTS).then(|| (word, modules.split(',').collect()))
    })
}

/// `booted_with` are the parameters that the fault has found. A line that starts with `$ ` is a
/// command, and holds nothing from the input that a shell could act on.
pub(super) fn of(
    fault: &Fault,
    booted_with: &[&str],
    fields: &[(String, String)],
    scope: Scope,
) -> String {
    let safe = fields.iter().filter(|(_, it)| is_safe_in_a_command(it));
    let safe: Vec<_> = safe.cloned().collect();
    let take_off = |parameter: &&str| change_boot(Some(parameter), None, scope);
    let mut lines: Vec<_> = booted_with.iter().map(take_off).collect();
    lines.extend(fault.module.iter().map(|it| load(it, fault, &safe, scope)));
    for line in fault.fix.iter().flat_map(|it| it.lines()) {
        if line.starts_with("$ ") {
            lines.extend(template::fill_wholly(line, &safe));
        } else {
            lines.push(template::fill(line, &safe));
        }
    }
    if let Some(parameter) = &fault.parameter {
        lines.push(change_boot(None, Some(parameter), scope));
    }
    lines.join("\n")
}

/// How to take the parameter `old` off the kernel's command line, and to put `new` on it.
fn change_boot(old: Option<&str>, new: Option<&str>, scope: Scope) -> String {
    let what = match (old, new) {
        (Some(old), Some(new)) => {
            format!("Put {new} in place of {old} on the kernel's command line")
        }
        (Some(old), None) => format!("Take {old} off the kernel's command line"),
        (None, new) => format!(
            "Add {} to the kernel's command line",
            new.unwrap_or_default()
        ),
    };
    let is_safe = old.into_iter().chain(new).all(is_safe_in_a_command);
    let mut loaders = LOADERS.iter();
    let loader = loaders.find(|it| is_safe && it.condition.holds(scope) == Some(true));
    let Some(loader) = loader else {
        let added = new.filter(|_| is_safe && old.is_none());
        let by_hand = format!(
            "{what}, and boot again. It is in the boot loader's settings, such as \
             /etc/default/grub or /etc/kernel/cmdline. To undo, put it back."
        );
        return added
            .and_then(|it| how_to_boot_with(it, ""))
            .unwrap_or(by_hand);
    };
    let steps = |removed: Option<&str>, added: Option<&str>| {
        let steps = [(&loader.remove, removed), (&loader.add, added)].into_iter();
        let steps = steps.filter_map(|(how, it)| Some(how.trim().replace("{parameter}", it?)));
        steps.collect::<Vec<_>>().join("\n")
    };
    let (change, undo) = (steps(old, new), steps(new, old));
    format!("{what}, and boot again:\n{change}\nTo undo:\n{undo}")
}

/// How to get `module` to its device, by what has kept it away.
fn load(module: &str, fault: &Fault, fields: &[(String, String)], scope: Scope) -> String {
    let is_it = |name: &str| name.replace('-', "_") == module;
    let command_line = scope.get("boot.command_line").unwrap_or_default();
    let in_parameter = blacklists(command_line).find(|(_, all)| all.iter().any(|it| is_it(it)));
    if let Some((word, mut others)) = in_parameter {
        others.retain(|it| !is_it(it));
        let key = word.split('=').next().unwrap_or_default();
        let rest = (!others.is_empty()).then(|| format!("{key}={}", others.join(",")));
        return change_boot(Some(word), rest.as_deref(), scope);
    }
    let has = |modules: &str| modules.split(' ').any(is_it);
    let is_loaded = scope.get("modules.loaded").is_some_and(has);
    let mut files = scope.description.list("blacklist").iter();
    if let Some(file) = files.find(|it| !is_loaded && has(field(it, "modules"))) {
        return unblock(module, field(file, "name"));
    }
    if !is_loaded {
        return format!(
            "Load {module} (undo with modprobe -r). If there is no such module, use a kernel that \
             has it:\n$ sudo modprobe {module}"
        );
    }
    let lead = format!("{module} is loaded, so `journalctl -k` may say why it gave up.");
    let device = fault.each.as_ref().zip(template::get(fields, "name"));
    match device.filter(|_| template::get(fields, "driver").is_none()) {
        Some((bus, name)) => format!(
            "{lead} Let it try again:\n$ echo {name} | sudo tee /sys/bus/{bus}/drivers_probe\n\
             To undo:\n$ echo {name} | sudo tee /sys/bus/{bus}/devices/{name}/driver/unbind"
        ),
        None if device.is_some() => {
            "Another driver has the device. Look for its ids in /etc/modprobe.d and on the \
             kernel's command line."
                .into()
        }
        None => lead,
    }
}

/// A package's file is not edited: one of the same name in `/etc` takes its place.
fn unblock(module: &str, path: &str) -> String {
    let (folder, file) = path.rsplit_once('/').unwrap_or_default();
    let is_safe = path.split('/').skip(1).all(is_safe_in_a_command) && path.starts_with('/');
    if !is_safe {
        return format!("Take {module} off its blacklist in modprobe.d, and boot again.");
    }
    let line = format!(r"(blacklist|install)\s+{}\b", module.replace('_', "[-_]"));
    let (change, undo) = if folder == "/etc/modprobe.d" {
        (
            format!("sudo sed -i -E 's/^\\s*{line}/#&/' {path}"),
            format!("sudo sed -i -E 's/^#(\\s*{line})/\\1/' {path}"),
        )
    } else {
        (
            format!("sed -E 's/^\\s*{line}/#&/' {path} | sudo tee /etc/modprobe.d/{file}"),
            format!("sudo rm /etc/modprobe.d/{file}"),
        )
    };
    format!(
        "{path} blacklists {module}. Take it off that list, and load it:\n\
         $ {change} && sudo modprobe {module}\nTo undo:\n$ {undo}"
    )
}
