// SPDX-License-Identifier: MIT OR Apache-2.0

//! The part of a row that depends on its code alone, rendered once for each code.

use std::ops::Range;

use rustc_hash::FxHashMap;
use stb::{abi::DriverCode, names::Meaning};

use super::Listing;

/// More than a machine has codes. Payload words could be any number.
const MAX_CODES: usize = 1 << 14;
const MAX_TEXT: usize = 64 << 20;

/// Few labels are longer.
const USUAL_LEN: usize = 64;

/// The first `len` bytes of `text`.
pub struct Label<'a> {
    text: &'a [u8],
    len: usize,
}

impl<'a> Label<'a> {
    pub fn bytes(&self) -> &'a [u8] {
        &self.text[..self.len]
    }

    /// To copy a fixed length is quicker, even if some of it is too much.
    #[inline]
    pub fn append_to(&self, out: &mut Vec<u8>) {
        match self.text.first_chunk::<USUAL_LEN>() {
            Some(text) if self.len <= USUAL_LEN => {
                out.extend_from_slice(text);
                out.truncate(out.len() - USUAL_LEN + self.len);
            }
            _ => out.extend_from_slice(self.bytes()),
        }
    }
}

pub struct Labels<'a, R> {
    listing: &'a Listing<'a>,
    render: R,
    /// Where each code's label lies in `text`. It is empty if the filter hides the code.
    places: FxHashMap<u32, Range<u32>>,
    text: Vec<u8>,
}

impl<'a, R: Fn(&mut Vec<u8>, &Meaning)> Labels<'a, R> {
    pub fn new(listing: &'a Listing<'a>, render: R) -> Self {
        Self {
            listing,
            render,
            places: FxHashMap::default(),
            text: Vec::new(),
        }
    }

    /// `None` if the filter hides `code`.
    #[inline]
    pub fn get(&mut self, code: u32) -> Option<Label<'_>> {
        let known = self.places.get(&code).cloned();
        let place = known.unwrap_or_else(|| self.add(code));
        let (text, len) = (&self.text[place.start as usize..], place.len());
        (len > 0).then_some(Label { text, len })
    }

    #[cold]
    fn add(&mut self, code: u32) -> Range<u32> {
        if self.places.len() == MAX_CODES || self.text.len() > MAX_TEXT {
            self.places.clear();
            self.text.clear();
        }
        let (mut meaning, mark) = (self.listing.meaning(code), mark(self.listing, code));
        if let Some(name) = mark.as_deref() {
            (meaning.name, meaning.fields) = (Some(name), &[]);
        }
        let start = self.text.len();
        if self.listing.filter.shows_code(&meaning) {
            (self.render)(&mut self.text, &meaning);
        }
        let place = start as u32..self.text.len() as u32;
        self.places.insert(code, place.clone());
        place
    }
}

/// The name of a marker that has a label.
fn mark(listing: &Listing, code: u32) -> Option<String> {
    let DriverCode::Marker(number) = DriverCode::decode(code)? else {
        return None;
    };
    let mark = listing.timeline.recording.as_ref()?.mark(number)?;
    Some(format!("marker: {}", mark.label))
}
