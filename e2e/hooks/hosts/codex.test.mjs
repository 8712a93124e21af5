import assert from "node:assert/strict";
import { test } from "node:test";
import { planCall } from "../../rigs/hooks/rig.mjs";
import { AGENTS } from "../agents.mjs";
import { onlyPlan, playStories, stage, until } from "../stories.mjs";

playStories("codex");

const { flags, spawn } = AGENTS.codex;
const write = planCall("codex", "write", "plan_write", { title: "CSV export", items: [{ id: "web-api", content: "Build the endpoint" }] });

test("codex: a subagent that has only a task name joins its step", async (t) => {
  const named = { id: "spawn", namespace: "collaboration", name: "spawn_agent", args: { task_name: "web_api_2", message: "Go.", fork_turns: "none" } };
  const agent = await stage(t, "codex", { script: { "Add CSV export.": [{ calls: [write] }, { calls: [named] }, { text: "Done.", after: () => until(isDone) }] } });
  const isDone = async () => (await onlyPlan(agent)).standing === "completed";
  await agent.run("Add CSV export.", ...flags, "-c", "features.multi_agent_v2=true");
  assert.equal((await onlyPlan(agent)).items[0].executions[0].status, "completed");
});

test("codex: a subagent's failure is seen, though no hook tells of it", async (t) => {
  const script = {
    "Add CSV export.": [{ calls: [write] }, { calls: [spawn("web-api: Endpoint", "Write the handler.")] }, { text: "It failed." }],
    "Write the handler.": [{ fail: "No such model." }],
  };
  const agent = await stage(t, "codex", { script });
  await agent.run("Add CSV export.", ...flags);
  const [item] = (await onlyPlan(agent)).items;
  assert.equal(item.status, "failed");
  assert.match(item.executions[0].result, /No such model/);
});
