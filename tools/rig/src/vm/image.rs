// SPDX-License-Identifier: MIT OR Apache-2.0

//! Builds what the guest boots: the stock kernel, and an initramfs with the product in it.

use anyhow::{ensure, Context, Result};
use rustix::fs::{flock, FlockOperation};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

const STOCK_MODULES: [(&str, &str); 6] = [
    ("amd_pmc.ko", "drivers/platform/x86/amd/pmc/amd-pmc.ko.xz"),
    ("button.ko", "drivers/acpi/button.ko.xz"),
    ("virtio_blk.ko", "drivers/block/virtio_blk.ko.xz"),
    ("efivarfs.ko", "fs/efivarfs/efivarfs.ko.xz"),
    ("ramoops.ko", "fs/pstore/ramoops.ko.xz"),
    ("reed_solomon.ko", "lib/reed_solomon/reed_solomon.ko.xz"),
];

/// The built parts of a guest.
#[derive(Clone)]
pub struct Image {
    /// The kernel's release.
    pub release: String,
    /// Whether it can load our driver. Debian 13's own 6.12 cannot.
    pub has_rust: bool,
    pub(super) debian: PathBuf,
    pub(super) kernel: PathBuf,
    /// The BusyBox guest's files, by their paths from its root.
    pub(super) files: BTreeMap<PathBuf, Vec<u8>>,
}

/// The root of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .expect("the crate is in tools/rig")
}

impl Image {
    /// The image of the present sources, built on first use.
    pub fn get() -> Result<&'static Self> {
        static IMAGE: OnceLock<Result<Image>> = OnceLock::new();
        IMAGE
            .get_or_init(Self::build)
            .as_ref()
            .map_err(|error| anyhow::anyhow!("{error:#}"))
    }

    fn build() -> Result<Self> {
        let setup = repository().join("tools/toolchain/setup.sh");
        let debian = PathBuf::from(text(&mut Command::new(setup))?.trim_end());
        let release = fs::read_to_string(debian.join("release"))?
            .trim_end()
            .to_owned();
        let modules = debian.join("usr/lib/modules").join(&release);
        let busybox = debian.join("usr/bin/busybox");
        let stbread = build_stbread()?;

        let mut files = BTreeMap::from([
            (
                "init".into(),
                include_bytes!("../../guest/init.sh").to_vec(),
            ),
            (
                "commands.sh".into(),
                include_bytes!("../../guest/commands.sh").to_vec(),
            ),
            (
                "shell.sh".into(),
                include_bytes!("../../guest/shell.sh").to_vec(),
            ),
            ("bin/busybox".into(), fs::read(&busybox)?),
            ("bin/stbread".into(), without_debug_info(&stbread)?),
        ]);
        let libraries = text(Command::new("ldd").arg(&stbread))?;
        for library in libraries
            .split_whitespace()
            .filter(|word| word.starts_with('/'))
        {
            files.insert(PathBuf::from(&library[1..]), fs::read(library)?);
        }
        for (name, path) in STOCK_MODULES {
            let packed = modules.join("kernel").join(path);
            let module = output(Command::new(&busybox).arg("xzcat").arg(packed))?;
            files.insert(Path::new("root").join(name), module);
        }
        files.extend(build_modules("tools/rig/guest", &release)?);
        let has_rust = debian.join("kernel/source").exists();
        if has_rust {
            files.extend(build_modules("kmod", &release)?);
        }
        let kernel = modules.join("vmlinuz.unsigned");
        Ok(Self {
            release,
            has_rust,
            debian,
            kernel,
            files,
        })
    }

    /// Whether the kernel finds the SMN only by the PCI ids of a root and of a data fabric.
    pub(super) fn needs_fabric(&self) -> bool {
        self.release.starts_with("6.12.")
    }

    /// One of the stock kernel's modules, by its path under `kernel/`.
    pub(super) fn stock_module(&self, path: &str) -> Result<Vec<u8>> {
        let packed = self.kernel.with_file_name("kernel").join(path);
        output(
            Command::new(self.debian.join("usr/bin/busybox"))
                .arg("xzcat")
                .arg(packed),
        )
    }
}

