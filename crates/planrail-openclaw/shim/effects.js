// What the sidecar asks of the gateway. It asks again for whatever does not come about.
import { isIncognito } from "./sidecar.js";

/** @import {Plugin} from "./index.js" */

const WAKE_EVENT = "planrail: see the planrail notes in this turn's prompt.";
/** The rules wait no longer for a verdict. */
const VERDICT_MS = 15_000;
const VERDICT_CHARS = 20_000;

/**
 * @param {Plugin} plugin
 * @param {import("./sidecar.js").Effect} effect
 */
export async function carryOut(plugin, { effect, session, route, child, run = "", question = "" }) {
  try {
    if (effect === "wake") wake(plugin, session, route);
    if (effect === "consult") await consult(plugin, session, run, question);
    if (effect === "listRuns") await sendRuns(plugin, session);
    if (effect === "stopChild") await stopChild(plugin, session, child);
  } catch (error) {
    plugin.api.logger.warn(`planrail: ${effect} failed: ${error}`);
  }
}

/**
 * @param {Plugin} plugin
 * @param {string} sessionKey
 */
export async function sendRuns(plugin, sessionKey) {
  const records = await listRuns(plugin, sessionKey).catch((error) => plugin.api.logger.warn(`planrail: no run records: ${error}`));
  const runs = records?.map((run) => ({ child: run.childSessionKey, status: run.status, detail: run.error ?? run.progressSummary }));
  if (runs) plugin.shared.sidecar.tell(sessionKey, { hook: { runs } });
}

/**
 * Oldest first.
 * @param {Plugin} plugin
 * @param {string} sessionKey
 */
async function listRuns({ api }, sessionKey) {
  const runs = await api.runtime.tasks.async.runs.bindSession({ sessionKey }).list();
  return runs.filter((run) => run.childSessionKey && !isIncognito(run.childSessionKey)).sort((a, b) => a.createdAt - b.createdAt);
}

/**
 * @param {Plugin} plugin
 * @param {string} sessionKey
 * @param {string | undefined} child
 */
async function stopChild(plugin, sessionKey, child) {
  const { tasks, config } = plugin.api.runtime;
  for (const { id, childSessionKey, status } of await listRuns(plugin, sessionKey)) {
    if (childSessionKey !== child || (status !== "queued" && status !== "running")) continue;
    await tasks.runs.bindSession({ sessionKey }).cancel({ taskId: id, cfg: /** @type {any} */ (config.current()) });
  }
}

/**
 * A completion with no tools and no history, on the agent's own model. It runs in the service, so it can outlast the hook that waits for it.
 * @param {Plugin} plugin
 * @param {string} session
 * @param {string} run
 * @param {string} message
 */
async function consult({ api, shared }, session, run, message) {
  const complete = async () => (await api.runtime.subagent.complete({ agentId: session.split(":")[1] ?? "", message, timeoutMs: VERDICT_MS })).text;
  const answered = complete()
    .catch((error) => void api.logger.warn(`planrail: the judge gave no answer: ${error}`))
    .then((answer) => shared.sidecar.tell(session, { hook: { consulted: { run, answer: answer?.slice(-VERDICT_CHARS) } } }));
  shared.consultations.set(session, answered);
  await answered;
  if (shared.consultations.get(session) === answered) shared.consultations.delete(session);
}

/**
 * A wake from a hook runs with heartbeats off and in quiet hours. The event's delivery context outranks "last".
 * @param {Plugin} plugin
 * @param {string} sessionKey
 * @param {import("./sidecar.js").Route | undefined} route
 */
function wake({ api }, sessionKey, route) {
  const session = { sessionKey, agentId: sessionKey.split(":")[1] };
  const deliveryContext = route ? { channel: route.channel, to: route.to, accountId: route.account ?? undefined, threadId: route.thread ?? undefined } : undefined;
  api.runtime.system.enqueueSystemEvent(WAKE_EVENT, { ...session, deliveryContext });
  // These are laid over the owner's heartbeat settings, which may name another chat and a cheaper model.
  const heartbeat = { target: "last", to: undefined, accountId: undefined, model: undefined, isolatedSession: false, lightContext: false };
  api.runtime.system.requestHeartbeat({ ...session, source: "hook", intent: "immediate", reason: "hook:planrail", heartbeat });
}
