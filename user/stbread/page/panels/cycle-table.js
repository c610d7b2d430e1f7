// SPDX-License-Identifier: MIT OR Apache-2.0

// The table of all cycles.

/** @import { Cycle } from "../model/types.js" */
/** @import { Viewer } from "../model/viewer.js" */
/** @import { Column, Order } from "./table.js" */
import { byId, dot, download } from "../dom.js";
import { csvLine } from "../model/csv.js";
import { sorted } from "../model/listing.js";
import { showCycle } from "../model/moves.js";
import { count, micros } from "../model/units.js";
import { Table } from "./table.js";

const FIELDS = /** @type {const} */ ([
  ["Cycle", "id", "reading"],
  ["Outcome", "outcome", undefined],
  ["Suspend", "suspend_us", "number"],
  ["Asleep", "asleep_us", "number"],
  ["In S0i3", "hw_sleep_us", "number"],
  ["Resume", "resume_us", "number"],
  ["Woken by", "wake", "short"],
  ["Cause", "cause", "long"],
]);

/** @param {Viewer} viewer */
export function bindCycleTable(viewer) {
  const { cycles } = viewer.scene;
  /** @type {Column<Cycle>[]} */
  const columns = FIELDS.map(([title, field, style]) => ({
    title,
    style,
    cell: (cycle) => [
      field === "outcome" && dot(cycle.tone),
      style === "number" ? micros(cycle[field]) : String(cycle[field] ?? ""),
    ],
  }));
  /** @param {Order} order */
  const inOrder = ({ column, way }) => sorted(cycles, (cycle) => cycle[FIELDS[column][1]], way);
  const table = new Table(byId("cycles-panel"), {
    columns,
    list: (order) => ({ count: cycles.length, rows: inOrder(order) }),
    caption: (number) => count(number, "cycle"),
    download: (order) => {
      const fields = FIELDS.map(([, field]) => field);
      const rows = inOrder(order).map((cycle) => fields.map((field) => cycle[field]));
      download("cycles.csv", new Blob([fields, ...rows].map(csvLine), { type: "text/csv" }));
    },
    choose: (cycle) => showCycle(viewer, cycle),
    isChosen: ({ id }) => viewer.state.picked?.kind === "cycle" && viewer.state.picked.id === id,
  });
  table.show(0);
  viewer.watch(["table", "picked"], () => viewer.state.table === "cycles" && table.reveal());
}
