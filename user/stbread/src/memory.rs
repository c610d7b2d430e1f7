// SPDX-License-Identifier: MIT OR Apache-2.0

//! Ends the program with a message when memory runs out, where Rust would abort it, and asks for
//! huge pages where they save time.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::Once,
};

use nix::libc;

use crate::render::terminal;

const MESSAGE: &str = "error: out of memory; give a shorter input, or raise the limit on memory. \
                       `diagnose` and `latency` need the least\n";

#[global_allocator]
static ALLOCATOR: ExitsWhenFull = ExitsWhenFull;

struct ExitsWhenFull;

// SAFETY: Each method passes its arguments on to `System`, and returns its result or not at all.
unsafe impl GlobalAlloc for ExitsWhenFull {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller keeps the same contract.
        with_huge_pages(or_exit(unsafe { System.alloc(layout) }), layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: The caller keeps the same contract.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: The caller keeps the same contract, and `block` is from `System`.
        with_huge_pages(
            or_exit(unsafe { System.realloc(block, layout, size) }),
            size,
        )
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: The caller keeps the same contract, and `block` is from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Asks for huge pages for the next small blocks, of which a large input's cycles take many.
///
/// glibc maps the first large block by itself. Once that is freed, it cuts the next of its size from
/// the heap, and keeps it there when it is freed, advice and all. Other allocators just free both.
pub fn expect_many_small_blocks() {
    static DONE: Once = Once::new();
    // glibc never takes 32 MiB or more from the heap.
    let layout = Layout::new::<[u8; 30 << 20]>();
    DONE.call_once(|| {
        for _ in 0..2 {
            // SAFETY: The size is not zero.
            let block = unsafe { System.alloc(layout) };
            if !block.is_null() {
                // SAFETY: `block` is from `System`, with this layout.
                unsafe { System.dealloc(with_huge_pages(block, layout.size()), layout) };
            }
        }
    });
}

/// A trace's columns and a log's matches take thousands of small pages, and each costs a fault.
#[inline]
fn with_huge_pages(block: *mut u8, size: usize) -> *mut u8 {
    const MIN_SIZE: usize = 4 << 20;
    const PAGE: usize = 4096;
    if size >= MIN_SIZE {
        let before = block as usize % PAGE;
        let start = block.wrapping_sub(before).cast();
        // SAFETY: This advice changes the content of no memory. A refusal only costs time.
        unsafe { libc::madvise(start, before + size, libc::MADV_HUGEPAGE) };
    }
    block
}

fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        terminal::exit_at_once(MESSAGE);
    }
    block
}
