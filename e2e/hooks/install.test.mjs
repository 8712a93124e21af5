// `planrail install`, `uninstall` and `doctor` with the real Claude Code and Qwen Code. The others are in hosts/.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { open } from "../rigs/hooks/rig.mjs";
import { assertAnswers, linesOf, testInstall } from "./installing.mjs";

const events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"];

// Claude Code hides MCP tools behind its search, but by itself only when it talks to Anthropic.
testInstall("claude", { events, read: { name: "Bash", args: { command: "cat notes.txt" } }, env: { ENABLE_TOOL_SEARCH: "true" } });
testInstall("qwen", { events, read: { name: "grep_search", args: { pattern: "Exports" } } });

test("the user's own hook and status line stay, in the folder that CLAUDE_CONFIG_DIR names", async () => {
  const own = { hooks: { Stop: [{ hooks: [{ type: "command", command: "echo rung > bell" }] }] }, statusLine: { type: "command", command: "date" } };
  await using agent = await open("claude", { install: false, files: { "work/settings.json": own } });
  agent.env.CLAUDE_CONFIG_DIR = join(agent.home, "work");
  assert.doesNotMatch(await agent.planrail("install", "claude", "--observe"), /status line/);
  await assertAnswers(agent, "Hello.", "OK.");
  assert.equal(readFileSync(join(agent.cwd, "bell"), "utf8"), "rung\n");
  assert.ok(agent.requests.at(-1).tools.includes("mcp__planrail__plan_write"));
  assert.match(linesOf("claude", await agent.tryPlanrail("doctor")), /set up to watch Claude Code.*\n.*last fired/);
});

test("doctor passes beside a gateway that has no planrail, and names what silences the hooks", async () => {
  await using agent = await open("claude", { files: { ".openclaw/openclaw.json": "{ not even valid" } });
  assert.match(await agent.planrail("install"), /^OpenClaw +planrail install openclaw$/m);
  assert.match(await agent.planrail("doctor"), /^skip +gateway +OpenClaw does not have planrail/m);

  const file = join(agent.home, ".claude/settings.json");
  const settings = JSON.parse(readFileSync(file, "utf8"));
  delete settings.hooks.Stop;
  writeFileSync(file, JSON.stringify({ ...settings, disableAllHooks: true }));
  const doctor = await agent.tryPlanrail("doctor");
  assert.equal(doctor.code, 1);
  assert.match(linesOf("claude", doctor), /^FAIL .*settings\.json: the hooks\nFAIL .*`disableAllHooks`/);
  assert.match(await agent.planrail("install", "claude"), /updated the hooks[^]*Warning: `disableAllHooks`/);
});
