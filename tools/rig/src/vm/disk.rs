// SPDX-License-Identifier: MIT OR Apache-2.0

//! The disk of a guest that runs Debian with systemd.

use super::image::{output, repository, text, Image};
use anyhow::{ensure, Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What init needs to mount the disk.
const EXT4_MODULES: [(&str, &str); 4] = [
    ("crc16.ko", "lib/crc/crc16.ko.xz"),
    ("mbcache.ko", "fs/mbcache.ko.xz"),
    ("jbd2.ko", "fs/jbd2/jbd2.ko.xz"),
    ("ext4.ko", "fs/ext4/ext4.ko.xz"),
];

/// What `modprobe` finds, beside `amd_stb`.
const INSTALLED_MODULES: [&str; 4] = [
    "fs/efivarfs/efivarfs.ko",
    "drivers/platform/x86/amd/pmc/amd-pmc.ko",
    "fs/pstore/ramoops.ko",
    "lib/reed_solomon/reed_solomon.ko",
];

const SETTINGS: [(&str, &str); 5] = [
    (
        "etc/systemd/system/rig-shell.service",
        include_str!("../../guest/rig-shell.service"),
    ),
    (
        "etc/systemd/system/multi-user.target.d/rig.conf",
        "[Unit]\nWants=rig-shell.service\n",
    ),
    // The power button only wakes the guest.
    (
        "etc/systemd/logind.conf.d/rig.conf",
        "[Login]\nHandlePowerKey=ignore\nNAutoVTs=0\n",
    ),
    (
        "etc/systemd/sleep.conf.d/rig.conf",
        "[Sleep]\nHibernateMode=reboot\n",
    ),
    ("etc/hostname", "rig-laptop\n"),
];

/// Units that only cost time under emulation.
const MASKED: &str = "apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer fstrim.timer
    dev-hugepages.mount dev-mqueue.mount sys-fs-fuse-connections.mount sys-kernel-config.mount
    getty.target kmod-static-nodes.service ldconfig.service modprobe@.service
    proc-sys-fs-binfmt_misc.automount systemd-binfmt.service systemd-hwdb-update.service
    systemd-journal-catalog-update.service systemd-random-seed.service systemd-sysctl.service
    systemd-sysusers.service systemd-tmpfiles-clean.timer systemd-tmpfiles-setup-dev.service
    systemd-tmpfiles-setup-dev-early.service systemd-udev-load-credentials.service
    systemd-udev-trigger.service systemd-udevd.service systemd-udevd-control.socket
    systemd-udevd-kernel.socket systemd-update-done.service systemd-user-sessions.service
    run-lock.mount systemd-remount-fs.service systemd-machine-id-commit.service";

/// Generators that are left out too: they would run at each boot and each reload.
const GENERATORS: &str =
    "debug fstab getty gpt-auto hibernate-resume rc-local run ssh system-update
    sysv tpm2";

/// Where a disk's Debian comes from.
#[derive(Clone, Debug)]
pub enum Root {
    /// A small one, with these packages too. It is built once, by `tools/toolchain/guest.sh`.
    Packages(Vec<String>),
    /// A copy of this ext4 image, which has systemd, D-Bus and kmod.
    Image(PathBuf),
}

/// What a guest's disk holds at its first boot. `/root` has the same files as in BusyBox.
#[derive(Clone, Debug)]
pub struct Disk {
    /// The system.
    pub root: Root,
    /// Whether `stbread` is in `/usr/local/bin`, `modprobe` finds `amd_stb` and `ramoops`, and
    /// `amd_pmc` loads at boot.
    pub has_product: bool,
    /// More files, by their paths from the root. One that starts as a program does may be run.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Default for Disk {
    fn default() -> Self {
        Self {
            root: Root::Packages(Vec::new()),
            has_product: true,
            files: BTreeMap::new(),
        }
    }
}

impl Disk {
    pub(super) fn create(&self, image: &Image, path: &Path) -> Result<()> {
        let root = match &self.root {
            Root::Image(root) => root.clone(),
            Root::Packages(packages) => {
                let script = repository().join("tools/toolchain/guest.sh");
                text(Command::new(script).args(packages))?.trim_end().into()
            }
        };
        output(
            Command::new("cp")
                .arg("--sparse=always")
                .arg(root)
                .arg(path),
        )?;
        put_in(path, &self.all_files(image)?)
    }

    fn all_files(&self, image: &Image) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
        let mut files = image_files(image, |path| {
            path.starts_with("root") || path.extension().is_some_and(|it| it == "sh")
        });
        files.extend(SETTINGS.map(|(path, text)| (path.into(), text.into())));
        if self.has_product {
            let built = |path| image.files[Path::new(path)].clone();
            let modules = Path::new("usr/lib/modules").join(&image.release);
            files.extend([
                ("usr/local/bin/stbread".into(), built("bin/stbread")),
                (modules.join("updates/amd_stb.ko"), built("root/amd_stb.ko")),
                ("etc/modules-load.d/amd_pmc.conf".into(), "amd_pmc\n".into()),
            ]);
            for path in INSTALLED_MODULES {
                let module = image.stock_module(&format!("{path}.xz"))?;
                files.insert(modules.join("kernel").join(path), module);
            }
        }
        files.extend(self.files.clone());
        Ok(files)
    }
}

