// A turn that planrail causes has no sender, so the gateway would leave out the policy for the person who asked. It is put back here.
import { createHash } from "node:crypto";
import { stat } from "node:fs/promises";
import { resolveToolsBySender } from "openclaw/plugin-sdk/channel-policy";
import { remember } from "./memory.js";
import { runtimeOf } from "./runtimes.js";

/**
 * @import {Plugin} from "./index.js"
 * @import {Route} from "./sidecar.js"
 * @typedef {{senderName?: string, senderUsername?: string, senderE164?: string}} Aliases
 * @typedef {{allow?: Set<string>, deny: string[]}} Limit
 */

/** These act on nothing but the turn and its plan. */
const ALWAYS = ["plan_write", "plan_read", "plan_report", "heartbeat_respond"];
const ALIASES = { name: "senderName", username: "senderUsername", e164: "senderE164" };
/** How long after a heartbeat the gateway may still retry it. */
const WAKE_MS = 15 * 60_000;

/**
 * The parts of the config that give tools by chat or by sender. The gateway applies all others to every run afresh.
 * @param {unknown} value
 * @returns {[string, any][]}
 */
function policiesIn(value, path = "") {
  if (/\.toolsBySender$|^\.channels\..*\.tools$/.test(path)) return [[path, value]];
  return value && typeof value === "object" ? Object.entries(value).flatMap(([key, inner]) => policiesIn(inner, `${path}.${key}`)) : [];
}

/**
 * Changes whenever such a policy does.
 * @param {unknown} config
 */
export const termsOf = (config) => createHash("sha256").update(JSON.stringify(policiesIn(config).sort())).digest("hex").slice(0, 16);

/**
 * The config as its file has it. The gateway puts off a change to a channel until nothing runs, and in a plan something always does.
 * @param {Plugin} plugin
 */
export async function writtenConfig({ api, shared }) {
  const changedAt = async (/** @type {string} */ path) => (await stat(path)).mtimeMs;
  const current = api.runtime.config.current();
  if (shared.written?.current !== current || shared.written.at !== (await changedAt(shared.written.path))) {
    const { readConfigFileSnapshot } = await import("openclaw/plugin-sdk/health");
    const { path, valid, config } = await readConfigFileSnapshot();
    shared.written = { current, path, at: await changedAt(path), config: valid ? config : current };
  }
  return shared.written.config;
}

/**
 * The names of the tools that each of these people would have in the session now, as the gateway itself works them out.
 * Tools of MCP servers are never among them.
 * @param {Plugin} plugin
 * @param {any} config
 * @param {string} sessionKey
 * @param {Route[]} routes
 */
export async function toolsOf(plugin, config, sessionKey, routes, senderIsOwner = false) {
  const { api, shared } = plugin;
  const { createOpenClawCodingTools } = await import("openclaw/plugin-sdk/agent-harness");
  const agentId = sessionKey.split(":")[1];
  const { groupId, groupChannel, space } = /** @type {any} */ (api.runtime.agent.session.getSessionEntry({ agentId, sessionKey })) ?? {};
  const chat = { config, agentId, sessionKey, groupId, groupChannel, groupSpace: space, workspaceDir: shared.workspaces.get(sessionKey) };
  const senders = routes.flatMap(({ channel, account, requester }) =>
    aliasesOf(plugin, channel, requester).map((aliases) => ({ ...aliases, messageProvider: channel, agentAccountId: account ?? undefined, senderId: requester ?? undefined })),
  );
  shared.isProbing = true;
  try {
    const lists = senders.map((sender) => new Set(createOpenClawCodingTools({ ...chat, ...sender, senderIsOwner }).map(({ name }) => name)));
    return lists.reduce((common, list) => common.intersection(list)).union(new Set(ALWAYS));
  } finally {
    shared.isProbing = false;
  }
}

/**
 * A policy can go by a sender's name. Until they have written since the gateway started, they could be any that one names.
 * @param {Plugin} plugin
 * @param {string} channel
 * @param {string | undefined} id
 * @returns {Aliases[]}
 */
function aliasesOf({ api, shared }, channel, id) {
  const known = shared.aliases.get(`${channel} ${id}`);
  if (known || !id) return [known ?? {}];
  const keys = policiesIn(api.runtime.config.current()).flatMap(([path, policy]) => (path.endsWith("BySender") ? Object.keys(policy ?? {}) : []));
  const named = Object.entries(ALIASES).flatMap(([kind, field]) => keys.filter((key) => key.toLowerCase().startsWith(`${kind}:`)).map((key) => ({ [field]: key.slice(kind.length + 1) })));
  return [{}, ...named];
}

