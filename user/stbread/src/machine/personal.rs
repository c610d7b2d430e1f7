// SPDX-License-Identifier: MIT OR Apache-2.0

//! The names and serial numbers of this machine, so that redaction finds them anywhere.

use std::{env, fs, ops::Range};

use stb::redact::{Detail, Survey};

use super::identity::line;

/// The ids that distributions give to people's accounts.
const PEOPLE: Range<u32> = 1000..65534;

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
    let accounts = fs::read_to_string("/etc/passwd").unwrap_or_default();
    let invokers = ["SUDO_USER", "USER"].map(|name| env::var(name).unwrap_or_default());
    for name in names(&accounts).chain(invokers.iter().map(String::as_str)) {
        survey.add(Detail::User, name.as_bytes());
    }
    survey
}

/// Each person's login, and each word of their full name.
fn names(accounts: &str) -> impl Iterator<Item = &str> {
    let people = accounts.lines().filter_map(|account| {
        let [login, _, id, _, about, ..] = account.split(':').collect::<Vec<_>>()[..] else {
            return None;
        };
        let full_name = about.split(',').next()?.split_whitespace();
        (PEOPLE.contains(&id.parse().ok()?)).then(|| full_name.chain([login]))
    });
    people.flatten()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_people_have_names_to_hide() {
        let accounts = "sync:x:4:65534:sync:/bin:/bin/sync\nbroken\n\
                        tester:x:1000:1000:Given Family,Room 1,,:/home/tester:/bin/sh\n\
                        nobody:x:65534:65534:nobody:/:/bin/false\n";
        let names: Vec<_> = super::names(accounts).collect();
        assert_eq!(names, ["Given", "Family", "tester"]);
    }
}
