// SPDX-License-Identifier: MIT OR Apache-2.0

// The timeline's filter: every word must be there, and no word that starts with a minus.

/** @import { Scene, Track } from "./types.js" */

/** Each takes a bit of a mask. */
const MAX_WORDS = 30;

export class Filter {
  /**
   * @param {Scene} scene
   * @param {string} text
   */
  constructor(scene, text) {
    const typed = text.toLowerCase().split(/\s+/).filter(Boolean).slice(0, MAX_WORDS);
    this.words = typed.map((word) => {
      const isWanted = word.length < 2 || !word.startsWith("-");
      return { word: isWanted ? word : word.slice(1), isWanted };
    });
    /** @type {(test: (word: {word: string, isWanted: boolean}) => boolean) => number} */
    const mask = (test) => this.words.reduce((bits, it, at) => bits | (Number(test(it)) << at), 0);
    /** @param {string} name */
    const bits = (name) => mask(({ word }) => name.toLowerCase().includes(word));
    /** @type {(label: Scene["labels"][0]) => string} */
    const textOf = ({ name, phase }) => (phase ? `${name} ${phase}` : name);
    this.isOn = typed.length > 0;
    this.wanted = mask(({ isWanted }) => isWanted);
    this.inLabel = Uint32Array.from(this.isOn ? scene.labels : [], (label) => bits(textOf(label)));
    this.inTrack = Uint32Array.from(this.isOn ? scene.tracks : [], (track) => bits(track.name));
  }

  /**
   * A word may be in the event's name, its phase or its track's name.
   * @param {Track} track
   * @param {number} row
   */
  passes(track, row) {
    if (!this.isOn) return true;
    const own = track.shape === "counter" ? 0 : this.inLabel[track.label[row]];
    return (own | this.inTrack[track.id]) === this.wanted;
  }
}
