// What the sidecar asks of the gateway. It asks again for whatever does not come about.
import { limitTime, sendRuns, stopChild } from "./runs.js";
import { startWorker } from "./seats.js";
import { wake } from "./wakes.js";

/** @import {Plugin} from "./index.js" */

/** The rules wait no longer for a verdict. */
const VERDICT_MS = 15_000;
const VERDICT_CHARS = 20_000;

/**
 * @param {Plugin} plugin
 * @param {import("./sidecar.js").Effect} effect
 */
export async function carryOut(plugin, { effect, session, route, direct, requesters, child, seat, run = "", question = "" }) {
  try {
    if (effect === "wake") await wake(plugin, session, { route, direct, requesters });
    if (effect === "start" && child && seat) {
      await startWorker(plugin, session, { child, seat, route });
      limitTime(plugin, session, child).catch((error) => plugin.api.logger.warn(`planrail: a time limit failed: ${error}`));
    }
    if (effect === "consult") await consult(plugin, session, run, question);
    if (effect === "listRuns") await sendRuns(plugin, session);
    if (effect === "stopChild") await stopChild(plugin, session, child);
  } catch (error) {
    plugin.api.logger.warn(`planrail: ${effect} failed: ${error}`);
    if (effect === "start") plugin.shared.sidecar.insist(session, { hook: { startFailed: child } });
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
