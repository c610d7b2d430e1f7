// SPDX-License-Identifier: MIT OR Apache-2.0

//! One story in each form of a log.

use std::io::Write;

use stb::{cycles::Outcome, Capture, Kind, Measure};

use crate::{capture, decisive_line, dmesg, of, of_files, outcomes, seconds, story, OUTCOMES};

type Form = fn(&[(&str, String)]) -> String;

fn object(fields: &[(&str, String)], space: &str) -> String {
    let fields = fields
        .iter()
        .map(|(key, value)| format!("\"{key}\":\"{value}\""));
    Vec::from_iter(fields).join(&format!(",{space}"))
}

fn plain(fields: &[(&str, String)], indent: &str) -> String {
    let line = |(key, value): &(&str, String)| format!("{indent}{key}={value}\n");
    fields.iter().map(line).collect()
}

const JOURNALS: [Form; 5] = [
    |it| format!("__CURSOR=s=1\n{}\n", plain(it, "")),
    |it| {
        format!(
            "Tue 2025-03-04 10:00:00.000001 UTC [s=1;i=2]\n{}",
            plain(it, "    ")
        )
    },
    |it| format!("{{\n\t{}\n}}\n", object(it, "\n\t")),
    |it| format!("\x1e{{{}}}\n", object(it, "")),
    |it| format!("data: {{{}}}\n\n", object(it, "")),
];

fn record(form: Form, boot: &str, at: u64, message: &str) -> String {
    form(&[
        ("_BOOT_ID", boot.into()),
        ("MESSAGE", message.into()),
        ("_TRANSPORT", "kernel".into()),
        ("_SOURCE_MONOTONIC_TIMESTAMP", format!("{at}000000")),
    ])
}

#[test]
fn records_with_fields_keep_their_stamps_and_lines_in_a_log_of_any_length() {
    for (form, noise) in JOURNALS.into_iter().flat_map(|it| [(it, 0), (it, 2100)]) {
        let before = record(form, "a", 0, "usb 1-1: new device").repeat(noise);
        let text = before + &story(|at, message| record(form, "a", at, message));
        let report = of(&text);
        assert_eq!(outcomes(&report), OUTCOMES, "{text}");
        assert_eq!(seconds(&report, Measure::Asleep)[0], Some(299));
        let line = text.lines().nth(decisive_line(&report) as usize - 1);
        assert!(line.unwrap().contains("didn't reach"));
    }
}

#[test]
fn another_boot_id_within_a_sleep_is_a_hang() {
    for form in JOURNALS {
        let text = record(form, "a", 9, "PM: suspend entry (deep)") + &record(form, "b", 20, "x");
        assert_eq!(outcomes(&of(&text)), [Outcome::NeverResumed], "{text}");
    }
}

#[test]
fn a_line_that_only_looks_like_a_field_hides_nothing() {
    let text = String::from("_FOO=1\n") + &story(|_, message| format!("{message}\n"));
    let report = crate::pipeline::report(&capture(&[("file", text.as_bytes())]));
    assert_eq!(outcomes(&report), OUTCOMES);
}

#[test]
fn dmesg_may_write_json() {
    let records = story(|at, it| {
        format!("{{\n \"pri\": 6,\n \"time\": {at}.000000,\n \"msg\": \"{it}\"\n}},")
    });
    let report = of(&format!(
        "{{\n \"dmesg\": [\n{}\n]\n}}",
        records.trim_end_matches(',')
    ));
    assert_eq!(outcomes(&report), OUTCOMES);
    assert_eq!(seconds(&report, Measure::Asleep)[0], Some(299));
}

#[test]
fn minutes_without_seconds_give_a_sleep_but_no_latency() {
    let report = of("[Mar14 10:00] PM: suspend entry (s2idle)\n\
                     [  +1,000000] ACPI: EC: interrupt blocked\n\
                     [Mar14 10:10] ACPI: EC: interrupt unblocked\n\
                     [Mar14 10:11] PM: suspend exit\n");
    assert_eq!(seconds(&report, Measure::Asleep), [Some(599)]);
    assert_eq!(seconds(&report, Measure::Resume), [None]);
}

#[test]
fn a_loggers_dates_time_a_sleep_in_which_the_kernels_clock_stood() {
    let report = of(
        "Sep  4 16:00:00 h kernel: [ 80.000000] PM: suspend entry (deep)\n\
                     Sep  4 18:00:00 h kernel: [ 82.000000] PM: suspend exit\n",
    );
    assert_eq!(seconds(&report, Measure::Asleep), [Some(7200)]);
}

#[test]
fn markup_is_removed_and_lines_keep_their_numbers() {
    let escaped = dmesg().replace('\'', "&#39;").replace("  ", " &nbsp;");
    let each = |form: fn(&str) -> String| escaped.lines().map(form).collect::<String>();
    let head = "<!DOCTYPE html>\n<script>\nlet a = 'PM: suspend entry';</script>\n";
    for text in [
        format!("It fails.\n\n\n<pre>{escaped}</pre>"),
        format!("{head}<pre>{escaped}</pre>"),
        format!(
            "{head}<ol>{}",
            each(|it| format!("<li><div>{it}\n</div></li>"))
        ),
        format!("{head}<ol>{}", each(|it| format!("<li>{it}</li>"))),
        format!(
            "{head}<table>{}",
            each(|it| format!("<tr><td></td><td>{it}</td></tr>\n"))
        ),
    ] {
        let report = of(&text);
        assert_eq!(outcomes(&report), OUTCOMES, "{text}");
        assert_eq!(decisive_line(&report), 3 + 5, "{text}");
    }
}

