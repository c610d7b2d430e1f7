// SPDX-License-Identifier: MIT OR Apache-2.0

// Draws every sleep along one axis: its outcome, and below that a plot for each figure.

/** @import { Selection } from "./selection.js" */
import { Pen } from "../canvas/pen.js";
import { clamp } from "../model/search.js";
import { countTicks, dateTicks, plotsOf } from "./scales.js";
import { isTrouble } from "./sleep.js";

/** In pixels: the margins, a tier of changes, the row of outcomes, a plot, a title, the dates. */
const [LEFT, RIGHT, TIER, OUTCOMES, PLOT, TITLE, DATES] = [56, 12, 20, 22, 84, 36, 26];
const MAX_TIERS = 3;
/** How many pixels away a mark is still under the pointer. */
const REACH = 10;
const BY_GRAVITY = ["good", "warning", "error"];

/** @typedef {{x: number, y: number, at: number}} Mark */

export class Chart {
  /** @type {Mark[]} Those that can be clicked. */
  marks = [];
  /** @type {{x: number, words: string}[]} */
  changes = [];
  span = [0, 1];
  width = 0;
  height = 0;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Selection} selection
   */
  constructor(canvas, selection) {
    this.canvas = canvas;
    this.selection = selection;
    this.sleeps = selection.overview.sleeps;
    this.plots = plotsOf(this.sleeps);
    const positions = Float64Array.from(this.sleeps, (_, at) => selection.positionOf(at)).sort();
    const [first, last] = [positions[0], positions[positions.length - 1]];
    const margin = Math.max((last - first) / 50, selection.isDated ? 30 : 0.5);
    this.whole = [first - margin, last + margin];
  }

  /** @type {(position: number) => number} */
  x = (position) =>
    LEFT +
    ((position - this.span[0]) / (this.span[1] - this.span[0])) * (this.width - LEFT - RIGHT);

  /** @type {(x: number) => number} */
  position = (x) =>
    this.span[0] +
    clamp((x - LEFT) / (this.width - LEFT - RIGHT), 0, 1) * (this.span[1] - this.span[0]);

  /** @type {(x: number) => boolean} */
  isInSight = (x) => x >= LEFT && x <= this.width - RIGHT;

  /**
   * The nearest mark. Among several that are as near, a failure.
   * @param {number} x
   * @param {number} y
   */
  markAt(x, y) {
    let [nearest, found] = [REACH, /** @type {Mark | undefined} */ (undefined)];
    for (const mark of this.marks) {
      const bonus = isTrouble(this.sleeps[mark.at].tone) ? 3 : 0;
      const distance = Math.hypot(mark.x - x, mark.y - y) - bonus;
      if (distance <= nearest) [nearest, found] = [distance, mark];
    }
    return found;
  }

  /** @param {{ring?: number, dragged?: number[]}} pointer The sleep under it, or what it has crossed. */
  draw({ ring, dragged } = {}) {
    const { canvas, selection } = this;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const pen = new Pen(context);
    [this.width, this.span] = [canvas.clientWidth, selection.span() ?? this.whole];
    pen.font("plain");
    const labels = this.#placeChanges(pen);
    const top = TIER * labels.reduce((most, { tier }) => Math.max(most, tier + 1), 0);
    const bottom = top + TITLE + OUTCOMES + this.plots.length * (TITLE + PLOT);
    this.height = bottom + DATES;
    canvas.style.height = `${this.height}px`;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.font("plain");

    const ticks = selection.isDated ? dateTicks : countTicks;
    for (const [position, text] of ticks(this.span, (this.width - LEFT) / 90)) {
      const [x, width] = [Math.round(this.x(position)), pen.width(text)];
      pen.box(pen.colours.line, x, bottom, 1, 5);
      pen.write(pen.colours.muted, text, Math.min(x - width / 2, this.width - width), bottom + 15);
    }
    for (const { x } of this.changes) {
      const tier = labels.find((label) => label.x === x)?.tier ?? 0;
      const line = (/** @type {CanvasRenderingContext2D} */ path) => {
        path.moveTo(x + 0.5, tier * TIER + 16);
        path.lineTo(x + 0.5, bottom);
      };
      pen.stroke(pen.colours.note, line, { dashes: [4, 3] });
    }
    for (const { words, left, width, tier } of labels) {
      pen.pill(
        { ground: pen.colours.note, ink: pen.colours.page },
        words,
        left,
        tier * TIER + 9,
        width,
      );
    }
    this.#drawSleeps(pen, top);
    for (const { x, y } of this.marks.filter(({ at }) => at === ring)) {
      pen.stroke(pen.colours.text, (path) => path.arc(x, y, 7, 0, 2 * Math.PI), { width: 1.5 });
    }
    if (dragged)
      pen.box(pen.colours.selected, dragged[0], top, dragged[1] - dragged[0], bottom - top);
  }

  /**
   * Gives each change's label a tier, the newest first. One that finds no room is only a line.
   * @param {Pen} pen
   */
  #placeChanges(pen) {
    const { overview, positionOf } = this.selection;
    this.changes = overview.changes
      .map(({ sleep, words }) => {
        // It came at some time between that sleep and the one before.
        const between = (positionOf(sleep) + positionOf(Math.max(0, sleep - 1))) / 2;
        return { x: Math.round(this.x(between)), words };
      })
      .filter(({ x }) => this.isInSight(x));
    const edges = Array(MAX_TIERS).fill(Infinity);
    return this.changes.toReversed().flatMap(({ x, words }) => {
      const width = Math.min(pen.width(words) + 12, 320, this.width);
      const left = clamp(x - width / 2, 0, this.width - width);
      const tier = edges.findIndex((edge) => left + width + 4 < edge);
      if (tier < 0) return [];
      edges[tier] = left;
      return [{ x, words, left, width, tier }];
    });
  }

  /**
   * @param {Pen} pen
   * @param {number} top
   */
  #drawSleeps(pen, top) {
    const { sleeps, selection } = this;
    const chosen = new Set(selection.chosen());
    /** @type {(at: number) => number} */
    const rank = (at) => (chosen.has(at) ? BY_GRAVITY.indexOf(sleeps[at].tone) + 1 : -1);
    const shown = [...sleeps.keys()]
      .map((at) => ({ at, x: this.x(selection.positionOf(at)) }))
      .filter(({ x }) => this.isInSight(x))
      .sort((a, b) => rank(a.at) - rank(b.at));
    const radius = shown.length > 600 ? 1.6 : shown.length > 120 ? 2.4 : 3.4;
    const { faint, good, warning, error, landmark } = pen.tones;
    this.marks = [];

    /**
     * Marks that are not plain differ in shape too.
     * @type {(mark: Mark, plain: string, isAmiss: boolean, isAbove?: boolean) => void}
     */
    const draw = (mark, plain, isAmiss, isAbove) => {
      const { x, y, at } = mark;
      const tone = isAmiss && sleeps[at].tone === "good" ? "warning" : sleeps[at].tone;
      const colour = tone === "error" ? error.solid : tone === "warning" ? warning.solid : plain;
      const size = tone === "error" ? Math.max(4, radius + 1.5) : radius + 1;
      pen.shape(chosen.has(at) ? colour : faint.soft, (path) => {
        const corners = tone === "error" ? [0, -1, 1, 0, 0, 1, -1, 0] : [0, -1, 1, 0.8, -1, 0.8];
        if (!isTrouble(tone) && !isAbove) path.arc(x, y, radius, 0, 2 * Math.PI);
        else
          for (let i = 0; i < corners.length; i += 2)
            path.lineTo(x + corners[i] * size, y + corners[i + 1] * size);
      });
      if (chosen.has(at)) this.marks.push(mark);
    };

    this.#title(pen, "Outcome", top);
    const middle = top + TITLE + OUTCOMES / 2 - 4;
    pen.box(pen.colours.grid, LEFT, middle, this.width - LEFT - RIGHT, 1);
    for (const { x, at } of shown) {
      // Failures lie above the line, where a crowd of good sleeps does not touch them.
      draw({ x, y: middle + (isTrouble(sleeps[at].tone) ? -5 : 5), at }, good.solid, false);
    }
    this.plots.forEach(({ title, value, reading, isAmiss, top: most }, place) => {
      const ceiling = top + TITLE + OUTCOMES + place * (TITLE + PLOT) + TITLE;
      this.#title(pen, title, ceiling - TITLE);
      for (const share of [0, 0.5, 1]) {
        const [y, text] = [Math.round(ceiling + PLOT * (1 - share)), reading(most * share)];
        pen.box(share ? pen.colours.grid : pen.colours.line, LEFT, y, this.width - LEFT - RIGHT, 1);
        pen.write(pen.colours.muted, text, LEFT - 8 - pen.width(text), y);
      }
      for (const { x, at } of shown) {
        const figure = value(sleeps[at]);
        if (figure === null) continue;
        const y = ceiling + PLOT * (1 - Math.min(1, figure / most));
        draw({ x, y, at }, landmark.solid, isAmiss(sleeps[at]), figure > most);
      }
    });
  }

  /** @type {(pen: Pen, text: string, top: number) => void} */
  #title(pen, text, top) {
    pen.font("bold");
    pen.box(pen.colours.page, LEFT - 2, top + 12, pen.width(text) + 6, 16);
    pen.write(pen.colours.text, text, LEFT, top + 20);
    pen.font("plain");
  }
}
