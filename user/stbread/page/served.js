// SPDX-License-Identifier: MIT OR Apache-2.0

// Starts the page that `stbread view` serves.

import { start } from "./app.js";
import { assemble } from "./model/scene.js";
import { addSql } from "./panels/sql.js";

/**
 * Paths are relative, since the page's own holds the token.
 * @param {string} path
 * @param {unknown} [body] Is posted, as JSON.
 */
async function ask(path, body) {
  const headers = { "Content-Type": "application/json" };
  const request = body ? { method: "POST", headers, body: JSON.stringify(body) } : {};
  const response = await fetch(path, request).catch(() => {
    throw new Error("stbread view does not answer: it may have been stopped.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

start(
  async () => {
    const [scene, columns] = await Promise.all([
      ask("scene").then((response) => response.json()),
      ask("columns").then((response) => response.arrayBuffer()),
    ]);
    return {
      scene: assemble(scene, columns),
      details: async (event) => (await ask(`events/${event}`)).json(),
      notes: async (change) => (await ask("notes", change)).json(),
    };
  },
  (viewer, tables) => addSql(viewer, ask, tables),
);
