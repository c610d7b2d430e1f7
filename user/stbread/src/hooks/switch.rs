// SPDX-License-Identifier: MIT OR Apache-2.0

//! Switches the hooks on and off: links and files under `/etc`.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use anyhow::{ensure, Context, Result};
use stb::history::Operation;

use super::{
    program::{self, Program},
    stalled,
};
use crate::{
    machine::{
        module::{self, Installation},
        suspend::{has_systemd, need_root, systemctl},
        watch,
    },
    render::terminal,
    save::{atomic, make_folder},
    store::{self, Location, Store},
};

const SLEEP: &str = "stbread-sleep@.service";
const BOOT: &str = "stbread-boot.service";
const UNITS: [(&str, &str); 3] = [
    (
        SLEEP,
        include_str!("../../../../dist/systemd/stbread-sleep@.service"),
    ),
    (
        "stbread-save.service",
        include_str!("../../../../dist/systemd/stbread-save.service"),
    ),
    (
        BOOT,
        include_str!("../../../../dist/systemd/stbread-boot.service"),
    ),
];

const ETC: &str = "/etc/systemd/system";
const PACKAGED: [&str; 2] = ["/usr/local/lib/systemd/system", "/usr/lib/systemd/system"];
const LOAD: &str = "/etc/modules-load.d/stbread.conf";
const OPTIONS: &str = "/etc/modprobe.d/stbread.conf";

/// Only a file that starts with this is replaced or removed.
const OURS: &str = "# Written by stbread enable; stbread disable removes it.\n";

/// How the switch stands. Any user can see it.
#[derive(serde::Serialize)]
pub struct State {
    pub enabled: bool,
    /// Where the hooks keep their records.
    pub store: String,
    pub loads_module: bool,
    /// What the driver gets at boot.
    #[serde(flatten)]
    pub options: DriverOptions,
}

/// What the driver is to be loaded with.
#[derive(Clone, Copy, clap::Args, serde::Serialize)]
pub struct DriverOptions {
    /// Have the driver log the end of the trace when the kernel panics
    #[arg(long)]
    pub panic_notifier: bool,

    /// Have the driver record, in an EFI variable, where a sleep is stuck for this long; 0 is off
    #[arg(long, value_name = "SECONDS", default_value_t = 20)]
    pub stall_secs: u32,
}

impl DriverOptions {
    fn line(self) -> String {
        let panic = if self.panic_notifier {
            " panic_tail=1"
        } else {
            ""
        };
        format!("options amd_stb stall_secs={}{panic}\n", self.stall_secs)
    }

    fn read() -> Self {
        let text = fs::read_to_string(OPTIONS).unwrap_or_default();
        let words = text.strip_prefix(OURS).unwrap_or_default();
        let mut words = words.split_whitespace();
        let secs = |word: &str| word.strip_prefix("stall_secs=")?.parse().ok();
        Self {
            panic_notifier: words.clone().any(|word| word == "panic_tail=1"),
            stall_secs: words.find_map(secs).unwrap_or(0),
        }
    }
}

pub fn state() -> State {
    State {
        enabled: links().all(|(link, _)| link.exists()),
        store: Location::of_hooks(),
        loads_module: is_ours(LOAD.as_ref()),
        options: DriverOptions::read(),
    }
}

/// Returns the copy of this program that the units run, if one was needed.
pub fn on(folder: &Path, options: DriverOptions) -> Result<Option<PathBuf>> {
    need_root()?;
    ensure!(
        has_systemd(),
        "the hooks need systemd, which is not running here"
    );
    let has_module = Installation::gather().installed;
    ensure!(
        has_module || !options.panic_notifier,
        "--panic-notifier needs the module amd_stb, which is not installed for this kernel"
    );
    let folder = std::path::absolute(folder)?;
    make_store(&folder)?;

    let program = Program::install()?;
    for (name, text) in UNITS {
        let (is_packaged, own) = (packaged(name).is_some(), Path::new(ETC).join(name));
        let text = match &program {
            Program::Found => (!is_packaged).then(|| text.to_owned()),
            Program::At(path) | Program::Copy(path) => {
                Some(text.replace("stbread hook", &format!("{} hook", path.display())))
            }
        };
        set(&own, text.as_deref())?;
        set(&drop_in(name), store_settings(name, &folder).as_deref())?;
    }
    for (link, unit) in links() {
        let own = Some(Path::new(ETC).join(unit)).filter(|own| own.exists());
        make_parent(&link)?;
        store::remove(&link)?;
        symlink(own.or_else(|| packaged(unit)).unwrap_or_default(), &link)
            .with_context(|| format!("cannot make {}", link.display()))?;
    }
    set(LOAD.as_ref(), has_module.then_some("amd_stb\n"))?;
    set(OPTIONS.as_ref(), has_module.then_some(&options.line()))?;

    // A module that is loaded already has not read its options.
    let loaded = has_module.then(module::load).transpose();
    if let Err(error) = loaded.and_then(|_| watch::set_limit(options.stall_secs)) {
        terminal::warn(format_args!("{error:#}"));
    }
    systemctl(&["daemon-reload"])?;
    systemctl(&["restart", BOOT])?;
    Ok(match program {
        Program::Found | Program::At(_) => None,
        Program::Copy(copy) => Some(copy),
    })
}

