// SPDX-License-Identifier: MIT OR Apache-2.0

// Sums up a column, once.

/** @type {WeakMap<Float64Array, {known: number, least: number, most: number, sum: number}>} */
const done = new WeakMap();

/**
 * Leaves out what is NaN. If all is, so are the least and the most.
 * @param {Float64Array} column
 */
export function statistics(column) {
  const all = done.get(column) ?? { known: 0, least: NaN, most: NaN, sum: 0 };
  if (done.has(column)) return all;
  for (const value of column) {
    if (Number.isNaN(value)) continue;
    if (!(value >= all.least)) all.least = value;
    if (!(value <= all.most)) all.most = value;
    all.sum += value;
    all.known++;
  }
  done.set(column, all);
  return all;
}
