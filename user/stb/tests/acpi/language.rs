// SPDX-License-Identifier: MIT OR Apache-2.0

//! AML's meaning, seen through the postcodes that `_PTS(3)` writes.

use stb::acpi::{self, Acpi};

use crate::aml::*;

/// The codes in decimal. A `?` follows one that is not certain.
fn codes_in(facts: &Acpi) -> String {
    let show = |it: &acpi::Postcode| format!("{}{}", it.code.0, if it.certain { "" } else { "?" });
    facts.calls[0]
        .postcodes
        .iter()
        .map(show)
        .collect::<Vec<_>>()
        .join(" ")
}

fn codes(definitions: &[Aml], body: &[Aml]) -> String {
    codes_in(&read(&[
        hardware(),
        definitions.concat(),
        method("_PTS", 1, body),
    ]))
}

#[test]
fn operators_fold_constants() {
    let list = package(&[int(5), int(6), int(7)]);
    let cases = [
        (binary(0x74, int(12), int(10)), 2),
        (binary(0x77, int(12), int(10)), 120),
        (binary(0x79, int(3), int(4)), 48),
        (binary(0x7A, int(48), int(64)), 0),
        (binary(0x7B, int(12), int(10)), 8),
        (binary(0x7D, int(12), int(10)), 14),
        (binary(0x7F, int(12), int(10)), 6),
        (binary(0x85, int(12), int(10)), 2),
        (op(&[0x78], &[int(23), int(10), local(0), vec![0]]), 2),
        (op(&[0x80], &[int(1), vec![0]]), u32::MAX - 1),
        (op(&[0x81], &[int(12), vec![0]]), 4),
        (op(&[0x82], &[int(12), vec![0]]), 3),
        (op(&[0x87], &[binary(0x73, string("ab"), string("c"))]), 3),
        (
            op(
                &[0x99],
                &[
                    op(&[0x9E], &[buffer(&[9, 1, 2]), int(1), int(5), vec![0]]),
                    vec![0],
                ],
            ),
            513,
        ),
        (op(&[0x83], &[index(list.clone(), 2)]), 7),
        (
            op(&[0x89], &[list, vec![5], int(5), vec![0], int(0), int(0)]),
            1,
        ),
        (op(&[0x90], &[path("HARD"), int(0)]), 0),
        (call("_OSI", &[string("Windows 2020")]), u32::MAX),
    ];
    for (term, value) in cases {
        assert_eq!(
            codes(&[], &[post(term.clone())]),
            value.to_string(),
            "{term:x?}"
        );
    }
}

#[test]
fn integers_have_32_bits_under_a_dsdt_of_revision_1() {
    let wraps = equal(binary(0x72, int(u32::MAX), int(1)), int(0));
    let body = [
        hardware(),
        method("_PTS", 1, &[when(wraps, &[post(int(1))]), post(int(2))]),
    ];
    let under = |revision| {
        codes_in(&acpi::read([(
            "",
            &*table("DSDT", revision, &body.concat()),
        )]))
    };
    assert_eq!([under(1), under(2)], ["1 2", "2"]);
}

#[test]
fn both_sides_of_an_unknown_condition_are_followed() {
    let set = |value| store(int(value), local(0));
    let body = [
        when(path("HARD"), &[set(1)]),
        otherwise(&[set(2)]),
        post(local(0)),
        post(int(3)),
        when(equal(local(0), int(9)), &[post(int(4))]),
        when(path("HARD"), &[give(int(0))]),
        post(int(5)),
    ];
    assert_eq!(codes(&[], &body), "1? 2? 3 5?");
}

#[test]
fn a_name_is_a_constant_unless_something_stores_to_it() {
    let body = [when(path("FLAG"), &[post(int(1))]), post(int(2))];
    let flag = name("FLAG", int(0));
    let sets = method("SETS", 0, &[store(path("HARD"), path("FLAG"))]);
    assert_eq!(codes(&[flag.clone(), sets], &body), "1? 2");
    assert_eq!(codes(&[flag], &body), "2");

    let in_buffer = [
        name("BUF", buffer(&[0])),
        op(&[0x8C], &[path("BUF"), int(0), path("FLAG")]),
    ];
    let sets = method("SETS", 0, &[store(int(1), path("FLAG"))]);
    assert_eq!(codes(&in_buffer, &body), "2");
    assert_eq!(codes(&[in_buffer.concat(), sets], &body), "1? 2");
}

