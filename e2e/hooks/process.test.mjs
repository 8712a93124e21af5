// `planrail hook` as a process: it never holds the agent up, and loses nothing beside others.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { binary, freshHome } from "../acp/home.mjs";

const SILENT = { code: 0, stdout: "", stderr: "" };
const prompt = { session_id: "s", hook_event_name: "UserPromptSubmit", prompt: "Fix the build." };
const promise = { session_id: "s", hook_event_name: "Stop", last_assistant_message: "I'll get on with it now." };

async function hook(env, payload, agent = "claude") {
  const child = spawn(binary, ["hook", agent], { env });
  child.stdin.end(typeof payload === "string" ? payload : JSON.stringify(payload));
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { code, stdout, stderr };
}

test("twenty processes at once on a new store lose nothing", async (t) => {
  const { env, plans } = freshHome(t);
  const create = (id) => ({ session_id: "s", hook_event_name: "PostToolUse", tool_name: "TaskCreate", tool_input: { subject: `Step ${id}` }, tool_response: { task: { id: `${id}` } } });
  await Promise.all(Array.from({ length: 20 }, (_, id) => hook(env, create(id))));
  assert.deepEqual((await plans()).map((plan) => plan.items.length), [20]);
});

test("what it cannot read passes in silence, and a byte-order mark is no obstacle", async (t) => {
  const { env } = freshHome(t);
  for (const payload of ["", "{", "[]", '{"hook_event_name":"Stop"}', "[".repeat(100_000)]) assert.deepEqual(await hook(env, payload), SILENT);
  assert.deepEqual(await hook(env, prompt, "another"), SILENT);
  await hook(env, `\ufeff${JSON.stringify(prompt)}\r\n`);
  assert.equal(JSON.parse((await hook(env, promise)).stdout).decision, "block");
});

test("a store that is locked or damaged lets the agent go on", async (t) => {
  const { env } = freshHome(t);
  const [file, lockout] = ["planrail.db", "locked-out"].map((name) => join(env.PLANRAIL_HOME, name));
  await hook(env, prompt);
  {
    using store = new DatabaseSync(file);
    store.exec("BEGIN IMMEDIATE");
    assert.deepEqual([await hook(env, promise), await hook(env, promise)], [SILENT, SILENT]);
    assert.ok(existsSync(lockout));
  }
  assert.match((await hook(env, promise)).stdout, /block/);
  assert.ok(!existsSync(lockout));
  writeFileSync(file, "no database ".repeat(1000));
  assert.deepEqual(await hook(env, prompt), SILENT);
});

test("an agent that a gateway runs as a command is steered, and its runtime is not", async (t) => {
  for (const [more, output] of [[{}, /^$/], [{ OPENCLAW_SHELL: "exec" }, /block/]]) {
    const env = { ...freshHome(t).env, PLANRAIL_HOST: "openclaw", ...more };
    await hook(env, prompt);
    assert.match((await hook(env, promise)).stdout, output);
  }
});
