// A fake Slack workspace: its Web API, and what its client does with what people type and press. Events reach the
// gateway as signed HTTP requests.
import { createHmac, randomUUID } from "node:crypto";
import { sendJson, serve, until } from "./util.mjs";

export const SLACK = { person: "U0PERSON01", member: "U0MEMBER01", outsider: "U0OUTSIDE1", bot: "U0BOT00001", human: "U0HUMAN001" };

const TEAM = { id: "T0RIG00001", domain: "rig" };
const SECRET = "rig-signing";
/** `commands` are those in the app's manifest. The second app has no bot, and posts as a person. */
const APPS = {
  bot: { id: "A0BOT00001", token: "xoxb-rig", user: SLACK.bot, botId: "B0BOT00001", path: "/slack/events", commands: ["/stop"] },
  human: { id: "A0HUMAN001", token: "xoxp-rig", user: SLACK.human, path: "/slack/human", commands: [] },
};
const RESPONSES_PER_URL = 5;

class Refusal extends Error {}

const nodesOf = (value) => (typeof value === "object" && value ? [...(value.type ? [value] : []), ...Object.values(value).flatMap(nodesOf)] : []);
const buttonsOf = (blocks) => nodesOf(blocks).filter(({ type }) => type === "button");

function show(node) {
  if (node.type === "button") return `[${node.text.text}]`;
  if (node.type === "date") return node.fallback;
  return node.elements?.map(show).join("") ?? node.text?.text ?? node.text ?? "";
}

/** The limits that Block Kit's types give only in words. */
function contentOf({ text = "", blocks = [] }) {
  const longest = { header: 150, section: 3000, button: 75 };
  const isInvalid = (node) => node.text === "" || node.text?.text?.length > longest[node.type] || node.action_id?.length > 255;
  if (!text && !blocks.length) throw new Refusal("no_text");
  if (text.length > 4000) throw new Refusal("msg_too_long");
  if (blocks.length > 50 || nodesOf(blocks).some(isInvalid)) throw new Refusal("invalid_blocks");
  return { text, blocks, visible: blocks.length ? blocks.map(show).join("\n") : text };
}

/** Slack's own SDK sends forms, with JSON in the fields that are not text. */
function argumentsOf(req, raw) {
  if (req.headers["content-type"]?.includes("json")) return JSON.parse(raw);
  const form = Object.fromEntries(new URLSearchParams(String(raw)));
  return { ...form, blocks: form.blocks && JSON.parse(form.blocks) };
}

