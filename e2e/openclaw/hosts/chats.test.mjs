// One real gateway with its real Slack and Discord plugins, against a fake of each service.
import assert from "node:assert/strict";
import { after, afterEach, before, describe, test } from "node:test";
import { assertTyped } from "../../rigs/openclaw/channel-plugins.mjs";
import { DISCORD, startDiscord } from "../../rigs/openclaw/discord.mjs";
import { startRig } from "../../rigs/openclaw/index.mjs";
import { installPlugin } from "../../rigs/openclaw/npm.mjs";
import { SLACK, startSlack } from "../../rigs/openclaw/slack.mjs";
import shared, { asks, assertOpen, hangs, waiting } from "../scenarios/services.mjs";
import { coordinator, createStage } from "../stage.mjs";

const PLUGINS = "2026.9.6";
const LOG_CHARS = 8000;

const [slack, discord] = await Promise.all([startSlack(), startDiscord()]);
let rig, stage, slackChannels = 0;

/** Adds to a scene what a person can do and see there. In a channel, they mention the bot. */
function sceneOn(service, client, { isDirect, ...options }) {
  const place = { chat: options.chat, thread: options.thread };
  const type = (text, more) => client.type(isDirect ? text : `${client.mention} ${text}`, { ...place, ...more });
  const scene = stage({ ...options, bot: { messages: client.messages, dm: type } });
  const whispered = (to) => client.whispers.filter((it) => it.to === to && it.chat === place.chat).map(({ visible }) => visible);
  return Object.assign(scene, {
    place,
    command: (text, more) => service.command(scene, text, { ...place, ...more }),
    /** Waits for a card that offers the control, and uses it. Resolves to the card as it was. */
    async use(label, more) {
      const card = { ...(await scene.card(service.control(label))) };
      await service.use(card, label, scene, more);
      return card;
    },
    tells: (to, pattern) => scene.until(() => whispered(to).find((text) => pattern.test(text))),
    /** Resolves once the gateway has answered. */
    async slashStop({ from = service.person } = {}) {
      await service.slashStop({ chat: place.chat, from });
      await scene.tells(from, /aborted/);
    },
  });
}

const onSlack = {
  ...SLACK,
  approving: "C0APPROVE1",
  channel: () => ({ chat: `C0ROOM${String(++slackChannels).padStart(4, "0")}` }),
  thread: (chat = onSlack.channel().chat) => ({ chat, thread: slack.startThread(chat) }),
  direct: () => ({ chat: SLACK.person.replace("U", "D"), isDirect: true }),
  scene: (options, client = slack) => sceneOn(onSlack, client, options),
  control: (label) => new RegExp(`\\[${label}`),
  use: (card, label, _, more) => (card.user === SLACK.human ? slack.human : slack).press(card, label, more),
  command: (_, text, place) => slack.type(`${slack.mention} ${text}`, place),
  slashStop: (place) => slack.type("/stop", place),
};

const onDiscord = {
  ...DISCORD,
  approving: discord.addChannel(),
  channel: () => ({ chat: discord.addChannel() }),
  thread: (parent = discord.addChannel()) => ({ chat: discord.startThread(parent) }),
  direct: () => ({ chat: discord.directWith(DISCORD.person), isDirect: true }),
  scene: (options) => sceneOn(onDiscord, discord, options),
  control: (label) => new RegExp(`\`/plan (${label.toLowerCase()} .*?)\``),
  use: (card, label, { place }, more) => discord.slash("plan", card.visible.match(onDiscord.control(label))[1], { ...place, ...more }),
  command: async (scene, text, place) => discord.type(text, { ...place, replyTo: await scene.card(/as a reply to this card/) }),
  slashStop: (place) => discord.slash("stop", "", place),
};

