// How the programs that the gateway can run an agent on differ in their hooks. `docs/runtimes.md` has what a user sees of it.
import { resolveEffectiveAgentRuntime } from "openclaw/plugin-sdk/command-auth-native";
import { remember } from "./memory.js";

/**
 * @import {Plugin, Shared} from "./index.js"
 * @typedef {object} Runtime
 * @property {string} name
 * @property {boolean} isKnown If not, no call of its is blocked or changed.
 * @property {(tool: string) => string} nameOf What the gateway calls that tool.
 * @property {(tool: string) => boolean} delegates Whether that is its own tool for subagents.
 * @property {(allows: (tool: string) => boolean, session: string) => boolean} hasShell
 * @property {number} longestCallMs
 * @property {boolean} [narrowsTools] A prompt's hook can take tools from the turn.
 * @property {boolean} [repeatsItself] See `doubles.js`.
 * @property {boolean} [readsByShell] It has no tool for reading a file.
 * @property {boolean} [hidesExitCodes]
 * @property {boolean} [buildsToolsLate] They come after the prompt, and are not told of a thread.
 * @property {boolean} [revisesInPlace] A draft that is sent back gets its next pass with no new prompt.
 * @property {string} [abortError]
 */

/** @type {Runtime} */
const OWN = {
  name: "openclaw",
  isKnown: true,
  nameOf: (tool) => tool,
  delegates: () => false,
  hasShell: (allows) => allows("exec"),
  // The gateway ends a job whose call has been silent for 15 minutes.
  longestCallMs: 14 * 60_000,
  narrowsTools: true,
};

/** Where a policy takes its own tools away, a runtime gets the gateway's, and `read` is the last of those to be denied. */
const hasOwnTools = (/** @type {(tool: string) => boolean} */ allows) => !allows("read");

/** @type {Runtime} */
const CODEX = {
  name: "codex",
  isKnown: true,
  nameOf: (tool) => (tool === "request_user_input" ? "ask_user" : tool.replace(/^openclaw(_direct)?(?=.)/, "")),
  delegates: (tool) => tool.endsWith("spawn_agent"),
  hasShell: (allows, session) => allows("exec") || (hasOwnTools(allows) && !session.includes(":subagent:")),
  // It gives a call 90 seconds.
  longestCallMs: 75_000,
  repeatsItself: true,
  readsByShell: true,
  revisesInPlace: true,
};

const CLAUDE_NAMES = new Map([["ask_user_question", "ask_user"], ["list_agents", "agents_list"], ["skill", "read"], ["glob", "find"]]);

/** @type {Runtime} */
const CLAUDE = {
  name: "claude-cli",
  isKnown: true,
  nameOf: (tool) => CLAUDE_NAMES.get(tool) ?? tool,
  delegates: (tool) => tool === "agent" || tool === "workflow",
  hasShell: (allows) => allows("exec") || hasOwnTools(allows),
  longestCallMs: 50_000,
  narrowsTools: true,
  hidesExitCodes: true,
  buildsToolsLate: true,
  abortError: "CLI run aborted",
};

/** @type {(name: string) => Runtime} */
const unknown = (name) => ({ name, isKnown: false, nameOf: OWN.nameOf, delegates: OWN.delegates, hasShell: () => false, longestCallMs: 50_000, buildsToolsLate: true });

/**
 * A turn begins.
 * @param {Plugin} plugin
 * @param {string} sessionKey
 * @param {{agentId?: string, modelProviderId?: string, modelId?: string}} context
 * @param {{currentUserMessage?: string}} event
 */
export function findRuntime({ api, shared }, sessionKey, { agentId, modelProviderId: provider = "", modelId = "" }, { currentUserMessage }) {
  const [cfg, sessionEntry] = [/** @type {any} */ (api.runtime.config.current()), api.runtime.agent.session.getSessionEntry({ agentId, sessionKey })];
  // A command-line runtime gives its own name as the provider's.
  const name = provider.endsWith("-cli") ? provider : resolveEffectiveAgentRuntime({ cfg, provider, modelId, agentId, sessionKey, sessionEntry });
  // The gateway names Codex for an OpenAI model even without that plugin, and then runs the turn itself.
  const isOwnAfterAll = name === CODEX.name && currentUserMessage === undefined;
  const runtime = isOwnAfterAll ? OWN : ([OWN, CODEX, CLAUDE].find((known) => known.name === name) ?? unknown(name));
  remember(shared.runtimes, sessionKey, runtime);
  return runtime;
}

/** @type {(shared: Shared, session: string | undefined) => Runtime} */
export const runtimeOf = (shared, session = "") => shared.runtimes.get(session) ?? OWN;
