// SPDX-License-Identifier: MIT OR Apache-2.0

// Which tracks are shown, and which are open. The tree and the timeline share it.

/** @import { Scene, Track } from "./types.js" */
import { ancestors, isAxis } from "./scene.js";

/** A track with more descendants starts closed, and shows them packed into one row. */
const MAX_OPEN = { device: 8, other: 24 };

export class Outline {
  /**
   * @param {Scene} scene
   * @param {number[]} hidden Each hides its descendants too.
   * @param {number[]} turned Those that are not open or closed as they were at first.
   */
  constructor(scene, hidden, turned) {
    this.scene = scene;
    this.hidden = hidden;
    this.turned = new Set(turned);
    this.shown = new Uint8Array(scene.tracks.length).fill(1);
    for (const id of hidden) this.shown.fill(0, id, scene.tracks[id].after);
  }

  /** @type {(track: Track) => boolean} */
  isShown = (track) => this.shown[track.id] === 1;

  /** @param {Track} track */
  isOpen(track) {
    const most = track.category === "device" ? MAX_OPEN.device : MAX_OPEN.other;
    const atFirst = track.id === 0 || track.after - track.id - 1 <= most;
    return atFirst !== this.turned.has(track.id);
  }

  /** The tracks whose ancestors are all open. */
  listed() {
    const { tracks } = this.scene;
    const listed = [];
    for (let id = 0; id < tracks.length; id = this.isOpen(tracks[id]) ? id + 1 : tracks[id].after) {
      if (!isAxis(tracks[id])) listed.push(tracks[id]);
    }
    return listed;
  }

  /**
   * `turned`, with `tracks` open or closed.
   * @param {Track[]} tracks
   * @param {boolean} isOpen
   */
  opening(tracks, isOpen) {
    const turned = new Set(this.turned);
    for (const track of tracks.filter((track) => this.isOpen(track) !== isOpen)) {
      if (!turned.delete(track.id)) turned.add(track.id);
    }
    return [...turned];
  }

  /**
   * `hidden`, with `track` and its descendants shown or hidden.
   * @param {Track} track
   * @param {boolean} isShown
   */
  showing(track, isShown) {
    const shown = this.shown.slice().fill(Number(isShown), track.id, track.after);
    if (isShown) for (const above of ancestors(this.scene, track)) shown[above.id] = 1;
    return this.#topmostHidden(shown);
  }

  /**
   * `hidden`, with nothing shown but the families of `tracks`.
   * @param {Track[]} tracks
   */
  showingOnly(tracks) {
    const shown = new Uint8Array(this.shown.length);
    for (const track of tracks) {
      shown.fill(1, track.id, track.after);
      for (const above of ancestors(this.scene, track)) shown[above.id] = 1;
    }
    return this.#topmostHidden(shown);
  }

  /** @param {Uint8Array} shown */
  #topmostHidden(shown) {
    return this.scene.tracks
      .filter(({ id, parent }) => !shown[id] && (parent === null || shown[parent]))
      .map((track) => track.id);
  }
}
