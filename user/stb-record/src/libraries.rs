// SPDX-License-Identifier: MIT OR Apache-2.0

//! Finds a domain's libraries, and its functions in them.

use std::{
    collections::{BTreeMap, HashSet},
    env, fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use memmap2::Mmap;
use object::{Object, ObjectSegment, ObjectSymbol, SymbolKind};

use crate::{
    error::Why,
    files::{entries, name},
    Domain, Root, Settings,
};

const USUAL_FOLDERS: [&str; 6] = [
    "/usr/local/lib",
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
    "/lib/x86_64-linux-gnu",
    "/lib64",
];

pub(crate) struct Library {
    pub path: PathBuf,
    /// By offset in the file. A function may have several versions, and an offset several names.
    pub functions: BTreeMap<u64, String>,
}

/// Every copy of the domain's libraries that has some of its functions; at least one.
pub(crate) fn find(domain: &Domain, settings: &Settings) -> Result<Vec<Library>, Why> {
    let known = known_files(settings);
    let mut seen = HashSet::new();
    let mut paths = Vec::new();
    for wanted in &domain.libraries {
        if Path::new(wanted).is_absolute() {
            paths.push(settings.root.join(wanted));
        } else {
            let versions = known.iter().filter(|file| is_version(&name(file), wanted));
            paths.extend(versions.cloned());
        }
    }
    let files: Vec<_> = paths
        .iter()
        .filter_map(|path| path.canonicalize().ok())
        .filter(|path| {
            fs::metadata(path).is_ok_and(|f| f.is_file() && seen.insert((f.dev(), f.ino())))
        })
        .collect();
    let Some(first) = files.first() else {
        let names = Vec::from_iter(domain.libraries.iter().map(String::as_str)).join(", ");
        let why = format!("no library is found ({names}); --library-path names a folder");
        return Err(Why(why));
    };
    let read = |path: &PathBuf| {
        let functions = offsets(&map(path).ok()?, domain)?;
        let path = path.clone();
        (!functions.is_empty()).then_some(Library { path, functions })
    };
    let libraries: Vec<_> = files.iter().filter_map(read).collect();
    if libraries.is_empty() {
        let why = format!("{} has none of its functions", first.display());
        return Err(Why(why));
    }
    Ok(libraries)
}

/// A GPU library can have hundreds of megabytes, of which only the symbols are read.
fn map(library: &Path) -> io::Result<Mmap> {
    let file = fs::File::open(library)?;
    // SAFETY: The mapping is read-only, and is dropped once the symbols are read. It needs the file
    // to stay as it is for that long, as does every program that has the library loaded. Installers
    // therefore replace a library with a new file, which leaves the mapped one whole.
    unsafe { Mmap::map(&file) }
}

fn is_version(file: &str, library: &str) -> bool {
    let is_suffix = |rest: &str| rest.is_empty() || rest.starts_with('.');
    file.strip_prefix(library).is_some_and(is_suffix)
}

/// What the dynamic linker may load.
fn known_files(settings: &Settings) -> Vec<PathBuf> {
    let root = &settings.root;
    let variable = |name| env::var_os(name).filter(|_| root.is_real());
    let mut folders = settings.library_path.clone();
    let library_path = variable("LD_LIBRARY_PATH");
    folders.extend(library_path.iter().flat_map(env::split_paths));
    let mut rocm = entries(root.join("/opt"));
    rocm.retain(|folder| name(folder).starts_with("rocm"));
    rocm.extend(variable("ROCM_PATH").map(PathBuf::from));
    folders.extend(rocm.iter().map(|folder| folder.join("lib")));
    folders.extend(USUAL_FOLDERS.map(|folder| root.join(folder)));
    folders
        .iter()
        .flat_map(entries)
        .chain(cached(root))
        .collect()
}

/// The linker's cache holds whole paths as C strings, in each of its formats.
fn cached(root: &Root) -> Vec<PathBuf> {
    let cache = fs::read(root.join("/etc/ld.so.cache")).unwrap_or_default();
    let strings = cache
        .split(|&byte| byte == 0)
        .filter_map(|it| std::str::from_utf8(it).ok());
    let paths = strings.filter(|text| text.starts_with('/'));
    paths.map(|path| root.join(path)).collect()
}

fn offsets(elf: &[u8], domain: &Domain) -> Option<BTreeMap<u64, String>> {
    let file = object::File::parse(elf).ok()?;
    let symbols = file.dynamic_symbols().chain(file.symbols());
    // An indirect function is no definition: its address is that of its resolver.
    let defined = symbols.filter(|it| it.kind() == SymbolKind::Text && it.is_definition());
    let wanted = defined.filter_map(|symbol| {
        let name = symbol.name().ok()?;
        if !domain.functions.contains(name) && !domain.status_functions.contains(name) {
            return None;
        }
        let offset = file.segments().find_map(|segment| {
            let (start, len) = segment.file_range();
            let within = symbol.address().checked_sub(segment.address())?;
            start.checked_add(within).filter(|_| within < len)
        });
        Some((offset?, name.to_owned()))
    });
    Some(wanted.collect())
}
