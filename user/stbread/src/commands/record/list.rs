// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread record --list`.

use std::io::{self, Write};

use stb_record::Offer;

use crate::render::{
    palette,
    table::{Cell, Column, Table},
};

pub fn write(out: &mut impl Write, offers: &[Offer]) -> io::Result<()> {
    let palette = palette();
    let row = |offer: &Offer| {
        let (answer, detail) = match &offer.state {
            Ok(origin) => (Cell::styled(palette.good, "yes"), origin),
            Err(why) => (Cell::styled(palette.faint, "no"), why),
        };
        [Cell::new(&offer.name), answer, Cell::new(detail)]
    };
    let mut table = Table::new(2, vec![Column::left("").min_width("yes".len()); 3]);
    for offer in offers {
        table.fit(&row(offer));
    }
    for group in offers.chunk_by(|a, b| a.kind == b.kind) {
        let heading = palette.heading;
        writeln!(out, "{heading}--{}s{heading:#}", group[0].kind)?;
        for offer in group {
            table.write_row(out, &row(offer))?;
        }
    }
    Ok(())
}
