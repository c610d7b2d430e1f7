// SPDX-License-Identifier: MIT OR Apache-2.0

//! All that the tables say about one postcode.

use stb::names::{Meaning, Reading};

pub(super) struct Explanation<'a> {
    /// What the decoder shows.
    pub verdict: Meaning<'a>,
    pub readings: Vec<Reading<'a>>,
    /// Why there is no name.
    pub note: Option<String>,
}
