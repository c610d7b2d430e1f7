// SPDX-License-Identifier: MIT OR Apache-2.0

//! Keeps what is evidence of a sleep, and takes personal details out of that.
//!
//! Allow-lists decide first which lines, fields and values stay at all. Patterns then find the
//! details in what is left. Each detail gets one alias, so that lines can still be related, and
//! every line keeps its number.
//!
//! ```
//! use stb::{redact::Redactor, Capture, Rules};
//!
//! let log = "Dec 24 08:55:55 walnut sudo[7]: alex : COMMAND=/usr/bin/true\n\
//!            Dec 24 08:55:56 walnut kernel: wlan0: associate with 3c:a6:2f:01:02:03\n";
//! let mut capture = Capture::default();
//! capture.add("journal", log.into())?;
//! Redactor::new(Rules::builtin()).capture(&mut capture);
//! assert_eq!(
//!     &capture.parts[0].bytes[..],
//!     b"\nDec 24 08:55:56 redacted-host-1 kernel: wlan0: associate with redacted-mac-1\n"
//! );
//! # Ok::<(), stb::Error>(())
//! ```

mod addresses;
mod aliases;
mod binary;
mod command_line;
mod files;
mod found;
mod ftrace;
mod journal;
mod log;
mod message;
mod names;
mod part;
mod patterns;
mod recent;
mod redactor;
pub(super) mod senders;
mod stall;
mod stored;
mod tables;
mod words;

use std::io::{self, BufRead};

use crate::{model::identity::Identity, Capture, Kind};

pub use aliases::Detail;
pub use redactor::Redactor;

impl Redactor {
    /// Redacts the parts, their names and the warnings. A binary part that is no trace cannot be
    /// redacted, and gives way to a warning.
    pub fn capture(&mut self, capture: &mut Capture) {
        let identity = capture.parts_of(Kind::Identity).next();
        let identity = identity.and_then(|part| Identity::parse(&part.bytes).ok());
        let (parts, warnings) = (&mut capture.parts, &mut capture.warnings);
        for part in parts.iter_mut() {
            warnings.extend(part.hold());
            self.learn(part.kind, &part.bytes[..])
                .expect("memory can be read");
        }
        parts.retain_mut(|part| {
            let mut is_kept = !binary::is_opaque(part);
            if part.kind == Kind::StallRecord && !part.bytes.is_empty() {
                let redacted = stall::redact(self, &part.bytes);
                is_kept = redacted.map(|it| part.bytes = it.into()).is_some();
            }
            if !is_kept {
                let why = "it is neither a trace nor text, so only --no-redact keeps it";
                warnings.push(format!("{}: left out: {why}", part.name));
                if part.kind != Kind::Attachment {
                    capture.unread.push(part.name.clone());
                }
            }
            is_kept
        });
        for part in parts.iter_mut().filter(|it| it.kind.is_text(&it.bytes)) {
            let mut redacted = Vec::with_capacity(part.bytes.len());
            self.copy(part.kind, &part.bytes[..], &mut redacted)
                .expect("memory can be read and written");
            part.bytes = redacted.into();
        }
        for part in parts.iter_mut().filter(|it| it.kind == Kind::AcpiTable) {
            part.bytes = tables::without_addresses(&part.bytes);
        }
        self.rename(parts);
        for warning in warnings {
            *warning = self.warning(warning);
        }
        // Tags are written for the reader, and an alias would be the same for every unit.
        if let Err(error) = capture.tag(&identity.unwrap_or_default().tags) {
            capture.warnings.push(error.to_string());
        }
    }

    /// Reads a part for the names that it gives away, which may stand bare in an earlier line or
    /// in another part. Parts that are not in the capture need this before [`Self::capture`].
    pub fn learn(&mut self, kind: Kind, mut content: impl BufRead) -> io::Result<()> {
        if !kind.is_text(content.fill_buf()?) {
            return Ok(());
        }
        self.is_learning = true;
        let copied = self.copy(kind, content, io::sink());
        self.is_learning = false;
        copied
    }
}
