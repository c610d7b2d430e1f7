// SPDX-License-Identifier: MIT OR Apache-2.0

// Lanes: runs of events that do not overlap, so that both their starts and their ends are sorted.

/** @import { Item, Scene, Track } from "./types.js" */
/** @import { Filter } from "./filter.js" */
import { firstFrom } from "./search.js";

/**
 * @typedef {object} Lane
 * @property {number} level How far down its row it is drawn.
 * @property {boolean} hasSpans
 * @property {boolean} isNamed Whether names fit, which they do not where lanes lie on each other.
 * @property {boolean} [isAlarm] It repeats the warnings or errors of another lane.
 * @property {Float64Array} start
 * @property {Float64Array} end
 * @property {Uint32Array} label
 * @property {(index: number) => Item} item
 */

/** Deeper lanes are drawn on the last level. */
const MAX_LEVELS = 12;
/** Sorting more events than this would be felt, so their tracks are laid on each other. */
const MAX_MERGED = 200_000;
/** How many levels findings take, a log's warnings and errors, and its other lines. */
const DEALT = { findings: 2, trouble: 3, lines: 7 };

/**
 * The lanes that show all of `tracks` in one row.
 * @param {Scene} scene
 * @param {Filter} filter
 * @param {Track[]} tracks
 * @returns {Lane[]}
 */
export function lanesOf(scene, filter, tracks) {
  const wholes = tracks.map((track) => whole(track, filter)).filter((lane) => lane.start.length);
  const spans = spread(wholes.filter((lane) => lane.hasSpans));
  const level = spans.reduce((level, lane) => Math.max(level, lane.level + 1), 0);
  const instants = merge(wholes.filter((lane) => !lane.hasSpans));
  const dealt = instants.flatMap((lane) => dealOut(scene, lane, tracks[0].category));
  const lanes = [...spans, ...dealt.map((lane) => ({ ...lane, level: level + lane.level }))];
  return [...lanes, ...lanes.flatMap((lane) => alarms(scene, lane))];
}

/**
 * @param {Track} track
 * @param {Filter} filter
 * @returns {Lane}
 */
function whole(track, filter) {
  const { start, end, label } = track;
  /** @type {Lane["item"]} */
  const item = (row) => ({ track, row });
  const hasSpans = track.shape === "spans";
  const lane = { level: 0, hasSpans, isNamed: true, start, end, label, item };
  return filter.isOn ? where(lane, (row) => filter.passes(track, row)) : lane;
}

/**
 * Gives spans their levels: those of their track if it is alone, or else the first that is free.
 * @param {Lane[]} lanes
 */
function spread(lanes) {
  const merged = merge(lanes);
  return merged.flatMap((lane) => {
    /** @type {number[][]} */
    const levels = [];
    /** @type {number[]} */
    const ends = [];
    lane.start.forEach((start, index) => {
      const { track, row } = lane.item(index);
      const free = () => (ends.findIndex((end) => end <= start) + 1 || ends.length + 1) - 1;
      const level = merged.length === lanes.length ? track.lane[row] : free();
      ends[level] = lane.end[index];
      (levels[level] ??= []).push(index);
    });
    return levels.filter(Boolean).map((indices, level) => ({
      ...pick(lane, indices),
      level: Math.min(level, MAX_LEVELS - 1),
      isNamed: lane.isNamed && level < MAX_LEVELS,
    }));
  });
}

/**
 * One lane, sorted by its starts, unless that takes too long.
 * @param {Lane[]} lanes
 * @returns {Lane[]}
 */
function merge(lanes) {
  if (lanes.length < 2) return lanes;
  const total = lanes.reduce((sum, lane) => sum + lane.start.length, 0);
  if (total > MAX_MERGED) return lanes.map((lane) => ({ ...lane, isNamed: false }));
  const items = lanes.flatMap((lane) => Array.from(lane.start, (_, index) => lane.item(index)));
  items.sort(
    (a, b) =>
      a.track.start[a.row] - b.track.start[b.row] || b.track.end[b.row] - a.track.end[a.row],
  );
  return [
    {
      ...lanes[0],
      start: Float64Array.from(items, ({ track, row }) => track.start[row]),
      end: Float64Array.from(items, ({ track, row }) => track.end[row]),
      label: Uint32Array.from(items, ({ track, row }) => track.label[row]),
      item: (index) => items[index],
    },
  ];
}

/**
 * Deals instants with long names out over several levels, so that more of the names can be read.
 * A log's trouble has the top ones to itself, where no other line cuts it short.
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {string} category
 */
function dealOut(scene, lane, category) {
  if (category === "finding") return deal(scene, lane, 0, DEALT.findings);
  if (category !== "log") return [lane];
  const [grave, rest] = [true, false].map((wanted) =>
    where(lane, (index) => scene.gravity[lane.label[index]] > 0 === wanted),
  );
  const trouble = deal(scene, grave, 0, DEALT.trouble);
  return [...trouble, ...deal(scene, rest, trouble.length, DEALT.lines)];
}

/**
 * Each cycle starts on the `top` level, so that two which went alike also look alike.
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {number} top
 * @param {number} count
 */
function deal({ cycles }, lane, top, count) {
  const firsts = new Set(cycles.map(({ places }) => firstFrom(lane.start, places[0][0])));
  /** @type {number[][]} */
  const levels = [];
  for (let index = 0, turn = 0; index < lane.start.length; index++, turn++) {
    if (firsts.has(index)) turn = 0;
    (levels[turn % count] ??= []).push(index);
  }
  return levels.map((indices, level) => ({ ...pick(lane, indices), level: top + level }));
}

/**
 * Warnings and errors once more, to be drawn on top: a pixel shows only one of its events.
 * @param {Scene} scene
 * @param {Lane} lane
 */
function alarms({ gravity }, lane) {
  const grave = where(lane, (index) => gravity[lane.label[index]] > 0);
  return [1, 2]
    .map((wanted) => where(grave, (index) => gravity[grave.label[index]] === wanted))
    .filter(({ start }) => start.length > 0 && start.length < lane.start.length)
    .map((found) => ({ ...found, isNamed: false, isAlarm: true }));
}

/**
 * @param {Lane} lane
 * @param {(index: number) => boolean} test
 */
function where(lane, test) {
  const indices = [];
  for (let index = 0; index < lane.start.length; index++) if (test(index)) indices.push(index);
  return pick(lane, indices);
}

/**
 * @param {Lane} lane
 * @param {number[]} indices
 * @returns {Lane}
 */
function pick(lane, indices) {
  /** @type {<T extends Float64Array | Uint32Array>(from: T, to: T) => T} */
  const gather = (from, to) => {
    for (let at = 0; at < indices.length; at++) to[at] = from[indices[at]];
    return to;
  };
  const start = gather(lane.start, new Float64Array(indices.length));
  return {
    ...lane,
    start,
    end: lane.hasSpans ? gather(lane.end, new Float64Array(indices.length)) : start,
    label: gather(lane.label, new Uint32Array(indices.length)),
    item: (index) => lane.item(indices[index]),
  };
}
