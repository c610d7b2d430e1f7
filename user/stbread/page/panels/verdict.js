// SPDX-License-Identifier: MIT OR Apache-2.0

// The top of the page: what the capture is, what went wrong, and every cycle at a glance.

/** @import { Cycle, Headline } from "../model/types.js" */
/** @import { Viewer } from "../model/viewer.js" */
import { button, byId, dot, el, fill, knownBug, tryThis } from "../dom.js";
import { jumpFor, showCycle } from "../model/moves.js";
import { cycleById } from "../model/scene.js";
import { count, micros } from "../model/units.js";
import { chooseTab } from "./tabs.js";

/** With more cycles, a bar stands for several, and shows the worst. */
const MAX_BARS = 96;
const MAX_NUMBERED = 16;
const GRAVITY = ["good", "warning", "error"];

/** @param {Viewer} viewer */
export function bindVerdict(viewer) {
  const { scene } = viewer;
  document.title = `${scene.title} · stbread`;
  byId("title").textContent = scene.title;
  const brief = scene.machine_in_brief;
  fill(byId("machine"), brief && button(brief, () => chooseTab("machine"), { class: "link" }));
  byId("tally").textContent = scene.tally;

  const verdict = byId("verdict");
  const lines = scene.headlines.map((line) => headline(line, jumpFor(viewer, line)));
  if (scene.is_well) lines.unshift(allWell(viewer));
  const calm = scene.focus ? "good" : "info";
  verdict.className = scene.is_well ? calm : scene.headlines[0].severity;
  fill(byId("headlines"), ...lines);
  byId("omission").textContent = scene.omission && `Note: ${scene.omission}.`;
  const more = byId("more");
  const label = () => {
    const isOpen = more.ariaExpanded === "true";
    const isCut = [...verdict.querySelectorAll("p")].some((p) => p.scrollWidth > p.clientWidth);
    more.hidden = !isOpen && !isCut && lines.length < 2;
    more.textContent = isOpen ? "Less" : lines.length > 1 ? `${lines.length - 1} more` : "More";
  };
  more.addEventListener("click", () => {
    more.ariaExpanded = String(verdict.classList.toggle("open"));
    label();
  });
  addEventListener("resize", label);
  label();
  bindCycles(viewer);
}

/**
 * @param {Headline} line
 * @param {(() => void) | undefined} jump
 * @returns {HTMLElement}
 */
function headline({ severity, lead, text, advice, known_bug }, jump) {
  const words = el("strong", { class: severity }, `${lead}:`);
  const start = jump ? button(words, jump, { class: "link", title: "Show it" }) : words;
  return el(
    "div",
    { class: "headline" },
    el("p", {}, dot(severity), start, ` ${text}.`),
    knownBug(known_bug),
    tryThis(advice),
  );
}

/**
 * Part of the input may have gone unread, and a verdict that all is well must not hide that.
 * @param {Viewer} viewer
 */
function caveat({ scene: { warnings } }) {
  const words = `See ${count(warnings.length, "warning")} about the input.`;
  return warnings.length > 0 && button(words, () => chooseTab("findings"), { class: "link" });
}

/** @param {Viewer} viewer */
function allWell(viewer) {
  const { scene } = viewer;
  /** @type {(tone: string, lead: string, text: string) => HTMLElement} */
  const line = (tone, lead, text) =>
    el(
      "p",
      { class: "headline" },
      dot(tone),
      el("strong", { class: tone }, `${lead} `),
      `${text} `,
      caveat(viewer),
    );
  const cycle = cycleById(scene, scene.focus);
  if (!cycle) return line("info", "No sleep to judge.", "The timeline shows the whole input.");
  const parts = [
    cycle.suspend_us && `${micros(cycle.suspend_us)} to suspend`,
    cycle.resume_us && `${micros(cycle.resume_us)} to resume`,
  ].filter(Boolean);
  const isSlowest = scene.cycles.length > 1 && cycle.id === scene.slowest;
  const which = `Cycle ${cycle.id} ${isSlowest ? "was the slowest" : cycle.outcome}`;
  return line(
    "good",
    "No cycle failed.",
    `${which}${parts.length ? ": " : ""}${parts.join(", ")}.`,
  );
}

/** @param {Viewer} viewer */
function bindCycles(viewer) {
  const { cycles } = viewer.scene;
  const each = Math.ceil(cycles.length / MAX_BARS);
  const isNumbered = cycles.length <= MAX_NUMBERED;
  /** @type {(a: Cycle, b: Cycle) => Cycle} */
  const worse = (a, b) => (GRAVITY.indexOf(b.tone) >= GRAVITY.indexOf(a.tone) ? b : a);
  const bars = Array.from({ length: each && Math.ceil(cycles.length / each) }, (_, at) => {
    const group = cycles.slice(at * each, (at + 1) * each);
    const cycle = group.reduce(worse);
    const title = `Cycle ${cycle.id}: ${cycle.outcome}${cycle.error ? ", with an error" : ""}`;
    // The keys and the table of cycles reach them all, without a hundred stops for Tab.
    const attributes = { class: cycle.tone, title, "aria-label": title, tabindex: -1 };
    const bar = button(isNumbered && String(cycle.id), () => showCycle(viewer, cycle), attributes);
    return { bar, from: group[0].places[0][0], to: group[group.length - 1].places[0][1] };
  });
  byId("cycles").classList.toggle("many", !isNumbered);
  fill(byId("cycles"), ...bars.map(({ bar }) => bar));
  viewer.watch(["view"], () => {
    const { view } = viewer.state;
    for (const { bar, from, to } of bars) {
      bar.classList.toggle("in-view", from <= view[1] && to >= view[0]);
    }
  });
}
