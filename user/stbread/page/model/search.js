// SPDX-License-Identifier: MIT OR Apache-2.0

// Binary searches, on which the speed of everything else rests.

/**
 * The first index in `low..high` for which `isBefore` no longer holds.
 * @param {number} low
 * @param {number} high
 * @param {(index: number) => boolean} isBefore
 */
export function partition(low, high, isBefore) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * The first index whose value is at least `value`.
 * @param {Float64Array} sorted
 * @param {number} value
 */
export function firstFrom(sorted, value, low = 0, high = sorted.length) {
  return partition(low, high, (index) => sorted[index] < value);
}

/**
 * The first index whose value is more than `value`.
 * @param {Float64Array} sorted
 * @param {number} value
 */
export function firstAfter(sorted, value) {
  return partition(0, sorted.length, (index) => sorted[index] <= value);
}

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
