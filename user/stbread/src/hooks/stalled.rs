// SPDX-License-Identifier: MIT OR Apache-2.0

//! Moves the stall recorder's record from its EFI variable into the store.

use anyhow::Result;
use stb::{
    history::{Limits, Observation, Record},
    stall::Stall,
    Capture, Kind, Knowledge,
};

use super::slept;
use crate::{
    machine::{efi::Variables, watch},
    store::{stalls::PART, writer::Writer, Store},
};

/// The variable is deleted last. Killed before that, this does the rest the next time.
///
/// Call it when no note is due: a hang that has no record in the history by then gets one, which
/// `tell` is shown. `open_store` is called only if there is something to keep.
pub fn move_record(
    open_store: impl FnOnce() -> Result<Store>,
    tell: impl FnOnce(&Record),
) -> Result<()> {
    let Some(variables) = Variables::find() else {
        return Ok(());
    };
    let Some(bytes) = variables.stall_record()? else {
        return Ok(());
    };
    let store = open_store()?;
    let mut writer = Writer::lock(&store, Limits::default())?;
    let stall = store.keep_stall(&bytes)?;

    let own = watch::read().recorder.map(|it| it.0.id);
    let is_new = |stall: &Stall| {
        let mut sleeps = writer.contents.records.iter().filter_map(Record::sleep);
        own != Some(stall.recorder) && sleeps.all(|it| it.stall != Some(stall.name()))
    };
    if let Some((record, evidence)) = stall.filter(is_new).and_then(|it| unnoted(&it, bytes)) {
        tell(&writer.add(record, evidence)?);
    }
    variables.delete_stall_record()
}

/// For a hang while the hooks were off.
fn unnoted(stall: &Stall, bytes: Vec<u8>) -> Option<(Record, Capture)> {
    let mut evidence = Capture::default();
    evidence.add_as(PART, Kind::StallRecord, bytes);
    let observed = stall.observation().to_bytes();
    evidence.add_as(Observation::PART, Kind::Observation, observed);
    let record = Record::of_sleep(&slept::report(&mut evidence, &Knowledge::default()))?;
    Some((record, evidence))
}
