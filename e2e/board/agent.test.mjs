// `planrail acp` and the agent's process: how it starts, what it is given, and how it ends.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { descendants, kill } from "../rigs/acp/processes.mjs";
import { call, todos, use } from "../rigs/acp/scenarios.mjs";
import { launchBrowser, openTab, see } from "../rigs/board/browser.mjs";
import { PLANRAIL, scratch, serveQwen } from "../rigs/board/serve.mjs";

function run(t, ...agent) {
  const env = { ...process.env, PLANRAIL_HOME: scratch() };
  t.after(() => rmSync(env.PLANRAIL_HOME, { recursive: true }));
  return spawnSync(PLANRAIL, ["acp", "--no-open", "--port", "0", "--", ...agent], { env, encoding: "utf8" });
}

test("an agent that cannot be started, or opens no session, is an error that names the cause", (t) => {
  const missing = run(t, "./no-such-agent");
  assert.deepEqual([missing.status, missing.stdout], [127, ""]);
  assert.match(missing.stderr, /cannot start the agent .\/no-such-agent/);
  const quitter = run(t, "node", "--eval", "console.log('usage: …'); process.exitCode = 3");
  assert.equal(quitter.status, 1);
  assert.match(quitter.stderr, /opened no session: it ended with exit status: 3/);
});

test("--with-tools gives an agent a plan, and after a crash the page restarts it on the same plan", async (t) => {
  const tool = "mcp__planrail__todo_write";
  const list = todos([["a", "Outline"], ["b", "Draft", "a"]], "", "a");
  const script = {
    "Write the guide.": [use(call("plan", tool, { todos: list })), { after: () => new Promise(() => {}) }],
    "Finish it.": [use(call("end", tool, { todos: list.map((todo) => ({ ...todo, status: "completed" })) }))],
  };
  const settings = { tools: { visible: [tool] }, permissions: { allow: [tool] } };
  // Otherwise the first prompt can overtake the discovery of the tools.
  const env = { QWEN_CODE_LEGACY_MCP_BLOCKING: "1" };
  const [browser, board] = await Promise.all([launchBrowser(), serveQwen(script, { args: ["--with-tools"], todos: false, settings, env })]);
  t.after(() => Promise.all([browser.close(), board.stop()]));
  const page = await openTab(browser, board.url);
  await page.getByLabel("Prompt").fill("Write the guide.");
  await page.getByRole("button", { name: "Send" }).click();
  await (await see(page, "#pill", "0/2")).click();
  await see(page, "dialog [data-step=b]", "Blocked");
  await see(page, "#summary .state.is-running");

  kill(descendants(board.pid));
  await see(page, "#summary", "Interrupted");
  await page.keyboard.press("Escape");
  await see(page, "#ended", "The agent has gone");
  assert.ok(await page.getByLabel("Prompt").isDisabled());
  await page.getByRole("button", { name: "Restart it and load the session" }).click();
  await page.getByLabel("Prompt").fill("Finish it.");
  await page.getByRole("button", { name: "Send" }).click();
  await see(page, "#pill", "2/2");
  assert.equal(JSON.parse(execFileSync(PLANRAIL, ["ls", "--json"], { env: { PLANRAIL_HOME: board.home } })).length, 1);

  kill(descendants(board.pid));
  await see(page, "#ended");
  assert.equal(await board.stop(), 1);
});
