// SPDX-License-Identifier: MIT OR Apache-2.0

//! The flags that say how to read an input.

use std::path::PathBuf;

use anyhow::{bail, Result};
use stb::{
    paste::{self, Endian, HexList},
    Layout, Options, RingStart, WordOrder,
};

use crate::{args::common, machine};

/// How to read a trace, for every command that takes one.
#[derive(Clone, clap::Args, Default)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Which word of an entry comes first [default: found out]
    #[arg(long, value_name = "ORDER")]
    word_order: Option<Order>,

    /// The rate of the trace's clock, such as 100MHz, for a trace without anchors
    #[arg(long, value_name = "HZ", value_parser = tick_hz)]
    tick_hz: Option<f64>,

    /// Leave out the first word: the FIFO was read one word out of step
    #[arg(long)]
    skip_word: bool,

    /// The byte offset of a raw ring's oldest entry, or `find` [default: found in a full ring]
    #[arg(long, value_name = "OFFSET", value_parser = ring_start)]
    ring_start: Option<RingStart>,

    /// With no input, what to read from this machine [default: trace]
    #[arg(long, value_name = "WHAT")]
    pub read: Option<machine::Source>,

    /// The most to hold in memory of one input, such as 2G [default: 512M]
    #[arg(long, value_name = "SIZE", value_parser = common::size)]
    max_size: Option<usize>,

    /// The byte order within a hex dump's groups [default: found out]
    #[arg(long, value_name = "ORDER")]
    dump_endian: Option<ByteOrder>,

    /// What hex numbers without offsets are [default: found out]
    #[arg(long, value_name = "WHAT")]
    hex_list: Option<List>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ByteOrder {
    /// As od, hexdump and xxd -e print
    Little,
    /// As xxd prints
    Big,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum List {
    /// The bytes or words of a trace
    Dump,
    /// A port-80 log
    Postcodes,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Order {
    CodeFirst,
    TimeFirst,
}

fn tick_hz(text: &str) -> Result<f64, String> {
    let units = [("Hz", 1.0), ("kHz", 1e3), ("MHz", 1e6), ("GHz", 1e9)];
    let hz = common::scaled(text, &units)?;
    let is_sane = (1.0..=1e10).contains(&hz);
    is_sane
        .then_some(hz)
        .ok_or_else(|| "expected a rate from 1 Hz to 10 GHz".into())
}

fn ring_start(text: &str) -> Result<RingStart, String> {
    let offset = match text.strip_prefix("0x") {
        _ if text == "find" => return Ok(RingStart::Find),
        Some(hex) => usize::from_str_radix(hex, 16),
        None => text.parse(),
    };
    offset
        .map(RingStart::At)
        .map_err(|_| "expected a byte offset, or `find`".into())
}

impl Reading {
    pub fn options(&self) -> Options {
        let word_order = self.word_order.map(|order| match order {
            Order::CodeFirst => WordOrder::CodeFirst,
            Order::TimeFirst => WordOrder::TimeFirst,
        });
        Options {
            layout: Layout {
                word_order,
                skip_word: self.skip_word,
                ring_start: self.ring_start,
            },
            tick_hz: self.tick_hz,
            every_line: false,
        }
    }

    pub(super) fn check_inputs(&self, inputs: &[PathBuf]) -> Result<()> {
        if self.read.is_some() && !inputs.is_empty() {
            bail!("--read reads this machine, so it takes no input");
        }
        Ok(())
    }

    pub(super) fn unwrapping(&self) -> paste::Options {
        paste::Options {
            max_size: self.max_size.unwrap_or(paste::DEFAULT_MAX_SIZE),
            dump_endian: self.dump_endian.map(|order| match order {
                ByteOrder::Little => Endian::Little,
                ByteOrder::Big => Endian::Big,
            }),
            hex_list: self.hex_list.map(|list| match list {
                List::Dump => HexList::Dump,
                List::Postcodes => HexList::Postcodes,
            }),
        }
    }
}
