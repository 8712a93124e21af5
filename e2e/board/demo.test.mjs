// `planrail demo --board` in the browser.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { launchBrowser, openTab, see } from "../rigs/board/browser.mjs";
import { scratch, serve } from "../rigs/board/serve.mjs";
import { until } from "../rigs/openclaw/util.mjs";

test("the demo opens on its plan's graph, plays to the end, and leaves nothing behind", async (t) => {
  await using browser = await launchBrowser();
  const home = scratch();
  const demo = await serve(["demo", "--board"], { home, env: { ...process.env, TMPDIR: home } });
  t.after(demo.stop);
  const page = await openTab(browser, demo.url);
  await see(page, "[data-step=launch][data-state=completed]");
  assert.equal(await page.locator("[data-step][data-state=completed]").count(), 5);
  assert.deepEqual(page.faults, []);

  assert.match(readdirSync(home).join(), /^planrail-demo-\w+$/);
  process.kill(demo.pid, "SIGINT");
  await until(() => readdirSync(home).length === 0);
});
