// SPDX-License-Identifier: MIT OR Apache-2.0

//! The EFI variables that matter after a hang, through efivarfs.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use anyhow::{bail, Context, Result};
use rustix::fs::{ioctl_getflags, ioctl_setflags, IFlags};
use stb::abi::stall;

pub const MOUNT: &str = "sudo mount -t efivarfs none /sys/firmware/efi/efivars";
/// As in Linux's `drivers/firmware/efi/libstub/tpm.c`.
const WIPE_REQUEST: &str = "MemoryOverwriteRequestControl-e20939be-32d4-41be-a150-897f85d49829";
/// A file starts with its variable's attributes.
const ATTRIBUTES_LEN: usize = 4;

/// Whether UEFI has booted this machine.
pub fn is_present() -> bool {
    Path::new("/sys/firmware/efi").exists()
}

/// efivarfs, where it is mounted.
pub struct Variables(PathBuf);

impl Variables {
    pub fn find() -> Option<Self> {
        stb_record::Root::default().mount("efivarfs").map(Self)
    }

    /// As [`Self::find`], but fails on a machine that has variables out of reach.
    pub fn open() -> Result<Option<Self>> {
        match Self::find() {
            None if is_present() => bail!("efivarfs is not mounted: {MOUNT}"),
            found => Ok(found),
        }
    }

    /// The stall recorder's record. The kernel lists only those from before this boot, or from
    /// before a hibernation was restored.
    pub fn stall_record(&self) -> Result<Option<Vec<u8>>> {
        let path = self.0.join(stall_file());
        content(&path).with_context(|| path.display().to_string())
    }

    pub fn delete_stall_record(&self) -> Result<()> {
        let path = self.0.join(stall_file());
        // efivarfs makes every variable that it does not know immutable.
        let deleted = File::open(&path).and_then(|file| {
            ioctl_setflags(&file, ioctl_getflags(&file)? - IFlags::IMMUTABLE)?;
            fs::remove_file(&path)
        });
        match deleted {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            deleted => deleted.with_context(|| format!("cannot delete {}", path.display())),
        }
    }

    /// How many bytes the kernel would still let a variable take, if the firmware tells.
    pub fn free_bytes(&self) -> Option<u64> {
        let store = rustix::fs::statvfs(&self.0).ok()?;
        (store.f_blocks > 0).then_some(store.f_bavail)
    }

    /// Whether the firmware has been asked to wipe RAM at the next boot.
    pub fn asks_for_wipe(&self) -> Option<bool> {
        let request = content(&self.0.join(WIPE_REQUEST)).ok()?;
        Some(request.is_some_and(|value| value[0] & 1 != 0))
    }
}

/// Never empty. When the kernel itself deletes a variable, an empty file stays, and gives `None`.
fn content(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
        Ok(bytes) if bytes.len() <= ATTRIBUTES_LEN => Ok(None),
        Ok(mut bytes) => Ok(Some(bytes.split_off(ATTRIBUTES_LEN))),
    }
}

fn stall_file() -> String {
    let guid = format!("{:032x}", stall::GUID);
    let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &guid[group]);
    format!("{}-{}", stall::NAME, groups.join("-"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_purge_deletes_the_same_variable() {
        for script in [
            include_str!("../../../../dist/deb/stbread/postrm"),
            include_str!("../../../../dist/deb/amd-stb-dkms/postrm"),
        ] {
            assert!(script.contains(&super::stall_file()));
        }
    }
}
