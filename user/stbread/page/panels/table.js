// SPDX-License-Identifier: MIT OR Apache-2.0

// A sortable table, a page at a time, that can be downloaded whole.

/** @import { Child } from "../dom.js" */
import { button, el, fill } from "../dom.js";
import { whole } from "../model/units.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [style] Its cells' class. A `number` sorts downwards first.
 * @property {(row: Row) => Child | Child[]} cell
 */

/** @typedef {{column: number, way: number}} Order */

/**
 * @template Row
 * @typedef {object} Content
 * @property {Column<Row>[]} columns
 * @property {(order: Order, most: number) => {count: number, rows: Row[]}} list
 * @property {(count: number) => string} caption
 * @property {(order: Order) => unknown} download
 * @property {(row: Row) => void} [choose] For a click, Enter or an arrow.
 * @property {(row: Row) => void} [open] For a click or Enter.
 * @property {(row: Row) => boolean} [isChosen]
 */

const PAGE = 100;
/** Looking further for the chosen row would be felt. */
const MAX_SEARCHED = 100 * PAGE;

/** @template Row */
export class Table {
  static PAGE = PAGE;

  /** @type {Order} */
  order = { column: 0, way: 1 };
  page = 0;
  /** @type {Row[]} */
  rows = [];
  body = el("tbody");
  caption = el("span", { class: "caption" });
  tools = el("div", { class: "tools" });

  /**
   * @param {HTMLElement} parent
   * @param {Content<Row>} content
   */
  constructor(parent, content) {
    this.content = content;
    this.headings = content.columns.map(({ title, style }, column) => {
      const sort = () => {
        const first = style === "number" ? -1 : 1;
        this.order = { column, way: this.order.column === column ? -this.order.way : first };
        this.show(0);
      };
      return el("th", { scope: "col", class: style }, button(title, sort));
    });
    this.earlier = button("‹", () => this.show(this.page - 1), { "aria-label": "Previous page" });
    this.later = button("›", () => this.show(this.page + 1), { "aria-label": "Next page" });
    this.csv = button("CSV", () => content.download(this.order), { title: "Download all as CSV" });
    this.tools.append(this.caption, this.earlier, this.later, this.csv);
    const head = el("thead", {}, el("tr", {}, ...this.headings));
    this.sheet = el("div", { class: "sheet" }, el("table", {}, head, this.body));
    fill(parent, this.tools, this.sheet);

    this.body.addEventListener("click", ({ target }) => {
      const line = /** @type {HTMLElement} */ (target).closest("tr");
      if (!line || /** @type {HTMLElement} */ (target).closest("a")) return;
      this.choose(line.sectionRowIndex);
      content.open?.(this.rows[line.sectionRowIndex]);
    });
    this.body.addEventListener("keydown", (event) => {
      const at = /** @type {HTMLTableRowElement} */ (event.target).sectionRowIndex;
      const last = this.rows.length - 1;
      const to = { ArrowDown: at + 1, ArrowUp: at - 1, Enter: at, Home: 0, End: last }[event.key];
      if (to === undefined) return;
      event.preventDefault();
      this.choose(to);
      if (event.key === "Enter") content.open?.(this.rows[at]);
    });
  }

  /** @param {number} at */
  choose(at) {
    const line = this.body.rows[at];
    if (!line) return;
    line.focus();
    this.content.choose?.(this.rows[at]);
  }

  /** Marks the chosen row, which is also the one that Tab stops at. */
  mark() {
    const chosen = this.rows.findIndex((row) => this.content.isChosen?.(row));
    [...this.body.rows].forEach((line, at) => {
      line.ariaCurrent = String(at === chosen);
      line.tabIndex = at === Math.max(0, chosen) ? 0 : -1;
    });
  }

  /** Turns to the chosen row, and brings it into sight with its neighbours. */
  reveal() {
    const { list, isChosen = () => false } = this.content;
    if (!this.rows.some(isChosen)) {
      const at = list(this.order, MAX_SEARCHED).rows.findIndex(isChosen);
      if (at >= 0) this.show(Math.floor(at / PAGE));
    }
    this.mark();
    // Its tab may be only about to open.
    queueMicrotask(() => this.#scrollTo(this.body.rows[this.rows.findIndex(isChosen)]));
  }

  /** @param {HTMLElement | undefined} line */
  #scrollTo(line) {
    if (!line) return;
    const { scrollTop, clientHeight } = this.sheet;
    // The headings cover one line.
    const [top, height] = [line.offsetTop - scrollTop, line.offsetHeight];
    if (top < height || top + height > clientHeight) this.sheet.scrollTop += top - clientHeight / 2;
  }

  /** @param {number} page */
  show(page) {
    const { columns, list, caption } = this.content;
    const { count, rows } = list(this.order, (page + 1) * PAGE);
    const hadFocus = this.body.contains(document.activeElement);
    this.page = page;
    this.rows = rows.slice(page * PAGE, (page + 1) * PAGE);
    /** @type {(row: Row) => HTMLElement[]} */
    const cells = (row) =>
      columns.map(({ style, cell }) => el("td", { class: style }, ...[cell(row)].flat()));
    fill(this.body, ...this.rows.map((row) => el("tr", {}, ...cells(row))));
    this.sheet.scrollTop = 0;
    this.mark();
    if (hadFocus) [...this.body.rows].find((line) => line.tabIndex === 0)?.focus();

    const way = this.order.way > 0 ? "ascending" : "descending";
    this.headings.forEach((th, at) => (th.ariaSort = at === this.order.column ? way : null));
    const shown = `${whole(page * PAGE + 1)}–${whole(page * PAGE + this.rows.length)} of `;
    this.caption.textContent = this.caption.title = (count > PAGE ? shown : "") + caption(count);
    this.earlier.hidden = this.later.hidden = count <= PAGE;
    this.earlier.disabled = page === 0;
    this.later.disabled = (page + 1) * PAGE >= count;
    this.csv.disabled = count === 0;
  }
}
