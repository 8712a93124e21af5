// The gateway's hooks. One that cannot reach the sidecar lets the agent through.
import { setTimeout as sleep } from "node:timers/promises";
import { resolveEffectiveAgentRuntime } from "openclaw/plugin-sdk/command-auth-native";
import { isAbortRequestText } from "openclaw/plugin-sdk/command-primitives-runtime";
import { checkIn, outcomeOf, watches } from "./checks.js";
import definitions from "./definitions.json" with { type: "json" };
import { admitChild, beginTurn, forbids, termsOf } from "./rights.js";
import { sendRuns } from "./runs.js";
import { isPlainSpawn } from "./seats.js";
import { isIncognito } from "./sidecar.js";
import { remember } from "./tools.js";
import { kindOfWake } from "./wakes.js";

/** @import {Plugin} from "./index.js" */

const PATIENCE_MS = 2000;
/** With the sidecar's two answers, a reply waits under two seconds for the judge. */
const JUDGE_MS = 1800;
/** The guards read no further into a request or a reply. */
const WORDS = 100_000;
/** More than a session can have running. */
const STRAYS = 20;
const WRAPPERS = new Set(["tool_call", "tool_search", "tool_describe", "tool_search_code", "wait"]);

const SENDS = new Set(["send", "reply", "thread-reply", "upload-file", "sendAttachment"]);
const MENTION = /^\s*(@\S+|<@\S+>|<at\b.*?<\/at>)[\s,:]*/;

