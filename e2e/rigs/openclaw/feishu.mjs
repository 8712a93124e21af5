// A fake Feishu for one app, over HTTPS as the channel plugin demands. Events reach the gateway by its webhook.
import { execFileSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { assertTyped } from "./channel-plugins.mjs";
import { sendJson, serve, until } from "./util.mjs";

export const PERSON = "ou_person";
export const DIRECT_CHAT = "oc_direct";
export const GROUP_CHAT = "oc_group";

const APP = { appId: "cli_rig", appSecret: "rig-secret", verificationToken: "rig-verify", encryptKey: "rig-encrypt" };
const TOKEN = "t-rig";
const BOT = { open_id: "ou_bot", app_name: "Rig" };

const SDK = `import type { Client, EventHandles, RawCardActionEvent } from "@larksuiteoapi/node-sdk";
type Message = Client["im"]["v1"]["message"]; type App = Client["application"]["v6"]["application"];
type Asked<Call extends (...args: any) => any> = Parameters<Call>[0]; type Answered<Call extends (...args: any) => any> = Awaited<ReturnType<Call>>;`;
/** The SDK's method for each call, and the name of the id in its path. */
const METHODS = [
  [/^POST im\/v1\/messages$/, 'Message["create"]'],
  [/^POST im\/v1\/messages\/(\w+)\/reply$/, 'Message["reply"]', "message_id"],
  [/^PATCH im\/v1\/messages\/(\w+)$/, 'Message["patch"]', "message_id"],
  [/^DELETE im\/v1\/messages\/(\w+)$/, 'Message["delete"]', "message_id"],
  [/^GET application\/v6\/applications\/(\w+)$/, 'App["get"]', "app_id"],
];
const EVENTS = { "im.message.receive_v1": 'Asked<NonNullable<EventHandles["im.message.receive_v1"]>>', "card.action.trigger": "RawCardActionEvent" };

class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** Every object in a card that has a `tag`. */
const elementsOf = (value) =>
  typeof value === "object" && value ? [...(value.tag ? [value] : []), ...Object.values(value).flatMap(elementsOf)] : [];

function checked(type, body) {
  if (Buffer.byteLength(JSON.stringify(body)) > 30_000) throw new Refusal(230025, "The message is too long");
  if (type === "interactive" && elementsOf(JSON.parse(body.content)).length > 200)
    throw new Refusal(230099, "Failed to create card content, ErrCode: 11310");
  return body.content;
}

function selfSigned(folder) {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(folder, name));
  const options = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=rig -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...options.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
  return { path: cert, key: readFileSync(key), cert: readFileSync(cert) };
}

