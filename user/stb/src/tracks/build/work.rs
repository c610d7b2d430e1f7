// SPDX-License-Identifier: MIT OR Apache-2.0

//! The kernel's phases and the devices' callbacks, each from the source that knows it best.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::mem::take;

use super::builder::{Bar, Builder};
use super::draft::Node;
use super::frames::reading_of_us;
use super::stretch::{Stretch, FINE_NS};
use crate::model::{Callback, Length, Phase, Task, Work};
use crate::tracks::extras::{Extra, Lasted};
use crate::tracks::{Category, TimeBase, Tone};
use crate::Kind;

/// No real device has more ancestors. Names are not unique, so a chain of parents can be a ring.
const DEEPEST: usize = 24;

/// Hundreds of devices have no parent and take less than this.
const QUICK_NS: u64 = 1_000_000;

/// A device's callback, with the bar that shows it.
struct Call<'a> {
    callback: &'a Callback,
    parent: Option<&'a str>,
    bar: Bar<'a>,
}

/// If several sources on one clock show a cycle, keeps ftrace's bars, or else the first source's.
fn keep_best(bars: &mut Vec<Bar>) {
    let is_callback = |bar: &Bar| matches!(bar.task, Task::Callback { .. });
    let key = |bar: &Bar| Some((bar.extra.cycle?, bar.frame, is_callback(bar)));
    let mut best = HashMap::new();
    for bar in bars.iter() {
        let known = best.entry(key(bar)).or_insert(bar.source);
        if known.0 != Kind::Ftrace && bar.source.0 == Kind::Ftrace {
            *known = bar.source;
        }
    }
    bars.retain(|bar| key(bar).is_none() || best[&key(bar)] == bar.source);
}

impl<'a> Builder<'a> {
    /// Finds the place of each piece of work that begins in the stretch.
    pub(super) fn add_work(
        &mut self,
        work: impl IntoIterator<Item = &'a Work>,
        stretch: &Stretch<'a>,
    ) {
        let is_ftrace = stretch.kind == Kind::Ftrace;
        let own = &stretch.own;
        let is_fine =
            own.time_base == TimeBase::KernelStamps && own.uncertainty_ns <= Some(FINE_NS);
        for work in work {
            let [Some(first), last] = work.lines.map(|line| stretch.row(line)) else {
                continue;
            };
            let cycle = stretch.cycle_at(first);
            // Without an end, it is drawn to the end of its cycle.
            let last = last.filter(|_| work.length != Length::Unfinished);
            let end = last.or(cycle.map(|it| *it.rows.end())).unwrap_or(first);
            let [mut from, mut to] = [first, end].map(|row| stretch.reading(row));
            let (lasted, row) = match (work.length, last) {
                (Length::Unfinished, _) | (_, None) => (Lasted::Unknown, first),
                // The trace's own clock is the best measure of anything but the sleep.
                (Length::Stamps, _) if is_ftrace && is_fine => {
                    (Lasted::Stated(to.abs_diff(from)), first)
                }
                (Length::Stamps | Length::StampsAcrossSleep, _) => (Lasted::AsShown, first),
                (Length::EndsAfter(us) | Length::BeginsFor(us), _) => {
                    let cycle_start = cycle.map_or(from, |it| stretch.reading(*it.rows.start()));
                    match work.length {
                        _ if !is_fine => {}
                        Length::BeginsFor(_) => (from, to) = (to, to + reading_of_us(us)),
                        _ => from = cycle_start.max(to - reading_of_us(us)),
                    }
                    (Lasted::Stated(us.saturating_mul(1000)), end)
                }
            };
            let extra = Extra {
                lasted,
                cycle: cycle.map(|it| it.cycle.id),
                is_untimed: !is_fine,
                ..self.extra_on_row(stretch, row)
            };
            self.bars.push(Bar {
                task: &work.task,
                at: [from, to].map(|reading| stretch.spot(&mut self.frames, reading)),
                ns: match lasted {
                    Lasted::Stated(ns) => ns,
                    _ => to.abs_diff(from),
                },
                source: (stretch.kind, stretch.part),
                frame: stretch.scale.frame,
                extra,
            });
        }
    }