/// Undoes all that [`on`] did, but leaves the records, and the module loaded.
pub fn off() -> Result<()> {
    need_root()?;
    let folder = state().store;
    if has_systemd() && systemctl(&["is-active", BOOT]).is_ok() {
        systemctl(&["stop", BOOT])?;
    }
    let units = UNITS.map(|(name, _)| Path::new(ETC).join(name));
    let drop_ins = UNITS.map(|(name, _)| drop_in(name));
    for file in [&units[..], &drop_ins, &[LOAD.into(), OPTIONS.into()]].concat() {
        set(&file, None)?;
    }
    links().try_for_each(|(link, _)| store::remove(&link))?;
    for file in links().map(|(link, _)| link).chain(drop_ins) {
        // It stays if it holds anything else.
        let _ = file.parent().map(fs::remove_dir);
    }
    program::remove_copies_but(None)?;
    if has_systemd() {
        systemctl(&["daemon-reload"])?;
    }
    watch::set_limit(0)?;
    stalled::move_record(|| Store::create(folder.as_ref()), |_| {})
}

fn make_store(folder: &Path) -> Result<()> {
    let name = folder.to_string_lossy();
    ensure!(
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || "/._-+".contains(c)),
        "{name}: the hooks' store needs a path of letters, digits and / . _ - +"
    );
    let existing = folder.ancestors().find(|folder| folder.exists());
    ensure!(
        existing.is_some_and(program::only_root_can_change),
        "{name}: others than root may write to a folder on this path"
    );
    Store::create(folder).map(drop)
}

/// What `unit` needs to find the store, unless it is the usual one.
fn store_settings(unit: &str, folder: &Path) -> Option<String> {
    let (variable, name) = (store::VARIABLE, folder.display());
    let mount = match unit {
        // No timeout covers a dependency, so a sleep would wait for a disk that is away.
        SLEEP => String::new(),
        _ => format!("[Unit]\nRequiresMountsFor={name}\n"),
    };
    let settings = format!("{mount}[Service]\nEnvironment={variable}={name}\n");
    (folder != Path::new(store::DEFAULT)).then_some(settings)
}

/// Each link that makes systemd start a unit, and that unit.
fn links() -> impl Iterator<Item = (PathBuf, &'static str)> {
    let link = |key| format!("systemd-{key}.service.wants/stbread-sleep@{key}.service");
    let sleeps = Operation::ALL.map(|it| (link(it.key()), SLEEP)).into_iter();
    let links = sleeps.chain([(format!("multi-user.target.wants/{BOOT}"), BOOT)]);
    links.map(|(link, unit)| (Path::new(ETC).join(link), unit))
}

fn packaged(unit: &str) -> Option<PathBuf> {
    let mut paths = PACKAGED.iter().map(|folder| Path::new(folder).join(unit));
    paths.find(|path| path.is_file())
}

fn drop_in(unit: &str) -> PathBuf {
    Path::new(ETC).join(format!("{unit}.d/stbread-store.conf"))
}

fn is_ours(path: &Path) -> bool {
    fs::read_to_string(path).is_ok_and(|text| text.starts_with(OURS))
}

/// Gives a file this text, or removes it. One that an administrator wrote is left as it is.
fn set(path: &Path, text: Option<&str>) -> Result<()> {
    if path.symlink_metadata().is_ok() && !is_ours(path) {
        let name = path.display();
        terminal::warn(format!("{name}: stbread did not write it, and leaves it"));
        return Ok(());
    }
    let Some(text) = text else {
        return store::remove(path);
    };
    make_parent(path)?;
    atomic::write(path, 0o644, |out| write!(out, "{OURS}{text}"))
}

fn make_parent(file: &Path) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    make_folder(folder, 0o755).with_context(|| format!("cannot make {}", folder.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_sleep_waits_for_the_stores_disk() {
        let settings = |unit| store_settings(unit, "/mnt/a".as_ref()).unwrap();
        assert_eq!(
            settings(SLEEP),
            "[Service]\nEnvironment=STBREAD_STORE=/mnt/a\n"
        );
        assert_eq!(drop_in(BOOT), Path::new(store::HOOKS_SETTINGS));
        assert!(settings(BOOT).contains("RequiresMountsFor=/mnt/a\n"));
    }
}
