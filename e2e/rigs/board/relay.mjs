// An ACP agent that says whatever comes from the loopback port in its argument, and never ends a turn.
import { connect } from "node:net";
import { createInterface } from "node:readline";

const RESULTS = { initialize: { protocolVersion: 1, agentInfo: { name: "qwen-code", version: "1" } }, "session/new": { sessionId: "s" } };

for await (const line of createInterface(process.stdin)) {
  const { id, method } = JSON.parse(line);
  if (RESULTS[method]) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: RESULTS[method] }));
  if (method === "session/prompt") connect(process.argv[2], "127.0.0.1").pipe(process.stdout);
}
process.exit();
