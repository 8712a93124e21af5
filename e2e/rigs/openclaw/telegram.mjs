// A fake Telegram Bot API for two bots. It keeps their messages and refuses what Telegram refuses most often.
import { isDeepStrictEqual } from "node:util";
import { HtmlError, visibleText } from "./telegram-html.mjs";
import { sendJson, serve, sleep, until } from "./util.mjs";

export const USER = 1001;
export const GROUP = -1002000000001;
export const FORUM = -1002000000002;

class Refusal extends Error {
  constructor(status, description, parameters) {
    super(description);
    Object.assign(this, { status, parameters });
  }
}

const refuse = (res, { status, message, parameters }) =>
  sendJson(res, status, { ok: false, error_code: status, description: message, parameters });
const now = () => Math.floor(Date.now() / 1000);
const person = (id) => ({ id, is_bot: false, first_name: `User${id}` });
const chatOf = (id) =>
  id > 0 ? { id, type: "private", first_name: `User${id}` } : { id, type: "supergroup", title: "Team", is_forum: id === FORUM };
const topicOf = (thread) => (thread ? { message_thread_id: Number(thread), is_topic_message: true } : {});

async function paramsOf(req, url, raw) {
  const type = req.headers["content-type"] ?? "";
  if (!raw.length) return Object.fromEntries(url.searchParams);
  if (type.includes("json")) return JSON.parse(raw);
  return Object.fromEntries(await new Response(raw, { headers: { "content-type": type } }).formData());
}

function markupOf({ reply_markup: markup }) {
  const parsed = typeof markup === "string" ? JSON.parse(markup) : markup;
  const tooLong = (button) => Buffer.byteLength(button.callback_data ?? "") > 64;
  if (parsed?.inline_keyboard?.flat().some(tooLong)) throw new Refusal(400, "Bad Request: BUTTON_DATA_INVALID");
  return parsed?.inline_keyboard?.length ? parsed : undefined;
}

function shownText({ text = "", parse_mode }) {
  try {
    return parse_mode === "HTML" ? visibleText(text) : text;
  } catch (error) {
    throw error instanceof HtmlError ? new Refusal(400, `Bad Request: can't parse entities: ${error.message}`) : error;
  }
}

/** The text as it was sent, and as a reader sees it. */
function contentOf(params) {
  const visible = shownText(params);
  if (!visible.trim()) throw new Refusal(400, "Bad Request: message text is empty");
  if (visible.length > 4096) throw new Refusal(400, "Bad Request: message is too long");
  return { text: params.text, visible };
}

