// SPDX-License-Identifier: MIT OR Apache-2.0

// A bar between two panels, which the pointer or the arrow keys move.

import { byId } from "../dom.js";
import { clamp } from "../model/search.js";

const STEP = 24;

/**
 * @param {string} id Of the panel that changes size. Its splitter is `ID-splitter`.
 * @param {"width" | "height"} size A panel grows to the right, or upwards.
 */
export function bindSplitter(id, size) {
  const [panel, splitter] = [byId(id), byId(`${id}-splitter`)];
  /** @param {number} pixels */
  const resize = (pixels) => {
    const whole = size === "width" ? innerWidth : innerHeight;
    const kept = clamp(pixels, 90, whole * 0.7);
    panel.hidden = false;
    panel.style[size] = `${kept}px`;
    splitter.ariaValueNow = String(Math.round((100 * kept) / whole));
  };
  splitter.addEventListener("pointerdown", (event) => {
    // Dragging would select text.
    event.preventDefault();
    splitter.setPointerCapture(event.pointerId);
  });
  splitter.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    if (!splitter.hasPointerCapture(pointerId)) return;
    resize(size === "width" ? clientX : innerHeight - clientY);
  });
  splitter.addEventListener("keydown", ({ key }) => {
    const way = { ArrowUp: 1, ArrowRight: 1, ArrowDown: -1, ArrowLeft: -1 }[key];
    if (way) resize(panel.getBoundingClientRect()[size] + way * STEP);
  });
}
