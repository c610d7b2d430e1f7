// SPDX-License-Identifier: MIT OR Apache-2.0

//! Reports in the shape of amd-s2idle's.

use stb::{
    cycles::Outcome::{Shallow, Slept},
    Measure, Report,
};

use crate::{of, outcomes, seconds};

const TITLE: &str = "s2idle report created today";
const CHECKS: [(&str, &str); 4] = [
    ("💻", "AMD Ryzen 0 (family 19 model 74)"),
    ("💻", "Maker Book 14 (Books)"),
    ("🐧", "Kernel 6.14.2"),
    ("❌", "The widget driver is absent"),
];
const ROWS: [[&str; 9]; 2] = [
    [
        "0",
        "2025-01-02 03:00:00",
        "1:00:00",
        "0.00%",
        "80.00%",
        "-6.00%",
        "-3.10W",
        "",
        "ACPI SCI",
    ],
    [
        "1",
        "2025-01-02 05:00:00",
        "0:01:40",
        "95.00%",
        "70.00%",
        "-0.01%",
        "-0.30W",
        "",
        "",
    ],
];
const MESSAGES: &str = "PM: suspend entry (s2idle)\nPM: suspend exit\n";

fn text(bar: &str, with_messages: bool) -> String {
    let checks = CHECKS
        .map(|(mark, check)| format!("    {mark} {check}\n"))
        .concat();
    let debug = [0, 1]
        .map(|it| format!("Cycle {it}\n\n{MESSAGES}"))
        .concat();
    let debug = if with_messages { &debug } else { "" };
    let rows = ROWS.map(|row| format!("{bar} {} {bar}\n", row.join(&format!("   {bar} "))));
    let result = format!("{bar} 0 {bar} ❌ Did not reach hardware sleep state {bar}");
    format!("{TITLE}\n{checks}{result}\n{debug}{}", rows.concat())
}

fn html() -> String {
    let row = |cells: &[&str]| format!("<tr>\n  <td>{}</td>\n</tr>\n", cells.join("</td>\n  <td>"));
    let checks = CHECKS.map(|(mark, check)| row(&[mark, check])).concat();
    let rows = ROWS.map(|it| row(&it)).concat();
    let messages: String = MESSAGES
        .lines()
        .map(|it| ["\n<div>", it, "</div>"].concat())
        .collect();
    let debug = [1, 2]
        .map(|it| format!("<tr id=\"debugdata{it}\">\n<td>{messages}\n</td></tr>"))
        .concat();
    format!(
        "<html><p>{TITLE}</p><table>{checks}</table><table>{rows}</table><table>{debug}</table>"
    )
}

fn has(report: &Report, rule: &str, text: &str) -> bool {
    report
        .findings
        .iter()
        .any(|it| it.rule == rule && it.message.contains(text))
}

#[test]
fn each_form_gives_the_cycles_the_machine_the_checks_and_the_power() {
    let long = text("|", true).replace("Cycle 1", &format!("{}Cycle 1", "x\n\n".repeat(2000)));
    for form in [
        text("|", false),
        text("|", true),
        text("│", true),
        long,
        "x\n".repeat(40_000) + &text("|", true),
        html(),
    ] {
        let report = of(&form);
        assert_eq!(outcomes(&report), [Shallow, Slept], "{form}");
        assert_eq!(seconds(&report, Measure::Asleep), [Some(3600), Some(100)]);
        assert_eq!(seconds(&report, Measure::HwSleep), [None, Some(95)]);
        assert!(has(&report, "woken", "IRQ 9"), "{form}");
        assert!(has(&report, "report-check-failed", "widget"), "{form}");
        assert!(has(&report, "report-drain", "3.10 W"), "{form}");
        let machine = report.identity.unwrap();
        let named = [machine.cpu, machine.product, machine.kernel].map(Option::unwrap);
        assert_eq!(named, ["AMD Ryzen 0", "Maker Book 14", "6.14.2"]);
    }
}

#[test]
fn a_report_that_is_streamed_keeps_the_rows_that_hold_no_needle() {
    let long = text("|", false).replace("| 0   |", &format!("{}| 0   |", "x\n".repeat(3000)));
    let long = long.replace(" -", " ");
    let mut capture = stb::Capture::default();
    capture.add_large_log("file", std::io::Cursor::new(long));
    let report = crate::pipeline::report(&capture);
    assert_eq!(seconds(&report, Measure::Asleep), [Some(3600), Some(100)]);
}

#[test]
fn the_console_has_a_table_for_each_test() {
    let test = |at: usize| {
        format!(
            "│ {} │\n💯Cycle {at}\n{MESSAGES}",
            ROWS[at][1..].join(" │ ")
        )
    };
    assert_eq!(outcomes(&of(&(test(1) + &test(0)))), [Slept, Shallow]);
}

#[test]
fn a_second_report_adds_only_its_new_sleeps() {
    for with_messages in [false, true] {
        let first = text("|", with_messages);
        let second = first.replace("05:00:00", "07:00:00");
        assert_eq!(outcomes(&of(&(first + &second))), [Shallow, Slept, Slept]);
    }
}

#[test]
fn each_run_of_the_script_is_a_cycle() {
    let run = |time| {
        format!("✅ Userspace suspended for 0:00:20\n✅ In a hardware sleep state for {time}\n")
    };
    let report = of(&(run("0:00:19") + &run("0:00:02")));
    assert_eq!(seconds(&report, Measure::HwSleep), [Some(19), Some(2)]);
    assert_eq!(seconds(&report, Measure::Asleep), [Some(20); 2]);
}

#[test]
fn a_wake_above_the_messages_is_theirs() {
    let report = of(&format!(
        "Suspend timer programmed for 0:00:10\nWoke up from IRQ 7\n{MESSAGES}"
    ));
    assert_eq!(report.cycles.len(), 1);
    assert!(has(&report, "woken", "IRQ 7"));
}

#[test]
fn beside_messages_a_test_without_them_is_listed_only_if_it_went_badly() {
    let good = "✅ In a hardware sleep state for 0:00:19\n";
    let report = of(&format!(
        "{MESSAGES}{good}{good}❌ Did not reach hardware sleep state\n"
    ));
    assert_eq!(outcomes(&report), [Slept, Shallow]);
    assert!(report.warnings.concat().contains("1 more test"));
}

#[test]
fn a_row_that_is_typed_out_as_a_list_gives_its_residency() {
    let list = |share| format!("Duration:   0:01:40\nHardware Sleep:  {share}\n");
    assert_eq!(outcomes(&of(&(list("0.00%") + MESSAGES))), [Shallow]);
    let two = of(&(list("0.00%") + &list("90.00%")));
    assert_eq!(outcomes(&two), [Shallow, Slept]);
    assert_eq!(two.cycles[1].durations.us(Measure::HwSleep), Some(90e6));
}

#[test]
fn the_scripts_active_pin_is_the_wake() {
    let report = of("○ GPIOs active: ['18']\n💤 In a hardware sleep state for 0:00:10 (75%)\n");
    assert_eq!(report.cycles[0].wake.as_deref(), Some("GPIO 18"));
}
