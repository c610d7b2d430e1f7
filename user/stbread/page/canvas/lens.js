// SPDX-License-Identifier: MIT OR Apache-2.0

// Turns positions into pixels and back, for one frame.

/** @import { Folding } from "../model/folding.js" */
/** @import { Stretch } from "../model/types.js" */

export class Lens {
  /**
   * @param {Folding} folding
   * @param {Stretch} view
   * @param {Stretch} pixels Where the view starts and ends.
   * @param {number} shift How much further along the folded axis this lens looks.
   * @param {Stretch} clip Nothing outside it is drawn.
   */
  constructor(folding, view, [left, right], shift = 0, clip = [-Infinity, Infinity]) {
    const [from, to] = view.map(folding.fold);
    this.folding = folding;
    this.left = left;
    this.right = right;
    this.origin = from + shift;
    this.scale = (right - left) / (to - from);
    this.edges = new Float64Array(Math.ceil(right) + 2).map((_, x) => this.position(x));
    this.from = Math.max(clip[0], this.position(left));
    this.to = Math.min(clip[1], this.position(right));
  }

  /** @param {number} position */
  x(position) {
    return this.left + (this.folding.fold(position) - this.origin) * this.scale;
  }

  /**
   * As `x`, but never far outside the canvas, where drawing loses precision.
   * @param {number} position
   */
  near(position) {
    return Math.max(this.left - 8, Math.min(this.right + 8, this.x(position)));
  }

  /** @param {number} x */
  position(x) {
    return this.folding.unfold(this.origin + (x - this.left) / this.scale);
  }

  /**
   * The position at which the pixel after the one at `x` starts.
   * @param {number} x
   */
  nextPixel(x) {
    return this.edges[Math.floor(x) + 1] ?? Infinity;
  }
}