/**
 * A wake is about to be asked for, on behalf of these people.
 * @param {Plugin} plugin
 * @param {string} session
 * @param {Route[]} routes
 */
export function expectWake({ shared }, session, routes) {
  remember(shared.wakes, session, { people: routes.filter(({ requester }) => requester), until: Infinity });
}

/**
 * A turn begins. Returns what it is held to, if it may be a wake. Other plugins' heartbeats look the same as planrail's.
 * @param {Plugin} plugin
 * @param {string} session
 * @param {"direct" | "heartbeat" | undefined} kind
 */
export async function beginTurn(plugin, session, kind) {
  const wake = plugin.shared.wakes.get(session);
  const isOurs = kind && wake && wake.until > Date.now();
  if (isOurs && kind === "heartbeat") wake.until = Math.min(wake.until, Date.now() + WAKE_MS);
  // Should the gateway fail to say what is allowed, nothing is.
  remember(plugin.shared.limits, session, isOurs ? { allow: new Set(ALWAYS), deny: [] } : undefined);
  const limit = isOurs ? await limitFor(plugin, session, wake.people) : undefined;
  remember(plugin.shared.limits, session, limit);
  return limit;
}

/**
 * @param {Plugin} plugin
 * @param {string} session
 * @param {Route[]} people
 * @returns {Promise<Limit | undefined>}
 */
async function limitFor(plugin, session, people) {
  const { api, shared } = plugin;
  const config = api.runtime.config.current();
  const policies = policiesIn(config).filter(([path]) => path.endsWith("BySender"));
  const withPolicy = people.filter(({ channel, requester }) =>
    aliasesOf(plugin, channel, requester).some((aliases) => policies.some(([, toolsBySender]) => resolveToolsBySender({ toolsBySender, messageProvider: channel, senderId: requester, ...aliases }))),
  );
  if (withPolicy.length) return { allow: await toolsOf(plugin, config, session, withPolicy), deny: [] };
  // A heartbeat in a direct chat can pass for the first sender that the channel allows, who is often an owner.
  const guests = people.filter(({ channel, requester }) => !shared.owners.has(`${channel} ${requester}`));
  const mayPassForOwner = shared.senders.get(session)?.owner || runtimeOf(shared, session).buildsToolsLate;
  if (!guests.length || !mayPassForOwner) return undefined;
  const [asOwner, asGuest] = [await toolsOf(plugin, config, session, guests, true), await toolsOf(plugin, config, session, guests)];
  return { deny: [...asOwner.difference(asGuest)] };
}

/** @type {(limit: Limit | undefined, tool: string) => boolean} */
export const forbids = (limit, tool) => Boolean(limit?.deny.includes(tool) || limit?.allow?.has(tool) === false);

/**
 * @param {string[] | undefined} inherited Empty allows every tool.
 * @param {Set<string>} tools
 */
export const narrowed = (inherited, tools) => (inherited?.length ? [...new Set([...inherited.filter((name) => tools.has(name)), "plan_report"])] : [...tools]);

/**
 * Before a subagent's tools are built. One that a wake spawned is held to the wake's, and hands that on to its own children.
 * A scheduled job passes on only the tools that its author had, which leaves out the one that a worker reports with.
 * @param {Plugin} plugin
 * @param {string} sessionKey
 */
export async function admitChild({ api, shared }, sessionKey) {
  const { getSessionEntry, patchSessionEntry } = api.runtime.agent.session;
  const target = { agentId: sessionKey.split(":")[1], sessionKey };
  const { spawnedBy, inheritedToolAllow: inherited, inheritedToolDeny: denied = [] } = getSessionEntry(target) ?? {};
  const limit = shared.heirs.get(sessionKey) ?? shared.limits.get(spawnedBy ?? "");
  const lacksReport = inherited?.includes("plan_write") && !inherited.includes("plan_report");
  if (!spawnedBy || !(limit || lacksReport)) return;
  const patch = { inheritedToolAllow: narrowed(inherited, limit?.allow ?? new Set(inherited)), inheritedToolDeny: [...new Set([...denied, ...(limit?.deny ?? [])])] };
  await patchSessionEntry({ ...target, preserveActivity: true, update: () => patch });
}
