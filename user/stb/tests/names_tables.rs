// SPDX-License-Identifier: MIT OR Apache-2.0

//! Users' tables in TOML and CSV, and how tables combine.

use proptest::{prelude::*, test_runner::RngSeed};
use stb::names::{parse_table, Generation, Names, Pattern, Rule, Severity};

fn table(file: &str, text: &str) -> Vec<Rule> {
    parse_table(file.as_ref(), text.as_bytes())
        .unwrap_or_else(|error| panic!("{text}: {error}"))
        .rules
}

fn summary(rules: &[Rule]) -> Vec<String> {
    let line = |rule: &Rule| format!("{} {}", rule.pattern, rule.name.as_deref().unwrap_or("-"));
    rules.iter().map(line).collect()
}

fn assert_fails(file: &str, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let error = parse_table(file.as_ref(), text.as_bytes())
            .unwrap_err()
            .to_string();
        assert!(error.starts_with(expected), "{text}: {error}");
    }
}

const TWO_CODES: [&str; 2] = ["0x5a000001 idle", "0x5a00001f busy"];

#[test]
fn toml_takes_maps_lists_and_groups() {
    for text in [
        "0x5A000001\u{A0}= 'idle'\n5A00001F = 'busy'",
        "[codes]\nidle = 0x5A00_0001\nbusy = 0x5A00_001F",
        "[[code]]\ncode = 0x5A000001\nname = 'idle'\n[[code]]\nvalue = '5a00001f'\nname = 'busy'",
        "name = 'SMU'\nbase = 0x5A000000\n[idle]\ncode = 1\n[busy]\ncode = 31",
        "\u{FEFF}[0x5A000001]\r\nname = 'idle'\r\n[0x5A00001F]\r\ndescription = 'busy'\r\n",
    ] {
        assert_eq!(summary(&table("a.toml", text)), TWO_CODES, "{text}");
        assert_eq!(summary(&table("a.txt", text)), TWO_CODES, "{text}");
    }
}

#[test]
fn toml_errors_name_the_line_and_the_cause() {
    assert_fails(
        "a.toml",
        &[
            ("\n0x1 = 'open", "line 2: invalid literal string"),
            (
                "[0x10]\nname = 'a'\nmaks = 0xF0",
                "line 3: unknown key `maks`",
            ),
            (
                "\n\n0x123456789 = 'a'",
                "line 3: `0x123456789`, read as hexadecimal, does not fit",
            ),
            ("[[code]]\nname = 'a'", "line 1: the code is missing"),
            ("[0x10]\nseverity = 'bad'", "line 2: unknown severity `bad`"),
            (
                "socs = ['phoenix', 'zen']",
                "line 1: unknown SoC generation `zen`",
            ),
            (
                "'0x20..0x10' = 'a'",
                "line 1: the range `0x20..0x10` runs backwards",
            ),
            (
                "[0x10]\nname = 'a'\nfields = { x = 0x5 }",
                "line 3: the mask 0x5 of field `x` is not",
            ),
            (
                "each = [{}]\n[a]\neach = [{}]",
                "line 3: `each` takes a list",
            ),
            ("# nothing", "line 1: the table defines no codes"),
        ],
    );
}

#[test]
fn csv_takes_what_spreadsheets_and_people_write() {
    for text in [
        "code,name\n0x5A000001,idle\n0x5A00001F,busy",
        "0x5A000001,idle\n5a00001fh,busy\n",
        "idle\t0x5A000001\nbusy\t0x5A00001F",
        "sep=;\r\nNo.;Name;POST Code (hex);Owner\r\n1;idle;5A000001;me\r\n;;;\r\n2;busy;5A00001F;me",
        "SMU codes, rev 3\nVersion,12\n\nID, Code, Meaning\n7, 0x5A000001, idle\nPart two\n8, 0x5A00001F, busy",
        "# a, comment\ncode,name\n1509949441,idle\n0x5A000002,\ncode,name\n1509949471,busy",
        "code,name\r\"=\"\"5A000001\"\"\",\"idle\"\r'5A00001F,busy\r\x1A",
        "| code | name |\n| 0x5A000001 | idle |\n| 0x5A00001F | busy |",
    ] {
        assert_eq!(summary(&table("a.csv", text)), TWO_CODES, "{text}");
        assert_eq!(summary(&table("a", text)), TWO_CODES, "{text}");
    }
}

#[test]
fn csv_errors_name_the_line_and_the_cause() {
    assert_fails(
        "a.csv",
        &[
            (
                "code,name\n\n\n0xZZ,a",
                "line 4: `0xZZ` is not a hexadecimal code",
            ),
            (
                "code,name\n0x1,\"a\nb\"\n,c,d",
                "line 4: the code is missing",
            ),
            (
                "code,name\n16,a",
                "line 2: `16` may be decimal or hexadecimal",
            ),
            (
                "code,name\n0x1,\"a\n0x2,b\n",
                "line 2: a quote is never closed",
            ),
            (
                "code,name,severity\n0x1,a,b,info",
                "line 2: more cells than columns",
            ),
            (
                "code,name,fields\n0x1,a,x[40:0]",
                "line 2: `40:0` is not a range of bits",
            ),
            (
                "Dear all,\nplease find attached",
                "line 1: found no columns",
            ),
            ("PK\x03\x04\0", "line 1: this is not text"),
        ],
    );
}

#[test]
fn a_heading_settles_the_radix() {
    assert_eq!(
        summary(&table("a.csv", "code (hex),name\n16,a")),
        ["0x00000016 a"]
    );
    assert_eq!(
        summary(&table("a.csv", "code (dec),name\n16,a")),
        ["0x00000010 a"]
    );
    assert_eq!(
        summary(&table("a.csv", "code (dec),name\n16 - 31,a")),
        ["0x00000010..0x0000001f a"]
    );
}