before(async () => {
  const access = ({ person, member }) => ({ enabled: true, dmPolicy: "allowlist", allowFrom: [person, member], groupPolicy: "open", streaming: { mode: "off" } });
  const channels = {
    slack: { ...access(SLACK), accounts: slack.accounts, commands: { native: true } },
    discord: { ...access(DISCORD), ...discord.channel },
  };
  const bindings = Object.entries({ slack: onSlack, discord: onDiscord }).flatMap(([channel, { approving }]) => [
    { agentId: "approving", match: { channel, peer: { kind: "channel", id: approving } } },
    { agentId: "main", match: { channel, accountId: "*" } },
  ]);
  const defaults = { maxConcurrent: 8, heartbeat: { every: "0m" }, subagents: { maxConcurrent: 16 } };
  rig = await startRig({
    env: { ...slack.env, ...discord.env },
    // The gateway obeys everybody's commands, and nobody here is its owner, so each refusal is planrail's.
    config: { channels: { telegram: undefined }, commands: { allowFrom: { "*": ["*"] } }, plugins: { allow: undefined } },
    async install(_, gateway) {
      for (const name of Object.keys(channels)) await installPlugin(gateway, name, PLUGINS);
      gateway.configure({ channels, bindings, agents: { ownership: "explicit", defaults, entries: { main: {}, approving: {} } }, plugins: { allow: Object.keys(channels) } });
      await gateway.planrail("install", "openclaw");
      gateway.configure({ plugins: { entries: { planning: { config: { agents: { approving: { confirmationGate: "approve", maxAttempts: 1 } } } } } } });
      slack.sendEventsTo(gateway.url);
    },
  });
  stage = createStage(rig);
});
after(async () => {
  await rig?.stop();
  await Promise.all([slack.stop(), discord.stop()]);
});
afterEach((scenario) => {
  if (!scenario.passed) scenario.diagnostic(`The gateway's log:\n${rig?.gateway.log().slice(-LOG_CHARS)}`);
});

