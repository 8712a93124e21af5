// A write over MCP, in a store of 10 plans and in one of 100,000.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { connect } from "../e2e/rigs/acp/client.mjs";

const WRITES = 2_000;

async function serverWith(plans) {
  const home = mkdtempSync(join(tmpdir(), "planrail-bench-"));
  const client = connect({ command: process.env.PLANRAIL_BIN, args: ["mcp"], env: { PLANRAIL_HOME: home } });
  await client.request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } });
  client.notify("notifications/initialized", {});
  let revision = 0;
  async function write() {
    const current = revision++ % 8;
    const todos = Array.from({ length: 8 }, (_, n) => ({ id: `t${n}`, content: `Step ${n}`, status: n === current ? "in_progress" : "pending" }));
    const start = performance.now();
    const result = await client.request("tools/call", { name: "todo_write", arguments: { todos } });
    if (result.structuredContent?.revision !== revision) throw new Error(JSON.stringify(result));
    return performance.now() - start;
  }
  await write();
  using store = new DatabaseSync(join(home, "planrail.db"), { timeout: 5000 });
  store.exec(`WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${plans})
              INSERT INTO plans (id, session, title, urgency, created_order, updated_order, version, doc)
              SELECT n || id, n || session, title, urgency, created_order, updated_order, n, doc FROM numbers, plans;
              INSERT INTO items SELECT plans.id, items.id, follows, items.doc FROM plans, items WHERE plans.id != plan;
              PRAGMA wal_checkpoint(TRUNCATE)`);
  return { home, client, write, times: [] };
}

const servers = [await serverWith(10), await serverWith(100_000)];
for (let n = 0; n < WRITES; n++) for (const server of servers) server.times.push(await server.write());
for (const { client, home } of servers) {
  await client.close();
  rmSync(home, { recursive: true });
}

const [few, many] = servers.map(({ times }) => times.sort((a, b) => a - b)[WRITES / 2]);
console.log(JSON.stringify({ work: "todo_write over MCP with 100,000 stored plans, median", value: many, unit: "ms", floor: few, target: 1.2 * few }));
