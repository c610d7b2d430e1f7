// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the fields of a [`Row`] say.

use super::event::around_last;
use super::rows::Row;
use crate::kernel::{Callback, Phase};

pub(crate) enum Meaning<'a> {
    /// One end of a step of `power:suspend_resume`.
    Step {
        action: &'a str,
        /// A sleep state, a PM event or a CPU, by action.
        value: i64,
        begins: bool,
    },
    CallbackStart {
        /// Its length and its result are not known yet.
        callback: Callback,
        parent: &'a str,
        /// As in `noirq bus [resume]`.
        what: &'a str,
    },
    CallbackEnd(Callback),
    /// A kprobe or a uprobe at the entry of a function, which has this symbol or address.
    Enter(&'a str),
    /// One at its return.
    Leave(&'a str),
    /// A write to `trace_marker`.
    Marker,
    Other,
}

impl Row {
    pub fn meaning(&self) -> Meaning<'_> {
        let fields = self.fields.as_str();
        let meaning = match self.name.as_str() {
            "suspend_resume" => step(fields),
            "device_pm_callback_start" => callback_start(fields),
            "device_pm_callback_end" => callback_end(fields),
            "tracing_mark_write" => Some(Meaning::Marker),
            "print" if fields.starts_with("tracing_mark_write:") => Some(Meaning::Marker),
            _ => probe(fields),
        };
        meaning.unwrap_or(Meaning::Other)
    }
}

fn step(fields: &str) -> Option<Meaning<'_>> {
    let (action, rest) = fields.split_once('[')?;
    let (value, edge) = rest.split_once(']')?;
    Some(Meaning::Step {
        action,
        value: value.parse().ok()?,
        begins: match edge.trim_ascii_start() {
            "begin" => true,
            "end" => false,
            _ => return None,
        },
    })
}

fn callback_start(fields: &str) -> Option<Meaning<'_>> {
    let (rest, what) = around_last(fields, b',')?;
    let (who, parent) = rest.split_once(", parent:")?;
    Some(Meaning::CallbackStart {
        callback: Callback::new(who, Phase::of_callback(what), 0, 0),
        parent: parent.trim_ascii(),
        what: what.trim_ascii(),
    })
}

fn callback_end(fields: &str) -> Option<Meaning<'_>> {
    let (who, error) = around_last(fields, b',')?;
    let error = error.strip_prefix(" err=")?.parse().ok()?;
    Some(Meaning::CallbackEnd(Callback::new(who, None, 0, error)))
}

/// `(msleep+0x0/0x40)` or `(0x7f12a4c3b2a0)`, and `(caller <- msleep)`.
fn probe(fields: &str) -> Option<Meaning<'_>> {
    let (inside, _) = fields.strip_prefix('(')?.split_once(')')?;
    fn symbol(place: &str) -> Option<&str> {
        place.split(['+', ' ']).next()
    }
    Some(match inside.split_once(" <- ") {
        Some((_, function)) => Meaning::Leave(symbol(function)?),
        None => Meaning::Enter(symbol(inside)?),
    })
}
