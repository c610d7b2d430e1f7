// SPDX-License-Identifier: MIT OR Apache-2.0

//! One GPU in sysfs.

use std::{cell::LazyCell, path::PathBuf, time::Duration};

use stb::gpu::{
    fdinfo::{Client, Meter},
    metrics::{self, Table},
};

use super::{
    held::Folder,
    throttle::{Power, Throttle},
};
use crate::{
    files::{entries, name, text},
    time::monotonic_ns,
    Metric, Root,
};

const TABLE: &str = "gpu_metrics";
const BUSY: &str = "gpu_busy_percent";
const MEMORY: &str = "mem_info_vram_used";

pub(super) struct Card {
    /// Its PCI address.
    pub name: String,
    device: Folder,
    hwmon: Folder,
    meter: Meter,
    throttle: Throttle,
}

#[derive(Default)]
pub(super) struct Sample {
    /// For each metric, its value and where that came from.
    pub values: Vec<Option<(f64, &'static str)>>,
    /// `gpu_metrics`, if it had to be read.
    pub table: Option<Vec<u8>>,
    pub is_asleep: bool,
    /// Whether its sensors were left unread, so that it can fall asleep.
    pub is_spared: bool,
}

/// The engines in fdinfo that a metric is the load of. From VCN 4 on, `enc` decodes too.
fn engines(metric: Metric) -> &'static [&'static str] {
    match metric {
        Metric::Busy => &["gfx"],
        Metric::VcnActivity => &["dec", "enc", "enc_1"],
        Metric::JpegActivity => &["jpeg"],
        Metric::Temp | Metric::Power | Metric::MemUsage => &[],
    }
}

impl Card {
    /// Opens none of the driver's files.
    pub fn all(root: &Root) -> Vec<Self> {
        let cards = entries(root.join("/sys/class/drm")).into_iter();
        cards.filter_map(Self::at).collect()
    }

    /// `None` for a connector, and for a GPU that amdgpu does not drive.
    fn at(card: PathBuf) -> Option<Self> {
        name(&card).strip_prefix("card")?.parse::<u32>().ok()?;
        let device = card.join("device").canonicalize().ok()?;
        let mut files = [TABLE, BUSY, MEMORY].into_iter();
        files.find(|file| device.join(file).exists())?;
        let uevent = text(device.join("uevent")).unwrap_or_default();
        let mut lines = uevent.lines();
        let slot = lines.find_map(|line| line.strip_prefix("PCI_SLOT_NAME="));
        let folder = Some(name(&device)).filter(|name| name.contains(':'));
        let hwmon = device.join("hwmon");
        Some(Self {
            name: slot.map(String::from).or(folder).unwrap_or(name(&card)),
            hwmon: Folder::new(entries(&hwmon).pop().unwrap_or(hwmon)),
            meter: Meter::default(),
            throttle: Throttle::default(),
            device: Folder::new(device),
        })
    }

    /// Each value comes from the first of sysfs, `gpu_metrics` and fdinfo that gives it: the driver
    /// knows its firmware's units best.
    pub fn sample(&mut self, wanted: &[Metric], clients: &[Client]) -> Sample {
        let own = clients.iter().filter(|client| client.gpu == self.name);
        let loads = self.meter.measure(monotonic_ns(), own);
        let power = Power::read(&self.device);
        if power == Power::Asleep {
            self.throttle = Throttle::default();
            return Sample {
                values: vec![None; wanted.len()],
                is_asleep: true,
                ..Sample::default()
            };
        }
        let now = || Duration::from_nanos(monotonic_ns());
        let has_work = loads.values().any(|&load| load > 0.0);
        let may_read = self.throttle.may_read(power, has_work, now());

        let mut raw = None;
        let table = LazyCell::new(|| {
            raw = self.device.bytes(TABLE);
            metrics::parse(raw.as_deref()?).ok()
        });
        let value = |&metric: &Metric| {
            // The driver counts memory itself, without the GPU.
            let by_driver = (may_read || metric == Metric::MemUsage).then(|| self.in_sysfs(metric));
            let in_table = || {
                let field = field(metric).filter(|_| may_read)?;
                Some((field(table.as_ref()?)?, TABLE))
            };
            let in_fdinfo = || {
                let each = engines(metric)
                    .iter()
                    .filter_map(|&it| loads.get(it).copied());
                let load = each.reduce(|a, b| a + b)?.min(100.0);
                Some(((load * 100.0).round() / 100.0, "fdinfo"))
            };
            by_driver.flatten().or_else(in_table).or_else(in_fdinfo)
        };
        let values: Vec<_> = wanted.iter().map(value).collect();
        let is_load = |(metric, _): &(&Metric, _)| !engines(**metric).is_empty();
        let shown = wanted.iter().zip(&values).filter(is_load);
        let shown = shown.filter_map(|(_, value)| *value);
        // Only its load tells whether the next read would keep an idle GPU awake.
        let needs_busy = may_read && power != Power::Held && !wanted.contains(&Metric::Busy);
        let busy = needs_busy.then(|| value(&Metric::Busy)).flatten();
        let highest = shown.chain(busy).map(|it| it.0).fold(0.0, f64::max);
        if may_read {
            self.throttle.note_read(highest, now());
        }
        Sample {
            values,
            table: raw.filter(|bytes| !bytes.is_empty()),
            is_asleep: false,
            is_spared: !may_read,
        }
    }

    fn in_sysfs(&self, metric: Metric) -> Option<(f64, &'static str)> {
        let (folder, files, per_unit): (_, &[_], _) = match metric {
            Metric::Busy => (&self.device, &[BUSY], 1.0),
            Metric::Temp => (&self.hwmon, &["temp1_input"], 1e3),
            Metric::Power => (&self.hwmon, &["power1_average", "power1_input"], 1e6),
            Metric::MemUsage => (&self.device, &[MEMORY], 1.0),
            Metric::VcnActivity => (&self.device, &["vcn_busy_percent"], 1.0),
            Metric::JpegActivity => return None,
        };
        let read = |&file| Some((folder.number(file)? as f64 / per_unit, file));
        files.iter().find_map(read)
    }
}

fn field(metric: Metric) -> Option<fn(&Table) -> Option<f64>> {
    match metric {
        Metric::Busy => Some(|table| table.busy_percent),
        Metric::Temp => Some(|table| table.gpu_celsius),
        Metric::Power => Some(|table| table.socket_watts),
        Metric::VcnActivity => Some(|table| table.vcn_percent),
        Metric::MemUsage | Metric::JpegActivity => None,
    }
}
