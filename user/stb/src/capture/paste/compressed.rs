// SPDX-License-Identifier: MIT OR Apache-2.0

//! gzip, xz and zstd.

use std::io::{self, BufRead, ErrorKind, Read};

use super::{candidate::Inner, likeness, Error, Layer, Warning};

/// Room for the 64 MiB dictionary of `xz -9`, whatever a header asks for.
const XZ_MEMORY: u64 = 256 << 20;

/// Unpacks `input`, if it is compressed.
pub fn decode(input: &[u8], limit: usize) -> Result<Option<Inner>, Error> {
    let Some(layer) = likeness::compression(input) else {
        return Ok(None);
    };
    let mut inner = Inner::new(layer, Vec::new());
    let unpacked = match zstd::zstd_safe::get_frame_content_size(input) {
        Ok(Some(size)) if size > limit as u64 => Err(Error::TooLarge(limit)),
        _ => unpack(layer, input, |piece| {
            if piece.len() > limit - inner.bytes.len() {
                return Err(Error::TooLarge(limit));
            }
            inner.bytes.extend(piece);
            Ok(())
        }),
    };
    match unpacked {
        Err(_) if likeness::starts_with_time(input) => Ok(None),
        warning => {
            inner.warnings.extend(warning?);
            Ok(Some(inner))
        }
    }
}

/// Gives `sink` what the members of `input` hold, in pieces.
pub(crate) fn unpack(
    layer: Layer,
    mut input: impl BufRead,
    mut sink: impl FnMut(&[u8]) -> Result<(), Error>,
) -> Result<Option<Warning>, Error> {
    let damaged = |error: io::Error| Error::Damaged {
        layer,
        cause: error.to_string(),
    };
    let (mut piece, mut is_empty) = (vec![0; 128 << 10], true);
    loop {
        // The buffer may end within a member's signature.
        let mut signature = Vec::new();
        let read = input.by_ref().take(6).read_to_end(&mut signature);
        if read.map_err(damaged)? == 0 {
            return Ok(None);
        }
        let mut rest = signature.chain(&mut input);
        if likeness::compression(&signature) != Some(layer) {
            let bytes = io::copy(&mut rest, &mut io::sink()).map_err(damaged)? as usize;
            return Ok(Some(Warning::TrailingBytes { layer, bytes }));
        }
        let mut member = member(layer, rest).map_err(damaged)?;
        loop {
            match member.read(&mut piece) {
                Ok(0) => break,
                Ok(len) => sink(&piece[..len])?,
                Err(error) if error.kind() != ErrorKind::UnexpectedEof => {
                    return Err(damaged(error))
                }
                Err(_) if is_empty => return Err(Error::CutEmpty(layer)),
                Err(_) => return Ok(Some(Warning::Cut(layer))),
            }
            is_empty = false;
        }
        drop(member);
        skip_padding(&mut input).map_err(damaged)?;
    }
}

fn skip_padding(input: &mut impl BufRead) -> io::Result<()> {
    let is_padding = |byte: &&u8| **byte == 0 || byte.is_ascii_whitespace();
    while let len @ 1.. = input.fill_buf()?.iter().take_while(is_padding).count() {
        input.consume(len);
    }
    Ok(())
}

/// Reads one member, and leaves `input` just after it.
fn member<'a>(layer: Layer, input: impl BufRead + 'a) -> io::Result<Box<dyn Read + 'a>> {
    Ok(match layer {
        Layer::Gzip => Box::new(flate2::bufread::GzDecoder::new(input)),
        Layer::Xz => {
            let stream = liblzma::stream::Stream::new_stream_decoder(XZ_MEMORY, 0)?;
            Box::new(liblzma::bufread::XzDecoder::new_stream(input, stream))
        }
        _ => Box::new(zstd::Decoder::with_buffer(input)?.single_frame()),
    })
}
