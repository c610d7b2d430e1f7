// SPDX-License-Identifier: MIT OR Apache-2.0

//! A made-up laptop, with the idioms of AMD's firmware.

use serde_json::json;
use stb::acpi::{self, Acpi, Delay};
use stb::Side;

use crate::aml::*;

const AMD: [u8; 16] = *b"\x52\x24\xF3\xE3\xBC\xFE\xCE\x43\x90\x39\x93\x21\x22\xD3\x77\x21";
const MICROSOFT: [u8; 16] = *b"\x56\x0D\xE0\x11\x64\xCE\xCE\x47\x83\x7B\x1F\x89\x8F\x9A\xA4\x61";
const EDGE: u8 = 1;
const WAKE: u8 = 0x10;

fn pins(pins: &[(u8, u8)]) -> Aml {
    interrupts("\\_SB.GPIO", pins)
}

fn code(value: u32) -> Aml {
    call("M000", &[int(value)])
}

fn dsdt() -> Aml {
    let storage = package(&[package(&[string("StorageD3Enable"), int(1)])]);
    let patched = [
        name("RBUF", pins(&[(0, WAKE)])),
        op(&[0x8B], &[path("RBUF"), int(23), path("PIN")]),
        store(int(9), path("PIN")),
        give(binary(0x84, buffer(&[0x22, 0, 0, 0x79, 0]), path("RBUF"))),
    ];
    let events = [
        (18, [code(0x3912), call("WAKE", &[])].concat()),
        (40, notify("PAD1")),
        (58, notify("\\_SB.NONE")),
    ];
    let controller = [
        name("_HID", string("AMDI0030")),
        method(
            "_AEI",
            0,
            &[give(pins(&[(18, 0), (0, EDGE), (44, 0), (58, 0)]))],
        ),
        method("_EVT", 1, &[switch(arg(0), &events)]),
        method("_E00", 0, &[notify("PWRB")]),
        method("WAKE", 0, &[when(path("HARD"), &[notify("^^PCI0.WLAN")])]),
    ];
    let wlan = [
        name("_ADR", int(0x2_0001)),
        method("_PRW", 0, &[give(call("GPRW", &[int(8)]))]),
    ];
    let devices = [
        device(
            "PWRB",
            &[name("_HID", int(0x0C0C_D041)), name("_UID", int(7))],
        ),
        device("PCI0", &[device("WLAN", &wlan)]),
        device(
            "NVME",
            &[name("_DSD", package(&[buffer(&[0; 16]), storage]))],
        ),
        device(
            "EC0",
            &[name("_GPE", int(3)), method("_Q2A", 0, &[post(int(0x2A))])],
        ),
        device("TPAD", &[method("_CRS", 0, &patched)]),
        device("PAD1", &[name("_CRS", pins(&[(5, 0), (6, 0)]))]),
        device(
            "PAD2",
            &[
                name("_CRS", pins(&[(5, 0)])),
                method("_STA", 0, &[give(path("HARD"))]),
            ],
        ),
        device(
            "PAD3",
            &[name("_CRS", pins(&[(6, 0)])), name("_STA", int(0))],
        ),
        device("CAM", &[name("_CRS", interrupts("\\_SB.PWRB", &[(9, 0)]))]),
        device("GPIO", &controller),
    ];
    let write_code = [
        field("VARR", 1, path("PORT"), 32),
        store(binary(0x72, arg(0), int(0xB000_0000)), path("VARR")),
    ];
    let parts = [
        hardware(),
        field("DBG8", 1, int(0x80), 8),
        name("PORT", int(0x80)),
        name("PRWP", package(&[int(0), int(0)])),
        method(
            "GPRW",
            1,
            &[store(arg(0), index(path("PRWP"), 0)), give(path("PRWP"))],
        ),
        method("M000", 1, &write_code),
        method(
            "_PTS",
            1,
            &[store(binary(0x72, arg(0), int(0x150)), path("DBG8"))],
        ),
        method("SMU", 0, &[store(int(0x03B1_0528), path("HARD"))]),
        scope("_SB", &devices),
        scope("_GPE", &[method("_L08", 0, &[notify("\\_SB.PWRB")])]),
    ];
    table("DSDT", 2, &parts.concat())
}

