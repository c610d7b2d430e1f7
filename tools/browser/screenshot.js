// SPDX-License-Identifier: MIT OR Apache-2.0

// node tools/browser/screenshot.js: takes Documentation/images/view.png again, from the
// repository's root and after `tools/toolchain/node.sh --browser`.

import { execFileSync } from "node:child_process";

import { launch, painted, serve, settled, VIEWPORT } from "./drive.js";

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
  await settled(page);
  await page.screenshot({ path: "Documentation/images/view.png" });
} finally {
  await Promise.all([server.stop(), browser.close()]);
}
