// SPDX-License-Identifier: MIT OR Apache-2.0

//! Names what ended a sleep, apart from the events that the kernel absorbed.

use std::collections::BTreeMap;

use super::{findings::Findings, hardware::Hardware, waker::Waker};
use crate::model::{identity::Machine, readings::Readings};
use crate::model::{Cycle, Measure, Outcome, Signal, Wake, SCI_IRQ};

const KEYBOARD_IRQ: u32 = 1;
/// The GPIO controller's interrupt, which all its pins share.
const GPIO_IRQ: u32 = 7;

/// From so many absorbed events on, and one in each half minute, they cost real power.
const STORM_EVENTS: u32 = 10;
const STORM_PERIOD_US: f64 = 30e6;

/// What is on the interrupts whose numbers are the same on AMD machines.
const USUAL: [(&str, &str); 4] = [
    (
        "IRQ 1",
        "that is the keyboard's interrupt, which some firmware raises by mistake",
    ),
    (
        "IRQ 7",
        "on AMD machines that is usually the GPIO controller",
    ),
    ("IRQ 9 (ACPI fixed", "that is the alarm or the power button"),
    (
        "IRQ 9",
        "that is ACPI's interrupt, which the lid, the alarm, the EC and PCIe share",
    ),
];

/// What is known of a wake apart from the log: the machine's devices and counters.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub machine: &'a Machine,
    /// The machine's `pm_wakeup_irq` is about this cycle.
    pub is_last: bool,
    pub hardware: Hardware<'a>,
    pub readings: Option<&'a Readings>,
}

pub(super) fn explain(
    cycle: &Cycle,
    around: Surroundings,
    findings: &mut Findings,
) -> Option<String> {
    let machine = around.machine;
    let wakes = cycle.accounts().map(|(_, account)| &account.wake);
    let wake = wakes.max_by_key(|wake| (wake.signals.len(), wake.absorbed))?;
    report_absorbed(cycle, wake, findings);
    let mut signals: Vec<_> = wake.signals.iter().map(|(s, _)| s.clone()).collect();
    if signals.is_empty() && around.is_last && cycle.outcome != Outcome::Aborted {
        signals.extend(machine.wakeup_irq.map(Signal::Irq));
    }
    let readings = around.readings.filter(|_| !cycle.turned_back());
    let waker = find_waker(&signals, around, readings);
    let label = label(&signals, machine, waker.as_ref())?;
    let story = |who: &str| story(who, cycle, readings);
    let who = waker.as_ref().and_then(Waker::in_words);
    let hint = who.as_deref().map(story).or_else(|| usual_hint(&label));
    let lines: Vec<_> = wake.signals.iter().map(|(_, line)| line.clone()).collect();
    // Pin 0 is the power button's, without which nothing may wake the machine.
    let pin = signals.iter().find_map(|signal| match signal {
        Signal::Gpio(pin @ 1..) => Some(pin.to_string()),
        _ => None,
    });
    let is_keyboard = signals.contains(&Signal::Irq(KEYBOARD_IRQ));
    let (command, file) = waker.as_ref().and_then(Waker::udev_command).unzip();
    let mut sentence = story(who.as_ref().unwrap_or(&label));
    if who.is_some() {
        sentence[..1].make_ascii_uppercase();
    }
    let fields = [
        ("hint", hint),
        ("pin", pin),
        ("keyboard", is_keyboard.then(String::new)),
        ("udev_command", command),
        ("udev_file", file),
        ("story", Some(sentence)),
    ];
    findings.raise("woken", &label, &fields, [cycle.id], lines.clone());
    let is_put_away =
        readings.is_some_and(|it| it.after.lid_shut == Some(true) && !it.after.docked);
    if is_put_away && !waker.is_some_and(|it| it.is_deliberate()) {
        findings.raise("woken-unasked", &label, &fields, [cycle.id], lines);
    }
    Some(label)
}

fn usual_hint(label: &str) -> Option<String> {
    USUAL.iter().find_map(|(start, hint)| {
        let rest = label.strip_prefix(start)?;
        (!rest.starts_with(|c: char| c.is_ascii_digit())).then(|| hint.to_string())
    })
}

