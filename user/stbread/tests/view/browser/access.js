// SPDX-License-Identifier: MIT OR Apache-2.0

// The keyboard, both themes, a small screen, and text that must stay text.

import assert from "node:assert/strict";

import { check, eventually, HANG } from "./harness.js";
import { log, MARKUP } from "./inputs.js";

const focused = ({ page }) =>
  page.evaluate(() => document.activeElement.id || document.activeElement.tagName);

check("the keyboard reaches everything, and the help lists it", async (desk) => {
  const tab = await desk.view(HANG);
  await tab.press("?");
  await tab.says("#help", /Zoom in[^]*Compare with a good cycle[^]*Shift\+drag/);
  await tab.press("Escape");
  await tab.press(...Array(7).fill("ArrowDown"));
  await tab.says("#details", /^linux/m);
  await tab.press(".", ".");
  await tab.says("#details", /Meaning\s+s2idle check/);
  await tab.press(",");
  await tab.says("#details", /Meaning\s+s2idle prepare/);
  await tab.press("ArrowUp", "ArrowUp", "Enter");
  await tab.lacks("linux");

  const stops = new Set();
  for (let count = 0; count < 40; count++) {
    await tab.page.keyboard.press("Tab");
    stops.add(await focused(tab));
  }
  const wanted = ["search", "tree", "filter", "compare", "timeline", "TR", "details"];
  assert.deepEqual(
    wanted.filter((stop) => !stops.has(stop)),
    [],
  );
  await tab.page.locator("#lower-splitter").focus();
  const height = async () => (await tab.page.locator("#lower").boundingBox())?.height;
  const before = await height();
  await tab.press("ArrowUp");
  assert.equal(await height(), before + 24);
  await tab.press("e");
  assert.equal(await height(), undefined);
  await tab.press("4", "ArrowLeft", "Tab");
  assert.equal(await focused(tab), "TEXTAREA");
  await tab.press("Control+Enter", "Escape");
  await tab.says("#sql-panel", /total_us[^]*Sleep cycles/);
  assert.equal(await focused(tab), "timeline");
});

/** The brightness of the canvas's ground, and the least contrast of any colour of text. */
function measure() {
  const canvas = document.querySelector("canvas");
  const [ground] = canvas.getContext("2d").getImageData(5, canvas.height - 2, 1, 1).data;
  const style = getComputedStyle(document.body);
  const luminance = (name) => {
    const channels = style.getPropertyValue(`--${name}`).match(/\w\w/g);
    const [r, g, b] = channels.map((hex) => ((parseInt(hex, 16) / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const inks = ["text", "muted", "accent", "good", "warning", "error", "note"].map(luminance);
  const ratios = ["page", "panel"]
    .map(luminance)
    .flatMap((paper) => inks.map((ink) => Math.max(ink / paper, paper / ink)));
  return { isDark: ground < 128, isLegible: Math.min(...ratios) >= 4.5 };
}

check("it is light or dark as the system is, or as it is told", async (desk) => {
  const tab = await desk.view(HANG);
  const is = (isDark) =>
    eventually(async () => {
      assert.deepEqual(await tab.page.evaluate(measure), { isDark, isLegible: true });
    });
  await is(false);
  await tab.page.emulateMedia({ colorScheme: "dark" });
  await is(true);
  await tab.click("Light or dark");
  await eventually(() => assert.match(tab.page.url(), /theme=light/));
  await tab.reload();
  await is(false);
});

check("at 1280 by 720 nothing is cut off or tiny", async (desk) => {
  const tab = await desk.view(HANG);
  await tab.press("c");
  const faults = await tab.page.evaluate(() => {
    const seen = [...document.querySelectorAll("body *")].filter((it) => it.checkVisibility());
    const isOutside = (it) => {
      const { right, bottom } = it.getBoundingClientRect();
      return it.matches(":not(#details) > button, input") && (right > 1280 || bottom > 720);
    };
    const isTiny = (it) => it.textContent && parseFloat(getComputedStyle(it).fontSize) < 11;
    return seen.filter((it) => isOutside(it) || isTiny(it)).map((it) => it.outerHTML);
  });
  assert.deepEqual(faults, []);
  const { width, height } = await tab.page.locator("canvas").boundingBox();
  assert.ok(width > 1000 && height > 320, `${width} by ${height}`);
});

check("markup in a line, a file's name and a note stays text", async (desk) => {
  const name = "<img src=x onerror=console.log(1)>";
  const failure = `${MARKUP} 0000:c1:00.3: PM: failed to suspend: error -16`;
  const tab = await desk.view(desk.file(name, log({ extra: [MARKUP, failure] })));
  assert.equal(await tab.page.locator("#title").textContent(), name);
  await tab.page.getByLabel("Filter events").fill("</script>");
  assert.ok((await tab.column("Event")).includes(MARKUP));
  await tab.page.getByRole("cell", { name: MARKUP, exact: true }).click();
  await tab.says("#details", /<img src=x/);
  await tab.note("m", MARKUP);
  await tab.says("#notes-panel", /<img src=x/);
  await tab.click("Open in SQL");
  await tab.says("#sql-panel .result", /<img src=x/);
  assert.equal(await tab.page.locator("img").count(), 0);
  const [address] = tab.page.url().split("#");
  assert.deepEqual(
    desk.requests.filter((it) => !it.startsWith(address) || it.endsWith("/x")),
    [],
  );
});
