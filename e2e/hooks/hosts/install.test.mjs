// `planrail install`, `uninstall` and `doctor` with the real Codex, Gemini CLI and OpenCode.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { open } from "../../rigs/hooks/rig.mjs";
import { assertAnswers, linesOf, testInstall } from "../installing.mjs";

const events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"];

testInstall("codex", { events, read: { name: "exec_command", args: { cmd: "cat notes.txt" } } });
testInstall("opencode", { events, read: { name: "read", args: { filePath: "notes.txt" } }, settings: { permission: { "*": "ask", read: "allow" } } });
testInstall("gemini", {
  events: ["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"],
  read: { name: "read_file", args: { file_path: "notes.txt" } },
});

/** What Codex's /hooks shows. */
async function hooksOfCodex({ cwd, env }) {
  const server = spawn("codex", ["app-server"], { cwd, env, stdio: ["pipe", "pipe", "ignore"] });
  const ask = (id, method, params) => server.stdin.write(`${JSON.stringify({ id, method, params })}\n`);
  ask(1, "initialize", { clientInfo: { name: "test", version: "1" } });
  for await (const line of createInterface(server.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id === 1) ask(2, "hooks/list", { cwds: [cwd] });
    if (id !== 2) continue;
    server.stdin.end();
    await once(server, "exit");
    return result.data[0];
  }
}

/** Does what the user does in /hooks. */
async function review(agent) {
  const unreviewed = (await hooksOfCodex(agent)).hooks.filter(({ trustStatus }) => trustStatus === "untrusted");
  const states = unreviewed.map(({ key, currentHash }) => `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`);
  appendFileSync(join(agent.home, ".codex/config.toml"), states.join(""));
}

test("codex: the hooks wait for the user's review, and the user's own keep their trust throughout", async () => {
  const own = (command) => ({ hooks: [{ type: "command", command }] });
  await using agent = await open("codex", { install: false, consent: false, files: { ".codex/hooks.json": { hooks: { Stop: [own("true")] } } } });
  const trusted = async () => (await hooksOfCodex(agent)).hooks.filter(({ trustStatus }) => trustStatus === "trusted").map(({ command }) => command);
  await review(agent);

  assert.match(await agent.planrail("install", "codex"), /type \/hooks/);
  assert.deepEqual(await trusted(), ["true"]);
  assert.deepEqual((await hooksOfCodex(agent)).warnings, []);
  await assertAnswers(agent, "Hello.", "OK.");
  assert.match(linesOf("codex", await agent.tryPlanrail("doctor")), /steer .*\nwarn .*not trusted: Stop, SessionStart, .*\/hooks.*$/);

  const file = join(agent.home, ".codex/hooks.json");
  const { hooks } = JSON.parse(readFileSync(file, "utf8"));
  writeFileSync(file, JSON.stringify({ hooks: { ...hooks, Stop: [...hooks.Stop, own("true later")] } }));
  await review(agent);
  await assertAnswers(agent, "Hello.", "OK.");
  assert.match(linesOf("codex", await agent.tryPlanrail("doctor")), /steer .*\nok .*last fired.*$/);

  await agent.planrail("uninstall", "codex");
  assert.deepEqual(await trusted(), ["true", "true later"]);
});

test("codex: a model that has tool search is given the tools from the start", async () => {
  await using agent = await open("codex");
  const { stdout } = await agent.launch(["codex", "debug", "models", "--bundled"]).ended;
  const { slug } = JSON.parse(stdout).models.find((model) => model.supports_search_tool);
  await agent.run("Hello.", "--model", slug);
  assert.match(JSON.stringify(agent.requests[0].body), /mcp__planrail__plan_report/);
});
