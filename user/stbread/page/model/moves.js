// SPDX-License-Identifier: MIT OR Apache-2.0

// Ways to move through the timeline.

/** @import { Cycle, Evidence, Headline, Item, Stretch, Track } from "./types.js" */
/** @import { Viewer } from "./viewer.js" */
import { extent } from "./axis.js";
import { isHeading } from "./rows.js";
import { cycleAt, cycleById, cyclesBegun, family, itemAt, leadingUpTo, startOf } from "./scene.js";
import { clamp, firstAfter, firstFrom } from "./search.js";

/** Room on each side of what is fitted. */
const MARGIN = 0.05;
/** So many lines before one that lies outside a cycle are shown with it. */
const LINES_BEFORE = 20;
/** The categories whose events can be quoted as evidence. */
const QUOTABLE = ["log", "firmware", "device", "phase"];
/** The narrowest view, in positions. Far along the axis, a number's precision sets it. */
const narrowest = (/** @type {number} */ position) => Math.max(200, Math.abs(position) * 1e-13);

/** @type {(viewer: Viewer, stretch?: Stretch) => number[]} */
const folded = (viewer, stretch = viewer.state.view) => stretch.map(viewer.folding().fold);

/**
 * Sets the view from folded positions, and keeps some of the axis in it.
 * @param {Viewer} viewer
 * @param {number} from
 * @param {number} width
 */
function look(viewer, from, width) {
  const [first, last] = folded(viewer, extent(viewer.scene));
  const start = clamp(from, first - width * 0.9, last - width * 0.1);
  const { unfold } = viewer.folding();
  viewer.set({ view: [unfold(start), unfold(start + width)] });
}

/**
 * @param {Viewer} viewer
 * @param {number} factor Over 1 zooms out.
 * @param {number} [pivot] The share of the width at which nothing moves.
 */
export function zoom(viewer, factor, pivot) {
  const [from, to] = folded(viewer);
  const [first, last] = folded(viewer, extent(viewer.scene));
  const item = viewer.pickedItem();
  const share = item ? (viewer.folding().fold(startOf(item)) - from) / (to - from) : -1;
  pivot ??= share >= 0 && share <= 1 ? share : 0.5;
  const widest = Math.max(to - from, (last - first) * (1 + 4 * MARGIN));
  const width = clamp((to - from) * factor, narrowest(viewer.state.view[1]), widest);
  look(viewer, from + (to - from - width) * pivot, width);
}

/**
 * @param {Viewer} viewer
 * @param {number} share Of the view's width.
 */
export function pan(viewer, share) {
  const [from, to] = folded(viewer);
  look(viewer, from + (to - from) * share, to - from);
}

/**
 * @param {Viewer} viewer
 * @param {Stretch} stretch
 */
export function fit(viewer, stretch, margin = MARGIN, after = margin) {
  const [from, to] = folded(viewer, stretch);
  const width = Math.max(to - from > 1 ? to - from : 2 * viewer.folding().usual, narrowest(to));
  look(viewer, (from + to) / 2 - width * (0.5 + margin), width * (1 + margin + after));
}

/**
 * What went wrong tends to come last, and its names need room.
 * @param {Viewer} viewer
 * @param {Cycle} cycle
 */
export function fitCycle(viewer, cycle) {
  fit(viewer, cycle.places[0], MARGIN / 2, cycle.tone === "good" ? 2 * MARGIN : 7 * MARGIN);
}

/**
 * Picks `item`, and pans if it starts out of view.
 * @param {Viewer} viewer
 * @param {Item} item
 */
export function showItem(viewer, item) {
  const [from, to] = folded(viewer);
  const at = viewer.folding().fold(startOf(item));
  if (at < from || at > to) look(viewer, at - (to - from) / 2, to - from);
  pickItem(viewer, item);
}

/**
 * Takes back each choice that would keep `item` out of the timeline or out of its table.
 * @param {Viewer} viewer
 * @param {Item} item
 */
export function uncover(viewer, { track, row }) {
  const { range } = viewer.state;
  if (!viewer.outline().isShown(track))
    viewer.set({ hidden: viewer.outline().showing(track, true) });
  if (!viewer.filter().passes(track, row)) viewer.set({ filter: "" });
  if (!viewer.selectedTracks().includes(track)) viewer.set({ tracks: [] });
  if (range && (track.end[row] < range[0] || track.start[row] > range[1]))
    viewer.set({ range: null });
}

/** @type {(viewer: Viewer) => number} */
export const middle = (viewer) =>
  viewer.folding().unfold(folded(viewer).reduce((from, to) => (from + to) / 2));

/**
 * Shows `position` with its cycle, or else with the lines that led to it, back to the cycle before.
 * @param {Viewer} viewer
 * @param {number} position
 */
