// Codex tells of most things twice. It builds a prompt again when it starts a thread, and relays hooks of its own for each
// call: before the gateway's, where a call may not be changed, and after them, with only the text of the result.
// Its own shell has the relayed hooks alone, so a command's folder and exit code come from the gateway's stream of events.
import { remember } from "./memory.js";

/**
 * @import {Shared} from "./index.js"
 * @import {ToolEvent, Verdict} from "./calls.js"
 * @typedef {object} Call
 * @property {ToolEvent} [asked] As it was first heard of.
 * @property {Promise<Verdict>} [verdict]
 * @property {boolean} [isInGateway] Its next hook is the gateway's own.
 * @property {{command?: string, cwd?: string}} [shell] How Codex runs it.
 * @property {boolean} [hasEnded]
 * @typedef {{session: string, prompt?: Promise<object>, calls: Map<string, Call>}} Pass
 */

/**
 * Gives a second build of a pass's prompt what the first one got.
 * @param {Shared} shared
 * @param {string} session
 * @param {string} run
 * @param {() => Promise<object>} build
 */
export function buildOnce(shared, session, run, build) {
  /** @type {Pass} */
  const pass = shared.passes.get(run) ?? { session, calls: new Map() };
  remember(shared.passes, run, pass);
  return (pass.prompt ??= build());
}

/**
 * It is undefined on a runtime that tells of each call once.
 * @param {Shared} shared
 * @param {string | undefined} run
 * @param {string | undefined} id
 */
export function callOf(shared, run = "", id = "") {
  const calls = shared.passes.get(run)?.calls;
  if (calls && !calls.has(id)) remember(calls, id, {});
  return calls?.get(id);
}

/**
 * Whether this hook after a call says nothing that another has not, or will not.
 * @param {Call | undefined} call
 * @param {ToolEvent} event
 */
export const isEcho = (call, { result }) => Boolean(call?.shell || call?.hasEnded || (!call && typeof result === "string"));

/**
 * Reads the gateway's stream. If one of Codex's own commands has ended, returns the hook that the gateway would give for it.
 * @param {Shared} shared
 * @param {{stream: string, runId: string, data: any}} event
 */
export function follow(shared, { stream, runId, data }) {
  const call = stream === "tool" ? callOf(shared, runId, data.toolCallId) : undefined;
  if (!call) return undefined;
  if (data.phase === "start") Object.assign(call, data.name === "bash" ? { shell: data.args ?? {} } : { isInGateway: true });
  if (data.phase !== "result" || !call.shell) return undefined;
  const exitCode = data.result?.exitCode;
  return ended(call, Number.isInteger(exitCode) ? { result: { details: { status: "completed", exitCode } } } : { error: "It did not run." });
}

/**
 * The same for each command that runs on in the background, when the agent has had its say.
 * @param {Shared} shared
 * @param {string} run
 */
export function leftRunning(shared, run) {
  const calls = [...(shared.passes.get(run)?.calls.values() ?? [])].filter((call) => call.shell);
  return calls.flatMap((call) => ended(call, { result: { details: { status: "running" } } }) ?? []);
}

/** @type {(call: Call, outcome: Partial<ToolEvent>) => ToolEvent | undefined} */
function ended({ asked, shell = {}, hasEnded }, outcome) {
  const isOrdinary = /^\S*\b(bash|zsh|sh|pwsh|powershell|cmd)(\.exe)?\b/.test(shell.command ?? "");
  return asked && !hasEnded ? { ...asked, params: { ...asked.params, workdir: shell.cwd, env: isOrdinary ? {} : { SHELL: shell.command } }, ...outcome } : undefined;
}
