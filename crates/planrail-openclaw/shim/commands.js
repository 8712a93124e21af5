// `/plan`, and presses of the card's buttons. Anyone's arrive here: the sidecar decides who may steer.

/** @import {Plugin} from "./index.js" */

const PATIENCE_MS = 15_000;

/** @param {Plugin} plugin */
export function registerCommands({ api, shared }) {
  /** @type {(session: string, sender: object, words: string) => Promise<import("./sidecar.js").Answer>} */
  const send = (session, sender, words) => shared.sidecar.ask(session, { command: { sender, arguments: words } }, PATIENCE_MS);

  api.registerCommand({
    name: "plan",
    description: "Show, list or steer plans: pause, resume, cancel, approve, retry, redo, again",
    acceptsArgs: true,
    requireAuth: false,
    async handler({ sessionKey = "", channel, senderId, gatewayClientScopes, args = "" }) {
      const owner = gatewayClientScopes?.includes("operator.admin");
      const { text, refusal, error } = await send(sessionKey, { channel, id: asWritten(shared, channel, senderId), owner }, args);
      const answer = error ?? refusal ?? text;
      return answer ? { text: answer } : { suppressReply: true };
    },
  });

  // A press on Feishu arrives as the command `/plan press …`. That, and one typed on Slack or Discord, would wait for the
  // agent's turn to end. This hook does not wait. A group has no private answer to a press.
  api.on("before_dispatch", async ({ content, channel, senderId, isGroup }, { sessionKey = "" }) => {
    const [command, words = ""] = content.trim().match(/^\/plan(?:\s+([^]*))?$/) ?? [];
    const isPress = /^press \S+$/.test(words);
    if (!command || !(isPress || mayAnswerEarly(api.runtime.config.current(), channel, isGroup))) return;
    const { text, refusal, error } = await send(sessionKey, { channel, id: senderId }, words);
    return { handled: true, text: error ?? (isPress ? (isGroup ? undefined : refusal) : (refusal ?? text)) };
  });

  // Telegram's gateway answers the press itself, with no text, so the card is the only answer there.
  api.registerInteractiveHandler({
    channel: "telegram",
    namespace: "planning",
    async handler(/** @type {any} */ { senderId, callback }) {
      await send("", { channel: "telegram", id: senderId }, `press ${callback.payload}`);
      return { handled: true };
    },
  });

  api.registerInteractiveHandler({
    channel: "slack",
    namespace: "planning",
    async handler(/** @type {any} */ { senderId, interaction }) {
      const press = interaction.payload.split(":").slice(-2).join(":");
      const { refusal, error } = await send("", { channel: "slack", id: senderId }, `press ${press}`);
      const answer = error ?? refusal;
      if (answer) await whisper(interaction, answer).catch((cause) => api.logger.warn(`planrail: a press on Slack got no answer: ${cause}`));
      return { handled: true };
    },
  });
}

/**
 * A command's sender comes in the spelling of the gateway's lists, which on Slack is lower case. Their message had the real id.
 * @param {Plugin["shared"]} shared
 * @param {string} channel
 * @param {string | undefined} id
 */
function asWritten({ aliases }, channel, id) {
  const wanted = `${channel} ${id}`;
  if (!id || aliases.has(wanted)) return id;
  return [...aliases.keys()].findLast((key) => key.toLowerCase() === wanted)?.slice(channel.length + 1) ?? id;
}

/**
 * Not where typed commands are turned off, or where the gateway would drop a hook's answer.
 * @param {ReturnType<Plugin["api"]["runtime"]["config"]["current"]>} config
 * @param {string | undefined} channel
 * @param {boolean | undefined} isGroup
 */
function mayAnswerEarly({ commands, messages }, channel, isGroup) {
  const replies = (isGroup ? messages?.groupChat?.visibleReplies : undefined) ?? messages?.visibleReplies;
  return (channel === "slack" || channel === "discord") && commands?.text !== false && replies !== "message_tool";
}

/**
 * Answers the presser alone. The gateway's own `respond` cannot say `replace_original`, so its words would take the card's place.
 * @param {{responseUrl: string, threadTs?: string}} interaction
 * @param {string} words
 */
async function whisper({ responseUrl, threadTs }, words) {
  const text = words.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const body = JSON.stringify({ text, mrkdwn: false, response_type: "ephemeral", replace_original: false, thread_ts: threadTs });
  const response = await fetch(responseUrl, { method: "POST", headers: { "content-type": "application/json" }, body, redirect: "error", signal: AbortSignal.timeout(PATIENCE_MS) });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
}
