// SPDX-License-Identifier: MIT OR Apache-2.0

//! Tells one machine's files from many machines' reports.

use std::{collections::HashSet, path::PathBuf};

use stb::{cycles::JoinedBy, paste::Layer, Capture, Kind, Part, Report};

use super::{
    refusal,
    tree::{Content, Node},
    Loader,
};

/// The parts that must all tell of one and the same sleep.
struct Proof {
    parts: HashSet<String>,
    needs_trace: bool,
    /// The ways of joining them that prove too little.
    doubted: &'static [JoinedBy],
}

impl Proof {
    fn is_in(&self, report: &Report) -> bool {
        report.cycles.iter().any(|cycle| {
            let is_sure = |by: Option<_>| by.is_none_or(|it| !self.doubted.contains(&it));
            let sources = cycle.sources.iter().filter(|it| is_sure(it.joined_by));
            let named = HashSet::<_>::from_iter(sources.map(|it| &*it.part));
            let has_trace = cycle.first_index.is_some();
            self.parts.iter().all(|part| named.contains(&**part))
                && (has_trace || !self.needs_trace)
                && named.len() + usize::from(has_trace) > 1
        })
    }
}

impl Loader<'_> {
    /// As [`Self::gather`], for the `nodes` of a command's `inputs`. Whoever names a few files
    /// means one machine, unless they are several traces, or bare logs that say otherwise.
    pub(super) fn gather_inputs(self, nodes: &[Node], inputs: &[PathBuf]) -> Option<Capture> {
        const FEW: usize = 16;
        if !(2..=FEW).contains(&inputs.len()) || inputs.iter().any(|it| it.is_dir()) {
            return self.gather(nodes, true);
        }
        let all = self.gather(nodes, false)?;
        if count_traces(&all) > 1 {
            return None;
        }
        let is_log = |part: &Part| part.kind == Kind::KernelLog && !part.is_pstore();
        let is_file = |node: &Node| matches!(node.content, Content::File { .. });
        if all.logs().len() < 2 || !all.parts.iter().all(is_log) || !nodes.iter().all(is_file) {
            return Some(all);
        }
        let trial = self.redacting(None).analyse(all, &[]);
        let differ = trial.is_ok_and(|it| it.has_logs_of_other_versions());
        (!differ).then(|| self.gather(nodes, false))?
    }

    /// One capture of `nodes`, unless they are more than one machine gives. It reads no further
    /// than it takes to see that. Unless it `doubts`, only a second bundle or a digest shows it.
    pub(super) fn gather(self, nodes: &[Node], doubts: bool) -> Option<Capture> {
        let leaves = || nodes.iter().flat_map(Node::leaves);
        let is_record = |it: &Node| it.store().is_some();
        if leaves().filter(|it| it.is_bundle()).nth(1).is_some() || leaves().any(is_record) {
            return None;
        }
        let mut gathering = Gathering::default();
        gathering.add_all(self, nodes, doubts)?;
        let Gathering {
            all,
            taken,
            is_spread,
        } = gathering;
        if taken <= 1 || !doubts {
            return (taken > 0).then_some(all);
        }

        let is_bundled = |part: &Part| part.layers.contains(&Layer::Bundle);
        let logs = Vec::from_iter(all.logs().into_iter().map(|files| files[0]));
        let loose = Vec::from_iter(logs.iter().filter(|it| !is_bundled(it)));
        let names = |parts: &[&&Part]| HashSet::from_iter(parts.iter().map(|it| it.name.clone()));
        let proof = if is_spread {
            // Each folder of a lab is a machine, and may have a log much like the next one's.
            // Copies count once anyway, but one machine's `dmesg` and journal must be joined.
            let doubted: &[_] = match logs.len() {
                0 | 1 => &[JoinedBy::Order],
                2 => &[JoinedBy::Order, JoinedBy::Clock],
                _ => return None,
            };
            let texts = logs.iter().copied().chain(all.parts_of(Kind::Ftrace));
            Some(Proof {
                parts: texts.map(|it| it.name.clone()).collect(),
                needs_trace: count_traces(&all) > 0,
                doubted,
            })
        } else {
            let is_beside_bundle = all.is_from_bundle() && loose.iter().any(|it| !it.is_pstore());
            (is_beside_bundle || !may_be_one_machine(&all, true)).then(|| Proof {
                parts: names(&loose),
                needs_trace: false,
                doubted: &[],
            })
        };
        let Some(proof) = proof else {
            return Some(all);
        };
        let trial = self.redacting(None).analyse(all, &[]).ok()?;
        // A large log is read as it comes, and so must be opened again.
        let differ = is_spread && trial.has_logs_of_other_versions();
        (proof.is_in(&trial) && !differ).then(|| self.gather(nodes, false))?
    }
}

