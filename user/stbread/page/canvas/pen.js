// SPDX-License-Identifier: MIT OR Apache-2.0

// The canvas's colours, which come from the style sheet, and its few strokes.

/** @import { Tone } from "../model/types.js" */

const NAMES = /** @type {const} */ ([
  "page",
  "panel",
  "line",
  "grid",
  "text",
  "muted",
  "accent",
  "selected",
  "fold",
  "twin",
  "note",
  "error",
  "warning",
]);
/** Nothing near red, amber or green: they say how something went. */
const HUES = [212, 258, 186, 234, 280, 199, 246];

/** @param {string} text */
export function hash(text) {
  let sum = 7;
  for (let at = 0; at < Math.min(text.length, 64); at++) sum = (sum * 31 + text.charCodeAt(at)) | 0;
  return sum >>> 0;
}

export class Pen {
  #colour = "";

  /** @param {CanvasRenderingContext2D} context */
  constructor(context) {
    const style = getComputedStyle(context.canvas);
    /** @type {(name: string) => string} */
    const read = (name) => style.getPropertyValue(`--${name}`).trim();
    const entries = NAMES.map((name) => [name, read(name)]);
    this.context = context;
    this.colours = /** @type {Record<(typeof NAMES)[number], string>} */ (
      Object.fromEntries(entries)
    );
    /** @type {(name: string) => {solid: string, soft: string}} */
    const shades = (name) => ({ solid: read(name), soft: read(`${name}-soft`) });
    this.tones = {
      faint: shades("faint"),
      landmark: shades("accent"),
      good: shades("good"),
      warning: shades("warning"),
      error: shades("error"),
    };
    this.hues = HUES.map((hue) => ({
      solid: `hsl(${hue} ${read("hue-solid")})`,
      soft: `hsl(${hue} ${read("hue-soft")})`,
    }));
    this.fonts = { plain: `11.5px ${read("sans")}`, bold: `600 11.5px ${read("sans")}` };
  }

  /**
   * @param {Tone} tone
   * @param {number} seed Picks the hue of a plain event.
   */
  shade(tone, seed) {
    return tone === "plain" ? this.hues[seed % HUES.length] : this.tones[tone];
  }

  /** @param {string} colour */
  use(colour) {
    // Parsing a colour costs more than drawing a bar.
    if (colour !== this.#colour) this.context.fillStyle = this.#colour = colour;
  }

  /** @type {(colour: string, x: number, y: number, width: number, height: number) => void} */
  box(colour, x, y, width, height) {
    this.use(colour);
    this.context.fillRect(x, y, width, height);
  }

  /**
   * @param {string} colour
   * @param {(context: CanvasRenderingContext2D) => void} trace
   * @param {{width?: number, dashes?: number[]}} style
   */
  stroke(colour, trace, { width = 1, dashes = [] } = {}) {
    const { context } = this;
    context.beginPath();
    trace(context);
    context.strokeStyle = colour;
    context.lineWidth = width;
    context.setLineDash(dashes);
    context.stroke();
  }

  /**
   * @param {string} colour
   * @param {(context: CanvasRenderingContext2D) => void} trace
   */
  shape(colour, trace) {
    this.context.beginPath();
    trace(this.context);
    this.use(colour);
    this.context.fill();
  }

  /** @type {(text: string) => number} */
  width = (text) => this.context.measureText(text).width;

  /**
   * Writes as much of `text` as fits in `room`, and returns its width.
   * @param {string} colour
   * @param {string} text
   * @param {number} x
   * @param {number} y Of its middle.
   */
  write(colour, text, x, y, room = Infinity) {
    let shown = text.slice(0, Math.max(0, Math.min(300, room / 3)));
    let width = this.width(shown);
    for (let length = shown.length; width > room || (shown !== text && !shown.endsWith("…"));) {
      length = Math.min(length - 1, Math.floor((length * room) / width));
      if (!(length >= 3)) return 0;
      shown = `${text.slice(0, length)}…`;
      width = this.width(shown);
    }
    this.use(colour);
    this.context.fillText(shown, x, y + 0.5);
    return width;
  }

  /**
   * Text on a rounded ground.
   * @param {{ground: string, ink: string}} colours
   * @param {string} text
   * @param {number} x
   * @param {number} y Of its middle.
   */
  pill({ ground, ink }, text, x, y, room = Infinity) {
    const width = Math.min(this.width(text) + 12, room);
    this.shape(ground, (path) => path.roundRect(x, y - 8, width, 16, 4));
    this.write(ink, text, x + 6, y, width - 11);
    return width;
  }

  /**
   * Lets `draw` paint only within a rectangle.
   * @param {[number, number, number, number]} rectangle
   * @param {() => void} draw
   */
  within(rectangle, draw) {
    const { context } = this;
    context.save();
    context.beginPath();
    context.rect(...rectangle);
    context.clip();
    draw();
    context.restore();
    this.#colour = "";
  }

  /** @param {"plain" | "bold"} weight */
  font(weight) {
    this.context.font = this.fonts[weight];
    this.context.textBaseline = "middle";
  }
}
