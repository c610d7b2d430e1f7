// SPDX-License-Identifier: MIT OR Apache-2.0

//! The calls that the operating system makes into the firmware around a sleep, apart from LPS0.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    devices::{self, Devices},
    facts::{Call, Hex, Postcode, Trigger, Undefined},
    namespace::ROOT,
    term::{NodeId, Segment},
    value::Value,
    walk::{Limit, Walker},
};

/// Follows one call.
pub fn follow(walker: &mut Walker, method: NodeId, args: &[Value], trigger: Trigger) -> Call {
    let namespace = walker.namespace();
    let limit = match trigger {
        Trigger::PowerOn | Trigger::PowerOff | Trigger::EcQuery { .. } => Limit::Low,
        Trigger::Gpe { .. } => Limit::Medium,
        _ => Limit::High,
    };
    let effects = walker.effects(method, args, limit);
    let postcode = |((code, id), certain)| Postcode {
        code: Hex(code),
        method: namespace.path(id),
        certain,
    };
    let undefined = |((name, id), certain)| Undefined {
        name,
        method: namespace.path(id),
        certain,
    };
    let notified = effects.notified.into_iter();
    Call {
        method: namespace.path(method),
        trigger,
        in_s2idle: Some(false),
        postcodes: effects.postcodes.into_iter().map(postcode).collect(),
        notifies: notified.map(|id| namespace.path(id)).collect(),
        delay: effects.delay,
        undefined: effects.undefined.into_iter().map(undefined).collect(),
        complete: !effects.is_partial,
    }
}

/// `_PTS` and `_WAK`, for S3 and for hibernation.
pub fn sleep_states(walker: &mut Walker) -> Vec<Call> {
    let mut calls = Vec::new();
    for state in [3, 4] {
        let steps = [
            (b"_PTS", Trigger::PrepareToSleep { state }),
            (b"_WAK", Trigger::Wake { state }),
        ];
        for (segment, trigger) in steps {
            if let Some(method) = walker.namespace().child(ROOT, segment) {
                calls.push(follow(walker, method, &[u64::from(state).into()], trigger));
            }
        }
    }
    calls
}

/// Each pin that `_AEI` may list, and the calls of its handler.
pub fn gpio_events(walker: &mut Walker, devices: &Devices) -> BTreeMap<u16, Vec<Call>> {
    let namespace = walker.namespace();
    let mut events = BTreeMap::<u16, Vec<Call>>::new();
    for (&controller, _) in devices.iter().filter(|(_, it)| devices::is_amd_gpio(it)) {
        let listed = devices::interrupts(walker.child(controller, b"_AEI", Limit::High));
        let pins: BTreeSet<_> = listed.iter().map(|it| (it.pin, it.is_edge)).collect();
        let mut followed = BTreeSet::new();
        for (pin, is_edge) in pins {
            // As in Linux, a method for this one pin comes before `_EVT`.
            let letter = if is_edge == Some(false) { 'L' } else { 'E' };
            let own = Segment::try_from(format!("_{letter}{pin:02X}").as_bytes()).ok();
            let mut handlers = own.iter().chain([b"_EVT"]);
            let handler = handlers.find_map(|segment| namespace.child(controller, segment));
            let calls = events.entry(pin).or_default();
            if let Some(method) = handler.filter(|&method| followed.insert((pin, method))) {
                let args = [u64::from(pin).into()];
                calls.push(follow(walker, method, &args, Trigger::Gpio { pin }));
            }
        }
    }
    events
}

/// The handlers of GPEs, then those that switch power or answer the embedded controller.
pub fn handlers(walker: &mut Walker) -> Vec<Call> {
    let namespace = walker.namespace();
    let gpe_scope = namespace.child(ROOT, b"_GPE");
    let handler = |id: NodeId| {
        let node = &namespace[id];
        let number = || u16::from_str_radix(std::str::from_utf8(&node.segment[2..]).ok()?, 16).ok();
        let trigger = match &node.segment {
            [b'_', b'L' | b'E', ..] if Some(node.parent) == gpe_scope => {
                Trigger::Gpe { gpe: number()? }
            }
            [b'_', b'Q', ..] => Trigger::EcQuery { query: number()? },
            b"_PS0" | b"_ON_" => Trigger::PowerOn,
            b"_PS3" | b"_OFF" => Trigger::PowerOff,
            _ => return None,
        };
        node.is_method().then_some((id, trigger))
    };
    let mut handlers: Vec<_> = namespace.ids().filter_map(handler).collect();
    handlers.sort_by_key(|(_, trigger)| !matches!(trigger, Trigger::Gpe { .. }));
    let call = |(id, trigger)| follow(walker, id, &[], trigger);
    handlers.into_iter().map(call).collect()
}
