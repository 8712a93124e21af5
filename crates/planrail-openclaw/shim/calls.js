// The gateway's hooks on tool calls. Of a call's arguments, the sidecar hears only a spawn's label and task, and a message's words.
import { checkIn, outcomeOf, showingExitCode, watches } from "./checks.js";
import { callOf, follow, isEcho } from "./doubles.js";
import { remember } from "./memory.js";
import { onlyReads } from "./reading.js";
import { forbids, termsOf } from "./rights.js";
import { runtimeOf } from "./runtimes.js";
import { isPlainSpawn } from "./seats.js";
import { isIncognito, lineTo, text } from "./sidecar.js";

/**
 * @import {Plugin} from "./index.js"
 * @import {Runtime} from "./runtimes.js"
 * @typedef {{toolName: string, toolCallId?: string, runId?: string, params: Record<string, unknown>, result?: any, error?: string}} ToolEvent
 * @typedef {import("./sidecar.js").Answer & {check?: string}} Verdict
 */

/** More than a session can have running. */
const STRAYS = 20;
const WRAPPERS = new Set(["tool_call", "tool_search", "tool_describe", "tool_search_code", "wait"]);
const SENDS = new Set(["send", "reply", "thread-reply", "upload-file", "sendAttachment"]);

/** @param {Plugin} plugin */
export function registerCallHooks(plugin) {
  const { api, shared } = plugin;
  api.on("before_tool_call", async (heard, { sessionKey = "", runId }) => {
    const runtime = runtimeOf(shared, sessionKey);
    const event = { ...heard, toolName: runtime.nameOf(heard.toolName), runId: heard.runId ?? runId };
    if (WRAPPERS.has(event.toolName) || heard.toolKind === "code_mode_exec") return;
    const call = callOf(shared, event.runId, event.toolCallId) ?? { isInGateway: true };
    call.asked ??= event;
    const { isInGateway } = call;
    const verdict = await (call.verdict ??= verdictOn(plugin, sessionKey, event));
    if (!runtime.isKnown) return;
    if (verdict.refusal) return { block: true, blockReason: verdict.refusal };
    const params = isInGateway ? rewritten(plugin, sessionKey, event, verdict) : undefined;
    return params && { params };
  });
  api.on("after_tool_call", (heard, { sessionKey = "", runId }) => {
    const runtime = runtimeOf(shared, sessionKey);
    const event = { ...heard, toolName: runtime.nameOf(heard.toolName), runId: heard.runId ?? runId };
    if (WRAPPERS.has(event.toolName) || (runtime.repeatsItself && isEcho(callOf(shared, event.runId, event.toolCallId), event))) return;
    callEnded(plugin, sessionKey, event);
  });
}

/**
 * Follows the gateway's stream of events, until the function that it returns is called.
 * @param {Plugin} plugin
 */
export const followCalls = (plugin) =>
  plugin.api.runtime.events.onAgentEvent((heard) => {
    const event = follow(plugin.shared, heard);
    if (event) callEnded(plugin, plugin.shared.passes.get(heard.runId)?.session ?? "", event);
  });

/**
 * @param {Plugin} plugin
 * @param {string} session
 * @param {ToolEvent} event
 * @returns {Promise<Verdict>}
 */
async function verdictOn({ shared }, session, event) {
  const [{ ask }, runtime] = [lineTo(shared.sidecar), runtimeOf(shared, session)];
  if (forbids(shared.limits.get(session), event.toolName)) return { refusal: `The person that this turn works for may not use ${event.toolName}.` };
  const { checks = [] } = event.toolName === "exec" && runtime.isKnown ? await ask(session, { checks: {} }) : {};
  const check = checkIn(event.params, checks, shared.workspaces.get(session));
  const answer = await ask(session, { beforeTool: { run: event.runId ?? "", call: describe(runtime, event, check) } });
  const call = event.toolCallId ?? "";
  if (check && !answer.refusal) remember(shared.checks, `${session} ${call}`, { call, check });
  return { ...answer, check };
}

/**
 * The call's arguments, if they are to be changed.
 * @param {Plugin} plugin
 * @param {string} session
 * @param {ToolEvent} event
 * @param {Verdict} verdict
 */
