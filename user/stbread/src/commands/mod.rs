// SPDX-License-Identifier: MIT OR Apache-2.0

//! One file for each command.

pub mod collect;
pub mod completions;
pub mod decode;
pub mod diagnose;
pub mod enable;
pub mod explain;
pub mod export;
mod follow;
pub mod history;
pub mod hook;
pub mod latency;
pub mod man;
pub mod mark;
pub mod query;
pub mod record;
pub mod selftest;
pub mod soak;
pub mod status;
pub mod view;
