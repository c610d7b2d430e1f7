// SPDX-License-Identifier: MIT OR Apache-2.0

//! Records the firmware's trace, ftrace, the kernel's log and GPU counters on one clock.
//!
//! Start a [`Session`], [`mark`] what matters, stop it, read it, and iterate over what it holds.
//! A source that this machine or this user lacks is [skipped](Session::skipped), and is no error.
//!
//! ```
//! use stb_record::{mark, Root, Session, Settings};
//!
//! // An empty folder stands in for the machine; `Root::default()` is the real one.
//! let folder = tempfile::tempdir()?;
//! let root = Root::new(folder.path())?;
//!
//! let session = Session::start(&Settings { root: root.clone(), ..Settings::default() })?;
//! mark(&root, "decode")?;
//! let reading = session.stop().read()?;
//!
//! for event in reading.events() {
//!     println!("{:?} ns: {}", event.time_ns(), event.label().name);
//! }
//! assert!(reading.events().any(|event| &*event.label().name == "decode"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod domains;
mod error;
#[doc(hidden)]
pub mod files;
mod libraries;
mod mark;
mod metric;
mod offer;
mod reading;
mod registry;
mod root;
mod session;
mod settings;
mod sources;
mod spool;
mod time;

pub use domains::{Domain, Domains};
pub use error::{Error, MAX_LABEL_BYTES};
pub use mark::{mark, Marked};
pub use metric::Metric;
pub use offer::{offers, Offer};
pub use reading::Reading;
pub use root::Root;
pub use session::{Recorded, Session};
pub use settings::Settings;
