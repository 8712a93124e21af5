// Claude Code's tools are not told of a thread, and on Slack nothing else in a chat's address names one.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startRig } from "../../rigs/openclaw/index.mjs";
import { installPlugin } from "../../rigs/openclaw/npm.mjs";
import { useRuntime } from "../../rigs/openclaw/runtimes.mjs";
import { startSlack } from "../../rigs/openclaw/slack.mjs";
import { coordinator, createStage } from "../stage.mjs";

test("on claude-cli, a plan in a Slack thread has its card and its result there", async (t) => {
  const slack = await startSlack();
  t.after(() => slack.stop());
  await using rig = await startRig({
    env: slack.env,
    config: { channels: { telegram: undefined }, plugins: { allow: undefined } },
    async install(_, gateway) {
      await installPlugin(gateway, "slack", "2026.9.6");
      const channel = { enabled: true, groupPolicy: "open", streaming: { mode: "off" }, accounts: { default: slack.accounts.default } };
      gateway.configure({ channels: { slack: channel }, plugins: { allow: ["slack"] } });
      await useRuntime("claude-cli", gateway);
      await gateway.planrail("install", "openclaw");
      slack.sendEventsTo(gateway.url);
    },
  });
  const chat = "C0ROOM0001";
  const place = { chat, thread: slack.startThread(chat) };
  const bot = { messages: slack.messages, dm: (text) => slack.type(`${slack.mention} ${text}`, place) };
  const scene = createStage(rig)({ ...place, bot, agent: coordinator("Threaded", { a: [], b: ["a"] }) });
  scene.say("Do both.");

  await scene.card(/2\/2 \(100%\)/);
  await scene.hears(/Final answer/);
  assert.deepEqual(scene.said(), ["Under way.", "Final answer."]);
});
