// SPDX-License-Identifier: MIT OR Apache-2.0

// Where everything is on the canvas, in one frame.

/** @import { Row } from "../model/rows.js" */
/** @import { Item, Stretch } from "../model/types.js" */
/** @import { Viewer } from "../model/viewer.js" */
import { PADDING } from "../model/rows.js";
import { clamp, firstAfter, firstFrom, partition } from "../model/search.js";
import { Lens } from "./lens.js";

/** The middles of the ruler's tiers: what the axis measures, its readings, and flags. */
export const TIERS = { section: 9, readings: 28, flags: 46 };
export const RULER = 56;
/** How many pixels away an event is still under the pointer. */
const REACH = 5;

export class Frame {
  /**
   * @param {Viewer} viewer
   * @param {HTMLElement} scroller
   */
  constructor(viewer, { clientWidth, clientHeight, scrollTop }) {
    this.viewer = viewer;
    this.scene = viewer.scene;
    this.width = clientWidth;
    this.height = clientHeight;
    this.scroll = Math.round(scrollTop);
    this.comparison = viewer.comparison();
    /** The width of the rows' names. */
    this.gutter = Math.round(clamp(clientWidth * 0.16, 110, 260)) + (this.comparison ? 40 : 0);

    const [folding, { view }] = [viewer.folding(), viewer.state];
    /** @type {Stretch} */
    const pixels = [this.gutter, Math.max(this.gutter + 1, clientWidth)];
    this.lens = this.badLens = this.goodLens = new Lens(folding, view, pixels);
    if (this.comparison) {
      const { stretches, level } = this.comparison;
      const shift = folding.fold(level[1]) - folding.fold(level[0]);
      this.badLens = new Lens(folding, view, pixels, 0, stretches[0]);
      this.goodLens = new Lens(folding, view, pixels, shift, stretches[1]);
    }
    const rows = viewer.rows();
    const first = partition(0, rows.length, (at) => this.top(rows[at]) + rows[at].height <= RULER);
    const last = partition(first, rows.length, (at) => this.top(rows[at]) < clientHeight);
    /** The rows that are in view. */
    this.rows = rows.slice(first, last);
  }

  /** @type {(row: Row) => number} */
  top = (row) => RULER + row.top - this.scroll;

  /** @type {(row: Row) => Lens} */
  lensOf = (row) => (row.isTwin ? this.goodLens : this.badLens);

  /** @type {(y: number) => Row | undefined} */
  rowAt = (y) => (y < RULER ? undefined : this.rows.findLast((row) => this.holds(row, y)));

  /** @type {(row: Row, y: number) => boolean} */
  holds = (row, y) => y >= this.top(row) && y < this.top(row) + row.height;

  /**
   * The top and the height of one level of a row.
   * @param {Row} row
   * @param {number} level
   */
  band(row, level) {
    const isAlone = row.height - 2 * PADDING < 2 * row.step;
    const height = isAlone ? row.height - 2 * PADDING : row.step;
    return [this.top(row) + PADDING + level * row.step, height - 1];
  }

  /**
   * The event or the sample under the pointer.
   * @param {number} x
   * @param {number} y
   * @returns {Item | undefined}
   */
  itemAt(x, y) {
    const row = this.rowAt(y);
    if (!row || x < this.gutter) return;
    const lens = this.lensOf(row);
    const position = lens.position(x);
    if (row.track.shape === "counter") {
      const at = firstAfter(row.track.start, position) - 1;
      return at >= 0 ? { track: row.track, row: at } : undefined;
    }
    let [nearest, found] = [REACH, /** @type {Item | undefined} */ (undefined)];
    for (const lane of row.lanes) {
      const [top, height] = this.band(row, lane.level);
      if (y < top - 1 || y > top + height + 1) continue;
      const next = firstFrom(lane.end, position);
      for (const at of [next - 1, next]) {
        if (!(lane.end[at] >= lens.from && lane.start[at] <= lens.to)) continue;
        const away = Math.max(0, lens.x(lane.start[at]) - x, x - lens.x(lane.end[at]));
        const distance = lane.isAlarm ? away - 1 : away;
        if (distance <= nearest) [nearest, found] = [distance, lane.item(at)];
      }
    }
    return found;
  }

  /**
   * The rectangle of an item, if it is in sight.
   * @param {Item} item
   * @returns {[number, number, number, number] | undefined}
   */
  rectangleOf({ track, row: index }) {
    const [start, end] = [track.start[index], track.end[index]];
    for (const row of this.rows.filter((it) => it.track === track || it.members.includes(track))) {
      const lens = this.lensOf(row);
      if (end < lens.from || start > lens.to) continue;
      const lane = row.lanes.find((lane) => {
        for (let at = firstFrom(lane.start, start); lane.start[at] === start; at++) {
          if (lane.item(at).track === track && lane.item(at).row === index) return true;
        }
      });
      if (!lane && track.shape !== "counter") continue;
      const [top, height] = this.band(row, lane?.level ?? 0);
      const left = lens.near(start);
      return [left, top, lens.near(end) - left, lane ? height : row.height - 2 * PADDING];
    }
  }
}
