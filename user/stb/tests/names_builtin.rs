// SPDX-License-Identifier: MIT OR Apache-2.0

//! The built-in postcode tables.

mod real;

use stb::{
    abi::{self, DriverCode},
    names::{parse_code, Confidence, Generation, Meaning, Names, Severity},
};

#[test]
fn linux_codes_agree_with_the_abi() {
    let names = Names::builtin();
    for (code, name) in [
        (abi::LINUX_PREPARE, Some("s2idle prepare")),
        (abi::LINUX_CHECK, Some("s2idle check")),
        (abi::LINUX_RESTORE, Some("s2idle restore")),
        (abi::LINUX_READ, Some("trace read")),
        (0xC600_0004, None),
    ] {
        let meaning = names.lookup(code, None);
        assert_eq!((meaning.source, meaning.name), (Some("linux"), name));
    }
}

#[test]
fn driver_codes_agree_with_the_abi() {
    let names = Names::builtin();
    let blocks = (0xC600_0000..=0xC6FF_0000u32).step_by(0x1_0000);
    for code in blocks.flat_map(|block| [block, block + 0x1234, block + 0xFFFF]) {
        let meaning = names.lookup(code, None);
        let expected = match DriverCode::decode(code) {
            Some(DriverCode::Anchor { moment, number }) => {
                format!("clock anchor (moment={}, number={number})", moment.key())
            }
            Some(DriverCode::BootTag(word)) => format!("boot tag (word={word})"),
            Some(DriverCode::Marker(number)) => format!("marker (number={number})"),
            Some(DriverCode::Sentinel(number)) => format!("FIFO sentinel (number={number})"),
            None if code == stb::abi::SLEEP_UNFLUSHED => "not flushed".into(),
            None => String::new(),
        };
        assert_eq!(meaning.to_string(), expected, "{code:#x}");
        assert!(expected.is_empty() || meaning.source == Some("amd_stb"));
    }
}

#[test]
fn an_unknown_prefix_has_no_source() {
    let code = 0x1234_5678;
    assert_eq!(
        Names::builtin().lookup(code, None),
        Meaning {
            code,
            ..Meaning::default()
        }
    );
}

/// Every SoC that has rules of its own, one that has none, and an unknown one.
const SOCS: [Option<Generation>; 6] = [
    Some(Generation::Picasso),
    Some(Generation::Renoir),
    Some(Generation::Genoa),
    Some(Generation::Turin),
    Some(Generation::Phoenix),
    None,
];

fn assert_healthy(names: &Names, code: u32, bits: u32) {
    for soc in SOCS {
        let meaning = names.lookup_low(code, bits, soc);
        assert!(
            meaning.severity <= Some(Severity::Info),
            "{soc:?}: {meaning:x?}"
        );
    }
}

fn real(file: &str) -> Option<String> {
    real::path(&format!("postcodes/{file}")).map(|path| std::fs::read_to_string(path).unwrap())
}

#[test]
fn no_code_of_a_healthy_boot_is_a_failure() {
    let names = Names::builtin();
    for file in [
        "postcodes-oxide-cosmo-turin-boot-start.txt",
        "postcodes-oxide-cosmo-turin-humility.txt",
    ] {
        let Some(log) = real(file) else { continue };
        let words = log.split_whitespace().filter(|word| word.len() >= 8);
        let codes: Vec<_> = words.filter_map(|word| parse_code(word).ok()).collect();
        assert!(codes.len() >= 4, "{file}");
        for code in codes {
            for bits in [32, 16, 8] {
                assert_healthy(&names, code, bits);
            }
        }
    }
}

#[test]
fn no_code_of_a_healthy_suspend_is_a_failure() {
    let Some(log) = real("port80-framework-amd-suspend-entry.txt") else {
        return;
    };
    let names = Names::builtin();
    let mut named = 0;
    for code in log.lines().filter_map(|line| line.strip_prefix("PORT80: ")) {
        let code = parse_code(code).unwrap();
        let meaning = names.lookup_low(code, 16, Some(Generation::Phoenix));
        assert_eq!(meaning.source, (code > 0xFF).then_some("acpi"), "{code:#x}");
        named += usize::from(meaning.name.is_some());
        assert_healthy(&names, code, 16);
        assert_healthy(&names, 0xB000_0000 | code, 32);
    }
    assert_eq!(named, 9);
}

