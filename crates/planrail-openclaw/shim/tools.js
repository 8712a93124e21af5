// `plan_write`, `plan_report` and `plan_read`.
import { setTimeout as sleep } from "node:timers/promises";
import definitions from "./definitions.json" with { type: "json" };

/** @import {Plugin} from "./index.js" */

/** Longer than the store waits for its lock. */
const PATIENCE_MS = 15_000;
/** The gateway ends a job whose call has been silent for 15 minutes. */
const WAIT_MS = { longest: 14 * 60_000, between: 500 };
const STILL_RUNNING = "It is still running. Call plan_write with wait: true again.";
const SESSIONS_REMEMBERED = 10_000;

const { parameters } = definitions.write;
const WRITE_IN_JOB = { ...definitions.write, parameters: { ...parameters, properties: { ...parameters.properties, wait: definitions.wait } } };

/** @param {Plugin} plugin */
export function registerTools({ api, shared, isOn }) {
  /**
   * @param {string} name
   * @param {{description: string, parameters: any}} definition
   * @param {object} placeholder Passes the gateway's check against the schema, so that the sidecar gets any form.
   * @param {(asSent: unknown) => Promise<import("./sidecar.js").Answer>} send
   * @returns {any}
   */
  const tool = (name, definition, placeholder, send) => ({
    name,
    label: name,
    catalogMode: "direct-only",
    ...definition,
    prepareArguments: (/** @type {any} */ asSent) => (asSent?.asSent ? asSent : { ...placeholder, asSent }),
    async execute(/** @type {string} */ _call, /** @type {any} */ params, /** @type {AbortSignal | undefined} */ signal) {
      const until = Date.now() + WAIT_MS.longest;
      let answer = await send(params.asSent ?? params);
      // A sidecar that is down in mid-wait is back in a moment.
      for (const waits = answer.pending; waits && (answer.pending || answer.error) && Date.now() < until; ) {
        await sleep(WAIT_MS.between, undefined, { signal });
        answer = await send({ title: (params.asSent ?? params).title, wait: true });
      }
      const { text = STILL_RUNNING, refusal, error, isLast } = answer;
      if (error) throw new Error(`${error}. Try once more; if that fails too, go on without ${name}.`);
      return { content: [{ type: "text", text: refusal ?? text }], details: { accepted: !refusal }, terminate: isLast };
    },
  });

  /**
   * @param {string} sessionKey
   * @param {{deliveryContext?: {channel?: string, to?: string, accountId?: string, threadId?: string | number}, nativeChannelId?: string, requesterSenderId?: string}} context
   */
  function routeOf(sessionKey, { deliveryContext, nativeChannelId, requesterSenderId }) {
    const { channel, to, accountId, threadId } = deliveryContext ?? {};
    const request = shared.requests.get(sessionKey);
    const place = { account: accountId, chat: nativeChannelId, thread: threadId?.toString(), request, requester: requesterSenderId };
    return channel && to ? { channel, to, ...place } : undefined;
  }

  api.registerTool(
    (context) => {
      const { sessionKey, deliveryContext, requesterSenderId, senderIsOwner, messageChannel } = context;
      if (!isOn(sessionKey) || shared.isProbing) return null;
      const route = routeOf(sessionKey, context);
      remember(shared.routes, sessionKey, route);
      remember(shared.senders, sessionKey, { channel: messageChannel ?? deliveryContext?.channel ?? "", id: requesterSenderId, owner: senderIsOwner });
      if (route?.requester) remember(shared.owners, `${route.channel} ${route.requester}`, senderIsOwner || undefined);
      return tool("plan_write", /^agent:[^:]+:(cron|hook):/.test(sessionKey) ? WRITE_IN_JOB : definitions.write, { title: "", items: [] }, (asSent) =>
        shared.sidecar.ask(sessionKey, { write: { arguments: asSent, route } }, PATIENCE_MS),
      );
    },
    { name: "plan_write" },
  );

  api.registerTool(
    ({ sessionKey }) => {
      if (!isOn(sessionKey) || !sessionKey.includes(":subagent:")) return null;
      return tool("plan_report", definitions.report, { status: "done", result: "" }, (asSent) =>
        shared.sidecar.ask(sessionKey, { report: { arguments: asSent } }, PATIENCE_MS),
      );
    },
    { name: "plan_report" },
  );

  api.registerTool(
    (context) => {
      const { sessionKey } = context;
      if (!isOn(sessionKey) || sessionKey.includes(":subagent:")) return null;
      const route = routeOf(sessionKey, context);
      return tool("plan_read", definitions.read, {}, (asSent) => shared.sidecar.ask(sessionKey, { read: { arguments: asSent, route } }, PATIENCE_MS));
    },
    { name: "plan_read" },
  );
}

/**
 * Keeps a value for the sessions that were active last.
 * @template T
 * @param {Map<string, T>} map
 * @param {string} session
 * @param {T | undefined} value
 */
export function remember(map, session, value) {
  map.delete(session);
  if (value !== undefined) map.set(session, value);
  if (map.size > SESSIONS_REMEMBERED) map.delete(map.keys().next().value ?? "");
}
