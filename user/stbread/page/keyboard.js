// SPDX-License-Identifier: MIT OR Apache-2.0

// Binds commands to their keys and buttons, and lists them in the help.

/** @import { Command } from "./commands.js" */
import { byId, el } from "./dom.js";

/** @type {Record<string, string>} */
const CAPS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

/** @param {Record<string, Command[]>} groups */
export function bindCommands(groups) {
  const all = Object.values(groups).flat();
  const actions = new Map(all.flatMap((command) => Object.entries(command.keys)));
  addEventListener("keydown", (event) => {
    const action = actions.get(event.key);
    if (!action || !isOurs(event)) return;
    event.preventDefault();
    action();
  });
  for (const button of document.querySelectorAll("button")) {
    const action = actions.get(button.dataset.key ?? "");
    if (!action) continue;
    button.addEventListener("click", action);
    button.title = `${button.title || button.ariaLabel} (${button.dataset.key})`;
  }
  byId("help-keys").prepend(...Object.entries(groups).map(section));
}

/** @param {KeyboardEvent} event */
function isOurs(event) {
  // AltGr, which many layouts need for brackets, can come as Ctrl and Alt.
  const isChord =
    event.metaKey || (event.ctrlKey !== event.altKey && !event.getModifierState("AltGraph"));
  if (isChord || event.defaultPrevented || document.querySelector("dialog[open]")) return false;
  if (event.key === "Escape") return true;
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.matches("input, textarea, select")) return false;
  // Enter and the arrows belong to whatever has the focus, but a plain button has no use for arrows.
  const isIdle = event.key !== "Enter" && target.matches(":is(#top, #verdict, #toolbar) button");
  return event.key.length === 1 || isIdle || target.matches("body, canvas");
}

/** @param {[string, Command[]]} group */
function section([name, commands]) {
  const lines = commands.flatMap(({ title, keys }) => {
    const caps = Object.keys(keys).map((key) => el("kbd", {}, CAPS[key] ?? key));
    const shown = caps.length > 3 ? [caps[0], "to", caps.at(-1)] : caps;
    return [el("dt", {}, ...shown), el("dd", {}, title)];
  });
  return el("section", {}, el("h3", {}, name), el("dl", {}, ...lines));
}
