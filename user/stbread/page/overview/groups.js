// SPDX-License-Identifier: MIT OR Apache-2.0

// The failure rates by version, and the failures by signature. A click picks out their sleeps.

/** @import { Child } from "../dom.js" */
/** @import { Group } from "./overview-types.js" */
/** @import { Selection } from "./selection.js" */
import { button, dot, el, fill } from "../dom.js";
import { count, whole } from "../model/units.js";

/** A list shows this many until it is asked for all. */
const SHORT_LIST = 8;
const MAX_SENTENCES = 3;

/** @type {(share: number) => string} */
const percent = (share) => `${(100 * share).toFixed(1)}%`;

/**
 * A row that picks out the set of sleeps called `name`.
 * @param {Selection} selection
 * @param {string} name
 * @param {string} style
 * @param {Child[]} label
 */
function choice(selection, name, style, label) {
  const toggle = () => selection.toggle(name);
  const pressed = selection.get("only") === name;
  return button(label, toggle, { class: style, "data-set": name, "aria-pressed": pressed });
}

/**
 * @param {Selection} selection
 * @param {HTMLElement} list
 */
function markChosen(selection, list) {
  selection.watch(() => {
    for (const row of list.querySelectorAll("button")) {
      if (row.dataset.set) row.ariaPressed = String(row.dataset.set === selection.get("only"));
    }
  });
}

/**
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} row
 * @param {(item: Item) => boolean} isNeeded Whether it is shown however far down it lies.
 */
function shortList(list, items, row, isNeeded = () => false) {
  const first = items.filter((item, at) => at < SHORT_LIST || isNeeded(item));
  const all = () => fill(list, ...items.map(row));
  const more = button(`Show all ${whole(items.length)}`, all, { class: "link" });
  fill(list, ...first.map(row), first.length < items.length && more);
}

/**
 * The rate as a dot on its interval.
 * @param {Group} group
 * @param {number} most The rate at the right end.
 */
function interval({ rate, low, high, differs }, most) {
  const bar = el("span", { class: `interval ${differs ? "error" : "info"}` }, el("i"), el("b"));
  for (const [name, share] of Object.entries({ rate, low, high })) {
    bar.style.setProperty(`--${name}`, `${100 * Math.min(1, share / most)}%`);
  }
  return bar;
}

/** @param {Selection} selection */
export function ratesSection(selection) {
  const { rates } = selection.overview;
  if (!rates.length) return null;
  const [tabs, list] = [el("div", { class: "group" }), el("div", { class: "rows" })];
  const verdict = el("div", { class: "sentences" });
  /** @param {number} shown */
  const show = (shown) => {
    const { label, sentences, groups } = rates[shown];
    fill(verdict, ...sentences.slice(0, MAX_SENTENCES).map((text) => el("p", {}, text)));
    // The wide interval of a version with few sleeps must not flatten the others.
    const highs = groups.map(({ high }) => high).sort((a, b) => a - b);
    const worst = groups.reduce((most, { rate }) => Math.max(most, rate), 0);
    const most = Math.min(highs[highs.length - 1], 2 * Math.max(worst, highs[highs.length >> 1]));
    /** @param {Group} group */
    const row = (group) =>
      choice(selection, `${label} ${group.value}`, "rate", [
        el("span", { class: "value" }, group.differs && dot("error"), group.value),
        el("span", { class: "failed" }, `${whole(group.failed)} of ${whole(group.cycles)}`),
        interval(group, most),
        el(
          "span",
          { class: "share" },
          el("b", {}, percent(group.rate)),
          " ",
          el("small", {}, `${percent(group.low)} to ${percent(group.high)}`),
        ),
      ]);
    shortList(list, groups, row, (group) => group.differs);
    [...tabs.children].forEach((tab, at) => (tab.ariaPressed = String(at === shown)));
  };
  const tab = (/** @type {{label: string}} */ { label }, /** @type {number} */ at) =>
    button(label, () => (selection.keep("by", label), show(at)));
  fill(tabs, ...rates.map(tab));
  const asked = rates.findIndex(({ label }) => label === selection.get("by"));
  const telling = rates.findIndex(({ groups }) => groups.some((group) => group.differs));
  show([asked, telling, 0].find((at) => at >= 0) ?? 0);
  markChosen(selection, list);
  const about = "Each bar is the interval that holds the true rate with 95% confidence.";
  const heading = el("header", {}, el("h2", {}, "Failure rate by"), tabs);
  return el("section", { id: "rates" }, heading, list, verdict, el("p", { class: "aside" }, about));
}

/** @param {Selection} selection */
export function signaturesSection(selection) {
  const { signatures, is_lab } = selection.overview;
  if (!signatures.length) return null;
  const list = el("div", { class: "rows" });
  shortList(list, signatures, ({ signature, outcome, example, count: times, reports }) =>
    choice(selection, `${outcome}, ${signature}`, "signature", [
      el("b", { class: "times" }, whole(times)),
      el(
        "span",
        {},
        el("b", {}, signature),
        " ",
        el("small", {}, is_lab ? `${outcome}, in ${count(reports, "report")}` : outcome),
      ),
      el("span", { class: "example", title: example }, example),
    ]),
  );
  markChosen(selection, list);
  const heading = el("header", {}, el("h2", {}, "Failures by signature"));
  return el("section", { id: "signatures" }, heading, list);
}