fn ssdt(hid: &str, amd_mask: u8) -> Aml {
    let row = |device| package(&[int(1), string(device), int(0), int(3)]);
    let rows = package(&[row("\\_SB.PCI0.WLAN"), row("\\_SB_.GONE")]);
    let first_row = index(op(&[0x83], &[index(path("DEVL"), 2)]), 0);
    let disable = store(int(0), index(op(&[0x83], &[first_row]), 0));
    let amd = [
        (0, give(buffer(&[amd_mask]))),
        (
            1,
            [when(path("HARD"), &[disable]), give(path("DEVL"))].concat(),
        ),
        (3, [code(0x3E03), sleep(1000)].concat()),
    ];
    let microsoft = [
        (0, give(buffer(&[0xF9, 0x01]))),
        (
            3,
            [code(0x3E03), sleep(2), when(path("HARD"), &[sleep(200)])].concat(),
        ),
        (
            4,
            [
                when(cond_ref_of("\\SAFE"), &[path("\\SAFE")]),
                path("\\_SB.PC00.SNTM"),
            ]
            .concat(),
        ),
        (6, repeat(path("HARD"), &[sleep(5)])),
    ];
    let dsm = [
        when(equal(arg(0), buffer(&AMD)), &[switch(arg(2), &amd)]),
        when(
            equal(arg(0), buffer(&MICROSOFT)),
            &[switch(arg(2), &microsoft)],
        ),
    ];
    let pep = [
        name("_HID", string(hid)),
        name("_CID", int(0x800D_D041)),
        name("DEVL", package(&[int(0), int(2), rows])),
        method("_DSM", 4, &dsm),
    ];
    table("SSDT", 2, &device("\\_SB.PEP", &pep))
}

