// Writes the README's picture to the file that is named. `cargo xtask screenshot` runs it.
import { launchBrowser, openTab, see } from "./browser.mjs";
import { serveRecording } from "./serve.mjs";
import { showcase } from "./showcase.mjs";

const [browser, board] = await Promise.all([launchBrowser(), serveRecording(showcase())]);
try {
  const window = { viewport: { width: 1360, height: 870 }, deviceScaleFactor: 1.5, reducedMotion: "reduce" };
  const page = await openTab(browser, board.url.replace("/session", "/"), window);
  await page.locator(".plan-row").click();
  await page.locator("#tasks [data-run=api] > a").click();
  await see(page, "#detail");
  await page.evaluate(() => document.activeElement.blur());
  const { y, height } = await page.locator("#timeline").boundingBox();
  await page.setViewportSize({ ...window.viewport, height: Math.ceil(y + height + 12) });
  await page.screenshot({ path: process.argv[2] });
} finally {
  await Promise.all([browser.close(), board.stop()]);
}
