// SPDX-License-Identifier: MIT OR Apache-2.0

//! What is left of a boot that is over, and how much of that is proven.
//!
//! [`crate::decode`] puts the proven entries before this boot's, and says the rest in
//! [`Timeline::previous_boot`](crate::Timeline::previous_boot).
//!
//! ```
//! use stb::{abi::Moment, cycles::Outcome, encode::Recorder, Capture, Options, WordOrder};
//!
//! let mut machine = Recorder::new(100_000_000);
//! machine.load(1, 0).begin_sleep().prepare().check().post(0x7100_0010);
//! let dram = machine.ring(WordOrder::CodeFirst, 1024);
//!
//! let mut capture = Capture::default();
//! capture.add("previous_boot", machine.reboot().load(2, 0).previous_boot(&dram, 1024, 0))?;
//! let timeline = stb::decode(&capture, &Options::default())?;
//!
//! assert_eq!(stb::cycles::find(&timeline)[0].outcome, Outcome::NeverResumed);
//! assert_eq!(timeline.previous_boot.unwrap().last_code, Some(0x7100_0010));
//! # Ok::<(), stb::Error>(())
//! ```

mod boots;
mod chain;
mod dram;
mod extent;
mod image;
mod note;
mod previous;
mod recover;
mod slots;
mod stalled;
mod tail;
mod words;

use crate::{read::log::Log, Capture, Kind};

pub use crate::model::{Panic, Tag};
pub use image::Image;
pub use note::Note;
pub use previous::{Doubt, PanicTail, PreviousBoot, Source, Status};
pub(crate) use recover::recover;
pub use recover::unverified;
pub(crate) use tail::is_in as has_tail;

/// The tags that a kernel log names, in its lines and in the tails of its panics.
pub fn tags_in(log: &[u8]) -> Vec<Tag> {
    let mut capture = Capture::default();
    capture.add_as("", Kind::KernelLog, log.into());
    let mut tags = Vec::new();
    for log in Log::read_alone(&capture).unwrap_or_default() {
        let tails = tail::find(log.excerpt.text.as_bytes());
        tags.extend(log.tag_lines.iter().map(|line| line.tag));
        tags.extend(tails.iter().filter_map(|tail| tail.tag()));
    }
    tags.dedup();
    tags
}
