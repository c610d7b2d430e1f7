// SPDX-License-Identifier: MIT OR Apache-2.0

//! Adds a store's good cycles to a capture, as the baseline that its own are compared with.

use std::{
    collections::HashMap,
    path::Path,
    sync::{Mutex, PoisonError},
};

use stb::{
    baseline::{self, GoodCycle},
    bundle::ENDING,
    history::{changes, Observation, Record},
    identity::Identity,
    Capture, Id, Kind, Knowledge, Options,
};

use super::{Location, Store, RECORDS};
use crate::machine;

/// Each costs a bundle's reading, and more would teach little.
const MAX_CYCLES: usize = 32;

/// For a capture of this machine. Without a store, or the right to read it, nothing is added.
pub fn add_here(capture: &mut Capture) {
    if let Ok(Some(store)) = Store::open(&Location::usual()) {
        add(capture, &store, &machine::identity::read());
    }
}

/// A store whose bundles are being read.
pub struct StoreReader {
    pub store: Store,
    /// See [`stb::Report::machine`].
    pub machine: Id,
    /// The good cycles under each firmware. To find them again for each bundle would be quadratic.
    good: Mutex<HashMap<[Option<String>; 3], Vec<u8>>>,
}

impl StoreReader {
    pub fn new(store: Store) -> Self {
        // No two stores begin with the same record.
        let ids = store.ids().unwrap_or_default();
        let first = ids.first().and_then(|&id| store.record(id).ok());
        Self {
            machine: Id::of(first.map(|it| it.to_bytes())),
            store,
            good: Mutex::default(),
        }
    }

    /// The store that the bundle at `path` lies in, and the id of its record.
    pub fn around(path: &Path) -> Option<(Self, u64)> {
        let path = path.canonicalize().ok()?;
        let name = path.file_name()?.to_str()?;
        let id = name.strip_suffix(ENDING)?.parse().ok()?;
        let records = path.parent().filter(|folder| folder.ends_with(RECORDS))?;
        Some((Self::new(Store::open(records.parent()?).ok()??), id))
    }

    /// Adds what the store knows of a record, and its bundle may lack.
    pub fn add_for_id(&self, capture: &mut Capture, id: u64) {
        let Ok(record) = self.store.record(id) else {
            return;
        };
        add_observation(capture, &record);
        let identity = &record.identity;
        add_with(capture, || {
            let firmware = [&identity.bios, &identity.bios_date, &identity.smu].map(Clone::clone);
            let mut good = self.good.lock().unwrap_or_else(PoisonError::into_inner);
            let find = || good_cycles(&self.store, identity);
            good.entry(firmware).or_insert_with(find).clone()
        });
    }
}

/// Adds the observation that `record` implies, unless the capture has its own.
pub(super) fn add_observation(capture: &mut Capture, record: &Record) {
    let is_observed = capture.parts_of(Kind::Observation).next().is_some();
    if let Some(sleep) = record.sleep().filter(|_| !is_observed) {
        let observation = sleep.observation().to_bytes();
        capture.add_as(Observation::PART, Kind::Observation, observation);
    }
}

/// Adds the newest good cycles under the firmware of `identity`, unless the capture has its own.
pub fn add(capture: &mut Capture, store: &Store, identity: &Identity) {
    add_with(capture, || good_cycles(store, identity));
}

fn add_with(capture: &mut Capture, good_cycles: impl FnOnce() -> Vec<u8>) {
    let has = |kind| capture.parts_of(kind).next().is_some();
    let traces = [Kind::Snapshot, Kind::Dump, Kind::PreviousBoot, Kind::Mp2];
    let is_wanted = !has(Kind::Baseline) && traces.into_iter().any(has);
    if let Some(bytes) = is_wanted.then(good_cycles).filter(|it| !it.is_empty()) {
        capture.add_as(baseline::PART, Kind::Baseline, bytes);
    }
}

/// The content of the part; empty if there is no such cycle.
fn good_cycles(store: &Store, identity: &Identity) -> Vec<u8> {
    let is_firmware = |what| matches!(what, "bios" | "bios_date" | "smu");
    let ids = store.ids().unwrap_or_default().into_iter().rev();
    let good = ids.filter_map(|id| store.record(id).ok()).filter(|record| {
        // Other firmware may take another path.
        let changes = changes(&record.identity, identity);
        record.is_good() && !changes.iter().any(|change| is_firmware(change.what))
    });
    // Sleeps with no trace must not make this read every bundle.
    let cycles = good
        .take(4 * MAX_CYCLES)
        .filter_map(|record| good_cycle(store, record.id));
    let mut cycles: Vec<_> = cycles.take(MAX_CYCLES).collect();
    cycles.reverse();
    if cycles.is_empty() {
        return Vec::new();
    }
    baseline::to_bytes(&cycles)
}

fn good_cycle(store: &Store, id: u64) -> Option<GoodCycle> {
    let mut capture = store.capture(id).ok()?;
    capture
        .parts
        .retain(|part| matches!(part.kind, Kind::Snapshot | Kind::Dump));
    let knowledge = Knowledge::default();
    let evidence = stb::read(capture, &knowledge, &Options::default()).ok()?;
    stb::analyse(evidence, &knowledge).good_cycles().pop()
}
