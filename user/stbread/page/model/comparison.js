// SPDX-License-Identifier: MIT OR Apache-2.0

// Lays one cycle beside a good one, and finds where they part.

/** @import { Cycle, Item, Scene } from "./types.js" */
import { sectionAt } from "./axis.js";
import { cycleById, itemAt, nameOf, startOf } from "./scene.js";
import { firstAfter, firstFrom } from "./search.js";

/**
 * @typedef {object} Parting
 * @property {[number, number]} level Positions in the two cycles that are drawn level.
 * @property {number | null} at Where the cycle parts from the good one.
 * @property {Item} [expected] What the good cycle did next.
 * @property {boolean} [isMissing] The other one never did.
 * @property {string} words
 */

/** @typedef {Parting & {bad: Cycle, good: Cycle, steps: Item[]}} Comparison */

/** The categories whose events are steps of a sleep. */
const STEPS = ["firmware", "phase", "device", "log"];
const MOST_STEPS = 20_000;
/** This many good cycles tell what is usual. */
const BASELINE = 8;
const LEAD = "A lead, not a verdict.";

/**
 * The good cycles that are measured as `cycle` is, the best to compare with first.
 * @param {Scene} scene
 * @param {Cycle} cycle
 */
export function peers(scene, cycle) {
  /** @param {Cycle} it */
  const unit = (it) => sectionAt(scene, it.places[0][0])?.unit;
  const chosen = scene.divergences.find((it) => it.cycle === cycle.id)?.good_cycle;
  const penalty = scene.cycles.length;
  /** @param {Cycle} it */
  const distance = (it) =>
    it.id === chosen
      ? 0
      : Math.abs(cycle.id - 0.25 - it.id) +
        penalty * (Number(it.kind !== cycle.kind) + 2 * Number(unit(it) !== unit(cycle)));
  const good = scene.cycles.filter((it) => it.tone === "good" && it !== cycle);
  return good.sort((a, b) => distance(a) - distance(b));
}

/**
 * @param {Scene} scene
 * @param {number[]} ids The cycle, and the good one.
 * @returns {Comparison | null}
 */
export function compare(scene, ids) {
  const [bad, good] = ids.map((id) => cycleById(scene, id));
  if (!bad || !good || bad === good) return null;
  const steps = stepsOf(scene, bad);
  const traced = byTrace(scene, bad, good);
  const parting = traced ?? bySteps(scene, bad, good, steps);
  const [ours, theirs] = parting.level.map((at) => sectionAt(scene, at)?.unit);
  const words = [
    !traced && scene.omission && "This page lacks events, so this may be wrong.",
    parting.words,
    ours !== theirs && `The scales differ: ${ours} against ${theirs}.`,
  ];
  return { ...parting, words: words.filter(Boolean).join(" "), bad, good, steps };
}

/**
 * @param {Scene} scene
 * @param {Cycle} cycle
 */
function stepsOf(scene, { places: [[from, to]] }) {
  const tracks = scene.tracks.filter((track) => STEPS.includes(track.category));
  const items = tracks.flatMap((track) => {
    const first = firstFrom(track.start, from);
    const length = Math.min(MOST_STEPS, firstAfter(track.start, to) - first);
    return Array.from({ length }, (_, at) => ({ track, row: first + at }));
  });
  return items.sort((a, b) => startOf(a) - startOf(b));
}

/**
 * What makes two events the same step. A message's numbers differ from cycle to cycle.
 * @param {Scene} scene
 * @param {Item} item
 */
function keyOf(scene, item) {
  const name = nameOf(scene, item);
  const { id, category } = item.track;
  return `${id} ${category === "log" ? name.replace(/\d+/g, "0") : name}`;
}

/** @type {(scene: Scene, item: Item) => string} */
const quote = (scene, item) =>
  `“${item.track.category === "device" ? `${item.track.name} ` : ""}${nameOf(scene, item)}”`;

/**
 * The stall or the slow step that stbread found in the trace.
 * @param {Scene} scene
 * @param {Cycle} bad
 * @param {Cycle} good
 * @returns {Parting | undefined}
 */
function byTrace(scene, bad, good) {
  const found = scene.divergences.find((it) => it.cycle === bad.id);
  const [last, next] = found?.good_step?.map((at) => itemAt(scene, at, ["firmware"])) ?? [];
  if (!found || !last || !next) return;
  const steps = stepsOf(scene, good);
  const keys = steps.map((step) => keyOf(scene, step));
  const from = keys.indexOf(keyOf(scene, last));
  const to = keys.indexOf(keyOf(scene, next), from + 1);
  if (from < 0 || to < 0) return;
  const isMissing = found.until === null;
  const fate = isMissing ? "never came" : "came late";
  return {
    level: [found.at, startOf(steps[keys.lastIndexOf(keys[from], to - 1)])],
    at: found.at,
    expected: steps[to],
    isMissing,
    words: `After ${quote(scene, last)}, ${quote(scene, next)} ${fate}. ${LEAD}`,
  };
}

/**
 * The first trouble that no good cycle has, or else the first step of theirs that is missing.
 * @param {Scene} scene
 * @param {Cycle} bad
 * @param {Cycle} good
 * @param {Item[]} ours
 * @returns {Parting}
 */
function bySteps(scene, bad, good, ours) {
  /** @type {(steps: Item[]) => string[]} */
  const keysOf = (steps) => steps.map((step) => keyOf(scene, step));
  const theirs = stepsOf(scene, good);
  const [ourKeys, theirKeys] = [ours, theirs].map(keysOf);
  const others = peers(scene, bad).filter((it) => it !== good && it.kind === good.kind);
  const usual = [theirKeys, ...others.slice(0, BASELINE).map((it) => keysOf(stepsOf(scene, it)))];
  const [taken, ...sets] = [ourKeys, ...usual].map((keys) => new Set(keys));
  /** @type {[number, number]} */
  const starts = [bad.places[0][0], good.places[0][0]];
  /** @type {(key: string | undefined) => [number, number]} */
  const levelAt = (key) =>
    key === undefined
      ? starts
      : [startOf(ours[ourKeys.indexOf(key)]), startOf(theirs[theirKeys.indexOf(key)])];

  const grave = scene.findings.filter((finding) => finding.severity !== "info");
  const quoted = new Set([bad, ...grave].flatMap(({ evidence }) => evidence.map((it) => it.at)));
  const extra = ours.findIndex(({ track, row }, at) => {
    const isTrouble = scene.gravity[track.label[row]] > 0 || quoted.has(track.start[row]);
    return isTrouble && !sets.some((set) => set.has(ourKeys[at]));
  });
  if (extra >= 0) {
    return {
      level: levelAt(ourKeys.slice(0, extra).findLast((key) => sets[0].has(key))),
      at: startOf(ours[extra]),
      words: `Only cycle ${bad.id} has ${quote(scene, ours[extra])}. ${LEAD}`,
    };
  }
  const missing = theirKeys.findIndex((key) => !taken.has(key) && sets.every((s) => s.has(key)));
  if (missing < 0) {
    const words = `Cycle ${bad.id} lacks no usual step, and has no trouble of its own.`;
    return { level: starts, at: null, words };
  }
  const level = levelAt(theirKeys.slice(0, missing).findLast((key) => taken.has(key)));
  const expected = theirs[missing];
  const words = `${quote(scene, expected)} is missing from cycle ${bad.id}. ${LEAD}`;
  return { level, at: level[0], expected, isMissing: true, words };
}