    pub(super) fn add_phases_and_devices(&mut self) {
        let mut bars = take(&mut self.bars);
        keep_best(&mut bars);
        let node = self.draft.top(Category::Phase);
        let mut calls = Vec::new();
        for mut bar in bars {
            let extra = &mut bar.extra;
            match bar.task {
                Task::Phase { phase, includes } => {
                    extra.add("includes", includes.map(Phase::name));
                    self.add_bar(node, phase.name(), Tone::Plain, bar);
                }
                Task::Action { name, value } => {
                    extra.add("value", Some(*value));
                    self.add_bar(node, name, Tone::Plain, bar);
                }
                Task::Callback {
                    callback,
                    parent,
                    what,
                } => {
                    let has_returned = extra.lasted != Lasted::Unknown;
                    extra.add("device", Some(&*callback.device));
                    extra.add("driver", callback.driver.as_deref());
                    extra.add("phase", callback.phase.map(Phase::name));
                    extra.add("error", has_returned.then_some(i64::from(callback.error)));
                    extra.add("callback", what.as_deref());
                    extra.phase = callback.phase;
                    let parent = parent.as_deref();
                    calls.push(Call {
                        callback,
                        parent,
                        bar,
                    });
                }
            }
        }
        let nodes = self.device_tracks(&calls);
        for (Call { callback, bar, .. }, node) in calls.into_iter().zip(nodes) {
            let name = match &callback.driver {
                Some(driver) => format!("{driver} {}", callback.device),
                None => callback.device.to_string(),
            };
            let tone = if callback.error < 0 {
                Tone::Error
            } else {
                Tone::Plain
            };
            self.add_bar(node, &name, tone, bar);
        }
    }

    fn add_bar(&mut self, node: Node, name: &str, mut tone: Tone, mut bar: Bar) {
        if bar.extra.lasted == Lasted::Unknown {
            bar.extra.add("missing", Some("its end"));
            tone = Tone::Warning;
        }
        self.draft.span(node, bar.at, (name, tone), bar.extra);
    }

    /// The track of each call. Tracks are made slowest first, which orders each set of siblings.
    fn device_tracks(&mut self, calls: &[Call]) -> Vec<Node> {
        let (mut parents, mut drivers) = (HashMap::new(), HashMap::new());
        for call in calls {
            let (callback, device) = (call.callback, &*call.callback.device);
            let parent = call.parent.filter(|&it| it != "none" && it != device);
            parents.extend(parent.map(|parent| (device, parent)));
            drivers.extend(callback.driver.as_deref().map(|driver| (device, driver)));
        }
        let mut slowest: Vec<_> = calls.iter().collect();
        let is_ok =
            |call: &Call| call.callback.error >= 0 && call.bar.extra.lasted != Lasted::Unknown;
        let is_quick = |call: &Call| is_ok(call) && call.bar.ns < QUICK_NS;
        slowest.sort_by_key(|call| (is_ok(call), Reverse(call.bar.ns)));

        let group = self.draft.top(Category::Device);
        let mut nodes: HashMap<&str, Node> = HashMap::new();
        for call in slowest {
            let device = Some(&*call.callback.device);
            let line = std::iter::successors(device, |it| parents.get(it).copied());
            let (mut new, mut node) = (Vec::new(), group);
            for device in line.take(DEEPEST) {
                match nodes.get(device) {
                    None if new.contains(&device) => break,
                    None => new.push(device),
                    Some(&known) if self.draft.depth(known) > DEEPEST => break,
                    Some(&known) => {
                        node = known;
                        break;
                    }
                }
            }
            if node == group && !new.is_empty() && is_quick(call) {
                let about = "Devices with no parent, in whose trees no callback took a millisecond";
                node = self.draft.child(group, "quick devices", about);
            }
            for device in new.into_iter().rev() {
                let name = match drivers.get(device) {
                    Some(driver) => format!("{device} ({driver})"),
                    None => device.to_owned(),
                };
                let about = format!("The power-management callbacks of {device}");
                node = self.draft.child(node, &name, &about);
                nodes.insert(device, node);
            }
        }
        let node = |call: &Call| nodes[&*call.callback.device];
        calls.iter().map(node).collect()
    }
}
