// Where each session's latest turn came from, and who began it.
import { remember } from "./memory.js";
import { runtimeOf } from "./runtimes.js";

/**
 * @import {Plugin} from "./index.js"
 * @typedef {{channel?: string, to?: string, accountId?: string, threadId?: string | number}} Delivery
 * @typedef {{deliveryContext?: Delivery, nativeChannelId?: string, messageChannel?: string, requesterSenderId?: string, senderIsOwner?: boolean}} Source
 */

/**
 * The gateway writes down where a message came from before its turn begins.
 * @type {(plugin: Plugin, sessionKey: string) => Delivery | undefined}
 */
const lastDelivery = ({ api }, sessionKey) => /** @type {any} */ (api.runtime.agent.session.getSessionEntry({ agentId: sessionKey.split(":")[1], sessionKey }))?.delivery?.context;

/**
 * @param {Plugin} plugin
 * @param {string} session
 * @param {Source} source
 */
export function routeOf(plugin, session, { deliveryContext, nativeChannelId, requesterSenderId }) {
  const { channel, to, accountId, threadId } = (deliveryContext?.to ? deliveryContext : plugin.shared.jobs.get(session)) ?? {};
  if (!channel || !to) return undefined;
  const last = runtimeOf(plugin.shared, session).buildsToolsLate ? lastDelivery(plugin, session) : undefined;
  const thread = threadId ?? (last?.channel === channel && last.to === to ? last.threadId : undefined);
  return { channel, to, account: accountId, chat: nativeChannelId, thread: thread?.toString(), request: plugin.shared.requests.get(session), requester: requesterSenderId };
}

/**
 * @param {Plugin} plugin
 * @param {string} session
 * @param {Source} source What a tool's factory is told.
 */
export function noteSource(plugin, session, source) {
  const [{ shared }, route] = [plugin, routeOf(plugin, session, source)];
  remember(shared.routes, session, route);
  remember(shared.senders, session, { channel: source.messageChannel ?? source.deliveryContext?.channel ?? "", id: source.requesterSenderId, owner: source.senderIsOwner });
  if (route?.requester) remember(shared.owners, `${route.channel} ${route.requester}`, source.senderIsOwner || undefined);
  return route;
}

/**
 * For a turn whose tools are yet to be built. What they last said was of the turn before, which may have been somebody else's.
 * @param {Plugin} plugin
 * @param {string} session
 * @param {{channel?: string, senderId?: string}} context Of the prompt's hook.
 */
export async function noteSourceEarly(plugin, session, { channel, senderId }) {
  remember(plugin.shared.jobs, session, await deliveryOfJob(plugin, session));
  const last = lastDelivery(plugin, session);
  const senderIsOwner = plugin.shared.owners.has(`${channel} ${senderId}`);
  noteSource(plugin, session, { deliveryContext: last?.channel === channel ? last : undefined, messageChannel: channel, requesterSenderId: senderId, senderIsOwner });
}

/**
 * Such tools are not told where a scheduled job delivers.
 * @type {(plugin: Plugin, session: string) => Promise<Delivery | undefined>}
 */
async function deliveryOfJob({ shared }, session) {
  const id = session.match(/^agent:[^:]+:cron:([^:]+)/)?.[1];
  const jobs = id ? await shared.scheduler?.()?.list({ includeDisabled: true }) : undefined;
  const { delivery } = /** @type {any} */ (jobs?.find((job) => job.id === id)) ?? {};
  return delivery?.mode === "announce" && delivery.channel !== "last" ? delivery : undefined;
}
