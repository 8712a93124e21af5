// A fake Discord with one server and one bot: its HTTP API, its event socket, and what people type.
import { randomUUID } from "node:crypto";
import { WebSocketServer } from "ws";
import { sendJson, serve, until } from "./util.mjs";

export const DISCORD = { person: "200000000000000001", member: "200000000000000002", bot: "100000000000000001", guild: "300000000000000001" };

const TOKEN = `${btoa(DISCORD.bot)}.rig.secret`;
const OP = { dispatch: 0, heartbeat: 1, identify: 2, resume: 6, invalidSession: 9, hello: 10, heartbeatAck: 11 };
const CHANNEL = { text: 0, direct: 1, thread: 11 };
const COMPONENT = { text: 10, separator: 14, container: 17 };
const REPLY = 19;
const IS_COMPONENTS_V2 = 1 << 15;

class Refusal extends Error {
  constructor(status, code, message) {
    super(message);
    Object.assign(this, { status, code });
  }
}

const userOf = (id) => ({ id, username: `user${id.slice(-1)}`, discriminator: "0", global_name: null, avatar: null, bot: id === DISCORD.bot });
const memberOf = (id) => ({ user: userOf(id), roles: [], joined_at: "2026-01-01T00:00:00Z", deaf: false, mute: false, flags: 0, permissions: "0" });
const flatten = (components = []) => components.flatMap((component) => [component, ...flatten(component.components)]);

