// SPDX-License-Identifier: MIT OR Apache-2.0

//! Users' tables in C headers.

use stb::names::{parse_table, Names, Rule};

fn header(text: &str) -> Vec<Rule> {
    let mut rules = parse_table("a.h".as_ref(), text.as_bytes())
        .unwrap_or_else(|error| panic!("{text}: {error}"))
        .rules;
    rules.sort_by_key(|rule| rule.line);
    rules
}

fn codes(text: &str) -> String {
    let code = |rule: &Rule| {
        format!(
            "{}={:x}",
            rule.name.as_deref().unwrap(),
            rule.pattern.first()
        )
    };
    header(text).iter().map(code).collect::<Vec<_>>().join(" ")
}

#[test]
fn expressions_have_their_value_in_c() {
    for (expression, value) in [
        ("0x5A000001UL", 0x5A00_0001),
        ("(BASE + 1u)", 0x5A00_0001),
        ("BASE | 2", 0x5A00_0002),
        ("1 << 24 | 010 + 0b11", 0x0100_000B),
        ("10 - 4 - 3", 3),
        ("SUM * 3", 7),
        ("((uint32_t) BASE + (UINT8)0x1FF)", 0x5A00_00FF),
        ("(unsigned int)-1 & ~0xFF", 0xFFFF_FF00),
        ("(unsigned short)(BASE + 2) + (unsigned char)-1", 0x101),
        ("(BASE) - 1", 0x59FF_FFFF),
        ("CODE(2, CODE(0, 3) & 7)", 0x5A00_0203),
        ("BIT(31) | \\\n GENMASK(3, 2)", 0x8000_000C),
        ("LATER + 1", 6),
        ("0x5A00'0001", 0x5A00_0001),
    ] {
        let text = format!(
            "#define X {expression}\n#define BASE (0x5A << 24)\n#define SUM 1 + 2\n\
             #define CODE(a, b) (BASE | (a) << 8 | (b))\nenum {{ LATER = 5 }};"
        );
        assert_eq!(header(&text)[0].pattern.first(), value, "{expression}");
    }
}

#[test]
fn enumerators_count_on() {
    let text = "enum kind get(enum kind k) { return k; }
        typedef enum __attribute__((packed)) tag : uint32_t {
            A, B = 0x10,
            C,
        #define C C
            D = C + 2,
        } tag_t;
        enum { NONE = -1, E };";
    assert_eq!(codes(text), "A=0 B=10 C=11 C=11 D=13 E=0");
}

#[test]
fn an_enumerator_may_have_the_name_of_a_usual_macro() {
    let text = "enum { U = 3,\nBIT,\nNEXT = U + BIT,\nFLAG = BIT(U) };";
    assert_eq!(codes(text), "U=3 BIT=4 NEXT=7 FLAG=8");
}

#[test]
fn what_is_no_code_is_passed_over() {
    let text = r#"#ifndef SMU_H
        #define SMU_H 1
        #include <stdint.h>
        #define VERSION "1.0 /* not a comment"
        #define RATE 1.5f
        #define WORD unsigned int
        #define PACKED __attribute__((aligned(4)))
        #define PORT (*(volatile uint32_t *)0x80)
        #define SIZE (sizeof(long) * 2)
        #define WIDE 0x100000000ULL
        #define LANE_SHIFT 4
        #define LANE_MASK 0xF0
        // #define OLD 1
        #if 0
        it's dead
        #define DEAD 2
        #else
        #define LIVE 3
        #endif
        #ifdef DEBUG
        # define EXTRA 4
        #endif
        #endif"#;
    assert_eq!(codes(text), "LIVE=3 EXTRA=4");
}

#[test]
fn quotes_hide_comments_and_end_with_their_line() {
    let text = r#"#define QUOTE '"' /* a comment
        #define HIDDEN 1 */
        #define ESCAPED "\" /*"
        #define A 2
        #define OPEN "/*
        #define B/**/(3)"#;
    assert_eq!(codes(text), "A=2 B=3");
}

