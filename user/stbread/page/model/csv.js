// SPDX-License-Identifier: MIT OR Apache-2.0

// CSV as the rest of stbread writes it: a spreadsheet takes no text for a formula.

/** @typedef {string | number | null | undefined} Value */

/** Control characters, and the marks that change the direction of text. */
const CONTROL = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
/** @type {Record<string, string>} */
const ESCAPES = { "\t": "\\t", "\n": "\\n", "\r": "\\r" };

/** @param {Value} value */
function cell(value) {
  if (typeof value !== "string") return Number.isFinite(value) ? String(value) : "";
  const plain = value.replace(CONTROL, (c) => ESCAPES[c] ?? `\\u{${c.charCodeAt(0).toString(16)}}`);
  const text = /^\p{White_Space}*[=+\-@]/u.test(plain) ? `'${plain}` : plain;
  return /[,;"]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * A row of one empty cell is quoted, since readers skip an empty line.
 * @type {(values: Value[]) => string}
 */
export const csvLine = (values) => `${values.map(cell).join(",") || '""'}\n`;
