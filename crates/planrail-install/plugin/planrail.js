// planrail's plugin for OpenCode. `planrail install opencode` rewrites this file, and `uninstall` removes it.
// It tells `planrail hook` of OpenCode's events in the words of Claude Code's hooks, and carries out the answers.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";

/** @type {{ binary: string, hook: string[], server: string[], tools: string[], env: Record<string, string> }} */
const INSTALLED = { binary: "planrail", hook: [], server: [], tools: [], env: {} };

const TIMEOUT_MS = 10_000;
/** After a time-out planrail is left alone for this long, or every event would cost the agent another wait. */
const REST_MS = 60_000;

/**
 * @typedef {Record<string, any>} Json
 * @typedef {{ permissionDecision?: string, permissionDecisionReason?: string, updatedInput?: Json, additionalContext?: string }} Specific
 * @typedef {{ decision?: string, reason?: string, hookSpecificOutput?: Specific }} Answer
 * @typedef {object} Session
 * @property {string} id
 * @property {string} root The session that the person talks to.
 * @property {boolean} isNew Whether this process saw it being made.
 * @property {boolean} [isAnnounced]
 * @property {boolean} [isWorking] From a prompt until its one Stop, Interrupt or StopFailure.
 * @property {string} [spawnCall] For a subagent, the call that started it.
 * @property {Json} [turn] The agent, model and variant of the last prompt, which a push must keep.
 * @property {string} [reply]
 * @property {{ id?: string, finish?: string, error?: Json, hasCalls?: boolean }} last The model's latest message.
 * @property {Map<string, number>} tokens By message.
 * @property {string[]} context What the model is yet to be told.
 * @property {Map<string, string>} told Context that was added to a stored message, by the message's id.
 */

let restsUntil = 0;

/**
 * Never rejects: a binary that is missing, broken or slow has answered nothing.
 * @param {Json} payload
 * @returns {Promise<Answer>}
 */