function visibleOf({ content, components, flags = 0 }) {
  const [parts, isV2] = [flatten(components), Boolean(flags & IS_COMPONENTS_V2)];
  const text = isV2 ? parts.flatMap((part) => part.content ?? []).join("\n") : (content ?? "");
  const isMixed = isV2 ? Boolean(content) : parts.some(({ type }) => Object.values(COMPONENT).includes(type));
  if (isMixed || parts.length > 40 || text.length > (isV2 ? 4000 : 2000)) throw new Refusal(400, 50035, "Invalid Form Body");
  if (!text) throw new Refusal(400, 50006, "Cannot send an empty message");
  return text.replace(/^(###|-#) /gm, "").replace(/\\(.)|\*\*|~~/g, "$1");
}

export async function startDiscord() {
  const messages = []; // the bot's: { id, chat, visible, history, deleted }. A thread is a chat of its own.
  const said = []; // people's, as Discord gives them
  const whispers = []; // answers to slash commands: { to, chat, visible }
  const refused = [];
  const traffic = []; // [the type in discord-api-types, what planrail sent]
  const channels = new Map();
  const interactions = new Map();
  let commands = [], socket, sequence = 0, count = 0;
  const nextId = () => String((BigInt(Date.now() - 1420070400000) << 22n) + BigInt(++count % 4096));

  function addChannel(fields) {
    const channel = { id: nextId(), ...fields };
    channels.set(channel.id, channel);
    return channel.id;
  }
  const directWith = (user) => [...channels.values()].find(({ recipients }) => recipients?.[0].id === user)?.id ?? addChannel({ type: CHANNEL.direct, recipients: [userOf(user)] });
  function channelOf(id) {
    if (!channels.has(id)) throw new Refusal(404, 10003, "Unknown Channel");
    return channels.get(id);
  }
  const asMessage = (id, chat, author, content) => ({
    id, channel_id: chat, guild_id: channelOf(chat).guild_id, author: userOf(author), content, type: 0, timestamp: new Date().toISOString(), edited_timestamp: null,
    tts: false, pinned: false, mention_everyone: false, mention_roles: [], attachments: [], embeds: [],
    mentions: [...content.matchAll(/<@(\d+)>/g)].map(([, user]) => userOf(user)),
  });
  const asOwn = ({ id, chat, visible }) => asMessage(id, chat, DISCORD.bot, visible);
  function own(chat, id) {
    const message = messages.find((it) => it.id === id && it.chat === chat && !it.deleted);
    if (!message) throw new Refusal(404, 10008, "Unknown Message");
    return message;
  }

  function post(body, chat) {
    channelOf(chat);
    if (String(body.nonce ?? "").length > 25) throw new Refusal(400, 50035, "Invalid Form Body");
    const visible = visibleOf(body);
    let message = messages.find(({ nonce }) => body.enforce_nonce && nonce === body.nonce);
    if (!message) messages.push((message = { id: nextId(), chat, nonce: body.nonce, flags: body.flags & IS_COMPONENTS_V2, visible, history: [visible] }));
    return asOwn(message);
  }
  function edit(body, chat, id) {
    const message = own(chat, id);
    message.history.push((message.visible = visibleOf({ ...body, flags: body.flags | message.flags })));
    return asOwn(message);
  }
  function whisper(body, token) {
    if (!interactions.has(token)) throw new Refusal(404, 10015, "Unknown Webhook");
    whispers.push({ ...interactions.get(token), visible: visibleOf(body) });
    return asMessage(nextId(), whispers.at(-1).chat, DISCORD.bot, whispers.at(-1).visible);
  }
  const register = (command) => ({ ...command, id: nextId(), application_id: DISCORD.bot, version: "1" });

  /** Calls with no model here, such as typing and reactions, succeed with no data. */
  const routes = [
    [/^GET gateway\/bot$/, () => ({ url: socketUrl, shards: 1, session_start_limit: { total: 1000, remaining: 1000, reset_after: 0, max_concurrency: 1 } })],
    [/^GET (?:oauth2\/)?applications\/@me$/, () => ({ id: DISCORD.bot, name: "Rig", flags: 1 << 19 })],
    [/^GET users\/(@me|\d+)$/, (_, id) => userOf(id === "@me" ? DISCORD.bot : id)],
    [/^GET users\/@me\/guilds$/, () => [{ id: DISCORD.guild, name: "Rig" }]],
    [/^POST users\/@me\/channels$/, (body) => channelOf(directWith(body.recipient_id))],
    [/^GET guilds\/(\d+)$/, (_, id) => ({ id, name: "Rig", roles: [] })],
    [/^GET guilds\/\d+\/members\/(\d+)$/, (_, id) => memberOf(id)],
    [/^GET applications\/\d+\/commands$/, () => commands],
    [/^PUT applications\/\d+\/commands$/, (body) => (commands = body.map(register))],
    [/^POST applications\/\d+\/commands$/, (body) => (commands = [...commands, register(body)]).at(-1)],
    [/^GET channels\/(\d+)$/, (_, id) => channelOf(id)],
    [/^GET channels\/(\d+)\/messages$/, (_, chat) => said.filter((message) => message.channel_id === chat).reverse()],
    [/^GET channels\/(\d+)\/messages\/(\d+)$/, (_, chat, id) => said.find((message) => message.id === id) ?? asOwn(own(chat, id))],
    [/^POST channels\/(\d+)\/messages$/, post, "RESTPostAPIChannelMessageJSONBody"],
    [/^PATCH channels\/(\d+)\/messages\/(\d+)$/, edit, "RESTPatchAPIChannelMessageJSONBody"],
    [/^DELETE channels\/(\d+)\/messages\/(\d+)$/, (_, chat, id) => void (own(chat, id).deleted = true)],
    [/^(?:POST|PATCH) webhooks\/\d+\/([^/]+)(?:\/messages\/@original)?$/, whisper],
  ];

  const server = await serve((req, res, raw) => {
    const call = `${req.method} ${decodeURIComponent(new URL(req.url, "http://127.0.0.1").pathname).replace("/api/v10/", "")}`;
    const [pattern, handle, type] = routes.find(([route]) => route.test(call)) ?? [];
    try {
      if (!/ (webhooks|interactions)\//.test(call) && req.headers.authorization !== `Bot ${TOKEN}`) throw new Refusal(401, 0, "401: Unauthorized");
      const body = raw.length ? JSON.parse(raw) : {};
      if (type && req.headers["user-agent"].includes("planrail")) traffic.push([`api.${type}`, body]);
      const answer = handle?.(body, ...call.match(pattern).slice(1));
      if (answer) sendJson(res, 200, answer);
      else res.writeHead(204).end();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refused.push(`${call}: ${error.message}`);
      sendJson(res, error.status, { code: error.code, message: error.message });
    }
  });
  const socketUrl = server.url.replace("http", "ws");

  const dispatch = (t, d) => socket.send(JSON.stringify({ op: OP.dispatch, s: ++sequence, t, d }));
  const sockets = new WebSocketServer({ noServer: true });
  server.onUpgrade((req, stream, head) =>
    sockets.handleUpgrade(req, stream, head, (opened) => {
      const send = (op, d) => opened.send(JSON.stringify({ op, d, s: null, t: null }));
      opened.on("close", () => socket === opened && (socket = undefined));
      opened.on("message", (data) => {
        const { op, d } = JSON.parse(data);
        if (op === OP.heartbeat) send(OP.heartbeatAck);
        if (op === OP.resume) send(OP.invalidSession, false);
        if (op !== OP.identify) return;
        if (d.token !== TOKEN) return opened.close(4004, "Authentication failed.");
        socket = opened;
        dispatch("READY", { v: 10, user: userOf(DISCORD.bot), guilds: [{ id: DISCORD.guild, unavailable: true }], session_id: randomUUID(), resume_gateway_url: socketUrl, application: { id: DISCORD.bot, flags: 0 } });
      });
      send(OP.hello, { heartbeat_interval: 41_250 });
    }),
  );
  const connected = () => until(() => socket, { what: "bot on Discord's socket" });

  /** A message that is for nobody. */
  function remark(chat, text, from = DISCORD.person, id = nextId()) {
    said.push(asMessage(id, chat, from, text));
    return said.at(-1);
  }

  return {
    messages,
    whispers,
    refused,
    traffic,
    mention: `<@${DISCORD.bot}>`,
    /** The gateway's `channels.discord`, and what its environment needs. Voice would not go through this address. */
    channel: { token: TOKEN, voice: { enabled: false } },
    env: { DISCORD_API_URL: `${server.url}/api/v10` },

    directWith,
    addChannel: () => addChannel({ type: CHANNEL.text, guild_id: DISCORD.guild, name: `room-${count}` }),
    /** A thread has the id of the message that it hangs from. */
    startThread: (parent) => addChannel({ id: remark(parent, "A topic.").id, type: CHANNEL.thread, guild_id: DISCORD.guild, parent_id: parent, owner_id: DISCORD.person, name: "A topic" }),

    /** Sends the text as a message, also when it begins with a slash. `replyTo` is a message of the bot's. */
    async type(text, { chat, from = DISCORD.person, replyTo }) {
      await connected();
      const message = remark(chat, text, from);
      if (replyTo) Object.assign(message, { type: REPLY, message_reference: { message_id: replyTo.id, channel_id: chat }, referenced_message: asOwn(replyTo) });
      dispatch("MESSAGE_CREATE", { ...message, channel_type: channelOf(chat).type, member: message.guild_id && memberOf(from) });
    },

    /** Picks one of the bot's commands from the client's menu, and fills in its first option. */
    async slash(name, words, { chat, from = DISCORD.person }) {
      const command = await until(() => commands.find((it) => it.name === name), { what: `registered command ${name}` });
      await connected();
      const [channel, token] = [channelOf(chat), randomUUID()];
      interactions.set(token, { to: from, chat });
      const who = channel.guild_id ? { guild_id: channel.guild_id, guild: { id: channel.guild_id, features: [], locale: "en-US" }, member: memberOf(from) } : { user: userOf(from) };
      const options = words ? [{ name: command.options[0].name, type: command.options[0].type, value: words }] : [];
      dispatch("INTERACTION_CREATE", { id: nextId(), application_id: DISCORD.bot, type: 2, version: 1, token, channel_id: chat, channel, ...who, data: { id: command.id, name, type: 1, options } });
    },

    async stop() {
      for (const client of sockets.clients) client.terminate();
      await server.close();
      if (server.errors.length) throw new AggregateError(server.errors, "the fake Discord threw");
    },
  };
}
