// The main pages in Firefox. `SCREENSHOTS=FOLDER` keeps a picture of each.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { PHONE } from "../../rigs/board/browser.mjs";
import { launchFirefox } from "../../rigs/board/firefox.mjs";
import { serve, serveRecording } from "../../rigs/board/serve.mjs";
import { showcase } from "../../rigs/board/showcase.mjs";
import { Host, accepted, steps } from "../../rigs/sidecar/index.mjs";

let tab;

before(async () => (tab = await launchFirefox()));
after(() => tab?.close());

for (const [size, viewport] of Object.entries({ phone: PHONE.viewport, desktop: { width: 1440, height: 900 } })) {
  test(`a session, its dialog, a plan and the list at ${size} width`, async (t) => {
    const board = await serveRecording(showcase());
    t.after(() => tab.goto("about:blank").finally(board.stop));
    await tab.resize(viewport);
    await tab.goto(board.url);
    for (const [name, click, shown] of [
      ["session", "#log summary", "#log details[open]"],
      ["dialog", "#pill", "dialog [data-step=api]"],
      ["detail", "#tasks [data-run=api] > a", "#detail .content"],
      ["plan", "dialog a[href^='/plans']", "main.plan [data-step=api]"],
      ["step", "[data-step=api] a", "#inspector .content"],
      ["menu", ".menu summary", ".menu > div"],
      ["list", ".top nav a[href='/']", ".plan-row"],
    ]) {
      await tab.click(click);
      await tab.inWindow(shown);
      assert.ok(await tab.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `the ${name} scrolls sideways`);
      if (process.env.SCREENSHOTS) writeFileSync(join(process.env.SCREENSHOTS, `${size}-${name}.png`), await tab.screenshot());
    }
    assert.deepEqual(tab.faults, []);
  });
}

test("a plan is live and can be steered, and its tab and its bookmark outlast a restart of the board", async (t) => {
  await using host = new Host();
  await host.start().ready();
  const chat = host.chat(1);
  await chat.prompt();
  await accepted(chat.write(steps("Audit", 3)));
  let board = await serve(["board"], { home: host.home });
  t.after(() => board.kill());
  await tab.goto(board.url);
  await accepted(chat.write(steps("Audit", 3, 1)));
  await tab.see(".plan-row", "1/3");
  await tab.click(".plan-row");
  await tab.click("[data-verb=pause]");
  await tab.see("#summary .state", "Paused");

  await board.kill();
  await tab.see("#offline", "Out of touch");
  board = await serve(["board"], { home: host.home, port: new URL(board.url).port });
  await tab.see("html:not([data-offline])");
  const bookmark = await tab.evaluate(() => location.href);
  await tab.goto("about:blank");
  await tab.clearCookies();
  await tab.goto(bookmark);
  await tab.see("#summary .state", "Paused");
});
