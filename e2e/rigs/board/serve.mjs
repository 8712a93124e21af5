// The commands that serve the board, each on a free port and a store of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { prepare } from "../acp/agents.mjs";
import { startModel } from "../acp/model.mjs";

export const PLANRAIL = resolve(process.env.PLANRAIL_BIN ?? join(import.meta.dirname, "../../../target/debug/planrail"));

export const scratch = () => mkdtempSync(join(tmpdir(), "planrail-board-"));

/** Runs `planrail COMMAND ARGS…` until it prints its URL. `stop()` ends it and removes `home`, which `kill()` leaves. */
export async function serve([command, ...args], { home = scratch(), env = process.env, cwd, port = "0" } = {}) {
  const child = spawn(PLANRAIL, [command, "--no-open", "--port", port, ...args], {
    cwd,
    env: { ...env, PLANRAIL_HOME: home },
    stdio: ["ignore", "pipe", "pipe"],
  });
  let errors = "";
  child.stderr.on("data", (text) => (errors += text));
  const exit = once(child, "exit").then(([code]) => code);
  const { value: url } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  if (!url) throw new Error(`planrail ${command} ended with ${await exit}: ${errors}`);
  const stop = async () => {
    child.kill();
    const code = await exit;
    rmSync(home, { recursive: true, force: true });
    return code;
  };
  const kill = () => (child.kill("SIGKILL"), exit);
  return { url, origin: new URL(url).origin, home, pid: child.pid, errors: () => errors, stop, kill };
}

/** `planrail replay` of a `Recording`. */
export function serveRecording(recording, ...args) {
  const home = scratch();
  writeFileSync(join(home, "session.jsonl"), String(recording));
  return serve(["replay", join(home, "session.jsonl"), ...args], { home });
}

/** `planrail acp` with the real Qwen Code, on a model that follows `script`. */
export async function serveQwen(script, { args = [], ...setup } = {}) {
  const model = await startModel(script);
  const agent = prepare("qwen", { ...setup, url: model.url });
  const board = await serve(["acp", ...args, "--", agent.command, ...agent.args], { env: agent.env, cwd: agent.cwd });
  const stop = async () => {
    const code = await board.stop();
    model.close();
    agent.remove();
    return code;
  };
  return { ...board, model, project: agent.cwd, stop };
}
