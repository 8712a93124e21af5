// Plans and their cards, through the shim's client and the real sidecar.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { write } from "../rigs/openclaw/files.mjs";
import { Host, accepted, startTelegram, steps, until } from "../rigs/sidecar/index.mjs";
import { ENCODINGS, TOKEN_LIMIT, tokensWithNoPlan } from "../rigs/sidecar/tokens.mjs";

const range = (count) => [...Array(count).keys()];

for (const [where, chatOf] of [["ten chats", (plan) => plan + 1], ["two chats", (plan) => (plan % 2) + 1]]) {
  test(`100 concurrent writes over 10 plans in ${where} leave 10 whole plans and 10 cards`, async (t) => {
    const telegram = await startTelegram({ latencyMs: 50 });
    t.after(telegram.close);
    await using host = new Host().start({ telegram });
    const chats = range(10).map((plan) => host.chat(chatOf(plan)));
    await Promise.all(chats.map((chat) => accepted(chat.prompt())));
    const writes = range(10).flatMap((done) => chats.map((chat, plan) => chat.write(steps(`Plan ${plan}`, 9, done))));
    await Promise.all(writes.map(accepted));

    const stored = (await host.plans()).map(({ title, items }) => [title, items.map(({ id, status }) => `${id} ${status}`)]);
    assert.deepEqual(stored.sort(), range(10).map((plan) => [`Plan ${plan}`, range(9).map((n) => `s${n + 1} completed`)]));
    for (const plan of range(10)) {
      assert.equal((await telegram.waitFor(new RegExp(`Plan ${plan}[^]*9/9`))).chat, chatOf(plan));
    }
    await host.sidecar.stop();
    assert.equal(telegram.messages.length, 10);
  });
}

test("an imported plan is adopted by its session's first turn, and has no card until it is touched", async (t) => {
  const telegram = await startTelegram();
  t.after(telegram.close);
  await using host = new Host();
  const { title, items } = steps("Move house", 3, 1);
  write(join(host.folder, "old/1.plan.json"), { version: "1", sessionId: "session-7", agentId: "main", title, items });
  await host.planrail("import", join(host.folder, "old"));
  const [{ id }] = await host.plans();
  const [owner, other] = [7, 8].map((person) => host.chat(person));
  host.start({ telegram });

  assert.doesNotMatch(await accepted(other.prompt()), /Move house/);
  assert.match(await accepted(owner.prompt("How is the weather?")), /Move house/);
  await owner.reply("It is sunny.");
  // The outbox has been read since the adoption once a later card has arrived.
  await accepted(other.write(steps("Another job", 2)));
  await telegram.waitFor(/Another job/);
  await host.sidecar.stop();
  assert.deepEqual(telegram.messages.map(({ chat }) => chat), [8]);
  assert.deepEqual(host.effects.filter(({ session }) => session === owner.key), []);

  host.start({ telegram });
  await accepted(owner.prompt("Go on with the move."));
  await accepted(owner.write(steps(title, 3, 2)));
  assert.equal((await telegram.waitFor(/Move house[^]*2\/3/)).chat, 7);
  assert.deepEqual((await host.plans()).filter((plan) => plan.title === title).map((plan) => plan.id), [id]);
});

test("live metrics reach the store in batches, and none is lost at a stop", async () => {
  await using host = new Host().start();
  const chat = host.chat(1);
  await accepted(chat.prompt());
  await accepted(chat.write(steps("Count", 2)));
  const { child } = await chat.spawn("s1");
  await accepted(chat.callTool("read", child));
  await until(async () => /1 step/.test(await host.planrail("show")));
  await accepted(chat.callTool("exec", child));
  await host.sidecar.stop();
  assert.match(await host.planrail("show"), /Running a command · 2 steps/);
});

test(`a turn with no plan gains at most ${TOKEN_LIMIT} tokens`, async () => {
  await using host = new Host().start();
  for (const encoding of ENCODINGS) {
    const tokens = await tokensWithNoPlan(host.chat(1), encoding);
    assert.ok(tokens <= TOKEN_LIMIT, `${tokens} tokens in ${encoding}`);
  }
});