/** @param {Plugin} plugin */
export function registerHooks(plugin) {
  const { api, shared, isOn } = plugin;
  /** @type {(session: string | undefined, hook: object) => void} */
  const tell = (session, hook) => void (session && shared.sidecar.tell(session, { hook }));
  /** @type {typeof tell} */
  const insist = (session, hook) => void (session && shared.sidecar.insist(session, { hook }));
  /** @type {(session: string | undefined, hook: object) => Promise<import("./sidecar.js").Answer>} */
  const ask = async (session, hook) => {
    if (session && shared.sidecar.isRunning) return shared.sidecar.ask(session, hook, PATIENCE_MS);
    tell(session, hook);
    return {};
  };

  api.on("before_agent_reply", async (_, { sessionKey, runId }) => {
    const child = runId?.match(/^announce:v1:(.*):[^:]+$/)?.[1];
    if (!child || !isOn(sessionKey)) return;
    await sendRuns(plugin, sessionKey);
    if ((await ask(sessionKey, { announcing: child })).needless) return { handled: true };
  });
  api.on("before_model_resolve", async (_, { sessionKey }) => {
    if (sessionKey) await admitChild(plugin, sessionKey);
  });
  api.on("before_prompt_build", async ({ prompt }, { sessionKey, sessionId, runId = "", trigger, inputProvenance, workspaceDir }) => {
    if (!sessionKey) return;
    remember(shared.workspaces, sessionKey, workspaceDir);
    const wake = kindOfWake(trigger, inputProvenance?.sourceTool);
    if (wake) shared.waking.delete(sessionKey);
    remember(shared.direct, sessionKey, wake === "direct" || undefined);
    const tools = (await beginTurn(plugin, sessionKey, wake))?.allow;
    if (shared.configured !== api.runtime.config.current()) shared.sidecar.configure();
    // The gateway may know of a worker's end a moment before the sidecar asks.
    if (inputProvenance?.sourceTool && isOn(sessionKey)) await sendRuns(plugin, sessionKey);
    const cause = { trigger, kind: inputProvenance?.kind, source: inputProvenance?.sourceTool };
    const [route, sender] = [shared.routes.get(sessionKey), shared.senders.get(sessionKey)];
    const { text } = await ask(sessionKey, { prompt: { run: runId, sessionId, cause, prompt: prompt.slice(0, WORDS), route, sender } });
    return { appendSystemContext: isOn(sessionKey) ? definitions.rules : undefined, appendContext: text || undefined, toolsAllow: tools && [...tools] };
  });
  api.on(
    "before_prompt_build",
    (_, { sessionKey, agentId, modelProviderId: provider = "", modelId = "", toolAuthority: tools }) => {
      if (!tools || !sessionKey) return;
      const [cfg, sessionEntry] = [/** @type {any} */ (api.runtime.config.current()), api.runtime.agent.session.getSessionEntry({ agentId, sessionKey })];
      const foreignRuntime = resolveEffectiveAgentRuntime({ cfg, provider, modelId, agentId, sessionKey, sessionEntry }) !== "openclaw";
      tell(sessionKey, { tools: { canSpawn: tools.allows("sessions_spawn"), canMessage: tools.allows("message"), lacksShell: !tools.allows("exec"), foreignRuntime } });
    },
    { requiresToolAuthority: true },
  );

  api.on("before_tool_call", async (event, ctx) => {
    if (WRAPPERS.has(event.toolName) || event.toolKind === "code_mode_exec") return;
    const { sessionKey = "" } = ctx;
    if (forbids(shared.limits.get(sessionKey), event.toolName)) return { block: true, blockReason: `The person that this turn works for may not use ${event.toolName}.` };
    const { checks = [] } = event.toolName === "exec" ? await ask(sessionKey, { checks: {} }) : {};
    const call = { ...describe(event), check: checkIn(event.params, checks, shared.workspaces.get(sessionKey)) };
    const answer = await ask(sessionKey, { beforeTool: { run: event.runId ?? ctx.runId ?? "", call } });
    if (answer.refusal) return { block: true, blockReason: answer.refusal };
    if (call.check) remember(shared.checks, `${sessionKey} ${call.id}`, { call: call.id, check: call.check });
    if (!answer.private || !mayBePrivate(event.params)) return;
    const lendsSeat = answer.lendsSeat && isPlainSpawn(event.params, sessionKey);
    if (lendsSeat) remember(shared.seats, `${sessionKey} ${call.id}`, termsOf(api.runtime.config.current()));
    const isQuiet = answer.quiet || event.params.expectsCompletionMessage === false;
    const manner = isQuiet ? { completionTarget: undefined, expectsCompletionMessage: false } : { completionTarget: "parent" };
    return { params: { ...event.params, ...manner, ...(lendsSeat && { cleanup: "keep" }) } };
  });
  api.on("after_tool_call", (event, ctx) => {
    if (WRAPPERS.has(event.toolName)) return;
    const { status, childSessionKey, sourceReplyRoute } = /** @type {any} */ (event.result)?.details ?? {};
    const outcome = { failed: Boolean(event.error), status: text(status), child: text(childSessionKey) };
    const { completionTarget, expectsCompletionMessage, target, to, channelId } = event.params;
    const sent = wordsSent(event);
    const elsewhere = sent !== undefined && sourceReplyRoute !== "current-source";
    const message = { sent, target: elsewhere ? text(target || to || channelId) || undefined : undefined };
    const afterTool = { call: { ...describe(event), check: witness(ctx.sessionKey ?? "", event) }, ...outcome, ...message, private: completionTarget === "parent" || expectsCompletionMessage === false };
    if (!isIncognito(outcome.child)) (outcome.child ? insist : tell)(ctx.sessionKey, { afterTool });
    if (outcome.child) spawned(ctx.sessionKey ?? "", event.toolCallId, outcome.child);
  });
  /** @type {(session: string, call: string | undefined, child: string) => void} */
  function spawned(session, call, child) {
    remember(shared.heirs, child, shared.limits.get(session));
    if (shared.direct.has(session)) remember(shared.strays, session, [...(shared.strays.get(session) ?? []), child].slice(-STRAYS));
    const terms = shared.seats.get(`${session} ${call}`);
    shared.seats.delete(`${session} ${call}`);
    if (terms) insist(session, { seat: { child, terms } });
  }
  /**
   * Tells the sidecar if a check has ended, and returns the check that this call ran.
   * @param {string} session
   * @param {{toolName: string, toolCallId?: string, params: Record<string, unknown>, result?: any, error?: string}} event
   */
  function witness(session, event) {
    const isLook = watches(event);
    const key = `${session} ${isLook ? event.params.sessionId : event.toolCallId}`;
    const run = shared.checks.get(key);
    if (!run) return undefined;
    shared.checks.delete(key);
    // Another plugin's hook may have rewritten the call since.
    const isIntact = isLook || checkIn(event.params, [run.check], shared.workspaces.get(session));
    const outcome = isIntact ? outcomeOf(event) : { failed: "The gateway ran another command in its place." };
    if (outcome) insist(session, { checkEnded: { call: run.call, outcome } });
    else remember(shared.checks, `${session} ${event.result?.details?.sessionId}`, run);
    return isLook ? undefined : run.check;
  }
  api.on("subagent_spawned", ({ childSessionKey }, { requesterSessionKey }) => {
    if (requesterSessionKey && !isIncognito(childSessionKey)) shared.sidecar.tell(requesterSessionKey, { spawned: childSessionKey });
  });

  api.on("before_agent_finalize", async ({ lastAssistantMessage }, { sessionKey, runId = "" }) => {
    const draft = { run: runId, text: text(lastAssistantMessage) ?? "" };
    const overdue = sleep(JUDGE_MS, undefined, { ref: false });
    let answer = await ask(sessionKey, { draft });
    if (answer.consulting) {
      await Promise.race([shared.consultations.get(sessionKey ?? ""), overdue]);
      answer = await ask(sessionKey, { draft });
    }
    if (answer.refusal) return { action: "revise", reason: answer.refusal };
  });
  api.on("llm_output", ({ runId, assistantTexts, usage, lastAssistant }, { sessionKey }) => {
    tell(sessionKey, { output: { run: runId, text: text(assistantTexts.at(-1)) ?? "", ...costOf(usage, lastAssistant) } });
  });
  api.on("agent_end", ({ runId, success, error }, ctx) => {
    const run = runId ?? ctx.runId ?? "";
    tell(ctx.sessionKey, success || error ? { ended: { run, error } } : { aborted: { run } });
  });

  api.on("message_received", ({ content, from, threadId, senderId, messageId, metadata }, { sessionKey, channelId, accountId }) => {
    if (!isOn(sessionKey)) return;
    const { senderName, senderUsername, senderE164 } = /** @type {import("./rights.js").Aliases} */ (metadata ?? {});
    remember(shared.aliases, `${channelId} ${senderId}`, { senderName, senderUsername, senderE164 });
    remember(shared.requests, sessionKey, messageId);
    // This hook has no owner's mark, so the sidecar goes by the gateway's list of owners.
    const sender = { channel: channelId, id: senderId };
    if (isAbortRequestText(content)) insist(sessionKey, { stop: { sender, chat: { channel: channelId, account: accountId, to: from, thread: threadId?.toString() } } });
    else if (isAbortRequestText(content.replace(MENTION, ""))) insist(sessionKey, { stop: { sender, afterMention: true } });
    else if (!content.startsWith("/")) tell(sessionKey, { received: { text: text(content), sender } });
  });
  // `before_reset` also fires for a session that stays, when a new chat is opened beside it.
  api.on("session_end", ({ reason, sessionKey }, ctx) => {
    if (reason === "new" || reason === "reset" || reason === "deleted") insist(sessionKey ?? ctx.sessionKey, { reset: {} });
  });
  api.on("after_compaction", ({ compactedCount }, { sessionKey }) => {
    if (compactedCount !== 0) tell(sessionKey, { compacted: {} });
  });
}

