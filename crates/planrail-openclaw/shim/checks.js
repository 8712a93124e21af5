// Telling a check from any other command. The sidecar names the checks, and hears of no command but one of those.
import { resolve } from "node:path";

/** @typedef {{call: string, check: string}} Run */

/** Each of these lets the same words run in other surroundings. */
const SURROUNDINGS = ["node", "elevated", "security", "ask"];
const OUTPUT_CHARS = 1500;

/**
 * The check that an `exec` call runs: that very command, in the workspace, with nothing added.
 * @param {Record<string, unknown>} params
 * @param {string[]} checks
 * @param {string | undefined} workspace
 */
export function checkIn({ command, workdir, env, host, ...rest }, checks, workspace) {
  const isInWorkspace = !workdir || workdir === "." || (workspace !== undefined && resolve(workspace, String(workdir)) === resolve(workspace));
  const isPlain = Object.keys(env ?? {}).length === 0 && (!host || host === "auto") && !SURROUNDINGS.some((name) => rest[name]);
  return isInWorkspace && isPlain ? checks.find((check) => check === String(command).trim()) : undefined;
}

/**
 * Whether a call only looks at a command in the background.
 * @param {{toolName: string, params: Record<string, unknown>}} event
 */
export const watches = ({ toolName, params }) => toolName === "process" && ["poll", "log", "list"].includes(String(params.action));

/**
 * Claude Code stays in whichever folder the last command left it, and reports no failure when `test`, `grep` or `diff` exits 1.
 * So its check is run in the workspace, and prints its exit code. A long output would be cut at the end, where that is.
 * @param {string} check
 */
export function showingExitCode(check, workspace = ".") {
  const quoted = (/** @type {string} */ words) => `'${words.replaceAll("'", `'\\''`)}'`;
  return `{ (cd ${quoted(workspace)} && eval ${quoted(check)}); printf '\\n(exit code %d)' $?; } 2>&1 | tail -c 20000`;
}

/**
 * How a check ended, from the result of its `exec` or of a look at it. It is undefined while the command runs.
 * @param {{result?: unknown, error?: string}} event
 * @returns {"passed" | "forbidden" | {failed: string} | undefined}
 */
export function outcomeOf({ result, error = "" }, showsExitCode = false) {
  if (showsExitCode) {
    const output = typeof result === "string" ? result.trimEnd() : error;
    if (error && output.startsWith("OpenClaw exec policy denied")) return "forbidden";
    return !error && output.endsWith("(exit code 0)") ? "passed" : { failed: output.slice(-OUTPUT_CHARS) };
  }
  const { details = {}, content } = /** @type {any} */ (result) ?? {};
  if (details.status === "running" || details.status === "approval-pending") return undefined;
  if (details.status === "completed" && details.exitCode === 0) return "passed";
  const hasRun = "exitCode" in details;
  if (details.status === "approval-unavailable" || (!hasRun && error.startsWith("exec denied"))) return "forbidden";
  // It needs an approval, and the gateway lets this subagent ask for none.
  if (details.failureKind === "approval_required" || (!hasRun && error.includes("missing scope: operator.approvals"))) return "forbidden";
  const ending = hasRun ? `\n(exit code ${details.exitCode})` : error;
  return { failed: `${details.aggregated ?? content?.[0]?.text ?? ""}${ending}`.slice(-OUTPUT_CHARS) };
}
