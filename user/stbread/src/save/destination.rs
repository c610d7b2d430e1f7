// SPDX-License-Identifier: MIT OR Apache-2.0

//! Where a command's result goes. It replaces no file but an earlier result of the same kind.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read, Write},
    os::unix::fs::FileTypeExt,
    path::{Path, PathBuf},
};

use anyhow::{bail, ensure, Context, Result};
use stb::{bundle::ENDING, Product};

use crate::{
    render::terminal,
    save::atomic::{cannot_write, Unnamed},
};

/// The `--force` flag.
#[derive(clap::Args, Clone, Copy)]
pub struct Replacing {
    /// Replace the output file whatever it holds [default: only an earlier output of its kind]
    #[arg(long)]
    force: bool,
}

pub struct Destination {
    place: Place,
    product: Product,
    force: bool,
}

enum Place {
    Stdout,
    File(PathBuf),
    /// The first free one of `STEM-1.stb.tar.zst` and so on.
    Numbered(String),
}

/// A file that has been written.
pub struct Written {
    pub path: PathBuf,
    pub file: File,
}

impl Replacing {
    /// `path`, or standard output for `-`. Fails early if the file could not be written.
    pub fn file(self, product: Product, path: &Path, inputs: &[PathBuf]) -> Result<Destination> {
        let place = match path.to_str() {
            Some("-") => Place::Stdout,
            _ => Place::File(path.to_owned()),
        };
        let destination = Destination {
            place,
            product,
            force: self.force,
        };
        if destination.is_stdout() {
            let is_binary = matches!(
                product,
                Product::Bundle | Product::PerfettoTrace | Product::Digest
            );
            ensure!(
                !(is_binary && terminal::stdout_is_terminal()),
                "{product} is binary: send it to a file or a pipe"
            );
        } else if !is_stream(path) {
            let checked = destination.check(path, inputs);
            checked.with_context(|| cannot_write(path))?;
        }
        Ok(destination)
    }

    /// As [`Self::file`]. Without `path`, it is a new file here that is named after `stem`.
    pub fn bundle(
        self,
        path: Option<&Path>,
        stem: &str,
        inputs: &[PathBuf],
    ) -> Result<Destination> {
        if let Some(path) = path {
            return self.file(Product::Bundle, path, inputs);
        }
        let path = unused_name(stem);
        Unnamed::beside(&path, 0o600).with_context(|| cannot_write(&path))?;
        Ok(Destination {
            place: Place::Numbered(stem.to_owned()),
            product: Product::Bundle,
            force: false,
        })
    }
}

impl Destination {
    /// A bundle at a path that the caller has made free.
    pub fn new_bundle(path: &Path) -> Self {
        Self {
            place: Place::File(path.to_owned()),
            product: Product::Bundle,
            force: false,
        }
    }

    pub fn is_stdout(&self) -> bool {
        matches!(self.place, Place::Stdout)
    }

    /// Lets `fill` write the content, given the file's name. It is called again if another
    /// program has taken a numbered name meanwhile. A file gets `mode`, less the umask.
    pub fn write(
        &self,
        mode: u32,
        mut fill: impl FnMut(&mut dyn Write, &Path) -> io::Result<()>,
    ) -> Result<Option<Written>> {
        loop {
            let path = match &self.place {
                Place::Stdout => {
                    terminal::print(|out| fill(out, Path::new("stbread")))?;
                    return Ok(None);
                }
                Place::File(path) => path.clone(),
                Place::Numbered(stem) => unused_name(stem),
            };
            let file = self.write_file(&path, mode, |out| fill(out, &path));
            if let Some(file) = file.with_context(|| cannot_write(&path))? {
                return Ok(Some(Written { path, file }));
            }
        }
    }

    /// `None` if a numbered name is no longer free.
    fn write_file(
        &self,
        path: &Path,
        mode: u32,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Option<File>> {
        if is_stream(path) {
            let mut out = io::BufWriter::new(File::create(path)?);
            fill(&mut out)?;
            return Ok(Some(out.into_inner()?));
        }
        let mut unnamed = Unnamed::beside(path, mode)?;
        unnamed.fill(fill)?;
        match (unnamed.create(), &self.place) {
            (Err(error), Place::Numbered(_)) if error.kind() == ErrorKind::AlreadyExists => {
                Ok(None)
            }
            // It may have come, or changed, since the first check.
            (Err(error), _) if error.kind() == ErrorKind::AlreadyExists => {
                self.check_replaceable(path)?;
                Ok(Some(unnamed.replace()?))
            }
            (created, _) => Ok(Some(created?)),
        }
    }

    fn check(&self, path: &Path, inputs: &[PathBuf]) -> Result<()> {
        Unnamed::beside(path, 0o600)?;
        if let Ok(target) = path.canonicalize() {
            let mut inputs = inputs.iter().filter_map(|input| input.canonicalize().ok());
            ensure!(!inputs.any(|it| target.starts_with(it)), "it is an input");
        }
        if fs::symlink_metadata(path).is_ok() {
            self.check_replaceable(path)?;
        }
        Ok(())
    }

    fn check_replaceable(&self, path: &Path) -> Result<()> {
        ensure!(!path.exists() || path.is_file(), "it is not a file");
        let mut head = Vec::new();
        let read = File::open(path).and_then(|it| it.take(Product::HEAD).read_to_end(&mut head));
        // An empty file, such as mktemp makes, has nothing to lose.
        if self.force || matches!(read, Ok(0)) || Product::of(&head) == Some(self.product) {
            return Ok(());
        }
        let product = self.product;
        bail!("it exists, and is not {product} that stbread wrote; --force replaces it")
    }
}

/// A pipe or a terminal, such as `/dev/stdout`, which a rename would destroy.
fn is_stream(path: &Path) -> bool {
    let kind = fs::metadata(path).map(|file| file.file_type());
    kind.is_ok_and(|kind| kind.is_fifo() || kind.is_char_device() || kind.is_socket())
}

fn unused_name(stem: &str) -> PathBuf {
    let mut names = (1u32..).map(|number| PathBuf::from(format!("{stem}-{number}{ENDING}")));
    let is_free = |path: &PathBuf| fs::symlink_metadata(path).is_err();
    names.find(is_free).unwrap_or_default()
}