pub(super) fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(output.stdout)
}

pub(super) fn text(command: &mut Command) -> Result<String> {
    Ok(String::from_utf8(output(command)?)?)
}

/// Half of the file, which each boot would have to copy.
pub(super) fn without_debug_info(program: &Path) -> Result<Vec<u8>> {
    let copy = tempfile::NamedTempFile::new()?.into_temp_path();
    let mut strip = Command::new("strip");
    output(strip.args(["--strip-debug", "-o"]).arg(&copy).arg(program))?;
    Ok(fs::read(copy)?)
}

/// Builds `stbread`, unless `RIG_STBREAD` names one, and returns its path.
pub fn build_stbread() -> Result<PathBuf> {
    std::env::var_os("RIG_STBREAD").map_or_else(|| build_in_profile("dev"), |path| Ok(path.into()))
}

/// Builds `stbread` in the release profile, as it is installed, and returns its path.
pub fn build_release_stbread() -> Result<PathBuf> {
    build_in_profile("release")
}

fn build_in_profile(profile: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--quiet",
        "--package=stbread",
        "--profile",
        profile,
        "--message-format=json-render-diagnostics",
    ]);
    text(cargo.current_dir(repository()))?
        .lines()
        .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
        .filter(|message| message["target"]["name"] == "stbread")
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .context("cargo built no stbread")
}

/// The modules of the folder `source`, each with its path in the guest.
fn build_modules(source: &str, release: &str) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let built = repository()
        .join("target/rig")
        .join(release)
        .join(source.replace('/', "-"));
    let source = repository().join(source);
    fs::create_dir_all(&built)?;
    let lock = File::open(&built)?;
    flock(&lock, FlockOperation::LockExclusive)?;

    let mut hasher = DefaultHasher::new();
    hash_tree(&source, &mut hasher)?;
    let (stamp, hash) = (built.join("stamp"), hasher.finish().to_string());
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&hash) {
        let kbuild = repository().join("tools/toolchain/kbuild.sh");
        output(Command::new(kbuild).arg(&source).arg(&built))?;
        fs::write(&stamp, hash)?;
    }

    let mut modules = Vec::new();
    for entry in fs::read_dir(&built)? {
        let entry = entry?;
        if entry.path() != stamp {
            modules.push((
                Path::new("root").join(entry.file_name()),
                fs::read(entry.path())?,
            ));
        }
    }
    Ok(modules)
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> Result<()> {
    path.hash(hasher);
    if path.is_dir() {
        let children = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
        children
            .collect::<Result<BTreeSet<_>>>()?
            .iter()
            .try_for_each(|child| hash_tree(child, hasher))
    } else {
        fs::read(path)?.hash(hasher);
        Ok(())
    }
}

pub(super) fn archive(files: &BTreeMap<PathBuf, Vec<u8>>) -> Result<Vec<u8>> {
    let folders: BTreeSet<_> = files
        .keys()
        .flat_map(|path| path.ancestors().skip(1))
        .collect();
    let folders = folders
        .into_iter()
        .filter(|path| path.file_name().is_some());
    let members = folders.map(|path| (path, 0o040_755, &[][..])).chain(
        files
            .iter()
            .map(|(path, data)| (path.as_path(), 0o100_755, &data[..])),
    );

    let mut archive = Vec::new();
    for (path, mode, data) in members {
        let header = cpio::NewcBuilder::new(&path.to_string_lossy()).mode(mode);
        let mut member = header.write(&mut archive, data.len().try_into()?);
        member.write_all(data)?;
        member.finish()?;
    }
    Ok(cpio::newc::trailer(archive)?)
}
