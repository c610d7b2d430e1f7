// SPDX-License-Identifier: MIT OR Apache-2.0

// What stbread sends to the page. `src/view/scene.rs` writes it.

/** @typedef {"plain" | "faint" | "landmark" | "good" | "warning" | "error"} Tone */
/** @typedef {"error" | "warning" | "info"} Severity */
/** @typedef {"time" | "ticks" | "order"} Unit */
/** @typedef {[number, number]} Stretch From one position on the axis to another. */

/**
 * @typedef {object} LogDate
 * @property {number} us From the start of 1970 on the log's own calendar.
 * @property {"local" | "utc" | "no_year" | "day_only"} form
 */

/**
 * @typedef {object} Section A stretch of the axis with one meaning.
 * @property {number} start
 * @property {number} end
 * @property {Unit} unit
 * @property {string} time_base What its readings rest on.
 * @property {number} clock Readings compare only within one clock.
 * @property {number} origin The reading at `start`.
 * @property {number} stride Positions for each unit.
 * @property {number} resolution Readings are multiples of this.
 * @property {number | null} uncertainty_ns
 * @property {number} slip_ns
 * @property {[number, LogDate][]} dates If its clock is a log's dates: readings, each with its date.
 * @property {string} label
 */

/**
 * @typedef {object} Track A column that its shape lacks is empty.
 * @property {number} id
 * @property {number | null} parent
 * @property {string} name
 * @property {string} description
 * @property {string} category
 * @property {"group" | "instants" | "spans" | "counter"} shape
 * @property {string | null} unit
 * @property {number} count Its rows in this page.
 * @property {number} total Its rows in the capture.
 * @property {Float64Array} start
 * @property {Float64Array} end For instants and samples, the same as `start`.
 * @property {Float64Array} took Nanoseconds; NaN if unknown.
 * @property {Float64Array} value NaN where the metric is absent.
 * @property {Uint32Array} label
 * @property {Uint32Array} lane
 * @property {Uint8Array} untimed 1 for an event that has no stamp among others that do.
 * @property {number} first The id of its first event.
 * @property {number} after The first id after those of its descendants.
 * @property {number} depth
 * @property {string} path
 */

/** @typedef {{track: Track, row: number}} Item An event or a sample. */
/** @typedef {{place: string, text: string, at: number | null}} Evidence */

/** @typedef {{id: string, fixed_in: string[], links: string[], guess: boolean}} KnownBug */

/**
 * @typedef {object} StalledTask
 * @property {string | null} device
 * @property {string | null} driver
 * @property {number} ms
 * @property {boolean} is_stuck
 * @property {"lock" | "device" | null} awaited
 * @property {string[]} stack Innermost first.
 */

/**
 * @typedef {object} Fault A check of the set-up that fails or warns.
 * @property {string} id
 * @property {Severity} severity
 * @property {string} message
 * @property {string} why
 * @property {string | null} fix
 * @property {string[]} links
 * @property {[string, string][]} evidence Each line's place and text.
 */

/**
 * @typedef {object} Cycle
 * @property {number} id
 * @property {string} kind
 * @property {string} outcome
 * @property {Tone} tone
 * @property {boolean} has_come_back
 * @property {string | null} error What went wrong in it or after it, though it came back.
 * @property {StalledTask[]} stalled
 * @property {Stretch[]} places The main one first.
 * @property {string | null} summary
 * @property {string | null} advice
 * @property {string | null} wake
 * @property {string | null} cause
 * @property {number | null} suspend_us
 * @property {number | null} resume_us
 * @property {number | null} asleep_us
 * @property {number | null} hw_sleep_us
 * @property {Evidence[]} evidence
 */

/**
 * @typedef {object} Finding
 * @property {Severity} severity
 * @property {string} message
 * @property {string} particulars
 * @property {string} explanation
 * @property {string | null} advice
 * @property {KnownBug | null} known_bug
 * @property {number} at
 * @property {Evidence[]} evidence
 */

