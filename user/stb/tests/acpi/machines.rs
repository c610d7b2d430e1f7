// SPDX-License-Identifier: MIT OR Apache-2.0

//! The tables of real machines, from the Linux Hardware Project (CC-BY-4.0).

use std::{fs, io::Read};

use serde_json::Value;
use stb::{acpi::Acpi, Side};

use crate::{laptop::read_all, real};

fn machine(name: &str) -> Option<Acpi> {
    let file = fs::File::open(real::path(&format!("acpi/{name}.tar.zst"))?).unwrap();
    let mut tables = Vec::new();
    for entry in tar::Archive::new(zstd::Decoder::new(file).unwrap())
        .entries()
        .unwrap()
    {
        let (mut entry, mut bytes) = (entry.unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        tables.push((entry.path().unwrap().display().to_string(), bytes));
    }
    Some(read_all(&tables))
}

#[test]
fn each_machine_matches_what_is_known_of_it() {
    let Some(path) = real::path("acpi/truth.json") else {
        return;
    };
    let truth: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    assert!(truth.as_object().unwrap().len() >= 16);
    for (name, expected) in truth.as_object().unwrap() {
        let facts = machine(name).unwrap();
        assert_eq!(facts.warnings, [""; 0], "{name}");
        let found = serde_json::to_value(facts).unwrap();
        for (field, value) in expected.as_object().unwrap() {
            match value {
                _ if field == "source" => {}
                // A map lists only the entries that are certain.
                Value::Object(map) => {
                    for (key, value) in map {
                        assert_eq!(&found[field][key], value, "{name}: {field} {key}");
                    }
                }
                _ => assert_eq!(found.get(field), Some(value), "{name}: {field}"),
            }
        }
    }
}

#[test]
fn known_faults_on_the_sleep_path_are_found() {
    let undefined = [
        (
            "lenovo-ideapad-slim-3-15abr8",
            &["\\_SB.PC00.LPCB.EC0.SNTM"][..],
        ),
        ("mechrevo-wujie14xa", &["\\_SB.ACDC.RTAC"]),
        (
            "asus-rog-strix-g513qy",
            &["\\_SB.PCI0.GPP1", "\\_SB.PCI0.GPP2"],
        ),
        ("framework-laptop-16", &[]),
    ];
    for (name, expected) in undefined {
        let Some(facts) = machine(name) else { return };
        let certain = facts.undefined_on_sleep_path().filter(|(_, it)| it.certain);
        assert_eq!(
            certain.map(|(_, it)| &it.name).collect::<Vec<_>>(),
            expected,
            "{name}"
        );
    }
    let thinkpad = machine("lenovo-thinkpad-t14-gen3").unwrap();
    let longest_ms = |direction| thinkpad.s2idle_delay(direction).max_us / 1000;
    assert!((200..220).contains(&longest_ms(Side::Suspend)));
    assert!((600..620).contains(&longest_ms(Side::Resume)));
}
