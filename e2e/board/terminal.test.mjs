// The board beside the real Claude Code, which planrail follows through its hooks.
import assert from "node:assert/strict";
import { basename } from "node:path";
import { test } from "node:test";
import { assertAccessible, launchBrowser, openTab, see } from "../rigs/board/browser.mjs";
import { serve } from "../rigs/board/serve.mjs";
import { open, planCall } from "../rigs/hooks/rig.mjs";

test("a terminal agent's plan has its project and buttons, and once the agent is killed, the command that resumes it", async (t) => {
  const items = [{ id: "api", content: "The API", status: "in_progress" }, { id: "docs", content: "The docs", blockedBy: ["api"] }];
  const write = planCall("claude", "call-1", "plan_write", { title: "Export", items });
  await using agent = await open("claude", { script: { "Do it.": [{ calls: [write] }, { after: () => new Promise(() => {}) }] } });
  await using browser = await launchBrowser();
  const board = await serve(["board"], { home: agent.store });
  t.after(board.kill);
  const { kill } = agent.start("Do it.");
  const page = await openTab(browser, board.url);
  await page.locator("#project").selectOption({ label: basename(agent.cwd) });
  await (await see(page, "#running .plan-row", basename(agent.cwd))).click();

  await (await see(page, "[data-verb=pause]")).click();
  await see(page, "#toast", "next hook");
  await see(page, "#summary .state", "Paused");
  await page.locator("[data-verb=resume]").click();
  await see(page, "#summary .state", "Running");

  kill();
  await see(page, "#summary .state", "Interrupted");
  await see(page, "#resume code", /claude --resume \S+/);
  assert.equal(await page.locator(".is-running, .estimate").count(), 0);
  assert.doesNotMatch(await page.locator("main").textContent(), /gateway/);
  await assertAccessible(page);
  assert.deepEqual(page.faults, []);
});
