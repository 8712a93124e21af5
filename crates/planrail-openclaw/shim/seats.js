// Starting a worker with no turn of the agent. It gets a new session, with the rights of one that the agent spawned.
import { randomUUID } from "node:crypto";
import { narrowed, termsOf, toolsOf, writtenConfig } from "./rights.js";

/** @import {Plugin} from "./index.js" */

/** What the gateway writes into a session that it spawns: its lineage, tools, sandbox, workspace and model. */
const INHERITED = `spawnedBy completionOwnerSessionKey parentSessionKey spawnDepth subagentRole subagentControlScope
  inheritedToolPolicyVersion inheritedToolAllow inheritedToolDeny sandbox permissionMode sessionRoot spawnedWorkspaceDir spawnedCwd
  skillLibrarySelections createdVia createdActor thinkingLevel fastMode authProfileOverride authProfileOverrideSource
  model modelProvider modelOverride providerOverride modelOverrideSource modelOverrideRouteResolution
  modelOverrideFallbackOriginProvider modelOverrideFallbackOriginModel`.split(/\s+/);
/** With any of these, a spawn is for its own item alone. */
const PARTICULAR = ["model", "thinking", "cwd", "attachments", "outputSchema", "worktree", "projectId", "projectGitUrl"];
/** The agent's main session can read this, whichever chat the plan is in. */
const TASK = "A step of a plan. Its subagent is to do the task in <plan_item>, and to stop if there is none.";

/** @param {string | undefined} child */
export const isOwnWorker = (child) => Boolean(child?.includes(":subagent:planrail-"));

/**
 * Whether other items could be started in the same way.
 * @param {Record<string, unknown>} params
 * @param {string} session
 */
export function isPlainSpawn(params, session) {
  const isGiven = (/** @type {unknown} */ value) => (value && typeof value === "object" ? Object.keys(value).length > 0 : Boolean(value));
  return !PARTICULAR.some((name) => isGiven(params[name])) && (!params.agentId || params.agentId === session.split(":")[1]);
}

/**
 * @param {Plugin} plugin
 * @param {string} session
 * @param {Required<Pick<import("./sidecar.js").Effect, "child" | "seat">> & {route?: import("./sidecar.js").Route}} start
 */
export async function startWorker(plugin, session, { child, seat, route }) {
  const { agent, subagent } = plugin.api.runtime;
  const agentId = child.split(":")[1];
  const lender = /** @type {Record<string, any> | undefined} */ (agent.session.getSessionEntry({ agentId, sessionKey: seat.child }));
  if (!lender?.spawnedBy || lender.inheritedToolPolicyVersion !== 1) throw new Error("the session whose rights it was to get is gone");
  const entry = Object.fromEntries(INHERITED.filter((field) => field in lender).map((field) => [field, lender[field]]));
  // The gateway keeps the message tool from its own workers in a way that a plugin cannot ask for.
  entry.inheritedToolDeny = [...(entry.inheritedToolDeny ?? []), "message"];
  const config = await writtenConfig(plugin);
  if (route && seat.terms !== termsOf(config)) entry.inheritedToolAllow = narrowed(entry.inheritedToolAllow, await toolsOf(plugin, config, session, [route]));
  await agent.session.upsertSessionEntry({ agentId, sessionKey: child, entry: { ...entry, sessionId: randomUUID(), updatedAt: Date.now() } });
  // In any other lane, the gateway would wake the agent when it ends.
  await subagent.run({ sessionKey: child, message: TASK, lane: "subagent", promptMode: "minimal", deliver: false, idempotencyKey: child.split(":").at(-1) });
}