pub fn tables(hid: &str, amd_mask: u8) -> [(&'static str, Vec<u8>); 4] {
    let mut facp = [0; 240];
    facp[112 - 36 + 2] = 0x20;
    let entry = [
        &[0xF0, 0x60, 0, 0x40][..],
        b"MSFT0201",
        &[0; 8],
        &[1, 2, 1, 0],
    ]
    .concat();
    let block = [&[0x40, 0, 68, 0][..], &[0; 36], &[2, 0, 0, 0], &entry].concat();
    let ivrs = [&[2; 1][..], &[0; 11], &block].concat();
    [
        ("SSDT1", ssdt(hid, amd_mask)),
        ("DSDT", dsdt()),
        ("FACP", table("FACP", 6, &facp)),
        ("IVRS", table("IVRS", 2, &ivrs)),
    ]
}

pub fn read_all(tables: &[(impl AsRef<str>, Vec<u8>)]) -> Acpi {
    acpi::read(
        tables
            .iter()
            .map(|(name, bytes)| (name.as_ref(), &bytes[..])),
    )
}

fn laptop() -> Acpi {
    read_all(&tables("AMDI0009", 3))
}

#[test]
fn the_json_has_the_summary() {
    let found = serde_json::to_value(laptop()).unwrap();
    let expected = json!({
        "low_power_idle": true,
        "has_s3": false,
        "pep_hid": "AMDI0009",
        "gpio_events": {"0": ["\\_SB.PWRB"], "18": ["\\_SB.PCI0.WLAN"], "44": [], "58": []},
        "gpio_devices": {"6": "\\_SB.PAD1", "9": "\\_SB.TPAD"},
        "constraints": 2,
        "storage_d3": true,
        "postcodes": {"0x00000053": ["\\_PTS"], "0xB0003E03": ["\\_SB.PEP._DSM"]},
        "gpe_devices": {"3": ["\\_SB.EC0"], "8": ["\\_SB.PCI0.WLAN", "\\_SB.PWRB"]},
        "ivrs": {"preboot_dma_protection": true, "devices": [{"hid": "MSFT0201", "uid": "1", "has_memory": false}], "complete": true},
        "smu_addresses": {"0x03B10528": ["\\SMU"]},
        "complete": true,
        "warnings": [],
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&found[field], value, "{field}");
    }
}

#[test]
fn pins_and_gpes_lead_to_devices_that_sysfs_can_name() {
    let facts = laptop();
    assert_eq!(facts.gpio(18), ["\\_SB.PCI0.WLAN"]);
    assert_eq!(facts.gpio(5), ["\\_SB.PAD1", "\\_SB.PAD2"]);
    assert_eq!(facts.gpio(6), ["\\_SB.PAD1"]);
    assert!(facts.gpio(40).is_empty(), "`_AEI` does not list it");
    assert_eq!(facts.gpe(3), ["\\_SB.EC0"]);

    assert_eq!(
        facts.device("\\_SB_.PCI0.WLAN\n").unwrap().adr,
        Some(0x2_0001)
    );
    let button = facts.devices_with_id("PNP0C0C").next().unwrap();
    assert_eq!(
        (&*button.path, button.uid.as_deref()),
        ("\\_SB.PWRB", Some("7"))
    );
    let present =
        ["PAD1", "PAD2", "PAD3"].map(|it| facts.device(&format!("\\_SB.{it}")).unwrap().present);
    assert_eq!(present, [Some(true), None, Some(false)]);
    let touchpad = facts.device("\\_SB.TPAD").unwrap();
    assert_eq!(touchpad.gpio.first().unwrap().wake, Some(true));
}

#[test]
fn a_postcode_is_named_by_the_function_that_linux_calls() {
    let facts = laptop();
    let named = |code| -> Vec<_> {
        let sites = facts.postcode(code).into_iter();
        sites
            .map(|(call, it)| format!("{}: {}", it.method, call.trigger))
            .collect()
    };
    let both = [
        "\\_SB.PEP._DSM: screen off (Microsoft function 3)",
        "\\_SB.PEP._DSM: low-power exit (AMD function 3)",
    ];
    assert_eq!(named(0xB000_3E03), both);
    assert_eq!(named(0xB000_3912), ["\\_SB.GPIO._EVT: event on GPIO 18"]);
    assert_eq!(
        named(0x2A),
        ["\\_SB.EC0._Q2A: embedded controller query 0x2A"]
    );
    assert_eq!(named(0x54), ["\\_PTS: prepare for S4"]);
}

#[test]
fn delays_count_only_in_the_functions_that_linux_calls() {
    let delay = |min_us, max_us, open_ended| Delay {
        min_us,
        max_us,
        open_ended,
    };
    assert_eq!(
        laptop().s2idle_delay(Side::Suspend),
        delay(2_000, 202_000, false)
    );
    assert_eq!(laptop().s2idle_delay(Side::Resume), delay(0, 5_000, true));
    // A mask of 7 lacks function 3, unless the device is one whose mask is off by one.
    let exit = |hid| read_all(&tables(hid, 7)).s2idle_delay(Side::Resume).min_us;
    assert_eq!((exit("AMDI0009"), exit("AMDI0005")), (0, 1_000_000));
}

#[test]
fn a_name_is_undefined_only_if_nothing_guards_it_and_no_table_is_damaged() {
    let facts = laptop();
    let undefined = facts
        .undefined_on_sleep_path()
        .map(|(_, it)| (&*it.name, it.certain));
    assert!(undefined.eq([("\\_SB.PC00.SNTM", true), ("\\_SB.NONE", true)]));

    let mut tables = tables("AMDI0009", 3);
    tables[1].1.pop();
    assert_eq!(read_all(&tables).undefined_on_sleep_path().count(), 0);
}

#[test]
fn a_constraint_that_a_setting_may_switch_off_is_unknown() {
    let expected = json!([
        {"device": "\\_SB.PCI0.WLAN", "defined": true, "enabled": null, "min_d_state": 3},
        {"device": "\\_SB.GONE", "defined": false, "enabled": true, "min_d_state": 3},
    ]);
    assert_eq!(json!(laptop().lps0.unwrap().constraints), expected);
}

#[test]
fn tables_are_known_by_their_bytes_and_licence_keys_are_not_read() {
    let key = table("MSDM", 3, b"AAAAA-BBBBB");
    assert_eq!(acpi::signature(&key[..40]), Some("MSDM"));
    assert_eq!(acpi::signature(&dsdt()[..100]), Some("DSDT"));
    assert_eq!(acpi::signature(&table("HPET", 1, &[0; 20])), Some("HPET"));
    assert_eq!(
        acpi::signature(b"DSDT @ 0x0000000000000000\n    0000: 44 53 44 54"),
        None
    );
    let signatures = ["DSDT", "SSDT", "FACP", "IVRS", "MSDM", "SLIC", "HPET", ""];
    assert_eq!(
        signatures.map(acpi::is_allowed),
        [true, true, true, true, false, false, false, false]
    );

    let facts = read_all(&[("key", key), ("DSDT", dsdt())]);
    assert_eq!(facts.warnings, ["key: left out: MSDM tables are not read"]);
}
