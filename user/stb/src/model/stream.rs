// SPDX-License-Identifier: MIT OR Apache-2.0

//! A log that is read as it comes, and never held.

use std::{
    fmt,
    sync::{Arc, Mutex},
};

use crate::Error;

/// Small enough to stay in the processor's cache from one search to the next.
pub(crate) const PIECE: usize = 128 << 10;

/// Gives a sink the text in pieces, and returns the warnings.
type Reader = dyn FnOnce(&mut dyn FnMut(&[u8])) -> Result<Vec<String>, Error> + Send;

/// The text of a log, which can be read once.
#[derive(Clone)]
pub(crate) struct Stream(Arc<Mutex<Option<Box<Reader>>>>);

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Stream")
    }
}

impl Stream {
    pub fn new(reader: Box<Reader>) -> Self {
        Self(Arc::new(Mutex::new(Some(reader))))
    }

    /// Gives `sink` the text in pieces, and returns the warnings.
    pub fn drain(&self, mut sink: impl FnMut(&[u8])) -> Result<Vec<String>, Error> {
        let reader = self.0.lock().ok().and_then(|mut reader| reader.take());
        let reader = reader.ok_or_else(|| Error::Io("this stream has been read already".into()))?;
        reader(&mut sink)
    }
}
