// SPDX-License-Identifier: MIT OR Apache-2.0

//! From what somebody sent to named parts: unwrapping, recognising, bundles and redaction.

mod acpidump;
mod apport;
pub mod bundle;
mod folders;
pub(crate) mod intake;
mod joined;
pub(crate) mod lines;
pub(crate) mod markup;
pub(crate) mod parts;
pub mod paste;
pub(crate) mod product;
mod recognise;
pub mod redact;
mod rotation;
pub mod sos;
mod stream;
pub mod text;
