// SPDX-License-Identifier: MIT OR Apache-2.0

// Draws what hangs from the ruler: the range, the point of divergence, a finding and the notes.

/** @import { Note } from "../model/types.js" */
/** @import { Frame } from "./frame.js" */
/** @import { Pen } from "./pen.js" */
import { describeLength } from "../model/axis.js";
import { clamp } from "../model/search.js";
import { RULER, TIERS } from "./frame.js";

/** @typedef {{colour: string, words: string, left: number, width: number}} Label */

const WIDEST = 320;
/** A label that would cover another goes a tier lower, or else is left out. */
const [TIER, MAX_TIERS] = [18, 4];

/**
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {Note[]} notes
 */
export function drawFlags(pen, frame, notes) {
  const labels = [
    ...drawRange(pen, frame),
    ...drawDivergences(pen, frame),
    ...drawFinding(pen, frame),
    ...notes.flatMap((note) => drawNote(pen, frame, note)),
  ];
  /** @type {Label[][]} */
  const tiers = Array.from({ length: MAX_TIERS }, () => []);
  for (const label of labels) {
    const { colour, words, left, width } = label;
    const isApart = (/** @type {Label} */ it) =>
      it.left > left + width || left > it.left + it.width;
    const tier = tiers.findIndex((others) => others.every(isApart));
    if (tier < 0) continue;
    tiers[tier].push(label);
    const colours = { ground: colour, ink: pen.colours.page };
    pen.pill(colours, words, left, TIERS.flags + tier * TIER, width);
  }
}

/** @type {(pen: Pen, words: string) => number} */
const widthOf = (pen, words) => Math.min(pen.width(words) + 12, WIDEST);

/**
 * Draws a line down the rows, and gives its label the side that has room.
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {number} position
 * @param {string} colour
 * @param {string} words
 * @returns {Label[]}
 */
function flag(pen, { lens, height }, position, colour, words) {
  if (position < lens.from || position > lens.to) return [];
  const x = Math.floor(lens.x(position));
  const trace = (/** @type {CanvasRenderingContext2D} */ path) => {
    path.moveTo(x + 0.5, TIERS.flags);
    path.lineTo(x + 0.5, height);
  };
  pen.stroke(colour, trace, { dashes: [4, 3] });
  const width = widthOf(pen, words);
  return [{ colour, words, width, left: x + width > lens.right ? x - width + 1 : x }];
}

/** @type {(pen: Pen, frame: Frame, note: Note) => Label[]} */
function drawNote(pen, frame, { start, end, kind, text }) {
  const [{ lens }, colour] = [frame, pen.colours.note];
  if (end < lens.from || start > lens.to) return [];
  const [left, right] = [lens.near(start), lens.near(end)];
  if (kind === "bookmark") {
    pen.shape(colour, (path) => {
      const corners = [0, 0, 8, 0, 8, 12, 4, 8, 0, 12];
      for (let at = 0; at < 10; at += 2) path.lineTo(left + corners[at], 38 + corners[at + 1]);
    });
    return [];
  }
  pen.box(colour, left, RULER - 3, right - left, 2);
  const words = text.split("\n")[0];
  if (start >= lens.from) return flag(pen, frame, start, colour, words);
  return [{ colour, words, left: lens.left, width: widthOf(pen, words) }];
}

/** @type {(pen: Pen, frame: Frame) => Label[]} */
function drawFinding(pen, frame) {
  const { picked } = frame.viewer.state;
  if (picked?.kind !== "finding") return [];
  const { at, severity, message } = frame.scene.findings[picked.id];
  return flag(pen, frame, at, pen.colours[severity === "info" ? "accent" : severity], message);
}

/** @type {(pen: Pen, frame: Frame) => Label[]} */
function drawDivergences(pen, frame) {
  const { comparison, scene, lens } = frame;
  const colour = pen.colours[comparison?.bad.tone === "good" ? "warning" : "error"];
  /** @type {(at: number, cycle: number) => Label[]} */
  const mark = (at, cycle) => flag(pen, frame, at, colour, `cycle ${cycle} diverges here`);
  if (comparison) return comparison.at === null ? [] : mark(comparison.at, comparison.bad.id);
  const stalls = scene.divergences.filter(
    ({ at, until }) => until === null && at >= lens.from && at <= lens.to,
  );
  return stalls.length > 3 ? [] : stalls.flatMap(({ at, cycle }) => mark(at, cycle));
}

/** @type {(pen: Pen, frame: Frame) => Label[]} */
function drawRange(pen, { viewer, lens, scene, height }) {
  const { range } = viewer.state;
  if (!range || range[1] < lens.from || range[0] > lens.to) return [];
  const [from, to] = range.map((position) => Math.round(lens.near(position)));
  const { accent, selected } = pen.colours;
  pen.box(selected, from, TIERS.flags, to - from, height);
  for (const x of [from, to]) pen.box(accent, x, TIERS.flags - 6, 1, height);
  pen.box(accent, from, TIERS.flags, to - from, 1);
  const words = describeLength(scene, range);
  const width = widthOf(pen, words);
  const left = clamp((from + to - width) / 2, lens.left, lens.right - width);
  return [{ colour: accent, words, left, width }];
}