fn find_waker(
    signals: &[Signal],
    around: Surroundings,
    readings: Option<&Readings>,
) -> Option<Waker> {
    let of_signal = |signal| Waker::of_signal(signal, around.machine, around.hardware);
    let is_shared = |signal: &Signal| match signal {
        Signal::Irq(irq) => [SCI_IRQ, GPIO_IRQ].contains(irq),
        Signal::Gpio(_) | Signal::Source(_) => false,
        Signal::Acpi(_) | Signal::Ec => true,
    };
    signals.iter().find_map(of_signal).or_else(|| {
        let readings = readings.filter(|_| signals.iter().all(is_shared))?;
        let by_gpio = signals.iter().find(|it| **it == Signal::Irq(GPIO_IRQ));
        let is_by_gpe = by_gpio.is_none() && !signals.is_empty() && !signals.contains(&Signal::Ec);
        let mut waker = Waker::of_counts(readings, is_by_gpe, around.hardware)?;
        waker.signal = by_gpio.cloned();
        Some(waker)
    })
}

/// Such as "the touchpad woke it after 4 minutes, with the lid shut".
fn story(who: &str, cycle: &Cycle, readings: Option<&Readings>) -> String {
    let asleep = cycle.reliable_us(Measure::Asleep);
    let after = asleep.map(|us| match us / 1e6 {
        ..1.5 => " at once".into(),
        seconds @ ..90.0 => format!(" after {seconds:.0} seconds"),
        seconds @ ..5400.0 => format!(" after {:.0} minutes", seconds / 60.0),
        seconds => format!(" after {:.0} hours", seconds / 3600.0),
    });
    let is_shut = readings.is_some_and(|it| it.after.lid_shut == Some(true));
    let lid = if is_shut { ", with the lid shut" } else { "" };
    format!("{who} woke it{}{lid}", after.unwrap_or_default())
}

/// ACPI's interrupt also fires for events that wake nothing, so any other signal says more.
fn label(signals: &[Signal], machine: &Machine, waker: Option<&Waker>) -> Option<String> {
    let device_of = |signal| {
        let own = waker.filter(|it| it.signal.as_ref() == signal);
        own.map(Waker::label)
    };
    let (irqs, gpios) = (&machine.irqs, &machine.gpios);
    let (mut direct, mut sources, mut reason) = (Vec::new(), Vec::new(), None);
    for signal in signals {
        match (signal, device_of(Some(signal))) {
            (Signal::Irq(SCI_IRQ), _) => {}
            (Signal::Irq(irq), device) => direct.push(named("IRQ", *irq, device, irqs)),
            (Signal::Gpio(pin), device) => direct.push(named("GPIO", *pin, device, gpios)),
            (Signal::Source(name), device) => sources.push(device.unwrap_or(name.clone())),
            (Signal::Acpi(what), _) => reason = Some(format!("ACPI {what}")),
            (Signal::Ec, _) => reason = reason.or(Some("EC".into())),
        }
    }
    if direct.is_empty() {
        let reason = device_of(None).or(reason);
        if signals.contains(&Signal::Irq(SCI_IRQ)) {
            direct.push(named("IRQ", SCI_IRQ, reason, irqs));
        } else {
            direct.extend(reason);
        }
    }
    direct.extend(sources);
    (!direct.is_empty()).then(|| direct.join(", "))
}

/// Such as "IRQ 1 (i8042)". Without a `name`, it takes the one in `names`.
fn named(kind: &str, number: u32, name: Option<String>, names: &BTreeMap<u32, String>) -> String {
    match name.as_ref().or(names.get(&number)) {
        Some(name) => format!("{kind} {number} ({name})"),
        None => format!("{kind} {number}"),
    }
}

fn report_absorbed(cycle: &Cycle, wake: &Wake, findings: &mut Findings) {
    let events = match wake.absorbed {
        0 => return,
        1 => "1 event".into(),
        count => format!("{count} events"),
    };
    let asleep = cycle.durations.us(Measure::Asleep);
    let is_frequent = asleep.is_none_or(|us| us / f64::from(wake.absorbed) < STORM_PERIOD_US);
    let rule = if wake.absorbed >= STORM_EVENTS && is_frequent {
        "event-storm"
    } else {
        "events-absorbed"
    };
    let subject = if wake.absorbed_ec { "EC" } else { "ACPI SCI" };
    let line = wake.first_absorbed.as_deref().cloned().into_iter();
    let fields = [("events", Some(events))];
    findings.raise(rule, subject, &fields, [cycle.id], line.collect());
}
