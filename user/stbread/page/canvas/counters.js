// SPDX-License-Identifier: MIT OR Apache-2.0

// Draws a counter: each value holds until the next, and a pixel shows its least and its most.

/** @import { Row } from "../model/rows.js" */
/** @import { Frame } from "./frame.js" */
/** @import { Pen } from "./pen.js" */
import { firstAfter, firstFrom, partition } from "../model/search.js";
import { statistics } from "../model/statistics.js";

/**
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {Row} row
 */
export function drawCounter(pen, frame, row) {
  const { start, value } = row.track;
  const lens = frame.lensOf(row);
  const { least, most } = statistics(value);
  const floor = Math.min(0, least);
  const bottom = frame.top(row) + row.height - 3;
  /** @type {(value: number) => number} */
  const y = (value) =>
    Math.round(bottom - ((value - floor) / (most - floor || 1)) * (row.height - 8));
  const { solid, soft } = pen.shade("plain", row.track.id);
  const { asleep } = frame.scene;

  const last = firstAfter(start, lens.to);
  let before = NaN;
  for (let at = Math.max(0, firstAfter(start, lens.from) - 1); at < last;) {
    const left = Math.floor(lens.near(Math.max(start[at], lens.from)));
    const next = firstFrom(start, lens.nextPixel(left), at + 1, last);
    let [low, high] = Number.isNaN(before) ? [Infinity, -Infinity] : [before, before];
    for (; at < next; at++) {
      if (value[at] < low) low = value[at];
      if (value[at] > high) high = value[at];
    }
    // Nothing was sampled in a sleep, so no value holds through one.
    const sleep = asleep[partition(0, asleep.length, (it) => asleep[it][1] <= start[next - 1])];
    const until = Math.min(start[next] ?? start[next - 1], sleep?.[0] ?? Infinity, lens.to);
    const width = Math.max(1, Math.floor(lens.near(until)) - left);
    const held = value[next - 1];
    if (!Number.isNaN(held)) {
      pen.box(soft, left, y(held), width, bottom - y(held));
      pen.box(solid, left, y(held) - 1, width, 1.5);
    }
    if (low < high) pen.box(solid, left, y(high) - 1, 1, y(low) - y(high) + 1);
    before = until === start[next] ? held : NaN;
  }
}
