// SPDX-License-Identifier: MIT OR Apache-2.0

// The first rows of a table in any order, without sorting millions.

/** @import { Item, Stretch, Track } from "./types.js" */
/** @import { Filter } from "./filter.js" */
import { rowsAround } from "./scene.js";

/** @typedef {(track: Track, row: number) => number} Key */

const { compare } = new Intl.Collator("en");

/**
 * Counts the items that touch `stretch` and pass `filter`, and gives the first `most` of them.
 * @param {Track[]} tracks
 * @param {Stretch} stretch
 * @param {Filter} filter
 * @param {{key: Key, way: number, most: number}} order Items whose key is NaN come last.
 *   Ties go by time, so that every `most` gives the start of one and the same list.
 * @returns {{count: number, rows: Item[]}}
 */
export function list(tracks, stretch, filter, { key, way, most }) {
  /** @type {(Item & {rank: number, tie: number})[]} */
  const best = [];
  let [count, worst] = [0, { rank: NaN, tie: NaN }];
  const prune = () => {
    best.sort((a, b) => a.rank - b.rank || a.tie - b.tie);
    best.length = Math.min(best.length, most);
    worst = best[most - 1] ?? worst;
  };
  for (const track of tracks) {
    const [first, last] = rowsAround(track, stretch);
    // From the end that most likely comes first, so that nearly all fall short of `worst`.
    const isBackwards = first < last && way * key(track, last - 1) < way * key(track, first);
    for (let step = 0; step < last - first; step++) {
      const row = isBackwards ? last - 1 - step : first + step;
      if (track.end[row] < stretch[0] || !filter.passes(track, row)) continue;
      count++;
      const value = key(track, row);
      const rank = Number.isNaN(value) ? Number.MAX_VALUE : way * value;
      const tie = track.start[row];
      if (rank > worst.rank || (rank === worst.rank && tie >= worst.tie)) continue;
      if (best.push({ track, row, rank, tie }) >= 4 * most) prune();
    }
  }
  prune();
  return { count, rows: best };
}

/**
 * Each text's place in alphabetical order.
 * @param {string[]} texts
 */
export function ranks(texts) {
  const order = [...texts.keys()].sort((a, b) => compare(texts[a], texts[b]));
  const ranks = new Uint32Array(texts.length);
  order.forEach((index, rank) => (ranks[index] = rank));
  return ranks;
}

/**
 * For rows that are few enough to sort whole. What is unknown comes last.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string | number | null | undefined} key
 * @param {number} way
 */
export function sorted(rows, key, way) {
  return rows.toSorted((first, second) => {
    const [a, b] = [key(first) ?? null, key(second) ?? null];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    if (typeof a === "number" && typeof b === "number") return way * (a - b);
    return way * compare(String(a), String(b));
  });
}
