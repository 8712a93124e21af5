// One small change, with the store on, in a plan and in one ten times as large. Bytes are read from Linux's /proc.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setImmediate } from "node:timers/promises";
import { onLines } from "../e2e/rigs/acp/lines.mjs";
import { Host, PLANRAIL, accepted, steps, until } from "../e2e/rigs/sidecar/index.mjs";

const MOST = 1.5;
const range = (count) => Array.from({ length: count }, (_, n) => n);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
/** All that a process has written: the log, checkpoints and its answers. */
const written = (pid) => Number(readFileSync(`/proc/${pid}/io`, "utf8").match(/wchar: (\d+)/)[1]);

/** `planrail` with a store of its own. `ask` resolves to the next line that it prints. */
function start(resources, ...args) {
  const home = mkdtempSync(join(tmpdir(), "planrail-bench-"));
  const child = spawn(PLANRAIL, args, { env: { PATH: process.env.PATH, PLANRAIL_HOME: home }, stdio: ["pipe", "pipe", "inherit"] });
  resources.defer(async () => {
    child.stdin.end();
    await once(child, "exit");
    rmSync(home, { recursive: true });
  });
  let arrived;
  onLines(child.stdout, (line) => arrived?.(line));
  const tell = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const ask = (message) => new Promise((resolve) => ((arrived = resolve), tell(message))).then(JSON.parse);
  return { pid: child.pid, file: join(home, "planrail.db"), tell, ask };
}

/** The agent is `cat`, and each item has two subagents. A change counts until another process can read it. */
async function acpSubagent(resources, size) {
  const proxy = start(resources, "acp", "--proxy", "--", "cat");
  const update = (update) => proxy.tell({ method: "session/update", params: { sessionId: "s", update } });
  const launch = (n) => update({ sessionUpdate: "tool_call", toolCallId: `call-${n}`, title: "task", status: "in_progress", rawInput: { todo_id: `s${1 + (n % (size / 2))}` } });
  update({ sessionUpdate: "plan", entries: steps("", size / 2).items });
  range(size).forEach(launch);
  await until(() => existsSync(`${proxy.file}-shm`));
  const store = resources.use(new DatabaseSync(proxy.file, { timeout: 5000 }));
  await until(() => store.prepare("PRAGMA user_version").get().user_version);
  const last = store.prepare("SELECT 1 FROM executions WHERE plan = (SELECT id FROM plans) AND id = ?");
  await until(() => last.get(`call-${size - 1}`));
  // Otherwise the first checkpoint would count the making of the plan.
  store.exec("PRAGMA wal_checkpoint(FULL)");
  async function change(n) {
    launch(size + n);
    while (!last.get(`call-${size + n}`)) await setImmediate();
  }
  return { pid: proxy.pid, change };
}

const message = (n) => ({ title: "Audit", message: `Note ${n}` });
const status = (n) => ({ title: "Audit", merge: true, items: [{ id: "s2", status: n % 2 ? "pending" : "completed" }] });

const steered = (small) => async (resources, size) => {
  const host = resources.use(new Host().start());
  const chat = host.chat(1);
  await accepted(chat.prompt());
  await accepted(chat.write(steps("Audit", size)));
  return { pid: host.process.pid, change: async (n) => assert.match(await accepted(chat.write(small(n))), /updated/) };
};

const overMcp = (small) => async (resources, size) => {
  const server = start(resources, "mcp");
  await server.ask({ id: 0, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } } });
  server.tell({ method: "notifications/initialized" });
  const write = async (asSent) => (await server.ask({ id: 1, method: "tools/call", params: { name: "plan_write", arguments: asSent } })).result.structuredContent;
  await write(steps("Audit", size));
  return { pid: server.pid, change: async (n) => assert.equal((await write(small(n))).revision, n + 2) };
};

async function compare(work, unit, sizes, changes, prepare) {
  await using resources = new AsyncDisposableStack();
  const sides = [];
  for (const size of sizes) sides.push({ ...(await prepare(resources, size)), times: [] });
  const before = sides.map(({ pid }) => written(pid));
  // In turns, so that both meet the same noise.
  for (const n of range(changes)) {
    for (const { change, times } of sides) {
      const began = performance.now();
      await change(n);
      times.push(performance.now() - began);
    }
  }
  const figures = [
    ["median time", "ms", sides.map(({ times }) => median(times))],
    ["bytes written", "kB", sides.map(({ pid }, at) => (written(pid) - before[at]) / changes / 1000)],
  ];
  const [few, many] = sizes.map((size) => size.toLocaleString("en"));
  for (const [what, measure, [floor, value]] of figures) {
    console.log(JSON.stringify({ work: `${work}, ${many} ${unit} against ${few}: ${what}`, value, unit: measure, floor, target: MOST * floor }));
  }
}

await compare("one more ACP subagent", "subagents", [200, 2000], 100, acpSubagent);
await compare("steered write of a message", "items", [100, 1000], 1000, steered(message));
await compare("steered write of one status", "items", [100, 1000], 1000, steered(status));
await compare("MCP write of a message", "items", [100, 1000], 1000, overMcp(message));
await compare("MCP write of one status", "items", [100, 1000], 1000, overMcp(status));
