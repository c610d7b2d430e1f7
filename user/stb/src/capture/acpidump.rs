// SPDX-License-Identifier: MIT OR Apache-2.0

//! The text that `acpidump` prints: a heading such as `DSDT @ 0x0000000000000000`, and rows of hex.

use memchr::memmem;

/// The first heading follows no more than a prompt and a few warnings.
const HEAD: usize = 4096;
const ROW_LEN: usize = 16;

/// The bytes of each table, up to its first missing row. Empty for any other text.
pub(super) fn tables(text: &[u8]) -> Vec<Vec<u8>> {
    let mut tables = Vec::<Vec<u8>>::new();
    if memmem::find(&text[..text.len().min(HEAD)], b" @ 0x").is_none() {
        return tables;
    }
    for line in String::from_utf8_lossy(text).lines().map(str::trim_ascii) {
        if is_heading(line) {
            tables.push(Vec::new());
        } else if let Some(((offset, bytes), table)) = row(line).zip(tables.last_mut()) {
            if offset == table.len() {
                table.extend(bytes);
            }
        }
    }
    tables.retain(|table| !table.is_empty());
    tables
}

fn is_heading(line: &str) -> bool {
    line.split_once(" @ 0x")
        .is_some_and(|(signature, address)| {
            signature.len() <= "RSD PTR".len() && u64::from_str_radix(address, 16).is_ok()
        })
}

/// Two spaces end the bytes of a row, and their letters follow.
fn row(line: &str) -> Option<(usize, Vec<u8>)> {
    let (offset, rest) = line.split_once(": ")?;
    let words = rest.split("  ").next()?.split(' ').take(ROW_LEN);
    let bytes = hex::decode(String::from_iter(words)).ok()?;
    Some((usize::from_str_radix(offset, 16).ok()?, bytes))
}
