// SPDX-License-Identifier: MIT OR Apache-2.0

//! Looks users up without the C library, whose look-up loads shared objects and can crash a
//! static program.

use std::{env, ffi::OsStr, fs, os::unix::ffi::OsStrExt, path::PathBuf, process::Command};

/// `SUDO_UID` or `SUDO_GID`, if sudo has made this process root.
pub fn sudo_id(name: &str) -> Option<u32> {
    let id = env::var(name).ok()?.parse().ok()?;
    (rustix::process::geteuid().is_root() && id != u32::MAX).then_some(id)
}

/// The home folder of the user with this id.
pub fn home(uid: u32) -> Option<PathBuf> {
    let uid = uid.to_string();
    let local = fs::read("/etc/passwd").unwrap_or_default();
    // Accounts of a directory service, or of systemd-homed, are not in the file.
    home_in(&local, &uid).or_else(|| {
        let output = Command::new("getent").args(["passwd", &uid]).output();
        home_in(&output.ok()?.stdout, &uid)
    })
}

fn home_in(accounts: &[u8], uid: &str) -> Option<PathBuf> {
    accounts.split(|&byte| byte == b'\n').find_map(|account| {
        let fields: Vec<_> = account.split(|&byte| byte == b':').collect();
        let [_, _, id, _, _, home @ [b'/', ..], _] = fields[..] else {
            return None;
        };
        (id == uid.as_bytes()).then(|| OsStr::from_bytes(home).into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_is_found_by_the_users_id_alone() {
        let accounts = b"broken\na:x:10000:1000::/home/a:/bin/sh\nb:x:1000:5:Ren\xe9:/home/b:\n\
                         c:x:7:7:::/bin/sh\n";
        assert_eq!(home_in(accounts, "1000"), Some("/home/b".into()));
        assert_eq!(home_in(accounts, "5"), None);
        assert_eq!(home_in(accounts, "7"), None);
    }
}