export async function startSlack() {
  const messages = []; // the apps': { id, chat, thread, user, text, blocks, visible, history, deleted }
  const said = []; // people's
  const whispers = []; // what only one person sees: { to, chat, thread, visible }
  const refused = [];
  const traffic = []; // [the SDK's type, a value]: what planrail asked, and all that this fake has answered or sent
  const responseUrls = new Map();
  let gatewayUrl, count = 0;
  const nextTs = () => `${Math.floor(Date.now() / 1000)}.${String(++count).padStart(6, "0")}`;
  const isDirect = (chat) => chat.startsWith("D");
  const asMessage = ({ id, thread, user, text }) => ({ type: "message", ts: id, thread_ts: thread, user, text });

  function own(app, { channel, ts }, otherwise) {
    const message = messages.find(({ id, chat, deleted }) => id === ts && chat === channel && !deleted);
    if (!message) throw new Refusal("message_not_found");
    if (message.user !== app.user) throw new Refusal(otherwise);
    return message;
  }
  const replace = (message, content) => Object.assign(message, contentOf(content)).history.push(message.visible);
  const listed = (chat, isMeant) => ({ messages: [...said, ...messages].filter((it) => it.chat === chat && !it.deleted && isMeant(it)).map(asMessage), has_more: false });

  const methods = {
    "auth.test": (app) => ({ team_id: TEAM.id, user_id: app.user, bot_id: app.botId, app_id: app.id, is_enterprise_install: false }),
    "users.info": (_, { user }) => ({ user: { id: user, name: user.toLowerCase(), profile: { display_name: user.toLowerCase() } } }),
    "conversations.info": (_, { channel }) => ({ channel: { id: channel, name: channel.toLowerCase(), is_im: isDirect(channel), is_channel: !isDirect(channel) } }),
    "conversations.open": (_, { users }) => ({ channel: { id: users.replace(/^U/, "D") } }),
    "conversations.history": (_, { channel }) => listed(channel, ({ thread }) => !thread),
    "conversations.replies": (_, { channel, ts }) => listed(channel, ({ id, thread }) => id === ts || thread === ts),
    "chat.postMessage"(app, args) {
      if (!/^[CDU][A-Z0-9]+$/.test(args.channel)) throw new Refusal("channel_not_found");
      const content = contentOf(args);
      const message = { id: nextTs(), chat: args.channel.replace(/^U/, "D"), thread: args.thread_ts, user: app.user, ...content, history: [content.visible] };
      messages.push(message);
      return { channel: message.chat, ts: message.id };
    },
    "chat.update"(app, args) {
      replace(own(app, args, "cant_update_message"), args);
      return { channel: args.channel, ts: args.ts };
    },
    "chat.delete"(app, args) {
      own(app, args, "cant_delete_message").deleted = true;
      return { channel: args.channel, ts: args.ts };
    },
  };

  /** An answer to a press takes the place of the pressed message, unless it says otherwise. */
  function respond(target, body) {
    if (!target || ++target.uses > RESPONSES_PER_URL) throw new Refusal("used_url");
    if (target.message && body.replace_original !== false) replace(target.message, body);
    else whispers.push({ to: target.user, chat: target.chat, thread: body.thread_ts, visible: contentOf(body).visible });
    return {};
  }

  /** Methods with no model here, such as reactions and statuses, succeed with no data. */
  function callMethod(name, req, args) {
    const app = Object.values(APPS).find(({ token }) => req.headers.authorization === `Bearer ${token}` || args.token === token);
    if (!app) throw new Refusal("invalid_auth");
    if (!methods[name]) return {};
    const type = `api.${name.replace(/(?:^|\.)(\w)/g, (_, first) => first.toUpperCase())}`;
    if (req.headers["user-agent"].includes("planrail")) traffic.push([`${type}Arguments`, args]);
    const answer = methods[name](app, args);
    traffic.push([`${type}Response`, { ok: true, ...answer }]);
    return answer;
  }

  const server = await serve((req, res, raw) => {
    const [, kind, name] = req.url.split("/");
    try {
      const args = argumentsOf(req, raw);
      sendJson(res, 200, { ok: true, ...(kind === "api" ? callMethod(name, req, args) : respond(responseUrls.get(name), args)) });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refused.push(`${name}: ${error.message}`);
      sendJson(res, kind === "api" ? 200 : 404, { ok: false, error: error.message });
    }
  });

  function responseUrl(target) {
    const id = randomUUID();
    responseUrls.set(id, { ...target, uses: 0 });
    return `${server.url}/respond/${id}`;
  }

  /** Waits for the gateway to serve the app's path. */
  async function deliver(app, payload) {
    const [type, body] = payload instanceof URLSearchParams ? ["x-www-form-urlencoded", String(payload)] : ["json", JSON.stringify(payload)];
    async function send() {
      const timestamp = Math.floor(Date.now() / 1000);
      const signature = `v0=${createHmac("sha256", SECRET).update(`v0:${timestamp}:${body}`).digest("hex")}`;
      const headers = { "content-type": `application/${type}`, "x-slack-request-timestamp": timestamp, "x-slack-signature": signature };
      // A busy gateway can close an idle connection just as it is used again.
      const response = await fetch(gatewayUrl + app.path, { method: "POST", headers: { ...headers, connection: "close" }, body });
      const text = await response.text();
      if (!response.ok && response.status !== 404) throw new Error(`the gateway answered ${response.status} ${text}`);
      return response.ok;
    }
    await until(send, { everyMs: 500, what: "Slack webhook" });
  }

  function emit(app, type, event) {
    traffic.push([`api.${type}`, event]);
    return deliver(app, { type: "event_callback", token: "", team_id: TEAM.id, api_app_id: app.id, event_id: `Ev${++count}`, event_time: Math.floor(Date.now() / 1000), event });
  }

  /** The client keeps whatever begins with a slash: it is an app's command or an error, and never a message. */
  function runCommand(app, line, { chat, thread, from }) {
    const [command, ...words] = line.split(" ");
    if (!app.commands.includes(command)) throw new Error(`${command} is not a valid command`);
    if (thread) throw new Error(`${command} is not supported in threads`);
    const where = { team_id: TEAM.id, team_domain: TEAM.domain, channel_id: chat, channel_name: isDirect(chat) ? "directmessage" : chat.toLowerCase() };
    const payload = { token: "", command, text: words.join(" "), ...where, user_id: from, user_name: from.toLowerCase(), api_app_id: app.id, trigger_id: randomUUID(), response_url: responseUrl({ user: from, chat }) };
    traffic.push(["bolt.SlashCommand", payload]);
    return deliver(app, new URLSearchParams(payload));
  }

  /** A message that is for nobody. Returns its id, which names the thread under it. */
  function remark(chat, text, { thread, from = SLACK.person } = {}) {
    said.push({ id: nextTs(), chat, thread, user: from, text });
    return said.at(-1).id;
  }

  const clientOf = (app) => ({
    messages,
    whispers,
    mention: `<@${app.user}>`,
    startThread: (chat) => remark(chat, "A topic."),

    type(text, { chat, thread, from = SLACK.person }) {
      if (text.startsWith("/")) return runCommand(app, text, { chat, thread, from });
      const ts = remark(chat, text, { thread, from });
      const parent = thread && { thread_ts: thread, parent_user_id: SLACK.person };
      return emit(app, "GenericMessageEvent", { type: "message", subtype: undefined, channel: chat, channel_type: isDirect(chat) ? "im" : "channel", user: from, text, ts, event_ts: ts, ...parent });
    },

    /** Slack's own Stop button in a thread that an agent works in. */
    pressStop: ({ chat, thread, from = SLACK.person }) =>
      emit(app, "AgentSessionStoppedEvent", { type: "agent_session_stopped", channel: chat, thread_ts: thread, user: from, streaming_message_ts: [], event_ts: nextTs() }),

    /** `card` may be a copy of how the message once was. */
    press(card, label, { from = SLACK.person } = {}) {
      const button = buttonsOf(card.blocks).find(({ text }) => text.text.startsWith(label));
      if (!button) throw new Error(`no button "${label}" in:\n${card.visible}`);
      const payload = {
        type: "block_actions", token: "", api_app_id: app.id, team: TEAM, trigger_id: randomUUID(),
        user: { id: from, username: from.toLowerCase(), team_id: TEAM.id },
        channel: { id: card.chat, name: card.chat.toLowerCase() },
        container: { type: "message", message_ts: card.id, channel_id: card.chat, thread_ts: card.thread, is_ephemeral: false },
        message: { ...asMessage(card), blocks: card.blocks },
        actions: [{ type: "button", action_id: button.action_id, block_id: "b1", text: button.text, action_ts: nextTs() }],
        response_url: responseUrl({ user: from, chat: card.chat, message: messages.find(({ id }) => id === card.id) }),
      };
      traffic.push(["bolt.BlockButtonAction", payload]);
      return deliver(app, new URLSearchParams({ payload: JSON.stringify(payload) }));
    },
  });

  const http = (app) => ({ mode: "http", signingSecret: SECRET, webhookPath: app.path });
  return {
    ...clientOf(APPS.bot),
    human: clientOf(APPS.human),
    refused,
    traffic,
    /** The gateway's `channels.slack.accounts`, and what its environment needs. */
    accounts: { default: { ...http(APPS.bot), botToken: APPS.bot.token }, human: { ...http(APPS.human), postAs: "user", userToken: APPS.human.token } },
    env: { SLACK_API_URL: `${server.url}/api/` },
    sendEventsTo: (url) => void (gatewayUrl = url),

    async stop() {
      await server.close();
      if (server.errors.length) throw new AggregateError(server.errors, "the fake Slack threw");
    },
  };
}
