// Runs a real terminal agent, headless, on the scripted model, in a throwaway HOME that `planrail install` has set up.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { prepare } from "../acp/agents.mjs";
import { startModel } from "../acp/model.mjs";

const ROOT = join(import.meta.dirname, "../../..");
const BINARY = resolve(process.env.PLANRAIL_BIN ?? join(ROOT, "target/debug/planrail"));
const FETCHED_AGENTS = join(ROOT, ".cache/agents/bin");
const LONGEST_RUN_MS = 180_000;

// Each agent's headless command line, and how its model calls one of planrail's tools.
const AGENTS = {
  claude: {
    argv: (prompt, args) => ["claude", "-p", prompt, ...args],
    tool: (name) => ({ name: `mcp__planrail__${name}` }),
  },
  codex: {
    argv: (prompt, args) => ["codex", "exec", "--skip-git-repo-check", ...args, prompt],
    // The only hooks in the throwaway HOME are the test's own.
    consent: ["--dangerously-bypass-hook-trust"],
    tool: (name) => ({ namespace: "mcp__planrail", name }),
  },
  qwen: {
    argv: (prompt, args) => ["qwen", "-p", prompt, ...args],
    tool: (name) => ({ name: `mcp__planrail__${name}` }),
  },
  gemini: {
    argv: (prompt, args) => ["gemini", "--model", "gemini-2.5-pro", "-p", prompt, ...args],
    tool: (name) => ({ name: `mcp_planrail_${name}` }),
  },
  opencode: {
    argv: (prompt, args) => ["opencode", "run", ...args, prompt],
    tool: (name) => ({ name: `planrail_${name}` }),
  },
};

/** A step's call of one of planrail's tools, under the name that this agent gives it. */
export const planCall = (agent, id, tool, args) => ({ id, ...AGENTS[agent].tool(tool), args });

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * script    the model's script; see ../acp/model.mjs
 * install   flags for `planrail install AGENT`, or false to leave it out
 * record    keep each hook's payload, for `calls()`
 * todos     turn on the agent's own todo tool
 * settings  merged into the agent's settings before the install; not for Codex
 * files     more files under HOME, by path, written before the install
 * env       more variables. Of the caller's, only PATH is passed on
 * consent   false leaves Codex's hooks unreviewed
 */
export async function open(name, { script = {}, install = [], record, todos = false, settings, files, env: extra, consent = true } = {}) {
  const agent = AGENTS[name];
  const model = await startModel(script);
  const { home, cwd, env, remove } = prepare(name, { url: model.url, todos, settings });
  // The name tries the quoting of every command that the install writes.
  const binary = join(home, "it's a bin", "planrail");
  const recordings = join(home, "calls");
  const store = join(home, "the plans");
  const PATH = [dirname(binary), env.PATH, FETCHED_AGENTS].join(delimiter);
  Object.assign(env, { PATH, TMPDIR: join(home, "tmp"), PLANRAIL_HOME: store }, extra);
  for (const folder of [dirname(binary), recordings, env.TMPDIR]) mkdirSync(folder);
  for (const [path, content] of Object.entries(files ?? {})) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }
  symlinkSync(BINARY, binary);

  const running = new Set();

  /** Starts any program in the project. Returns { child, ended, kill }; `ended` resolves to { code, signal, stdout, stderr }. */
  function launch([program, ...args]) {
    // A group of its own, since some agents are a launcher and a child.
    const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    const kill = (signal = "SIGKILL") => {
      try {
        process.kill(-child.pid, signal);
      } catch {
        // It has ended.
      }
    };
    const timer = setTimeout(kill, LONGEST_RUN_MS).unref();
    const printed = { stdout: "", stderr: "" };
    for (const stream of Object.keys(printed)) child[stream].setEncoding("utf8").on("data", (chunk) => (printed[stream] += chunk));
    const ended = once(child, "close")
      .then(([code, signal]) => ({ code, signal, ...printed }))
      .finally(() => {
        clearTimeout(timer);
        running.delete(started);
      });
    const started = { child, ended, kill };
    running.add(started);
    return started;
  }

  const start = (prompt, ...args) => launch(agent.argv(prompt, [...((consent && agent.consent) || []), ...args]));
  const tryPlanrail = (...args) => launch([BINARY, ...args]).ended;

  async function planrail(...args) {
    const { code, stdout, stderr } = await tryPlanrail(...args);
    assert.equal(code, 0, `planrail ${args.join(" ")}\n${stdout}${stderr}`);
    return stdout;
  }

  /** Puts a shell script where the agent expects planrail, or with no argument nothing. `$real` is the binary. */
  function replaceBinary(body) {
    rmSync(binary, { force: true });
    if (body) writeFileSync(binary, `#!/bin/sh\nreal=${quote(BINARY)}\n${body}\n`, { mode: 0o755 });
  }

  /** Records each hook's payload, and hands it to the binary, or else to the script `answer`, which finds it in `$call`. */
  function recordCalls(answer = 'exec "$real" "$@" < "$call"') {
    replaceBinary(`[ "$1 $2" = "hook ${name}" ] || exec "$real" "$@"
call=${quote(recordings)}/$(date +%s%N)-$$.json
cat > "$call.part" && mv "$call.part" "$call"
${answer}`);
  }

  async function close() {
    await Promise.allSettled([...running].map(({ kill, ended }) => (kill(), ended)));
    model.close();
    if (process.env.RIG_KEEP) console.log(`kept ${home}`);
    else remove();
  }

  const installed = install && (await planrail("install", name, ...install).catch((error) => close().then(() => Promise.reject(error))));
  if (record) recordCalls();

  return {
    home,
    cwd,
    env,
    store,
    binary,
    installed,
    requests: model.requests,
    start,
    run: (prompt, ...args) => start(prompt, ...args).ended,
    launch,
    planrail,
    tryPlanrail,
    json: async (...args) => JSON.parse(await planrail(...args, "--json")),
    calls: () =>
      readdirSync(recordings)
        .filter((file) => file.endsWith(".json"))
        .sort()
        .map((file) => JSON.parse(readFileSync(join(recordings, file), "utf8"))),
    recordCalls,
    replaceBinary,
    close,
    [Symbol.asyncDispose]: close,
  };
}