#[test]
fn zeros_may_come_first() {
    assert_eq!(outcomes(&of(&("\0".repeat(8192) + &dmesg()))), OUTCOMES);
}

#[test]
fn a_dump_leaves_the_log_beside_it() {
    let row = |at: u32| format!("{:08x}: 0100 00c6 00{at:02x} 0000  ........\n", at * 8);
    let text = dmesg() + &(0..32).map(row).collect::<String>();
    let capture = capture(&[("file", text.as_bytes())]);
    let kinds: Vec<_> = capture.parts.iter().map(|part| part.kind).collect();
    assert_eq!(kinds, [Kind::KernelLog, Kind::Dump]);
    assert!(outcomes(&crate::pipeline::report(&capture)).ends_with(&OUTCOMES));
}

#[test]
fn a_zip_is_read_unless_its_sum_is_wrong() {
    let mut zip = Vec::new();
    let mut archive = rawzip::ZipArchiveWriter::new(&mut zip);
    let file = archive.new_file("logs/dmesg");
    let (mut entry, config) = file
        .compression_method(rawzip::CompressionMethod::DEFLATE)
        .start()
        .unwrap();
    let mut writer = config.wrap(flate2::write::DeflateEncoder::new(
        &mut entry,
        flate2::Compression::none(),
    ));
    writer.write_all(dmesg().as_bytes()).unwrap();
    let (encoder, descriptor) = writer.finish().unwrap();
    encoder.finish().unwrap();
    entry.finish(descriptor).unwrap();
    archive.finish().unwrap();
    assert_eq!(outcomes(&of_files(&[("a.zip", &zip)])), OUTCOMES);
    zip[100] ^= 1;
    assert!(refusal(&zip).contains("damaged"));
}

fn refusal(bytes: &[u8]) -> String {
    Capture::default()
        .add("file", bytes.to_vec())
        .unwrap_err()
        .to_string()
}

#[test]
fn a_short_paste_is_a_log_and_a_refusal_says_what_to_do() {
    let paste = capture(&[("file", b"foo 0000:01:00.0: no rule knows this")]);
    assert_eq!(paste.parts[0].kind, Kind::KernelLog);
    assert!(refusal(b"LPKSHHRH\0\0\0\0\x01\0\0\0\x02\0\x03\0").contains("journalctl --file"));
    let utf16: Vec<_> = dmesg().bytes().flat_map(|byte| [byte, 0]).collect();
    let why = refusal(&utf16);
    assert!(why.contains("UTF-8") && !why.contains("--word-order"));
}

#[test]
fn lines_that_have_become_one_are_taken_apart() {
    let logged =
        story(|at, text| format!("Mar 03 10:{:02}:{:02} h kernel: {text} ", at / 60, at % 60));
    let record = |_, text: &str| format!(r#"{{"_TRANSPORT": "kernel", "MESSAGE": "{text}"}}, "#);
    let array = format!("[{}]", story(record).trim_end_matches([',', ' ']));
    for text in [dmesg().replace('\n', " "), logged, array] {
        assert_eq!(outcomes(&of(&text)), OUTCOMES, "{text}");
    }
}

#[test]
fn a_piece_of_a_page_is_read_and_a_paste_sites_copy_counts_once() {
    let broken = format!("<div>{}</div>", dmesg().replace('\n', "<br>"));
    let twice = format!("<html>{broken}<textarea>{}</textarea>", dmesg());
    let boxed = format!("<html><textarea>{}</textarea>", dmesg());
    let coloured = story(|_, text| format!("<font color=\"#C01C28\"><b>{text}</b></font>\n"));
    for text in [broken, twice, boxed, coloured] {
        let report = of(&text);
        assert_eq!(outcomes(&report), OUTCOMES, "{text}");
        assert_eq!(report.cycles[1].cause.driver.as_deref(), Some("nvme"));
    }
}

#[test]
fn a_picture_in_a_page_hides_only_its_own_text() {
    let titled = "<svg><title>logo</title><text>PM: suspend entry (deep)</text></svg>";
    for picture in ["<svg/>", titled] {
        let page = format!("<html>{picture}<pre>{}</pre>", dmesg());
        assert_eq!(outcomes(&of(&page)), OUTCOMES, "{picture}");
    }
}

#[test]
fn a_sleep_in_which_the_zones_name_changes_has_no_length() {
    let asleep = |zone: &str| {
        let report = of(&format!(
            "Sun 2025-10-26 02:30:00 CEST h kernel: PM: suspend entry (s2idle)\n\
             Sun 2025-10-26 02:40:00 {zone} h kernel: PM: suspend exit\n"
        ));
        let lengths = [Measure::Asleep, Measure::EntryToExit].map(|it| seconds(&report, it)[0]);
        (lengths, report.warnings.len())
    };
    assert_eq!(asleep("CEST"), ([Some(600); 2], 0));
    assert_eq!(asleep("CET"), ([None; 2], 1));
}

#[test]
fn a_log_of_errors_alone_adds_no_cycle() {
    let errors = format!("Mar 03 11:50:00 h kernel: {}\n", crate::STORY[8].1);
    let report = crate::of_files(&[("dmesg", dmesg().as_bytes()), ("errors", errors.as_bytes())]);
    assert_eq!(outcomes(&report), OUTCOMES);
}