describe("Slack", { concurrency: 4 }, () => {
  shared(onSlack);

  test("/stop cannot be typed in a thread, so in the channel it stops the sender's own plans in its threads", async () => {
    const { chat } = onSlack.channel();
    const other = { from: SLACK.member };
    const mine = await waiting(onSlack.scene({ ...onSlack.thread(chat), agent: asks("Mine") }));
    const theirs = await waiting(onSlack.scene({ ...onSlack.thread(chat), agent: asks("Theirs") }), other);
    await mine.slashStop();

    await mine.card(/Stopped at your request/);
    await assertOpen(theirs, other);
  });

  test("Slack's Stop button stops the plan of its thread alone", async () => {
    const { chat } = onSlack.channel();
    const pressed = await waiting(onSlack.scene({ ...onSlack.thread(chat), agent: asks("Pressed") }));
    const beside = await waiting(onSlack.scene({ ...onSlack.thread(chat), agent: asks("Beside") }));
    await slack.pressStop(pressed.place);

    await pressed.card(/Stopped at your request/);
    await assertOpen(beside);
  });

  test("an account that posts as a person has a card, with buttons that work", async () => {
    const scene = onSlack.scene({ ...onSlack.thread(), agent: coordinator("As a person", { a: [] }), worker: hangs }, slack.human);
    scene.say("Run the step.");
    await scene.card(/Step a\s+Searching/);
    await scene.use("Cancel");

    assert.equal((await scene.card(/Stopped at your request/)).user, SLACK.human);
  });

  test("somebody whose presses the gateway would refuse gets commands, and is told how to give them", async () => {
    const outsider = { from: SLACK.outsider };
    const scene = await waiting(onSlack.scene({ ...onSlack.thread(), agent: asks("Unlisted") }), outsider);
    const card = await scene.card(/Mention me/);
    assert.doesNotMatch(card.visible, /\[Cancel/);
    scene.command("/plan list", outsider);
    await scene.hears(/Unlisted[^]*\/plan \w+[^]*Mention me/);
    scene.command(card.visible.match(/\/plan cancel \w+/)[0], outsider);

    await scene.card(/Stopped at your request/);
  });

  test("the gateway's own refusal of a press takes the card's place, and /plan brings it back", async () => {
    const scene = await waiting(onSlack.scene({ ...onSlack.thread(), agent: asks("Overwritten") }));
    await scene.use("Cancel", { from: SLACK.outsider });
    await scene.hears(/not authorized/);
    scene.command("/plan");

    await scene.card(/Overwritten[^]*\[Cancel/);
  });
});

describe("Discord", { concurrency: 4 }, () => {
  shared(onDiscord);

  test("/stop in a thread stops that thread's plan alone", async () => {
    const parent = discord.addChannel();
    const [here, beside] = await Promise.all(["In this thread", "In that one"].map((title) => waiting(onDiscord.scene({ ...onDiscord.thread(parent), agent: asks(title) }))));
    await here.slashStop();

    await here.card(/Stopped at your request/);
    await assertOpen(beside);
  });

  test("a command that is pasted in a channel arrives only as the reply that the card asks for", async () => {
    const scene = await waiting(onDiscord.scene({ ...onDiscord.channel(), agent: asks("Pasted") }));
    const card = await scene.card(/\/plan cancel/);
    await discord.type(card.visible.match(/\/plan cancel \w+/)[0], scene.place);

    await assertOpen(scene);
  });
});

// Direct chats share the agent's main session, and a stop there kills the workers of every chat.
describe("one at a time", () => {
  for (const [name, service] of Object.entries({ Slack: onSlack, Discord: onDiscord })) {
    test(`${name}'s own /stop ends a plan in a direct chat`, async () => {
      const scene = await waiting(service.scene({ ...service.direct(), agent: asks(`Direct on ${name}`) }));
      await scene.slashStop();

      await scene.card(/Stopped at your request/);
    });
  }

  test("where the gateway's own handler takes a command, it still knows the requester on Slack", async () => {
    const scene = await waiting(onSlack.scene({ ...onSlack.channel(), agent: asks("Handled") }));
    // The gateway reads a command's name in any case, and planrail's earlier hook does not.
    scene.command("/Plan cancel");

    await scene.hears(/^Cancelled: Handled/);
  });

  test("neither service has refused a call", () => {
    assert.deepEqual([...slack.refused, ...discord.refused], []);
  });

  test("planrail's calls, and the fake Slack's answers and events, have the types of Slack's SDK", () => {
    const kinds = new Set(slack.traffic.map(([type]) => type));
    for (const type of ["api.ChatPostMessageArguments", "api.ChatUpdateArguments", "api.ChatDeleteArguments", "bolt.BlockButtonAction", "bolt.SlashCommand"]) assert.ok(kinds.has(type), type);
    // The SDK lets any object pass for a block, unless it is asked for a known one.
    const blocks = slack.traffic.flatMap(([type, { blocks }]) => (type.endsWith("Arguments") && blocks ? [["api.KnownBlock[]", blocks]] : []));
    return assertTyped(rig.gateway, "slack", {
      header: 'import type * as api from "@slack/web-api"; import type * as bolt from "@slack/bolt";',
      values: [...slack.traffic, ...blocks],
      wrong: [["api.KnownBlock", { type: "header", text: { type: "mrkdwn", text: "Title" } }], ["bolt.SlashCommand", {}]],
    });
  });

  test("planrail's calls have the types of Discord's API", () => {
    assert.equal(new Set(discord.traffic.map(([type]) => type)).size, 2);
    // The types take one flag at a time.
    const bitsOf = (flags) => Array.from({ length: 31 }, (_, at) => flags & (1 << at)).filter(Boolean);
    return assertTyped(rig.gateway, "discord", {
      header: 'import type * as api from "discord-api-types/v10";',
      values: discord.traffic.flatMap(([type, body]) => [undefined, ...bitsOf(body.flags)].map((flags) => [type, { ...body, flags }])),
      wrong: [["api.RESTPostAPIChannelMessageJSONBody", { components: [{ type: 17, components: [{ type: 10 }] }] }]],
    });
  });

  test("doctor tries each account's credentials, and says how a plan is steered there", async () => {
    const report = await rig.gateway.planrail("doctor");
    for (const account of ["slack +account default", "slack +account human", "discord +account default"]) assert.match(report, new RegExp(`ok +${account}: its credentials work`));
    assert.match(report, /slack +account default: .*Interactivity/);
  });
});