#[test]
fn a_table_is_utf8_or_has_a_byte_order_mark() {
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    let parse = |bytes: &[u8]| parse_table("a.csv".as_ref(), bytes);
    let marked = parse(&utf16("\u{FEFF}0x1,5 µs")).unwrap();
    assert_eq!(summary(&marked.rules), ["0x00000001 5 µs"]);
    for (bytes, line) in [(&utf16("0x1,idle")[..], 1), (b"0x1,a\n0x2,5 \xB5s", 2)] {
        let error = parse(bytes).unwrap_err();
        assert_eq!(error.line, line);
        assert!(error.to_string().contains("save it as UTF-8"), "{error}");
    }
}

#[test]
fn a_name_keeps_its_joiners() {
    let rules = table("a.csv", "0x1,a\u{200C}b\u{200D}c\u{202E}");
    assert_eq!(summary(&rules), ["0x00000001 a\u{200C}b\u{200D}c"]);
}

#[test]
fn a_name_loses_its_colours() {
    let rules = table("a.csv", "code,name\n0x1,\x1b[32mgreen\x1b[0m light");
    assert_eq!(summary(&rules), ["0x00000001 green light"]);
}

#[test]
fn masks_and_fields_agree_in_every_format() {
    for (file, text) in [
        ("a.toml", "[0x5A000100]\nname = 'LINK'\nseverity = 'error'\nfields = { port = '7:4', lane = 0xF }"),
        ("a.csv", "code,mask,name,severity,fields\n0x5A000100,0xFFFFFF00,LINK,fatal,port[7:4] lane[3:0]"),
        ("a.h", "#define LINK 0x5A000100 // @severity error @fields port[7:4] lane[3:0]"),
    ] {
        let names = Names::with_tables([table(file, text)]);
        let meaning = names.lookup(0x5A00_012B, None);
        assert_eq!(meaning.to_string(), "LINK (port=2, lane=11)", "{file}");
        assert_eq!(meaning.severity, Some(Severity::Error));
        assert!(meaning.origin.unwrap().starts_with(&format!("{file}:")));
        assert_eq!(names.lookup(0x5A00_022B, None).name, None);
    }
}

#[test]
fn later_tables_win_and_then_narrower_rules() {
    let first = table(
        "a.toml",
        "0xEA00E3xx = 'wide'\n0xEA00E301 = 'narrow'\n0xEA00E302 = 'old'",
    );
    let second = table(
        "b.csv",
        "code,name,soc\n0xEA00E302,new,\n0xEA00E302,newest,Strix Halo",
    );
    let names = Names::with_tables([first, second]);
    let found = [0xEA00_E316, 0xEA00_E301, 0xEA00_E302].map(|code| names.lookup(code, None));
    assert_eq!(
        found.map(|meaning| meaning.name.unwrap()),
        ["wide", "narrow", "new"]
    );
    assert_eq!(
        (found[0].source, found[0].severity),
        (Some("abl"), Some(Severity::Info))
    );
    assert_eq!(
        names.lookup(0xEA00_E302, Some(Generation::StrixHalo)).name,
        Some("newest")
    );
}

#[test]
fn short_codes_are_named_only_when_listed_or_unique() {
    let names = Names::with_tables([table("a.csv", "0x13,mine\n0x5A00E316,rival")]);
    assert_eq!(names.lookup_low(0x13, 8, None).name, Some("mine"));
    assert_eq!(names.lookup_low(0xE316, 16, None).name, None);
    assert_eq!(names.completions(0xE316).len(), 2);
}

#[test]
fn control_characters_do_not_survive() {
    let rules = table("a\x1B.toml", r#"0x1 = "a\u001B[2J\u009B\u202E\nb""#);
    assert_eq!(summary(&rules), ["0x00000001 a b"]);
    assert_eq!(rules[0].origin.as_deref(), Some("a .toml:1"));
    assert_fails(
        "a.toml",
        &[(r#""x\u001B" = true"#, "line 1: unknown key `x `")],
    );
}

fn pattern() -> impl Strategy<Value = String> {
    // Few distinct bits, so that patterns overlap and codes hit them.
    let word = || any::<u32>().prop_map(|bits| bits & 0x1300_0103);
    prop_oneof![
        (word(), word()).prop_map(|(a, b)| format!("{:#x}..{:#x}", a.min(b), a.max(b))),
        (word(), word()).prop_map(|(code, free)| format!("{code:#x}/{:#x}", !free)),
        (word(), any::<u32>()).prop_map(|(code, mask)| format!("{code:#x}/{mask:#x}")),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_index_finds_what_a_scan_finds(
        patterns in prop::collection::vec(pattern(), 1..40),
        codes in prop::collection::vec(any::<u32>(), 50),
    ) {
        let text: String = patterns.iter().map(|pattern| format!("{pattern},name\n")).collect();
        let names = Names::with_tables([table("a.csv", &format!("code,name\n{text}"))]);
        for code in codes.into_iter().flat_map(|code| [code, code & 0x1300_0103, 0xEA00_E000 | (code & 0x3FF)]) {
            let scanned: Vec<_> = names.rules().iter().filter(|rule| rule.pattern.matches(code)).collect();
            prop_assert_eq!(names.rules_for(code), scanned);
        }
    }

    #[test]
    fn a_pattern_reads_back_as_it_prints(text in pattern()) {
        let pattern: Pattern = text.parse().unwrap();
        prop_assert_eq!(pattern.to_string().parse(), Ok(pattern));
    }
}
