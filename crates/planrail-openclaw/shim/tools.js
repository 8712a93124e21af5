// `plan_write`, `plan_report` and `plan_read`.
import { setTimeout as sleep } from "node:timers/promises";
import definitions from "./definitions.json" with { type: "json" };
import { noteSource, routeOf } from "./routes.js";
import { runtimeOf } from "./runtimes.js";

/** @import {Plugin} from "./index.js" */

/** Longer than the store waits for its lock. */
const PATIENCE_MS = 15_000;
const POLL_MS = 500;
const STILL_RUNNING = "It is still running. Call plan_write with wait: true again.";

const { parameters } = definitions.write;
const WRITE_IN_JOB = { ...definitions.write, parameters: { ...parameters, properties: { ...parameters.properties, wait: definitions.wait } } };

/** @param {Plugin} plugin */
export function registerTools(plugin) {
  const { api, shared, isOn } = plugin;
  /**
   * @param {string} session
   * @param {string} name
   * @param {{description: string, parameters: any}} definition
   * @param {object} placeholder Passes the gateway's check against the schema, so that the sidecar gets any form.
   * @param {(asSent: unknown) => Promise<import("./sidecar.js").Answer>} send
   * @returns {any}
   */
  const tool = (session, name, definition, placeholder, send) => ({
    name,
    label: name,
    catalogMode: "direct-only",
    ...definition,
    prepareArguments: (/** @type {any} */ asSent) => (asSent?.asSent ? asSent : { ...placeholder, asSent }),
    async execute(/** @type {string} */ _call, /** @type {any} */ params, /** @type {AbortSignal | undefined} */ signal) {
      const until = Date.now() + runtimeOf(shared, session).longestCallMs;
      let answer = await send(params.asSent ?? params);
      // A sidecar that is down in mid-wait is back in a moment.
      for (const waits = answer.pending; waits && (answer.pending || answer.error) && Date.now() < until; ) {
        await sleep(POLL_MS, undefined, { signal });
        answer = await send({ title: (params.asSent ?? params).title, wait: true });
      }
      const { text = STILL_RUNNING, refusal, error, isLast } = answer;
      if (error) throw new Error(`${error}. Try once more; if that fails too, go on without ${name}.`);
      return { content: [{ type: "text", text: refusal ?? text }], details: { accepted: !refusal }, terminate: isLast };
    },
  });

  api.registerTool(
    (context) => {
      const { sessionKey } = context;
      if (!isOn(sessionKey) || shared.isProbing) return null;
      const route = noteSource(plugin, sessionKey, context);
      return tool(sessionKey, "plan_write", /^agent:[^:]+:(cron|hook):/.test(sessionKey) ? WRITE_IN_JOB : definitions.write, { title: "", items: [] }, (asSent) =>
        shared.sidecar.ask(sessionKey, { write: { arguments: asSent, route } }, PATIENCE_MS),
      );
    },
    { name: "plan_write" },
  );

  api.registerTool(
    ({ sessionKey }) => {
      if (!isOn(sessionKey) || !sessionKey.includes(":subagent:")) return null;
      return tool(sessionKey, "plan_report", definitions.report, { status: "done", result: "" }, (asSent) =>
        shared.sidecar.ask(sessionKey, { report: { arguments: asSent } }, PATIENCE_MS),
      );
    },
    { name: "plan_report" },
  );

  api.registerTool(
    (context) => {
      const { sessionKey } = context;
      if (!isOn(sessionKey) || sessionKey.includes(":subagent:")) return null;
      const route = routeOf(plugin, sessionKey, context);
      return tool(sessionKey, "plan_read", definitions.read, {}, (asSent) => shared.sidecar.ask(sessionKey, { read: { arguments: asSent, route } }, PATIENCE_MS));
    },
    { name: "plan_read" },
  );
}