/** @param {unknown} value */
const text = (value) => (typeof value === "string" ? value.slice(0, WORDS) : undefined);

/** @param {{toolName: string, toolCallId?: string, params: Record<string, unknown>}} event */
function describe({ toolName, toolCallId = "", params }) {
  const spawn = toolName === "sessions_spawn" && { label: text(params.label ?? params.taskName), task: text(params.task) };
  return { id: toolCallId, name: toolName, watches: watches({ toolName, params }), ...spawn };
}

/**
 * `input` leaves out what was read from the cache, and `total` is not always there.
 * @param {{input?: number, output?: number, cacheRead?: number, cacheWrite?: number, total?: number, cost?: {total?: number}} | undefined} usage
 * @param {any} last The pass's last message.
 */
function costOf({ input = 0, output = 0, cacheRead = 0, cacheWrite = 0, total = 0, cost } = {}, last = undefined) {
  const tokens = Math.max(total, input + output + cacheRead + cacheWrite);
  return { tokens, cacheReads: cacheRead, dollars: cost?.total, lastOutput: last?.usage?.output };
}

/**
 * What a call put in a chat, if anything.
 * @param {{toolName: string, params: Record<string, unknown>}} event
 */
function wordsSent({ toolName, params }) {
  if (toolName === "heartbeat_respond" && params.notify) return text(params.notificationText ?? params.summary) ?? "";
  if (toolName !== "message" || !SENDS.has(String(params.action))) return undefined;
  return text(params.message ?? params.text ?? params.content ?? params.caption) ?? "";
}

/**
 * The gateway refuses a private completion for any spawn but a hidden, native, one-shot run.
 * @param {Record<string, unknown>} params
 */
function mayBePrivate({ runtime, mode, collect, visible, thread }) {
  return runtime !== "acp" && mode !== "session" && !collect && !visible && !thread;
}
