// What the proxy adds to a round trip. The agent is `cat`, and what it echoes is a subagent's text, which the proxy stores.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onLines } from "../e2e/rigs/acp/lines.mjs";

const TRIPS = 10_000;

const home = mkdtempSync(join(tmpdir(), "planrail-bench-"));
const update = (update) => `${JSON.stringify({ jsonrpc: "2.0", method: "session/update", params: { sessionId: "s", update } })}\n`;
const opening = [
  update({ sessionUpdate: "plan", entries: [{ id: "a", content: "Read the notes", status: "in_progress" }] }),
  update({ sessionUpdate: "tool_call", toolCallId: "x", title: "task", rawInput: { todo_id: "a" } }),
];
const text = update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "word ".repeat(40) }, _meta: { parentToolCallId: "x" } });

function start(command, ...args) {
  const child = spawn(command, args, { env: { ...process.env, PLANRAIL_HOME: home }, stdio: ["pipe", "pipe", "inherit"] });
  let arrived;
  onLines(child.stdout, () => arrived());
  async function trip(line) {
    const sent = performance.now();
    await new Promise((resolve) => {
      arrived = resolve;
      child.stdin.write(line);
    });
    return performance.now() - sent;
  }
  return { child, trip, times: [] };
}

const ways = [start("cat"), start(process.env.PLANRAIL_BIN, "acp", "--proxy", "--", "cat")];
for (const line of opening) await ways[1].trip(line);
// In turns, so that both meet the same noise.
for (let n = 0; n < TRIPS; n++) for (const way of ways) way.times.push(await way.trip(text));
await Promise.all(ways.map(({ child }) => (child.stdin.end(), once(child, "exit"))));
rmSync(home, { recursive: true });

const [pipe, proxy] = ways.map(({ times }) => times.sort((a, b) => a - b)[TRIPS / 2]);
console.log(JSON.stringify({ work: "round trip through the ACP proxy, median", value: proxy, unit: "ms", floor: pipe, target: pipe + 0.2 }));
