// SPDX-License-Identifier: MIT OR Apache-2.0

//! A DRM file's `/proc/PID/fdinfo/FD`, as Linux's `drm-usage-stats.rst` defines it.

use std::collections::{BTreeMap, HashMap};

/// One open DRM file. Descriptors that share it, in one process or several, show the same `id`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Client {
    /// The GPU's PCI address.
    pub gpu: String,
    /// Unique on that GPU.
    pub id: u64,
    /// How long each engine has worked for it, in nanoseconds. amdgpu omits those that never have.
    pub busy_ns: BTreeMap<String, u64>,
    /// How many of an engine there are, where that is not one.
    pub capacity: BTreeMap<String, u64>,
}

/// `None` if the text is not that of a PCI GPU's client.
pub fn parse(text: &str) -> Option<Client> {
    let (mut client, mut id) = (Client::default(), None);
    // Most lines are about memory, and this runs for each client in each sample.
    let keys = ["drm-engine-", "drm-pdev", "drm-client-id"];
    let lines = text.lines().map(str::trim_ascii_start);
    let wanted = lines.filter(|line| keys.iter().any(|key| line.starts_with(key)));
    for (key, value) in wanted.filter_map(|line| line.split_once(':')) {
        let (key, value) = (key.trim(), value.trim());
        if let Some(engine) = key.strip_prefix("drm-engine-capacity-") {
            let count = value.parse().ok().filter(|&count| count > 0);
            client.capacity.extend(count.map(|it| (engine.into(), it)));
        } else if let Some(engine) = key.strip_prefix("drm-engine-") {
            let ns = value
                .strip_suffix("ns")
                .and_then(|ns| ns.trim_end().parse().ok());
            client.busy_ns.extend(ns.map(|ns| (engine.into(), ns)));
        } else if key == "drm-pdev" {
            client.gpu = value.into();
        } else if key == "drm-client-id" {
            id = value.parse().ok();
        }
    }
    client.id = id?;
    (!client.gpu.is_empty()).then_some(client)
}

/// Turns the counters of one GPU's clients into the load of its engines.
#[derive(Clone, Debug, Default)]
pub struct Meter {
    /// When the clients were last read.
    read_ns: u64,
    /// The highest counters of each. They may fall for a while.
    highest: HashMap<u64, BTreeMap<String, u64>>,
}

impl Meter {
    /// Each engine's load since the last call, in percent. A client counts once however often it
    /// is given, and from its second call on. An engine that no such client has used is left out.
    pub fn measure<'a>(
        &mut self,
        now_ns: u64,
        clients: impl IntoIterator<Item = &'a Client>,
    ) -> BTreeMap<String, f64> {
        let elapsed = now_ns.saturating_sub(std::mem::replace(&mut self.read_ns, now_ns));
        let mut earlier = std::mem::take(&mut self.highest);
        let mut loads = BTreeMap::<String, f64>::new();
        for client in clients {
            if self.highest.contains_key(&client.id) {
                continue;
            }
            let known = earlier.remove(&client.id);
            let counts = known.is_some() && elapsed > 0;
            let mut highest = known.unwrap_or_default();
            for (engine, &ns) in &client.busy_ns {
                let before = highest.entry(engine.clone()).or_default();
                let worked = ns.saturating_sub(*before);
                *before += worked;
                if counts {
                    let engines = client.capacity.get(engine).copied().unwrap_or(1);
                    let load = loads.entry(engine.clone()).or_default();
                    let share = 100.0 * worked as f64 / elapsed as f64 / engines as f64;
                    *load = (*load + share).min(100.0);
                }
            }
            self.highest.insert(client.id, highest);
        }
        loads
    }
}
