// SPDX-License-Identifier: MIT OR Apache-2.0

//! The schema: each column's name, type and meaning, and where its value comes from.

use std::{collections::BTreeMap, io};

use rusqlite::types::Value;
use serde::Serialize;
use stb::{
    cycles::Cycle,
    fleet,
    identity::Identity,
    names::Meaning,
    tracks::{Event, Position, Section},
    Finding, Measure,
};

use super::{
    data::{Column, Depth, Kind, Place, Role, Row, Table},
    sink::Sink,
};

pub static TABLES: [Table; 6] = [EVENTS, SAMPLES, TRACKS, CYCLES, FINDINGS, REPORTS];

/// Each table gets `report` as its last column.
macro_rules! columns {
    ($row:ident; $($name:ident $kind:ident $role:ident $about:literal $cell:expr,)*) => {
        &[$(Column {
            name: stringify!($name),
            kind: Kind::$kind,
            role: Role::$role,
            about: $about,
            cell: |$row| $cell,
        },)*
        Column {
            name: "report",
            kind: Kind::Text,
            role: Role::Plain,
            about: "Its report. Every id counts within one",
            cell: |row| text(&row.sheet.key),
        }]
    };
}

const EVENTS: Table = Table {
    name: "events",
    depth: Depth::Events,
    sizes: |sheet| sheet.tracks().iter().map(|it| it.label.len()).collect(),
    columns: columns! { row;
        id Integer Id "Counts instants and spans from 0, track by track" whole(row.id),
        track_id Integer OfGroup "Its track" whole(row.group),
        track Text OfGroup "That track's path" text(&row.sheet.paths[row.group]),
        category Text OfGroup "That track's category" text(row.track().category.key()),
        name Text Plain "A code's name, a log's message, a phase, a device or a function"
            text(&*row.event().label().name),
        tone Text Plain "plain, faint, landmark, good, warning or error"
            text(row.event().label().tone.key()),
        position Integer Position "Where it starts on the axis; never NULL, so order by this"
            whole(row.position()),
        end_position Integer Plain "Where a span ends" whole(row.event().end()?),
        lane Integer Plain "A span's row in its track; among nested ones, the depth"
            whole(*row.track().lane.get(row.row)?),
        axis Text Plain "What the axis measures there: time, ticks or order"
            text(row.section(row.position())?.unit.key()),
        clock Integer Plain "Times can be compared only where this is the same"
            whole(row.section(row.position())?.clock),
        time_us Real Plain "When it starts, on that clock; NULL if nothing shows it"
            micros(row.event().time_ns()?),
        duration_us Real Plain "How long a span took" micros(row.event().duration_ns()?),
        uncertainty_us Real Plain "How far its time may be off, or across a sleep its duration"
            micros(row.event().uncertainty_ns()?),
        cycle Integer Plain "The cycle that it belongs to" whole(row.event().cycle()?),
        part Text Plain "The input that tells of it" text(row.event().part()?),
        line Integer Plain "Its line there, from 1" whole(row.event().line()?),
        entry Integer Plain "Its index in the firmware's trace" whole(row.event().entry()?),
        code Text Code "An entry's postcode, as '0xc6000001'"
            text(format!("{:#010x}", row.code()?)),
        ticks Integer Plain "An entry's stamp, as stored"
            whole(*row.sheet.model.report.timeline.ticks.get(row.event().entry()?)?),
        source Text Plain "Who writes that code" text(row.meaning()?.source?),
        confidence Text Plain "How sure its meaning is" text(row.meaning()?.confidence?.key()),
        fields Text Plain "Whatever else is known, in JSON: fields ->> 'phase'" {
            let fields = row.event().fields();
            Some(fields.collect::<BTreeMap<_, _>>()).filter(|it| !it.is_empty()).and_then(json)
        },
    },
};

const SAMPLES: Table = Table {
    name: "samples",
    depth: Depth::Events,
    sizes: |sheet| sheet.tracks().iter().map(|it| it.value.len()).collect(),
    columns: columns! { row;
        id Integer Id "Counts samples from 0, track by track" whole(row.id),
        track_id Integer OfGroup "Its track" whole(row.group),
        track Text OfGroup "That track's path" text(&row.sheet.paths[row.group]),
        name Text OfGroup "The metric, such as busy" text(&row.track().name),
        position Integer Position "Where it lies on the axis" whole(row.position()),
        clock Integer Plain "As in events" whole(row.section(row.position())?.clock),
        time_us Real Plain "When it was taken"
            micros(row.sheet.model.tracks.axis.time_ns(row.position())?),
        value Real Plain "NULL where the metric was absent, which is not zero"
            row.track().value[row.row].map(Value::Real),
        unit Text OfGroup "What the value counts" text(row.track().unit.as_ref()?),
        cycle Integer Plain "The cycle that it was taken in"
            whole(row.sheet.model.tracks.cycle_at(row.position())?),
    },
};

