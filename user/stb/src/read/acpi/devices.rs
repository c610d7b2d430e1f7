// SPDX-License-Identifier: MIT OR Apache-2.0

//! Each device's identity, interrupts and properties.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    facts::{printable, Device, GpioInterrupt},
    namespace::{Object, ROOT},
    resources::{gpio_interrupts, GpioInt},
    term::NodeId,
    value::Value,
    walk::{Limit, Walker},
};
use crate::knowledge::condition::{all, any};

/// From Linux's `drivers/pinctrl/pinctrl-amd.c`.
const AMD_GPIO_IDS: [&str; 4] = ["AMD0030", "AMDI0030", "AMDI0031", "AMDI0033"];

pub type Devices = BTreeMap<NodeId, Device>;

/// `is_complete` says whether a name that was not found is known not to exist.
pub fn find(walker: &mut Walker, is_complete: bool) -> Devices {
    let namespace = walker.namespace();
    let is_device = |&id: &NodeId| {
        matches!(namespace[id].object(), Some(Object::Device)) && namespace[id].owner.is_none()
    };
    let described = |id| (id, describe(walker, id, is_complete));
    let mut devices: Devices = namespace.ids().filter(is_device).map(described).collect();
    for id in namespace.ids().filter(is_device) {
        for interrupt in interrupts(walker.child(id, b"_CRS", Limit::Medium)) {
            let controller = namespace.find_text(id, &interrupt.controller);
            let controller = controller.and_then(|id| devices.get(&id));
            // A controller that is not among the tables gets the benefit of the doubt.
            if controller.is_none_or(is_amd_gpio) {
                let GpioInt { pin, wake, .. } = interrupt;
                let device = devices.entry(id).or_default();
                device.gpio.insert(GpioInterrupt { pin, wake });
            }
        }
    }
    devices
}

pub fn is_amd_gpio(device: &Device) -> bool {
    AMD_GPIO_IDS.iter().any(|id| device.ids.contains(*id))
}

/// The GPIO interrupts in any of the templates that a value may be.
pub fn interrupts(templates: Option<Value>) -> Vec<GpioInt> {
    let templates = templates.iter().flat_map(Value::alternatives);
    let buffers = templates.filter_map(|template| match template {
        Value::Buffer(bytes) => Some(bytes),
        _ => None,
    });
    buffers.flat_map(|bytes| gpio_interrupts(bytes)).collect()
}

/// Each pin that one device claims. Of several claimants, those that cannot be present drop out.
pub fn sole_claimants(devices: &Devices) -> BTreeMap<u16, String> {
    let mut claims = BTreeMap::<u16, BTreeSet<NodeId>>::new();
    for (&id, device) in devices {
        for interrupt in &device.gpio {
            claims.entry(interrupt.pin).or_default().insert(id);
        }
    }
    let sole = |(pin, mut ids): (u16, BTreeSet<NodeId>)| {
        if ids.len() > 1 {
            ids.retain(|id| devices[id].present != Some(false));
        }
        let id = ids.first().filter(|_| ids.len() == 1)?;
        Some((pin, devices[id].path.clone()))
    };
    claims.into_iter().filter_map(sole).collect()
}

fn describe(walker: &mut Walker, id: NodeId, is_complete: bool) -> Device {
    let [hid, cid, uid, adr, wake, gpe] = [b"_HID", b"_CID", b"_UID", b"_ADR", b"_PRW", b"_GPE"]
        .map(|segment| walker.child(id, segment, Limit::Low))
        .map(|value| value.unwrap_or(Value::Unknown));
    let listed = cid.alternatives().iter().flat_map(Value::items);
    let ids = listed.chain([&hid, &cid]).flat_map(Value::alternatives);
    let gpes = [wake.element(Some(0)), gpe];
    let gpes = gpes.iter().flat_map(Value::alternatives);
    let gpes = gpes.filter_map(|it| it.integer()?.try_into().ok());
    let properties = walker.child(id, b"_DSD", Limit::Medium);
    Device {
        path: walker.namespace().path(id),
        hid: hid.agreed(hardware_id),
        ids: ids.filter_map(hardware_id).collect(),
        uid: match &uid {
            Value::String(text) => Some(printable(text)),
            number => number.integer().map(|it| it.to_string()),
        },
        adr: adr.integer(),
        present: presence(walker, id, is_complete),
        gpio: BTreeSet::new(),
        gpes: gpes.collect(),
        storage_d3: properties.map_or(Some(false), |it| it.agreed(storage_d3)),
    }
}

fn presence(walker: &mut Walker, device: NodeId, is_complete: bool) -> Option<bool> {
    let status = walker.child(device, b"_STA", Limit::Low);
    let is_present = |status: &Value| Some(status.integer()? & 1 != 0);
    let mut present = status.map_or(Some(true), |it| it.agreed(is_present));
    // Linux skips a `Scope` whose object does not exist, and all that is in it.
    let (namespace, mut id) = (walker.namespace(), device);
    while id != ROOT {
        let exists = namespace[id].exists();
        present = all([present, exists.filter(|&exists| exists || is_complete)]);
        id = namespace[id].parent;
    }
    present
}

/// A string, or an EISA id: three letters of five bits, and four hex digits.
fn hardware_id(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => {
            Some(printable(text.strip_prefix(b"*").unwrap_or(text)).to_uppercase())
        }
        Value::Integer(integer) if integer.value != 0 => {
            let id = (integer.value as u32).swap_bytes();
            let letters = [26, 21, 16].map(|shift| b'@' + ((id >> shift) & 0x1F) as u8);
            Some(format!("{}{:04X}", printable(&letters), id & 0xFFFF))
        }
        _ => None,
    }
}

/// A `_DSD` is pairs of a UUID and a package of properties, each of which is a name and a value.
fn storage_d3(dsd: &Value) -> Option<bool> {
    let Value::Package(dsd) = dsd else {
        return (*dsd != Value::Unknown).then_some(false);
    };
    let sets = dsd.items.iter().flat_map(Value::alternatives);
    let properties = sets.flat_map(Value::items).flat_map(Value::alternatives);
    let name = Value::String(b"StorageD3Enable"[..].into());
    let is_set = |value: &Value| Some(value.integer()? == 1);
    any(properties.filter_map(|property| match property.items() {
        [key, value] if key.alternatives().contains(&name) => Some(value.agreed(is_set)),
        _ => None,
    }))
}
