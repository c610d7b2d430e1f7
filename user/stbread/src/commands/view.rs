// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread view`: shows a capture in the browser, or writes it as one HTML file.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::{ensure, Context, Result};
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    iterator::Signals,
};
use stb::{redact::Redactor, Product};

use crate::{
    args::privacy::{self, Privacy},
    machine, model,
    render::{plain, terminal},
    save::destination::Replacing,
    store::Location,
    view::{
        attachment::Attachment,
        browser,
        inputs::{Found, Inputs},
        note_store::{NoteStore, Subject},
        notes::Note,
        opened::Opened,
        opener::Opener,
        restart::Restart,
        server::{Content, Server},
        sudo::{self, Invoker},
    },
};

#[derive(clap::Args)]
#[command(
    mut_arg("no_redact", |arg| arg.requires("html")),
    mut_arg("force", |arg| arg.requires("html")),
    after_help = "Examples:
  stbread view dmesg.txt                     # in the browser; ? lists the keys
  sudo stbread view                          # this machine
  sudo stbread view /var/lib/stbread         # its sleeps by date
  stbread view lab/                          # failure rates and signatures of many reports
  stbread view hang.stb.tar.zst --html hang.html   # one page, for a bug report
  stbread view --no-open --port 8080 trace   # behind ssh -L 8080:127.0.0.1:8080"
)]
pub struct Args {
    /// A bundle, log, trace, store or folder; - for standard input [default: this machine]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Write one self-contained page, without personal details, and serve nothing; - for standard output
    #[arg(long, value_name = "FILE", conflicts_with_all = ["port", "no_open"])]
    html: Option<PathBuf>,

    #[command(flatten)]
    replacing: Replacing,

    #[command(flatten)]
    privacy: Privacy,

    /// Keep annotations and bookmarks in this file [default: INPUT.notes.json]
    #[arg(long, value_name = "FILE")]
    notes: Option<PathBuf>,

    /// Listen on this port of 127.0.0.1 [default: the same as before for this input, if free]
    #[arg(long)]
    port: Option<u16>,

    /// Only print the address, and open no browser
    #[arg(long, alias = "no-browser")]
    no_open: bool,

    #[command(flatten)]
    model: model::Args,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let invoker = Invoker::find();
    match &args.html {
        Some(path) => write_page(args, path, invoker.as_ref())?,
        None => serve(args, invoker.as_ref())?,
    }
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn inputs(&self) -> Result<Inputs> {
        if let Some(notes) = &self.notes {
            let name = notes.display();
            ensure!(
                !self.inputs.contains(notes),
                "cannot keep notes in {name}: it is an input"
            );
            if self.html.is_some() {
                notes.metadata().with_context(|| name.to_string())?;
            }
        }
        let is_shared = self.html.is_some() && self.privacy.is_on();
        let model::Args { knowledge, reading } = &self.model;
        let names = knowledge.codes.load_for_sharing(is_shared)?;
        let knowledge = Arc::new(knowledge.load(names, reading)?);
        let redactor = is_shared.then(|| self.privacy.redactor(&knowledge.rules));
        Ok(Inputs {
            paths: self.inputs.clone(),
            reading: reading.clone(),
            redactor: redactor.flatten().map(Mutex::new),
            knowledge,
        })
    }

    fn read(&self, inputs: &Inputs) -> Result<Found> {
        let found = inputs.read()?;
        ensure!(
            self.notes.is_none() || matches!(found, Found::One(..)),
            "--notes is for one report, and here are many; each keeps its own notes"
        );
        Ok(found)
    }

    fn note_store(&self, checksum: u32, invoker: Option<&Invoker>) -> NoteStore {
        let subject = match (&self.notes, self.inputs.iter().find(|path| is_stored(path))) {
            (Some(file), _) => Subject::Chosen(file),
            (None, Some(input)) => Subject::Stored(input),
            (None, None) => Subject::Passing(checksum),
        };
        NoteStore::new(subject, sudo::state_folder(invoker))
    }
}

