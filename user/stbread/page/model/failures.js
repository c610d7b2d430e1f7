// SPDX-License-Identifier: MIT OR Apache-2.0

// Tones the log lines that report a failure. Most logs come without the kernel's levels.

/** @import { Scene } from "./types.js" */

const WORDS = [
  "fail(s|ed|ure)?",
  "error(?! 0$| containment)",
  "abort(ed|ing)",
  "timed out",
  "time-?out(?=[.!]?$|,| waiting)",
  "unable to",
  "not responding",
  "didn't reach",
  "refusing to",
  "corruption",
  "kernel panic",
  "general protection fault",
  "(bug|oops|warning)(?=:)",
  String.raw`returns -\d+`,
];
/** Whole words only, so that `errors=remount-ro` and `fail_fast` are none. */
const FAILURE = new RegExp(String.raw`(?<![\w.=/-])(${WORDS.join("|")})(?![\w=/-])`, "i");

/**
 * Such a line is an error if the diagnosis quotes it for one, and otherwise a warning.
 * @param {Scene} scene
 */
export function toneFailures({ tracks, labels, cycles, findings }) {
  const errors = [
    ...cycles.filter(({ tone }) => tone === "error"),
    ...findings.filter(({ severity }) => severity === "error"),
  ];
  const quoted = new Set(errors.flatMap(({ evidence }) => evidence.map(({ text }) => text)));
  for (const track of tracks.filter(({ category }) => category === "log")) {
    for (const index of new Set(track.label)) {
      const label = labels[index];
      if (label.tone === "error" || !FAILURE.test(label.name)) continue;
      label.tone = quoted.has(label.name) ? "error" : "warning";
    }
  }
}
