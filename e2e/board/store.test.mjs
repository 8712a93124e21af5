// `planrail board` on a store that another process writes: the MCP server.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { after, before, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { todos } from "../rigs/acp/scenarios.mjs";
import { assertAccessible, gone, launchBrowser, openTab, see } from "../rigs/board/browser.mjs";
import { PLANRAIL, serve } from "../rigs/board/serve.mjs";

const chain = [["fetch", "Fetch the data"], ["clean", "Clean the data", "fetch"], ["report", "Report", "clean"]];
const agent = new Client({ name: "test-client", version: "1" });
let browser, board, page, env;

before(async () => {
  [browser, board] = await Promise.all([launchBrowser(), serve(["board"])]);
  env = { PLANRAIL_HOME: board.home };
  await agent.connect(new StdioClientTransport({ command: PLANRAIL, args: ["mcp"], env }));
  page = await openTab(browser, board.url);
});

after(() => Promise.all([agent.close(), browser?.close(), board?.stop()]));

const write = (...marks) => agent.callTool({ name: "todo_write", arguments: { todos: todos(chain, ...marks) } });

test("an empty board says what to do, and a plan appears and moves with no reload", async () => {
  await see(page, ".empty", "planrail demo --board");
  await write("", "fetch");
  await (await see(page, ".plan-row", "0/3")).click();
  await see(page, "[data-step=fetch]", "In progress");
  await write("fetch", "clean");
  await see(page, "[data-step=fetch]", "Completed");
  assert.match(await page.title(), /^1\/3/);
});

test("a revision that changes only the message says so", async () => {
  await agent.callTool({ name: "plan_write", arguments: { title: await page.locator("h1").textContent(), message: "Half way" } });
  await see(page, "#revisions li:first-child", "Changed the message");
});

test("a tab whose board is suspended says so, and then gets the present state", async () => {
  process.kill(board.pid, "SIGSTOP");
  try {
    await page.locator("[data-step=report] a").click();
    await see(page, "#offline");
  } finally {
    process.kill(board.pid, "SIGCONT");
  }
  await write("fetch clean");
  await see(page, "#inspector .facts", "Ready");
  await page.locator("#offline").waitFor({ state: "hidden" });
});

// What the gateway does with a press is tested in e2e/openclaw. Here the plan is made a steered one that has no owner.
test("a steered plan's button goes into the inbox once, and the page says when nobody takes it", async () => {
  using store = new DatabaseSync(join(board.home, "planrail.db"), { timeout: 5000 });
  const presses = () => store.prepare("SELECT press FROM inbox").all().map(({ press }) => press);
  const post = async (press) => (await page.request.post(`${page.url().split("?")[0]}/press`, { form: { press } })).status();
  store.exec("UPDATE plans SET doc = json_set(doc, '$.mode', 'steered', '$.phase', 'proposed')");
  const start = await see(page, "button", "Start");
  const press = await start.getAttribute("value");
  await start.click();
  await see(page, "#unanswered", "planrail doctor");
  await assertAccessible(page);
  assert.deepEqual([await post(press), presses()], [204, [press]]);
  store.exec("DELETE FROM inbox; UPDATE plans SET doc = json_set(doc, '$.mode', 'observed')");
  await gone(page, "[data-verb]");
  assert.deepEqual([await post(press), presses()], [409, []]);
});

test("a damaged plan is named in the list, with its fix", async () => {
  using store = new DatabaseSync(join(board.home, "planrail.db"), { timeout: 5000 });
  store.exec("INSERT INTO plans (id, session, title, urgency, created_order, updated_order, version, doc) VALUES ('bad1', 's', 'Torn', 2, 1, unixepoch() * 1000, 0, '{')");
  const list = await (await page.request.get(new URL("/", page.url()).href)).text();
  const [sound] = JSON.parse(execFileSync(PLANRAIL, ["ls", "--json"], { env, stdio: "pipe" }));
  for (const part of ["Torn", "planrail rm bad1", `/plans/${sound.id}`]) assert.ok(list.includes(part), part);
  execFileSync(PLANRAIL, ["rm", "bad1"], { env });
});

test("a plan whose agent is killed is interrupted, and can then be removed", async () => {
  await write("fetch", "clean");
  const watcher = await openTab(browser, board.url);
  await (await see(watcher, ".plan-row")).click();
  await see(watcher, "[data-step=clean]", "In progress");
  process.kill(agent.transport.pid, "SIGKILL");
  await see(page, "#summary .state", "Interrupted");
  await see(page, "[data-step=clean]", "Interrupted");
  await page.getByRole("button", { name: "Remove" }).click();
  await see(page, ".empty", "No plans yet");
  await see(watcher, "h1", "There is no such plan");
});
