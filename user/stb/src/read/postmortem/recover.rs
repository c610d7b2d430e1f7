// SPDX-License-Identifier: MIT OR Apache-2.0

//! Collects the previous boot's entries from DRAM, a panic's log, a stall's record or the MP2, and
//! adds them to a trace.

use std::fmt::Display;

use super::{
    boots::Boots,
    chain::begins_sleep,
    dram::{self, Recovered},
    previous::Run,
    stalled,
    tail::{self, Tail},
    Doubt, Image, Note, PreviousBoot, Source, Status, Tag,
};
use crate::{
    abi::{Moment, ENTRY_LEN},
    read::{log::Log, stall::Recorded, trace::steps::anchor_parts},
    Capture, Dump, Error, Kind, Layout, Origin, Part, Timeline, WordOrder,
};

/// Finds the dead boot, and puts its entries before those in `timeline`.
pub(crate) fn recover(
    timeline: &mut Timeline,
    capture: &Capture,
    logs: &[Log],
    stalls: &[Recorded],
    layout: Layout,
) -> Result<Option<PreviousBoot>, Error> {
    let warnings = &mut timeline.warnings;
    let has_tail = |log: &Log| tail::is_in(log.excerpt.text.as_bytes());
    let is_evidence = |kind| matches!(kind, Kind::PreviousBoot | Kind::BootNotes | Kind::Mp2);
    if !capture.parts.iter().any(|part| is_evidence(part.kind))
        && stalls.iter().all(|it| it.trace.is_none())
        && !logs.iter().any(has_tail)
    {
        return Ok(None);
    }
    let image = match image(capture, warnings) {
        // A damaged file must not cost the evidence beside it.
        Err(error) if timeline.origin.is_some() || capture.has_account_of_sleeps() => {
            warnings.push(error.to_string());
            None
        }
        image => image?,
    };
    let own = image.map(|(_, image)| image.header.boot_tag);
    let own = own.or(timeline.header.map(|header| header.boot_tag));
    let boots = boots(capture, logs, own.map(Tag), warnings);
    let mut boot = PreviousBoot {
        boot_id: boots.boot_id(),
        ..PreviousBoot::default()
    };

    let mut found = None;
    if let Some((part, image)) = image {
        let recovered = dram::recover(&image, &boots, layout.word_order);
        boot.status = recovered.status;
        boot.write_position = recovered.write_position;
        boot.overwritten = recovered.overwritten;
        boot.unverified = unproven_slots(&image, &recovered).count();
        (boot.part, boot.soc) = (Some(part.name.clone()), image.soc());
        found = recovered.run.map(|run| (Source::Dram, part, run));
    }
    let tag = found.as_ref().and_then(|(.., run)| run.tag);
    boot.panic = boots.panic(tag);
    if let Some((part, tail)) = last_tail(capture, logs, &boots, tag, warnings) {
        let found_order = found.as_ref().map(|(.., run)| run.order);
        let order = layout.word_order.or(found_order);
        match (&mut found, tail.run(order)) {
            (Some((.., run)), Some(end)) => run.extend(end),
            (_, Some(run)) => found = Some((Source::PanicTail, part, run)),
            (_, None) => {}
        }
        boot.panic_tail = Some(tail.state(&part.name));
        boot.soc = boot.soc.or(tail.soc());
    }
    let mut stall_link = None;
    let found = found.or_else(|| {
        let mut unended = stalls.iter().rev().filter(|it| !it.is_outlived);
        unended.find_map(|recorded| {
            let (run, soc) = stalled::run(recorded)?;
            run.tag.filter(|&tag| boots.may_be_previous(tag))?;
            let mut parts = capture.parts_of(Kind::StallRecord);
            let part = parts.find(|part| *part.name == *recorded.stall.part)?;
            (stall_link, boot.soc) = (stalled::link(recorded, &run), boot.soc.or(soc));
            Some((Source::StallRecord, part, run))
        })
    });
    let found = found.or_else(|| mp2(capture, layout, warnings));

    let holder = found.as_ref().map(|&(_, part, _)| part);
    if let Some(part) = holder.or(image.map(|(part, _)| part)) {
        if timeline.origin.is_none() || (timeline.codes.is_empty() && found.is_some()) {
            timeline.origin = Some(Origin {
                word_order: found.as_ref().map(|(.., run)| run.order),
                ..Origin::of(part)
            });
        }
    }
    if let Some((source, part, run)) = found {
        (boot.status, boot.source) = (Status::Proven, Some(source));
        boot.part = Some(part.name.clone());
        describe(&mut boot, &run, &boots);
        if source == Source::StallRecord {
            boot.links = Vec::from_iter(stall_link);
        }
        place(&mut boot, &run, timeline);
    }
    Ok(Some(boot))
}

