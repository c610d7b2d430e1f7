// SPDX-License-Identifier: MIT OR Apache-2.0

// The topology tree: shows, hides, opens, selects and searches tracks.

/** @import { Track } from "../model/types.js" */
/** @import { Viewer } from "../model/viewer.js" */
import { byId, el, fill, inputById } from "../dom.js";
import { seekTrack, selectTrack } from "../model/moves.js";
import { ancestors, family, hasChildren, isAxis } from "../model/scene.js";
import { count, whole } from "../model/units.js";

const MAX_FOUND = 300;

export class Tree {
  list = byId("tree");
  search = inputById("search");
  /** @type {Track[]} */
  listed = [];
  /** The track that the keys act on. */
  active = 0;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    viewer.watch(["hidden", "turned", "tracks"], () => this.render());
    this.search.addEventListener("input", () => this.render());
    this.search.addEventListener("keydown", ({ key }) => {
      if (key === "Enter") this.showOnlyFound();
      if (key === "ArrowDown") this.list.focus();
    });
    byId("only-found").addEventListener("click", () => this.showOnlyFound());
    byId("show-all").addEventListener("click", () => {
      viewer.set({ hidden: [], turned: [] });
      this.list.focus();
    });
    this.list.addEventListener("click", (event) => this.onClick(event));
    this.list.addEventListener("keydown", (event) => this.onKey(event));
  }

  /** The tracks that the search finds, or null without one. */
  found() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    /** @param {Track} track */
    const matches = (track) =>
      !isAxis(track) && words.every((word) => track.name.toLowerCase().includes(word));
    return words.length ? this.viewer.scene.tracks.filter(matches) : null;
  }

  /** @param {Track[]} tracks */
  above(tracks) {
    return [...new Set(tracks.flatMap((track) => ancestors(this.viewer.scene, track)))];
  }

  showOnlyFound() {
    const [found, outline] = [this.found(), this.viewer.outline()];
    if (!found?.length) return;
    const turned = outline.opening(this.above(found), true);
    this.viewer.set({ hidden: outline.showingOnly(found), turned, tracks: [] });
  }

  render() {
    const found = this.found();
    const some = new Set(found?.slice(0, MAX_FOUND));
    const withAncestors = [...new Set([...some, ...this.above([...some])])];
    this.listed = found
      ? withAncestors.sort((a, b) => a.id - b.id)
      : this.viewer.outline().listed();
    fill(this.list, ...this.listed.map((track, at) => this.item(track, at, some.has(track))));
    this.activate(this.listed.find((track) => track.id === this.active) ?? this.listed[0], false);

    const cut = found && found.length > MAX_FOUND ? `${MAX_FOUND} of ` : "";
    byId("found").textContent = found ? cut + count(found.length, "match", "matches") : "";
    byId("only-found").hidden = !found?.length;
    byId("show-all").hidden = this.viewer.state.hidden.length === 0;
  }

  /**
   * @param {Track} track
   * @param {number} at
   * @param {boolean} isFound
   */
  item(track, at, isFound) {
    const { scene, state } = this.viewer;
    const members = family(scene, track);
    const shown = members.filter(this.viewer.outline().isShown).length;
    const rows = members.reduce((sum, member) => sum + member.count, 0);
    const item = el(
      "div",
      {
        id: `track-${track.id}`,
        role: "treeitem",
        class: isFound ? "found" : undefined,
        title: track.name,
        "aria-label": track.name,
        "aria-level": track.depth + 1,
        "aria-selected": state.tracks.includes(track.id),
        "aria-checked": shown === members.length ? "true" : shown ? "mixed" : "false",
        "aria-expanded": hasChildren(track) ? this.listed[at + 1]?.parent === track.id : undefined,
      },
      el("span", { class: "twisty" }),
      el("span", { class: "check" }),
      el("span", { class: "name" }, track.name),
      el("span", { class: "count" }, rows ? whole(rows) : ""),
    );
    item.style.setProperty("--depth", String(Math.min(track.depth, 9)));
    return item;
  }

  /** @param {Track | undefined} track */
  activate(track, scrolls = true) {
    if (!track) return this.list.removeAttribute("aria-activedescendant");
    const item = byId(`track-${track.id}`);
    this.active = track.id;
    this.list.querySelector(".active")?.classList.remove("active");
    item.classList.add("active");
    this.list.setAttribute("aria-activedescendant", item.id);
    if (scrolls) item.scrollIntoView({ block: "nearest" });
  }

  /** @param {Track} track */
  toggleShown(track) {
    const outline = this.viewer.outline();
    const isWhole = family(this.viewer.scene, track).every(outline.isShown);
    this.viewer.set({ hidden: outline.showing(track, !isWhole) });
  }

  /**
   * @param {Track[]} tracks
   * @param {boolean} isOpen
   */
  open(tracks, isOpen) {
    this.viewer.set({ turned: this.viewer.outline().opening(tracks, isOpen) });
  }

  /**
   * @param {Track} track
   * @param {MouseEvent | KeyboardEvent} event
   */
  select(track, { ctrlKey, metaKey, shiftKey }) {
    this.open(this.above([track]), true);
    const adds = ctrlKey || metaKey || shiftKey;
    if (!adds) seekTrack(this.viewer, track);
    selectTrack(this.viewer, track, adds);
  }

  /** @param {MouseEvent} event */
  onClick(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    const track = this.listed.find(({ id }) => byId(`track-${id}`).contains(target));
    if (!track) return;
    this.activate(track);
    if (target.matches(".check")) this.toggleShown(track);
    else if (target.matches("[aria-expanded] > .twisty")) {
      this.open([track], !this.viewer.outline().isOpen(track));
    } else this.select(track, event);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const at = this.listed.findIndex((track) => track.id === this.active);
    const track = this.listed[at];
    if (!track) return;
    const isOpen = this.listed[at + 1]?.parent === track.id;
    /** @type {(to: number) => void} */
    const go = (to) => this.activate(this.listed[to] ?? track);
    const parent = this.listed.findIndex(({ id }) => id === track.parent);
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowDown: () => go(at + 1),
      ArrowUp: () => go(at - 1),
      Home: () => go(0),
      End: () => go(this.listed.length - 1),
      ArrowRight: () => (isOpen ? go(at + 1) : this.open([track], true)),
      ArrowLeft: () => (isOpen && !this.found() ? this.open([track], false) : go(parent)),
      " ": () => this.toggleShown(track),
      Enter: () => this.select(track, event),
    };
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  }
}
