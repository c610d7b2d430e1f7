// SPDX-License-Identifier: MIT OR Apache-2.0

//! Probes the entry and the return of each function of the chosen domains.
//!
//! All probes share two events and carry their function's number. The kernel waits for a grace
//! period as it removes each event, so an event for each function would take many seconds.

use std::{fs::File, os::fd::AsRawFd, path::Path};

use stb::recording::{
    journal::Note,
    traced::{CALL, RETURN},
    Function,
};

use super::tracefs::{Instance, PROBES};
use crate::{
    error::Why,
    libraries::{self, Library},
    spool::{Appender, Spool},
    Domain, Error, Settings,
};

pub(super) fn add(
    settings: &Settings,
    tracefs: &Path,
    instance: &Instance,
    id: &str,
    spool: &Spool,
) -> Result<(), Error> {
    let mut functions = Vec::new();
    for (name, domain) in &settings.domains {
        let mut add = || {
            let libraries = libraries::find(domain, settings)?;
            let file = Appender::open(&tracefs.join(PROBES))?;
            let mut probe = |library| probe(library, (name, domain), &file, id, &mut functions);
            Ok::<_, Why>(libraries.iter().try_for_each(&mut probe)?)
        };
        add().unwrap_or_else(|why| spool.skip(name, why));
    }
    if functions.is_empty() {
        return Ok(());
    }
    if let Err(error) = instance.set(&format!("events/{id}/enable"), "1") {
        spool.skip("API calls", error);
    }
    spool.note(&Note::Functions(functions))
}

fn probe(
    library: &Library,
    (domain_name, domain): (&str, &Domain),
    probes: &Appender,
    id: &str,
    functions: &mut Vec<Function>,
) -> Result<(), Error> {
    // The kernel splits the line at spaces and cuts it at a `#`, but follows a descriptor's link.
    let file = File::open(&library.path).map_err(Error::at(&library.path))?;
    let is_plain = |path: &&str| path.bytes().all(|it| it.is_ascii_graphic() && it != b'#');
    let linked = format!("/proc/self/fd/{}", file.as_raw_fd());
    let path = library.path.to_str().filter(is_plain).unwrap_or(&linked);

    for (offset, name) in &library.functions {
        let function = Function {
            domain: domain_name.to_owned(),
            name: name.clone(),
            has_status: domain.status_functions.contains(name),
        };
        let known = functions.iter().position(|known| *known == function);
        let number = known.unwrap_or(functions.len());
        functions.extend(known.is_none().then_some(function));
        let place = format!("{path}:{offset:#x} function=\\{number}:u32");
        probes.append(format!("p:{id}/{CALL} {place}\n").as_bytes())?;
        probes.append(format!("r:{id}/{RETURN} {place} value=$retval:s32\n").as_bytes())?;
    }
    Ok(())
}