function rewritten({ api, shared }, session, { params, toolCallId }, verdict) {
  if (verdict.check && runtimeOf(shared, session).hidesExitCodes) return { ...params, command: showingExitCode(verdict.check, shared.workspaces.get(session)) };
  if (!verdict.private || !mayBePrivate(params)) return undefined;
  const lendsSeat = verdict.lendsSeat && isPlainSpawn(params, session);
  if (lendsSeat) remember(shared.seats, `${session} ${toolCallId}`, termsOf(api.runtime.config.current()));
  const isQuiet = verdict.quiet || params.expectsCompletionMessage === false;
  const manner = isQuiet ? { completionTarget: undefined, expectsCompletionMessage: false } : { completionTarget: "parent" };
  return { ...params, ...manner, ...(lendsSeat && { cleanup: "keep" }) };
}

/**
 * @param {Plugin} plugin
 * @param {string} session
 * @param {ToolEvent} event
 */
export function callEnded(plugin, session, event) {
  const { shared } = plugin;
  const { tell, insist } = lineTo(shared.sidecar);
  Object.assign(callOf(shared, event.runId, event.toolCallId) ?? {}, { hasEnded: true });
  const { status, childSessionKey, sourceReplyRoute } = event.result?.details ?? {};
  const outcome = { failed: Boolean(event.error), status: text(status), child: text(childSessionKey) };
  const { completionTarget, expectsCompletionMessage, target, to, channelId } = event.params;
  const sent = wordsSent(event);
  const elsewhere = sent !== undefined && sourceReplyRoute !== "current-source";
  const message = { sent, target: elsewhere ? text(target || to || channelId) || undefined : undefined };
  const call = describe(runtimeOf(shared, session), event, witness(plugin, session, event));
  const afterTool = { call, ...outcome, ...message, private: completionTarget === "parent" || expectsCompletionMessage === false };
  if (!isIncognito(outcome.child)) (outcome.child ? insist : tell)(session, { afterTool });
  if (outcome.child) spawned(plugin, session, event.toolCallId, outcome.child);
}

/** @type {(plugin: Plugin, session: string, call: string | undefined, child: string) => void} */
function spawned({ shared }, session, call, child) {
  remember(shared.heirs, child, shared.limits.get(session));
  if (shared.direct.has(session)) remember(shared.strays, session, [...(shared.strays.get(session) ?? []), child].slice(-STRAYS));
  const terms = shared.seats.get(`${session} ${call}`);
  shared.seats.delete(`${session} ${call}`);
  if (terms) lineTo(shared.sidecar).insist(session, { seat: { child, terms } });
}

/**
 * Tells the sidecar if a check has ended, and returns the check that this call ran.
 * @param {Plugin} plugin
 * @param {string} session
 * @param {ToolEvent} event
 */
function witness({ shared }, session, event) {
  const isLook = watches(event);
  const key = `${session} ${isLook ? event.params.sessionId : event.toolCallId}`;
  const run = shared.checks.get(key);
  if (!run) return undefined;
  shared.checks.delete(key);
  const [workspace, { hidesExitCodes }] = [shared.workspaces.get(session), runtimeOf(shared, session)];
  // Another plugin's hook may have rewritten the call since.
  const isIntact = isLook || checkIn(event.params, [hidesExitCodes ? showingExitCode(run.check, workspace) : run.check], workspace);
  const outcome = isIntact ? outcomeOf(event, hidesExitCodes) : { failed: "It was not run as it stands, in the workspace." };
  if (outcome) lineTo(shared.sidecar).insist(session, { checkEnded: { call: run.call, outcome } });
  else remember(shared.checks, `${session} ${event.result?.details?.sessionId}`, run);
  return isLook ? undefined : run.check;
}

/** @type {(runtime: Runtime, event: ToolEvent, check: string | undefined) => object} */
function describe(runtime, { toolName, toolCallId = "", params }, check) {
  const spawn = toolName === "sessions_spawn" && { label: text(params.label ?? params.taskName), task: text(params.task) };
  const reads = toolName === "exec" && runtime.readsByShell && !check && onlyReads(text(params.command) ?? "");
  return { id: toolCallId, name: reads ? "read" : toolName, check, watches: watches({ toolName, params }), delegates: runtime.delegates(toolName), ...spawn };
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
