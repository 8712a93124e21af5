// The real gateway and its real Feishu channel plugin, against a fake Feishu.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { DIRECT_CHAT, GROUP_CHAT, PERSON, startFeishu } from "../../rigs/openclaw/feishu.mjs";
import { call, startRig, until } from "../../rigs/openclaw/index.mjs";
import { installPlugin } from "../../rigs/openclaw/npm.mjs";

let feishu, rig;

before(async () => {
  feishu = await startFeishu();
  const access = { dmPolicy: "allowlist", allowFrom: [PERSON], groupPolicy: "open", streaming: { mode: "off" } };
  rig = await startRig({
    env: feishu.env,
    config: { channels: { telegram: undefined }, commands: { ownerAllowFrom: [`feishu:${PERSON}`] }, plugins: { allow: undefined } },
    async install(env, gateway) {
      await installPlugin(gateway, "feishu", "2026.9.5");
      gateway.configure({ channels: { feishu: { ...feishu.channel, ...access } }, plugins: { allow: ["feishu"] } });
      await gateway.planrail("install", "openclaw");
    },
  });
});

after(async () => {
  await rig?.stop();
  await feishu?.stop();
});

const write = (title, ...statuses) =>
  call("plan_write", { title, items: ["查明原因", "修复并验证"].map((content, at) => ({ content, status: statuses[at] })) });
const cardsOf = (title) => feishu.messages.filter(({ text, deleted }) => !deleted && JSON.parse(text).header?.title.content === title);
const cardShows = (title, pattern) => until(() => cardsOf(title).find(({ text }) => pattern.test(text)), { what: `${title} with ${pattern}` });

/** The agent starts a plan, and finishes it once `meanwhile` has had its way with the card. */
async function runPlan(title, place, meanwhile = () => {}) {
  const { promise: mayFinish, resolve } = Promise.withResolvers();
  rig.model.script = async ({ results }) => {
    // The confirmation gate turns the first write away.
    const saved = results.filter((result) => !result.includes("Not saved yet")).length;
    if (saved === 0) return write(title, "in_progress", "pending");
    await mayFinish;
    return saved === 1 ? write(title, "completed", "completed") : `${title}：两步都已完成。`;
  };
  await feishu.say(`请${title}`, place);
  try {
    const card = await cardShows(title, /0\/2.*耗时/);
    await until(() => card.history.length > 2, { what: "a moving live line" });
    await meanwhile(card);
  } finally {
    resolve();
  }
  const card = await cardShows(title, /2\/2 \(100%\)/);
  await feishu.waitFor(new RegExp(`${title}：两步都已完成`));
  assert.deepEqual(cardsOf(title), [card]);
  assert.deepEqual(feishu.refused, []);
  return card;
}

test("a plan in a direct chat runs to its end on one card", async () => {
  const card = await runPlan("修复行情监控", { chat: DIRECT_CHAT });
  assert.deepEqual([card.chat, card.thread], [DIRECT_CHAT, undefined]);
});

test("a plan in a group runs to its end on one card", async () => {
  const card = await runPlan("修复新闻监控", { chat: GROUP_CHAT });
  assert.deepEqual([card.chat, card.thread], [GROUP_CHAT, undefined]);
});

test("a request in a thread gets its card in that thread", async () => {
  const card = await runPlan("修复黄金监控", { chat: GROUP_CHAT, thread: cardsOf("修复新闻监控")[0].id });
  assert.deepEqual([card.chat, card.thread], [GROUP_CHAT, cardsOf("修复新闻监控")[0].id]);
});

test("buttons steer while the agent is still in its turn, and only for the person who asked", async () => {
  const title = "修复汇率监控";
  await runPlan(title, { chat: GROUP_CHAT }, async (card) => {
    await feishu.press(card, "取消", { from: "ou_stranger" });
    await feishu.press(card, "暂停");
    await cardShows(title, /已暂停/);
    await feishu.press(card, "继续");
    await cardShows(title, /"暂停"/);
  });
});

test("in a direct chat a doubled press gets an answer, and holds up no later press", async () => {
  const title = "修复库存监控";
  await runPlan(title, { chat: DIRECT_CHAT }, async (card) => {
    const before = { ...card };
    await feishu.press(before, "暂停");
    await cardShows(title, /已暂停/);
    await feishu.press(before, "暂停");
    await feishu.press(card, "继续");
    await cardShows(title, /"暂停"/);
  });
  await feishu.waitFor(/按钮已失效/);
});

test("a bare /plan brings the card back to the bottom", async () => {
  const [card] = cardsOf("修复库存监控");
  await feishu.say("/plan");
  await until(() => card.deleted, { what: "the old card's removal" });
  assert.deepEqual(cardsOf("修复库存监控").map(({ chat }) => chat), [DIRECT_CHAT]);
});

test("the group heard only cards and final answers", () => {
  assert.deepEqual(feishu.messages.filter(({ chat, text }) => chat === GROUP_CHAT && !/100%|两步都已完成/.test(text)), []);
});

test("doctor asks whether the app subscribes to presses", async () => {
  assert.match(await rig.gateway.planrail("doctor"), /ok +feishu +account default: the app subscribes to presses/);
  const callback = feishu.callbacks.pop();
  await assert.rejects(rig.gateway.planrail("doctor"), { stdout: /FAIL +feishu .*200340\s+Fix: .*card\.action\.trigger/ });
  feishu.callbacks.push(callback);
});

test("planrail's calls, and the fake's answers and events, have the types of Feishu's SDK", () => feishu.assertTyped(rig.gateway));

test("doctor tries the app's credentials", async () => {
  assert.match(await rig.gateway.planrail("doctor"), /ok +feishu +account default: its credentials work\. Live-line edits this month: \d+/);
  rig.gateway.configure({ channels: { feishu: { appSecret: "wrong" } } });
  await assert.rejects(rig.gateway.planrail("doctor"), { stdout: /FAIL +feishu .*10014 app secret invalid/ });
});
