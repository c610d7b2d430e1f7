// SPDX-License-Identifier: MIT OR Apache-2.0

// Runs Perfetto's trace processor as its UI does: the worker's script, spoken to over a port.
// Field numbers are from Perfetto's protos/perfetto/trace_processor/trace_processor.proto.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { field, fields, varints } from "./wire.mjs";

/** @typedef {null | number | string} Cell An integer beyond 2^53 comes as text. */

/** Each method's number. Its arguments are field 100 more, and its result 200 more. */
const [APPEND, FINALIZE, QUERY] = [1, 2, 3];
const [NULL, INTEGER, REAL, TEXT] = [1n, 2n, 3n, 4n];
const CHUNK = 16 << 20;

export class Processor {
  /** @type {Buffer[]} */
  #replies = [];
  #sequence = 0;
  #port = {
    /** @type {(event: {data: Uint8Array}) => void} */
    onmessage: () => {},
    /** @param {Uint8Array} bytes */
    postMessage: (bytes) => void this.#replies.push(Buffer.from(bytes)),
  };

  /** @param {string} ui The folder that fetch.sh prints. */
  static async start(ui) {
    const folder = join(ui, readdirSync(ui).find((name) => /^v\d/.test(name)) ?? "");
    class FileRequest {
      /** @type {(method: string, name: string) => void} */
      open = (_, name) => void (this.response = readFileSync(join(folder, name)));
      send() {}
    }
    const worker = {
      location: { href: "" },
      /** @type {(event: {data: unknown}) => void} */
      onmessage: () => {},
    };
    const globals = {
      self: worker,
      WorkerGlobalScope: class {},
      XMLHttpRequest: FileRequest,
      process: undefined,
      console: new console.Console(process.stderr),
    };
    const script = readFileSync(join(folder, "engine_bundle.js"), "utf8");
    new Function(...Object.keys(globals), script)(...Object.values(globals));
    // It finishes its set-up in a promise.
    await new Promise(setImmediate);
    const processor = new Processor();
    worker.onmessage({ data: processor.#port });
    return processor;
  }

  /**
   * @param {number} method
   * @param {Uint8Array} [args]
   */
  #call(method, args) {
    const head = [field(1, this.#sequence++), field(2, method)];
    const request = Buffer.concat(args ? [...head, field(100 + method, args)] : head);
    this.#port.onmessage({ data: field(1, request) });
    const replies = fields(Buffer.concat(this.#replies.splice(0)), 1);
    const results = replies.flatMap((reply) =>
      fields(reply, method === FINALIZE ? 212 : 200 + method),
    );
    const errors = [
      ...replies.flatMap((reply) => fields(reply, 5)),
      ...results.flatMap((result) => fields(result, method === FINALIZE ? 1 : 2)),
    ].join("");
    if (errors) throw new Error(errors);
    return results;
  }

  /** @param {Uint8Array} trace */
  load(trace) {
    for (let at = 0; at < trace.length; at += CHUNK) {
      this.#call(APPEND, trace.subarray(at, at + CHUNK));
    }
    this.#call(FINALIZE);
  }

  /**
   * @param {string} sql
   * @returns {Cell[][]}
   */
  query(sql) {
    const results = this.#call(QUERY, field(1, Buffer.from(sql)));
    const width = results.flatMap((result) => fields(result, 1)).length;
    const cells = results.flatMap((result) => fields(result, 3)).flatMap(readBatch);
    const length = width && cells.length / width;
    return Array.from({ length }, (_, row) => cells.slice(row * width, (row + 1) * width));
  }
}

/**
 * @param {Buffer} batch
 * @returns {Cell[]}
 */
function readBatch(batch) {
  const packed = (/** @type {number} */ number) => Buffer.concat(fields(batch, number));
  const integers = varints(packed(2)).values();
  const texts = packed(5).toString().split("\0").values();
  const reals = packed(3);
  let realsRead = 0;
  return varints(packed(1)).map((type) => {
    switch (type) {
      case NULL:
        return null;
      case INTEGER: {
        const { value } = integers.next();
        return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
      }
      case REAL:
        return reals.readDoubleLE(8 * realsRead++);
      case TEXT:
        return texts.next().value ?? "";
      default:
        throw new Error(`a cell has the type ${type}`);
    }
  });
}