const TRACKS: Table = Table {
    name: "tracks",
    depth: Depth::Events,
    sizes: |sheet| vec![1; sheet.tracks().len()],
    columns: columns! { row;
        id Integer Id "In the order of display; 0 is the machine" whole(row.id),
        parent_id Integer Plain "The track above it" whole(row.track().parent?),
        name Text Plain "What it is called" text(&row.track().name),
        path Text Plain "With its parents, as 'Firmware/linux'"
            text(&row.sheet.paths[row.group]),
        category Text Plain "What it is about, such as firmware, phase, device, log, call or gpu"
            text(row.track().category.key()),
        shape Text Plain "group, instants, spans or counter" text(row.track().shape.key()),
        unit Text Plain "A counter's unit" text(row.track().unit.as_ref()?),
        count Integer Plain "How many events or samples it holds"
            whole(row.track().start.len()),
        description Text Plain "What it shows" text(&row.track().description),
    },
};

const CYCLES: Table = Table {
    name: "cycles",
    depth: Depth::Results,
    sizes: |sheet| vec![sheet.model.report.cycles.len()],
    columns: columns! { row;
        id Integer Plain "The same as in every other command" whole(row.cycle().id),
        kind Text Plain "s2idle, suspend, s3, standby or hibernate" word(row.cycle().kind),
        outcome Text Plain "As diagnose gives it" word(row.cycle().outcome),
        complete Integer Plain "1 if both its ends are in the input, and it finished"
            whole(row.cycle().complete),
        position Integer Place "Where it starts on the axis" whole(row.place()?.start),
        end_position Integer Place "Where it ends" whole(row.place()?.end),
        clock Integer Place "As in events" whole(row.place()?.clock?),
        time_us Real Place "When it starts" micros(row.place()?.time_ns?),
        duration_us Real Place "From its start to its end" micros(row.place()?.duration_ns?),
        suspend_us Real Plain "The way down" row.duration(Measure::Suspend),
        asleep_us Real Plain "From going down to coming up" row.duration(Measure::Asleep),
        resume_us Real Plain "The way up" row.duration(Measure::Resume),
        firmware_entry_us Real Plain "The firmware's way down" row.duration(Measure::FirmwareEntry),
        hw_sleep_us Real Plain "The time in the deepest state" row.duration(Measure::HwSleep),
        firmware_resume_us Real Plain "The firmware's way up" row.duration(Measure::FirmwareResume),
        culprit Text Plain "What the evidence names as the cause"
            text(row.cycle().cause.culprit.as_ref()?),
        wake Text Plain "What woke it" text(row.cycle().wake.as_ref()?),
        summary Text Plain "What explains its outcome" text(row.cycle().cause.summary.as_ref()?),
        first_index Integer Plain "Its first entry" whole(row.cycle().first_index?),
        last_index Integer Plain "Its last entry" whole(row.cycle().last_index?),
        durations Text Plain "Each duration with its basis, in JSON: durations ->> '$.resume.basis'"
            json(&row.cycle().durations),
        signature Text Plain "What a failure has in common with others like it"
            text(fleet::signature(row.cycle())?),
        sleep Text Plain "An id that is the same in every report that holds this sleep"
            text(row.cycle().sleep?.to_string()),
        own_identity Text Plain "In JSON, the versions that it ran under, if not its report's"
            json(row.cycle().own_identity.as_ref()?),
    },
};

const FINDINGS: Table = Table {
    name: "findings",
    depth: Depth::Results,
    sizes: |sheet| vec![sheet.model.report.findings.len()],
    columns: columns! { row;
        rule Text Plain "The rule's id" text(&row.finding().rule),
        severity Text Plain "error, warning or info" word(row.finding().severity),
        subject Text Plain "The device, task or code that it is about" text(&row.finding().subject),
        driver Text Plain "The subject's driver" text(row.finding().driver.as_ref()?),
        message Text Plain "What was found" text(&row.finding().message),
        guess Integer Plain "1 if that is an inference" whole(row.finding().guess),
        count Integer Plain "How many lines or cycles show it" whole(row.finding().count),
        cycles Text Plain "The ids of its cycles, in JSON: json_each(findings.cycles)"
            json(&row.finding().cycles),
        explanation Text Plain "What it means" text(&row.finding().explanation),
        advice Text Plain "What to try" text(row.finding().advice.as_ref()?),
        known_bug Text Plain "The id of the bug that it is" text(&row.finding().known_bug.as_ref()?.id),
        effect_of Text Plain "The rule of the finding that is its cause"
            text(&row.finding().effect_of.as_ref()?.rule),
        evidence Text Plain "The lines and entries that it quotes, in JSON" json(&row.finding().evidence),
    },
};

