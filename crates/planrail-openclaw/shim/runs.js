// The gateway's records of subagents' runs: reading them, and ending a run.
import { setTimeout as sleep } from "node:timers/promises";
import { remember } from "./memory.js";
import { isOwnWorker } from "./seats.js";
import { isIncognito } from "./sidecar.js";

/** @import {Plugin} from "./index.js" */

/**
 * @param {Plugin} plugin
 * @param {string} sessionKey
 */
export async function sendRuns(plugin, sessionKey) {
  const records = await listRuns(plugin, sessionKey).catch((error) => plugin.api.logger.warn(`planrail: no run records: ${error}`));
  const runs = records?.map(({ childSessionKey: child = "", status, error, progressSummary }) =>
    plugin.shared.overdue.has(child) ? { child, status: "timed_out" } : { child, status, detail: error ?? progressSummary },
  );
  if (runs) plugin.shared.sidecar.tell(sessionKey, { hook: { runs } });
}

/** @param {string} status */
const isLive = (status) => status === "queued" || status === "running";

/** @type {(plugin: Plugin, sessionKey: string) => string} */
const mainSession = ({ api }, sessionKey) => `agent:${sessionKey.split(":")[1]}:${api.runtime.config.current().session?.mainKey?.trim().toLowerCase() || "main"}`;

/**
 * Oldest first, each with the session that the gateway files it under. For a plugin's runs that is the agent's main one.
 * @param {Plugin} plugin
 * @param {string} sessionKey
 */
async function listRuns(plugin, sessionKey) {
  const { api, shared } = plugin;
  const main = mainSession(plugin, sessionKey);
  const under = async (/** @type {string} */ owner) => (await api.runtime.tasks.async.runs.bindSession({ sessionKey: owner }).list()).map((run) => ({ ...run, owner }));
  const started = sessionKey === main || sessionKey.includes(":subagent:") ? [] : (await under(main)).filter((run) => isOwnWorker(run.childSessionKey));
  const strays = await Promise.all((shared.strays.get(sessionKey) ?? []).map(async (child) => (await under(child)).filter((run) => run.childSessionKey === child)));
  const runs = [...(await under(sessionKey)), ...started, ...strays.flat()];
  return runs.filter((run) => run.childSessionKey && !isIncognito(run.childSessionKey)).sort((a, b) => a.createdAt - b.createdAt);
}

/**
 * @param {Plugin} plugin
 * @param {string} sessionKey
 * @param {string | undefined} child
 */
export async function stopChild(plugin, sessionKey, child) {
  const { tasks, config } = plugin.api.runtime;
  for (const { id, childSessionKey, status, owner } of await listRuns(plugin, sessionKey)) {
    if (childSessionKey !== child || !isLive(status)) continue;
    await tasks.runs.bindSession({ sessionKey: owner }).cancel({ taskId: id, cfg: /** @type {any} */ (config.current()) });
  }
}

/**
 * The gateway's limit on a subagent's time does not reach a plugin's runs. Time in the queue does not count.
 * @param {Plugin} plugin
 * @param {string} session
 * @param {string} child
 */
export async function limitTime(plugin, session, child) {
  const limitMs = 1000 * (plugin.api.runtime.config.current().agents?.defaults?.subagents?.runTimeoutSeconds ?? 0);
  for (let leftMs = limitMs; leftMs > 0; ) {
    await sleep(leftMs, undefined, { ref: false });
    const run = (await listRuns(plugin, session)).findLast((it) => it.childSessionKey === child && isLive(it.status));
    if (!run) return;
    leftMs = run.status === "queued" ? limitMs : (run.startedAt ?? run.createdAt) + limitMs - Date.now();
  }
  if (!limitMs) return;
  remember(plugin.shared.overdue, child, true);
  await stopChild(plugin, session, child);
}
