// SPDX-License-Identifier: MIT OR Apache-2.0

// node query.mjs UI TRACE [SQL...]: loads TRACE into the trace processor in the folder UI, which
// fetch.sh prints. Prints JSON: the `seconds` that loading took, and the `rows` of each query.

import { readFileSync } from "node:fs";

import { Processor } from "./processor.mjs";

const [ui, trace, ...queries] = process.argv.slice(2);
if (!ui || !trace) throw new Error("usage: query.mjs UI TRACE [SQL...]");

const processor = await Processor.start(ui);
const bytes = readFileSync(trace);
const start = performance.now();
processor.load(bytes);
const seconds = (performance.now() - start) / 1000;
console.log(JSON.stringify({ seconds, rows: queries.map((sql) => processor.query(sql)) }));
