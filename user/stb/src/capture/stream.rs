// SPDX-License-Identifier: MIT OR Apache-2.0

//! A log that is read as it comes, and never held.

use std::{
    fmt,
    io::BufRead,
    sync::{Arc, Mutex},
};

use crate::{capture::paste, Error};

/// Small enough to stay in the processor's cache from one search to the next.
pub(crate) const PIECE: usize = 128 << 10;

/// The bytes of a log as they were sent, perhaps compressed. They can be read once.
#[derive(Clone)]
pub(crate) struct Stream(Arc<Mutex<Option<Box<dyn BufRead + Send>>>>);

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Stream")
    }
}

impl Stream {
    pub fn new(sent: impl BufRead + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(Some(Box::new(sent)))))
    }

    /// Gives `sink` the text in pieces, and returns the warnings.
    pub fn drain(&self, mut sink: impl FnMut(&[u8])) -> Result<Vec<String>, Error> {
        let sent = self.0.lock().ok().and_then(|mut sent| sent.take());
        let mut sent = sent.ok_or_else(|| Error::Io("this stream has been read already".into()))?;
        let failed = |error: std::io::Error| Error::Io(error.to_string());
        if let Some(layer) = paste::compression(sent.fill_buf().map_err(failed)?) {
            let warning = paste::unpack(layer, sent, |piece| {
                sink(piece);
                Ok(())
            })?;
            return Ok(warning.iter().map(ToString::to_string).collect());
        }
        while let piece @ [_, ..] = sent.fill_buf().map_err(failed)? {
            let len = piece.len().min(PIECE);
            sink(&piece[..len]);
            sent.consume(len);
        }
        Ok(Vec::new())
    }
}
