// SPDX-License-Identifier: MIT OR Apache-2.0

//! From what somebody sent to named parts: unwrapping, recognising, bundles and redaction.

mod acpidump;
mod apport;
pub mod bundle;
mod folders;
pub(crate) mod intake;
mod joined;
mod large;
pub mod paste;
pub(crate) mod product;
mod recognise;
pub mod redact;
pub mod sos;
