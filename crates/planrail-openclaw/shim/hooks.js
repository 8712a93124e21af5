// The gateway's hooks on turns and sessions. One that cannot reach the sidecar lets the agent through.
import { setTimeout as sleep } from "node:timers/promises";
import { isAbortRequestText } from "openclaw/plugin-sdk/command-primitives-runtime";
import { callEnded, registerCallHooks } from "./calls.js";
import definitions from "./definitions.json" with { type: "json" };
import { buildOnce, leftRunning } from "./doubles.js";
import { remember } from "./memory.js";
import { admitChild, beginTurn } from "./rights.js";
import { noteSourceEarly } from "./routes.js";
import { sendRuns } from "./runs.js";
import { findRuntime, runtimeOf } from "./runtimes.js";
import { isIncognito, lineTo, text } from "./sidecar.js";
import { kindOfWake } from "./wakes.js";

/** @import {Plugin} from "./index.js" */

/** With the sidecar's two answers, a reply waits under two seconds for the judge. */
const JUDGE_MS = 1800;
/** The gateway says so in the prompt, and to no hook. */
const REPLY_IS_PRIVATE = /^Delivery: Final assistant text is not automatically delivered in this run/m;
const MENTION = /^\s*(@\S+|<@\S+>|<at\b.*?<\/at>)[\s,:]*/;

/** @param {Plugin} plugin */
export function registerHooks(plugin) {
  const { api, shared, isOn } = plugin;
  const { tell, insist, ask } = lineTo(shared.sidecar);
  registerCallHooks(plugin);

  api.on("before_agent_reply", async (_, { sessionKey, runId }) => {
    // A command-line runtime has no later hook before its tools are chosen.
    if (sessionKey) await admitChild(plugin, sessionKey);
    const child = runId?.match(/^announce:v1:(.*):[^:]+$/)?.[1];
    if (!child || !isOn(sessionKey)) return;
    await sendRuns(plugin, sessionKey);
    if ((await ask(sessionKey, { announcing: { child, runtime: runtimeOf(shared, sessionKey).name } })).needless) return { handled: true };
  });
  api.on("before_model_resolve", async (_, { sessionKey }) => {
    if (sessionKey) await admitChild(plugin, sessionKey);
  });
  api.on("before_prompt_build", ({ prompt, currentUserMessage }, context) => {
    const { sessionKey, sessionId, runId = "", trigger, inputProvenance, workspaceDir } = context;
    if (!sessionKey) return;
    const runtime = findRuntime(plugin, sessionKey, context, { currentUserMessage });
    const build = async () => {
      remember(shared.workspaces, sessionKey, workspaceDir);
      if (runtime.buildsToolsLate) await noteSourceEarly(plugin, sessionKey, context);
      const wake = kindOfWake(trigger, inputProvenance?.sourceTool);
      if (wake) shared.waking.delete(sessionKey);
      remember(shared.direct, sessionKey, wake === "direct" || undefined);
      const tools = (await beginTurn(plugin, sessionKey, wake))?.allow;
      if (shared.configured !== api.runtime.config.current()) shared.sidecar.configure();
      // The gateway may know of a worker's end a moment before the sidecar asks.
      if (inputProvenance?.sourceTool && isOn(sessionKey)) await sendRuns(plugin, sessionKey);
      const cause = { trigger, kind: inputProvenance?.kind, source: inputProvenance?.sourceTool };
      const [route, sender] = [shared.routes.get(sessionKey), shared.senders.get(sessionKey)];
      // Where the two differ, `prompt` also quotes the chat's history.
      const words = { prompt: text(currentUserMessage ?? prompt), replyIsPrivate: REPLY_IS_PRIVATE.test(prompt.replace(currentUserMessage ?? "", "")) };
      const answer = await ask(sessionKey, { prompt: { run: runId, sessionId, cause, route, sender, runtime: runtime.name, workspace: workspaceDir, ...words } });
      const toolsAllow = tools && runtime.narrowsTools ? [...tools] : undefined;
      return { appendSystemContext: isOn(sessionKey) ? definitions.rules : undefined, appendContext: answer.text || undefined, toolsAllow };
    };
    return runtime.repeatsItself ? buildOnce(shared, sessionKey, runId, build) : build();
  });
  api.on(
    "before_prompt_build",
    (_, { sessionKey, toolAuthority: tools }) => {
      if (!tools || !sessionKey) return;
      const lacksShell = !runtimeOf(shared, sessionKey).hasShell((tool) => tools.allows(tool), sessionKey);
      tell(sessionKey, { tools: { canSpawn: tools.allows("sessions_spawn"), canMessage: tools.allows("message"), lacksShell } });
    },
    { requiresToolAuthority: true },
  );

  api.on("subagent_spawned", ({ childSessionKey }, { requesterSessionKey }) => {
    if (requesterSessionKey && !isIncognito(childSessionKey)) shared.sidecar.tell(requesterSessionKey, { spawned: childSessionKey });
  });

  api.on("before_agent_finalize", async ({ lastAssistantMessage }, { sessionKey, runId = "" }) => {
    endCommands(sessionKey, runId);
    const draft = { run: runId, text: text(lastAssistantMessage) ?? "" };
    const overdue = sleep(JUDGE_MS, undefined, { ref: false });
    let answer = await ask(sessionKey, { draft });
    if (answer.consulting) {
      await Promise.race([shared.consultations.get(sessionKey ?? ""), overdue]);
      answer = await ask(sessionKey, { draft });
    }
    if (!answer.refusal) return;
    if (runtimeOf(shared, sessionKey).revisesInPlace) tell(sessionKey, { revising: { run: runId } });
    return { action: "revise", reason: answer.refusal };
  });
  /** @type {(session: string | undefined, run: string) => void} */
  const endCommands = (session = "", run) => leftRunning(shared, run).forEach((event) => callEnded(plugin, session, event));
  api.on("llm_output", ({ runId, assistantTexts, usage, lastAssistant }, { sessionKey }) => {
    tell(sessionKey, { output: { run: runId, text: text(assistantTexts.at(-1)) ?? "", ...costOf(usage, lastAssistant) } });
  });
  api.on("agent_end", ({ runId, success, error }, ctx) => {
    const run = runId ?? ctx.runId ?? "";
    endCommands(ctx.sessionKey, run);
    shared.passes.delete(run);
    const wasAborted = !success && (!error || error === runtimeOf(shared, ctx.sessionKey).abortError);
    tell(ctx.sessionKey, wasAborted ? { aborted: { run } } : { ended: { run, error } });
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

/**
 * `input` leaves out what was read from the cache, and `total` is not always there.
 * @param {{input?: number, output?: number, cacheRead?: number, cacheWrite?: number, total?: number, cost?: {total?: number}} | undefined} usage
 * @param {any} last The pass's last message.
 */
function costOf({ input = 0, output = 0, cacheRead = 0, cacheWrite = 0, total = 0, cost } = {}, last = undefined) {
  const tokens = Math.max(total, input + output + cacheRead + cacheWrite);
  return { tokens, cacheReads: cacheRead, dollars: cost?.total, lastOutput: last?.usage?.output };
}
