// SPDX-License-Identifier: MIT OR Apache-2.0

//! The names and serial numbers of this machine, so that redaction finds them anywhere.

use std::{env, path::Path};

use stb::redact::{Detail, Redactor};
use stb_record::files::line;

use super::accounts;

const FILES: [(Detail, &str); 7] = [
    (Detail::Host, "proc/sys/kernel/hostname"),
    (Detail::Host, "etc/hostname"),
    (Detail::Id, "etc/machine-id"),
    (Detail::Id, "sys/class/dmi/id/product_uuid"),
    (Detail::Serial, "sys/class/dmi/id/product_serial"),
    (Detail::Serial, "sys/class/dmi/id/board_serial"),
    (Detail::Serial, "sys/class/dmi/id/chassis_serial"),
];

pub fn add_to(redactor: &mut Redactor) {
    add_from(Path::new("/"), redactor);
    for name in ["SUDO_USER", "USER"] {
        redactor.add(Detail::User, &env::var(name).unwrap_or_default());
    }
}

/// Adds those of the machine whose files lie under `root`.
pub fn add_from(root: &Path, redactor: &mut Redactor) {
    for (detail, path) in FILES {
        // A BIOS with no serial number says "To be filled by O.E.M." or the like.
        if let Some(value) = line(root.join(path)).filter(|value| !value.contains(' ')) {
            redactor.add(detail, &value);
        }
    }
    for name in accounts::peoples_names(root) {
        redactor.add(Detail::User, &name);
    }
}
