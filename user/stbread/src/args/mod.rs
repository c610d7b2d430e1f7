// SPDX-License-Identifier: MIT OR Apache-2.0

//! The flags that several commands take, and what each of them loads.

pub mod codes;
pub mod common;
pub mod config;
pub mod filter;
pub mod privacy;
pub mod root;
pub mod rules;
pub mod tags;