/// Whether `input` is an ordinary file or folder, beside which notes can be kept.
fn is_stored(input: &Path) -> bool {
    let folder = input.canonicalize().ok();
    let folder = folder.as_deref().and_then(Path::parent);
    input.as_os_str() != "-"
        && (input.is_file() || input.is_dir())
        && !folder.is_none_or(machine::is_kernel_file)
}

/// What to serve, and an id of the input. It gives up root before it returns.
fn content(args: &Args, invoker: Option<&Invoker>) -> Result<(Content, String)> {
    let give_up_root = || {
        invoker
            .map_or(Ok(()), Invoker::assume)
            .context("cannot give up root")
    };
    let inputs = args.inputs()?;
    match args.read(&inputs)? {
        Found::One(report, checksum) => {
            let note_store = args.note_store(checksum, invoker);
            let (model, id) = (inputs.model(*report), note_store.id.clone());
            give_up_root()?;
            note_store.read().warnings.iter().for_each(terminal::warn);
            let opened = Opened::new(inputs.title(), model, note_store);
            Ok((Content::One(opened.into()), id))
        }
        Found::Many(overview, pages) => {
            let (id, state) = (inputs.name(), sudo::state_folder(invoker));
            let opener = Opener::start(invoker.cloned(), move |key| {
                let (title, model) = inputs.open(&pages, key)?;
                let note_store = inputs.note_store(&pages, key, state.clone());
                Ok(Opened::new(title, model, note_store))
            })?;
            give_up_root()?;
            Ok((Content::Many(overview, opener), id))
        }
    }
}

fn serve(args: &Args, invoker: Option<&Invoker>) -> Result<()> {
    let store = Some(Location::of_hooks()).filter(|it| Path::new(it).is_dir());
    let (content, id) = content(args, invoker)?;
    let restart = sudo::state_folder(invoker).and_then(|it| Restart::new(&it, &id));
    let server = Server::bind(args.port, restart, content)?;
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    terminal::print(|out| writeln!(out, "{}", server.address()))?;
    terminal::note("serving at that address, to this machine only; Ctrl-C stops");
    if let Some(store) = store.filter(|_| args.inputs.is_empty()) {
        terminal::note(format_args!(
            "this is the present boot; sudo stbread view {} shows every recorded sleep",
            plain(&store)
        ));
    }
    let (port, ticket) = (server.port(), server.ticket());
    server.start();
    if !args.no_open {
        browser::open(&ticket, invoker).unwrap_or_else(|why| {
            terminal::note(format_args!(
                "no browser was opened: {why:#}\n\
                 from another machine, use ssh -L {port}:127.0.0.1:{port}"
            ));
        });
    }
    signals.forever().next();
    Ok(())
}

fn write_page(args: &Args, path: &Path, invoker: Option<&Invoker>) -> Result<()> {
    let read = [&args.inputs, args.notes.as_slice()].concat();
    let destination = args.replacing.file(Product::Page, path, &read)?;
    let inputs = args.inputs()?;
    let Attachment { html, omission } = match args.read(&inputs)? {
        Found::One(report, checksum) => {
            let mut listing = args.note_store(checksum, invoker).read();
            let model = inputs.model(*report);
            listing.warnings.iter().for_each(terminal::warn);
            for text in listing.notes.iter_mut().flat_map(Note::texts) {
                *text = inputs.redact(text, Redactor::text);
            }
            Attachment::of_one(&model, &inputs.title(), &listing.notes)?
        }
        Found::Many(overview, pages) => {
            Attachment::of_many(*overview, |key| inputs.open(&pages, key))?
        }
    };
    let redactor = inputs
        .redactor
        .map(|it| it.into_inner().unwrap_or_else(PoisonError::into_inner));
    let mode = privacy::mode(redactor.as_ref());
    if let Some(written) = destination.write(mode, |out, _| out.write_all(html.as_bytes()))? {
        invoker.inspect(|invoker| invoker.give(&written.file));
        terminal::print(|out| writeln!(out, "{}", plain(&path.to_string_lossy())))?;
    }
    omission.iter().for_each(terminal::note);
    terminal::note(privacy::summary(redactor.as_ref()));
    Ok(())
}