/** One bot: `answer` serves its API calls, and `controls` is what a test uses. */
function createBot(id, username) {
  const identity = { id, is_bot: true, first_name: "Rig", username };
  const calls = []; // every call but getUpdates: { at, method, params, status }
  const messages = []; // the bot's messages: { id, chat, thread, text, visible, markup, history: [{ at, text }], deleted }
  let updates = [];
  let limits = [];
  let lastUpdateId = 0;
  let lastMessageId = 0;
  let polls = 0;

  const push = (update) => updates.push({ update_id: ++lastUpdateId, ...update });
  const wire = (m) => ({
    message_id: m.id, date: now(), from: identity, chat: chatOf(m.chat), text: m.visible, reply_markup: m.markup, ...topicOf(m.thread),
  });
  function find(params, verb) {
    const found = messages.find((m) => m.id === Number(params.message_id) && m.chat === Number(params.chat_id));
    if (!found || found.deleted) throw new Refusal(400, `Bad Request: message to ${verb} not found`);
    return found;
  }
  function edit(params, content) {
    const message = find(params, "edit");
    const next = { text: message.text, ...content, markup: markupOf(params) };
    if (next.text === message.text && isDeepStrictEqual(next.markup, message.markup))
      throw new Refusal(400, "Bad Request: message is not modified");
    message.history.push({ at: Date.now(), text: next.text });
    return wire(Object.assign(message, next));
  }

  const methods = {
    getMe: () => ({ ...identity, can_join_groups: true, can_read_all_group_messages: true }),
    getWebhookInfo: () => ({ url: "", has_custom_certificate: false, pending_update_count: 0 }),
    getMyCommands: () => [],
    getChat: (params) => chatOf(Number(params.chat_id)),
    getChatMember: (params) => ({ status: "member", user: person(Number(params.user_id)) }),
    async getUpdates({ offset = 0, timeout = 0 }, res) {
      polls += 1;
      updates = updates.filter((update) => update.update_id >= Number(offset));
      const deadline = Date.now() + timeout * 1000;
      while (!updates.length && !res.destroyed && Date.now() < deadline) await sleep(20);
      return updates;
    },
    sendMessage(params) {
      const [content, markup] = [contentOf(params), markupOf(params)];
      const [chat, thread] = [Number(params.chat_id), Number(params.message_thread_id) || undefined];
      // A forum's General topic has the id 1 in updates, but is addressed by leaving the thread out.
      if (thread === 1 && chat === FORUM) throw new Refusal(400, "Bad Request: message thread not found");
      const history = [{ at: Date.now(), text: content.text }];
      messages.push({ id: ++lastMessageId, chat, thread, ...content, markup, history, deleted: false });
      return wire(messages.at(-1));
    },
    editMessageText: (params) => edit(params, contentOf(params)),
    editMessageReplyMarkup: (params) => edit(params),
    deleteMessage: (params) => (find(params, "delete").deleted = true),
  };

  async function answer(method, params, res) {
    const record = { at: Date.now(), method, params, status: 200 };
    if (method !== "getUpdates") calls.push(record);
    try {
      const limit = limits.find((l) => l.method === method && l.times > 0);
      if (limit) {
        limit.times -= 1;
        throw new Refusal(429, `Too Many Requests: retry after ${limit.retryAfter}`, { retry_after: limit.retryAfter });
      }
      // Methods without a model here (answerCallbackQuery, sendChatAction, setMyCommands, ...) succeed.
      const result = Object.hasOwn(methods, method) ? await methods[method](params, res) : true;
      sendJson(res, 200, { ok: true, result });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      record.status = error.status;
      refuse(res, error);
    }
  }

  function say(text, { from = USER, chat = from, thread } = {}) {
    const command = text.match(/^\/[\w@]+/)?.[0];
    const entities = command && [{ type: "bot_command", offset: 0, length: command.length }];
    const message = { message_id: ++lastMessageId, date: now(), from: person(from), chat: chatOf(chat), text, entities };
    push({ message: { ...message, ...topicOf(thread) } });
    return message.message_id;
  }

  const controls = {
    token: `${id}:rig-token`,
    calls,
    messages,
    get polls() {
      return polls;
    },
    dm: say,
    group: (text, options) => say(text, { chat: GROUP, ...options }),
    topic: (thread, text, options) => say(text, { chat: FORUM, thread, ...options }),
    /** Presses the button of `message` whose label includes `label`; returns the callback query id. */
    press(message, label, { from = USER } = {}) {
      const button = message.markup?.inline_keyboard.flat().find((b) => b.text.includes(label));
      if (!button) throw new Error(`message ${message.id} has no button "${label}"`);
      const queryId = `press${lastUpdateId + 1}`;
      const query = { id: queryId, from: person(from), chat_instance: "1", message: wire(message) };
      push({ callback_query: { ...query, data: button.callback_data } });
      return queryId;
    },
    /** Answers the next `times` calls of `method` with 429. `times: 0` lifts the limit. */
    rateLimit(method, { times = 1, retryAfter = 1 } = {}) {
      limits = [...limits.filter((l) => l.method !== method), { method, times, retryAfter }];
    },
    /** Waits for a message the bot shows whose current text matches a RegExp, or that passes a predicate. */
    waitFor(match, options) {
      const test = match instanceof RegExp ? (m) => match.test(m.text) : match;
      return until(() => messages.find((m) => !m.deleted && test(m)), { what: `Telegram message ${match}`, ...options });
    },
  };
  return { answer, controls };
}

/** Resolves to the first bot's controls, with the server's `url` and the other bot's controls as `second`. */
export async function startTelegram({ latencyMs = 0 } = {}) {
  const bots = [createBot(7000001, "rig_bot"), createBot(7000002, "second_rig_bot")];
  const server = await serve(async (req, res, raw) => {
    if (latencyMs) await sleep(latencyMs);
    const url = new URL(req.url, "http://127.0.0.1");
    const [, path, method] = decodeURIComponent(url.pathname).split("/");
    const bot = bots.find(({ controls }) => path === `bot${controls.token}`);
    if (bot) await bot.answer(method, await paramsOf(req, url, raw), res);
    else refuse(res, new Refusal(401, "Unauthorized"));
  });
  return Object.assign(bots[0].controls, server, { second: bots[1].controls });
}
