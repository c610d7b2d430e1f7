// SPDX-License-Identifier: MIT OR Apache-2.0

// As much of protobuf's wire format as the trace processor's RPC needs.

/** @param {number} value */
function varint(value) {
  const bytes = [];
  for (; value > 127; value = Math.floor(value / 128)) bytes.push((value % 128) | 128);
  return Buffer.from([...bytes, value]);
}

/**
 * @param {number} number
 * @param {number | Uint8Array} value
 */
export function field(number, value) {
  return typeof value === "number"
    ? Buffer.concat([varint(number * 8), varint(value)])
    : Buffer.concat([varint(number * 8 + 2), varint(value.length), value]);
}

class Reader {
  at = 0;

  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  get isDone() {
    return this.at >= this.bytes.length;
  }

  varint() {
    let value = 0n;
    for (let shift = 0n; ; shift += 7n) {
      const byte = this.bytes.readUInt8(this.at++);
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return BigInt.asIntN(64, value);
    }
  }

  /** @param {number} length */
  take(length) {
    return this.bytes.subarray(this.at, (this.at += length));
  }
}

/**
 * The content of each field `number` in a message, as bytes.
 *
 * @param {Buffer} message
 * @param {number} number
 */
export function fields(message, number) {
  const found = [];
  for (const reader = new Reader(message); !reader.isDone;) {
    const tag = Number(reader.varint());
    const start = reader.at;
    const length = [0, 2].includes(tag & 7) ? Number(reader.varint()) : tag & 4 ? 4 : 8;
    const content = tag & 7 ? reader.take(length) : message.subarray(start, reader.at);
    if (tag >> 3 === number) found.push(content);
  }
  return found;
}

/** @param {Buffer} packed */
export function varints(packed) {
  const values = [];
  for (const reader = new Reader(packed); !reader.isDone;) values.push(reader.varint());
  return values;
}
