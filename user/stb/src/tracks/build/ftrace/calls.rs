// SPDX-License-Identifier: MIT OR Apache-2.0

//! Pairs the entries and the returns of probed functions, thread by thread.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::read::ftrace::{Event, EventText};
use crate::read::recording::Function;
use crate::tracks::build::{builder::Builder, draft::Node, stretch::Stretch};
use crate::tracks::extras::Lasted;
use crate::tracks::{Category, Tone};

/// A return is matched no further down a stack, so that lost ones cannot make this quadratic.
const DEEPEST: usize = 256;

/// What people add to a function's name to name the probes at its entry and its return.
const ENDINGS: [&str; 8] = [
    "__entry", "_entry", "_enter", "_cal", "__return", "_return", "_ret", "_exit",
];

/// A probed function.
#[derive(Clone, Copy)]
pub struct Probed<'r> {
    /// What its entry and its return have in common.
    key: &'r str,
    name: &'r str,
    domain: Option<&'r str>,
}

/// A kprobe or a uprobe.
#[derive(Clone, Copy)]
pub struct Probe<'r> {
    /// Its function's symbol or address.
    pub symbol: &'r str,
    pub is_return: bool,
}

impl<'r> Probe<'r> {
    /// `(msleep+0x0/0x40)` or `(0x7f12a4c3b2a0)`, and `(caller <- msleep)`.
    pub fn of(event: &'r EventText) -> Option<Self> {
        let (inside, _) = event.fields.strip_prefix('(')?.split_once(')')?;
        let returning = inside.split_once(" <- ").map(|(_, function)| function);
        Some(Self {
            symbol: returning.unwrap_or(inside).split(['+', ' ']).next()?,
            is_return: returning.is_some(),
        })
    }

    /// A uprobe shows only an address, and so goes by the name of its event.
    pub fn function(self, event: &'r EventText) -> Probed<'r> {
        let stem = ENDINGS.iter().find_map(|it| event.name.strip_suffix(it));
        let by_event = self
            .symbol
            .starts_with("0x")
            .then(|| stem.unwrap_or(&event.name));
        Probed {
            key: self.symbol,
            name: by_event.unwrap_or(self.symbol),
            domain: None,
        }
    }
}

impl<'r> From<&'r Function> for Probed<'r> {
    fn from(function: &'r Function) -> Self {
        Self {
            key: &function.name,
            name: &function.name,
            domain: Some(&function.domain),
        }
    }
}

/// The calls in one stretch of a trace.
pub struct Calls<'r> {
    stretch: &'r Stretch<'r>,
    events: &'r [Event],
    /// The functions that are probed at both ends.
    paired: HashSet<&'r str>,
    /// The last name of each thread, which changes when it starts a program.
    names: HashMap<u64, &'r str>,
    /// Each thread's calls that have not returned, with the rows of their entries.
    stacks: BTreeMap<Option<u64>, Vec<(usize, Probed<'r>)>>,
}

/// How a call ended, or what it lacks.
#[derive(Clone, Copy)]
enum Ending {
    Returned(Option<i32>),
    Missing(&'static str),
}

impl<'r> Calls<'r> {
    pub fn new(stretch: &'r Stretch<'r>, events: &'r [Event]) -> Self {
        let (mut entered, mut left) = (HashSet::new(), HashSet::new());
        let mut names = HashMap::new();
        let texts = events.iter().filter_map(|it| it.text.as_deref());
        for (event, probe) in texts.filter_map(|it| Some((it, Probe::of(it)?))) {
            if probe.is_return {
                left.insert(probe.symbol);
            } else {
                entered.insert(probe.symbol);
            }
            names.extend(event.task.thread.map(|id| (id, &*event.task.name)));
        }
        Self {
            stretch,
            events,
            paired: &entered & &left,
            names,
            stacks: BTreeMap::new(),
        }
    }

    pub fn is_paired(&self, symbol: &str) -> bool {
        self.paired.contains(symbol)
    }

    pub fn enter(&mut self, row: usize, event: &EventText, function: Probed<'r>) {
        let thread = event.task.thread;
        self.stacks.entry(thread).or_default().push((row, function));
    }

    pub fn leave(
        &mut self,
        builder: &mut Builder,
        row: usize,
        event: &EventText,
        function: Probed<'r>,
        status: Option<i32>,
    ) {
        let stack = self.stacks.entry(event.task.thread).or_default();
        let mut open = stack.iter().rev().take(DEEPEST);
        let Some(depth) = open.position(|(_, it)| it.key == function.key) else {
            return self.add(builder, [row, row], function, Ending::Missing("its start"));
        };
        let ended = stack.split_off(stack.len() - 1 - depth);
        let (start, function) = ended[0];
        self.add(builder, [start, row], function, Ending::Returned(status));
        self.add_unfinished(builder, &ended[1..], row);
    }

    pub fn finish(self, builder: &mut Builder) {
        for stack in self.stacks.values() {
            self.add_unfinished(builder, stack, self.events.len() - 1);
        }
    }

    /// Each is drawn up to the next call of its function, or else up to the row `last`.
    fn add_unfinished(&self, builder: &mut Builder, open: &[(usize, Probed)], last: usize) {
        let mut next = HashMap::new();
        for &(start, function) in open.iter().rev() {
            let end = next.insert(function.key, start).unwrap_or(last);
            self.add(builder, [start, end], function, Ending::Missing("its end"));
        }
    }

    fn add(&self, builder: &mut Builder, rows: [usize; 2], function: Probed, end: Ending) {
        let stretch = self.stretch;
        let Some(event) = &self.events[rows[0]].text else {
            return;
        };
        // What the user's own probe has fetched follows its address.
        let fetched = |row: usize| {
            let (_, text) = self.events[row].text.as_ref()?.fields.split_once(") ")?;
            function.domain.is_none().then_some(text)
        };
        let mut extra = builder.extra_on_row(stretch, rows[0]);
        extra.add("domain", function.domain);
        let tone = match end {
            Ending::Missing(what) => {
                extra.lasted = Lasted::Unknown;
                extra.add("missing", Some(what));
                Tone::Faint
            }
            Ending::Returned(status) => {
                extra.add("arguments", fetched(rows[0]));
                extra.add("returned", fetched(rows[1]));
                extra.add("status", status.map(i64::from));
                match status {
                    None | Some(0) => Tone::Plain,
                    Some(_) => Tone::Error,
                }
            }
        };
        let node = self.thread_track(builder, event);
        let at = rows.map(|row| stretch.spot(&mut builder.frames, stretch.reading(row)));
        builder.draft.span(node, at, (function.name, tone), extra);
    }

    fn thread_track(&self, builder: &mut Builder, event: &EventText) -> Node {
        let draft = &mut builder.draft;
        let mut parent = draft.top(Category::Call);
        if let Some(id) = event.task.process {
            let name = self.names.get(&id).unwrap_or(&"process");
            parent = draft.child(parent, &format!("{name} {id}"), "A process");
        }
        let name = match event.task.thread {
            Some(id) => format!("{} {id}", self.names.get(&id).unwrap_or(&"thread")),
            None => event.task.name.to_string(),
        };
        let about = "One thread's calls, nested as they were made";
        draft.child(parent, &name, about)
    }
}
