// SPDX-License-Identifier: MIT OR Apache-2.0

//! Resource templates, as `_CRS` and `_AEI` return them (section 6.4 of the ACPI specification).

use super::value::Bytes;

const END_TAG: u8 = 0x79;
const GPIO_CONNECTION: u8 = 0x8C;

/// A `GpioInt` descriptor.
pub struct GpioInt {
    pub pin: u16,
    pub is_edge: Option<bool>,
    pub wake: Option<bool>,
    /// The path of the controller.
    pub controller: Vec<u8>,
}

fn word(bytes: &Bytes, at: usize) -> Option<u16> {
    let word = bytes.get(at..at + 2)?;
    Some(u16::from_le_bytes([word[0]?, word[1]?]))
}

/// Each descriptor before the end tag, as far as their lengths are known.
fn descriptors(mut rest: &Bytes) -> impl Iterator<Item = &Bytes> {
    std::iter::from_fn(move || {
        let len = match (*rest.first()?)? {
            END_TAG => return None,
            0x80.. => 3 + usize::from(word(rest, 1)?),
            small => 1 + usize::from(small & 7),
        };
        let descriptor;
        (descriptor, rest) = rest.split_at_checked(len)?;
        Some(descriptor)
    })
}

/// `ConcatenateResTemplate`.
pub fn concatenate(a: &Bytes, b: &Bytes) -> Option<Vec<Option<u8>>> {
    let mut joined = Vec::new();
    for template in [a, b] {
        let len = descriptors(template).map(<[_]>::len).sum();
        if template.get(len).is_some_and(|tag| *tag != Some(END_TAG)) {
            return None;
        }
        joined.extend(&template[..len]);
    }
    joined.extend([Some(END_TAG), Some(0)]);
    Some(joined)
}

/// The GPIO interrupts whose pins are known.
pub fn gpio_interrupts(template: &Bytes) -> impl Iterator<Item = GpioInt> {
    descriptors(template).filter_map(|bytes| {
        let is_interrupt = bytes[0]? == GPIO_CONNECTION && (*bytes.get(4)?)? == 0;
        let flags = *bytes.get(7).filter(|_| is_interrupt)?;
        let controller = bytes.get(usize::from(word(bytes, 17)?)..)?.iter();
        Some(GpioInt {
            pin: word(bytes, word(bytes, 14)?.into())?,
            is_edge: flags.map(|flags| flags & 1 != 0),
            wake: flags.map(|flags| flags & 0x10 != 0),
            controller: controller.map_while(|c| c.filter(|&c| c != 0)).collect(),
        })
    })
}
