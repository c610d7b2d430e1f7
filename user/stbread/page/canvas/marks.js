// SPDX-License-Identifier: MIT OR Apache-2.0

// Draws what lies over the rows: rings around what is picked, and around a step that is missing.

/** @import { Frame } from "./frame.js" */
/** @import { Pen } from "./pen.js" */
import { nameOf, startOf } from "../model/scene.js";
import { RULER } from "./frame.js";

/**
 * @param {Pen} pen
 * @param {Frame} frame
 */
export function drawMarks(pen, frame) {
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
