// Writes the store that every later release must open whole, with what `planrail ls` says of it today.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { Host, PLANRAIL, RELEASES, accepted, startTelegram, until } from "../rigs/sidecar/index.mjs";

const TRANSCRIPT = join(import.meta.dirname, "../../crates/planrail-acp/tests/transcripts/qwen-diamond.jsonl");

/** One item is done, one has failed and runs again, and one waits. */
async function steerPlan(host, telegram) {
  const chat = host.chat(1001);
  const items = [
    { id: "bills", content: "整理十一月账单", activeForm: "正在整理", agentTask: "Read the folder of bills." },
    { id: "rates", content: "Fetch the exchange rates" },
    { id: "report", content: "Write the report", blockedBy: ["bills", "rates"] },
  ];
  await accepted(chat.prompt("Make the November report."));
  await accepted(chat.write({ title: "November report", message: "Amounts are in euros.", items }));
  await telegram.waitFor(/November report/);
  for (const [item, status, result] of [["bills", "done", "41 bills."], ["rates", "failed", "The bank did not answer."]]) {
    const worker = await chat.spawn(item);
    await accepted(chat.callTool("read", worker.child));
    await accepted(chat.ask({ report: { arguments: { status, result } } }, worker.child));
    worker.status = "succeeded";
    await accepted(chat.ask({ runs: [worker] }));
  }
  await accepted(chat.callTool("web_fetch", (await chat.spawn("rates")).child));
  await chat.reply("NO_REPLY");
}

async function breakPromise(host) {
  const chat = host.chat(1002);
  await accepted(chat.prompt("Please fix the login bug."));
  await chat.ask({ draft: { run: chat.run, text: "I'll fix it right away and get back to you." } });
  await until(async () => JSON.parse(await host.planrail("ls", "--promises", "--json")).length);
}

/** With `cat` as the agent, the proxy sees the recorded agent's messages come back. */
async function observePlan(host) {
  const messages = readFileSync(TRANSCRIPT, "utf8").trimEnd().split("\n").map((line) => JSON.stringify(JSON.parse(line).msg));
  const env = { PATH: process.env.PATH, PLANRAIL_HOME: host.home };
  const proxy = spawn(PLANRAIL, ["acp", "--proxy", "--", "cat"], { env, stdio: ["pipe", "ignore", "inherit"] });
  proxy.stdin.end(`${messages.join("\n")}\n`);
  await once(proxy, "close");
}

const telegram = await startTelegram();
await using host = new Host().start({ telegram });
await steerPlan(host, telegram);
await breakPromise(host);
await host.sidecar.stop();
await telegram.close();
await observePlan(host);

const name = join(RELEASES, (await host.planrail("--version")).trim().split(" ")[1]);
const promises = JSON.parse(await host.planrail("ls", "--promises", "--json"));
writeFileSync(`${name}.json`, `${JSON.stringify({ plans: JSON.parse(await host.planrail("ls", "--json")), promises }, null, 1)}\n`);
rmSync(`${name}.db`, { force: true });
using store = new DatabaseSync(host.file);
store.prepare("VACUUM INTO ?").run(`${name}.db`);
console.log(`${name}.db`);
