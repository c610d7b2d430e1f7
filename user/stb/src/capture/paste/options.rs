// SPDX-License-Identifier: MIT OR Apache-2.0

//! What the caller says about how to unwrap.

/// The default for [`Options::max_size`].
pub const DEFAULT_MAX_SIZE: usize = 512 << 20;

/// Limits, and answers to what an input can leave open.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The most bytes in the input and in each layer inside it.
    pub max_size: usize,
    /// How a hex dump orders the bytes of a group. `None` goes by the evidence.
    pub dump_endian: Option<Endian>,
    /// What hex numbers without offsets are. `None` goes by the evidence.
    pub hex_list: Option<HexList>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_size: DEFAULT_MAX_SIZE,
            dump_endian: None,
            hex_list: None,
        }
    }
}

/// The order of the bytes within one group of a hex dump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endian {
    /// The first byte is printed last, as by `od`, `hexdump` and `xxd -e`.
    Little,
    /// The first byte is printed first, as by `xxd`.
    Big,
}

/// What a list of hex numbers without offsets is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HexList {
    /// The bytes or words of a file.
    Dump,
    /// A port-80 log, which stays text.
    Postcodes,
}
