import assert from "node:assert/strict";
import { test } from "node:test";
import { planCall } from "../rigs/hooks/rig.mjs";
import { AGENTS } from "./agents.mjs";
import { onlyPlan, playStories, stage } from "./stories.mjs";

playStories("claude");

const items = [{ id: "api", content: "Build the endpoint" }, { id: "ui", content: "Add the button" }];
const write = planCall("claude", "write", "plan_write", { title: "CSV export", items });

test("claude: the agents of a workflow join their steps", async (t) => {
  const workflow = `export const meta = { name: 'both', description: 'Both steps' }
return await parallel([() => agent('Write the handler.', { label: 'api: Endpoint' }), () => agent('Draw the button.', { label: 'ui: Button' })])`;
  const script = {
    "Use a workflow.": [{ calls: [write] }, { calls: [{ id: "flow", name: "Workflow", args: { script: workflow } }] }, { text: "It runs." }, { text: "Done." }],
    "Write the handler.": [{ calls: [AGENTS.claude.shell("ls")] }, { text: "Written." }],
    "Draw the button.": [{ text: "Drawn." }],
  };
  const agent = await stage(t, "claude", { script });
  await agent.run("Use a workflow.", "--allowedTools", "Bash,Workflow");
  const runs = (await onlyPlan(agent)).items.flatMap((item) => item.executions);
  assert.deepEqual(runs.map(({ result, toolCount }) => [result, toolCount]), [["Written.", 1], ["Drawn.", 0]]);
});

test("claude: with --observe the plan is shown, and the agent is told and refused nothing", async (t) => {
  const script = { "Add CSV export.": [{ calls: [write] }, { calls: [AGENTS.claude.spawn("api: Endpoint", "Write the handler.")] }, { text: "I'll do the button next." }] };
  const agent = await stage(t, "claude", { script, install: ["--observe"] });
  await agent.run("Add CSV export.");
  assert.deepEqual((await onlyPlan(agent)).items.map((item) => item.status), ["completed", "pending"]);
  assert.equal(agent.requests.filter((request) => request.prompt).length, 3);
  assert.doesNotMatch(JSON.stringify(agent.requests), /<plan_|<orchestration|plan_report/);
});

test("claude: as a gateway's runtime it gets no tools and no hooks of its own", async (t) => {
  const script = { "Fix the build.": [{ text: "I'll get on with it now." }] };
  const agent = await stage(t, "claude", { script, env: { PLANRAIL_HOST: "openclaw" } });
  await agent.run("Fix the build.");
  assert.equal(agent.requests.filter((request) => request.prompt).length, 1);
  assert.doesNotMatch(JSON.stringify(agent.requests), /plan_write/);
});