#[derive(Default)]
struct Gathering {
    all: Capture,
    /// How many files have given parts.
    taken: usize,
    /// Whether two folders side by side each tell of sleeps.
    is_spread: bool,
}

impl Gathering {
    /// `None` as soon as they cannot be one machine's.
    fn add_all(&mut self, loader: Loader, nodes: &[Node], doubts: bool) -> Option<()> {
        let mut folders = 0;
        for node in nodes {
            let before = self.all.parts.len();
            if let Content::Folder(inner) = &node.content {
                self.add_all(loader, inner, doubts)?;
                folders += usize::from(self.all.parts[before..].iter().any(tells_of_sleeps));
            } else {
                self.add(loader, node, doubts)?;
            }
        }
        self.is_spread |= folders > 1;
        Some(())
    }

    fn add(&mut self, loader: Loader, leaf: &Node, doubts: bool) -> Option<()> {
        let mut found = match loader.leaf(leaf) {
            Ok(found) => found,
            Err(error) => {
                let error = refusal(error);
                self.all.refuse(&leaf.name, &error);
                return (!error.is_second_bundle()).then_some(());
            }
        };
        let members = std::mem::take(&mut found.members);
        self.taken += usize::from(!found.parts.is_empty());
        self.all.append(&leaf.name, found).ok()?;
        self.add_all(loader, &Node::of_members(members, "", 0), doubts)?;
        let is_many = doubts && self.taken > 1 && !may_be_one_machine(&self.all, false);
        (!is_many && self.all.parts_of(Kind::Digest).next().is_none()).then_some(())
    }
}

fn tells_of_sleeps(part: &Part) -> bool {
    let kinds = [Kind::KernelLog, Kind::Ftrace, Kind::Snapshot, Kind::Dump];
    kinds.contains(&part.kind) && !part.is_pstore()
}

fn count_traces(capture: &Capture) -> usize {
    let count = |kind| capture.parts_of(kind).count();
    count(Kind::Snapshot).max(count(Kind::Dump))
}

/// One machine gives a log, an ftrace and a trace. With a trace, `dmesg` and the journal too; with
/// a dead boot, its journal and pstore. Until the capture `is_whole`, those may still come.
fn may_be_one_machine(capture: &Capture, is_whole: bool) -> bool {
    let count = |kind| capture.parts_of(kind).count();
    let logs = capture.logs();
    let logs = logs.iter().filter(|files| !files[0].is_pstore()).count();
    let (traces, dead) = (count_traces(capture), count(Kind::PreviousBoot));
    let max_logs = if is_whole { 1 + traces + 3 * dead } else { 5 };
    let tables = capture.parts_of(Kind::AcpiTable).map(|it| &it.bytes);
    let dsdts = HashSet::<_>::from_iter(tables.filter(|it| it.starts_with(b"DSDT")));
    traces <= 1
        && dsdts.len() <= 1
        && dead <= 1
        && count(Kind::Identity) <= 1
        && count(Kind::Description) <= 1
        && logs <= max_logs
        && count(Kind::Ftrace) <= 1
        && count(Kind::PmcStats) <= 3
}
