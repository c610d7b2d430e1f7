// SPDX-License-Identifier: MIT OR Apache-2.0

//! ACPI tables. The input is what follows the header.

#![no_main]

use stb::{acpi, Side};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let table = |signature: &[u8]| {
        let len = (36 + input.len() as u32).to_le_bytes();
        [signature, &len, &[2], &[0; 27], input].concat()
    };
    let [dsdt, ivrs, facp] = [b"DSDT", b"IVRS", b"FACP"].map(|it| table(it));
    let facts = acpi::read([("a", &*dsdt), ("b", &ivrs), ("c", &facp), ("d", input)]);

    for device in &facts.devices {
        let texts = device.ids.iter().chain(&device.uid).chain([&device.path]);
        assert!(texts
            .flat_map(|it| it.bytes())
            .all(|c| matches!(c, b' '..=b'~')));
        assert!(facts.device(&device.path).is_some());
    }
    for side in [Side::Suspend, Side::Resume] {
        let delay = facts.s2idle_delay(side);
        assert!(delay.min_us <= delay.max_us);
    }
});
