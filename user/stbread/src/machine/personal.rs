// SPDX-License-Identifier: MIT OR Apache-2.0

//! The names and serial numbers of this machine, so that redaction finds them anywhere.

use std::env;

use stb::redact::{Detail, Survey};

use super::{accounts, identity::line};

const FILES: [(Detail, &str); 7] = [
    (Detail::Host, "/proc/sys/kernel/hostname"),
    (Detail::Host, "/etc/hostname"),
    (Detail::Id, "/etc/machine-id"),
    (Detail::Id, "/sys/class/dmi/id/product_uuid"),
    (Detail::Serial, "/sys/class/dmi/id/product_serial"),
    (Detail::Serial, "/sys/class/dmi/id/board_serial"),
    (Detail::Serial, "/sys/class/dmi/id/chassis_serial"),
];

pub fn survey() -> Survey {
    let mut survey = Survey::default();
    for (detail, path) in FILES {
        // A BIOS with no serial number says "To be filled by O.E.M." or the like.
        let value = line(path).filter(|value| !value.contains(' '));
        for value in value
            .iter()
            .flat_map(|v| [v, v.split('.').next().unwrap_or(v)])
        {
            survey.add(detail, value.as_bytes());
        }
    }
    let invokers = ["SUDO_USER", "USER"].map(|name| env::var(name).unwrap_or_default());
    for name in accounts::peoples_names().into_iter().chain(invokers) {
        survey.add(Detail::User, name.as_bytes());
    }
    survey
}
