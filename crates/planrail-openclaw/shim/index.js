// The OpenClaw plugin. It holds no rule: it forwards what happens to the sidecar, and applies the answers.
import { randomUUID } from "node:crypto";
import { watchApprovals } from "./approvals.js";
import { findBinary } from "./binary.js";
import { followCalls } from "./calls.js";
import { registerCommands } from "./commands.js";
import { carryOut } from "./effects.js";
import { registerHooks } from "./hooks.js";
import manifest from "./package.json" with { type: "json" };
import { Sidecar, isIncognito } from "./sidecar.js";
import { registerTools } from "./tools.js";

/**
 * @typedef {import("openclaw/plugin-sdk/plugin-entry").OpenClawPluginApi} Api
 * @typedef {object} Shared
 * @property {Sidecar} sidecar
 * @property {Map<string, import("./sidecar.js").Route>} routes Where the latest turn of each session came from.
 * @property {Map<string, {channel: string, id?: string, owner?: boolean}>} senders Who began it.
 * @property {Map<string, string>} requests The id of each session's latest message.
 * @property {Map<string, Promise<void>>} consultations The questions that each session has put to its model, until they are answered.
 * @property {Map<string, string>} workspaces Each session's folder.
 * @property {Map<string, import("./checks.js").Run>} checks Those that run, by their session and their call or process.
 * @property {Map<string, string>} seats The terms under which each spawn that may lend its rights was made, by its session and its call.
 * @property {Map<string, import("./rights.js").Aliases>} aliases What else each sender is called, by their channel and id.
 * @property {Map<string, boolean>} owners The senders whom the gateway has called owners, likewise.
 * @property {Map<string, {people: import("./sidecar.js").Route[], until: number}>} wakes Whom each session's latest wake is for.
 * @property {Map<string, {isDirect: boolean}>} waking The wake that each session has asked for, until it begins.
 * @property {Map<string, boolean>} direct The sessions whose latest turn the shim ran itself.
 * @property {Map<string, string[]>} strays What such turns have spawned. The gateway files each one's run under its own key.
 * @property {Map<string, import("./rights.js").Limit>} limits The tools that each session's latest turn is held to.
 * @property {Map<string, import("./rights.js").Limit>} heirs The same for each subagent that such a turn spawned.
 * @property {Map<string, import("./runtimes.js").Runtime>} runtimes What each session's latest turn runs on.
 * @property {Map<string, import("./doubles.js").Pass>} passes Those under way on Codex, by their run.
 * @property {Map<string, import("./routes.js").Delivery>} jobs Where each scheduled job's session delivers, if its tools are not told.
 * @property {import("openclaw/plugin-sdk/plugin-entry").OpenClawPluginServiceContext["getCron"]} [scheduler]
 * @property {() => void} [unfollow] Ends the following of the gateway's events.
 * @property {Map<string, boolean>} overdue The workers that the shim has stopped for taking too long.
 * @property {{current: unknown, path: string, at: number, config: unknown}} [written] The config's file as it was last read, and the config in force then.
 * @property {AbortSignal} [closing] Aborted once the gateway begins to close, and not when only the plugin is reloaded.
 * @property {boolean} [isProbing] The gateway is listing tools for planrail, and for no turn.
 * @property {unknown} [configured] The gateway's config as the sidecar last got it.
 * @typedef {{api: Api, shared: Shared, isOn: (session?: string) => session is string}} Plugin
 */

// The gateway loads this file several times, and the copies have only `globalThis` in common.
const globals = /** @type {Record<symbol, any>} */ (globalThis);
/** @type {string} */
const boot = (globals[Symbol.for("planrail.boot")] ??= randomUUID());
const MAPS = ["routes", "senders", "requests", "consultations", "workspaces", "checks", "seats", "aliases", "owners", "overdue", "wakes", "waking", "direct", "strays", "limits", "heirs", "runtimes", "passes", "jobs"];
/** @type {Shared} */
const shared = (globals[Symbol.for(`planrail@${manifest.version}`)] ??= { sidecar: new Sidecar() });
// A copy of the same version that an install has replaced may have made fewer.
for (const name of MAPS) /** @type {any} */ (shared)[name] ??= new Map();

/** @param {Api} api */
function configuration(api) {
  const config = (shared.configured = api.runtime.config.current());
  return {
    version: manifest.version,
    boot,
    gateway: api.runtime.version,
    mainKey: config.session?.mainKey,
    settings: api.pluginConfig ?? {},
    channels: config.channels,
    owners: config.commands?.ownerAllowFrom,
    slots: config.agents?.defaults?.subagents?.maxChildrenPerAgent,
  };
}

export default {
  id: "planning",
  name: "planrail",
  /** @param {Api} api */
  register(api) {
    const settings = /** @type {Record<string, any>} */ (api.pluginConfig ?? {});
    const agents = new Map(Object.entries(settings.agents ?? {}).map(([id, own]) => [id.toLowerCase(), own]));
    /** @type {Plugin} */
    const plugin = {
      api,
      shared,
      /** @returns {session is string} */
      isOn(session) {
        const own = agents.get(session?.split(":")[1] ?? "");
        return Boolean(session) && !isIncognito(session) && own !== "off" && (own?.enabled ?? settings.enabled) !== false;
      },
    };
    api.registerService({
      id: "planrail",
      start({ getCron }) {
        // Claude Code and Codex inherit it as the gateway's runtimes, so that planrail's own hooks in them stand down.
        // `exec` adds `OPENCLAW_SHELL=exec`, which tells an agent that it merely runs from those. Unsetting this one with
        // `resolve_exec_env` would void the standing approvals of scheduled jobs, which are bound to their environment.
        process.env.PLANRAIL_HOST = "openclaw";
        shared.scheduler = getCron;
        shared.unfollow?.();
        shared.unfollow = followCalls(plugin);
        shared.sidecar.start({
          binary: findBinary,
          home: settings.home,
          configuration: () => configuration(api),
          carryOut: (effect) => void carryOut(plugin, effect),
          warn: (text) => api.logger.warn(text),
        });
      },
      stop() {
        shared.unfollow?.();
        if (shared.closing?.aborted) shared.sidecar.tell("", { closing: {} });
        return shared.sidecar.stop();
      },
    });
    api.on("gateway_start", (_, { abortSignal }) => void (shared.closing = abortSignal));
    registerTools(plugin);
    registerHooks(plugin);
    registerCommands(plugin);
    watchApprovals(plugin);
  },
};
