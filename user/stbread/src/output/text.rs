// SPDX-License-Identifier: MIT OR Apache-2.0

//! Text for people: what was read, the entries, and last the answer.

use std::{
    io::{self, Write},
    panic, thread,
};

use stb::{abi::Mode, cycles::Outcome, names::Meaning, recording::Loss, text::batches, Timeline};

use super::{
    entries::{self, EntryColumns},
    excerpt,
    labels::Labels,
    recording,
    rows::{Gap, Row},
    summary, Listing,
};
use crate::{
    args::filter::extent,
    render::{hidden, plain, units, Palette},
};

/// With `short`, repeats are folded and a long trace is cut to what matters most.
pub fn write(
    out: &mut impl Write,
    listing: &Listing,
    palette: Palette,
    short: bool,
) -> io::Result<()> {
    write_preamble(out, listing.timeline)?;
    thread::scope(|scope| {
        // Thousands of cycles take a while too.
        let summary = thread::Builder::new().spawn_scoped(scope, || {
            let mut text = Vec::new();
            summary::write(&mut text, listing, short).map(|()| text)
        })?;
        if !listing.timeline.codes.is_empty() {
            writeln!(out)?;
            write_entries(out, listing, palette, short)?;
        }
        if let Some(recording) = &listing.timeline.recording {
            recording::write(out, recording, short)?;
        }
        out.write_all(
            &summary
                .join()
                .unwrap_or_else(|it| panic::resume_unwind(it))?,
        )
    })
}

