// The gateway owns its plans, and the command line steers them through it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { realpathSync } from "node:fs";
import { test } from "node:test";
import { Host, accepted, startTelegram, steps, until } from "../rigs/sidecar/index.mjs";

const standing = async (host) => (await host.plans())[0].standing;

async function startWork(chat) {
  await accepted(chat.prompt());
  await accepted(chat.write(steps("Owned", 2)));
  return chat.spawn("s1");
}

test("a gateway that is killed leaves its plan and its card interrupted, until the next one starts", async (t) => {
  const telegram = await startTelegram();
  t.after(telegram.close);
  await using next = new Host();
  const program = `
    import { Host, accepted, steps } from ${JSON.stringify(import.meta.resolve("../rigs/sidecar/index.mjs"))};
    const host = new Host().start(${JSON.stringify({ home: next.home, telegram: { token: telegram.token, url: telegram.url } })});
    (await import("node:fs")).rmSync(host.folder, { recursive: true });
    await (${startWork})(host.chat(1));`;
  const gateway = spawn(process.execPath, ["--input-type=module", "--eval", program], { stdio: "inherit" });
  t.after(() => gateway.kill("SIGKILL"));
  const card = await telegram.waitFor(/Owned[^]*Thinking/);
  assert.equal(await standing(next), "running");

  gateway.kill("SIGKILL");
  await once(gateway, "exit");
  assert.equal(await telegram.waitFor(/Owned[^]*Interrupted: the gateway is not running/), card);
  assert.equal(await standing(next), "interrupted");

  await next.start({ telegram }).ready();
  assert.notEqual(await standing(next), "interrupted");
  await until(() => !/gateway is not running/.test(card.visible));
});

test("a sidecar that ends changes nothing, and a gateway that closes interrupts", async () => {
  await using host = new Host().start();
  await startWork(host.chat(1));
  await host.sidecar.stop();
  assert.equal(await standing(host), "running");

  await host.start().ready();
  host.sidecar.tell("", { closing: {} });
  await host.sidecar.stop();
  assert.equal(await standing(host), "interrupted");
  await host.start().ready();
  assert.equal(await standing(host), "running");
});

test("a plan's project is its agent's workspace, and stays so over a restart", async () => {
  await using host = new Host().start();
  const chat = host.chat(1);
  await accepted(chat.ask({ prompt: { run: chat.run, cause: { trigger: "user" }, prompt: "Look.", route: chat.route, workspace: host.folder } }));
  await accepted(chat.write(steps("Before", 2)));
  await host.sidecar.stop();
  await host.start().ready();
  await accepted(chat.write({ title: "After", items: [{ content: "Something else" }] }));
  assert.deepEqual((await host.plans()).map(({ project }) => project), Array(2).fill(realpathSync(host.folder)));
});

test("each command reaches the plan, and says what it did", async () => {
  await using host = new Host().start();
  const chat = host.chat(1);
  await accepted(chat.prompt());
  const items = [
    { id: "a", content: "Export", status: "completed" },
    { id: "b", content: "Convert", blockedBy: ["a"] },
    { id: "c", content: "Publish", blockedBy: ["b"], needsApproval: true },
    { id: "d", content: "Announce", blockedBy: ["c"] },
  ];
  await accepted(chat.write({ title: "Blog", items }));
  const after = async (...args) => [(await host.planrail(...args)).trim(), (await host.plans())[0]];

  let [said, plan] = await after("pause", "Blog");
  assert.deepEqual([said, plan.standing, plan.items[2].needsApproval], ["Paused: Blog", "paused", true]);
  await assert.rejects(host.planrail("pause", "Blog"), /is paused already/);
  [said, plan] = await after("resume", "Blog");
  assert.deepEqual([said, plan.standing], ["Resumed: Blog", "idle"]);
  [said, plan] = await after("approve", "Blog", "publish");
  assert.deepEqual([said, plan.items[2].needsApproval], ["Approved: Publish", undefined]);
  [said, plan] = await after("skip", "Blog", "4");
  assert.deepEqual([said, plan.items[3].status], ["Skipped: Announce", "cancelled"]);
  [said] = await after("redo", "Blog", "a", "the", "dates are wrong");
  assert.equal(said, "Sent back: Export");
  assert.match(await host.planrail("show"), /Sent back: the dates are wrong/);
  [said, plan] = await after("cancel", "Blog");
  assert.deepEqual([said, plan.standing], ["Cancelled: Blog", "stopped"]);
});
