// Claude's adapter and OpenCode under `planrail acp`, and the slower cases of Qwen Code.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { descendants, kill } from "../../rigs/acp/processes.mjs";
import { agent, call, say, todos, use, write } from "../../rigs/acp/scenarios.mjs";
import { carriesOn, driven, stage } from "../driven.mjs";
import { hasOnePlan } from "../hooked.mjs";

const steps = ["Read the notes", "Write the parser"];
const description = "[todo:t1] Reading";

test("Claude's adapter writes a plan, which outlasts Stop, a crash and kill -9", async (t) => {
  const remembered = await carriesOn(t, "claude", {
    setup: { todos: null },
    reopen: (_, listed) => ["--resume", /^(\S+) {2}\d{4}-\d\d-\d\d \d\d:\d\d {2}\S.*\n$/.exec(listed())[1]],
    begin: steps.map((subject, n) => use(call(`create_${n}`, "TaskCreate", { subject, description: subject }))),
    finish: ["1", "2"].map((taskId) => use(call(`update_${taskId}`, "TaskUpdate", { taskId, status: "completed" }))),
    delegate: (id, prompt) => call(id, "Agent", { description, prompt, subagent_type: "general-purpose", run_in_background: false }),
  });
  assert.match(remembered, /Try again\./);
});

test("OpenCode writes a plan, which outlasts Stop, a crash and kill -9", async (t) => {
  const list = (status) => use(call(`list_${status}`, "todowrite", { todos: steps.map((content) => ({ content, status, priority: "medium" })) }));
  const remembered = await carriesOn(t, "opencode", {
    reopen: (planId) => ["--resume", planId],
    begin: [list("pending")],
    finish: [list("completed")],
    delegate: (id, prompt) => call(id, "task", { description, prompt, subagent_type: "general" }),
  });
  assert.match(remembered, /Try again\./);
});

test("an agent that can neither list nor load is given the plan, and goes on with it", async (t) => {
  const rows = [["read", "Read the notes"], ["write", "Write the parser", "read"]];
  const script = {
    "Go on.": [write("todo_2", rows, "read", "write"), use(agent("writer", "write", "Writing", "Write it.")), say("Nearly.")],
    "Finish it.": [write("todo_3", rows, "read write"), say("Done.")],
    // Last, because the plan that goes with the others has it as its title.
    "Add a parser.": [write("todo_1", rows, "read"), say("Half way.")],
  };
  const setup = { wrap: ["node", join(import.meta.dirname, "../../rigs/acp/forgetful.mjs")], settings: { permissions: { allow: ["agent"] } } };
  const { start, plan, model } = await driven(t, "qwen", script, setup);
  const heard = (prompt) => JSON.stringify(model.requests.find((request) => request.prompt === prompt).body.messages);
  let page = await start();
  await page.post("prompt", { text: "Add a parser." });
  await page.shows(/Half way\./);
  const { id } = await plan(() => true);

  kill(descendants(page.pid));
  await page.shows(/Restart it with the plan/);
  await page.post("restart");
  await page.shows(stage("Idle"));
  await page.post("prompt", { text: "Go on." });
  await plan((it) => it.items[1].executions[0]?.status === "completed");
  assert.match(heard("Go on."), /write \(pending, after read\)/);

  kill([page.pid, ...descendants(page.pid)]);
  page = await start("--continue");
  await page.post("prompt", { text: "Finish it." });
  assert.equal((await plan((it) => it.standing === "completed")).id, id);
  assert.match(heard("Finish it."), /write \(in_progress, after read\)/);
});

test("with planrail's hooks and --with-tools, Qwen Code has one plan, also after a restart", (t) => {
  const throughTools = (id, ...plan) => use(call(id, "mcp__planrail__plan_write", { title: "Parser", items: todos(...plan) }));
  return hasOnePlan(t, throughTools, ["--with-tools"], { restarts: true });
});