/// The slots of a capture's `previous_boot` that are not proven, as a dump in the ring's order.
pub fn unverified(capture: &Capture, order: Option<WordOrder>) -> Result<Option<Vec<u8>>, Error> {
    let logs = Log::read_alone(capture)?;
    Ok(image(capture, &mut Vec::new())?.map(|(_, image)| {
        let own = Some(Tag(image.header.boot_tag));
        let boots = boots(capture, &logs, own, &mut Vec::new());
        let recovered = dram::recover(&image, &boots, order);
        Vec::from_iter(unproven_slots(&image, &recovered)).concat()
    }))
}

fn unproven_slots<'a>(
    image: &'a Image,
    recovered: &'a Recovered,
) -> impl Iterator<Item = &'a [u8]> {
    let slots = image.ring.chunks_exact(ENTRY_LEN).enumerate();
    slots
        .skip(recovered.overwritten)
        .filter(|(at, _)| !recovered.slots.contains(at))
        .filter(|(at, _)| image.entry(*at, WordOrder::CodeFirst).is_some())
        .map(|(_, slot)| slot)
}

fn about(part: &Part, text: impl Display) -> String {
    format!("{}: {text}", part.name)
}

fn image<'a>(
    capture: &'a Capture,
    warnings: &mut Vec<String>,
) -> Result<Option<(&'a Part, Image<'a>)>, Error> {
    let mut parts = capture.parts_of(Kind::PreviousBoot);
    let Some(part) = parts.next() else {
        return Ok(None);
    };
    warnings.extend(parts.map(|part| about(part, "left out: one dead boot is read at a time")));
    let image = Image::parse(&part.bytes).map_err(|error| error.in_part(&part.name))?;
    warnings.extend(image.is_cut().then(|| about(part, "the file is cut")));
    Ok(Some((part, image)))
}

fn boots<'a>(
    capture: &'a Capture,
    logs: &'a [Log],
    own: Option<Tag>,
    warnings: &mut Vec<String>,
) -> Boots<'a> {
    let mut notes = Vec::new();
    for part in capture.parts_of(Kind::BootNotes) {
        match Note::parse_lines(&part.bytes) {
            Ok(parsed) => notes.extend(parsed.into_iter().map(|note| (&*part.name, note))),
            Err(error) => warnings.push(about(part, error)),
        }
    }
    Boots::new(own, notes, logs)
}

/// The tail of the boot with `tag`, or else of the last that panicked.
fn last_tail<'a>(
    capture: &'a Capture,
    logs: &[Log],
    boots: &Boots,
    tag: Option<Tag>,
    warnings: &mut Vec<String>,
) -> Option<(&'a Part, Tail)> {
    let mut tails: Vec<(&Part, Tail)> = Vec::new();
    for part in capture.parts_of(Kind::KernelLog) {
        let Some(log) = logs.iter().find(|log| log.begins_with(part)) else {
            continue;
        };
        let text = log.excerpt.text.as_bytes();
        let found = tail::find(text);
        if found.is_empty() && tail::is_in(text) {
            let why = "no line of the panic's tail is intact, or a newer stbread is needed";
            warnings.push(about(part, why));
        }
        for tail in found {
            // pstore may spread one over several files.
            match tails.iter_mut().find(|(_, other)| other.is_same(&tail)) {
                Some((_, other)) => other.merge(tail),
                None => tails.push((part, tail)),
            }
        }
    }
    let is_wanted = |tail: &Tail| match tag {
        Some(tag) => tail.is_of(tag),
        None => tail.tag().is_none_or(|tag| boots.may_be_previous(tag)),
    };
    let wanted = tails.iter().rposition(|(_, tail)| is_wanted(tail));
    let wanted = wanted.map(|at| tails.remove(at));
    let why = "left out: the tail of another boot's panic";
    warnings.extend(tails.iter().map(|(part, _)| about(part, why)));
    wanted
}