#[test]
fn every_acpi_call_site_has_a_stage() {
    let Some(sites) = real("acpi-postcode-sites.tsv") else {
        return;
    };
    let names = Names::builtin();
    for site in sites.lines().skip(1) {
        let code = parse_code(site.split('\t').next().unwrap()).unwrap();
        let meaning = names.lookup(code, None);
        assert!(
            meaning.source == Some("acpi") && meaning.stage.is_some(),
            "{site}"
        );
        assert_healthy(&names, code, 32);
    }
}

#[test]
fn a_status_byte_means_nothing_under_another_prefix() {
    let names = Names::builtin();
    for code in [
        0xED80_000F,
        0xED00_000F,
        0xEE80_000F,
        0xAA00_000F,
        0xBA01_00E3,
    ] {
        for soc in SOCS {
            assert_eq!(names.lookup(code, soc).name, None, "{code:#x} on {soc:?}");
        }
    }
    assert_eq!(names.lookup(0xED80_000F, None).source, Some("psp_tee"));
}

#[test]
fn a_meaning_stays_with_its_generation() {
    use Severity::{Error, Info};
    let names = Names::builtin();
    for (code, severities) in [
        (0xEA00_E316, [Some(Error); 6]),
        (0xEA00_E2C0, [Some(Info); 6]),
        (
            0xEA00_E10B,
            [
                Some(Info),
                Some(Error),
                Some(Error),
                Some(Error),
                None,
                None,
            ],
        ),
        (
            0xEA00_E103,
            [Some(Error), Some(Info), Some(Info), Some(Info), None, None],
        ),
        (0xEE00_002F, [None, None, Some(Info), None, None, None]),
        (
            0xEE00_000F,
            [Some(Error), None, Some(Error), None, None, None],
        ),
        (0xEE10_00B3, [None, None, None, Some(Info), None, None]),
    ] {
        assert_eq!(
            SOCS.map(|soc| names.lookup(code, soc).severity),
            severities,
            "{code:#x}"
        );
    }
}

#[test]
fn a_documented_range_gives_a_stage_but_no_name() {
    let names = Names::builtin();
    let meaning = names.lookup(0xEA00_E021, None);
    assert_eq!(
        (meaning.source, meaning.stage),
        (Some("abl"), Some("memory training"))
    );
    assert_eq!((meaning.name, meaning.severity), (None, None));
}

#[test]
fn every_rule_is_credited_and_reachable() {
    let names = Names::builtin();
    for rule in names.rules() {
        assert!(rule.origin.is_some() && rule.source.is_some(), "{rule:x?}");
        if rule.name.is_some() {
            let soc = rule.generations.first().copied();
            let rivals = names.rules_for(rule.pattern.first());
            let rivals = rivals
                .iter()
                .filter(|rival| rival.name.is_some() && rival.holds_for(soc));
            assert_eq!(rivals.count(), 1, "{rule:x?}");
        }
    }
}

#[test]
fn sixteen_bits_give_a_guess_and_never_a_verdict() {
    let names = Names::builtin();
    let guess = names.lookup_low(0xE316, 16, None);
    assert_eq!(
        (guess.code, &*guess.to_string()),
        (0xE316, "no usable DRAM [guess]")
    );
    assert_eq!(
        (guess.confidence, guess.severity),
        (Some(Confidence::Inferred), None)
    );
    // A marker or a training step can end in anything, which is no evidence for either.
    assert_eq!(
        names.lookup_low(0x1234, 16, Some(Generation::Turin)).source,
        None
    );
}

#[test]
fn eight_bits_give_nothing() {
    let names = Names::builtin();
    for code in 0..=0xFF {
        for (bits, soc) in [8, 16].into_iter().zip(SOCS) {
            assert_eq!(
                names.lookup_low(code, bits, soc),
                Meaning {
                    code,
                    ..Meaning::default()
                }
            );
        }
    }
}
