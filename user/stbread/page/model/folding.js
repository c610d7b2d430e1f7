// SPDX-License-Identifier: MIT OR Apache-2.0

// Shortens the long, quiet stretches of the axis, so that milliseconds show beside hours.
//
// A fold is only drawn smaller: whatever lies in it is still there to zoom into.

/** @import { Scene, Stretch } from "./types.js" */
import { extent, sectionAt, sectionsIn } from "./axis.js";
import { firstAfter, firstFrom, partition } from "./search.js";

/**
 * @typedef {object} Fold
 * @property {"asleep" | "awake" | "gap"} kind A gap lies between two clocks.
 * @property {number} start
 * @property {number} end
 * @property {number} size How long it is drawn.
 */

/** Of a cycle's time awake: how much one of its folds takes, and how much all of them may. */
const [ONE_SLEEP, ALL_SLEEPS] = [0.16, 0.4];
/** In cycles of the usual length: what is kept beside each cycle, and what the rest shrinks to. */
const [MARGIN, BETWEEN] = [0.25, 0.5];
/** A cycle of which only one moment is known is given this much room. */
const [LEAST_AWAKE, LEAST_STEPS] = [1e5, 8];
/** In a recording, the time awake is what was asked for. */
const RECORDED = ["gpu", "call", "marker"];

export class Folding {
  /**
   * @param {Scene} scene
   * @param {boolean} isOn Gaps have no length to show, so they shrink even if this is false.
   */
  constructor(scene, isOn) {
    const places = scene.cycles.flatMap((cycle) => cycle.places).sort((a, b) => a[0] - b[0]);
    const cycles = places.map((place) => foldCycle(scene, place));
    const lengths = Float64Array.from(cycles, (cycle) => cycle.awake).sort();
    const [first, last] = extent(scene);
    /** The time awake of a middling cycle. */
    this.usual = lengths[lengths.length >> 1] ?? (last - first) / 20;

    const quiet = () => [...cycles.flatMap((c) => c.folds), ...between(scene, places, this.usual)];
    const all = [...gaps(scene, this.usual), ...(isOn ? quiet() : [])];
    all.sort((a, b) => a.start - b.start);
    /** @type {Fold[]} */
    this.folds = [];
    const [positions, shown] = [[first], [first]];
    for (const fold of all) {
      const [position, drawn] = [positions[positions.length - 1], shown[shown.length - 1]];
      if (fold.start < position) continue;
      const start = drawn + (fold.start - position);
      positions.push(fold.start, fold.end);
      shown.push(start, start + fold.size);
      this.folds.push(fold);
    }
    this.positions = Float64Array.from(positions);
    this.shown = Float64Array.from(shown);
  }

  /** @type {(position: number) => number} */
  fold = (position) => convert(position, this.positions, this.shown);

  /** @type {(shown: number) => number} */
  unfold = (shown) => convert(shown, this.shown, this.positions);

  /** @param {Stretch} stretch */
  foldsIn([from, to]) {
    const { folds } = this;
    const first = partition(0, folds.length, (at) => folds[at].end <= from);
    const last = partition(first, folds.length, (at) => folds[at].start < to);
    return folds.slice(first, last);
  }
}

/**
 * Linear between the points, and one to one beyond them.
 * @param {number} value
 * @param {Float64Array} from
 * @param {Float64Array} to
 */
function convert(value, from, to) {
  const at = Math.max(0, firstAfter(from, value) - 1);
  const isInFold = at % 2 === 1;
  const scale = isInFold ? (to[at + 1] - to[at]) / (from[at + 1] - from[at]) : 1;
  return to[at] + (value - from[at]) * scale;
}

/**
 * @param {Scene} scene
 * @param {Stretch} place
 * @returns {{awake: number, folds: Fold[]}}
 */
function foldCycle(scene, [from, to]) {
  const { asleep } = scene;
  const { unit, stride = 1, resolution = 1 } = sectionAt(scene, from) ?? {};
  const least = unit === "order" ? LEAST_STEPS * stride : Math.max(LEAST_AWAKE, resolution);
  const first = partition(0, asleep.length, (at) => asleep[at][0] < from);
  const last = partition(first, asleep.length, (at) => asleep[at][1] <= to + 1);
  const sleeps = asleep.slice(first, last);
  const slept = sleeps.reduce((sum, [start, end]) => sum + (end - start), 0);
  const awake = Math.max(least, to - from - slept);
  const long = sleeps.filter(([start, end]) => end - start > awake * 2 * ONE_SLEEP);
  const size = awake * Math.min(ONE_SLEEP, ALL_SLEEPS / long.length);
  return { awake, folds: long.map(([start, end]) => ({ kind: "asleep", start, end, size })) };
}

/** @type {(stretch: Stretch, position: number) => boolean} */
const holds = ([start, end], position) => start <= position && position <= end;

/**
 * @param {Scene} scene
 * @param {Stretch[]} places
 * @param {number} usual
 * @returns {Fold[]}
 */
function between(scene, places, usual) {
  const recorded = scene.tracks.filter((track) => RECORDED.includes(track.category));
  // A crash after a cycle must not be squeezed into a fold.
  const errors = scene.findings
    .filter(({ severity, at }) => severity === "error" && !places.some((it) => holds(it, at)))
    .map(({ at }) => [at - usual, at + usual]);
  const kept = places.length ? [...places, ...errors].sort((a, b) => a[0] - b[0]) : [];
  let reach = -Infinity;
  const edges = kept.flatMap(([start, end]) => {
    reach = Math.max(reach, end);
    return [start - usual * MARGIN, reach + usual * MARGIN];
  });
  const bounds = edges.length ? [-Infinity, ...edges, Infinity] : [];
  /** @type {Fold[]} */
  const folds = [];
  for (let at = 0; at < bounds.length; at += 2) {
    for (const section of sectionsIn(scene, [bounds[at], bounds[at + 1]])) {
      const start = Math.max(section.start, bounds[at]);
      const end = Math.min(section.end, bounds[at + 1]);
      const isBusy = recorded.some((t) => firstFrom(t.start, start) < firstFrom(t.start, end));
      if (end - start > usual * 4 * BETWEEN && !isBusy) {
        folds.push({ kind: "awake", start, end, size: usual * BETWEEN });
      }
    }
  }
  return folds;
}

/**
 * @param {Scene} scene
 * @param {number} usual
 * @returns {Fold[]}
 */
function gaps({ sections }, usual) {
  return sections.slice(1).flatMap(({ start: end }, at) => {
    const start = sections[at].end;
    return start < end ? [{ kind: "gap", start, end, size: usual * ONE_SLEEP }] : [];
  });
}