#[test]
fn comments_describe_their_own_code() {
    let text = "/**
 * \\brief Above,
 * on two lines
 */
#define A 1
#define B 2 /* beside */
#define C 3 // beside,
            // continued
// the next
// one's
#define D 4
// apart

#define E 5
enum { F = 6, G, ///< last
};";
    let found: Vec<_> = header(text)
        .into_iter()
        .map(|rule| rule.description.unwrap_or_default())
        .collect();
    assert_eq!(
        found,
        [
            "Above, on two lines",
            "beside",
            "beside, continued",
            "the next one's",
            "",
            "",
            "last"
        ]
    );
}

#[test]
fn bases_masks_and_settings_shape_the_codes() {
    let text = "// stbread: @source smu @base 0x5A000000
        #define SMU_BASE 0x100
        #define SMU_IDLE (SMU_BASE + 0)
        #define SMU_LINK 0x200
        #define SMU_LINK_MASK 0xFF
        // stbread: @base 0
        #define SMU_ANY 0x5B000000
        #define SMU_ANY_MASK 0xFF000000";
    let names = Names::with_tables([parse_table("a.txt".as_ref(), text.as_bytes())
        .unwrap()
        .rules]);
    let found = [0x5A00_0100, 0x5A00_0207, 0x5B12_3456].map(|code| names.lookup(code, None));
    assert_eq!(
        found.map(|meaning| meaning.to_string()),
        ["SMU_IDLE", "SMU_LINK (value=7)", "SMU_ANY"]
    );
    assert_eq!(found.map(|meaning| meaning.source), [Some("smu"); 3]);
}

#[test]
fn errors_name_the_line_and_the_cause() {
    let doubling: String = (0..40)
        .map(|n| format!("#define M{n} (M{0} + M{0})\n", n + 1))
        .collect();
    let nested = format!("#define A {}1", "(".repeat(5000));
    for (text, expected) in [
        (
            "\n#define A (BASE + 1)",
            "line 2: cannot work out `A`: `BASE` is not defined",
        ),
        (
            "#define A 0x12G4",
            "line 1: cannot work out `A`: `0x12G4` is not a number",
        ),
        (
            "#define A 0x5A0000001",
            "line 1: cannot work out `A`: 0x5a0000001 does not fit",
        ),
        (
            "#define A (1 + 2",
            "line 1: cannot work out `A`: a `)` is missing",
        ),
        (
            "#define A 1 / 0",
            "line 1: cannot work out `A`: `/` overflows or divides by zero",
        ),
        (
            "#define A 1 << 64",
            "line 1: cannot work out `A`: `<<` overflows",
        ),
        (
            "#define A (A + 1)",
            "line 1: cannot work out `A`: it refers to itself",
        ),
        (
            "#define B 1\n#define B 2\n#define A B + 1",
            "line 3: cannot work out `A`: `B` has more than one",
        ),
        (
            "enum {\nA\nB }",
            "line 2: expected `= VALUE` or `,` after `A`",
        ),
        (
            "#define A (1 + )",
            "line 1: cannot work out `A`: unexpected `)`",
        ),
        (
            "#define A 1\n+#define B 2",
            "line 2: unexpected `+` before `#define`",
        ),
        ("enum { A,", "line 1: an `enum` is never closed"),
        ("\n/* open", "line 2: a comment is never closed"),
        (
            "#define A 1 // @severity dire",
            "line 1: unknown severity `dire`",
        ),
        (
            &doubling,
            "line 1: cannot work out `M0`: it refers to itself, or expands too far",
        ),
        (
            &nested,
            "line 1: cannot work out `A`: it is nested too deeply",
        ),
    ] {
        let error = parse_table("a.h".as_ref(), text.as_bytes())
            .unwrap_err()
            .to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn what_needs_an_included_file_is_left_out_and_reported() {
    let text = "#include <base.h>\nenum { A = BASE,\nB, C = 5, D };\n#define WAIT (10 * HZ)";
    assert_eq!(codes(text), "C=5 D=6");
    let skipped = parse_table("a.h".as_ref(), text.as_bytes())
        .unwrap()
        .skipped;
    assert_eq!(
        skipped.iter().map(|fault| fault.line).collect::<Vec<_>>(),
        [2, 3, 4]
    );
}
