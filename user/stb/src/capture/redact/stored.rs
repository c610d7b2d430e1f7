// SPDX-License-Identifier: MIT OR Apache-2.0

//! The JSON that `stbread` itself stores: identities, notes of boots, records and recordings.

use std::borrow::Cow;

use super::{aliases::REDACTED, Redactor};
use crate::read::recording::journal::Note;

/// Fields with the firmware's own words, or with a random id for one boot.
const IMPERSONAL: [&str; 16] = [
    "recorder",
    "stall",
    "vendor",
    "product",
    "board",
    "cpu",
    "soc",
    "bios",
    "bios_date",
    "ec",
    "smu",
    "microcode",
    "mem_sleep",
    "driver_mode",
    "boot_id",
    "tag",
];
/// Fields that a verdict is made of, beside those that have a number for their key.
const VERDICTS: [&str; 9] = [
    "culprit",
    "wake",
    "wake_story",
    "wake_advice",
    "active_block",
    "outcome",
    "kind",
    "operation",
    "event",
];

/// Whether text that starts like this is one of these files.
pub(super) fn is_stored(head: &[u8]) -> bool {
    let rest = head.trim_ascii_start().strip_prefix(b"{");
    rest.is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\"stbread_"))
}

/// Redacts each string value in one line of JSON, by its key.
pub(super) fn json_line<'t>(redactor: &mut Redactor, text: &'t str) -> Cow<'t, str> {
    strings(redactor, text, value)
}

/// As [`json_line`], for a description or the hooks' readings. Their values come from the hardware.
pub(super) fn hardware_line<'t>(redactor: &mut Redactor, text: &'t str) -> Cow<'t, str> {
    strings(redactor, text, |redactor, key, value| match key {
        "boot.command_line" => redactor.command_line(value),
        "kernel.release" | "os.name" => redactor.known_names(value).into_owned(),
        // Whoever writes a file names it.
        "name" if value.starts_with('/') => redactor.file_name(value),
        // It holds only paths of a fixed list.
        "boot.files" => value.to_owned(),
        // These look like addresses.
        _ if key.ends_with("version") || key.ends_with("firmware") => value.to_owned(),
        _ => redactor.device_text(value).into_owned(),
    })
}

fn strings<'t>(
    redactor: &mut Redactor,
    text: &'t str,
    value: fn(&mut Redactor, &str, &str) -> String,
) -> Cow<'t, str> {
    let (mut out, mut rest, mut key) = (String::new(), text, String::new());
    while let Some(quote) = rest.find('"') {
        out.push_str(&rest[..quote]);
        rest = &rest[quote..];
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let Some(Ok(string)) = strings.next() else {
            // The file is cut here.
            return (out + REDACTED).into();
        };
        let written;
        (written, rest) = rest.split_at(strings.byte_offset());
        if rest.trim_ascii_start().starts_with(':') {
            out.push_str(written);
            key = string;
            continue;
        }
        let redacted = value(redactor, &key, &string);
        if redacted == string {
            out.push_str(written);
        } else {
            out.push_str(&serde_json::Value::from(redacted).to_string());
        }
    }
    (out + rest).into()
}

fn value(redactor: &mut Redactor, key: &str, value: &str) -> String {
    match key {
        "command_line" => redactor.command_line(value),
        _ if IMPERSONAL.contains(&key) => value.to_owned(),
        _ if VERDICTS.contains(&key) || key.parse::<u32>().is_ok() => {
            redactor.device_text(value).into_owned()
        }
        "kernel" | "kernel_build" | "os" => redactor.known_names(value).into_owned(),
        _ => redactor.text(value),
    }
}

/// Redacts one line of a recording's journal.
pub(super) fn recording_line<'t>(redactor: &mut Redactor, text: &'t str) -> Cow<'t, str> {
    // Nearly all lines are samples, which hold only numbers and a PCI address.
    let is_sample = text.starts_with(r#"{"sample":{"#) && text.matches('{').count() == 2;
    if is_sample || text.is_empty() {
        return text.into();
    }
    // The reader counts such a line as damaged, as it did the old one.
    let Ok(mut note) = serde_json::from_str(text) else {
        return REDACTED.into();
    };
    match &mut note {
        Note::Command { words, .. } => {
            let program = words.first().and_then(|path| path.rsplit('/').next());
            *words = Vec::from_iter(program.map(|name| redactor.text(name)));
        }
        Note::Mark(mark) => mark.label = redactor.text(&mark.label),
        Note::Skipped(skipped) => skipped.why = redactor.warning(&skipped.why),
        _ => return text.into(),
    }
    let line = serde_json::to_string(&note);
    line.expect("a note has only strings for keys").into()
}