/**
 * @typedef {object} Divergence
 * @property {number} cycle
 * @property {number} at The last entry before the stall or the slow step.
 * @property {number | null} until The entry that came late.
 */

/**
 * @typedef {object} Peer A good cycle to lay another beside.
 * @property {number} id
 * @property {[number, number]} level Positions in the other and in this one that are drawn level.
 * @property {number} end
 * @property {{track: number, at: number, name: string} | null} expected What this one did next.
 */

/**
 * @typedef {object} Parting How a cycle differs from the good ones. `src/view/comparison.rs`.
 * @property {string} words
 * @property {number | null} at Where it parts from them.
 * @property {number | null} late The step that came late.
 * @property {number} end Its end, or the trouble that followed that.
 * @property {boolean} is_missing Whether what was expected never came.
 * @property {Peer[]} peers The most alike first.
 */

/**
 * @typedef {object} Headline
 * @property {Severity} severity
 * @property {string} lead
 * @property {string} text
 * @property {string | null} advice
 * @property {KnownBug | null} known_bug
 * @property {{cycle?: number, finding?: number}} [target] A cycle's id, or a finding's index.
 */

/**
 * @typedef {object} Scene
 * @property {string} title
 * @property {[string, string][]} machine
 * @property {string | null} machine_in_brief
 * @property {{tally: string, faults: Fault[], unknowns: string[]}} setup What doctor says.
 * @property {string} tally
 * @property {Headline[]} headlines
 * @property {string[]} warnings
 * @property {string | null} omission What had no room in an HTML file.
 * @property {string} axis A fingerprint of what positions mean.
 * @property {Section[]} sections
 * @property {Stretch[]} asleep
 * @property {Cycle[]} cycles In the order of the axis.
 * @property {boolean} is_well Whether every cycle is good, and no finding is more than a note.
 * @property {number | null} focus The cycle to open on.
 * @property {number | null} slowest The cycle that took longest to suspend and resume.
 * @property {Finding[]} findings
 * @property {Divergence[]} divergences
 * @property {{name: string, tone: Tone, phase?: string}[]} labels
 * @property {Uint8Array} gravity For each label: 2 for an error, 1 for a warning, or else 0.
 * @property {Track[]} tracks Each before its descendants; the first is the machine.
 */

/**
 * @typedef {object} Details What only a picked event needs.
 * @property {string | null} date
 * @property {number | null} uncertainty_us
 * @property {number | null} cycle
 * @property {string | null} part
 * @property {number | null} line
 * @property {Record<string, string | number | null> | null} entry
 * @property {Record<string, string | number>} fields
 */

/**
 * @typedef {object} Note
 * @property {string} id
 * @property {"annotation" | "bookmark"} kind
 * @property {string} text
 * @property {number} start
 * @property {number} end
 * @property {string | null} track Its path.
 * @property {string} axis The fingerprint of the axis that it was placed on.
 * @property {Setting} [setting] Notes of version 1 lack it.
 */

/**
 * @typedef {object} Setting What the page showed when a note was made. Tracks go by their paths.
 * @property {number[]} compare
 * @property {string} filter
 * @property {boolean} folded
 * @property {Stretch | null} range
 * @property {string[]} selected
 * @property {string[]} hidden
 * @property {string[]} turned
 * @property {{track: string, at: number, name: string} | null} event
 */

/** @typedef {{was: Note | null, now: Note | null}} Change */
/** @typedef {{notes: Note[], file: string | null, warnings: string[]}} SavedNotes */

/**
 * @typedef {object} Source The server, or the file that the page is in.
 * @property {Scene} scene
 * @property {(event: number) => Promise<Details>} details
 * @property {(cycle: number) => Promise<Parting | null>} parting
 * @property {(change?: Change) => Promise<SavedNotes>} notes Saves the change, and reads them all.
 */

export {};
