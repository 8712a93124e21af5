// A store of the test's own, and `planrail` run on it.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

export const binary = process.env.PLANRAIL_BIN;
assert.ok(binary, "set PLANRAIL_BIN to the planrail binary, or run `cargo xtask test acp`");

export function freshHome(t) {
  const folder = mkdtempSync(join(tmpdir(), "planrail-acp-"));
  t.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  const env = { PLANRAIL_HOME: join(folder, "store") };
  const run = async (...args) => (await promisify(execFile)(binary, args, { env, maxBuffer: 1 << 28 })).stdout;
  const json = async (...args) => JSON.parse(await run(...args, "--json"));
  const plans = async () => (await json("ls")).sort((a, b) => a.createdAt - b.createdAt);
  return { folder, env, run, json, plans };
}

/** Each item as one line: its id, state, dependencies, and what became of its subagents. */
export function outline(plan) {
  const run = ({ id, status, children }) => `${id}:${status}${children.length ? `(${children.map(run).join(" ")})` : ""}`;
  const item = ({ id, state, blockedBy, needsAttention, executions }) =>
    [id, state, ...blockedBy.map((it) => `<${it}`), ...executions.map(run).sort(), ...(needsAttention ? ["!"] : [])].join(" ");
  return [...plan.items.map(item), ...plan.unassigned.map((it) => `unassigned ${run(it)}`)];
}
