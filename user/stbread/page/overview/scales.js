// SPDX-License-Identifier: MIT OR Apache-2.0

// What the chart plots, and the readings along its axes.

/** @import { Sleep } from "./overview-types.js" */
import { MONTHS } from "../model/dates.js";
import { duration, roundUp, whole } from "../model/units.js";
import { twoDigits } from "./sleep.js";

/**
 * @typedef {object} Plot
 * @property {string} title
 * @property {(sleep: Sleep) => number | null} value
 * @property {(value: number) => string} reading
 * @property {(sleep: Sleep) => boolean} isAmiss Whether a finding is about this figure.
 * @property {number} top The highest reading. What lies above it is drawn there, as an arrow.
 */

const [HOUR, DAY] = [3600, 86400];
const STEPS = [60, 300, 900, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY];

/**
 * The measures that any sleep has a figure for.
 * @param {Sleep[]} sleeps
 * @returns {Plot[]}
 */
export function plotsOf(sleeps) {
  const isGauged = sleeps.some((sleep) => sleep.percent_per_night !== null);
  /** @type {(Omit<Plot, "top"> & {top?: number})[]} */
  const all = [
    {
      title: isGauged ? "Drain, in a night of 8 hours" : "Drain",
      value: (sleep) => (isGauged ? sleep.percent_per_night : sleep.watts),
      reading: (value) => `${Number(value.toPrecision(3))}${isGauged ? "%" : " W"}`,
      isAmiss: (sleep) => sleep.has_high_drain,
    },
    {
      title: "Time asleep that was in S0i3",
      value: (sleep) => sleep.residency,
      reading: (value) => `${value}%`,
      isAmiss: (sleep) => sleep.has_low_residency,
      top: 100,
    },
    {
      title: "Time to resume",
      value: (sleep) => sleep.resume_us,
      reading: (value) => (value ? duration(value * 1e3) : "0"),
      isAmiss: () => false,
    },
  ];
  return all.flatMap((plot) => {
    const values = Float64Array.from(sleeps.flatMap((sleep) => plot.value(sleep) ?? [])).sort();
    if (!values.length) return [];
    // One wild figure must not flatten all the others.
    const high = Math.min(values[values.length - 1], 5 * values[Math.floor(values.length * 0.9)]);
    const half = high > 0 ? high / 2 : 1;
    const step = roundUp(half) / 5;
    return [{ top: 2 * step * Math.ceil(half / step), ...plot }];
  });
}

/**
 * At most about `most` round dates between two times, in the reader's zone.
 * @param {number[]} span In seconds since 1970.
 * @param {number} most
 * @returns {[number, string][]}
 */
export function dateTicks([from, to], most) {
  const least = (to - from) / most;
  const step = STEPS.find((it) => it >= least);
  const months = Math.ceil(least / (30 * DAY));
  const date = new Date(from * 1e3);
  date.setHours(step && step < HOUR ? date.getHours() : 0, 0, 0, 0);
  if (!step) date.setDate(1);
  /** @type {[number, string][]} */
  const ticks = [];
  while (date.getTime() <= to * 1e3) {
    const [hours, minutes, month] = [date.getHours(), date.getMinutes(), MONTHS[date.getMonth()]];
    const day = step ? `${month} ${date.getDate()}` : `${month} ${date.getFullYear()}`;
    const time = step && step < DAY ? `${twoDigits(hours)}:${twoDigits(minutes)}` : "";
    const text = !time || time === "00:00" ? day : ticks.length ? time : `${day} ${time}`;
    if (date.getTime() >= from * 1e3) ticks.push([date.getTime() / 1e3, text]);
    if (!step) date.setMonth(date.getMonth() + months);
    else if (step >= DAY) date.setDate(date.getDate() + step / DAY);
    else date.setTime(date.getTime() + step * 1e3);
  }
  return ticks;
}

/** @type {typeof dateTicks} */
export function countTicks([from, to], most) {
  const step = roundUp(Math.max(1, (to - from) / most));
  const first = Math.max(1, Math.ceil(from / step));
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, at) => {
    const count = (first + at) * step;
    return [count, `#${whole(count)}`];
  });
}
