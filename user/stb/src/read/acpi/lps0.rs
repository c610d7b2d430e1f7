// SPDX-License-Identifier: MIT OR Apache-2.0

//! The LPS0 device: its functions, which of them Linux calls, and its constraints.
//!
//! What Linux does is as in `drivers/acpi/x86/s2idle.c` of Linux 7.3, on an AMD processor.

use itertools::{iproduct, Itertools};

use super::{
    calls::follow,
    devices::Devices,
    facts::{plain_path, printable, Acpi, Call, Constraint, Device, Lps0, Trigger, Uuid},
    namespace::{Namespace, ROOT},
    term::NodeId,
    value::{agreed, Value},
    walk::{Limit, Walker},
};
use crate::knowledge::condition::all;

const LPS0_ID: &str = "PNP0D80";
/// These give a mask under AMD's UUID that is off by one bit.
const OFF_BY_ONE: [&str; 3] = ["AMD0004", "AMD0005", "AMDI0005"];
const LIST_CONSTRAINTS: u8 = 1;
const LAST_FUNCTION: u8 = 9;
/// What Linux calls, in its order, if the masks allow.
const S2IDLE: [(Uuid, u8); 11] = [
    (Uuid::Amd, 4),
    (Uuid::Microsoft, 3),
    (Uuid::Amd, 2),
    (Uuid::Microsoft, 7),
    (Uuid::Microsoft, 5),
    (Uuid::Amd, 3),
    (Uuid::Microsoft, 6),
    (Uuid::Microsoft, 9),
    (Uuid::Microsoft, 8),
    (Uuid::Microsoft, 4),
    (Uuid::Amd, 5),
];

struct Candidate<'a> {
    device: &'a Device,
    dsm: Option<NodeId>,
    /// Each mask that function 0 may give. `None` is unknown.
    amd_masks: Vec<Option<u32>>,
    microsoft_masks: Vec<Option<u32>>,
}

/// Fills in all that is about the LPS0 device, if there is one.
pub fn describe(acpi: &mut Acpi, walker: &mut Walker, devices: &Devices) {
    let with_id = devices.iter().filter(|(_, it)| it.ids.contains(LPS0_ID));
    let candidates = with_id.map(|(&id, device)| {
        let dsm = walker.namespace().child(id, b"_DSM");
        Candidate {
            device,
            dsm,
            amd_masks: masks(walker, dsm, Uuid::Amd),
            microsoft_masks: masks(walker, dsm, Uuid::Microsoft),
        }
    });
    // Linux takes the first that is present and answers.
    let rank = |it: &Candidate| {
        let mut masks = it.amd_masks.iter().chain(&it.microsoft_masks);
        let is_silent = masks.all(|mask| *mask == Some(0));
        (it.device.present == Some(false), is_silent)
    };
    let Some(chosen) = candidates.min_by_key(rank) else {
        return;
    };
    acpi.pep_hid = chosen.device.hid.clone();
    let lps0 = acpi.lps0.insert(Lps0 {
        path: chosen.device.path.clone(),
        amd_mask: agreed(chosen.amd_masks.iter().copied()),
        microsoft_mask: agreed(chosen.microsoft_masks.iter().copied()),
        constraints: Vec::new(),
    });
    if let Some(dsm) = chosen.dsm {
        (lps0.constraints, acpi.constraints) = constraints(walker, dsm);
        acpi.calls = chosen.calls(walker, dsm);
    }
}

fn arguments(uuid: Uuid, revision: Value, function: u8) -> [Value; 4] {
    let mut bytes = u128::to_be_bytes(match uuid {
        Uuid::Amd => 0xe3f32452_febc_43ce_9039_932122d37721,
        Uuid::Microsoft => 0x11e00d56_ce64_47ce_837b_1f898f9aa461,
        Uuid::Intel => 0xc4eb40a0_6cd2_11e2_bcfd_0800200c9a66,
    });
    // The first three groups are stored with their low bytes first.
    for group in [0..4, 4..6, 6..8] {
        bytes[group].reverse();
    }
    let uuid = Value::buffer(bytes.map(Some).into());
    let function = u64::from(function).into();
    [uuid, revision, function, Value::package(Vec::new())]
}

