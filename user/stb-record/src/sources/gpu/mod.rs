// SPDX-License-Identifier: MIT OR Apache-2.0

//! Samples the counters of each AMD GPU.

mod card;
mod clients;
mod held;
mod throttle;

use std::{
    thread,
    time::{Duration, Instant},
};

use stb::recording::journal::Note;

use super::worker::Source;
use crate::{error::Why, spool::Spool, time::boottime_ns, Metric, Root, Settings};
use card::{Card, Sample};
use clients::Clients;

pub(super) const NAME: &str = "gpu";

const NO_GPU: &str = "amdgpu drives no GPU here";

/// A raw table is kept this often, if one is read anyway.
const TABLE_NS: u64 = 1_000_000_000;

pub(super) struct Sampler {
    gpus: Vec<Gpu>,
    metrics: Vec<Metric>,
    /// Read even if no metric needs them: they show whether a GPU is busy, without waking it.
    clients: Clients,
    interval: Duration,
    due: Instant,
}

struct Gpu {
    card: Card,
    /// For each metric, whether it ever had a value.
    seen: Vec<bool>,
    was_ever_read: bool,
    spared: u64,
    table_due_ns: u64,
}

impl Sampler {
    pub fn open(settings: &Settings, spool: &Spool) -> Result<Self, Why> {
        let metrics = settings.metrics.clone();
        let mut gpus = Vec::new();
        for card in Card::all(&settings.root) {
            let named = |metric: &Metric| (metric.name().into(), metric.unit().into());
            spool.note(&Note::Gpu {
                gpu: card.name.clone(),
                metrics: metrics.iter().map(named).collect(),
            })?;
            gpus.push(Gpu {
                card,
                seen: vec![false; metrics.len()],
                was_ever_read: false,
                spared: 0,
                table_due_ns: 0,
            });
        }
        if gpus.is_empty() {
            return Err(NO_GPU.into());
        }
        Ok(Self {
            gpus,
            metrics,
            clients: Clients::find(&settings.root),
            interval: settings.interval,
            due: Instant::now(),
        })
    }
}

impl Source for Sampler {
    fn poll(&mut self, spool: &Spool) -> Result<Duration, Why> {
        let clients = self.clients.read();
        for gpu in &mut self.gpus {
            let boottime_ns = boottime_ns();
            let sample = gpu.card.sample(&self.metrics, &clients);
            let values: Vec<_> = sample.values.iter().map(|it| it.map(|it| it.0)).collect();
            for (seen, value) in gpu.seen.iter_mut().zip(&values) {
                *seen |= value.is_some();
            }
            gpu.was_ever_read |= !sample.is_asleep;
            gpu.spared += u64::from(sample.is_spared);
            spool.note(&Note::Sample {
                gpu: gpu.card.name.clone(),
                boottime_ns,
                values,
            })?;
            if let Some(table) = sample.table.filter(|_| boottime_ns >= gpu.table_due_ns) {
                gpu.table_due_ns = boottime_ns + TABLE_NS;
                spool.note(&Note::gpu_table(&gpu.card.name, boottime_ns, &table))?;
            }
        }
        // The pace holds however long a sample takes, but missed samples are not made up for.
        let now = Instant::now();
        self.due += self.interval;
        if self.due < now {
            self.due = now + self.interval;
        }
        Ok(self.due - now)
    }

    fn finish(&mut self, spool: &Spool) -> Result<(), Why> {
        for gpu in &self.gpus {
            let unseen = self.metrics.iter().zip(&gpu.seen).filter(|it| !it.1);
            let absent: Vec<_> = unseen.map(|(metric, _)| metric.name()).collect();
            let source = format!("{NAME} {}", gpu.card.name);
            if !gpu.was_ever_read {
                spool.skip(&source, "it was asleep throughout, and was not woken");
            } else if !absent.is_empty() {
                spool.skip(&source, Why(format!("absent: {}", absent.join(", "))));
            }
            if let spared @ 1.. = gpu.spared {
                let why =
                    format!("it seemed idle in {spared} of the samples, and was left to sleep");
                spool.skip(&source, Why(why));
            }
        }
        Ok(())
    }
}

/// Where each metric of each GPU comes from.
pub(crate) fn offers(root: &Root) -> Vec<(Metric, Result<String, Why>)> {
    let mut cards = Card::all(root);
    if cards.is_empty() {
        return Metric::ALL
            .map(|metric| (metric, Err(NO_GPU.into())))
            .into();
    }
    let clients = Clients::find(root).read();
    let mut offers = Vec::new();
    for card in &mut cards {
        // A load is the difference of two readings.
        let first = card.sample(&Metric::ALL, &clients);
        thread::sleep(Duration::from_millis(1));
        let Sample { values, .. } = card.sample(&Metric::ALL, &clients);
        let name = &card.name;
        for (at, metric) in Metric::ALL.into_iter().enumerate() {
            let state = match first.values[at].or(values[at]) {
                Some((_, origin)) => Ok(format!("{name}: {origin}, in {}", metric.unit())),
                None if first.is_asleep => Err(format!("{name} is asleep, and is not woken")),
                None if metric == Metric::JpegActivity => {
                    Err(format!("{name}: no process has used this engine yet"))
                }
                None => Err(format!("{name} does not give it")),
            };
            offers.push((metric, state.map_err(Why)));
        }
    }
    offers
}
