// SPDX-License-Identifier: MIT OR Apache-2.0

//! Many reports as Parquet tables, or as a digest.

use std::{
    collections::{HashMap, HashSet},
    mem,
    process::ExitCode,
    sync::Mutex,
};

use anyhow::{ensure, Result};
use rayon::prelude::*;
use stb::{fleet::digest::Digest, redact::Redactor, tracks::Tracks, Id, Knowledge, Product};

use super::args::Args;
use crate::{
    args::privacy,
    dataset::Dataset,
    load::{with_good_traces, Grouping, Loader, Member, Need},
    model,
    render::{terminal, units::count},
    sql::{self, Places, Sheet},
};

/// A killed export loses at most one part.
const REPORTS_IN_PART: usize = 2048;
/// Reports are held until either limit is reached, and then written together.
const EVENTS_AT_ONCE: usize = 100_000;
const REPORTS_AT_ONCE: usize = 256;

pub fn say_what_is_redacted(redactor: Option<Mutex<Redactor>>) {
    let redactor = redactor.and_then(|it| it.into_inner().ok());
    terminal::note(privacy::summary(redactor.as_ref()));
}

pub fn write_digest(args: &Args) -> Result<ExitCode> {
    let (output, inputs) = (&args.output, &args.inputs);
    let destination = args.replacing.file(Product::Digest, output, inputs)?;
    let (knowledge, redactor) = args.model.load(&args.privacy)?;
    let loader = Loader::new(&args.model.reading, &knowledge, Need::Ids);
    let loader = loader.redacting(redactor.as_ref()).identifying();
    let reports = loader.reports(inputs, Grouping::AsItSeems, &with_good_traces)?;
    reports.ensure_read(false)?;
    let repeated_cycles = reports.repeated_cycles;
    let (members, refused) = reports.into_parts();
    let named = |it: Member| (it.name, it.report);
    let mut digest = Digest {
        is_redacted: redactor.is_some(),
        reports: members.map(named).collect(),
        unread: refused.unread,
        warnings: refused.warnings,
        repeated_cycles,
    };
    let cycles = digest.reports.iter().map(|(_, it)| it.cycles.len()).sum();
    let contents = contents(digest.reports.len(), cycles);
    let written = destination.write(args.mode(), |out, _| mem::take(&mut digest).write(out))?;
    if written.is_some() {
        terminal::note(format_args!("{}: {contents}", output.display()));
    }
    say_what_is_redacted(redactor);
    Ok(ExitCode::SUCCESS)
}

fn contents(reports: usize, cycles: usize) -> String {
    let reports = count(reports, "report", "reports");
    format!("{reports} with {}", count(cycles, "cycle", "cycles"))
}

/// The first pass finds what is new, and which report keeps each sleep. The second holds only a
/// few reports' events at a time.
pub fn write_tables(args: &Args) -> Result<ExitCode> {
    let is_stdout = args.output.as_os_str() == "-";
    ensure!(!is_stdout, "Parquet is written into a folder");
    let (knowledge, redactor) = args.model.load(&args.privacy)?;
    let loader = |need| Loader::new(&args.model.reading, &knowledge, need).identifying();
    let reports = loader(Need::Ids).reports(&args.inputs, Grouping::AsItSeems, &|it, _| {
        (it.without_evidence(), ())
    })?;
    reports.ensure_read(false)?;
    let mut dataset = Dataset::open(&args.output, args.mode(), redactor.is_some())?;
    let (mut new, mut uses, total) = (Vec::new(), HashMap::new(), reports.members().len());
    for mut member in reports.into_parts().0 {
        let Some(id) = member.report.id else { continue };
        // Two machines can print the same few lines, and then their reports have one id.
        let key = *uses
            .entry(id)
            .and_modify(|it: &mut Id| *it = Id::of([it.to_bytes()]))
            .or_insert(id);
        if dataset.reports.insert(key) {
            dataset.take_sleeps(&mut member.report);
            new.push((key, member));
        }
    }

    let loader = loader(Need::EveryLine).redacting(redactor.as_ref());
    let bar = terminal::progress(new.len(), "written");
    let (mut part, mut held, mut cycles) = (dataset.begin_part()?, Vec::new(), 0);
    for members in new.chunks(4 * rayon::current_num_threads()) {
        let open = |(key, first): &(Id, Member)| Ok((*key, reopen(loader, first, &knowledge)?));
        for (key, member) in members.par_iter().map(open).collect::<Result<Vec<_>>>()? {
            let name = loader.redacted_name(&member);
            cycles += member.report.cycles.len();
            held.push(Sheet {
                key: key.to_string(),
                ..Sheet::of(&name, member.report, member.kept, &knowledge)
            });
        }
        let events: usize = held.iter().map(|it| it.model.tracks.event_count()).sum();
        if events >= EVENTS_AT_ONCE || held.len() >= REPORTS_AT_ONCE {
            part.write(&mem::take(&mut held))?;
        }
        if part.len() >= REPORTS_IN_PART {
            dataset.add(mem::replace(&mut part, dataset.begin_part()?))?;
        }
        bar.inc(members.len() as u64);
    }
    part.write(&held)?;
    dataset.add(part)?;
    dataset.drop_superseded()?;
    drop(bar);

    let known = match total - new.len() {
        0 => String::new(),
        known => format!("; it had the other {known} already"),
    };
    let (folder, added) = (args.output.display(), contents(new.len(), cycles));
    terminal::note(format_args!("{folder}: added {added}{known}"));
    if !new.is_empty() {
        say_what_is_redacted(redactor);
    }
    Ok(ExitCode::SUCCESS)
}

/// The `first` reading's cycles, with all of the report's events.
fn reopen(
    loader: Loader,
    first: &Member,
    knowledge: &Knowledge,
) -> Result<Member<(Tracks, Places)>> {
    let mut member = loader.reopen(first, &|report, _| {
        let tracks = model::tracks_of(&report, knowledge);
        let places = sql::places(&tracks);
        (report, (tracks, places))
    })?;
    let (report, name) = (&mut member.report, &first.name);
    let is_same = report.id == first.report.id;
    ensure!(is_same, "{name}: it has changed meanwhile");
    // These ids were made before redaction, which differs from one machine to the next.
    let sleeps = HashMap::<_, _>::from_iter(first.report.cycles.iter().map(|it| (it.id, it.sleep)));
    let general = first
        .report
        .findings
        .iter()
        .filter(|it| it.cycles.is_empty());
    let general = HashSet::<_>::from_iter(general.map(|it| (&it.rule, it.severity)));
    report.keep_cycles(
        |it| sleeps.contains_key(&it.id),
        |it| general.contains(&(&it.rule, it.severity)),
    );
    for cycle in &mut report.cycles {
        cycle.sleep = sleeps[&cycle.id];
    }
    Ok(member)
}