function runHook(payload) {
  if (performance.now() < restsUntil) return Promise.resolve({});
  return new Promise((resolve) => {
    const input = JSON.stringify(payload);
    const env = { ...process.env, ...INSTALLED.env };
    const child = spawn(INSTALLED.binary, INSTALLED.hook, { env, stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    const timer = setTimeout(() => {
      restsUntil = performance.now() + REST_MS;
      child.kill("SIGKILL");
      resolve("");
    }, TIMEOUT_MS);
    let output = "";
    const end = (/** @type {unknown} */ status) => {
      clearTimeout(timer);
      resolve(status === 0 ? output : "");
    };
    child.on("error", end).on("close", end);
    child.stdout.setEncoding("utf8").on("data", (chunk) => (output += chunk));
    child.stdin.on("error", () => {}).end(input);
  })
    .then((output) => JSON.parse(output) ?? {})
    .catch(() => ({}));
}

/** @param {Json[]} parts */
const textOf = (parts) => parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");

/**
 * Text for the model alone. Parts are ordered by id, and this one sorts after any of OpenCode's.
 * @param {Json} message
 * @param {string} text
 */
const hiddenPart = ({ id, sessionID }, text) =>
  ({ id: `prt_z${randomBytes(12).toString("hex")}`, messageID: id, sessionID, type: "text", synthetic: true, text });

/** @param {{ client: any, directory: string }} opencode */
export const Planrail = async ({ client, directory }) => {
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  /** Calls that have begun and not ended, by id. @type {Map<string, Json>} */
  const calls = new Map();
  /** @type {Promise<unknown>} */
  let queue = Promise.resolve();

  /**
   * OpenCode does not wait for an event's handler, so all work takes its turn here. A fault ends only that work.
   * @template T
   * @param {() => Promise<T>} work
   */
  const inOrder = (work) => (queue = queue.then(work).catch(() => undefined));

  /**
   * @param {string} id
   * @param {Json} [created] OpenCode's record of a session that has just been made.
   * @returns {Promise<Session>}
   */
  async function sessionOf(id, created) {
    const known = sessions.get(id);
    if (known) return known;
    const { parentID } = created ?? (await client.session.get({ path: { id }, signal: AbortSignal.timeout(TIMEOUT_MS) })).data;
    const root = parentID ? (await sessionOf(parentID)).root : id;
    const session = { id, root, isNew: Boolean(created), last: {}, tokens: new Map(), context: [], told: new Map() };
    sessions.set(id, session);
    return session;
  }

  /**
   * @param {Session} session
   * @param {string} event
   * @param {Json} [fields]
   */
  async function tell(session, event, fields) {
    const who = session.id === session.root ? {} : { agent_id: session.id, agent_type: session.turn?.agent };
    const mode = sessions.get(session.root)?.turn?.agent === "plan" ? "plan" : "default";
    const answer = await runHook({ hook_event_name: event, session_id: session.root, cwd: directory, permission_mode: mode, ...who, ...fields });
    const context = answer.hookSpecificOutput?.additionalContext;
    if (context) session.context.push(context);
    return answer;
  }

  /** @param {Session} session */
  const takeContext = (session) => session.context.splice(0).join("\n\n");

  /**
   * @param {Session} session
   * @param {Json} message
   * @param {Json[]} parts
   */
  async function prompted(session, message, parts) {
    const wasWorking = session.isWorking;
    const { variant, ...model } = message.model ?? {};
    Object.assign(session, { isWorking: true, last: {}, turn: { agent: message.agent, model, variant } });
    if (session.id !== session.root) {
      if (!wasWorking) await tell(session, "SubagentStart", { tool_use_id: session.spawnCall });
    } else {
      if (!session.isAnnounced) await tell(session, "SessionStart", { source: session.isNew ? "startup" : "resume" });
      session.isAnnounced = true;
      const own = parts.filter((part) => !part.synthetic);
      await tell(session, "UserPromptSubmit", own.length ? { prompt: textOf(own) } : { prompt: textOf(parts), synthetic: true });
    }
    const context = takeContext(session);
    if (context) parts.push(hiddenPart(message, context));
  }

  /** @param {Session} session */
  async function wentIdle(session) {
    if (!session.isWorking) return;
    session.isWorking = false;
    const { error, finish, hasCalls } = session.last;
    if (error && error.name !== "MessageAbortedError") return void (await tell(session, "StopFailure", { error: error.data?.message ?? error.name }));
    // The model was not done. A refused permission and a dismissed question end a turn in this way, with no error.
    if (error || !finish || hasCalls) return void (await tell(session, "Interrupt"));
    const tokens = [...session.tokens.values()].reduce((sum, count) => sum + count, 0);
    const event = session.id === session.root ? "Stop" : "SubagentStop";
    const running = [...sessions.values()].filter(({ root, isWorking }) => root === session.id && isWorking);
    const background_tasks = running.map(({ id }) => ({ id, type: "subagent", status: "running" }));
    const { decision, reason } = await tell(session, event, { last_assistant_message: session.reply, tokens, background_tasks });
    // A subagent's result has gone to its parent by now, so only the main agent can be sent back.
    if (decision !== "block" || !reason || event !== "Stop") return;
    const body = { ...session.turn, parts: [{ type: "text", text: reason, synthetic: true }] };
    // Not awaited, since the prompt comes back through the queue.
    client.session.promptAsync({ path: { id: session.id }, body }).catch(() => {});
  }

  /**
   * @param {Session} session
   * @param {Json} part
   */
  async function toolChanged(session, { tool, callID, messageID, state }) {
    if (messageID === session.last.id) session.last.hasCalls = true;
    if (tool === "task" && state.status === "running" && state.metadata?.sessionId) {
      (await sessionOf(state.metadata.sessionId)).spawnCall = callID;
    }
    const call = calls.get(callID);
    if (state.status !== "error" || !call) return;
    calls.delete(callID);
    await tell(session, "PostToolUseFailure", { ...call, error: state.error, is_interrupt: state.metadata?.interrupted });
  }

  /** @type {Record<string, (session: Session, properties: Json) => unknown>} */
  const events = {
    "session.created": () => {},
    "session.idle": wentIdle,
    "session.error": (session, { error }) => (session.last.error = error ?? { name: "UnknownError" }),
    "session.compacted": (session) => {
      session.told.clear();
      return session.id === session.root && tell(session, "SessionStart", { source: "compact" });
    },
    "session.deleted": async (session) => {
      if (session.isAnnounced) await tell(session, "SessionEnd", { reason: "clear" });
      sessions.delete(session.id);
    },
    "message.updated": (session, { info }) => {
      if (info.role !== "assistant") return;
      if (!session.tokens.has(info.id)) Object.assign(session, { last: { id: info.id }, reply: "" });
      session.tokens.set(info.id, info.tokens?.total ?? 0);
      if (info.id === session.last.id) Object.assign(session.last, { finish: info.finish, error: session.last.error ?? info.error });
    },
    "message.part.updated": (session, { part }) => part.type === "tool" && toolChanged(session, part),
    "permission.asked": (session, { permission, patterns, tool }) =>
      tell(session, "PermissionRequest", calls.get(tool?.callID) ?? { tool_name: permission, tool_input: { patterns } }),
  };

  return {
    /** @param {Json} config */
    async config(config) {
      const command = [INSTALLED.binary, ...INSTALLED.server];
      const enabled = config.mcp?.planrail?.enabled ?? true;
      config.mcp = { ...config.mcp, planrail: { type: "local", command, environment: INSTALLED.env, enabled } };
      // The last rule that matches wins. One that the user wrote for planrail stands.
      const rules = typeof config.permission === "string" ? { "*": config.permission } : (config.permission ?? {});
      if (Object.keys(rules).some((name) => name.startsWith("planrail"))) return;
      config.permission = { ...rules, ...Object.fromEntries(INSTALLED.tools.map((tool) => [`planrail_${tool}`, "allow"])) };
    },

    /** @param {{ event: { type: string, properties: Json } }} input */
    async event({ event: { type, properties } }) {
      if (!Object.hasOwn(events, type) || !properties?.sessionID) return;
      const created = type === "session.created" ? properties.info : undefined;
      await inOrder(async () => events[type](await sessionOf(properties.sessionID, created), properties));
    },

    /** @type {(input: Json, output: Json) => Promise<unknown>} */
    "chat.message": ({ sessionID }, { message, parts }) => inOrder(async () => prompted(await sessionOf(sessionID), message, parts)),

    /** @type {(input: Json, output: Json) => Promise<void>} */
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      let /** @type {string | undefined} */ refusal;
      await inOrder(async () => {
        const session = await sessionOf(sessionID);
        const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
        const { permissionDecision, permissionDecisionReason, updatedInput } = (await tell(session, "PreToolUse", call)).hookSpecificOutput ?? {};
        if (permissionDecision === "deny") return void (refusal = permissionDecisionReason ?? "planrail refused this call.");
        calls.set(callID, call);
        if (!updatedInput) return;
        // OpenCode goes on with this very object.
        for (const key of Object.keys(args)) delete args[key];
        Object.assign(args, updatedInput);
      });
      if (refusal !== undefined) throw new Error(refusal);
    },

    /** @type {(input: Json, result: Json) => Promise<unknown>} */
    "tool.execute.after": ({ tool, sessionID, callID, args }, result) =>
      inOrder(async () => {
        const session = await sessionOf(sessionID);
        calls.delete(callID);
        // An MCP tool's result is still in that protocol's shape.
        const isMcp = Array.isArray(result.content);
        const response = { output: isMcp ? textOf(result.content) : result.output, metadata: result.metadata ?? {} };
        await tell(session, "PostToolUse", { tool_name: tool, tool_input: args, tool_use_id: callID, tool_response: response });
        const text = takeContext(session);
        if (text && isMcp) result.content.push({ type: "text", text });
        else if (text) result.output += `\n\n${text}`;
      }),

    /** @type {(input: Json, output: Json) => Promise<unknown>} */
    "experimental.text.complete": ({ sessionID }, { text }) => inOrder(async () => ((await sessionOf(sessionID)).reply = text)),

    /**
     * Context that has no prompt or result to go with, as after a compaction, joins the latest prompt on its way to the
     * model. OpenCode does not store that, so it is added to the same prompt each time.
     * @type {(input: Json, output: { messages: Json[] }) => Promise<unknown>}
     */
    "experimental.chat.messages.transform": (_, { messages }) =>
      inOrder(async () => {
        const latest = messages.findLast(({ info }) => info.role === "user")?.info;
        const session = sessions.get(latest?.sessionID);
        if (!session) return;
        const context = takeContext(session);
        if (context) session.told.set(latest.id, [session.told.get(latest.id), context].filter(Boolean).join("\n\n"));
        for (const { info, parts } of messages) {
          const text = session.told.get(info.id);
          if (text) parts.push(hiddenPart(info, text));
        }
      }),

    dispose: () =>
      inOrder(async () => {
        for (const session of sessions.values()) if (session.isAnnounced) await tell(session, "SessionEnd", { reason: "other" });
        sessions.clear();
      }),
  };
};
