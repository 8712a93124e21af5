// Starting a turn of the main agent. Its instructions come with the prompt's hook.
import { randomUUID } from "node:crypto";
import { remember } from "./memory.js";
import { expectWake } from "./rights.js";

/**
 * @import {Plugin} from "./index.js"
 * @import {Effect, Route} from "./sidecar.js"
 */

const MESSAGE = "planrail: see the planrail notes in this turn's prompt.";
const SOURCE = "planrail";

/**
 * @param {string | undefined} trigger
 * @param {string | undefined} source
 */
export function kindOfWake(trigger, source) {
  if (source === SOURCE) return "direct";
  return trigger === "heartbeat" && source === "hook" ? "heartbeat" : undefined;
}

/**
 * @param {Plugin} plugin
 * @param {string} session
 * @param {Pick<Effect, "route" | "direct" | "requesters">} wake
 */
export async function wake(plugin, session, { route, direct, requesters = [] }) {
  const { waking } = plugin.shared;
  expectWake(plugin, session, route ? [route, ...requesters] : requesters);
  // The sidecar asks again when a turn is slow to begin. One of the shim's own is then only queued.
  const earlier = waking.get(session);
  if (earlier?.isDirect) return;
  if (route && (direct === "atOnce" || (direct === "afterHeartbeat" && earlier))) {
    const mark = { isDirect: true };
    waking.set(session, mark);
    await runTurn(plugin, session, route).catch((error) => plugin.api.logger.warn(`planrail: a wake failed: ${error}`));
    // By now it has begun, or never will.
    if (waking.get(session) !== mark) return;
  }
  remember(waking, session, { isDirect: false });
  requestHeartbeat(plugin, session, route);
}

/**
 * It has a guest's standing, whoever asked, and their policy by id.
 * @param {Plugin} plugin
 * @param {string} sessionKey
 * @param {Route} route
 */
async function runTurn({ api }, sessionKey, { channel, to, account, thread, requester }) {
  const { agentCommandFromIngress } = await import("openclaw/plugin-sdk/agent-runtime");
  const agentId = sessionKey.split(":")[1];
  const { groupId, groupChannel, space } = /** @type {any} */ (api.runtime.agent.session.getSessionEntry({ agentId, sessionKey })) ?? {};
  const chat = { channel, messageChannel: channel, to, accountId: account ?? undefined, threadId: thread ?? undefined, deliver: true, bestEffortDeliver: true };
  const runContext = { senderId: requester, groupId, groupChannel, groupSpace: space };
  const inputProvenance = /** @type {const} */ ({ kind: "internal_system", sourceTool: SOURCE });
  // By default the reply would be printed to the gateway's log.
  const output = { log() {}, error: (/** @type {unknown} */ text) => api.logger.warn(`planrail: ${text}`), exit() {} };
  await agentCommandFromIngress({ message: MESSAGE, runId: randomUUID(), agentId, sessionKey, ...chat, runContext, inputProvenance, allowModelOverride: false, allowGatewaySubagentBinding: true }, output);
}

/**
 * A heartbeat from a hook runs with heartbeats off and in quiet hours. The event's delivery context outranks "last".
 * @param {Plugin} plugin
 * @param {string} sessionKey
 * @param {Route | undefined} route
 */
function requestHeartbeat({ api }, sessionKey, route) {
  const session = { sessionKey, agentId: sessionKey.split(":")[1] };
  const deliveryContext = route ? { channel: route.channel, to: route.to, accountId: route.account ?? undefined, threadId: route.thread ?? undefined } : undefined;
  api.runtime.system.enqueueSystemEvent(MESSAGE, { ...session, deliveryContext });
  // These are laid over the owner's heartbeat settings, which may name another chat and a cheaper model.
  const heartbeat = { target: "last", to: undefined, accountId: undefined, model: undefined, isolatedSession: false, lightContext: false };
  api.runtime.system.requestHeartbeat({ ...session, source: "hook", intent: "immediate", reason: "hook:planrail", heartbeat });
}
