// SPDX-License-Identifier: MIT OR Apache-2.0

// Draws what lies over the rows: the range, what is picked, notes and the point of divergence.

/** @import { Note } from "../model/types.js" */
/** @import { Frame } from "./frame.js" */
/** @import { Pen } from "./pen.js" */
import { describeLength } from "../model/axis.js";
import { nameOf, startOf } from "../model/scene.js";
import { clamp } from "../model/search.js";
import { RULER, TIERS } from "./frame.js";

/**
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {Note[]} notes
 */
export function drawMarks(pen, frame, notes) {
  drawNotes(pen, frame, notes);
  drawFinding(pen, frame);
  drawDivergences(pen, frame);
  drawRange(pen, frame);
  pen.within([0, RULER, frame.width, frame.height], () => {
    drawExpected(pen, frame);
    const item = frame.viewer.pickedItem();
    const box = item && frame.rectangleOf(item);
    if (box) outline(pen, pen.colours.text, box);
  });
}

/**
 * @param {Pen} pen
 * @param {string} colour
 * @param {number[]} rectangle
 * @param {number[]} [dashes]
 */
function outline(pen, colour, [x, y, width, height], dashes) {
  const room = width < 4 ? 3 : 0;
  const trace = (/** @type {CanvasRenderingContext2D} */ path) =>
    path.roundRect(Math.floor(x) - room, y, Math.floor(width) + 2 * room, height, 2);
  pen.stroke(colour, trace, { width: 1.5, dashes });
}

/**
 * A line down the rows, with a label on the side that has room for it.
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {number} position
 * @param {string} colour
 * @param {string} words
 */
function flag(pen, { lens, height }, position, colour, words) {
  if (position < lens.from || position > lens.to) return;
  const x = Math.floor(lens.x(position));
  const trace = (/** @type {CanvasRenderingContext2D} */ path) => {
    path.moveTo(x + 0.5, TIERS.flags);
    path.lineTo(x + 0.5, height);
  };
  pen.stroke(colour, trace, { dashes: [4, 3] });
  const width = Math.min(pen.width(words) + 12, 320);
  const left = x + width > lens.right ? x - width + 1 : x;
  if (words) pen.pill({ ground: colour, ink: pen.colours.page }, words, left, TIERS.flags, width);
}

/** @type {(pen: Pen, frame: Frame, notes: Note[]) => void} */
function drawNotes(pen, frame, notes) {
  const { lens } = frame;
  const colours = { ground: pen.colours.note, ink: pen.colours.page };
  const inSight = notes.filter((note) => note.end >= lens.from && note.start <= lens.to);
  for (const { start, end, kind, text } of inSight) {
    const [left, right] = [lens.near(start), lens.near(end)];
    if (kind === "bookmark") {
      pen.shape(colours.ground, (path) => {
        const corners = [0, 0, 8, 0, 8, 12, 4, 8, 0, 12];
        for (let at = 0; at < 10; at += 2) path.lineTo(left + corners[at], 38 + corners[at + 1]);
      });
      continue;
    }
    pen.box(colours.ground, left, RULER - 3, right - left, 2);
    const words = text.split("\n")[0];
    if (start < lens.from) pen.pill(colours, words, lens.left, TIERS.flags, 320);
    else flag(pen, frame, start, colours.ground, words);
  }
}

/** @type {(pen: Pen, frame: Frame) => void} */
function drawFinding(pen, frame) {
  const { picked } = frame.viewer.state;
  if (picked?.kind !== "finding") return;
  const { at, severity, message } = frame.scene.findings[picked.id];
  flag(pen, frame, at, pen.colours[severity === "info" ? "accent" : severity], message);
}

/** @type {(pen: Pen, frame: Frame) => void} */
function drawDivergences(pen, frame) {
  const { comparison, scene, lens } = frame;
  if (comparison) {
    const words = `cycle ${comparison.bad.id} diverges here`;
    if (comparison.at !== null) flag(pen, frame, comparison.at, pen.colours.error, words);
    return;
  }
  const stalls = scene.divergences.filter(
    ({ at, until }) => until === null && at >= lens.from && at <= lens.to,
  );
  if (stalls.length > 3) return;
  for (const { at, cycle } of stalls) {
    flag(pen, frame, at, pen.colours.error, `cycle ${cycle} diverges here`);
  }
}

/**
 * Rings the good cycle's next step, and shows where the other one lacks it.
 * @type {(pen: Pen, frame: Frame) => void}
 */
function drawExpected(pen, frame) {
  const { expected, isMissing } = frame.comparison ?? {};
  const box = expected && frame.rectangleOf(expected);
  if (!expected || !box) return;
  outline(pen, pen.tones.good.solid, box);
  const twin = frame.rows.indexOf(frame.rowAt(box[1]) ?? frame.rows[0]);
  if (!isMissing || twin < 1) return;
  const [top, height] = frame.band(frame.rows[twin - 1], 0);
  const x = frame.goodLens.near(startOf(expected));
  const words = `${nameOf(frame.scene, expected)} never came`;
  const room = frame.width - x - 12;
  pen.box(pen.colours.page, x - 3, top, Math.min(room, pen.width(words)) + 14, height);
  outline(pen, pen.colours.error, [x, top, 0, height], [2, 2]);
  pen.write(pen.colours.error, words, x + 8, top + height / 2, room);
}

/** @type {(pen: Pen, frame: Frame) => void} */
function drawRange(pen, { viewer, lens, scene, height }) {
  const { range } = viewer.state;
  if (!range || range[1] < lens.from || range[0] > lens.to) return;
  const [left, right] = range.map((position) => Math.round(lens.near(position)));
  const { accent, selected, page } = pen.colours;
  pen.box(selected, left, TIERS.flags, right - left, height);
  for (const x of [left, right]) pen.box(accent, x, TIERS.flags - 6, 1, height);
  pen.box(accent, left, TIERS.flags, right - left, 1);
  const words = describeLength(scene, range);
  const width = pen.width(words) + 12;
  const x = clamp((left + right - width) / 2, lens.left, lens.right - width);
  pen.pill({ ground: accent, ink: page }, words, x, TIERS.flags);
}
