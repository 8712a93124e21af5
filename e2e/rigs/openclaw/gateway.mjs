// Runs a real OpenClaw gateway in a temporary home, wired to the scripted model and the fake Telegram.
import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { USER } from "./telegram.mjs";
import { serve, until } from "./util.mjs";

const root = fileURLToPath(new URL("../../..", import.meta.url));
const OPENCLAW = join(root, "node_modules/.bin/openclaw");
export const PLANRAIL = resolve(process.env.PLANRAIL_BIN ?? join(root, "target/debug/planrail"));

const isTable = (value) => value?.constructor === Object;

/** Objects merge key by key; anything else replaces; `undefined` removes the key. */
const merge = (base, patch) =>
  isTable(base) && isTable(patch)
    ? { ...base, ...Object.fromEntries(Object.entries(patch).map(([key, value]) => [key, merge(base[key], value)])) }
    : patch;

function baseConfig({ home, port, token, model, telegram }) {
  const scripted = { id: "scripted", name: "Scripted", reasoning: false, input: ["text"], contextWindow: 200_000, maxTokens: 8192 };
  return {
    gateway: { mode: "local", bind: "loopback", port, auth: { mode: "token", token }, controlUi: { enabled: false } },
    update: { checkOnStart: false, auto: { enabled: false } },
    telemetry: { enabled: false },
    discovery: { mdns: { mode: "off" } },
    browser: { enabled: false },
    memory: { search: { enabled: false } },
    logging: { file: join(home, "openclaw.log") },
    models: {
      mode: "replace",
      catalogRefresh: { enabled: false },
      providers: {
        rig: {
          api: "openai-completions",
          baseUrl: `${model.url}/v1`,
          apiKey: "rig-key",
          models: [{ ...scripted, compat: { supportsUsageInStreaming: true } }],
        },
      },
    },
    agents: { defaults: { model: { primary: "rig/scripted" }, workspace: join(home, "workspace"), skipBootstrap: true } },
    tools: { web: { search: { enabled: false }, fetch: { enabled: false } } },
    commands: { ownerAllowFrom: [`telegram:${USER}`] },
    channels: {
      telegram: {
        enabled: true,
        botToken: telegram.token,
        apiRoot: telegram.url,
        dmPolicy: "allowlist",
        allowFrom: [String(USER)],
        groupPolicy: "open",
        groups: { "*": { requireMention: false } },
      },
    },
    // The allowlist keeps the bundled discovery, provider and memory plugins from loading.
    plugins: { allow: ["telegram"], slots: { memory: "none" } },
  };
}

export async function createGateway({ bin = OPENCLAW, model, telegram, config = {}, env: extraEnv = {} }) {
  const entry = realpathSync(bin);
  const home = mkdtempSync(join(tmpdir(), "openclaw-rig-"));
  const stateDir = join(home, ".openclaw");
  const configPath = join(stateDir, "openclaw.json");
  const logPath = join(home, "gateway.log");
  const { port, url, close } = await serve(() => {});
  await close();
  const token = randomUUID();

  // Only PATH is inherited, so the caller's provider keys and proxies stay out of the gateway.
  const env = {
    PATH: [dirname(process.execPath), dirname(resolve(bin)), process.env.PATH].join(delimiter),
    HOME: home,
    TMPDIR: join(home, "tmp"),
    NO_COLOR: "1",
    DO_NOT_TRACK: "1",
    OPENCLAW_STATE_DIR: stateDir,
    OPENCLAW_CONFIG_PATH: configPath,
    OPENCLAW_DISABLE_BONJOUR: "1",
    OPENCLAW_EXEC_SHELL_SNAPSHOT: "0",
    OPENCLAW_NO_AUTO_UPDATE: "1",
    OPENCLAW_NO_RESPAWN: "1",
    OPENCLAW_OFFLINE: "1",
    npm_config_offline: "true",
    ...extraEnv,
  };
  for (const dir of [stateDir, env.TMPDIR, join(home, "workspace")]) mkdirSync(dir, { recursive: true, mode: 0o700 });
  const write = (value) => writeFileSync(configPath, JSON.stringify(value, null, 2), { mode: 0o600 });
  write(merge(baseConfig({ home, port, token, model, telegram }), config));
  writeFileSync(logPath, "");

  let child;
  const groups = new Set(); // process groups started here; each is led by one gateway pid
  const running = () => child !== undefined && child.exitCode === null && child.signalCode === null;
  const gone = (timeoutMs) => until(() => !running(), { timeoutMs, what: "gateway exit" });
  function sweep() {
    for (const pid of groups) {
      try {
        process.kill(-pid, "SIGKILL");
      } catch (error) {
        if (error.code !== "ESRCH") throw error;
      }
    }
    groups.clear();
    process.off("exit", sweep);
  }

  /** Runs a command in this home; resolves to stdout, and rejects with `code`, `stdout` and `stderr` on failure. */
  const run = (command, args, moreEnv = {}) =>
    new Promise((fulfil, reject) => {
      const options = { env: { ...env, ...moreEnv }, cwd: home, timeout: 300_000, maxBuffer: 1 << 26 };
      const done = (error, stdout, stderr) => (error ? reject(Object.assign(error, { stdout, stderr })) : fulfil(stdout));
      execFile(command, args, options, done).stdin.end();
    });

  const gateway = {
    home, stateDir, configPath, env, url, token,
    get pid() {
      return running() ? child.pid : undefined;
    },
    log: () => readFileSync(logPath, "utf8"),
    config: () => JSON.parse(readFileSync(configPath, "utf8")),
    configure: (patch) => write(merge(gateway.config(), patch)),

    run,
    cli: (...args) => run(process.execPath, [entry, ...args]),
    planrail: (...args) => run(PLANRAIL, args),

    /** Resolves once the gateway reports ready and polls Telegram. */
    async start({ timeoutMs = 400_000 } = {}) {
      if (running()) throw new Error("the gateway is already running");
      const pollsBefore = telegram.polls;
      const log = openSync(logPath, "a");
      child = spawn(process.execPath, [entry, "gateway", "run"], { env, cwd: home, detached: true, stdio: ["ignore", log, log] });
      closeSync(log);
      if (!groups.size) process.on("exit", sweep);
      groups.add(child.pid);
      const ready = async () => {
        if (!running()) throw new Error(`the gateway exited with ${child.exitCode ?? child.signalCode}`);
        const response = await fetch(`${url}/readyz`, { signal: AbortSignal.timeout(5000) }).catch(() => undefined);
        await response?.body?.cancel();
        return response?.ok && (telegram.polls > pollsBefore || !gateway.config().channels?.telegram?.enabled);
      };
      await until(ready, { timeoutMs, everyMs: 500, what: "ready gateway" }).catch((error) => {
        throw new Error(`${error.message}\n${gateway.log().slice(-3000)}`);
      });
    },

    /** kill -9 of the gateway alone, as in a crash. Its children are left to notice; `stop` ends any that stay. */
    async kill() {
      child?.kill("SIGKILL");
      await gone();
    },

    /** SIGTERM, then SIGKILL for whatever remains of the process groups started here. */
    async stop({ graceMs = 20_000 } = {}) {
      child?.kill("SIGTERM");
      await gone(graceMs).catch(() => {});
      sweep();
      await gone();
    },

    async restart(options) {
      await gateway.stop();
      await gateway.start(options);
    },
  };
  return gateway;
}
