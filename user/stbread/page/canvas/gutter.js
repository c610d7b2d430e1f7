// SPDX-License-Identifier: MIT OR Apache-2.0

// Draws the rows' names.

/** @import { Row } from "../model/rows.js" */
/** @import { Frame } from "./frame.js" */
/** @import { Pen } from "./pen.js" */
import { isHeading } from "../model/rows.js";
import { hasChildren } from "../model/scene.js";
import { statistics } from "../model/statistics.js";
import { count, quantity } from "../model/units.js";

/** Where a row's name starts. Its triangle lies to the left. */
export const indent = (/** @type {Row} */ row) => 20 + 9 * Math.min(row.track.depth - 1, 6);

/**
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {Row} row
 */
export function drawName(pen, frame, row) {
  const { track } = row;
  const { text, muted } = pen.colours;
  const [x, y] = [indent(row), frame.top(row) + (isHeading(row) ? 10 : 11)];
  let right = frame.gutter - 6;
  if (frame.comparison && !isHeading(row)) {
    const cycle = frame.comparison[row.isTwin ? "good" : "bad"];
    const words = `cycle ${cycle.id}`;
    right -= pen.width(words);
    pen.write(pen.shade(cycle.tone, 0).solid, words, right, y);
    right -= 6;
  }
  if (row.isTwin) return;
  if (hasChildren(track)) {
    const corners = row.isOpen ? [-4, -2, 4, -2, 0, 3] : [-2, -4, -2, 4, 3, 0];
    pen.shape(muted, (path) => {
      for (let at = 0; at < 6; at += 2) path.lineTo(x - 9 + corners[at], y + corners[at + 1]);
    });
  }
  pen.font(track.depth === 1 ? "bold" : "plain");
  pen.write(text, track.name, x, y, right - x);
  pen.font("plain");
  if (row.height < 34) return;
  if (track.shape === "counter") {
    const { most } = statistics(track.value);
    const words = Number.isNaN(most) ? "absent" : `up to ${quantity(most, track.unit)}`;
    pen.write(muted, words, x, y + 15, frame.gutter - x - 6);
  } else if (row.members.length > 1) {
    pen.write(muted, count(row.members.length, "track"), x, y + 15, frame.gutter - x - 6);
  }
}
