// SPDX-License-Identifier: MIT OR Apache-2.0

// Keeps the chart drawn. Pointing at a sleep describes it, a click opens it, and a drag zooms.

/** @import { Selection } from "./selection.js" */
import { byId, el, markDrawn, showTip } from "../dom.js";
import { Chart } from "./chart.js";
import { figures } from "./sleep.js";

/** A press that moves no more pixels than this is a click. */
const SLACK = 5;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Selection} selection
 */
export function bindChart(canvas, selection) {
  const chart = new Chart(canvas, selection);
  /** @type {Parameters<Chart["draw"]>[0]} */
  let pointer = {};
  /** @type {number | undefined} */
  let pressed;
  let isDue = false;
  const redraw = () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      chart.draw(pointer);
      markDrawn();
    });
  };
  const point = (/** @type {typeof pointer} */ now) => {
    if (JSON.stringify(now) !== JSON.stringify(pointer)) redraw();
    pointer = now;
  };
  selection.watch(redraw);
  addEventListener("resize", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pressed = event.offsetX;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", ({ offsetX: x, offsetY: y, clientX, clientY }) => {
    byId("tip").hidden = true;
    if (pressed !== undefined && Math.abs(x - pressed) > SLACK) {
      return point({ dragged: [Math.min(x, pressed), Math.max(x, pressed)] });
    }
    const at = chart.markAt(x, y)?.at;
    const change = chart.changes.find((it) => Math.abs(it.x - x) < SLACK);
    point({ ring: at });
    canvas.style.cursor = at === undefined ? "" : "pointer";
    if (at !== undefined) {
      const sleep = selection.overview.sleeps[at];
      const lines = figures(sleep).map(([name, value]) => el("div", {}, `${name}: ${value}`));
      showTip(clientX, clientY, el("b", {}, `${sleep.name}: ${sleep.outcome}`), ...lines);
    } else if (change) showTip(clientX, clientY, el("b", {}, change.words));
  });
  canvas.addEventListener("pointerup", ({ offsetX: x, offsetY: y }) => {
    const [dragged, mark] = [pointer?.dragged, pressed !== undefined && chart.markAt(x, y)];
    pressed = undefined;
    point({});
    if (dragged) selection.set({ span: dragged.map(chart.position).join(), page: "" });
    else if (mark) selection.open(mark.at);
  });
  for (const name of ["pointerleave", "pointercancel"]) {
    canvas.addEventListener(name, () => {
      pressed = undefined;
      byId("tip").hidden = true;
      point({});
    });
  }
}
