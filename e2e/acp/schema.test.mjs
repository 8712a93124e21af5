// The parts of current ACP that no agent in the tests sends, written as the published schema has them.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertValidAcp } from "../rigs/acp/schema.mjs";
import { freshHome, outline } from "./home.mjs";

const update = (sessionUpdate, fields, sessionId = "s") => ({
  t: 0,
  from: "agent",
  msg: { jsonrpc: "2.0", method: "session/update", params: { sessionId, update: { sessionUpdate, ...fields } } },
});
const items = (planId, ...contents) =>
  update("plan_update", { plan: { type: "items", planId, entries: contents.map((content) => ({ content, priority: "medium", status: "pending" })) } });

test("plan_update, plan_removed and subagent_update are followed", async (t) => {
  const lines = [
    items("draft", "Sketch it"),
    update("plan_removed", { planId: "draft" }),
    items("main", "Read", "Write"),
    update("plan_update", { plan: { type: "file", planId: "notes", uri: "file:///plan.md" } }),
    update("subagent_update", { sessionId: "reader", title: "Reader", state: { state: "running" } }),
    update("tool_call", { toolCallId: "c", title: "Read notes.txt" }, "reader"),
    update("subagent_update", { sessionId: "helper", state: { state: "requires_action" } }, "reader"),
    update("subagent_update", { sessionId: "helper", state: { state: "idle", stopReason: "error", error: { code: -32603, message: "No quota" } } }, "reader"),
  ];
  assertValidAcp(lines, "agent");
  assert.throws(() => assertValidAcp([update("plan_removed", {})], "agent"), /planId/);

  const home = freshHome(t);
  const file = join(home.folder, "current.jsonl");
  writeFileSync(file, lines.map((line) => JSON.stringify(line)).join("\n"));
  const { plans } = await home.json("replay", file);
  assert.deepEqual(plans.map((plan) => [plan.standing, plan.items.length]), [["cleared", 1], ["running", 2]]);
  assert.equal(outline(plans[1]).at(-1), "unassigned reader:running(helper:failed)");
  const [reader] = plans[1].unassigned;
  assert.deepEqual([reader.label, reader.toolCount, reader.children[0].result], ["Reader", 1, "No quota"]);
});
