// Real Qwen Code with planrail's hooks installed, under `planrail acp`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { descendants, kill } from "../rigs/acp/processes.mjs";
import { agent, say, use } from "../rigs/acp/scenarios.mjs";
import { until } from "../rigs/openclaw/util.mjs";
import { driven, forEver, stage } from "./driven.mjs";
import { binary } from "./home.mjs";

const steps = [["read", "Read the notes"], ["write", "Write the parser", "read"]];

/** `write(id, rows, done, doing)` is the model's step that writes the plan. `flags` are those of `planrail acp`. */
export async function hasOnePlan(t, write, flags, { restarts = false } = {}) {
  const script = {
    "Add a parser.": [
      write("plan_1", steps, "", "read"),
      use(agent("reader", "read", "[todo:read] Reading", "Read them.")),
      write("plan_2", steps, "read", "write"),
      say("I'll get on with the parser now."),
      // The hooks send it back.
      write("plan_3", steps, "read write"),
      say("The parser is in."),
    ],
    "Read them.": [say("They use CSV.")],
    "Now document it.": [write("plan_4", [["guide", "Draft the guide"]], "", "guide"), use(agent("slow", "guide", "[todo:guide] Draft", "Take long."))],
    "Take long.": [forEver],
  };
  const setup = { settings: { permissions: { allow: ["agent", "mcp__planrail"] } }, env: { QWEN_CODE_LEGACY_MCP_BLOCKING: "1" } };
  const { start, plan, launch, env, plans } = await driven(t, "qwen", script, setup);
  execFileSync(binary, ["install", "qwen"], { env: { ...launch.env, ...env }, cwd: launch.cwd });

  const page = await start(...flags);
  await page.post("prompt", { text: "Add a parser." });
  await page.shows(/The parser is in\./);
  const { id, mode, items } = await plan((it) => it.items.every((item) => item.status === "completed"));
  assert.deepEqual([mode, items[0].executions.length], ["steered", 1]);
  await page.shows(new RegExp(`id="pill" href="\\?tasks=${id}"[^]*2/2`));
  if (restarts) {
    kill(descendants(page.pid));
    await page.shows(/The agent has gone/);
    await page.post("restart");
    await page.shows(stage("Idle"));
    await page.stop();
    return assert.deepEqual((await plans()).map((it) => it.id), [id]);
  }

  // No hook fires for Stop.
  const attempt = async () => (await plans()).flatMap((it) => it.items).find((item) => item.id === "guide")?.executions[0]?.status;
  await page.post("prompt", { text: "Now document it." });
  await until(async () => (await attempt()) === "running");
  await page.post("cancel");
  await until(async () => (await attempt()) !== "running");
  await page.stop();
  assert.deepEqual((await plans()).filter((it) => it.mode !== "steered"), []);
}
