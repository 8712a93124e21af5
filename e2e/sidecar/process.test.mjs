// The shim keeps one sound sidecar running, whatever happens to it.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { Host, accepted, startTelegram, steps, until } from "../rigs/sidecar/index.mjs";

test("a plugin and a binary of different versions name both, and touch nothing", async () => {
  await using host = new Host().start({ version: "0.0.1" });
  const { error } = await host.chat(1).write(steps("Lost", 2));
  assert.match(error, /plugin is version 0\.0\.1 and its binary is \d.*planrail install openclaw/);
  assert.ok(!existsSync(host.home));
});

test("a killed sidecar is replaced, takes the events that it missed, and finishes the same card", async (t) => {
  const telegram = await startTelegram();
  t.after(telegram.close);
  await using host = new Host().start({ telegram });
  const chat = host.chat(1);
  await accepted(chat.prompt());
  await accepted(chat.write(steps("Survive", 2)));
  const card = await telegram.waitFor(/Survive/);
  const worker = await chat.spawn("s1");
  // Only an edit shows that the card's id was stored.
  await until(() => card.history.length > 1);

  host.process.kill("SIGKILL");
  assert.match((await chat.write(steps("Lost", 2))).error, /not running/);
  chat.tell({ output: { run: worker.child, text: "Region 1 adds up." } }, worker.child);
  worker.status = "succeeded";
  await telegram.waitFor(/Survive[^]*1\/2/);
  await until(async () => /Region 1 adds up/.test(await host.planrail("show")));
  await accepted(chat.write(steps("Survive", 2, 2)));
  assert.equal(await telegram.waitFor(/Survive[^]*2\/2/), card);
  assert.equal(telegram.messages.length, 1);
});

test("a spawn whose return dies with the sidecar still binds its worker", async () => {
  await using host = new Host().start();
  const chat = host.chat(1);
  await accepted(chat.prompt());
  await accepted(chat.write(steps("Bound", 2)));
  const [call, child] = [{ id: "c", name: "sessions_spawn", label: "s1", task: "Do it" }, "agent:main:subagent:one"];
  await chat.ask({ beforeTool: { run: chat.run, call } });

  const doomed = host.process;
  doomed.kill("SIGSTOP");
  host.sidecar.insist(chat.key, { hook: { afterTool: { call, failed: false, status: "accepted", child, private: true } } });
  doomed.kill("SIGKILL");
  await until(() => host.process !== doomed);
  await host.ready();

  assert.match(await accepted(chat.ask({ prompt: { run: child, cause: {}, prompt: "Do it" } }, child)), /Your item in plan "Bound" is s1/);
});

test("no write that was answered is lost to kill -9", async () => {
  await using host = new Host().start();
  const answered = [];
  for (let round = 1; round <= 4; round++) {
    await host.ready();
    const doomed = host.process;
    const write = async (_, n) => {
      const title = `Plan ${round}.${n}`;
      if (!(await host.chat(n + 1).write(steps(title, 4))).error) answered.push(title);
      if (n === round * 5) doomed.kill("SIGKILL");
    };
    await Promise.all(Array.from({ length: 200 }, write));
    await until(() => host.process !== doomed);
  }
  const stored = new Map((await host.plans()).map(({ title, items }) => [title, items.length]));
  assert.deepEqual(answered.filter((title) => !stored.has(title)), []);
  assert.deepEqual(new Set(stored.values()), new Set([4]));
});

test("a hung sidecar holds up no call, and is replaced", async (t) => {
  await using host = new Host().start();
  const chat = host.chat(1);
  await accepted(chat.write(steps("Kept", 2)));
  const hung = host.process;
  hung.kill("SIGSTOP");
  const hook = () => host.sidecar.ask(chat.key, { beforeTool: { run: "r", call: { id: "c", name: "exec" } } }, 50);
  assert.deepEqual(await hook(), { error: "planrail did not answer in time" });

  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 60_000 });
  assert.equal((await hook()).refusal, undefined);
  t.mock.timers.reset();
  await until(() => hung.signalCode === "SIGKILL");
  await host.ready();
  assert.match(await accepted(chat.prompt()), /Kept/);
});

test("a second gateway on the same store is told to take its own", async () => {
  await using first = new Host().start();
  await first.ready();
  await using second = new Host().start({ home: first.home });
  assert.match((await second.chat(1).write(steps("Lost", 2))).error, /another gateway keeps its plans in .* `home` setting/);
  await accepted(first.chat(1).write(steps("Kept", 2)));
});
