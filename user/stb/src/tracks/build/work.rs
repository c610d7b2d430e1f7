// SPDX-License-Identifier: MIT OR Apache-2.0

//! The kernel's phases and the devices' callbacks, each from the source that knows it best.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::mem::take;

use super::draft::{Node, MACHINE};
use super::frames::{FrameId, Spot};
use super::Builder;
use crate::kernel::{Callback, Phase};
use crate::tracks::event::{Lasted, Note};
use crate::tracks::{Category, Tone};
use crate::Kind;

/// No real device has more ancestors. Names are not unique, so a chain of parents can be a ring.
const DEEPEST: usize = 24;

/// Hundreds of devices have no parent and take less than this.
const QUICK_NS: u64 = 1_000_000;

/// A span of the kernel's work.
pub struct Work {
    pub at: [Spot; 2],
    /// About how long it took, for ranking.
    pub ns: u64,
    pub kind: Kind,
    pub frame: FrameId,
    pub note: Note,
}

impl Work {
    /// Says so in its fields if one of its ends is missing.
    fn tone(&mut self) -> Tone {
        if self.note.lasted != Lasted::Unknown {
            return Tone::Plain;
        }
        self.note.fields.push(("missing", "its end".into()));
        Tone::Warning
    }
}

pub struct Step {
    pub name: String,
    pub work: Work,
}

impl Step {
    pub fn of(phase: Phase, work: Work) -> Self {
        let name = phase.name().to_owned();
        Self { name, work }
    }
}

pub struct Call {
    pub callback: Callback,
    pub parent: Option<String>,
    pub work: Work,
}

/// Where several sources on one clock tell of one cycle, keeps ftrace's word, or else the first.
fn keep_best<T>(items: &mut Vec<T>, work: impl Fn(&T) -> &Work) {
    let key = |work: &Work| Some((work.note.cycle?, work.frame));
    let rank = |work: &Work| (work.kind != Kind::Ftrace, work.note.part);
    let mut best = HashMap::new();
    for work in items.iter().map(&work) {
        let known = best.entry(key(work)).or_insert(rank(work));
        *known = rank(work).min(*known);
    }
    items.retain(|it| key(work(it)).is_none() || best[&key(work(it))] == rank(work(it)));
}

impl Builder<'_> {
    pub(super) fn add_phases(&mut self) {
        let mut steps = take(&mut self.steps);
        keep_best(&mut steps, |step| &step.work);
        let about = "The steps that the kernel takes on each side of a sleep";
        let node = (self.draft).track(MACHINE, Category::Phase, "Kernel phases", about);
        for Step { name, mut work } in steps {
            let tone = work.tone();
            self.draft.span(node, work.at, (&name, tone), work.note);
        }
    }

    pub(super) fn add_devices(&mut self) {
        let mut calls = take(&mut self.calls);
        keep_best(&mut calls, |call| &call.work);
        let nodes = self.device_tracks(&calls);
        for (call, node) in calls.into_iter().zip(nodes) {
            let (callback, mut work) = (call.callback, call.work);
            let name = match &callback.driver {
                Some(driver) => format!("{driver} {}", callback.device),
                None => callback.device.clone(),
            };
            let has_returned = work.note.lasted != Lasted::Unknown;
            let fields = [
                Some(("device", callback.device.as_str().into())),
                callback.driver.map(|it| ("driver", it.as_str().into())),
                callback.phase.map(|it| ("phase", it.name().into())),
                has_returned.then(|| ("error", i64::from(callback.error).into())),
            ];
            work.note.fields.splice(..0, fields.into_iter().flatten());
            let tone = if callback.error < 0 {
                Tone::Error
            } else {
                work.tone()
            };
            self.draft.span(node, work.at, (&name, tone), work.note);
        }
    }

    /// The track of each call. Tracks are made slowest first, which orders each set of siblings.
    fn device_tracks(&mut self, calls: &[Call]) -> Vec<Node> {
        let (mut parents, mut drivers) = (HashMap::new(), HashMap::new());
        for Call {
            callback, parent, ..
        } in calls
        {
            let device = callback.device.as_str();
            let parent = parent.as_deref().filter(|&it| it != "none" && it != device);
            parents.extend(parent.map(|parent| (device, parent)));
            drivers.extend(callback.driver.as_deref().map(|driver| (device, driver)));
        }
        let mut slowest: Vec<_> = calls.iter().collect();
        let is_fine =
            |call: &Call| call.callback.error >= 0 && call.work.note.lasted != Lasted::Unknown;
        let is_quick = |call: &Call| is_fine(call) && call.work.ns < QUICK_NS;
        slowest.sort_by_key(|call| (is_fine(call), Reverse(call.work.ns)));

        let about = "Each device's callbacks, under its parent; failed and slow ones first";
        let group = (self.draft).track(MACHINE, Category::Device, "Devices", about);
        let mut nodes: HashMap<&str, Node> = HashMap::new();
        for call in slowest {
            let device = Some(call.callback.device.as_str());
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
                node = self
                    .draft
                    .track(group, Category::Device, "quick devices", about);
            }
            for device in new.into_iter().rev() {
                let name = match drivers.get(device) {
                    Some(driver) => format!("{device} ({driver})"),
                    None => device.to_owned(),
                };
                let about = format!("The power-management callbacks of {device}");
                node = self.draft.track(node, Category::Device, &name, &about);
                nodes.insert(device, node);
            }
        }
        let node = |call: &Call| nodes[call.callback.device.as_str()];
        calls.iter().map(node).collect()
    }
}
