// SPDX-License-Identifier: MIT OR Apache-2.0

//! Takes a file as somebody sent it and removes what was wrapped around it: compression,
//! base64, a hex dump, a text encoding, mail quoting. Layers nest in any order.
//!
//! ```
//! use stb::paste::{unwrap, Content, Layer, Options};
//!
//! let mail = b"> $ xxd stb_read\r\n> 00000000: 0100 00c6 5f0a 9333  ...._..3\r\n";
//! let clean = unwrap(mail, &Options::default())?;
//! let entry = [0x01, 0x00, 0x00, 0xc6, 0x5f, 0x0a, 0x93, 0x33];
//! assert_eq!(clean.content, Content::Binary(entry[..].into()));
//! assert_eq!(clean.layers, [Layer::Quoting, Layer::HexDump]);
//! # Ok::<(), stb::paste::Error>(())
//! ```

mod base64;
mod candidate;
mod compressed;
mod dump;
mod encoding;
mod gaps;
mod hex;
mod likeness;
mod options;
mod tidy;

use std::borrow::Cow;

use crate::read::ftrace;
use candidate::Inner;

pub use crate::model::wrapping::{Error, Layer, Warning};
pub(crate) use compressed::unpack;
pub(crate) use dump::{has_long_dump, may_start_in as may_have_dump, MAX_START as MAX_DUMP_START};
pub(crate) use encoding::is_text;
pub(crate) use likeness::compression;
pub use options::{Endian, HexList, Options, DEFAULT_MAX_SIZE};

/// More than anyone stacks by hand. An archive can be made to contain itself.
const MAX_DEPTH: usize = 8;

/// What was inside. It borrows the input if that needed no change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content<'a> {
    /// Anything but text. Whether it is a trace is for the decoder to say.
    Binary(Cow<'a, [u8]>),
    /// Text that is no dump. It has no control characters but tabs and line feeds, and its
    /// lines keep their numbers and their indentation.
    Text(Cow<'a, str>),
}

/// The result of [`unwrap`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unwrapped<'a> {
    /// What was inside.
    pub content: Content<'a>,
    /// Whether that is an ftrace and nothing else, and so was searched for no dump.
    pub is_only_ftrace: bool,
    /// What was removed, outermost first.
    pub layers: Vec<Layer>,
    /// The text that a dump was found in, which may be a log too, and how many of the layers
    /// were around it.
    pub around: Option<(Cow<'a, str>, usize)>,
    /// What was missing or left out.
    pub warnings: Vec<Warning>,
}

/// Removes every layer from `input`. A binary trace costs a look at its first 4 KiB.
pub fn unwrap<'a>(input: &'a [u8], options: &Options) -> Result<Unwrapped<'a>, Error> {
    if input.len() > options.max_size {
        return Err(Error::TooLarge(options.max_size));
    }
    let (mut layers, mut warnings) = (Vec::new(), Vec::new());
    let (mut bytes, mut depth) = (Cow::Borrowed(input), 0);
    let (mut around, mut is_only_ftrace) = (None, false);
    let content = loop {
        if depth == MAX_DEPTH {
            return Err(Error::TooDeep(MAX_DEPTH));
        }
        let inner = if let Some(inner) = compressed::decode(&bytes, options.max_size)? {
            inner
        } else if encoding::is_text(&bytes) {
            let text = tidy::tidy(encoding::decode(bytes, &mut layers), &mut layers);
            is_only_ftrace = ftrace::row::is_only_ftrace(&text);
            if is_only_ftrace {
                break Content::Text(text);
            }
            match dump::decode(&text, options, &mut warnings)? {
                Some(inner) => {
                    around.get_or_insert((text, layers.len()));
                    inner
                }
                None => break Content::Text(text),
            }
        } else if let Some(rest) = tidy::after_preamble(&bytes) {
            Inner::new(Layer::Preamble, rest.to_vec())
        } else {
            break Content::Binary(bytes);
        };
        layers.push(inner.layer);
        warnings.extend(inner.warnings);
        bytes = Cow::Owned(inner.bytes);
        depth += 1;
    };
    Ok(Unwrapped {
        content,
        is_only_ftrace,
        layers,
        around,
        warnings,
    })
}
