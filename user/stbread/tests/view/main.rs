// SPDX-License-Identifier: MIT OR Apache-2.0

//! `stbread view`: its server, its files and, in Chromium, its page.

mod browser;
mod notes;
#[path = "../../../stb/tests/real/mod.rs"]
mod real;
mod server;
mod serving;