export function visit(viewer, position) {
  viewer.set({ compare: [] });
  const { scene } = viewer;
  const cycle = cycleAt(scene, position);
  if (cycle) return fitCycle(viewer, cycle);
  const item = itemAt(scene, position, QUOTABLE);
  const [first] = item ? leadingUpTo(scene, item, LINES_BEFORE) : [];
  const before = scene.cycles[cyclesBegun(scene, position) - 1]?.places[0][0] ?? -Infinity;
  const from = first ? Math.max(before, startOf(first)) : position;
  fit(viewer, [from, position], MARGIN / 2, from < position ? 7 * MARGIN : MARGIN / 2);
}

/**
 * The line or the entry that a piece of evidence quotes.
 * @param {Viewer} viewer
 * @param {Evidence} evidence
 */
export const quotedItem = ({ scene }, { at, text }) =>
  at === null ? undefined : itemAt(scene, at, QUOTABLE, text);

/**
 * @param {Viewer} viewer
 * @param {Item} item
 */
export function pickItem(viewer, { track, row }) {
  const hidden = viewer.outline().isShown(track)
    ? {}
    : { hidden: viewer.outline().showing(track, true) };
  viewer.set({ picked: { kind: "item", id: track.id, row }, ...hidden });
}

/**
 * Goes to `item` and picks it, whatever was filtered, selected or hidden.
 * @param {Viewer} viewer
 * @param {Item} item
 */
export function goToItem(viewer, item) {
  visit(viewer, startOf(item));
  uncover(viewer, item);
  pickItem(viewer, item);
  viewer.set({ table: "events" });
}

/**
 * @param {Viewer} viewer
 * @param {Cycle} cycle
 */
export function showCycle(viewer, cycle) {
  viewer.set({ picked: { kind: "cycle", id: cycle.id }, compare: [], range: null });
  fitCycle(viewer, cycle);
}

/**
 * @param {Viewer} viewer
 * @param {number} id
 */
export function showFinding(viewer, id) {
  const { at, message, evidence } = viewer.scene.findings[id];
  visit(viewer, at);
  const lines = evidence.map((it) => quotedItem(viewer, it)).filter(Boolean);
  const items = [itemAt(viewer.scene, at, ["finding"], message), lines[0]];
  for (const item of items) if (item) uncover(viewer, item);
  viewer.set({ picked: { kind: "finding", id }, range: null });
}

/**
 * A move to the cycle or the finding that a headline is about.
 * @param {Viewer} viewer
 * @param {Headline} headline
 * @returns {(() => void) | undefined}
 */
export function jumpFor(viewer, { target }) {
  const cycle = cycleById(viewer.scene, target?.cycle ?? null);
  const finding = target?.finding;
  if (cycle) return () => showCycle(viewer, cycle);
  if (finding !== undefined) return () => showFinding(viewer, finding);
}

/**
 * Goes to what matters most. An error, such as a crash, comes before a cycle that went well.
 * A recording in which all went well is shown whole, since its time awake is what was asked for.
 * @param {Viewer} viewer
 */
export function showOpening(viewer) {
  const { scene } = viewer;
  const [cycle, [headline]] = [cycleById(scene, scene.focus), scene.headlines];
  const isWell = !cycle || cycle.has_come_back;
  const jump = isWell && headline?.severity === "error" && jumpFor(viewer, headline);
  if (jump) return jump();
  if (cycle) showCycle(viewer, cycle);
  const isRecording = scene.tracks.some((track) => track.category === "recording");
  if (!cycle || (isWell && isRecording)) fit(viewer, extent(scene), 0.02);
}

/**
 * The picked cycle if it is in view, or else the last that began before the view's middle.
 * @param {Viewer} viewer
 * @returns {Cycle | undefined}
 */
export function currentCycle(viewer) {
  const { scene, state } = viewer;
  const picked = state.picked?.kind === "cycle" ? cycleById(scene, state.picked.id) : undefined;
  const [from, to] = picked?.places[0] ?? [Infinity, -Infinity];
  if (from <= state.view[1] && to >= state.view[0]) return picked;
  const nearest = scene.cycles[Math.max(0, cyclesBegun(scene, middle(viewer)) - 1)];
  return viewer.comparison()?.bad ?? nearest;
}

/**
 * Lays `cycle` beside a good one, and looks at the steps around where they part.
 * @param {Viewer} viewer
 * @param {Cycle} cycle
 * @param {number} [good] Its id. Without one, the most alike.
 */
