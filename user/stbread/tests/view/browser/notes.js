// SPDX-License-Identifier: MIT OR Apache-2.0

// Annotations and bookmarks.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";

import { check, eventually, HANG, NOTES } from "./harness.js";
import { log } from "./inputs.js";

const saved = (file, texts) =>
  eventually(() => {
    const { notes } = JSON.parse(readFileSync(file, "utf8"));
    assert.deepEqual(notes.map((note) => note.text).sort(), texts);
  });

check("notes are saved beside the capture, and come back", async (desk) => {
  const path = desk.file("dmesg", log({}, { fails: true }));
  const tab = await desk.view(path);
  await tab.pick(/^xhci_hcd/);
  await tab.note("m", "the dock");
  await tab.press("w", "w");
  const bookmarked = await tab.shows(/^xhci_hcd/);
  await tab.note("b", "close up");
  await tab.press("m", "x", "Escape");
  await saved(`${path}.notes.json`, ["close up", "the dock"]);
  assert.equal(readFileSync(path, "utf8"), log({}, { fails: true }));
  await desk.servers[0].stop();

  const later = await desk.view(path);
  const flag = await eventually(() => later.shows("the dock"));
  assert.ok(Math.abs(flag.x - (await later.shows(/^xhci_hcd/)).x) < 3);
  await later.press("[", "3");
  await later.says("#notes-panel", /close up[^]*the dock\s+86500.300000 s · Kernel log/);
  await later.page.getByText("close up").click();
  assert.deepEqual(await later.shows(/^xhci_hcd/), bookmarked);
  await later.press("[", "j");
  await later.shows("the dock");

  await later.page.getByText("Edit").last().click();
  await later.page.keyboard.type("the hub");
  await later.click("Save");
  await later.page.getByText("Delete").first().click();
  await saved(`${path}.notes.json`, ["the hub"]);
  await later.click("Undo the deletion");
  await saved(`${path}.notes.json`, ["close up", "the hub"]);
  assert.deepEqual(readdirSync(desk.folder), ["dmesg", "dmesg.notes.json"]);
});

check("a file of version 1 puts its notes where they were made", async (desk) => {
  const path = desk.copy(HANG);
  desk.file("rig-hang.notes.json", readFileSync(NOTES));
  const tab = await desk.view(path);
  const flag = await eventually(() => tab.shows("The last code before the reset"));
  assert.ok(Math.abs(flag.x - (await tab.shows("0x5b000101")).x) < 3);
  assert.ok(flag.y - (await tab.shows("cycle 4 diverges here")).y > 16, "neither covers the other");
  await tab.press("3");
  assert.doesNotMatch(await tab.page.locator("#notes-panel").innerText(), /misplaced/);

  desk.file("dmesg.notes.json", readFileSync(NOTES));
  const other = await desk.view(desk.file("dmesg", log({})));
  await other.press("3");
  await other.says("#notes-panel", /May be misplaced/);
});

check("two tabs that edit one note keep both", async (desk) => {
  const path = desk.file("dmesg", log({}));
  const first = await desk.view(path);
  const second = await desk.open(first.page.url());
  await second.press("3");
  await first.note("m", "draft");
  await second.says("#notes-panel", /draft/);
  await first.click("Edit");
  await second.click("Edit");
  await first.page.keyboard.type("one\n");
  await saved(`${path}.notes.json`, ["one"]);
  await second.page.keyboard.type("two\n");
  await saved(`${path}.notes.json`, ["one", "two"]);
  await second.says("#notes-panel", /both are kept/);
  await first.says("#notes-panel", /one[^]*two/);
});

check("a damaged file is left alone, and the page says so", async (desk) => {
  const damaged = desk.file("dmesg.notes.json", '{"format": "stbread-no');
  const tab = await desk.view(desk.file("dmesg", log({})));
  await tab.note("m", "kept elsewhere");
  await tab.says("#notes-panel", /is left as it is: it is damaged[^]*Kept in .*state/);
  await tab.reload();
  await eventually(() => tab.shows("kept elsewhere"));
  assert.equal(readFileSync(damaged, "utf8"), '{"format": "stbread-no');
});

check("a note that cannot be saved is kept, and can be taken away", async (desk) => {
  const path = desk.file("dmesg", log({}));
  const tab = await desk.view(path);
  await desk.servers[0].stop();
  await tab.note("m", "too late");
  await tab.says("#unsaved", /1 change not saved.*stopped/);
  await tab.shows("too late");
  assert.ok(!existsSync(`${path}.notes.json`));
  desk.file("dmesg.notes.json", await tab.download("Download the notes"));
  const warning = tab.page.waitForEvent("dialog");
  await tab.page.close({ runBeforeUnload: true });
  assert.equal((await warning).type(), "beforeunload");
  await (await warning).accept();

  const again = await desk.view(path);
  await eventually(() => again.shows("too late"));
});
