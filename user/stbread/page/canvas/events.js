// SPDX-License-Identifier: MIT OR Apache-2.0

// Draws a lane. However many events there are, it draws two for each pixel at most.

/** @import { Lane } from "../model/lanes.js" */
/** @import { Row } from "../model/rows.js" */
/** @import { Frame } from "./frame.js" */
/** @import { Pen } from "./pen.js" */
import { describeDuration } from "../model/axis.js";
import { firstAfter, firstFrom } from "../model/search.js";
import { hash } from "./pen.js";

/** A name needs this many pixels. */
const ROOM_FOR_TEXT = 30;
/** A pixel with 2 to this power of events is drawn full height. */
const DENSEST = 10;

/**
 * @param {Pen} pen
 * @param {Frame} frame
 * @param {Row} row
 * @param {Lane} lane
 */
export function drawLane(pen, frame, row, lane) {
  (lane.hasSpans ? drawSpans : drawInstants)(pen, frame, row, lane);
}

/** @type {typeof drawLane} */
function drawSpans(pen, frame, row, lane) {
  const lens = frame.lensOf(row);
  const [top, height] = frame.band(row, lane.level);
  const last = firstAfter(lane.start, lens.to);
  for (let at = firstFrom(lane.end, lens.from); at < last; at++) {
    const item = lane.item(at);
    const { name, tone } = frame.scene.labels[lane.label[at]];
    const isDevice = item.track.category === "device";
    const { solid, soft } = pen.shade(tone, hash(isDevice ? item.track.name : name));
    const left = Math.floor(lens.near(lane.start[at]));
    const width = Math.floor(lens.near(lane.end[at])) - left;
    if (width < 3) {
      pen.box(solid, left, top, lane.isAlarm ? 2 : 1, height);
      if (width === 2) pen.box(soft, left + 1, top, 1, height);
      // Of those that start in this pixel, only the last can be long.
      const next = firstFrom(lane.start, lens.nextPixel(left), at + 1, last);
      at = Math.max(at, next - 2);
    } else if (!lane.isAlarm) {
      pen.box(soft, left, top, width, height);
      pen.box(solid, left, top, 1, height);
      const x = Math.max(left, lens.left) + 5;
      const room = Math.min(left + width, lens.right) - x - 3;
      if (!lane.isNamed || room < ROOM_FOR_TEXT) continue;
      const text = isDevice && row.members.length > 1 ? item.track.name : name;
      const used = pen.write(pen.colours.text, text, x, top + height / 2, room) + 7;
      const took = describeDuration(frame.scene, item);
      if (used + pen.width(took) < room) {
        pen.write(pen.colours.muted, took, x + used, top + height / 2);
      }
    }
  }
}

/** @type {typeof drawLane} */
function drawInstants(pen, frame, row, lane) {
  const lens = frame.lensOf(row);
  const [top, height] = frame.band(row, lane.level);
  const middle = top + height / 2;
  const last = firstAfter(lane.start, lens.to);
  let at = firstFrom(lane.start, lens.from);
  let [before, x] = [-Infinity, lens.x(lane.start[at])];
  while (at < last) {
    const next = firstFrom(lane.start, lens.nextPixel(x), at + 1, last);
    const nextX = next < last ? lens.x(lane.start[next]) : lens.right + 6;
    const [left, room] = [Math.floor(x), nextX - x];
    const isNamed = lane.isNamed && room > ROOM_FOR_TEXT + 12;
    const { name, tone } =
      frame.scene.labels[lane.label[isNamed ? gravest(frame, lane, at, next) : at]];
    const { solid } = pen.shade(tone, row.track.category === "firmware" ? row.track.id : 0);
    if (room < 3 && x - before < 3 && !lane.isAlarm) {
      const share = 0.3 + 0.7 * Math.min(1, Math.log2(next - at) / DENSEST);
      const tall = Math.round(height * share);
      pen.box(solid, left, top + height - tall, 1, tall);
    } else {
      pen.box(solid, left - 1, top + 2, 2, height - 4);
    }
    if (isNamed) {
      const isTrouble = tone === "error" || tone === "warning";
      const colour = isTrouble ? solid : pen.colours[tone === "faint" ? "muted" : "text"];
      const more = next - at > 1 ? `+${next - at - 1}` : "";
      const used = pen.write(colour, name, left + 5, middle, room - 12 - pen.width(more));
      if (more && used) pen.write(pen.colours.muted, more, left + used + 9, middle);
    }
    [at, before, x] = [next, x, nextX];
  }
}

/**
 * Of the first events in `from..to`, the one whose name stands for them all.
 * @type {(frame: Frame, lane: Lane, from: number, to: number) => number}
 */
function gravest({ scene: { gravity } }, { label }, from, to) {
  let found = from;
  for (let at = from; at < Math.min(to, from + 1000); at++) {
    if (gravity[label[at]] > gravity[label[found]]) found = at;
  }
  return found;
}
