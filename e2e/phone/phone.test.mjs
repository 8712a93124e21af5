// The phone's courier as real processes start it. Its pace and its notices are tested in virtual time, in planrail-chat.
import assert from "node:assert/strict";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { sendJson, serve } from "../rigs/openclaw/util.mjs";
import { Host, accepted, steps, until } from "../rigs/sidecar/index.mjs";
import { SERVICES, Stage } from "./stage.mjs";

describe("a card on the phone", { concurrency: true }, () => {
  for (const service of Object.keys(SERVICES)) {
    test(`${service}: one card, whose final state and notice arrive after the agent has gone`, async () => {
      await using stage = await Stage.open(service);
      stage.configure();
      assert.match(await stage.doctor(), /^ok phone .* the token works, and the bot finds the chat$/);
      assert.deepEqual(stage.fake.messages, []);

      const agent = await stage.mcp();
      await agent.write("Count the stock", 0);
      assert.match(await stage.card(/0\/2/), /Count the stock.*some-agent/s);
      assert.ok(!readFileSync(`/proc/${stage.couriers[0]}/cmdline`).includes(stage.token));
      await agent.write("Count the stock", 2);
      await (service === "slack" ? agent.exit() : agent.kill());
      await stage.settled();
      assert.equal(stage.cards.length, 1);
      assert.match(stage.cards[0], /2\/2 \(100%\)/);
      assert.equal(stage.notices.length, 1);
      assert.match(stage.notices[0], /✅ Count the stock.*Completed/s);
      assert.deepEqual([stage.fake.refused ?? [], stage.fake.polls ?? 0, stage.leaks], [[], 0, []]);
    });
  }

  test("it is off until set, posts no old plan, and follows the config while the agent runs", async () => {
    await using stage = await Stage.open();
    const config = join(stage.home, "config.toml");
    stage.configure();
    renameSync(config, `${config}.off`);
    const agent = await stage.mcp();
    await agent.write("Old", 2);
    assert.match(await stage.doctor(), /^skip phone off/);
    assert.deepEqual([stage.couriers, existsSync(join(stage.home, "phone"))], [[], false]);

    renameSync(`${config}.off`, config);
    await agent.write("New", 0);
    await stage.card(/New/);
    stage.configure({ chat: 2002, language: "zh" });
    await until(async () => (await agent.write(`Moved ${stage.cards.length}`, 0)) && stage.fake.messages.some(({ chat }) => chat === 2002), { everyMs: 500 });
    stage.configure({ enabled: false });
    await stage.settled();
    assert.doesNotMatch(stage.cards.join(), /Old/);
  });

  test("a service that is down gets the final card when it is back, from a courier that was killed meanwhile", async () => {
    await using stage = await Stage.open();
    let isDown = true, refusals = 0;
    const front = await serve(async (req, res, body) => {
      if (isDown && !/\/get\w+$/.test(req.url)) return res.writeHead(502).end(String(++refusals));
      const answer = await fetch(stage.fake.url + req.url, { method: "POST", headers: { "content-type": "application/json" }, body });
      sendJson(res, answer.status, await answer.json());
    });
    await using _ = { [Symbol.asyncDispose]: front.close };
    stage.configure({ api_url: front.url });
    const agent = await stage.mcp();
    await agent.write("Count the stock", 2);
    await until(() => refusals);
    await until(async () => /FAIL phone a card failed .* \(HTTP 502\) Fix: Check the network/.test(await stage.doctor()), { everyMs: 300 });
    const [killed] = stage.couriers;
    process.kill(killed, "SIGKILL");
    await until(() => stage.couriers.some((id) => id !== killed), { everyMs: 200 });
    await agent.exit();
    isDown = false;
    await stage.settled();
    assert.deepEqual([stage.cards.length, stage.notices.length], [1, 1]);
    assert.match(await stage.doctor(), /^ok [^\n]*$/);
  });

  test("a server that lacks the token's variable says so to doctor, and one that has it carries both their plans", async () => {
    await using stage = await Stage.open();
    stage.configure({ token_file: undefined, token_env: "BOT_TOKEN" });
    const env = { BOT_TOKEN: stage.token };
    const lacking = await stage.mcp();
    await lacking.write("First", 2);
    assert.deepEqual(stage.couriers, []);
    assert.match(await stage.doctor(), /^FAIL phone the variable BOT_TOKEN is not set Fix: .*`token_file`/);
    assert.match(await stage.doctor(env), /FAIL phone `planrail mcp` .* BOT_TOKEN is not set/);

    const others = await Promise.all([1, 2, 3].map(() => stage.mcp(env)));
    await others[0].write("Second", 2);
    await Promise.all([lacking, ...others].map((agent) => agent.exit()));
    await stage.settled();
    assert.deepEqual([stage.cards.length, stage.notices.length, stage.leaks], [2, 2, []]);
    assert.doesNotMatch(await stage.doctor(env), /FAIL/);
  });

  test("beside a gateway with the same bot and store, each sends its own cards once", async () => {
    await using host = new Host();
    await using stage = await Stage.open("telegram", host.home);
    stage.configure();
    const chat = host.start({ telegram: stage.fake }).chat(7);
    await host.ready();
    await chat.prompt();
    const agent = await stage.mcp();
    for (const done of [0, 2]) {
      await Promise.all([accepted(chat.write(steps("From the chat", 2, done))), agent.write("From the terminal", done)]);
      await Promise.all(["chat", "terminal"].map((from) => stage.card(new RegExp(`From the ${from}.*${done}/2`, "s"))));
    }
    await agent.exit();
    await stage.settled();
    const sent = stage.fake.messages.map(({ chat, visible }) => `${chat} ${visible.split("\n")[0]}`);
    assert.deepEqual(sent.sort(), ["1001 ✅ From the terminal", "1001 🗂 From the terminal", "7 🗂 From the chat"]);
  });

  test("doctor names a misspelt key, a refused token and a chat that is not there, and sends nothing", async () => {
    await using stage = await Stage.open("discord");
    stage.configure({ token_file: undefined, tokenfile: "~/token" });
    assert.match(await stage.doctor(), /^FAIL phone .*config.toml: line 6: \[phone\] has no key `tokenfile` Fix: Write `token_file`/);
    stage.configure({ chat: 123 });
    assert.match(await stage.doctor(), /^FAIL phone Discord chat 123: .* does not find the chat Fix: Correct `chat`/);
    writeFileSync(join(stage.folder, "token"), "wrong");
    assert.match(await stage.doctor(), /^FAIL phone .* the token was refused \(401/);
    assert.deepEqual([stage.fake.messages, stage.couriers], [[], []]);
  });
});