fn write_preamble(out: &mut impl Write, timeline: &Timeline) -> io::Result<()> {
    let Some(origin) = &timeline.origin else {
        return writeln!(out, "The input holds no trace.");
    };
    let mode = timeline.header.and_then(|header| header.driver_mode());
    let facts = [
        Some(units::count(timeline.codes.len(), "entry", "entries")),
        origin.word_order.map(|order| order.to_string()),
        (origin.code_bits < 32)
            .then(|| format!("only the low {} bits of each code", origin.code_bits)),
        timeline.soc().map(|soc| soc.name().into()),
        mode.map(|mode| match mode {
            Mode::S2d => "Spill-to-DRAM".into(),
            Mode::Fifo => "FIFO".into(),
            Mode::Passive => "passive driver".into(),
        }),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    writeln!(out, "{}: {}", plain(&origin.part), facts.join(", "))?;
    if let Some(part) = timeline.part_of(0).filter(|&part| part != origin.part) {
        let (dead, part) = (timeline.dead_entries(), plain(part));
        writeln!(out, "The first {dead} are an earlier boot's, from {part}.")?;
    }
    if timeline.ticks.is_empty() {
        return Ok(());
    }
    let Some(rate) = timeline.clock.rate else {
        let hint = "The amd_stb driver measures it; --tick-hz sets it.";
        return writeln!(out, "Clock: rate unknown, so times are in ticks. {hint}");
    };
    let hz = rate.hz().middle();
    write!(out, "Clock: {}", units::hertz(hz))?;
    match timeline.clock.pins.len() {
        0 => writeln!(out, " as given; each gap is taken as less than one wrap.")?,
        pins if rate.measured => {
            let percent = rate.hz().error_of(hz) / hz * 100.0;
            writeln!(out, " ±{percent:.2}%, measured from {pins} anchors.")?;
        }
        _ => writeln!(out, " as given.")?,
    }
    if (0..timeline.codes.len()).any(|index| timeline.clock.time(index).known().is_none()) {
        let wrap = units::micros(rate.ns(1 << 32) / 1e3);
        writeln!(
            out,
            "~ is a lower bound: the clock wraps every {wrap} and may stop in sleep."
        )?;
    }
    Ok(())
}

fn write_entries(
    out: &mut impl Write,
    listing: &Listing,
    palette: Palette,
    short: bool,
) -> io::Result<()> {
    let timeline = listing.timeline;
    let columns = EntryColumns::fitting(timeline);
    let render = |label: &mut Vec<u8>, meaning: &Meaning| entries::label(label, meaning, palette);
    columns.write_heading(out, palette)?;
    if !short {
        let batches = &batches::of(listing.spans);
        return batches::write(out, batches.len(), || {
            let (mut labels, mut rules) =
                (Labels::new(listing, render), Rules::new(listing, palette));
            let mut next = 0;
            move |text: &mut Vec<u8>, batch: usize| {
                // Other threads write the rules up to their last row.
                let mut others = batches[next..batch].iter().cloned().flatten();
                if let Some(last) = others.rfind(|&it| labels.get(timeline.codes[it]).is_some()) {
                    rules.before(&mut io::sink(), last)?;
                }
                next = batch + 1;
                // To copy digits just after they are written would make the processor wait.
                const AHEAD: usize = 16;
                for start in batches[batch].clone().step_by(AHEAD) {
                    let rows = start..batches[batch].end.min(start + AHEAD);
                    let mut numbers = [entries::BLANK; AHEAD];
                    for (index, line) in rows.clone().zip(&mut numbers) {
                        columns.fill(line, Row::of(timeline, index), Gap::before(timeline, index));
                    }
                    for (index, line) in rows.zip(&numbers) {
                        if let Some(label) = labels.get(timeline.codes[index]) {
                            rules.before(text, index)?;
                            columns.push(text, line);
                            label.append_to(text);
                            rules.after(text, index)?;
                        }
                    }
                }
                Ok(())
            }
        });
    }

    let (mut labels, mut rules) = (Labels::new(listing, render), Rules::new(listing, palette));
    let (mut shown, faint) = (0, palette.faint);
    for run in excerpt::pick(listing, |code| labels.get(code).is_some()) {
        let (index, label) = (run.first, labels.get(timeline.codes[run.first]));
        rules.before(out, index)?;
        let mut numbers = Vec::new();
        columns.push_numbers(
            &mut numbers,
            Row::of(timeline, index),
            Gap::before(timeline, index),
        );
        out.write_all(&numbers)?;
        out.write_all(label.map_or(&[][..], |it| it.bytes().trim_ascii_end()))?;
        match run.count {
            1 => writeln!(out)?,
            count => writeln!(out, "  {faint}x{count}{faint:#}")?,
        }
        rules.after(out, index + run.count - 1)?;
        shown += run.count;
    }
    let wanted = listing
        .indices()
        .filter(|&index| labels.get(timeline.codes[index]).is_some());
    hidden(out, wanted.count() - shown, ["entry", "entries"])
}

/// The lines between rows that show where a cycle starts or stops short, and what was lost.
struct Rules<'a> {
    /// The cycles that end at or after the last row.
    cycles: &'a [stb::cycles::Cycle],
    /// The first and the last entry of the first of them; the first is `None` once it is announced.
    next: (Option<usize>, usize),
    /// The entries that do not follow on from the one before, last first, and why.
    breaks: Vec<(usize, &'static str)>,
    /// Those after the last row.
    losses: &'a [Loss],
    /// No line is due before this row.
    quiet_until: usize,
    palette: Palette,
}

impl<'a> Rules<'a> {
    fn new(listing: &Listing<'a>, palette: Palette) -> Self {
        let timeline = listing.timeline;
        let gaps = timeline.previous_boot.iter().flat_map(|boot| &boot.gaps);
        let reset = Some((timeline.dead_entries(), "a new boot")).filter(|&(index, _)| index > 0);
        let breaks = gaps.map(|&index| (index, "entries are lost here"));
        let mut rules = Self {
            breaks: breaks.chain(reset).rev().collect(),
            cycles: listing.cycles,
            next: (None, 0),
            quiet_until: 0,
            losses: listing
                .timeline
                .recording
                .as_ref()
                .map_or(&[], |it| &it.losses),
            palette,
        };
        rules.skip(0);
        rules
    }

    fn skip(&mut self, cycles: usize) {
        let later = &self.cycles[cycles..];
        let untraced = later.iter().take_while(|it| it.first_index.is_none());
        self.cycles = &later[untraced.count()..];
        let entries = self.cycles.first().map(extent);
        self.next = entries.map_or((None, usize::MAX), |e| (Some(*e.start()), *e.end()));
    }

    #[inline]
    fn before(&mut self, out: &mut impl Write, index: usize) -> io::Result<()> {
        if index < self.quiet_until {
            return Ok(());
        }
        self.write_due(out, index)
    }

    fn write_due(&mut self, out: &mut impl Write, index: usize) -> io::Result<()> {
        while let [loss, later @ ..] = self.losses {
            if loss.index > index {
                break;
            }
            let (style, at) = (self.palette.warning, loss.index);
            writeln!(out, "{style}-- before entry {at}, {loss} --{style:#}")?;
            self.losses = later;
        }
        while let Some(&(_, why)) = self.breaks.last().filter(|&&(at, _)| at <= index) {
            let style = self.palette.warning;
            writeln!(out, "{style}-- {why} --{style:#}")?;
            self.breaks.pop();
        }
        while self.next.1 < index {
            self.skip(1);
        }
        if self.next.0.take_if(|first| *first <= index).is_some() {
            let style = self.palette.heading;
            writeln!(out, "{style}-- cycle {} --{style:#}", self.cycles[0].id)?;
        }
        let due = [
            self.losses.first().map(|it| it.index),
            self.breaks.last().map(|it| it.0),
            self.next.0,
        ];
        self.quiet_until = due.into_iter().flatten().fold(self.next.1, usize::min);
        Ok(())
    }

    #[inline]
    fn after(&mut self, out: &mut impl Write, index: usize) -> io::Result<()> {
        if self.next.1 == index && self.cycles[0].outcome == Outcome::NeverResumed {
            let style = self.palette.bad;
            writeln!(
                out,
                "{style}-- cycle {} stops here --{style:#}",
                self.cycles[0].id
            )?;
        }
        Ok(())
    }
}
