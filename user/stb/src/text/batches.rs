// SPDX-License-Identifier: MIT OR Apache-2.0

//! Formats a long list on several processors, and writes it in order.

use std::{
    io::{self, Write},
    ops::Range,
    sync::mpsc,
    thread,
};

/// The text of so many rows stays in a processor's cache.
const BATCH_ROWS: usize = 4096;
/// More would only wait for the one thread that writes.
const MAX_THREADS: usize = 4;

/// `spans`, cut into batches.
pub fn of(spans: &[Range<usize>]) -> Vec<Range<usize>> {
    let split = |span: &Range<usize>| {
        let (starts, end) = (span.clone().step_by(BATCH_ROWS), span.end);
        starts.map(move |start| start..end.min(start + BATCH_ROWS))
    };
    spans.iter().flat_map(split).collect()
}

/// Writes the text of `count` batches. Each thread has a `formatter` of its own, and gives it the
/// numbers of some batches, in rising order.
pub fn write<F: FnMut(&mut Vec<u8>, usize) -> io::Result<()>>(
    out: &mut impl Write,
    count: usize,
    formatter: impl Fn() -> F + Sync,
) -> io::Result<()> {
    if count == 1 {
        let mut text = Vec::new();
        formatter()(&mut text, 0)?;
        return out.write_all(&text);
    }
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let threads = threads.min(MAX_THREADS).min(count);
    thread::scope(|scope| {
        let mut queues = Vec::new();
        for first in 0..threads {
            // Buffers go round, since fresh memory costs more than to fill it.
            let ((to_write, filled), (to_fill, written)) = (mpsc::sync_channel(2), mpsc::channel());
            let formatter = &formatter;
            let work = move || {
                let mut format = formatter();
                (first..count).step_by(threads).try_for_each(|batch| {
                    let mut text: Vec<u8> = written.try_recv().unwrap_or_default();
                    text.clear();
                    to_write.send(format(&mut text, batch).map(|()| text))
                })
            };
            thread::Builder::new().spawn_scoped(scope, work)?;
            queues.push((filled, to_fill));
        }
        for (filled, to_fill) in queues.iter().cycle().take(count) {
            let text = filled.recv().map_err(io::Error::other)??;
            out.write_all(&text)?;
            // A thread that has finished takes none.
            _ = to_fill.send(text);
        }
        Ok(())
    })
}
