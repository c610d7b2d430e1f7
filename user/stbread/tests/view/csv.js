// SPDX-License-Identifier: MIT OR Apache-2.0

// The page writes the rows that the program does, whose test reads the same file.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { csvLine } from "../../page/model/csv.js";

test("a cell stays one cell of text", () => {
  const rows = JSON.parse(readFileSync(new URL("csv-rows.json", import.meta.url), "utf8"));
  for (const [values, line] of rows) assert.equal(csvLine(values), `${line}\n`);
});
