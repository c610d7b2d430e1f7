// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread query`: SQL over one report or many.

use std::{
    ffi::OsString,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
    time::Duration,
};

use anyhow::{anyhow, ensure, Context, Result};
use rusqlite::types::Value;
use stb::{tracks::Tracks, Report};

use crate::{
    args::common::{self, Format},
    load::{Grouping, Loader, Need},
    model,
    render::{palette, terminal},
    sql::{
        self,
        output::{Csv, Json, Text},
        Database, Depth, Limits, Sheet, Sink,
    },
};

#[derive(clap::Args)]
#[command(
    override_usage = "stbread query [OPTIONS] [INPUT]... <SQL>\n       stbread query --schema",
    after_help = "Examples:
  stbread query --schema
  stbread query dmesg.txt 'SELECT id, outcome, suspend_us, resume_us FROM cycles'
  stbread query lab/ 'SELECT bios, outcome, count(*) FROM cycles JOIN reports USING (report) GROUP BY 1, 2'
  stbread query run.stb.tar.zst --format csv 'SELECT time_us, name, value FROM samples'
  stbread query ftrace.txt \"SELECT name, duration_us FROM events
      WHERE category = 'device' ORDER BY duration_us DESC LIMIT 5\""
)]
pub struct Args {
    /// Bundles, traces, kernel logs, ftrace text, folders of them, or - for standard input
    /// [default: this machine]; and last, one SELECT over reports, cycles, findings, events, samples
    /// and tracks
    #[arg(value_name = "INPUT... SQL", required_unless_present = "schema")]
    words: Vec<OsString>,

    /// List the tables and their columns, and read nothing
    #[arg(long)]
    schema: bool,

    /// How to write the results
    #[arg(long, default_value = "text")]
    format: Format,

    /// The value of the next parameter, `?`: a number if it reads as one, else text; may be repeated
    #[arg(long = "param", value_name = "VALUE", allow_hyphen_values = true)]
    parameters: Vec<String>,

    /// How long the query may run, such as 90s [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = time)]
    timeout: Option<Duration>,

    /// How much memory the query may take, such as 2G [default: 512M]
    #[arg(long, value_name = "SIZE", value_parser = common::size)]
    max_memory: Option<usize>,

    #[command(flatten)]
    model: model::Args,
}

fn time(text: &str) -> Result<Duration, String> {
    let time = Duration::try_from_secs_f64(common::seconds(text)?).ok();
    time.filter(|time| !time.is_zero())
        .ok_or_else(|| "expected a time above 0".into())
}

fn parameter(text: &str) -> Value {
    match (text.parse(), text.parse::<f64>()) {
        (Ok(whole), _) => Value::Integer(whole),
        (_, Ok(real)) if real.is_finite() => Value::Real(real),
        _ => Value::Text(text.into()),
    }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let Some((sql, inputs)) = args.words.split_last().filter(|_| !args.schema) else {
        return print(args.format, |sink| Ok(sql::describe(sink)?));
    };
    let inputs: Vec<_> = inputs.iter().map(PathBuf::from).collect();
    let name = sql.to_string_lossy();
    let is_input = sql == "-" || Path::new(sql).exists();
    ensure!(
        !is_input,
        "{name} is an input; the SQL must follow it, in quotes"
    );
    let sql = sql.to_str().context("the SQL is not UTF-8")?;
    let parameters: Vec<_> = args.parameters.iter().map(|it| parameter(it)).collect();
    let limits = Limits {
        time: args.timeout.unwrap_or(Limits::DEFAULT.time),
        memory: args.max_memory.unwrap_or(Limits::DEFAULT.memory),
    };
    let depth = sql::depth(sql, limits).map_err(with_advice)?;
    let names = args.model.knowledge.codes.load()?;
    let knowledge = &Arc::new(args.model.knowledge.load(names, &args.model.reading)?);
    let need = match depth {
        Depth::Results => Need::Results,
        _ => Need::EveryLine,
    };
    let keep = |report: Report, _| {
        let tracks = (depth > Depth::Results).then(|| model::tracks_of(&report, knowledge));
        let places = tracks.as_ref().map(sql::places).unwrap_or_default();
        match tracks.filter(|_| depth == Depth::Events) {
            Some(tracks) => (report, (tracks, places)),
            None => (report.without_evidence(), (Tracks::default(), places)),
        }
    };
    let loader = Loader::new(&args.model.reading, knowledge, need).identifying();
    let reports = loader.reports(&inputs, Grouping::AsItSeems, &keep)?;
    reports.ensure_read(false)?;
    let members = reports.into_parts().0;
    let database =
        Database::new(members.map(|it| Sheet::of(&it.name, it.report, it.kept, knowledge)));
    print(args.format, |sink| {
        database.each(sql, &parameters, limits, sink)
    })
}

fn print(
    format: Format,
    fill: impl FnOnce(&mut dyn Sink) -> Result<(), sql::Error>,
) -> Result<ExitCode> {
    let mut failure = None;
    terminal::print(|out| {
        let out: &mut dyn Write = out;
        let filled = match format {
            Format::Text => fill(&mut Text::new(out, palette())),
            Format::Json => fill(&mut Json::new(out)),
            Format::Csv => fill(&mut Csv::new(out)),
        };
        match filled {
            Err(sql::Error::Output(error)) => return Err(error),
            other => failure = other.err(),
        }
        io::Result::Ok(())
    })?;
    failure.map_or(Ok(ExitCode::SUCCESS), |error| Err(with_advice(error)))
}

fn with_advice(error: sql::Error) -> anyhow::Error {
    match error {
        sql::Error::Time(_) => anyhow!("{error}; --timeout raises that"),
        sql::Error::Memory(_) => anyhow!("{error}; --max-memory raises that"),
        sql::Error::Unknown(_) => anyhow!("{error}\n--schema lists what there is"),
        _ => anyhow!(error.to_string()),
    }
}
