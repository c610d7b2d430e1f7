// SPDX-License-Identifier: MIT OR Apache-2.0

//! Whether `amd_stb` is installed for the running kernel, and if not, why.

use std::{fs, path::Path, process::Command};

use anyhow::{ensure, Context, Result};
use serde::Serialize;
use stb_record::files::line;

/// The oldest kernel that the driver builds on.
pub const OLDEST_KERNEL: (u32, u32) = (7, 0);
/// The public half of the key that DKMS signs with. On Ubuntu it takes shim's.
const DKMS_CERTIFICATES: [&str; 2] = ["/var/lib/dkms/mok.pub", "/var/lib/shim-signed/mok/MOK.der"];
const BUILD_NOTES: &str = "/var/cache/amd-stb";

#[derive(Clone, Debug, Default, Serialize)]
pub struct Installation {
    /// The running kernel's release.
    pub kernel: String,
    /// Whether `modprobe` can find the module.
    pub installed: bool,
    pub obstacle: Option<Obstacle>,
    /// Whether the firmware's list of keys is readable, and has the DKMS key.
    pub key_enrolled: bool,
    /// The file of that key, if DKMS has made one.
    #[serde(skip)]
    pub certificate: Option<&'static str>,
}

/// Why DKMS could not build the module, as `dist/dkms/common.sh` notes it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Obstacle {
    pub missing: String,
    pub what: String,
    pub fix: String,
}

impl Installation {
    pub fn gather() -> Self {
        let system = rustix::system::uname();
        let kernel = system.release().to_string_lossy().into_owned();
        let text = |folder: &str, file: &str| {
            fs::read_to_string(Path::new(folder).join(&kernel).join(file)).unwrap_or_default()
        };
        let mut certificates = DKMS_CERTIFICATES.into_iter();
        let certificate = certificates.find(|it| Path::new(it).exists());
        Self {
            installed: text("/lib/modules", "modules.dep").contains("/amd_stb.ko"),
            obstacle: Obstacle::parse(&text(BUILD_NOTES, "problem")),
            key_enrolled: certificate.and_then(is_key_enrolled).unwrap_or(false),
            certificate,
            kernel,
        }
    }

    /// The kernel's first two numbers.
    pub fn series(&self) -> Option<(u32, u32)> {
        let mut numbers = self.kernel.split(|c: char| !c.is_ascii_digit());
        let mut next = || numbers.next()?.parse().ok();
        next().zip(next())
    }

    pub fn is_kernel_too_old(&self) -> bool {
        self.series().is_some_and(|it| it < OLDEST_KERNEL)
    }

    /// The file that `mokutil` is to import.
    pub fn key_to_enrol(&self) -> &'static str {
        self.certificate.unwrap_or(DKMS_CERTIFICATES[0])
    }
}

impl Obstacle {
    fn parse(note: &str) -> Option<Self> {
        let field = |key| {
            note.lines()
                .find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))
        };
        field("format").filter(|&version| version == "1")?;
        Some(Self {
            missing: field("missing")?.into(),
            what: field("what")?.into(),
            fix: field("fix")?.into(),
        })
    }
}

/// shim's list holds each enrolled certificate whole.
fn is_key_enrolled(certificate: &str) -> Option<bool> {
    let list = fs::read("/sys/firmware/efi/mok-variables/MokListRT").ok()?;
    let key = fs::read(certificate).ok()?;
    Some(!key.is_empty() && list.windows(key.len()).any(|bytes| bytes == key))
}

/// Loads the module, unless the user has blacklisted it. Returns whether it is loaded.
pub fn load() -> Result<bool> {
    // The kernel's own choice, as `su` leaves /sbin out of the path.
    let modprobe = line("/proc/sys/kernel/modprobe");
    let output = Command::new(modprobe.as_deref().unwrap_or("modprobe"))
        .args(["--use-blacklist", "amd_stb"])
        .output()
        .context("cannot run modprobe")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{}", complaint.trim());
    Ok(is_loaded())
}

pub fn is_loaded() -> bool {
    Path::new("/sys/module/amd_stb").exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTE: &str = include_str!("../../tests/build-problem-1.txt");

    #[test]
    fn a_note_of_format_1_is_read_and_no_other() {
        let obstacle = Obstacle::parse(NOTE).unwrap();
        assert_eq!(obstacle.missing, "rustc");
        assert!(obstacle.what.ends_with("(built from a source tarball)."));
        assert!(obstacle.fix.starts_with("sudo apt install rustc/trixie "));
        assert_eq!(Obstacle::parse(&NOTE.replace("t: 1", "t: 2")), None);
        assert_eq!(Obstacle::parse(&NOTE[..30]), None);
    }

    #[test]
    fn kernels_are_compared_by_number() {
        let too_old = |kernel: &str| {
            let kernel = kernel.into();
            let installation = Installation {
                kernel,
                ..Installation::default()
            };
            installation.is_kernel_too_old()
        };
        assert!(["6.12.122+deb13-amd64", "6.19-rc3"].map(too_old) == [true; 2]);
        assert!(["7.0.0-38-generic", "7.10.1-arch1", "10.0", ""].map(too_old) == [false; 4]);
    }

    #[test]
    fn dkms_has_the_same_oldest_kernel_and_folder() {
        let (major, minor) = OLDEST_KERNEL;
        let settings = include_str!("../../../../dist/dkms/dkms.conf");
        assert!(settings.contains(&format!("_KERNEL_MIN={major}.{minor}\n")));
        let script = include_str!("../../../../dist/dkms/common.sh");
        assert!(script.contains(&format!("dkms_cache={BUILD_NOTES}\n")));
    }
}
