// SPDX-License-Identifier: MIT OR Apache-2.0

//! One file for each facility that is recorded, and the thread that polls it.

mod clocks;
pub(crate) mod firmware;
pub(crate) mod ftrace;
pub(crate) mod gpu;
pub(crate) mod kmsg;
pub(crate) mod trace;
mod worker;

use std::sync::Arc;

pub(crate) use worker::Worker;

use crate::{registry::Entry, spool::Spool, Settings};

/// Starts what `settings` ask for, and tells `entry` where marks go.
///
/// Sources stop in the reverse order. So the clocks and the trace's anchors enclose the rest.
pub(crate) fn start(settings: &Settings, entry: &mut Entry, spool: &Arc<Spool>) -> Vec<Worker> {
    let root = &settings.root;
    let mut workers = Vec::new();
    let wants_log_clock = settings.ftrace && settings.log;
    let tracefs = entry.tracefs.as_deref().filter(|_| wants_log_clock);
    let log_clock = tracefs.and_then(|folder| ftrace::LogClock::create(folder, &entry.id).ok());
    let clocks = clocks::Sampler::new(log_clock);
    workers.extend(Worker::start("clocks", Ok(clocks), spool));

    if settings.stb {
        entry.stb_marker = trace::marker(root);
        let trace = trace::Trace::open(settings, spool);
        workers.extend(Worker::start(trace::NAME, trace, spool));
        if let Some(figures) = firmware::Figures::open(root) {
            workers.extend(Worker::start(firmware::NAME, Ok(figures), spool));
        }
    }
    if settings.log {
        let log = kmsg::Log::open(root, spool);
        workers.extend(Worker::start(kmsg::NAME, log, spool));
    }
    let ftrace = settings
        .ftrace
        .then(|| ftrace::Ftrace::open(settings, &entry.id, spool));
    match &ftrace {
        Some(Ok(ftrace)) => entry.trace_marker = Some(ftrace.marker()),
        _ => {
            let events = settings.events.iter().map(String::as_str);
            let domains = settings.domains.iter().map(|(name, _)| name.as_str());
            events
                .chain(domains)
                .for_each(|name| spool.skip(name, "it needs ftrace"));
        }
    }
    if let Some(ftrace) = ftrace {
        workers.extend(Worker::start(ftrace::NAME, ftrace, spool));
    }
    if !settings.metrics.is_empty() {
        let sampler = gpu::Sampler::open(settings, spool);
        workers.extend(Worker::start(gpu::NAME, sampler, spool));
    }
    workers
}