#[test]
fn a_buffer_is_no_constant_if_a_method_writes_to_it_through_an_argument() {
    let first = |of: Aml| op(&[0x83], &[index(of, 0)]);
    let body = [when(first(path("BUF")), &[post(int(1))]), post(int(2))];
    let field = op(&[0x8C], &[arg(1), int(0), path("BYTE")]);
    for (callee, expected) in [
        (vec![store(int(1), index(arg(1), 0))], "1? 2"),
        (vec![field.clone(), store(int(1), path("BYTE"))], "1? 2"),
        (vec![field, give(path("BYTE"))], "2"),
        (vec![store(int(1), index(arg(0), 0))], "2"),
        (vec![store(int(1), arg(1))], "2"),
    ] {
        let definitions = [
            name("BUF", buffer(&[0])),
            method("LAST", 2, &callee),
            method("NEXT", 1, &[call("LAST", &[buffer(&[0]), arg(0)])]),
            method("SETS", 0, &[call("NEXT", &[path("BUF")])]),
        ];
        assert_eq!(codes(&definitions, &body), expected, "{callee:x?}");
    }
}

#[test]
fn a_counted_loop_is_counted_and_a_polling_one_forgets_its_counter() {
    let count = |first: Aml| {
        let body = [first, op(&[0x75], &[local(0)])];
        let looped = repeat(op(&[0x95], &[local(0), int(10)]), &body);
        let check = when(equal(local(0), int(10)), &[post(int(1))]);
        codes(&[], &[store(int(0), local(0)), looped, check])
    };
    assert_eq!(count(vec![]), "1");
    assert_eq!(count(when(path("HARD"), &[vec![0xA5]])), "1?");
}

#[test]
fn a_callee_writes_to_its_callers_buffer_and_through_a_reference() {
    let definitions = [
        method(
            "FILL",
            2,
            &[store(int(7), index(arg(0), 0)), store(int(8), arg(1))],
        ),
        op(&[0x06], &[path("FILL"), path("ALIA")]),
    ];
    let body = [
        store(buffer(&[1]), local(0)),
        call("ALIA", &[local(0), op(&[0x71], &[local(1)])]),
        post(op(&[0x83], &[index(local(0), 0)])),
        post(local(1)),
    ];
    assert_eq!(codes(&definitions, &body), "7 8");
}

#[test]
fn a_switch_may_have_more_cases_than_terms_may_nest() {
    let cases: Vec<_> = (0..500).map(|case| (case, post(int(case)))).collect();
    assert_eq!(codes(&[], &[switch(int(499), &cases)]), "499");
}

#[test]
fn every_kind_of_definition_is_parsed() {
    let list = [
        &[0, 8, 1, 1, 0, 3, 1, 0, 0, 2][..],
        &buffer(&[0]),
        b"BITS\x08",
    ]
    .concat();
    let definitions = [
        op(&[0x5B, 0x01], &[path("LOCK"), vec![0]]),
        op(&[0x5B, 0x02], &[path("EVNT")]),
        op(
            &[0x5B, 0x88],
            &[path("DATA"), string("a"), string("b"), string("c")],
        ),
        sized(
            &[0x5B, 0x83],
            &[path("CPU0"), vec![0xFE; 6], name("A", int(1))],
        ),
        sized(
            &[0x5B, 0x84],
            &[path("PWR0"), vec![0xFE; 3], name("A", int(2))],
        ),
        sized(&[0x5B, 0x85], &[path("TZ0"), name("A", int(3))]),
        sized(
            &[0x5B, 0x86],
            &[path("HARD"), path("HARD"), vec![0], list.clone()],
        ),
        sized(
            &[0x5B, 0x87],
            &[path("DATA"), path("HARD"), int(1), vec![0], list],
        ),
        // Port 0x80 is the second byte of this region.
        op(&[0x5B, 0x80], &[path("PORT"), vec![1], int(0x7F), int(2)]),
        sized(
            &[0x5B, 0x81],
            &[path("PORT"), vec![0, 0, 8], path("P80B"), vec![8]],
        ),
    ];
    let body = [
        op(&[0x5B, 0x23], &[path("LOCK"), vec![0xFE; 2]]),
        ["CPU0.A", "PWR0.A", "TZ0.A"]
            .map(|it| post(path(&format!("\\{it}"))))
            .concat(),
        store(int(0x104), path("P80B")),
        when(path("BITS"), &[post(int(5))]),
    ];
    assert_eq!(codes(&definitions, &body), "1 2 3 4 5?");
}

#[test]
fn a_condition_outside_methods_decides_what_exists() {
    let s3 = || name("_S3", package(&[int(3)]));
    let under =
        |condition| read(&[hardware(), name("OFF", int(0)), when(condition, &[s3()])]).has_s3;
    assert_eq!(
        [int(1), path("OFF"), path("HARD")].map(under),
        [Some(true), Some(false), None]
    );
    assert_eq!(
        read(&[when(int(0), &[]), otherwise(&[s3()])]).has_s3,
        Some(true)
    );
}
