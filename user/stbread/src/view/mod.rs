// SPDX-License-Identifier: MIT OR Apache-2.0

//! The viewer's side in Rust: what the page is sent, the server, the notes and the HTML file.

pub mod attachment;
pub mod browser;
mod columns;
mod comparison;
mod http;
pub mod inputs;
pub mod note_store;
pub mod notes;
pub mod opened;
pub mod opener;
pub mod overview;
mod page;
mod query;
pub mod restart;
mod scene;
pub mod server;
mod setup;
pub mod sudo;
mod token;
mod trim;