fn image_files(image: &Image, wanted: impl Fn(&Path) -> bool) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = image.files.iter().filter(|(path, _)| wanted(path));
    files
        .map(|(path, data)| (path.clone(), data.clone()))
        .collect()
}

/// The initramfs that starts such a disk.
pub(super) fn boot_files(image: &Image) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let needed = [
        "init",
        "bin/busybox",
        "root/button.ko",
        "root/virtio_blk.ko",
        "root/soc_id.ko",
    ];
    let mut files = image_files(image, |path| needed.map(Path::new).contains(&path));
    for (name, path) in EXT4_MODULES {
        files.insert(Path::new("root").join(name), image.stock_module(path)?);
    }
    Ok(files)
}

/// Writes into the image without mounting it, which would need root.
fn put_in(disk: &Path, files: &BTreeMap<PathBuf, Vec<u8>>) -> Result<()> {
    let staging = tempfile::tempdir()?;
    let folders = files.keys().flat_map(|path| path.ancestors().skip(1));
    let folders: BTreeSet<_> = folders.filter(|path| path.file_name().is_some()).collect();
    let mut script = String::new();
    for folder in folders {
        // A `mkdir` of a folder that exists would leave a stray inode.
        let listing = debugfs(disk, &["-R", &format!("stat /{}", folder.display())])?;
        if listing.0.is_empty() {
            writeln!(script, "mkdir /{}", folder.display())?;
        }
    }
    for (number, (path, data)) in files.iter().enumerate() {
        let source = staging.path().join(number.to_string());
        fs::write(&source, data)?;
        let is_program = data.starts_with(b"\x7fELF") || data.starts_with(b"#!");
        let mode = if is_program { "0100755" } else { "0100644" };
        let (source, path) = (source.display(), path.display());
        writeln!(script, "rm /{path}\nwrite {source} /{path}")?;
        writeln!(script, "set_inode_field /{path} mode {mode}")?;
    }
    for unit in MASKED.split_whitespace() {
        writeln!(script, "symlink /etc/systemd/system/{unit} /dev/null")?;
    }
    writeln!(script, "mkdir /etc/systemd/system-generators")?;
    for name in GENERATORS.split_whitespace() {
        let link = format!("/etc/systemd/system-generators/systemd-{name}-generator");
        writeln!(script, "symlink {link} /dev/null")?;
    }
    let commands = staging.path().join("commands");
    fs::write(&commands, script)?;
    let (_, errors) = debugfs(disk, &["-w", "-f", &commands.to_string_lossy()])?;
    // It succeeds whatever happens. Its first line is its version, and few files were there.
    let mut errors = errors.lines().skip(1);
    ensure!(
        errors.clone().all(|line| line.starts_with("rm: ")),
        "cannot fill the guest's disk: {:?}",
        errors.find(|line| !line.starts_with("rm: "))
    );
    Ok(())
}

/// The standard output and error of e2fsprogs' `debugfs`.
fn debugfs(disk: &Path, arguments: &[&str]) -> Result<(String, String)> {
    let output = Command::new("/sbin/debugfs")
        .args(arguments)
        .arg(disk)
        .output();
    let output = output.context("cannot run debugfs, of e2fsprogs")?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ok((text(&output.stdout), text(&output.stderr)))
}