fn masks(walker: &mut Walker, dsm: Option<NodeId>, uuid: Uuid) -> Vec<Option<u32>> {
    let Some(dsm) = dsm else {
        return vec![Some(0)];
    };
    let (answer, effects) = walker.call(dsm, &arguments(uuid, 0.into(), 0), Limit::High);
    let mask = |answer: &Value| match answer {
        Value::Buffer(bytes) if bytes.len() <= 4 => answer.integer().map(|mask| mask as u32),
        Value::Unknown => None,
        _ => Some(0),
    };
    let masks = answer.alternatives().iter().map(mask);
    masks.chain(effects.is_partial.then_some(None)).collect()
}

impl Candidate<'_> {
    fn is_called(&self, uuid: Uuid, function: u8) -> Option<bool> {
        if !S2IDLE.contains(&(uuid, function)) || self.device.present == Some(false) {
            return Some(false);
        }
        let hid = self.device.hid.as_deref().unwrap_or_default();
        let (masks, is_off_by_one) = match uuid {
            Uuid::Amd => (&self.amd_masks, OFF_BY_ONE.contains(&hid)),
            _ => (&self.microsoft_masks, false),
        };
        let corrected = |mask: u32| match mask {
            4.. if is_off_by_one => (mask << 1) | 1,
            _ => mask,
        };
        let is_offered = |mask| corrected(mask) & (1 << function) != 0;
        agreed(masks.iter().map(|mask| mask.map(is_offered)))
    }

    fn calls(&self, walker: &mut Walker, dsm: NodeId) -> Vec<Call> {
        let uuids = [Uuid::Amd, Uuid::Microsoft, Uuid::Intel];
        let others = iproduct!(uuids, 0..=LAST_FUNCTION).filter(|it| !S2IDLE.contains(it));
        let call = |(uuid, function)| {
            let in_s2idle = self.is_called(uuid, function);
            // Another operating system may call the others, at any revision.
            let revision = (in_s2idle != Some(false)).then_some(0).into();
            let args = arguments(uuid, revision, function);
            Call {
                in_s2idle,
                ..follow(walker, dsm, &args, Trigger::Lps0 { uuid, function })
            }
        };
        S2IDLE.into_iter().chain(others).map(call).collect()
    }
}

/// The rows of each list that the firmware may give, and their number if all lists agree on it.
fn constraints(walker: &Walker, dsm: NodeId) -> (Vec<Constraint>, Option<usize>) {
    // The function edits the list in place. It starts from the list as the table has it.
    let namespace = walker.namespace();
    let args = arguments(Uuid::Amd, 0.into(), LIST_CONSTRAINTS);
    let (answer, _) = walker.with_defaults().call(dsm, &args, Limit::High);
    let parts = answer.alternatives().iter().flat_map(Value::items);
    let (mut rows, mut counts) = (Vec::new(), Vec::new());
    for part in parts.flat_map(Value::alternatives) {
        if let Value::Package(list) = part {
            let listed = list.items.iter().flat_map(Value::alternatives);
            rows.extend(listed.flat_map(|row| row_constraints(namespace, row)));
            counts.push(Some(list.items.len()));
        }
    }
    (rows.into_iter().unique().collect(), agreed(counts))
}

fn row_constraints(namespace: &Namespace, row: &Value) -> Vec<Constraint> {
    let [enabled, device, _function_states, min_d_state, ..] = row.items() else {
        return Vec::new();
    };
    let devices = device.alternatives();
    let constraint = |device: &Value| match device {
        Value::String(path) => Some(Constraint {
            device: plain_path(&printable(path)),
            defined: namespace.find_text(ROOT, path).is_some(),
            enabled: all([enabled.truth(), (devices.len() == 1).then_some(true)]),
            min_d_state: min_d_state.integer(),
        }),
        _ => None,
    };
    devices.iter().filter_map(constraint).collect()
}