export async function startFeishu() {
  const folder = mkdtempSync(join(tmpdir(), "feishu-rig-"));
  const tls = selfSigned(folder);
  const messages = []; // the bot's: { id, chat, thread, type, text, history, deleted }
  const said = []; // people's: { id, chat, thread, type, text }
  const refused = [];
  const callbacks = ["card.action.trigger"]; // what the app subscribes to
  const traffic = []; // [the SDK's type, a value]: what planrail asked, and what this fake has answered or sent
  const nextId = () => `om_${messages.length + said.length + 1}`;

  function find(id) {
    const found = [...messages, ...said].find((message) => message.id === id && !message.deleted);
    if (!found) throw new Refusal(230011, "The message was withdrawn");
    return found;
  }
  function post(body, chat, thread) {
    const text = checked(body.msg_type, body);
    let message = messages.find(({ uuid }) => uuid && uuid === body.uuid);
    if (!message) messages.push((message = { id: nextId(), uuid: body.uuid, chat, thread, type: body.msg_type, text, history: [text] }));
    return { message_id: message.id, chat_id: chat };
  }

  /** Calls with no model here, such as reactions and names, succeed with no data. */
  function answer(method, path, body) {
    const [, id, more] = path.match(/^im\/v1\/messages\/([^/]+)(.*)$/) ?? [];
    if (path === "bot/v3/info") return { bot: BOT };
    if (path === "bot/v1/openclaw_bot/ping") return { data: { pingBotInfo: { botID: BOT.open_id, botName: BOT.app_name } } };
    if (path.startsWith("application/v6/")) return { data: { app: { app_id: APP.appId, callback_info: { callback_type: "webhook", subscribed_callbacks: [...callbacks] } } } };
    if (path.startsWith("im/v1/chats/")) return { data: { name: "Team", chat_mode: path.endsWith(DIRECT_CHAT) ? "p2p" : "group" } };
    if (method === "POST" && path === "im/v1/messages")
      return { data: post(body, body.receive_id === PERSON ? DIRECT_CHAT : body.receive_id) };
    if (more === "/reply") return { data: post(body, find(id).chat, find(id).thread ?? (body.reply_in_thread ? id : undefined)) };
    if (more === "" && method === "DELETE") find(id).deleted = true;
    if (more === "" && method === "PATCH") {
      const message = find(id);
      if (message.type !== "interactive") throw new Refusal(230001, "The message is not a card");
      message.history.push((message.text = checked(message.type, body)));
    }
    return { data: {} };
  }

  function note(req, path, body, answered) {
    const [pattern, method, idName] = METHODS.find(([call]) => call.test(`${req.method} ${path}`)) ?? [];
    if (!method || !req.headers["user-agent"].includes("planrail")) return answered;
    const [, id] = `${req.method} ${path}`.match(pattern);
    const parts = { data: body, params: Object.fromEntries(new URL(req.url, server.url).searchParams), path: id ? { [idName]: id } : {} };
    traffic.push([`Asked<${method}>`, Object.fromEntries(Object.entries(parts).filter(([, part]) => Object.keys(part).length))], [`Answered<${method}>`, answered]);
    return answered;
  }

  const server = await serve((req, res, raw) => {
    const path = new URL(req.url, "https://127.0.0.1").pathname.replace("/open-apis/", "");
    const body = raw.length ? JSON.parse(raw) : {};
    try {
      if (path.startsWith("auth/")) {
        if (body.app_secret !== APP.appSecret) throw new Refusal(10014, "app secret invalid");
        return sendJson(res, 200, { code: 0, tenant_access_token: TOKEN, expire: 7200 });
      }
      if (req.headers.authorization !== `Bearer ${TOKEN}`) throw new Refusal(99991663, "Invalid access token");
      sendJson(res, 200, note(req, path, body, { code: 0, msg: "ok", ...answer(req.method, path, body) }));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      refused.push(`${req.method} ${path}: ${error.message}`);
      sendJson(res, 400, { code: error.code, msg: error.message });
    }
  }, { key: tls.key, cert: tls.cert });

  const webhook = await serve(() => {});
  await webhook.close();

  /** Waits for the gateway to listen, and delivers a signed event. */
  async function deliver(event_type, event) {
    traffic.push([EVENTS[event_type], event]);
    const header = { event_id: randomUUID(), event_type, token: APP.verificationToken, app_id: APP.appId };
    const body = JSON.stringify({ schema: "2.0", header, event });
    const [timestamp, nonce] = [String(Math.floor(Date.now() / 1000)), randomUUID()];
    const headers = {
      "content-type": "application/json",
      "x-lark-request-timestamp": timestamp,
      "x-lark-request-nonce": nonce,
      "x-lark-signature": createHash("sha256").update(timestamp + nonce + APP.encryptKey + body).digest("hex"),
    };
    const send = () => fetch(`${webhook.url}/feishu/events`, { method: "POST", headers, body }).catch(() => undefined);
    const response = await until(send, { everyMs: 500, what: "Feishu webhook" });
    if (!response.ok) throw new Error(`the webhook answered ${response.status} ${await response.text()}`);
  }

  return {
    messages,
    refused,
    callbacks,
    /** The gateway's `channels.feishu`, and what its environment needs. */
    channel: { ...APP, enabled: true, domain: server.url, connectionMode: "webhook", webhookPort: webhook.port },
    env: { NODE_EXTRA_CA_CERTS: tls.path },

    /** `thread` is the id of the message that a thread hangs from. Resolves to the new message's id. */
    async say(text, { chat = DIRECT_CHAT, thread, from = PERSON } = {}) {
      const id = nextId();
      said.push({ id, chat, thread, type: "text", text });
      const message = {
        message_id: id, chat_id: chat, chat_type: chat === DIRECT_CHAT ? "p2p" : "group",
        message_type: "text", content: JSON.stringify({ text }), create_time: String(Date.now()),
        ...(thread && { root_id: thread, parent_id: thread, thread_id: `omt_${thread}` }),
      };
      await deliver("im.message.receive_v1", { sender: { sender_id: { open_id: from }, sender_type: "user" }, message });
      return id;
    },

    press(card, label, { from = PERSON } = {}) {
      const button = elementsOf(JSON.parse(card.text)).find(({ tag, text }) => tag === "button" && text.content === label);
      if (!button) throw new Error(`message ${card.id} has no button "${label}"`);
      return deliver("card.action.trigger", {
        operator: { open_id: from },
        token: randomUUID(),
        action: { tag: "button", value: button.behaviors[0].value },
        context: { open_message_id: card.id, open_chat_id: card.chat },
      });
    },

    /** Waits for a message of the bot whose present content, as JSON, matches. */
    waitFor: (pattern) => until(() => messages.find((m) => !m.deleted && pattern.test(m.text)), { what: `Feishu message ${pattern}` }),

    /** Holds every kind of call and event, as they went, to the SDK in the gateway's Feishu plugin. */
    assertTyped(gateway) {
      const unseen = [...METHODS.map(([, method]) => `Asked<${method}>`), ...Object.values(EVENTS)].filter((type) => !traffic.some(([seen]) => seen === type));
      if (unseen.length) throw new Error(`there was no ${unseen.join(", ")}`);
      return assertTyped(gateway, "feishu", { header: SDK, values: traffic, wrong: [['Asked<Message["patch"]>', { data: { content: "{}" } }]] });
    },

    async stop() {
      await server.close();
      rmSync(folder, { recursive: true });
      if (server.errors.length) throw new AggregateError(server.errors, "the fake Feishu threw");
    },
  };
}
