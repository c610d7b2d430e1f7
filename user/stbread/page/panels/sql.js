// SPDX-License-Identifier: MIT OR Apache-2.0

// The SQL tab, which only a page with a server has.

/** @import { Item } from "../model/types.js" */
/** @import { Viewer } from "../model/viewer.js" */
import { button, byId, download, el, fill } from "../dom.js";
import { sorted } from "../model/listing.js";
import { showItem, uncover } from "../model/moves.js";
import { count } from "../model/units.js";
import { scope } from "./item-tables.js";
import { Table } from "./table.js";

/** @typedef {(string | number | null)[]} Row */

/** The server sends one more if there are more. */
const MAX_ROWS = 10_000;

const EXAMPLE = `SELECT track, count(*) AS events,
  sum(duration_us) AS total_us
FROM events GROUP BY track_id
ORDER BY total_us DESC, events DESC`;

/**
 * The query for what a table of events or samples lists.
 * @param {Viewer} viewer
 * @param {"events" | "samples"} name
 */
function queryFor(viewer, name) {
  const { tracks, stretch } = scope(viewer, name);
  const [from, to] = [BigInt(Math.ceil(stretch[0])), BigInt(Math.floor(stretch[1]))];
  const [columns, end] =
    name === "events"
      ? ["id, time_us, duration_us, track, name", "coalesce(end_position, position)"]
      : ["time_us, track, value, unit", "position"];
  const phase = name === "events" ? "coalesce(fields ->> 'phase', '') || ' ' || " : "";
  const text = `name || ' ' || ${phase}(SELECT t.name FROM tracks t WHERE t.id = track_id)`;
  const words = viewer.filter().words.map(({ word, isWanted }) => {
    return `${isWanted ? "" : "NOT "}instr(lower(${text}), '${word.replaceAll("'", "''")}')`;
  });
  const ids = `track_id IN (${tracks.map((track) => track.id).join(", ")})`;
  const conditions = [`${end} >= ${from}`, `position <= ${to}`, ...words, ids];
  return `SELECT ${columns}\nFROM ${name}\nWHERE ${conditions.join("\n  AND ")}\nORDER BY position`;
}

/**
 * The event that has both a row's `id` and its `name`.
 * @param {Viewer} viewer
 * @param {string[]} columns
 * @param {Row} row
 * @returns {Item | undefined}
 */
function eventOf({ scene }, columns, row) {
  const [id, name] = ["id", "name"].map((column) => row[columns.indexOf(column)]);
  if (typeof id !== "number") return;
  const track = scene.tracks.find(({ first, label }) => id >= first && id < first + label.length);
  const item = track && { track, row: id - track.first };
  return item && scene.labels[item.track.label[item.row]]?.name === name ? item : undefined;
}

/**
 * @param {Viewer} viewer
 * @param {(path: string, body: unknown) => Promise<Response>} post
 * @param {Record<"events" | "samples", Table<Item>>} tables
 */
export function addSql(viewer, post, tables) {
  const input = el("textarea", { "aria-label": "SQL", spellcheck: false });
  const result = el("div", { class: "result" });
  /** @param {Error} error */
  const fail = ({ message }) => fill(result, el("p", { class: "notice", role: "alert" }, message));
  let [latest, asked] = [0, ""];
  const run = async () => {
    const [sql, turn] = [input.value, ++latest];
    asked = sql;
    viewer.set({ sql });
    fill(result, el("p", { class: "empty" }, "Running…"));
    try {
      const answer = await (await post("sql", { sql })).json();
      const save = () =>
        post("sql.csv", { sql })
          .then(async (response) => download("query.csv", await response.blob()))
          .catch(fail);
      if (turn === latest) show(viewer, result, answer, save);
    } catch (error) {
      if (turn === latest) fail(/** @type {Error} */ (error));
    }
  };
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  });
  const hint = "events, samples, tracks, cycles";
  const go = button("Run", run, { class: "primary", title: "Ctrl+Enter" });
  const editor = el("div", { class: "editor" }, input, el("div", {}, el("small", {}, hint), go));
  byId("table-tabs").append(el("button", { type: "button", "data-tab": "sql" }, "SQL"));
  byId("tables").append(el("div", { id: "sql-panel" }, editor, result));
  fill(result, el("p", { class: "empty" }, "SQLite, read-only. Ctrl+Enter runs the query."));
  viewer.watch(["sql"], () => {
    const { sql } = viewer.state;
    input.value = sql || EXAMPLE;
    // It comes from the address.
    if (sql && sql !== asked) run();
  });

  for (const name of /** @type {const} */ (["events", "samples"])) {
    const open = () => {
      viewer.set({ table: "sql" });
      input.value = queryFor(viewer, name);
      input.focus();
      run();
    };
    tables[name].tools.append(button("Open in SQL", open));
  }
}

/**
 * @param {Viewer} viewer
 * @param {HTMLElement} parent
 * @param {{columns: string[], rows: Record<string, Row[0]>[]}} answer
 * @param {() => unknown} save
 */
function show(viewer, parent, { columns, rows: all }, save) {
  const rows = all.slice(0, MAX_ROWS).map((row) => columns.map((name) => row[name]));
  const isCut = all.length > MAX_ROWS;
  /** @type {Row | undefined} */
  let chosen;
  /** @type {Table<Row>} */
  const table = new Table(parent, {
    columns: columns.map((title, at) => ({
      title,
      style: rows.some((row) => typeof row[at] === "number") ? "number" : undefined,
      cell: (/** @type {Row} */ row) => (row[at] === null ? el("i", {}, "null") : String(row[at])),
    })),
    list: ({ column, way }) => ({
      count: rows.length,
      rows: column < 0 ? rows : sorted(rows, (row) => row[column], way),
    }),
    caption: (n) => (isCut ? `the first ${count(n, "row")}; the CSV has all` : count(n, "row")),
    download: save,
    choose: (row) => {
      chosen = row;
      table.mark();
      const item = eventOf(viewer, columns, row);
      if (!item) return;
      uncover(viewer, item);
      showItem(viewer, item);
    },
    isChosen: (row) => row === chosen,
  });
  table.order.column = -1;
  table.show(0);
}
