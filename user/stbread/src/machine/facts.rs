// SPDX-License-Identifier: MIT OR Apache-2.0

//! What can be seen of this machine without sending its firmware a message.

use std::{
    collections::BTreeMap,
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use serde::{Serialize, Serializer};
use stb::abi::SocId;
use stb_record::files::{self, entries, number, says};

use super::module::{self, Installation};

const HOST_BRIDGE: &str = "/sys/bus/pci/devices/0000:00:00.0";
const DEVICE: &str = "/sys/bus/platform/devices/amd_stb";
pub(super) const AMD_PMC: &str = "/sys/bus/platform/drivers/amd_pmc";
const INFO: &str = "amd_stb/info";
const AMD: u16 = 0x1022;

/// Everything that [`super::Status`] rests on.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Facts {
    /// `None` unless the host bridge is AMD's.
    #[serde(serialize_with = "described")]
    pub soc_id: Option<SocId>,
    /// Where debugfs is mounted.
    #[serde(serialize_with = "lossy_path")]
    pub debugfs: Option<PathBuf>,
    /// Whether this user may not read it.
    pub denied: bool,
    pub lockdown: bool,
    /// Whether the kernel loads only modules whose key it knows.
    pub needs_signature: bool,
    pub installation: Installation,
    pub module_loaded: bool,
    pub device_present: bool,
    pub device_bound: bool,
    pub info: Option<DriverInfo>,
    /// Whether `amd_pmc/stb_read` exists.
    pub amd_pmc_trace: bool,
    /// Whether `amd_pmc` has `enable_stb=1`.
    pub amd_pmc_enabled: bool,
    pub amd_pmc_bound: bool,
    /// Whether a suspend has succeeded since boot.
    pub has_suspended: bool,
}

fn described<S: Serializer>(id: &Option<SocId>, serializer: S) -> Result<S::Ok, S::Error> {
    id.map(describe_soc).serialize(serializer)
}

fn lossy_path<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_deref()
        .map(Path::to_string_lossy)
        .serialize(serializer)
}

pub(super) fn describe_soc(id: SocId) -> String {
    let (root, family, model) = (id.root, id.family, id.model);
    format!("host bridge {AMD:04x}:{root:04x}, family {family:#04x}, model {model:#04x}")
}

impl Facts {
    pub fn gather() -> Self {
        let debugfs = debugfs();
        let in_debugfs = |file: &str| debugfs.as_ref().map(|root| root.join(file));
        let info = in_debugfs(INFO).map(fs::read_to_string);
        let lockdown = text("/sys/kernel/security/lockdown");
        let lockdown = lockdown.contains('[') && !lockdown.contains("[none]");
        let is_bound = |device: &PathBuf| device.join("driver").exists();
        Self {
            soc_id: soc_id(),
            denied: matches!(&info, Some(Err(e)) if e.kind() == ErrorKind::PermissionDenied),
            lockdown,
            needs_signature: lockdown || says("/sys/module/module/parameters/sig_enforce", "Y"),
            installation: Installation::gather(),
            module_loaded: module::is_loaded(),
            device_present: Path::new(DEVICE).exists(),
            device_bound: is_bound(&DEVICE.into()),
            info: info.and_then(Result::ok).as_deref().map(DriverInfo::parse),
            amd_pmc_trace: in_debugfs("amd_pmc/stb_read").is_some_and(|path| path.exists()),
            amd_pmc_enabled: says("/sys/module/amd_pmc/parameters/enable_stb", "Y"),
            amd_pmc_bound: entries(AMD_PMC).iter().any(is_bound),
            has_suspended: number("/sys/power/suspend_stats/success") > Some(0_u64),
            debugfs,
        }
    }

    pub fn can_read_debugfs(&self) -> bool {
        self.debugfs.is_some() && !self.denied
    }

    pub fn info(&self, key: &str) -> Option<&str> {
        self.info.as_ref()?.get(key)
    }
}

fn text(path: &str) -> String {
    files::text(path).unwrap_or_default()
}

/// Where debugfs is mounted.
pub(super) fn debugfs() -> Option<PathBuf> {
    stb_record::Root::default().mount("debugfs")
}

/// `None` unless the host bridge is AMD's.
pub(super) fn soc_id() -> Option<SocId> {
    static ID: LazyLock<Option<SocId>> = LazyLock::new(|| {
        let bridge = |file: &str| text(&format!("{HOST_BRIDGE}/{file}"));
        parse_soc(&bridge("vendor"), &bridge("device"), &text("/proc/cpuinfo"))
    });
    *ID
}

/// The driver's `info` file.
#[derive(Clone, Debug, Serialize)]
pub struct DriverInfo(pub BTreeMap<String, String>);

impl DriverInfo {
    /// Empty without the driver, or the right to read it.
    pub fn read() -> Self {
        let info = debugfs().and_then(|root| fs::read_to_string(root.join(INFO)).ok());
        Self::parse(&info.unwrap_or_default())
    }

    pub(super) fn parse(text: &str) -> Self {
        Self(key_values(text))
    }

    /// `None` too if the value is empty or "none".
    pub fn get(&self, key: &str) -> Option<&str> {
        let value = self.0.get(key)?.as_str();
        (!matches!(value, "" | "none")).then_some(value)
    }
}

/// The `key: value` lines up to the first empty one.
pub(super) fn key_values(text: &str) -> BTreeMap<String, String> {
    text.lines()
        .take_while(|line| !line.is_empty())
        .filter_map(|line| line.split_once(':'))
        .map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned()))
        .collect()
}

fn parse_soc(vendor: &str, device: &str, cpuinfo: &str) -> Option<SocId> {
    let hex = |text: &str| u16::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok();
    let cpu = key_values(cpuinfo);
    let number = |key| cpu.get(key).and_then(|value| value.parse().ok());
    hex(vendor).filter(|&vendor| vendor == AMD)?;
    Some(SocId {
        root: hex(device)?,
        family: number("cpu family").unwrap_or_default(),
        model: number("model").unwrap_or_default(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_soc_comes_from_the_host_bridge_and_the_first_cpu() {
        let cpuinfo = "cpu family\t: 25\nmodel\t\t: 116\nmodel name\t: Ryzen\n\nmodel\t\t: 1\n";
        let (root, family, model) = (0x14E8, 0x19, 0x74);
        let phoenix = SocId {
            root,
            family,
            model,
        };
        assert_eq!(parse_soc("0x1022\n", "0x14e8\n", cpuinfo), Some(phoenix));
        assert_eq!(parse_soc("0x8086\n", "0x14e8\n", cpuinfo), None);
        assert_eq!(parse_soc("", "", ""), None);
    }
}
