// SPDX-License-Identifier: MIT OR Apache-2.0

//! Records of the journal that have fields: `-o json`, `json-pretty`, `export` and `verbose`, and
//! those of `dmesg --json`.

use serde_json::Value;

use super::{
    aliases::REDACTED,
    senders::{self, Unknown},
    Detail, Redactor,
};
use crate::read::{
    log::fields::{json_field, text_of, FieldRecord, Fields, Syntax, MESSAGES},
    log::{Entry, Line, Sender},
};

/// Fields that stay as they are: times, levels, and the random id that tells boots apart.
const EVIDENCE: [&str; 15] = [
    "__REALTIME_TIMESTAMP",
    "__MONOTONIC_TIMESTAMP",
    "_SOURCE_REALTIME_TIMESTAMP",
    "_SOURCE_MONOTONIC_TIMESTAMP",
    "_SOURCE_BOOTTIME_TIMESTAMP",
    "_BOOT_ID",
    "_TRANSPORT",
    "_PID",
    "PRIORITY",
    "SYSLOG_FACILITY",
    "SYSLOG_IDENTIFIER",
    "pri",
    "fac",
    "time",
    "caller",
];
const VERBOSE_CURSOR: &str = " [s=redacted]";

/// The fields that are evidence. There are none if the record is another program's.
fn evidence(redactor: &mut Redactor, mut fields: Fields) -> Fields {
    let text = |key: &str| fields.get(key).and_then(text_of);
    let host = text("_HOSTNAME");
    if let Some(host) = &host {
        redactor.add(Detail::Host, host);
    }
    let key = MESSAGES.into_iter().find(|&key| fields.contains_key(key));
    let (key, message) = (key.unwrap_or_default(), key.and_then(text));
    let message = message.unwrap_or_default();
    let (transport, name) = (text("_TRANSPORT"), text("SYSLOG_IDENTIFIER"));
    let line = Line {
        from_kernel: transport.as_ref().is_none_or(|it| it == "kernel"),
        message: &message,
        ..Line::parse(0, "")
    };
    let writer = Sender::parse(&message).filter(|it| it.program.is_some());
    let program = name.or_else(|| text("_COMM"));
    let is_kept = match (program.as_deref(), writer) {
        _ if message.is_empty() => false,
        (None | Some("kernel"), Some(writer)) => {
            senders::is_about_sleep(writer.program.unwrap_or_default(), writer.text)
        }
        (Some("kernel"), None) => line.from_kernel,
        (Some(program), _) => senders::is_about_sleep(program, &message),
        (None, None) if transport.is_some() => line.from_kernel,
        // Facilities above 0 are those of programs.
        (None, None) if key == "msg" => fields.get("pri").and_then(Value::as_u64) < Some(8),
        (None, None) => senders::looks_like_the_kernels(&message),
    };
    let is_evidence = |entry: Entry| redactor.is_evidence(&entry.line(0, &entry.message()));
    if !is_kept && !Entry::of(&fields).is_some_and(is_evidence) {
        redactor.blank(&message);
        return Fields::new();
    }
    let has_cursor = fields.contains_key("__CURSOR");
    fields.retain(|key, _| EVIDENCE.contains(&key.as_str()));
    fields.insert(key.into(), redactor.message(&line, &message).into());
    if let Some(host) = host {
        let alias = redactor.alias(Detail::Host, &host);
        fields.insert("_HOSTNAME".into(), alias.into());
    }
    // Readers know an export by this field. Its value names the journal's file.
    if has_cursor {
        fields.insert("__CURSOR".into(), REDACTED.into());
    }
    fields
}

/// Redacts a JSON object on one line. `None` if it is no record, and is to be kept as text.
pub(super) fn one_line(redactor: &mut Redactor, text: &str, unknown: Unknown) -> Option<String> {
    let is_record = || text.contains("\"MESSAGE\"") || text.contains("\"_");
    if unknown == Unknown::Keep && !is_record() {
        return None;
    }
    let Ok(fields) = serde_json::from_str::<Fields>(text) else {
        return Some(cut_record(redactor, text));
    };
    let boot = fields.get("_BOOT_ID").cloned();
    let is_new_boot = boot.is_some() && boot != redactor.last_boot_id;
    let mut kept = evidence(redactor, fields);
    if let Some(boot) = boot.filter(|_| is_new_boot) {
        // That there was another boot is evidence, whoever wrote the first record of it.
        if kept.is_empty() {
            kept.insert("MESSAGE".into(), "".into());
            kept.insert("_BOOT_ID".into(), boot.clone());
        }
        redactor.last_boot_id = Some(boot);
    }
    if kept.is_empty() {
        return Some(String::new());
    }
    Some(Value::Object(kept).to_string())
}

/// Of a record that is cut or broken, only a message that is evidence stays.
pub(super) fn cut_record(redactor: &mut Redactor, text: &str) -> String {
    let fields = text.split("\",\"");
    let mut values = fields.map(|it| it.rsplit("\":\"").next().unwrap_or(it));
    let message = values.find(|value| redactor.is_evidence(&Line::parse(0, value)));
    let Some(line) = message.map(|it| Line::parse(0, it)) else {
        return redactor.blank(text);
    };
    redactor.message(&line, line.message).into_owned()
}

/// Redacts a record of several lines, and gives as many.
pub(super) fn several_lines(redactor: &mut Redactor, record: &FieldRecord) -> Vec<String> {
    let starts = record.fields();
    let fields = starts.iter().map(|(_, key, it)| (key.clone(), it.clone()));
    let mut kept = evidence(redactor, fields.collect());
    // An empty line would end the record.
    let filler = match record.syntax {
        _ if kept.is_empty() => return vec![String::new(); record.lines.len()],
        Syntax::Export => "REDACTED=",
        Syntax::Verbose => "    REDACTED=",
        Syntax::Json => "",
    };
    let mut lines = vec![filler.to_owned(); record.lines.len()];
    let empty = record.lines.iter().rev().take_while(|it| it.is_empty());
    lines[record.lines.len() - empty.count()..].fill(String::new());
    if record.syntax == Syntax::Verbose {
        let (time, _) = record.lines[0].rsplit_once(" [").unwrap_or_default();
        lines[0] = format!("{}{VERBOSE_CURSOR}", redactor.device_text(time));
    }
    for (index, key, _) in starts {
        let Some(value) = kept.remove(&key) else {
            continue;
        };
        let old = &record.lines[index];
        lines[index] = if record.syntax == Syntax::Json {
            let (_, old_value) = json_field(old).unwrap_or_default();
            let comma = if kept.is_empty() { "" } else { "," };
            // A number keeps its zeros.
            let number = value.is_number().then(|| old_value.trim_end_matches(','));
            let value = number.map_or_else(|| value.to_string(), str::to_owned);
            format!("{}{value}{comma}", &old[..old.len() - old_value.len()])
        } else {
            let indent = &old[..old.len() - old.trim_ascii_start().len()];
            format!("{indent}{key}={}", value.as_str().unwrap_or_default())
        };
    }
    lines
}