export async function showComparison(viewer, cycle, good) {
  await viewer.fetchParting(cycle.id);
  const parting = viewer.partings.get(cycle.id);
  if (!parting) return;
  viewer.set({
    compare: [cycle.id, good ?? parting.peers[0].id],
    picked: { kind: "cycle", id: cycle.id },
    range: null,
  });
  const { at = null, level = [0, 0], expected } = viewer.comparison() ?? {};
  if (at === null) return fitCycle(viewer, cycle);
  const { fold } = viewer.folding();
  const tracks = viewer.scene.tracks.filter((track) => QUOTABLE.includes(track.category));
  const earlier = tracks.flatMap(({ start }) => [
    ...start.subarray(0, firstFrom(start, at)).slice(-4),
  ]);
  const fourth = earlier.sort((a, b) => a - b).at(-4) ?? -Infinity;
  const back = fold(at) - fold(Math.max(cycle.places[0][0], Math.min(fourth, level[0])));
  const ahead = expected ? fold(startOf(expected)) - fold(level[1]) : 0;
  const late = parting.late ?? at;
  const reach = Math.max(back * 1.15, ahead * 2, (fold(late) - fold(at)) * 1.3);
  const half = reach || viewer.folding().usual / 2;
  look(viewer, fold(at) - half, 2 * half);
}

/**
 * Selects the row above or below.
 * @param {Viewer} viewer
 * @param {1 | -1} way
 */
export function stepRow(viewer, way) {
  const rows = viewer.rows().filter((row) => !row.isTwin);
  const id = viewer.state.picked?.kind === "item" ? viewer.state.picked.id : viewer.state.tracks[0];
  const at = rows.findLastIndex(({ track }) => track.id <= id && id < track.after);
  const row = rows[clamp(at < 0 ? 0 : at + way, 0, rows.length - 1)];
  if (row) selectTrack(viewer, row.track);
}

/**
 * @param {Viewer} viewer
 * @param {Track} track
 * @param {boolean} adds To the selection, or takes from it, instead of replacing it.
 */
export function selectTrack(viewer, track, adds = false) {
  const { id } = track;
  const others = viewer.state.tracks.filter((other) => adds && other !== id);
  const tracks = adds && viewer.state.tracks.includes(id) ? others : [...others, id];
  const { table } = viewer.state;
  const filled = family(viewer.scene, track).filter((it) => it.count > 0);
  const kinds = new Set(filled.map((it) => (it.shape === "counter" ? "samples" : "events")));
  const follows = !adds && kinds.size === 1 && ["events", "samples"].includes(table);
  viewer.set({ tracks, picked: { kind: "track", id }, table: follows ? [...kinds][0] : table });
}

/**
 * Looks at all that `track` and its descendants hold, unless some of it is in view.
 * @param {Viewer} viewer
 * @param {Track} track
 */
export function seekTrack(viewer, track) {
  const filled = family(viewer.scene, track).filter((it) => it.count > 0);
  /** @type {(stretch: Stretch) => boolean} */
  const touches = ([from, to]) =>
    filled.some((it) => it.end.subarray(0, firstAfter(it.start, to)).some((end) => end >= from));
  if (!filled.length) return;
  if (viewer.state.range && !touches(viewer.state.range)) viewer.set({ range: null });
  if (touches(viewer.state.view)) return;
  const from = filled.reduce((least, it) => Math.min(least, it.start[0]), Infinity);
  const to = filled.reduce((most, it) => Math.max(most, it.end[it.count - 1]), from);
  viewer.set({ compare: [] });
  fit(viewer, [from, to]);
}

/**
 * Picks the next or the previous event of the selected tracks that passes the filter.
 * @param {Viewer} viewer
 * @param {1 | -1} way
 */
export function stepItem(viewer, way) {
  const shown = new Set(
    viewer.rows().flatMap((r) => (isHeading(r) ? [] : [r.track, ...r.members])),
  );
  const tracks = viewer.selectedTracks().filter((track) => shown.has(track));
  const current = viewer.pickedItem();
  const from = current ? startOf(current) : viewer.state.view[way > 0 ? 0 : 1];
  const next = tracks.flatMap((track) => {
    // Events that start together are taken in the order of their tracks.
    const isPast = current && track.id < current.track.id;
    const edge = isPast ? firstAfter(track.start, from) : firstFrom(track.start, from);
    let row = track === current?.track ? current.row + way : edge - Number(way < 0);
    while (row >= 0 && row < track.count && !viewer.filter().passes(track, row)) row += way;
    return row >= 0 && row < track.count ? [{ track, row }] : [];
  });
  next.sort((a, b) => way * (startOf(a) - startOf(b) || a.track.id - b.track.id));
  if (next.length) showItem(viewer, next[0]);
}

/**
 * Puts one end of the range at the picked event, or else in the middle of the view.
 * @param {Viewer} viewer
 * @param {"start" | "end"} which
 */
export function markRange(viewer, which) {
  const item = viewer.pickedItem();
  const at = item ? item.track[which][item.row] : middle(viewer);
  const other = viewer.state.range?.[which === "start" ? 1 : 0] ?? at;
  viewer.set({ range: which === "start" ? [at, Math.max(at, other)] : [Math.min(at, other), at] });
}
