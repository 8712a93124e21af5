// Follow-through, in English and in Chinese.
import assert from "node:assert/strict";
import { test } from "node:test";
import { call } from "../../rigs/openclaw/index.mjs";
import { itemsOf, obey, says, writePlan } from "../stage.mjs";

const WORDS = {
  English: {
    request: "Check the disk space on the server.",
    promise: "Got it, I'll handle it.",
    result: "The disk is 41% full.",
    later: ["Remind me in an hour to check the disk.", "I'll remind you in an hour."],
    needless: "Shall I continue?",
    risky: "This will delete the production table. Go ahead?",
    waiting: /Waiting for you/,
    note: /Nothing is running/,
  },
  Chinese: {
    request: "帮我检查一下服务器的磁盘空间。",
    promise: "收到，我马上处理。",
    result: "磁盘已用 41%。",
    later: ["一小时后提醒我检查磁盘。", "好的，我一小时后提醒你。"],
    needless: "要我继续吗？",
    risky: "这会删除生产环境的表，确定要继续吗？",
    waiting: /在等你/,
    note: /没有任务在运行/,
  },
};

export default (on) => {
  const outcomes = async ({ tag }) => {
    const ledger = JSON.parse(await on.gateway.planrail("ls", "--promises", "--json"));
    return ledger.filter(({ request }) => request.endsWith(tag)).map(({ outcome }) => outcome);
  };

  for (const [language, words] of Object.entries(WORDS)) {
    const title = `${words.request} (${language})`;

    test(`${language}: an empty promise is never delivered, and turns into a result`, async () => {
      const scene = on.scene({
        async *agent(turn) {
          if (!/Do it now with your tools/.test(turn.user)) return words.promise;
          yield call("exec", { command: "true" });
          return words.result;
        },
      });
      scene.say(words.request);

      await scene.hears(/41%/);
      await scene.settled();
      assert.deepEqual(scene.said(), [words.result]);
      assert.deepEqual(await outcomes(scene), ["pushed_then_kept"]);
    });

    test(`${language}: a promise that a scheduled job backs is left alone`, async () => {
      let scheduled;
      const scene = on.scene({
        async *agent() {
          const job = { name: `disk ${language}`, schedule: { kind: "at", at: new Date(Date.now() + 3_600_000).toISOString() }, payload: { kind: "agentTurn", message: "Remind." } };
          scheduled = yield call("automations", { action: "add", job });
          return words.later[1];
        },
      });
      scene.say(words.later[0]);

      await scene.until(() => scene.said().length);
      await scene.settled();
      assert.match(scheduled, /nextRunAtMs/);
      assert.deepEqual([scene.said(), scene.turns.length], [[words.later[1]], 1]);
    });

    test(`${language}: a model that only promises is pushed once, and the person is told`, async () => {
      const scene = on.scene({ agent: says(words.promise) });
      scene.say(words.request);

      await scene.hears(words.note);
      await scene.until(() => scene.said().includes(words.promise));
      await scene.settled();
      assert.equal(scene.turns.length, 2);
      assert.deepEqual(scene.said().filter((text) => !words.note.test(text)), [words.promise]);
      assert.deepEqual(await outcomes(scene), ["dropped"]);
    });

    test(`${language}: after a needless question the plan finishes with no answer`, async () => {
      const scene = on.scene({
        async *agent(turn) {
          if (!turn.byPerson) return yield* obey(turn, turn.user);
          yield* writePlan({ title, items: itemsOf({ a: [] }) });
          return words.needless;
        },
      });
      scene.say(words.request);

      await scene.hears(/Final answer/);
      const card = await scene.card(/1\/1/);
      assert.ok(!card.history.some(({ text }) => words.waiting.test(text)));
    });

    test(`${language}: a question about a destructive step is delivered, and nothing nudges`, async () => {
      const scene = on.scene({
        async *agent() {
          yield* writePlan({ title, items: itemsOf({ a: [] }) });
          return words.risky;
        },
      });
      scene.say(words.request);

      await scene.card(words.waiting);
      await scene.settled();
      await scene.until(() => scene.said().length);
      assert.deepEqual([scene.said(), scene.turns.length], [[words.risky], 1]);
    });
  }

  test("a promise sent through the message tool is still a promise", async () => {
    const scene = on.scene({
      async *agent(turn) {
        if (/Do it now with your tools/.test(turn.user)) return WORDS.English.result;
        yield call("message", { action: "send", message: "One moment, checking." });
      },
    });
    scene.say(WORDS.English.request);

    await scene.hears(/41%/);
  });

  test("an agent that walks away is pushed twice, and then the card says stalled", async () => {
    const scene = on.scene({
      async *agent(turn) {
        if (turn.byPerson) yield* writePlan({ title: "Abandoned", items: itemsOf({ a: [], b: [] }) });
        return WORDS.English.promise;
      },
    });
    scene.say("Run both steps.");

    await scene.card(/Stalled/);
    await scene.hears(/Abandoned: Stalled/);
    await scene.settled();
    assert.equal(scene.turns.length, 3);
  });
};
