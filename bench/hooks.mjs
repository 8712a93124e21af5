// A hook's whole process beside one that does nothing, in a store of 10 plans and in one of 100,000.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { getEncoding } from "js-tiktoken";
import { connect } from "../e2e/rigs/acp/client.mjs";

const ROUNDS = 300;
const HOOK = '"$PLANRAIL_BIN" hook claude 2>/dev/null || true';
const NOTHING = "/bin/true 2>/dev/null || true";
const REPLY = "The parser now reads quoted fields, and the tests for it pass. I also renamed two helpers.\n".repeat(6);
const report = (work, value, unit, more) => console.log(JSON.stringify({ work, value, unit, ...more }));
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];
const todos = (current) => Array.from({ length: 8 }, (_, n) => ({ content: `Step ${n}`, status: n === current % 8 ? "in_progress" : "pending" }));

/** An agent keeps planrail's MCP server running, unless `alone`. */
async function session(plans, { alone } = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "planrail-bench-")));
  const env = { PLANRAIL_HOME: home, PLANRAIL_BIN: process.env.PLANRAIL_BIN };
  function run(event, fields, command = HOOK) {
    const input = JSON.stringify({ session_id: "bench", cwd: home, hook_event_name: event, ...fields });
    const start = performance.now();
    const { stdout } = spawnSync("/bin/sh", ["-c", command], { env, input, encoding: "utf8" });
    return { ms: performance.now() - start, stdout };
  }
  const list = (current, fields) => run("PostToolUse", { tool_name: "TodoWrite", tool_input: { todos: todos(current) }, tool_response: {}, ...fields });
  run("UserPromptSubmit", { session_id: "old", prompt: "An earlier job." });
  list(0, { session_id: "old" });
  run("SessionEnd", { session_id: "old" });
  {
    using store = new DatabaseSync(join(home, "planrail.db"));
    store.exec(`WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${plans})
                INSERT INTO plans (id, session, title, urgency, created_order, updated_order, version, project, doc)
                SELECT n || id, session || n, title, 3, created_order, updated_order, n + 100, project, doc FROM numbers, plans;
                INSERT INTO items SELECT plans.id, items.id, follows, items.doc FROM plans, items WHERE plans.id != plan;
                INSERT INTO sessions SELECT session, 0, updated_at, sessions.doc FROM plans, sessions WHERE session != key;
                INSERT INTO presences SELECT plans.session, NULL, plans.project, 0, seen_at, presences.doc FROM plans, presences
                WHERE plans.session != presences.session;
                PRAGMA wal_checkpoint(TRUNCATE)`);
  }
  const server = alone ? undefined : connect({ command: env.PLANRAIL_BIN, args: ["mcp", "--hooks", "claude"], env });
  await server?.request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } });
  server?.notify("notifications/initialized", {});
  const close = async () => (await server?.close(), rmSync(home, { recursive: true }));
  return { run, list, server, close, times: {} };
}

function round({ run, list, times }, number) {
  const call = { tool_name: "Bash", tool_input: { command: "make" }, tool_use_id: `call-${number}` };
  const results = {
    nothing: run("Stop", {}, NOTHING),
    "a session's start": run("SessionStart", { session_id: `new-${number}`, source: "startup" }),
    "a prompt": run("UserPromptSubmit", { prompt: "Go on with the parser, please." }),
    "a change of the list": list(number),
    "before a call": run("PreToolUse", call),
    "after a call": run("PostToolUse", { ...call, tool_response: { stdout: "ok" } }),
    "a stop": run("Stop", { last_assistant_message: REPLY }),
  };
  run("SessionEnd", { session_id: `new-${number}` });
  if (number === 0) assert.match(results["a stop"].stdout, /block/);
  for (const [kind, { ms }] of Object.entries(results)) (times[kind] ??= []).push(ms);
}

const [few, many, alone] = [await session(10), await session(100_000), await session(10, { alone: true })];
const { tools } = await few.server.request("tools/list", {});
const introduction = JSON.parse(few.run("SessionStart", { source: "resume" }).stdout).hookSpecificOutput.additionalContext;
for (let number = 0; number < ROUNDS; number++) for (const side of [few, many, alone]) round(side, number);
await Promise.all([few, many, alone].map((side) => side.close()));

const { nothing, ...kinds } = few.times;
const floor = median(nothing);
const allowed = (kind) => floor + (kind === "a stop" ? 25 : 5);
for (const [kind, times] of Object.entries(kinds)) report(`hook: ${kind}`, median(times), "ms", { floor, target: allowed(kind) });
for (const kind of ["a session's start", "before a call", "a stop"]) {
  report(`hook: ${kind}, 100,000 stored plans`, median(many.times[kind]), "ms", { floor: median(kinds[kind]), target: 1.2 * median(kinds[kind]) });
}
report("hook: before a call, with no MCP server running", median(alone.times["before a call"]), "ms", { floor, target: floor + 5 });
const definitions = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
report("added to a terminal session with no plan, o200k_base", getEncoding("o200k_base").encode(JSON.stringify(definitions) + introduction).length, "tokens");
