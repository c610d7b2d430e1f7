// SPDX-License-Identifier: MIT OR Apache-2.0

// CSV as the rest of stbread writes it: a spreadsheet takes no text for a formula.

/** @typedef {string | number | null | undefined} Value */

/** @param {Value} value */
function cell(value) {
  if (typeof value !== "string") return Number.isFinite(value) ? String(value) : "";
  const plain = value.replace(/\p{Cc}/gu, (c) => `\\u{${c.charCodeAt(0).toString(16)}}`);
  const text = /^\s*[=+\-@]/.test(plain) ? `'${plain}` : plain;
  return /[,;"]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @type {(values: Value[]) => string} */
export const csvLine = (values) => `${values.map(cell).join(",")}\n`;
