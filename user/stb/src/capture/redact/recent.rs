// SPDX-License-Identifier: MIT OR Apache-2.0

//! What is known of recent messages. Each boot and each sleep repeats most of the last one's.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// A few boots have fewer different messages than this.
const MAX_MESSAGES: usize = 1 << 15;
/// The kernel's own limit, which here bounds the memory.
const MAX_LEN: usize = 1 << 10;

/// Messages mostly recur in their first order, and memory is quickest to read in order.
#[derive(Default)]
pub(super) struct Recent<T>(IndexMap<Box<str>, T, FxBuildHasher>);

impl<T> Recent<T> {
    pub fn get(&self, message: &str) -> Option<&T> {
        self.0.get(message)
    }

    pub fn insert(&mut self, message: &str, known: T) {
        if self.0.len() == MAX_MESSAGES {
            self.0.clear();
        }
        if message.len() <= MAX_LEN {
            self.0.insert(message.into(), known);
        }
    }
}