fn mp2<'a>(
    capture: &'a Capture,
    layout: Layout,
    warnings: &mut Vec<String>,
) -> Option<(Source, &'a Part, Run)> {
    let part = capture.parts_of(Kind::Mp2).next()?;
    let dump = Dump::parse(&part.bytes, layout);
    let dump = dump.map_err(|e| warnings.push(about(part, e))).ok()?;
    warnings.extend(dump.warnings.iter().map(|text| about(part, text)));
    let run = Run {
        entries: dump.entries().collect(),
        gaps: Vec::new(),
        order: dump.word_order,
        tag: None,
        // Nothing public says when the MP2 saves the buffer.
        doubt: Some(Doubt::Unflushed),
        is_blurred: false,
    };
    (!run.entries.is_empty()).then_some((Source::Mp2, part, run))
}

impl Run {
    /// Adds what a panic's tail has after the last entry.
    fn extend(&mut self, end: Self) {
        let is_known = |entry| self.entries.contains(entry);
        let shared = end.entries.iter().rposition(is_known);
        if shared.is_some_and(|at| self.entries.last() != Some(&end.entries[at])) {
            return;
        }
        let (from, len) = (shared.map_or(0, |at| at + 1), self.entries.len());
        self.gaps.extend(shared.is_none().then_some(len));
        let gaps = end.gaps.iter().filter(|&&gap| gap >= from);
        self.gaps.extend(gaps.map(|gap| len + gap - from));
        self.entries.extend(&end.entries[from..]);
        (self.tag, self.doubt) = (end.tag.or(self.tag), end.doubt);
        self.is_blurred = end.is_blurred;
    }
}

fn describe(boot: &mut PreviousBoot, run: &Run, boots: &Boots) {
    let newest = &run.entries[run.gaps.last().copied().unwrap_or(0)..];
    let moments = newest.iter().filter_map(|entry| anchor_parts(entry.code));
    let moment = moments
        .map(|(moment, _)| moment)
        .rfind(|&it| it != Moment::Snapshot);
    boot.ends_in_sleep = moment.is_some_and(|moment| {
        begins_sleep(moment) || matches!(moment, Moment::Prepare | Moment::Check | Moment::Restore)
    });
    boot.doubt = match moment {
        _ if boot.ends_in_sleep && boots.went_on(run) => Some(Doubt::WentOn),
        Some(Moment::HibernateBegin) => Some(Doubt::Hibernated),
        _ => run.doubt,
    };
    boot.died_in_sleep = boot.ends_in_sleep && boot.doubt.is_none();
    boot.is_blurred = run.is_blurred;
    boot.boot_tag = run.tag;
    let identified_by = run.tag.and_then(|tag| boots.identifying_part(tag));
    boot.identified_by = identified_by.map(Into::into);
    boot.proven = run.entries.len();
    boot.last_code = run.entries.last().map(|entry| entry.code);
    boot.links = boots.links(run);
}

/// Puts the run before this boot's entries, unless they hold it already.
fn place(boot: &mut PreviousBoot, run: &Run, timeline: &mut Timeline) {
    let index_of = |at: usize| {
        let mut entries = timeline.codes.iter().zip(&timeline.ticks);
        let entry = run.entries[at];
        entries.position(|(&code, &ticks)| (code, ticks) == (entry.code, entry.ticks))
    };
    if let Some(last) = index_of(run.entries.len() - 1) {
        boot.is_in_this_trace = true;
        boot.entries = index_of(0).unwrap_or(0).min(last)..last + 1;
        boot.links.retain_mut(|link| {
            let index = index_of(link.index);
            index.inspect(|&index| link.index = index).is_some()
        });
        return;
    }
    if timeline.codes.len() != timeline.ticks.len() {
        let why = "the dead boot's entries are left out: the trace beside them has no stamps";
        timeline.warnings.push(why.into());
        boot.links.clear();
        return;
    }
    (boot.entries, boot.gaps) = (0..run.entries.len(), run.gaps.clone());
    let entries = || run.entries.iter();
    timeline.codes.splice(..0, entries().map(|it| it.code));
    timeline.ticks.splice(..0, entries().map(|it| it.ticks));
}
