// SPDX-License-Identifier: MIT OR Apache-2.0

// Paints one frame, from the back to the front.

/** @import { Note } from "../model/types.js" */
/** @import { Frame } from "./frame.js" */
/** @import { Pen } from "./pen.js" */
import { describeLength } from "../model/axis.js";
import { isHeading } from "../model/rows.js";
import { drawCounter } from "./counters.js";
import { drawLane } from "./events.js";
import { drawFlags } from "./flags.js";
import { RULER, TIERS } from "./frame.js";
import { drawName } from "./gutter.js";
import { drawMarks } from "./marks.js";
import { drawFolds, drawRuler, ticks } from "./ruler.js";

/**
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {Note[]} notes
 */
export function paint(pen, frame, notes) {
  const { width, height, gutter, viewer } = frame;
  const { page, panel, line, muted } = pen.colours;
  pen.font("plain");
  const readings = ticks(pen, frame);
  pen.within([0, RULER, width, height], () => {
    pen.box(page, 0, 0, width, height);
    for (const { x } of readings) pen.box(pen.colours.grid, x, RULER, 1, height);
    drawGrounds(pen, frame);
    pen.within([gutter, 0, width, height], () => drawRows(pen, frame));
    for (const row of frame.rows) drawName(pen, frame, row);
    if (!viewer.rows().length) pen.write(muted, whyEmpty(frame), gutter + 16, RULER + 24);
  });
  pen.within([0, 0, width, RULER], () => {
    pen.box(panel, 0, 0, width, RULER);
    pen.write(muted, "In view", 20, TIERS.section + 2);
    const length = describeLength(frame.scene, viewer.state.view, "roughly");
    pen.write(pen.colours.text, length, 20, TIERS.readings, gutter - 24);
    pen.within([gutter, 0, width, RULER], () => drawRuler(pen, frame, readings));
  });
  pen.box(line, 0, RULER - 1, width, 1);
  pen.box(line, gutter - 1, 0, 1, height);
  pen.within([gutter, 0, width, height], () => {
    drawMarks(pen, frame);
    drawFlags(pen, frame, notes);
  });
}

/** @type {(pen: Pen, frame: Frame) => void} */
function drawGrounds(pen, frame) {
  const { panel, twin, selected, grid, line } = pen.colours;
  for (const row of frame.rows) {
    const [top, { height }] = [frame.top(row), row];
    if (isHeading(row)) pen.box(panel, 0, top, frame.width, height);
    if (row.isTwin) pen.box(twin, 0, top, frame.width, height);
    else pen.box(row.track.depth === 1 ? line : grid, 0, top - 1, frame.width, 1);
    if (frame.viewer.state.tracks.includes(row.track.id)) {
      pen.box(selected, 0, top, frame.width, height);
      pen.box(pen.colours.accent, 0, top, 3, height);
    }
  }
  const last = frame.rows.at(-1);
  if (last) pen.box(line, 0, frame.top(last) + last.height, frame.width, 1);
}

/** @type {(pen: Pen, frame: Frame) => void} */
function drawRows(pen, frame) {
  if (!frame.comparison) drawFolds(pen, frame.lens, RULER, frame.height - RULER);
  for (const row of frame.rows.filter((row) => !isHeading(row))) {
    if (frame.comparison) drawFolds(pen, frame.lensOf(row), frame.top(row), row.height);
    if (row.track.shape === "counter") drawCounter(pen, frame, row);
    for (const lane of row.lanes) drawLane(pen, frame, row, lane);
  }
}

/** @param {Frame} frame */
function whyEmpty({ viewer, scene }) {
  if (viewer.filter().isOn) return "No event passes the filter.";
  const hasEvents = scene.tracks.some((track) => track.count > 0);
  return hasEvents ? "All tracks are hidden." : "This input has no events to show.";
}
