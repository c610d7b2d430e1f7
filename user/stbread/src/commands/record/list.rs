// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread record --list`.

use std::io::{self, Write};

use stb_record::Offer;

use crate::terminal::{plain, Palette};

pub fn write(out: &mut impl Write, offers: &[Offer]) -> io::Result<()> {
    let palette = Palette::for_stdout();
    let width = offers
        .iter()
        .map(|offer| offer.name.len())
        .max()
        .unwrap_or(0);
    for group in offers.chunk_by(|a, b| a.kind == b.kind) {
        let heading = palette.heading;
        writeln!(out, "{heading}--{}s{heading:#}", group[0].kind)?;
        for offer in group {
            let (style, word, detail) = match &offer.state {
                Ok(origin) => (palette.good, "yes", origin),
                Err(why) => (palette.faint, "no ", why),
            };
            let (name, detail) = (plain(&offer.name), plain(detail));
            writeln!(out, "  {name:width$}  {style}{word}{style:#}  {detail}")?;
        }
    }
    Ok(())
}
