// SPDX-License-Identifier: MIT OR Apache-2.0

// node tools/browser/screenshot.js: takes Documentation/images/view.png again, from the
// repository's root and after `tools/toolchain/node.sh --browser`.

import { execFileSync } from "node:child_process";

import { launch, painted, serve, VIEWPORT } from "./drive.js";

execFileSync("cargo", ["build", "--locked", "-p", "stbread"], { stdio: "inherit" });
const [browser, server] = [
  await launch(),
  await serve("target/debug/stbread", ["samples/rig-hang"]),
];
try {
  const page = await browser.newPage({ viewport: VIEWPORT });
  await page.goto(server.address);
  await painted(page);
  await page.keyboard.press("c");
  await page.getByRole("cell", { name: "0x5b000101", exact: true }).waitFor();
  // The table follows the view a moment later.
  await page.waitForTimeout(1000);
  await page.screenshot({ path: "Documentation/images/view.png" });
} finally {
  await Promise.all([server.stop(), browser.close()]);
}