const REPORTS: Table = Table {
    name: "reports",
    depth: Depth::Results,
    sizes: |_| vec![1],
    columns: columns! { row;
        report_name Text Plain "Its file or folder" text(&row.sheet.name),
        report_id Text Plain "An id that follows from its evidence; NULL for a log too large to hold"
            text(row.sheet.model.report.id?.to_string()),
        vendor Text Plain "The maker" text(row.identity()?.vendor.as_ref()?),
        product Text Plain "The model" text(row.identity()?.product.as_ref()?),
        board Text Plain "The mainboard's model" text(row.identity()?.board.as_ref()?),
        cpu Text Plain "The processor" text(row.identity()?.cpu.as_ref()?),
        soc Text Plain "The SoC's code name" text(row.identity()?.soc.as_ref()?),
        bios Text Plain "The BIOS's version" text(row.identity()?.bios.as_ref()?),
        bios_date Text Plain "Its date" text(row.identity()?.bios_date.as_ref()?),
        ec Text Plain "The embedded controller's version" text(row.identity()?.ec.as_ref()?),
        smu Text Plain "The SMU's version" text(row.identity()?.smu.as_ref()?),
        microcode Text Plain "The processor's microcode" text(row.identity()?.microcode.as_ref()?),
        os Text Plain "The distribution" text(row.identity()?.os.as_ref()?),
        kernel Text Plain "As uname -r prints it" text(row.identity()?.kernel.as_ref()?),
        kernel_build Text Plain "As uname -v prints it" text(row.identity()?.kernel_build.as_ref()?),
        command_line Text Plain "The kernel's command line" text(row.identity()?.command_line.as_ref()?),
        mem_sleep Text Plain "s2idle or deep" text(row.identity()?.mem_sleep.as_ref()?),
        boot_id Text Plain "The kernel's id for the boot" text(row.identity()?.boot_id.as_ref()?),
        driver_mode Text Plain "The mode of amd_stb" text(row.identity()?.driver_mode.as_ref()?),
        tags Text Plain "Its tags, in JSON: tags ->> 'unit'"
            Some(&row.identity()?.tags).filter(|it| !it.is_empty()).and_then(json),
        unread Integer Plain "How many of its parts could not be read"
            whole(row.sheet.model.report.unread.len()),
    },
};

impl<'a> Row<'a> {
    fn event(self) -> Event<'a> {
        Event::new(&self.sheet.model.tracks, self.track(), self.row)
    }

    fn section(self, position: Position) -> Option<&'a Section> {
        self.sheet.model.tracks.axis.section(position)
    }

    fn code(self) -> Option<u32> {
        Some(self.sheet.model.report.timeline.codes[self.event().entry()?])
    }

    fn meaning(self) -> Option<Meaning<'a>> {
        Some(self.sheet.model.sources().meaning(self.code()?))
    }

    fn cycle(self) -> &'a Cycle {
        &self.sheet.model.report.cycles[self.row]
    }

    fn place(self) -> Option<&'a Place> {
        self.sheet.places.get(&self.cycle().id)
    }

    fn finding(self) -> &'a Finding {
        &self.sheet.model.report.findings[self.row]
    }

    fn identity(self) -> Option<&'a Identity> {
        self.sheet.model.report.identity.as_ref()
    }

    fn duration(self, measure: Measure) -> Option<Value> {
        self.cycle().durations.us(measure).map(Value::Real)
    }
}

fn whole(number: impl TryInto<i64>) -> Option<Value> {
    number.try_into().ok().map(Value::Integer)
}

fn micros(ns: impl Into<i128>) -> Option<Value> {
    Some(Value::Real(ns.into() as f64 / 1e3))
}

fn text(text: impl Into<String>) -> Option<Value> {
    Some(Value::Text(text.into()))
}

fn json(value: impl Serialize) -> Option<Value> {
    text(serde_json::to_string(&value).ok()?)
}

/// The name that a variant has in JSON.
fn word(value: impl Serialize) -> Option<Value> {
    text(serde_json::to_value(value).ok()?.as_str()?)
}

/// Gives `sink` a row for each column of each table.
pub fn describe(sink: &mut dyn Sink) -> io::Result<()> {
    let titles = ["table", "column", "type", "meaning"];
    sink.begin(titles.map(String::from).into())?;
    for table in &TABLES {
        for column in table.columns {
            let words = [table.name, column.name, column.kind.name(), column.about];
            sink.row(words.map(|text| Value::Text(text.into())).into())?;
        }
    }
    sink.end()
}

#[cfg(test)]
mod tests {
    #[test]
    fn reports_has_each_field_of_an_identity() {
        for (name, _) in stb::identity::Identity::FIELDS {
            assert!(
                super::REPORTS.columns.iter().any(|it| it.name == *name),
                "{name}"
            );
        }
    }
}
